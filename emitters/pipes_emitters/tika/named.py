"""One file or object for each document, under Tika's name for it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import IO, Literal

from msgspec.structs import replace

from pipes_core.connectors import Task
from pipes_core.connectors.names import EMBEDDED_SUFFIX, TIKA_EMBEDDED_SUFFIX, output_name
from pipes_core.media_types import default_registry
from pipes_core.model.events import DocumentEvent, Envelope
from pipes_core.render.tika.content import HANDLERS
from pipes_core.render.tika.records import RecordWriter
from pipes_core.render.tika.settings import TikaSettings
from pipes_core.render.tika.task import writer_for
from pipes_core.settings import ShapesOutput, Wanted
from pipes_emitters.rendered import RenderedEmitter
from pipes_emitters.staging import Staged, Staging

# The ledger takes an empty variant for a destination that has no names.
_NO_EXTENSION = "(none)"
_SAFE_ENDING = re.compile(r"\.[A-Za-z0-9]{1,10}")
_registry = cache(default_registry)


class NamingSettings:
    tika: ShapesOutput[TikaSettings] = TikaSettings()
    """The shape of each output."""
    extension: ShapesOutput[str] = "json"
    """What follows the key and a dot. If it is empty, the name is the key alone."""
    on_exists: Literal["fail", "replace"] = "fail"
    """What becomes of a document whose name holds an object that this job did not write."""


class TikaNames(NamingSettings, RenderedEmitter, kw_only=True):
    """A subclass is decorated `with_fields_of(NamingSettings)`."""

    @cached_property
    def suffix(self) -> str:
        if "/" in self.extension:
            raise ValueError("`extension` cannot hold a slash")
        return f".{self.extension}" if self.extension else _NO_EXTENSION

    @property
    def media_type(self) -> str:
        return HANDLERS[self.tika.handler][1] if self.tika.mode == "content_only" else "application/json"

    @property
    def wanted(self) -> Wanted:
        return "everything"

    def name_of(self, task: Task, variant: str) -> str:
        ending = {_NO_EXTENSION: "", EMBEDDED_SUFFIX: TIKA_EMBEDDED_SUFFIX}.get(variant, variant)
        # A key may be a URL or an absolute path, whose empty parts cannot be folders.
        return output_name(re.sub("//+", "/", task.key).lstrip("/"), ending, (TIKA_EMBEDDED_SUFFIX,) * self.unpack)

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[misc]
        self.suffix  # noqa: B018
        self._unnamed_staging = Staging()
        self._unnamed: dict[str, dict[str, Staged]] = {}

    def attach(self, task: Task, name: str, content: IO[bytes]) -> None:
        """Tika's name holds a number that is known only once the document is rendered."""
        self._unnamed.setdefault(task.key, {})[name.partition(".")[0]] = self._unnamed_staging.copy(content)

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        writer, losses = writer_for(task, self.tika, lists_embedded=self.unpack), []

        def pieces() -> Iterator[bytes]:
            yield from writer.output(events)
            losses.append(self._attach_by_number(task, writer))

        self.write_rendered(task, pieces())
        return writer.loss or losses[0]

    def abort(self, task: Task) -> None:
        self._unnamed.pop(task.key, None)
        super().abort(task)

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        return super().commit([replace(task, written=None) for task in tasks] if self.on_exists == "replace" else tasks)

    def _attach_by_number(self, task: Task, writer: RecordWriter) -> str | None:
        unnamed, settings, size = self._unnamed.pop(task.key, {}), writer.settings, 0
        for number, event in enumerate(writer.embedded, 1):
            if staged := unnamed.get("-".join(map(str, event.embedded_path))):
                if settings.max_unpack is not None and (size := size + staged.size) > settings.max_unpack:
                    return f"embedded files were unpacked only up to {settings.max_unpack:,} bytes (tika.max_unpack)"
                name = str(number).zfill(settings.unpack_digits) + _ending(event.envelope, settings)
                super().attach(task, name, staged.open())
        return None


def _ending(envelope: Envelope, settings: TikaSettings) -> str:
    if settings.unpack_suffix == "detected":
        return f".{_registry().extension(envelope.content_type) or 'bin'}"
    own = PurePosixPath(envelope.origin.name or "").suffix
    return own.lower() if settings.unpack_suffix == "existing" and _SAFE_ENDING.fullmatch(own) else ""
