"""Measures every word of a page. This is the hottest code of the parser.

PDFium's spaces and line breaks are guesses, so they only say where to look: places decide what is one word.
"""

from math import atan2, degrees, hypot

from pipes_workers.parsers.pdf.content import calls
from pipes_workers.parsers.pdf.content.fonts import DINGBATS, SYMBOLS, Font, Fonts
from pipes_workers.parsers.pdf.content.textpage import HYPHEN, NOTHING, TextPage
from pipes_workers.parsers.pdf.layout.page import BOLD, FAINT, ITALIC, Word
from pipes_workers.parsers.pdf.layout.scripts import is_cjk
from pipes_workers.parsers.pdf.pdfium import Address, Index

_FILL_AND_STROKE = 2  # a text rendering mode, by which writers feign bold


class WordReader:
    """`hides_spaces` is for writers that part words by spacing two letters of one string."""

    def __init__(self, page: TextPage, fonts: Fonts, hides_spaces: bool) -> None:
        self.words: list[Word] = []
        self.unmapped: dict[int, dict[int, int]] = {}
        """By font and by index, the codes of glyphs that map to no character, in words that start with one."""
        self.fonts: dict[int, Font] = {}
        """Those that were met, by their addresses."""
        self._text = page.text.replace(HYPHEN, "-")
        self._has_blanks = NOTHING in self._text
        self._handle = page.handle
        self._xx, self._xy, self._yx, self._yy, _, _ = page.to_frame
        self._is_vertical, self._is_mirrored, self._hides_spaces = page.is_vertical, page.is_mirrored, hides_spaces
        self._describe = fonts.describe
        self._unsized: dict[int, list[Word]] = {}
        # Of the text object that was loaded last:
        self._item = self._font = self._font_style = self._style = self._angle = 0
        self._size = self._base = 0.0
        self._is_sign = False
        # Of the character that was measured last:
        self._left = self._top = self._right = self._bottom = 0.0

    def read(self, start: Index, end: Index) -> None:
        first = after_word = start
        index = start
        for character in self._text[start:end]:
            if character == " " or character == "\r" or character == "\n":
                if first < index:
                    self._read_token(first, index, after_word)
                    after_word = index
                first = index + 1
            index += 1
        if first < index:
            self._read_token(first, index, after_word)

    def character(self, index: Index) -> Word:
        """One character, measured as a word."""
        item = calls.char_object(self._handle, index) or 0
        if item != self._item:
            self._load(item, index)
        self._measure(index)
        size = self._size if self._size > (self._bottom - self._top) / 8 else max(1.0, self._bottom - self._top)
        word = Word(self._text[index], self._left, self._right, self._base, size, self._style, index, False)
        if self._angle:
            word.angle = self._angle
        return word

    def pen(self, index: Index) -> float:
        """How far along the line a character was put, whatever its ink covers."""
        x, y = calls.char_origin(self._handle, index)
        return self._xx * x + self._yx * y

    def finish(self) -> list[Word]:
        """The glyphs of a Type 3 font may have any scale, so their widths must tell its size."""
        for words in self._unsized.values():
            width = sum([word.bottom - word.top if word.angle else word.right - word.left for word in words])
            size = min(max(1.0, round(2 * width / sum([len(word.text) for word in words]), 0)), 1000.0)
            for word in words:
                word.size = size
                if not word.angle:
                    word.top, word.bottom = word.base - 0.8 * size, word.base + 0.2 * size
        return self.words

    def _read_token(self, start: Index, end: Index, after_word: Index) -> None:
        """Characters with no space between them. Most are one word of one object, and two of them tell its place."""
        handle = self._handle
        item = calls.char_object(handle, start) or 0
        if item != self._item:
            self._load(item, start)
        if not self._is_sign and calls.is_unmapped(handle, start) == 1:
            self._note_unmapped(start, end)
        self._measure(start)
        if end - start > 1:
            left, top, right, bottom = self._left, self._top, self._right, self._bottom
            self._measure(end - 1)
            widest = self._size * (1 + (end - start) * (0.62 if self._text[start] < "\u1100" else 1.0))
            is_whole = (calls.char_object(handle, end - 1) or 0) == item and not self._hides_spaces
            is_whole = is_whole and not (self._has_blanks and NOTHING in self._text[start:end])
            if not (is_whole and (self._angle or (self._left >= left and self._right - left < widest))):
                self._read_letters(start, end, after_word)
                return
            self._widen(left, top, right, bottom)
        self._add(start, end, after_word)

    def _note_unmapped(self, start: Index, end: Index) -> None:
        handle = self._handle
        for index in range(start, min(end + 1, len(self._text))):  # what seems the next space may be a glyph
            if calls.is_unmapped(handle, index) == 1 and calls.font_of(calls.char_object(handle, index)) == self._font:
                self.unmapped.setdefault(self._font, {})[index] = calls.char_code(handle, index) & 0xFFFF

    def _read_letters(self, start: Index, end: Index, after_word: Index) -> None:
        """Cut where the style or the baseline changes, and at gaps: some writers reach the next cell by spacing."""
        self._measure(start)
        for index in range(start + 1, end):
            if self._text[index] == NOTHING:
                continue
            left, top, right, bottom = self._left, self._top, self._right, self._bottom
            item, size, base, style, angle = self._item, self._size, self._base, self._style, self._angle
            other = calls.char_object(self._handle, index) or 0
            if other != item:
                self._load(other, index)
            self._measure(index)
            is_parted = False
            if angle or self._is_mirrored:
                is_near = max(self._left - right, left - self._right, self._top - bottom, top - self._bottom) < size / 2
            else:
                gap = self._left - right
                is_blank = index - 1 > start and self._text[index - 1] == NOTHING
                is_parted = is_blank and gap < 0.4 * size and self._is_space(index - 1, right, size)
                is_near = not is_parted and gap < (0.15 if self._hides_spaces else 0.7) * size
                is_near = is_near and self._left > max(left, right - 1.2 * size) - size / 4
            is_level = angle or abs(self._base - base) < 0.1 * size
            if is_near and is_level and self._style == style and self._angle == angle and self._size == size:
                self._widen(left, top, right, bottom)
                continue
            self._load(item, start)
            self._left, self._top, self._right, self._bottom = left, top, right, bottom
            self._add(start, index, after_word)
            self._load(other, index)
            self._measure(index)
            start, after_word = index, index - 1 if is_parted else index
        self._add(start, end, after_word)

    def _is_space(self, index: Index, word_end: float, size: float) -> bool:
        """Whether a glyph with no character takes room of its own, as a space does and an accent does not.

        The gap between boxes hides that room where an f or a j reaches into it.
        """
        return (self.pen(index - 1) + word_end) / 2 < self.pen(index) < self.pen(index + 1) - 0.1 * size

    def _add(self, start: Index, end: Index, after_word: Index) -> None:
        """Add the word whose box was measured last."""
        text = self._text[start:end]
        if end - start == 1 and self._is_bullet(start):
            text = "•"
        elif self._has_blanks and NOTHING in text and not (text := text.replace(NOTHING, "")):
            return
        left, right, size = self._left, self._right, self._size
        if not (-1e6 < left <= right < 1e6 and -1e6 < self._top <= self._bottom < 1e6 and abs(self._base) < 1e6):
            return  # no page is that large
        is_sized = size > (self._bottom - self._top) / 8 or (self._angle != 0 and size > (right - left) / 8)
        if not is_sized:
            size = max(1.0, self._bottom - self._top)
        base = (self._top + self._bottom) / 2 if self._angle or self._is_vertical else self._base
        word = Word(text, left, right, base, size, self._style, start, True)
        if self._angle:
            word.angle, word.top, word.bottom = self._angle, self._top, self._bottom
        if self.words:
            word.is_spaced = self._is_spaced(self.words[-1], word, after_word, is_sized)
        self.words.append(word)
        if not is_sized:
            self._unsized.setdefault(self._font, []).append(word)

    def _is_spaced(self, before: Word, word: Word, after_word: Index, is_sized: bool) -> bool:
        gap, size = word.left - before.right, max(word.size, before.size)
        if word.angle:
            gap = max(gap, before.left - word.right, word.top - before.bottom, before.top - word.bottom)
        elif abs(word.base - before.base) > 0.7 * size or gap < -0.5 * size:
            return True
        if gap > 0.5 * size:
            return True
        if after_word == word.index:
            return gap > (0.14 if is_sized else 0.5) * size
        if word.text[0] > "\u2e7f" and is_cjk(word.text[0]) and is_cjk(before.text[-1]):
            return self._has_real_space(after_word, word.index)
        if gap > 0.13 * size or self._has_real_space(after_word, word.index):
            return True
        # Slanting letters, the hook of an f and the tail of a J reach past their advance, which narrows a true space.
        if self._text[after_word] != " ":
            return False
        leans = (before.style | word.style) & ITALIC or before.text[-1] == "f"
        is_in_word = before.text[-1].isalpha() and word.text[0].isalpha()
        return bool(leans) or not is_in_word or self.pen(word.index) - before.right > 0.13 * size

    def _has_real_space(self, start: Index, end: Index) -> bool:
        while start < end and calls.is_generated(self._handle, start) == 1:
            start += 1
        return start < end

    def _is_bullet(self, index: Index) -> bool:
        """A bullet that comes from a symbol font often maps to a letter, a full stop or nothing."""
        text = self._text
        if (index and text[index - 1] != "\n") or text[index + 1 : index + 2] != " ":
            return False
        is_odd = (
            text[index] == "." or text[index] == NOTHING or (text[index] < "\u0100" and self._font_style & DINGBATS)
        )
        return bool(is_odd) and text[index + 2 : index + 3].isalnum()

    def _measure(self, index: Index) -> None:
        left, top, right, bottom = calls.char_box(self._handle, index)
        x1, x2 = self._xx * left + self._yx * top, self._xx * right + self._yx * bottom
        y1, y2 = self._xy * left + self._yy * top, self._xy * right + self._yy * bottom
        self._left, self._right = (x1, x2) if x1 < x2 else (x2, x1)
        self._top, self._bottom = (y1, y2) if y1 < y2 else (y2, y1)

    def _widen(self, left: float, top: float, right: float, bottom: float) -> None:
        """Uncompiled, `min` and `max` would take several times as long."""
        if left < self._left:
            self._left = left
        if right > self._right:
            self._right = right
        if top < self._top:
            self._top = top
        if bottom > self._bottom:
            self._bottom = bottom

    def _load(self, item: Address, index: Index) -> None:
        """Learn the size, baseline and style of a text object from one of its characters."""
        self._item = item
        a, b, c, d, x, y = calls.char_matrix(self._handle, index)
        font_size = calls.char_size(self._handle, index)
        area, length = a * d - b * c, hypot(a, b) if b else abs(a)
        size = abs(font_size * area) / length if length > 0 else 0.0
        self._size = (20 * size + 0.5) // 1 / 20 if 0.1 < size < 1e4 else 0.0
        self._base = self._xy * x + self._yy * y
        along, across = font_size * (self._xx * a + self._yx * b), font_size * (self._xy * a + self._yy * b)
        if self._is_mirrored:
            along = -along
        is_straight = abs(across) < along / 6 or (self._is_vertical and abs(b) < abs(a) / 6)
        self._angle = 0 if is_straight or not self._size else round(degrees(atan2(-across, along)))
        font = calls.font_of(item) or 0
        if font != self._font:
            if font not in self.fonts:
                self.fonts[font] = self._describe(font)
            self._font, self._font_style = font, self.fonts[font].style
            self._is_sign = bool(self._font_style & SYMBOLS)
        self._style = self._font_style & ~(DINGBATS | SYMBOLS)
        if abs(a * c + b * d) > 0.15 * abs(area):
            self._style |= ITALIC
        if calls.render_mode(item) == _FILL_AND_STROKE:
            self._style |= BOLD
        red, green, blue, opacity = calls.fill_colour(item)
        if 0 < opacity < 150 or 170 < min(red, green, blue) < 245:
            self._style |= FAINT
