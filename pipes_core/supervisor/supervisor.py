"""The one parse path. The library, the CLI, jobs and servers go through `stream`; a job's small files try `convoy`."""

import os
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, Self

from pipes_core.model.document import Document, fold
from pipes_core.registry import Registration
from pipes_core.settings import ParseSettings
from pipes_core.supervisor.convoy import Arrival, run_convoy
from pipes_core.supervisor.input import Input, Parseable, as_input
from pipes_core.supervisor.machine import sized
from pipes_core.supervisor.messages import MOST_REQUESTS
from pipes_core.supervisor.parse import Parse, ParseOptions
from pipes_core.supervisor.pool import WorkerPool
from pipes_core.supervisor.streams import AsyncEventStream, EventStream

_STREAMED, _FOLDED = ParseOptions(), ParseOptions(in_memory=True)
_EXTERNAL = Registration("pipes_core.rpc.external:ExternalParse", "server", "docpipes")


class Supervisor:
    """A pool of sandboxed parse workers, safe to share between threads.

    Give it a ParseSettings, or the same settings by name: `Supervisor(workers=8, limits={"timeout": "2m"})`.
    """

    def __init__(self, settings: ParseSettings | None = None, /, **named: Any) -> None:
        if settings and named:
            raise TypeError("give either a ParseSettings or settings by name")
        if named:
            from pipes_core.config import configure

            settings = configure(ParseSettings, named)
        self.settings = sized(settings or ParseSettings())
        if self.settings.external_parsers:
            _EXTERNAL.load().check(self.settings)
        self._pool = WorkerPool(self.settings)
        self.close = weakref.finalize(self, self._pool.close)
        """Stop the workers. This also happens when the supervisor is dropped, or the program ends."""

    @property
    def workers(self) -> int:
        return self.settings.workers or 1

    def sandbox(self) -> dict[str, str | None]:
        """Each sandbox layer, with None if it is active and otherwise the reason why not. Raises BootError."""
        return self._pool.zygote().layers()

    def stream(
        self,
        source: Parseable,
        *,
        name: str | None = None,
        content_type: str | None = None,
        options: ParseOptions = _STREAMED,
    ) -> EventStream:
        """The document's events, live. `name` and `content_type` are hints for detection."""
        kind = _EXTERNAL.load() if (options.settings or self.settings).external_parsers else Parse
        return EventStream(kind(self._pool, self.settings, _described(source, name, content_type), options, owner=self))

    def astream(
        self,
        source: Parseable,
        *,
        name: str | None = None,
        content_type: str | None = None,
        options: ParseOptions = _STREAMED,
    ) -> AsyncEventStream:
        return AsyncEventStream(self.stream(source, name=name, content_type=content_type, options=options))

    def parse(
        self,
        source: Parseable,
        *,
        name: str | None = None,
        content_type: str | None = None,
        options: ParseOptions = _FOLDED,
    ) -> Document:
        options = options if options.in_memory else replace(options, in_memory=True)
        with self.stream(source, name=name, content_type=content_type, options=options) as events:
            return fold(events)

    def map(self, sources: Iterable[Parseable], *, options: ParseOptions = _FOLDED) -> Iterator[Document]:
        """Parse on all workers, giving Documents in the order of `sources` and reading only a little ahead."""
        from concurrent.futures import Future, ThreadPoolExecutor

        options = replace(options, in_memory=True)
        running: deque[tuple[EventStream | None, Future[Document]]] = deque()
        threads = ThreadPoolExecutor(self.workers + 1, "docpipes-map")
        try:
            for source in sources:
                try:
                    stream = self.stream(source, options=options)
                except (OSError, TypeError):  # raised in its turn, after the documents before it
                    running.append((None, threads.submit(self.parse, source, options=options)))
                else:
                    running.append((stream, threads.submit(_folded, stream)))
                while running and (len(running) > 8 * self.workers or running[0][1].done()):
                    yield running[0][1].result()
                    running.popleft()
            while running:
                yield running[0][1].result()
                running.popleft()
        finally:
            for unwanted, _ in running:
                if unwanted:
                    unwanted.cancel()
            threads.shutdown(cancel_futures=True)

    @property
    def largest_convoy(self) -> int:
        """It is a small part of a worker's life and of the open files that we may have. 1 if none is allowed."""
        if self.settings.isolation == "per-document" or self.settings.external_parsers:
            return 1
        return max(1, min(MOST_REQUESTS, self.settings.limits.recycle_documents // 10, os.sysconf("SC_OPEN_MAX") // 16))

    def convoy(self, sources: Sequence[Input], turn: AbstractContextManager[object]) -> dict[int, Arrival]:
        """The events of up to `largest_convoy` small documents, by index. Any that is missing needs `stream`.

        All are open at once for a moment, during which `turn` is held, so that threads do not run out of descriptors.
        """
        return run_convoy(self._pool, self.settings, sources, turn) if self.largest_convoy > 1 else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _folded(stream: EventStream) -> Document:
    with stream:
        return fold(stream)


def _described(source: Parseable, name: str | None, content_type: str | None) -> Input:
    found = as_input(source)
    if name or content_type:
        return replace(found, name=name or found.name, declared_type=content_type or found.declared_type)
    return found
