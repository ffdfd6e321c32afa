"""Output formats. Each renderer turns a stream of events into a stream of text."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import Literal, NamedTuple

from pipes_core.errors import ConfigError
from pipes_core.model.events import DocumentEvent
from pipes_core.records.settings import ChunkSettings
from pipes_core.settings import Wanted

Format = Literal["markdown", "text", "json", "xhtml", "chunks", "events", "tika"]


class OutputFormat(NamedTuple):
    renderer: str
    suffix: str
    media_type: str
    wanted: Wanted = "everything"

    def render(
        self, events: Iterable[DocumentEvent], chunks: ChunkSettings | None = None, page_marks: bool = False
    ) -> Iterator[str]:
        render: Callable[..., Iterator[str]] = _load(self.renderer)
        if page_marks and self is FORMATS["markdown"]:
            return render(events, page_marks=True)
        return render(events, chunks) if self.wanted == "chunks" else render(events)

    def encode(
        self, events: Iterable[DocumentEvent], chunks: ChunkSettings | None = None, page_marks: bool = False
    ) -> Iterator[bytes]:
        return map(str.encode, self.render(events, chunks, page_marks))


_load = cache(resolve_name)  # on first use, to keep start-up short

FORMATS: dict[Format, OutputFormat] = {
    "markdown": OutputFormat("pipes_core.model.views.markdown:render_markdown", ".md", "text/markdown", "text"),
    "text": OutputFormat("pipes_core.model.views.text:render_text", ".txt", "text/plain", "text"),
    "json": OutputFormat("pipes_core.render.json:render_json", ".json", "application/json"),
    "xhtml": OutputFormat("pipes_core.render.xhtml:render_xhtml", ".xhtml", "application/xhtml+xml"),
    "events": OutputFormat("pipes_core.render.json:render_events", ".jsonl", "application/jsonl"),
    "chunks": OutputFormat("pipes_core.records.chunks:render_chunks", ".jsonl", "application/jsonl", "chunks"),
    "tika": OutputFormat("pipes_core.render.tika.records:render_tika", ".json", "application/json"),
}


def output_format(name: str) -> OutputFormat:
    """The format that a user named."""
    for known, output in FORMATS.items():
        if name.lower() in (known, output.suffix[1:]):
            return output
    raise ConfigError(f"{name!r} is not a format; choose from {', '.join(FORMATS)}")
