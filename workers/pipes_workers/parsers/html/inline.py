"""Running text as a browser shows it: white space collapses, and none is left at the edges of a line."""

from pipes_core.model.blocks import Span
from pipes_core.parsing.spans import Styles, TextBuilder, shifted
from pipes_workers.shared.patterns import regex

Formatting = tuple[Styles, str | None]
"""The styles and the link that apply to some text."""

PLAIN: Formatting = ((), None)

_SPACE = " \t\n\r\f"
_SPACES = regex(r"  +")


class InlineText:
    def __init__(self) -> None:
        self.formatting = PLAIN
        self.has_text = False
        self.gap = ""
        """The space or line break that is written if more text follows."""
        self.length = 0
        self._builder = TextBuilder()
        self._run: list[str] = []
        """The latest pieces, which have one formatting, and go to the builder together."""
        self._run_formatting = PLAIN
        self._indent = ""

    def write(self, source: str) -> None:
        text = source.strip(_SPACE)
        if not text:
            self.gap = self.gap or " "
            return
        if "\n" in text or "\t" in text or "\r" in text:
            text = _SPACES.sub(" ", text.replace("\n", " ").replace("\t", " ").replace("\r", " "))
        elif "  " in text:
            text = _SPACES.sub(" ", text)
        formatting = self.formatting
        if not self.has_text:
            self.has_text = True
        elif gap := self.gap or (" " if source[0] in _SPACE else ""):
            self._add(gap, _in_common(formatting, self._run_formatting))
        self._add(text, formatting)
        self.gap = " " if source[-1] in _SPACE else ""

    def write_verbatim(self, source: str) -> None:
        if self.has_text:
            text = self.gap + source
        else:
            text = source.lstrip()
            self._indent = (self._indent + source[: len(source) - len(text)]).rpartition("\n")[2]
        if text:
            self._add(text, self.formatting)
            self.has_text = True
        self.gap = ""

    def finish(self) -> tuple[str, tuple[Span, ...]]:
        """The text without the white space around it, but for the indentation of verbatim text, and its spans."""
        run, self._run = "".join(self._run), []
        spans: tuple[Span, ...] = ()
        if self._run_formatting is PLAIN and len(run) == self.length:
            text = run.strip()
        else:
            self._builder.add(run, self._run_formatting[0], self._run_formatting[1])
            text, spans = self._builder.take()
        indent = self._indent
        self.has_text, self.gap, self.length, self._run_formatting, self._indent = False, "", 0, PLAIN, ""
        return (indent + text, shifted(spans, len(indent))) if indent and text else (text, spans)

    def _add(self, text: str, formatting: Formatting) -> None:
        if formatting is not self._run_formatting:
            if self._run:
                self._builder.add("".join(self._run), self._run_formatting[0], self._run_formatting[1])
            self._run, self._run_formatting = [], formatting
        self._run.append(text)
        self.length += len(text)


def _in_common(one: Formatting, other: Formatting) -> Formatting:
    if one is other:
        return one
    if one is PLAIN or other is PLAIN:
        return PLAIN
    return tuple([style for style in one[0] if style in other[0]]), one[1] if one[1] == other[1] else None
