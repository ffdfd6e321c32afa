"""Reads scripts whose glyphs are not their characters in their order: Arabic, Hebrew, Thai and those of India.

Writers give such a cluster of glyphs its text in a mark (ISO 32000-1, 14.9.4). PDFium measures only the cluster's
first glyph, and repeats the text if another glyph comes between two of them.
"""

import re
from collections.abc import Iterator
from ctypes import byref, c_ulong
from itertools import groupby
from unicodedata import category

from pipes_workers.parsers.pdf.content import bidi, calls
from pipes_workers.parsers.pdf.content.textpage import NOTHING, TextPage
from pipes_workers.parsers.pdf.content.words import WordReader
from pipes_workers.parsers.pdf.layout.page import Word, moved
from pipes_workers.parsers.pdf.layout.scripts import RIGHT_TO_LEFT
from pipes_workers.parsers.pdf.pdfium import FORM_OBJECT, TEXT_OBJECT, Handle, bounds_of, buffer_of, lib

is_shaped = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]").search

_WORD_GAP = 0.22  # in ems; the box of a cluster is only as wide as its ink

_mark_text = buffer_of(1000)


def read_shaped(page: TextPage, reader: WordReader) -> None:
    """Read the whole page into `reader`, and glyph by glyph where it has such a script."""
    clusters = None
    start = 0
    for by_glyph, lines in groupby(page.text.split("\r\n"), lambda line: page.is_mirrored or bool(is_shaped(line))):
        end = start + sum([len(line) + 2 for line in lines]) - 2
        if by_glyph:
            clusters = clusters or _Clusters(page)
            for row in _rows(_glyphs(page, reader, clusters, start, end)):
                is_two_way = page.is_mirrored or any(RIGHT_TO_LEFT.search(glyph.text) for glyph in row)
                reader.words += bidi.words_of(row, page.is_mirrored) if is_two_way else _words_of(row)
        else:
            reader.read(start, end)
        start = end + 2


class _Clusters:
    """For each text object that has replacement text, the mark that holds it; and for each mark, its extent."""

    def __init__(self, page: TextPage) -> None:
        self.marks: dict[int | None, tuple[int, str]] = {}
        self.extents: dict[int, tuple[float, float]] = {}
        self.given: set[int] = set()
        count = lib.FPDFPage_CountObjects(page.page)
        waiting = [(lib.FPDFPage_GetObject(page.page, index), True) for index in range(count)]
        while waiting:
            item, is_on_page = waiting.pop()
            kind = lib.FPDFPageObj_GetType(item)
            if kind == FORM_OBJECT:
                count = lib.FPDFFormObj_CountObjects(item)
                waiting += [(lib.FPDFFormObj_GetObject(item, c_ulong(index)), False) for index in range(count)]
            elif kind == TEXT_OBJECT and (mark := _replacement(item)):
                self.marks[item.value] = mark
                if is_on_page:  # the bounds of the others are in their form's space
                    left, _, right, _ = moved(bounds_of(item), page.to_frame)
                    known_left, known_right = self.extents.get(mark[0], (left, right))
                    self.extents[mark[0]] = min(left, known_left), max(right, known_right)


def _replacement(item: Handle) -> tuple[int, str] | None:
    size = c_ulong()
    for index in range(lib.FPDFPageObj_CountMarks(item)):
        mark = lib.FPDFPageObj_GetMark(item, c_ulong(index))
        room = c_ulong(len(_mark_text))
        if lib.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", _mark_text, room, byref(size)):
            data = _mark_text[: size.value] if size.value <= room.value else b""
            if isinstance(data, bytes) and data.startswith(b"\xfe\xff"):
                return mark.value, "".join(filter(_is_shown, data.decode("utf-16", "ignore")))
    return None


def _is_shown(character: str) -> bool:
    return category(character) != "Cc"


def _glyphs(page: TextPage, reader: WordReader, clusters: _Clusters, start: int, end: int) -> list[Word]:
    """Characters that share a box are one glyph. A space that PDFium made up is left out, as it has no sure place."""
    glyphs: list[Word] = []
    ligatures: dict[int, Word] = {}
    for index in range(start, end):
        if page.text[index] == NOTHING or calls.is_generated(page.handle, index) == 1:
            continue
        glyph = reader.character(index)
        if not abs(glyph.left) + abs(glyph.right) + abs(glyph.base) < 1e6 or (
            glyph.left == glyph.right and glyph.text == " "
        ):
            continue
        if clusters.marks and (mark := clusters.marks.get(calls.char_object(page.handle, index))):
            if mark[1] and mark[0] not in clusters.given:
                clusters.given.add(mark[0])
                glyph.text = mark[1]
                glyph.left, glyph.right = clusters.extents.get(mark[0], (glyph.left, glyph.right))
                _start_at_origin(glyph, page, reader, 0.3)
                glyphs.append(glyph)
            continue
        if "\u0600" <= glyph.text <= "\u06ff" and glyph.text.isalpha():
            _start_at_origin(glyph, page, reader, 0.0)
        if glyphs and (glyphs[-1].left, glyphs[-1].right, glyphs[-1].base) == (glyph.left, glyph.right, glyph.base):
            glyphs[-1].text += glyph.text
            ligatures[len(glyphs)] = glyphs[-1]
        else:
            glyphs.append(glyph)
    for glyph in ligatures.values():
        glyph.text = bidi.spelled(glyph.text)
    return glyphs


def _start_at_origin(glyph: Word, page: TextPage, reader: WordReader, reach: float) -> None:
    """Leave out what hangs to the left, as the tail of an Arabic reh does; or take in up to `reach` ems of margin."""
    origin = reader.pen(glyph.index)
    if page.is_mirrored:
        if glyph.left < origin < glyph.right + reach * glyph.size:
            glyph.right = origin
    elif glyph.left - reach * glyph.size < origin < glyph.right and (origin < glyph.left or not reach):
        glyph.left = origin


def _rows(glyphs: list[Word]) -> Iterator[list[Word]]:
    row: list[Word] = []
    for glyph in glyphs:
        reach = 1.2 if category(glyph.text[0]) == "Mn" else 0.6
        if row and abs(glyph.base - row[0].base) > reach * max(glyph.size, row[0].size):
            yield row
            row = []
        row.append(glyph)
    if row:
        yield row


def _words_of(row: list[Word]) -> list[Word]:
    words: list[Word] = []
    is_spaced = True
    for glyph in row:
        if glyph.text.isspace():
            is_spaced = True
            continue
        if words:
            word = words[-1]
            is_mark = category(glyph.text[0])[0] == "M"
            is_apart = glyph.left - word.right > _WORD_GAP * glyph.size or glyph.right < word.left - glyph.size
            is_spaced = not is_mark and (is_spaced or is_apart)
            if is_mark or (not is_spaced and (glyph.style, glyph.size) == (word.style, word.size)):
                word.text += glyph.text
                word.right = max(word.right, glyph.right)
                continue
        glyph.is_spaced, is_spaced = is_spaced, False
        words.append(glyph)
    return words
