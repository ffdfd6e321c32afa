"""Works through many documents in one call, a few at a time."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, NamedTuple

from docpipes.server.grpc.calls import MESSAGE_LIMIT, Call, refusal
from docpipes.server.refusals import DrainingError, OverloadedError, TooLargeError
from docpipes.server.service import Service
from pipes_core.rpc.generated.pipes_pb2 import BatchReply
from pipes_core.units import format_size


class Reply(NamedTuple):
    request_id: str
    message: bytes


Item = Callable[[], Awaitable[Reply | None]]
"""With None, it has sent its own reply."""

_RETRY_SECONDS = 0.05


async def run_batch(service: Service, call: Call, items: AsyncGenerator[Item], from_client: bool) -> None:
    """An item is taken only when an earlier reply has been sent, so a slow reader slows nothing but its batch."""
    running: set[asyncio.Future[Any]] = set()
    taking: asyncio.Future[Any] | None = None
    has_more = True
    draining = asyncio.ensure_future(service.draining.wait())
    async with aclosing(items):
        try:
            while running or (has_more and not service.draining.is_set()):
                if has_more and not taking and len(running) < service.batch_window and not service.draining.is_set():
                    taking = asyncio.ensure_future(anext(items, None))
                watched = {*(running or [draining]), *([taking] if taking else [])}
                waiting = asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
                await (service.pace().wait(waiting) if from_client and not running else waiting)
                if taking and taking.done():
                    item, taking = taking.result(), None
                    has_more = item is not None
                    running |= {asyncio.ensure_future(item())} if item else set()
                for finished in [future for future in running if future.done()]:
                    running.remove(finished)
                    if (answer := finished.result()) is not None:
                        await _send(call, answer)
        finally:
            unwanted = {*running, draining, *([taking] if taking else [])}
            for future in unwanted:
                future.cancel()
            await asyncio.gather(*unwanted, return_exceptions=True)
    if has_more:
        raise DrainingError("the server is shutting down; send again what has had no reply")


async def reply(request_id: str, largest: int, work: Callable[[], Awaitable[BatchReply]]) -> Reply:
    """A refusal is this item's alone. A full queue is waited out, since the batch already holds its client back."""
    largest = largest or MESSAGE_LIMIT
    while True:
        try:
            message = await work()
            message.request_id = request_id
            if (size := len(data := message.SerializeToString())) > largest:
                raise TooLargeError(f"the reply takes {format_size(size)}; raise max_reply_bytes, or stream it")
            return Reply(request_id, data)
        except OverloadedError:
            await asyncio.sleep(_RETRY_SECONDS)
        except Exception as error:
            return Reply(request_id, _refused(request_id, error))


async def _send(call: Call, answer: Reply) -> None:
    try:
        await call.write(answer.message)
    except OverloadedError as error:  # other clients' large replies are unread
        await call.write(_refused(answer.request_id, error))


def _refused(request_id: str, error: Exception) -> bytes:
    code, text = refusal(error)
    return BatchReply(request_id=request_id, refusal={"code": code.name, "message": text}).SerializeToString()
