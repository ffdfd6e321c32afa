"""JSON: the Document as one object, or its events one to a line."""

from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

import msgspec

from pipes_core.model.document import fold
from pipes_core.model.events import BlockEvent, DocumentEvent, EnvelopeEvent

_HELD_IN_MEMORY = 4 << 20
_PIECE = 1 << 18


def render_events(events: Iterable[DocumentEvent]) -> Iterator[str]:
    for event in events:
        yield _encode(event) + "\n"


def render_json(events: Iterable[DocumentEvent]) -> Iterator[str]:
    stream = iter(events)
    for envelope in stream:
        yield from _document(envelope, stream)
        yield "\n"


def _document(envelope: DocumentEvent, stream: Iterator[DocumentEvent]) -> Iterator[str]:
    """Fold all but the blocks and children, which may be huge and wait as text in temporary files."""
    arrays: dict[str, SpooledTemporaryFile[str]] = {}

    def append(name: str, pieces: Iterable[str]) -> None:
        if name in arrays:
            arrays[name].write(",")
        else:
            arrays[name] = SpooledTemporaryFile(_HELD_IN_MEMORY, "w+", encoding="utf-8", newline="")  # noqa: SIM115
        for piece in pieces:
            arrays[name].write(piece)

    def own_facts() -> Iterator[DocumentEvent]:
        yield envelope
        for event in stream:
            if type(event) is BlockEvent:
                append("blocks", (_encode(event.block),))
            elif type(event) is EnvelopeEvent:
                append("embedded", _document(event, stream))
            else:
                yield event

    try:
        fields = msgspec.to_builtins(fold(own_facts()))
        last_fields = {name: fields.pop(name) for name in ("extensions", "status") if name in fields}
        yield _encode(fields)[:-1]
        for name, items in sorted(arrays.items()):
            yield f',"{name}":['
            items.seek(0)
            while piece := items.read(_PIECE):
                yield piece
            yield "]"
        yield "," + _encode(last_fields)[1:]
    finally:
        for items in arrays.values():
            items.close()


def _encode(value: object) -> str:
    return msgspec.json.encode(value).decode()
