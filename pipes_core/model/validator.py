"""Checks every event stream. It does no I/O.

The rules:
- Every event belongs to the innermost open document.
- A child's envelope comes right after its embedded-reference block, and nowhere else.
- Rows follow a table, and spans lie inside their text.
- `seq`, ids, URIs and names are set here, whatever the sender wrote.
- The final status code is set here too. It follows from the reason and from what came before it.
- A status counts the reasons that embedded documents ended with.
"""

import re
from collections import Counter

from msgspec.structs import replace

from pipes_core.errors import ProtocolError
from pipes_core.model.blocks import Block, Cell, EmbeddedReference, Table, TableRows, TextBlock
from pipes_core.model.events import (
    UNKNOWN_TYPE,
    BlockEvent,
    DocumentEvent,
    EmbeddedPath,
    Envelope,
    EnvelopeEvent,
    Origin,
    StatusEvent,
    document_id,
)
from pipes_core.model.status import HARMLESS_REASONS, Reason, Status, StatusCode, failure, one_line, printable_lines

_MEDIA_TYPE = re.compile(r"[\w!#$&^.+-]{1,127}/[\w!#$&^.+-]{1,127}(;[ -~]{0,255})?", re.ASCII)
# These lose nothing, or only repeat what a deeper document said.
_UNCOUNTED_REASONS = frozenset({Reason.EMPTY, Reason.EMBEDDED})


class _Open:
    def __init__(self, path: EmbeddedPath) -> None:
        self.path = path
        self.has_blocks = self.has_table = False
        self.children = self.damaged_children = 0
        self.unfetched_child: Status | None = None
        self.embedded_reasons: Counter[Reason] | None = None


class Validator:
    def __init__(self, origin: Origin) -> None:
        self._uri = origin.uri
        self._open: list[_Open] = []
        self._announced: tuple[EmbeddedPath, Origin] | None = ((), origin)
        self._seq = 0
        self.embedded_count = 0
        self.root_status: Status | None = None

    @property
    def finished(self) -> bool:
        return not self._open and self._announced is None

    @property
    def innermost(self) -> EmbeddedPath:
        """The document being read, which may be announced and not yet open."""
        return self._announced[0] if self._announced else self._open[-1].path

    @property
    def announced(self) -> EmbeddedPath | None:
        """The document whose envelope must come next, if one must."""
        return self._announced[0] if self._announced else None

    def accept(self, event: DocumentEvent) -> DocumentEvent:
        """Check and complete the next event, or raise ProtocolError and change nothing."""
        if self._announced:
            self._begin(event, *self._announced)
        elif not self._open:
            raise ProtocolError("an event follows the root's status")
        else:
            self._continue(event, self._open[-1])
        event.seq = self._seq
        self._seq += 1
        return event

    def close_innermost(self, status: Status) -> list[DocumentEvent]:
        """Make the events that end the document being read, for a sender that no longer can."""
        path = self.innermost
        events: list[DocumentEvent] = []
        if self._announced:
            events.append(EnvelopeEvent(Envelope(UNKNOWN_TYPE), embedded_path=path))
        events.append(StatusEvent(status, embedded_path=path))
        return [self.accept(event) for event in events]

    def close(self, status: Status) -> list[DocumentEvent]:
        """Make the events that end every open document."""
        events: list[DocumentEvent] = []
        while not self.finished:
            events += self.close_innermost(status)
        return events

    def _begin(self, event: DocumentEvent, path: EmbeddedPath, origin: Origin) -> None:
        if type(event) is not EnvelopeEvent or event.embedded_path != path:
            raise ProtocolError(f"the envelope of {list(path)} is missing")
        if not _MEDIA_TYPE.fullmatch(event.envelope.content_type):
            raise ProtocolError("an envelope's content type is not a media type")
        identity = document_id(self._uri, path) if self._uri else None
        event.envelope = Envelope(event.envelope.content_type, origin, identity)
        self._announced = None
        self._open.append(_Open(path))

    def _continue(self, event: DocumentEvent, document: _Open) -> None:
        if event.embedded_path != document.path:
            raise ProtocolError(f"an event for {list(event.embedded_path)[:40]} came inside {list(document.path)}")
        if type(event) is BlockEvent:
            self._add(event.block, document)
        elif type(event) is StatusEvent:
            self._end(event, document)
        elif type(event) is EnvelopeEvent:
            raise ProtocolError("an envelope came without an embedded reference")

    def _add(self, block: Block, document: _Open) -> None:
        if isinstance(block, TextBlock):
            if block.spans:
                _check_spans(block)
        elif type(block) is TableRows:
            if not document.has_table:
                raise ProtocolError("rows came before any table")
            for cell in [cell for row in block.rows for cell in row if type(cell) is Cell]:
                _check_spans(cell)
        elif type(block) is Table:
            document.has_table = True
        elif type(block) is EmbeddedReference:
            self._announced = ((*document.path, document.children), Origin(name=block.name))
            document.children += 1
            self.embedded_count += 1
        document.has_blocks = True

    def _end(self, event: StatusEvent, document: _Open) -> None:
        # A child that could not be fetched fails its parents too, so that the whole file is tried again.
        event.status = _settled(document.unfetched_child or event.status, document)
        self._open.pop()
        if self._open:
            _note_child(self._open[-1], event.status)
        else:
            self.root_status = event.status


def _note_child(parent: _Open, status: Status) -> None:
    if status.code is not StatusCode.SUCCESS:
        parent.damaged_children += 1
        if status.reason is Reason.FETCH_ERROR:
            parent.unfetched_child = failure(Reason.FETCH_ERROR, status.message or "")
    own = status.reason if status.reason not in _UNCOUNTED_REASONS else None
    if own or status.embedded_reasons:
        counts = parent.embedded_reasons = parent.embedded_reasons or Counter()
        counts.update(status.embedded_reasons)
        if own:
            counts[own] += 1


def _check_spans(holder: TextBlock | Cell) -> None:
    length = len(holder.text)
    for span in holder.spans:
        if not 0 <= span.start < span.end <= length:
            raise ProtocolError(f"the span {span.start}:{span.end} lies outside a text of {length} characters")


def _settled(status: Status, document: _Open) -> Status:
    plain_success = Status(StatusCode.SUCCESS, None, None, status.size, status.sha256, status.spool)
    if status == plain_success and not (document.damaged_children or document.embedded_reasons):
        return status
    code, reason, message = StatusCode.SUCCESS, status.reason, status.message and one_line(status.message)
    if reason not in HARMLESS_REASONS or (reason is Reason.NEEDS_OCR and status.code is not StatusCode.SUCCESS):
        usable = document.has_blocks and reason not in (Reason.FETCH_ERROR, Reason.EMIT_ERROR)
        code = StatusCode.PARTIAL if usable else StatusCode.FAILED
    elif status.code is not StatusCode.SUCCESS:
        raise ProtocolError(f"a {status.code} status gives no reason for the loss")
    elif document.damaged_children:
        code, reason = StatusCode.PARTIAL, Reason.EMBEDDED
        message = f"{document.damaged_children} of {document.children} embedded documents could not be read whole"
    counts = dict(sorted(document.embedded_reasons.items())) if document.embedded_reasons else None
    traceback = printable_lines(status.traceback) if status.traceback and reason is Reason.INTERNAL_ERROR else None
    return replace(status, code=code, reason=reason, message=message, embedded_reasons=counts, traceback=traceback)
