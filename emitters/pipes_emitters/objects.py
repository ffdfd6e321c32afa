"""Writes one object for each document into an object store."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import IO, ClassVar

from pipes_core.clients.object_store import ObjectStore
from pipes_core.connectors import Task
from pipes_core.connectors.names import EMBEDDED_SUFFIX, output_name
from pipes_core.errors import RejectedError
from pipes_core.model.events import UNKNOWN_TYPE, DocumentEvent
from pipes_core.render import FORMATS
from pipes_emitters.rendered import RenderedEmitter
from pipes_emitters.staging import Staged, Staging

_PIECE = 1 << 18
_UPLOADS_IN_FLIGHT = 24


class ObjectEmitter(ObjectStore, RenderedEmitter, kw_only=True):
    """An upload is visible at once, so nothing is uploaded before the commit."""

    commit_documents: ClassVar[int] = 128

    def __post_init__(self) -> None:
        self._staging = Staging()
        self._outputs: dict[str, Staged] = {}
        self._attached: dict[str, dict[str, Staged]] = {}

    @cached_property
    def _uploads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(_UPLOADS_IN_FLIGHT, "docpipes-upload")

    def prepare(self) -> None:
        next(self.list_objects(*self.root()), None)  # a wrong bucket or key should stop the job before any parse

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> None:
        self._outputs[task.key] = self._stage(self.rendered(events))

    def attach(self, task: Task, name: str, content: IO[bytes]) -> None:
        self._attached.setdefault(task.key, {})[name] = self._stage(iter(partial(content.read, _PIECE), b""))

    def abort(self, task: Task) -> None:
        self._outputs.pop(task.key, None)
        self._attached.pop(task.key, None)

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        refusals = list(self._uploads.map(self._publish, tasks))
        return {task.key: refusal for task, refusal in zip(tasks, refusals, strict=True) if refusal}

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> None:
        names = [self._name(task, suffix) for task in tasks for suffix in variants if suffix != EMBEDDED_SUFFIX]
        if EMBEDDED_SUFFIX in variants:
            names += [name for found in self._uploads.map(self._attachments, tasks) for name in found]
        self.remove(self.root()[0], names)

    def missing(self, tasks: Sequence[Task]) -> Collection[str]:
        bucket = self.root()[0]
        keys = {self._name(task, self.suffix): task.key for task in tasks}
        doubtful = self._unlisted(list(keys))
        # Not every service lists in strict order, so absence is confirmed.
        found = self._uploads.map(lambda name: self.find_object(bucket, name), doubtful)
        return [keys[name] for name, info in zip(doubtful, found, strict=True) if info is None]

    def _unlisted(self, names: list[str]) -> list[str]:
        """One page of a listing answers for up to a thousand names, where a look-up answers for one."""
        wanted, doubtful = sorted(names), []
        while wanted:
            page = next(self.list_objects(*self.root(), start_after=wanted[0][:-1]), [])
            listed = {info.name for info in page}
            covered = max(1, bisect_right(wanted, page[-1].name)) if page else len(wanted)
            doubtful += [name for name in wanted[:covered] if name not in listed]
            wanted = wanted[covered:]
        return doubtful

    def _stage(self, pieces: Iterable[bytes]) -> Staged:
        staged = self._staging.start()
        for piece in pieces:
            staged.write(piece)
        staged.finish()
        return staged

    def _name(self, task: Task, suffix: str) -> str:
        return self.root()[1] + output_name(task.key, suffix)

    def _attachments(self, task: Task) -> set[str]:
        pages = self.list_objects(self.root()[0], f"{self._name(task, EMBEDDED_SUFFIX)}/")
        return {info.name for page in pages for info in page}

    def _publish(self, task: Task) -> str | None:
        staged, output = self._outputs[task.key], FORMATS[self.format]
        try:
            if self.unpack:
                self._publish_attachments(task)
            name = self._name(task, output.suffix)
            self.upload(self.root()[0], name, staged.open(), staged.size, f"{output.media_type}; charset=utf-8")
        except RejectedError as error:
            return str(error)
        finally:
            self.abort(task)
        return None

    def _publish_attachments(self, task: Task) -> None:
        stale = self._attachments(task)
        for name, staged in self._attached.get(task.key, {}).items():
            target = f"{self._name(task, EMBEDDED_SUFFIX)}/{name}"
            # A type of our choosing, so that a bucket which is served to browsers never serves a stranger's page.
            self.upload(self.root()[0], target, staged.open(), staged.size, UNKNOWN_TYPE)
            stale.discard(target)
        self.remove(self.root()[0], sorted(stale))
