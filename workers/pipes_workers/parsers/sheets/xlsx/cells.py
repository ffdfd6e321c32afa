"""The rows of a sheet's `sheetData` (ECMA-376 part 1, 18.3.1.80).

One pattern takes the cells from a chunk that is written in the usual way. Where it would miss any, lxml reads that
chunk, at a fifth of the speed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from pipes_core.parsing import Context, ParseError, TruncatedError
from pipes_workers.parsers.ooxml.markup import is_on
from pipes_workers.parsers.sheets.fonts import Fonts
from pipes_workers.parsers.sheets.formats import CellStyles, Formatter, general, iso_formatter
from pipes_workers.parsers.sheets.memo import Memo
from pipes_workers.parsers.sheets.sheet import BOOLEANS, TextRow
from pipes_workers.parsers.sheets.strings import SharedStrings
from pipes_workers.parsers.sheets.xlsx.markup import element_runs, text_of
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.xml import Element, integer, local_name, parse_xml

DATA_START, DATA_END = "<sheetData", "</sheetData"

# Column letters, row number, other attributes, and the value or inline string. The bounds keep failures cheap.
_CELL = regex(
    r"""<c\ r="([A-Z]{1,3}+)([0-9]{1,9}+)"([^>]{0,200}+)(?<!/)>
        (?: <v> | \s*+ (?: <is>\s*+<t[^>]{0,40}+> | (?:<f[^>]{0,200}+> [^<]*+ (?:</f>\s*+|) | ) (?:<v[^>]{0,40}+>|) ) )
        ([^<]*+)
        (?: </v></c> | (?: </v>\s*+ | </t>\s*+</is>\s*+ | ) </c> )""",
    re.VERBOSE,
)
_ATTRIBUTE = regex(r"""\s([st])\s*=\s*["'](\w*)""")
_REFERENCE = regex(r"\$?([A-Za-z]{1,3})\$?([0-9]{1,9})")
_LONGEST_EXACT_INTEGER = 15
_CHUNKS_REMEMBERED = 16


def row_and_column(reference: str) -> tuple[int, int] | None:
    """The row, counted from 1, and the column."""
    found = _REFERENCE.fullmatch(reference)
    return (int(found[2]), _COLUMNS[found[1].upper()]) if found else None


def _column_index(letters: str) -> int:
    index = 0
    for letter in letters:
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


_COLUMNS = Memo(_column_index)


class RowReader:
    def __init__(self, styles: CellStyles, strings: SharedStrings, context: Context, part: str) -> None:
        self._styles = styles
        self._strings = strings
        self._context = context
        self._part = part
        self._last_row = 0
        self._shown = Memo(self._values)
        """What cells show, by their attributes and then their value."""
        self._by_reader: Memo[Callable[[str], str], Memo[str, str]] = Memo(Memo)

    def rows(self, chunks: Iterable[str]) -> Iterator[TextRow]:
        """`chunks` is the whole part, cut between rows."""
        is_inside = False
        for count, chunk in enumerate(chunks):
            if count % _CHUNKS_REMEMBERED == 0:
                self._shown.clear()
                self._by_reader.clear()
            if not is_inside:
                head, opened, chunk = chunk.partition(DATA_START)
                if "</c>" in head or ":sheetData" in head:
                    raise ParseError("the start of the sheet's rows cannot be found")
                attributes, _, chunk = chunk.partition(">")
                if attributes.endswith("/"):
                    return
                is_inside = bool(opened)
            before, closed, _ = chunk.rpartition(DATA_END)
            yield from self._rows_in(before if closed else _up_to_last_cell(chunk))
            if closed:
                return
        if is_inside:
            raise TruncatedError("the sheet ends before its last row")

    def _rows_in(self, markup: str) -> list[TextRow]:
        pieces: list[str] = _CELL.split(markup)
        if "</c" in "".join(pieces[:: _CELL.groups + 1]):
            return list(self._rows_in_tree(markup))
        rows: list[TextRow] = []
        cells: dict[int, str] = {}
        current, columns, shown, shared = "", _COLUMNS, self._shown, self._by_reader[self._shared_string]
        held, held_count = self._strings.held, len(self._strings.held)
        for at in range(1, len(pieces), 5):
            letters, number, attributes, value = pieces[at], pieces[at + 1], pieces[at + 2], pieces[at + 3]
            if number != current:
                current, cells = number, {}
                rows.append((int(number), cells))
            values = shown[attributes]
            # Inlined: shared strings repeat too little to cache, and are too common to pay for a call each.
            if values is shared and value.isdecimal() and (index := int(value)) < held_count:
                text = held[index]
            else:
                text = values[value]
            if text:
                cells[columns[letters]] = text
        self._last_row = int(current or self._last_row)
        return rows

    def _rows_in_tree(self, markup: str) -> Iterator[TextRow]:
        """A row or cell without a reference follows the one before it."""
        for row in parse_xml(f"<rows>{markup}</rows>".encode(), self._context, self._part).iter("{*}row"):
            self._last_row = integer(row.get("r"), self._last_row + 1)
            cells: dict[int, str] = {}
            column = -1
            for cell in row.iterchildren("{*}c"):
                place = (reference := cell.get("r")) and row_and_column(reference)
                column = place[1] if place else column + 1
                if len(cell) and (value := _value_in(cell, self._styles.fonts)):
                    attributes = f' s="{cell.get("s")}" t="{cell.get("t")}"'
                    if text := self._shown[attributes][value.replace("&", "&amp;")]:
                        cells[column] = text
            yield self._last_row, cells

    def _values(self, attributes: str) -> Memo[str, str]:
        """The cache for cells with these attributes. Styles that format values alike share one."""
        return self._by_reader[self._reader(attributes)]

    def _reader(self, attributes: str) -> Callable[[str], str]:
        """The function that formats the values of cells with this style and type (18.18.11)."""
        named = dict(_ATTRIBUTE.findall(attributes))
        style = integer(named.get("s"))
        match named.get("t"):
            case "s":
                return self._styles.text_formatter(style, self._shared_string)
            case "str" | "inlineStr":
                return self._styles.text_formatter(style, text_of)
            case "b":
                return lambda value: value.strip() and BOOLEANS[is_on(value.strip())]
            case "e":
                return text_of
            case "d":
                return iso_formatter(self._styles.code(style))
        return _number_reader(self._styles.formatter(style))

    def _shared_string(self, value: str) -> str:
        try:
            return self._strings.get(int(value))
        except ValueError:
            return text_of(value)


def _value_in(cell: Element, fonts: Fonts) -> str:
    """An inline string, which comes last, outranks a value beside it."""
    for child in reversed(cell):
        name = local_name(child)
        if name == "is":
            return fonts.rich(element_runs(child))
        if name == "v" and child.text:
            return child.text
    return ""


@lru_cache(maxsize=1024)
def _number_reader(show: Formatter) -> Callable[[str], str]:
    def read(value: str) -> str:
        if show is general and value.isdigit() and len(value) <= _LONGEST_EXACT_INTEGER and value[0] != "0":
            return value
        try:
            return show(float(value))
        except ValueError:
            return text_of(value)

    return read


def _up_to_last_cell(chunk: str) -> str:
    """Drop the unfinished last cell of a cut sheet, since it may have lost digits."""
    last_row = chunk[chunk.rfind("<row") :]
    if "</row" in last_row or "<c" not in last_row:
        return chunk
    whole, found, _ = chunk.rpartition("</c>")
    return found and f"{whole}</c></row>"
