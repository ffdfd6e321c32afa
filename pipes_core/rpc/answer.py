"""Turns an external parser's messages into events of the document that it was asked about."""

from collections.abc import Iterator

import msgspec
from google.protobuf.message import DecodeError
from msgspec.structs import replace

from pipes_core.errors import ProtocolError
from pipes_core.model.blocks import EmbeddedReference
from pipes_core.model.events import (
    BlockEvent,
    DocumentEvent,
    EmbeddedPath,
    EnvelopeEvent,
    Extension,
    ExtensionEvent,
    Origin,
    StatusEvent,
)
from pipes_core.model.status import Reason, Status, failure
from pipes_core.model.validator import Validator
from pipes_core.parse_errors import LimitError
from pipes_core.rpc.client import Exchange
from pipes_core.rpc.convert import event_from_proto
from pipes_core.rpc.generated import document_pb2
from pipes_core.settings import Limits

# A service may not give these reasons: a job would then keep no output, or skip the file.
_OUR_REASONS = (Reason.FETCH_ERROR, Reason.EMIT_ERROR, Reason.EXCLUDED_TYPE)


class Answer:
    """One service's answer. It has its own validator, so that an invalid event ends this answer and not the parse."""

    def __init__(self, name: str, exchange: Exchange, path: EmbeddedPath, replaces: bool, limits: Limits) -> None:
        """`limits.embedded_count` is how many more documents the root may embed."""
        self.name = name
        self.exchange = exchange
        self._path = path
        self.replaces = replaces
        self._limits = limits
        self._validator = Validator(Origin())
        self.status: Status | None = None
        """Set when the answer has ended, however it did."""

    def arrived(self) -> Iterator[DocumentEvent]:
        """What has come since the last call. It never waits."""
        while self.status is None:
            was_over = self.exchange.is_over
            try:
                if messages := self.exchange.answer.take():
                    yield from self._placed([self._checked(message) for message in messages])
                elif was_over:
                    yield from self.end(self.exchange.ending or _contract_broken("the stream ended before its status"))
                else:
                    return
            except ProtocolError as error:
                yield from self.end(_contract_broken(str(error)))
            except LimitError as error:
                yield from self.end(failure(Reason.LIMIT, str(error)))

    def end(self, status: Status) -> Iterator[DocumentEvent]:
        closing = self._validator.close(status)
        yield from self._placed(closing) if self.replaces else ()
        self.status = status
        self.exchange.close()

    def _checked(self, message: bytes) -> DocumentEvent:
        try:
            event = event_from_proto(document_pb2.DocumentEvent.FromString(message))
            if type(event) is ExtensionEvent:
                msgspec.json.decode(event.extension.data)
        except DecodeError as error:
            raise ProtocolError("a message is not a DocumentEvent") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise ProtocolError("an extension's data is not JSON") from error
        if type(event) is StatusEvent:
            if event.status.reason in _OUR_REASONS:
                raise ProtocolError(f"a parser cannot give the reason {event.status.reason}")
            event.status = replace(event.status, spool=None, stderr=None)
        elif type(event) is BlockEvent and type(event.block) is EmbeddedReference and self.replaces:
            if len(self._path) + len(event.embedded_path) >= self._limits.embedded_depth:
                raise LimitError(f"documents nest more than {self._limits.embedded_depth} deep")
            if self._validator.embedded_count >= self._limits.embedded_count:
                raise LimitError("the document embeds too many others")
        return self._validator.accept(event)

    def _placed(self, events: list[DocumentEvent]) -> Iterator[DocumentEvent]:
        """Moves events to the document's path, and drops the service's envelope and status for that document."""
        for event in events:
            if type(event) is StatusEvent and not event.embedded_path:
                self.status = event.status
                self.exchange.close()
            elif type(event) is EnvelopeEvent and not event.embedded_path:
                continue
            elif self.replaces:
                event.embedded_path = (*self._path, *event.embedded_path)
                yield event
            else:
                yield ExtensionEvent(self._extension(event), embedded_path=self._path)

    def _extension(self, event: DocumentEvent) -> Extension:
        """The name starts with the parser's, so that one parser cannot pose as another."""
        if type(event) is ExtensionEvent and not event.embedded_path:
            extension = Extension(f"{self.name}/{event.extension.name}", event.extension.data)
        else:
            extension = Extension(self.name, msgspec.json.encode(replace(event, seq=None)).decode())
        if len(msgspec.msgpack.encode(ExtensionEvent(extension, embedded_path=self._path))) > self._limits.frame:
            raise LimitError("one of its results does not fit in a frame")
        return extension


def _contract_broken(message: str) -> Status:
    return failure(Reason.PROTOCOL_ERROR, f"it broke the event contract: {message}")
