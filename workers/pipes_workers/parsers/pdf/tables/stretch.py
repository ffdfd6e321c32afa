"""Follows columns of text from row to row, to find how far a table without walls reaches."""

from pipes_workers.parsers.pdf.layout.page import Index, Line
from pipes_workers.parsers.pdf.layout.paragraphs import is_caption
from pipes_workers.parsers.pdf.tables.columns import MOST_COLUMNS, pieces_of

_WIDEST_STEP, _WIDEST_STEP_UP = 3.2, 2.4  # ems from one row to the next
_MOST_UNSURE = 5  # rows without a gap
SLACK = 9  # points by which a text may stick out


class Stretch:
    """The columns of some rows, and the room from `left` to `right` that they may take.

    A line that reaches no further than `margin` into that room belongs to what stands beside it.
    """

    def __init__(self, row: list[Line], left: float, right: float, margin: float) -> None:
        self._columns = [(line.left, line.right) for line in row]
        self._left, self._right, self._margin = left, right, margin

    def cut(self, row: list[Line]) -> list[Line]:
        """The part of a row that is in the room."""
        left, right = self._left + self._margin, self._right - self._margin
        return [line for line in row if line.right > left and line.left < right]

    def widen(self, row: list[Line]) -> bool:
        """Take this row into the columns, unless it closes too many of their gaps."""
        columns = self._columns
        if len(row) < len(columns):
            row = [piece for line in row for piece in pieces_of(line, [])]
        found: list[tuple[float, float]] = []
        extents = columns + [(line.left, line.right) for line in row]
        extents.sort()
        start, end = extents[0]
        for left, right in extents:
            if left > end:
                found.append((start, end))
                start = left
            end = max(end, right)
        found.append((start, end))
        most = max(len(columns), len(row))
        fits = most - (most // 4 if len(row) > 1 else 0) <= len(found) <= MOST_COLUMNS
        if fits:
            self._columns = found
        return fits

    def follow(self, rows: list[list[Line]], start: Index, base: float, size: float) -> list[list[Line]]:
        """Those of `rows[start:]`, which lead up or down from the baseline `base`, that keep to the columns.

        A row without a gap counts if one with a gap follows, or if it is the rest of a cell.
        """
        found: list[list[Line]] = []
        sure = 0
        for index in range(start, len(rows)):
            if not (row := self.cut(rows[index])):
                continue
            first = row[0]
            is_above, step = first.base < base, abs(first.base - base) / max(first.size, size)
            if step > (_WIDEST_STEP_UP if is_above else _WIDEST_STEP) or len(found) - sure > _MOST_UNSURE:
                break
            is_outside = first.left < self._left - SLACK or row[-1].right > self._right + SLACK
            if is_outside or not 0.7 < first.size / size < 1.45 or is_caption(first.text):
                break
            is_indented = len(self._columns) > 1 and first.left > self._columns[0][1]
            if len(row) == 1 and first.is_prose and not is_indented:
                break
            is_header = is_above and len(row) > 1 and first.right < self._columns[-1][0] < row[-1].right
            may_span = is_header or (is_indented and len(self._columns) > 2)
            if not ((fits := self.widen(row)) or may_span):
                break
            is_close, is_small = step < 1.45 and sure == len(found), first.text[0].islower()
            if is_above:
                is_rest = is_close and is_indented and not is_small
            else:
                is_rest = (is_close and (is_indented or is_small or step < 0.8)) or (
                    is_indented and fits and step < 2.2
                )
            found.append(row)
            sure = len(found) if len(row) > 1 or is_rest else sure
            base = first.base
        return found[:sure]
