"""One document's parse, on a thread, from its place in the queue to its reply."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import msgspec

from docpipes.delivery.outcome import Code
from docpipes.job.fetchers import input_for
from docpipes.server.grpc.calls import MESSAGE_LIMIT, Call
from docpipes.server.grpc.emitting import SharedEmitter
from docpipes.server.grpc.message_size import Encode, split_to_fit
from docpipes.server.grpc.outbox import Outbox
from docpipes.server.refusals import ForbiddenError
from docpipes.server.request_parser import RequestParser
from docpipes.server.service import Service
from pipes_core.connectors import Fetcher, Task
from pipes_core.model.document import fold
from pipes_core.model.status import Reason, Status, StatusCode
from pipes_core.rpc.convert import document_fields, status_to_proto
from pipes_core.rpc.generated import pipes_pb2
from pipes_core.supervisor.input import Content, Input
from pipes_core.supervisor.parse import ParseOptions
from pipes_core.supervisor.pool import WorkerGroup


class Found(NamedTuple):
    task: Task
    source: Input


Find = Callable[[], Found]
"""It may wait for a service, so it is called on the parse's thread."""


def located(fetcher: Fetcher, key: str) -> Found:
    try:
        task = fetcher.locate(key)
    except PermissionError as error:
        raise ForbiddenError(str(error)) from error
    return fetched(lambda: fetcher, task)


def fetched(fetcher: Callable[[], Fetcher], task: Task) -> Found:
    """A failure is put off until the parse opens the content, which makes it the document's `fetch_error`."""
    try:
        return Found(task, input_for(fetcher(), task))
    except Exception as error:  # each fetcher's library raises its own kinds
        return Found(task, Input(partial(_raise, error), task.key.rpartition("/")[2], task.uri))


class Parsing:
    """Cancelling any of its coroutines frees the worker."""

    def __init__(
        self,
        service: Service,
        options: pipes_pb2.ParseOptions,
        find: Find,
        origin: object = None,
        batch: WorkerGroup | None = None,
    ) -> None:
        """`origin` is the fetcher or the iterator, and None for an upload."""
        self._service = service
        self._find = find
        self._origin = origin
        self._batch = batch
        self._content_type = options.content_type
        self._settings = service.parse_settings(
            options.limits, options.passwords, options.ocr, options.detect_only, options.omit
        )
        settings = self._settings or service.supervisor.settings
        if settings.limits.frame > MESSAGE_LIMIT:
            limits = msgspec.structs.replace(settings.limits, frame=MESSAGE_LIMIT)
            self._settings = msgspec.structs.replace(settings, limits=limits)

    async def send_events(self, call: Call, encode: Encode) -> None:
        outbox = Outbox(self._service)
        work = partial(self._fill, outbox, encode)
        parse = asyncio.create_task(self._service.run_queued(work, self._settings, self._origin))
        parse.add_done_callback(outbox.wake)
        try:
            while messages := await outbox.take(parse):
                await call.write(*messages)
            await parse
        finally:
            outbox.close()
            parse.cancel()
            await asyncio.gather(parse, return_exceptions=True)

    async def folded(self) -> pipes_pb2.BatchReply:
        """The Document is built in a reply, since taking it out is free and putting it in is a copy."""
        return await self._service.run_queued(self._fold, self._settings, self._origin, self._batch)

    async def emit(self, shared: SharedEmitter, key: str) -> pipes_pb2.Receipt:
        """With no key, the fetcher's own is used, which leaves out what is secret in a URL."""
        work = partial(self._emit, shared, key)
        return await self._service.run_queued(work, self._settings, (self._origin, shared), self._batch)

    def _found(self) -> Found:
        task, source = self._find()
        return Found(task, replace(source, declared_type=self._content_type or source.declared_type))

    def _fill(self, outbox: Outbox, encode: Encode, parser: RequestParser) -> None:
        with parser.stream(self._found().source, ParseOptions()) as events:
            for batch in split_to_fit(events.batches()):
                outbox.put(encode(batch))

    def _fold(self, parser: RequestParser) -> pipes_pb2.BatchReply:
        with parser.stream(self._found().source, ParseOptions(in_memory=True, live=False)) as events:
            document = fold(chain.from_iterable(split_to_fit(events.batches())))
        return pipes_pb2.BatchReply(document=document_fields(document))

    def _emit(self, shared: SharedEmitter, key: str, parser: RequestParser) -> pipes_pb2.Receipt:
        task, source = self._found()
        task = msgspec.structs.replace(task, key=key or task.key)
        outcome = shared.deliver(task, source, parser)
        code = StatusCode.SUCCESS if outcome.code is Code.SKIPPED else StatusCode(outcome.code)
        reason = Reason(outcome.reason) if outcome.reason else None
        return pipes_pb2.Receipt(
            emit_key=task.key,
            emitted=outcome.is_delivered,
            content_type=outcome.content_type,
            status=status_to_proto(Status(code, reason, outcome.message, outcome.size)),
        )


def _raise(error: Exception) -> Content:
    raise error
