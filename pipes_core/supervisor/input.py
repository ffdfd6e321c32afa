"""A document on the trusted side: where its bytes come from, and what it is called."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import unquote_to_bytes

from pipes_core.model.events import Extra

Content = bytes | IO[bytes]


@dataclass(frozen=True, slots=True)
class Input:
    content: Content | Callable[[], Content]
    """A function is called when the parse starts, and again if a fresh worker must start over.
    What it opens is closed for it, and what it raises is a `fetch_error`."""
    name: str | None = None
    uri: str | None = None
    declared_type: str | None = None
    size: int | None = None
    """What a stream is expected to deliver. Any other amount is a `fetch_error`."""
    extra: Extra | None = None
    """What the caller knows of the document, added to its `extra`."""

    @property
    def is_repeatable(self) -> bool:
        return callable(self.content) or isinstance(self.content, bytes)

    @property
    def readable_name(self) -> str | None:
        return self.name and readable_name(self.name)

    @property
    def readable_type(self) -> str | None:
        return self.declared_type and readable_name(self.declared_type)


Parseable = Input | str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


def as_input(source: Parseable) -> Input:
    """A path that cannot be opened is the caller's mistake, and raises."""
    if isinstance(source, Input):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return Input(bytes(source))
    if isinstance(source, str | os.PathLike):
        path = os.path.abspath(source)
        if os.path.isdir(path) or not os.access(path, os.R_OK):
            open(source, "rb").close()
        return Input(lambda: open(path, "rb", buffering=0), os.path.basename(path), file_uri(path))
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise TypeError(f"expected a path, bytes or a file opened in binary mode, not {type(source).__name__}")
    # A wrapper such as GzipFile carries the name of other bytes than those it gives.
    name = getattr(source, "name", None) if isinstance(source, io.BufferedReader | io.FileIO) else None
    return Input(source, os.path.basename(name) if isinstance(name, str) and name != "<stdin>" else None)


def file_uri(absolute_path: str) -> str:
    return Path(absolute_path).as_uri()


def file_path(uri: str) -> str:
    return os.fsdecode(unquote_to_bytes(os.fsencode(uri[len("file://") :])))


def readable_name(name: str) -> str:
    """A name in valid UTF-8, in which each byte that was not shows as `%XX`."""
    if name.isascii():
        return name
    return "".join(f"%{ord(c) & 0xFF:02X}" if "\ud800" <= c <= "\udfff" else c for c in name)
