"""Streams rows as table blocks."""

from collections.abc import Iterable, Iterator

from pipes_core.model.blocks import Block, Role, Row, Table, TableRows
from pipes_core.parsing.pieces import gathered

CELLS_PER_BATCH = 4096


def table_blocks(
    rows: Iterable[Row],
    *,
    header_rows: int = 0,
    page: int | None = None,
    slide: int | None = None,
    sheet: str | None = None,
    role: Role | None = None,
) -> Iterator[Block]:
    """A table and its row batches, or nothing if there is no row. If `rows` raises, those before it are kept."""
    for index, batch in enumerate(gathered(rows, len, CELLS_PER_BATCH)):
        if not index:
            yield Table(header_rows, page=page, slide=slide, sheet=sheet, role=role)
        yield TableRows(batch, page=page, slide=slide, sheet=sheet, role=role)
