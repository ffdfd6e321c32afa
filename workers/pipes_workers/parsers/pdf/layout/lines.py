"""Cuts a page's text into lines, and measures each by a few of its characters."""

import re
from ctypes import byref, c_float, c_ulong, create_string_buffer
from functools import lru_cache
from math import hypot
from struct import Struct as Layout

from msgspec import Struct

from pipes_core.model.blocks import Span
from pipes_workers.parsers.pdf.layout.textpage import HYPHEN, NOTHING, TextPage
from pipes_workers.parsers.pdf.pdfium import lib

REGULAR, BOLD, MONOSPACED = range(3)
UNINDEXED = -1

_BOLD_NAME = re.compile(rb"(?i:bold|black|heavy|demi|-medi(?!um)|(cm|cmss|dc|sf)bx|cmb10)|Bd(?![a-z])|Blk|[-.a-z]T?B$")
_SYMBOL_NAME = re.compile(rb"dings|dingbat|msam", re.IGNORECASE)
_MONOSPACED_NAME = re.compile(rb"mono(?!type)|courier|consol|menlo|typewriter|monl|(cm|dc|sf|tx)tt", re.IGNORECASE)
_FONT_NAME_SIZE = c_ulong(256)

# One buffer takes the boxes of a line's first and last characters, and the matrix of its middle one.
_floats = (c_float * 14)()
_first_box, _last_box, _matrix = byref(_floats), byref(_floats, 16), byref(_floats, 32)
_measures = Layout("14f").unpack_from
_upright_measures = Layout("2f4x2f4xf8x3f4xf").unpack_from
_font_name = create_string_buffer(_FONT_NAME_SIZE.value)
_font_name_pointer = byref(_font_name)
_get_font = lib.FPDFText_GetFontInfo


class Line(Struct, gc=False):
    """A line, or a piece of one. `start` is PDFium's index of its first character, unless its text was reordered."""

    text: str
    start: int
    left: float
    right: float
    base: float
    size: float
    style: int
    is_aslant: bool = False
    """It runs across the page's other text, and `base` is its middle."""
    spans: tuple[Span, ...] = ()


def read_lines(page: TextPage) -> list[Line]:
    """The lines in the order in which they were drawn. This loop is the hottest of the parser."""
    handle, is_plain = page.handle, page.is_plain
    get_box, get_matrix, get_size = lib.FPDFText_GetLooseCharBox, lib.FPDFText_GetMatrix, lib.FPDFText_GetFontSize
    lines: list[Line] = []
    last = Line("", 0, 0.0, 0.0, float("inf"), -1.0, REGULAR)
    position = 0
    for raw in page.text.replace(HYPHEN, HYPHEN + "\r\n").split("\r\n"):
        start = position
        position += len(raw) if raw[-1:] == HYPHEN else len(raw) + 2
        if not (text := raw.strip(" \0")):
            continue
        if raw[1:2] == " " and raw[2:3].isalnum() and _is_bullet(page, start):
            text = "•" + raw[1:].rstrip(" \0")
        elif raw[0] <= " ":
            start += raw.index(text[0])
        middle = len(text) >> 1
        while text[middle] <= " ":
            middle += 1
        middle += start
        get_box(handle, start, _first_box)
        get_box(handle, start + len(text) - 1, _last_box)
        get_matrix(handle, middle, _matrix)
        left, top, bottom, last_left, right, b, c, d, base = _upright_measures(_floats)
        size = abs(get_size(handle, middle) * d)
        line = Line(text, start, left, right, base, size, _style_of(_font(page, middle)))
        if b or c or last_left < left or not is_plain:
            _confirm_font(line, page, _turn(line, page, get_size(handle, middle)))
        elif size != last.size or line.style:
            _confirm_font(line, page, top - bottom)
        if line.left > last.left and _goes_on(last, line):
            _extend(last, line)
        else:
            lines.append(last := line)
    return lines


def _turn(line: Line, page: TextPage, font_size: float) -> float:
    """Measure again a line that is not upright in the page's own space, and give the height of its letters."""
    left, top, right, bottom, left2, top2, right2, bottom2, a, b, c, d, x, y = _measures(_floats)
    line.left, low, line.right, high = page.framed(
        min(left, left2), min(bottom, bottom2), max(right, right2), max(top, top2)
    )
    line.size = abs(font_size * (a * d - b * c)) / (hypot(a, b) or 1)
    along, across = (b, a) if page.turn % 2 and not page.is_vertical else (a, b)
    line.is_aslant = abs(across) > abs(along) / 4 or (page.is_vertical and high - low > 2 * line.size)
    line.base = (low + high) / 2 if line.is_aslant else page.framed(x, y, x, y)[1]
    return line.size if line.is_aslant else float(right - left if page.turn % 2 else top - bottom)


def _goes_on(line: Line, more: Line) -> bool:
    """PDFium starts a new line after a raised or lowered character."""
    reach = 0.65 * (line.size if line.size > more.size else more.size)
    is_near = abs(more.left - line.right) < reach and abs(more.base - line.base) < reach
    return is_near and not (line.is_aslant or more.is_aslant)


def _is_bullet(page: TextPage, index: int) -> bool:
    """A bullet that comes from a symbol font often maps to a letter, a full stop or nothing."""
    character = page.text[index]
    return character in ".\0" or (character < "\u0100" and bool(_SYMBOL_NAME.search(_font(page, index))))


def _font(page: TextPage, index: int) -> bytes:
    is_known = _get_font(page.handle, index, _font_name_pointer, _FONT_NAME_SIZE, None)
    return _font_name.value if is_known else b""


@lru_cache(maxsize=1024)
def _style_of(font_name: bytes) -> int:
    return MONOSPACED if _MONOSPACED_NAME.search(font_name) else BOLD if _BOLD_NAME.search(font_name) else REGULAR


def _confirm_font(line: Line, page: TextPage, height: float) -> None:
    """The middle character may be a subscript or a stressed word, so let two more have their say."""
    text = line.text
    if style := line.style:
        last = line.start + (len(text.rstrip(".:")) or 1) - 1
        if _style_of(_font(page, line.start)) != style or _style_of(_font(page, last)) != style:
            line.style = REGULAR
    if height > 1.45 * line.size and len(text) > 3:
        for offset in (len(text) // 4, 3 * len(text) // 4):
            index = line.start + offset + (text[offset] == " ")
            lib.FPDFText_GetMatrix(page.handle, index, _matrix)
            c, d, x, y = _floats[10:]
            size = abs(lib.FPDFText_GetFontSize(page.handle, index)) * hypot(c, d)
            if size > 1.1 * line.size and page.text[index] > " ":
                line.size, line.base = size, page.framed(x, y, x, y)[1]
    if not line.size > height / 8:  # the glyphs of a Type 3 font may have any scale
        line.size = height
    line.size = line.size if 0.1 < line.size < 1e4 else 1.0


def _extend(line: Line, more: Line) -> None:
    is_note_number = line.size < 0.85 * more.size and line.text.isdigit()
    space = " " if is_note_number or more.left - line.right > 0.12 * more.size else ""
    if line.size < more.size < 1.6 * line.size or len(line.text) < min(4, len(more.text)):
        line.base, line.size, line.style = more.base, more.size, more.style
    between = more.start - line.start - len(line.text)
    line.text += space[:between].ljust(between, NOTHING) + more.text
    line.right = more.right
