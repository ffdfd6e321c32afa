"""Decides which rows of text are one row of a table, where no rule says so."""

from itertools import pairwise

from pipes_workers.parsers.pdf.layout.page import BOLD, Index, Line, Rule
from pipes_workers.parsers.pdf.tables.columns import is_figure

_OPEN_ENDINGS = (",", "-", "/", "&", " and", " of", " or", " the", " for", " in", " to", " by", " with")


class Entry:
    """A piece of text, with the first and the last column that it stands in."""

    def __init__(self, line: Line, first: Index, last: Index) -> None:
        self.line = line
        self.first = first
        self.last = last
        self.is_figure = is_figure(line.text)


_Latest = dict[int, Entry]
"""A group's last entry in each column."""


def grouped(rows: list[list[Entry]], widths: list[float]) -> list[list[Entry]]:
    """`widths` holds that of each column's widest text."""
    if len(rows) < 2:
        return rows
    tight = _tight_step(rows)
    groups = [rows[0][:]]
    latest: _Latest = {entry.first: entry for entry in rows[0]}
    for index in range(1, len(rows)):
        row = rows[index]
        goes_on = _goes_on(row, rows[index - 1], groups[-1], latest, tight, widths)
        if goes_on and not (index + 1 < len(rows) and _leads_to(row, rows[index + 1], latest)):
            groups[-1] += row
        else:
            groups.append(row[:])
            latest = {}
        for entry in row:
            known = latest.get(entry.first)
            if not (known and entry.line.base - known.line.base < 0.5 * entry.line.size and entry.is_figure):
                latest[entry.first] = entry
    return groups


def _leads_to(row: list[Entry], after: list[Entry], latest: _Latest) -> bool:
    """Whether it starts a label whose figures stand beside its last line."""
    if len(row) > 1 or row[0].first or after[0].first or len(latest) < 2 or not row[0].line.text[0].isupper():
        return False
    return after[-1].is_figure and _reads_on(row[0].line.text, after[0].line.text)


def count_figures(entries: list[Entry]) -> int:
    count = 0
    for entry in entries:
        count += entry.is_figure
    return count


def _tight_step(rows: list[list[Entry]]) -> float:
    """If rows are set further apart than the lines within a cell, a step between the two; otherwise 0."""
    bases = [row[0].line.base for row in rows if 2 * count_figures(row) >= len(row)]
    if len(bases) > 2:
        return 0.85 * min([below - above for above, below in pairwise(bases)][len(bases) > 4 :])
    size = rows[0][0].line.size
    steps = [
        b[0].line.base - a[0].line.base
        for a, b in pairwise(rows)
        if len(b) > 1 or b[0].first or not b[0].line.text[0].isupper()
    ]
    steps = [step for step in steps if step > 0.8 * size]
    least = min(steps, default=0.0)
    loose = [step for step in steps if step > 1.2 * least]
    return 0.88 * sorted(loose)[(len(loose) - 1) // 2] if loose and len(loose) >= 0.25 * len(steps) else 0.0


def _goes_on(
    row: list[Entry],
    before: list[Entry],
    group: list[Entry],
    latest: _Latest,
    tight: float,
    widths: list[float],
) -> bool:
    pairs: list[tuple[Entry, Entry]] = []
    for entry in row:
        if above := latest.get(entry.first):
            if (above.is_figure and entry.is_figure) or above.last != entry.last:
                return False
            pairs.append((above, entry))
    size = row[0].line.size
    step = row[0].line.base - before[0].line.base
    if step < 0.8 * size:  # cells that are centred in their height, or whose lines are spaced differently
        return True
    if not pairs:  # a label above its values
        is_label = len(latest) == 1 and 0 in latest and len(row) > 1 and step < 1.3 * size
        return is_label and not before[0].line.style & BOLD and before[0].line.text[-1] != ":"
    step = min([entry.line.base - above.line.base for above, entry in pairs])
    if step > 2.05 * size or any([(above.line.style ^ entry.line.style) & BOLD for above, entry in pairs]):
        return False
    if (
        any([above.is_figure and above.first and entry.line.text[0] != "(" for above, entry in pairs])
        and row[0].first == 0
    ):
        return False
    is_fuller = len({entry.first for entry in row}) >= len(latest) > 1
    reads_on = [_reads_on(above.line.text, entry.line.text) for above, entry in pairs]
    if step < min(tight, 1.6 * size) and (
        not is_fuller or any(reads_on) or all([_is_wrapped(above, entry, widths) for above, entry in pairs])
    ):
        return True
    for above, entry in pairs:  # a sentence runs on in one of the cells
        if len(above.line.words) > 2 and entry.line.text[0].islower() and _is_wrapped(above, entry, widths):
            opening = group[[other.first for other in group].index(entry.first)]
            if opening.line.text[0].isupper() and above.line.text[-1] != "." and not count_figures(row):
                return True
    if row[0].first == 0 and 0 in latest:
        if is_fuller:
            return all(reads_on) and not group[0].line.text[0].islower() and not count_figures(row)
        is_wrapped = _is_wrapped(pairs[0][0], row[0], widths)
        return (
            reads_on[0] and (is_wrapped or len(row) == 1) and not (len(latest) > 1 and group[0].line.text[0].islower())
        )
    if is_fuller or len(pairs) < len(row):
        return all(reads_on) and not count_figures(row) and group[0].first < row[0].first
    return any(reads_on) or all([_is_wrapped(above, entry, widths) and not entry.is_figure for above, entry in pairs])


def _reads_on(above: str, text: str) -> bool:
    return text[0].islower() or text[0] == "(" or (len(above) > 2 and above.endswith(_OPEN_ENDINGS))


def _is_wrapped(above: Entry, entry: Entry, widths: list[float]) -> bool:
    """Whether the first word would not have fitted on the line above."""
    word = entry.line.read_words[0]
    width = above.line.right - above.line.left + word.right - word.left + 0.3 * word.size
    return width > widths[entry.first] and not above.is_figure


def grouped_header(rows: list[list[Entry]], rules: list[Rule], is_walled: bool) -> list[list[Entry]]:
    """A header starts a new row only under a text that spans columns, under a rule, or after a gap."""
    groups = [rows[0][:]]
    for before, row in pairwise(rows):
        above, below = before[0].line, row[0].line
        is_apart = below.base - above.base > 1.6 * below.size and not is_walled
        is_apart = is_apart or any([above.base < y < below.base for y, _, _ in rules])
        for upper in groups[-1]:
            under = [entry for entry in row if entry.first <= upper.last and entry.last >= upper.first]
            is_apart = is_apart or (upper.last > upper.first and len({entry.first for entry in under}) > 1)
        if is_apart:
            groups.append(row[:])
        else:
            groups[-1] += row
    return groups


def is_list(groups: list[list[Entry]], is_well_ruled: bool) -> bool:
    """Whether these rows, which no rule parts, are rows all the same. Figures under one another give that away."""
    counted: list[list[Entry]] = [group for group in groups if len(group) > 1 and count_figures(group)]
    if len(counted) < 2:
        return False
    first = min([entry.first for entry in counted[0]])
    labels = [{entry.first for entry in group if entry.first == first or not entry.is_figure} for group in counted]
    labelled = max([sum([column in others for others in labels]) for column in labels[0]])
    return labelled >= (3 if is_well_ruled and len(counted[1]) < 3 else 2)


def is_drawn_by_row(groups: list[list[Entry]]) -> bool:
    """Writers draw cell by cell, so lines that were drawn column by column are the lines of tall cells."""
    orders = [[entry.line.order for entry in group] for group in groups]
    return sum([max(above) <= min(below) for above, below in pairwise(orders)]) > 0.7 * (len(groups) - 1)
