"""The library, the CLI, jobs and servers all parse through `stream`."""

import os
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any, Self

from pipes_core.model.document import Document, fold
from pipes_core.registry import Registration
from pipes_core.settings import ParseSettings
from pipes_core.supervisor.batching import Batcher, BatchItem, BatchQueue, TakeItems, local_size
from pipes_core.supervisor.input import Input, Parseable, as_input
from pipes_core.supervisor.keeper import reply_to, start_thread, unwrapped
from pipes_core.supervisor.machine import sized
from pipes_core.supervisor.messages import MOST_REQUESTS
from pipes_core.supervisor.parse import Parse, ParseOptions
from pipes_core.supervisor.pool import WorkerGroup, WorkerPool
from pipes_core.supervisor.streams import AsyncEventStream, EventStream

_STREAMED, _FOLDED = ParseOptions(), ParseOptions(in_memory=True)
_EXTERNAL = Registration("pipes_core.supervisor.external:ExternalParse", "server", "docpipes")  # needs gRPC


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
        weakref.finalize(self, self._pool.close)
        self._pool.start()

    def close(self) -> None:
        """Stop the workers. This also happens when the supervisor is dropped, or the program ends."""
        self._pool.close()

    @property
    def workers(self) -> int:
        return self.settings.workers or 1

    def keep_spare(self, count: int) -> None:
        """Keep so many of the workers for streams that are held open. They never share a large document's work."""
        self._pool.side_slots = range(self.workers - count)

    def fork_ahead(self) -> None:
        """Get every worker ready in the background, for a program that will parse many documents."""
        self._pool.fork_ahead()

    @contextmanager
    def group(self) -> Iterator[WorkerGroup]:
        """For `ParseOptions.group`. Under `per-document` isolation, its workers serve nothing else and end with it."""
        group = WorkerGroup()
        try:
            yield group
        finally:
            self._pool.end_group(group)

    def sandbox(self) -> dict[str, str | None]:
        """Each sandbox layer, with None if it is active and otherwise the reason why not. Raises BootError."""
        return self._pool.layers()

    def stream(
        self,
        source: Parseable,
        *,
        name: str | None = None,
        content_type: str | None = None,
        options: ParseOptions = _STREAMED,
    ) -> EventStream:
        """The document's events, live. `name` and `content_type` are hints for detection."""
        settings = options.settings or self.settings
        kind = _EXTERNAL.load() if settings.external_parsers else Parse
        parse = kind(self._pool, self.settings, _described(source, name, content_type), options, owner=self)
        return EventStream(parse, settings.omit)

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

    async def aparse(
        self,
        source: Parseable,
        *,
        name: str | None = None,
        content_type: str | None = None,
        options: ParseOptions = _FOLDED,
    ) -> Document:
        """`parse` for asyncio. Cancelling it frees the worker."""
        options = replace(options, in_memory=True)
        return await self.astream(source, name=name, content_type=content_type, options=options).document()

    def map(self, sources: Iterable[Parseable], *, options: ParseOptions = _FOLDED) -> Iterator[Document]:
        """Parse on all workers, giving Documents in the order of `sources` and reading only a little ahead."""
        # Queues, and no executor: an interrupt can leave a Future's lock held, and its thread waiting for good.
        options = replace(options, in_memory=True)
        running: deque[tuple[EventStream | None, SimpleQueue[Document | BaseException]]] = deque()
        queue = BatchQueue()
        try:
            start_thread(partial(self.read_many, queue.take))
            for source in sources:
                replies: SimpleQueue[Document | BaseException] = SimpleQueue()
                try:
                    found = as_input(source)
                    stream = self.stream(found, options=options)
                except (OSError, TypeError) as error:  # raised after the documents before it
                    running.append((None, replies))
                    replies.put(error)
                else:
                    running.append((stream, replies))
                    read = partial(reply_to, replies, partial(_folded, stream))
                    queue.put(BatchItem(stream, read, local_size(found)))
                while running and (len(running) > 8 * self.workers or not running[0][1].empty()):
                    yield unwrapped(running[0][1].get())
                    running.popleft()
            while running:
                yield unwrapped(running[0][1].get())
                running.popleft()
        finally:
            queue.put(None)
            for unwanted, _ in running:
                if unwanted:
                    unwanted.cancel()

    def read_many(self, take: TakeItems, in_flight: int = 1) -> None:
        """Read the streams that `take` gives, on several threads, until it gives None. Small ones are batched.

        `in_flight` is the number of threads for each worker. One more renders or fetches while all workers parse.
        """
        Batcher(self._pool, self.largest_batch, self.workers * in_flight + 1).run(take)

    def allow_spare_worker(self, is_allowed: bool) -> None:
        """Whether one more worker than `workers` may be lent, as while all the others are on long scans."""
        self._pool.allow_spare(is_allowed)

    @property
    def largest_batch(self) -> int:
        """The most documents in one batch: a tenth of a worker's lifetime, and its share of the open-file limit."""
        files = os.sysconf("SC_OPEN_MAX") // (8 * self.workers)
        return max(1, min(MOST_REQUESTS, self.settings.limits.recycle_documents // 10, files))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)


def _folded(stream: EventStream) -> Document:
    with stream:
        return fold(stream)


def _described(source: Parseable, name: str | None, content_type: str | None) -> Input:
    found = as_input(source)
    if name or content_type:
        return replace(found, name=name or found.name, declared_type=content_type or found.declared_type)
    return found
