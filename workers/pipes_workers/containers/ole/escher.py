"""OfficeArt ([MS-ODRAW]), in which Word, Excel and PowerPoint keep their shapes and pictures.

PowerPoint's own records have the same header, so `Record` serves for those too.
"""

import struct
import sys
from collections.abc import Iterator

from pipes_core.parsing import TruncatedError
from pipes_workers.containers.ole import integers
from pipes_workers.containers.ole.utf16 import terminated_text

HEADER_SIZE = _HEADER_SIZE = 8  # 2.2.1. The private name becomes a C integer when this is compiled.
_PROPERTY_SIZE = 6  # 2.2.7

# 2.2: record types.
DRAWING_GROUP, PICTURE_STORE, DRAWING, SHAPE_GROUP, SHAPE = range(0xF000, 0xF005)
STORE_ENTRY, SHAPE_ID, CLIENT_TEXTBOX, CHILD_ANCHOR, CLIENT_DATA = 0xF007, 0xF00A, 0xF00D, 0xF00F, 0xF011
PROPERTIES, TERTIARY_PROPERTIES = 0xF00B, 0xF122

# 2.3: property identifiers.
WORD_ART, PICTURE, DESCRIPTION = 0xC0, 0x104, 0x381
_PROPERTY_ID, _IS_PICTURE_NUMBER, _IS_COMPLEX = 0x3FFF, 0x4000, 0x8000  # 2.2.8


class Record:
    """`data[start:end]` is the body. A record that claims more than its parent holds `is_cut`, and ends with it."""

    __slots__ = ("data", "end", "is_cut", "kind", "start")

    kind: int
    data: bytes
    start: int
    end: int
    is_cut: bool

    @property
    def instance(self) -> int:
        return integers.number(self.data, self.start - _HEADER_SIZE) >> 4

    @property
    def body(self) -> bytes:
        return self.data[self.start : self.end]

    def children(self) -> list["Record"]:
        return records(self.data, self.start, self.end)

    def child(self, kind: int) -> "Record | None":
        """The last of its type."""
        found = None
        for record in self.children():
            if record.kind == kind:
                found = record
        return found

    def number(self, offset: int = 0, size: int = 4) -> int:
        """An unsigned integer in the body."""
        start = self.start + offset
        return integers.number(self.data, start, size if start + size < self.end else self.end - start)


def by_kind(container: Record | None) -> dict[int, Record]:
    """The last child of each type."""
    return {} if container is None else {record.kind: record for record in container.children()}


def records(data: bytes, start: int = 0, end: int = sys.maxsize) -> list[Record]:
    found = []
    end = min(end, len(data))
    while start + _HEADER_SIZE <= end:
        record = _record(data, start, end)
        found.append(record)
        start = record.end
    return found


def record_at(data: bytes, offset: int) -> Record:
    if offset + _HEADER_SIZE > len(data):
        raise TruncatedError("a record lies past the end of its stream")
    return _record(data, offset, len(data))


def _record(data: bytes, offset: int, limit: int) -> Record:
    record = Record.__new__(Record)  # compiled code then skips Python's call of a class
    record.data, record.start = data, offset + _HEADER_SIZE
    record.kind = integers.number(data, offset + 2)
    end = record.start + integers.number(data, offset + 4, 4)
    record.is_cut = end > limit
    record.end = limit if end > limit else end
    return record


def shapes(drawing: Record) -> Iterator[Record]:
    """The shapes of a drawing or a group, those of inner groups included, in drawing order."""
    pending = [drawing]
    while pending:
        record = pending.pop()
        if record.kind == SHAPE:
            yield record
        elif record.kind in (DRAWING, SHAPE_GROUP):
            pending += reversed(record.children())


def persist_offsets(directory: Record) -> Iterator[tuple[int, int]]:
    """[MS-PPT] 2.3.5: each entry is a first identifier and a count in one word, then that many offsets."""
    words = iter(struct.unpack_from(f"<{(directory.end - directory.start) // 4}I", directory.data, directory.start))
    for entry in words:
        count, first = divmod(entry, 1 << 20)
        yield from zip(range(first, first + count), words, strict=False)


class Properties:
    """A shape's property table (2.2.9), or its absence."""

    __slots__ = ("_count", "_data", "_end", "_start")

    def __init__(self, record: Record | None) -> None:
        self._data = b""
        self._start = self._end = self._count = 0
        if record is not None:
            self._data, self._start, self._end = record.data, record.start, record.end
            self._count = min(record.instance, (record.end - record.start) // _PROPERTY_SIZE)

    def number(self, identifier: int) -> int:
        for index in range(self._count):
            at = self._start + index * _PROPERTY_SIZE
            if integers.number(self._data, at) & ~_IS_PICTURE_NUMBER == identifier:
                return integers.number(self._data, at + 2, 4)
        return 0

    def text(self, identifier: int) -> str:
        """The table gives the sizes of such values, which follow it in the same order."""
        start = self._start + self._count * _PROPERTY_SIZE
        for index in range(self._count):
            at = self._start + index * _PROPERTY_SIZE
            key = integers.number(self._data, at)
            if key & _IS_COMPLEX:
                end = start + integers.number(self._data, at + 2, 4)
                if key & _PROPERTY_ID == identifier:
                    return terminated_text(self._data[start : min(end, self._end)]).strip()
                start = end
        return ""
