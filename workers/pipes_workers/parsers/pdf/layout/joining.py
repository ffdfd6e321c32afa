"""Joins lines into one text with its spans."""

from collections.abc import Container

from pipes_core.model.blocks import Span, SpanKind
from pipes_workers.parsers.pdf.layout.hyphens import at_line_end
from pipes_workers.parsers.pdf.layout.lines import marker_of
from pipes_workers.parsers.pdf.layout.page import BOLD, ITALIC, LINKED, LOWERED, RAISED, STRUCK, Index, Line
from pipes_workers.parsers.pdf.layout.scripts import is_unspaced

_KINDS: dict[int, SpanKind] = {
    BOLD: "bold",
    ITALIC: "italic",
    STRUCK: "strike",
    RAISED: "superscript",
    LOWERED: "subscript",
    LINKED: "link",
}
_SPANNED = sum(_KINDS)


def joined(
    lines: list[Line], page_text: str, breaks: Container[int] | None = None, is_styled_whole: bool = False
) -> tuple[str, tuple[Span, ...]]:
    """A line whose index is in `breaks` starts after a line break.

    A heading or a cell `is_styled_whole`: bold or italic over all of it is its look, and no stress within a text.
    """
    above = lines[0]
    if len(lines) == 1 and not above.any_style & _SPANNED:
        return above.text, ()
    pieces: list[str] = [above.text]
    styles, shared = above.any_style, above.style
    for index in range(1, len(lines)):
        line = lines[index]
        before, last = above.text, above.text[-1]
        is_lower = line.base - above.base > 0.5 * line.size or line.left < above.left or line.left > above.right + 9
        if last in "-‐" and is_lower and before[-2:-1].isalnum() and not marker_of(line.text):
            pieces[-1] = before[:-1] + at_line_end(before[:-1].rpartition(" ")[2], line.text, page_text)
        elif breaks and index in breaks:
            pieces[-1] += "\n"
        elif last < "\u0e00" or not (is_unspaced(last) and is_unspaced(line.text[0])):
            pieces[-1] += " "
        pieces.append(line.text)
        styles |= line.any_style
        shared &= line.style
        above = line
    styles &= _SPANNED & ~(shared & (BOLD | ITALIC) if is_styled_whole else 0)
    if not styles:
        return "".join(pieces), ()
    spans: list[Span] = []
    for style, kind in _KINDS.items():
        if styles & style:
            _add_spans(spans, lines, pieces, style, kind)
    if len(spans) > 1:
        spans.sort(key=_start)
    return "".join(pieces), tuple(spans)


def _start(span: Span) -> int:
    return span.start


def _add_spans(spans: list[Span], lines: list[Line], pieces: list[str], style: Index, kind: SpanKind) -> None:
    """Neighbouring words share a span, also over the end of a line."""
    start = end = offset = 0
    target: str | None = None
    for index in range(len(lines)):
        line = lines[index]
        limit = offset + len(pieces[index])
        if line.any_style & style:
            place = offset
            for word in line.read_words:
                if word.is_spaced and place > offset:
                    place += 1
                if word.style & style:
                    link = word.link if kind == "link" else None
                    if start == end or place - end > 1 or link != target:
                        if start < end:
                            spans.append(Span(start, end, kind, target))
                        start, target = place, link
                    end = max(start, min(place + len(word.text), limit))
                place += len(word.text)
        offset = limit
    if start < end:
        spans.append(Span(start, end, kind, target))
