"""Replays DocumentEvents into a SAX ContentHandler, as XHTML."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from pipes_core.model import blocks
from pipes_core.model.blocks import Block, Cell, ListItem, Row, Span, TableRows
from pipes_core.model.events import BlockEvent, DocumentEvent, EmbeddedPath, EnvelopeEvent, MetadataEvent, StatusEvent
from pipes_core.model.tags import STYLE_TAGS, XHTML
from pipes_core.model.views.runs import runs
from pipes_core.model.views.safety import safe_target, without_controls
from pipes_core.model.views.unfusing import unfused
from pipes_core.parsing.grid import Grid
from pipes_core.sax.attributes import LANGUAGE_PROPERTY, division, location_attributes

_NO_ATTRIBUTES = AttributesImpl({})


def replay(events: Iterable[DocumentEvent], handler: ContentHandler) -> None:
    replayer = Replayer(handler)
    for event in events:
        replayer.feed(event)


@dataclass
class _Level:
    """One open document. `base` is how many elements are open around its content."""

    base: int
    place: tuple[str, str] | None = None
    lists: list[str] = field(default_factory=list)
    in_table: bool = False
    header_rows: int = 0
    grid: Grid = field(default_factory=Grid)


class Replayer:
    """Pages, slides and sheets become `div`s of those classes, and a child a `div` of the class `embedded`."""

    def __init__(self, handler: ContentHandler) -> None:
        self._handler = handler
        self._open: list[str] = []
        self._levels: list[_Level] = []
        self._title: str | None = None
        self._content_type = ""
        self._languages: dict[EmbeddedPath, str] = {}

    def feed(self, event: DocumentEvent) -> None:
        if type(event) is BlockEvent:
            self._open_body()
            self._block(event.block, self._levels[-1])
        elif type(event) is MetadataEvent:
            if event.metadata.language:
                self._languages.setdefault(event.embedded_path, event.metadata.language)
            if not event.embedded_path:
                self._title = self._title or event.metadata.title
        elif type(event) is EnvelopeEvent:
            if event.embedded_path:
                self._levels.append(_Level(len(self._open)))
            else:
                self._content_type = event.envelope.content_type
        elif type(event) is StatusEvent:
            self._open_body()
            if language := self._languages.pop(event.embedded_path, None):  # it is seldom known in time for the head
                self._close_to(self._levels[-1].base)
                self._empty("meta", itemprop=LANGUAGE_PROPERTY, content=language)
            self._close_to(self._levels.pop().base - 1 if event.embedded_path else 0)
            if not event.embedded_path:
                self._handler.endDocument()

    def _open_body(self) -> None:
        """The head waits for the first block, so that it can hold a title that comes before."""
        if self._levels:
            return
        self._handler.startDocument()
        self._start("html", xmlns=XHTML)
        self._start("head")
        self._empty("meta", name="Content-Type", content=self._content_type)
        self._element("title", self._title or "", ())
        self._close_to(1)
        self._start("body")
        self._levels.append(_Level(len(self._open)))

    def _block(self, block: Block, level: _Level) -> None:
        self._position(block, level)
        location = location_attributes(block)
        common = {"data-role": block.role, **location}
        if isinstance(block, ListItem):
            self._list_item(block, level, common)
        elif isinstance(block, blocks.Table):
            level.header_rows = block.header_rows
        elif isinstance(block, TableRows):
            if not level.in_table:
                level.in_table, level.grid = True, Grid()
                self._start("table", **common)
            for row in block.rows:
                self._row(row, level)
        elif isinstance(block, blocks.EmbeddedReference):
            self._start("div", **{"class": "embedded", "data-name": block.name}, **location)
            if block.name and not block.inline:
                self._element("h1", block.name, ())
        elif isinstance(block, blocks.Rule):
            self._empty("hr", **location)
        elif isinstance(block, blocks.Image):
            self._empty("img", alt=block.text, src=safe_target(block.target), **location)
        elif isinstance(block, blocks.Code):
            self._start("pre", **common, **{"data-language": block.language})
            self._handler.characters(without_controls(unfused(block.text, block.spans)[0]))
            self._end()
        else:
            markup = {"data-html": block.html if isinstance(block, blocks.Html) else None}
            tag = "blockquote" if isinstance(block, blocks.Quote) else "p"
            tag = f"h{block.level}" if isinstance(block, blocks.Heading) else tag
            self._element(tag, block.text, block.spans, **common, **markup)

    def _position(self, block: Block, level: _Level) -> None:
        """Close the list or table that this block does not continue, and turn the page if it is on another."""
        place = division(block)
        continues = isinstance(block, ListItem) if level.lists else level.in_table and isinstance(block, TableRows)
        if continues and place == level.place:
            return
        level.lists, level.in_table = [], False
        self._close_to(level.base + (place is not None and place == level.place))
        if place and place != level.place:
            self._start("div", **{"class": place[0], f"data-{place[0]}": place[1]})
        level.place = place

    def _list_item(self, item: ListItem, level: _Level, common: dict[str, str | None]) -> None:
        tag, depth = "ol" if item.marker else "ul", min(item.depth, len(level.lists))
        outside = level.base + (level.place is not None) + 2 * depth
        joins_list = level.lists[depth : depth + 1] == [tag]
        self._close_to(outside + joins_list)
        level.lists[depth:] = [tag]
        if not joins_list:
            self._start(tag)
        number = (item.marker or "").rstrip(".)")
        value = number if number.isascii() and number.isdigit() else None
        self._start("li", value=value, **{"data-marker": item.marker}, **common)
        self._inline(item.text, item.spans)

    def _row(self, row: Row, level: _Level) -> None:
        handler, tag = self._handler, "th" if level.header_rows > 0 else "td"
        level.header_rows -= 1
        self._start("tr")
        for column, cell in enumerate(row):
            if isinstance(cell, Cell):
                sizes = {name: str(n) for name, n in (("colspan", cell.colspan), ("rowspan", cell.rowspan)) if n > 1}
                self._element(tag, cell.text, cell.spans, **sizes)
                level.grid.cover(column, cell)
            elif cell or column not in level.grid.covered:
                handler.startElement(tag, _NO_ATTRIBUTES)
                self._characters(cell)
                handler.endElement(tag)
        self._end()
        level.grid.end_row()

    def _element(self, tag: str, text: str, spans: Sequence[Span], /, **attributes: str | None) -> None:
        self._start(tag, **attributes)
        self._inline(text, spans)
        self._end()

    def _inline(self, text: str, spans: Sequence[Span]) -> None:
        if not spans:
            self._characters(text)
            return
        depth = len(self._open)
        for start, end, styles, link in runs(len(text), spans):
            if link:
                self._start("a", href=link)
            for style in sorted(styles):
                self._start(STYLE_TAGS[style])
            self._characters(text[start:end])
            self._close_to(depth)

    def _characters(self, text: str) -> None:
        if text.isprintable():
            self._handler.characters(text)
            return
        first, *others = without_controls(text).split("\n")
        self._handler.characters(first)
        for line in others:
            self._empty("br")
            self._handler.characters("\n" + line)  # for a reader that drops the tags

    def _start(self, tag: str, /, **attributes: str | None) -> None:
        given = {name: without_controls(v) for name, v in attributes.items() if v is not None}
        self._handler.startElement(tag, AttributesImpl(given) if given else _NO_ATTRIBUTES)
        self._open.append(tag)

    def _empty(self, tag: str, /, **attributes: str | None) -> None:
        self._start(tag, **attributes)
        self._end()

    def _end(self) -> None:
        self._handler.endElement(self._open.pop())

    def _close_to(self, depth: int) -> None:
        while len(self._open) > depth:
            self._end()
