"""Writes one file for each document into a folder. A reader sees the old file or the new one, whole."""

import errno
import hashlib
import os
import shutil
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, groupby, islice, product
from typing import IO

from pipes_core import permissions
from pipes_core.connectors import Task
from pipes_core.connectors.base import fingerprint, with_fields_of
from pipes_core.connectors.names import EMBEDDED_SUFFIX, STATE_FOLDER, TIKA_EMBEDDED_SUFFIX
from pipes_core.errors import NameTakenError
from pipes_core.scratch import Scratch, sweep
from pipes_core.settings import LocalPath, Permissions
from pipes_emitters import ownership
from pipes_emitters.durability import sync
from pipes_emitters.modes import Modes
from pipes_emitters.rendered import RenderedEmitter, RenderedSettings, not_as_written

_BUFFER = 1 << 16
# Errors that fail one file only. Any other, such as a full disk, stops the job.
_OF_ONE_NAME = {errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EINVAL, errno.EILSEQ, errno.EXDEV}


@dataclass(slots=True)
class _Staged:
    path: str
    """Its attachments are in a folder of this name with their suffix."""
    receipts: dict[str, str] = field(default_factory=dict)


@with_fields_of(RenderedSettings)
class FilesEmitter(RenderedEmitter, kw_only=True):
    location: LocalPath
    """The output folder."""
    permissions: Permissions | None = None
    """The mode of new outputs, such as 644. Unset, each is no more readable than its source."""

    def __post_init__(self) -> None:
        self._staging = os.path.join(self.location, STATE_FOLDER, "staging")
        self._scratch: Scratch | None = None
        self._making_scratch = threading.Lock()
        self._numbers = count()
        self._staged: dict[str, _Staged] = {}

    def identity(self) -> str:
        return fingerprint(self.location)

    def folder(self) -> str:
        return self.location

    def prepare(self) -> None:
        for folder in (os.path.dirname(self._staging), self._staging):
            permissions.create_folder(folder, self.permissions)
        sweep(self._staging)

    def close(self) -> None:
        super().close()
        with self._making_scratch:
            if self._scratch:
                self._scratch.remove()
                self._scratch = None

    def write_rendered(self, task: Task, pieces: Iterator[bytes]) -> None:
        staged = self._write(task, pieces)
        if self.unpack:
            folder = staged.path + EMBEDDED_SUFFIX
            staged.receipts[EMBEDDED_SUFFIX] = ownership.receipt_of(folder) if os.path.isdir(folder) else "none"
            ownership.mark(folder, task, staged.receipts[EMBEDDED_SUFFIX])

    def attach(self, task: Task, name: str, content: IO[bytes]) -> None:
        folder = self._stage(task).path + EMBEDDED_SUFFIX
        os.makedirs(folder, exist_ok=True)
        with open(os.path.join(folder, name), "wb") as file:
            shutil.copyfileobj(content, file)

    def abort(self, task: Task) -> None:
        if staged := self._staged.pop(task.key, None):
            _remove(staged.path)
            _remove(staged.path + EMBEDDED_SUFFIX)

    def receipts(self, task: Task) -> Mapping[str, str]:
        return self._staged[task.key].receipts

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        refused = self._enrich(tasks) if self.enriches else {}
        tasks = [task for task in tasks if task.key not in refused]
        # The data must be on disk before a rename can put it in the place of an earlier good output.
        sync(self.location, None if self.unpack else [self._staged[task.key].path for task in tasks])
        folders: set[str] = set()
        modes = Modes(self.location, self.permissions)
        for task in tasks:
            try:
                self._publish(task, folders, modes)
            except NameTakenError as error:
                refused[task.key] = str(error)
            except OSError as error:
                if error.errno not in _OF_ONE_NAME:
                    raise
                refused[task.key] = f"cannot write {self.name_of(task, self.suffix)}: {error.strerror}"
            self.abort(task)
        sync(self.location, self._with_ancestors(folders))
        return refused

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> Mapping[str, str]:
        refused: dict[str, str] = {}
        parents = set()
        for task, variant in product(tasks, variants):
            if ownership.is_ours(path := self._target(task, variant), task, variant):
                _remove(path)
                parents.add(os.path.dirname(path))
            elif ownership.may_have_been_ours(path, task, variant):
                refused[task.key] = not_as_written(self.name_of(task, variant))
        folders = self._with_ancestors(parents)
        for folder in sorted(folders - {self.location}, reverse=True):
            with suppress(OSError):  # it still holds something
                os.rmdir(folder)
        sync(self.location, list(filter(os.path.isdir, folders)))
        return refused

    def restrict(self, tasks: Sequence[Task]) -> None:
        modes = Modes(self.location, None)
        for task in tasks if self.permissions is None else ():
            readers = modes.readers(task.uri)
            for variant in task.written.done if task.written else ():
                if not os.path.islink(path := self._target(task, variant)):
                    with suppress(FileNotFoundError):
                        _apply_to_tree(modes, path, readers)

    def missing(self, tasks: Sequence[Task]) -> Collection[str]:
        missing, suffix = [], self.suffix
        targets = ((*self._target(task, suffix).rpartition("/")[::2], task.key) for task in tasks)
        for folder, run in groupby(targets, lambda target: target[0]):
            names = _names_in(folder, len(files := list(run)))
            missing += [key for _, name, key in files if not (name in names or os.access(f"{folder}/{name}", os.F_OK))]
        return missing

    def _write(self, task: Task, pieces: Iterator[bytes]) -> _Staged:
        staged = self._stage(task)
        staged.receipts[self.suffix] = _write_file(staged.path, pieces)
        ownership.mark(staged.path, task, staged.receipts[self.suffix])
        return staged

    def _enrich(self, tasks: Sequence[Task]) -> dict[str, str]:
        refused: dict[str, str] = {}
        enriched = self.enriched("chunks", {task.key: _lines(self._staged[task.key].path) for task in tasks}, refused)
        for task in tasks:
            if task.key in refused:
                self.abort(task)
            else:
                self._write(task, iter(enriched[task.key]))
        return refused

    def _stage(self, task: Task) -> _Staged:
        if task.key not in self._staged:
            with self._making_scratch:  # one for each lane, since another job may share the output
                self._scratch = self._scratch or Scratch(self._staging)
                # ext4 searches a folder's block name by name, and fewer long names fit in one.
                self._staged[task.key] = _Staged(f"{self._scratch.path}/{next(self._numbers):032}")
        return self._staged[task.key]

    def _target(self, task: Task, suffix: str) -> str:
        return f"{self.location}/{self.name_of(task, suffix)}"

    def _publish(self, task: Task, folders: set[str], modes: Modes) -> None:
        staged = self._staged[task.key]
        targets = {variant: self._target(task, variant) for variant in staged.receipts}
        taken = {variant: path for variant, path in targets.items() if os.access(path, os.F_OK, follow_symlinks=False)}
        for variant, path in taken.items():
            if not ownership.is_ours(path, task, variant, same_as=staged.receipts[variant]):
                raise NameTakenError(self.name_of(task, variant))
        if (folder := targets[self.suffix].rpartition("/")[0]) not in folders:
            for levels_up, made in _make_folders(folder):
                modes.apply(made, modes.listers(task.uri, levels_up))
            folders.add(folder)
        readers = modes.readers(task.uri)
        if self.unpack:
            if os.path.isdir(attachments := staged.path + EMBEDDED_SUFFIX):
                _apply_to_tree(modes, attachments, readers, taken.get(EMBEDDED_SUFFIX))
            _remove(targets[EMBEDDED_SUFFIX])
            with suppress(FileNotFoundError):
                os.rename(attachments, targets[EMBEDDED_SUFFIX])
        modes.apply(staged.path, readers, taken.get(self.suffix))
        os.rename(staged.path, targets[self.suffix])
        del self._staged[task.key]

    def _with_ancestors(self, folders: set[str]) -> set[str]:
        found = {self.location}
        for folder in folders:
            while folder not in found and len(folder) > len(self.location):
                found.add(folder)
                folder = os.path.dirname(folder)
        return found


def _lines(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from file


def _write_file(path: str, pieces: Iterator[bytes]) -> str:
    """Gives its receipt. Making a file object would cost about as much as rendering a tiny document."""
    descriptor, held, sha256 = (
        os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666),
        bytearray(),
        hashlib.sha256(),
    )

    def flush() -> None:
        sha256.update(held)
        while held:
            del held[: os.write(descriptor, held)]

    try:
        for piece in pieces:
            held += piece
            if len(held) > _BUFFER:
                flush()
        flush()
    finally:
        os.close(descriptor)
    return ownership.receipt(sha256)


def _make_folders(path: str) -> Iterator[tuple[int, str]]:
    """Yields each new folder, with its levels above the file. `os.makedirs` recurses, and fails on deep trees."""
    missing = []
    while not os.path.isdir(path):
        missing.append(path)
        path = os.path.dirname(path)
    for levels_up, folder in reversed(list(enumerate(missing, 1))):
        with suppress(FileExistsError):  # by another lane; if it is a file, the next step says so
            os.mkdir(folder)
            yield levels_up, folder


def _names_in(folder: str, wanted: int) -> set[str]:
    """Empty unless listing the folder is cheaper than looking for so many names in it one by one."""
    with suppress(OSError):
        if wanted >= 16:
            with os.scandir(folder) as entries:
                return {entry.name for entry in islice(entries, 2 * wanted)}
    return set()


def _apply_to_tree(modes: Modes, path: str, readers: int, replaced: str | None = None) -> None:
    for entry in os.scandir(path) if os.path.isdir(path) else ():
        if entry.is_file(follow_symlinks=False):
            modes.apply(entry.path, readers)
    modes.apply(path, readers, replaced)


def _remove(path: str) -> None:
    try:
        if path.endswith((EMBEDDED_SUFFIX, TIKA_EMBEDDED_SUFFIX)) and os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)
    except OSError as error:
        if error.errno != errno.ENOENT and error.errno not in _OF_ONE_NAME:
            raise
