"""Builds blocks, for both the current format and iWork '09."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from msgspec.structs import replace

from pipes_core.model.blocks import (
    MAX_CELL_SPAN,
    MAX_LIST_DEPTH,
    Block,
    Cell,
    Heading,
    Paragraph,
    Role,
    Table,
    TextBlock,
)
from pipes_core.parsing import Embedded, Piece, TextBuilder, table_blocks
from pipes_core.parsing.cells import as_cell, cell_lines, joined
from pipes_core.parsing.pieces import unless_repeated
from pipes_core.parsing.spans import prefixed
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.sheet_layout import SparseRow, sheet_blocks
from pipes_workers.shared.text.numbering import BULLET, format_number
from pipes_workers.shared.word.decoded import WordParagraph
from pipes_workers.shared.word.mapping import story_pieces

_HEADING_NAME = regex(r"(?:.*paragraphstyle-)?(?:Title|Heading(?: ([1-9]))?(?: Red)?)")


class ListLabel(NamedTuple):
    """What stands before a list's items at one depth."""

    style: str = BULLET
    before: str = ""
    after: str = ""
    is_tiered: bool = False
    """The numbers of the shallower items come first, as in 2.1."""


class ParagraphStyle(NamedTuple):
    """What a paragraph's styles say of its heading level and its list."""

    heading_level: int = 0
    label: ListLabel | None = None
    depth: int = 0
    restart: int = 0


class TextParagraphs:
    """Builds the paragraphs of one text, and counts its lists."""

    def __init__(self) -> None:
        self.text = TextBuilder()
        self._counts: dict[int, tuple[ListLabel, int]] = {}

    def take(self, style: ParagraphStyle) -> Iterator[Piece]:
        text, spans = self.text.take()
        if not text:
            return
        depth = min(style.depth, MAX_LIST_DEPTH)
        marker = self._marker(style.label, depth, style.restart) if style.label else ""
        yield from story_pieces([WordParagraph(text, spans, "plain", style.heading_level, marker, depth)], {})

    def _marker(self, label: ListLabel, depth: int, restart: int) -> str | None:
        counts = self._counts = {at: count for at, count in self._counts.items() if at <= depth}
        if label.style == BULLET:
            return None
        earlier, number = counts.get(depth, (label, 0))
        counts[depth] = label, restart or (number + 1 if earlier == label else 1)
        shown = [counts[at] for at in sorted(counts)] if label.is_tiered else [counts[depth]]
        return label.before + ".".join(format_number(count, kind.style) for kind, count in shown) + label.after


def heading_level(style_name: str) -> int:
    return int(found[1] or 1) if (found := _HEADING_NAME.fullmatch(style_name)) else 0


def placed(
    pieces: Iterable[Piece], *, slide: int | None = None, sheet: str | None = None, role: Role | None = None
) -> Iterator[Piece]:
    """Set the location and role of pieces. An existing role stays, and a heading given a role is demoted."""
    for piece in pieces:
        if isinstance(piece, Embedded):
            yield replace(piece, slide=slide, sheet=sheet)
        elif role and isinstance(piece, Heading):
            yield Paragraph(piece.text, piece.spans, slide=slide, sheet=sheet, role=role)
        else:
            yield replace(piece, slide=slide, sheet=sheet, role=piece.role or role)


def margins(texts: Iterable[Iterable[Piece]], role: Role, seen: set[str]) -> Iterator[Piece]:
    for pieces in texts:
        yield from unless_repeated(placed(pieces, role=role), seen)


def with_prefix(prefix: str, pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Put a prefix, such as a footnote's mark, before the first text."""
    for piece in pieces:
        if prefix and isinstance(piece, TextBlock):
            text, spans = prefixed(prefix, piece.text, piece.spans)
            piece, prefix = replace(piece, text=text, spans=spans), ""
        yield piece


def as_title(pieces: Iterable[Piece]) -> Iterator[Piece]:
    others: list[Piece] = []
    title = as_cell(cell_content(pieces, others))
    if title.text:
        yield Heading(title.text.replace("\n", " "), title.spans, level=1)
    yield from others


def cell_content(pieces: Iterable[Piece], others: list[Piece]) -> str | Cell:
    """The text of a cell. Its pictures and comments are added to `others`."""
    lines: list[str | Cell] = []
    for piece in pieces:
        if isinstance(piece, Embedded) or piece.role:
            others.append(piece)
        else:
            lines += cell_lines(piece)
    return joined(lines)


def spanning(content: str | Cell, columns: int, rows: int) -> str | Cell:
    columns, rows = (min(max(count, 1), MAX_CELL_SPAN) for count in (columns, rows))
    return replace(as_cell(content), colspan=columns, rowspan=rows) if columns * rows > 1 else content


def table(name: str, rows: Iterator[SparseRow], header_rows: int) -> Iterator[Block]:
    if name:
        yield Paragraph(name, role="caption")
    rows = (row for row in rows if row[1])
    first = list(islice(rows, min(max(header_rows, 0), 16)))
    header_rows = sum(number < header_rows for number, _ in first)
    for block in chain.from_iterable(sheet_blocks(None, chain(first, rows), is_one_table=True)):
        if isinstance(block, Table):
            block, header_rows = Table(header_rows), 0
        yield block


def chart(
    titles: Iterable[str], columns: Sequence[str], row_names: Sequence[str], values: Sequence[list[str]]
) -> Iterator[Block]:
    yield from (Paragraph(title.strip()) for title in titles if title.strip())
    if any(map(any, values)):
        rows = ([name or "", *(row or ())] for name, row in zip_longest(row_names, values))
        yield from table_blocks(chain([["", *columns]], rows), header_rows=1)
