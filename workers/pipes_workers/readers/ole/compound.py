"""An open OLE2 compound file ([MS-CFB]), shared by the detector and the parser that follows it."""

import copy
import io
import struct
import sys
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import IO, Any, Self

from olefile import STGTY_STREAM, OleFileIO

from pipes_core.parsing import ParseError, TruncatedError
from pipes_core.source import Source
from pipes_workers.readers.ole.utf16 import terminated_text

EntryPath = str | Sequence[str]
"""Names from the root, as a sequence or joined with `/`. They match whatever their case."""

_SECTOR_SIZES = (512, 4096)  # 2.2
_MINI_SECTOR_SIZE, _MINI_STREAM_CUTOFF = 64, 4096
_HEADER_DIFAT = slice(76, 512)
_DIRECTORY_ENTRY = struct.Struct("<64sHBx3I16s20xIQ")  # 2.6.1
_CLASS_ID = struct.Struct("<IHH2s6s")
_SMALL_FILE = 1 << 20  # one read of this costs less than one for each run of sectors


class Node:
    """A storage or a stream, with the attributes that olefile's own directory entries have."""

    __slots__ = ("class_id", "content", "entry_type", "kids", "kids_dict", "links", "name", "size", "start")

    def __init__(self, directory: bytes, index: int, size_mask: int = -1) -> None:
        name, length, kind, left, right, child, class_id, start, size = _DIRECTORY_ENTRY.unpack_from(
            directory, index * _DIRECTORY_ENTRY.size
        )
        self.name: str = terminated_text(name[: length - 2 & ~1] if length > 1 else b"")
        self.entry_type: int = kind
        self.links: tuple[int, int, int] = (left, right, child)
        self.start: int = start
        self.size: int = size & size_mask
        self.kids: list[Node] = []
        self.kids_dict: dict[str, Node] = {}
        self.content: bytes | None = None
        """Stands in for what the file holds."""
        self.class_id: bytes = class_id

    @property
    def is_stream(self) -> bool:
        return self.entry_type == STGTY_STREAM

    @property
    def clsid(self) -> str:
        first, second, third, fourth, fifth = _CLASS_ID.unpack(self.class_id)
        text = f"{first:08x}-{second:04x}-{third:04x}-{fourth.hex()}-{fifth.hex()}"
        return text.upper() if any(self.class_id) else ""

    def adopt(self, kids: Mapping[str, "Node"]) -> None:
        self.kids_dict = dict(kids)
        self.kids = sorted(kids.values(), key=attrgetter("name"))


class CompoundFile(OleFileIO):  # type: ignore[type-arg]
    """olefile's reader with its tables and streams loaded another way.

    Its own reads a sector at a time, takes quadratic time over large tables and directories, recurses along a
    storage's members, and gives up on a file that is cut short.
    """

    # What olefile sets from the header, and its type stubs leave out.
    fp: IO[bytes]
    sectorsize: int
    nb_sect: int
    first_difat_sector: int
    num_difat_sectors: int
    first_mini_fat_sector: int
    root: Any

    def __init__(self, source: Source) -> None:
        source.spool()
        self.file_size = source.size or 0
        is_small = self.file_size <= _SMALL_FILE
        super().__init__(io.BytesIO(source.read_all()) if is_small else source.open())

    def close(self) -> None:
        self.fp.close()

    def loadfat(self, header: bytes) -> None:
        if self.sectorsize not in _SECTOR_SIZES:
            raise ParseError("the compound file's header is damaged")
        places = list(self.sect2array(header[_HEADER_DIFAT]))
        following, seen = self.first_difat_sector, set[int]()
        while following < self.nb_sect and following not in seen and len(seen) < self.num_difat_sectors:
            seen.add(following)
            places += self.sect2array(self._table_sector(following))
            following = places.pop()
        needed = -(-self.nb_sect * 4 // self.sectorsize)
        self.fat = self.sect2array(b"".join(map(self._table_sector, places[:needed])))[: self.nb_sect]
        self._mini: tuple[Sequence[int], io.BytesIO] | None = None

    def loaddirectory(self, sect: int) -> None:
        directory = self._regular(sect, self.nb_sect * self.sectorsize)
        count = len(directory) // _DIRECTORY_ENTRY.size
        if not count:
            raise TruncatedError("the compound file's directory is missing")
        size_mask = 0xFFFFFFFF if self.sectorsize == _SECTOR_SIZES[0] else -1  # 2.6.3: old writers left junk above
        self.root = Node(directory, 0, size_mask)
        storages, seen = [self.root], {0}
        for storage in storages:
            kids: dict[str, Node] = {}
            pending = [storage.links[2]]
            for index in pending:
                if index < count and index not in seen:
                    seen.add(index)
                    node = Node(directory, index, size_mask)
                    kids.setdefault(node.name.lower(), node)
                    pending += node.links[:2]
                    if not node.is_stream:
                        storages.append(node)
            storage.adopt(kids)

    def node(self, path: EntryPath) -> Node | None:
        node: Node | None = self.root
        for name in path_parts(path):
            node = node and node.kids_dict.get(name.lower())
        return node

    def member_names(self, path: EntryPath = ()) -> list[str]:
        """The names directly inside a storage. There are none in one that does not exist."""
        storage = self.node(path)
        return [node.name for node in storage.kids] if storage else []

    def exists(self, filename: Any) -> bool:
        return self.node(filename) is not None

    def get_size(self, filename: Any) -> int:
        return self._stream(filename).size

    def read(self, path: EntryPath) -> bytes:
        """A whole stream, or less than its size where the file is cut short or its chain is broken."""
        return b"".join(self.pieces(path, sys.maxsize))

    def pieces(self, path: EntryPath, longest: int) -> Iterator[bytes]:
        """The same in pieces, for a stream that may be too large to hold."""
        node = self._stream(path)
        if node.content is not None:
            return iter([node.content])
        if node.size >= _MINI_STREAM_CUTOFF:
            return _chain(self.fat, self.fp, self.sectorsize, self.sectorsize, node.start, node.size, longest)
        if not self._mini:
            table = self._regular(self.first_mini_fat_sector, self.nb_sect * self.sectorsize)
            stream = self._regular(self.root.start, self.root.size)
            self._mini = self.sect2array(table[: len(table) & ~3]), io.BytesIO(stream)
        links, sectors = self._mini
        return _chain(links, sectors, _MINI_SECTOR_SIZE, 0, node.start, node.size)

    def with_streams(self, streams: Mapping[str, bytes]) -> Self:
        """A view in which these streams are added to the root, or replace its own."""
        view = copy.copy(self)
        view.root = copy.copy(self.root)
        added = {}
        for name, content in streams.items():
            node = added[name.lower()] = Node(bytes(_DIRECTORY_ENTRY.size), 0)
            node.name, node.entry_type, node.size, node.content = name, STGTY_STREAM, len(content), content
        view.root.adopt(self.root.kids_dict | added)
        return view

    def _stream(self, path: EntryPath) -> Node:
        node = self.node(path)
        if not node or not node.is_stream:
            raise ParseError(f"the compound file has no stream {path!r}")
        return node

    def _regular(self, start: int, size: int) -> bytes:
        return b"".join(_chain(self.fat, self.fp, self.sectorsize, self.sectorsize, start, size))

    def _table_sector(self, sector: int) -> bytes:
        """What a cut took reads as free sectors."""
        self.fp.seek((min(sector, self.nb_sect) + 1) * self.sectorsize)
        return self.fp.read(self.sectorsize).ljust(self.sectorsize, b"\xff")


def _chain(
    table: Sequence[int],
    file: IO[bytes],
    sector_size: int,
    origin: int,
    sector: int,
    size: int,
    longest: int = sys.maxsize,
) -> Iterator[bytes]:
    """Reads each run of neighbouring sectors at once. A chain that loops is no longer than its table."""
    limit = len(table)
    remaining = min(size, limit * sector_size)
    while remaining > 0 and sector < limit:
        first, last = sector, min(sector + (min(remaining, longest) - 1) // sector_size, limit - 1)
        while sector < last and table[sector] == sector + 1:
            sector += 1
        length = (sector + 1 - first) * sector_size
        file.seek(origin + first * sector_size)
        yield file.read(min(length, remaining))
        remaining -= length
        sector = table[sector]


def path_parts(path: EntryPath) -> list[str]:
    return list(filter(None, path.split("/")) if isinstance(path, str) else path)


def open_ole(source: Source) -> CompoundFile:
    return source.container(CompoundFile) or source.keep_container(CompoundFile(source))
