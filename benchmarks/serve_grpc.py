"""`docpipes serve` over gRPC on loopback: throughput beside `docpipes run`'s, then a crowd with bad documents."""

import random
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import grpc

from benchmarks.harness import copy_files, corpus_files, workspace
from benchmarks.serve_shared import (
    CLIENTS_PER_WORKER,
    MISBEHAVING_SHARE,
    MISBEHAVIOURS,
    Way,
    compare,
    crowd,
    server_options,
    serving,
)
from pipes_core.rpc.generated import pipes_pb2 as pb
from pipes_core.rpc.generated.document_pb2 import Status
from pipes_core.rpc.generated.pipes_pb2_grpc import PipesStub
from tests.plugins.misbehaving import SETTINGS

_LARGEST_REPLY = 1 << 30
_PIECE = 1 << 20


class Client:
    """Each of the ways to parse one document gives its status."""

    def __init__(self, address: str, source: Path) -> None:
        options = [
            ("grpc.max_receive_message_length", _LARGEST_REPLY),
            ("grpc.use_local_subchannel_pool", 1),  # a connection of its own
            ("grpc.enable_http_proxy", 0),
            ("SingleThreadedUnaryStream", 1),  # spares the client a hand-over between threads for each event
        ]
        self._stub = PipesStub(grpc.insecure_channel(address, options))
        self._source = source

    def fetch(self, key: str, options: pb.ParseOptions | None = None) -> Status:
        return self._stub.FetchAndParse(pb.FetchAndParseRequest(fetcher_id="in", fetch_key=key, options=options)).status

    def stream(self, key: str, options: pb.ParseOptions | None = None) -> Status:
        request = pb.FetchAndParseRequest(fetcher_id="in", fetch_key=key, options=options)
        return list(self._stub.FetchAndParseEvents(request))[-1].status

    def groups(self, key: str, options: pb.ParseOptions | None = None) -> Status:
        request = pb.FetchAndParseRequest(fetcher_id="in", fetch_key=key, options=options)
        return list(self._stub.FetchAndParseEventGroups(request))[-1].events[-1].status

    def upload(self, key: str, options: pb.ParseOptions | None = None) -> Status:
        data = (self._source / key).read_bytes()
        pieces = (data[start : start + _PIECE] for start in range(0, len(data) or 1, _PIECE))
        return self._stub.Parse(pb.ParseRequest(name=Path(key).name, data=p, options=options) for p in pieces).status

    def batch(self, keys: Iterator[str]) -> None:
        requests = (pb.BatchRequest(fetcher_id="in", fetch_key=key, max_reply_bytes=_LARGEST_REPLY) for key in keys)
        for reply in self._stub.FetchAndParseBatch(requests):
            if reply.HasField("refusal"):
                sys.exit(f"{reply.request_id} was refused: {reply.refusal.message}")


WAYS = {
    "FetchAndParse": Client.fetch,
    "Parse": Client.upload,
    "FetchAndParseEventGroups": Client.groups,
    "FetchAndParseEvents": Client.stream,
}


def main() -> None:
    options = server_options(__doc__)
    paths = corpus_files(options.corpus)
    with workspace() as folder:
        if options.copies:
            source = copy_files(paths, folder / "in", options.copies)
            send = partial(send_all, source, CLIENTS_PER_WORKER * options.workers)
            formats = {way: "events" if "Event" in way else "json" for way in ("FetchAndParseBatch", *WAYS)}
            ways = {way: Way(partial(send, way), {"format": name}) for way, name in formats.items()}
            compare("grpc", source, options, ways)
        if options.seconds:
            misbehave(copy_files(paths, folder / "crowd"), options)


def send_all(source: Path, clients: int, method: str, address: str) -> None:
    keys = iter(keys_of(source))

    def send(client: Client) -> None:
        for key in keys:
            WAYS[method](client, key)

    if method not in WAYS:
        Client(address, source).batch(keys)
        return
    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(send, [Client(address, source) for _ in range(clients)]))


def misbehave(source: Path, options: Namespace) -> None:
    """A good document must end as it does on an idle server, and a bad one with its own reason."""
    good = keys_of(source)
    bad = {f"{index}.script": reason.upper() for index, reason in enumerate(MISBEHAVIOURS.values())}
    for key, script in zip(bad, MISBEHAVIOURS, strict=True):
        (source / key).write_text(script)
    impatient = pb.ParseOptions(limits={"progress_timeout": "0.5"})

    def send(seed: int) -> Iterator[str]:
        client, chance = Client(server.address, source), random.Random(seed)
        while True:
            is_bad = chance.random() < MISBEHAVING_SHARE
            key, way = chance.choice(list(bad) if is_bad else good), chance.choice(list(WAYS.values()))
            try:
                reason = Status.Reason.Name(way(client, key, impatient if is_bad else None).reason)
            except grpc.RpcError as error:
                is_clean = error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED and "queue" in error.details()
                time.sleep(1)
                yield "refused with RESOURCE_EXHAUSTED" if is_clean else f"ERROR: {error.details()}"
            else:
                right = "misbehaving, with its own status" if is_bad else "as on an idle server"
                yield right if reason == expected[key] else f"ERROR: {key} got {reason}"

    with serving("grpc", source, options, **SETTINGS) as server:
        alone = Client(server.address, source)
        expected = bad | {key: Status.Reason.Name(alone.fetch(key).reason) for key in good}
        crowd(server, options, send)


def keys_of(source: Path) -> list[str]:
    return sorted(str(path.relative_to(source)) for path in source.rglob("*") if path.is_file())


if __name__ == "__main__":
    main()
