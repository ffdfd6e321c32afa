"""What the supervisor, the zygote and the workers say to each other, besides events."""

import socket
import sys
import time
from collections.abc import Sequence
from typing import Annotated, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from pipes_core.model.events import EmbeddedPath
from pipes_core.model.frames import LENGTH
from pipes_core.registry import Plugin, Registration
from pipes_core.settings import ParseSettings, Wanted

T = TypeVar("T")

OUT_OF_MEMORY_EXIT = 77
# Native code may abort, or report a parse error, when one large allocation fails well below the cap.
NEAR_MEMORY_CAP = 0.4
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
MEMORY_RLIMIT = "memory-rlimit"  # the sandbox layer by which the kernel itself holds the memory cap
ROOT_SPOOL = "input-"
MOST_REQUESTS = 64
PAGE_PICTURE = "docpipes:page-picture"  # the name of the extensions that answer a Drawing
WAKE_UP = b"."
RUN_SECONDS = 0.1  # the work in one turn at a shared container
# A turn ends early when its children prove slower than those before, so that the rest can be shared out.
LONGEST_TURN = 2 * RUN_SECONDS

_Count = Annotated[int, Meta(ge=0, le=1 << 60)]


class Boot(Struct, frozen=True):
    settings: ParseSettings
    parsers: dict[str, Plugin]
    detectors: list[Plugin]
    transforms: list[Plugin]
    ocr_engines: dict[str, Registration]
    scratch: str
    import_paths: list[str]
    readable_paths: list[str]


class Booted(Struct, frozen=True):
    error: str | None = None
    layers: dict[str, str | None] = {}
    """Each sandbox layer, with None if it is active and otherwise the reason why not."""


class Fork(Struct, frozen=True, tag=True):
    """Comes with the worker's control socket, its pipe for frames and its stderr. The reply is its process id."""


class Reap(Struct, frozen=True, tag=True):
    """Kill a worker and collect it. Until then its process id cannot be reused."""

    pid: int


class Reaped(Struct, frozen=True):
    exit_code: int
    """Negative for a signal."""
    peak_memory: int
    was_running: bool = False
    """It had not ended by itself, so the exit code is that of the zygote's own SIGKILL."""


class Drawing(Struct, frozen=True):
    """Draw this page of the PDF at this path. Only the documents around that PDF are parsed."""

    page: int
    embedded_path: EmbeddedPath = ()


class Request(Struct, frozen=True, omit_defaults=True):
    """A worker gets a list of these, each with its input's descriptor, and reads them in order."""

    name: str | None = None
    declared_type: str | None = None
    parse_as: str | None = None
    settings: ParseSettings | None = None
    unpack: bool = False
    resume_after: EmbeddedPath | None = None
    """The child that killed the last worker. The events up to that child's end are not sent again."""
    drawing: Drawing | None = None
    wanted: Wanted = "everything"
    share_after: float | None = None
    """Ask for turns at a container that has taken so many seconds. None where nobody could share the work."""
    side: Literal["children", "pages"] | None = None
    """Work only on runs of these, for another worker, in the document that is the parent of `resume_after`."""


class Question(Struct, frozen=True):
    """A main worker stands before the child `position` of a container, and waits for a Turn."""

    path: Annotated[tuple[_Count, ...], Meta(max_length=64)]
    position: _Count
    children_left: int = 0
    bytes_left: int = 0
    """With `children_left`, how much of the budgets a run that it skips may use."""
    children: _Count = 0
    microseconds: _Count = 0
    """How long it took for `children` since its last question."""
    is_of_pages: bool = False
    """`position` is a page. The Turn skips nothing, and comes with a file of side workers' results if there are any."""


class Report(Struct, frozen=True):
    """A side worker has ended its run, stands before the child `position`, and waits for a Turn."""

    position: _Count = 0
    children: _Count = 0
    """How many of the run's children count. Their frames are the first `size` bytes since the last Turn."""
    size: _Count = 0
    embedded: _Count = 0
    """The documents beneath those children."""
    inflated: _Count = 0
    walked: _Count = 0
    """What the containers themselves inflated meanwhile, and will again when the children are skipped."""
    microseconds: _Count = 0
    is_last: bool = False


class Turn(Struct, frozen=True):
    """Skip to the child `first`, charge the budgets for those skipped, and parse up to the child `end`."""

    first: int
    end: int
    embedded: int = 0
    inflated: int = 0


def microseconds_since(started: float) -> int:
    return int((time.monotonic() - started) * 1e6)


def packed(message: object) -> bytes:
    body = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(body)) + body


def as_line(message: Question | Report) -> bytes:
    """These share a socket with wake-ups, and so hold no dot: their numbers are whole."""
    return msgspec.json.encode(message) + b"\n"


def send(channel: socket.socket, message: object, descriptors: Sequence[int] = ()) -> None:
    data = packed(message)
    sent = socket.send_fds(channel, [data], descriptors) if descriptors else 0
    if sent < len(data):
        channel.sendall(data[sent:])


class Receiver(Generic[T]):
    """Reads a trusted peer, which sends one message and then waits for the reply."""

    def __init__(self, kind: type[T]) -> None:
        self._decode = msgspec.msgpack.Decoder(kind).decode

    def receive(self, channel: socket.socket) -> tuple[T, list[int]]:
        data, descriptors, _, _ = socket.recv_fds(channel, 1 << 16, MOST_REQUESTS)
        while len(data) < LENGTH.size or len(data) < LENGTH.size + LENGTH.unpack_from(data)[0]:
            more = channel.recv(1 << 16)
            if not more:
                raise EOFError
            data += more
        return self._decode(data[LENGTH.size :]), descriptors
