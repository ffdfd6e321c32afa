"""Parses one document, in one worker or in several after restarts. It always gives a valid stream."""

import threading
import time
from _thread import LockType
from collections.abc import Callable, Generator
from dataclasses import dataclass

from msgspec.structs import replace

from pipes_core.model.events import DocumentEvent, EmbeddedPath, StatusEvent
from pipes_core.model.frames import Content, FrameDecoder
from pipes_core.model.status import Reason, Status, failure, one_line
from pipes_core.settings import ParseSettings, Wanted
from pipes_core.supervisor.frame_checker import FrameChecker, Stop, violation
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.messages import Drawing, Request
from pipes_core.supervisor.pool import WorkerGroup, WorkerPool
from pipes_core.supervisor.sharing import Sharing
from pipes_core.supervisor.transport import FetchError, Transport
from pipes_core.supervisor.worker import Worker

_TICK = 0.1
# The most that one wait counts as parse time. A longer one means that we were suspended, as by Ctrl-Z.
_LONGEST_STEP = 1.0
# A container that ends sooner is not worth starting other workers for.
_SHARE_AFTER = 0.1

Batches = Generator[list[DocumentEvent], None, None]


class WorkerCrashedError(Exception):
    """Raised when a worker crashes or is killed from outside, for a caller that asked to try the document again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ParseOptions:
    """What may differ from one document to the next."""

    parse_as: str | None = None
    """Skip detection and call this type's parser directly."""
    settings: ParseSettings | None = None
    """Other passwords, limits, OCR, `omit` or `detect_only` than the supervisor's. The rest is fixed at boot."""
    unpack: Callable[[EmbeddedPath, bytes], None] | None = None
    """Gets each embedded document's bytes in pieces, the last one empty, before that document's envelope."""
    wanted: Wanted = "everything"
    """With `text` or `chunks`, the worker may leave out what those outputs do not use, such as pictures' hashes."""
    in_memory: bool = False
    """The events will be folded, so `limits.document` applies."""
    live: bool = True
    """Wake for every event. Otherwise they come in groups, up to a tenth of a second late, for less work."""
    fresh_worker: bool = False
    group: WorkerGroup | None = None
    """From `Supervisor.group`: it may share a worker with the group's other documents, whatever `isolation` says."""
    raise_on_crash: bool = False
    on_frames: Callable[[bytes], object] | None = None
    """Gets what workers send, unchecked, whatever is `wanted`. A document parsed in a batch gives it nothing."""
    on_ocr: Callable[[], object] | None = None
    """Called on the reader's thread as OCR starts on each page or picture. What it raises ends the stream."""
    on_waiting: Callable[[], object] | None = None
    """Called at most once, on the reader's thread, when the worker is done and only external parsers are left."""
    drawing: Drawing | None = None
    """For the server's `/v1/page`: give a picture of one page in place of a PDF's content."""


class Parse:
    """Borrows workers for one root, keeps its time limits, and goes on after a child that kills its worker."""

    def __init__(
        self,
        pool: WorkerPool,
        settings: ParseSettings,
        source: Input,
        options: ParseOptions,
        owner: object,
        hand_over: Callable[[Content], None] | None = None,
    ) -> None:
        """`hand_over` gets the bytes that are meant for external parsers.

        With it, each tick without events gives an empty batch, so that the caller can read those parsers' answers.
        """
        self._hand_over = hand_over
        self._owner = owner  # dropping a supervisor closes its pool, which must outlast this parse
        self._pool = pool
        self.settings = options.settings or settings
        self._limits = self.settings.limits
        self.group = options.group
        self._needs_own_worker = options.fresh_worker or (settings.isolation == "per-document" and not self.group)
        self._source = source
        self._options = options
        self._reset()
        self.origin = self.checker.origin
        self._resume_after: EmbeddedPath | None = None
        self._outside_kill: Status | None = None
        self._sharing: Sharing | None = None
        self._may_share = (settings.workers or 1) > 1
        self.shared_runs = 0
        """How many runs of children other workers have parsed for it."""
        self.seconds = 0.0
        self.lost_workers = 0
        self.batched_events: list[DocumentEvent] | None = None
        """All of its events, if it was parsed in a batch."""
        self._cancelled = False

    @property
    def inflation_budget(self) -> int:
        return self.checker.inflation_budget

    @property
    def root_status(self) -> Status | None:
        return self._validator.root_status

    @property
    def can_be_batched(self) -> bool:
        """It must be able to start over, and need nothing but its events."""
        return self._source.is_repeatable and not (self._options.unpack or self._needs_own_worker or self._cancelled)

    def leave_batch(self) -> None:
        self.transport.close()
        if self.batched_events is None:
            self._reset()

    def cancel(self) -> None:
        """Safe from any thread. The stream ends, with no status, within a tick."""
        self._cancelled = True

    def batches(self) -> Batches:
        if self.batched_events:
            yield self.batched_events
            return
        try:
            restarts = 0
            while not (self._validator.finished or self._cancelled):
                self.transport.prepare()
                yield from self._attempt(may_restart=restarts < self._limits.restarts)
                restarts += 1
        except FetchError as error:
            yield self._validator.close(failure(Reason.FETCH_ERROR, str(error)))
        finally:
            self.transport.close()

    def request(self, in_batch: bool = False) -> Request:
        options, source = self._options, self._source
        is_passed_on = options.unpack or self._hand_over or (options.on_frames and not in_batch)
        return Request(
            source.readable_name,
            source.readable_type,
            options.parse_as,
            options.settings and options.settings.for_workers(),
            bool(options.unpack),
            self._resume_after,
            options.drawing,
            "everything" if is_passed_on else options.wanted,
        )

    def _reset(self) -> None:
        options = self._options
        self.transport = Transport(self._source, self.settings.spooling_strategy.threshold)
        self.checker = FrameChecker(self.transport, self._limits, options.in_memory, options.unpack, self._hand_over)
        self._validator = self.checker.validator

    def _attempt(self, may_restart: bool) -> Batches:
        """The worker goes back to the pool before the last batch is yielded, so it never waits for that consumer."""
        lease, seconds_before, runs_before = threading.Lock(), self.seconds, self.shared_runs
        try:
            with lease:
                fresh = self._options.fresh_worker or self._resume_after is not None
                worker = self._pool.lend(lease, fresh, self.group)
                self._start(worker)
                events, stop = yield from self._follow(worker, lease)
                self._stop_sharing()
                if stop:
                    events += self._close(worker, stop, may_restart)
                elif self.shared_runs > runs_before:
                    worker.kill()  # the last status may be another worker's forgery, and this one still at work
                elif not (self._cancelled or worker.is_worn(self.seconds - seconds_before)):
                    self._pool.give_back(worker)
        finally:
            self._pool.reclaim(lease)
            self._stop_sharing()
        if events:
            if self._outside_kill and type(last := events[-1]) is StatusEvent and not last.embedded_path:
                last.status = _after_outside_kill(last.status, self._outside_kill)
            yield events

    def _start(self, worker: Worker) -> None:
        options, request = self._options, self.request()
        if self._may_share:
            request = replace(request, share_after=_SHARE_AFTER)
        live = self._hand_over is not None or (options.live and not options.in_memory)
        self.transport.hand_over(lambda descriptor: worker.start([request], [descriptor], live, self.transport))

    def _follow(
        self, worker: Worker, lease: LockType
    ) -> Generator[list[DocumentEvent], None, tuple[list[DocumentEvent], Stop | None]]:
        """Yield events as they come. Return the last ones, and why the worker was stopped if it was."""
        decoder = FrameDecoder(self._limits.frame)
        silence = 0.0
        killed_for: Stop | None = None
        while not self._cancelled:
            started = time.monotonic()
            was_stalled = self.transport.is_stalled
            data = self._receive(worker, lease)
            if data == b"":
                return [], killed_for or Stop(self._death(worker))
            if data and self._options.on_frames:
                self._options.on_frames(data)
            events: list[DocumentEvent] = []
            ocr_pages = self.checker.ocr_pages
            if data and (stop := self.checker.accept(decoder.feed(data), len(data), events)):
                return events, stop
            if on_ocr := self._options.on_ocr:
                for _ in range(self.checker.ocr_pages - ocr_pages):
                    on_ocr()
            if data or not (was_stalled or self.transport.is_stalled):
                spent = min(time.monotonic() - started, _LONGEST_STEP)
                self.seconds += spent
                silence = 0.0 if data else silence + spent
            if self._validator.finished:
                return events, killed_for or (violation("bytes follow the status") if decoder.mid_frame else None)
            if killed_for is None and (killed_for := self._overrun(silence)):
                worker.kill()  # and go on reading: what it wrote before this still counts
            if events or self._hand_over is not None:
                yield events
        return [], None

    def _receive(self, worker: Worker, lease: LockType) -> bytes | None:
        seconds = min(_TICK, self._limits.progress_timeout)
        if self._sharing is None:
            if not worker.has_message:
                return worker.receive(seconds)
            fresh = self._options.fresh_worker
            self._sharing = Sharing(self._pool, lease, worker, self.request(), self.transport, self._limits, fresh)
        data = self._sharing.receive(seconds)
        self.seconds += self._sharing.take_seconds()
        return data

    def _stop_sharing(self) -> None:
        sharing, self._sharing = self._sharing, None
        if sharing:
            self.shared_runs += sharing.used_runs
            sharing.close()

    def _death(self, worker: Worker) -> Status:
        self.transport.rescue_spool(worker.scratch)
        return worker.cause_of_death()

    def _overrun(self, silence: float) -> Stop | None:
        limits = self._limits
        timeout = limits.time_allowed(self.checker.ocr_pages + (self._sharing.ocr_pages if self._sharing else 0))
        if self.seconds > timeout:
            return Stop(failure(Reason.TIMEOUT, f"the parse took more than {timeout:g} s"), ends_root=True)
        if silence >= limits.progress_timeout:
            return Stop(failure(Reason.TIMEOUT, f"the parse made no progress for {limits.progress_timeout:g} s"))
        return None

    def _close(self, worker: Worker, stop: Stop, may_restart: bool) -> list[DocumentEvent]:
        """End the document that was being read, and the others too unless a fresh worker can go on with them."""
        worker.kill()
        self.lost_workers += 1
        validator = self._validator
        if validator.finished:
            return []
        if self.transport.error:
            return validator.close(failure(Reason.FETCH_ERROR, self.transport.error))
        if stop.status.reason in (Reason.CRASH, Reason.UNAVAILABLE) and self._options.raise_on_crash:
            raise WorkerCrashedError(stop.status.message)
        if stop.status.reason is Reason.UNAVAILABLE:
            self._outside_kill = stop.status
        culprit = validator.innermost
        events = validator.close_innermost(stop.status)
        if not culprit:
            return events
        if not stop.ends_root and may_restart:
            self.transport.rescue_spool(worker.scratch)
            if self.transport.restart():
                self._resume_after = culprit
                return events
        if self.transport.error:
            return events + validator.close(failure(Reason.FETCH_ERROR, self.transport.error))
        why = "" if stop.ends_root else "; the input cannot be read again" if may_restart else "; no restart is left"
        message = f"{stop.status.message} in an embedded document, and what follows it was not read{why}"
        return events + validator.close(replace(stop.status, message=message, stderr=None))


def _after_outside_kill(root: Status, kill: Status) -> Status:
    """A job goes by the root's reason to try a file again, so a kill during any child outranks other losses."""
    if root.reason in (Reason.UNAVAILABLE, Reason.FETCH_ERROR):
        return root
    message = one_line(f"{kill.message} in an embedded document; {root.message}")
    return replace(root, reason=Reason.UNAVAILABLE, message=message)
