"""Parsing over gRPC."""

import json
import signal
import subprocess
import threading
from itertools import chain

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from docpipes.server.grpc.calls import MESSAGE_LIMIT
from docpipes.server.grpc.message_size import in_groups, split_to_fit
from pipes_core.model.blocks import TableRows
from pipes_core.model.events import BlockEvent, ExtraEvent
from pipes_core.model.frames import encode_frame
from pipes_core.rpc.convert import document_from_proto, event_to_proto
from pipes_core.rpc.generated import pipes_pb2 as pb
from tests.core.test_external_parsers import hang, listening
from tests.server.grpc_client import SMALL_WINDOW, Client, fetching, folded, refused, uploading
from tests.servers import service
from tests.support import FIXTURES, cli, ending, eventually, is_gone, scripted_supervisor, texts, write_tree, zipped

CRASHING = "say one\nsay two\nexit 3\nsay never"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    root = tmp_path_factory.mktemp("grpc")
    (root / "outside.txt").write_text("private")
    folder = write_tree(
        root / "files",
        {
            "page.html": "<title>T</title><h1>Head</h1><p><b>Bold</b> <a href='https://a.example/'>link</a>",
            "crash.script": CRASHING,
            "nested.zip": zipped({"a.csv": "a,b\n1,2\n", "b.zip": zipped({"c.script": CRASHING}), "d.txt": "last"}),
            "long.txt": "word " * 1_400_000,
        },
    )
    (folder / "link.txt").symlink_to(root / "outside.txt")
    return folder


@pytest.fixture(scope="module")
def server(serving, files):
    fetchers = {"files": files, "fixtures": FIXTURES}
    limits = {"frame": "16MiB", "timeout": "10m"}
    with serving("grpc", workers=1, fetchers=fetchers, limits=limits, server={"max_body": "1MiB"}) as running:
        yield running


@pytest.fixture
def client(server):
    return Client(server)


@pytest.fixture(scope="module")
def library():
    with scripted_supervisor() as supervisor:
        yield supervisor


def worker_of(events):
    """For a script that starts with `pid`."""
    return next(int(event.block.paragraph.text) for event in events if event.HasField("block"))


@pytest.mark.parametrize("key", ["page.html", "crash.script", "nested.zip", "missing.txt"])
def test_the_stream_folds_to_the_unary_reply(client, files, library, key):
    document = client.fetch(key)
    assert folded(client.FetchAndParseEvents(fetching(key))) == document
    if key == "missing.txt":
        assert ending(document) == ("failed", "fetch_error")
    else:
        assert document == library.parse(files / key)


def test_each_kind_of_fixture_gives_the_librarys_document(client, library):
    for path in {path.suffix: path for path in sorted(FIXTURES.rglob("*.*"))}.values():
        request = fetching(str(path.relative_to(FIXTURES)), "fixtures")
        assert folded(client.FetchAndParseEvents(request)) == library.parse(path), path


def test_a_crash_ends_the_stream_with_the_blocks_so_far(client):
    events = list(client.FetchAndParseEvents(fetching("crash.script")))
    assert [event.seq for event in events] == list(range(len(events)))
    assert (texts(folded(events)), ending(folded(events))) == (["one", "two"], ("partial", "crash"))


@pytest.mark.parametrize("key", ["nested.zip", "long.txt"])
def test_groups_hold_the_same_events_and_fit_the_default_receive_limit(client, key):
    groups = list(client.FetchAndParseEventGroups(fetching(key)))
    assert [event for group in groups for event in group.events] == list(client.FetchAndParseEvents(fetching(key)))


def test_a_group_is_not_held_back(client):
    groups = client.ParseEventGroups(uploading("pid", "hang"))
    assert worker_of(event for group in groups for event in group.events)
    groups.cancel()


def test_a_group_holds_as_many_events_as_fit():
    events = [BlockEvent(TableRows([["x" * 1_500_000]]), embedded_path=(), seq=seq) for seq in range(4)]
    groups = map(pb.EventGroup.FromString, in_groups(events))
    assert [[event.seq for event in group.events] for group in groups] == [[0, 1], [2, 3]]


def test_uploads_come_in_pieces(client):
    document = client.upload("say one", "say two")
    assert (texts(document), document.id, document.origin.name) == (["one", "two"], None, "test.script")
    assert folded(client.ParseEvents(uploading("say one", "say two"))) == document


def test_events_are_live_and_cancelling_frees_the_worker(client):
    events = client.ParseEvents(uploading("pid", "hang"))
    worker = worker_of(events)
    events.cancel()
    eventually(lambda: is_gone(worker))
    assert texts(client.upload("say next")) == ["next"]


def test_a_deadline_frees_the_worker(client):
    with refused("DEADLINE_EXCEEDED"):
        client.Parse(uploading("hang"), timeout=0.3)
    assert texts(document_from_proto(client.Parse(uploading("say next"), timeout=50))) == ["next"]


def test_a_client_that_does_not_read_holds_up_only_its_own_parse(server, client):
    events = Client(server, SMALL_WINDOW).ParseEvents(uploading("pid", "flood", limits={"inflated": "10MiB"}))
    worker = psutil.Process(worker_of(events))
    readings = [None]
    eventually(lambda: readings.append(worker.cpu_times()) or readings[-10:] == [readings[-1]] * 10)
    assert texts(client.upload("say served")) == ["served"]
    rest = list(events)
    assert [event.seq for event in rest] == list(range(2, len(rest) + 2))
    assert (len(rest) > 2000, rest[-1].status.message) == (True, "the document inflates past 10 MiB")


def test_no_event_passes_the_default_receive_limit_though_a_document_may(server, client):
    streamed = folded(client.FetchAndParseEvents(fetching("long.txt")))
    assert sum(text.count("word") for text in texts(streamed)) == 1_400_000
    with refused("RESOURCE_EXHAUSTED"):
        client.fetch("long.txt")
    assert Client(server, [("grpc.max_receive_message_length", -1)]).fetch("long.txt") == streamed


def test_a_row_that_fits_a_frame_and_not_a_message_is_split():
    row = ["a", *[""] * 1_000_000, "b"]
    batch = [BlockEvent(TableRows([row, row, row]), embedded_path=(), seq=5)]
    later = [ExtraEvent({"test:ones": [1]}, embedded_path=(), seq=6)]
    assert len(encode_frame(batch[0])) < MESSAGE_LIMIT < event_to_proto(batch[0]).ByteSize()
    events = list(chain.from_iterable(split_to_fit([batch, later])))
    assert max(event_to_proto(event).ByteSize() for event in events) <= MESSAGE_LIMIT
    assert [event.seq for event in events] == [5, 6, 7]
    assert [kept for event in events[:-1] for kept in event.block.rows] == [row] * 3


def test_a_batch_answers_every_request_and_refuses_each_alone(client):
    keys = ["page.html", "crash.script", "../outside.txt", "long.txt", *["nested.zip"] * 4]
    requests = (pb.BatchRequest(request_id=str(i), fetcher_id="files", fetch_key=key) for i, key in enumerate(keys))
    replies = sorted(client.FetchAndParseBatch(requests), key=lambda reply: reply.request_id)
    assert [reply.refusal.code for reply in replies] == ["", "", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", *[""] * 4]
    assert document_from_proto(replies[1].document) == client.fetch("crash.script")


def test_a_key_cannot_leave_its_fetchers_folder(client, files):
    for key in ("../outside.txt", str(files.parent / "outside.txt"), "link.txt"):
        with refused("PERMISSION_DENIED"):
            client.fetch(key)
    with refused("NOT_FOUND", "fetchers"):
        client.fetch("page.html", fetcher="file")


def test_a_request_may_lower_limits_and_not_raise_them(client):
    assert ending(client.upload("say one", "hang", limits={"timeout": "0.3s"})) == ("partial", "timeout")
    with refused("INVALID_ARGUMENT", "not raise"):
        client.upload("say one", limits={"timeout": "11m"})
    detected = client.fetch("page.html", detect_only=True)
    assert (detected.content_type, detected.blocks) == ("text/html", [])


def test_malformed_and_oversized_requests_are_refused(client):
    with refused("RESOURCE_EXHAUSTED", "max_body"):
        client.upload(*["x" * 400_000] * 3)
    with refused("INVALID_ARGUMENT", "without a ParseRequest"):
        client.Parse(iter([]))
    with refused("INVALID_ARGUMENT", "not a FetchAndParseRequest"):
        client.channel.unary_unary("/docpipes.v1.Pipes/FetchAndParse")(b"\xff\xff")


def test_grpcurl_streams_a_document_by_reflection_alone(server):
    request = json.dumps({"fetcher_id": "files", "fetch_key": "page.html"})
    command = [service("GRPCURL"), "-plaintext", "-d", request, server.grpc, "docpipes.v1.Pipes/FetchAndParseEvents"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    events = json.loads(f"[{printed.replace('}' + chr(10) + '{', '},{')}]")
    assert {"text": "Head", "level": 1} in [event.get("block", {}).get("heading") for event in events]
    assert events[-1]["status"]["code"] == "SUCCESS"


def test_a_taken_port_is_one_line(server):
    result = cli("serve", "--grpc", server.grpc)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "Address already in use" in result.stderr


def test_a_full_queue_and_idle_clients_are_refused(serve):
    server = serve("grpc", workers=1, server={"queue": 0, "idle_timeout": 1})
    client, done = Client(server), threading.Event()

    def silent(*messages):
        yield from messages
        done.wait()

    idle = [client.ParseEvents(silent(pb.ParseRequest(data=b"a"))), client.FetchAndParseBatch(silent())]
    for call in idle:
        with refused("DEADLINE_EXCEEDED", "idle"):
            next(call)
    done.set()
    worker_of(busy := client.ParseEvents(uploading("pid", "hang")))
    with refused("RESOURCE_EXHAUSTED", "queue"):
        client.upload("say no room")
    busy.cancel()
    eventually(lambda: not client.Parse.future(uploading("say room")).exception())
    unread = Client(server, SMALL_WINDOW).ParseEvents(uploading("pid", "flood"))
    worker = worker_of(unread)
    eventually(lambda: is_gone(worker))


def test_health_checks_take_no_calls_place_and_a_full_server_is_healthy(serve):
    client, done = Client(serve("grpc", server={"connections": 1, "idle_timeout": 1})), threading.Event()
    health, asked = health_pb2_grpc.HealthStub(client.channel), health_pb2.HealthCheckRequest()
    silent = client.channel.stream_unary("/grpc.health.v1.Health/Check").future(iter(done.wait, True))
    next(watch := health.Watch(asked))
    worker_of(busy := client.ParseEvents(uploading("pid", "hang")))
    with refused("RESOURCE_EXHAUSTED", "server.connections"):
        client.upload("say no room")
    assert health.Check(asked).status == health_pb2.HealthCheckResponse.SERVING
    with refused("DEADLINE_EXCEEDED", "idle"):
        silent.result()
    done.set()
    assert (busy.cancel(), watch.cancel()) == (True, True)


def test_a_hanging_external_parser_holds_up_no_other_request(serve):
    with listening() as remote:
        remote.steps = [hang]
        parsers = {"it": {"address": remote.address, "types": "text/html"}}
        client = Client(serve("grpc", workers=1, external_parsers=parsers))
        stuck = [client.Parse.future(iter([pb.ParseRequest(data=b"<html><p>ours")])) for _ in range(5)]
        eventually(lambda: len(remote.calls) == len(stuck), seconds=20)
        assert texts(client.upload("say served")) == ["served"]
        assert not any(call.done() for call in stuck)


def test_a_clients_keepalive_pings_do_not_end_a_long_parse(server):
    pinging = Client(server, [("grpc.keepalive_time_ms", 1000), ("grpc.http2.max_pings_without_data", 0)])
    assert texts(pinging.upload("sleep 5.5", "say done")) == ["done"]


def test_calls_that_are_given_up_leave_no_threads_behind(serve):
    client = Client(server := serve("grpc", workers=1))
    worker_of(busy := client.ParseEvents(uploading("pid", "hang")))
    before = psutil.Process(server.process.pid).num_threads()
    for _ in range(30):
        with refused("DEADLINE_EXCEEDED"):
            client.Parse(uploading("say never"), timeout=0.02)
    assert psutil.Process(server.process.pid).num_threads() < before + 15
    busy.cancel()
    assert texts(client.upload("say next")) == ["next"]


def test_unread_large_replies_are_capped_until_their_clients_leave(serve, files):
    server = serve("grpc", fetchers={"files": files}, limits={"document": "10MiB"})
    roomy = [("grpc.max_receive_message_length", -1)]
    method = Client(server, SMALL_WINDOW + roomy).channel.unary_stream("/docpipes.v1.Pipes/FetchAndParse")
    (unread := method(fetching("long.txt").SerializeToString())).initial_metadata()
    client = Client(server, roomy)
    with refused("RESOURCE_EXHAUSTED", "unread"):
        client.fetch("long.txt")
    assert client.fetch("page.html").blocks
    keys = ["long.txt", "page.html"]
    requests = (pb.BatchRequest(fetcher_id="files", fetch_key=key, max_reply_bytes=1 << 30) for key in keys)
    codes = {reply.request_id: reply.refusal.code for reply in client.FetchAndParseBatch(requests)}
    assert codes == {"long.txt": "RESOURCE_EXHAUSTED", "page.html": ""}
    unread.cancel()
    eventually(lambda: not client.FetchAndParse.future(fetching("long.txt")).exception())


def test_tls_and_the_token_guard_all_but_the_health_check(serve, certificates):
    tls = {"certificate": certificates / "server.pem", "key": certificates / "server.key"}
    server = serve("grpc", server={"token": "sesame", "tls": tls | {"client_ca": certificates / "ca.pem"}})

    def connected(name):
        own = [(certificates / f"{name}.{part}").read_bytes() for part in ("key", "pem")] if name else []
        return Client(server, credentials=grpc.ssl_channel_credentials((certificates / "ca.pem").read_bytes(), *own))

    client, token = connected("client"), [("authorization", "Bearer sesame")]
    assert client.Parse(uploading("say in"), metadata=token).blocks
    for metadata in ([], [("authorization", "Bearer wrong")]):
        with refused("UNAUTHENTICATED"):
            client.Parse(uploading("say in"), metadata=metadata)
    with refused("UNAUTHENTICATED"):
        asked = iter([reflection_pb2.ServerReflectionRequest(list_services="")])
        next(reflection_pb2_grpc.ServerReflectionStub(client.channel).ServerReflectionInfo(asked))
    health = health_pb2_grpc.HealthStub(client.channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING
    for stranger in (connected("stranger"), connected(None), Client(server)):
        with refused("UNAVAILABLE"):
            stranger.Parse(uploading("say in"), metadata=token)


def test_sigterm_lets_calls_finish_and_waits_for_no_idle_one(serve):
    server = serve("grpc", server={"drain_timeout": "1h", "idle_timeout": "1h"})
    client, done = Client(server), threading.Event()
    watch = health_pb2_grpc.HealthStub(client.channel).Watch(health_pb2.HealthCheckRequest())
    assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
    batch = client.FetchAndParseBatch(pb.BatchRequest() for first in (True, False) if first or not done.wait())
    next(batch)
    events = client.ParseEvents(uploading("pid", "sleep 1.5", "say finished"))
    worker_of(events)
    server.process.send_signal(signal.SIGTERM)
    assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING
    assert next(events).block.paragraph.text == "finished"
    with refused("UNAVAILABLE", "shutting down"):
        next(batch)
    assert server.process.wait() == 0
    done.set()
