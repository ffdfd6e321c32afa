"""Lays out a spreadsheet's scattered cells as tables whose size follows the cells, not their addresses."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain, groupby, repeat
from operator import itemgetter

from pipes_core.model.blocks import Block, Heading, Paragraph, Table, TableRows
from pipes_core.parsing import table_blocks
from pipes_core.parsing.cells import as_cell
from pipes_core.parsing.pieces import gathered
from pipes_workers.shared.sheet_grid import SheetGrid
from pipes_workers.shared.sheet_tables import ROWS_LOOKED_AT, SparseRow, table_starts

__all__ = ["SparseRow", "sheet_blocks"]

# The columns are chosen from this many cells at a time.
_CELLS_PER_WINDOW = 1 << 15


def sheet_blocks(
    name: str | None,
    rows: Iterable[SparseRow],
    *,
    has_heading: bool = True,
    merging: Container[int] | None = None,
    is_one_table: bool = False,
) -> Iterator[list[Block]]:
    """A heading with the sheet's name, then its tables and their titles. If `rows` raises, those before it are kept.

    Empty rows, the empty columns at the left and wide runs of empty columns are dropped.
    A caller that knows the rows in which merged cells start gives them as `merging`, which spares a search.
    """
    pending: list[Block] = [Heading(name, level=1, sheet=name)] if name and has_heading else []
    layout = _Layout(name, merging)
    windows = gathered(filter(itemgetter(1), rows), lambda row: len(row[1]), _CELLS_PER_WINDOW)
    try:
        for block in chain.from_iterable(map(layout.rows, windows)) if is_one_table else _tables(windows, layout):
            pending.append(block)
            if type(block) is TableRows:
                batch, pending = pending, []
                yield batch
    except Exception:
        if pending:
            yield pending
        raise
    if pending:
        yield pending


def _tables(windows: Iterator[list[SparseRow]], layout: "_Layout") -> Iterator[Block]:
    """A window's last rows wait for the next window, since what follows them tells whether they begin a table."""
    waiting: list[SparseRow] = []
    before: SparseRow | None = None

    def lay_out(rows: list[SparseRow], stop: int) -> Iterator[Block]:
        nonlocal waiting, before
        starts = list(table_starts(rows, stop, before))
        stop = max(stop, starts[-1].body + 1) if starts else stop
        tops = [*(start.top for start in starts), stop]
        waiting, before = rows[stop:], rows[stop - 1]
        yield from layout.rows(rows[: tops[0]])
        for (top, header, body), end in zip(starts, tops[1:], strict=True):
            yield from layout.titles(rows[top:header])
            yield from layout.table(rows[header:end], body - header)

    try:
        for window in windows:
            waiting += window
            is_full = len(window) + sum(map(len, map(itemgetter(1), window))) >= _CELLS_PER_WINDOW
            if is_full and len(waiting) > ROWS_LOOKED_AT:  # any other is the last
                yield from lay_out(waiting, len(waiting) - ROWS_LOOKED_AT)
    except Exception:
        yield from lay_out(waiting, len(waiting)) if waiting else ()
        raise
    yield from lay_out(waiting, len(waiting)) if waiting else ()


class _Layout:
    def __init__(self, name: str | None, merging: Container[int] | None) -> None:
        self._name = name
        self._grid = SheetGrid(merging)

    def titles(self, rows: list[SparseRow]) -> Iterator[Block]:
        """What stands above a header. A cell that is alone in its row is a caption."""
        for is_alone, run in groupby(rows, lambda row: len(row[1]) == 1):
            if not is_alone:
                yield from self.table(list(run), 0)
                continue
            for cell in (as_cell(cell) for _, cells in run for cell in cells.values()):
                yield Paragraph(cell.text, cell.spans, role="caption", sheet=self._name)

    def table(self, rows: list[SparseRow], header_rows: int) -> Iterator[Block]:
        self._grid.start_table()
        return self.rows(rows, header_rows)

    def rows(self, window: list[SparseRow], header_rows: int | None = None) -> Iterator[Block]:
        """More rows, which open a table if there is none or if its columns would move."""
        if not window:
            return
        opens_table = self._grid.fit(window)
        placed = self._grid.place(window)
        if opens_table:
            if header_rows is None:  # a full first row is taken for the header
                header_rows = int(len(window) > 1 and len(window[0][1]) == len(self._grid.used))
            # The first row sets the width in Markdown.
            placed[0] = [*placed[0], *repeat("", max(map(len, placed)) - len(placed[0]))]
            yield Table(header_rows, sheet=self._name)
        yield from (block for block in table_blocks(placed, sheet=self._name) if type(block) is TableRows)
