"""Tells tables from what else has rows and columns: charts, frames, contents pages, lists, formulas and prose."""

import re
from itertools import pairwise

from pipes_workers.parsers.pdf.layout.lines import is_marker, rows_of
from pipes_workers.parsers.pdf.layout.page import BOLD, MONOSPACED, Box, Line, Rule
from pipes_workers.parsers.pdf.layout.paragraphs import has_leader
from pipes_workers.parsers.pdf.tables.grid import Grid, Slot

_LONGEST_CELL = 1500  # characters; a frame around a page's columns is no table
_PROSE_LENGTH = 22  # characters in a line
_is_page_number = re.compile(r"[. …]*(?:(\d{1,4})|[ivxlc]{1,6})").fullmatch
_is_decimal = re.compile(r"-?[0-9]+(?:\.[0-9]+)?").fullmatch
_is_step = re.compile(r"\d{1,3}:(?!\d)").match


def _columns(grid: Grid) -> list[list[Slot]]:
    columns: list[list[Slot]] = [[] for _ in range(grid.width)]
    for row in grid.rows:
        for slot in row:
            if slot.lines:
                columns[slot.first].append(slot)
    return [column for column in columns if column]


def _count_filled(row: list[Slot]) -> int:
    count = 0
    for slot in row:
        count += len(slot.lines) > 0
    return count


def _longest_cell(columns: list[list[Slot]]) -> int:
    return max([sum([len(line.text) for line in slot.lines]) for column in columns for slot in column])


def is_ruled_table(grid: Grid, across: list[Rule], down: list[Rule], shapes: list[Box]) -> bool:
    left, top, right, bottom = grid.box
    columns = _columns(grid)
    counts = [_count_filled(row) for row in grid.rows]
    filled = [count for count in counts if count]
    if len(counts) < 2 or not columns or _is_contents(columns):
        return False
    if not grid.has_walls and grid.band_count < 3:  # a mere frame
        return may_be_cells(grid.lines, False) and is_open_table(grid, False, True)
    if len(grid.rows) < 6 and _longest_cell(columns) > _LONGEST_CELL:
        return False
    width = len(grid.used_columns())
    if width == 1:  # a stack of boxes
        is_full = len(filled) >= 3 and grid.band_count == len(filled) == len(counts)
        return is_full and len(down) == 2 and _longest_cell(columns) < 200
    if max(counts) < 2 or sum([rule[2] - rule[1] > 0.5 * (right - left) for rule in across]) < (len(counts) < 3) + 1:
        return False
    places = {round(x) for x, _, _ in down}, {round(y) for y, _, _ in across}
    lattice = len(places[0]) * (bottom - top) + len(places[1]) * (right - left)
    drawn = sum([end - start for _, start, end in across + down]) / lattice
    density = sum(counts) / (width * len(counts))
    is_headed = counts[0] >= max(2, width - 1) or (len(columns[0]) >= len(counts) - 1 > 1 and counts[0] > 1)
    curves = [box for box in shapes if left < (box[0] + box[2]) / 2 < right and top < (box[1] + box[3]) / 2 < bottom]
    if any([(box[2] - box[0]) > 0.4 * (right - left) for box in curves]) and density < 0.6 and not is_headed:
        return False
    return (drawn > 0.5 and (density > 0.3 or is_headed)) or (drawn > 0.25 and density > 0.6 and len(filled) > 2)


def _is_contents(columns: list[list[Slot]]) -> bool:
    """Titles, perhaps numbered, each with a page number that never falls. No header stands over the numbers."""
    if not 2 <= len(columns) <= 3 or len(columns[-1]) < 3:
        return False
    texts = [slot.lines[-1].text for slot in columns[-1]]
    pages = [_is_page_number(text) for text in texts[texts[0].lower().startswith("page") :]]
    numbers = [int(page[1]) for page in pages if page and page[1]]
    if not pages[0] or sum(map(bool, pages)) < 0.9 * len(pages) or len(set(numbers)) < 0.4 * len(numbers):
        return False
    is_rising = sum([after < before for before, after in pairwise(numbers)]) <= len(numbers) // 10
    titles = [slot.lines[0].text for slot in columns[-2]]
    numbered = sum([len(slot.lines[0].text) <= 12 for slot in columns[0]])
    is_labelled = len(columns) == 2 or numbered > 0.7 * len(columns[0])
    is_titled = sum([len(title) > 7 or (len(columns) == 3 and title.isalpha()) for title in titles]) > 0.6 * len(titles)
    return is_rising and is_labelled and is_titled


def may_be_cells(lines: list[Line], is_ruled: bool) -> bool:
    """The lines of a table without walls are no formulas, and not a figure's. This needs no grid, so it comes first."""
    plain = len([line for line in lines if _is_plain(line.text)])
    in_figure = len([line for line in lines if line.is_in_figure])
    return plain >= (0.4 if is_ruled else 0.65) * len(lines) and 2 * in_figure <= len(lines)


def is_open_table(grid: Grid, is_ruled: bool, has_code: bool) -> bool:
    """For one without walls. If it `is_ruled`, rules lie above and below it, and less evidence will do."""
    columns = _columns(grid)
    counts = [_count_filled(row) for row in grid.rows]
    full = sum([count > 1 for count in counts])
    if len(columns) < 2 or len(counts) < 2 or _is_contents(columns):
        return False
    is_headed = counts[0] > 1 and all([line.style & BOLD for slot in grid.rows[0] for line in slot.lines])
    if not is_headed and _is_other_text(grid, is_ruled, has_code):
        return False
    if _is_other_layout(grid, columns, is_headed) or (grid.band_count < 3 and all(map(_is_prose, columns))):
        return False
    if is_ruled and counts[0] > 1 and ((full > 1 and grid.band_count > 1) or (is_headed and len(counts) > 3)):
        return True
    labels = sum([all([is_marker(slot.lines[0].text) for slot in column]) for column in columns])
    fewest = 2 if is_ruled or (is_headed and len(columns) > 2) else 3
    dense = [column for column in columns if len(column) >= max(fewest, 0.3 * len(counts))]
    if full < fewest or len(dense) - labels < 2 or full < 0.5 * len(counts):
        return False
    return is_headed or not _are_notes(columns)


def _is_plain(text: str) -> bool:
    """It has a letter or a digit, and no sign of a formula."""
    has_letter = False
    for character in text:
        if character in "=∑∫≤≥≈∈←∂√" or "\ue000" <= character <= "\uf8ff":
            return False
        has_letter = has_letter or character.isalnum()
    return has_letter


def _is_other_text(grid: Grid, is_ruled: bool, has_code: bool) -> bool:
    """Code, the scattered letters of a formula, or prose."""
    lines = grid.lines
    if has_code and sum([bool(line.style & MONOSPACED) for line in lines]) > 0.7 * len(lines):
        return True
    if not is_ruled and 2 * sum([len(line.text) < 3 and not line.text.isdigit() for line in lines]) > len(lines):
        return True
    return grid.band_count < 3 and 2 * sum([line.is_prose for line in lines]) > len(lines)


def _are_notes(columns: list[list[Slot]]) -> bool:
    """Numbered paragraphs or notes: every column holds either their numbers or their long lines."""
    texts = [[slot.lines[0].text for slot in column] for column in columns]
    numbers = [sum([len(text) <= 5 for text in column]) > 0.8 * len(column) for column in texts]
    is_long = [sum(map(len, column)) > 22 * len(column) for column in texts]
    return is_long[-1] and any(numbers) and all([a != b for a, b in zip(numbers, is_long, strict=True)])


def _is_other_layout(grid: Grid, columns: list[list[Slot]], is_headed: bool) -> bool:
    """A chart, a list of contents with leaders, a numbered algorithm, or the authors of a paper."""
    density = sum(map(len, columns)) / (len(grid.rows) * len(columns))
    if density < 0.8 and (_is_axis(columns[0]) or _is_axis(columns[-1])):
        return True
    if density < 0.6 and _is_axis(grid.rows[-1][::-1]):
        return True
    if density < 0.45 and not is_headed:
        return True
    if 2 * len([line for line in grid.lines if has_leader(line.text, 4)]) > len(grid.rows):
        return True
    steps = [slot for slot in columns[0] if ":" in slot.lines[0].text and _is_step(slot.lines[0].text)]
    if len(steps) > max(2, 0.6 * len(columns[0])):
        return True
    return sum([any(["@" in line.text for slot in column for line in slot.lines]) for column in columns]) > 1


def _is_prose(column: list[Slot]) -> bool:
    texts = [" ".join([line.text for line in row]) for slot in column for row in rows_of(slot.lines)]
    longest = max(map(len, texts))
    is_long = [len(text) >= _PROSE_LENGTH or (text[0].islower() and text.count(" ") > 2) for text in texts]
    full = sum([is_long[index] and len(text) >= 0.6 * longest for index, text in enumerate(texts)])
    return full > 0.5 * len(texts) and sum([text[-1].isdigit() for text in texts]) < 0.5 * len(texts)


def _is_axis(column: list[Slot]) -> bool:
    """The scale of a chart falls in even steps. So may years, but by one."""
    texts = [line.text.strip("$%").replace(",", "") for slot in column for line in slot.lines]
    values = [float(text) for text in texts if _is_decimal(text)]
    steps = [round(above - below, 6) for above, below in pairwise(values)]
    usual = max(steps[:9], key=steps.count, default=0)
    return usual > 0 and (usual != 1 or values[-1] == 0) and steps.count(usual) >= max(3, 0.7 * len(steps))
