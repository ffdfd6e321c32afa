"""Writes one file for each document into a folder. A reader sees the old file or the new one, whole."""

import errno
import os
import shutil
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import IO

from pipes_core.connectors import Task
from pipes_core.connectors.base import fingerprint
from pipes_core.connectors.names import EMBEDDED_SUFFIX, STATE_FOLDER, output_name
from pipes_core.model.events import DocumentEvent
from pipes_core.records.settings import ChunkSettings
from pipes_core.render import Format
from pipes_core.scratch import Scratch, sweep
from pipes_core.settings import LocalPath
from pipes_emitters.durability import sync
from pipes_emitters.rendered import RenderedEmitter

_BUFFER = 1 << 16
# Faults of one name. Any other, such as a full disk, is the destination's.
_OF_ONE_NAME = {errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EINVAL, errno.EILSEQ, errno.EXDEV}


class FilesEmitter(RenderedEmitter, kw_only=True):
    location: LocalPath
    """The output folder."""
    format: Format = "json"
    chunks: ChunkSettings | None = None
    """How the format `chunks` cuts. With this section, that is the default format."""
    unpack: bool = False
    """Also write embedded documents' bytes, into `<key>.embedded/`."""

    def __post_init__(self) -> None:
        self._staging = os.path.join(self.location, STATE_FOLDER, "staging")
        self._scratch: Scratch | None = None
        self._making_scratch = threading.Lock()
        self._numbers = count()
        self._staged: dict[str, str] = {}

    def identity(self) -> str:
        return fingerprint(self.location)

    def folder(self) -> str:
        return self.location

    def prepare(self) -> None:
        os.makedirs(self._staging, exist_ok=True)
        sweep(self._staging)

    def close(self) -> None:
        with self._making_scratch:
            if self._scratch:
                self._scratch.remove()
                self._scratch = None

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> None:
        _write_file(self._stage(task), self.rendered(events))

    def attach(self, task: Task, name: str, content: IO[bytes]) -> None:
        folder = self._stage(task) + EMBEDDED_SUFFIX
        os.makedirs(folder, exist_ok=True)
        with open(os.path.join(folder, name), "wb") as file:
            shutil.copyfileobj(content, file)

    def abort(self, task: Task) -> None:
        if staged := self._staged.pop(task.key, None):
            _remove(staged)
            _remove(staged + EMBEDDED_SUFFIX)

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        # The data must be on disk before a rename can put it in the place of an earlier good output.
        sync(self.location, None if self.unpack else [self._staged[task.key] for task in tasks])
        refused: dict[str, str] = {}
        folders: set[str] = set()
        for task in tasks:
            try:
                self._publish(task, folders)
            except OSError as error:
                if error.errno not in _OF_ONE_NAME:
                    raise
                refused[task.key] = f"cannot write {output_name(task.key, self.suffix)}: {error.strerror}"
                self.abort(task)
        sync(self.location, self._with_ancestors(folders))
        return refused

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> None:
        paths = [self._target(task, suffix) for task in tasks for suffix in variants]
        for path in paths:
            _remove(path)
        folders = self._with_ancestors({os.path.dirname(path) for path in paths})
        for folder in sorted(folders - {self.location}, reverse=True):
            with suppress(OSError):  # it still holds something
                os.rmdir(folder)
        sync(self.location, list(filter(os.path.isdir, folders)))

    def missing(self, tasks: Sequence[Task]) -> Collection[str]:
        return [task.key for task in tasks if not os.access(self._target(task, self.suffix), os.F_OK)]

    def _stage(self, task: Task) -> str:
        if task.key not in self._staged:
            with self._making_scratch:  # one for each lane, since another job may share the output
                self._scratch = self._scratch or Scratch(self._staging)
                # ext4 searches a folder's block name by name, and fewer long names fit in one.
                self._staged[task.key] = f"{self._scratch.path}/{next(self._numbers):032}"
        return self._staged[task.key]

    def _target(self, task: Task, suffix: str) -> str:
        return f"{self.location}/{output_name(task.key, suffix)}"

    def _publish(self, task: Task, folders: set[str]) -> None:
        staged, target = self._staged[task.key], self._target(task, self.suffix)
        if (folder := target.rpartition("/")[0]) not in folders:
            _make_folders(folder)
            folders.add(folder)
        if self.unpack:
            _remove(attachments := self._target(task, EMBEDDED_SUFFIX))
            with suppress(FileNotFoundError):
                os.rename(staged + EMBEDDED_SUFFIX, attachments)
        os.rename(staged, target)
        del self._staged[task.key]

    def _with_ancestors(self, folders: set[str]) -> set[str]:
        found = {self.location}
        for folder in folders:
            while folder not in found and len(folder) > len(self.location):
                found.add(folder)
                folder = os.path.dirname(folder)
        return found


def _write_file(path: str, pieces: Iterator[bytes]) -> None:
    """Making a file object would cost about as much as rendering a tiny document."""
    descriptor, held = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666), bytearray()
    try:
        for piece in pieces:
            held += piece
            while len(held) > _BUFFER:
                del held[: os.write(descriptor, held)]
        while held:
            del held[: os.write(descriptor, held)]
    finally:
        os.close(descriptor)


def _make_folders(path: str) -> None:
    """`os.makedirs` recurses, and a tree can be deeper than Python allows."""
    missing = []
    while not os.path.isdir(path):
        missing.append(path)
        path = os.path.dirname(path)
    for folder in reversed(missing):
        with suppress(FileExistsError):  # by another lane; if it is a file, the next step says so
            os.mkdir(folder)


def _remove(path: str) -> None:
    try:
        if path.endswith(EMBEDDED_SUFFIX) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)
    except OSError as error:
        if error.errno != errno.ENOENT and error.errno not in _OF_ONE_NAME:
            raise
