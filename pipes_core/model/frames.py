"""Frames: a 4-byte big-endian length, then one msgpack map. Nothing here does I/O."""

import struct
from collections.abc import Iterator

import msgpack
import msgspec

from pipes_core.errors import ProtocolError, describe
from pipes_core.model.events import BaseEvent, DocumentEvent, ExtraEvent, MetadataEvent

LENGTH = struct.Struct(">I")
MAX_FRAME_BYTES = 4 << 20


class Progress(BaseEvent, tag="progress"):
    """A control frame: the parse is moving, though it has nothing to show yet."""

    begins_ocr: bool = False
    """OCR starts on a page or a picture."""


class Content(BaseEvent, tag="content"):
    """A control frame: the next piece of a document's bytes, before its envelope. An empty piece is the last."""

    data: bytes
    parsers: tuple[str, ...] = ()
    """The external parsers that it is for. With none, it is for unpacking."""


Frame = DocumentEvent | Progress | Content


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Frame).decode
# Walks a frame and builds nothing, so that an array which claims more than the frame holds is never allocated.
_check_sizes = msgspec.msgpack.Decoder(msgspec.Raw).decode


def encode_frame(message: object) -> bytes:
    try:
        may_hold_dates = type(message) is MetadataEvent or type(message) is ExtraEvent
        body = _encode(_builtins(message) if may_hold_dates else message)
    except UnicodeEncodeError:  # a lone surrogate becomes one "?", so span offsets stay true
        body = msgpack.packb(_builtins(message), unicode_errors="replace")
    return LENGTH.pack(len(body)) + body


def _builtins(message: object) -> object:
    """Dates become text."""
    return msgspec.to_builtins(message, builtin_types=(bytes,))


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
        frames: list[Frame] = []
        try:
            self._decode_into(frames)
        except ProtocolError:
            yield from frames
            raise
        yield from frames

    def _decode_into(self, frames: list[Frame]) -> None:
        buffer, offset, available = self._buffer, 0, len(self._buffer)
        prefix = LENGTH.size
        while available - offset >= prefix:
            (length,) = LENGTH.unpack_from(buffer, offset)
            if length > self._max_frame_bytes:
                raise ProtocolError(f"a frame of {length} bytes is over the limit of {self._max_frame_bytes}")
            end = offset + prefix + length
            if end > available:
                break
            try:
                _check_sizes(body := buffer[end - length : end])
                frames.append(_decode(body))
            except msgspec.ValidationError as error:
                raise ProtocolError(f"a frame is not an event ({error})") from error
            except (ValueError, RecursionError) as error:
                raise ProtocolError(f"a frame is not msgpack ({describe(error)})") from error
            offset = end
        del buffer[:offset]
