"""What a detector or parser knows of the parse around it, and how it reports back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from io import BufferedReader
from typing import IO, Literal

from msgspec import Struct

from pipes_core.errors import describe
from pipes_core.media_types import MediaTypeRegistry, default_registry
from pipes_core.model.events import UNKNOWN_TYPE, Extra
from pipes_core.model.status import HARMLESS_REASONS, Reason
from pipes_core.parse_errors import LimitError, ProtectedError, is_out_of_memory, reason_for
from pipes_core.registry import Registration
from pipes_core.settings import ParseSettings, Wanted
from pipes_core.source import sequential_reader
from pipes_core.tracebacks import located, traceback_text
from pipes_core.units import format_size


@dataclass(slots=True)
class Budget:
    """The bytes that a root and all that it embeds may inflate to."""

    allowance: Callable[[], int]
    spent: int = 0
    exhausted: LimitError | None = None

    def spend(self, count: int) -> None:
        self.spent += count
        if self.spent > self.allowance():
            self.exhausted = LimitError(f"the document inflates past {format_size(self.allowance())}")
            raise self.exhausted


@dataclass(slots=True, kw_only=True)
class Context:
    """One for each document, embedded ones too."""

    settings: ParseSettings = field(default_factory=ParseSettings)
    media_types: MediaTypeRegistry = field(default_factory=default_registry)
    budget: Budget = field(default_factory=lambda: Budget(lambda: ParseSettings().limits.inflated))
    progress: Callable[[], None] = lambda: None
    """Call this during long work that yields nothing, or it will be taken for a hang. It is cheap."""
    media_type: str = UNKNOWN_TYPE
    will_parse: bool = False
    """Tells a detector that a parser follows, so that repairing a container is worth the work."""
    will_unpack: bool = False
    """Tells a parser that embedded documents are written out, so that making a file of a drawing is worth the work."""
    wanted: Wanted = "everything"
    """With `text`, metadata need not be made. It must still be checked for damage, which the status tells."""
    placement: Literal["root", "attached", "inline", "preview"] = "root"
    """How its parent holds it. See `Embedded`."""
    ocr_engines: Mapping[str, Registration] = field(default_factory=dict)
    begin_ocr: Callable[[], None] = lambda: None
    """Call this before each page or picture that OCR reads. A job counts them, and gives them time."""
    extra: Extra = field(default_factory=dict)
    """Values from code that cannot yield them, such as a detector. They are sent before the status."""
    reason: Reason | None = None
    message: str | None = None
    traceback: str | None = None
    is_protected: bool = False
    """A ProtectedError was reported."""
    lacks_pages: bool = False
    """OCR was wanted and did not read some pages, which makes `needs_ocr` a loss."""

    def report(self, reason: Reason, message: str) -> None:
        """Say that something is missing, and go on. The status carries the first loss."""
        if self.reason is None or (self.reason in HARMLESS_REASONS and reason not in HARMLESS_REASONS):
            self.reason, self.message = reason, message

    def report_error(self, error: BaseException, part: str | None = None) -> None:
        """Report an exception as a loss. A bug outranks an earlier loss, which would otherwise hide it."""
        reason, prefix = reason_for(error), f"{part}: " if part else ""
        self.is_protected |= isinstance(error, ProtectedError)
        if reason is not Reason.INTERNAL_ERROR:
            self.report(reason, prefix + describe(error))
        elif self.reason not in (Reason.INTERNAL_ERROR, Reason.FETCH_ERROR):
            self.reason, self.message, self.traceback = reason, prefix + located(error), traceback_text(error)

    def tolerating(self, part: str) -> "_Tolerating":
        """Turn a failure in one part of the document into a reported loss, and go on after the block."""
        return _Tolerating(self, part)

    def inflated(self, count: int) -> None:
        """Count bytes that a parser decompressed for its own use. The driver counts those of children."""
        self.budget.spend(count)
        self.progress()

    def metered(self, stream: IO[bytes]) -> BufferedReader:
        """`stream`, with every byte that is read counted as inflated."""
        read: Callable[[int], bytes] = getattr(stream, "read1", stream.read)

        def counted(count: int) -> bytes:
            data = read(count)
            self.inflated(len(data))
            return data

        return sequential_reader(counted, stream.close)


class _Tolerating(Struct, gc=False):
    """A generator would take four times as long, and parsers enter this for every shape."""

    context: Context
    part: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception) or self.context.budget.exhausted or is_out_of_memory(error):
            return False
        self.context.report_error(error, self.part)
        return True
