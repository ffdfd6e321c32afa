"""Writes one object for each document into an object store."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property, partial
from itertools import product
from typing import IO, ClassVar

from pipes_core.clients.object_store import ObjectStore
from pipes_core.connectors import Task
from pipes_core.connectors.names import EMBEDDED_SUFFIX
from pipes_core.errors import NameTakenError, RejectedError, describe
from pipes_core.model.events import UNKNOWN_TYPE
from pipes_emitters.rendered import RenderedEmitter, not_as_written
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

    def write_rendered(self, task: Task, pieces: Iterator[bytes]) -> None:
        self._outputs[task.key] = self._staging.stage(pieces)

    def attach(self, task: Task, name: str, content: IO[bytes]) -> None:
        self._attached.setdefault(task.key, {})[name] = self._staging.copy(content)

    def abort(self, task: Task) -> None:
        self._outputs.pop(task.key, None)
        self._attached.pop(task.key, None)

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        refused: dict[str, str] = {}
        if self.enriches:
            self._outputs |= self.enriched("chunks", {task.key: self._outputs[task.key] for task in tasks}, refused)
            for task in tasks:
                if task.key in refused:
                    self.abort(task)
            tasks = [task for task in tasks if task.key not in refused]
        refusals = list(self._uploads.map(self._publish, tasks))
        return refused | {task.key: refusal for task, refusal in zip(tasks, refusals, strict=True) if refusal}

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> Mapping[str, str]:
        names, refused = [], {}
        outputs = list(product(tasks, variants))
        for (task, variant), found in zip(outputs, self._uploads.map(self._objects_of, outputs), strict=True):
            if _may_replace(task, variant):
                names += found
            elif found:
                refused[task.key] = not_as_written(found[0])
        self.remove(self.root()[0], names)
        return refused

    def missing(self, tasks: Sequence[Task]) -> Collection[str]:
        bucket = self.root()[0]
        keys = {self._name(task, self.suffix): task.key for task in tasks}
        doubtful = self._unlisted(list(keys))
        # Not every service lists in strict order, so absence is confirmed.
        found = self._uploads.map(partial(self.is_found, bucket), doubtful)
        return [keys[name] for name, is_there in zip(doubtful, found, strict=True) if not is_there]

    def close(self) -> None:
        super().close()
        self._enrichment.close()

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

    def _name(self, task: Task, suffix: str) -> str:
        return self.root()[1] + self.name_of(task, suffix)

    def _objects_of(self, output: tuple[Task, str]) -> list[str]:
        task, variant = output
        if variant == EMBEDDED_SUFFIX:
            return sorted(self._attachments(task))
        name = self._name(task, variant)
        return [name] if _may_replace(task, variant) or self.is_found(self.root()[0], name) else []

    def _attachments(self, task: Task) -> set[str]:
        pages = self.list_objects(self.root()[0], f"{self._name(task, EMBEDDED_SUFFIX)}/")
        return {info.name for page in pages for info in page}

    def _publish(self, task: Task) -> str | None:
        staged, name = self._outputs[task.key], self._name(task, self.suffix)
        may_replace = _may_replace(task, self.suffix)
        try:
            # Check first, so that no attachment is uploaded beside an object that someone else wrote.
            must_look = not may_replace and (task.key in self._attached or not self.heeds_conditions)
            is_written = must_look and self._is_written(name, staged)
            if self.unpack:
                self._publish_attachments(task)
            if not is_written:
                self._put(name, staged, f"{self.media_type}; charset=utf-8", may_replace)
        except RejectedError as error:
            return str(error)
        finally:
            self.abort(task)
        return None

    def _publish_attachments(self, task: Task) -> None:
        folder, may_replace = self._name(task, EMBEDDED_SUFFIX), _may_replace(task, EMBEDDED_SUFFIX)
        due = {f"{folder}/{name}": staged for name, staged in self._attached.get(task.key, {}).items()}
        present = self._attachments(task)
        stale = sorted(present - due.keys())
        if not may_replace:
            if stale:  # the folder would count as the job's from now on, and be emptied with the next change
                raise NameTakenError(stale[0])
            due = {
                name: staged for name, staged in due.items() if not (name in present and self._is_written(name, staged))
            }
        for name, staged in due.items():
            # A type of our choosing, so that a bucket which is served to browsers never serves a stranger's page.
            self._put(name, staged, UNKNOWN_TYPE, may_replace)
        self.remove(self.root()[0], stale)

    def _put(self, name: str, staged: Staged, content_type: str, may_replace: bool) -> None:
        try:
            self.upload(self.root()[0], name, staged.open(), staged.size, content_type, may_replace)
        except NameTakenError:
            if not self._is_written(name, staged):
                raise RejectedError(f"{name} was being changed by another program") from None

    def _is_written(self, name: str, staged: Staged) -> bool:
        """True if this very content is there, and False if nothing is. Raises RejectedError for anything else."""
        bucket = self.root()[0]
        try:
            if (found := self.find_object(bucket, name)) is None:
                return False
            if found.size == staged.size:
                with closing(self.open_object(bucket, name, found.etag, 0).stream) as there:
                    if _is_same(there, staged.open()):
                        return True
        except OSError as error:
            raise RejectedError(f"cannot tell what is at {name}: {describe(error)}") from error
        raise NameTakenError(name)


def _may_replace(task: Task, variant: str) -> bool:
    """False unless the ledger says that we wrote it. A killed run's object is recognised by its content instead."""
    return task.written is None or variant in task.written.done


def _is_same(there: IO[bytes], ours: IO[bytes]) -> bool:
    pieces = iter(partial(there.read, _PIECE), b"")
    try:
        return all(piece == ours.read(len(piece)) for piece in pieces) and not ours.read(1)
    except Exception as error:  # each client library raises its own kinds
        raise OSError(0, describe(error)) from error
