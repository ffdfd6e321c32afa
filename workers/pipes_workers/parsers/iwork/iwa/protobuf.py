"""Reads Protocol Buffers by field number, since Apple publishes no schema to generate code from."""

import struct
from collections.abc import Iterator

from pipes_core.parsing import ParseError

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_DAMAGED = "an object is damaged"


def varint(data: bytes | bytearray, position: int) -> tuple[int, int]:
    """A number in groups of seven bits, and the position after it."""
    value = shift = 0
    while position < len(data) and shift < 70:
        byte = data[position]
        value |= (byte & 0x7F) << shift
        position, shift = position + 1, shift + 7
        if byte < 0x80:
            return value, position
    raise ParseError(_DAMAGED)


class Message:
    """A field that is absent, or of another kind than is asked for, reads as empty."""

    __slots__ = ("_contents", "_numbers")

    def __init__(self, data: bytes = b"") -> None:
        self._numbers: dict[int, int] = {}
        self._contents: dict[int, list[bytes]] = {}
        position = 0
        while position < len(data):
            key, position = varint(data, position)
            field, kind = key >> 3, key & 7
            if not field or (kind not in (_VARINT, _DELIMITED) and kind not in _FIXED_SIZES):
                raise ParseError(_DAMAGED)
            start = position
            value, position = (_FIXED_SIZES[kind], position) if kind in _FIXED_SIZES else varint(data, position)
            if kind == _VARINT:
                self._numbers[field] = value
            else:
                start, position = position, position + value
            self._contents.setdefault(field, []).append(data[start:position])
        if position > len(data):
            raise ParseError(_DAMAGED)

    def __contains__(self, field: int) -> bool:
        return field in self._contents

    def number(self, field: int, default: int = 0) -> int:
        return self._numbers.get(field, default)

    def numbers(self, field: int) -> list[int]:
        """Packed or not."""
        data, position, found = b"".join(self._contents.get(field, ())), 0, []
        while position < len(data):
            value, position = varint(data, position)
            found.append(value)
        return found

    def real(self, field: int) -> float | None:
        data = self.data(field)
        return float(struct.unpack("<d" if len(data) == 8 else "<f", data)[0]) if len(data) in (4, 8) else None

    def data(self, field: int) -> bytes:
        return self._all(field)[-1] if self._all(field) else b""

    def text(self, field: int) -> str:
        return self.data(field).decode(errors="replace")

    def texts(self, field: int) -> list[str]:
        return [data.decode(errors="replace") for data in self._all(field)]

    def message(self, *path: int) -> "Message":
        message = self
        for field in path:
            message = Message(message.data(field))
        return message

    def messages(self, field: int) -> Iterator["Message"]:
        return map(Message, self._all(field))

    def reference(self, field: int) -> int:
        """The identifier in a TSP.Reference, or zero."""
        return self.message(field).number(1)

    def references(self, *fields: int) -> list[int]:
        return [reference.number(1) for field in fields for reference in self.messages(field)]

    def _all(self, field: int) -> list[bytes]:
        return [] if field in self._numbers else self._contents.get(field, [])
