"""Keeps each event within what a gRPC client accepts."""

from collections.abc import Callable, Iterable, Iterator
from typing import cast

from msgspec import msgpack

from docpipes.server.grpc.calls import MESSAGE_LIMIT
from docpipes.server.refusals import TooLargeError
from pipes_core.model.events import DocumentEvent
from pipes_core.parse_errors import LimitError
from pipes_core.rpc.convert import event_fields, event_to_proto
from pipes_core.rpc.generated.pipes_pb2 import EventGroup
from pipes_core.splitting import halves

# A small number takes one byte in a frame, and up to five in a message.
_SURELY_FITS = MESSAGE_LIMIT // 8
_ROOM_FOR_SEQ = 16  # and for an EventGroup around it

Encode = Callable[[list[DocumentEvent]], list[bytes]]


def split_to_fit(batches: Iterable[list[DocumentEvent]]) -> Iterator[list[DocumentEvent]]:
    """A Document is folded from these too, so that it stays equal to the fold of the stream."""
    added = 0
    for batch in batches:
        if not added and len(msgpack.encode(batch)) <= _SURELY_FITS:
            yield batch
            continue
        first = (batch[0].seq or 0) + added
        pieces = [piece for event in batch for piece in _pieces(event)]
        added += len(pieces) - len(batch)
        for seq, piece in enumerate(pieces, first):
            piece.seq = seq
        yield pieces


def one_by_one(events: list[DocumentEvent]) -> list[bytes]:
    return [event_to_proto(event).SerializeToString() for event in events]


def in_groups(events: list[DocumentEvent]) -> list[bytes]:
    """As few EventGroups as fit, for events that each fit."""
    message = EventGroup(events=list(map(event_fields, events))).SerializeToString()
    if len(message) <= MESSAGE_LIMIT or len(events) == 1:
        return [message]
    return in_groups(events[: len(events) // 2]) + in_groups(events[len(events) // 2 :])


def _pieces(event: DocumentEvent) -> list[DocumentEvent]:
    if len(msgpack.encode(event)) <= _SURELY_FITS or event_to_proto(event).ByteSize() <= MESSAGE_LIMIT - _ROOM_FOR_SEQ:
        return [event]
    try:
        return [piece for half in halves(event) for piece in _pieces(cast("DocumentEvent", half))]
    except LimitError as error:
        raise TooLargeError("an event that cannot be split does not fit in a gRPC message") from error
