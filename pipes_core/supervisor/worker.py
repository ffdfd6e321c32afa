"""The supervisor's handle on one worker process."""

import fcntl
import os
import random
import select
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO

from pipes_core.model.status import Reason, Status, failure
from pipes_core.render.safety import without_controls
from pipes_core.settings import Limits
from pipes_core.supervisor.machine import memory_of
from pipes_core.supervisor.messages import NEAR_MEMORY_CAP, OUT_OF_MEMORY_EXIT, Reaped, Request, send
from pipes_core.supervisor.zygote import Zygote, ZygoteLostError
from pipes_core.units import format_size

_READ_SIZE = 1 << 18
_STDERR_KEPT = 4096
_ALLOCATION_FAILURES = ("memory allocation", "bad_alloc", "out of memory", "cannot allocate memory")
# Asking for a worker's size costs about as much as parsing a tiny file, and memory takes time to fill.
_SECONDS_BETWEEN_WEIGHINGS = 0.01


class Worker:
    """Requests go down a socket, and frames come up a pipe. The worker also rings on the socket when it has
    done all or the pipe fills, so that a reader in no hurry is not woken by every frame.
    """

    def __init__(self, zygote: Zygote, limits: Limits) -> None:
        self._zygote = zygote
        self._limits = limits
        self._control, their_control = socket.socketpair()
        self._stderr, their_stderr = socket.socketpair()
        self._frames, their_frames = _pipe()
        try:
            with their_control, their_stderr, their_frames:
                self.pid = zygote.fork(their_control.fileno(), their_frames.fileno(), their_stderr.fileno())
        except BaseException:
            self.abandon()
            raise
        self._poll = select.poll()
        self._poll.register(self._control, select.POLLIN)
        self._poll.register(self._stderr, select.POLLIN)
        self._buffer = memoryview(bytearray(_READ_SIZE))
        self._has_more = False
        self._last_words = b""
        self._reaped: Reaped | None = None
        self._unweighed_seconds = 0.0
        # Jitter keeps the workers of a pool from all restarting at once.
        self._documents_left = round(limits.recycle_documents * random.uniform(0.9, 1.1))
        self.is_fresh = True

    @property
    def scratch(self) -> str:
        return os.path.join(self._zygote.scratch.path, str(self.pid))

    def is_idle(self) -> bool:
        """An idle worker is silent, so anything from its pipe means that it died or went astray."""
        return self._reaped is None and self._frames.readinto(self._buffer) is None

    def start(self, requests: Sequence[Request], descriptors: Sequence[int], live: bool) -> None:
        self._last_words = b""
        self._documents_left -= len(requests)
        self.is_fresh = self._has_more = False
        self._poll.register(self._frames, select.POLLIN if live else 0)  # its end is reported either way
        with suppress(ConnectionError):  # its death shows as the end of the pipe
            send(self._control, requests, descriptors)

    def receive(self, seconds: float) -> bytes | None:
        """More frames: None if nothing came in time, and no bytes once the worker is gone."""
        for descriptor, _ in self._poll.poll(0 if self._has_more else seconds * 1000):
            if descriptor == self._control.fileno():
                self._read(self._control)
            elif descriptor == self._stderr.fileno():
                self._read_stderr()
        count: int | None = self._frames.readinto(self._buffer)
        self._has_more = count == _READ_SIZE
        return None if count is None else bytes(self._buffer[:count])

    def is_larger_than(self, size: float) -> bool:
        return memory_of(self.pid).held > size

    def is_worn(self, seconds_worked: float) -> bool:
        self._unweighed_seconds += seconds_worked
        if self._documents_left <= 0 or self._reaped:
            return True
        if self._unweighed_seconds < _SECONDS_BETWEEN_WEIGHINGS:
            return False
        self._unweighed_seconds = 0
        memory = memory_of(self.pid)
        # A peak near the cap would be held against each later document that fails.
        return memory.held > self._limits.recycle_memory or memory.peak > (self._limits.memory or 0) * NEAR_MEMORY_CAP

    def kill(self) -> None:
        """Stop it now. What it wrote can still be received, and its scratch folder stays until it is reaped."""
        if self._reaped is None and self._zygote.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def cause_of_death(self) -> Status:
        exit_code, peak_memory = (reaped := self._reap()).exit_code, reaped.peak_memory
        while self._stderr.fileno() in dict(self._poll.poll(0)):
            self._read_stderr()
        stderr = without_controls(self._last_words.decode(errors="replace")).strip()
        cap = self._limits.memory or 0
        if (
            exit_code == OUT_OF_MEMORY_EXIT
            or peak_memory > cap * NEAR_MEMORY_CAP
            or any(words in stderr.lower() for words in _ALLOCATION_FAILURES)
        ):
            return out_of_memory(cap)
        how = f"exited with code {exit_code}" if exit_code >= 0 else f"was ended by {_signal_name(-exit_code)}"
        crash = failure(Reason.CRASH, f"the worker {how}")
        return Status(crash.code, crash.reason, crash.message, stderr=stderr or None)

    def close(self) -> None:
        self._reap()
        self.abandon()

    def abandon(self) -> None:
        self._control.close()
        self._frames.close()
        self._stderr.close()

    def _reap(self) -> Reaped:
        if self._reaped is None:
            try:
                self._reaped = self._zygote.reap(self.pid)
            except ZygoteLostError:
                self._reaped = Reaped(-signal.SIGKILL, 0)
        return self._reaped

    def _read_stderr(self) -> None:
        self._last_words = (self._last_words + self._read(self._stderr))[-_STDERR_KEPT:]

    def _read(self, connection: socket.socket) -> bytes:
        with suppress(ConnectionError):
            if data := connection.recv(_STDERR_KEPT):
                return data
        self._poll.unregister(connection)
        return b""


def _pipe() -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.set_blocking(writing, False)
    with suppress(AttributeError, OSError):  # only Linux has this, and it may refuse
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _READ_SIZE)
    return FileIO(reading), FileIO(writing, "w")


def out_of_memory(cap: int) -> Status:
    return failure(Reason.OUT_OF_MEMORY, f"the worker ran out of memory under its cap of {format_size(cap)}")


def _signal_name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
