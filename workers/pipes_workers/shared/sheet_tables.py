"""Finds where a sheet's tables begin, and their titles and headers. A sheet marks none of these, so the cells tell."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from pipes_core.model.blocks import Cell, cell_text

Cells = Mapping[int, str | Cell]
SparseRow = tuple[int, Cells]
"""A row's number, and its cells by column. Empty cells are left out, and spans count the sheet's own places."""

ROWS_LOOKED_AT = 12
"""How many rows it takes to judge whether a table begins at the first of them."""
_MOST_HEADER_ROWS = 4
_LONGEST_LABEL = 200
# A number, an amount, a date or a time: digits, with no letters but those of an exponent or an ISO date.
_VALUE = re.compile(r"[\W_]*\d[\W\dETZ]*")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Start(NamedTuple):
    """Indexes of rows. Those from `top` up to `header` are titles and notes, and the header ends before `body`."""

    top: int
    header: int
    body: int


def table_starts(rows: Sequence[SparseRow], stop: int, before: SparseRow | None) -> Iterator[Start]:
    """The tables with a header that begin in `rows[:stop]`. `before` is the row above them, if there is one."""
    first = before or rows[0]
    has_gaps = rows[-1][0] - first[0] >= len(rows) + bool(before)
    body = 0
    for top in range(stop if has_gaps else min(stop, 1)):
        above = rows[top - 1] if top else before
        if top < body or (above and rows[top][0] == above[0] + 1):
            continue
        ahead = rows[top : top + ROWS_LOOKED_AT]
        if (header := _header(ahead)) and (above is None or _is_new_table(above, ahead, header)):
            body = top + header.stop
            yield Start(top, top + header.start, body)


def _header(rows: Sequence[SparseRow]) -> range | None:
    """The first row that is more than half as full as the fullest, if it holds labels, with the rows that join it."""
    sizes = [len(cells) for _, cells in rows]
    half = max(max(sizes) // 2, 1)
    start = next((index for index, size in enumerate(sizes) if size > half), len(rows))
    if start >= len(rows) - 1 or not _holds_labels(rows[start][1]):
        return None
    stop = start + 1
    while start and stop - start < _MOST_HEADER_ROWS and _groups_columns(rows[start - 1], rows[start]):
        start -= 1
    while stop < len(rows) - 1 and stop - start < _MOST_HEADER_ROWS and _continues_header(*rows[stop - 1 : stop + 2]):
        stop += 1
    return range(start, stop)


def _groups_columns(upper: SparseRow, lower: SparseRow) -> bool:
    """Whether a sparse row names groups of the columns below it. A title stands alone at the left."""
    cells = upper[1]
    if upper[0] + 1 != lower[0] or not _are_labels(cells):
        return False
    is_merged = any(isinstance(cell, Cell) and cell.colspan > 1 for cell in cells.values())
    if min(cells) > min(lower[1]):
        return is_merged or len(cells) > 1
    return is_merged and len(cells) > 1


def _continues_header(upper: SparseRow, row: SparseRow, lower: SparseRow) -> bool:
    if upper[0] + 1 != row[0] or not _holds_labels(row[1]):
        return False
    merged = [(column, cell) for column, cell in upper[1].items() if isinstance(cell, Cell)]
    if any(cell.rowspan > 1 or (cell.colspan > 1 and column + 1 in row[1]) for column, cell in merged):
        return True
    # Without merged cells it must be plain that this is no data: one of the two rows has holes, as a row of units has.
    return row[1].keys() != upper[1].keys() and _names_values(row[1], lower[1])


def _is_new_table(above: SparseRow, rows: Sequence[SparseRow], header: range) -> bool:
    """Empty rows also part the groups of one table, so it takes more than a gap."""
    labels, first = rows[header.stop - 1][1], rows[header.stop][1]
    if len({cell_text(cell) for cell in labels.values()}) * 2 <= len(labels):  # such as "n/a" in most columns
        return False
    if len(header) > 1 or _names_values(labels, first):
        return True
    if not _holds_labels(first):
        return False
    has_other_columns = labels.keys() == first.keys() and not labels.keys() & above[1].keys()
    return has_other_columns or _names_values(labels, above[1]) or rows[0][0] - above[0] > 2


def _names_values(labels: Cells, data: Cells) -> bool:
    """Whether the data has values, and a label for each. The first column's may be missing."""
    columns = {column for column, cell in data.items() if _VALUE.fullmatch(cell_text(cell))}
    return bool(columns & labels.keys()) and columns - {min(data)} <= labels.keys()


def _holds_labels(cells: Cells) -> bool:
    return len(cells) > 1 and _are_labels(cells)


def _are_labels(cells: Cells) -> bool:
    """They are words, or years that follow each other."""
    years = []
    for text in map(cell_text, cells.values()):
        if _YEAR.fullmatch(text):
            years.append(int(text))
        elif len(text) > _LONGEST_LABEL or _VALUE.fullmatch(text):
            return False
    return not years or {later - earlier for earlier, later in pairwise(years)} in ({1}, {-1})
