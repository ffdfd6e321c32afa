"""Makes a table of a grid."""

from bisect import bisect_right

from pipes_core.model.blocks import Cell, Row
from pipes_workers.parsers.pdf.layout.joining import joined
from pipes_workers.parsers.pdf.layout.lines import marker_of, rows_of
from pipes_workers.parsers.pdf.layout.page import BOLD, Box, Cells, Index, Line, Passage, all_have
from pipes_workers.parsers.pdf.tables.grid import Grid


def cell_of(lines: list[Line], page_text: str, colspan: Index = 1, rowspan: Index = 1) -> str | Cell:
    if len(lines) == 1 and not lines[0].any_style and colspan == 1 and rowspan == 1:
        return lines[0].text
    items = None
    if len(lines) > 1:
        lines = [line for row in rows_of(lines) for line in row] if not lines[0].angle else lines
        items = {index for index in range(len(lines)) if marker_of(lines[index].text)}
    text, spans = joined(lines, page_text, items, is_styled_whole=True) if lines else ("", ())
    return Cell(text, spans, colspan, rowspan) if spans or colspan > 1 or rowspan > 1 else text


def table_of(grid: Grid, page_text: str) -> Passage:
    """Rows and columns that only double rules and padding have made are left out."""
    columns = grid.used_columns()
    places = {column: place for place, column in enumerate(columns)}
    kept: list[int] = []
    covered = -1  # the last row that a cell so far reaches
    for row in range(len(grid.rows)):
        is_kept = row > covered
        for slot in grid.rows[row]:
            if slot.lines:
                is_kept, covered = True, max(covered, slot.last_row)
        if is_kept:
            kept.append(row)
    rows: list[Row] = []
    for row in kept:
        cells: list[str | Cell] = [""] * len(columns)
        for slot in grid.rows[row]:
            if slot.lines:
                column = places[slot.first]
                colspan = 1 if slot.last == slot.first else bisect_right(columns, slot.last) - column
                rowspan = 1 if slot.last_row == row else bisect_right(kept, slot.last_row) - len(rows)
                cells[column] = cell_of(slot.lines, page_text, colspan, rowspan)
        rows.append(cells)
    first: list[Line] = [line for slot in grid.rows[kept[0]] for line in slot.lines]
    is_bold = bool(first) and all_have(first, BOLD)
    has_figures = any([line.text[0].isdigit() for line in first])
    is_marked = is_bold or grid.header_rows > 1 or (grid.header_rows and not has_figures)
    return passage_of(grid.lines, grid.box, Cells(rows, min(max(1, grid.header_rows), len(rows)) if is_marked else 0))


def passage_of(lines: list[Line], box: Box | None, cells: Cells) -> Passage:
    passage = Passage(lines, box)
    for line in lines:
        passage.order = min(passage.order, line.order)
    passage.table = cells
    return passage
