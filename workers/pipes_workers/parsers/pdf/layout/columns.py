"""Decides which lines of a row are one line, and which lines stand under one another in a column."""

import re

from pipes_workers.parsers.pdf.layout.lines import extend
from pipes_workers.parsers.pdf.layout.page import MONOSPACED, Line
from pipes_workers.parsers.pdf.layout.scripts import SENTENCE_ENDS

_WIDEST_LEADING = 3.0  # in ems
_MOST_GROWING = 100
# The number of a page or of a formula.
_is_reference = re.compile(r"[. …]*(?:\(?[A-Z]?[\d.-]{1,7}[a-z]?\)?|[ivxlc]{1,6})").fullmatch


def join_rows(rows: list[list[Line]]) -> set[Line]:
    """Join the lines of each row that no gutter parts. Return those with a wide gap, as in a label and its value."""
    gapped: set[Line] = set()
    whole: list[list[Line]] = rows[:]
    for index in range(len(whole)):
        if len(row := whole[index]) > 1:
            near: list[Line] = []
            for at in range(max(0, index - 3), min(index + 4, len(whole))):
                if at != index:
                    near.extend(whole[at])
            found: list[Line] = [row[0]]
            rows[index] = found
            for at in range(1, len(row)):
                line = row[at]
                if _is_gutter(row[at - 1], line, near, row):
                    found.append(line)
                    continue
                if line.left - found[-1].right > 2 * line.size and len(found[-1].text) > 4:
                    gapped.add(found[-1])
                line.words[0].is_spaced = True
                found[-1] = _joined(found[-1], line, gapped)
    return gapped


def _joined(line: Line, more: Line, gapped: set[Line]) -> Line:
    """A new line, since the next rows must still see the gap."""
    both = Line(line.words[:], line.order)
    both.is_prose, both.is_in_figure = line.is_prose, line.is_in_figure
    extend(both, more)
    if line in gapped:
        gapped.add(both)
    return both


def _is_gutter(line: Line, beside: Line, near: list[Line], row: list[Line]) -> bool:
    size = max(line.size, beside.size)
    gap = (beside.left - line.right) / size
    if gap < -0.5 or (size > 1.7 * min(line.size, beside.size) and gap > 1):
        return True
    if not (line.is_prose or line.is_in_figure) and size < 1.3 * beside.size and _is_reference(beside.text):
        return abs(beside.order - line.last_order) > 1 and (gap < 3 or len(line.text) < 8 or beside is not row[-1])
    on_left = on_right = across = 0
    for other in near:
        if len(row) > 2 and gap > 4 and abs(other.left - beside.left) < 1 and line.text[-1] != ":":
            return True
        if abs(other.base - line.base) < 4 * size:
            if other.left < line.right - size and other.right > beside.left + size:
                across += 1
            elif other.right - other.left > 7 * size and len(other.text) > 12:
                on_left += other.right < beside.left and other.right > line.left and other.left < line.right
                on_right += other.left > line.right and abs(other.left - beside.left) < 2.5 * size
    if abs(beside.order - line.last_order) > 1:
        return gap > 2 or (on_left + on_right > 0 and across <= on_left + on_right)
    if on_left and on_right and across < min(on_left, on_right) + 1:
        is_label = line.text[-1] == ":" or line.right - line.left < 7 * size
        if not is_label or min(on_left, on_right) > 1:
            return True
    return gap > 3 and (min(len(line.text), len(beside.text)) > 24 or abs(line.size - beside.size) > 0.25 * size)


def stacks_of(rows: list[list[Line]]) -> list[list[Line]]:
    """Runs of lines of one size, each under the one before."""
    stacks: list[list[Line]] = []
    growing: list[list[Line]] = []
    for row in rows:
        for line in row:
            stack = _take_above(growing, line)
            if stack and _is_under(line, stack[-1]) and not _is_shared(stack[-1], line, row):
                stack.append(line)
            else:
                stacks.append(stack := [line])
            growing.append(stack)
    return stacks


def _take_above(growing: list[list[Line]], line: Line) -> list[Line] | None:
    """The stack that ends over this line. All such leave `growing`, and so do those that end far above."""
    only = drawn_before = None
    count = kept = 0
    for stack in growing:
        last = stack[-1]
        if line.base - last.base > 0.4 * line.size and _is_over(last, line):
            only, count = stack, count + 1
            if drawn_before is None and last.last_order + 1 == line.order:
                drawn_before = stack
        elif line.base - last.base < 4 * last.size:
            growing[kept] = stack
            kept += 1
    while len(growing) > kept:
        growing.pop()
    if kept > _MOST_GROWING:
        del growing[0]
    return drawn_before if count > 1 else only


def _is_over(above: Line, line: Line) -> bool:
    if above.style & line.style & MONOSPACED and above.last_order + 1 == line.order:
        return abs(line.left - above.left) < 16 * line.size
    reach = 2 * line.size if above.last_order + 1 == line.order else 0.0
    return line.left < above.right + reach and line.right > above.left - reach


def _is_shared(above: Line, line: Line, row: list[Line]) -> bool:
    """Whether `above` heads several columns."""
    for other in row:
        if other is not line and other.left < above.right - line.size and other.right > above.left + line.size:
            return len(other.text) > 12
    return False


def _is_under(line: Line, above: Line) -> bool:
    size, step = line.size, line.base - above.base
    if line.style & above.style & MONOSPACED:  # code has empty lines
        return step < 4 * size
    return step < _WIDEST_LEADING * size and (0.93 < size / above.size < 1.07 or _is_same_text(line, above))


def _is_same_text(line: Line, above: Line) -> bool:
    """Small capitals and subscripts can make one line of a paragraph seem smaller than the rest."""
    if not 0.6 < line.size / above.size < 1.6 or line.base - above.base > 1.45 * max(line.size, above.size):
        return False
    if above.text.isupper() and line.text.isupper():
        return is_centred(above, line) and 0.75 < line.size / above.size < 1.3
    is_justified = abs(line.right - above.right) < 1.5 and abs(line.left - above.left) < 1.5
    return is_justified and above.text[-1] not in SENTENCE_ENDS


def is_centred(above: Line, line: Line) -> bool:
    slack = line.size / 2
    return abs(above.left - line.left) > slack and abs(above.left + above.right - line.left - line.right) < slack


def attach_drop_capitals(lines: list[Line]) -> list[Line]:
    """A large capital starts the highest line beside it."""
    for letter in [line for line in lines if len(line.text) == 1 and line.size > 16 and line.text.isupper()][:20]:
        beside = [
            line
            for line in lines
            if letter.size > 1.8 * line.size
            and abs(line.left - letter.right) < line.size
            and letter.top - line.size < line.top < letter.base
        ]
        if beside:
            line = min(beside, key=lambda line: line.base)
            first = line.words[0]
            first.text, first.left = letter.text + first.text, letter.left
            line.measure()
            lines = [other for other in lines if other is not letter]
    return lines
