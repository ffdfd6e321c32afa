"""Decodes the paragraphs and table rows of a document's stories: its body, its headers, its notes and so on."""

import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from pipes_core.model.blocks import Role
from pipes_core.parsing import Context, Piece
from pipes_core.parsing.pieces import unless_repeated
from pipes_workers.parsers.doc.drawings import Anchored, Drawings
from pipes_workers.parsers.doc.fib import DocFile, Part, counted_string
from pipes_workers.parsers.doc.lists import Lists
from pipes_workers.parsers.doc.margins import margin_stories
from pipes_workers.parsers.doc.paragraphs import Paragraphs, StoredParagraph, is_plain_row
from pipes_workers.parsers.doc.text import DocText
from pipes_workers.shared.word.decoded import CellShape, Decoded, RowBuilder, WordRow, is_blank, is_covered
from pipes_workers.shared.word.mapping import story_pieces
from pipes_workers.shared.word.marks import author_label

_DEEPEST_BOX = 8
_CELL_SIZE, _OLD_CELL_SIZE = 20, 10  # [MS-DOC] 2.9.313: TC80
_MERGED_ACROSS, _MERGED_DOWN, _MERGED_WITH_ABOVE = 0x3, 0x60, 0x20  # 2.9.317


class Stories:
    def __init__(self, file: DocFile, context: Context) -> None:
        self._file = file
        self._context = context
        self._text = DocText(file, context)
        self._lists = Lists(file, context)
        self._drawings = Drawings(file, self._text, context)

    def __iter__(self) -> Iterator[Piece]:
        stories, margins = self._file.stories, margin_stories(self._file, self._context)
        yield from self._distinct(margins, "header")
        yield from self._story(stories.main, None)
        for notes in filter(None, (stories.footnotes, stories.endnotes)):
            yield from self._story(notes, "footnote")
        yield from self._comments(stories.comments)
        yield from self._distinct(margins, "footer")
        yield from self._placed(self._drawings.rest(), None, 0)

    def _distinct(self, margins: list[tuple[Role, range]], role: Role) -> Iterator[Piece]:
        seen: set[str] = set()
        for own_role, story in margins:
            if own_role == role:
                yield from unless_repeated(self._story(story, role), seen)

    def _comments(self, story: range) -> Iterator[Piece]:
        authors = {story.start: ""} if story else {}  # by where each comment starts
        if story and not self._file.is_old:
            with self._context.tolerating("the authors of comments"):
                authors |= _comment_authors(self._file, story)
        for start, stop in pairwise([*authors, story.stop]):
            yield from self._story(range(start, stop), "comment", label=author_label(authors[start]))

    def _story(self, story: range, role: Role | None, depth: int = 0, label: str = "") -> Iterator[Piece]:
        return story_pieces(self._decoded(story, role, depth), {"role": role} if role else {}, label)

    def _decoded(self, story: range, role: Role | None, depth: int) -> Iterator[Decoded]:
        """2.4.3: a table is only paragraphs. Some end a cell, and one at the end of each row defines the row."""
        row: list[StoredParagraph] = []
        for paragraph in Paragraphs(self._text, story):
            form = paragraph.format
            if form.table_depth:
                row.append(paragraph)
                if form.ends_row and form.table_depth == 1:
                    yield from self._row(row, role, depth)
                    row = []
                continue
            if row:
                yield from self._row(row, role, depth)
                row = []
            if form.list_number or paragraph.anchors:
                yield from self._content(paragraph, role, depth)
            else:
                yield paragraph.content
        if row:
            yield from self._row(row, role, depth)

    def _row(self, paragraphs: list[StoredParagraph], role: Role | None, depth: int) -> list[WordRow]:
        self._context.progress()
        end = paragraphs[-1]
        shapes = _shapes(end.format.row_definition, _OLD_CELL_SIZE if self._file.is_old else _CELL_SIZE)
        if is_plain_row(paragraphs):
            return [WordRow([[cell.content] for cell in paragraphs[:-1]], shapes, end.format.is_header_row)]
        builder = RowBuilder()
        for paragraph in paragraphs:
            form = paragraph.format
            content: list[Decoded] = [paragraph.content]
            if form.list_number or paragraph.anchors:
                is_hidden = not paragraph.content.text and is_covered(shapes, builder.column)
                content = self._content(paragraph, role, depth, is_counted=not (is_hidden or form.ends_row))
            builder.add(form.table_depth, content, ends_cell=paragraph.ends_cell and not form.ends_row)
            if form.ends_row and form.table_depth > 1:
                builder.end_inner_row(form.table_depth)
        cells = builder.take_row()
        is_gone = not cells or (end.is_deleted and all(map(is_blank, cells)))
        return [] if is_gone else [WordRow(cells, shapes, end.format.is_header_row)]

    def _content(
        self, paragraph: StoredParagraph, role: Role | None, depth: int, *, is_counted: bool = True
    ) -> list[Decoded]:
        """A paragraph with its list number, and then what it anchors."""
        form, content = paragraph.format, paragraph.content
        if form.list_number and is_counted and not paragraph.is_deleted:
            content.marker = self._lists.marker(form.list_number, form.list_level)
        found: list[Decoded] = [content]
        for position in paragraph.anchors if depth < _DEEPEST_BOX else ():  # what lies deeper is left for the end
            found += self._placed(self._drawings.at(position, role), role, depth)
        return found

    def _placed(self, found: Iterable[Anchored], role: Role | None, depth: int) -> Iterator[Piece]:
        for item in found:
            if isinstance(item, range):
                yield from self._story(item, role, depth + 1)
            else:
                yield item


def _comment_authors(file: DocFile, story: range) -> dict[int, str]:
    """2.9.7: a comment's reference holds the index of a name, after its author's initials."""
    data, names, at = file.part(Part.COMMENT_AUTHORS), dict[int, str](), 0
    while at < len(data):
        names[len(names)], at = counted_string(data, at)
    indexes = (int.from_bytes(item[20:22], "little") for item in file.plc(Part.COMMENT_REFERENCES, 30)[1])
    comments = zip(file.divisions(Part.COMMENTS, story), indexes, strict=False)
    return {comment.start: names.get(index, "") for comment, index in comments}


@lru_cache(maxsize=64)
def _shapes(definition: bytes, cell_size: int) -> tuple[CellShape, ...]:
    """2.9.321: a count, the edges between the cells, then the properties of as many cells as have any."""
    count = min(definition[0], (len(definition) - 3) // 2) if len(definition) > 3 else 0
    rights = struct.unpack_from(f"<{count}h", definition, 3) if count else ()
    flags = definition[3 + 2 * count :: cell_size].ljust(count, b"\0")
    # Writers disagree on which of the two bits marks the first cell of a merge. A cell with text never joins another.
    return tuple(
        CellShape(right, bool(own & _MERGED_ACROSS and left & _MERGED_ACROSS), own & _MERGED_DOWN == _MERGED_WITH_ABOVE)
        for right, own, left in zip(rights, flags, b"\0" + flags, strict=False)
    )
