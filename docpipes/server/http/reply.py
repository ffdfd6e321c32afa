"""One document's way from a request to its reply.

Both wait in spools, so a worker is held only while it parses, however slow the client is.
"""

import asyncio
import io
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from msgspec import json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from docpipes.server.http.errors import status_headers
from docpipes.server.http.upload import read_document
from docpipes.server.request_parser import RequestParser
from docpipes.server.service import Service
from docpipes.server.spool import Claim, DiskBuffer, Upload
from pipes_core.model.events import BlockEvent, DocumentEvent, EmbeddedPath, StatusEvent
from pipes_core.model.status import Status, StatusCode
from pipes_core.settings import KIB, ParseSettings, Wanted
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.messages import Drawing
from pipes_core.supervisor.parse import ParseOptions
from pipes_core.supervisor.streams import EventStream

_PIECE = 64 * KIB

Events = Iterator[DocumentEvent]
Writer = Callable[[Events, IO[bytes]], object]


@dataclass(frozen=True)
class Answer:
    """What an endpoint makes of a document. `write` runs on a thread."""

    media_type: str
    write: Writer
    settings: ParseSettings | None = None
    unpack: Callable[[EmbeddedPath, bytes], None] | None = None
    sets_blocks_aside: bool = False
    """`write` keeps all blocks in temporary files of its own until the end, and they need room as spools do."""
    tells_failure: bool = False
    """The body has a place for a `failed` status. Otherwise such a document gets 422."""
    is_live: bool = False
    """Send the body as it is written. Otherwise it waits for the end, and the headers hold the status."""
    code_if_empty: int = 200
    drawing: Drawing | None = None
    wanted: Wanted = "everything"


class ParseReply(Response):
    def __init__(
        self,
        request: Request,
        answer: Answer,
        name: str | None = None,
        with_config: Callable[[bytes], Answer] | None = None,
    ) -> None:
        """`with_config` gives the answer to a form that has a part named `config`."""
        super().__init__(media_type=answer.media_type)
        del self.headers["content-length"]
        self._request = request
        self._service: Service = request.app.state.service
        self._answer = answer
        self._name = name
        self._with_config = with_config
        self._loop = asyncio.get_running_loop()
        self._has_news = asyncio.Event()
        self._status: Status | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._service.upload() as upload, self._service.reply_spool() as spool:
            source = await read_document(self._request, upload, self._name)
            if self._with_config and (config := getattr(self._request.state, "config", None)) is not None:
                self._answer = self._with_config(config)
            try:
                async with asyncio.TaskGroup() as tasks:
                    watching = tasks.create_task(_raise_on_disconnect(receive))
                    parsing = tasks.create_task(self._parse(source, upload, spool))
                    await self._send_body(parsing, spool, send)
                    watching.cancel()
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None
        await send({"type": "http.response.body"})

    async def _parse(self, source: Input, upload: Upload, spool: DiskBuffer) -> None:
        await self._service.run_queued(partial(self._write, source, spool), self._answer.settings)
        upload.close()

    def _write(self, source: Input, spool: DiskBuffer, parser: RequestParser) -> None:
        answer = self._answer
        options = ParseOptions(unpack=answer.unpack, live=answer.is_live, drawing=answer.drawing, wanted=answer.wanted)
        with (
            parser.stream(source, options) as stream,
            closing(Claim(self._service.space)) as aside,
            io.BufferedWriter(_Sink(spool), _PIECE) as output,
        ):
            events = self._events(stream, output, spool, aside)
            answer.write(events, output)
            for _ in events:
                pass

    def _events(self, stream: EventStream, output: IO[bytes], spool: DiskBuffer, aside: Claim) -> Events:
        for batch in stream.batches():
            if type(last := batch[-1]) is StatusEvent and not last.embedded_path:
                self._status = last.status
            if self._answer.sets_blocks_aside:
                size = len(json.encode([event.block for event in batch if type(event) is BlockEvent]))
                spool.expect(aside.size + size)
                aside.grow(size)
            yield from batch
            if self._answer.is_live:
                output.flush()
                self._loop.call_soon_threadsafe(self._has_news.set)
        if self._status is None:
            raise ClientDisconnect

    async def _send_body(self, parsing: asyncio.Task[None], spool: DiskBuffer, send: Send) -> None:
        if self._answer.is_live:
            parsing.add_done_callback(lambda _: self._has_news.set())
            await self._has_news.wait()
        else:
            await parsing
            self._describe(spool.size)
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        position = 0
        while True:
            self._has_news.clear()
            if piece := os.pread(spool.reader.fileno(), _PIECE, position):
                position += len(piece)
                await send({"type": "http.response.body", "body": piece, "more_body": True})
                if len(piece) == _PIECE:
                    await asyncio.sleep(0)  # a fast reader of a long reply never makes `send` wait
            elif parsing.done():
                return parsing.result()
            else:
                await self._has_news.wait()

    def _describe(self, size: int) -> None:
        assert self._status is not None
        headers = status_headers(self._status)
        if self._status.code is StatusCode.FAILED and not self._answer.tells_failure:
            raise HTTPException(422, f"{self._status.reason}: {self._status.message}", headers)
        self.status_code = 200 if size else self._answer.code_if_empty
        self.headers.update(headers if self.status_code == 204 else headers | {"Content-Length": str(size)})


class _Sink(io.RawIOBase):
    def __init__(self, spool: DiskBuffer) -> None:
        self._spool = spool

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._spool.write(data)
        return len(data)


async def _raise_on_disconnect(receive: Receive) -> None:
    await receive()
    raise ClientDisconnect
