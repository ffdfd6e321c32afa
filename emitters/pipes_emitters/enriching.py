"""Enriches a group's staged records at the start of its commit, so that one batch can span many files."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import msgspec

from pipes_core.connectors import Emitter
from pipes_core.records.enrichers import EnricherSpec, Enrichment
from pipes_core.records.fields import Record, RecordKind
from pipes_core.settings import Redo, marked_settings
from pipes_emitters.staging import Staged, Staging

if TYPE_CHECKING:
    from pipes_core.records.cache import ResultCache

_NO_IDENTITY = ("enrichers", "page_marks")


class EnrichingEmitter(Emitter, kw_only=True):
    if TYPE_CHECKING:  # a subclass declares it, since a Struct can inherit fields from only one base
        enrichers: tuple[EnricherSpec, ...] = ()

    @cached_property
    def _enrichment(self) -> Enrichment:
        return Enrichment(self.enrichers)

    def public_settings(self) -> dict[str, Any]:
        """Enrichers may hold secrets. Neither they nor page marks are part of a destination's identity."""
        return {name: value for name, value in super().public_settings().items() if name not in _NO_IDENTITY}

    def output_settings(self) -> dict[str, Any]:
        settings = marked_settings(self, Redo.ALL)
        if getattr(self, "format", None) != "markdown":  # the job's setting may be meant for another output
            settings.pop("page_marks", None)
        return settings | {"enrichers": self._enrichment.output_settings()} if self.enrichers else settings

    def use_cache(self, cache: "ResultCache") -> None:
        self._enrichment.use_cache(cache)

    def close(self) -> None:
        self._enrichment.close()

    def enriched(
        self,
        kind: RecordKind,
        lines: Mapping[str, Iterable[bytes]],
        refused: dict[str, str],
        shape: Callable[[Record], Record] = dict,
    ) -> dict[str, Staged]:
        """Takes and gives each file's JSON Lines, by key. A file that is refused goes into `refused` instead."""
        staging = Staging()
        staged = {key: staging.start() for key in lines}
        records = ((key, msgspec.json.decode(line)) for key in lines if key not in refused for line in lines[key])
        for key, pairs in groupby(self._enrichment.apply(kind, records, refused), itemgetter(0)):
            for _, record in pairs:
                staged[key].write(msgspec.json.encode(shape(record)) + b"\n")
            staged[key].finish()
        return {key: output for key, output in staged.items() if key not in refused}
