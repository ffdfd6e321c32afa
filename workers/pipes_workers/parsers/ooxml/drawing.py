"""DrawingML shapes, as slides, sheets and documents hold them: text, pictures, tables, charts and diagrams.

Each host has its own namespace for the same shapes, so these go by their local names.
"""

import re
from collections.abc import Iterable, Iterator

from pipes_core.model.blocks import MAX_LIST_DEPTH, Block, Image, ListItem
from pipes_core.parsing import Embedded, Piece, Place, TextBuilder, batched
from pipes_workers.parsers.ooxml.charts import chart_blocks
from pipes_workers.parsers.ooxml.markup import DGM, A, R, chosen
from pipes_workers.parsers.ooxml.package import Package
from pipes_workers.parsers.ooxml.text import Bullets, TextReader
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.xml import Element, integer, local_name

_FILE_NAME = regex(r"\.(bmp|emf|eps|gif|jpe?g|pdf|png|svg|tiff?|webp|wmf)$", re.IGNORECASE)
_STRAY_PART = regex(r"\w+/(?:(charts)/chart(?:Ex)?\d*\.xml|(diagrams)/data\d*\.xml|(media|embeddings)/[^/]+)")
_WITHOUT_CONTENT = frozenset({"grpSpPr", "spPr", "style", "bodyPr", "xfrm", "cxnSp", "extLst", "from", "to"})


class Drawing:
    """Reads the shapes of one part."""

    def __init__(self, package: Package, part: str, place: Place) -> None:
        self.package = package
        self.part = part
        self.place = place
        self.text = TextReader(package, part, place)

    def pieces(self, elements: Iterable[Element]) -> Iterator[Piece]:
        for element in elements:
            yield from self.element(element, local_name(element))

    def element(self, element: Element, name: str) -> Iterable[Piece]:
        """What one element holds. A host adds its own kinds here."""
        if name in _WITHOUT_CONTENT:
            return ()
        match name:
            case "sp":
                return self.shape(element, {})
            case "pic":
                return self.picture(element, alternative_text(properties_of(element)))
            case "cNvPr":  # of a group, or of the frame around a chart, a diagram or a table
                return self._described(element)
            case "tbl":
                return self.text.table(element)
            case "chart":
                return self.chart(self.package.target(self.part, element.get(f"{R}id")))
            case "relIds":
                return self.diagram(self.package.target(self.part, element.get(f"{R}dm")))
            case "oleObj" | "OLEObject":
                return self.package.embedded(self.part, element.get(f"{R}id"), self.place)
            case "AlternateContent":
                return self.pieces(chosen(element))
        return self.pieces(inner) if (inner := element[:]) else ()

    def shape(self, shape: Element, bullets: Bullets) -> list[Block]:
        properties = properties_of(shape)
        blocks = self._described(properties)
        link = self.text.link(properties) if properties is not None and len(properties) else None
        for body in shape.iter("{*}txBody"):
            blocks += self.text.blocks(body, bullets, link)
        return blocks

    def picture(self, picture: Element, text: str) -> Iterator[Piece]:
        blip = next(picture.iter(f"{A}blip"), None)
        address = None if blip is None else self.package.address(self.part, blip.get(f"{R}link"))
        if text or address:
            yield Image(text, target=address, **self.place)
        if blip is not None:
            yield from self.package.embedded(self.part, blip.get(f"{R}embed"), self.place)

    def chart(self, part: str | None) -> Iterator[Piece]:
        if part and self.package.claim(part):
            with self.package.context.tolerating(part):
                yield from chart_blocks(self.package.drawing_xml(part), self.place)
                for shapes in filter(self.package.claim, self.package.related(part, "chartUserShapes")):
                    yield from Drawing(self.package, shapes, self.place).pieces(self.package.drawing_xml(shapes))
                yield from self.package.remaining_embedded(part, self.place)  # a workbook may hold more than is shown

    def diagram(self, part: str | None) -> Iterator[Block]:
        """SmartArt, as the outline that its author typed (21.4)."""
        if part and self.package.claim(part):
            with self.package.context.tolerating(part):
                reader, builder = TextReader(self.package, part, self.place), TextBuilder()
                for point, depth in _outline(self.package.drawing_xml(part)):
                    for body in point.iterchildren(f"{DGM}t"):
                        reader.add_lines(body, builder)
                    text, spans = builder.take()
                    if text:
                        yield ListItem(text, spans, depth=min(depth, MAX_LIST_DEPTH), **self.place)

    def _described(self, properties: Element | None) -> list[Block]:
        return [Image(text, **self.place)] if (text := alternative_text(properties)) else []


def drawing_items(package: Package, part: str, place: Place) -> Iterator[list[Block] | Embedded]:
    """All that a drawing part holds, such as the text boxes, pictures and charts of a sheet."""
    with package.context.tolerating(part):
        yield from batched(Drawing(package, part, place).pieces(package.drawing_xml(part)))


def stray_pieces(package: Package) -> Iterator[Piece]:
    """The charts, diagrams, pictures and objects of a damaged package that no relationship refers to."""
    drawing = Drawing(package, package.main_part, {})
    for part in package.archive.names():
        if found := _STRAY_PART.fullmatch(part):
            chart, diagram, folder = found.groups()
            if chart or diagram:
                yield from drawing.chart(part) if chart else drawing.diagram(part)
            elif package.claim(part):
                yield package.child(part, {}, inline=folder == "media")


def properties_of(shape: Element) -> Element | None:
    """The element that holds a shape's name, description and link. It comes first in the shape's first child."""
    return group[0] if len(shape) and len(group := shape[0]) else None


def alternative_text(properties: Element | None) -> str:
    if properties is None:
        return ""
    text, title = properties.get("descr"), properties.get("title")
    return description(text) or description(title) if text or title else ""


def description(text: str | None) -> str:
    """Where the author gives none, Office fills in the path of the picture's file, which describes nothing."""
    return "" if not text or _FILE_NAME.search(text[-8:].rstrip()) else text.strip()


def _outline(model: Element) -> Iterator[tuple[Element, int]]:
    """Each point once, with its depth: those under the document's point in order, and then any others."""
    points = {point.get("modelId"): point for point in model.iter(f"{DGM}pt") if point.get("type") != "pres"}
    children: dict[str | None, list[str | None]] = {}
    for connection in sorted(model.iter(f"{DGM}cxn"), key=lambda connection: -integer(connection.get("srcOrd"))):
        if connection.get("type", "parOf") == "parOf":
            children.setdefault(connection.get("srcId"), []).append(connection.get("destId"))
    waiting = [(name, 0) for name in reversed(points)]
    waiting += [(name, -1) for name, point in points.items() if point.get("type") == "doc"]
    while waiting:
        name, depth = waiting.pop()
        if (point := points.pop(name, None)) is not None:
            yield point, max(depth, 0)
            waiting += [(child, depth + 1) for child in children.get(name, ())]
