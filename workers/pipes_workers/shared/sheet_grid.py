"""Gives a spreadsheet's scattered cells their places in a table, and leaves out what is empty."""

from bisect import bisect_left
from collections.abc import Container
from operator import itemgetter

from msgspec.structs import replace

from pipes_core.model.blocks import Cell, Row
from pipes_workers.shared.sheet_tables import Cells, SparseRow

# A run of more empty columns than this is closed.
_WIDEST_GAP = 4
# Alignment may cost this many blanks. A long diagonal would need a quadratic number.
_FREE_BLANKS, _BLANKS_PER_CELL = 1 << 20, 64


class SheetGrid:
    """Takes a window of rows at a time. `merging` holds the rows in which merged cells start, if that is known."""

    def __init__(self, merging: Container[int] | None) -> None:
        self._merging = merging
        self.used: set[int] = set()
        """The columns that have a cell."""
        self._columns: list[int] = []
        self._indexes: dict[int, int] = {}
        self._allowance = _FREE_BLANKS
        self._unfinished: dict[int, tuple[Cell, int]] = {}
        """By column, each merged cell that reaches below the rows laid out so far, and the row past its end."""

    def start_table(self) -> None:
        self.used, self._columns, self._unfinished = set(), [], {}

    def fit(self, window: list[SparseRow]) -> bool:
        """Make room for the window's columns. True if that opens a table, since no earlier column may move."""
        count = len(self.used)
        self.used.update(*[cells for _, cells in window])
        if len(self.used) == count:
            return False
        earlier = self._columns
        columns: list[int] = []
        for column in sorted(self.used):
            is_near = columns and column - columns[-1] - 1 <= _WIDEST_GAP
            columns += range(columns[-1] + 1 if is_near else column, column + 1)
        self._columns = columns
        self._indexes = {column: index for index, column in enumerate(columns)}
        return not earlier or columns[: len(earlier)] != earlier

    def place(self, window: list[SparseRow]) -> list[Row]:
        """The rows of a window that was fitted."""
        rows, columns, indexes = self._with_shrunk_spans(window), self._columns, self._indexes
        allowance = self._allowance + _BLANKS_PER_CELL * sum(map(len, rows))
        placed: list[Row] = []
        full_row, full_width = itemgetter(*columns), len(columns)
        for cells in rows:
            if len(cells) == full_width > 1:
                placed.append(full_row(cells))
            elif (width := indexes[max(cells)] + 1) <= allowance:
                allowance -= width
                row: list[str | Cell] = [""] * width
                for column, cell in cells.items():
                    row[indexes[column]] = cell
                placed.append(row)
            else:
                placed.append([cells[column] for column in sorted(cells)])
        self._allowance = allowance
        return placed

    def _with_shrunk_spans(self, window: list[SparseRow]) -> list[Cells]:
        """Each row's cells. A merged one covers only the rows and columns that are kept.

        How many of the next window's rows are kept is not known yet, so one that reaches into it is given there again.
        """
        numbers, rows = [row[0] for row in window], [row[1] for row in window]
        continued = {
            column: replace(cell, rowspan=end - numbers[0])
            for column, (cell, end) in self._unfinished.items()
            if end > numbers[0] and column not in rows[0]
        }
        rows[0], self._unfinished = {**continued, **rows[0]}, {}

        merging = self._merging
        for index, cells in enumerate(rows):
            if Cell in map(type, cells.values()) if merging is None or not index else numbers[index] in merging:
                rows[index] = {
                    column: cell if isinstance(cell, str) else self._shrunk(cell, column, numbers, index)
                    for column, cell in cells.items()
                }
        return rows

    def _shrunk(self, cell: Cell, column: int, numbers: list[int], index: int) -> str | Cell:
        """`numbers` are those of the window's rows, and the cell is in the one at `index`."""
        if (end := numbers[index] + cell.rowspan) > numbers[-1] + 1:
            self._unfinished[column] = cell, end
        colspan = bisect_left(self._columns, column + cell.colspan) - self._indexes[column]
        rowspan = bisect_left(numbers, end, index + 1) - index
        return Cell(cell.text, cell.spans, colspan, rowspan) if cell.spans or colspan * rowspan > 1 else cell.text
