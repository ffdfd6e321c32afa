"""Tells the output files that a job wrote from anyone else's, and from ones that were edited since.

The ledger keeps a receipt for each output: a hash of its content. A kill can come between a file's renaming and its
row, and a ledger can be lost, so the file also carries that hash, with its document's id, in an extended attribute.
"""

import errno
import hashlib
import os
import stat
from contextlib import suppress

from pipes_core.connectors import Task
from pipes_core.model.events import document_id

_MARK = "user.docpipes"
_DIGITS = 16


def receipt(sha256: "hashlib._Hash") -> str:
    return sha256.hexdigest()[:_DIGITS]


def receipt_of(path: str) -> str:
    """The hash of a file, or of a folder of attachments. A link or a pipe matches nothing that we write."""
    mode = os.lstat(path).st_mode
    if stat.S_ISREG(mode):
        with open(path, "rb") as file:
            return receipt(hashlib.file_digest(file, "sha256"))
    if stat.S_ISDIR(mode):
        entries = sorted((e.name, e.is_file(follow_symlinks=False) and receipt_of(e.path)) for e in os.scandir(path))
        return receipt(hashlib.sha256(ascii(entries).encode()))
    return "special"


def mark(path: str, task: Task, content: str) -> None:
    with suppress(OSError, AttributeError):  # not every system has extended attributes
        os.setxattr(path, _MARK, _mark(task.uri, content))


def is_ours(path: str, task: Task, variant: str, same_as: str | None = None) -> bool:
    """Whether what stands at `path`, if anything does, may be replaced or deleted."""
    if task.written is None or task.written.done.get(variant) == "" or not os.path.lexists(path):
        return True
    try:
        content = receipt_of(path)
    except PermissionError:
        return False
    marks = [_mark(uri, content) for uri in (task.uri, *task.former_uris)]
    return content in (task.written.done.get(variant), same_as) or _read_mark(path) in marks


def may_have_been_ours(path: str, task: Task, variant: str) -> bool:
    """For a file that fails `is_ours`: whether it may be an edited copy of what we wrote."""
    return task.written is not None and (variant in task.written.done or _read_mark(path) is None)


def _mark(uri: str, content: str) -> bytes:
    return (document_id(uri)[:_DIGITS] + content).encode()


def _read_mark(path: str) -> bytes | None:
    """Empty if the file has no mark, and None if the system cannot store marks."""
    try:
        return os.getxattr(path, _MARK, follow_symlinks=False)
    except (OSError, AttributeError) as error:
        return b"" if getattr(error, "errno", None) == errno.ENODATA else None
