"""Lays the text of a region out in rows and columns, by its rules where it has them and by its gaps elsewhere."""

from itertools import pairwise
from operator import attrgetter

from pipes_workers.parsers.pdf.layout.lines import rows_of
from pipes_workers.parsers.pdf.layout.page import BOLD, Box, Index, Line, Rule
from pipes_workers.parsers.pdf.layout.rules import TOLERANCE, count_up_to
from pipes_workers.parsers.pdf.tables.columns import gaps_between_columns, pieces_of, with_currencies
from pipes_workers.parsers.pdf.tables.rows import (
    Entry,
    count_figures,
    grouped,
    grouped_header,
    is_drawn_by_row,
    is_list,
)

_TALLEST_HEADER = 6  # rows of text
_first, _base = attrgetter("first"), attrgetter("base")
_LOWEST_ROW, _NARROWEST_COLUMN = 9, 15  # points; what is empty and smaller is only padding

Extents = list[tuple[float, float]]
"""The start and end of each rule in one place."""


class Slot:
    """A cell, from its first row and column to its last."""

    def __init__(self, row: Index, first: Index, last: Index, lines: list[Line]) -> None:
        self.row = self.last_row = row
        self.first, self.last = first, last
        self.lines = lines


_Slots = dict[int, Slot]
"""By their first column."""


class Grid:
    """A band is what lies between two horizontal rules. It is one row, unless its text shows it to be several."""

    def __init__(self, box: Box, lines: list[Line], horizontal: list[Rule], vertical: list[Rule]) -> None:
        self.box = box
        left, top, right, bottom = self.box
        self.lines = lines
        self._is_walled = bool(vertical)
        self._walls = _by_place(vertical, left, right)
        self._floors = _by_place(horizontal, top, bottom)
        least = 0 if vertical else 0.6 * (right - left)
        self._short_rules = [rule for rule in horizontal if rule[2] - rule[1] < (least or 0.9 * (right - left))]
        ys = [y for y, parts in self._floors.items() if sum([end - start for start, end in parts]) > least]
        full = [y for y in ys if self._floors[y][0][0] < left + 0.1 * (right - left)]
        if full and not vertical and len(ys) - len(full) < 3:  # above the first full rule, others underline headings
            self._short_rules += [rule for rule in horizontal if top + 4 < rule[0] < full[0] - 4]
            ys = ys[ys.index(full[0]) :]
        self._ys = [top, *ys, bottom]
        vertical = sorted(vertical)
        pieces: list[list[Line]] = [[] for _ in range(len(ys) + 1)]
        for line in lines:
            pieces[count_up_to(ys, line.base - 0.3 * line.size)].extend(pieces_of(line, vertical))
        text_bands: list[list[list[Line]]] = [[with_currencies(row) for row in rows_of(band)] for band in pieces]
        self._edges = self._column_edges([row for band in text_bands for row in band])
        self._edge_walls = [self._walls.get(x, []) for x in self._edges]
        self._xs = [left, *self._edges, right]
        self.width = len(self._edges) + 1
        bands = [[self._entries(row) for row in band] for band in text_bands]
        self.has_walls = bool(self._walls)
        self.band_count = sum(map(bool, bands))
        self.header_rows = 0
        self.rows: list[list[Slot]] = []
        """The cells that start in each row. Only empty cells that are merged are among them."""
        self._add_bands(bands)

    def _column_edges(self, rows: list[list[Line]]) -> list[float]:
        walls: list[float] = list(self._walls)
        if not walls:
            return gaps_between_columns(rows, False)
        strips: list[list[list[Line]]] = [[] for _ in range(len(walls) + 1)]
        latest: list[list[Line] | None] = [None] * len(strips)
        for row in rows:
            for line in row:
                at = count_up_to(walls, (line.left + line.right) / 2)
                if latest[at] is row:
                    strips[at][-1].append(line)
                else:
                    latest[at] = row
                    strips[at].append([line])
        crowded = [strip for strip in strips if len([part for part in strip if len(part) > 1]) >= 3]
        return sorted(walls + [x for strip in crowded for x in gaps_between_columns(strip, True)])

    def _entries(self, row: list[Line]) -> list[Entry]:
        """A text that only reaches into its neighbour's column does not span it."""
        entries: list[Entry] = [self._entry(line) for line in row]
        for index in range(1, len(entries)):
            before, entry = entries[index - 1], entries[index]
            if entry.first == before.last and entry.line.left - before.line.right > entry.line.size:
                if entry.last > entry.first:
                    entry.first += 1
                elif before.last > before.first:
                    before.last -= 1
        return entries

    def _entry(self, line: Line) -> Entry:
        edges = self._edges
        slack = min(TOLERANCE if self._is_walled else 1.0, (line.right - line.left) / 2)
        first, last = count_up_to(edges, line.left + slack), count_up_to(edges, line.right - slack)
        while first < last and self._has_wall(first, line.base - 2):  # it overflows its cell, and is clipped
            if edges[first] - line.left > line.size:
                return Entry(line, first, first)
            first += 1
        return Entry(line, first, last)

    def column_of(self, line: Line) -> int | None:
        """If it keeps to one."""
        entry = self._entry(line)
        return entry.first if entry.first == entry.last else None

    def _has_wall(self, edge: Index, y: float) -> bool:
        return _covers(self._edge_walls[edge], y)

    def _add_bands(self, bands: list[list[list[Entry]]]) -> None:
        widths: list[float] = [0.0] * self.width
        for band in bands:
            for entries in band:
                for entry in entries:
                    if entry.first == entry.last and entry.line.right - entry.line.left > widths[entry.first]:
                        widths[entry.first] = entry.line.right - entry.line.left
        total = sum(map(len, bands))
        is_well_ruled = self.band_count > 3 and 2 * max(map(len, bands)) <= total
        above: _Slots = {}
        for number in range(len(bands)):
            band, top, bottom = bands[number], self._ys[number], self._ys[number + 1]
            if not band and (bottom - top < _LOWEST_ROW or not (self._is_walled or is_well_ruled)):
                continue
            header = self._header(band, len(band) < total) if not self.rows else []
            body = band[len(header) :]
            groups: list[list[Entry]] = grouped(body, widths)
            if len(groups) > 1 and self._is_one_row(groups, is_well_ruled, 2 * len(body) > total):
                groups = [[entry for row in body for entry in row]]
            heads = grouped_header(header, self._short_rules, self._is_walled) if header else []
            self.header_rows += len(heads)
            is_whole = len(heads) + len(groups) <= 1
            groups = heads + groups or [[]]
            for index in range(len(groups)):
                slots = self._slots(groups[index], index < len(heads))
                if is_whole and self._is_walled:
                    slots = self._reaching_walls(slots, (top + bottom) / 2)
                if index < len(heads) or (self._is_walled and not index):
                    floor = None if index else self._floors.get(top, [])
                    slots = self._merged_upwards(slots, above, floor, is_whole or index < len(heads))
                self.rows.append([slot for slot in slots if slot.row == len(self.rows)])
                above = {slot.first: slot for slot in slots} if is_whole or index < len(heads) else {}

    def _is_one_row(self, groups: list[list[Entry]], is_well_ruled: bool, is_main: bool) -> bool:
        """Whether a band holds the lines of tall cells. It `is_main` if it holds most of the table's text."""
        if is_list(groups, is_well_ruled):
            return False
        labelled = sum([0 in (columns := {entry.first for entry in group}) and len(columns) > 1 for group in groups])
        if is_main and labelled > max(2, 0.6 * len(groups)) and is_drawn_by_row(groups):
            return False
        return self._is_walled or (is_well_ruled and labelled < 2)

    def _header(self, band: list[list[Entry]], has_more_bands: bool) -> list[list[Entry]]:
        """The first rows of the first band: all of them if a rule follows soon, or else those above the figures."""
        if has_more_bands and len(band) <= _TALLEST_HEADER and not is_list(band, False):
            return band
        if has_more_bands and len(band) <= 2:
            return band if band[0][0].line.style & BOLD or len(band[0]) != len(band[1]) else []
        figures = [index for index in range(len(band)) if count_figures(band[index][1:])]
        count = 0
        limit = figures[0] if 2 * len(figures) > len(band) else 0
        while count < min(len(band) - 1, _TALLEST_HEADER):
            row = band[count]
            if (len(row) == 1 and row[0].first == 0) or not (count < limit or all([e.line.style & BOLD for e in row])):
                break
            count += 1
        return band[:count]

    def _slots(self, entries: list[Entry], is_header: bool) -> list[Slot]:
        row = len(self.rows)
        slots: list[Slot] = []
        for index in range(1, len(entries)):
            if entries[index].first < entries[index - 1].first:
                entries = sorted(entries, key=_first)
                break
        for entry in entries:
            if slots and entry.first <= slots[-1].last:
                slots[-1].last = max(slots[-1].last, entry.last)
                slots[-1].lines.append(entry.line)
            else:
                slots.append(Slot(row, entry.first, entry.last, [entry.line]))
        if is_header and not self._is_walled:
            self._span_rules(slots)
        return slots

    def _reaching_walls(self, slots: list[Slot], middle: float) -> list[Slot]:
        """The cells of a row that fills its band reach as far as the next walls. `middle` is the row's."""
        row = len(self.rows)
        found: list[Slot] = []
        stops = [edge + 1 for edge in range(len(self._edges)) if self._has_wall(edge, middle)]
        if len(slots) == len(stops) + 1 == self.width:
            return slots
        for start, end in pairwise([0, *stops, self.width]):
            inside: list[Slot] = [slot for slot in slots if start <= slot.first < end]
            if len(inside) <= 1 and (end - start == 1 or row < 2 or self._are_mostly_walled(start, end)):
                is_open = any([self._edges[edge] in self._walls for edge in range(start, end - 1)])
                if is_open or not inside:
                    inside = [Slot(row, start, end - 1, inside[0].lines if inside else [])]
            found += inside
        return found

    def _are_mostly_walled(self, start: Index, end: Index) -> bool:
        height = self.box[3] - self.box[1]
        drawn = self._edge_walls[start : end - 1]
        return all([sum([bottom - top for top, bottom in parts]) > 0.3 * height for parts in drawn])

    def _span_rules(self, slots: list[Slot]) -> None:
        """A heading spans the columns that the short rule beneath it does."""
        for y, start, end in self._short_rules:
            over = [s for s in slots if start < s.lines[-1].right and s.lines[-1].left < end and s.lines[-1].base < y]
            if len(over) == 1 and y - over[0].lines[-1].base < 1.2 * over[0].lines[-1].size:
                middles = [(before + after) / 2 for before, after in pairwise(self._xs)]
                first, last = count_up_to(middles, start), count_up_to(middles, end) - 1
                if not any([slot is not over[0] and slot.first <= last and slot.last >= first for slot in slots]):
                    over[0].first, over[0].last = min(over[0].first, first), max(over[0].last, last)

    def _merged_upwards(self, slots: list[Slot], above: _Slots, floor: Extents | None, may_span: bool) -> list[Slot]:
        """A cell goes on from the one above where no rule parts them, unless each has a text of its own.

        `floor` is what is drawn over the first row of a band. Its other rows have None.
        """
        row = len(self.rows)
        found = []
        for slot in slots:
            upper = above.get(slot.first)
            if upper and upper.last == slot.last and may_span and not self._has_floor(slot, upper, floor):
                is_one = not (upper.lines and slot.lines) or _reads_down(upper.lines, slot.lines)
                if is_one:
                    upper.lines += slot.lines
                    upper.last_row = row
                    slot = upper
            elif (
                floor is None
                and row
                and not any([s.first <= slot.last and s.last >= slot.first for s in above.values()])
            ):
                slot.row = row - 1  # a header's label stands at the foot of its cell
                self.rows[-1].append(slot)
            found.append(slot)
        return found

    def _has_floor(self, slot: Slot, upper: Slot, floor: Extents | None) -> bool:
        middle = (self._xs[slot.first] + self._xs[slot.last + 1]) / 2
        if floor is not None:
            return _covers(floor, middle)
        if not (upper.lines and slot.lines):
            return False
        top, bottom = upper.lines[-1].base, slot.lines[0].base
        return any([top < place < bottom and start <= middle <= end for place, start, end in self._short_rules])

    def used_columns(self) -> list[int]:
        """Those in which a text starts, and empty ones that are drawn for filling in."""
        used: set[int] = {slot.first for row in self.rows for slot in row if slot.lines}
        for slot in self.rows[0] if self.rows and self._is_walled else []:
            if slot.first == slot.last and self._xs[slot.last + 1] - self._xs[slot.first] > _NARROWEST_COLUMN:
                used.add(slot.first)
        return sorted(used)


def _covers(extents: Extents, place: float) -> bool:
    for start, end in extents:
        if start <= place <= end:
            return True
    return False


def _reads_down(upper: list[Line], lower: list[Line]) -> bool:
    last: Line = max(upper, key=_base)
    first: Line = min(lower, key=_base)
    reach = (2.6 if first.text[0].islower() and first.style == last.style else 1.55) * first.size
    return first.base - last.base < reach and not (last.text[-1].isdigit() and first.text[0].isdigit())


def _by_place(rules: list[Rule], start: float, end: float) -> dict[float, Extents]:
    """The extents of the rules that lie well between two places. A double rule is one."""
    found: dict[float, Extents] = {}
    anchor = start
    for place, first, last in sorted(rules):
        if start + 4 < place < end - 4:
            anchor = place if place - anchor > 4 else anchor
            found.setdefault(anchor, []).append((first, last))
    return found
