"""BIFF's record numbers ([MS-XLS] 2.3), and the strings that records hold.

[MS-XLS] covers BIFF8. For BIFF2 to BIFF5 the source is OpenOffice.org's "Microsoft Excel File Format".
"""

import struct
from codecs import utf_16_le_decode
from itertools import accumulate

from msgspec import Struct

from pipes_workers.containers.ole import integers
from pipes_workers.parsers.sheets.fonts import Fonts
from pipes_workers.parsers.sheets.sheet import clean

RECORD_HEADER = struct.Struct("<HH")  # 2.1.4

EOF, CONTINUE = 0x000A, 0x003C
ZEROS = 0x0000  # no record since BIFF2, but what zeros read as
VERSION_BY_BOF = {0x0009: 2, 0x0209: 3, 0x0409: 4, 0x0809: 8}

# The workbook's own records.
DATE_1904, FILE_PASS, CODE_PAGE, BOUND_SHEET, DRAWING_GROUP, SST = 0x0022, 0x002F, 0x0042, 0x0085, 0x00EB, 0x00FC
FORMAT, FORMAT_2, XF, XF_3, XF_4, FONT = 0x041E, 0x001E, 0x00E0, 0x0243, 0x0443, 0x0031

# Cells. A number at the end of a name is the version that used it.
LABEL_SST, NUMBER, RK, MUL_RK, LABEL, RICH_LABEL, BOOL_ERR = 0x00FD, 0x0203, 0x027E, 0x00BD, 0x0204, 0x00D6, 0x0205
FORMULA, FORMULA_3, FORMULA_4, STRING = 0x0006, 0x0206, 0x0406, 0x0207
INTEGER_2, NUMBER_2, LABEL_2, BOOL_ERR_2, STRING_2 = 0x0002, 0x0003, 0x0004, 0x0005, 0x0007

# What else a sheet or a chart holds.
HEADER, FOOTER, HEADER_FOOTER, NOTE, MERGE_CELLS, HLINK = 0x0014, 0x0015, 0x089C, 0x001C, 0x00E5, 0x01B8
OBJ, DRAWING, TXO, SERIES_TEXT, SI_INDEX = 0x005D, 0x00EC, 0x01B6, 0x100D, 0x1065

# 2.5.293: the flags of a string.
_WIDE, _HAS_PHONETICS, _HAS_RUNS = 0x01, 0x04, 0x08
_SST_COUNTS_SIZE, _STRING_HEADER_SIZE = 8, 3


class BiffRecord(Struct, gc=False):
    kind: int
    body: bytes
    pieces: list[bytes]
    """The body, and those of the Continue records that follow."""


def record_at(data: bytes, position: int, last: int) -> tuple[BiffRecord, int]:
    """A record, and where the next starts. No Continue record that starts after `last` is taken."""
    kind = integers.number(data, position)
    pieces: list[bytes] = []
    while not pieces or (position <= last and integers.number(data, position) == CONTINUE):
        start = position + 4
        position = start + integers.number(data, position + 2)
        pieces.append(data[start:position])
    return BiffRecord(kind, pieces[0], pieces), position


def unicode_string(body: bytes, start: int, count_size: int = 2) -> tuple[str, int]:
    """An XLUnicodeString (2.5.294) and its end. Narrow characters are UTF-16 without the high byte."""
    count, start = integers.number(body, start, count_size), start + count_size + 1
    if integers.number(body, start - 1, 1) & _WIDE:
        return body[start : start + 2 * count].decode("utf-16-le", "replace"), start + 2 * count
    return body[start : start + count].decode("latin-1"), start + count


def continued_characters(pieces: list[bytes], count: int) -> tuple[str, int]:
    """Characters from pieces that each start with a flag byte. Also how many pieces that took."""
    units, used = bytearray(), 0
    while len(units) < 2 * count and used < len(pieces):
        units += _code_units(pieces[used][1:], integers.number(pieces[used], 0, 1))
        used += 1
    return units[: 2 * count].decode("utf-16-le", "replace"), used


def shared_strings(pieces: list[bytes], fonts: Fonts) -> list[str]:
    """The SST (2.4.265). Where characters run into the next piece, it starts with a new flag byte."""
    data = b"".join(pieces)
    limits = accumulate(map(len, pieces))
    position, limit, last_start = _SST_COUNTS_SIZE, 0, len(data) - _STRING_HEADER_SIZE
    strings = []
    while position <= last_start:
        count, flags = data[position] | data[position + 1] << 8, data[position + 2]
        position += _STRING_HEADER_SIZE
        trailer = runs = 0
        if flags & _HAS_RUNS:
            trailer = runs = 4 * integers.number(data, position)
            position += 2
        if flags & _HAS_PHONETICS:
            trailer, position = trailer + integers.number(data, position, 4), position + 4
        while position > limit:
            limit = next(limits, position)
        end = position + (count << (flags & _WIDE))
        if end <= limit:
            characters = data[position:end]
            text = utf_16_le_decode(characters, "replace", True)[0] if flags & _WIDE else characters.decode("latin-1")
        else:
            units = bytearray(_code_units(data[position:limit], flags))
            end = limit
            while (missing := count - len(units) // 2) > 0 and end < len(data):
                flags, position, limit = integers.number(data, limit, 1), limit + 1, next(limits, len(data))
                end = min(position + (missing << (flags & _WIDE)), limit)
                units += _code_units(data[position:end], flags)
            text = units.decode("utf-16-le", "replace")
        strings.append(clean(fonts.with_runs(text, data[end : end + runs]) if runs else text))
        position = end + trailer
    return strings


def _code_units(characters: bytes, flags: int) -> bytes:
    """A surrogate pair may be split between two pieces, so these are decoded together."""
    return characters if flags & _WIDE else characters.decode("latin-1").encode("utf-16-le")
