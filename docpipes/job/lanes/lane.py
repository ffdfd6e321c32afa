"""A lane fetches, parses, renders and emits. It holds the credentials, and runs the same wherever it is put."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from docpipes.delivery.commit import Change, GroupCommit
from docpipes.delivery.outcome import Code, Outcome
from docpipes.delivery.staging import SourceDownError, Staging
from docpipes.job.cache.keys import stand_ins
from docpipes.job.cache.store import Store
from docpipes.job.cache.streams import ParseOnce
from docpipes.job.fetchers import Fetchers
from docpipes.job.lanes.examining import hash_if_free_of_ocr
from docpipes.job.lanes.ocr_seats import NoSeatError, OcrSeats
from docpipes.job.plan import Action, Plan, Work
from docpipes.job.threads import Threads
from pipes_core.model.status import Reason
from pipes_core.records.cache import ResultCache
from pipes_core.settings import MIB
from pipes_core.supervisor.batching import BatchItem
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.supervisor import Supervisor
from pipes_core.supervisor.transport import SMALL_OBJECT
from pipes_emitters.enriching import EnrichingEmitter

_FETCHED_AHEAD = 128 * MIB


class RunnerLike(Protocol):
    """The runner, as a lane sees it."""

    def take(self, most: int) -> list[Work]:
        """Waits for up to so many pieces of work. It gives none when there will be no more."""

    def report(self, outcomes: list[Outcome]) -> None: ...

    def count_ocr_page(self) -> None: ...

    def halt(self) -> None:
        """Hand out no more, since the lane has met an error."""

    def is_stopped(self) -> bool:
        """If so, work that has not begun may be dropped, and stays pending."""


class LaneLike(Protocol):
    def run(self, runner: RunnerLike) -> None:
        """Work until there is no more and all is reported. On an error, halt the runner, wind down and raise it."""

    def sandbox(self) -> dict[str, str | None]:
        """Raises BootError."""

    def close(self) -> None:
        """Stop at once, if still running."""


class Lane:
    def __init__(self, plan: Plan, workers: int) -> None:
        self._fetchers = Fetchers(plan)
        self._emitters = list(plan.emitters.values())
        self._supervisor = Supervisor(replace(plan.parse_settings, workers=workers))
        self._in_flight = max(self._fetchers.requests_in_flight, *(own.requests_in_flight for own in self._emitters))
        self._budget = _ByteBudget(max(_FETCHED_AHEAD, (workers + 1) * SMALL_OBJECT))
        self._is_closed = False
        self._cache = ResultCache(None if plan.job.cluster else plan.state)  # another machine has no such folder
        for emitter in self._emitters:
            if isinstance(emitter, EnrichingEmitter):
                emitter.use_cache(self._cache)
        self._stand_ins = stand_ins(plan.parse_settings, self._emitters)
        # A cluster's machines do not share the state, and an external parser's answers are not among a worker's frames.
        is_cached = not (plan.job.cluster or plan.job.external_parsers)
        self._parses = Store(plan.state, plan.job.parse_cache if is_cached else 0)

    def sandbox(self) -> dict[str, str | None]:
        return self._supervisor.sandbox()

    def run(self, runner: RunnerLike) -> None:
        self._runner = runner
        self._threads = Threads("docpipes-lane", runner.halt)
        self._commits = GroupCommit(self._emitters)
        self._seats = OcrSeats(self._supervisor.workers, self._supervisor.allow_spare_worker)
        committing = self._threads.spawn(partial(self._commits.run, self._report))
        self._supervisor.read_many(partial(self._threads.call, self._take), self._in_flight)
        self._commits.close()
        committing.join()
        self._threads.raise_first_error()

    def close(self) -> None:
        self._is_closed = True
        self._supervisor.close()
        self._fetchers.close()
        for emitter in self._emitters:
            emitter.close()
        self._cache.close()

    def _report(self, outcomes: list[Outcome]) -> None:
        ended = [*outcomes, *(each.removal for each in outcomes if each.removal)]
        gone = [each.key for each in ended if each.code is Code.DELETED or each.reason == Reason.EMIT_ERROR]
        self._cache.prune([each.key for each in outcomes if each.is_delivered], gone)
        self._runner.report(outcomes)

    def _take(self, most: int) -> list[BatchItem] | None:
        if self._threads.errors or not (works := self._runner.take(most)):
            return None
        return [item for work in works if (item := self._begin(work, self._finish))]

    def _begin(self, work: Work, finish: Callable[[Work, Staging, Input, int], object]) -> BatchItem | None:
        """None if it needs no parse."""
        if work.action is Action.REMOVE:
            self._commit(work, Outcome(work.task.key, Code.DELETED))
            return None
        size, held = work.task.size, 0
        if self._in_flight > 1:
            # Requests to a service overlap, so they are not batched. Small objects wait in memory; larger ones stream.
            size, held = None, SMALL_OBJECT if size is None else min(size, SMALL_OBJECT)
        self._budget.acquire(held)
        if isinstance(source := self._fetchers.fetch(work), Outcome):
            self._budget.release(held)
            self._commit(work, source)
            return None
        streamer = ParseOnce(self._parses, self._supervisor, self._stand_ins, work, source)
        staging = Staging(self._emitters, streamer, work.task, source, partial(self._on_ocr, work, source))
        read = partial(self._threads.call, finish, work, staging, source, held)
        return BatchItem(staging.stream, read, None if work.action is Action.EXAMINE else size)

    def _on_ocr(self, work: Work, source: Input) -> None:
        if self._is_ending() and source.is_repeatable:  # a long scan stays pending, and does not hold up a stop
            raise NoSeatError
        self._seats.take(work, source.is_repeatable)
        self._runner.count_ocr_page()

    def _is_ending(self) -> bool:
        return bool(self._threads.errors) or self._runner.is_stopped()

    def _finish(self, work: Work, staging: Staging, source: Input, held: int) -> None:
        """If it had a seat for OCR, this thread goes on with the scans that were set aside."""
        is_done = self._deliver(work, staging, source, held)
        while (successor := self._seats.leave(work, is_done)) and not self._is_ending():
            work, is_done = successor, True
            if item := self._begin(work, self._deliver):
                item.read()

    def _deliver(self, work: Work, staging: Staging, source: Input, held: int) -> bool:
        """False if it was dropped."""
        try:
            if not staging.stream.is_parsed and self._is_ending():
                return False
            sha256 = work.action is Action.EXAMINE and hash_if_free_of_ocr(self._supervisor, source)
            if sha256 and work.sha256 in (sha256, None):
                outcome = Outcome(work.task.key, Code.UNCHANGED, sha256=sha256)
            else:
                outcome = _finished(staging)
        except NoSeatError:
            return False
        except SourceDownError as error:
            outcome = Outcome(work.task.key, Code.OUTAGE, message=str(error))
        finally:
            self._budget.release(held)
        self._commit(work, outcome)
        return True

    def _commit(self, work: Work, outcome: Outcome) -> None:
        if not self._is_closed:  # closing kills workers, which is not their documents' fault
            self._commits.add(_change(work, outcome))


def _finished(staging: Staging) -> Outcome:
    outcome = staging.finish()
    assert isinstance(staging.streamer, ParseOnce)
    return replace(outcome, is_reused=True) if staging.streamer.settle(outcome) else outcome


def _change(work: Work, outcome: Outcome) -> Change:
    removal = _change(old, Outcome(old.task.key, Code.DELETED)) if (old := work.moved_from) else None
    return Change(work.task, outcome, work.written, work.may_overwrite, removal)


class _ByteBudget:
    def __init__(self, size: int) -> None:
        self._left = size
        self._changed = threading.Condition()

    def acquire(self, size: int) -> None:
        if size:
            with self._changed:
                self._changed.wait_for(lambda: self._left >= size)
                self._left -= size

    def release(self, size: int) -> None:
        if size:
            with self._changed:
                self._left += size
                self._changed.notify_all()
