"""The few requests that reading takes, and their replies, by the sections of [MS-SMB2].

smbprotocol has classes for these, which cost several times as much to build as a small file costs to parse.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

CREDIT = 1 << 16
"""The bytes that one credit pays for."""
READ_DATA, WRITE_DATA, READ_ATTRIBUTES, READ_CONTROL = 0x1, 0x2, 0x80, 0x20000
JUST_OPENED = b"\xff" * 16
"""In a compound, the handle that the request before gave or used."""
NO_MORE_FILES, NO_SUCH_FILE, END_OF_FILE = 0x80000006, 0xC000000F, 0xC0000011

_HEADER = 64
_IMPERSONATION, _SHARE_ALL, _OPEN_EXISTING = 2, 0x7, 1
_ID_FULL_DIRECTORY_INFORMATION = 38
_LISTED = struct.Struct("<I20xqqq8xIII4xQ")  # [MS-FSCC] 2.4.19
_FILE_TIME_OF_1970 = 116_444_736_000_000_000


@dataclass(frozen=True, slots=True)
class Message:
    """With the members that smbprotocol uses."""

    COMMAND: int
    body: bytes
    largest_reply: int = CREDIT

    @property
    def credits(self) -> int:
        return max(self.largest_reply - 1, 0) // CREDIT + 1

    def pack(self) -> bytes:
        return self.body

    def __len__(self) -> int:
        return len(self.body)


class Stat(NamedTuple):
    """Times are in nanoseconds since 1970."""

    modified: int
    changed: int
    size: int
    attributes: int


class Listed(NamedTuple):
    name: str
    stat: Stat
    reparse_tag: int
    number: int


def create(path: str, rights: int) -> Message:
    """2.2.13. It shares everything, so that nobody is kept from saving, moving or deleting the file."""
    name = path.encode("utf-16-le", "surrogatepass")
    options = rights, 0, _SHARE_ALL, _OPEN_EXISTING, 0
    fixed = struct.pack("<H2xI16x5IHH8x", 57, _IMPERSONATION, *options, _HEADER + 56, len(name))
    return Message(5, fixed + (name or b"\0"))


def close(handle: bytes = JUST_OPENED, with_stat: bool = False) -> Message:
    """2.2.15"""
    return Message(6, struct.pack("<HH4x16s", 24, with_stat, handle))


def read(offset: int, length: int, handle: bytes = JUST_OPENED) -> Message:
    """2.2.19"""
    return Message(8, struct.pack("<HBxIQ16s17x", 49, _HEADER + 16, length, offset, handle), length)


def transceive(handle: bytes, request: bytes) -> Message:
    """2.2.31, with FSCTL_PIPE_TRANSCEIVE."""
    fixed = struct.pack("<H2xI16sII12xII4x", 57, 0x11C017, handle, _HEADER + 56, len(request), CREDIT, 1)
    return Message(11, fixed + request)


def query_directory(handle: bytes = JUST_OPENED) -> Message:
    """2.2.33"""
    fixed = struct.pack("<HB5x16sHHI", 33, _ID_FULL_DIRECTORY_INFORMATION, handle, _HEADER + 32, 2, CREDIT)
    return Message(14, fixed + "*".encode("utf-16-le"))


def _query_info(kind: int, information: int, parts: int = 0) -> Message:
    """2.2.37"""
    return Message(16, struct.pack("<HBBI8xI4x16sx", 41, kind, information, CREDIT, parts, JUST_OPENED))


QUERY_SECURITY = _query_info(3, 0, 0x7)  # the owner, the group and the access list
QUERY_REAL_NAME = _query_info(1, 48)  # FileNormalizedNameInformation
QUERY_FILE_SYSTEM, QUERY_VOLUME_ID = _query_info(2, 5), _query_info(2, 8)


def stat_of(reply: bytes) -> Stat:
    """Of a reply to `create` or `close`, which have these at the same place."""
    modified, changed, size, attributes = struct.unpack_from("<qq8xqI", reply, 24)
    return Stat(_nanoseconds(modified), _nanoseconds(changed), size, attributes)


def handle_of(reply: bytes) -> bytes:
    return reply[64:80]


def data_of(reply: bytes) -> bytes:
    """Of a reply to `read` or to a query. In the first, the offset's second byte is reserved and zero."""
    offset, length = struct.unpack_from("<HI", reply, 2)
    return reply[offset - _HEADER :][:length]


def output_of(reply: bytes) -> bytes:
    """Of a reply to `transceive`."""
    offset, length = struct.unpack_from("<II", reply, 32)
    return reply[offset - _HEADER :][:length]


def listed(reply: bytes) -> Iterator[Listed]:
    data, start, step = data_of(reply), 0, 1
    while step:
        step, modified, changed, size, attributes, length, tag, number = _LISTED.unpack_from(data, start)
        name = data[start + _LISTED.size : start + _LISTED.size + length].decode("utf-16-le", "surrogatepass")
        stat = Stat(_nanoseconds(modified), _nanoseconds(changed), size, attributes)
        yield Listed(name, stat, tag, number)
        start += step


def _nanoseconds(file_time: int) -> int:
    return (file_time - _FILE_TIME_OF_1970) * 100
