"""Builds a text and its spans from the pieces in which formats store them."""

from operator import attrgetter

from pipes_core.model.blocks import Cell, Span, SpanKind

Styles = tuple[SpanKind, ...]

_START = attrgetter("start")


class TextBuilder:
    """Neighbouring pieces with the same style or link share one span."""

    __slots__ = ("_length", "_link", "_link_start", "_open", "_pieces", "_spans", "_styles")

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._styles: Styles = ()
        self._link: str | None = None
        self._link_start = 0
        self._open: dict[SpanKind, int] = {}  # where each of the styles started
        self._spans: list[Span] = []

    def __len__(self) -> int:
        return self._length

    def add(self, text: str, styles: Styles = (), link: str | None = None) -> None:
        if text:
            if styles != self._styles or link != self._link:
                self._restyle(styles, link)
            self._pieces.append(text)
            self._length += len(text)

    def take(self) -> tuple[str, tuple[Span, ...]]:
        """The text without the whitespace around it, and its spans. The builder is then empty."""
        whole = "".join(self._pieces)
        text = whole.strip()
        if self._styles or self._link:
            self._restyle((), None)
        self._pieces.clear()
        self._length = 0
        if not self._spans:
            return text, ()
        spans, self._spans = self._spans, []
        if len(spans) > 1:
            spans.sort(key=_START)
        if len(text) == len(whole):
            return text, tuple(spans)
        start = len(whole) - len(whole.lstrip())
        return text, clip_spans(spans, start, start + len(text))

    def take_cell(self, colspan: int = 1, rowspan: int = 1) -> str | Cell:
        text, spans = self.take()
        return Cell(text, spans, colspan, rowspan) if spans or colspan > 1 or rowspan > 1 else text

    def _restyle(self, styles: Styles, link: str | None) -> None:
        here = self._length
        if styles != self._styles:
            started = self._open
            for kind in self._styles:
                if kind not in styles and kind in started:
                    self._spans.append(Span(started.pop(kind), here, kind))
            for kind in styles:
                if kind not in started:
                    started[kind] = here
            self._styles = styles
        if link != self._link:
            if self._link:
                self._spans.append(Span(self._link_start, here, "link", self._link))
            self._link, self._link_start = link, here


def clip_spans(spans: list[Span] | tuple[Span, ...], start: int, end: int) -> tuple[Span, ...]:
    """The spans of `text[start:end]`."""
    clipped = []
    for span in spans:
        first, last = span.start if span.start > start else start, span.end if span.end < end else end
        if first < last:
            clipped.append(Span(first - start, last - start, span.kind, span.target))
    return tuple(clipped)


def shifted(spans: tuple[Span, ...], by: int) -> tuple[Span, ...]:
    return tuple([Span(span.start + by, span.end + by, span.kind, span.target) for span in spans])


def prefixed(prefix: str | None, text: str, spans: tuple[Span, ...]) -> tuple[str, tuple[Span, ...]]:
    """A text behind its number, its mark or its author, if it has one."""
    return (f"{prefix} {text}", shifted(spans, len(prefix) + 1)) if prefix else (text, spans)
