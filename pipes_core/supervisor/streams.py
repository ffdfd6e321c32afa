"""A parse's events as the caller reads them: with `for`, or with `async for`."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import Protocol, Self

from pipes_core.model.blocks import Role
from pipes_core.model.document import Document, fold
from pipes_core.model.events import DocumentEvent
from pipes_core.model.status import Status
from pipes_core.model.views.omitting import without_roles
from pipes_core.supervisor.parse import Batches, Parse


class ParseLike(Protocol):
    @property
    def seconds(self) -> float: ...

    @property
    def lost_workers(self) -> int:
        """How many died, or were killed for passing a limit."""

    @property
    def root_status(self) -> Status | None:
        """None until the document has ended."""

    def batches(self) -> Batches: ...

    def cancel(self) -> None: ...


class EventStream:
    """The parse starts with the first read. Closing the stream, or dropping it, frees its worker."""

    def __init__(self, parse: ParseLike, omit: Collection[Role] = ()) -> None:
        self.parse = parse
        self._batches = without_roles(parse.batches(), omit) if omit else parse.batches()
        self._events = chain.from_iterable(self._batches)
        self.on_close: Callable[[], object] | None = None

    @property
    def is_parsed(self) -> bool:
        """Whether a batch has parsed it, so that reading waits for nothing."""
        return isinstance(self.parse, Parse) and self.parse.batched_events is not None

    @property
    def seconds(self) -> float:
        """Parse time so far, without waits for a worker, the input or the consumer."""
        return self.parse.seconds

    def __iter__(self) -> Iterator[DocumentEvent]:
        return self._events

    def __next__(self) -> DocumentEvent:
        return next(self._events)

    def batches(self) -> Iterator[list[DocumentEvent]]:
        """The events in the groups in which they arrived, for a consumer that pays for each hand-over."""
        return self._batches

    def cancel(self) -> None:
        """End the stream from another thread than its reader's."""
        self.parse.cancel()

    def close(self) -> None:
        self._batches.close()
        if self.on_close:
            self.on_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncEventStream:
    """Waits on a thread of its own: in a shared pool, streams that wait for a worker could starve those with one."""

    def __init__(self, stream: EventStream) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._stream = stream
        self._thread: ThreadPoolExecutor | None = ThreadPoolExecutor(1, "docpipes-stream")
        self._ready: deque[DocumentEvent] = deque()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> DocumentEvent:
        if not self._ready:
            self._ready.extend(await self.next_batch())
        if not self._ready:
            raise StopAsyncIteration
        return self._ready.popleft()

    async def next_batch(self) -> list[DocumentEvent]:
        """The events that arrived together, or none at the end."""
        import asyncio

        batch: list[DocumentEvent] = []
        try:
            if self._thread:
                batch = await asyncio.wrap_future(self._thread.submit(next, self._stream.batches(), batch))
            return batch
        finally:
            if not batch:
                self.close()

    async def document(self) -> Document:
        """The fold of the whole stream."""
        import asyncio

        assert self._thread, "the stream is closed"
        try:
            return await asyncio.wrap_future(self._thread.submit(fold, self._stream))
        finally:
            self.close()

    def close(self) -> None:
        """Returns at once; the worker is free within a tick."""
        if self._thread:
            self._stream.cancel()
            self._thread.submit(self._stream.close)
            self._thread.shutdown(wait=False)
            self._thread = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
