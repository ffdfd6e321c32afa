"""The base of emitters that make a row, a message or a search document of each of Tika's objects."""

from collections.abc import Iterator, Mapping, Sequence

from pipes_core.connectors import Emitter, Task
from pipes_core.model.events import DocumentEvent
from pipes_core.render import Format
from pipes_core.render.tika.keys import TikaMetadata
from pipes_core.render.tika.records import decoded
from pipes_core.render.tika.settings import TikaSettings
from pipes_core.render.tika.task import writer_for
from pipes_core.settings import ShapesOutput
from pipes_emitters.staging import Staged, Staging


class TikaObjectsEmitter(Emitter, kw_only=True):
    format: Format = "tika"
    tika: ShapesOutput[TikaSettings] = TikaSettings()
    """The shape of each object."""

    def __post_init__(self) -> None:
        self._staging = Staging()
        self._staged: dict[str, Staged] = {}

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        writer = writer_for(task, self.tika)
        self._staged[task.key] = self._staging.stage(writer.objects(events))
        return writer.loss

    def abort(self, task: Task) -> None:
        self._staged.pop(task.key, None)

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        try:
            return self.put(tasks)
        finally:
            for task in tasks:
                self.abort(task)

    def put(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        """Durably store each one's `objects`. Give a message for each key refused."""
        raise NotImplementedError

    def objects(self, task: Task) -> list[TikaMetadata]:
        """The root's is the first."""
        return decoded(self._staged[task.key].open().read())
