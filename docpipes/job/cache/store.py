"""The folder of kept parses, which the runner and its lanes share without a lock.

An entry is `<size>/<sha256>.<settings>.<naming>.<seconds>`, compressed and with a checksum. So a file of another size
is ruled out by one system call, without being hashed. An entry that is lost only costs a parse, so errors pass.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import IO, NamedTuple, cast

from pipes_core import permissions

FOLDER = "parses"
# The folder is measured again whenever this part of its cap has been added.
_PARTS = 32


class Entry(NamedTuple):
    path: str
    size: int
    """Of the file that was parsed."""
    sha256: str
    settings: str
    naming: str
    seconds: str
    """How long the parse took. It is no number while the entry is being written."""

    @property
    def is_whole(self) -> bool:
        return self.seconds.isdecimal()


class Store:
    def __init__(self, state: str, cap: int) -> None:
        self._folder = os.path.join(state, FOLDER)
        self.cap = cap
        self._room = 0

    def has_size(self, size: int) -> bool:
        return os.access(f"{self._folder}/{size}", os.F_OK)

    def entries(self, size: int) -> list[Entry]:
        folder = f"{self._folder}/{size}"
        named = [(f"{folder}/{name}", name.split(".")) for name in _names(folder)]
        return [Entry(path, size, *parts) for path, parts in named if len(parts) == 4]

    def add(self, size: int, sha256: str, settings: str, naming: str, seconds: float, frames: IO[bytes]) -> None:
        """It replaces what other settings made of this content."""
        folder, name = f"{self._folder}/{size}", f"{sha256}.{settings}.{naming}."
        same = [entry for entry in self.entries(size) if entry.sha256 == sha256 and entry.is_whole]
        self.remove(entry for entry in same if entry.settings != settings or entry.naming == naming)
        with suppress(OSError):
            for each in (self._folder, folder):
                permissions.create_folder(each, None)
            with tempfile.NamedTemporaryFile(prefix=f"{name}new", dir=folder) as file:
                with compressed(file, "w") as packed:
                    shutil.copyfileobj(frames, packed)
                file.flush()
                self._room -= file.tell()
                os.rename(file.name, f"{folder}/{name}{round(seconds)}")
        if self._room < 0:
            self._trim(self._all())

    def forget(self, size: int, sha256: str) -> None:
        self.remove(entry for entry in self.entries(size) if entry.sha256 == sha256)

    def sweep(self, contents: Callable[[list[Entry]], Collection[tuple[int, str | None]]], is_idle: bool) -> None:
        """Keep only the entries whose `contents` files still have. A hash of None stands for any of that size."""
        if not (entries := self._all()):
            return
        wanted = contents(entries)
        kept = {e for e in entries if (e.size, e.sha256) in wanted or (e.size, None) in wanted}
        self.remove(entry for entry in entries if entry not in kept or (is_idle and not entry.is_whole))
        self._trim(kept)

    def remove(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            with suppress(OSError):
                os.unlink(entry.path)
                os.rmdir(os.path.dirname(entry.path))

    def _all(self) -> list[Entry]:
        return [entry for name in _names(self._folder) if name.isdecimal() for entry in self.entries(int(name))]

    def _trim(self, entries: Iterable[Entry]) -> None:
        """What saves the least time for its bytes goes first. By age, a job would evict what it is about to need."""
        stored = {}
        for entry in entries:
            with suppress(OSError):
                if entry.is_whole:
                    stored[entry] = os.path.getsize(entry.path) or 1
        total, part = sum(stored.values()), self.cap // _PARTS
        if total > self.cap:
            for entry in sorted(stored, key=lambda entry: int(entry.seconds) / stored[entry]):
                if total > self.cap - part:
                    self.remove([entry])
                    total -= stored[entry]
        self._room = min(self.cap - total, part)


def compressed(file: str | IO[bytes], mode: str) -> IO[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    if mode == "r":
        return cast("IO[bytes]", zstd.ZstdFile(file))
    return cast("IO[bytes]", zstd.ZstdFile(file, "w", options={zstd.CompressionParameter.checksum_flag: 1}))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
