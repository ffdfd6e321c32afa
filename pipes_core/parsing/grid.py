"""Lays out cells that are given as in HTML, where a merged cell's other places are simply left out."""

from collections.abc import Iterable

from pipes_core.model.blocks import Cell, Row

# HTML's own limit. Past it, a few bytes of markup could ask for millions of empty places.
MAX_COLSPAN = 1000


class Grid:
    def __init__(self) -> None:
        self.covered: dict[int, int] = {}
        """For each column under a merged cell, the number of rows that it still covers."""

    def row(self, cells: Iterable[str | Cell]) -> Row:
        """The next row, with "" in each place that a merged cell covers."""
        row: list[str | Cell] = []
        for cell in cells:
            while len(row) in self.covered:
                row.append("")
            if type(cell) is Cell:
                self.cover(len(row), cell)
            row.append(cell)
        self.end_row()
        return row

    def cover(self, column: int, cell: Cell) -> None:
        if cell.colspan > 1 or cell.rowspan > 1:
            self.covered |= dict.fromkeys(range(column, column + min(cell.colspan, MAX_COLSPAN)), cell.rowspan)

    def end_row(self) -> None:
        if self.covered:
            self.covered = {column: rows - 1 for column, rows in self.covered.items() if rows > 1}
