"""XML from strangers: no entity is resolved, nothing is fetched, and what precedes a cut is kept.

Busy loops go over `element[:]`, since lxml makes a short list of children faster than an iterator over them.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from io import BufferedIOBase
from typing import Any, TypeAlias

from lxml import etree

from pipes_core.model.events import Value
from pipes_core.model.status import Reason
from pipes_core.parsing import Context, ParseError
from pipes_core.parsing.dates import iso_date

Element: TypeAlias = etree._Element

_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,
    "recover": True,
}
_PARSER: etree.XMLParser = etree.XMLParser(**_OPTIONS)
_PIECE = 1 << 16
_CONVERSIONS: dict[str, Callable[[str], Value | None]] = {
    **dict.fromkeys(("integer", "i1", "i2", "i4", "i8", "int", "ui1", "ui2", "ui4", "ui8", "uint"), int),
    **dict.fromkeys(("r4", "r8", "decimal", "float"), float),
    **dict.fromkeys(("filetime", "date"), iso_date),
    "bool": lambda text: text in ("1", "true", "on", "t"),
    "boolean": {"true": True, "false": False}.get,
}


def parse_xml(data: bytes, context: Context, part: str = "XML") -> Element:
    """The root of as much as can be read. Damage is reported to the context."""
    root = etree.fromstring(data, _PARSER) if data else None
    if root is None:
        raise ParseError(f"{part} holds no XML")
    _report_damage(_PARSER.error_log, context, part)
    return root


def stream_xml(stream: BufferedIOBase, tags: Collection[str], context: Context, part: str = "XML") -> Iterator[Element]:
    """Yield each element with one of `tags` once it has ended. To keep memory flat, `release` it after use."""
    parser = etree.XMLPullParser(events=("end",), tag=tuple(tags), **_OPTIONS)
    for _ in _feeding(parser, stream, context, part):
        ended = deque([element for _, element in parser.read_events()])  # which lets go of each, for `release`
        while ended:
            yield ended.popleft()


def growing_xml(stream: BufferedIOBase, tags: Collection[str], context: Context, part: str) -> Iterator[Element]:
    """Yield the root whenever more of it has been parsed, from when an element with one of `tags` has begun."""
    parser, root = etree.XMLPullParser(events=("start",), tag=tuple(tags), **_OPTIONS), None
    for _ in _feeding(parser, stream, context, part):
        if roots := [element.getroottree().getroot() for _, element in parser.read_events()]:
            root = roots[0]
        if root is not None:
            yield root


def release(element: Element) -> None:
    """Free an element that was streamed, and its earlier siblings.

    Keep no reference to anything inside it, or lxml takes time that grows with the square of its size.
    """
    element.clear()
    parent = element.getparent()
    while parent is not None and element.getprevious() is not None:
        del parent[0]


def local_name(element: Element) -> str:
    return tag.rpartition("}")[2] if isinstance(tag := element.tag, str) else ""


def children(element: Element, tag: str) -> list[Element]:
    """Where there are few to look at, this takes half the time that lxml needs to set up a search."""
    return [child for child in element[:] if child.tag == tag]


def integer(value: str | None, default: int = 0) -> int:
    try:
        return int(value[:18]) if value else default
    except ValueError:
        return default


def typed_value(kind: str, text: str | None) -> Value | None:
    """An OOXML or ODF property as its declared type, or as written if it is not one."""
    try:
        value = _CONVERSIONS[kind](text) if text and kind in _CONVERSIONS else None
    except ValueError:
        return text
    return text if value is None else value


def _feeding(parser: etree.XMLPullParser, stream: BufferedIOBase, context: Context, part: str) -> Iterator[None]:
    """Pauses after each piece, and at the end."""
    with context.tolerating(part):
        while piece := stream.read1(_PIECE):
            parser.feed(piece)
            yield
    with context.tolerating(part):
        parser.close()
    yield
    _report_damage(parser.feed_error_log, context, part)


def _report_damage(log: etree._ListErrorLog, context: Context, part: str) -> None:
    for error in log.filter_from_fatals() if log else ():
        if error.type == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError
        context.report(Reason.CORRUPT, f"{part}: {error.message}")
