"""Finds the text that is laid over or beside a page's own: watermarks, line numbers and what is cropped off."""

from collections import Counter
from itertools import pairwise

from pipes_core.model.blocks import Role
from pipes_workers.parsers.pdf.layout.lines import rows_of
from pipes_workers.parsers.pdf.layout.page import FAINT, Line, Passage

_FEWEST_TILES = 3
_STAMP_SIZE = 30  # points
_FEWEST_NUMBERS, _PLEADING_NUMBERS = 4, 20


def take_overlays(lines: list[Line]) -> tuple[list[Passage], list[Line]]:
    """Those passages, each with its role, and the other lines."""
    passages = []
    finders: tuple[tuple[Role, list[Line]], ...] = (("watermark", _watermarks(lines)), ("line_number", _numbers(lines)))
    for role, found in finders:
        if found:
            passages.append(passage := Passage(found))
            passage.role = role
            taken = set(found)
            lines = [line for line in lines if line not in taken]
    return passages, lines


def off_page_text(lines: list[Line], neighbours: tuple[str, str]) -> list[Passage]:
    """The two pages of a spread are often one drawing that is cropped twice. What its other page shows is left out."""
    if lines:
        shown = {word for text in neighbours for word in text.split()}
        lines = [line for line in lines if not shown.issuperset(line.text.split())]
    if not lines:
        return []
    passage = Passage(lines)
    passage.role = "off_page"
    return [passage]


def _watermarks(lines: list[Line]) -> list[Line]:
    """Text that is large or repeated, and that slants across the page or lies faintly over other text."""
    odd: list[Line] = [line for line in lines if line.style & FAINT or (line.angle and 8 < line.angle % 90 < 82)]
    if not odd:
        return []
    counts = Counter([line.text for line in odd])
    odd = [
        line for line in odd if line.size >= _STAMP_SIZE or (counts[line.text] >= _FEWEST_TILES and len(line.text) > 3)
    ]
    plain = [line for line in lines if not (line.angle or line.style & FAINT)] if odd else []
    marks = {line.text for line in odd[:200] if _covers(line, plain) or (line.angle % 90 and line.style & FAINT)}
    marks.update([line.text for line in odd if line.angle % 90 and line.size >= _STAMP_SIZE and plain])
    return [line for line in odd if line.text in marks]


def _covers(line: Line, others: list[Line]) -> bool:
    for other in others:
        if other.left < line.right - 2 and line.left < other.right - 2 and line.top < other.base - 2 < line.bottom:
            return True
    return False


def _numbers(lines: list[Line]) -> list[Line]:
    """Numbers that count evenly down a margin. Those of a table or a list stand beside no running text."""
    numbers: list[Line] = [line for line in lines if len(line.text) <= 4 and line.text.isdecimal()]
    if len(numbers) < _FEWEST_NUMBERS:
        return []
    text: list[Line] = [line for line in lines if len(line.text) > 20 and not line.angle]
    if len(text) < _FEWEST_NUMBERS:
        return []
    lefts, rights = sorted([line.left for line in text]), sorted([line.right for line in text])
    left, right = lefts[len(text) // 10], rights[-1 - len(text) // 10]
    found: list[Line] = []
    for side in ([line for line in numbers if line.right < left], [line for line in numbers if line.left > right]):
        side.sort(key=lambda line: line.base)
        steps = [int(below.text) - int(above.text) for above, below in pairwise(side)]
        step = 5 if 5 in steps else 1
        if len(side) >= _FEWEST_NUMBERS and steps.count(step) >= 0.75 * len(steps):
            taken = set(side)
            top, bottom = side[0].top, side[-1].bottom
            rows = rows_of([line for line in lines if top < line.base < bottom and line not in taken])
            is_single = sum([len(row) == 1 for row in rows]) > 0.7 * len(rows)
            reads_on = sum([row[0].text[0].islower() for row in rows]) > 0.25 * len(rows)
            is_pleading = len(side) >= _PLEADING_NUMBERS and not 0.9 < len(rows) / len(side) < 1.1
            is_complete = step > 1 or len(rows) < 1.3 * len(side)
            if is_single and ((reads_on and is_complete) or (is_pleading and side[0].right < left and is_complete)):
                found += side
    return found
