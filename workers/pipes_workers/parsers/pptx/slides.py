"""The shapes of slides and notes pages, where a placeholder's type says what its text is."""

from collections.abc import Iterable, Iterator

from pipes_core.model.blocks import Heading, Role
from pipes_core.parsing import Piece, Place, TextBuilder
from pipes_workers.parsers.ooxml import Drawing, Package
from pipes_workers.parsers.ooxml.markup import A, P
from pipes_workers.parsers.ooxml.trimming import UNREAD_ON_SLIDES
from pipes_workers.parsers.pptx.masters import PLACEHOLDER, Template, Templates, box_of, shape_of
from pipes_workers.shared.slide_order import Box, in_reading_order
from pipes_workers.shared.xml import Element, children, local_name

_SLIDE, _SHAPE_TREE = f"{P}cSld", f"{P}spTree"
_TITLES = ("title", "ctrTitle")
_MARGIN_ROLES: dict[str | None, Role] = {"hdr": "header", "ftr": "footer", "dt": "footer", "sldNum": "footer"}


class SlideReader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._templates = Templates(package)

    def slide(self, part: str, number: int) -> Iterator[Piece]:
        package = self._package
        with package.context.tolerating(part):
            root, layout = package.xml(part, UNREAD_ON_SLIDES), self._templates.layout_of(part)
            yield from _Page(package, part, {"slide": number}, layout).read(root)
            while layout:
                if package.claim(layout.part):
                    yield from _Master(package, layout.part, {"slide": number}).read(layout.root)
                layout = layout.base
        for holder in (part, *package.related(part, "vmlDrawing")):  # a VML drawing holds the previews of objects
            yield from package.remaining_embedded(holder, {"slide": number})

    def notes(self, part: str, number: int | None) -> Iterator[Piece]:
        package = self._package
        if package.claim(part):
            with package.context.tolerating(part):
                yield from _Page(package, part, {"slide": number, "role": "note"}).read(package.drawing_xml(part))

    def masters(self) -> Iterator[Piece]:
        """What was added to the masters of notes pages and handouts."""
        package = self._package
        for kind, page in (("notesMaster", _Master), ("handoutMaster", _Handout)):
            for part in package.related(package.main_part, kind):
                with package.context.tolerating(part):
                    yield from page(package, part, {"role": "note"}).read(package.drawing_xml(part))


class _Page(Drawing):
    def __init__(self, package: Package, part: str, place: Place, layout: Template | None = None) -> None:
        super().__init__(package, part, place)
        self._layout = layout
        self._placeholders: dict[Element, Element] = {}

    def read(self, root: Element) -> Iterator[Piece]:
        """The title comes first, wherever it lies in the stack of shapes."""
        for tree in [tree for slide in children(root, _SLIDE) for tree in children(slide, _SHAPE_TREE)]:
            shapes = tree[:]
            self._placeholders = {shape_of(placeholder): placeholder for placeholder in tree.iter(PLACEHOLDER)}
            for shape, placeholder in self._placeholders.items():
                if placeholder.get("type") in _TITLES and shape.getparent() is tree:
                    shapes.remove(shape)
                    yield from self.element(shape, local_name(shape))
                    break
            yield from self._in_order(shapes)

    def _in_order(self, elements: Iterable[Element]) -> list[Piece]:
        shapes: list[tuple[Element, list[Piece]]] = []
        for element in elements:
            pieces: list[Piece] = []
            with self.package.context.tolerating(self.part):
                pieces += self.element(element, local_name(element))
            if pieces:
                shapes.append((element, pieces))
        if len(shapes) < 2:
            return shapes[0][1] if shapes else []
        return in_reading_order([(self._box(element), pieces) for element, pieces in shapes])

    def _box(self, shape: Element) -> Box | None:
        if box := box_of(shape):
            return box
        placeholder = self._placeholders.get(shape)
        return self._layout.box(placeholder) if self._layout and placeholder is not None else None

    def element(self, element: Element, name: str) -> Iterable[Piece]:
        if name == "sp" and element in self._placeholders:
            return self.placeholder(element, self._placeholders[element])
        return self._in_order(element) if name == "grpSp" else super().element(element, name)

    def placeholder(self, shape: Element, placeholder: Element) -> Iterable[Piece]:
        kind = placeholder.get("type")
        if kind == "sldNum" and not _has_typed_text(shape):  # every block carries the number
            return ()
        if kind in _MARGIN_ROLES:
            return Drawing(self.package, self.part, {**self.place, "role": _MARGIN_ROLES[kind]}).shape(shape, {})
        if kind in _TITLES and "role" not in self.place:
            return self._title(shape)
        return self.shape(shape, self._layout.bullets(placeholder) if self._layout else {})

    def _title(self, shape: Element) -> Iterator[Piece]:
        builder = TextBuilder()
        for body in children(shape, f"{P}txBody"):
            self.text.add_lines(body, builder)
        text, spans = builder.take()
        if text:
            yield Heading(text, spans, level=1, **self.place)


class _Master(_Page):
    """Its placeholders only prompt the author. Its other shapes show on every slide, and are given once."""

    def placeholder(self, shape: Element, placeholder: Element) -> Iterable[Piece]:
        return ()


class _Handout(_Page):
    """Handouts have no pages of their own, so their headers and footers are typed into the master."""

    def placeholder(self, shape: Element, placeholder: Element) -> Iterable[Piece]:
        return super().placeholder(shape, placeholder) if _has_typed_text(shape) else ()


def _has_typed_text(shape: Element) -> bool:
    """Whether there is more than fields, such as a number or today's date."""
    return next(shape.iter(f"{A}r"), None) is not None
