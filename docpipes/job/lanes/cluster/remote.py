"""What runs on a Dask worker: one long-lived lane for each job, which all of that job's tasks feed."""

import asyncio
import pickle
import sys
import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field

from distributed import Worker, get_worker, secede

import docpipes
from docpipes.job.lanes.lane import Lane
from docpipes.job.plan import Outcome, Plan, Work
from pipes_core.errors import BootError, DocpipesError, ServiceError, describe

# An idle lane waits so long for more before it commits what it holds, and so long before it is closed.
# Closing is what cleans up after a runner that was killed.
_LULL, _ABANDONED = 0.05, 120.0

_stations: dict[str, "_Station"] = {}
_opening = threading.Lock()


@dataclass(frozen=True)
class Order:
    """Sent with each task, so that a worker which joins late needs nothing else. Dask logs the repr of arguments."""

    run: str
    version: str
    plugin_paths: tuple[str, ...]
    pickled_plan: bytes = field(repr=False)


def run_batch(order: Order, pickled_works: bytes) -> list[Outcome] | DocpipesError:
    """An error is returned, since Dask would log one that is raised."""
    try:
        batch = _feed(order, get_worker(), pickled_works)
        batch.is_started.wait()
        # The next batch may start while this one waits for its commit.
        secede()  # type: ignore[no-untyped-call]
        return batch.outcomes.result()
    except Exception as error:
        return _for_the_runner(error)


async def open_lane(order: Order, dask_worker: Worker) -> dict[str, str | None] | DocpipesError:
    try:
        return await asyncio.to_thread(lambda: _station(order, dask_worker).lane.sandbox())
    except Exception as error:
        return _for_the_runner(error)


async def wind_down_lane(run: str) -> None:
    if station := _stations.get(run):
        await asyncio.to_thread(station.wind_down)


async def close_lane(run: str) -> None:
    if station := _stations.get(run):
        await asyncio.to_thread(station.close, ServiceError("the job has ended"))


def _for_the_runner(error: Exception) -> DocpipesError:
    return error if isinstance(error, DocpipesError) else ServiceError(f"a lane on Dask failed: {describe(error)}")


def _feed(order: Order, worker: Worker, pickled_works: bytes) -> "_Batch":
    while True:
        station = _station(order, worker)
        if station.add(batch := _Batch(pickle.loads(pickled_works))):
            return batch


def _station(order: Order, worker: Worker) -> "_Station":
    with _opening:
        if order.run not in _stations:
            if order.version != docpipes.__version__:
                raise BootError(f"a Dask worker has docpipes {docpipes.__version__}, and the runner {order.version}")
            sys.path += [path for path in order.plugin_paths if path not in sys.path]
            _stations[order.run] = _Station(order.run, pickle.loads(order.pickled_plan), worker.state.nthreads)
        return _stations[order.run]


class _Batch:
    def __init__(self, works: list[Work]) -> None:
        self.waiting = deque(works)
        self.size = len(works)
        self.reported: list[Outcome] = []
        self.is_started = threading.Event()
        self.outcomes: Future[list[Outcome]] = Future()

    def drop_waiting(self) -> None:
        self.size -= len(self.waiting)
        self.waiting.clear()
        self.is_started.set()
        self.settle()

    def settle(self) -> None:
        if len(self.reported) == self.size:
            self.outcomes.set_result(self.reported)


class _Station:
    """A lane, and the batches that wait for it."""

    def __init__(self, run: str, plan: Plan, workers: int) -> None:
        self.lane = Lane(plan, workers, lambda: self._is_winding_down)
        self._run = run
        self._changed = threading.Condition()
        self._waiting: deque[_Batch] = deque()
        self._taken: dict[str, _Batch] = {}
        self._busy_threads: set[int] = set()
        self._is_ending = self._is_winding_down = self._is_closed = False
        self._error: DocpipesError | None = None
        threading.Thread(target=self._serve, name="docpipes-station", daemon=True).start()

    def add(self, batch: _Batch) -> bool:
        """False if it has just been closed for being idle."""
        with self._changed:
            if self._error:
                raise self._error
            if self._is_winding_down:
                batch.drop_waiting()
            elif not self._is_closed:
                self._waiting.append(batch)
                self._changed.notify_all()
            return not self._is_closed

    def wind_down(self) -> None:
        """Finish and commit what has begun. Batches then give outcomes for that alone."""
        with self._changed:
            self._is_winding_down = True
            while self._waiting:
                self._waiting.popleft().drop_waiting()

    def close(self, error: DocpipesError | None) -> None:
        with _opening, self._changed:
            if self._is_closed or (error is None and self._waiting):
                return
            self._is_closed, self._error = True, error
            del _stations[self._run]
            for batch in {*self._waiting, *self._taken.values()}:
                batch.outcomes.set_exception(error)
                batch.is_started.set()
            self._waiting.clear()
            self._taken.clear()
            self._end_run()
        self.lane.close()

    def _serve(self) -> None:
        try:
            while not self._is_closed:
                with self._changed:
                    has_work = self._changed.wait_for(lambda: self._waiting or self._is_closed, _ABANDONED)
                    self._is_ending = self._is_closed
                if has_work:
                    self.lane.run(self._take, self._report, self._end_run)
                    self._forget_dropped()
                else:
                    self.close(None)
        except BaseException as error:
            self.close(_for_the_runner(error if isinstance(error, Exception) else RuntimeError(error)))

    def _take(self, most: int) -> list[Work]:
        """A run ends, and so commits at once, only when no thread has work: one long parse must not idle the rest."""
        with self._changed:
            self._busy_threads.discard(threading.get_ident())
            while not (self._waiting or self._is_ending):
                if self._busy_threads:
                    self._changed.wait()
                elif not self._changed.wait(_LULL) and not (self._waiting or self._busy_threads):
                    self._end_run()
            if self._is_ending:
                return []
            batch = self._waiting[0]
            works = [batch.waiting.popleft() for _ in range(min(most, len(batch.waiting)))]
            self._taken |= {work.task.key: batch for work in works}
            self._busy_threads.add(threading.get_ident())
            if not batch.waiting:
                self._waiting.popleft().is_started.set()
            return works

    def _report(self, outcomes: list[Outcome]) -> None:
        with self._changed:
            for outcome in outcomes:
                if batch := self._taken.pop(outcome.key, None):
                    batch.reported.append(outcome)
                    batch.settle()

    def _forget_dropped(self) -> None:
        """What a lane that winds down took and did not begin."""
        with self._changed:
            while self._taken:
                _, batch = self._taken.popitem()
                batch.size -= 1
                batch.settle()

    def _end_run(self) -> None:
        with self._changed:
            self._is_ending = True
            self._changed.notify_all()
