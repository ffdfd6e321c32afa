"""Turns a document's pages into one sequence of blocks, in which paragraphs and tables go on over breaks.

A page's blocks leave as soon as it is added, with three exceptions:
1. An unfinished paragraph waits for its end, and the notes, figures and running text after it wait with it.
2. Each of the first pages waits for the next two if its margin holds text that may turn out to be a running head.
3. A page that has text beyond its edge waits for the next, which may show that text.
"""

from pipes_core.model.blocks import Block, Role, cell_text
from pipes_workers.parsers.pdf.layout.arrange import arrange
from pipes_workers.parsers.pdf.layout.blocks import BlockMaker, Parts, more_rows
from pipes_workers.parsers.pdf.layout.lines import marker_of, may_read_on
from pipes_workers.parsers.pdf.layout.order import in_reading_order
from pipes_workers.parsers.pdf.layout.outline import Outline, body_size_of, mark_notes
from pipes_workers.parsers.pdf.layout.overlays import off_page_text
from pipes_workers.parsers.pdf.layout.page import BOLD, Content, Page, Passage
from pipes_workers.parsers.pdf.layout.running import Key, RunningText
from pipes_workers.parsers.pdf.layout.scripts import SENTENCE_ENDS
from pipes_workers.parsers.pdf.layout.typeface import Typeface

_FIRST_PAGES, _LOOK_AHEAD = 3, 2
_MOST_PARTS = 8
_ASIDES = ("header", "footer", "footnote")


class Flow:
    def __init__(self, bookmark_depths: dict[str, int]) -> None:
        self._typeface = Typeface()
        self.outline = Outline(bookmark_depths, self._typeface)
        self._running = RunningText()
        self._maker = BlockMaker()
        self._pages: list[tuple[Page, list[tuple[Passage, Key]]]] = []
        self._open: Parts = []
        """The parts of the unfinished paragraph."""
        self._table: tuple[Passage, Page] | None = None
        """The first part of the table that may go on, and the page of its last."""
        self._waiting: list[Block] = []
        self._ready: list[Block] = []
        self._last_text = ""

    def add(self, content: Content, number: int, extras: list[Block]) -> list[Block]:
        """The blocks that are now complete. `extras` follow the page's text."""
        page = arrange(content, number, self._typeface)
        page.extras = extras
        self._maker.has_ocr |= content.has_ocr
        self._pages.append((page, self._running.note(page, body_size_of(page, self._typeface))))
        self._lay_out(number)
        return self._take()

    def finish(self) -> list[Block]:
        """All that is still waiting."""
        self._lay_out(None)
        self._close_paragraph()
        return self._take()

    def _take(self) -> list[Block]:
        blocks, self._ready = self._ready, []
        return blocks

    def _lay_out(self, latest: int | None) -> None:
        page: Page
        while self._pages:
            page, candidates = self._pages[0]
            body_size = body_size_of(page, self._typeface)
            is_unsure = self._running.mark(page, candidates, body_size)
            if is_unsure and latest and page.number <= _FIRST_PAGES and latest < page.number + _LOOK_AHEAD:
                return
            if page.off_page and latest == page.number:
                return
            del self._pages[0]
            neighbours = self._last_text, self._pages[0][0].text if self._pages else ""
            page.overlays += off_page_text(page.off_page, neighbours)
            self._last_text = page.text
            self._add_page(page, body_size)

    def _add_page(self, page: Page, body_size: float) -> None:
        mark_notes(page, body_size)
        asides: list[Passage] = []
        body: list[Passage] = []
        for passage in page.passages:
            (asides if passage.role and passage.role in _ASIDES else body).append(passage)
        body = in_reading_order(body)
        self.outline.mark_headings(body, page.number, body_size)
        for passage in _with_role(asides, "header"):
            self._add_aside(passage, page)
        start = self._go_on_with_table(body[0], page) if body else None
        for passage in body[1 if start else 0 :]:
            self._add_body(passage, page)
        self._table = None
        is_at_foot = body and body[-1].bottom > page.bounds[1] + 0.7 * (page.bounds[3] - page.bounds[1])
        if is_at_foot and body[-1].table and all([block.role for block in page.extras]):
            self._table = start if start and len(body) == 1 else body[-1], page
        if self._table or (self._open and self._open[-1][1].number < page.number - (1 if body else 0)):
            self._close_paragraph()
        for passage in _with_role(asides, "footnote") + _with_role(asides, "footer") + page.overlays:
            self._add_aside(passage, page)
        (self._waiting if self._open else self._ready).extend(page.extras)

    def _go_on_with_table(self, passage: Passage, page: Page) -> Passage | None:
        """If this first passage of a page has more rows for the last table, add them and return that table."""
        if not (self._table and passage.table):
            return None
        start, its_page = self._table
        if (skipped := _repeated_rows(start, its_page, passage, page)) is None:
            return None
        self._ready += more_rows(passage.table.rows[skipped:], passage, page)
        return start

    def _add_aside(self, passage: Passage, page: Page) -> None:
        (self._waiting if self._open else self._ready).extend(self._maker.blocks(passage, page, []))

    def _add_body(self, passage: Passage, page: Page) -> None:
        lines = passage.lines
        if passage.table or passage.role or not lines or lines[0].is_in_figure or lines[0].angle:
            self._add_aside(passage, page)
            return
        if self._open and not _goes_on(self._open[-1][0], self._open[-1][1], passage, page, bool(self._waiting)):
            self._close_paragraph()
        self._open.append((passage, page))
        if not _is_unfinished(passage) or len(self._open) >= _MOST_PARTS:
            self._close_paragraph()

    def _close_paragraph(self) -> None:
        if self._open:
            parts, self._open = self._open, []
            passage, page = parts.pop(0)
            self._ready.extend(self._maker.blocks(passage, page, parts))
            if self._waiting:
                self._ready.extend(self._waiting)
                self._waiting = []


def _with_role(passages: list[Passage], role: Role) -> list[Passage]:
    return in_reading_order([passage for passage in passages if passage.role == role])


def _is_unfinished(passage: Passage) -> bool:
    """Its last line is full, and ends no sentence."""
    last = passage.lines[-1]
    if passage.level or passage.is_code or len(last.text) < 20 or last.text[-1] in SENTENCE_ENDS:
        return False
    return passage.right - last.right < 6 * last.size and not (
        passage.breaks and len(passage.lines) - 1 in passage.breaks
    )


def _goes_on(before: Passage, its_page: Page, passage: Passage, page: Page, is_interrupted: bool) -> bool:
    """Whether a sentence runs on after the foot of a column or a page, or after a figure."""
    last, first = before.lines[-1], passage.lines[0]
    if page is its_page and not (is_interrupted or (passage.left > before.right - 2 and passage.top < before.bottom)):
        return False
    if passage.level or passage.is_code or abs(last.size - first.size) > 0.3 or marker_of(first.text):
        return False
    if may_read_on(first):
        return page is not its_page or len(before.lines) > 1 or len(passage.lines) > 1
    is_flush = len(passage.lines) > 1 and abs(first.left - passage.left) < 1 and not (first.style ^ last.style) & BOLD
    word = last.read_words[-1].text
    return is_flush and last.is_prose and (word[-1] in ",-" or (word.isalpha() and word.islower()))


def _repeated_rows(start: Passage, its_page: Page, passage: Passage, page: Page) -> int | None:
    """If `passage` goes on with the table that `start` began, the number of header rows that it repeats."""
    if not (start.table and passage.table) or page.number != its_page.number + 1:
        return None
    first, more = start.table, passage.table
    width = start.right - start.left
    if len(first.rows[0]) != len(more.rows[0]) or abs(passage.right - passage.left - width) > 0.1 * width:
        return None
    count = 0
    for header, row in zip(first.rows[: max(1, first.header_rows) + 2], more.rows, strict=False):
        if list(map(cell_text, header)) != list(map(cell_text, row)):
            break
        count += 1
    if count:
        return min(count, max(1, first.header_rows))
    is_bold = passage.lines[0].style & BOLD and more.header_rows  # it has a header of its own
    return None if is_bold else 0
