"""Tables that lie between horizontal rules or stripes of one width, and have no walls."""

from pipes_workers.parsers.pdf.layout.lines import rows_of
from pipes_workers.parsers.pdf.layout.page import BOLD, Box, Index, Line, Rule, box_of
from pipes_workers.parsers.pdf.layout.paragraphs import is_caption
from pipes_workers.parsers.pdf.layout.rules import merged, within
from pipes_workers.parsers.pdf.tables.checks import is_open_table, may_be_cells
from pipes_workers.parsers.pdf.tables.columns import pieces_of
from pipes_workers.parsers.pdf.tables.grid import Grid
from pipes_workers.parsers.pdf.tables.ruled import lines_in
from pipes_workers.parsers.pdf.tables.stretch import Stretch

# In points.
_SHORTEST_RULE, _WIDEST_BREAK, _ALIKE = 60, 8, 6
_TALLEST_HEADER = 60
_TALLEST_BAND = 300  # two rules that are further apart may be those of a running head and foot

_MOST_RULES = 600


def striped_grids(lines: list[Line], rules: list[Rule], drawn: list[Rule], has_code: bool) -> list[Grid]:
    """`rules` are those that are `drawn`, and the edges of stripes."""
    grids = []
    long_rules = [rule for rule in merged(rules, _WIDEST_BREAK) if rule[2] - rule[1] > _SHORTEST_RULE]
    for stack in _stacks(long_rules[:_MOST_RULES]):
        left, right = min([rule[1] for rule in stack]), max([rule[2] for rule in stack])
        ys = [rule[0] for rule in stack]
        near = [line for line in lines if line.right > left and line.left < right]
        for top, bottom in _tabular_stretches(ys, near, left, right):
            box = left, top, right, bottom
            if not (inside := lines_in(box, near)):
                continue
            is_closed = len(stack) <= 4 and bool(within(drawn, (left, bottom - 3, right, bottom + 3)))
            if more := _lines_beyond(box, inside, near, is_closed):
                _, first, _, last = box_of(more)
                box = left, min(top, first - 4), right, max(bottom, last + 4)
            is_ruled = bool(more) or bottom - top < _TALLEST_BAND or any([top + 4 < y < bottom - 4 for y in ys])
            if not may_be_cells(inside + more, is_ruled):
                continue
            if is_open_table(grid := Grid(box, inside + more, within(rules, box), []), is_ruled, has_code):
                grids.append(grid)
                taken = set(grid.lines)
                lines = [line for line in lines if line not in taken]
                near = [line for line in near if line not in taken]
    return grids


def _lines_beyond(box: Box, inside: list[Line], near: list[Line], is_closed: bool) -> list[Line]:
    """A header may stand above the first rule. Rows may follow the last stripe, or a rule under the header alone."""
    left, top, right, bottom = box
    rows = rows_of(inside)
    stretch = Stretch([piece for line in max(rows, key=len) for piece in pieces_of(line, [])], left, right, 0)
    for row in rows:
        stretch.widen(row)
    more = []
    if not is_closed or len(rows) < 4:
        below = rows_of([line for line in near if line.base - 0.3 * line.size >= bottom])
        more += stretch.follow(below, 0, rows[-1][0].base, rows[-1][0].size)
    above = rows_of([line for line in near if top - _TALLEST_HEADER < line.base - 0.3 * line.size <= top])
    more += stretch.follow(above[::-1], 0, min(rows[0][0].base, top + rows[0][0].size), rows[0][0].size)
    return [line for row in more for line in row]


def _stacks(rules: list[Rule]) -> list[list[Rule]]:
    """Rules that start and end alike, the widest first."""
    stacks: list[list[Rule]] = []
    for rule in rules:
        for stack in stacks:
            if abs(stack[0][1] - rule[1]) < _ALIKE and abs(stack[0][2] - rule[2]) < _ALIKE:
                stack.append(rule)
                break
        else:
            stacks.append([rule])
    return sorted([stack for stack in stacks if len(stack) > 1], key=lambda stack: stack[0][1] - stack[0][2])


def _tabular_stretches(ys: list[float], lines: list[Line], left: float, right: float) -> list[tuple[float, float]]:
    """The runs of bands that hold rows with gaps, and neither prose nor a caption."""
    found: list[tuple[float, float]] = []
    is_open = False
    for index in range(1, len(ys)):
        top, bottom = ys[index - 1], ys[index]
        band: list[Line] = [line for line in lines if top < line.base - 0.3 * line.size < bottom]
        if not band:
            is_open = is_open and bottom - top < 14
            continue
        rows = rows_of(band)
        size = band[0].size
        gapped = sum([len(row) > 1 or len(pieces_of(row[0], [])) > 2 for row in rows])
        gapped += sum([_is_staggered(rows[at - 1][0], rows[at][0]) for at in range(1, len(rows))])
        gapped = gapped or int(rows[0][0].style & BOLD and len(pieces_of(rows[0][0], [])) > 1)
        if _is_other_text(rows, gapped, left, right) or _widest_gap(top, rows, bottom) > 5 * size:
            is_open = False
        elif gapped:
            found.append((found.pop()[0] if is_open else top, bottom))
            is_open = True
        elif is_open and bottom - top < (2 * len(rows) + 1) * size and _widest_gap(top, rows, bottom) < 1.5 * size:
            if max([line.right - line.left for line in band]) < 0.5 * (right - left) and len(rows) > 2:
                found[-1] = found[-1][0], bottom  # a column to fill in
        else:
            is_open = False
    return found


def _is_staggered(above: Line, line: Line) -> bool:
    """Cells that are centred in their height stand side by side on different baselines."""
    return line.base - above.base < 0.8 * line.size and (line.left > above.right or line.right < above.left)


def _is_other_text(rows: list[list[Line]], gapped: Index, left: float, right: float) -> bool:
    """A caption, prose, or text that is wider than the rules."""
    wide = prose = 0
    was_wide = False
    for row in rows:
        first = row[0]
        if first.left < left - 1.5 * first.size or row[-1].right > right + 1.5 * first.size or is_caption(first.text):
            return True
        is_text = len(row) == 1 and len(first.words) > 5 and first.left < left + 4 * first.size
        is_wide = is_text and first.right - first.left > 0.6 * (right - left) and len(pieces_of(first, [])) < 3
        if (is_wide and was_wide) or (is_text and first.text[0].isupper() and first.text[-1] in ".:"):
            return True
        was_wide = is_wide
        wide += is_wide
        prose += all([line.is_prose for line in row])
    return wide > max(gapped / 4, 1 if len(rows) == 1 else 0) or (prose > 8 and 2 * prose > len(rows))


def _widest_gap(top: float, rows: list[list[Line]], bottom: float) -> float:
    widest = bottom - rows[-1][0].bottom
    for row in rows:
        widest, top = max(widest, row[0].top - top), row[0].bottom
    return widest
