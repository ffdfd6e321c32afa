"""Lists the documents that a CSV, JSON Lines or plain list names."""

import io
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import ClassVar

from pipes_core.connectors import Task
from pipes_core.connectors.base import fingerprint
from pipes_core.errors import ConfigError, ServiceError, describe
from pipes_core.supervisor.input import readable_name
from pipes_iterators.lists import Entries, ListIterator
from pipes_iterators.manifest.reading import Syntax, read_entries

_STDIN = "-"


class ManifestIterator(ListIterator, kw_only=True):
    location: str
    """The file, or `-` for standard input. Relative paths in it start at its folder, or at the working folder."""
    syntax: Syntax | None = None
    """Unset, it is told from the file's name and first lines."""
    encoding: str | None = None
    """Such as `windows-1252`. Unset, a file's is detected, and standard input is UTF-8."""

    unit: ClassVar[str] = "line"

    @staticmethod
    def anchored(location: str, resolve: Callable[[str], str]) -> str:
        path = location[len("manifest://") :] if location.lower().startswith("manifest://") else location
        return path if path == _STDIN else resolve(path)

    @property
    def is_complete(self) -> bool:  # type: ignore[override]
        """Standard input is often one batch of many."""
        return super().is_complete and self._is_file()

    def identity(self) -> str:
        return fingerprint("manifest", self.location)

    def check(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise ConfigError(f"{self.encoding!r} is not a known encoding") from None
        if self._is_file():
            next(self._tasks(), None)
        elif self.location != _STDIN and (os.path.isdir(self.location) or not os.path.exists(self.location)):
            raise ServiceError(f"cannot read the manifest {self.location}: there is no such file")

    def pages(self, skipped_folders: Collection[str] = ()) -> Iterator[Sequence[Task]]:
        return self.examined_pages(self._tasks())

    def _is_file(self) -> bool:
        """Anything else, such as a pipe, can be read only once."""
        return self.location != _STDIN and os.path.isfile(self.location)

    def _tasks(self) -> Iterator[Task]:
        is_file = self._is_file()
        folder = os.path.dirname(os.path.abspath(self.location)) if is_file else os.getcwd()
        entries = self._entries(self.encoding or (None if is_file else "utf-8"))
        return self.tasks(entries, folder, f"manifest://{readable_name(self.location)}")

    def _entries(self, encoding: str | None) -> Entries:
        is_stdin = self.location == _STDIN
        try:
            with open(0 if is_stdin else self.location, "rb", closefd=not is_stdin) as file:
                name = "standard input" if is_stdin else self.location
                yield from read_entries(file, name, self.syntax, self.column, encoding)
        except OSError as error:
            raise ServiceError(f"cannot read the manifest {describe(error)}") from error
