"""Lends workers out, one document at a time, and replaces those that are worn or dead.

A borrower can be interrupted between any two steps, and the garbage collector can end a dropped stream inside any
other code. So:

1. A borrower takes no lock that others need, and changes the pool only in single steps.
2. It holds a lock of its own, the lease, in a `with` block. Python releases that however the block is left.
3. A slot whose lease has ended without `give_back` gets a new worker. Failure needs no clean-up by the borrower.
4. Only the keeper's thread starts and closes processes, and talks to the zygote.
5. A side lease is for a worker that would be idle. A borrower that finds no free slot has such a worker killed.
6. Under `per-document` isolation, a used worker serves again only the WorkerGroup that it was first lent to.
"""

import gc
import os
import threading
import time
import weakref
from _thread import LockType
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from pipes_core.errors import BootError, DocpipesError
from pipes_core.settings import ParseSettings
from pipes_core.supervisor.keeper import CLOSED, Keeper
from pipes_core.supervisor.worker import Worker
from pipes_core.supervisor.zygote import Zygote, ZygoteLostError

_TICK = 0.1
_TICK_WITHOUT_MEMORY_RLIMIT = 0.02
# A stream that has not been read for this long may have been dropped in a reference cycle.
_UNREAD_SECONDS = 0.5
_REST_PER_SECOND_COLLECTED = 20
# A slot that falls free this soon after a borrower had to wait is only between two documents.
_BUSY_SECONDS = 0.25

_pools: "weakref.WeakSet[WorkerPool]" = weakref.WeakSet()


class SideLease:
    """A lease on one more worker for the same document. It ends with the document's own lease at the latest."""

    def __init__(self, main: LockType) -> None:
        self._main = main
        self._has_ended = False

    def locked(self) -> bool:
        return self._main.locked() and not self._has_ended

    def end(self) -> None:
        self._has_ended = True


class WorkerGroup:
    """Documents that may share workers although the pool keeps others apart, as those of one batch call do."""

    has_ended = False


class WorkerPool:
    """Workers are forked when first needed. One that retires is replaced in the background, ahead of need."""

    def __init__(self, settings: ParseSettings) -> None:
        self._settings = settings
        self._slots = range(settings.workers or 1)
        self._closed = False
        self._isolates = settings.isolation == "per-document"
        self.side_slots = self._slots
        """Those that side workers may take, and only while fewer than so many are lent."""
        self._reset()
        _pools.add(self)

    def _reset(self) -> None:
        self._keeper = Keeper(self._inspect)
        self._zygote: Zygote | None = None
        self._workers: dict[int, Worker] = {}
        self._leases: dict[int, LockType | SideLease] = {}
        self._groups: dict[int, WorkerGroup] = {}
        self._evicted: dict[Worker, SideLease] = {}
        self._busy_until = 0.0
        self._wants_all_workers = False
        self._wake_ups: SimpleQueue[None] = SimpleQueue()
        self._is_keeper_asleep = True
        self._next_watch = self._next_collection = 0.0

    def start(self) -> None:
        """Let the zygote boot in the background. Raises ConfigError."""
        self._keeper.call(self._live_zygote)

    def layers(self) -> dict[str, str | None]:
        return self._keeper.call(lambda: self._live_zygote().layers())

    def fork_ahead(self) -> None:
        """Warm the zygote and fork every worker, in the background."""
        self._keeper.submit(self._fork_ahead)

    def lend(self, lease: LockType, fresh: bool = False, group: WorkerGroup | None = None) -> Worker:
        """Wait for a worker, which is the caller's for as long as it holds `lease`. Call `reclaim` after that."""
        slot = self._take_slot(lease, group)
        if self._is_keeper_asleep:
            self._keeper.wake()
        worker = self._workers.get(slot)
        fresh = fresh or (self._isolates and (group is None or self._groups.get(slot) is not group))
        if not (worker and worker.is_idle() and (worker.is_fresh or not fresh)):
            # If we are interrupted, the slot may be another's by the time that this runs.
            self._keeper.call(lambda: self._renew(slot) if self._leases.get(slot) is lease else None)
        self._groups.pop(slot, None)
        if self._isolates and group:
            self._groups[slot] = group
        return self._workers[slot]

    def end_group(self, group: WorkerGroup) -> None:
        """Have its idle workers replaced."""
        group.has_ended = True
        self._keeper.wake()

    def allow_spare(self, is_allowed: bool) -> None:
        self._slots = range((self._settings.workers or 1) + is_allowed)

    @property
    def has_idle_slot(self) -> bool:
        return len(self._leases) < len(self.side_slots) and time.monotonic() >= self._busy_until and not self._closed

    def lend_idle(self, lease: SideLease, fresh: bool = False) -> Worker | None:
        """A worker that no document wants, if one is ready. It is never given back. Others are forked for next time."""
        fresh = fresh or self._isolates
        for slot in self.side_slots:
            if slot in self._leases or not self.has_idle_slot:
                continue
            if slot not in self._workers:
                self._wants_all_workers = True
                self._keeper.wake()
            elif self._leases.setdefault(slot, lease) is lease:
                worker = self._workers.get(slot)
                if worker and self._leases.get(slot) is lease and worker.is_idle() and (worker.is_fresh or not fresh):
                    return worker
                lease.end()
                self._keeper.wake()
                break
        return None

    def give_back(self, worker: Worker) -> None:
        """Let a worker that is fit for it serve another document."""
        # One that is not in its slot was lent before the caller forked.
        if (not self._isolates or worker.slot in self._groups) and self._workers.get(worker.slot) is worker:
            self._free(worker.slot)

    def reclaim(self, lease: LockType | SideLease) -> None:
        """Have the worker of an ended lease replaced now, if it was not given back. Otherwise that takes a tick."""
        if self._closed or lease in list(self._leases.values()):
            self._keeper.wake()

    def close(self) -> None:
        """Parses that are still running find their worker gone."""
        self._closed = True
        if zygote := self._zygote:
            zygote.hang_up()  # the keeper may be waiting for its boot
        self._keeper.wake()
        if self._keeper.can_be_awaited:
            with suppress(DocpipesError):  # it has done so already, and stopped
                self._keeper.call(self._shut_down)

    def _take_slot(self, lease: LockType, group: WorkerGroup | None) -> int:
        """The group's own worker if one is free, and another group's only if no fresh one is."""
        while True:
            self._require_open()
            slots: Sequence[int] = self._slots
            if groups := self._groups.copy():
                slots = sorted(slots, key=lambda slot: (groups.get(slot) is not group, slot in groups))
            for slot in slots:
                if self._leases.setdefault(slot, lease) is lease:
                    return slot
            self._busy_until = time.monotonic() + _BUSY_SECONDS
            if any(type(other) is SideLease for other in list(self._leases.values())):
                self._keeper.call(self._evict)
                continue
            try:
                self._wake_ups.get(timeout=_TICK)
            except Empty:
                if self._is_keeper_asleep:
                    self._keeper.call(lambda: None)
                self._collect_dropped_streams()

    def _free(self, slot: int) -> None:
        del self._leases[slot]
        if self._wake_ups.qsize() < len(self._slots):
            self._wake_ups.put(None)

    def _collect_dropped_streams(self) -> None:
        """A thread that only waits allocates too little for the collector to run by itself."""
        now = time.monotonic()
        workers = list(self._workers.values())
        if now >= self._next_collection and any(now - worker.last_read > _UNREAD_SECONDS for worker in workers):
            self._next_collection = now + _UNREAD_SECONDS
            gc.collect()
            self._next_collection += (time.monotonic() - now) * _REST_PER_SECOND_COLLECTED

    def _require_open(self) -> None:
        if self._closed:
            raise DocpipesError(CLOSED)

    # The methods below run on the keeper's thread.

    def _inspect(self) -> float | None:
        """Replace the workers of ended leases, and hold the other lent ones to their limits."""
        for slot, group in self._groups.copy().items():
            if group.has_ended:
                self._leases.setdefault(slot, threading.Lock())
        for slot, lease in self._leases.copy().items():
            if not lease.locked() and self._leases.get(slot) is lease:
                self._retire(slot)
        self._tend_side_workers()
        if self._closed:
            self._shut_down()
            if not self._leases:
                self._keeper.stop()
        tick = _TICK_WITHOUT_MEMORY_RLIMIT if self._zygote and self._zygote.lacks_memory_rlimit else _TICK
        if (now := time.monotonic()) >= self._next_watch:
            for slot in self._leases.copy():
                if worker := self._workers.get(slot):
                    with suppress(OSError):  # we are out of descriptors, and try again at the next tick
                        worker.enforce_limits(busy_since=now - tick)
            self._next_watch = time.monotonic() + tick
            self._is_keeper_asleep = True  # before the look at the leases, so that no new one is missed
        if self._is_keeper_asleep and not (self._leases or self._closed):
            return None
        self._is_keeper_asleep = False
        return max(0.0, self._next_watch - time.monotonic())

    def _fork_ahead(self) -> None:
        with suppress(DocpipesError, OSError, ZygoteLostError):  # a borrower meets the same error, and can report it
            Worker(self._live_zygote(), self._keeper, self._settings.limits, 0).close()  # the first is forked cold
            self._wants_all_workers = True

    def _evict(self) -> None:
        """Free one side worker's slot. Its descriptors stay open until its lease ends, as they may be being read."""
        for slot, lease in self._leases.copy().items():
            if type(lease) is SideLease:
                if worker := self._workers.pop(slot, None):
                    worker.kill()
                    self._evicted[worker] = lease
                self._free(slot)
                return

    def _tend_side_workers(self) -> None:
        for worker in [worker for worker, lease in self._evicted.items() if not lease.locked()]:
            del self._evicted[worker]
            worker.close()
        if self._wants_all_workers:
            self._wants_all_workers = False
            ended = threading.Lock()
            for slot in self.side_slots:
                if slot not in self._workers and self.has_idle_slot and self._leases.setdefault(slot, ended) is ended:
                    with suppress(DocpipesError, OSError):  # the main worker does without
                        self._renew(slot)
                    self._free(slot)

    def _retire(self, slot: int) -> None:
        self._groups.pop(slot, None)
        if retired := self._workers.pop(slot, None):
            retired.kill()
            with suppress(DocpipesError, OSError):  # the next borrower meets the same error, and can report it
                self._renew(slot)
        self._free(slot)
        if retired:
            retired.close()

    def _renew(self, slot: int) -> None:
        self._groups.pop(slot, None)
        if old := self._workers.pop(slot, None):
            old.close()
        for _ in range(3):
            with suppress(ZygoteLostError):
                self._workers[slot] = Worker(self._live_zygote(), self._keeper, self._settings.limits, slot)
                return
        raise BootError("workers cannot start: the zygote keeps dying")

    def _live_zygote(self) -> Zygote:
        self._require_open()
        # A cleaner of temporary files may have taken the folder that new workers need.
        if self._zygote and (self._zygote.lost or not os.path.isdir(self._zygote.scratch.path)):
            self._zygote.close()
            self._zygote = None
        self._zygote = self._zygote or Zygote(self._settings)
        return self._zygote

    def _shut_down(self) -> None:
        """The descriptors of a lent worker stay open until its lease ends, since its borrower may be reading them."""
        if self._zygote:
            self._zygote.close()
        ended = threading.Lock()
        for slot in list(self._workers):
            if self._leases.setdefault(slot, ended) is ended:
                self._retire(slot)

    def _forget_inherited(self) -> None:
        for worker in (*self._workers.values(), *self._evicted):
            worker.abandon()
        if self._zygote:
            self._zygote.abandon()
        self._reset()


def _after_fork() -> None:
    """A forked copy of the caller starts workers of its own, and leaves the original's alone."""
    for pool in _pools:
        pool._forget_inherited()


os.register_at_fork(after_in_child=_after_fork)
