"""Vectors from a service with OpenAI's embeddings API."""

import ssl
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import cached_property
from http.client import HTTPException
from time import time
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pipes_core.clients.backoff import tries
from pipes_core.errors import RejectedError, ServiceError, describe
from pipes_core.model.status import one_line
from pipes_core.records.models import is_hub_name
from pipes_core.records.settings import ChunkSettings
from pipes_emitters.embeddings.enricher import Embeddings
from pipes_emitters.records import batches

# OpenAI's API reference allows 300,000 tokens in a request, and a token takes at least a byte.
_MOST_BYTES = 300_000
_OF_THE_INPUT = (400, 413, 422)
_TIMEOUT, _LONGEST_PAUSE = 300, 120.0


class _Item(Struct):
    embedding: list[float]
    index: int = 0  # servers that are built on protobuf leave a zero out


class _Reply(Struct):
    data: list[_Item]


class _NoRedirects(HTTPRedirectHandler):
    """The key and the texts go only where the user said."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class RemoteModel:
    def __init__(self, settings: Embeddings) -> None:
        url = urlsplit((settings.url or "").strip())
        path = url.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._url, self._name = url._replace(path=path).geturl(), url.netloc + path
        self._model, self._key = settings.model, (settings.api_key or "").strip()
        self._options = {"model": settings.model} | ({"dimensions": settings.dimensions} if settings.dimensions else {})
        self._attempts, self._most_texts = settings.attempts, settings.texts_per_request
        self._opener = build_opener(_NoRedirects)
        self.query_prefix, self.document_prefix = settings.query_prefix or "", settings.document_prefix or ""

    @cached_property
    def dimensions(self) -> int:
        """Found by embedding one word. If that is refused, the settings are at fault, and no file is."""
        try:
            return len(array("f", self._request(["docpipes"])[0]))
        except RejectedError as error:
            raise ServiceError(str(error)) from None

    @property
    def identity(self) -> object:
        """It includes the address, since some servers answer to any model's name."""
        return self._name, self._options, self.dimensions

    def fit_chunks(self, settings: ChunkSettings) -> ChunkSettings:
        """Servers of open models name them as the Hugging Face Hub does, which has their tokenizers."""
        has_tokenizer = "/" in self._model and is_hub_name(self._model)
        is_wanted = settings.tokens and not settings.tokenizer
        return replace(settings, tokenizer=self._model) if has_tokenizer and is_wanted else settings

    def embed(self, texts: Sequence[str]) -> Iterator[tuple[int, bytes]]:
        for batch in batches(enumerate(texts), lambda pair: len(pair[1].encode()), _MOST_BYTES):
            while batch:
                some, batch = batch[: self._most_texts], batch[self._most_texts :]
                yield from self._embed_or_split(some)

    def _embed_or_split(self, batch: list[tuple[int, str]]) -> Iterator[tuple[int, bytes]]:
        try:
            yield from zip([index for index, _ in batch], self._request([text for _, text in batch]), strict=True)
        except RejectedError:
            if not (half := len(batch) // 2):
                raise
            yield from self._embed_or_split(batch[:half])
            yield from self._embed_or_split(batch[half:])
            # No text was at fault, so the service takes fewer at once than OpenAI does.
            self._most_texts = min(self._most_texts, len(batch) - half)

    def _request(self, texts: list[str]) -> list[bytes]:
        try:
            items = msgspec.json.decode(self._post(self._options | {"input": texts}), type=_Reply).data
        except msgspec.DecodeError as error:
            raise ServiceError(f"{self._name} does not answer as OpenAI's API does: {error}") from None
        items.sort(key=lambda item: item.index)
        lengths = {len(item.embedding) for item in items} | {vars(self).get("dimensions")} - {None}
        if [item.index for item in items] != list(range(len(texts))) or len(lengths) != 1:
            raise ServiceError(f"{self._name} did not give one vector of the same length for each text")
        return [array("f", item.embedding).tobytes() for item in items]

    def _post(self, body: object) -> bytes:
        headers = {"Content-Type": "application/json", "User-Agent": "docpipes"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        request = Request(self._url, msgspec.json.encode(body), headers)
        pause: float | None = None
        for is_last in tries(self._attempts, lambda: pause):  # noqa: B023
            pause = None
            try:
                try:
                    with self._opener.open(request, timeout=_TIMEOUT) as reply:
                        return bytes(reply.read())
                except HTTPError as refusal:
                    with refusal:
                        status, text = refusal.code, refusal.read(1 << 16).decode(errors="replace")
                    pause = _asked_pause(refusal.headers)
            except (OSError, HTTPException) as error:
                cause = reason if isinstance(reason := getattr(error, "reason", None), Exception) else error
                if is_last or isinstance(cause, ssl.SSLCertVerificationError):
                    raise ServiceError(f"cannot reach {self._name}: {describe(cause)}") from None
                continue
            problem = f"{self._name} answers {status} {self._explained(text)}".strip()
            if status in _OF_THE_INPUT:
                raise RejectedError(problem)
            # OpenAI also says 429 when an account has no credit left, which no wait mends.
            may_pass = (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in text
            if is_last or not may_pass or (pause or 0) > _LONGEST_PAUSE:
                raise ServiceError(problem)
        raise AssertionError("the last try returns or raises")

    def _explained(self, text: str) -> str:
        with suppress(msgspec.DecodeError, TypeError, KeyError):
            text = str(msgspec.json.decode(text)["error"]["message"])
        return one_line(text.replace(self._key, "***") if self._key else text)[:300]


def _asked_pause(headers: Message) -> float | None:
    """`Retry-After` holds seconds or a date. OpenAI and Azure also send milliseconds."""
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after", "")))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time())
    return None
