"""Tells a font's style from its name, its descriptor and, if those say nothing, its own tables."""

import re
from ctypes import byref, c_size_t
from functools import lru_cache

from msgspec import Struct
from zlib_ng import zlib_ng

from pipes_workers.parsers.pdf.content import calls, truetype
from pipes_workers.parsers.pdf.layout.page import BOLD, ITALIC, MONOSPACED
from pipes_workers.parsers.pdf.pdfium import Handle, lib, read_stream

DINGBATS, SYMBOLS = 1 << 16, 1 << 17
"""More bits of a style, which no word keeps: fonts of ornaments, and those of any signs, ornaments included."""

_BOLD = re.compile(rb"(?i:bold|black|heavy|demi|-medi(?!um)|(cm|cmss|dc|sf)bx|cmb10)|Bd(?![a-z])|Blk|[-.a-z]T?BI?$")
_ITALIC = re.compile(rb"(?i:ital|obli|kursiv|slant|(cm|dc|sf)(bx)?(ti|sl)\d)|It(?![a-z])|[-.a-z]T?B?I$")
_MONOSPACED = re.compile(rb"mono(?!type)|courier|consol|menlo|typewriter|monl|(cm|dc|sf|tx)tt", re.IGNORECASE)
_DINGBATS = re.compile(rb"dings|dingbat|msam", re.IGNORECASE)
_SYMBOLS = re.compile(rb"symbol|math|cm(b?sy|ex|mi)|(tx|px|mt)(sy|ex|mi)|msbm|wasy|awesome|icon", re.IGNORECASE)
_ANONYMOUS = re.compile(rb"(?:F|TT|T|Font|font)[\dA-F_]+(?:[ot]\d+)?")
_SYMBOLIC_FLAG, _ITALIC_FLAG, _BOLD_FLAG = 1 << 2, 1 << 6, 1 << 18  # ISO 32000-1, 9.8.2
_LARGEST_PROGRAM = 16 << 20  # a larger one is not worth the memory of a copy


def program_of(font: int) -> bytes:
    """The embedded font file, if there is one."""
    return (calls.font_file_size(font) and read_stream(lib.FPDFFont_GetFontData, Handle(font))) or b""


def has_stand_in(font: int) -> bool:
    """Whether the file lacks this font, so that PDFium draws another. A Type 3 font has neither kind of font file."""
    size = c_size_t()
    lib.FPDFFont_GetFontData(Handle(font), None, c_size_t(0), byref(size))
    return size.value > 0 and not calls.font_file_size(font)


class Font(Struct, frozen=True):
    style: int
    renamed: dict[str, str]
    """See `truetype.renamed`."""


class Fonts:
    """Those of one document."""

    def __init__(self) -> None:
        self.programs: dict[bytes, int] = {}
        """The sizes of the font files that PDFium has read, by their checksums as zlib writes them (RFC 1950, 2.2)."""
        self._known: dict[tuple[bytes, int, int], Font] = {}

    def describe(self, font: int) -> Font:
        name, flags, size = key = calls.font_name(font), max(0, calls.font_flags(font)), calls.font_file_size(font)
        if key not in self._known:
            if program := program_of(font) if size <= _LARGEST_PROGRAM else b"":
                self.programs[zlib_ng.adler32(program).to_bytes(4)] = size
            name = name.rpartition(b"+")[2]  # before a plus stand six random letters
            if (style := _style_of(name, flags & (_ITALIC_FLAG | _BOLD_FLAG))) is None:
                is_bold, is_italic = truetype.style(program or program_of(font))
                style = BOLD * is_bold | ITALIC * is_italic
            self._known[key] = Font(style, truetype.renamed(program) if flags & _SYMBOLIC_FLAG else {})
        return self._known[key]


@lru_cache(maxsize=1024)
def _style_of(name: bytes, flags: int) -> int | None:
    if _ANONYMOUS.fullmatch(name) and not flags:
        return None
    if _DINGBATS.search(name):
        return DINGBATS | SYMBOLS
    if _SYMBOLS.search(name):  # the letters of a formula slant without being stressed
        return SYMBOLS
    is_bold, is_italic = _BOLD.search(name) or flags & _BOLD_FLAG, _ITALIC.search(name) or flags & _ITALIC_FLAG
    return BOLD * bool(is_bold) | ITALIC * bool(is_italic) | MONOSPACED * bool(_MONOSPACED.search(name))
