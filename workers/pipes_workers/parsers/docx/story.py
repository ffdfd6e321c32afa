"""Decodes the paragraphs and table rows (17.4) of a story."""

from collections.abc import Iterable, Iterator
from itertools import chain

from pipes_core.model.blocks import Role
from pipes_core.parsing import Piece, Place, TextBuilder
from pipes_workers.parsers.docx.document import DocxDocument
from pipes_workers.parsers.docx.names import (
    ALT_CHUNK,
    CELL,
    DELETED,
    MOVED_AWAY,
    PARAGRAPH,
    PARAGRAPH_PROPERTIES,
    ROW,
    RUN_PROPERTIES,
    TABLE,
    TEXT,
    is_set,
    values,
)
from pipes_workers.parsers.docx.runs import RunReader
from pipes_workers.parsers.docx.shapes import WordDrawing
from pipes_workers.parsers.docx.styles import PLAIN
from pipes_workers.parsers.docx.units import units
from pipes_workers.parsers.ooxml.markup import R, W
from pipes_workers.shared.word.decoded import (
    DEEPEST_TABLE,
    TABLE_END,
    CellShape,
    Decoded,
    ParagraphBuilder,
    WordParagraph,
    WordRow,
)
from pipes_workers.shared.word.mapping import story_pieces
from pipes_workers.shared.xml import Element, integer

_ROW_PROPERTIES, _CELL_PROPERTIES = f"{W}trPr", f"{W}tcPr"
_WIDEST_SPAN = 64  # Word's tables have at most 63 cells in a row
_ONE_COLUMN = CellShape(columns=1)


class StoryReader:
    def __init__(self, document: DocxDocument, part: str, role: Role | None = None) -> None:
        self._document = document
        self._part = part
        self._place: Place = {"role": role} if role else {}
        self._runs = RunReader(document, part, self._anchor)
        self._drawing = WordDrawing(document.package, part, self._place, self._text_box)
        self._builder = ParagraphBuilder()
        self._anchored: list[Decoded] = []
        self._leading = 0
        """How many of the anchored pieces come before the text of their paragraph."""
        self._depth = 0

    def pieces(self, elements: Iterable[Element], label: str = "") -> Iterator[Piece]:
        return story_pieces(chain.from_iterable(map(self._unit, elements)), self._place, label)

    def _unit(self, element: Element) -> Iterable[Decoded]:
        tag = element.tag
        if tag == PARAGRAPH:
            return self._paragraph(element[:])
        if tag == ROW:
            return self._row(element)
        if tag == TABLE:
            return [TABLE_END]
        if tag == ALT_CHUNK:
            return self._document.package.embedded(self._part, element.get(f"{R}id"), {})
        return self._paragraph([element])

    def _nested(self, content: Iterable[Element]) -> list[Decoded]:
        """What a cell or a text box holds. Past a depth that is only its text, which spares the stack."""
        if self._depth == DEEPEST_TABLE:
            return [WordParagraph(" ".join([t.text or "" for element in content for t in element.iter(TEXT)]).strip())]
        self._depth += 1
        decoded: list[Decoded] = []
        for element in units(content):
            decoded += self._unit(element)
        self._depth -= 1
        return decoded

    def _text_box(self, content: Element) -> Iterator[Piece]:
        return story_pieces(self._nested(content), self._place)

    def _anchor(self, element: Element, builder: TextBuilder) -> None:
        outer = self._builder, self._anchored, self._leading, self._runs.inherited
        self._builder, self._anchored, self._leading = ParagraphBuilder(), [], 0  # for the paragraphs in a text box
        is_text = element.tag in (PARAGRAPH, TABLE)  # out of place inside a paragraph, but Word shows it
        found = [*(self._nested([element]) if is_text else self._drawing.pieces(element))]
        self._builder, self._anchored, self._leading, self._runs.inherited = outer
        self._anchored += found
        if not builder:
            self._leading = len(self._anchored)

    def _paragraph(self, content: list[Element]) -> list[Decoded]:
        if not content:
            return []
        first, builder = content[0], self._builder
        form = self._document.styles.paragraph(first) if first.tag == PARAGRAPH_PROPERTIES else PLAIN
        self._runs.inherited = form.runs
        self._runs.add(content, builder)
        paragraph = builder.paragraph(form.kind, form.heading_level, "", 0)
        if form.list_id and (paragraph.text or not _is_deleted(first)):
            paragraph.list_depth, paragraph.marker = self._document.lists.advance(form.list_id, form)
        if not self._anchored:
            return [paragraph]
        anchored, leading, self._anchored, self._leading = self._anchored, self._leading, [], 0
        return [*anchored[:leading], paragraph, *anchored[leading:]]

    def _row(self, row: Element) -> list[Decoded]:
        parts = row[:]
        about = next((values(part) for part in parts if part.tag == _ROW_PROPERTIES), {})
        if "del" in about:
            self._runs.discard(row)
            return []
        cells: list[list[Decoded]] = [[] for _ in range(min(integer(about.get("gridBefore")), _WIDEST_SPAN))]
        shapes = [_ONE_COLUMN] * len(cells)
        for cell in _cells(parts):
            content = cell[:]
            own = values(content[0]) if content and content[0].tag == _CELL_PROPERTIES else None
            if own and "cellDel" in own:
                continue
            shapes.append(shape := _shape(own) if own else _ONE_COLUMN)
            # Unless it has text, a cell that is merged away is not read, so that it takes no list number.
            is_merged = shape.joins_left or shape.joins_above
            is_read = not is_merged or any((text.text or "").strip() for text in cell.iter("{*}t"))
            cells.append(self._nested(content) if is_read else [])
        return [WordRow(cells, shapes if shapes.count(_ONE_COLUMN) < len(shapes) else (), is_set(about, "tblHeader"))]


def _cells(container: Iterable[Element]) -> Iterator[Element]:
    for child in container:
        if child.tag == CELL:
            yield child
        elif child.tag != _ROW_PROPERTIES:
            yield from _cells(child)


def _shape(about: dict[str, str]) -> CellShape:
    columns = min(max(integer(about.get("gridSpan")), 1), _WIDEST_SPAN)
    return CellShape(
        0, about.get("hMerge", "restart") != "restart", about.get("vMerge", "restart") != "restart", columns
    )


def _is_deleted(properties: Element) -> bool:
    """Whether the paragraph's own mark is a deleted revision, so that it takes no number."""
    return any(change.tag in (DELETED, MOVED_AWAY) for change in properties.iterfind(f"{RUN_PROPERTIES}/*"))
