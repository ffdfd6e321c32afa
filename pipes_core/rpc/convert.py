"""The one conversion between the model and protobuf.

Both sides use the same names, so either way goes through plain dictionaries, and only the differences are spelt out:
enums are upper case, a block's own fields sit under its type, and unions become messages.
"""

from typing import Any, TypeVar

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from msgspec import Struct, to_builtins
from msgspec.structs import replace

from pipes_core.errors import ProtocolError
from pipes_core.model.blocks import BaseBlock, Block, Cell, Row, TableRows
from pipes_core.model.document import Document
from pipes_core.model.events import BlockEvent, DocumentEvent, Extra, ExtraEvent, StatusEvent, Value
from pipes_core.model.status import Status
from pipes_core.rpc.generated import document_pb2 as pb

Fields = dict[str, Any]
T = TypeVar("T")

# Protobuf cannot tell an empty value from a missing one, and the model requires these.
_REQUIRED: dict[type, Fields] = {pb.Span: {"start": 0}, pb.PageBox: {"page": 0}, pb.Extension: {"name": "", "data": ""}}
_VALUE_FIELDS = {str: "text", bool: "boolean", int: "integer", float: "number"}


class _Holder(Struct):
    """msgspec keeps the compiled schema of a Struct, and would compile a bare union on every call."""

    event: DocumentEvent


def event_to_proto(event: DocumentEvent) -> pb.DocumentEvent:
    return pb.DocumentEvent(**event_fields(event))


def event_fields(event: DocumentEvent) -> Fields:
    """For a message that holds events, which would copy those that are already built."""
    fields: Fields = {"embedded_path": event.embedded_path, "seq": event.seq}
    if type(event) is BlockEvent:
        fields["block"] = _block_fields(event.block)
    elif type(event) is ExtraEvent:
        fields["extra"] = _extra_fields(event.extra)
    elif type(event) is StatusEvent:
        fields["status"] = status_to_proto(event.status)
    else:
        fields = to_builtins(event)
        del fields["event"]
    return fields


def status_to_proto(status: Status) -> pb.Status:
    return pb.Status(**_with_enums(to_builtins(status), "code", "reason"))


def event_from_proto(message: pb.DocumentEvent) -> DocumentEvent:
    """Raises ProtocolError for what the model does not allow."""
    fields = {"event": message.WhichOneof("event"), "embedded_path": (), **_plain(message)}
    return _typed({"event": fields}, _Holder).event


def document_from_proto(message: pb.Document) -> Document:
    return _typed(_plain(message), Document)


def document_fields(document: Document) -> Fields:
    """For a message that holds a Document, which would copy one that is already built."""
    return {
        "id": document.id,
        "content_type": document.content_type,
        "origin": to_builtins(document.origin),
        "metadata": to_builtins(document.metadata),
        "extra": _extra_fields(document.extra),
        "blocks": [_block_fields(block) for block in document.blocks],
        "embedded": [document_fields(child) for child in document.embedded],
        "extensions": to_builtins(document.extensions),
        "status": status_to_proto(document.status),
    }


def _block_fields(block: Block) -> Fields:
    own: Fields = to_builtins(replace(block, rows=[]) if type(block) is TableRows else block)
    fields = {name: own.pop(name) for name in BaseBlock.__struct_fields__ if name in own}
    if type(block) is TableRows:
        own["rows"] = [_row_fields(row) for row in block.rows]
    fields[own.pop("type")] = _with_span_enums(own)
    return _with_enums(fields, "role")


def _row_fields(row: Row) -> Fields:
    cells = [{"column": column, **to_builtins(cell)} for column, cell in enumerate(row) if type(cell) is Cell]
    if not cells:
        return {"texts": row}
    texts = list(row)
    for cell in cells:
        texts[cell["column"]] = _with_span_enums(cell).pop("text")
    return {"texts": texts, "cells": cells}


def _extra_fields(extra: Extra) -> Fields:
    return {"entries": [{"key": key, "values": list(map(_value_fields, values))} for key, values in extra.items()]}


def _value_fields(value: Value) -> Fields:
    return {"large_integer" if type(value) is int and value >= 1 << 63 else _VALUE_FIELDS[type(value)]: value}


def _with_span_enums(holder: Fields) -> Fields:
    for span in holder.get("spans", ()):
        _with_enums(span, "kind")
    return holder


def _with_enums(fields: Fields, *names: str) -> Fields:
    for name in names:
        if name in fields:
            fields[name] = fields[name].upper()
    return fields


def _typed(fields: Fields, kind: type[T]) -> T:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise ProtocolError(f"a message does not fit the model ({error})") from error


def _plain(message: Message) -> Any:
    """The message as `to_builtins` would give its counterpart in the model."""
    fields = {field.name: _plain_field(field, value) for field, value in message.ListFields()}
    if isinstance(message, pb.Block):
        kind = message.WhichOneof("type") or ""
        own = fields.pop(kind, {})
        return {"type": kind, "text": "", "html": "", "rows": [], **fields, **own}
    if isinstance(message, pb.Value):
        return next(iter(fields.values()), None)
    if isinstance(message, pb.Extra):
        extra: Extra = {}
        for entry in fields.get("entries", ()):
            extra.setdefault(entry.get("key", ""), []).extend(entry.get("values", ()))
        return extra
    if isinstance(message, pb.Row):
        row = fields.get("texts", [])
        for cell in fields.get("cells", ()):
            if (column := cell.get("column", 0)) >= len(row):
                raise ProtocolError(f"a cell stands in column {column} of a row of {len(row)}")
            row[column] = {"text": row[column], **cell}
        return row
    return _REQUIRED.get(type(message), {}) | fields


def _plain_field(field: FieldDescriptor, value: Any) -> Any:
    if field.message_type:
        if field.name == "embedded_reasons":  # the only map
            return dict(sorted(value.items()))
        return list(map(_plain, value)) if field.is_repeated else _plain(value)
    if field.enum_type:
        known = field.enum_type.values_by_number.get(value)
        return known.name.lower() if known else value
    return list(value) if field.is_repeated else value
