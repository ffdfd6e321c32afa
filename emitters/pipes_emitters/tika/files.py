from collections.abc import Mapping, Sequence
from typing import Literal

from pipes_core.connectors import Task
from pipes_core.connectors.base import with_fields_of
from pipes_emitters import ownership
from pipes_emitters.files import FilesEmitter
from pipes_emitters.tika.named import NamingSettings, TikaNames


@with_fields_of(NamingSettings)
class TikaFilesEmitter(TikaNames, FilesEmitter, kw_only=True):
    on_exists: Literal["fail", "replace", "skip"] = "fail"  # type: ignore[assignment]
    """What becomes of a document whose name holds a file that this job did not write."""

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        due = []
        for task in tasks:
            if self.on_exists == "skip" and not ownership.is_ours(self._target(task, self.suffix), task, self.suffix):
                self.abort(task)
            else:
                due.append(task)
        return super().commit(due)
