"""Cuts documents into chunks as their events come.

The rules:
- A chunk's text is that of the format `text` or `markdown`, and belongs to one document.
- A heading, a slide or a sheet starts a chunk. Headings stay with the text that follows them.
- A block or a row that would fit in a chunk of its own is not split. Others are, at a line, sentence or word.
- A chunk that continues a table starts with its header, and one that continues prose with the overlap.
- What is not the document's own content gathers in chunks of its own, by role, and does not interrupt the others.
"""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import chain

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pipes_core.model.blocks import Block, PageBox, Role, TableRows, TextBlock, cell_text
from pipes_core.model.document import completed
from pipes_core.model.events import (
    LANGUAGE_WINDOW,
    BlockEvent,
    DocumentEvent,
    EnvelopeEvent,
    Metadata,
    MetadataEvent,
    StatusEvent,
)
from pipes_core.records.cutter import Cutter, CutText
from pipes_core.records.drafts import CONTEXT_GAP, ChunkBudget
from pipes_core.records.settings import ChunkSettings

_CONTENT_ROLES = (None, "caption", "footnote", "note")
# Every chunk repeats these, so a huge title or list of authors must not multiply.
_LONGEST_REPEATED, _MOST_AUTHORS = 500, 32


class Chunk(Struct, frozen=True, kw_only=True):
    id: str
    """A hash of the position and the document's id, or of the text if the input was bytes and so has no id."""
    document_id: str | None
    root_id: str | None
    uri: str | None
    """The URI of the root document."""
    name: str | None
    content_type: str
    title: str | None = None
    """This and the next four are its document's."""
    authors: tuple[str, ...] = ()
    created: str | None = None
    modified: str | None = None
    language: str | None = None
    position: int
    """Its place in its document, from 0."""
    role: Role | None = None
    """None for content. Otherwise what all of its blocks are, such as `navigation` or `footer`."""
    headings: tuple[str, ...]
    pages: tuple[int, ...]
    """The pages or slides that it touches."""
    boxes: tuple[PageBox, ...] = ()
    """Where its blocks are on those pages. Of a block that is split, every part has the whole block's."""
    sheet: str | None
    context: str = ""
    """The title and the headings that the text does not begin with, a line each, in a quarter of a chunk at most."""
    text: str


def in_context(context: str | None, text: str) -> str:
    """What gets embedded, and what `tokens` bounds."""
    return context + CONTEXT_GAP + text if context else text


def chunk(events: Iterable[DocumentEvent], settings: ChunkSettings | None = None) -> Iterator[Chunk]:
    """A chunk comes once it is full and its language is settled, so an attachment's may come before its parent's."""
    chunker = Chunker(settings or ChunkSettings())
    for event in events:
        yield from chunker.feed(event)


def render_chunks(events: Iterable[DocumentEvent], settings: ChunkSettings | None = None) -> Iterator[str]:
    for piece in chunk(events, settings):
        yield msgspec.json.encode(piece).decode() + "\n"


class Chunker:
    def __init__(self, settings: ChunkSettings) -> None:
        self._settings, self._budget = settings, ChunkBudget(settings)
        self._open: list[_OpenDocument] = []

    def feed(self, event: DocumentEvent) -> Iterable[Chunk]:
        """The chunks that this event completes. Take them all before feeding the next."""
        if type(event) is BlockEvent:
            return self._open[-1].add(event.block)
        if type(event) is EnvelopeEvent:
            root = self._open[0].opening if self._open else event
            self._open.append(_OpenDocument(self._settings, self._budget, event, root))
        elif type(event) is MetadataEvent:
            self._open[-1].describe(event.metadata)
        elif type(event) is StatusEvent:
            return self._open.pop().close()
        return ()


class _OpenDocument:
    def __init__(
        self, settings: ChunkSettings, budget: ChunkBudget, opening: EnvelopeEvent, root: EnvelopeEvent
    ) -> None:
        self._settings, self._budget = settings, budget
        self.opening, self._root = opening, root.envelope
        self._metadata = Metadata()
        self._cutters: dict[Role | None, Cutter] = {}
        self._position = 0
        self._held: list[CutText] = []
        self._characters_seen = 0

    def describe(self, metadata: Metadata) -> None:
        title = metadata.title and metadata.title[:_LONGEST_REPEATED]
        authors = tuple(author[:_LONGEST_REPEATED] for author in metadata.authors[:_MOST_AUTHORS])
        self._metadata = completed(self._metadata, replace(metadata, title=title, authors=authors))
        for cutter in self._cutters.values():
            cutter.set_title(self._metadata.title)

    def add(self, block: Block) -> Iterable[Chunk]:
        role = None if block.role in _CONTENT_ROLES else block.role
        if role not in self._cutters:
            self._cutters[role] = Cutter(self._settings, self._budget, role, self._metadata.title)
        passages = self._cutters[role].add(block)
        if not self._metadata.language and self._characters_seen < LANGUAGE_WINDOW:
            self._characters_seen += _characters(block)
            if self._characters_seen < LANGUAGE_WINDOW:  # the language may still come
                self._held += passages
                return ()
        return self._after_held(passages)

    def close(self) -> Iterator[Chunk]:
        content_first = sorted(self._cutters, key=bool)
        return self._after_held(chain.from_iterable(self._cutters[role].flush() for role in content_first))

    def _after_held(self, passages: Iterator[CutText]) -> Iterator[Chunk]:
        held, self._held = self._held, []
        return map(self._chunk, chain(held, passages))

    def _chunk(self, passage: CutText) -> Chunk:
        envelope, metadata = self.opening.envelope, self._metadata
        position, self._position = self._position, self._position + 1
        seed = f"{position}:{envelope.id or (self.opening.embedded_path, passage.text)}"
        pages = {page for block in passage.blocks if (page := block.page or block.slide)}
        boxes = tuple(dict.fromkeys(chain.from_iterable(map(_boxes, passage.blocks))))
        return Chunk(
            id=blake2b(seed.encode(), digest_size=16, person=b"chunk").hexdigest(),
            document_id=envelope.id,
            root_id=self._root.id,
            uri=self._root.origin.uri,
            name=envelope.origin.name,
            content_type=envelope.content_type,
            title=metadata.title,
            authors=metadata.authors,
            created=metadata.created,
            modified=metadata.modified,
            language=metadata.language,
            position=position,
            role=passage.role,
            headings=passage.headings,
            pages=tuple(sorted(pages | {place.page for place in boxes})),
            boxes=boxes,
            sheet=passage.sheet,
            context=passage.context,
            text=passage.text,
        )


def _boxes(block: Block) -> tuple[PageBox, ...]:
    return (PageBox(block.page, block.box), *(block.more_boxes or ())) if block.page and block.box else ()


def _characters(block: Block) -> int:
    if type(block) is TableRows:
        return sum(len(cell_text(cell)) for row in block.rows for cell in row)
    return len(block.text) if isinstance(block, TextBlock) else 0
