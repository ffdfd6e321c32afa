# ruff: noqa
# fmt: off
# mypy: ignore-errors
from pipes_core.rpc.generated import document_pb2 as _document_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ParseOptions(_message.Message):
    __slots__ = ("content_type", "passwords", "limits", "detect_only", "ocr", "omit")
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CONTENT_TYPE_FIELD_NUMBER: _ClassVar[int]
    PASSWORDS_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    DETECT_ONLY_FIELD_NUMBER: _ClassVar[int]
    OCR_FIELD_NUMBER: _ClassVar[int]
    OMIT_FIELD_NUMBER: _ClassVar[int]
    content_type: str
    passwords: _containers.RepeatedScalarFieldContainer[str]
    limits: _containers.ScalarMap[str, str]
    detect_only: bool
    ocr: str
    omit: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, content_type: _Optional[str] = ..., passwords: _Optional[_Iterable[str]] = ..., limits: _Optional[_Mapping[str, str]] = ..., detect_only: _Optional[bool] = ..., ocr: _Optional[str] = ..., omit: _Optional[_Iterable[str]] = ...) -> None: ...

class FetchAndParseRequest(_message.Message):
    __slots__ = ("fetcher_id", "fetch_key", "options")
    FETCHER_ID_FIELD_NUMBER: _ClassVar[int]
    FETCH_KEY_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    fetcher_id: str
    fetch_key: str
    options: ParseOptions
    def __init__(self, fetcher_id: _Optional[str] = ..., fetch_key: _Optional[str] = ..., options: _Optional[_Union[ParseOptions, _Mapping]] = ...) -> None: ...

class Destination(_message.Message):
    __slots__ = ("emitter_id", "emit_key")
    EMITTER_ID_FIELD_NUMBER: _ClassVar[int]
    EMIT_KEY_FIELD_NUMBER: _ClassVar[int]
    emitter_id: str
    emit_key: str
    def __init__(self, emitter_id: _Optional[str] = ..., emit_key: _Optional[str] = ...) -> None: ...

class FetchAndEmitRequest(_message.Message):
    __slots__ = ("fetcher_id", "fetch_key", "options", "destination")
    FETCHER_ID_FIELD_NUMBER: _ClassVar[int]
    FETCH_KEY_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    fetcher_id: str
    fetch_key: str
    options: ParseOptions
    destination: Destination
    def __init__(self, fetcher_id: _Optional[str] = ..., fetch_key: _Optional[str] = ..., options: _Optional[_Union[ParseOptions, _Mapping]] = ..., destination: _Optional[_Union[Destination, _Mapping]] = ...) -> None: ...

class ParseRequest(_message.Message):
    __slots__ = ("data", "name", "options", "destination")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    name: str
    options: ParseOptions
    destination: Destination
    def __init__(self, data: _Optional[bytes] = ..., name: _Optional[str] = ..., options: _Optional[_Union[ParseOptions, _Mapping]] = ..., destination: _Optional[_Union[Destination, _Mapping]] = ...) -> None: ...

class EventGroup(_message.Message):
    __slots__ = ("events",)
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[_document_pb2.DocumentEvent]
    def __init__(self, events: _Optional[_Iterable[_Union[_document_pb2.DocumentEvent, _Mapping]]] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("emit_key", "emitted", "content_type", "status")
    EMIT_KEY_FIELD_NUMBER: _ClassVar[int]
    EMITTED_FIELD_NUMBER: _ClassVar[int]
    CONTENT_TYPE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    emit_key: str
    emitted: bool
    content_type: str
    status: _document_pb2.Status
    def __init__(self, emit_key: _Optional[str] = ..., emitted: _Optional[bool] = ..., content_type: _Optional[str] = ..., status: _Optional[_Union[_document_pb2.Status, _Mapping]] = ...) -> None: ...

class BatchRequest(_message.Message):
    __slots__ = ("request_id", "fetcher_id", "fetch_key", "options", "destination", "max_reply_bytes")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    FETCHER_ID_FIELD_NUMBER: _ClassVar[int]
    FETCH_KEY_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    MAX_REPLY_BYTES_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    fetcher_id: str
    fetch_key: str
    options: ParseOptions
    destination: Destination
    max_reply_bytes: int
    def __init__(self, request_id: _Optional[str] = ..., fetcher_id: _Optional[str] = ..., fetch_key: _Optional[str] = ..., options: _Optional[_Union[ParseOptions, _Mapping]] = ..., destination: _Optional[_Union[Destination, _Mapping]] = ..., max_reply_bytes: _Optional[int] = ...) -> None: ...

class BatchReply(_message.Message):
    __slots__ = ("request_id", "document", "receipt", "refusal", "skipped")
    class Refusal(_message.Message):
        __slots__ = ("code", "message")
        CODE_FIELD_NUMBER: _ClassVar[int]
        MESSAGE_FIELD_NUMBER: _ClassVar[int]
        code: str
        message: str
        def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    document: _document_pb2.Document
    receipt: Receipt
    refusal: BatchReply.Refusal
    skipped: Entry
    def __init__(self, request_id: _Optional[str] = ..., document: _Optional[_Union[_document_pb2.Document, _Mapping]] = ..., receipt: _Optional[_Union[Receipt, _Mapping]] = ..., refusal: _Optional[_Union[BatchReply.Refusal, _Mapping]] = ..., skipped: _Optional[_Union[Entry, _Mapping]] = ...) -> None: ...

class ListEntriesRequest(_message.Message):
    __slots__ = ("iterator_id",)
    ITERATOR_ID_FIELD_NUMBER: _ClassVar[int]
    iterator_id: str
    def __init__(self, iterator_id: _Optional[str] = ...) -> None: ...

class Entry(_message.Message):
    __slots__ = ("key", "uri", "version", "size", "problem", "message")
    KEY_FIELD_NUMBER: _ClassVar[int]
    URI_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    key: str
    uri: str
    version: str
    size: int
    problem: str
    message: str
    def __init__(self, key: _Optional[str] = ..., uri: _Optional[str] = ..., version: _Optional[str] = ..., size: _Optional[int] = ..., problem: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class RunIteratorRequest(_message.Message):
    __slots__ = ("iterator_id", "emitter_id", "options", "max_reply_bytes")
    ITERATOR_ID_FIELD_NUMBER: _ClassVar[int]
    EMITTER_ID_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_REPLY_BYTES_FIELD_NUMBER: _ClassVar[int]
    iterator_id: str
    emitter_id: str
    options: ParseOptions
    max_reply_bytes: int
    def __init__(self, iterator_id: _Optional[str] = ..., emitter_id: _Optional[str] = ..., options: _Optional[_Union[ParseOptions, _Mapping]] = ..., max_reply_bytes: _Optional[int] = ...) -> None: ...

class Component(_message.Message):
    __slots__ = ("kind", "id", "type", "schema_json", "settings_json", "saved")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[Component.Kind]
        FETCHER: _ClassVar[Component.Kind]
        EMITTER: _ClassVar[Component.Kind]
        ITERATOR: _ClassVar[Component.Kind]
    KIND_UNSPECIFIED: Component.Kind
    FETCHER: Component.Kind
    EMITTER: Component.Kind
    ITERATOR: Component.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_JSON_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_JSON_FIELD_NUMBER: _ClassVar[int]
    SAVED_FIELD_NUMBER: _ClassVar[int]
    kind: Component.Kind
    id: str
    type: str
    schema_json: str
    settings_json: str
    saved: bool
    def __init__(self, kind: _Optional[_Union[Component.Kind, str]] = ..., id: _Optional[str] = ..., type: _Optional[str] = ..., schema_json: _Optional[str] = ..., settings_json: _Optional[str] = ..., saved: _Optional[bool] = ...) -> None: ...

class ListComponentsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListComponentsReply(_message.Message):
    __slots__ = ("components",)
    COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    components: _containers.RepeatedCompositeFieldContainer[Component]
    def __init__(self, components: _Optional[_Iterable[_Union[Component, _Mapping]]] = ...) -> None: ...

class SaveComponentRequest(_message.Message):
    __slots__ = ("kind", "id", "settings_json")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_JSON_FIELD_NUMBER: _ClassVar[int]
    kind: Component.Kind
    id: str
    settings_json: str
    def __init__(self, kind: _Optional[_Union[Component.Kind, str]] = ..., id: _Optional[str] = ..., settings_json: _Optional[str] = ...) -> None: ...

class DeleteComponentRequest(_message.Message):
    __slots__ = ("kind", "id")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    kind: Component.Kind
    id: str
    def __init__(self, kind: _Optional[_Union[Component.Kind, str]] = ..., id: _Optional[str] = ...) -> None: ...

class DeleteComponentReply(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
