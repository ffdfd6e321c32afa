"""The text of single blocks and rows, as chunks need it: in the format `text` or in Markdown."""

from collections.abc import Sequence
from itertools import chain

from pipes_core.model.blocks import Block, Cell, ListItem, Row, TableRows
from pipes_core.model.events import BlockEvent
from pipes_core.model.views.markdown import render_markdown
from pipes_core.model.views.text import render_text
from pipes_core.records.drafts import ChunkBudget

_MOST_GUESSED_HEADER_ROWS = 3
# Labels are repeated in each part of a table, so they must not multiply.
_MOST_LABELS, _LONGEST_LABEL = 16, 200


def plain_text(block: Block) -> str:
    return "".join(render_text((BlockEvent(block, embedded_path=()),))).rstrip()


def _markdown(*blocks: Block) -> str:
    """The Markdown of the last block, as it is written after the others."""
    pieces = list(render_markdown([BlockEvent(block, embedded_path=()) for block in blocks]))
    return pieces[-1].rstrip() if len(pieces) == len(blocks) else ""


class MarkdownText:
    def __init__(self) -> None:
        self._open_items: list[ListItem] = []

    def of(self, block: Block) -> str:
        """It starts with a newline if it is a list item that needs an empty line before it."""
        if type(block) is not ListItem:
            self._open_items.clear()
            return _markdown(block)
        text = _markdown(*self._open_items, block)  # their markers set its indentation
        self._open_items[block.depth :] = [ListItem("x", depth=block.depth, marker=block.marker)]
        return text


class TableText:
    """A table's rows as lines, and what each part of it repeats: the header, and labels that are merged downwards."""

    def __init__(self, header_rows: int, is_markdown: bool, budget: ChunkBudget) -> None:
        self._is_markdown, self._budget = is_markdown, budget
        self._is_header_guessed = not header_rows
        self._header_rows: list[Row] = []
        self._labels: dict[int, tuple[str, int]] = {}
        """By column, each label with the number of the row past its end."""
        self._number = 0
        self._width = 0
        self._has_begun = False
        self.header_rows_due = header_rows or 1
        self.header = ""

    def widen_for(self, rows: Sequence[Row]) -> bool:
        """True if the table must begin again, since Markdown drops the cells past its header's width."""
        if not self._is_markdown or (width := max(map(len, rows), default=0)) <= self._width:
            return False
        self._width = width
        self.header = self._opening(self._header_rows) if self._header_rows else ""
        return True

    def lines(self, rows: list[Row]) -> list[str]:
        """A line for each row. An empty row gives an empty line."""
        if self._is_markdown:
            lines = _markdown(TableRows([[""] * self._width, *rows])).split("\n")[2:]
            return [line if line.strip("| ") else "" for line in lines] or [""] * len(rows)
        lines = plain_text(TableRows(rows)).split("\n")[: len(rows)]
        return [*map(str.rstrip, lines), *[""] * (len(rows) - len(lines))]

    def has_merges(self, rows: list[Row]) -> bool:
        return bool(self._labels) or Cell in map(type, chain.from_iterable(rows))

    def pass_row(self, row: Row) -> None:
        """Tracks merged cells. Call it for each row in turn of a batch that `has_merges`."""
        self._number += 1
        if Cell in map(type, row):
            self._labels = {column: label for column, label in self._labels.items() if label[1] > self._number}
            for column, cell in enumerate(row):
                if isinstance(cell, Cell) and cell.rowspan > 1 and len(self._labels) < _MOST_LABELS:
                    self._labels[column] = cell.text[:_LONGEST_LABEL], self._number + cell.rowspan

    def header_line(self, row: Row, line: str) -> str:
        """Takes a row that is due for the header. One that would leave too little room for the others ends it."""
        if self._is_markdown and not self._has_begun:
            line = self._opening([row])
        self._has_begun = True
        self.header_rows_due -= 1
        if not self._budget.holds(header := f"{self.header}\n{line}".lstrip("\n"), 2):
            self.header_rows_due = 0
            return line
        self.header = header
        self._header_rows.append(row)
        if self._is_header_guessed and len(self._header_rows) < _MOST_GUESSED_HEADER_ROWS and _is_above_header(row):
            self.header_rows_due = 1
        return line

    def with_labels(self, row: Row, line: str) -> str:
        """The line of the row just passed, with the labels that cover it filled in."""
        labels = {column: text for column, (text, end) in self._labels.items() if end > self._number}
        if not labels:
            return line
        cells = [*row, *[""] * (max(labels) + 1 - len(row))]
        return self.lines([[cell or labels.get(column, "") for column, cell in enumerate(cells)]])[0]

    def _opening(self, rows: list[Row]) -> str:
        return _markdown(TableRows([[*rows[0], *[""] * (self._width - len(rows[0]))], *rows[1:]]))


def _is_above_header(row: Row) -> bool:
    """A title or a group of columns is merged across, and a label beside such a group is merged down."""
    merged = [cell for cell in row if isinstance(cell, Cell)]
    return any(cell.colspan > 1 or 1 < cell.rowspan <= _MOST_GUESSED_HEADER_ROWS for cell in merged)
