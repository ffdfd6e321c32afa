"""A page's characters, and the frame in which most of them run to the right."""

import re
from codecs import utf_16_le_decode
from ctypes import c_float

from pipes_workers.parsers.pdf.content import calls
from pipes_workers.parsers.pdf.layout.page import Box, Matrix, moved
from pipes_workers.parsers.pdf.layout.scripts import RIGHT_TO_LEFT, is_cjk
from pipes_workers.parsers.pdf.pdfium import Handle, Index, buffer_of, lib

HYPHEN = "\ufffe"
"""PDFium puts this for a hyphen at the end of a line, and no line break after it."""
NOTHING = "\0"
"""Stands for a character that is no text, so that an offset in the text stays an index for PDFium."""

_SAMPLES = 5
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_NO_TEXT = *range(0x01, 0x20), *range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFEFF, 0xFFFF
_SPACES = 0x09, 0x0A, 0x0D, 0xA0, *range(0x2000, 0x200B), 0x2028, 0x2029
_SOFT_HYPHEN = 0xAD  # one that is drawn is a hyphen
_STAND_INS = dict.fromkeys(_NO_TEXT, NOTHING) | dict.fromkeys(_SPACES, " ") | {_SOFT_HYPHEN: "-"}
_TURNS = ((1.0, 0.0, 0.0, -1.0), (0.0, 1.0, 1.0, 0.0), (-1.0, 0.0, 0.0, 1.0), (0.0, -1.0, -1.0, 0.0))
"""From the page's own space to a frame, for text that has made each number of quarter turns anticlockwise."""

_usual_page = buffer_of(30_000)
_floats = (c_float * 4)()


class TextPage:
    def __init__(self, page: Handle) -> None:
        self.page = page
        shown_turn = lib.FPDFPage_GetRotation(page) % 4
        self._load()
        turn, self.is_vertical = self._direction() if self.text else (shown_turn, False)
        if turn != shown_turn:
            # PDFium sorts the pieces of a line as the page is shown, which scrambles text that is shown sideways.
            self.close()
            lib.FPDFPage_SetRotation(page, turn)
            self._load()
            lib.FPDFPage_SetRotation(page, shown_turn)
        # Hebrew, Arabic and the scripts of South Asia each have one of these bytes in UTF-8, which is quick to search.
        encoded = b"" if self.text.isascii() else self.text.encode()
        self.may_be_shaped = any(map(encoded.__contains__, b"\xd7\xd8\xd9\xdc\xde\xdf\xe0\xe1"))
        """Whether it may hold a script whose glyphs are not its characters in their order."""
        runs = RIGHT_TO_LEFT.findall(self.text) if self.may_be_shaped else []
        self.is_mirrored = bool(runs) and 2 * sum(map(len, runs)) > sum(map(str.isalpha, self.text))
        a, b, c, d = _TURNS[turn]
        self.to_frame: Matrix = (-a, b, -c, d, 0.0, 0.0) if self.is_mirrored else (a, b, c, d, 0.0, 0.0)
        lib.FPDF_GetPageBoundingBox(page, _floats)
        crop = _floats[0], _floats[1], _floats[2], _floats[3]
        self.bounds = moved(crop, self.to_frame)
        g, h, i, j = _TURNS[shown_turn]
        left, top, right, bottom = moved(crop, (g, h, i, j, 0.0, 0.0))
        self.size = round(right - left, 1), round(bottom - top, 1)
        self.own_to_shown: Matrix = g, h, i, j, -left, -top
        a, c, b, d, _, _ = self.to_frame  # read across, which inverts a turn or a mirror
        self.to_shown: Matrix = a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, -left, -top

    def close(self) -> None:
        lib.FPDFText_ClosePage(Handle(self.handle))

    def box(self, index: Index) -> Box:
        """That of a character, in the frame. It is as high as its font, and covers its advance and its ink."""
        return moved(calls.char_box(self.handle, index), self.to_frame)

    def _load(self) -> None:
        handle = lib.FPDFText_LoadPage(self.page)
        self.handle: int = handle.value or 0
        count = max(0, lib.FPDFText_CountChars(handle))
        units = _usual_page if 2 * count < len(_usual_page) else buffer_of(2 * count + 2)
        written = max(0, lib.FPDFText_GetText(handle, 0, count, units) - 1)
        text = utf_16_le_decode(memoryview(units)[: 2 * written], "surrogatepass", True)[0]
        if written > len(text):  # PDFium counts both halves of a surrogate pair
            text = _ASTRAL.sub(r"\g<0>" + NOTHING, text)
        if written < count:
            first = max(0, calls.char_index(self.handle, 0))
            text = NOTHING * first + self._padded(text, 0, written, first, count - written)
        self.text = _printable(text)[:count]

    def _padded(self, text: str, start: Index, end: Index, before: Index, after: Index) -> str:
        """Bisect for the characters that PDFium left out: it had left out `before` at `start`, and `after` at `end`."""
        if after <= before or end - start <= 1:
            return text[start:end] + NOTHING * (after - before)
        middle = (start + end) // 2
        missing = calls.char_index(self.handle, middle) - middle
        return self._padded(text, start, middle, before, missing) + self._padded(text, middle, end, missing, after)

    def _direction(self) -> tuple[int, bool]:
        """The quarter turns of most text, and whether that is vertical writing. Slanting text has no vote."""
        text = self.text
        votes: list[tuple[int, bool]] = []
        for index in range(len(text) // (2 * _SAMPLES), len(text), len(text) // _SAMPLES + 1):
            while index < len(text) - 1 and text[index] <= " ":
                index += 1
            a, b, _, _, _, _ = calls.char_matrix(self.handle, index)
            if a and b and min(abs(a), abs(b)) > max(abs(a), abs(b)) / 4:
                continue
            if calls.char_size(self.handle, index) < 0:
                a, b = -a, -b
            turn = (0 if a >= 0 else 2) if abs(a) >= abs(b) else (1 if b > 0 else 3)
            is_vertical = not turn and is_cjk(text[index]) and self._runs_down(index)
            votes.append((3 if is_vertical else turn, is_vertical))
            if 2 * votes.count(votes[-1]) > _SAMPLES:
                break
        return max(votes, key=votes.count, default=(0, False))

    def _runs_down(self, index: Index) -> bool:
        """Whether the next character stands right below this one, as in vertical writing."""
        following = index + (3 if self.text.startswith("\r\n", index + 1) else 1)
        if following >= len(self.text):
            return False
        left, top, right, bottom = calls.char_box(self.handle, index)
        next_left, next_top, _, _ = calls.char_box(self.handle, following)
        height = top - bottom
        return abs(next_left - left) < (right - left) / 2 and 0.5 * height < top - next_top < 1.2 * height


def _printable(text: str) -> str:
    """With a stand-in for each control and odd space. PDFium's own line breaks stay."""
    pieces: list[str] = []
    start = 0
    for index, character in enumerate(text):
        if not (" " <= character <= "~" or character.isprintable() or _is_line_break(text, index)):
            pieces += text[start:index], _STAND_INS.get(ord(character), character)
            start = index + 1
    return "".join([*pieces, text[start:]])


def _is_line_break(text: str, index: Index) -> bool:
    if text[index] == "\r":
        return index + 1 < len(text) and text[index + 1] == "\n"
    return text[index] == "\n" and index > 0 and text[index - 1] == "\r"
