"""Shares out a large container's children, or a scan's pages, among idle workers, and keeps their frames in order.

The document's own worker, the main one, goes through it as if it were alone. Side workers walk the same file, skip
children as after a restart, and parse runs of them ahead of the main worker. The rules:

1. A side worker only saves the main one work. Its run counts once it has ended well and fits what is left of the
   budgets. The main worker then skips those children, and is charged with their counts, bytes and time.
2. The main worker parses all else, including a run whose worker died, hung or was taken away. So it alone meets limits
   and causes restarts, and `Parse` gets the frames that one worker would have sent.
3. The pool lends a side worker only while no document waits, and kills it as soon as one does. No side worker outlives
   the main one's lease, or goes on to another document.
4. Few runs are held at once. Each moves to a temporary file past a size, and together they keep to the scratch quota.
5. Nothing here runs until a main worker asks for a turn: in a large or slow container, or at a page for OCR.
6. No page is skipped, since its layout depends on those before. A run of pages holds only the results of OCR, which
   go to the main worker unread.
"""

import sys
import time
from _thread import LockType
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import IO

from msgspec.structs import replace

from pipes_core.model.events import EmbeddedPath
from pipes_core.model.frames import Progress, encode_frame
from pipes_core.settings import KIB, MIB, Limits
from pipes_core.supervisor.messages import Question, Report, Request, Turn
from pipes_core.supervisor.pool import SideLease, WorkerPool
from pipes_core.supervisor.schedule import PageSchedule, Run, Schedule
from pipes_core.supervisor.transport import Transport, sealed
from pipes_core.supervisor.usage import queued_seconds
from pipes_core.supervisor.worker import Worker, wait_for_any

_PROGRESS = encode_frame(Progress(embedded_path=()))
_BEGINS_OCR = encode_frame(Progress(begins_ocr=True, embedded_path=()))
_PIECE = 128 * KIB
_MOST_READ_AHEAD = 4 * MIB
_RUNS_PER_WORKER = 8  # of full weight
_TICK = 0.1
_SECONDS_BETWEEN_BORROWINGS = 0.01
_LONGEST_PAUSE = 10.0
# A worker that is getting on says so every second. The main worker waits no longer than this for one that does not.
_LONGEST_AWAITED_SILENCE = 5.0


@dataclass(slots=True, eq=False)
class _Side:
    worker: Worker
    lease: SideLease
    schedule: Schedule
    heard_at: float
    queued_seconds: float = 0.0
    run: Run | None = None
    position: int | None = None
    """The next child that it can parse. None until it has caught up with the main worker."""


class Sharing:
    """Takes the place of the main worker's `receive`, from its first question on."""

    def __init__(
        self,
        pool: WorkerPool,
        lease: LockType,
        main: Worker,
        request: Request,
        transport: Transport,
        limits: Limits,
        fresh: bool,
    ) -> None:
        self._pool = pool
        self._lease = lease
        self._main = main
        self._request = request
        self._transport = transport
        self._limits = limits
        self._fresh = fresh
        self._schedules: dict[EmbeddedPath, Schedule] = {}
        """For the containers that the main worker is in, the innermost last."""
        self._sides: list[_Side] = []
        self._ready: deque[bytes | IO[bytes]] = deque()
        self._read_ahead = 0
        self._question: Question | None = None
        self._is_main_gone = False
        self._clock = self._asked_at = 0.0  # like the parse time, it stands still while the consumer works
        self._owed_seconds = 0.0
        self._free_seconds = limits.timeout  # of waiting, which a side worker could otherwise draw out for ever
        self._next_borrowing, self._pause = 0.0, _TICK
        self.used_runs = 0
        self.ocr_pages = 0
        """Those that side workers have begun. They earn their time before their frames reach the checker."""

    def receive(self, seconds: float) -> bytes | None:
        """More frames: None if nothing came in time, and no bytes once the main worker is gone."""
        if not self._is_main_gone:
            self._answer()
            self._borrow()
            self._assign()
            self._listen(0 if self._ready else seconds)
            self._answer()
            self._assign()
        if data := self._next_piece():
            return data
        if self._is_main_gone:
            return b""
        return _PROGRESS if self._question else None

    def take_seconds(self) -> float:
        """What to add to the parse time: that of the runs used, less the main worker's waits for side workers."""
        seconds, self._owed_seconds = self._owed_seconds, 0.0
        return seconds

    def close(self) -> None:
        for side in list(self._sides):
            self._dismiss(side)
        for schedule in self._schedules.values():
            schedule.close()
        for piece in self._ready:
            if not isinstance(piece, bytes):
                piece.close()

    def _next_piece(self) -> bytes | None:
        while self._ready:
            if isinstance(piece := self._ready[0], bytes):
                self._ready.popleft()
                self._read_ahead -= len(piece)
                return piece
            if data := piece.read(_PIECE):
                return data
            self._ready.popleft()
            piece.close()
        return None

    def _listen(self, seconds: float) -> None:
        workers = [side.worker for side in self._sides]
        if self._read_ahead < _MOST_READ_AHEAD:
            workers.append(self._main)
        started = time.monotonic()
        heard = wait_for_any(workers, seconds)
        self._clock += min(time.monotonic() - started, seconds)
        for side in list(self._sides):
            if side.worker in heard or started - side.worker.last_read > _TICK:
                self._read_side(side)
        if self._main in heard or not self._ready:
            self._read_main()

    def _read_main(self) -> None:
        if data := self._main.receive(0):
            self._ready.append(data)
            self._read_ahead += len(data)
        elif data is not None:
            self._is_main_gone = True
            # One worker would have ended inside the awaited run, and the child that is open there gets the blame.
            if self._question and not self._question.is_of_pages and (run := self._awaited()):
                self._ready.append(run.take_frames())

    def _awaited(self) -> Run | None:
        """The unfinished run that the main worker waits for."""
        asked = self._question
        return self._schedules[asked.path].awaited(asked.position) if asked else None

    def _read_side(self, side: _Side) -> None:
        data, run = side.worker.receive(0), side.run
        is_due = run is not None or side.position is None
        if data or not is_due:
            side.heard_at = self._clock
        patience = self._limits.progress_timeout
        if run and run is self._awaited():
            patience = min(patience, _LONGEST_AWAITED_SILENCE)
        is_lost = data == b"" or self._clock - side.heard_at >= patience
        if data and run:
            self.ocr_pages += data.count(_BEGINS_OCR)
            held = sum(schedule.held_bytes for schedule in self._schedules.values())
            is_lost = held + len(data) > self._limits.scratch_quota(self._transport.size) or not run.add(data)
        if is_lost:
            self._dismiss(side)
            self._next_borrowing = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        elif report := side.worker.take_message(Report):
            # Where workers compete for cores, a run must not use up more of the timeout than it would have alone.
            queued, side.queued_seconds = side.queued_seconds, queued_seconds(side.worker.pid)
            if run:
                worked = report.microseconds / 1e6 - (side.queued_seconds - queued)
                run.seconds = max(0.0, min(worked, self._clock - run.started))
            side.schedule.finish(run, report)
            side.run, side.position = None, report.position
            if report.is_last:
                self._dismiss(side)

    def _answer(self) -> None:
        if not self._question and (question := self._main.take_message(Question)):
            self._question, self._asked_at = question, self._clock
            self._enter(question).note_speed(question.children, question.microseconds)
        if not (question := self._question) or self._is_main_gone or self._awaited():
            return
        turn, runs = self._schedules[question.path].main_turn(question)
        self._owed_seconds += sum(run.seconds for run in runs)
        self.used_runs += len(runs)
        waited = min(self._clock - self._asked_at, self._free_seconds)
        self._free_seconds -= waited
        self._owed_seconds -= waited
        self._question = None
        if question.is_of_pages and runs:
            self._pass_results(turn, runs)
        else:
            self._ready += [run.take_frames() for run in runs]
            self._main.tell(turn)

    def _pass_results(self, turn: Turn, runs: list[Run]) -> None:
        with ExitStack() as files:
            try:
                results = files.enter_context(
                    sealed(b"".join([files.enter_context(run.take_frames()).read() for run in runs]))
                )
                results.seek(0)
            except OSError:  # we are out of descriptors, and the main worker does without
                self._main.tell(turn)
            else:
                self._main.tell(turn, [results.fileno()])

    def _enter(self, question: Question) -> Schedule:
        """Forget the containers that the main worker has left."""
        path = question.path
        for left in [other for other in self._schedules if path[: len(other)] != other]:
            schedule = self._schedules.pop(left)
            for side in [side for side in self._sides if side.schedule is schedule]:
                self._dismiss(side)
            schedule.close()
        return self._schedules.setdefault(path, (PageSchedule if question.is_of_pages else Schedule)(path))

    def _borrow(self) -> None:
        """For the innermost container that has children left to share."""
        if (now := time.monotonic()) < self._next_borrowing:
            return
        self._next_borrowing = now + _SECONDS_BETWEEN_BORROWINGS
        schedule = next((found for found in reversed(self._schedules.values()) if found.is_open), None)
        if not (schedule and self._pool.has_idle_slot and self._has_room(schedule)):
            return
        if isinstance(schedule, PageSchedule):  # after no child at all, so that it sends no event
            request = replace(self._request, resume_after=(*schedule.path, sys.maxsize), side="pages")
        else:
            request = replace(
                self._request, resume_after=(*schedule.path, max(schedule.granted, 1) - 1), side="children"
            )
        with suppress(OSError):  # we are out of descriptors
            if (descriptor := self._transport.whole_file(self._main.scratch)) is None:
                return
            while worker := self._pool.lend_idle(lease := SideLease(self._lease), self._fresh):
                self._sides.append(_Side(worker, lease, schedule, self._clock))
                worker.start([request], [descriptor], live=False, transport=self._transport)

    def _assign(self) -> None:
        full: set[Schedule] = set()
        for side in [side for side in self._sides if side.run is None and side.position is not None]:
            schedule = side.schedule
            if schedule not in full and self._has_room(schedule):
                side.run = schedule.side_run(side.position or 0, self._clock)
                if side.run:
                    side.worker.tell(Turn(side.run.first, side.run.end))
                else:
                    self._dismiss(side)
            elif next(reversed(self._schedules.values())) is not schedule:
                self._dismiss(side)  # the container that the main worker has gone into can use it
            else:
                full.add(schedule)

    def _has_room(self, schedule: Schedule) -> bool:
        unread = sum(not isinstance(piece, bytes) for piece in self._ready)
        return sum(run.weight for run in schedule.runs) + unread < _RUNS_PER_WORKER * max(1, len(self._sides))

    def _dismiss(self, side: _Side) -> None:
        if side.run:
            side.run.give_up()
        self._sides.remove(side)
        side.lease.end()
        self._pool.reclaim(side.lease)
