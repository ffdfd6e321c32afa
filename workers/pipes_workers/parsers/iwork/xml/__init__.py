"""The format of iWork '09 and before: one XML file, whose parts refer to each other."""

from collections.abc import Iterable, Iterator
from itertools import chain

from lxml import etree

from pipes_core.model.blocks import Heading
from pipes_core.parsing import Context, Facts, Item, ParseError, Piece, UnsupportedError, batched
from pipes_core.parsing.facts import Field
from pipes_workers.parsers.iwork.blocks import as_title, margins, placed
from pipes_workers.parsers.iwork.package import IworkPackage
from pipes_workers.parsers.iwork.xml.content import ContentReader
from pipes_workers.parsers.iwork.xml.elements import SF, SFA
from pipes_workers.shared.slide_order import Box, in_reading_order
from pipes_workers.shared.xml import Element, integer, local_name, parse_xml

_PAGES, _NUMBERS, _KEYNOTE = (f"{{http://developer.apple.com/namespaces/{name}}}" for name in ("sl", "ls", "keynote2"))
_FIELDS: dict[str, Field] = {
    "title": "title",
    "authors": "authors",
    "comment": "description",
    "keywords": "keywords",
    "language": "languages",
    "SLCreationDateProperty": "created",
    "SLLastModifiedDateProperty": "modified",
}


def xml_items(package: IworkPackage, name: str, context: Context) -> Iterator[Item]:
    try:
        root = parse_xml(package.read(name), context, name)
    except etree.XMLSyntaxError as error:
        raise ParseError(f"{name} holds no XML") from error
    etree.strip_tags(root, etree.Entity)  # iWork writes none, and none is resolved
    content, facts = ContentReader(root, package, context), _facts(root)
    pieces: Iterable[Piece]
    if root.tag == f"{_PAGES}document":
        count = max(len(root.findall(path)) for path in (f"{SF}text-storage//{SF}page-start", "*/{*}page-group"))
        pieces = _pages(root, content)
    elif root.tag == f"{_NUMBERS}document":
        sheets = root.findall("{*}workspace-array/{*}workspace")
        count, pieces = len(sheets), chain.from_iterable(_sheet(sheet, content) for sheet in sheets)
    elif root.tag == f"{_KEYNOTE}presentation":
        slides, masters = root.findall("{*}slide-list/{*}slide"), set[Element]()
        count = len(slides)
        pieces = chain.from_iterable(placed(_slide(s, content, masters), slide=n) for n, s in enumerate(slides, 1))
    else:
        raise UnsupportedError(f"{name} is not of Pages, Numbers, or Keynote 2 or later")
    facts.set("page_count", count or None)
    yield from facts
    yield from batched(pieces)


def _facts(root: Element) -> Facts:
    facts = Facts()
    for entry in chain(root.iterfind("{*}metadata/*"), root.iterfind("{*}publication-info/*")):
        name = local_name(entry)
        for value in entry.iter("{*}string", "{*}date"):
            text = value.get(f"{SFA}string") or value.get(f"{SF}val")
            if name in _FIELDS:
                facts.set(_FIELDS[name], text)
            elif name in ("copyright", "projects"):
                facts.add(f"iwork:{name}", text)
    return facts


def _pages(root: Element, content: ContentReader) -> Iterator[Piece]:
    """The template's sample pages lie beside these parts, and are left out."""
    yield from margins(map(content.pieces, root.iterfind(f"{SF}headers/*")), "header", set())
    for path in (f"{SF}text-storage", "{*}drawables", f"{SF}annotations"):
        for part in root.iterfind(path):
            yield from content.pieces(part)
    yield from content.footnotes(root)
    yield from margins(map(content.pieces, root.iterfind(f"{SF}footers/*")), "footer", set())


def _sheet(sheet: Element, content: ContentReader) -> Iterator[Piece]:
    name = sheet.get(f"{_NUMBERS}workspace-name")
    pieces = chain(
        [Heading(name, level=1)] if name else [],
        chain.from_iterable(map(content.pieces, sheet.iterfind("{*}page-info"))),
        margins(map(content.pieces, sheet.iter("{*}header-storage")), "header", set()),
        margins(map(content.pieces, sheet.iter("{*}footer-storage")), "footer", set()),
    )
    return placed(pieces, sheet=name or None)


def _slide(slide: Element, content: ContentReader, masters: set[Element]) -> Iterator[Piece]:
    for title in slide.iterfind("{*}title-placeholder"):
        yield from as_title(content.pieces(title))
    for body in slide.iterfind("{*}body-placeholder"):  # its place is inherited, and not written with it
        yield from content.pieces(body)
    shapes = slide.iterfind("{*}page/{*}layers/*/{*}drawables/*")
    yield from in_reading_order((_box(shape), list(content.pieces(shape))) for shape in shapes)
    for part in slide.iterchildren("{*}page", "{*}sticky-notes"):
        yield from content.pieces(part)
    for master in map(content.index.target, slide.iterfind("{*}master-ref")):
        for drawable in () if master in masters else master.iterfind("{*}page/{*}layers/*/{*}drawables/*"):
            if not _is_prompt(drawable):
                yield from content.pieces(drawable)
        masters.add(master)
    for notes in slide.iterfind("{*}notes"):
        yield from placed(content.pieces(notes), role="note")


def _box(shape: Element) -> Box | None:
    position, size = (shape.find(f"{SF}geometry/{SF}{name}") for name in ("position", "size"))
    if position is None or size is None:
        return None
    written = [position.get(f"{SFA}{key}", "") for key in "xy"] + [size.get(f"{SFA}{key}", "") for key in "wh"]
    return Box(*(integer(number.partition(".")[0]) for number in written))


def _is_prompt(drawable: Element) -> bool:
    return "placeholder" in local_name(drawable) or any(
        key.endswith(("}tag", "}placeholder")) for key in drawable.attrib
    )
