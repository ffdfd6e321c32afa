"""Vectors from an ONNX model, on the CPU."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pipes_core.errors import ConfigError, RejectedError, describe
from pipes_core.records.models import from_extra, load_tokenizer
from pipes_core.records.settings import ChunkSettings
from pipes_core.supervisor.machine import available_cores
from pipes_emitters.embeddings.enricher import Embeddings, Pooling
from pipes_emitters.embeddings.model_files import ModelFiles

# A CPU is fastest while a run's tensors stay in its cache.
_TOKENS_PER_RUN = 512
# Some models read many pages at once, but a passage that long is a poor answer.
_MOST_TOKENS_UNASKED = 512
_POOLED_OUTPUT = "sentence_embedding"
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_POOL: dict[Pooling, Callable[[NDArray[Any]], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0, dtype=np.float32),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "last": lambda tokens: tokens[-1],
}

_sessions: WeakValueDictionary[object, Any] = WeakValueDictionary()
"""By their files' digests, so that a job's outputs share one copy of the weights."""


class LocalModel:
    def __init__(self, settings: Embeddings) -> None:
        self._name, self._files = settings.model, ModelFiles(settings)
        self._tokenizer = load_tokenizer(str(self._files.tokenizer))
        query, document = settings.query_prefix, settings.document_prefix
        self.query_prefix = self._files.prefix("query") if query is None else query
        self.document_prefix = self._files.prefix("document", "passage") if document is None else document

    @property
    def identity(self) -> object:
        return self._files.digests, self._files.pooling

    @cached_property
    def dimensions(self) -> int:
        """Found by embedding one word, since a graph need not declare it."""
        return len(self._run([self._tokenizer.ids("docpipes")])[0])

    def fit_chunks(self, settings: ChunkSettings) -> ChunkSettings:
        tokens = settings.tokens or min(self._files.trained_length, _MOST_TOKENS_UNASKED)
        if tokens > self._files.longest:
            raise ConfigError(f"`tokens` is {tokens}, and the model {self._name} reads at most {self._files.longest}")
        if self.document_prefix:  # and one more, since the text's first word may then be split otherwise
            tokens -= self._tokenizer.count(self.document_prefix) + 1
        try:
            return replace(settings, tokens=tokens, tokenizer=settings.tokenizer or str(self._files.tokenizer))
        except ValueError as error:
            raise ConfigError(f"chunks for the model {self._name}: {error}") from None

    def embed(self, texts: Sequence[str]) -> Iterator[tuple[int, bytes]]:
        ids = [self._tokenizer.ids(text) or [0] for text in texts]
        if (length := max(map(len, ids), default=0)) > self._files.longest:  # to cut it would lose words unseen
            raise RejectedError(f"a text has {length} tokens, and the model reads at most {self._files.longest}")
        waiting = sorted(range(len(ids)), key=lambda index: -len(ids[index]))
        while waiting:
            count = max(1, _TOKENS_PER_RUN // len(ids[waiting[0]])) if "attention_mask" in self._inputs else 1
            batch, waiting = waiting[:count], waiting[count:]
            yield from zip(batch, map(np.ndarray.tobytes, self._run([ids[index] for index in batch])), strict=True)

    def _run(self, texts: list[list[int]]) -> NDArray[np.float32]:
        """The longest text comes first. The vectors have length 1."""
        places = np.arange(len(texts[0]))
        mask = places < np.array([[len(text)] for text in texts])
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(texts)
        given: dict[str, Any] = dict(zip(_INPUTS, (ids, mask, ids * 0, places * mask), strict=True))
        feed = {name: given[name].astype(kind) for name, kind in self._inputs.items()}
        (found,) = self._session.run([self._output], feed)
        if found.ndim == 3:
            found = [_POOL[self._files.pooling](row[: len(text)]) for row, text in zip(found, texts, strict=True)]
        vectors = np.asarray(found, np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12), np.float32)

    @cached_property
    def _inputs(self) -> dict[str, type]:
        inputs = {given.name: np.int32 if "int32" in given.type else np.int64 for given in self._session.get_inputs()}
        if unknown := inputs.keys() - _INPUTS:
            raise ConfigError(f"the model {self._name} takes `{min(unknown)}`; only {', '.join(_INPUTS)} can be given")
        return dict(inputs)

    @cached_property
    def _output(self) -> str:
        names: list[str] = [output.name for output in self._session.get_outputs()]
        if _POOLED_OUTPUT in names:
            return _POOLED_OUTPUT
        if self._files.has_more_layers or names[0] == "logits":
            raise ConfigError(f"the model {self._name} was not exported whole: it has no output `{_POOLED_OUTPUT}`")
        return names[0]

    @cached_property
    def _session(self) -> Any:
        if session := _sessions.get(self._files.digests):
            return session
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is on by default, and read at the import
        runtime = from_extra("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = available_cores()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # workers need the same cores
        try:
            session = runtime.InferenceSession(str(self._files.graph), options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base
            raise ConfigError(f"cannot load {self._files.graph}: {describe(error)}") from error
        return _sessions.setdefault(self._files.digests, session)
