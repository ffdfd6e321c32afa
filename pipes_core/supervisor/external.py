"""A parse in which external parsers take part.

Workers have no sockets. Before a document's envelope, the worker hands over its bytes and names the parsers that want
them; the calls start at the envelope, and the document's status waits for their end. The worker's stream is valid by
itself, and a second validator numbers and settles the merged one.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from msgspec.structs import replace

from pipes_core.errors import ProtocolError
from pipes_core.model.events import DocumentEvent, EmbeddedPath, EnvelopeEvent, StatusEvent
from pipes_core.model.frames import Content
from pipes_core.model.status import HARMLESS_REASONS, Reason, Status, StatusCode, failure
from pipes_core.model.validator import Validator
from pipes_core.rpc.answer import Answer
from pipes_core.rpc.client import Exchange, channel
from pipes_core.rpc.generated.external_pb2 import ParseStreamRequest
from pipes_core.rpc.queue import MessageQueue
from pipes_core.settings import ParseSettings
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.parse import Batches, Parse, ParseOptions
from pipes_core.supervisor.pool import WorkerPool

_TICK = 0.1
_LARGEST_BATCH = 256
# The most batches of events, or documents handed over, that may wait for a slow external parser.
_MOST_AHEAD = 16
# Room in a frame for the path and the number that a service's event gains here.
_HEADROOM = 2048


@dataclass(slots=True)
class _Handover:
    pieces: dict[str, MessageQueue] = field(default_factory=dict)
    size: int = 0
    is_complete: bool = False


class _Handovers(dict[EmbeddedPath, _Handover]):
    """The bytes of documents whose envelope is still to come."""

    def __init__(self, parsers: Iterable[str]) -> None:
        self._parsers = set(parsers)

    def add(self, frame: Content) -> None:
        if not self._parsers.issuperset(frame.parsers):
            raise ProtocolError("bytes came that nobody asked for")
        handover = self.setdefault(frame.embedded_path, _Handover())
        for name in frame.parsers:
            if name not in handover.pieces:
                handover.pieces[name] = MessageQueue()
            handover.pieces[name].put([frame.data] if frame.data else [])
        handover.size += len(frame.data)
        handover.is_complete = not frame.data

    def drop(self, path: EmbeddedPath) -> None:
        for pieces in self.pop(path).pieces.values():
            pieces.close()


class ExternalParse:
    def __init__(
        self, pool: WorkerPool, settings: ParseSettings, source: Input, options: ParseOptions, owner: object
    ) -> None:
        self._settings = options.settings or settings
        self._limits = self._settings.limits
        self._in_memory = options.in_memory
        self._on_waiting = options.on_waiting
        self._cancelled = False
        self._handovers = _Handovers(self._settings.external_parsers)
        self._own = Parse(pool, settings, source, options, owner, self._handovers.add)
        self._own_batches = self._own.batches()
        self._ahead: deque[list[DocumentEvent]] = deque()
        self._is_read = False
        self._merged = Validator(self._own.origin)
        self._answers: dict[EmbeddedPath, list[Answer]] = {}
        self._wake_up = threading.Event()
        self._answered = Counter[str]()
        self._waited = 0.0
        self._outage: str | None = None

    @staticmethod
    def check(settings: ParseSettings) -> None:
        """Raises ConfigError, before any document is charged with it."""
        for parser in settings.external_parsers.values():
            channel(parser, settings.limits.frame - _HEADROOM)

    @property
    def seconds(self) -> float:
        return self._own.seconds

    @property
    def lost_workers(self) -> int:
        return self._own.lost_workers

    @property
    def root_status(self) -> Status | None:
        return self._merged.root_status

    def cancel(self) -> None:
        self._cancelled = True
        self._own.cancel()

    def batches(self) -> Batches:
        events: list[DocumentEvent] = []
        try:
            while (batch := self._ahead.popleft() if self._ahead else next(self._own_batches, None)) is not None:
                for event in batch:
                    if self._must_wait(event):
                        yield from filter(None, [events])
                        events = []
                        yield from self._await_answers(event.embedded_path)
                        if self._cancelled:
                            return
                    events.append(self._merge(event))
                yield from filter(None, [events])
                events = []
                if self._answers:
                    yield from self._arrived(next(reversed(self._answers)))
        except ProtocolError as error:  # the worker parsed a document that it had handed over
            yield events + self._merged.close(failure(Reason.PROTOCOL_ERROR, f"the worker's events clash: {error}"))
        finally:
            self._own_batches.close()
            for path in list(self._handovers):
                self._handovers.drop(path)
            for answer in chain.from_iterable(self._answers.values()):
                answer.exchange.close()

    def _must_wait(self, event: DocumentEvent) -> bool:
        """A status waits for every answer. In a replaced document all events do, since its answer may open children."""
        answers = self._answers.get(event.embedded_path)
        return bool(answers and (type(event) is StatusEvent or any(answer.replaces for answer in answers)))

    def _merge(self, event: DocumentEvent) -> DocumentEvent:
        if type(event) is StatusEvent:
            # Whether a child was damaged is decided anew, now that the services have answered.
            if event.status.reason is Reason.EMBEDDED:
                event.status = replace(event.status, code=StatusCode.SUCCESS, reason=None, message=None)
            for answer in self._answers.pop(event.embedded_path, ()):
                self._answered[answer.name] += answer.exchange.received
                event.status = _combined(event.status, answer)
                if answer.status and answer.status.reason is Reason.UNAVAILABLE:
                    self._outage = event.status.message
            if self._outage and not event.embedded_path and event.status.reason is not Reason.FETCH_ERROR:
                event.status = _with_outage(event.status, self._outage)
        event = self._merged.accept(event)
        if type(event) is EnvelopeEvent and event.embedded_path in self._handovers:
            self._start_calls(event)
        return event

    def _start_calls(self, event: EnvelopeEvent) -> None:
        path, limits = event.embedded_path, self._limits
        if not self._handovers[path].is_complete:  # the worker's status says why
            self._handovers.drop(path)
            return
        handover = self._handovers.pop(path)
        header = ParseStreamRequest.Header(
            content_type=event.envelope.content_type, name=event.envelope.origin.name, size=handover.size
        )
        allowance = self._own.inflation_budget
        allowance = min(allowance, limits.document) if self._in_memory else allowance
        room = replace(limits, embedded_count=limits.embedded_count - self._merged.embedded_count)
        for name, pieces in handover.pieces.items():
            parser = self._settings.external_parsers[name]
            exchange = Exchange(pieces, self._wake_up)
            self._answers.setdefault(path, []).append(Answer(name, exchange, path, parser.mode == "replace", room))
            seconds = max(0.0, min(parser.timeout, limits.timeout - self._waited))
            bytes_left = max(0, allowance - self._answered[name])
            exchange.start(channel(parser, limits.frame - _HEADROOM), header, parser.token, seconds, bytes_left)

    def _await_answers(self, path: EmbeddedPath) -> Batches:
        while not self._cancelled:
            self._wake_up.clear()
            yield from self._arrived(path)
            if all(answer.status for answer in self._answers[path]):
                return
            started = time.monotonic()
            if self._waited < _TICK or self._is_read or max(len(self._ahead), len(self._handovers)) >= _MOST_AHEAD:
                self._wake_up.wait(_TICK)
            else:
                self._read_ahead()
            self._waited += time.monotonic() - started

    def _read_ahead(self) -> None:
        """A worker goes back to the pool only when all that it wrote has been read."""
        if batch := next(self._own_batches, None):
            self._ahead.append(batch)
        elif batch is None:
            self._is_read = True
            if self._on_waiting:
                self._on_waiting()

    def _arrived(self, path: EmbeddedPath) -> Batches:
        for answer in self._answers.get(path, ()):
            is_child_open = self._merged.innermost != path
            if is_child_open and not answer.replaces:
                continue
            events = map(self._merged.accept, answer.arrived())
            while not self._cancelled and (batch := list(islice(events, _LARGEST_BATCH))):
                yield batch


def _with_outage(root: Status, outage: str) -> Status:
    """`unavailable` replaces the root's other reasons, because a job retries a file by the root's reason."""
    own = root.message if root.reason not in HARMLESS_REASONS and root.message != outage else None
    message = f"{own}; {outage}" if own else outage
    return replace(root, code=StatusCode.FAILED, reason=Reason.UNAVAILABLE, message=message)


def _combined(status: Status, answer: Answer) -> Status:
    """The first loss gives the reason, and each is named in the message."""
    theirs = answer.status
    assert theirs
    if theirs.reason in HARMLESS_REASONS or (answer.replaces and theirs.reason is Reason.EMBEDDED):
        takes_theirs = answer.replaces and status.reason is None and theirs.reason in HARMLESS_REASONS
        return replace(status, reason=theirs.reason, message=theirs.message) if takes_theirs else status
    message = f"the external parser {answer.name}: {theirs.message or theirs.reason}"
    if status.reason in HARMLESS_REASONS:
        return replace(status, code=StatusCode.FAILED, reason=theirs.reason, message=message)
    return replace(status, message=f"{status.message}; {message}")
