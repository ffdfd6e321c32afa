"""A page's characters and their places, in a frame where text runs to the right and lines follow downwards."""

import re
from codecs import utf_16_le_decode
from ctypes import byref, c_double, c_float
from struct import Struct

from pipes_workers.parsers.pdf.pdfium import Box, Handle, buffer_of, lib

HYPHEN = "\ufffe"
"""PDFium puts this for a hyphen at the end of a line, and no line break after it."""
NOTHING = "\0"
"""Stands for a character that is no text, so that an offset in the text stays an index for PDFium."""

_SAMPLES = 3
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_UNPRINTABLE = re.compile("[\x01-\t\v\f\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\uffff]")
_SPACE = re.compile("[\t\r\n\xa0\u2028\u2029](?<!\r(?=\n))(?<!\r\n)")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")

_usual_page = buffer_of(30_000)
_floats = (c_float * 6)()
_floats_pointer = byref(_floats)
_four_floats = Struct("4f").unpack_from
_loose_box = lib.FPDFText_GetLooseCharBox

has_right_to_left = _RIGHT_TO_LEFT.search


def is_cjk(character: str) -> bool:
    """Whether it is of a script that puts no space between words. Korean does."""
    return "\u2e80" <= character <= "\u9fff" or "\uf900" <= character <= "\ufaff" or "\uff00" <= character <= "\uffef"


class TextPage:
    """`turn` counts the quarter turns, anticlockwise, of most text. A right-to-left page is mirrored as well."""

    def __init__(self, page: Handle) -> None:
        self._load(page)
        self.turn, self.is_vertical = self._direction()
        if self.text and self.turn != lib.FPDFPage_GetRotation(page):
            # PDFium sorts the pieces of a line as the page is shown, which scrambles text that is shown sideways.
            self.close()
            lib.FPDFPage_SetRotation(page, self.turn)
            self._load(page)
        # Hebrew, Arabic, Syriac, Thaana and N'Ko each hold one of these bytes in UTF-8, which are quick to find.
        encoded = b"" if self.text.isascii() else self.text.encode()
        runs = _RIGHT_TO_LEFT.findall(self.text) if any(map(encoded.__contains__, b"\xd7\xd8\xd9\xdc\xde\xdf")) else []
        self.has_right_to_left = bool(runs)
        self.is_mirrored = bool(runs) and 2 * sum(map(len, runs)) > sum(map(str.isalpha, self.text))
        self.is_plain = not (self.turn or self.is_mirrored)
        lib.FPDF_GetPageBoundingBox(page, _floats_pointer)
        left, top, right, bottom = _four_floats(_floats)
        self.bounds = self.framed(left, bottom, right, top)

    @property
    def is_garbled(self) -> bool:
        """A font that maps its glyphs to no characters leaves their codes, of which many are control characters."""
        text = self.text
        return NOTHING in text and 4 * (text.count(NOTHING) - self._astral_count) > len(text) - text.count(" ")

    def close(self) -> None:
        lib.FPDFText_ClosePage(self.handle)

    def framed(self, left: float, bottom: float, right: float, top: float) -> Box:
        """A box of the page's own space, in our frame."""
        for _ in range(self.turn):
            left, bottom, right, top = bottom, -right, top, -left
        return (-right, bottom, -left, top) if self.is_mirrored else (left, bottom, right, top)

    def box(self, index: int) -> Box:
        """As wide as the character's advance and as high as its font."""
        _loose_box(self.handle, index, _floats_pointer)
        left, top, right, bottom = _four_floats(_floats)
        return (left, bottom, right, top) if self.is_plain else self.framed(left, bottom, right, top)

    def tailless_box(self, index: int) -> Box:
        """The box without what hangs to the left of the character's origin, as the tail of an Arabic reh does."""
        _loose_box(self.handle, index, _floats_pointer)
        left, top, right, bottom = _four_floats(_floats)
        x = c_double()
        lib.FPDFText_GetCharOrigin(self.handle, index, byref(x), byref(c_double()))
        return self.framed(x.value if not self.turn and left < x.value < right else left, bottom, right, top)

    def _load(self, page: Handle) -> None:
        self.handle: Handle = lib.FPDFText_LoadPage(page)
        count = max(0, lib.FPDFText_CountChars(self.handle))
        units = _usual_page if 2 * count < len(_usual_page) else buffer_of(2 * count + 2)
        written = max(0, lib.FPDFText_GetText(self.handle, 0, count, units) - 1)
        text = utf_16_le_decode(memoryview(units)[: 2 * written], "surrogatepass", True)[0]
        self._astral_count = written - len(text)
        if self._astral_count:  # PDFium counts both halves of a surrogate pair
            text = _ASTRAL.sub(lambda found: found[0] + NOTHING, text)
        if written < count:
            first = max(0, lib.FPDFText_GetCharIndexFromTextIndex(self.handle, 0))
            text = NOTHING * first + self._padded(text, 0, written, first, count - written)
        if not text.replace("\r\n", "").replace(HYPHEN, "").isprintable():
            text = _UNPRINTABLE.sub(NOTHING, _SPACE.sub(" ", text))
            text = text.replace("\xad", "-")  # a soft hyphen that is drawn is a hyphen
        self.text = text

    def _padded(self, text: str, start: int, end: int, before: int, after: int) -> str:
        """Bisect for the characters that PDFium left out: it had left out `before` at `start`, and `after` at `end`."""
        if after <= before or end - start <= 1:
            return text[start:end] + NOTHING * (after - before)
        middle = (start + end) // 2
        missing = lib.FPDFText_GetCharIndexFromTextIndex(self.handle, middle) - middle
        return self._padded(text, start, middle, before, missing) + self._padded(text, middle, end, missing, after)

    def _direction(self) -> tuple[int, bool]:
        text = self.text
        votes = []
        for index in range(len(text) // (2 * _SAMPLES), len(text), len(text) // _SAMPLES + 1):
            while index < len(text) - 1 and text[index] <= " ":
                index += 1
            lib.FPDFText_GetMatrix(self.handle, index, _floats_pointer)
            a, b = _floats[:2]
            if lib.FPDFText_GetFontSize(self.handle, index) < 0:
                a, b = -a, -b
            turn = (0 if a >= 0 else 2) if abs(a) >= abs(b) else (1 if b > 0 else 3)
            is_vertical = not turn and is_cjk(text[index]) and self._runs_down(index)
            votes.append((3 if is_vertical else turn, is_vertical))
        return max(votes, key=votes.count, default=(0, False))

    def _runs_down(self, index: int) -> bool:
        """Whether the next character stands right below this one, as in vertical writing."""
        _loose_box(self.handle, index, _floats_pointer)
        left, top, right, bottom = _four_floats(_floats)
        following = index + (3 if self.text.startswith("\r\n", index + 1) else 1)
        if not _loose_box(self.handle, following, _floats_pointer):
            return False
        next_left, next_top, *_ = _four_floats(_floats)
        return bool(
            abs(next_left - left) < (right - left) / 2 and 0.5 * (top - bottom) < top - next_top < 1.2 * (top - bottom)
        )
