"""Which format each character and paragraph has ([MS-DOC] 2.4.6).

Word files formats by offset in the stream, in pages of 512 bytes. Here they are filed by character position.
"""

import struct
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import compress
from operator import ne
from typing import Generic, TypeVar

from pipes_core.parsing import Context, TruncatedError
from pipes_workers.parsers.doc.fib import DocFile, Part
from pipes_workers.parsers.doc.formats import CharacterFormat, Formats, ParagraphFormat
from pipes_workers.parsers.doc.pieces import TextPiece
from pipes_workers.parsers.doc.sprms import Modifiers

Format = TypeVar("Format")

_PAGE = 512
_CHARACTER_ENTRY, _PARAGRAPH_ENTRY, _OLD_PARAGRAPH_ENTRY = 1, 13, 7  # 2.9.23: BxPap


class Runs(Generic[Format]):
    """`formats[i]` holds up to `ends[i]`. The last run has no end."""

    def __init__(self, ends: list[int], formats: list[Format]) -> None:
        self.ends = ends
        self.formats = formats

    def at(self, position: int) -> Format:
        return self.formats[bisect_right(self.ends, position)]


def character_runs(file: DocFile, pieces: list[TextPiece], formats: Formats, context: Context) -> Runs[CharacterFormat]:
    """Neighbours that differ only in what is of no interest here, such as colour, are one run."""
    offsets, properties = _stored(file, Part.CHARACTER_PAGES, context)
    runs = _by_position(offsets, properties, pieces, formats.character)
    is_last_alike = [*map(ne, runs.formats, runs.formats[1:]), True]
    return Runs(list(compress(runs.ends, is_last_alike)), list(compress(runs.formats, is_last_alike)))


def paragraph_runs(file: DocFile, pieces: list[TextPiece], formats: Formats, context: Context) -> Runs[ParagraphFormat]:
    """A paragraph's format is that of its last character, the mark."""
    offsets, properties = _stored(file, Part.PARAGRAPH_PAGES, context)
    return _by_position(offsets, properties, pieces, formats.paragraph)


def _stored(file: DocFile, part: Part, context: Context) -> tuple[list[int], list[bytes]]:
    """The offset at which each run ends, and its properties."""
    ends: list[int] = []
    properties: list[bytes] = []
    entry_size = _CHARACTER_ENTRY
    if part is Part.PARAGRAPH_PAGES:
        entry_size = _OLD_PARAGRAPH_ENTRY if file.is_old else _PARAGRAPH_ENTRY
    with context.tolerating("formatting"):
        for number in file.pages(part):
            _add_page(file.main[number * _PAGE : (number + 1) * _PAGE], entry_size, ends, properties)
    return [*ends, sys.maxsize], [*properties, b""]


def _add_page(page: bytes, entry_size: int, ends: list[int], properties: list[bytes]) -> None:
    """2.9.33 and 2.9.174: the offsets that bound its runs, an entry for each, their properties, and their count."""
    if len(page) < _PAGE:
        raise TruncatedError("a page lies past the end of the stream")
    count = page[-1]
    first, *offsets = struct.unpack_from(f"<{count + 1}I", page)
    places = page[4 * count + 4 : (4 + entry_size) * count + 4 : entry_size]
    found, shared = [], {0: b""}
    for place in places:
        if (own := shared.get(place)) is None:
            own = shared[place] = _properties(page, 2 * place, entry_size)
        found.append(own)
    if not ends or first > ends[-1]:
        ends.append(first)
        properties.append(b"")
    ends += sorted(offsets[: len(places)])
    properties += found


def _properties(page: bytes, at: int, entry_size: int) -> bytes:
    """Their size comes first: in bytes for characters, and in words for paragraphs (2.9.175)."""
    size = page[at]
    if entry_size == _CHARACTER_ENTRY:
        return page[at + 1 : at + 1 + size]
    if entry_size == _OLD_PARAGRAPH_ENTRY:
        return page[at + 1 : at + 1 + 2 * size]
    return page[at + 1 : at + 2 * size] if size else page[at + 2 : at + 2 + 2 * page[at + 1]]


def _by_position(
    offsets: list[int], properties: list[bytes], pieces: list[TextPiece], decode: Callable[[bytes, Modifiers], Format]
) -> Runs[Format]:
    ends: list[int] = []
    formats: list[Format] = []
    decoded: dict[object, dict[bytes, Format]] = {}
    position = 0
    for start, length, width, changes in pieces:
        first = bisect_right(offsets, start)
        # Runs that are empty would otherwise cost each piece that spans them.
        last = min(bisect_left(offsets, start + length * width, first), first + 2 * length)
        known = decoded.setdefault(tuple(changes.items()), {})
        for own in properties[first : last + 1]:
            if (found := known.get(own)) is None:
                found = known[own] = decode(own, changes)
            formats.append(found)
        ends += [position + (offset - start) // width for offset in offsets[first:last]]
        position += length
        ends.append(position)
    return Runs([*sorted(ends), sys.maxsize], [*formats, decode(b"", {})])
