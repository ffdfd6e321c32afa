"""Tika's JSON: an object for a document, with its content in a string that is written as it comes."""

from codecs import iterdecode
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO

from msgspec import json

from pipes_core.model.document import Document
from pipes_core.model.events import DocumentEvent, EnvelopeEvent
from pipes_core.render.tika.content import HANDLERS, DocumentReader
from pipes_core.render.tika.embedded import Events, first_children, without_wrappers
from pipes_core.render.tika.filters import filtered
from pipes_core.render.tika.keys import CONTENT, TikaMetadata, as_object, tika_4_key, tika_metadata
from pipes_core.render.tika.settings import TikaSettings
from pipes_core.settings import KIB

_PIECE = 256 * KIB
# Stands for the content while the filters run, so that they tell which key it gets, if any.
_CONTENT_MARK = "\0content"


@dataclass
class RecordWriter:
    """Writes Tika's objects for one file. It keeps counts, so each file needs its own."""

    settings: TikaSettings
    version: int = 4
    """Whose keys to use: Tika 3's `X-TIKA:content`, or Tika 4's `tk:content`."""
    draft: Callable[[], AbstractContextManager[IO[bytes]]] = field(default=lambda: SpooledTemporaryFile(_PIECE))  # noqa: SIM115
    """Makes a file for objects that are complete before their turn."""
    given: TikaMetadata = field(default_factory=dict)
    """Added to the root's object."""
    has_source_metadata: bool = False
    """The root's `extra` holds what a list or a store says of the file, under keys without a prefix."""
    embedded: list[EnvelopeEvent] = field(default_factory=list)
    """With `lists_embedded`: the documents met, in the order of their ids."""
    lists_embedded: bool = False
    loss: str | None = None
    """Tells if the write limit has cut the content."""

    def __post_init__(self) -> None:
        self._characters_left = self.settings.write_limit
        self._count = 0
        self._render = HANDLERS[self.settings.handler][0]
        marked = filtered({self._key(CONTENT): [_CONTENT_MARK]}, self.settings.filters)
        self._content_key = next(iter(marked), None)

    def output(self, events: Events) -> Iterator[bytes]:
        """What Tika Pipes writes in the settings' mode."""
        return self.content(events) if self.settings.mode == "content_only" else self.objects(events)

    def objects(self, events: Events) -> Iterator[bytes]:
        return self.all(events) if self.settings.mode == "rmeta" else chain([b"["], self.one(events), [b"]"])

    def content(self, events: Events) -> Iterator[bytes]:
        return map(str.encode, self._limited(self._render(self.shown(events)), {}))

    def one(self, events: Events) -> Iterator[bytes]:
        """The root, with its children's content in its own."""
        events = self.shown(events)
        return self._object(next(events), events, None, {})

    def all(self, events: Events) -> Iterator[bytes]:
        """An array: the root, and then each embedded document in the order in which they end."""
        events = self.shown(without_wrappers(events))

        def write_child(names: str, ids: str, envelope: EnvelopeEvent) -> None:
            self._count += 1
            if self.lists_embedded:
                self.embedded.append(EnvelopeEvent(envelope.envelope, embedded_path=envelope.embedded_path))
            name = (envelope.envelope.origin.name or "").rpartition("/")[2] or f"embedded-{self._count}"
            names, ids = f"{names}/{name}", f"{ids}/{self._count}"
            place = {
                "X-TIKA:embedded_depth": [str(ids.count("/"))],
                "X-TIKA:embedded_id": [str(self._count)],
                "X-TIKA:embedded_id_path": [ids],
                "X-TIKA:embedded_resource_path": [names],
            }
            with self.draft() as own:
                for piece in self._object(envelope, events, partial(write_child, names, ids), place):
                    own.write(piece)
                if own.tell():
                    own.seek(0)
                    children.write(b",")
                    copyfileobj(own, children)

        with self.draft() as children:
            place, has_root = {"X-TIKA:embedded_depth": ["0"]}, False
            yield b"["
            for piece in self._object(next(events), events, partial(write_child, "", ""), place):
                has_root = True
                yield piece
            children.seek(0 if has_root else 1)  # past the first comma
            yield from iter(partial(children.read, _PIECE), b"")
            yield b"]"

    def shown(self, events: Events) -> Events:
        """Without the embedded documents that the settings leave out."""
        most = self.settings.max_embedded if self.settings.embedded else 0
        return events if most is None else first_children(events, most, reports_more=self.settings.embedded)

    def metadata(
        self, document: Document, added: Mapping[str, list[str]] = {}, is_embedded: bool = False
    ) -> TikaMetadata:
        """An object without its content."""
        own = tika_metadata(document, is_embedded, self.has_source_metadata and not is_embedded)
        record = {**({} if is_embedded else self.given), **own, **added}
        return filtered({self._key(key): values for key, values in record.items()}, self.settings.filters)

    def _key(self, key: str) -> str:
        return tika_4_key(key) if self.version == 4 else key

    def _object(
        self,
        envelope: DocumentEvent,
        events: Events,
        on_child: Callable[[EnvelopeEvent], None] | None,
        added: TikaMetadata,
    ) -> Iterator[bytes]:
        assert isinstance(envelope, EnvelopeEvent)
        is_embedded, filters = bool(envelope.embedded_path), self.settings.filters
        reader = DocumentReader(chain([envelope], events), on_child)
        if any(envelope.envelope.content_type in step.drop_types for step in filters):
            reader.finish()
            return
        pieces = self._limited(self._render(reader.events), added) if self._content_key else iter(())
        yield b"{"
        if first := next(filter(None, pieces), None):
            yield json.encode(self._content_key) + b":" + json.encode(first)[:-1]
            yield from (json.encode(piece)[1:-1] for piece in pieces)
            yield b'"'
        if self.version == 4:
            added["tk:content-handler-type"] = [self.settings.handler.upper()]
        record = self.metadata(reader.finish(), added, is_embedded)
        record.pop(self._content_key or "", None)
        yield b"," * bool(first and record) + json.encode(as_object(record))[1:]

    def _limited(self, pieces: Iterator[str], record: TikaMetadata) -> Iterator[str]:
        """All documents of a file share the limit."""
        for piece in pieces:
            if self._characters_left is not None:
                if len(piece) > self._characters_left:
                    record["X-TIKA:EXCEPTION:write_limit_reached"] = ["true"]
                    self.loss = f"the content was cut after {self.settings.write_limit:,} characters (writeLimit)"
                    piece = piece[: self._characters_left]
                self._characters_left -= len(piece)
            yield piece


def render_tika(events: Iterable[DocumentEvent]) -> Iterator[str]:
    return iterdecode(RecordWriter(TikaSettings()).all(iter(events)), "utf-8")


def decoded(array: bytes) -> list[TikaMetadata]:
    """The objects that a writer gave."""
    objects = json.decode(array, type=list[dict[str, str | list[str]]])
    return [{key: [value] if isinstance(value, str) else value for key, value in own.items()} for own in objects]
