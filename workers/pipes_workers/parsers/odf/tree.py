"""An XML tree that is parsed as far as it is read, and freed behind the reader."""

from collections.abc import Iterator
from io import BufferedReader, BytesIO
from itertools import islice

from pipes_core.parsing import Context, ParseError
from pipes_core.source import sequential_reader
from pipes_workers.parsers.odf.names import HEADING, MATH, OFFICE, PARAGRAPH, ROW, UNREAD
from pipes_workers.readers.xml import Element, parse_xml, stream_xml
from pipes_workers.readers.xml_trimming import trimmed

_PARSED_AT_ONCE = 1 << 20  # which is faster, where memory is no concern
_ELEMENTS_PER_STEP = 256


class Tree:
    def __init__(self, stream: BufferedReader, context: Context, part: str) -> None:
        self._context = context
        self._parsing: Iterator[Element] | None = None
        head = stream.read(_PARSED_AT_ONCE)
        if len(head) < _PARSED_AT_ONCE:
            self.root = parse_xml(trimmed(head, UNREAD), context, part)
            return
        start = BytesIO(head)
        whole = sequential_reader(lambda count: start.read(count) or stream.read1(count))
        self._parsing = stream_xml(whole, (PARAGRAPH, HEADING, ROW, f"{OFFICE}body"), context, part)
        if (first := next(self._parsing, None)) is None:
            raise ParseError(f"{part} holds no document")
        self.root = first.getroottree().getroot()

    def body(self) -> Element | None:
        """Once the body has begun, all before it is complete."""
        while (body := body_of(self.root)) is None and self._parsing:
            self._step()
        return body

    def children(self, parent: Element) -> Iterator[Element]:
        """Each child once it has begun. Read it through `children` or `whole`, before asking for the next."""
        return self._streamed(parent) if self._parsing and self._is_open(parent) else iter(parent)

    def whole(self, element: Element) -> Element:
        while self._parsing and self._is_open(element):
            self._step()
        return element

    def _streamed(self, parent: Element) -> Iterator[Element]:
        while True:
            if (child := next(iter(parent), None)) is not None:
                yield child
                self.whole(child).clear()
                parent.remove(child)
            elif self._parsing and self._is_open(parent):
                self._step()
            else:
                return

    def _is_open(self, element: Element) -> bool:
        """Whether the parser may still be inside it, which is so until something follows it."""
        while element.getnext() is None:
            if (parent := element.getparent()) is None:
                return element is self.root
            element = parent
        return False

    def _step(self) -> None:
        self._context.progress()
        if self._parsing and next(islice(self._parsing, _ELEMENTS_PER_STEP, None), None) is None:
            self._parsing = None


def body_of(root: Element) -> Element | None:
    """The element that holds a document's content and tells its kind, such as `office:text`."""
    return root if root.tag == f"{MATH}math" else root.find(f"{OFFICE}body/*")
