"""The base of emitters that write one file for each document."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pipes_core.connectors import Task
from pipes_core.connectors.names import EMBEDDED_SUFFIX, output_name
from pipes_core.model.events import DocumentEvent
from pipes_core.records.enrichers import EnricherSpec
from pipes_core.records.settings import ChunkSettings
from pipes_core.render import FORMATS, Format
from pipes_core.settings import ShapesOutput, Wanted
from pipes_emitters.enriching import EnrichingEmitter


class RenderedSettings:
    format: ShapesOutput[Format] = "json"
    chunks: ShapesOutput[ChunkSettings | None] = None
    """How the format `chunks` cuts. With this section, that is the default format."""
    page_marks: ShapesOutput[bool] = False
    """In Markdown, mark where pages and slides begin."""
    unpack: ShapesOutput[bool] = False
    """Also write embedded documents' bytes, under `<key>.embedded/`."""
    enrichers: tuple[EnricherSpec, ...] = ()
    """Plugins that add fields to each chunk, with the format `chunks`."""


class RenderedEmitter(RenderedSettings, EnrichingEmitter, kw_only=True):
    """A subclass is decorated `with_fields_of(RenderedSettings)`."""

    @property
    def suffix(self) -> str:
        return FORMATS[self.format].suffix

    @cached_property
    def _fitted_chunks(self) -> ChunkSettings | None:
        return self._enrichment.fit_chunks(self.chunks) if self.enriches else self.chunks

    @property
    def enriches(self) -> bool:
        return bool(self.enrichers) and self.format == "chunks"

    @property
    def media_type(self) -> str:
        return FORMATS[self.format].media_type

    @property
    def wanted(self) -> Wanted:
        return FORMATS[self.format].wanted

    def name_of(self, task: Task, variant: str) -> str:
        return output_name(task.key, variant)

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        self.write_rendered(task, FORMATS[self.format].encode(events, self._fitted_chunks, self.page_marks))
        return None

    def write_rendered(self, task: Task, pieces: Iterator[bytes]) -> None:
        raise NotImplementedError

    def output_settings(self) -> dict[str, Any]:
        settings = super().output_settings()
        if self.format != "chunks":  # the job's sections may be meant for another output
            settings.pop("chunks", None)
            settings.pop("enrichers", None)
        return settings

    def variants(self) -> tuple[str, ...]:
        return (self.suffix, EMBEDDED_SUFFIX) if self.unpack else (self.suffix,)


def not_as_written(name: str) -> str:
    return f"{name} should go, but may not be as this job wrote it; move it away, or run with --overwrite"
