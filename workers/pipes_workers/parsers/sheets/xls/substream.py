"""Reads the records from a BOF to its EOF ([MS-XLS] 2.1.3): the cells at once, and the others for later."""

import struct
from collections import defaultdict

from msgspec import Struct, field

from pipes_core.model.status import Reason
from pipes_workers.containers.ole.integers import number
from pipes_workers.parsers.sheets.binary import ShownValues, error_text
from pipes_workers.parsers.sheets.sheet import BOOLEANS
from pipes_workers.parsers.sheets.xls import records as biff
from pipes_workers.parsers.sheets.xls.book import BOOK_RECORDS, Book
from pipes_workers.parsers.sheets.xls.records import (
    FORMULA,
    LABEL_SST,
    MUL_RK,
    NUMBER,
    RECORD_HEADER,
    RK,
    BiffRecord,
    continued_characters,
    record_at,
)
from pipes_workers.shared.zeros import report_zeros

Cells = defaultdict[int, dict[int, str]]
"""By row and then column. Some writers go column by column, so a sheet is held until its end."""

_KEPT = frozenset({
    biff.HEADER, biff.FOOTER, biff.HEADER_FOOTER, biff.NOTE, biff.MERGE_CELLS, biff.HLINK,
    biff.OBJ, biff.DRAWING, biff.TXO, biff.SERIES_TEXT,
})  # fmt: skip
_FORMULAS = frozenset({FORMULA, biff.FORMULA_3, biff.FORMULA_4})
_BIFF2_CELLS = frozenset({biff.INTEGER_2, biff.NUMBER_2, biff.LABEL_2, biff.BOOL_ERR_2})
_RARE_CELLS = _FORMULAS | _BIFF2_CELLS | {biff.LABEL, biff.RICH_LABEL, biff.BOOL_ERR}
_WANTED = frozenset({
    LABEL_SST, NUMBER, RK, MUL_RK, biff.STRING, biff.STRING_2, biff.SI_INDEX, biff.EOF, biff.ZEROS,
    *biff.VERSION_BY_BOF, *_RARE_CELLS, *_KEPT, *BOOK_RECORDS,
})  # fmt: skip

_INDEX_CELL, _RK_CELL, _DOUBLE_CELL = struct.Struct("<HHHI"), struct.Struct("<HHHi"), struct.Struct("<HHHd")
_CELL = struct.Struct("<HHH")  # 2.5.19
_RK_ENTRY = struct.Struct("<Hi")  # 2.5.218
_BIFF2_FORMAT_BITS = 0x3F
# 2.5.133: a formula's result is a double, or else one of these in the bytes of a NaN.
_STRING_RESULT, _BOOLEAN_RESULT, _ERROR_RESULT = range(3)
_SEVERAL_EMPTY_RECORDS = bytes(4 * RECORD_HEADER.size)
_BYTES_PER_STEP = 1 << 20


class Substream(Struct):
    cells: Cells = field(default_factory=lambda: defaultdict(dict))
    records: list[BiffRecord] = field(default_factory=list)
    chart_data: dict[int, Cells] = field(default_factory=dict)
    """By the number in its SIIndex record. A row is a point, and a column a series."""


class SubstreamReader:
    """`found` is the substream that starts at `position`, followed by those inside it, which are charts."""

    def __init__(self, book: Book, position: int, limit: int) -> None:
        self.found: list[Substream] = []
        self.position = position
        self._last = limit - RECORD_HEADER.size
        self._book = book
        self._open: list[tuple[Substream, Cells]] = []
        self._awaits_string: tuple[int, int, int] | None = None

    def read(self) -> None:
        book = self._book
        first, self.position = record_at(book.data, self.position, self._last)
        self._other_record(first)
        while self._open and self.position <= self._last:
            self._values = ShownValues(book.styles, book.strings.__getitem__)
            try:
                self._read_until(min(self.position + _BYTES_PER_STEP, self._last))
            except struct.error:
                if self.position < len(book.data):
                    book.context.report(Reason.CORRUPT, "a cell's record is too short")
            book.context.progress()
        if self._open and self._last + RECORD_HEADER.size < len(book.data):
            book.context.report(Reason.CORRUPT, "a sheet's records run into the next")
        elif self._open:
            book.context.report(Reason.TRUNCATED, "the workbook ends before its last record")

    def _read_until(self, last: int) -> None:
        """The common cells are read in place, as a call for each would double the time."""
        data, position, cells = self._book.data, self.position, self._open[-1][1]
        header, index_cell = RECORD_HEADER.unpack_from, _INDEX_CELL.unpack_from
        rk_cell, double_cell = _RK_CELL.unpack_from, _DOUBLE_CELL.unpack_from
        strings, rks, doubles = self._values.shared_strings, self._values.rks, self._values.doubles
        double_kinds = (NUMBER, FORMULA) if self._book.version > 2 else (NUMBER,)
        try:
            while position <= last:
                kind, start = data[position] | data[position + 1] << 8, position + 4
                position = start + (data[position + 2] | data[position + 3] << 8)
                if kind == LABEL_SST:
                    row, column, style, index = index_cell(data, start)
                    text = strings[style](index)
                elif kind not in _WANTED:
                    continue
                elif kind in double_kinds:
                    row, column, style, value = double_cell(data, start)
                    # A NaN holds a result of another type.
                    text = doubles[style][value] if value == value else self._rare_cell(kind, data[start:position])
                elif kind == RK:
                    row, column, style, rk = rk_cell(data, start)
                    text = rks[style][rk]
                elif kind == MUL_RK:
                    row, column = header(data, start)
                    texts = cells[row]
                    for style, rk in _RK_ENTRY.iter_unpack(data[start + 4 : position - 2]):
                        if text := rks[style][rk]:
                            texts[column] = text
                        column += 1
                    continue
                elif kind in _RARE_CELLS:
                    row, column = header(data, start)
                    text = self._rare_cell(kind, data[start:position])
                elif kind == biff.ZEROS:
                    if data.startswith(_SEVERAL_EMPTY_RECORDS, start - 4):
                        report_zeros("the workbook", self._book.context)
                    continue
                else:
                    record, position = record_at(data, start - 4, self._last)
                    self._other_record(record)
                    if not self._open:
                        return
                    cells = self._open[-1][1]
                    continue
                if text:
                    cells[row][column] = text
        finally:
            self.position = position

    def _other_record(self, record: BiffRecord) -> None:
        kind = record.kind
        if kind in BOOK_RECORDS:
            self._book.add(record)
        elif kind in biff.VERSION_BY_BOF:
            self.found.append(Substream())
            self._open.append((self.found[-1], self.found[-1].cells))
        elif kind == biff.EOF:
            self._open.pop()
        elif kind in _KEPT:
            self._open[-1][0].records.append(record)
        elif kind == biff.SI_INDEX:
            chart = self._open[-1][0]
            self._open[-1] = chart, chart.chart_data.setdefault(number(record.body, 0), defaultdict(dict))
        elif kind in (biff.STRING, biff.STRING_2) and self._awaits_string:
            row, column, style = self._awaits_string
            if text := self._values.strings[style](self._string_result(record)):
                self._open[-1][1][row][column] = text
            self._awaits_string = None

    def _rare_cell(self, kind: int, body: bytes) -> str:
        row, column, style = _CELL.unpack_from(body)
        value = body[_CELL.size :]
        if kind in _BIFF2_CELLS or (kind == FORMULA and self._book.version == 2):
            style, value = style >> 8 & _BIFF2_FORMAT_BITS, value[1:]
        if kind in _FORMULAS and value[6:8] == b"\xff\xff":
            self._awaits_string = (row, column, style) if value[0] == _STRING_RESULT else None
            if value[0] == _ERROR_RESULT:
                return error_text(value[2])
            return BOOLEANS[bool(value[2])] if value[0] == _BOOLEAN_RESULT else ""
        if kind in (biff.LABEL, biff.RICH_LABEL, biff.LABEL_2):
            return self._values.strings[style](self._book.string(value, 0, 1 if kind == biff.LABEL_2 else 2))
        if kind in (biff.BOOL_ERR, biff.BOOL_ERR_2):
            code, is_error = struct.unpack_from("BB", value)
            return error_text(code) if is_error else BOOLEANS[bool(code)]
        stored = number(value, 0) if kind == biff.INTEGER_2 else struct.unpack_from("<d", value)[0]
        return self._values.doubles[style][stored]

    def _string_result(self, record: BiffRecord) -> str:
        if self._book.version == 8:
            return continued_characters([record.body[2:], *record.pieces[1:]], number(record.body, 0))[0]
        return self._book.string(b"".join(record.pieces), 0, 1 if record.kind == biff.STRING_2 else 2)
