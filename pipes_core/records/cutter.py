"""Cuts a run of blocks into passages. `chunks.py` has the rules."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pipes_core.model.blocks import Block, Code, Heading, ListItem, Role, Table, TableRows
from pipes_core.records.chunk_text import MarkdownText, TableText, plain_text
from pipes_core.records.drafts import ChunkBudget, Draft
from pipes_core.records.settings import ChunkSettings

# Every chunk of a section repeats its path, so a paragraph styled as a heading must not multiply.
_LONGEST_HEADING = 200
_WORD_BREAK = re.compile(r".*\S(?=\s)", re.DOTALL)
_STRONGER_BREAKS = (re.compile(r".*(?=\n)", re.DOTALL), re.compile(r".*(?:[.!?…](?=\s)|[。！？](?=.))", re.DOTALL))
_NOT_SPACE = re.compile(r"\S")
_AFTER_SPACE = re.compile(r"(?<=\s)\S|(?<=[。！？，、]).")


class CutText(NamedTuple):
    role: Role | None
    headings: tuple[str, ...]
    sheet: str | None
    blocks: list[Block]
    context: str
    text: str


class Cutter:
    """For one document's content or, with a role, for its blocks of that role. Those have no sections."""

    def __init__(self, settings: ChunkSettings, budget: ChunkBudget, role: Role | None, title: str | None) -> None:
        self._budget, self._role, self._overlap = budget, role, settings.overlap
        self._markdown = MarkdownText() if settings.format == "markdown" else None
        self._title = _as_name(title or "")
        self._headings: list[tuple[int, str]] = []
        self._division: tuple[int | None, str | None] = (None, None)
        self._previous: type | None = None
        self._table = TableText(0, bool(self._markdown), budget)
        self._context: tuple[tuple[str, ...], dict[str, str]] = ((), {})
        self._draft = self._new_draft()

    def set_title(self, title: str | None) -> None:
        self._title = _as_name(title or "")
        if not self._draft.parts:
            self._draft = self._new_draft()

    def add(self, block: Block) -> Iterator[CutText]:
        if type(block) is Table:
            self._table, self._previous = TableText(block.header_rows, bool(self._markdown), self._budget), Table
            return
        gap = "\n" if type(block) is self._previous and type(block) in (ListItem, TableRows) else "\n\n"
        if type(block) is TableRows:
            yield from self._add_rows(block, gap)
            return
        if not (text := self._markdown.of(block) if self._markdown else plain_text(block)):
            return
        yield from self._move_to(block)
        if self._markdown and text[0] == "\n":
            text, gap = text[1:], "\n\n"
        if type(block) is Heading and not self._role:
            yield from self._add_heading(text, block)
            return
        yield from self._place(text, gap, block, self._fences(text) if type(block) is Code else None)
        self._draft.has_body = True

    def flush(self) -> Iterator[CutText]:
        draft, self._draft = self._draft, self._new_draft()
        if not draft.is_fresh:
            return
        headings = tuple(name for _, name in self._headings)
        # Its own headings may have ended a section that it began in, or may be the title.
        names = {self._title, *headings} - {draft.parts[0].lstrip("# ")}
        context = "\n".join([line for name, line in draft.context.items() if line and name in names])
        for text in draft.texts(context):
            yield CutText(self._role, headings, self._division[1], draft.blocks, context, text)

    def _new_draft(self) -> Draft:
        names = (self._title, *[name for _, name in self._headings])
        if names != self._context[0]:
            self._context = names, self._budget.context(names)
        return Draft(self._budget, self._context[1])

    def _move_to(self, block: Block) -> Iterator[CutText]:
        self._previous = type(block)
        slide, sheet = None if self._role else block.slide, block.sheet
        if (slide or self._division[0], sheet or self._division[1]) != self._division:
            yield from self.flush()
            self._division = slide, sheet
            self._headings.clear()
            self._draft = self._new_draft()

    def _add_heading(self, text: str, heading: Heading) -> Iterator[CutText]:
        if self._draft.has_body or not self._draft.fits("\n\n", text):
            yield from self.flush()
        self._headings = [entry for entry in self._headings if entry[0] < heading.level]
        if not self._draft.parts:
            self._draft = self._new_draft()
        self._headings.append((heading.level, _as_name(plain_text(heading) if self._markdown else text)))
        yield from self._place(text, "\n\n", heading)

    def _add_rows(self, block: TableRows, gap: str) -> Iterator[CutText]:
        table = self._table
        begins = table.widen_for(block.rows) or gap != "\n"
        lines = table.lines(block.rows)
        if any(lines):
            yield from self._move_to(block)
            if begins:  # or goes on after other text, so the header comes first, and with a row
                opening = "\n".join(filter(None, [table.header, *lines[: table.header_rows_due + 1]]))
                if self._draft.has_body and not self._draft.fits(gap := "\n\n", opening):
                    yield from self.flush()
                if table.header:
                    yield from self._place(table.header, "\n\n", block)
                gap = "\n" if table.header else "\n\n"
        has_merges = table.has_merges(block.rows)
        for row, line in zip(block.rows, lines, strict=True):
            if has_merges:
                table.pass_row(row)
            if not line:
                continue
            if table.header_rows_due:
                lead = table.header
                yield from self._place(table.header_line(row, line), gap, block, (lead, ""))
                self._draft.has_body |= table.header == lead
            elif not self._draft.add_if_fits(gap, line, block):
                if self._draft.has_body:
                    yield from self._continue_in_next(table.header, None)
                    line = labelled if self._draft.fits(gap, labelled := table.with_labels(row, line)) else line
                yield from self._place(line, gap, block, (table.header, ""))
                self._draft.has_body = True
            else:
                self._draft.has_body = True
            gap = "\n"

    def _fences(self, code: str) -> tuple[str, str] | None:
        opening, closing = code[: code.find("\n")], code[code.rfind("\n") :]
        return (opening, closing) if self._markdown and self._budget.holds(opening + closing, 2) else None

    def _place(self, text: str, gap: str, block: Block, frame: tuple[str, str] | None = None) -> Iterator[CutText]:
        """If the text is split, `frame` is what begins each later part and ends each earlier one."""
        start, (lead, closing) = 0, frame or ("", "")
        while start < len(text):
            draft = self._draft
            if self._markdown and not draft.parts:  # an indented list item would become code
                start = _past_space(text, start)
            if draft.add_if_fits(gap, text, block, start):
                return
            if not draft.has_body or (draft.is_small and type(block) is not TableRows and not self._budget.holds(text)):
                if text[start].isspace():  # indentation gives way before a word does
                    start = _past_space(text, start)
                    continue
                limit = draft.reach(gap, text, start, closing)
                must_cut = not draft.parts or (closing and not draft.is_fresh)
                if end := _break_before(text, start, limit) or (must_cut and max(limit, start + 1)):
                    draft.finish_with(gap, text[start:end] + closing, block)
                    start = _past_space(text, end)
                    gap = "\n" if frame else text[end:start][:1]
                elif not draft.is_fresh:  # the next word needs the room of what is repeated
                    yield from self.flush()
                    continue
            if frame:
                yield from self._continue_in_next("" if closing and not start else lead, None)
            else:
                yield from self._continue_in_next(_tail(draft.parts, self._overlap), next(reversed(draft.blocks), None))

    def _continue_in_next(self, lead: str, block: Block | None) -> Iterator[CutText]:
        yield from self.flush()
        while lead and not self._budget.holds(lead, 2):  # an overlap is set in characters, which may be many tokens
            lead = _tail([lead], len(lead) * 3 // 4)
        if lead:
            self._draft.add_if_fits("", lead, block)
            self._draft.is_fresh = False


def _as_name(text: str) -> str:
    return " ".join(text[:_LONGEST_HEADING].split())


def _break_before(text: str, start: int, limit: int) -> int:
    """Where the longest good piece ends, or 0. A line or a sentence wins if it fills half the room."""
    if limit <= start:
        return 0
    for pattern in _STRONGER_BREAKS:
        if match := pattern.match(text, (start + limit + 1) // 2, limit + 1):
            return match.end()
    match = _WORD_BREAK.match(text, start, limit + 1)
    return match.end() if match else 0


def _past_space(text: str, start: int) -> int:
    match = _NOT_SPACE.search(text, start)
    return match.start() if match else len(text)


def _tail(parts: list[str], most: int) -> str:
    text = "".join(parts) if most else ""
    match = _AFTER_SPACE.search(text, max(0, len(text) - most))
    return text[match.start() :] if match else ""
