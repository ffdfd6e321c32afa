"""Tables whose rules cross."""

from pipes_workers.parsers.pdf.layout.lines import rows_of
from pipes_workers.parsers.pdf.layout.page import BOLD, Box, Line, Rule
from pipes_workers.parsers.pdf.layout.paragraphs import is_caption
from pipes_workers.parsers.pdf.layout.rules import TOLERANCE, between, count_up_to
from pipes_workers.parsers.pdf.tables.checks import is_ruled_table
from pipes_workers.parsers.pdf.tables.grid import Grid

_MOST_CROSSINGS = 250_000
_MOST_PLACES = 20_000
_SHORTEST = 7  # points; less is no side of a cell


def ruled_grids(
    lines: list[Line], horizontal: list[Rule], vertical: list[Rule], shading: list[Rule], shapes: list[Box]
) -> list[Grid]:
    """`shading` holds the upper and lower edges of filled areas, which part rows as rules do."""
    if len(horizontal) * len(vertical) > _MOST_CROSSINGS:
        return []
    grids = []
    frames = [(_box(across, down), across, down) for across, down in _crossing(horizontal, vertical)]
    for box, across, down in sorted(frames, key=_area):
        left, top, right, bottom = box
        if len(across) + len(down) < 3 or len(across) * len(down) > _MOST_PLACES or bottom - top < 12:
            continue
        inside = lines_in(box, lines)
        if len(inside) < 2 or (len(across) < 4 and len(down) < 3 and len(rows_of(inside)) > len(inside) - 2):
            continue  # a frame around plain text
        across += [rule for rule in between(shading, top, bottom) if rule[1] < left + 8 and rule[2] > right - 8]
        box = _without_captions(box, inside, across, down)
        inside = lines_in(box, inside)
        if len(inside) < 2 or not is_ruled_table(grid := Grid(box, inside, across, down), across, down, shapes):
            continue
        if header := _header_above(grid, lines):
            box = left, min([line.top for line in header]) - 4, right, box[3]
            grid = Grid(box, header + inside, across, [(x, box[1] if y < top + 9 else y, end) for x, y, end in down])
        grids.append(grid)
        taken = set(grid.lines)
        lines = [line for line in lines if line not in taken]
    return grids


def _area(frame: tuple[Box, list[Rule], list[Rule]]) -> float:
    left, top, right, bottom = frame[0]
    return (right - left) * (bottom - top)


def _header_above(grid: Grid, lines: list[Line]) -> list[Line]:
    """A header may stand on top of the rules, with a text over each column but the first."""
    left, top, right, _ = grid.box
    size = grid.lines[0].size
    row = sorted(lines_in((left, top - 2.2 * size, right, top), lines), key=lambda line: line.left)
    columns = [grid.column_of(line) for line in row]
    is_spread = len(row) > 1 and columns in (list(range(grid.width)), list(range(1, grid.width)))
    is_headed = all([line.style & BOLD for slot in grid.rows[0] for line in slot.lines])
    return row if is_spread and not is_headed and not any([line.is_prose for line in row]) else []


def lines_in(box: Box, lines: list[Line]) -> list[Line]:
    left, top, right, bottom = box
    return [
        line
        for line in lines
        if top < line.base - 0.3 * line.size < bottom and left < (line.left + line.right) / 2 < right
    ]


def _box(across: list[Rule], down: list[Rule]) -> Box:
    """The ends of the rules stand in for a missing frame."""
    left, right = min([rule[1] for rule in across]), max([rule[2] for rule in across])
    return left, min([rule[1] for rule in down]), right, max([rule[2] for rule in down])


def _without_captions(box: Box, lines: list[Line], across: list[Rule], down: list[Rule]) -> Box:
    """A frame may take in the table's title above its columns, and notes below them."""
    left, top, right, bottom = box
    inner = [rule for rule in down if left + 8 < rule[0] < right - 8]
    if inner:
        start, end = min([rule[1] for rule in inner]), max([rule[2] for rule in inner])
        above, below = [line for line in lines if line.base < start], [line for line in lines if line.top > end]
        if above and (len(above) > 3 or any([is_caption(line.text) for line in above])):
            top = start
        if any([line.text.lower().startswith(("note", "source")) or len(line.text) > 90 for line in below]):
            bottom = end
    return left, top, right, bottom


def _crossing(horizontal: list[Rule], vertical: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """Each set of rules that cross one another."""
    horizontal = [rule for rule in horizontal if rule[2] - rule[1] > _SHORTEST]
    heights = [y for y, _, _ in horizontal]
    groups: list[tuple[set[int], list[Rule]]] = []
    for rule in [rule for rule in vertical if rule[2] - rule[1] > _SHORTEST]:
        x, top, bottom = rule
        crossed = set()
        for index in range(count_up_to(heights, top - TOLERANCE), count_up_to(heights, bottom + TOLERANCE)):
            _, left, right = horizontal[index]
            if left - TOLERANCE <= x <= right + TOLERANCE:
                crossed.add(index)
        if crossed:
            rules, apart = [rule], []
            for group in groups:
                if crossed.isdisjoint(group[0]):
                    apart.append(group)
                else:
                    crossed |= group[0]
                    rules += group[1]
            groups = [*apart, (crossed, rules)]
    return [([horizontal[index] for index in crossed], rules) for crossed, rules in groups]
