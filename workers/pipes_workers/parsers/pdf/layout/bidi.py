"""Puts a line that holds Arabic or Hebrew into logical order, going by where its glyphs stand.

PDFium reverses the letters inside a ligature, and misplaces spaces and punctuation around numbers and Latin words.
"""

import re
from bisect import bisect
from itertools import groupby
from unicodedata import bidirectional

from msgspec import Struct

from pipes_workers.parsers.pdf.layout.lines import UNINDEXED, Line
from pipes_workers.parsers.pdf.layout.textpage import HYPHEN, NOTHING, TextPage

_DIRECTIONS = {"R": "R", "AL": "R", "L": "L", "EN": "number", "AN": "number"}
_WORD_GAP, _COLUMN_GAP = 0.18, 1.2  # in ems
_NUMBER_SIGNS = frozenset(".,:/-+%٫٬")
# PDFium spells a presentation form out after it has turned the text, so these come the right way round.
_PRESENTED = frozenset(("لا", "لآ", "لأ", "لإ", "الله", "ریال"))
# Writers map a mirrored bracket to its shape or to its meaning, so only the spaces around it tell which it is.
_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]}»](?=\w)|(?<=\S)[(\[{«](?![^\s.,:;!?،؛؟])")
_MIRRORED = dict(zip("()[]{}«»", ")(][}{»«", strict=True))


class _Glyph(Struct, gc=False):
    text: str
    left: float
    right: float
    direction: str | None


def reordered(line: Line, page: TextPage) -> list[Line]:
    """The line's pieces between wide gaps."""
    pieces: list[list[_Glyph]] = []
    reach = float("-inf")
    for glyph in _glyphs(line, page):
        if glyph.text == " " and glyph.left - reach > _WORD_GAP * line.size:
            continue
        if glyph.left - reach > _COLUMN_GAP * line.size or not pieces:
            pieces.append([])
        elif glyph.left - reach > _WORD_GAP * line.size:
            pieces[-1].append(_Glyph(" ", reach, glyph.left, None))
        pieces[-1].append(glyph)
        reach = max(reach, glyph.right)
    return [
        Line(text, UNINDEXED, piece[0].left, piece[-1].right, line.base, line.size, line.style)
        for piece in pieces
        if (text := _logical(piece, page.is_mirrored))
    ]


def _glyphs(line: Line, page: TextPage) -> list[_Glyph]:
    """In their visual order. Characters that share a box are one glyph, and a mark goes with the letter under it."""
    glyphs, marks = [], []
    characters = [
        (page.tailless_box(index) if bidirectional(c) == "AL" else page.box(index), c)
        for index, c in enumerate(line.text, line.start)
        if c != NOTHING
    ]
    for (left, _, right, _), group in groupby(characters, key=lambda character: character[0]):
        text = "".join([character for _, character in group]).replace(HYPHEN, "-")
        kinds = [bidirectional(character) for character in text]
        direction = next((_DIRECTIONS[kind] for kind in kinds if kind in _DIRECTIONS), None)
        if set(kinds) == {"NSM"}:
            marks.append((text, (left + right) / 2))
        elif text != " " or right > left:  # a space that PDFium made up has no width, and no sure place
            is_reversed = direction == "R" and text not in _PRESENTED and kinds[-1] != "NSM"
            glyphs.append(_Glyph(text[::-1] if is_reversed else text, left, right, direction))
    glyphs.sort(key=lambda glyph: glyph.left + glyph.right)
    letters = [glyph for glyph in glyphs if glyph.direction] or glyphs
    for mark, middle in marks if letters else ():
        letters[max(0, bisect(letters, middle, key=lambda glyph: glyph.left) - 1)].text += mark
    return glyphs


def _logical(glyphs: list[_Glyph], is_mirrored: bool) -> str:
    """`glyphs` run in the page's direction. Reverse each stretch that runs against the line's (UAX 9, rule L2)."""
    main, other = ("R", "L") if is_mirrored else ("L", "R")
    letters = [glyph.direction for glyph in glyphs if glyph.direction in (main, other)]
    if 2 * letters.count(other) > len(letters) and letters[0] == letters[-1] == other:
        glyphs, is_mirrored, main, other = glyphs[::-1], not is_mirrored, other, main
    units = _with_whole_numbers(glyphs, is_mirrored)
    texts = [text for text, _ in units]
    start = end = None
    for index, (_, direction) in enumerate([*units, ("", main)]):
        if direction == other:
            start, end = index if start is None else start, index + 1
        elif direction == main and start is not None:
            texts[start:end] = texts[start:end][::-1]
            start = None
    return _BACKWARD_BRACKET.sub(lambda bracket: _MIRRORED[bracket[0]], " ".join("".join(texts).split()))


def _with_whole_numbers(glyphs: list[_Glyph], is_mirrored: bool) -> list[tuple[str, str | None]]:
    """A number reads from the left in either direction, and belongs to a Latin word that it touches."""
    for before, glyph, after in zip(glyphs, glyphs[1:], glyphs[2:], strict=False):
        if glyph.text in _NUMBER_SIGNS and before.direction == after.direction == "number":
            glyph.direction = "number"
    units: list[tuple[str, str | None]] = []
    for is_leftward, group in groupby(glyphs, key=lambda glyph: glyph.direction in ("L", "number")):
        run = list(group)
        if is_leftward:
            text = "".join([glyph.text for glyph in (reversed(run) if is_mirrored else run)])
            units.append((text, "L" if any(glyph.direction == "L" for glyph in run) else None))
        else:
            units += [(glyph.text, glyph.direction) for glyph in run]
    return units
