"""Holds output between its write and its commit, in little memory and few descriptors however large the group."""

import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from pipes_core.settings import KIB, MIB
from pipes_core.source import seekable_reader

_PIECE, _FILE_SIZE = 256 * KIB, 64 * MIB


class _SharedFile:
    """A temporary file without a name, so a kill leaves nothing. It is closed when no staged output uses it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def append(self, data: bytearray) -> int:
        with self._lock:
            offset = self._file.seek(self.size)
            self.size += self._file.write(data)
            return offset

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)


class Staged:
    """The bytes of one output. Write them, then `finish`, and then they can be opened."""

    def __init__(self, shared: _SharedFile) -> None:
        self._shared = shared
        self._buffer = bytearray()
        self._offsets: list[int] = []
        self._bounds = [0]

    @property
    def size(self) -> int:
        return self._bounds[-1]

    def write(self, data: bytes) -> None:
        self._buffer += data
        if len(self._buffer) >= _PIECE:
            self.finish()

    def finish(self) -> None:
        if self._buffer:
            self._offsets.append(self._shared.append(self._buffer))
            self._bounds.append(self.size + len(self._buffer))
            self._buffer = bytearray()

    def open(self) -> IO[bytes]:
        return seekable_reader(self._read_at, self.size)

    def __iter__(self) -> Iterator[bytes]:
        """Its lines. No buffer is made until the first is asked for."""
        yield from self.open()

    def _read_at(self, position: int, count: int) -> bytes:
        if position >= self.size:
            return b""
        piece = bisect_right(self._bounds, position) - 1
        start, end = self._bounds[piece : piece + 2]
        return self._shared.read(self._offsets[piece] + position - start, min(count, end - position))


class Staging:
    """Safe from several threads."""

    def __init__(self) -> None:
        self._shared: _SharedFile | None = None

    def start(self) -> Staged:
        if self._shared is None or self._shared.size > _FILE_SIZE:
            self._shared = _SharedFile()
        return Staged(self._shared)

    def stage(self, pieces: Iterable[bytes]) -> Staged:
        staged = self.start()
        for piece in pieces:
            staged.write(piece)
        staged.finish()
        return staged

    def copy(self, content: IO[bytes]) -> Staged:
        return self.stage(iter(partial(content.read, _PIECE), b""))
