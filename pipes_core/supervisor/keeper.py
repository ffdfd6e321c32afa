"""The thread that does a pool's work which must not stop half-way.

Python raises KeyboardInterrupt, and whatever else a signal handler raises, only in the main thread. Other threads reach
this one through a SimpleQueue, whose `put` is a single step and is safe inside a finalizer.
"""

import _thread
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from pipes_core.errors import DocpipesError

T = TypeVar("T")

CLOSED = "the supervisor is closed"
_TICK = 0.1


def start_thread(function: Callable[[], object]) -> None:
    """In a single step. An interrupt inside `Thread.start` can leave the new thread waiting for a lock for good."""
    _thread.start_new_thread(function, ())


def reply_to(replies: "SimpleQueue[T | BaseException]", function: Callable[[], T]) -> None:
    """Put what the function returns or raises in the queue."""
    try:
        replies.put(function())
    except BaseException as error:
        replies.put(error)


def unwrapped(reply: T | BaseException) -> T:
    if isinstance(reply, BaseException):
        raise reply
    return reply


class Keeper:
    """Runs calls one at a time, and `inspect` after each. That returns the most seconds until its next run, or None."""

    def __init__(self, inspect: Callable[[], float | None]) -> None:
        self._inspect = inspect
        self._calls: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._only_thread = threading.Lock()
        self._thread_id: int | None = None
        self._has_stopped = False

    @property
    def can_be_awaited(self) -> bool:
        """False before the first call, after the end, and in a finalizer that runs on the keeper's own thread."""
        return self._thread_id not in (None, threading.get_ident()) and not self._has_stopped

    def call(self, function: Callable[[], T]) -> T:
        """Wait for the function's result. It runs to its end even if the wait is interrupted."""
        replies: SimpleQueue[T | BaseException] = SimpleQueue()
        self.submit(lambda: reply_to(replies, function))
        while not (self._has_stopped and replies.empty()):
            try:
                reply = replies.get(timeout=_TICK)
            except Empty:
                continue
            return unwrapped(reply)
        raise DocpipesError(CLOSED)

    def submit(self, function: Callable[[], object]) -> None:
        """Without waiting for it. It must not raise."""
        if self._thread_id is None:
            start_thread(self._run)
        self._calls.put(function)

    def wake(self) -> None:
        self._calls.put(lambda: None)

    def stop(self) -> None:
        """For `inspect` to call."""
        self._has_stopped = True

    def _run(self) -> None:
        if not self._only_thread.acquire(blocking=False):
            return
        self._thread_id = threading.get_ident()
        try:
            seconds = self._inspect()
            while not self._has_stopped:
                with suppress(Empty):
                    self._calls.get(timeout=seconds)()
                seconds = self._inspect()
            while not self._calls.empty():  # or their callers would wait out a tick
                self._calls.get()()
        finally:
            self._has_stopped = True
