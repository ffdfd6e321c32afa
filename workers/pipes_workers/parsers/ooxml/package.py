"""An Open Packaging Conventions package (ECMA-376 part 2): parts, and the relationships between them.

Content types are never needed. Where relationships are lost, parts are found by their customary names.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, partial
from io import BufferedReader
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Embedded, Facts, ParseError, Place
from pipes_core.source import Source
from pipes_workers.containers.streams import pieces_reader
from pipes_workers.containers.zip import ZipContainer, open_zip
from pipes_workers.parsers.ooxml.markup import transitional, transitional_pieces
from pipes_workers.parsers.ooxml.properties import PROPERTY_PARTS
from pipes_workers.parsers.ooxml.trimming import UNREAD_IN_DRAWINGS, Unread, trimmed, trimmed_pieces
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.xml import Element, parse_xml

ROOT = ""
"""Stands for the package itself, which has relationships as a part has."""

_MAIN_KINDS = ("officeDocument", "document", "fixedrepresentation")
_MAIN_PARTS = ("word/document.xml", "ppt/presentation.xml", "xl/workbook.xml")
_MAIN_NAME = regex(r"(word/document|ppt/presentation|xl/workbook|visio/document)\d*\.(xml|bin)", re.IGNORECASE)
_STEM_AND_NUMBER = regex(r"([^\d/]*)(\d{0,9})\.\w+")
_STEM_BY_KIND = {"worksheet": "sheet", "chartsheet": "sheet"}
_FOLDER_BY_KIND = {"worksheet": "worksheets/", "chartsheet": "chartsheets/", "slide": "slides/"}
_PICTURE_KINDS = frozenset({"image", "thumbnail"})
_EMBEDDED_KINDS = _PICTURE_KINDS | {"oleObject", "package", "audio", "video", "media"}
_INLINE_KINDS = _PICTURE_KINDS | {"aFChunk"}


class Relationship(Struct, frozen=True, gc=False):
    kind: str
    """The last segment of the type, such as `image`, which strict and transitional packages share."""
    target: str
    """A part's name without its leading slash, or an address if `external`."""
    external: bool = False


class Package:
    def __init__(self, archive: ZipContainer, context: Context) -> None:
        self.archive = archive
        self.context = context
        self._relationships: dict[str, dict[str, Relationship]] = {}
        self._claimed: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return part in self.archive

    @cached_property
    def main_part(self) -> str:
        """A cut package may have lost it, and still hold other parts of the document."""
        declared = [link.target for link in self.relationships(ROOT).values() if link.kind in _MAIN_KINDS]
        if declared and declared[0] in self:
            return declared[0]
        names = self.archive.names()
        implied = [main for main in _MAIN_PARTS if any(name.startswith(posixpath.dirname(main)) for name in names)]
        if candidates := [*filter(_MAIN_NAME.fullmatch, names), *declared, *implied]:
            return candidates[0]
        raise ParseError("the package has no main part")

    def xml(self, part: str, unread: Unread = ()) -> Element:
        """A part's root, with the namespaces of a strict one made transitional."""
        data = transitional(trimmed(self.archive.read(self._existing(part)), unread))
        return parse_xml(data, self.context, part)

    def drawing_xml(self, part: str) -> Element:
        return self.xml(part, UNREAD_IN_DRAWINGS)

    def open(self, part: str, unread: Unread = ()) -> BufferedReader:
        """The same XML, as a stream of bytes."""
        return pieces_reader(trimmed_pieces(transitional_pieces(self.archive.open(self._existing(part))), unread))

    def relationships(self, part: str) -> dict[str, Relationship]:
        """By their ids. A target need not exist."""
        if part not in self._relationships:
            self._relationships[part] = {}
            folder, slash, base = part.rpartition("/")
            if (name := f"{folder}{slash}_rels/{base}.rels") in self.archive:
                with self.context.tolerating(name):
                    self._relationships[part] = self._read_relationships(name, folder)
        return self._relationships[part]

    def target(self, part: str, identifier: str | None) -> str | None:
        """The part that `part` refers to by a relationship's id, if the package holds it."""
        found = self.relationships(part).get(identifier or "")
        return found.target if found and not found.external and self._holds(found.target) else None

    def address(self, part: str, identifier: str | None) -> str | None:
        """The address outside the package that `part` refers to by a relationship's id."""
        found = self.relationships(part).get(identifier or "")
        return found.target if found and found.external else None

    def related(self, part: str, kind: str) -> list[str]:
        """The parts of one kind that `part` refers to, each once. Those of the main part may be found by name."""
        targets = [link.target for link in self.relationships(part).values() if link.kind == kind and not link.external]
        if targets:
            return list(filter(self._holds, dict.fromkeys(targets)))
        if self.is_in_doubt(part) and part == self.main_part:
            return self.named(posixpath.dirname(part) + "/" + _FOLDER_BY_KIND.get(kind, ""), kind)
        return []

    def forget_dangling(self, part: str, kind: str) -> None:
        """Drop relationships of an unused kind whose targets are missing: some writers declare parts in vain."""
        links = self.relationships(part)
        for identifier in [key for key, link in links.items() if link.kind == kind and link.target not in self]:
            del links[identifier]

    def is_in_doubt(self, part: str) -> bool:
        """Whether `part` may have lost relationships, so that what it refers to is better looked for by name."""
        return not self.relationships(part) or self.context.reason is not None

    def named(self, folder: str, kind: str) -> list[str]:
        """The parts in `folder` that are named as those of `kind` usually are, in the order of their numbers."""
        stem = _STEM_BY_KIND.get(kind, kind).lower()
        numbered = [
            (int(match[2] or 0), name)
            for name in self.archive.names()
            if name.startswith(folder)
            and (match := _STEM_AND_NUMBER.fullmatch(name[len(folder) :]))
            and match[1].lower() == stem
        ]
        return [name for _, name in sorted(numbered)]

    def resolve(self, folder: str, reference: str) -> str:
        """The name of the part that a reference made in `folder` stands for."""
        path = reference.replace("\\", "/")
        name = posixpath.normpath(path if path.startswith("/") else f"/{folder}/{path}").lstrip("/")
        return unquote(name) if "%" in name and name not in self else name

    def facts(self) -> Facts:
        """The core, application and custom properties."""
        facts = Facts()
        targets = {link.kind: link.target for link in self.relationships(ROOT).values()}
        for kinds, customary_name, add in PROPERTY_PARTS:
            part = next((targets[kind] for kind in kinds if kind in targets), customary_name)
            if part in self:
                with self.context.tolerating(part):
                    root = self.xml(part)
                    if self.context.wanted != "text":
                        add(facts, root)
        return facts

    def claim(self, part: str) -> bool:
        """Whether this is the first time that `part` is asked for. Reading each part once keeps work linear."""
        is_new = part.lower() not in self._claimed
        self._claimed.add(part.lower())
        return is_new

    def embedded(self, part: str, identifier: str | None, place: Place) -> Iterator[Embedded]:
        """The picture or object that `part` refers to by a relationship's id, unless it was given before."""
        if (target := self.target(part, identifier)) and self.claim(target):
            kind = self.relationships(part)[identifier or ""].kind
            yield replace(self.child(target, place, inline=kind in _INLINE_KINDS), is_preview=kind == "thumbnail")

    def remaining_embedded(self, part: str, place: Place) -> Iterator[Embedded]:
        """All pictures, objects and recordings of `part` that were not given before."""
        for identifier, relationship in self.relationships(part).items():
            if relationship.kind in _EMBEDDED_KINDS:
                yield from self.embedded(part, identifier, place)

    def child(self, part: str, place: Place, *, inline: bool = False) -> Embedded:
        content = partial(self.archive.child, part)
        name = posixpath.basename(part)
        inline = inline or name.endswith(".bin")  # an OLE object's name tells nothing, and a file in it has its own
        return Embedded(content, name, inline=inline, slide=place.get("slide"), sheet=place.get("sheet"))

    def _holds(self, target: str) -> bool:
        if target in self.archive:
            return True
        if "." in posixpath.basename(target):  # Office writes "NULL" for a picture that it never had
            self.context.report(Reason.CORRUPT, f"the part {target} is missing")
        return False

    def _existing(self, part: str) -> str:
        if part not in self.archive:
            raise ParseError(f"the part {part} is missing")
        return part

    def _read_relationships(self, name: str, folder: str) -> dict[str, Relationship]:
        found = {}
        for element in parse_xml(self.archive.read(name), self.context, name):
            kind, target = element.get("Type", "").rpartition("/")[2], element.get("Target", "")
            external = kind == "hyperlink" or element.get("TargetMode") == "External"
            found[element.get("Id", "")] = Relationship(
                kind, target if external else self.resolve(folder, target), external
            )
        return found


def open_package(source: Source, context: Context) -> Package:
    return Package(open_zip(source, context), context)
