"""Decodes the paragraphs and table rows of a flow of text: the body, a note, a header or a shape."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from pipes_core.model.blocks import (
    Block,
    Cell,
    Paragraph,
    Role,
    Row,
)
from pipes_core.model.views.unfusing import FUSING
from pipes_core.parsing import Piece, Place
from pipes_workers.parsers.odf.document import OdfDocument
from pipes_workers.parsers.odf.names import DC, DRAW, FORM, HEADING, OFFICE, PARAGRAPH, TABLE, TEXT, TEXT_STYLE, XML_ID
from pipes_workers.parsers.odf.runs import RunReader
from pipes_workers.parsers.odf.shapes import ShapeReader
from pipes_workers.parsers.odf.styles import DEEPEST_LIST, OUTLINE, StyleSheet
from pipes_workers.parsers.odf.tables import Cells, TableReader
from pipes_workers.shared.text.numbering import ListCounter
from pipes_workers.shared.word.decoded import TABLE_END, Decoded, ParagraphBuilder, WordRow
from pipes_workers.shared.word.mapping import story_pieces
from pipes_workers.shared.word.marks import author_label
from pipes_workers.shared.xml import Element, integer

_LIST, _LIST_ITEM, _TABLE = f"{TEXT}list", f"{TEXT}list-item", f"{TABLE}table"
_NOTE = f"{TEXT}note"
# Deleted revisions are kept in the first two (5.5.1, 9.9.2). The others hold messages for data entry.
_UNSEEN = frozenset({f"{TEXT}tracked-changes", f"{TABLE}tracked-changes", f"{TABLE}content-validations"})
_GEOMETRY = f"{DRAW}enhanced-geometry"  # 10.6.2: a shape's outline, in many elements without text
_WIDEST_ALIGNED = 1024  # no text table is that wide, and a few bytes can ask for any number of blanks


class Flow:
    def __init__(self, document: OdfDocument, styles: StyleSheet, place: Place) -> None:
        self.document = document
        self.place = place
        self._styles = styles
        recurs = styles is not document.styles or place.get("role") in ("header", "footer")
        self._runs = RunReader(styles, self._anchor, on_every_page=recurs)
        self._anchored: list[Decoded] = []
        self._builders: list[ParagraphBuilder] = []  # idle ones; a paragraph may anchor others
        self._cell_font: str | None = None
        self.shapes = ShapeReader(document, place, self.pieces)

    def with_role(self, role: Role) -> "Flow":
        return Flow(self.document, self._styles, {**self.place, "role": role})

    def pieces(self, elements: Iterable[Element], label: str = "") -> Iterator[Piece]:
        return story_pieces(self._decoded(elements), self.place, label)

    def table_reader(self, *, is_sheet: bool) -> TableReader:
        return TableReader(self.document, self.place, self._in_cell, is_sheet=is_sheet)

    def _in_cell(self, element: Element, font: str | None) -> list[Decoded]:
        outer, self._cell_font = self._cell_font, font or self._cell_font
        decoded = list(self._element(element))
        self._cell_font = outer
        return decoded

    def _decoded(self, elements: Iterable[Element]) -> Iterator[Decoded]:
        return chain.from_iterable(map(self._element, elements))

    def _element(self, element: Element) -> Iterable[Decoded]:
        tag, tree = element.tag, self.document.content
        if tag in (PARAGRAPH, HEADING):
            return self._paragraph(element)
        if tag == _LIST:
            return self._list(element, 0, None, None)
        if tag == _TABLE:
            return self._table(element)
        if not isinstance(tag, str) or tag in _UNSEEN or tag == _GEOMETRY:
            return ()
        if tag.startswith(DRAW):
            return self.shapes.pieces(tree.whole(element))
        if tag.endswith("}annotation"):  # slides keep theirs in a namespace of OpenOffice.org's
            return self._comment(tree.whole(element))
        if tag == f"{TEXT}numbered-paragraph":
            return self._numbered_paragraph(tree.whole(element))
        if tag == f"{OFFICE}forms":
            return self._form_values(tree.whole(element))
        return self._decoded(tree.children(element))  # a section, an index, or any other wrapper

    def _paragraph(self, element: Element, marker: str | None = "", depth: int | None = None) -> list[Decoded]:
        """The paragraph, and then all that is anchored in it. Only a list's item has a `depth`."""
        self.document.content.whole(element)
        look = self._styles.look("paragraph", element.get(TEXT_STYLE))
        level = look.heading_level
        if element.tag == HEADING:
            level = min(max(integer(element.get(f"{TEXT}outline-level"), level), 1), DEEPEST_LIST)
            if depth is None and look.list_style != "" and element.get(f"{TEXT}is-list-header") != "true":
                marker = self._advance(self._counter("style", OUTLINE), OUTLINE, level - 1, element) or ""
        outer, self._anchored = self._anchored, []
        builder = self._builders.pop() if self._builders else ParagraphBuilder()
        emphasis = tuple(kind for kind in look.emphasis if kind in FUSING) if level else look.emphasis
        self._runs.add(element, builder, emphasis, self._cell_font if look.font is None else look.font)
        anchored, self._anchored = self._anchored, outer
        self._builders.append(builder)
        return [builder.paragraph(look.kind, level, marker, depth or 0), *anchored]

    def _list(self, element: Element, depth: int, style: str | None, counter: ListCounter | None) -> Iterator[Decoded]:
        tree = self.document.content
        style = element.get(TEXT_STYLE, style)
        counter = counter or self._list_counter(element, style)
        for entry in tree.children(element):
            is_first = entry.tag == _LIST_ITEM  # a list's header takes no number
            for child in tree.children(entry):
                if child.tag == _LIST:
                    yield from self._list(child, min(depth + 1, DEEPEST_LIST - 1), style, counter)
                    is_first = False
                elif is_first and child.tag in (PARAGRAPH, HEADING):
                    own = entry.get(f"{TEXT}style-override", style)
                    own = own or self._styles.look("paragraph", child.get(TEXT_STYLE)).list_style
                    yield from self._paragraph(child, self._advance(counter, own, depth, entry), depth)
                    is_first = False
                else:
                    yield from self._element(child)

    def _list_counter(self, element: Element, style: str | None) -> ListCounter:
        """19.786 and 19.787: a list may go on from another, named by its id or else the last in its style."""
        if continued := element.get(f"{TEXT}continue-list"):
            counter = self._counter("id", continued)
        elif element.get(f"{TEXT}continue-numbering") == "true":
            counter = self._counter("style", style)
        else:
            counter = ListCounter()
        self.document.counters["style", style] = self.document.counters["id", element.get(XML_ID)] = counter
        return counter

    def _numbered_paragraph(self, element: Element) -> Iterator[Decoded]:
        depth = min(max(integer(element.get(f"{TEXT}level")), 1), DEEPEST_LIST) - 1
        counter = self._counter("id", element.get(f"{TEXT}list-id"))
        for child in element.iterchildren(PARAGRAPH, HEADING):
            style = element.get(TEXT_STYLE) or self._styles.look("paragraph", child.get(TEXT_STYLE)).list_style
            yield from self._paragraph(child, self._advance(counter, style, depth, element), depth)

    def _counter(self, kind: str, name: str | None) -> ListCounter:
        return self.document.counters.setdefault((kind, name), ListCounter())

    def _advance(self, counter: ListCounter, style: str | None, depth: int, element: Element) -> str | None:
        if start := element.get(f"{TEXT}start-value"):
            counter.restart(depth, integer(start, 1))
        return counter.advance(self._styles.list_levels(style), depth)

    def _table(self, element: Element) -> Iterator[Decoded]:
        reader = self.table_reader(is_sheet=False)
        for index, cells in enumerate(_dense(reader.rows(element))):
            yield WordRow(cells, is_header=index < reader.header_rows)
        yield TABLE_END
        yield from reader.asides

    def _anchor(self, element: Element) -> str:
        if element.tag == _NOTE:
            mark = f"[{element.findtext(f'{TEXT}note-citation', '').strip() or '*'}]"
            self._anchored += self.with_role("footnote").pieces(element.iterfind(f"{TEXT}note-body/*"), mark)
            return mark
        if (equation := self.shapes.equation(element)) is not None:
            return equation
        pieces = list(self._element(element))
        self._anchored += pieces
        return ""

    def _comment(self, element: Element) -> Iterator[Piece]:
        return self.with_role("comment").pieces(element, author_label(element.findtext(f"{DC}creator", "")))

    def _form_values(self, forms: Element) -> Iterator[Block]:
        for control in forms.iter(f"{FORM}*"):
            for name in ("label", "current-value"):
                if text := control.get(FORM + name, "").strip():
                    yield Paragraph(text, **self.place)


def _dense(rows: Iterable[tuple[int, Cells]]) -> Iterator[Row]:
    """An empty row stays only where a merged cell reaches into it."""
    expected = covered_until = 0
    for number, cells in rows:
        yield from repeat((), min(min(number, covered_until) - expected, _WIDEST_ALIGNED))
        expected = number + 1
        covered_until = max([covered_until, *(number + c.rowspan for c in cells.values() if isinstance(c, Cell))])
        width = max(cells) + 1
        yield list(map(cells.get, range(width), repeat("")) if width <= _WIDEST_ALIGNED else cells.values())
