"""Gets an input to a worker as a descriptor: the file itself, a sealed copy in memory, or a pipe.

The content is never looked at here. Every descriptor belongs to an object from the moment that it is opened, so one
that an interrupt keeps us from closing is closed when that object is dropped.
"""

import _socket
import fcntl
import glob
import io
import os
import select
import socket
import stat
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import IO, NamedTuple

from pipes_core.errors import describe
from pipes_core.settings import MIB
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.keeper import start_thread
from pipes_core.supervisor.messages import ROOT_SPOOL

SMALL_OBJECT = 8 * MIB
FILE_CHANGED = "the file changed while it was read"
_CHUNK = 1 << 18


class FetchError(Exception):
    """The input could not be opened or read."""


class _Stamp(NamedTuple):
    """What a write to a regular file changes. `cp -a` puts the first two back, but nothing can set the last."""

    size: int
    modified: int
    changed: int


class Transport:
    """One document's input, which it can give again to a fresh worker after a restart."""

    def __init__(self, source: Input, spool_threshold: int) -> None:
        self.source = source
        self._spool_threshold = spool_threshold
        self._file: IO[bytes] | None = None
        self._file_size = 0
        self._stream: IO[bytes] | None = None
        self._stamp: _Stamp | None = None
        self._start: int | None = None
        self._replay = b""
        self._feeder: _Feeder | None = None
        self._copy: IO[bytes] | None = None

    @property
    def size(self) -> int:
        """The input's size, or as much of it as has been seen."""
        return self._feeder.delivered if self._feeder else self._file_size

    @property
    def is_stalled(self) -> bool:
        """Whether we are waiting for the input, which is not the worker's fault."""
        return self._feeder is not None and self._feeder.is_waiting

    @property
    def error(self) -> str | None:
        """Why what a worker has read so far cannot be trusted. A feeder sets its error before it ends the pipe."""
        if self._stamp and self._stream is not None:
            try:
                if _stamp(self._stream) != self._stamp:
                    return FILE_CHANGED
            except OSError as error:  # such as a file that was replaced on an NFS server
                return describe(error)
            except ValueError:  # the caller has closed it, and the worker reads its own descriptor
                pass
        return self._feeder.error if self._feeder else None

    def prepare(self) -> int | None:
        """Open the input, and fetch it if it is small. Gives its descriptor, unless it must be streamed."""
        if self._file is None and self._stream is None:
            try:
                self._open(self.source)
            except Exception as error:  # each fetcher's library raises its own kinds
                raise FetchError(describe(error)) from error
        return None if self._file is None else self._file.fileno()

    def hand_over(self, send: Callable[[int], None]) -> None:
        """Call `send` with a descriptor for one worker."""
        if self._file is not None:
            send(self._file.fileno())
            return
        assert self._stream is not None
        self._feeder = _Feeder(self._stream, self._replay, self.source, self._spool_threshold)
        with closing(self._feeder.start()) as theirs:
            send(theirs.fileno())

    def whole_file(self, scratch: str) -> int | None:
        """A descriptor for more workers. A stream has one once it has all been kept, here or in a worker's spool."""
        if self._file is None and self._copy is None and (feeder := self._feeder) and feeder.is_complete:
            kept = feeder.kept
            self._copy = _complete_spool(scratch, feeder.delivered) if kept is None else sealed(bytes(kept))
        file = self._file or self._copy
        return None if file is None else file.fileno()

    def rescue_spool(self, scratch: str) -> None:
        """If a dead worker had spooled the whole stream, keep that file before its folder is removed."""
        if (feeder := self._feeder) and feeder.is_complete:
            spool = _complete_spool(scratch, feeder.delivered)
            if spool is not None:
                feeder.join()
                self._feeder = None
                self._use_file(spool)

    def restart(self) -> bool:
        """After a worker's death, get ready to give the input again from its start, if that can be done."""
        if (feeder := self._feeder) is None:
            return True
        feeder.join()
        if feeder.error:
            return False
        self._feeder, self._file_size = None, feeder.delivered
        if feeder.kept is not None:
            self._replay = bytes(feeder.kept)
        elif callable(self.source.content):
            self._drop_stream()
        elif self._stream is not None and self._start is not None:
            self._stream.seek(self._start)
            self._replay = b""
        else:
            return False
        return True

    def close(self) -> None:
        if self._file is not None and self._file is not self._stream:
            self._file.close()
        if self._copy is not None:
            self._copy.close()
        self._file = self._copy = None
        if self._feeder and self._feeder.take_over_closing():
            self._stream = None
        self._drop_stream()

    def _open(self, source: Input) -> None:
        content = source.content() if callable(source.content) else source.content
        if isinstance(content, bytes):
            self._use_file(sealed(content))
            return
        self._stream = content
        if type(getattr(content, "raw", content)) is io.FileIO:
            content.flush()  # or the caller's own earlier writes would count as a change
            self._stamp = self._stamp or _stamp(content)
        # A file of the kernel's, such as one in /proc, has content but claims no size.
        if self._stamp and self._stamp.size and _can_share_descriptor(content):
            self._file, self._file_size = content, self._stamp.size  # it is closed as the stream
        elif source.size is not None and source.size <= SMALL_OBJECT:
            data = b"".join(iter(lambda: content.read(_CHUNK), b""))
            _check_size(len(data), source.size)
            self._use_file(sealed(data))
        elif not callable(source.content) and getattr(content, "seekable", bool)():
            self._start = content.tell()

    def _use_file(self, file: IO[bytes]) -> None:
        self._file, self._file_size = file, os.fstat(file.fileno()).st_size
        if not self._stamp:  # else it stays open, to be checked for changes
            self._drop_stream()

    def _drop_stream(self) -> None:
        if self._stream is not None and callable(self.source.content):
            self._stream.close()
        self._stream, self._replay = None, b""


class _Feeder:
    """Copies a stream into a pipe. It keeps the start, so that a short stream can be given twice."""

    def __init__(self, stream: IO[bytes], replay: bytes, source: Input, keep: int) -> None:
        self._stream = stream
        self._source = source
        self._keep = keep
        self._replay = replay
        # Unlike a plain pipe, a socket can be ended even if a fork of the caller holds a copy.
        # `socket.socketpair` would hold these as bare numbers for a moment.
        self._pipe, self._theirs = _socket.socketpair()
        self._pipe.setblocking(True)  # or `socket.setdefaulttimeout` would cut the input short for a slow worker
        self._theirs.setblocking(True)
        self._ended: SimpleQueue[None] = SimpleQueue()
        self._ending = threading.RLock()  # the collector may end a dropped stream on the feeder's own thread
        self._closes_stream = False
        self.kept: bytearray | None = bytearray()
        self.delivered = 0
        self.is_waiting = self.is_complete = False
        self.error: str | None = None

    def start(self) -> _socket.socket:
        """Gives the worker's end of the pipe."""
        self._pipe.shutdown(socket.SHUT_RD)
        start_thread(self._run)
        return self._theirs

    def join(self) -> None:
        self._end_pipe()
        self._ended.get()
        self._ended.put(None)

    def take_over_closing(self) -> bool:
        """Closing a stream waits for a read in progress, so a feeder that still runs must do it itself."""
        self._theirs.close()
        self._end_pipe()
        with self._ending:
            self._closes_stream = self._pipe.fileno() >= 0
            return self._closes_stream

    def _end_pipe(self) -> None:
        with self._ending, suppress(OSError):
            self._pipe.shutdown(socket.SHUT_RDWR)

    def _run(self) -> None:
        try:
            self._copy()
        finally:
            self._ended.put(None)

    def _copy(self) -> None:
        with suppress(OSError):  # the worker is gone
            data = self._replay or self._read()
            while data:
                self.delivered += len(data)
                if self.kept is not None and self.delivered <= self._keep:
                    self.kept += data
                else:
                    self.kept = None
                self._pipe.sendall(data)
                data = self._read()
            self._pipe.shutdown(socket.SHUT_WR)
        with self._ending:
            self._pipe.close()
        if self._closes_stream and callable(self._source.content):
            self._stream.close()

    def _read(self) -> bytes:
        self.is_waiting = True
        try:
            if type(getattr(self._stream, "raw", self._stream)) is io.FileIO and not os.get_blocking(
                self._stream.fileno()
            ):
                _wait_for(self._stream)  # such a file would answer "nothing yet" just as it answers "no more"
            data: bytes = getattr(self._stream, "read1", self._stream.read)(_CHUNK)
            if not data:
                _check_size(self.delivered, self._source.size)
                self.is_complete = True
        except Exception as error:  # each fetcher's library raises its own kinds
            self.error, data = describe(error), b""
        self.is_waiting = False
        return data


def _wait_for(stream: IO[bytes]) -> None:
    readable = select.poll()
    readable.register(stream, select.POLLIN)
    readable.poll()


def _check_size(received: int, expected: int | None) -> None:
    if expected is not None and received != expected:
        raise OSError(0, f"received {received} bytes of {expected}")


def _stamp(file: IO[bytes]) -> _Stamp | None:
    found = os.fstat(file.fileno())
    return _Stamp(found.st_size, found.st_mtime_ns, found.st_ctime_ns) if stat.S_ISREG(found.st_mode) else None


def _can_share_descriptor(file: IO[bytes]) -> bool:
    """A descriptor may stand in for a file object only if it gives the same bytes, and no right to write."""
    return fcntl.fcntl(file.fileno(), fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY and not file.tell()


def sealed(data: bytes) -> IO[bytes]:
    if not hasattr(os, "memfd_create"):
        file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        file.write(data)
        file.flush()
        return file
    # Chained maps run no Python code, and so allow no interrupt, between opening a descriptor and wrapping it.
    descriptors = map(os.memfd_create, ["docpipes-input"], [os.MFD_ALLOW_SEALING | os.MFD_CLOEXEC])
    file = next(map(io.FileIO, descriptors, ["r+"]))
    unwritten = memoryview(data)
    while unwritten:
        unwritten = unwritten[file.write(unwritten) :]
    fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK)
    return file


def _complete_spool(scratch: str, size: int) -> IO[bytes] | None:
    for path in glob.glob(f"{glob.escape(scratch)}/{ROOT_SPOOL}*"):
        with suppress(OSError):
            file = next(map(io.FileIO, map(os.open, [path], [os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK])))
            facts = os.fstat(file.fileno())
            if stat.S_ISREG(facts.st_mode) and facts.st_size == size:
                return file
            file.close()
    return None
