"""Takes one page from its words to passages."""

from pipes_workers.parsers.pdf.layout.columns import attach_drop_capitals, join_rows, stacks_of
from pipes_workers.parsers.pdf.layout.figures import find_figures, with_labels
from pipes_workers.parsers.pdf.layout.lines import close_up, lines_of, mark_prose, mark_scripts, rows_of
from pipes_workers.parsers.pdf.layout.overlays import take_overlays
from pipes_workers.parsers.pdf.layout.page import Box, Content, Line, Page, Passage
from pipes_workers.parsers.pdf.layout.paragraphs import passages_of
from pipes_workers.parsers.pdf.layout.rules import mark_words
from pipes_workers.parsers.pdf.layout.typeface import Typeface
from pipes_workers.parsers.pdf.tables.finder import TableFinder


def arrange(content: Content, number: int, typeface: Typeface) -> Page:
    lines: list[Line]
    lines, off_page = lines_of(content.words, content.bounds)
    overlays, lines = take_overlays(lines)
    typeface.learn(lines)
    lines = attach_drop_capitals(lines)
    rows: list[list[Line]] = [close_up(row) if len(row) > 1 else row for row in rows_of(lines)]
    lines = [line for row in rows for line in row]
    mark_prose(lines)
    for line in lines:
        mark_scripts(line)
    content.drawing.horizontal = mark_words(lines, content.drawing.horizontal)
    page = Page(number, content.bounds, content.to_shown, "\n".join([line.text for line in lines]))
    finder = TableFinder(content, rows, page.text)
    finder.find_ruled()
    figures = _outside(find_figures(content.drawing, lines, content.bounds), finder.tables)
    figures = [with_labels(figure, lines) for figure in figures]
    finder.find_others(typeface.has_code())
    passages = finder.tables + [Passage([], box) for box in _outside(figures, finder.tables)]
    aslant = [line for row in finder.rows for line in row if line.angle]
    rows = finder.rows
    if aslant:
        rows = [rest for row in rows if (rest := [line for line in row if not line.angle])]
        passages += _aslant_passages(aslant)
    gapped = join_rows(rows)
    for stack in stacks_of(rows):
        passages.extend(passages_of(stack, gapped, typeface.has_code()))
    page.passages = passages
    page.overlays, page.off_page = overlays, off_page
    return page


def _outside(figures: list[Box], tables: list[Passage]) -> list[Box]:
    """A table's shading is no figure. A picture in one of its cells is, but would part its rows."""
    return [
        (left, top, right, bottom)
        for left, top, right, bottom in figures
        if not any([t.left < (left + right) / 2 < t.right and t.top < (top + bottom) / 2 < t.bottom for t in tables])
    ]


def _aslant_passages(lines: list[Line]) -> list[Passage]:
    """Lines of one angle that were drawn next to each other."""
    groups: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.order):
        last = groups[-1][-1] if groups else line
        gap = max(line.left - last.right, last.left - line.right, line.top - last.bottom, last.top - line.bottom)
        if groups and line.angle == last.angle and gap < line.size:
            groups[-1].append(line)
        else:
            groups.append([line])
    return [Passage(group) for group in groups]
