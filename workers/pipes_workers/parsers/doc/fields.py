"""Fields ([MS-DOC] 2.8.25). A result is ordinary text; only a few instructions show something of their own."""

from msgspec import Struct

from pipes_workers.parsers.doc.fib import after_string, counted_string
from pipes_workers.shared.word.marks import check_box

BEGIN, _SEPARATOR, _END = "\x13", "\x14", "\x15"

_FORM_DATA = 68  # 2.9.158: where FFData starts
_CHECK_BOX, _DROP_DOWN = 1, 2  # 2.9.79
_UNSET = 25
_STRINGS_BEFORE_CHOICES = 5
_LONGEST_CHOICE = 255


class FieldMarks(Struct, gc=False):
    """The positions of its marks. One without a result has its separator at its end."""

    separator: int
    end: int


def find_fields(text: str, controls: str) -> dict[int, FieldMarks]:
    """By the position of their beginning. Marks without a partner are left out, so that they can hide no text."""
    fields = {}
    open_fields: list[list[int]] = []
    at = text.find(BEGIN)
    while at >= 0:
        if (mark := text[at]) == BEGIN:
            open_fields.append([at])
        elif mark in (_SEPARATOR, _END):
            open_fields[-1].append(at)
            if mark == _END:
                marks = open_fields.pop()
                fields[marks[0]] = FieldMarks(marks[1], at)
        at = controls.find("\0", at + 1) if open_fields else text.find(BEGIN, at + 1)
    return fields


def form_value(data: bytes, location: int) -> str:
    """2.9.78: the state of a check box or a drop-down list."""
    at = location + _FORM_DATA
    bits = int.from_bytes(data[at + 4 : at + 6], "little")
    kind, result = bits & 0x3, bits >> 2 & 0x1F
    at = after_string(data, at + 10) + 2
    if result == _UNSET:
        result = min(int.from_bytes(data[at : at + 2], "little"), _UNSET)
    if kind == _CHECK_BOX:
        return check_box(bool(result))
    at += 2
    for _ in range(_STRINGS_BEFORE_CHOICES):
        at = after_string(data, at) + 2
    if kind != _DROP_DOWN or result >= int.from_bytes(data[at + 2 : at + 4], "little"):
        return ""
    at += 6
    for _ in range(result):
        at = after_string(data, at)
    return counted_string(data[at : at + 2 + 2 * _LONGEST_CHOICE], 0)[0]
