"""The supervisor's handle on one worker process."""

import fcntl
import math
import os
import random
import select
import signal
import socket
import time
import weakref
from array import array
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from typing import NamedTuple, TypeVar

import msgspec

from pipes_core.model.status import Reason, Status, failure
from pipes_core.model.views.safety import without_controls
from pipes_core.parse_errors import ALLOCATION_FAILURES
from pipes_core.settings import Limits
from pipes_core.supervisor.keeper import Keeper
from pipes_core.supervisor.launch import socket_pair
from pipes_core.supervisor.messages import (
    NEAR_MEMORY_CAP,
    OUT_OF_MEMORY_EXIT,
    WAKE_UP,
    Reaped,
    Request,
    Turn,
    packed,
    send,
)
from pipes_core.supervisor.transport import Transport
from pipes_core.supervisor.usage import mapped_file_memory, peak_memory, resident_memory, scratch_exceeds
from pipes_core.supervisor.zygote import Zygote, ZygoteLostError
from pipes_core.units import format_size

T = TypeVar("T")

_READ_SIZE = 1 << 18
_LONGEST_MESSAGE = 4096
_STDERR_KEPT = 4096
# Measuring a worker costs about as much as parsing a tiny file, and memory takes time to fill.
_SECONDS_BETWEEN_MEASUREMENTS = 0.01
# What earlier documents left in scratch counts against the next one, so more than this part of the quota is too much.
_MOST_LEFT_IN_SCRATCH = 0.1


class _Assignment(NamedTuple):
    """What a worker is busy with."""

    started: float
    limits: Limits
    transport: "weakref.ref[Transport] | None"
    """Weak, since the input may refer to the stream, which the collector must be able to end."""

    def scratch_quota(self) -> int:
        transport = self.transport and self.transport()
        return self.limits.scratch_quota(transport.size if transport else 0)


class Worker:
    """Requests go down a socket, and frames come up a pipe. The worker also sends a wake-up on the socket when it has
    done all or the pipe fills, so that a reader in no hurry is not woken by every frame.

    The keeper's thread makes it, closes it and calls `enforce_limits`. The rest is for its borrower.
    """

    def __init__(self, zygote: Zygote, keeper: Keeper, limits: Limits, slot: int) -> None:
        self.slot = slot
        self._zygote = zygote
        self._keeper = keeper
        self._limits = limits
        self._memory_cap = limits.memory or 0
        self._control, their_control = socket_pair()
        self._stderr, their_stderr = socket_pair()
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
        self._watched = {self._control.fileno(): select.POLLIN, self._stderr.fileno(): select.POLLIN}
        self._last_words = self._message = b""
        self._reaped: Reaped | None = None
        self._killed_for: Status | None = None
        self._assignment = _Assignment(math.inf, limits, None)
        self._unmeasured_seconds = 0.0
        self._most_memory_seen = 0
        self.last_read = time.monotonic()
        # Jitter keeps the workers of a pool from all restarting at once.
        self._documents_left = round(limits.recycle_documents * random.uniform(0.9, 1.1))
        self.is_fresh = True

    @property
    def scratch(self) -> str:
        return os.path.join(self._zygote.scratch.path, str(self.pid))

    def is_idle(self) -> bool:
        """An idle worker is silent, so anything from its pipe means that it died or went astray."""
        return not (self._reaped or self._killed_for) and self._frames.readinto(self._buffer) is None

    def start(
        self, requests: Sequence[Request], descriptors: Sequence[int], live: bool, transport: Transport | None = None
    ) -> None:
        """The scratch quota grows with the size of `transport`'s input."""
        limits = requests[0].settings.limits if requests[0].settings else self._limits
        self._assignment = _Assignment(time.monotonic(), limits, weakref.ref(transport) if transport else None)
        self._last_words = self._message = b""
        self._documents_left -= len(requests)
        self.is_fresh = self._has_more = False
        events = self._watched[self._frames.fileno()] = select.POLLIN if live else 0  # its end is reported either way
        self._poll.register(self._frames, events)
        with suppress(ConnectionError):  # its death shows as the end of the pipe
            send(self._control, requests, descriptors)

    def receive(self, seconds: float) -> bytes | None:
        """More frames: None if nothing came in time, and no bytes once the worker is gone."""
        for descriptor, _ in self._poll.poll(0 if self._has_more else seconds * 1000):
            if descriptor == self._control.fileno():
                self._message = (self._message + self._read(self._control).replace(WAKE_UP, b""))[-_LONGEST_MESSAGE:]
            elif descriptor == self._stderr.fileno():
                self._read_stderr()
        count: int | None = self._frames.readinto(self._buffer)
        self.last_read = time.monotonic()
        self._has_more = count == _READ_SIZE
        return None if count is None else bytes(self._buffer[:count])

    @property
    def has_message(self) -> bool:
        """Whether it waits for a Turn, and every frame that it wrote before has been received."""
        return self._message.endswith(b"\n") and not self._has_more

    def take_message(self, kind: type[T]) -> T | None:
        """One that makes no sense gets no answer, so its sender runs into the progress timeout."""
        if self.has_message:
            line, self._message = self._message, b""
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                return msgspec.json.decode(line, type=kind)
        return None

    def tell(self, turn: Turn, descriptors: Sequence[int] = ()) -> None:
        """Never waits, since the worker may not be reading."""
        files = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", descriptors))] if descriptors else []
        with suppress(OSError):
            self._control.sendmsg([packed(turn)], files, socket.MSG_DONTWAIT)

    def enforce_limits(self, busy_since: float) -> None:
        """Kill it if it is past its memory cap or scratch quota. A document that began after `busy_since` can wait."""
        assignment = self._assignment
        if assignment.started > busy_since or self._reaped or self._killed_for:
            return
        if self._holds_more_than(self._memory_cap):
            status = _out_of_memory(self._memory_cap)
        elif scratch_exceeds(assignment.scratch_quota(), self.scratch, self.pid):
            status = _out_of_scratch(assignment.scratch_quota())
        else:
            return
        if self._assignment is assignment:  # else that document ended while we measured
            self._killed_for = status
            self.kill()

    def is_worn(self, seconds_worked: float) -> bool:
        """Whether it should be replaced, now that it has ended a document."""
        self._unmeasured_seconds += seconds_worked
        if self._documents_left <= 0 or self._reaped or self._killed_for:
            return True
        if self._unmeasured_seconds < _SECONDS_BETWEEN_MEASUREMENTS:
            return False
        self._unmeasured_seconds = 0
        peak = peak_memory(self.pid) or max(self._most_memory_seen, resident_memory(self.pid))
        return (
            peak > self._memory_cap * NEAR_MEMORY_CAP  # any later failure would then count as a lack of memory
            or (peak > self._limits.recycle_memory and self._holds_more_than(self._limits.recycle_memory))
            or scratch_exceeds(int(self._limits.scratch_quota(0) * _MOST_LEFT_IN_SCRATCH), self.scratch)
        )

    def kill(self) -> None:
        """Stop it now. What it wrote can still be received, and its scratch folder stays until it is reaped."""
        if self._reaped is None and self._zygote.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def cause_of_death(self) -> Status:
        """Why its pipe ended, where its borrower did not kill it."""
        reaped = self._keeper.call(self._reap)
        if self._killed_for:
            return self._killed_for
        if reaped.exit_code == -signal.SIGXFSZ:
            return _out_of_scratch(self._assignment.scratch_quota())
        while self._stderr.fileno() in dict(self._poll.poll(0)):
            self._read_stderr()
        stderr = without_controls(self._last_words.decode(errors="replace")).strip()
        is_killed = -reaped.exit_code in (signal.SIGKILL, signal.SIGTERM) and not reaped.was_running
        if is_killed and reaped.peak_memory <= self._memory_cap:
            message = f"the worker was killed from outside by {_signal_name(-reaped.exit_code)}"
            return failure(Reason.UNAVAILABLE, message)
        if (
            reaped.exit_code == OUT_OF_MEMORY_EXIT
            or reaped.peak_memory > self._memory_cap * NEAR_MEMORY_CAP
            or any(words in stderr.lower() for words in ALLOCATION_FAILURES)
        ):
            return _out_of_memory(self._memory_cap)
        crash = failure(Reason.CRASH, f"the worker {_ending(reaped)}")
        return Status(crash.code, crash.reason, crash.message, stderr=stderr or None)

    def close(self) -> None:
        self.kill()
        self._reap()
        self.abandon()

    def abandon(self) -> None:
        self._control.close()
        self._frames.close()
        self._stderr.close()

    def _holds_more_than(self, size: int) -> bool:
        """Mapped files do not count."""
        resident = resident_memory(self.pid)
        self._most_memory_seen = max(self._most_memory_seen, resident)
        if resident <= size:
            return False
        mapped = mapped_file_memory(self.pid)
        return min(resident, resident_memory(self.pid)) - mapped > size  # it may have unmapped a file meanwhile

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
        del self._watched[connection.fileno()]
        return b""


def wait_for_any(workers: Sequence[Worker], seconds: float) -> set[Worker]:
    """Those whose `receive` would not wait."""
    poll, owners = select.poll(), {}
    for worker in workers:
        for descriptor, events in worker._watched.items():
            poll.register(descriptor, events)
            owners[descriptor] = worker
    ready = {worker for worker in workers if worker._has_more}
    return ready | {owners[descriptor] for descriptor, _ in poll.poll(0 if ready else seconds * 1000)}


def _pipe() -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.set_blocking(writing, False)
    with suppress(AttributeError, OSError):  # only Linux has this, and it may refuse
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _READ_SIZE)
    return FileIO(reading), FileIO(writing, "w")


def _out_of_memory(cap: int) -> Status:
    return failure(Reason.OUT_OF_MEMORY, f"the worker ran out of memory under its cap of {format_size(cap)}")


def _out_of_scratch(quota: int) -> Status:
    message = f"the document needs more than {format_size(quota)} of temporary files; `limits.scratch` allows more"
    return failure(Reason.LIMIT, message)


def _ending(reaped: Reaped) -> str:
    if reaped.was_running:
        return "closed its pipe"
    code = reaped.exit_code
    return f"exited with code {code}" if code >= 0 else f"was ended by {_signal_name(-code)}"


def _signal_name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
