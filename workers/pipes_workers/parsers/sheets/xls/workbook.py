"""Turns a BIFF stream's sheets into blocks."""

from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace

from pipes_core.model.blocks import Image, Paragraph
from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Embedded, Item, ParseError, Piece, batched
from pipes_workers.containers.ole import CompoundFile, escher
from pipes_workers.containers.ole.integers import number
from pipes_workers.containers.ole.objects import embedded_object
from pipes_workers.containers.ole.pictures import stored_pictures
from pipes_workers.parsers.sheets.sheet import Sheet, TextRow, clean
from pipes_workers.parsers.sheets.xls.annotations import Annotations
from pipes_workers.parsers.sheets.xls.book import Book
from pipes_workers.parsers.sheets.xls.records import VERSION_BY_BOF
from pipes_workers.parsers.sheets.xls.substream import Cells, Substream, SubstreamReader
from pipes_workers.shared.sheet_layout import sheet_blocks

_OBJECT_STORAGE = "MBD"  # [MS-XLS] 2.1.7.5
_VALUES, _CATEGORIES, _BUBBLE_SIZES = 1, 2, 3  # 2.4.262
_MOST_SERIES = 256


class Workbook:
    def __init__(
        self, data: bytes, context: Context, ole: CompoundFile | None = None, *, is_decrypted: bool = False
    ) -> None:
        """Raises EncryptedError if the stream is encrypted."""
        self._context = context
        self._ole = ole
        self._book = Book(data, context, is_decrypted=is_decrypted)
        if not self._is_start(0):
            raise ParseError("the stream does not start as a workbook does")
        self._first = SubstreamReader(self._book, 0, len(data))
        self._first.read()
        self._pictures: dict[int, Embedded] = {}
        with context.tolerating("the pictures"):
            for group in escher.records(b"".join(self._book.drawing_group))[:1]:
                self._pictures = stored_pictures(group, context)
        names = ole.member_names() if ole else []
        self._storages = dict.fromkeys(name.upper() for name in names if name.upper().startswith(_OBJECT_STORAGE))

    def items(self) -> Iterator[Item]:
        for name, substreams in self._sheets():
            yield from self._sheet_items(name, substreams)
        yield from self._pictures.values()
        yield from self._objects(list(self._storages), None)

    def _sheets(self) -> Iterator[tuple[str | None, list[Substream]]]:
        """A sheet that is not where the workbook says is looked for after the one before it.

        Each ends where the next starts at the latest, so damage stays in its sheet and no byte is read twice.
        """
        book, end = self._book, self._first.position
        if not book.sheets:
            yield None, self._first.found
        limits = sorted({len(book.data), *[start for _, start in book.sheets if self._is_start(start)]})
        seen = {0}
        for name, stated in list(book.sheets):
            start = stated if stated not in seen and self._is_start(stated) else end
            if start in seen or not self._is_start(start):
                self._context.report(Reason.CORRUPT, f"the sheet {name} is missing")
                yield name, []
                continue
            seen.add(start)
            reader = SubstreamReader(book, start, limits[bisect_right(limits, start)])
            reader.read()
            end = reader.position
            yield name, reader.found

    def _is_start(self, position: int) -> bool:
        data = self._book.data
        return number(data, position) in VERSION_BY_BOF and number(data, position + 2) > 0 and position + 4 < len(data)

    def _sheet_items(self, name: str | None, substreams: list[Substream]) -> Iterator[Item]:
        sheet = Sheet(name, _rows(substreams[0].cells) if substreams else ())
        annotated = [(substream, Annotations(self._book, sheet)) for substream in substreams]
        for substream, annotations in annotated:
            with self._context.tolerating(f"the sheet {name}"):
                for record in substream.records:
                    annotations.add(record)
            sheet.comments += annotations.unclaimed_comments()
        yield from sheet.table()
        yield from batched(self._pieces(sheet, annotated))

    def _pieces(self, sheet: Sheet, annotated: list[tuple[Substream, Annotations]]) -> Iterator[Piece]:
        for index, (substream, annotations) in enumerate(annotated):
            yield from [Paragraph(text, sheet=sheet.name) for text in map(clean, annotations.texts) if text]
            # The workbooks of Excel 4 hold their sheets as others hold charts.
            for rows in (_rows(substream.cells) if index else [], _chart_rows(substream.chart_data)):
                for blocks in sheet_blocks(sheet.name, rows, has_heading=False) if rows else ():
                    yield from blocks
            with self._context.tolerating(f"the drawing of {sheet.name}"):
                yield from self._drawing(b"".join(annotations.drawing), sheet.name)
            yield from self._objects(annotations.storages, sheet.name)
        yield from sheet.comments_and_margins()

    def _drawing(self, data: bytes, sheet: str | None) -> Iterator[Piece]:
        for drawing in escher.records(data):
            for shape in escher.shapes(drawing):
                properties = escher.Properties(shape.child(escher.PROPERTIES))
                if word_art := clean(properties.text(escher.WORD_ART)):
                    yield Paragraph(word_art, sheet=sheet)
                picture_number = properties.number(escher.PICTURE)
                if picture_number and (description := properties.text(escher.DESCRIPTION)):
                    yield Image(description, sheet=sheet)
                if picture := self._pictures.pop(picture_number, None):
                    yield replace(picture, sheet=sheet)

    def _objects(self, storages: list[str], sheet: str | None) -> Iterator[Embedded]:
        for storage in storages:
            if self._ole and storage in self._storages:
                del self._storages[storage]
                with self._context.tolerating("an embedded object"):
                    if found := embedded_object(self._ole, storage, sheet=sheet):
                        yield found


def _rows(cells: Cells) -> list[TextRow]:
    return sorted(cells.items())


def _chart_rows(chart_data: dict[int, Cells]) -> list[TextRow]:
    """A row for each point: its different categories, and then its value in each series."""
    rows: dict[int, dict[int, str]] = {}
    for order, kind in enumerate((_CATEGORIES, _VALUES, _BUBBLE_SIZES)):
        for point, texts in chart_data.get(kind, {}).items():
            row = rows.setdefault(point, {})
            for series, text in enumerate(dict.fromkeys(texts.values())) if kind == _CATEGORIES else texts.items():
                row[order * _MOST_SERIES + series] = text
    return sorted(rows.items())
