"""The .proto files and the model say the same."""

from enum import Enum
from typing import get_args

import pytest
from hypothesis import given

from pipes_core.errors import ProtocolError
from pipes_core.model import blocks, events, status
from pipes_core.model.document import Document, fold
from pipes_core.model.validator import Validator
from pipes_core.rpc import generate
from pipes_core.rpc.convert import document_fields, document_from_proto, event_from_proto, event_to_proto
from pipes_core.rpc.generated import document_pb2 as pb
from tests.core.strategies import streams

PLACE = set(blocks.BaseBlock.__struct_fields__)


def fields(message):
    return set(message.DESCRIPTOR.fields_by_name)


def oneof(message, name):
    return {field.name: field for field in message.DESCRIPTOR.oneofs_by_name[name].fields}


def through_the_wire(event):
    return event_from_proto(pb.DocumentEvent.FromString(event_to_proto(event).SerializeToString()))


def test_the_generated_code_is_that_of_the_proto_files():
    def descriptors(text):  # the rest changes with the generator's version
        return [line for line in text.splitlines() if "AddSerializedFile" in line]

    for name, text in generate.generated_files().items():
        assert descriptors((generate.HERE / "generated" / name).read_text()) == descriptors(text)


@pytest.mark.parametrize(
    "kind",
    [
        Document,
        events.Envelope,
        events.Origin,
        events.Metadata,
        events.Extension,
        status.Status,
        status.SpoolCounters,
        blocks.Span,
    ],
)
def test_messages_have_the_models_fields(kind):
    assert fields(getattr(pb, kind.__name__)) == set(kind.__struct_fields__)


def test_blocks_have_the_models_fields():
    types = oneof(pb.Block, "type")
    assert {tag: set(field.message_type.fields_by_name) for tag, field in types.items()} == {
        kind.__struct_config__.tag: set(kind.__struct_fields__) - PLACE for kind in get_args(blocks.Block)
    }
    assert fields(pb.Block) - set(types) == PLACE
    assert fields(pb.Cell) - {"column"} == set(blocks.Cell.__struct_fields__) - {"text"}


def test_events_have_the_models_fields_under_fixed_numbers():
    kinds = oneof(pb.DocumentEvent, "event")
    assert {name: field.number for name, field in kinds.items()} == {
        "envelope": 1, "block": 2, "metadata": 3, "extra": 4, "extension": 5, "status": 6,
    }  # fmt: skip
    assert set(kinds) == {kind.__struct_config__.tag for kind in get_args(events.DocumentEvent)}
    assert fields(pb.DocumentEvent) - set(kinds) == set(events.BaseEvent.__struct_fields__)


@pytest.mark.parametrize(
    ("enum", "choices"),
    [
        (pb.Status.Code, status.StatusCode),
        (pb.Status.Reason, status.Reason),
        (pb.Block.Role, blocks.Role),
        (pb.Span.Kind, blocks.SpanKind),
    ],
)
def test_enums_have_the_models_choices(enum, choices):
    names = choices if isinstance(choices, type) and issubclass(choices, Enum) else get_args(choices)
    assert {name.lower() for name, number in enum.items() if number} == set(names)


@given(streams())
def test_events_and_documents_come_back_as_they_went(stream):
    stream = list(map(Validator(events.Origin("file:///a", "a")).accept, stream))
    assert list(map(through_the_wire, stream)) == stream
    document = fold(stream)
    data = pb.Document(**document_fields(document)).SerializeToString()
    assert document_from_proto(pb.Document.FromString(data)) == document


def test_empty_zero_and_extreme_values_keep_their_type():
    for event in (
        events.ExtraEvent({"z": ["", 0, False, 0.0, 1, True, -(2**63), 2**64 - 1], "": []}, embedded_path=(0,)),
        events.MetadataEvent(events.Metadata(title="", page_count=0, duration=0.0), embedded_path=(), seq=0),
        events.MetadataEvent(events.Metadata(), embedded_path=()),
        events.ExtraEvent({}, embedded_path=()),
        events.BlockEvent(blocks.Image("", target="", sheet=""), embedded_path=()),
        events.BlockEvent(blocks.TableRows([[], [blocks.Cell("", colspan=2), ""]]), embedded_path=()),
        events.StatusEvent(status.Status(status.StatusCode.SUCCESS, spool=status.SpoolCounters()), embedded_path=()),
    ):
        assert repr(through_the_wire(event)) == repr(event)


@pytest.mark.parametrize(
    "event",
    [
        {},
        {"block": {}},
        {"block": {"heading": {"level": 7}}},
        {"block": {"rule": {}, "role": 99}},
        {"block": {"table_rows": {"rows": [{"cells": [{"column": 0}]}]}}},
        {"extra": {"entries": [{"key": "k", "values": [{}]}]}},
        {"status": {}},
    ],
)
def test_what_the_model_forbids_is_refused(event):
    with pytest.raises(ProtocolError):
        event_from_proto(pb.DocumentEvent(**event))
