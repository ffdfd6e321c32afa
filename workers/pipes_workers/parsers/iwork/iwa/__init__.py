"""The format of Pages, Numbers and Keynote since 2013: a graph of objects, read from the document down."""

from collections.abc import Iterator
from itertools import chain

from pipes_core.model.blocks import Heading
from pipes_core.model.events import Metadata
from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Item, Piece, batched
from pipes_core.parsing.pieces import unless_repeated
from pipes_workers.parsers.iwork.blocks import as_title, margins, placed
from pipes_workers.parsers.iwork.iwa.drawables import Drawables
from pipes_workers.parsers.iwork.iwa.objects import Objects
from pipes_workers.parsers.iwork.iwa.protobuf import Message
from pipes_workers.parsers.iwork.iwa.schema import ROOT, Keynote, Kind, Numbers, Pages
from pipes_workers.parsers.iwork.iwa.text import sections
from pipes_workers.parsers.iwork.package import IworkPackage


def iwa_items(package: IworkPackage, context: Context) -> Iterator[Item]:
    objects = Objects(package, context)
    drawables, root = Drawables(objects, package), objects[ROOT]
    if objects.kind(ROOT) == Kind.PAGES_DOCUMENT:
        yield from batched(_pages(root, drawables))
    elif sheets := [sheet for sheet in root.references(Numbers.SHEETS) if objects.kind(sheet) != Kind.FORM]:
        yield Metadata(page_count=len(sheets))  # a form only shows a table of another sheet
        yield from batched(chain.from_iterable(_sheet(objects[sheet], drawables) for sheet in sheets))
    elif slides := _slide_order(objects[root.reference(Keynote.SHOW)].message(Keynote.TREE), objects):
        yield Metadata(page_count=len(slides))
        for number, slide in enumerate(slides, 1):
            with context.tolerating(f"slide {number}"):
                yield from batched(placed(_slide(objects[slide], drawables), slide=number))
    else:
        context.report(Reason.CORRUPT, "the document's outline is lost, so its texts come in stored order")
        yield from batched(chain.from_iterable(map(drawables.texts.pieces, objects.of_kind(*Kind.TEXTS))))


def _pages(root: Message, drawables: Drawables) -> Iterator[Piece]:
    objects, seen = drawables.objects, set[str]()
    body = objects[root.reference(Pages.BODY)]
    templates = [
        objects[template]
        for section in [*sections(body), root.reference(Pages.SECTION)]
        for template in objects[section].references(*Pages.TEMPLATES)
        if not objects.was_read(template)
    ]
    for template in templates:
        yield from margins(map(drawables.texts.pieces, template.references(Pages.HEADERS)), "header", seen)
    yield from drawables.texts.read(body, has_headings=True)
    groups = objects[root.reference(Pages.FLOATING)].messages(Pages.PAGE_GROUPS)
    for group in sorted(groups, key=lambda group: group.number(Pages.PAGE_INDEX)):
        entries = chain.from_iterable(map(group.messages, Pages.LAYERS))
        yield from drawables.all(entry.reference(Pages.DRAWABLE) for entry in entries)
    for template in templates:
        yield from unless_repeated(drawables.all(template.references(Pages.TEMPLATE_DRAWABLES)), seen)
        yield from margins(map(drawables.texts.pieces, template.references(Pages.FOOTERS)), "footer", seen)


def _sheet(sheet: Message, drawables: Drawables) -> Iterator[Piece]:
    name, seen = sheet.text(Numbers.NAME), set[str]()
    pieces = chain(
        [Heading(name, level=1)] if name else [],
        drawables.all(sheet.references(Numbers.DRAWABLES)),
        margins(map(drawables.texts.pieces, sheet.references(*Numbers.HEADERS)), "header", seen),
        margins(map(drawables.texts.pieces, sheet.references(*Numbers.FOOTERS)), "footer", seen),
    )
    return placed(pieces, sheet=name or None)


def _slide_order(tree: Message, objects: Objects) -> list[int]:
    """Early versions nest the slides as the navigator shows them, and later ones list them."""
    waiting, slides = tree.references(Keynote.NODES)[::-1] or [tree.reference(Keynote.ROOT_NODE)], []
    while waiting:
        if not objects.was_read(identifier := waiting.pop()):
            node = objects[identifier]
            slides += node.references(Keynote.SLIDE)
            waiting += reversed(node.references(Keynote.CHILDREN))
    return slides


def _slide(slide: Message, drawables: Drawables) -> Iterator[Piece]:
    objects = drawables.objects
    yield from as_title(drawables.pieces(slide.reference(Keynote.TITLE)))
    yield from drawables.by_place(slide.references(Keynote.BODY, Keynote.STACKED, Keynote.DRAWABLES))
    if not objects.was_read(identifier := slide.reference(Keynote.MASTER)):
        master = objects[identifier]
        prompts = {entry.reference(Keynote.TAGGED_DRAWABLE) for entry in master.messages(Keynote.TAGGED)}
        added = (drawable for drawable in master.references(Keynote.DRAWABLES) if drawable not in prompts)
        yield from drawables.all(drawable for drawable in added if objects.kind(drawable) not in Kind.PLACEHOLDERS)
    note = objects[slide.reference(Keynote.NOTE)]
    yield from placed(drawables.texts.pieces(note.reference(Keynote.NOTE_TEXT)), role="note")
