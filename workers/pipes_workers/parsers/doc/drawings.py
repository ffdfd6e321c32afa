"""What the text anchors: pictures, shapes with their text boxes, and OLE objects. Each is given once."""

import struct
from collections.abc import Iterator

from pipes_core.model.blocks import Image, Paragraph, Role
from pipes_core.parsing import Context, Embedded, ParseError
from pipes_workers.containers.ole import escher, pictures
from pipes_workers.containers.ole.escher import Properties, Record, record_at
from pipes_workers.containers.ole.objects import embedded_object
from pipes_workers.parsers.doc.fib import DocFile, Part
from pipes_workers.parsers.doc.text import SHAPE, DocText

Anchored = Image | Paragraph | Embedded | range
"""A range is the story of a text box."""

_OBJECT_POOL = "ObjectPool"  # [MS-DOC] 2.1.4
_PICTURE_HEADER = struct.Struct("<IHH")  # 2.9.190: lcb, cbHeader, mm
_AS_SHAPE, _AS_NAMED_SHAPE = 0x64, 0x66  # 2.9.156
_METAFILE = b"\x01\x00\x09\x00"  # [MS-WMF] 2.3.2.2: what earlier versions keep there instead
_ANCHOR_SIZE = 26  # 2.9.253: an Spa, which begins with its shape's identifier
_TEXT_BOX = struct.Struct("<8xH4xI4x")  # 2.9.106: fReusable, lid


class Drawings:
    def __init__(self, file: DocFile, text: DocText, context: Context) -> None:
        self._file = file
        self._text = text
        self._context = context
        self._objects = dict.fromkeys(file.ole.member_names(_OBJECT_POOL))
        self._locations: set[int] = set()
        self._picture_bytes = 0
        self._pictures: dict[int, Embedded] = {}
        self._shapes: dict[int, Record] = {}
        self._anchors: dict[int, int] = {}
        self._boxes: dict[int, range] = {}
        stories = file.stories
        self._add_boxes(Part.TEXT_BOXES, stories.text_boxes)
        self._add_boxes(Part.HEADER_TEXT_BOXES, stories.header_text_boxes)
        if not file.is_old:
            with context.tolerating("shapes"):
                self._add_anchors(Part.SHAPE_ANCHORS, stories.main)
                self._add_anchors(Part.HEADER_SHAPE_ANCHORS, stories.headers)
                self._add_shapes(file.part(Part.DRAWINGS))

    def at(self, position: int, role: Role | None) -> list[Anchored]:
        """What a deleted revision anchors is taken all the same, so that it does not turn up among the rest."""
        own = self._text.runs.at(position)
        found: list[Anchored] = []
        with self._context.tolerating("a picture or an object"):
            if self._text.characters[position] == SHAPE:
                if shape := self._shapes.pop(self._anchors.get(position, 0), None):
                    found += self._floating(shape, role)
            elif own.location is not None and own.is_object:
                found += self._object(own.location)
            elif own.location is not None and not own.is_data and own.location not in self._locations:
                self._locations.add(own.location)
                found += self._inline(own.location, role)
        return [] if own.is_deleted else found

    def rest(self) -> Iterator[Anchored]:
        """The pictures, text boxes and objects that no paragraph anchors."""
        for shape in list(self._boxes):
            if box := self._boxes.pop(shape, None):  # an earlier one may have anchored it
                yield box
        yield from list(self._pictures.values())
        for name in list(self._objects):
            with self._context.tolerating("an object"):
                yield from self._stored_object(name)

    def _floating(self, top: Record, role: Role | None) -> Iterator[Anchored]:
        for shape in escher.shapes(top):
            properties = Properties(shape.child(escher.PROPERTIES))
            yield from _described(properties, role)
            if box := self._boxes.pop(_identifier(shape), None):
                yield box
            if picture := self._pictures.pop(properties.number(escher.PICTURE), None):
                yield picture

    def _inline(self, location: int, role: Role | None) -> Iterator[Anchored]:
        """2.9.192: a header, a shape, and the shape's pictures."""
        data = self._file.data
        size, header_size, mode = _PICTURE_HEADER.unpack_from(data, location)
        start, end = location + header_size, min(location + size, len(data))
        self._picture_bytes += end - location
        if self._picture_bytes > len(data):
            raise ParseError("it overlaps another")
        if mode in (_AS_SHAPE, _AS_NAMED_SHAPE):
            for record in escher.records(data, start + (1 + data[start]) * (mode == _AS_NAMED_SHAPE), end):
                if record.kind == escher.SHAPE:
                    yield from _described(Properties(record.child(escher.PROPERTIES)), role)
                elif picture := pictures.picture(record, self._context, self._file.main):
                    yield picture
        elif data.startswith(_METAFILE, start):
            yield Embedded(data[start:end], declared_type="image/wmf", inline=True)

    def _object(self, number: int) -> Iterator[Embedded]:
        return self._stored_object(f"_{number - (number >> 31 << 32)}")  # the name has it signed

    def _stored_object(self, name: str) -> Iterator[Embedded]:
        if name in self._objects:
            del self._objects[name]
            if found := embedded_object(self._file.ole, [_OBJECT_POOL, name]):
                yield found

    def _add_boxes(self, part: Part, story: range) -> None:
        """By shape. Word 6 names no shapes, so its whole story is one box, as is one whose list is lost."""
        if not story:
            return
        boxes: list[tuple[range, bytes]] = []
        with self._context.tolerating("text boxes"):
            if not self._file.is_old:
                stretches = self._file.divisions(part, story, _TEXT_BOX.size)[:-1]  # the last entry is no box
                boxes = list(zip(stretches, self._file.plc(part, _TEXT_BOX.size)[1], strict=False))
        for box, item in boxes or [(story, bytes(_TEXT_BOX.size))]:
            is_spare, shape = _TEXT_BOX.unpack(item)
            if box and not is_spare:
                # One without a shape of its own gets a key that no shape has.
                self._boxes[shape if shape and shape not in self._boxes else ~box.start] = box

    def _add_anchors(self, part: Part, story: range) -> None:
        for at, item in zip(*self._file.plc(part, _ANCHOR_SIZE), strict=False):
            self._anchors[story.start + at] = int.from_bytes(item[:4], "little")

    def _add_shapes(self, data: bytes) -> None:
        """2.9.171: the drawing group, then the drawings of the body and of the headers, each behind one byte."""
        if not data:
            return
        record = record_at(data, 0)
        self._pictures = pictures.stored_pictures(record, self._context, self._file.main)
        while record.end + 1 + escher.HEADER_SIZE <= len(data):
            record = record_at(data, record.end + 1)
            if all_shapes := record.child(escher.SHAPE_GROUP):
                for top in all_shapes.children():
                    if first := next(escher.shapes(top), None):
                        self._shapes[_identifier(first)] = top


def _identifier(shape: Record) -> int:
    atom = shape.child(escher.SHAPE_ID)
    return atom.number() if atom else 0


def _described(properties: Properties, role: Role | None) -> Iterator[Anchored]:
    if word_art := properties.text(escher.WORD_ART):
        yield Paragraph(word_art, role=role)
    elif description := properties.text(escher.DESCRIPTION):
        yield Image(description, role=role)
