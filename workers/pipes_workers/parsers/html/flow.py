"""Walks a page's tree, without recursion, and writes what it meets as blocks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Literal
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pipes_core.model.blocks import (
    MAX_LIST_DEPTH,
    Block,
    Code,
    Heading,
    Html,
    Image,
    ListItem,
    Paragraph,
    Quote,
    Rule,
    Span,
    SpanKind,
)
from pipes_core.model.tags import STYLES
from pipes_core.parsing import Context
from pipes_workers.parsers.html import objects
from pipes_workers.parsers.html.css import CssEffect, element_effect, sheet_effects
from pipes_workers.parsers.html.inline import Formatting, InlineText
from pipes_workers.parsers.html.lists import Numbering
from pipes_workers.parsers.html.tables import OpenTable
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.symbol_fonts import symbol_text

LONGEST_ADDRESS = 8192

Closer = Callable[[], None]
Opened = Closer | Literal[False] | None
"""A function to call when the element ends, None for nothing, or False to skip its content."""
BlockMaker = Callable[[str, tuple[Span, ...]], Block]
Element = tuple[LexborNode, int, int]
"""An element, with the start and end of its blocks among the page's."""

_BATCH = 512
_MOST_ELEMENTS = 100_000
_BOXES = frozenset(["div", "p", "li", "table", "tr", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"])
_LONGEST_ITEM = 1000  # past this, a list item's further paragraphs stand on their own
_LANGUAGE = regex(r"\blang(?:uage)?-([\w+#.-]{1,40})")


class PageWalker:
    """Each public method after `batches` handles the start of one kind of element; see `_ELEMENTS`."""

    def __init__(self, tree: LexborHTMLParser, context: Context, sheets: Iterable[str] = ()) -> None:
        self.elements: list[Element] | None = None
        """Set it to a list to get the elements that gave blocks, inner ones first. No batch then comes before the
        page's end. On a very long page it turns None again, so as not to hold all blocks."""
        self.frames: list[str] = []
        """The markup of the frames whose content is written in the page."""
        self._context = context
        self._body = tree.body
        bases = [node.attributes.get("href") for node in tree.head.iter() if node.tag == "base"] if tree.head else []
        self._base = next(filter(None, bases), "")[:LONGEST_ADDRESS]
        self._effects = sheet_effects(tree, sheets)
        self._blocks: list[Block] = []
        self._text = InlineText()
        self._kind: BlockMaker = Paragraph
        self._item: tuple[int, str | None] | None = None  # the depth and marker of a list item that waits for its text
        self._in_heading = False
        self._in_code = False
        self._waiting_pictures: list[Block] = []  # pictures wait for the end of their paragraph, so as not to split it
        self._lists: list[Numbering | None] = []
        self._tables: list[OpenTable] = []

    def batches(self) -> Iterator[list[Block]]:
        blocks, text, effects = self._blocks, self._text, self._effects
        elements = self.elements
        ancestors: list[tuple[LexborNode, Closer | None, Formatting, str, int]] = []
        font = ""  # of symbols
        node = self._body and self._body.first_child
        while True:
            while node is not None:
                characters: str | None = node.text_content
                if characters is None:
                    formatting, opener = text.formatting, _OPENERS.get(node.tag)
                    closer = None if opener is None else opener(self, node)
                    if closer is not False:
                        ancestors.append((node, closer, formatting, font, len(blocks) + text.has_text))
                        if effects and (font or node.mem_id in effects):
                            font = self._restyled(node, font)
                        node = node.first_child
                        continue
                elif self._in_code:
                    text.write_verbatim(symbol_text(characters, font))
                elif text.has_text or not characters.isspace():
                    text.write(symbol_text(characters, font) if font else characters)
                node = node.next
            if not ancestors:
                break
            node, closer, text.formatting, font, start = ancestors.pop()
            if closer is not None:
                closer()
                if elements is not None:
                    if len(blocks) > start:
                        elements.append((node, start, len(blocks)))
                        if len(elements) > _MOST_ELEMENTS:
                            elements = self.elements = None
                elif len(blocks) >= _BATCH and not self._tables:
                    yield from self._take_batches()
            node = node.next
        self._end_block()
        yield from self._take_batches()

    def _restyled(self, node: LexborNode, font: str) -> str:
        """Apply an element's CSS, and give the font within it."""
        effect = element_effect(node, self._effects.get(node.mem_id, CssEffect()))
        for kind in effect.styles:
            # On a block or a cell, `vertical-align` does not raise or lower the text.
            if kind == "strike" or node.tag not in _BOXES:
                self._add_style(kind)
        return font if effect.font is None else effect.font

    def _take_batches(self) -> Iterator[list[Block]]:
        for start in range(0, len(self._blocks), _BATCH):
            yield self._blocks[start : start + _BATCH]
        self._blocks.clear()

    def _end_block(self) -> None:
        if self._text.has_text:
            text, spans = self._text.finish()
            if text and self._item:
                (depth, marker), self._item = self._item, None
                self._blocks.append(ListItem(text, spans, depth=depth, marker=marker))
            elif text:
                self._blocks.append(self._kind(text, spans))
            if self._waiting_pictures:
                self._blocks += self._waiting_pictures
                self._waiting_pictures.clear()

    def _boundary(self) -> None:
        """End the paragraph. Within a heading, a list item or code, only start a new line."""
        text = self._text
        if text.has_text:
            if self._in_heading or self._in_code or (self._item and text.length < _LONGEST_ITEM):
                text.gap = "\n"
            else:
                self._end_block()

    def _enter(self, kind: BlockMaker, *, is_heading: bool = False, is_code: bool = False) -> Closer:
        """Write the text from here to the element's end as blocks of this kind."""
        self._end_block()
        outer = self._kind, self._item, self._in_heading, self._in_code
        self._kind, self._item, self._in_heading = kind, None, is_heading
        self._in_code |= is_code

        def leave() -> None:
            self._end_block()
            self._kind, self._item, self._in_heading, self._in_code = outer

        return leave

    def _address(self, address: str | None) -> str | None:
        address = address and address.strip()
        if address and self._base and not address.startswith(("http:", "https:", "data:")):
            with suppress(ValueError):
                return urljoin(self._base, address)
        return address or None

    def skip(self, node: LexborNode) -> Opened:
        return False

    def division(self, node: LexborNode) -> Opened:
        self._boundary()
        return self._boundary

    def control(self, node: LexborNode) -> Opened:
        """A box within the line, whose words must not run into those around it."""
        self._text.write(" ")
        return partial(self._text.write, " ")

    def ruby_text(self, node: LexborNode) -> Opened:
        """Ruby text stands above its word, and would run into the next."""
        self._text.write("(")
        return partial(self._text.write, ")")

    def heading(self, node: LexborNode, level: int) -> Opened:
        if self._tables:
            self._tables[-1].holds_headings = True
        return self._enter(partial(Heading, level=level), is_heading=True)

    def quote(self, node: LexborNode) -> Opened:
        return self._enter(Quote)

    def caption(self, node: LexborNode) -> Opened:
        return self._enter(partial(Paragraph, role="caption"))

    def preformatted(self, node: LexborNode) -> Opened:
        inner = node.first_child
        classes = [each.attrs.get("class") or "" for each in (node, inner) if each and each.is_element_node]
        language = _LANGUAGE.search(" ".join(classes))
        return self._enter(partial(Code, language=language[1] if language else None), is_code=True)

    def line_break(self, node: LexborNode) -> Opened:
        if self._in_code:
            self._text.write_verbatim("\n")
        elif self._text.gap == "\n":  # pages often separate paragraphs with two breaks
            self._boundary()
        else:
            self._text.gap = "\n"
        return False

    def rule(self, node: LexborNode) -> Opened:
        self._end_block()
        self._blocks.append(Rule())
        return False

    def style(self, node: LexborNode) -> Opened:
        self._add_style(_STYLES[node.tag or ""])
        return None

    def _add_style(self, kind: SpanKind) -> None:
        styles, link = self._text.formatting
        if kind not in styles and not (kind == "code" and self._in_code):
            self._text.formatting = (*styles, kind), link

    def link(self, node: LexborNode) -> Opened:
        address = self._address(node.attrs.get("href"))
        if address and len(address) <= LONGEST_ADDRESS and not address.startswith(("javascript:", "data:")):
            self._text.formatting = self._text.formatting[0], address
        return None

    def start_list(self, node: LexborNode) -> Opened:
        self._end_block()
        self._lists.append(Numbering(node) if node.tag == "ol" else None)
        return self._end_list

    def _end_list(self) -> None:
        self._end_block()
        self._lists.pop()

    def item(self, node: LexborNode) -> Opened:
        self._end_block()
        lists = self._lists or [None]
        depth = len(lists) - 1 if len(lists) <= MAX_LIST_DEPTH else MAX_LIST_DEPTH
        self._item = depth, lists[-1].marker(node) if lists[-1] else None
        return self._end_item

    def _end_item(self) -> None:
        self._end_block()
        self._item = None

    def table(self, node: LexborNode) -> Opened:
        leave = self._enter(self._kind)
        table = OpenTable(node, self._blocks)
        self._tables.append(table)
        earlier = len(self.elements or ())

        def close() -> None:
            leave()
            if self._tables.pop().close() and self.elements:
                del self.elements[earlier:]  # their blocks have become cells
            if self._tables:
                self._tables[-1].note_nested(table)

        return close

    def row(self, node: LexborNode) -> Opened:
        self._context.progress()  # nothing is yielded while a table is open
        if self._tables:
            self._tables[-1].open_row(node)
        return None

    def cell(self, node: LexborNode) -> Opened:
        if not (self._tables and self._tables[-1].awaits_cell):
            return None
        self._end_block()
        self._tables[-1].open_cell(node)
        return self._end_cell

    def _end_cell(self) -> None:
        self._end_block()
        self._tables[-1].close_cell()

    def separate_blocks(self, node: LexborNode, read: Callable[[LexborNode], Iterator[Image | Html]]) -> Opened:
        for block in read(node):
            placed = Image(block.text, target=self._address(block.target)) if isinstance(block, Image) else block
            (self._waiting_pictures if self._text.has_text else self._blocks).append(placed)
        return False

    def widget(self, node: LexborNode) -> Opened:
        self._text.write(" ")
        return self.separate_blocks(node, objects.markup)

    def formula(self, node: LexborNode) -> Opened:
        """Within a line it reads as its characters, so that the sentence stays whole."""
        return self.widget(node) if node.attrs.get("display") == "block" else None

    def fraction(self, node: LexborNode) -> Opened:
        """Write the fraction's bar, or 1/2 would read as 12."""
        for index, part in enumerate(list(node.iter())):
            if index:
                part.insert_before("/")
            if next(part.iter(), None) is not None:
                part.insert_before("(")
                part.insert_after(")")
        return self.control(node)

    def frame(self, node: LexborNode) -> Opened:
        if markup := node.attrs.get("srcdoc"):
            self.frames.append(markup)
            return False
        return self.separate_blocks(node, objects.outside_frame)


_Opener = Callable[[PageWalker, LexborNode], Opened]
_ELEMENTS: dict[str, _Opener] = {
    "script style template title noembed noframes datalist annotation annotation-xml rp -comment": PageWalker.skip,
    "address article aside center dd details dialog div dl dt fieldset figure footer form header hgroup legend "
    "main nav p search section summary textarea": PageWalker.division,
    "button input label mtd": PageWalker.control,
    "rt": PageWalker.ruby_text,
    "blockquote": PageWalker.quote,
    "caption figcaption": PageWalker.caption,
    "pre listing plaintext xmp": PageWalker.preformatted,
    "br": PageWalker.line_break,
    "hr": PageWalker.rule,
    "a": PageWalker.link,
    "img": partial(PageWalker.separate_blocks, read=objects.picture),
    "ul ol menu dir": PageWalker.start_list,
    "li": PageWalker.item,
    "table": PageWalker.table,
    "tr": PageWalker.row,
    "td th": PageWalker.cell,
    "svg": partial(PageWalker.separate_blocks, read=objects.drawing),
    "math": PageWalker.formula,
    "mfrac": PageWalker.fraction,
    "audio embed select video": PageWalker.widget,
    "iframe": PageWalker.frame,
}
_STYLES: dict[str, SpanKind] = STYLES | {"kbd": "code", "samp": "code", "cite": "italic", "ins": "underline"}
_OPENERS: dict[str | None, _Opener] = {
    **{tag: opener for tags, opener in _ELEMENTS.items() for tag in tags.split()},
    **dict.fromkeys(_STYLES, PageWalker.style),
    **{f"h{level}": partial(PageWalker.heading, level=level) for level in range(1, 7)},
}
