"""What a sheet or a chart holds besides its cells: comments, text boxes, links, headers and the drawing."""

import struct
from itertools import starmap

from pipes_core.model.blocks import Role
from pipes_workers.containers.ole.integers import number
from pipes_workers.parsers.sheets.sheet import Area, Comment, Sheet, cell_name
from pipes_workers.parsers.sheets.xls import records as biff
from pipes_workers.parsers.sheets.xls.book import Book
from pipes_workers.parsers.sheets.xls.links import hyperlink_target
from pipes_workers.parsers.sheets.xls.records import BiffRecord, continued_characters, unicode_string

_AREA = struct.Struct("<4H")  # [MS-XLS] 2.5.209
_LINK_OBJECT = 24  # 2.4.140: after the area and a class identifier
_TEXT_BOX, _BUTTON, _PICTURE, _COMMENT = 0x06, 0x07, 0x08, 0x19  # 2.5.143
_PICTURE_FORMULA = 0x09  # 2.5.150
_MARGIN_COUNTS, _MARGIN_STRINGS = 30, 38  # 2.4.137
_MARGIN_ROLES: tuple[Role, ...] = ("header", "footer") * 2  # for even pages and the first
_NOTE_CONTINUES = 0xFFFF  # in place of a row, before BIFF8
# In BIFF5, an Obj record holds its text after a name and a macro, each padded to an even length.
_OLD_MACRO_SIZE, _OLD_NAME_SIZE, _OLD_TEXT_SIZE, _OLD_NAME = 26, 30, 44, 70


class Annotations:
    """Adds comments, links, merges and headers to the sheet, and keeps texts, drawings and objects itself."""

    def __init__(self, book: Book, sheet: Sheet) -> None:
        self.texts: list[str] = []
        """Those of text boxes, controls and charts."""
        self.drawing: list[bytes] = []
        self.storages: list[str] = []
        """The names of the embedded objects' storages."""
        self._book = book
        self._sheet = sheet
        self._comment_id: int | None = None
        self._comment_texts: dict[int, str] = {}

    def add(self, record: BiffRecord) -> None:
        book, sheet, body = self._book, self._sheet, record.body
        match record.kind:
            case biff.DRAWING:
                self.drawing += record.pieces
            case biff.OBJ if book.version == 8:
                self._add_object(record)
            case biff.OBJ if book.version == 5 and number(body, 4) in (_TEXT_BOX, _BUTTON):
                self.texts.append(book.decode(_old_object_text(b"".join(record.pieces))))
            case biff.TXO:
                self._add_text(record)
            case biff.NOTE:
                self._add_note(body)
            case biff.SERIES_TEXT:
                self.texts.append(book.string(body, 2, 1))
            case biff.MERGE_CELLS:
                count = min(number(body, 0), (len(body) - 2) // _AREA.size)
                sheet.merges += starmap(Area, _AREA.iter_unpack(body[2 : 2 + count * _AREA.size]))
            case biff.HLINK:
                target = hyperlink_target(b"".join(record.pieces)[_LINK_OBJECT:])
                sheet.links.append((Area(*_AREA.unpack_from(body)), target))
            case biff.HEADER | biff.FOOTER:
                role: Role = "header" if record.kind == biff.HEADER else "footer"
                sheet.margins.append((role, book.string(body, 0, 2 if book.version == 8 else 1)))
            case biff.HEADER_FOOTER:
                position = _MARGIN_STRINGS
                for index, role in enumerate(_MARGIN_ROLES):
                    if number(body, _MARGIN_COUNTS + 2 * index):
                        text, position = unicode_string(body, position)
                        sheet.margins.append((role, text))

    def _add_object(self, record: BiffRecord) -> None:
        """2.4.181. The Continue records after it belong to the drawing."""
        body, position = record.body, 0
        self.drawing += record.pieces[1:]
        self._comment_id = number(body, 6) if number(body, 4) == _COMMENT else None
        while number(body, 4) == _PICTURE and position < len(body):
            if number(body, position) == _PICTURE_FORMULA:
                self.storages.append(f"MBD{number(body, position + 6 + number(body, position + 4), 4):08X}")
            position += 4 + number(body, position + 2)

    def _add_text(self, record: BiffRecord) -> None:
        """2.4.329. Its Continue records hold the characters, then their formatting, then more of the drawing."""
        text, used = continued_characters(record.pieces[1:], number(record.body, 10))
        formatting = number(record.body, 12)
        for piece in record.pieces[1 + used :]:
            if formatting <= 0:
                self.drawing.append(piece)
            formatting -= len(piece)
        if self._comment_id is None:
            self.texts.append(text)
        else:
            self._comment_texts[self._comment_id] = text

    def _add_note(self, body: bytes) -> None:
        """2.4.179"""
        book, comments = self._book, self._sheet.comments
        row, column = number(body, 0), number(body, 2)
        if book.version == 8:
            text = self._comment_texts.pop(number(body, 6), "")
            comments.append(Comment(cell_name(row, column), book.string(body, 8), text))
        elif row == _NOTE_CONTINUES and comments and len(comments[-1].text) < _NOTE_CONTINUES:
            comments[-1] = comments[-1]._replace(text=comments[-1].text + book.string(body, 4))
        else:
            comments.append(Comment(cell_name(row, column), "", book.string(body, 4)))

    def unclaimed_comments(self) -> list[Comment]:
        """Texts whose Note record, which comes at the end of the sheet, was lost."""
        return [Comment("", "", text) for text in self._comment_texts.values()]


def _old_object_text(body: bytes) -> bytes:
    start = _OLD_NAME + (1 + number(body, _OLD_NAME, 1) if number(body, _OLD_NAME_SIZE) else 0)
    start += start % 2 + number(body, _OLD_MACRO_SIZE)
    return body[start + start % 2 :][: number(body, _OLD_TEXT_SIZE)]
