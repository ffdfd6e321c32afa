"""Tables that only the alignment of their text shows."""

from pipes_workers.parsers.pdf.layout.page import BOLD, STARTS_CELL, Index, Line, Rule, box_of
from pipes_workers.parsers.pdf.layout.rules import within
from pipes_workers.parsers.pdf.tables.checks import is_open_table, may_be_cells
from pipes_workers.parsers.pdf.tables.columns import MOST_COLUMNS
from pipes_workers.parsers.pdf.tables.grid import Grid
from pipes_workers.parsers.pdf.tables.stretch import SLACK, Stretch

_TALLEST_HEADER = 7  # rows


def aligned_grids(rows: list[list[Line]], rules: list[Rule], has_code: bool) -> list[Grid]:
    """Each starts from a row with a gap, and takes in the rows around it that leave its gaps open."""
    grids = []
    tried: set[Line] = set()
    taken: set[Line] = set()
    for index in range(len(rows)):
        row = rows[index]
        if len(row) < 2 or (row[0] in tried and row[-1] in tried):
            continue
        for seed, left, right in _seeds(rows, index):
            if seed[0] in tried or seed[-1] in tried or len(seed) > MOST_COLUMNS:
                continue
            found = _grown(rows, index, seed, left, right)
            lines: list[Line] = [line for other in found for line in other if line not in taken]
            tried.update(lines)
            is_enough = len(lines) > 3 and (
                len([other for other in found if len(other) > 1]) > 2 or lines[0].style & BOLD
            )
            if is_enough and not all([line.is_in_figure for line in seed]) and may_be_cells(lines, False):
                x1, y1, x2, y2 = box_of(lines)
                box = x1, y1 - 2, x2, y2 + 2
                if is_open_table(grid := Grid(box, lines, within(rules, box), []), False, has_code):
                    taken.update(lines)
                    grids.append(grid)
    return grids


def _grown(rows: list[list[Line]], index: Index, seed: list[Line], left: float, right: float) -> list[list[Line]]:
    stretch, base, size = Stretch(seed, left, right, SLACK), seed[0].base, seed[0].size
    below = stretch.follow(rows, index + 1, base, size)
    earlier: list[list[Line]] = []
    for at in range(index - 1, max(-1, index - 1 - _TALLEST_HEADER), -1):
        if row := stretch.cut(rows[at]):
            earlier.append(row)
    if earlier and _cut_header(earlier[0], seed):
        return [earlier[0], seed, *below]
    return [*stretch.follow(earlier, 0, base, size), seed, *below] if below else []


def _cut_header(row: list[Line], below: list[Line]) -> bool:
    """A bold line is a header with narrow gaps if a capitalised word starts over each column. Mark those words."""
    if len(row) != 1 or len(below) < 3 or not row[0].style & BOLD or below[0].base - row[0].base > 2 * row[0].size:
        return False
    starts = [min(row[0].words, key=lambda word: abs(word.left - line.left)) for line in below]
    for word, line in zip(starts, below, strict=True):
        if abs(word.left - line.left) > line.size or not word.text[0].isupper() or starts.count(word) > 1:
            return False
    for word in starts:
        word.style |= STARTS_CELL
    return True


def _seeds(rows: list[list[Line]], index: Index) -> list[tuple[list[Line], float, float]]:
    """The parts of a row that have a gap, each with the room that the columns of prose beside it leave."""
    row: list[Line] = [line for line in rows[index] if not line.is_prose]
    if len(row) < 2:
        return []
    base, reach = row[0].base, 2.5 * row[0].size
    prose: list[Line] = []
    for near in rows[max(0, index - 4) : index + 5]:
        for line in near:
            if line.is_prose and abs(line.base - base) < reach and _is_beside(line, row):
                prose.append(line)
    if not prose:
        return [(row, -1e9, 1e9)]
    parts: dict[tuple[float, float], list[Line]] = {}
    for line in row:
        left, right = -1e9, 1e9
        for other in prose:
            if other.right <= line.left:
                left = max(left, other.right)
            else:
                right = min(right, other.left)
        parts.setdefault((left, right), []).append(line)
    return [(part, room[0], room[1]) for room, part in parts.items() if len(part) > 1]


def _is_beside(line: Line, row: list[Line]) -> bool:
    for other in row:
        if other.left < line.right and other.right > line.left:
            return False
    return True
