"""GitHub Flavored Markdown, in which the document's own text never becomes markup."""

import re
from collections.abc import Iterable, Iterator
from operator import add

from msgspec.structs import replace

from pipes_core.model import blocks
from pipes_core.model.blocks import Block, Cell, Heading, ListItem, Paragraph, Row, Table, TableRows, TextBlock
from pipes_core.model.events import BlockEvent, DocumentEvent
from pipes_core.model.views.markdown_inline import escape, escape_target, marked_up
from pipes_core.model.views.page_marks import PageMarks
from pipes_core.model.views.safety import safe_target, without_controls
from pipes_core.model.views.unfusing import unfused

# What opens a heading, quote, list, rule, underline or table at the start of a line.
_BLOCK_OPENER = re.compile(r"[>|]|#(?=#{0,5}(?:\s|$))|[-+](?=\s|$)|[-=:](?=[-=:|\s]*$)|\d{1,9}[.)](?=\s|$)")
_MOST_WAITING = 20_000
_ORDERED_MARKER = re.compile(r"[0-9]{1,9}[.)]")
_LANGUAGE = re.compile(r"[\w+#.-]+")
# Rare spaces that stand between cells and rows, and in for rich cells, while a whole batch is escaped in one pass.
_CELL_BREAK, _ROW_BREAK, _RICH_CELL = _STAND_INS = ("\u2028", "\u2029", "\u205f")
_TO_SPACES = str.maketrans(dict.fromkeys(_STAND_INS, " "))


def render_markdown(events: Iterable[DocumentEvent], page_marks: bool = False) -> Iterator[str]:
    """With `page_marks`, a comment such as `<!-- page 3 -->` stands where each page or slide begins."""
    marks = PageMarks() if page_marks else None
    gap = ""
    table_width = 0
    list_indents: list[int] = []
    for event in _with_rows_together(events):
        block = event.block
        if marks:
            marks.see(event)
        if type(block) is TableRows:
            width = max(map(len, block.rows), default=0)
            if not width:
                continue
            mark = marks and marks.take()
            if width > table_width:  # GFM drops the cells past its header's width, so wider rows start a new table
                yield (f"{gap}{mark}\n\n" if mark else gap) + _table(block.rows, width)
            else:  # a mark on a line of its own would end the table
                yield f"| {mark}{_rows(block.rows)[1:]}" if mark else _rows(block.rows)
            table_width = max(width, table_width)
            list_indents.clear()
        elif type(block) is ListItem:
            indent = list_indents[-1] if list_indents else 0
            if not (text := _list_item(block, list_indents, gap)):
                continue
            if marks and (mark := marks.take()):  # within the item before, so that the list goes on
                yield f"{' ' * indent}{mark}\n" if indent else f"{gap}{mark}\n{'' if gap else chr(10)}"
            yield text
            table_width = 0
        elif text := _block(block):
            yield f"{gap}{mark}\n\n{text}\n" if marks and (mark := marks.take()) else f"{gap}{text}\n"
            table_width = 0
            list_indents.clear()
        else:
            table_width = 0 if type(block) is Table else table_width
            continue
        gap = "\n"


def _with_rows_together(events: Iterable[DocumentEvent]) -> Iterator[BlockEvent]:
    """A table goes on past the running feet and heads between two pages, so those follow its last row."""
    waiting: list[BlockEvent] = []
    rows_page = None
    for event in events:
        if type(event) is BlockEvent:
            block = event.block
            if type(block) is TableRows:
                rows_page = block.page
            elif rows_page:
                if block.role and type(block) is Paragraph and len(waiting) < _MOST_WAITING:
                    waiting.append(event)
                    continue
                yield from _not_before(rows_page, waiting)
                waiting, rows_page = [], None
            yield event
    yield from _not_before(rows_page or 0, waiting)


def _not_before(page: int, events: list[BlockEvent]) -> Iterator[BlockEvent]:
    """So that page marks never go back."""
    return (replace(event, block=replace(event.block, page=max(page, event.block.page or 0))) for event in events)


def _block(block: Block) -> str:
    if type(block) is Paragraph:
        return _lines(marked_up(block.text, block.spans) if block.spans else escape(block.text))
    if type(block) is Heading:
        return _heading(block.level, marked_up(block.text, block.spans))
    if type(block) is blocks.Quote:
        text = _lines(marked_up(block.text, block.spans), "> ")
        return text and f"> {text}"
    if type(block) is blocks.Code:
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", block.text)), default=0))
        language = block.language if block.language and _LANGUAGE.fullmatch(block.language) else ""
        return f"{fence}{language}\n{without_controls(unfused(block.text, block.spans)[0])}\n{fence}"
    if type(block) is blocks.Image and (target := safe_target(block.target)):
        return f"![{' '.join(escape(block.text).split())}]({escape_target(target)})"
    if isinstance(block, TextBlock):
        return _lines(marked_up(block.text, block.spans))
    if type(block) is blocks.EmbeddedReference and block.name and not block.inline:
        return _heading(1, escape(block.name))
    return "---" if type(block) is blocks.Rule else ""


def _heading(level: int, text: str) -> str:
    text = text.replace("\n", " ").strip()
    if text.endswith("#"):  # it would be taken for a closing sequence
        text = text[:-1] + "\\#"
    return text and f"{'#' * level} {text}"


def _lines(text: str, prefix: str = "") -> str:
    if "\n" not in text:
        text = text.strip()
        return text if text[:1].isalpha() else _line(text)
    lines = []
    for line in text.split("\n"):
        if line := line.strip():
            lines.append(line if line[0].isalpha() else _line(line))
    return f"  \n{prefix}".join(lines)


def _line(line: str) -> str:
    opener = _BLOCK_OPENER.match(line)
    return f"{line[: opener.end() - 1]}\\{line[opener.end() - 1 :]}" if opener else line


def _list_item(item: ListItem, indents: list[int], gap: str) -> str:
    """`indents` holds the column at which the text of each open item starts."""
    text, bullet = marked_up(item.text, item.spans), "-"
    if item.marker and _ORDERED_MARKER.fullmatch(item.marker):
        bullet = item.marker
    elif item.marker:
        text = f"{escape(item.marker)} {text}"
    if not text.strip():
        return ""
    # A sublist that starts past 1 cannot interrupt its parent's paragraph (GFM 5.2).
    if len(indents) > item.depth or (indents and bullet in ("-", "1.", "1)")):
        gap = ""
    del indents[item.depth :]
    indent = indents[-1] if indents else 0
    indents.append(indent + len(bullet) + 1)
    return f"{gap}{' ' * indent}{bullet} {_lines(text, ' ' * indents[-1])}\n"


def _table(rows: list[Row], width: int) -> str:
    header = [*rows[0], *[""] * (width - len(rows[0]))]
    return f"{_rows([header])}|{' --- |' * width}\n{_rows(rows[1:])}"


def _rows(rows: list[Row]) -> str:
    if not rows:
        return ""
    rich: list[str] = []
    lines = []
    for row in rows:
        try:
            lines.append(_CELL_BREAK.join(row))  # type: ignore[arg-type]
        except TypeError:
            rich += [marked_up(cell.text, cell.spans) for cell in row if type(cell) is Cell and cell.spans]
            texts = [cell if isinstance(cell, str) else _RICH_CELL if cell.spans else cell.text for cell in row]
            lines.append(_CELL_BREAK.join(texts))
    text = _ROW_BREAK.join(lines)
    if sum(map(text.count, _STAND_INS)) != sum(map(len, rows)) + rows.count([]) - 1 + len(rich):
        return _rows([[*map(_without_stand_ins, row)] or [""] for row in rows])
    text = _in_cell(escape(text)).replace(_CELL_BREAK, " | ").replace(_ROW_BREAK, " |\n| ")
    if rich:
        text = "".join(map(add, text.split(_RICH_CELL), [*map(_in_cell, rich), ""]))
    return f"| {text} |\n"


def _without_stand_ins(cell: str | Cell) -> str | Cell:
    return cell if type(cell) is Cell and cell.spans else blocks.cell_text(cell).translate(_TO_SPACES)


def _in_cell(text: str) -> str:
    return text.replace("|", "\\|").replace("\n", "<br>")
