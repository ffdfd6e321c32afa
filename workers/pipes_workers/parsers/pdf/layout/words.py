"""Measures the words of a line, cuts it between them, and finds the text under a link."""

from bisect import bisect_left, bisect_right
from ctypes import byref, c_float
from itertools import pairwise
from struct import Struct

from pipes_core.model.blocks import Span
from pipes_core.parsing.spans import clip_spans
from pipes_workers.parsers.pdf.layout.lines import UNINDEXED, Line
from pipes_workers.parsers.pdf.layout.textpage import NOTHING, TextPage
from pipes_workers.parsers.pdf.pdfium import Box, lib

Word = tuple[int, int, float, float, float]
"""Its start and end in the line's text, and its left, right and bottom."""

FULL_WIDTH = "\u1100"
"""From here on, most letters are one em wide."""

_NARROWEST_SPACE = 0.15  # in ems

_floats = (c_float * 8)()
_first_box, _last_box = byref(_floats), byref(_floats, 16)
_word_measures = Struct("f8xf8xf").unpack_from


def words_of(line: Line, page: TextPage) -> list[Word]:
    if line.start == UNINDEXED or line.is_aslant:
        return [(0, len(line.text), line.left, line.right, line.base)]
    handle, get_box, is_plain = page.handle, lib.FPDFText_GetLooseCharBox, page.is_plain
    words: list[Word] = []
    start, origin, size = 0, line.start, line.size
    for word in line.text.split(" "):
        end = start + len(word)
        if word:
            first = origin + (end - len(word.lstrip(NOTHING) or word) if word[0] == NOTHING else start)
            if is_plain:
                get_box(handle, first, _first_box)
                get_box(handle, origin + end - 1, _last_box)
                left, bottom, right = _word_measures(_floats)
            else:
                (left, bottom, _, _), right = page.box(first), page.box(origin + end - 1)[2]
            if right - left > size + size * (end - start) * (0.6 if word[0] < FULL_WIDTH else 1.0):
                words += _spread_out(line, start, end, page)
            else:
                words.append((start, end, left, right, bottom))
        start = end + 1
    return words


def _spread_out(line: Line, start: int, end: int, page: TextPage) -> list[Word]:
    """Some writers reach the next cell by spacing two characters widely, and PDFium puts no space between those."""
    words: list[Word] = []
    for offset in range(start, end):
        left, bottom, right, _ = page.box(line.start + offset)
        if words and (left - words[-1][3] < line.size or line.text[offset] == NOTHING):
            words[-1] = (words[-1][0], offset + 1, words[-1][2], right, words[-1][4])
        else:
            words.append((offset, offset + 1, left, right, bottom))
    return words


def restore_spaces(line: Line, page: TextPage) -> None:
    """Put a space in each gap that has none. Every character is measured, and cannot be placed afterwards."""
    if line.start == UNINDEXED or line.is_aslant:
        return
    text = line.text
    boxes = map(page.box, range(line.start, line.start + len(text)))
    gaps = [
        offset
        for offset, (before, after) in enumerate(pairwise(boxes), 1)
        if after[0] - before[2] > _NARROWEST_SPACE * line.size and min(text[offset - 1 : offset + 1]) > " "
    ]
    line.text = " ".join([text[start:end] for start, end in pairwise((0, *gaps, len(text)))])
    line.spans = tuple(
        Span(span.start + bisect_right(gaps, span.start), span.end + bisect_left(gaps, span.end), "link", span.target)
        for span in line.spans
    )


def cut(line: Line, words: list[Word], breaks: list[int]) -> list[Line]:
    """The pieces of a line, a new one starting at each word whose index is in `breaks`."""
    if not breaks:
        return [line]
    pieces = []
    text, origin, size, style = line.text, line.start, line.size, line.style
    middle = len(text) >> 1
    level = next((word[4] for word in words if word[1] > middle), words[-1][4])
    for first, after in pairwise((0, *breaks, len(words))):
        start, _, left, _, bottom = words[first]
        _, end, _, right, _ = words[after - 1]
        # PDFium's line may wander up and down through the cells of a row.
        base = line.base + bottom - level if abs(bottom - level) > 0.3 * size else line.base
        spans = line.spans and clip_spans(line.spans, start, end)
        pieces.append(Line(text[start:end], origin + start, left, right, base, size, style, False, spans))
    return pieces


def link(lines: list[Line], area: Box, target: str, page: TextPage) -> bool:
    """Make a link of the text in `area`, and say whether there was any."""
    left, bottom, right, top = area
    is_linked = False
    for line in [line for line in lines if bottom < line.base + 0.3 * line.size < top]:
        if line.start == UNINDEXED:  # its characters cannot be placed, so it is linked whole or not at all
            is_covered = min(right, line.right) - max(left, line.left) > (line.right - line.left) / 2
            start, end = 0, len(line.text) if is_covered else 0
        else:
            start, end = _offset_at(line, left, page), _offset_at(line, right, page)
        text = line.text[start:end]
        start, end = end - len(text.lstrip()), start + len(text.rstrip())
        if start < end and not any(span.start < end and start < span.end for span in line.spans):
            line.spans += (Span(start, end, "link", target),)
        is_linked |= start < end
    return is_linked


def _offset_at(line: Line, x: float, page: TextPage) -> int:
    def middle(index: int) -> float:
        left, _, right, _ = page.box(index)
        return (left + right) / 2

    return bisect_left(range(line.start, line.start + len(line.text)), x, key=middle)
