"""Takes one document through a worker to the emitters' staging."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Protocol, cast, get_args

from msgspec import structs

from docpipes.delivery.findings import Findings
from docpipes.delivery.outcome import Code, Outcome
from docpipes.delivery.unpacking import Unpacker
from pipes_core.connectors import Emitter, Problem, Task
from pipes_core.errors import ArchivedError, RejectedError, ServiceError
from pipes_core.model.events import DocumentEvent, EnvelopeEvent, StatusEvent
from pipes_core.model.frames import FrameDecoder, encode_frame
from pipes_core.model.status import Reason, StatusCode, one_line
from pipes_core.settings import GIB, MIB, Wanted
from pipes_core.supervisor.input import Content, Input
from pipes_core.supervisor.parse import ParseOptions, WorkerCrashedError
from pipes_core.supervisor.streams import EventStream
from pipes_core.supervisor.transport import FILE_CHANGED

# A worker may die of what an earlier document did to it, so only a second death, in a fresh one, counts.
_FIRST_TRY = ParseOptions(live=False, raise_on_crash=True)
_LAST_TRY = ParseOptions(live=False, fresh_worker=True)
_WANTED = get_args(Wanted)


class SourceDownError(ServiceError):
    """It is the source that cannot be used, and not a destination."""


class Streamer(Protocol):
    def stream(self, source: Input, /, *, options: ParseOptions) -> EventStream: ...


class Staging:
    """One document on its way to the emitters. `stream` is its first try, which may be parsed in a batch."""

    def __init__(
        self,
        emitters: Sequence[Emitter],
        streamer: Streamer,
        task: Task,
        source: Input,
        on_ocr: Callable[[], object] | None = None,
    ) -> None:
        self._on_ocr = on_ocr
        self._emitters = emitters
        self.streamer = streamer
        # What a fetcher adds holds for attachments and chunks too.
        self._task = task if source.extra in (task.extra, None) else structs.replace(task, extra=source.extra)
        self._outages: list[ServiceError | ArchivedError] = []
        if callable(source.content):
            source = replace(source, content=partial(_opened, source.content, self._outages))
        self._source = source
        self._attempts = 0
        self._start(_FIRST_TRY if source.is_repeatable else _LAST_TRY)

    def finish(self) -> Outcome:
        """If the outcome `is_staged`, every emitter waits for a commit; otherwise none does."""
        outcome, lost = None, 0
        with suppress(WorkerCrashedError):
            outcome = self._stage()
        if outcome is None or (outcome.message == FILE_CHANGED and self._source.is_repeatable):
            lost = self.stream.parse.lost_workers
            self._start(_LAST_TRY)
            outcome = self._stage()
        if lost := lost + self.stream.parse.lost_workers:
            outcome = structs.replace(outcome, lost_workers=lost)
        for outage in self._outages:
            if not isinstance(outage, ArchivedError):
                raise SourceDownError(str(outage)) from outage
            return structs.replace(outcome, code=Code.SKIPPED, reason=Problem.ARCHIVED.value, attempts=0)
        return outcome

    def _start(self, options: ParseOptions) -> None:
        unpacking = [emitter for emitter in self._emitters if getattr(emitter, "unpack", False)]
        self._unpacker = Unpacker(self._task, unpacking) if unpacking else None
        unpack = self._unpacker.receive if self._unpacker else None
        wishes: list[Wanted] = [getattr(emitter, "wanted", "everything") for emitter in self._emitters]
        options = replace(options, unpack=unpack, wanted=max(wishes, key=_WANTED.index), on_ocr=self._on_ocr)
        self.stream = self.streamer.stream(self._source, options=options)
        self._attempts += 1

    def _stage(self) -> Outcome:
        task, ends = self._task, _Ends()
        outcome = None
        try:
            with self.stream:
                events = chain.from_iterable(map(ends.note, self.stream.batches()))
                loss = self._write(task, self._unpacker.watch(events) if self._unpacker else events)
            outcome = ends.outcome(task, self._attempts, self.stream.seconds, loss)
        except RejectedError as error:
            outcome = Outcome(task.key, Code.FAILED, Reason.EMIT_ERROR, one_line(str(error)), attempts=self._attempts)
        finally:
            if not (outcome and outcome.is_staged):
                for emitter in self._emitters:
                    emitter.abort(task)
        return outcome

    def _write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        if len(self._emitters) == 1:
            loss = self._emitters[0].write(task, events)
            for _ in events:  # an emitter may need only the first
                pass
            return loss
        with SpooledTemporaryFile(4 * MIB) as recording:
            for frame in map(encode_frame, events):
                recording.write(frame)
            losses = [emitter.write(task, _replayed(recording)) for emitter in self._emitters]
        return next(filter(None, losses), None)


class _Ends:
    """Picks a root's envelope and status out of its batches, and the findings between them."""

    def __init__(self) -> None:
        self._first: DocumentEvent | None = None
        self._last: DocumentEvent | None = None
        self._findings = Findings()

    def note(self, batch: list[DocumentEvent]) -> list[DocumentEvent]:
        self._first, self._last = self._first or batch[0], batch[-1]
        self._findings.note(batch)
        return batch

    def outcome(self, task: Task, attempts: int, seconds: float, loss: str | None) -> Outcome:
        assert isinstance(self._first, EnvelopeEvent)
        assert isinstance(self._last, StatusEvent)
        status = self._last.status
        if loss and status.code is StatusCode.SUCCESS:
            status = structs.replace(status, code=StatusCode.PARTIAL, reason=Reason.LIMIT, message=loss)
        return Outcome(
            task.key,
            Code.SKIPPED if status.reason is Reason.EXCLUDED_TYPE else Code(status.code),
            status.reason and status.reason.value,
            status.message,
            None if status.reason is Reason.FETCH_ERROR else self._first.envelope.content_type,
            task.size if status.size is None else status.size,
            seconds,
            attempts,
            is_staged=status.reason not in (Reason.FETCH_ERROR, Reason.EXCLUDED_TYPE),
            sha256=status.sha256 and status.sha256[:64],
            embedded_reasons={why.value: n for why, n in (status.embedded_reasons or {}).items()} or None,
            embedded_problems=self._findings.problems,
            has_text=self._findings.has_text,
        )


def _opened(open_content: Callable[[], Content], outages: list[ServiceError | ArchivedError]) -> Content:
    """The supervisor charges every failure to the document, but a dead service must stop its source."""
    outages.clear()  # only the latest try counts
    try:
        return open_content()
    except (ServiceError, ArchivedError) as error:
        outages.append(error)
        raise


def _replayed(recording: IO[bytes]) -> Iterator[DocumentEvent]:
    decoder = FrameDecoder(2 * GIB)
    recording.seek(0)
    while data := recording.read(MIB // 4):
        yield from cast("Iterator[DocumentEvent]", decoder.feed(data))
