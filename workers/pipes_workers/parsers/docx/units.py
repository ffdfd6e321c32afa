"""A story as a flat run of units: paragraphs, imported chunks, and table rows, which their table's element follows.

A tree and a stream give the same units, so one reader serves both.
"""

from collections.abc import Iterable, Iterator

from pipes_workers.parsers.docx.names import (
    ALT_CHUNK,
    DELETED,
    EQUATIONS,
    MOVED_AWAY,
    PARAGRAPH,
    ROW,
    RUN,
    TABLE,
    UNREAD,
)
from pipes_workers.readers.ooxml import Package
from pipes_workers.readers.ooxml.markup import ALTERNATE_CONTENT, MC, W, chosen
from pipes_workers.readers.xml import Element, release, stream_xml

LARGEST_TREE = 4 << 20
"""A part that inflates past this is streamed. Its tree would take some fifteen times as much."""

_UNITS = frozenset({PARAGRAPH, ROW, ALT_CHUNK, RUN, *EQUATIONS})  # a run outside a paragraph is invalid, but occurs
_LEFT_OUT = frozenset({DELETED, MOVED_AWAY, f"{W}sdtPr", f"{W}sectPr", f"{W}tblPr", f"{W}tblGrid", f"{W}tcPr"})
_WRAPPERS = frozenset({f"{W}sdt", f"{W}customXml", ALTERNATE_CONTENT})
_ENCLOSING = _UNITS | _LEFT_OUT | {f"{MC}Fallback"}


def part_units(package: Package, part: str) -> Iterator[Element]:
    if part in package and not 0 < package.archive.size(part) <= LARGEST_TREE:  # a cut part may not know its size
        return _streamed(package, part)
    return units(package.xml(part, UNREAD))


def units(elements: Iterable[Element]) -> Iterator[Element]:
    for element in elements:
        tag = element.tag
        if tag in _UNITS:
            yield element
        elif tag not in _LEFT_OUT and len(element):
            yield from units(chosen(element) if tag == ALTERNATE_CONTENT else element)
            if tag == TABLE:
                yield element


def _streamed(package: Package, part: str) -> Iterator[Element]:
    for element in stream_xml(package.open(part, UNREAD), (*_UNITS, *_WRAPPERS, TABLE), package.context, part):
        ancestor = element.getparent()
        while ancestor is not None and ancestor.tag not in _ENCLOSING:
            ancestor = ancestor.getparent()
        if ancestor is None:
            if element.tag not in _WRAPPERS:
                yield element
            release(element)
