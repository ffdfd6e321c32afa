"""Tries each way of finding tables on the lines that the ways before it have left."""

from pipes_workers.parsers.pdf.layout.lines import rows_of
from pipes_workers.parsers.pdf.layout.page import Content, Line, Passage
from pipes_workers.parsers.pdf.layout.rules import merged, within
from pipes_workers.parsers.pdf.tables.aligned import aligned_grids
from pipes_workers.parsers.pdf.tables.cells import table_of
from pipes_workers.parsers.pdf.tables.grid import Grid
from pipes_workers.parsers.pdf.tables.ruled import ruled_grids
from pipes_workers.parsers.pdf.tables.striped import striped_grids

_FEWEST_GAPPED = 2


class TableFinder:
    def __init__(self, content: Content, rows: list[list[Line]], page_text: str) -> None:
        self.tables: list[Passage] = []
        self.rows = rows
        """Of the lines outside the tables."""
        self._content = content
        self._text = page_text
        fills = content.drawing.fills
        self._shading = merged([(y, left, right) for left, top, right, bottom in fills for y in (top, bottom)])

    def find_ruled(self) -> None:
        drawing = self._content.drawing
        if drawing.horizontal and drawing.vertical:
            lines = self._lines()
            self._take(ruled_grids(lines, drawing.horizontal, drawing.vertical, self._shading, drawing.shapes))

    def find_others(self, has_code: bool) -> None:
        if self._content.declared_tables and self._gapped() >= _FEWEST_GAPPED:  # tags are dear to read
            tables, lines = self._content.declared_tables(self._lines(), self._text)
            if tables:
                self.tables += tables
                self.rows = rows_of(lines)
        rules = self._content.drawing.horizontal
        if self._shading:
            rules = merged(rules + self._shading)
        for table in self.tables:
            used = set(within(rules, (table.left, table.top - 3, table.right, table.bottom + 3)))
            rules = [rule for rule in rules if rule not in used]
        if len(rules) > 1:
            self._take(striped_grids(self._lines(), rules, self._content.drawing.horizontal, has_code))
        if self._gapped():
            self._take(aligned_grids(self.rows, rules, has_code))

    def _gapped(self) -> int:
        return len([row for row in self.rows if len(row) > 1 and not (row[0].is_prose and row[-1].is_prose)])

    def _lines(self) -> list[Line]:
        return [line for row in self.rows for line in row]

    def _take(self, grids: list[Grid]) -> None:
        if grids:
            self.tables += [table_of(grid, self._text) for grid in grids]
            taken = {line for grid in grids for line in grid.lines}
            rows = [[line for line in row if line not in taken] for row in self.rows]
            self.rows = [row for row in rows if row]
