"""Frames: a 4-byte big-endian length, then one msgpack map. Nothing here does I/O."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

import msgpack
import msgspec
from msgspec import Struct

from pipes_core.errors import ProtocolError, describe
from pipes_core.model.events import BaseEvent, DocumentEvent

LENGTH = struct.Struct(">I")
MAX_FRAME_BYTES = 4 << 20


class Progress(BaseEvent, tag="progress"):
    """A control frame: the parse is moving, though it has nothing to show yet."""


class Content(BaseEvent, tag="content"):
    """A control frame: the next piece of a document's bytes, before its envelope. An empty piece is the last."""

    data: bytes
    parsers: tuple[str, ...] = ()
    """The external parsers that it is for. With none, it is for unpacking."""


Frame = DocumentEvent | Progress | Content


class _Run(Struct):
    """msgspec keeps the compiled schema of a Struct, and would compile a bare union on every call."""

    frames: list[Frame]


class FrameEncoder:
    """Not thread-safe: it reuses one buffer."""

    def __init__(self) -> None:
        # A lone surrogate becomes one "?", so span offsets stay true.
        self._pack = msgpack.Packer(unicode_errors="replace").pack

    def encode(self, message: object) -> bytes:
        return self.encode_each([message])[0]

    def encode_each(self, messages: Sequence[object]) -> list[bytes]:
        bodies = map(self._pack, msgspec.to_builtins(messages, builtin_types=(bytes,)))
        return [LENGTH.pack(len(body)) + body for body in bodies]


class FrameDecoder:
    """Turns untrusted bytes, in pieces of any size, into typed frames."""

    def __init__(self, max_frame_bytes: int = MAX_FRAME_BYTES) -> None:
        self._max_frame_bytes = max_frame_bytes
        self._buffer = bytearray()

    @property
    def mid_frame(self) -> bool:
        return bool(self._buffer)

    def feed(self, data: bytes) -> Iterator[Frame]:
        """Yield the frames that `data` completes. A bad one raises, after the good ones before it."""
        self._buffer += data
        maps: list[Any] = []
        try:
            self._unpack_into(maps)
        except ProtocolError:
            yield from _typed(maps)
            raise
        yield from _typed(maps)

    def _unpack_into(self, maps: list[Any]) -> None:
        buffer, offset, available = self._buffer, 0, len(self._buffer)
        while available - offset >= LENGTH.size:
            (length,) = LENGTH.unpack_from(buffer, offset)
            if length > self._max_frame_bytes:
                raise ProtocolError(f"a frame of {length} bytes is over the limit of {self._max_frame_bytes}")
            end = offset + LENGTH.size + length
            if end > available:
                break
            try:
                # msgpack refuses any string, array or map that claims more than the frame holds.
                maps.append(msgpack.unpackb(buffer[end - length : end]))
            except (ValueError, TypeError, OverflowError) as error:
                raise ProtocolError(f"a frame is not msgpack ({describe(error)})") from error
            offset = end
        del buffer[:offset]


def _typed(maps: list[Any]) -> Iterator[Frame]:
    try:
        yield from msgspec.convert({"frames": maps}, _Run, builtin_types=(bytes,)).frames
    except msgspec.ValidationError as error:
        if len(maps) == 1:
            raise ProtocolError(f"a frame is not an event ({error})") from error
        for one in maps:
            yield from _typed([one])
