"""Tables that a tagged PDF declares in its structure tree (ISO 32000-1, 14.8.4.3.4)."""

from collections.abc import Iterator
from ctypes import byref, c_float, c_ulong, create_string_buffer
from itertools import groupby

from msgspec import Struct

from pipes_core.parsing.grid import MAX_COLSPAN, Grid
from pipes_workers.parsers.pdf.content import calls
from pipes_workers.parsers.pdf.content.textpage import TextPage
from pipes_workers.parsers.pdf.layout.page import BOLD, Cells, Line, Passage, Word
from pipes_workers.parsers.pdf.pdfium import Handle, lib
from pipes_workers.parsers.pdf.tables.cells import cell_of, passage_of

# For each page, PDFium lists all the children of the page's ancestors: in a long, flat tree, the whole document.
_MOST_CHILDREN = 3000
_MOST_LINES = 20  # in a cell of a table with few rows
_TABLE, _ROW, _HEADER, _DATA = (f"{name}\0".encode("utf-16-le") for name in ("Table", "TR", "TH", "TD"))
_NO_TABLES_INSIDE = {f"{name}\0".encode("utf-16-le") for name in ("P", "Span", "Link", "L", "TOC", "Figure")}

_type_name = create_string_buffer(32)
_TYPE_NAME_SIZE = c_ulong(len(_type_name))


class _Cell(Struct, gc=False):
    table: int
    is_header: bool
    colspan: int
    rowspan: int
    lines: list[Line]


class TaggedTables:
    def __init__(self) -> None:
        self._is_usable = True

    def find(self, page: TextPage, lines: list[Line], text: str) -> tuple[list[Passage], list[Line]]:
        """The tables, and the lines outside them."""
        owners: dict[int, _Cell] = {}
        declared = self._declared(page.page, owners) if self._is_usable and not page.is_mirrored else []
        if not declared:
            return [], lines
        placed = [entry for line in lines for entry in _by_cell(line, owners, page)]
        contents: list[list[Line]] = [[] for _ in declared]
        for cell, line in placed:
            if cell:
                cell.lines.append(line)
                contents[cell.table].append(line)
        tables = [_table(rows, content, text) for rows, content in zip(declared, contents, strict=True)]
        return list(filter(None, tables)), [line for cell, line in placed if not (cell and tables[cell.table])]

    def _declared(self, page: Handle, owners: dict[int, _Cell]) -> list[list[list[_Cell]]]:
        """The rows of each table. `owners` gains the cell of each piece of marked content."""
        tree = lib.FPDF_StructTree_GetForPage(page)
        tables: list[list[list[_Cell]]] = []
        try:
            count = lib.FPDF_StructTree_CountChildren(tree)
            self._is_usable = count <= _MOST_CHILDREN
            waiting = list(filter(None, [lib.FPDF_StructTree_GetChildAtIndex(tree, index) for index in range(count)]))
            while waiting:
                element = waiting.pop()
                kind = _type(element)
                if kind == _TABLE:
                    rows = [
                        [_cell(cell, len(tables), owners) for cell in self._children(row)]
                        for row in self._rows(element)
                    ]
                    tables.append(rows)
                elif kind not in _NO_TABLES_INSIDE:
                    waiting += self._children(element)
        finally:
            lib.FPDF_StructTree_Close(tree)
        return tables

    def _children(self, element: Handle) -> list[Handle]:
        """Those that have content on this page."""
        count = lib.FPDF_StructElement_CountChildren(element)
        self._is_usable &= count <= _MOST_CHILDREN
        get_child = lib.FPDF_StructElement_GetChildAtIndex
        return [child for index in range(count) if (child := get_child(element, index))]

    def _rows(self, table: Handle) -> Iterator[Handle]:
        for child in self._children(table):
            yield from [child] if _type(child) == _ROW else (row for row in self._children(child) if _type(row) == _ROW)


def _type(element: Handle) -> bytes:
    size = lib.FPDF_StructElement_GetType(element, _type_name, _TYPE_NAME_SIZE)
    return _type_name.raw[:size] if size <= len(_type_name) else b""


def _cell(element: Handle, table: int, owners: dict[int, _Cell]) -> _Cell:
    cell = _Cell(table, _type(element) == _HEADER, 1, 1, [])
    for index in range(lib.FPDF_StructElement_GetAttributeCount(element)):
        attributes = lib.FPDF_StructElement_GetAttributeAtIndex(element, index)
        cell.colspan = _span(attributes, b"ColSpan") or cell.colspan
        cell.rowspan = _span(attributes, b"RowSpan") or cell.rowspan
    waiting = [element]
    while waiting:
        parent = waiting.pop()
        for index in range(lib.FPDF_StructElement_CountChildren(parent)):
            if (content := lib.FPDF_StructElement_GetChildMarkedContentID(parent, index)) >= 0:
                owners[content] = cell
            elif child := lib.FPDF_StructElement_GetChildAtIndex(parent, index):
                waiting.append(child)
    return cell


def _span(attributes: Handle, name: bytes) -> int | None:
    if value := lib.FPDF_StructElement_Attr_GetValue(attributes, name):
        number = c_float()
        if lib.FPDF_StructElement_Attr_GetNumberValue(value, byref(number)) and 1 <= number.value <= MAX_COLSPAN:
            return int(number.value)
    return None


def _by_cell(line: Line, owners: dict[int, _Cell], page: TextPage) -> list[tuple[_Cell | None, Line]]:
    def owner(word: Word) -> int:
        content: int = lib.FPDFPageObj_GetMarkedContentID(Handle(calls.char_object(page.handle, word.index)))
        return content

    first = owners.get(owner(line.words[0]))
    if len(line.words) == 1 or first is owners.get(owner(line.words[-1])):
        return [(first, line)]
    runs = (list(words) for _, words in groupby(line.words, lambda word: id(owners.get(owner(word)))))
    return [(owners.get(owner(words[0])), Line(words, line.order)) for words in runs]


def _table(declared: list[list[_Cell]], lines: list[Line], page_text: str) -> Passage | None:
    """The table, unless its tags contradict the page or it only serves the page's layout."""
    filled = [[cell for cell in row if cell.lines] for row in declared]
    for row in filled:
        lefts = [min(line.left for line in cell.lines) for cell in row]
        if lefts != sorted(lefts):
            return None
    if sum(map(bool, filled)) < 2 or max(map(len, filled)) < 2:
        return None
    if len(filled) < 6 and any(len(cell.lines) > _MOST_LINES for row in filled for cell in row):
        return None
    grid = Grid()
    rows = [grid.row([cell_of(cell.lines, page_text, cell.colspan, cell.rowspan) for cell in row]) for row in declared]
    header_rows = next((index for index, row in enumerate(declared) if not all(cell.is_header for cell in row)), 0)
    is_bold = min(lines, key=lambda line: line.base).style & BOLD
    width = max(index + 1 for row in rows for index, cell in enumerate(row) if cell)
    return passage_of(lines, None, Cells([row[:width] for row in rows if any(row)], header_rows or int(bool(is_bold))))
