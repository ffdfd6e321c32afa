"""The File Information Block ([MS-DOC] 2.5), which says where everything else is."""

import struct
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from pipes_core.parsing import ParseError, TruncatedError, UnsupportedError
from pipes_workers.containers.ole import CompoundFile
from pipes_workers.containers.ole.integers import number
from pipes_workers.containers.ole.utf16 import wide_text
from pipes_workers.shared.zeros import SECTOR

# 2.5.2: FibBase. Word 6 and 95 begin alike, and keep the text's extent and character set in what is now reserved.
_BASE = struct.Struct("<2H6xH8xH2x2I")
_MAGIC_97 = 0xA5EC
_OLD_MAGIC_HIGH_BYTES = (0xA5, 0xA6)  # the second marks the East Asian editions
_FIRST_WORD_6, _FIRST_WORD_97 = 101, 106
_COMPLEX, _ENCRYPTED, _SECOND_TABLE, _WIDE_CHARACTERS = 0x4, 0x100, 0x200, 0x1000
_MACINTOSH_CHARACTERS = 256

_STORY_LENGTHS, _OLD_STORY_LENGTHS = 0x4C, 0x34  # 2.5.4
_PARTS, _OLD_PARTS = 0x9A, 0x58  # 2.5.6
_OLD_GAP_INDEX, _OLD_GAP_SIZE = 38, 10  # Word 6 interrupts its list of parts with five words
_OLD_PAGE_COUNTS = 0x18E


class Part(IntEnum):
    """2.5.6: places in FibRgFcLcb97."""

    STYLES = 1
    FOOTNOTE_REFERENCES = 2
    FOOTNOTES = 3
    COMMENT_REFERENCES = 4
    COMMENTS = 5
    SECTIONS = 6
    HEADERS = 11
    CHARACTER_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    SETTINGS = 31
    PIECES = 33
    COMMENT_AUTHORS = 36
    SHAPE_ANCHORS = 40
    HEADER_SHAPE_ANCHORS = 41
    ENDNOTE_REFERENCES = 46
    ENDNOTES = 47
    DRAWINGS = 50
    TEXT_BOXES = 56
    HEADER_TEXT_BOXES = 58
    LISTS = 73
    LIST_OVERRIDES = 74


class StoryRanges(NamedTuple):
    """2.3: the character positions of each kind of text, in the order in which they are stored."""

    main: range
    footnotes: range
    headers: range
    macros: range
    comments: range
    endnotes: range
    text_boxes: range
    header_text_boxes: range


class DocFile:
    """A document's streams. `is_old` stands for Word 6 and 95, which have only one."""

    def __init__(self, ole: CompoundFile) -> None:
        self.ole = ole
        self.main = ole.read("WordDocument")
        if len(self.main) < _BASE.size:
            raise TruncatedError("the document ends within its header")
        magic, version, flags, character_set, start, end = _BASE.unpack_from(self.main)
        self.is_old: bool = magic != _MAGIC_97 and version < _FIRST_WORD_97
        if self.is_old and magic >> 8 not in _OLD_MAGIC_HIGH_BYTES and version < _FIRST_WORD_6:
            raise ParseError("the document has no Word header")
        if self.is_old and version < _FIRST_WORD_6:
            raise UnsupportedError("versions before Word 6 are not read")
        self.is_encrypted = bool(flags & _ENCRYPTED)
        self.has_pieces = not self.is_old or bool(flags & _COMPLEX)
        self.has_wide_characters = bool(flags & _WIDE_CHARACTERS)
        self.has_macintosh_characters: bool = character_set == _MACINTOSH_CHARACTERS
        self.text_extent = range(start, end)
        self._table_name = "1Table" if flags & _SECOND_TABLE else "0Table"

    @cached_property
    def stories(self) -> StoryRanges:
        lengths = struct.unpack_from("<8I", self.main, _OLD_STORY_LENGTHS if self.is_old else _STORY_LENGTHS)
        return StoryRanges(*(range(start, end) for start, end in pairwise(accumulate(lengths, initial=0))))

    @cached_property
    def table(self) -> bytes:
        return self.main if self.is_old else self._optional_stream(self._table_name)

    @cached_property
    def data(self) -> bytes:
        return self.main if self.is_old else self._optional_stream("Data")

    def place(self, part: Part) -> tuple[int, int]:
        """A part's offset in the table stream, and its size."""
        start = _OLD_PARTS + _OLD_GAP_SIZE * (part >= _OLD_GAP_INDEX) if self.is_old else _PARTS
        offset, size = struct.unpack_from("<II", self.main, start + 8 * part)
        return offset, size

    def part(self, part: Part) -> bytes:
        offset, size = self.place(part)
        if size and offset + size > len(self.table):
            raise TruncatedError("a table lies past the end of its stream")
        return self.table[offset : offset + size]

    def plc(self, part: Part, item_size: int) -> tuple[tuple[int, ...], list[bytes]]:
        return plc(self.part(part), item_size)

    def divisions(self, part: Part, story: range, item_size: int = 0) -> list[range]:
        """The stretches into which a part divides a story, such as one for each note. They never overlap."""
        bounds = accumulate((min(story.start + at, story.stop) for at in self.plc(part, item_size)[0]), max)
        return [range(start, end) for start, end in pairwise(bounds)]

    def pages(self, part: Part) -> list[int]:
        """2.8.5 and 2.8.6: the numbers of the pages that hold character or paragraph properties."""
        data, size = self.part(part), 2 if self.is_old else 4
        numbers = [number(data, at, size) & 0x3FFFFF for at in _item_offsets(data, size)]
        if self.is_old and numbers:  # Word 6 may list only the first of pages that follow each other
            (count,) = struct.unpack_from("<H", self.main, _OLD_PAGE_COUNTS + 2 * (part is Part.PARAGRAPH_PAGES))
            numbers += range(numbers[-1] + 1, numbers[-1] + 1 + count - len(numbers))
        return list(dict.fromkeys(numbers))

    def has_blank_page(self) -> bool:
        """Whether a page of properties, which is as long as a sector (2.9.33), is all zeros."""
        numbers = self.pages(Part.CHARACTER_PAGES) + self.pages(Part.PARAGRAPH_PAGES)
        return any(self.main.startswith(SECTOR, page * len(SECTOR)) for page in numbers)

    def _optional_stream(self, name: str) -> bytes:
        node = self.ole.node(name)
        return self.ole.read(node) if node and node.is_stream else b""


def plc(data: bytes, item_size: int) -> tuple[tuple[int, ...], list[bytes]]:
    """2.2.2: the positions that bound some items, and the items."""
    if len(data) < 4:
        return (), []
    offsets = _item_offsets(data, item_size)
    return struct.unpack_from(f"<{len(offsets) + 1}I", data), [data[at : at + item_size] for at in offsets]


def _item_offsets(data: bytes, item_size: int) -> list[int]:
    count = (len(data) - 4) // (4 + item_size)
    start = 4 * (count + 1)
    return [start + index * item_size for index in range(count)]


def counted_string(data: bytes, offset: int) -> tuple[str, int]:
    """2.9.353: an Xst, and the offset after it."""
    end = after_string(data, offset)
    return wide_text(data[offset + 2 : end]), end


def after_string(data: bytes, offset: int) -> int:
    return offset + 2 + 2 * number(data, offset)
