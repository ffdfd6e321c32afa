"""Imports nothing heavy, since every job's settings name this class."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Protocol

from msgspec import Meta

from pipes_core.connectors.base import fingerprint
from pipes_core.records.enrichers import Enricher
from pipes_core.records.fields import FieldType, Record, RecordKind, Vector
from pipes_core.records.settings import ChunkSettings, ModelName
from pipes_core.settings import Secret

if TYPE_CHECKING:
    from pipes_core.records.cache import ResultCache

VECTOR = "vector"
Pooling = Literal["mean", "cls", "max", "last"]


class Model(Protocol):
    query_prefix: str
    document_prefix: str

    @property
    def dimensions(self) -> int: ...

    @property
    def identity(self) -> object:
        """It differs between two models whose vectors cannot be compared."""

    def fit_chunks(self, settings: ChunkSettings) -> ChunkSettings: ...

    def embed(self, texts: Sequence[str]) -> Iterator[tuple[int, bytes]]:
        """Each text's index and its vector as 32-bit floats, in any order."""


class Embeddings(Enricher, kw_only=True):
    model: ModelName
    """An ONNX model's name on the Hugging Face Hub, or its folder. With `url`, the name that the service knows."""
    file: str | None = None
    """Which of a local model's ONNX files to run: `onnx/model.onnx` or `model.onnx` unless told."""
    pooling: Pooling | None = None
    """How a local model's vectors for tokens become one. Unset, its own files tell."""
    query_prefix: str | None = None
    """Put before each question, for models that were trained so. Unset, a local model's own files tell."""
    document_prefix: str | None = None
    """The same, before each chunk."""
    url: Secret | None = None
    """The address of an OpenAI-compatible service, such as `https://api.openai.com/v1`."""
    api_key: Secret | None = None
    """Sent to it as a bearer token."""
    dimensions: Annotated[int, Meta(ge=1)] | None = None
    """Ask the service for shorter vectors, if its model can give them."""
    texts_per_request: Annotated[int, Meta(ge=1, le=2048)] = 128
    """At most. A request that the service refuses is halved."""
    attempts: Annotated[int, Meta(ge=1)] = 8
    """Tries while the service is away or busy, with exponential backoff between them."""

    batch_size: ClassVar[int] = 512  # the more there are to sort by length, the less a local model pads

    def __post_init__(self) -> None:
        self._cache: ResultCache | None = None
        if not self.model.strip():
            raise ValueError("`model` is empty")
        for name in ("file", "pooling") if self.url else ("api_key", "dimensions"):
            if getattr(self, name):
                raise ValueError(
                    f"`{name}` is for {'a local model, not' if self.url else 'a service, and needs'} `url`"
                )
        if self.url and not re.fullmatch(r"(?i)https?://[^\s/@?#]+([/?][!-~]*)?", self.url.strip()):
            raise ValueError("`url` must be like https://api.openai.com/v1, with any secret in `api_key`")
        if self.api_key and not re.fullmatch(r"[!-~]+", self.api_key.strip()):
            raise ValueError("`api_key` must be visible ASCII characters, with no spaces")

    @cached_property
    def _model(self) -> Model:
        if self.url:
            from pipes_emitters.embeddings.service import RemoteModel

            return RemoteModel(self)
        from pipes_core.records.models import from_extra

        model: Model = from_extra("pipes_emitters.embeddings.local:LocalModel")(self)
        return model

    def output_settings(self) -> object:
        return self._model.identity, self._model.document_prefix

    def fields(self, kind: RecordKind) -> Mapping[str, FieldType]:
        return {VECTOR: Vector(self._model.dimensions)} if kind == "chunks" else {}

    def fit_chunks(self, settings: ChunkSettings) -> ChunkSettings:
        return self._model.fit_chunks(settings)

    def use_cache(self, cache: "ResultCache") -> None:
        self._cache = cache

    def enrich(self, kind: RecordKind, records: Sequence[Record]) -> list[Mapping[str, Any]]:
        from pipes_core.records.chunks import in_context

        texts = [self._model.document_prefix + in_context(record["context"], record["text"]) for record in records]
        model = fingerprint(self._model.identity).encode()
        hashes = [blake2b(text.encode(), digest_size=16, key=model).digest() for text in texts]
        vectors = self._cache.find(set(hashes)) if self._cache else {}
        new = list({name: text for name, text in zip(hashes, texts, strict=True) if name not in vectors}.items())
        try:
            for index, vector in self._model.embed([text for _, text in new]):
                vectors[new[index][0]] = vector
        finally:  # what was paid for before a failure is not paid for again
            if self._cache:
                pairs = zip(records, hashes, strict=True)
                self._cache.keep((record["key"], name, vectors[name]) for record, name in pairs if name in vectors)
        return [{VECTOR: array("f", vectors[name])} for name in hashes]

    def question_vector(self, question: str) -> list[float]:
        ((_, vector),) = self._model.embed([self._model.query_prefix + question])
        return array("f", vector).tolist()

    def close(self) -> None:
        vars(self).pop("_model", None)
