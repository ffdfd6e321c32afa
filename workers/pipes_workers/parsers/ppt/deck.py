"""A presentation's DocumentContainer ([MS-PPT] 2.4.1): which pages there are, and what they refer to."""

from functools import partial

from msgspec import Struct, field

from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Embedded, ParseError
from pipes_workers.containers.ole import escher
from pipes_workers.containers.ole.escher import Record, by_kind, record_at, records
from pipes_workers.containers.ole.pictures import inflate, stored_pictures
from pipes_workers.containers.ole.utf16 import terminated_text
from pipes_workers.parsers.ppt import records as kinds
from pipes_workers.parsers.ppt.footers import read_footers
from pipes_workers.parsers.ppt.persist import read_directory
from pipes_workers.parsers.ppt.records import extension, strings
from pipes_workers.parsers.ppt.zeros import is_overwritten
from pipes_workers.shared.text.symbol_fonts import symbol_font
from pipes_workers.shared.zeros import report_zeros

_SLIDES, _MASTERS, _NOTES = 0, 1, 2  # 2.4.14: the instances of the three lists
_SLIDE_FOOTERS, _NOTES_FOOTERS = 3, 4  # 2.4.15
_TARGET, _LOCATION = 1, 3  # 2.10.16
_LONGEST_ADDRESS = 4096  # it is repeated in each paragraph that it covers
_COMPRESSED = 1  # 2.10.34
_TITLE_MASTER_LAYOUT = 2  # 2.13.25
_FIRST_SLIDE_ID, _FIRST_MASTER_ID = 0x100, 0x80000000  # 2.2.25 and 2.2.13


class DeckPage(Struct):
    """A slide, a master or a notes page. The text of its placeholders may be kept apart from it, in `outline`."""

    identifier: int
    offset: int | None
    outline: list[list[Record]] = field(default_factory=list)


class Deck:
    def __init__(self, stream: bytes, edit: Record | None, pictures: bytes, context: Context) -> None:
        self._stream = stream
        self._context = context
        self._bytes_left = len(stream)
        directory = None
        with context.tolerating("the directory of slides"):
            directory = read_directory(edit) if edit else None
        self._offsets = directory.offsets if directory else {}
        if directory and is_overwritten(directory.document):
            report_zeros("the presentation", context)
        members = directory.document.children() if directory else self._salvaged()
        parts = {(record.kind, record.instance): record for record in reversed(members)}
        self.slides, masters, notes = (
            self._pages(parts.get((kinds.SLIDE_LIST, instance))) for instance in (_SLIDES, _MASTERS, _NOTES)
        )
        if not directory:
            self._place_in_stream_order({kinds.SLIDE: self.slides, kinds.MAIN_MASTER: masters, kinds.NOTES: notes})
        self.masters = {page.identifier: page for page in masters}
        self.notes = {page.identifier: page for page in notes}
        self.slide_footers = read_footers(parts.get((kinds.HEADERS_FOOTERS, _SLIDE_FOOTERS)))
        self.notes_footers = read_footers(parts.get((kinds.HEADERS_FOOTERS, _NOTES_FOOTERS)))
        self.outline_styles = _outline_styles(by_kind(parts.get((kinds.INFO_LIST, 0))).get(kinds.TAGS))
        self.symbol_fonts = _symbol_fonts(by_kind(parts.get((kinds.ENVIRONMENT, 0))).get(kinds.FONT_LIST))
        self.links: dict[int, str] = {}
        self.objects: dict[int, Embedded] = {}
        if objects := parts.get((kinds.OBJECT_LIST, 0)):
            self._add_objects(objects)
        group = by_kind(parts.get((kinds.DRAWING_GROUP, 0))).get(escher.DRAWING_GROUP)
        self.pictures = stored_pictures(group, context, pictures) if group else {}

    def container(self, page: DeckPage) -> Record:
        if page.offset is None:
            raise ParseError("it is missing from the directory")
        record = record_at(self._stream, page.offset)
        self._bytes_left -= record.end - page.offset
        if record.kind not in (kinds.SLIDE, kinds.MAIN_MASTER, kinds.NOTES) or self._bytes_left < 0:
            raise ParseError("it is not where the directory says")
        if record.is_cut:
            self._context.report(Reason.TRUNCATED, "a slide is cut short")
        if is_overwritten(record):
            report_zeros("a slide", self._context)
        return record

    def _pages(self, listing: Record | None) -> list[DeckPage]:
        pages: list[DeckPage] = []
        for record in listing.children() if listing else ():
            if record.kind == kinds.SLIDE_PERSIST:
                pages.append(DeckPage(record.number(12), self._offsets.get(record.number())))
            elif pages and record.kind == kinds.TEXT_HEADER:
                pages[-1].outline.append([record])
            elif pages and pages[-1].outline:
                pages[-1].outline[-1].append(record)
        return pages

    def _add_objects(self, listing: Record) -> None:
        for record in listing.children():
            if record.kind == kinds.HYPERLINK and (atom := record.child(kinds.HYPERLINK_ATOM)):
                names = strings(record.children())
                if target := names.get(_TARGET, "")[:_LONGEST_ADDRESS]:
                    location = names.get(_LOCATION, "")[:_LONGEST_ADDRESS]
                    self.links[atom.number()] = f"{target}#{location}" if location and "#" not in target else target
            elif record.kind in (kinds.EMBEDDED_OBJECT, kinds.CONTROL) and (atom := record.child(kinds.OBJECT_ATOM)):
                offset = self._offsets.get(atom.number(16))
                if offset is not None:
                    self.objects[atom.number(8)] = Embedded(partial(self._object_file, offset))

    def _object_file(self, offset: int) -> bytes:
        storage = record_at(self._stream, offset)
        if storage.kind != kinds.OBJECT_STORAGE:
            raise ParseError("the object is not where the directory says")
        if storage.instance != _COMPRESSED:
            return storage.body
        return inflate(storage.body[4:], storage.number(), self._context)

    def _salvaged(self) -> list[Record]:
        """The document's members, found without the directory, which is the first thing that a cut stream loses."""
        documents = [record for record in records(self._stream) if record.kind == kinds.DOCUMENT]
        self._context.report(Reason.TRUNCATED, "the directory of slides is missing")
        return documents[-1].children() if documents else []

    def _place_in_stream_order(self, lists: dict[int, list[DeckPage]]) -> None:
        """A whole save writes pages in the order of their lists, which is the best guess without a directory."""
        found = records(self._stream)
        for kind, pages in lists.items():
            # The notes master has the type of a notes page, but belongs to no slide.
            own = [record for record in found if record.kind == kind and not _is_notes_or_title_master(record)]
            if not pages:
                pages += [DeckPage(-1, None) for _ in own]
            for page, record in zip(pages, own, strict=False):
                page.offset = record.start - escher.HEADER_SIZE


def _is_notes_or_title_master(record: Record) -> bool:
    atoms = by_kind(record)
    if notes := atoms.get(kinds.NOTES_ATOM):
        return not _FIRST_SLIDE_ID <= notes.number() < _FIRST_MASTER_ID
    slide = atoms.get(kinds.SLIDE_ATOM)
    return record.kind == kinds.SLIDE and slide is not None and slide.number() == _TITLE_MASTER_LAYOUT


def _symbol_fonts(listing: Record | None) -> dict[int, str]:
    """2.9.10: each atom begins with a name, and its instance is the font's number."""
    fonts = [record for record in listing.children() if record.kind == kinds.FONT] if listing else []
    names = {font.instance: terminated_text(font.body[:64]) for font in fonts}
    return {number: name for number, name in names.items() if symbol_font(name)}


def _outline_styles(tags: Record | None) -> dict[tuple[int, int], Record]:
    """2.9.60: the numbering of outline text, by slide and place in its outline."""
    styles = {}
    for container in extension(tags, "___PPT9"):
        if container.kind == kinds.OUTLINE_STYLES_9:
            members = container.children()
            for header, style in zip(members[::2], members[1::2], strict=False):
                styles[header.number(), header.instance] = style
    return styles
