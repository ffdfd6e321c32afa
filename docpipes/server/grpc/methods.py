"""The methods of the Pipes service."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, closing
from dataclasses import replace
from functools import partial
from urllib.parse import quote

import msgspec

from docpipes.job.filters import Filters
from docpipes.server.grpc.batch import Item, reply, run_batch
from docpipes.server.grpc.calls import Call, Method
from docpipes.server.grpc.components import Held
from docpipes.server.grpc.message_size import Encode, in_groups, one_by_one
from docpipes.server.grpc.parsing import Found, Parsing, fetched, located
from docpipes.server.service import Service
from pipes_core.connectors import Task, TaskIterator
from pipes_core.errors import ConfigError
from pipes_core.rpc.generated import pipes_pb2 as pb
from pipes_core.supervisor.pool import WorkerGroup

FetchRequest = pb.FetchAndParseRequest | pb.FetchAndEmitRequest | pb.BatchRequest


class Methods:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._components = service.components
        self._filters = Filters(service.plan.job)

    def by_name(self) -> dict[str, Method]:
        return {
            "FetchAndParseEvents": partial(self._fetch_and_parse_events, one_by_one),
            "FetchAndParseEventGroups": partial(self._fetch_and_parse_events, in_groups),
            "FetchAndParse": self._fetch_and_parse,
            "FetchAndEmit": self._fetch_and_emit,
            "ParseEvents": partial(self._parse_events, one_by_one),
            "ParseEventGroups": partial(self._parse_events, in_groups),
            "Parse": self._parse,
            "ParseAndEmit": self._parse_and_emit,
            "FetchAndParseBatch": self._fetch_and_parse_batch,
            "ListEntries": self._list_entries,
            "RunIterator": self._run_iterator,
            "ListComponents": self._list_components,
            "SaveComponent": self._save_component,
            "DeleteComponent": self._delete_component,
        }

    async def _fetch_and_parse_events(self, encode: Encode, call: Call) -> None:
        await self._fetching(await call.request(pb.FetchAndParseRequest)).send_events(call, encode)

    async def _fetch_and_parse(self, call: Call) -> None:
        parsing = self._fetching(await call.request(pb.FetchAndParseRequest))
        await call.write((await parsing.folded()).document.SerializeToString())

    async def _fetch_and_emit(self, call: Call) -> None:
        request = await call.request(pb.FetchAndEmitRequest)
        receipt = await self._emitted(self._fetching(request), request.destination)
        await call.write(receipt.SerializeToString())

    async def _parse_events(self, encode: Encode, call: Call) -> None:
        async with self._uploading(call, await call.request(pb.ParseRequest)) as parsing:
            await parsing.send_events(call, encode)

    async def _parse(self, call: Call) -> None:
        async with self._uploading(call, await call.request(pb.ParseRequest)) as parsing:
            document = (await parsing.folded()).document.SerializeToString()
        await call.write(document)

    async def _parse_and_emit(self, call: Call) -> None:
        first = await call.request(pb.ParseRequest)
        self._components.emitters.require(first.destination.emitter_id)
        if not (key := first.destination.emit_key):
            raise ConfigError("an upload has no key of its own, so `destination.emit_key` is needed")
        async with self._uploading(call, first, f"upload:{quote(key)}") as parsing:
            receipt = await self._emitted(parsing, first.destination)
        await call.write(receipt.SerializeToString())

    async def _fetch_and_parse_batch(self, call: Call) -> None:
        async def work(request: pb.BatchRequest) -> pb.BatchReply:
            destination = request.destination if request.HasField("destination") else None
            return await self._result(self._fetching(request, batch), destination)

        async def items() -> AsyncGenerator[Item]:
            while (request := await call.next(pb.BatchRequest)) is not None:
                request_id = request.request_id or request.fetch_key
                yield partial(reply, request_id, request.max_reply_bytes, partial(work, request))

        with self._service.batch() as batch:
            await run_batch(self._service, call, items(), from_client=True)

    async def _list_entries(self, call: Call) -> None:
        iterator = self._components.iterators[(await call.request(pb.ListEntriesRequest)).iterator_id]
        async with aclosing(self._pages(iterator)) as pages:
            async for page in pages:
                await call.write(*(self._entry(task).SerializeToString() for task in page))

    async def _run_iterator(self, call: Call) -> None:
        request = await call.request(pb.RunIteratorRequest)
        iterator = self._components.iterators[request.iterator_id]
        # A mistake in the request ends the call, and is not repeated for each entry.
        self._service.parse_settings(request.options.limits, ocr=request.options.ocr, omit=request.options.omit)
        if request.emitter_id:
            self._components.emitters.require(request.emitter_id)
        prefix = next((s.prefix for s in self._service.plan.sources if s.name == request.iterator_id), "")

        async def work(task: Task) -> pb.BatchReply:
            if (entry := self._entry(task)).problem:
                return pb.BatchReply(skipped=entry)
            find = partial(fetched, partial(self._components.fetcher_for, iterator, task.uri), task)
            destination = pb.Destination(emitter_id=request.emitter_id, emit_key=prefix + task.key)
            parsing = Parsing(self._service, request.options, find, iterator, batch)
            return await self._result(parsing, destination if request.emitter_id else None)

        async def items() -> AsyncGenerator[Item]:
            async with aclosing(self._pages(iterator)) as pages:
                async for page in pages:
                    for task in page:
                        yield partial(reply, task.key, request.max_reply_bytes, partial(work, task))

        with self._service.batch() as batch:
            await run_batch(self._service, call, items(), from_client=False)

    async def _list_components(self, call: Call) -> None:
        await call.request(pb.ListComponentsRequest)
        await call.write(pb.ListComponentsReply(components=self._components.described()).SerializeToString())

    async def _save_component(self, call: Call) -> None:
        self._service.require_changes_allowed()
        request = await call.request(pb.SaveComponentRequest)
        store = self._components.store(request.kind)
        built = await asyncio.to_thread(self._components.built, request.kind, request.id, request.settings_json)
        await call.write(store.save(request.id, built).SerializeToString())

    async def _delete_component(self, call: Call) -> None:
        self._service.require_changes_allowed()
        request = await call.request(pb.DeleteComponentRequest)
        self._components.store(request.kind).delete(request.id)
        await call.write(pb.DeleteComponentReply().SerializeToString())

    def _fetching(self, request: FetchRequest, batch: WorkerGroup | None = None) -> Parsing:
        fetcher = self._components.fetchers[request.fetcher_id]
        if not request.fetch_key:
            raise ConfigError("`fetch_key` is empty")
        find = partial(located, fetcher.connector, request.fetch_key)
        return Parsing(self._service, request.options, find, fetcher, batch)

    @asynccontextmanager
    async def _uploading(self, call: Call, first: pb.ParseRequest, uri: str | None = None) -> AsyncIterator[Parsing]:
        with self._service.upload() as upload:
            found = Found(Task("", uri or ""), replace(upload.as_input(first.name, None), uri=uri))
            parsing = Parsing(self._service, first.options, lambda: found)
            piece: pb.ParseRequest | None = first
            while piece is not None:
                upload.write(piece.data)
                piece = await call.read(pb.ParseRequest)
            await call.pace.wait(call.begin_reply())
            yield parsing

    async def _emitted(self, parsing: Parsing, destination: pb.Destination) -> pb.Receipt:
        emitter = self._components.emitters[destination.emitter_id]
        assert emitter.shared
        return await parsing.emit(emitter.shared, destination.emit_key)

    async def _result(self, parsing: Parsing, destination: pb.Destination | None) -> pb.BatchReply:
        if destination is None:
            return await parsing.folded()
        return pb.BatchReply(receipt=await self._emitted(parsing, destination))

    async def _pages(self, iterator: Held[TaskIterator]) -> AsyncGenerator[Sequence[Task]]:
        """Each listing has a copy of the iterator and a thread to itself, as it would in a job."""

        def listed() -> Generator[Sequence[Task]]:
            connector = iterator.connector
            with closing(type(connector)(**msgspec.structs.asdict(connector))) as own:
                yield from own.pages(self._service.plan.own_folders)

        pages, thread = listed(), ThreadPoolExecutor(1, "docpipes-listing")
        try:
            while (page := await asyncio.wrap_future(thread.submit(next, pages, None))) is not None:
                yield page
        finally:
            thread.submit(pages.close)
            thread.shutdown(wait=False)

    def _entry(self, task: Task) -> pb.Entry:
        objection = self._filters.objection(task)
        problem, message = ("excluded", objection) if objection else (task.problem and task.problem.value, task.message)
        return pb.Entry(
            key=task.key, uri=task.uri, version=task.version, size=task.size, problem=problem, message=message
        )
