"""Which documents share a worker. A script that says `history` gives the names of all that its worker has parsed."""

from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest

from pipes_core.rpc.convert import document_from_proto
from pipes_core.rpc.generated import pipes_pb2 as pb
from tests.server.grpc_client import Client
from tests.support import ending, eventually, is_gone, texts, write_tree

FAULTS = {
    "segfault": ("crash", {}),
    "hang": ("timeout", {"progress_timeout": "0.3"}),
    "flood": ("limit", {"inflated": "100KB", "inflation_ratio": "0"}),
    "hog": ("out_of_memory", {}),
    "bytes ffffffff": ("protocol_error", {}),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    scripts = {f"{call}{number}.script": "history\npid" for call in "abc" for number in range(12)}
    scripts |= {f"{fault}.script": f"say before\n{fault}" for fault in FAULTS}
    return write_tree(tmp_path_factory.mktemp("isolation"), scripts | {"long.script": "say x\n" * 20_000})


@pytest.fixture(scope="module")
def client(serving, files):
    with serving("grpc", fetchers={"files": files}, limits={"memory": "256MiB"}) as server:
        yield Client(server)


def request(name, **limits):
    return pb.BatchRequest(fetcher_id="files", fetch_key=f"{name}.script", options={"limits": limits})


def batch(client, requests):
    replies = client.FetchAndParseBatch(iter(requests))
    return {reply.request_id.removesuffix(".script"): document_from_proto(reply.document) for reply in replies}


def history(document):
    return texts(document)[0].replace(".script", "").split()


def test_a_batch_call_shares_its_workers_and_they_end_with_it(client):
    documents = batch(client, [request(f"a{number}") for number in range(12)])
    workers = {int(texts(document)[1]) for document in documents.values()}
    assert (len(documents), len(workers) <= 2) == (12, True)
    eventually(lambda: all(map(is_gone, workers)))


def test_two_calls_at_once_never_share_a_worker(client):
    with ThreadPoolExecutor(4) as threads:
        batches = [threads.submit(batch, client, [request(f"{call}{n}") for n in range(12)]) for call in "ab"]
        singles = threads.map(client.fetch, [f"c{number}.script" for number in range(12)])
        assert list(map(history, singles)) == [[f"c{number}"] for number in range(12)]
    for call, done in zip("ab", batches, strict=True):
        assert {name[0] for document in done.result().values() for name in history(document)} == {call}


def test_the_idle_workers_of_an_open_call_serve_no_other(client):
    requests = SimpleQueue()
    replies = client.FetchAndParseBatch(iter(requests.get, None))
    for number in range(3):
        for _ in range(4):
            requests.put(request("a0"))
        assert {name for _ in range(4) for name in history(document_from_proto(next(replies).document))} == {"a0"}
        other = client.fetch("b0.script") if number % 2 else batch(client, [request("b0")])["b0"]
        assert history(other) == ["b0"]
    requests.put(None)
    assert list(replies) == []


def test_in_a_batch_each_document_has_its_own_limits_and_only_the_culprit_is_blamed(client):
    requests, expected = [], {"long": ("success", None)}
    for number, (fault, (reason, limits)) in enumerate(FAULTS.items()):
        requests += [request(f"a{number}"), request(fault, **limits), request(f"b{number}")]
        expected |= {f"a{number}": ("success", None), fault: ("partial", reason), f"b{number}": ("success", None)}
    documents = batch(client, [*requests, request("long")])
    assert {name: ending(document) for name, document in documents.items()} == expected
    assert {texts(documents[fault])[0] for fault in FAULTS} == {"before"}


def test_per_document_isolation_holds_in_a_batch_if_it_is_asked_for(serve, files):
    client = Client(serve("grpc", isolation="per-document", fetchers={"files": files}))
    documents = batch(client, [request(f"a{number}") for number in range(6)])
    assert {name: history(document) for name, document in documents.items()} == {f"a{n}": [f"a{n}"] for n in range(6)}


def test_a_batch_call_leaves_half_of_the_queue_to_others(serve, files):
    client = Client(serve("grpc", workers=1, server={"queue": 2}, fetchers={"files": files}))
    replies = client.FetchAndParseBatch(iter([request("hang", progress_timeout="0.2")] * 8))
    next(replies)
    assert history(client.fetch("c0.script")) == ["c0"]
    replies.cancel()
