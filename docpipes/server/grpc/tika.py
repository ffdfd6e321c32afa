"""The methods of the service `tika.Tika`."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import closing
from functools import partial
from typing import TypeVar

from google.protobuf.message import Message

from docpipes.server.grpc.batch import Item, run_batch
from docpipes.server.grpc.calls import Call, Method
from docpipes.server.grpc.tika_components import TikaComponents
from docpipes.server.refusals import ForbiddenError
from docpipes.server.service import Service
from docpipes.server.tika.pipes import missing_component, process
from docpipes.server.tika.requests import json_object, request_settings
from pipes_core.clients.tika import FetchEmitTuple
from pipes_core.rpc.generated import tika_pb2 as pb
from pipes_core.supervisor.pool import WorkerGroup

M = TypeVar("M", bound=Message)

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["Tika"].full_name


class TikaMethods:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._components = TikaComponents(service)

    def by_name(self) -> dict[str, Method]:
        own = self._components
        return {
            "FetchAndParse": _unary(pb.FetchAndParseRequest, self._fetch_and_parse),
            "FetchAndParseServerSideStreaming": _unary(pb.FetchAndParseRequest, self._fetch_and_parse),
            "FetchAndParseBiDirectionalStreaming": self._fetch_and_parse_each,
            "ListFetchers": _unary(pb.ListFetchersRequest, own.list_fetchers),
            "GetFetcher": _unary(pb.GetFetcherRequest, own.get_fetcher),
            "GetFetcherConfigJsonSchema": _unary(pb.GetFetcherConfigJsonSchemaRequest, own.fetcher_schema),
            "SaveFetcher": _unary(pb.SaveFetcherRequest, own.save_fetcher),
            "DeleteFetcher": _unary(pb.DeleteFetcherRequest, own.delete_fetcher),
            "GetPipesIterator": _unary(pb.GetPipesIteratorRequest, own.get_iterator),
            "SavePipesIterator": _unary(pb.SavePipesIteratorRequest, own.save_iterator),
            "DeletePipesIterator": _unary(pb.DeletePipesIteratorRequest, own.delete_iterator),
        }

    async def _fetch_and_parse(
        self, request: pb.FetchAndParseRequest, batch: WorkerGroup | None = None
    ) -> pb.FetchAndParseReply:
        service, changes = self._service, request.additional_fetch_config_json.strip()
        if (changes or request.parse_context_json.strip()) and not service.settings.tika_api.allow_grpc_config:
            raise ForbiddenError("a request's own configuration is off; grpc.allowPerRequestConfig turns it on")
        settings = request_settings(service, json_object(request.parse_context_json, "parse_context_json"))
        asked = FetchEmitTuple(
            fetcher=request.fetcher_id, fetch_key=request.fetch_key, emitter=request.emitter_id or None
        )
        if changes and not missing_component(service, asked):
            with closing(await self._components.changed_fetcher(asked.fetcher, changes)) as fetcher:
                result = await process(service, asked, settings, fetcher, batch)
        else:
            result = await process(service, asked, settings, batch=batch)
        return pb.FetchAndParseReply(
            fetch_key=request.fetch_key,
            fields={key: values[0] for key, values in result.fields.items()},
            status=result.status,
            error_message=result.message,
        )

    async def _fetch_and_parse_each(self, call: Call) -> None:
        """Several are parsed at once. Replies have no id, so they keep the order of the requests."""

        async def answer(request: pb.FetchAndParseRequest, earlier: asyncio.Event | None, own: asyncio.Event) -> None:
            reply = await self._fetch_and_parse(request, batch)
            if earlier:
                await earlier.wait()
            await call.write(reply.SerializeToString())
            own.set()

        async def items() -> AsyncGenerator[Item]:
            earlier = None
            while (request := await call.next(pb.FetchAndParseRequest)) is not None:
                yield partial(answer, request, earlier, earlier := asyncio.Event())

        with self._service.batch() as batch:
            await run_batch(self._service, call, items(), from_client=True)


def _unary(kind: type[M], answer: Callable[[M], Awaitable[Message]]) -> Method:
    async def method(call: Call) -> None:
        await call.write((await answer(await call.request(kind))).SerializeToString())

    return method
