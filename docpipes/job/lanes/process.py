"""Runs a lane in a process of its own, and replaces that process if it dies."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import Any, NoReturn

from docpipes.job.lanes.carriers import Take
from docpipes.job.lanes.committer import Report
from docpipes.job.lanes.lane import Lane
from docpipes.job.plan import Outcome, Plan, Work
from pipes_core.errors import BootError, DocpipesError, ServiceError, describe
from pipes_core.model.status import Reason

_PROGRAM = "import sys; sys.path[:] = sys.argv[2:]; from docpipes.job.lanes.process import main; main(int(sys.argv[1]))"
_LARGEST_BATCH = 16
_QUICK = 0.02
_TICK = 0.1
_STOP = "stop"
_DEATHS_ALLOWED = 5
"""For one piece of work, and for a lane that reports nothing between them."""


class LaneProcess:
    """The lane asks with "take" and tells with "report". It ends with "done", or by "halt" and "error"."""

    def __init__(self, plan: Plan, workers: int, is_stopped: Callable[[], bool]) -> None:
        self._plan, self._workers = plan, workers
        self._is_stopped = is_stopped
        self._lock = threading.Lock()
        self._unreported: dict[str, Work] = {}
        self._redo: deque[Work] = deque()
        self._deaths: Counter[str] = Counter()
        self._layers: dict[str, str | None] | None = None
        self._is_closed = False
        self._start()

    def sandbox(self) -> dict[str, str | None]:
        if self._layers is None:
            try:
                kind, value = self._connection.recv()
            except (EOFError, OSError):
                raise BootError(f"a lane cannot start: it ended with code {self._process.wait()}") from None
            if kind == "error":
                raise value
            self._layers = value
        return self._layers or {}

    def run(self, take: Take, report: Report, halt: Callable[[], None]) -> None:
        requests: SimpleQueue[tuple[Connection, int] | None] = SimpleQueue()
        threading.Thread(target=self._supply, args=(requests, take), name="docpipes-supply", daemon=True).start()
        fruitless = 0
        try:
            while not self._is_closed:
                try:
                    kind, value = self._receive()
                except (EOFError, OSError):
                    if (fruitless := fruitless + 1) > _DEATHS_ALLOWED:
                        raise ServiceError(f"a lane keeps dying, last with code {self._process.wait()}") from None
                    self._replace(report)
                    continue
                if kind == "take":
                    requests.put((self._connection, value))
                elif kind == "report":
                    fruitless = 0
                    self._settle(value, report)
                elif kind == "halt":
                    halt()
                elif kind == "error":
                    raise value
                elif kind == "done":
                    return
        except BaseException:
            halt()
            raise
        finally:
            requests.put(None)

    def close(self) -> None:
        self._is_closed = True
        self._process.kill()  # its zygote then ends its workers and clears their scratch
        self._process.wait()

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        self._knows_of_stop = False
        with theirs:
            command = [sys.executable, "-c", _PROGRAM, str(theirs.fileno()), *sys.path]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
            )
        with suppress(OSError):
            self._connection.send((self._plan, self._workers))

    def _receive(self) -> Any:
        """A lane that is busy asks for nothing, so it is told when the job stops."""
        while not self._knows_of_stop:
            if self._is_stopped():
                self._knows_of_stop = True
                with self._lock, suppress(OSError):
                    self._connection.send(_STOP)
            elif self._connection.poll(_TICK):
                break
        return self._connection.recv()

    def _supply(self, requests: "SimpleQueue[tuple[Connection, int] | None]", take: Take) -> None:
        while request := requests.get():
            asker, most = request
            fresh = [] if self._redo else take(most)
            with self._lock:
                self._redo += fresh
                if asker is not self._connection:  # the lane that asked has died since
                    continue
                works = [self._redo.popleft() for _ in range(min(most, len(self._redo)))]
                self._unreported |= {work.task.key: work for work in works}
                with suppress(OSError):
                    asker.send(works)

    def _settle(self, outcomes: list[Outcome], report: Report) -> None:
        for outcome in outcomes:
            del self._unreported[outcome.key]
            self._deaths.pop(outcome.key, None)
        report(outcomes)

    def _replace(self, report: Report) -> None:
        self._process.kill()
        self._process.wait()
        with self._lock:
            if self._is_closed:
                return
            self._deaths.update(self._unreported.keys())
            message = f"its lane died {_DEATHS_ALLOWED} times"
            hopeless = [key for key in self._unreported if self._deaths[key] >= _DEATHS_ALLOWED]
            self._settle([Outcome(key, "failed", Reason.EMIT_ERROR, message, attempts=1) for key in hopeless], report)
            self._redo += self._unreported.values()
            self._unreported.clear()
            self._connection.close()
            self._start()


def main(descriptor: int) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # the runner decides when we stop
        signal.signal(number, signal.SIG_IGN)
    runner = _Runner(Connection(descriptor))
    try:
        plan, workers = runner.inbox.get()
        lane = Lane(plan, workers, runner.stopped.is_set)
        runner.tell("ready", lane.sandbox())
        try:
            lane.run(runner.take, lambda outcomes: runner.tell("report", outcomes), lambda: runner.tell("halt"))
        finally:
            lane.close()
        runner.tell("done")
    except Exception as error:
        runner.tell("error", error if isinstance(error, DocpipesError) else ServiceError(describe(error)))
    os._exit(0)


class _Runner:
    """The runner, as a lane process sees it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._taking, self._telling = threading.Lock(), threading.Lock()
        self._works: deque[Work] = deque()
        self._batch, self._last_taken = 1, 0.0
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self.stopped = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def take(self, most: int) -> list[Work]:
        with self._taking:
            if not self._works:
                # Only work that goes quickly is taken in batches, so that no lane hoards slow files.
                is_quick = time.monotonic() - self._last_taken < _QUICK
                self._batch = min(self._batch + 1, _LARGEST_BATCH) if is_quick else 1
                self._last_taken = time.monotonic()
                self.tell("take", max(most, self._batch))
                self._works += self.inbox.get()
            return [self._works.popleft() for _ in range(min(most, len(self._works)))]

    def tell(self, kind: str, value: object = None) -> None:
        with self._telling, suppress(OSError):
            self._connection.send((kind, value))

    def _listen(self) -> None:
        try:
            while True:
                if (message := self._connection.recv()) == _STOP:
                    self.stopped.set()
                else:
                    self.inbox.put(message)
        except (EOFError, OSError):
            os._exit(1)  # the runner is gone
        except Exception as error:  # such as a plugin that this process cannot import
            self.tell("error", BootError(f"a lane cannot start: {describe(error)}"))
            os._exit(1)
