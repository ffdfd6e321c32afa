"""Turns the frames that workers send for one document into its events, within the contract and the budgets."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pipes_core.errors import ProtocolError
from pipes_core.model.events import (
    BlockEvent,
    DocumentEvent,
    EmbeddedPath,
    EnvelopeEvent,
    ExtraEvent,
    Origin,
    StatusEvent,
)
from pipes_core.model.frames import Content, Frame, Progress
from pipes_core.model.status import Reason, Status, failure
from pipes_core.model.validator import Validator
from pipes_core.settings import Limits
from pipes_core.supervisor.transport import Transport
from pipes_core.units import format_size

# Frames wrap their text in a few dozen bytes, so an honest worker can send more than it inflates.
_FRAMING_ALLOWANCE = 2


class Stop(NamedTuple):
    """Why a worker was stopped, and whether the root ends too or only the document being read."""

    status: Status
    ends_root: bool = False


class FrameChecker:
    """One for each root. After a restart, the fresh worker gets the same validator and what is left of the budgets."""

    def __init__(
        self,
        transport: Transport,
        limits: Limits,
        in_memory: bool = False,
        unpack: Callable[[EmbeddedPath, bytes], None] | None = None,
        hand_over: Callable[[Content], None] | None = None,
    ) -> None:
        self._transport = transport
        self._limits = limits
        self._in_memory = in_memory
        self._unpack = unpack
        self._hand_over = hand_over
        self._received = self._handed_over = 0
        self.ocr_pages = 0
        """The pages and pictures on which OCR has started."""
        self.origin = Origin(transport.source.uri, transport.source.readable_name)
        self.validator = Validator(self.origin)

    @property
    def inflation_budget(self) -> int:
        return self._limits.inflation_budget(self._transport.size)

    def accept(self, frames: Iterable[Frame], size: int, events: list[DocumentEvent]) -> Stop | None:
        """Check the frames, which took `size` bytes, and add their events to `events`."""
        self._received += size
        validator = self.validator
        try:
            for frame in frames:
                if type(frame) is BlockEvent:
                    events.append(validator.accept(frame))
                elif isinstance(frame, Content):
                    self._pass_on(frame)
                elif isinstance(frame, Progress):
                    self.ocr_pages += frame.begins_ocr
                else:
                    if type(frame) is StatusEvent and not frame.embedded_path and (why := self._transport.error):
                        frame.status = failure(Reason.FETCH_ERROR, why)
                    events.append(validator.accept(frame))
                    if type(frame) is EnvelopeEvent and (stop := self._opened(frame.embedded_path, events)):
                        return stop
        except ProtocolError as error:
            return violation(str(error))
        return None if self.validator.finished else self._overflow()

    def _opened(self, path: EmbeddedPath, events: list[DocumentEvent]) -> Stop | None:
        if not path:
            if extra := self._transport.source.extra:
                events.append(self.validator.accept(ExtraEvent(extra, embedded_path=())))
        elif len(path) > self._limits.embedded_depth + 1:
            return _limit(f"documents nest more than {self._limits.embedded_depth} deep")
        elif self.validator.embedded_count > self._limits.embedded_count:
            return _limit(f"the document embeds more than {self._limits.embedded_count:,} others")
        return None

    def _overflow(self) -> Stop | None:
        if self._in_memory and self._received > (most := self._limits.document):
            return _limit(f"the document is too large to hold in memory ({format_size(most)}); stream it")
        if self._received > (budget := self.inflation_budget) * _FRAMING_ALLOWANCE:
            return _limit(f"the document inflates past {format_size(budget)}")
        return None

    def _pass_on(self, frame: Content) -> None:
        is_due = frame.embedded_path == self.validator.announced
        if is_due and not frame.parsers and frame.embedded_path and self._unpack:
            self._unpack(frame.embedded_path, frame.data)
        elif is_due and frame.parsers and self._hand_over:
            # Bytes for external parsers are no part of the Document, so they have a budget of their own.
            self._received -= len(frame.data)
            self._handed_over += len(frame.data)
            if self._handed_over > 2 * (self._transport.size + self.inflation_budget):
                raise ProtocolError("more bytes came than the document can hold")
            self._hand_over(frame)
        else:
            raise ProtocolError("bytes came that nobody asked for")


def violation(message: str) -> Stop:
    return Stop(failure(Reason.PROTOCOL_ERROR, f"the worker broke the event contract: {message}"))


def _limit(message: str) -> Stop:
    return Stop(failure(Reason.LIMIT, message), ends_root=True)
