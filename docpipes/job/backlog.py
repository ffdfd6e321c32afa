"""The work that waits between the listing and the lanes."""

import heapq
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from docpipes.job.plan import Work
from pipes_core.supervisor.batching import ALWAYS_SMALL, BATCH_BYTES

CAPACITY = 20_000


class Backlog:
    """Bounded, so a listing cannot run away with memory. A key is with at most one lane at a time."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[tuple[int, int, Work]] = []
        self._order = count()
        # For each key, the work that waits or is with a lane, and then what was asked for since.
        self._active: dict[str, list[Work]] = {}
        self._keys_by_source: Counter[int] = Counter()
        self._is_open = True
        self._is_stopped = False

    def __len__(self) -> int:
        return len(self._active)

    @property
    def is_stopped(self) -> bool:
        return self._is_stopped

    def holds(self, key: str) -> bool:
        return key in self._active

    def has_work_of(self, source: int) -> bool:
        return self._keys_by_source[source] > 0

    def wait_until_done(self, source: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.has_work_of(source) or self._is_stopped)

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < CAPACITY or self._is_stopped)

    def add(self, works: Iterable[Work]) -> None:
        with self._changed:
            for work in works:
                queue = self._active.setdefault(work.task.key, [])
                queue.append(work)
                if len(queue) == 1:
                    self._keys_by_source[work.source] += 1
                    self._push(work)
                if old := work.moved_from:  # neither key is active, and the lane that gets the new one has both
                    self._active[old.task.key] = [old]
                    self._keys_by_source[work.source] += 1
            self._changed.notify_all()

    def take(self, most: int = 1) -> list[Work]:
        """Wait for work, and give none once it has all been handed out. A large file goes out alone."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_stopped or not self._is_open)
            taken: list[Work] = []
            size = 0
            while self._waiting and len(taken) < most and size < BATCH_BYTES and not self._is_stopped:
                taken.append(heapq.heappop(self._waiting)[-1])
                size += taken[-1].task.size or 0
            if len(self._waiting) < CAPACITY <= len(self._waiting) + len(taken):
                self._changed.notify_all()
            return taken

    def drop(self, source: int) -> list[Work]:
        """Take back the work of one source that still waits."""
        with self._changed:
            dropped = [work for *_, work in self._waiting if work.source == source]
            self._waiting = sorted(entry for entry in self._waiting if entry[-1].source != source)
            for work in (*dropped, *filter(None, (work.moved_from for work in dropped))):
                del self._active[work.task.key]
                self._keys_by_source[source] -= 1
            self._changed.notify_all()
            return dropped

    def peek(self, key: str) -> Work:
        return self._active[key][0]

    def finish(self, keys: Sequence[str], refreshed: Callable[[Work], Work]) -> list[Work]:
        """Let these keys go on to their latest work, and give all the work that is now done with."""
        done: list[Work] = []
        with self._changed:
            for key in keys:
                first, *later = self._active.pop(key)
                done += [first, *later[:-1]]
                if later:
                    self._active[key] = [refreshed(later[-1])]
                    self._push(self._active[key][0])
                else:
                    self._keys_by_source[first.source] -= 1
            self._changed.notify_all()
        return done

    def close(self) -> None:
        """No more will be added."""
        with self._changed:
            self._is_open = False
            self._changed.notify_all()

    def stop(self) -> None:
        """No more will be handed out."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()

    def _push(self, work: Work) -> None:
        """Large files start first, so that none is left to run alone at the end."""
        size = work.task.size or 0
        heapq.heappush(self._waiting, (-size if size >= ALWAYS_SMALL else 0, next(self._order), work))
