"""Text formatting ([MS-PPT] 2.9). Each structure is a mask, then only the fields that the mask names."""

import sys

from pipes_core.model.blocks import SpanKind
from pipes_core.parsing.spans import Styles
from pipes_workers.containers.ole import integers
from pipes_workers.containers.ole.escher import Record
from pipes_workers.shared.text.numbering import Level

DEEPEST = 4
NUMBERING_CYCLE = 16

# The bits of a mask that call for a field. Those named WORDS each call for two bytes.
# TextPFException, in which tab stops count themselves.
_HAS_BULLET, _BULLET_FLAGS, _BULLET_COLOUR, _TAB_STOPS, _WRAP_FLAGS = 0x1, 0xF, 0x20, 0x100000, 0xE0000
_WORDS_BEFORE_TABS, _WORDS_AFTER_TABS = 0xFDD0, 0x210000
# TextCFException, which begins with the font style and ends with the baseline.
_FONT_STYLE, _FONT, _COLOUR, _SYMBOL_FONT, _BASELINE = 0xFFFF, 0x10000, 0x40000, 0x800000, 0x80000
_CHARACTER_WORDS, _BEFORE_SYMBOL_FONT = 0xEB0000, 0x61FFFF
_FONT_STYLES: dict[int, SpanKind] = {0x1: "bold", 0x2: "italic", 0x4: "underline"}
_EMPHASIS = [tuple([kind for bit, kind in _FONT_STYLES.items() if bits & bit]) for bits in range(8)]
# TextPFException9, TextCFException9 and TextSIException.
_BULLET_PICTURE, _HAS_NUMBER, _NUMBER_SCHEME, _RUN_ID, _SMART_TAGS = 0x800000, 0x2000000, 0x1000000, 0x100000, 0x200
_SPECIAL_WORDS, _EXTENSION_10 = 0x47, 0x20
_FIRST_TYPE_WITH_LEVELS = 5  # 2.9.35

# 2.13.28: TextAutoNumberSchemeEnum. The schemes of other scripts are written as the default is.
_DEFAULT_SCHEME = 3
_SCHEMES = {
    0: ("lowerLetter", "{}."), 1: ("upperLetter", "{}."), 2: ("decimal", "{})"), 3: ("decimal", "{}."),
    4: ("lowerRoman", "({})"), 5: ("lowerRoman", "{})"), 6: ("lowerRoman", "{}."), 7: ("upperRoman", "{}."),
    8: ("lowerLetter", "({})"), 9: ("lowerLetter", "{})"), 10: ("upperLetter", "({})"), 11: ("upperLetter", "{})"),
    12: ("decimal", "({})"), 13: ("decimal", "{}"), 14: ("upperRoman", "({})"), 15: ("upperRoman", "{})"),
    16: ("chineseCounting", "{}"), 17: ("chineseCounting", "{}."), 18: ("decimalEnclosedCircle", "{}"),
    19: ("decimalEnclosedCircle", "{}"), 20: ("decimalEnclosedCircle", "{}"), 21: ("taiwaneseCounting", "{}"),
    22: ("taiwaneseCounting", "{}."),
}  # fmt: skip

_PARAGRAPH_RUN_SIZE = 10  # 2.9.45: count, indentLevel, masks
_CHARACTER_RUN_SIZE = 8  # 2.9.46: count, masks


class ParagraphRun:
    __slots__ = ("depth", "end", "has_bullet")

    def __init__(self, end: int, depth: int, has_bullet: bool | None) -> None:
        self.end = end
        self.depth = depth
        self.has_bullet = has_bullet
        """None leaves that to the master."""


class CharacterRun:
    __slots__ = ("end", "font", "numbering", "styles", "symbol_font")

    def __init__(self, end: int, styles: Styles, numbering: int, font: int, symbol_font: int) -> None:
        self.end = end
        self.styles = styles
        self.numbering = numbering
        """An index in what `numberings` gives."""
        self.font = font
        self.symbol_font = symbol_font
        """Like `font`, the number of a font, or -1."""

    def is_like(self, styles: Styles, numbering: int, font: int, symbol_font: int) -> bool:
        has_same_fonts = self.font == font and self.symbol_font == symbol_font
        return has_same_fonts and self.numbering == numbering and self.styles == styles


_LAST_PARAGRAPH_RUN, _LAST_CHARACTER_RUN = ParagraphRun(sys.maxsize, 0, None), CharacterRun(sys.maxsize, (), 0, -1, -1)


def text_runs(data: bytes, length: int) -> tuple[list[ParagraphRun], list[CharacterRun]]:
    """2.9.44: the runs should cover the text and one character more. Each list here ends in a plain, endless one."""
    paragraphs: list[ParagraphRun] = []
    at = end = 0
    while end <= length and at + _PARAGRAPH_RUN_SIZE <= len(data):
        end += integers.number(data, at, 4)
        depth, mask = integers.number(data, at + 4), integers.number(data, at + 6, 4)
        at += _PARAGRAPH_RUN_SIZE
        paragraphs.append(ParagraphRun(end, min(depth, DEEPEST), _has_bullet(data, at, mask)))
        at = _after_paragraph(data, at, mask)
    paragraphs.append(_LAST_PARAGRAPH_RUN)
    return paragraphs, _character_runs(data, at, length)


def _character_runs(data: bytes, at: int, length: int) -> list[CharacterRun]:
    runs: list[CharacterRun] = []
    end = numbering = 0
    while end <= length and at + _CHARACTER_RUN_SIZE <= len(data):
        end += integers.number(data, at, 4)
        mask = integers.number(data, at + 4, 4)
        at += _CHARACTER_RUN_SIZE
        font_style = integers.number(data, at) if mask & _FONT_STYLE else 0
        font = integers.number(data, at + _character_size(mask & _FONT_STYLE)) if mask & _FONT else -1
        symbols = integers.number(data, at + _character_size(mask & _BEFORE_SYMBOL_FONT)) if mask & _SYMBOL_FONT else -1
        at += _character_size(mask)
        styles = _styles(font_style & mask, integers.number(data, at - 2) if mask & _BASELINE else 0)
        # 2.9.67: pp9rt has only the last four bits of an index that goes on growing.
        numbering += ((font_style >> 10) - numbering) % NUMBERING_CYCLE
        if runs and runs[-1].is_like(styles, numbering, font, symbols):  # as when only the colour changes
            runs[-1].end = end
        else:
            runs.append(CharacterRun(end, styles, numbering, font, symbols))
    runs.append(_LAST_CHARACTER_RUN)
    return runs


def master_bullets(style: Record) -> dict[int, bool]:
    """2.9.35: whether each depth has a bullet, where a master's style for a type of text says so."""
    data, at = style.body, 2
    bullets = {}
    for depth in range(min(integers.number(data, 0), DEEPEST + 1)):
        at += 2 * (style.instance >= _FIRST_TYPE_WITH_LEVELS)
        mask = integers.number(data, at, 4)
        has_bullet, at = _has_bullet(data, at + 4, mask), _after_paragraph(data, at + 4, mask)
        at += 4 + _character_size(integers.number(data, at, 4))
        if has_bullet is not None:
            bullets[depth] = has_bullet
    return bullets


def numberings(style: Record) -> list[Level | None]:
    """2.9.67: the automatic numbering of each kind of run, if it has any. A template has `{}` for the number."""
    data, at = style.body, 0
    found: list[Level | None] = []
    while at < len(data):
        mask = integers.number(data, at, 4)
        at += 4 + 2 * bool(mask & _BULLET_PICTURE)
        is_numbered, scheme, start = False, _DEFAULT_SCHEME, 1
        if mask & _HAS_NUMBER:
            is_numbered, at = bool(integers.number(data, at)), at + 2
        if mask & _NUMBER_SCHEME:
            scheme, start, at = integers.number(data, at), integers.number(data, at + 2), at + 4
        found.append(Level(*_SCHEMES.get(scheme, _SCHEMES[_DEFAULT_SCHEME]), start) if is_numbered else None)
        at += 4 + 4 * bool(integers.number(data, at, 4) & _RUN_ID)
        mask = integers.number(data, at, 4)
        at += 4 + _size_of_words(mask & _SPECIAL_WORDS) + 4 * bool(mask & _EXTENSION_10)
        if mask & _SMART_TAGS:
            at += 4 + 4 * integers.number(data, at, 4)
    return found


def _has_bullet(data: bytes, at: int, mask: int) -> bool | None:
    return bool(integers.number(data, at) & _HAS_BULLET) if mask & _HAS_BULLET else None


def _after_paragraph(data: bytes, at: int, mask: int) -> int:
    at += 2 * bool(mask & _BULLET_FLAGS) + 4 * bool(mask & _BULLET_COLOUR) + _size_of_words(mask & _WORDS_BEFORE_TABS)
    if mask & _TAB_STOPS:
        at += 2 + 4 * integers.number(data, at)
    return at + 2 * bool(mask & _WRAP_FLAGS) + _size_of_words(mask & _WORDS_AFTER_TABS)


def _character_size(mask: int) -> int:
    return 2 * bool(mask & _FONT_STYLE) + 4 * bool(mask & _COLOUR) + _size_of_words(mask & _CHARACTER_WORDS)


def _size_of_words(bits: int) -> int:
    return 2 * bits.bit_count() if bits else 0


def _styles(font_style: int, baseline: int) -> Styles:
    """`baseline` is a signed word."""
    styles = _EMPHASIS[font_style & 0x7]
    return (*styles, "superscript" if baseline < 0x8000 else "subscript") if baseline else styles
