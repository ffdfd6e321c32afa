"""Makes the blocks of passages."""

import re

from msgspec.structs import replace

from pipes_core.model.blocks import MAX_LIST_DEPTH, Block, Code, Heading, Image, ListItem, PageBox, Paragraph, Row
from pipes_core.parsing import table_blocks
from pipes_core.parsing.spans import clip_spans
from pipes_workers.parsers.pdf.layout.joining import joined
from pipes_workers.parsers.pdf.layout.lines import marker_of
from pipes_workers.parsers.pdf.layout.page import Line, Page, Passage

_DEEPEST_INDENT = 120
_INITIAL = re.compile(r"[A-Z]\. (?:[A-Z]\.|[A-Z][\w-]+(?:,| and [A-Z]\.| et al))")  # of a name, so no list marker

Parts = list[tuple[Passage, Page]]


class BlockMaker:
    def __init__(self) -> None:
        self._list_indents: list[float] = []
        self.has_ocr = False

    def blocks(self, passage: Passage, page: Page, parts: Parts) -> list[Block]:
        """`parts` are the passages in which it goes on."""
        blocks = self._blocks(passage, page, parts)
        return _with_confidence(blocks, [passage, *[part for part, _ in parts]]) if self.has_ocr else blocks

    def _blocks(self, passage: Passage, page: Page, parts: Parts) -> list[Block]:
        lines, number, box = passage.lines, page.number, page.shown(passage)
        if passage.table:
            return list(table_blocks(passage.table.rows, header_rows=passage.table.header_rows, page=number, box=box))
        if not lines:
            return [Image("", page=number, box=box)]
        if passage.is_code:
            return [Code(_listing(passage), page=number, box=box)]
        if passage.level:
            self._list_indents.clear()
            text, spans = joined(lines, page.text, None, True)
            return [Heading(text, spans, level=passage.level, page=number, box=box)]
        if passage.role:
            text, spans = joined(lines, page.text, passage.breaks, True)
            return [Paragraph(text, spans, page=number, box=box, role=passage.role)]
        breaks = passage.breaks
        for part, _ in parts:
            breaks = {*(breaks or ()), *[index + len(lines) for index in part.breaks or ()]}
            lines = lines + part.lines
        more = tuple([PageBox(its_page.number, its_page.shown(part)) for part, its_page in parts]) if parts else None
        text, spans = joined(lines, page.text, breaks)
        if (marker := marker_of(text)) and not _INITIAL.match(text):
            text, spans = text[marker.end() :], clip_spans(spans, marker.end(), len(text))
            depth = self._list_depth(lines[0])
            return [ListItem(text, spans, depth=depth, marker=marker["number"], page=number, box=box, more_boxes=more)]
        self._list_indents.clear()
        return [Paragraph(text, spans, page=number, box=box, more_boxes=more)]

    def _list_depth(self, line: Line) -> int:
        indents = self._list_indents
        if indents and line.left - indents[-1] > 8 * line.size:
            indents.clear()
        while indents and line.left < indents[-1] + 0.7 * line.size:
            indents.pop()
        indents.append(line.left)
        return min(len(indents) - 1, MAX_LIST_DEPTH)


def more_rows(rows: list[Row], passage: Passage, page: Page) -> list[Block]:
    """Those of a table that goes on from the page before."""
    return _with_confidence(list(table_blocks(rows, page=page.number, box=page.shown(passage)))[1:], [passage])


def _with_confidence(blocks: list[Block], passages: list[Passage]) -> list[Block]:
    """With OCR's mean confidence over the letters that it read in these passages, if it read any."""
    words = [word for passage in passages for line in passage.lines for word in line.words if word.confidence]
    if not words:
        return blocks
    mean = sum([word.confidence * len(word.text) for word in words]) / sum([len(word.text) for word in words])
    return [replace(block, ocr_confidence=round(mean, 2)) for block in blocks]


def _listing(passage: Passage) -> str:
    """Code, with the indents and empty lines that its layout shows."""
    rows = []
    base = passage.lines[0].base
    for line in passage.lines:
        indent = min(round((line.left - passage.left) / (0.6 * line.size)), _DEEPEST_INDENT)
        rows.append("\n" * (line.base - base > 1.9 * line.size) + " " * indent + line.text)
        base = line.base
    return "\n".join(rows)
