"""Splits lines at gaps too wide for a space. PDFium runs table cells together, and columns drawn row by row."""

from itertools import pairwise

from pipes_workers.parsers.pdf.layout.bidi import reordered
from pipes_workers.parsers.pdf.layout.lines import MONOSPACED, UNINDEXED, Line
from pipes_workers.parsers.pdf.layout.textpage import TextPage, has_right_to_left
from pipes_workers.parsers.pdf.layout.words import FULL_WIDTH, cut, words_of

# In ems.
_GAP = 1.0
_LOOSE_ADVANCE = 0.56
_TALLEST_ROW = 16

_LONG_LINE, _SHORT_LINE = 56, 24  # characters
_PROBE_EVERY = 16
MOST_COLUMNS = 64


def split_at_gaps(lines: list[Line], page: TextPage) -> list[Line]:
    """Measuring words is dear, so only some lines are searched.

    Those are the lines too wide for their letters, a sample of long ones, and the neighbours of any that has a gap.
    """
    found: dict[int, list[Line]] = {}
    for index, line in enumerate(lines) if page.has_right_to_left else ():
        if has_right_to_left(line.text):
            found[index] = reordered(line, page)
        elif page.is_mirrored:
            line.start = UNINDEXED  # it runs against the page's frame
    suspects = [
        index
        for index, line in enumerate(lines)
        if (width := (line.right - line.left) / line.size - _GAP) > _LOOSE_ADVANCE * len(line.text)
        and (line.text[0] < FULL_WIDTH or width > len(line.text))
    ]
    suspects += [index for index in range(2, len(lines), _PROBE_EVERY) if len(lines[index].text) > _LONG_LINE]
    has_changed = bool(found)
    while suspects:
        index = suspects.pop()
        if index not in found and 0 <= index < len(lines):
            found[index] = pieces = _pieces(lines[index], page)
            if len(pieces) > 1:
                has_changed = True
                suspects += (index - 1, index + 1)
    return [piece for index, line in enumerate(lines) for piece in found.get(index, (line,))] if has_changed else lines


def _pieces(line: Line, page: TextPage) -> list[Line]:
    words = words_of(line, page)
    gaps = [after[2] - before[3] for before, after in pairwise(words)]
    least = _GAP * line.size * (1.5 if line.style == MONOSPACED else 1)
    if not gaps or (max(gaps) <= least and min(gaps) >= -least):
        return [line]
    if len(gaps) > 2 and max(gaps) < min(1.3 * min(gaps), 2.5 * line.size) and line.text.islower():
        return [line]  # justified in a narrow column
    return cut(line, words, [index for index, gap in enumerate(gaps, 1) if abs(gap) > least])


def is_beside(line: Line, before: Line) -> bool:
    """Whether `line` goes on with the row of `before`."""
    return (
        abs(line.base - before.base) < 0.5 * line.size and line.left > before.right - line.size and not line.is_aslant
    )


def may_hold_table(lines: list[Line]) -> bool:
    """Whether the text steps sideways into one column twice, or from a short line up to another."""
    steps = [
        index
        for index, (before, line) in enumerate(pairwise(lines), 1)
        if line.left > before.right and line.base > before.base - 3 * line.size and not _is_marker(before.text)
    ]
    for position, index in enumerate(steps):
        before, line = lines[index - 1], lines[index]
        is_short = len(before.text) < _SHORT_LINE and len(line.text) < _SHORT_LINE
        if is_short and line.base > before.base + line.size and _heads_column(line, lines[index + 1 : index + 2]):
            return True
        for later in steps[position + 1 : position + MOST_COLUMNS]:
            other = lines[later]
            if (
                other.left < line.right
                and line.left < other.right
                and 0 < line.base - other.base < _TALLEST_ROW * line.size
            ):
                return True
    return False


def _heads_column(line: Line, following: list[Line]) -> bool:
    return any(
        len(below.text) < _SHORT_LINE and abs(below.left - line.left) < 1 and below.base < line.base
        for below in following
    )


def _is_marker(text: str) -> bool:
    return len(text) <= 4 and (text[-1] in ".)]" or (len(text) == 1 and not text.isalnum()))
