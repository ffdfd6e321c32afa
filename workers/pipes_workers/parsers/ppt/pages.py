"""Turns the shapes of a slide, a notes page or a master into blocks."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pipes_core.model.blocks import Block, Cell, Heading, Image, ListItem, Paragraph, Role, Span
from pipes_core.parsing import Embedded, ParseError, Piece, table_blocks
from pipes_core.parsing.cells import as_cell, joined
from pipes_core.parsing.spans import prefixed
from pipes_workers.containers.ole import escher
from pipes_workers.containers.ole.escher import Properties, Record
from pipes_workers.parsers.ppt import records as kinds
from pipes_workers.parsers.ppt.deck import Deck, DeckPage
from pipes_workers.parsers.ppt.footers import Footer, read_footers
from pipes_workers.parsers.ppt.records import extension, strings
from pipes_workers.parsers.ppt.tables import Edges, table_rows
from pipes_workers.parsers.ppt.text import CENTER_TITLE, OTHER, TITLE, Line, ShapeText, link_target
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.slide_order import Box, in_reading_order

Bullets = Mapping[int, Mapping[int, bool]]
"""For each type of text, the depths to which the master gives a bullet."""
_Parts = dict[int, Record]
"""The members of a container, by type."""

# 2.13.21: PlaceholderEnum.
_DATE, _SLIDE_NUMBER, _FOOTER, _HEADER = 7, 8, 9, 10
_MARGIN_ROLES: dict[int, Role] = {_DATE: "footer", _SLIDE_NUMBER: "footer", _FOOTER: "footer", _HEADER: "header"}
_AUTHOR, _COMMENT_TEXT = 0, 1  # 2.5.25
_TABLE_PROPERTIES = 0x39F  # [MS-ODRAW] 2.3.4.36
_CLIENT_ANCHOR = 0xF010  # 2.7.1
_DEEPEST_GROUP = 32  # the members of deeper groups are ordered with those around them
_LINE_SHAPE = 20  # [MS-ODRAW] 2.4.24
# Most shapes of a diagram are bare lines. A search for these bytes lets us skip them without parsing.
_ART = rb"\x04[\x01\x41]|\xc0[\x80\xc0]"  # the PICTURE and WORD_ART properties, with their flags
_MAY_BE_ART = regex(_ART)
_MAY_HAVE_CONTENT = regex(_ART + rb"|\xa0\x0f|\xa8\x0f|\x9e\x0f|\xc1\x0b")  # or text, outline text or an object


class PageSetting(NamedTuple):
    """A page's slide number and role, and the bullets and footers that it inherits."""

    slide: int
    bullets: Bullets
    footers: Sequence[Footer] = ()
    role: Role | None = None
    is_master: bool = False


class PageReader:
    """Collects blocks as it reads, so that those before any damage are kept."""

    def __init__(self, deck: Deck, page: DeckPage, setting: PageSetting) -> None:
        self._deck = deck
        self._page = page
        self._setting = setting
        self._outline = dict(enumerate(page.outline))
        self._fields = {kinds.SLIDE_NUMBER_FIELD: str(setting.slide)}
        self._titles: list[Block] = []
        self._body: list[Piece] = []
        self._margins: dict[str, Block] = {}
        self._is_damaged = False
        self.embedded: list[Embedded] = []

    def read(self, parts: Mapping[int, Record]) -> None:
        own_footers = None if self._setting.is_master else parts.get(kinds.HEADERS_FOOTERS)
        self._add_footers(read_footers(own_footers) if own_footers else self._setting.footers)
        drawing = escher.by_kind(parts.get(kinds.DRAWING)).get(escher.DRAWING)
        if drawing and (members := drawing.children()):
            self._is_damaged = members[-1].is_cut
            self._add_group(members, 0)
        for record in extension(parts.get(kinds.TAGS), "___PPT10"):
            if record.kind == kinds.COMMENT:
                self._add_comment(strings(record.children()))
        if self._is_damaged:
            raise ParseError("a shape runs over those that follow it")

    def blocks(self) -> list[Piece]:
        """Titles come first. Outline text that no shape took, as when the slide itself is lost, is kept too."""
        if not self._setting.is_master:
            for index in list(self._outline):
                self._add_text(self._outline_text(index))
        return [*self._titles, *self._body, *self._margins.values()]

    def _add_group(self, members: list[Record], depth: int) -> None:
        """Add a group's shapes in stacking order, and then sort their blocks into reading order."""
        body, first, pending = self._body, len(self._body), members[::-1]
        shapes: list[tuple[_Parts, list[Piece]]] = []
        while pending:
            record, start = pending.pop(), len(body)
            if record.kind == escher.SHAPE and _MAY_HAVE_CONTENT.search(record.data, record.start, record.end):
                parts = escher.by_kind(record)
                self._add_shape(parts)
            elif record.kind == escher.SHAPE_GROUP and (inner := record.children()):
                self._is_damaged |= inner[-1].is_cut
                parts = escher.by_kind(inner[0])  # the group's own shape
                rest = self._add_table(inner) if _is_table(parts) else inner
                if depth < _DEEPEST_GROUP:
                    self._add_group(rest, depth + 1)
                else:
                    pending += rest[::-1]
            if start < len(body):
                shapes.append((parts, body[start:]))
        if len(shapes) > 1:
            body[first:] = in_reading_order([(_box(shape), pieces) for shape, pieces in shapes])

    def _add_shape(self, parts: _Parts) -> None:
        client = escher.by_kind(parts.get(escher.CLIENT_DATA))
        placeholder = _placeholder(client)
        if placeholder and self._setting.is_master:
            return
        text = self._text(parts, client)
        if text.is_shown and placeholder in _MARGIN_ROLES:
            for shown, spans, _, _ in text.lines({}, self._fields):
                self._add_margin(shown, spans, _MARGIN_ROLES[placeholder])
        elif text.is_shown and (text.kind == OTHER or not self._setting.is_master):
            self._add_text(text, link_target(client.get(kinds.ACTION), self._deck.links))
        if (art := parts.get(escher.PROPERTIES)) and _MAY_BE_ART.search(art.data, art.start, art.end):
            self._add_art(Properties(art))
        if reference := client.get(kinds.OBJECT_REFERENCE):
            self._embed(self._deck.objects.pop(reference.number(), None))

    def _add_art(self, properties: Properties) -> None:
        slide, role = self._setting.slide, self._setting.role
        picture = properties.number(escher.PICTURE)
        if word_art := properties.text(escher.WORD_ART):
            self._body.append(Paragraph(word_art.replace("\r\n", "\n"), slide=slide, role=role))
        if picture and not self._setting.is_master and (description := properties.text(escher.DESCRIPTION)):
            self._body.append(Image(description, slide=slide, role=role))
        self._embed(self._deck.pictures.pop(picture, None))

    def _add_text(self, text: ShapeText, link: str | None = None) -> None:
        slide, role = self._setting.slide, self._setting.role
        lines = text.lines(self._setting.bullets.get(text.kind, {}), self._fields, link)
        if text.kind in (TITLE, CENTER_TITLE) and role is None:
            title = _joined([(shown, spans, 0, "") for shown, spans, _, _ in lines])
            if title.text:
                self._titles.append(Heading(title.text, title.spans, level=1, slide=slide))
            return
        for shown, spans, depth, marker in lines:
            if marker == "":
                self._body.append(Paragraph(shown, spans, slide=slide, role=role))
            else:
                self._body.append(ListItem(shown, spans, depth=depth, marker=marker, slide=slide, role=role))

    def _add_table(self, members: list[Record]) -> list[Record]:
        """Add a table, and return the members still to be read: all of them, if they form no grid."""
        cells: list[tuple[Edges, Cell]] = []
        others = []
        for member in members[1:]:
            parts = escher.by_kind(member) if member.kind == escher.SHAPE else {}
            if (shape := parts.get(escher.SHAPE_ID)) and shape.instance == _LINE_SHAPE:
                continue
            if anchor := parts.get(escher.CHILD_ANCHOR):
                text = self._text(parts, escher.by_kind(parts.get(escher.CLIENT_DATA)))
                box = struct.unpack_from("<4i", anchor.data, anchor.start)
                cells.append((box, _joined(text.lines({}, self._fields))))
            else:
                others.append(member)
        rows = table_rows(cells)
        if rows is None:
            return members
        if any(map(any, rows)):
            self._body += table_blocks(rows, slide=self._setting.slide, role=self._setting.role)
        return others

    def _add_footers(self, footers: Sequence[Footer]) -> None:
        for field, text, role, is_shown in footers:
            self._fields[field] = text
            if is_shown:
                self._add_margin(text, (), role)

    def _add_margin(self, text: str, spans: tuple[Span, ...], role: Role) -> None:
        """PowerPoint 2007 and later write a header or footer both as a setting and as a shape."""
        if text:
            self._margins[text] = Paragraph(text, spans, slide=self._setting.slide, role=role)

    def _add_comment(self, texts: dict[int, str]) -> None:
        if text := texts.get(_COMMENT_TEXT, "").replace("\r\n", "\n").replace("\r", "\n").strip():
            signed = f"{texts[_AUTHOR]}: {text}" if texts.get(_AUTHOR) else text
            self._body.append(Paragraph(signed, slide=self._setting.slide, role="comment"))

    def _embed(self, embedded: Embedded | None) -> None:
        if embedded:
            self.embedded.append(replace(embedded, slide=self._setting.slide))

    def _text(self, parts: _Parts, client: _Parts) -> ShapeText:
        members = parts[escher.CLIENT_TEXTBOX].children() if escher.CLIENT_TEXTBOX in parts else []
        if members and members[0].kind == kinds.OUTLINE_REFERENCE:
            return self._outline_text(members[0].number())
        later = None
        for record in extension(client[kinds.TAGS], "___PPT9") if kinds.TAGS in client else ():
            if record.kind == kinds.TEXT_STYLE_9:
                later = record
        return ShapeText(members, self._deck, later)

    def _outline_text(self, index: int) -> ShapeText:
        style = self._deck.outline_styles.get((self._page.identifier, index))
        return ShapeText(self._outline.pop(index, []), self._deck, style)


def _placeholder(client: _Parts) -> int:
    if kinds.PLACEHOLDER in client:
        return client[kinds.PLACEHOLDER].number(4, 1)
    return client[kinds.ROUND_TRIP_FOOTER].number(0, 1) if kinds.ROUND_TRIP_FOOTER in client else 0


def _box(parts: _Parts) -> Box | None:
    """A turned shape is stored with its sides already swapped."""
    anchor = parts.get(escher.CHILD_ANCHOR) or parts.get(_CLIENT_ANCHOR)
    if not anchor or len(body := anchor.body) not in (8, 16):
        return None
    left, top, right, bottom = struct.unpack("<4h" if len(body) == 8 else "<4i", body)
    if anchor.kind == _CLIENT_ANCHOR:  # 2.12.7, 2.12.8: the top comes first
        left, top = top, left
    return Box(left, top, right - left, bottom - top)


def _is_table(group_shape: _Parts) -> bool:
    return bool(Properties(group_shape.get(escher.TERTIARY_PROPERTIES)).number(_TABLE_PROPERTIES) & 1)


def _joined(lines: list[Line]) -> Cell:
    """A line for each paragraph, behind its number if it has one."""
    cells = [Cell(*prefixed(marker, text, spans)) for text, spans, _, marker in lines]
    return cells[0] if len(cells) == 1 else as_cell(joined(cells))
