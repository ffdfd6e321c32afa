"""Cuts a table's lines into the pieces that may be cells, and finds the gaps between its columns."""

import re

from pipes_workers.parsers.pdf.layout.lines import is_marker
from pipes_workers.parsers.pdf.layout.page import MONOSPACED, STARTS_CELL, Index, Line, Rule, Word
from pipes_workers.parsers.pdf.layout.rules import count_before, count_up_to

MOST_COLUMNS = 64

_FIGURE = re.compile(r"[-–−+<>≤≥~±$€£¥*]{0,2} ?[.,]?\d[\d.,]*(?: \d{3})*(?:[.,]\d+)? ?[%*†‡a-d]{0,3}").fullmatch
_is_thousands = re.compile(r"\d{1,3} \d{3}(?:[.,]\d+)?\W?").search
_CURRENCIES = "$€£¥"

_Gap = tuple[int, int]
"""The indexes of the places where it starts and ends."""


def is_figure(text: str) -> bool:
    """Plain numbers and words are told without the pattern."""
    is_plain = text[0].isdecimal()
    for character in text:
        if not (character.isdecimal() or character in ".,"):
            if character == "/" or (character.isalpha() and character not in "abcd"):
                return False
            is_plain = False
    return is_plain or _FIGURE(text) is not None


def pieces_of(line: Line, vertical: list[Rule]) -> list[Line]:
    """It is cut at drawn walls, which are sorted, at gaps wider than its spaces, and between two figures."""
    words = line.words
    if len(words) == 1 or line.angle:
        return [line]
    walls: list[float] = []
    for index in range(count_before(vertical, line.left), len(vertical)):
        x, top, bottom = vertical[index]
        if x >= line.right:
            break
        if top < line.base - 2 < bottom:
            walls.append(x)
    widest = (0.95 if line.style & MONOSPACED else 0.55) * line.size
    pieces: list[Line] = []
    start = 0
    for index in range(1, len(words)):
        before, word = words[index - 1], words[index]
        gap = word.left - before.right
        if gap < 0.15 * line.size and not walls:
            continue
        is_cut = bool(word.style & STARTS_CELL) or _are_figures(before, word, gap / line.size)
        if gap > widest and not (index == start + 1 and (is_marker(before.text) or _is_currency(before.text))):
            is_cut = True
        elif walls and any([before.right - 1 < x < word.left + 1 for x in walls]):
            is_cut = is_cut or gap > 0.34 * line.size or not _is_mere_space(words, index)
        if is_cut:
            pieces.append(Line(words[start:index], line.order))
            start = index
    return [*pieces, Line(words[start:], line.order)] if pieces else [line]


def _is_mere_space(words: list[Word], index: Index) -> bool:
    """Whether the gap before a word is as wide as the one before that. At such a wall, a text overflows its cell."""
    other = index - 1 if index > 1 else 2
    if other >= len(words):
        return False
    gap, known = words[index].left - words[index - 1].right, words[other].left - words[other - 1].right
    return abs(gap - known) < 0.05 * words[index].size


def _are_figures(before: Word, word: Word, gap: float) -> bool:
    if not (before.text[-1].isdigit() and word.text[-1].isdigit() and word.is_spaced and word.size == before.size):
        return False
    if not (is_figure(before.text) and is_figure(word.text)):
        return False
    is_grouped = "." not in before.text and "," not in before.text and _is_thousands(f"{before.text} {word.text}")
    return not is_grouped and (gap > 0.4 or len(before.text) + len(word.text) > 7)


def with_currencies(row: list[Line]) -> list[Line]:
    """Accounts set the sign of a currency far to the left of its amount."""
    found: list[Line] = []
    for line in row:
        if found and _is_currency(found[-1].text) and line.text.lstrip("(-")[:1].isdigit():
            found[-1] = Line(found[-1].words + line.words, line.order)
        else:
            found.append(line)
    return found


def _is_currency(text: str) -> bool:
    return text[0] in _CURRENCIES and text in _CURRENCIES


def gaps_between_columns(rows: list[list[Line]], is_ruled: bool) -> list[float]:
    """Places where many rows have a gap and few have text. Between drawn walls, nearly all rows must agree."""
    places: list[float] = sorted({x for row in rows for line in row for x in (line.left, line.right)})
    crossing: list[float] = [0.0] * len(places)
    gaps: list[_Gap] = []
    for row in rows:
        weight = 1.0 if len(row) > 1 or is_ruled else 0.4  # a lone text may be a title within the table
        end = -1
        for line in row:
            start = count_up_to(places, line.left) - 1
            if 0 <= end < start:
                gaps.append((end, start))
            end = max(end, count_up_to(places, line.right) - 1)
            crossing[start] += weight
            crossing[end] -= weight
    for index in range(1, len(places)):
        crossing[index] += crossing[index - 1]
    edges: list[float] = []
    while gaps and len(edges) < MOST_COLUMNS:
        best, support = _best_place(gaps, crossing, places)
        crossed = crossing[best]
        if is_ruled and (support < max(3, 0.5 * len(rows)) or crossed > support / 4):
            break
        if support < 1.5 * crossed or (support < 2 and crossed > 0.01):
            break
        edges.insert(count_up_to(edges, places[best]), (places[best] + places[best + 1]) / 2)
        gaps = [gap for gap in gaps if not gap[0] <= best < gap[1]]
    return edges


def _best_place(gaps: list[_Gap], crossing: list[float], places: list[float]) -> tuple[int, int]:
    """The stretch from one of `places` to the next that parts the most texts and cuts the fewest, and their number."""
    changes = [0] * len(places)
    for start, end in gaps:
        changes[start] += 1
        changes[end] -= 1
    best = best_support = support = 0
    best_score = -1e9
    for index in range(len(places) - 1):
        support += changes[index]
        score = support - 2 * crossing[index] + min(places[index + 1] - places[index], 50.0) / 1000
        if support and score > best_score:
            best, best_support, best_score = index, support, score
    return best, best_support
