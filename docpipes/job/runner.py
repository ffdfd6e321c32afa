"""Runs a job: lists the sources, keeps the ledger and feeds the lanes. It never sees content."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Self

from msgspec.structs import replace

from docpipes.job.backlog import Backlog
from docpipes.job.lanes.lane import Lane, LaneLike
from docpipes.job.ledger import Ledger
from docpipes.job.plan import Outcome, Plan
from docpipes.job.summary import Summary
from docpipes.job.threads import Threads
from docpipes.job.triage import MassDeletionError, RunOptions, Triage, Verdicts
from pipes_core.connectors import Task
from pipes_core.errors import DocpipesError, ServiceError, describe
from pipes_core.registry import Registration

_WORKERS_PER_LANE = 4
_TICK = 0.1
_CLUSTER_LANE = Registration("docpipes.job.lanes.cluster:ClusterLane", "dask", "docpipes")


class Observer:
    """Told what a run does, from any of its threads."""

    def planned(self, verdicts: Verdicts) -> None:
        pass

    def finished(self, outcomes: Sequence[Outcome]) -> None:
        pass

    def tick(self, runner: "Runner") -> None:
        """Called often, on the thread that runs the job."""


class Runner:
    """Use it in a `with` block, which holds the job's lock."""

    def __init__(self, plan: Plan, options: RunOptions, observer: Observer | None = None) -> None:
        self.plan = plan
        self.summary = Summary()
        self.backlog = Backlog()
        self.is_listing = True
        self._options = options
        self._observer = observer or Observer()
        self._bookkeeping = threading.RLock()
        self._threads = Threads("docpipes-runner", self.backlog.stop)

    def __enter__(self) -> Self:
        with ExitStack() as stack, _as_service_error("cannot set up the job"):
            self._started = time.monotonic()
            # Lanes start first, since they take longest, and stop first, since they use the rest.
            running = stack.enter_context(ExitStack())
            self._lanes = [] if self._options.dry_run else _start_lanes(self.plan, self.backlog, running)
            for source in self.plan.sources:
                stack.callback(source.iterator.close)
                source.iterator.check()
            self._ledger = Ledger(self.plan.state, self._options.dry_run)
            stack.callback(self._close_ledger)
            for emitter in self.plan.emitters.values():
                stack.callback(emitter.close)
                if not self._options.dry_run:
                    emitter.prepare()
            self._triages = [Triage(self.plan, i, self._ledger, self._options) for i in range(len(self.plan.sources))]
            stack.callback(running.close)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.backlog.stop()
        self._resources.close()

    def run(self, feed: Callable[[], None] | None = None) -> Summary:
        """List every source once, or let `feed` do the listing, and return when all is committed."""
        listing = self._threads.spawn(partial(self._feed, feed or self.list_sources))
        lanes = [self._threads.spawn(partial(self._drive, lane)) for lane in self._lanes]
        for thread in (*lanes, listing):
            # A listing can hang on a dead network share, and holds nothing that must be saved.
            while thread.is_alive() and not (thread is listing and self.backlog.is_stopped):
                thread.join(_TICK)
                self._observer.tick(self)
        self.summary.seconds = time.monotonic() - self._started
        with _as_service_error("the job stopped"):
            self._threads.raise_first_error()
        return self.summary

    def stop(self) -> None:
        """Finish and commit what is in flight, and start nothing more."""
        self.summary.interrupted = True
        self.backlog.stop()

    def list_sources(self) -> None:
        self.is_listing, withheld = True, None
        for index, (source, triage) in enumerate(zip(self.plan.sources, self._triages, strict=True)):
            triage.start_listing()
            for page in source.iterator.pages(self.plan.own_folders):
                self.submit(index, page)
                if self.backlog.is_stopped:
                    return
            while triage.owed() and not self.backlog.is_stopped:
                self._act(index, partial(self._try_again, triage))
            try:
                for keys in triage.vanished() if source.iterator.is_complete else ():
                    self._act(index, partial(triage.remove, keys))
            except MassDeletionError as error:
                withheld = str(error)
            triage.options = RunOptions(self._options.dry_run)  # a daemon retries and confirms only once
        self._ledger.forget_strays([triage.source for triage in self._triages])
        self.is_listing, self.summary.withheld = False, withheld

    def submit(self, index: int, page: Sequence[Task]) -> None:
        """Take in a page of the source with this index. Safe from several threads."""
        self._act(index, partial(self._triages[index].judge, page, self.backlog.holds))

    def _try_again(self, triage: Triage) -> Verdicts:
        """The rows are read again under the lock, since a newer message may have come meanwhile."""
        return triage.judge(triage.owed(), self.backlog.holds)

    def _close_ledger(self) -> None:
        with suppress(ServiceError), self._bookkeeping:  # it may be what stopped the job
            self._ledger.withdraw(self.backlog.untouched())
        errors = self._threads.errors
        self._ledger.close(describe(errors[0]) if errors else self.summary.unfinished)

    def _act(self, index: int, decide: Callable[[], Verdicts]) -> None:
        self.backlog.wait_for_room()
        with self._bookkeeping:
            verdicts = decide()
            self.summary.added += len(verdicts.added)
            self.summary.changed += len(verdicts.changed)
            self.summary.unchanged += len(verdicts.unchanged)
            self._observer.planned(verdicts)
            self._count([outcome for _, outcome in verdicts.settled])
            if self._options.dry_run:
                self.summary.deleted += len(verdicts.removed)
                return
            self.backlog.add([*verdicts.removed, *verdicts.added, *verdicts.changed])
        self._acknowledge(index, [*verdicts.unchanged, *(task for task, _ in verdicts.settled)])

    def _record(self, outcomes: list[Outcome]) -> None:
        with self._bookkeeping:
            self._ledger.record((o, self.backlog.peek(o.key).task.version) for o in outcomes if o.code != "deleted")
            self._ledger.forget_removed(outcome.key for outcome in outcomes if outcome.code == "deleted")
            done = self.backlog.finish([outcome.key for outcome in outcomes])
            self._count(outcomes)
        by_source: dict[int, list[Task]] = defaultdict(list)
        for work in done:
            by_source[work.source].append(work.task)
        for index, tasks in by_source.items():
            self._acknowledge(index, tasks)

    def _count(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self.summary.add(outcome)
        if outcomes:
            self._observer.finished(outcomes)

    def _acknowledge(self, index: int, tasks: list[Task]) -> None:
        source = self.plan.sources[index]
        if tasks:
            unprefixed = [replace(t, key=t.key.removeprefix(source.prefix)) for t in tasks] if source.prefix else tasks
            source.iterator.acknowledge(unprefixed)

    def _feed(self, feed: Callable[[], None]) -> None:
        feed()
        self.backlog.close()

    def _drive(self, lane: LaneLike) -> None:
        self.summary.sandbox = lane.sandbox()
        lane.run(self.backlog.take, self._record, self.backlog.stop)


def _start_lanes(plan: Plan, backlog: Backlog, stack: ExitStack) -> list[LaneLike]:
    def is_stopped() -> bool:
        return backlog.is_stopped

    if plan.job.cluster:
        lane: LaneLike = _CLUSTER_LANE.load()(plan, is_stopped)
        stack.callback(lane.close)
        return [lane]
    workers = plan.job.workers or 1
    count = min(workers, plan.job.lanes or math.ceil(workers / _WORKERS_PER_LANE))
    kind: Callable[[Plan, int, Callable[[], bool]], LaneLike] = Lane
    if count > 1:
        from docpipes.job.lanes.process import LaneProcess

        kind = LaneProcess
    lanes = []
    for index in range(count):
        lanes.append(kind(plan, (workers + index) // count, is_stopped))
        stack.callback(lanes[-1].close)
    return lanes


@contextmanager
def _as_service_error(doing: str) -> Iterator[None]:
    """A full disk or a plugin's own exception reaches the user as one line."""
    try:
        yield
    except DocpipesError:
        raise
    except Exception as error:
        raise ServiceError(f"{doing}: {describe(error)}") from error
