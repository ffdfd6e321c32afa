"""Turns a file's events into records: one for each of its documents and chunks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import asdict, replace

from pipes_core.config import simplified
from pipes_core.connectors import Task
from pipes_core.model.document import Document, fold
from pipes_core.model.events import BlockEvent, DocumentEvent, EnvelopeEvent, Extra, StatusEvent, document_id
from pipes_core.model.status import Reason, Status, StatusCode
from pipes_core.model.views.markdown import render_markdown
from pipes_core.model.views.text import render_text
from pipes_core.records.chunks import Chunker
from pipes_core.records.facts import DocumentFacts, file_facts
from pipes_core.records.fields import CHUNK_COUNT, FIELDS, FILE_FIELDS, IN_EXTRA, FieldType, Record, RecordKind
from pipes_core.records.settings import ChunkSettings, RecordSettings

Sink = Callable[[RecordKind, Record], None]

_INTEGERS = [name for name, kind in FIELDS["documents"].items() if kind == "integer"]
_INT64 = range(-(1 << 63), 1 << 63)
# At four bytes each, this stays under the gigabyte that SQLite and PostgreSQL allow a row.
_LONGEST_TEXT = 200_000_000
_CUT = Status(
    StatusCode.PARTIAL, Reason.LIMIT, f"a text was stored only up to {_LONGEST_TEXT:,} characters; use `format: chunks`"
)


class Claim(NamedTuple):
    """Picks one file's records. It takes both fields: jobs may share a key, and a URI may pass to another key."""

    root: str
    key: str


class Flattener:
    """Safe from several threads. It holds the text of the open documents, and with the format `chunks` no text."""

    def __init__(
        self, format: str, chunks: ChunkSettings | None, records: RecordSettings, page_marks: bool = False
    ) -> None:
        self._records = records
        self._chunks = chunks or (ChunkSettings() if format == "chunks" else None)
        self._names = {kind: {field: records.name(field) for field in records.chosen(kind)} for kind in FIELDS}
        self._has_text = format != "chunks" and "text" in self._names["documents"]
        self._render = partial(render_markdown, page_marks=page_marks) if format == "markdown" else render_text
        self._lifted = {field: _entry(field) for field in records.rename if field.startswith(IN_EXTRA)}
        # Whatever goes by the name of a file's fact comes from the source alone.
        self._given_only = [field for field in self._lifted if records.name(field).lower() in FILE_FIELDS]
        self._kept_extra = set() if "extra" in records.keep else _entries(records.keep)
        self._dropped_extra = _entries((*records.drop, *records.rename))
        self.kinds: tuple[RecordKind, ...] = ("chunks", "documents") if self._chunks else ("documents",)

    def schema(self, kind: RecordKind) -> dict[str, FieldType]:
        """The type of each field that is written, by its name in the output."""
        schema = {name: FIELDS[kind].get(field, "words") for field, name in self._names[kind].items()}
        schema |= dict.fromkeys(self._records.constants, "word")
        if self._chunks and kind == "documents":
            schema[CHUNK_COUNT] = "integer"
        return schema

    def flatten(self, task: Task, events: Iterator[DocumentEvent], sink: Sink) -> str | None:
        """A document's record comes at its end, so the root's is the last of all. Gives a message if text is lost.

        `sink` gets every field under its own name, and passes the record to `shaped` before storing it.
        """
        chunk_count, loss = 0, None
        of_file, of_documents = file_facts(task), DocumentFacts()

        def chunking(stream: Iterator[DocumentEvent], chunker: Chunker) -> Iterator[DocumentEvent]:
            nonlocal chunk_count
            for event in stream:
                for chunk in chunker.feed(event):
                    owner = chunk.root_id if self._records.merge_embedded else chunk.document_id
                    fields = asdict(chunk) | of_documents.by_id[chunk.document_id] | of_file | {"document_id": owner}
                    sink("chunks", self._completed(task, fields, task.extra or {}))
                    chunk_count += 1
                yield event

        def put(fields: Record, is_root: bool) -> None:
            nonlocal loss
            if fields["message"] == _CUT.message:
                loss = _CUT.message
            # What the source says of a file, such as who may read it, holds for attachments too, whatever they say.
            given = task.extra or {}
            own = {name: values for name, values in fields["extra"].items() if name not in given}
            record = self._completed(task, fields | of_documents.by_id[fields["id"]] | of_file, own | given)
            if self._chunks:
                record[CHUNK_COUNT] = chunk_count if is_root else None
            sink("documents", record)

        stream = of_documents.watch(_identified(events, task))
        stream = chunking(stream, Chunker(self._chunks)) if self._chunks else stream
        put(self._document(next(stream), stream, (), partial(put, is_root=False)), is_root=True)
        return loss

    def shaped(self, kind: RecordKind, fields: Record) -> Record:
        """The record as the `records` settings want it: the chosen fields, renamed, and the constants."""
        record = {name: fields[field] for field, name in self._names[kind].items()} | self._records.constants
        if CHUNK_COUNT in fields:
            record[CHUNK_COUNT] = fields[CHUNK_COUNT]
        return record

    def _document(
        self,
        opening: DocumentEvent,
        stream: Iterator[DocumentEvent],
        ancestors: tuple[str, ...],
        put_embedded: Callable[[Record], None],
    ) -> Record:
        assert isinstance(opening, EnvelopeEvent)
        lineage = (*ancestors, opening.envelope.id or "")
        facts: list[DocumentEvent] = [opening]

        def blocks() -> Iterator[DocumentEvent]:
            for event in stream:
                if type(event) is BlockEvent:
                    if self._has_text:
                        yield event
                elif event.embedded_path == opening.embedded_path:
                    facts.append(event)
                    if type(event) is StatusEvent:
                        return
                elif not self._records.merge_embedded:
                    put_embedded(self._document(event, stream, lineage, put_embedded))

        text, is_cut = _joined(self._render(blocks()))
        document = fold(facts)
        if is_cut:
            document = replace(document, status=replace(_CUT, embedded_reasons=document.status.embedded_reasons))
        return _facts(document) | {
            "parent_id": ancestors[-1] if ancestors else None,
            "root_id": lineage[0],
            "embedded_path": opening.embedded_path,
            "text": text if self._has_text else None,
        }

    def _completed(self, task: Task, fields: Record, extra: Extra) -> Record:
        fields["key"], fields["uri"] = task.key, task.uri
        if self._kept_extra or self._dropped_extra:
            # Of names that differ only in spelling the last wins, and the source's come last.
            entries = {simplified(name): values for name, values in extra.items()}
            fields |= {field: list(map(str, entries.get(name, ()))) for field, name in self._lifted.items()}
            given = {simplified(name) for name in task.extra or ()}
            fields |= {field: [] for field in self._given_only if self._lifted[field] not in given}
            extra = {name: values for name, values in extra.items() if self._keeps(simplified(name))}
        fields["extra"] = extra
        return fields

    def _keeps(self, entry: str) -> bool:
        return entry not in self._dropped_extra and (entry in self._kept_extra or not self._kept_extra)


def root_id(task: Task) -> str:
    return document_id(task.uri or task.key)


def former_roots(tasks: Iterable[Task]) -> list[Claim]:
    """The records that these files have under their former URIs."""
    return [Claim(document_id(uri), task.key) for task in tasks for uri in task.former_uris]


def all_roots(tasks: Sequence[Task]) -> list[Claim]:
    return [Claim(root_id(task), task.key) for task in tasks] + former_roots(tasks)


def _joined(pieces: Iterator[str]) -> tuple[str, bool]:
    """The text, and whether it had to be cut."""
    kept, room = [], _LONGEST_TEXT
    for piece in pieces:
        if room > 0:
            kept.append(piece[:room])
        room -= len(piece)
    return "".join(kept), room < 0


def _facts(document: Document) -> Record:
    status = document.status
    fields = asdict(document.origin) | asdict(document.metadata)
    for name in _INTEGERS:  # no output has a wider type, and only a false header needs one
        if fields[name] is not None and fields[name] not in _INT64:
            fields[name] = None
    return fields | {
        "id": document.id,
        "content_type": document.content_type,
        "status": status.code,
        "reason": status.reason,
        "message": status.message,
        "extra": document.extra,
        "extensions": document.extensions,
    }


def _identified(events: Iterator[DocumentEvent], task: Task) -> Iterator[DocumentEvent]:
    """Sets each document's id from the task: bytes have no id, and a later deletion knows only the task."""
    for event in events:
        if type(event) is EnvelopeEvent:
            identity = document_id(task.uri or task.key, event.embedded_path)
            event = replace(event, envelope=replace(event.envelope, id=identity))
        yield event


def _entries(fields: tuple[str, ...]) -> set[str]:
    return {_entry(field) for field in fields if field.startswith(IN_EXTRA)}


def _entry(field: str) -> str:
    """The entry's name without case or separators, so that `drop` and `rename` match any spelling of a column."""
    return simplified(field.removeprefix(IN_EXTRA))
