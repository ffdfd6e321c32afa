"""External parsers: real gRPC services on loopback, some of which misbehave."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
from msgspec.structs import replace

from docpipes import ConfigError, Input, ParseOptions, Supervisor
from pipes_core.config import configure
from pipes_core.model.document import fold
from pipes_core.model.events import BlockEvent, Extension, ExtensionEvent
from pipes_core.rpc.generated import external_pb2_grpc
from pipes_core.rpc.generated.document_pb2 import DocumentEvent
from pipes_core.settings import ParseSettings
from tests.plugins.misbehaving import MEDIA_TYPE
from tests.servers import free_port, service
from tests.support import Pipe, cli, ending, read_tree, script, scripted_supervisor, texts, write_tree, zipped

EXAMPLES = Path(__file__).parents[2] / "examples" / "external_parser"
ENVELOPE, SUCCESS = {"envelope": {"content_type": "text/plain"}}, {"status": {"code": "SUCCESS"}}
REFERENCE = {"block": {"embedded": {"name": "inner"}}}


def paragraph(text, *path):
    return {"block": {"paragraph": {"text": text}}, "embedded_path": path}


class Scripted(external_pb2_grpc.ExternalParserServicer):
    """Takes the steps that a test has set: an event to send, or a function to call."""

    def __init__(self):
        self.steps, self.calls = [], []

    def ParseStream(self, requests, context):  # noqa: N802
        header, ended = next(requests).header, threading.Event()
        self.calls.append((header, b"".join(r.data for r in requests), dict(context.invocation_metadata())))
        context.add_callback(ended.set)
        for step in self.steps:
            if callable(step):
                step(context, ended)
            else:
                yield DocumentEvent(**step)


def hang(_, ended):
    ended.wait()


def give_up(context, _):
    context.abort(grpc.StatusCode.INTERNAL, f"no model for {dict(context.invocation_metadata()).get('authorization')}")


@contextmanager
def listening(credentials=None):
    server, scripted = grpc.server(ThreadPoolExecutor(8)), Scripted()
    external_pb2_grpc.add_ExternalParserServicer_to_server(scripted, server)
    port = (
        server.add_secure_port("127.0.0.1:0", credentials) if credentials else server.add_insecure_port("127.0.0.1:0")
    )
    scripted.address = f"127.0.0.1:{port}"
    server.start()
    try:
        yield scripted
    finally:
        server.stop(0)


@contextmanager
def example(*command, **environment):
    with subprocess.Popen([*command, "127.0.0.1:0"], stdout=subprocess.PIPE, env=os.environ | environment) as process:
        try:
            yield f"127.0.0.1:{int(process.stdout.readline().split()[-1])}"
        finally:
            process.kill()


@pytest.fixture
def remote():
    with listening() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def pool():
    with scripted_supervisor() as supervisor:
        yield supervisor


@pytest.fixture
def asking(pool, remote):
    def options(limits={}, **parser):  # noqa: B006
        parsers = {"it": {"address": remote.address, "types": MEDIA_TYPE, **parser}}
        external = configure(ParseSettings, {"external_parsers": parsers}).external_parsers
        lowered = replace(pool.settings.limits, **limits)
        return ParseOptions(settings=replace(pool.settings, external_parsers=external, limits=lowered))

    return options


def test_added_results_become_extensions_under_the_parsers_name(pool, remote, asking):
    remote.steps = [ENVELOPE, {"extension": {"name": "tags", "data": "[1]"}}, paragraph("theirs"), SUCCESS]
    document = pool.parse(script("say ours"), options=asking(token="sesame"))
    assert (texts(document), ending(document)) == (["ours"], ("success", None))
    assert document.extensions[0] == Extension("it/tags", "[1]")
    assert (document.extensions[1].name, json.loads(document.extensions[1].data)["block"]["text"]) == ("it", "theirs")
    ((header, data, metadata),) = remote.calls
    assert (header.content_type, header.name, header.size, data) == (MEDIA_TYPE, "test.script", 8, b"say ours")
    assert metadata["authorization"] == "Bearer sesame"


def test_results_are_forwarded_while_both_sides_are_still_at_work(pool, remote, asking):
    remote.steps = [ENVELOPE, {"extension": {"name": "early", "data": "1"}}, hang]
    with pool.stream(script("hang"), options=asking()) as events:
        assert next(event for event in events if type(event) is ExtensionEvent).extension.name == "it/early"


def test_a_slow_service_holds_neither_our_blocks_nor_the_worker(pool, remote, asking):
    go_on = threading.Event()
    remote.steps = [ENVELOPE, {"extension": {"data": "1"}}, lambda *_: go_on.wait(), SUCCESS]
    with pool.stream(script("say ours"), options=asking()) as events, ThreadPoolExecutor(1) as reader:
        assert next(event for event in events if type(event) is BlockEvent).block.text == "ours"
        rest = reader.submit(list, events)
        assert texts(pool.parse(script("say other"))) == ["other"]
        go_on.set()
        assert rest.result()[-1].status.code == "success"


def test_a_slow_answer_about_a_child_does_not_hold_the_containers_worker(pool, remote, asking):
    asked, go_on = threading.Event(), threading.Event()
    remote.steps = [ENVELOPE, lambda *_: asked.set(), lambda *_: go_on.wait(), SUCCESS]
    archive = zipped({"a.txt": "first", "b.script": "sleep 0.2\nsay between", "c.txt": "last"})
    with ThreadPoolExecutor(2) as threads:
        waiting = threads.submit(pool.parse, archive, options=asking(types="text/plain"))
        asked.wait()
        try:
            assert texts(threads.submit(pool.parse, script("say other")).result(20)) == ["other"]
        finally:
            go_on.set()
    assert [texts(child) for child in waiting.result().embedded] == [["first"], ["between"], ["last"]]
    assert ending(waiting.result()) == ("success", None)


def test_extensions_wait_while_a_child_is_open_and_survive_a_restart(pool, remote, asking):
    remote.steps = [ENVELOPE, {"extension": {"data": "1"}}, SUCCESS]
    archive = zipped({"a.script": "sleep 0.3\nexit 1", "b.txt": "after"})
    document = pool.parse(archive, options=asking(types="application/zip"))
    assert (len(document.extensions), len(remote.calls), texts(document.embedded[1])) == (1, 1, ["after"])
    assert [child.extensions for child in document.embedded] == [[], []]


def test_a_replacing_parsers_events_look_like_our_own_at_any_depth(pool, remote, asking):
    inner = [REFERENCE, ENVELOPE | {"embedded_path": [0]}, paragraph("inside", 0), SUCCESS | {"embedded_path": [0]}]
    forged = {"envelope": {"content_type": "text/plain", "id": "forged", "origin": {"uri": "forged"}}, "seq": 9}
    remote.steps = [forged, paragraph("theirs"), *inner, {"metadata": {"title": "T"}}, SUCCESS]
    content = "exit 1\n" * 30_000
    source = Input(Pipe(zipped({"a.txt": "first", "b.script": content, "c.txt": "last"})), "a.zip", "file:///a.zip")
    events = list(pool.stream(source, options=asking(mode="replace")))
    _, replaced, last = (document := fold(events)).embedded
    assert [event.seq for event in events] == list(range(len(events)))
    assert (texts(replaced), replaced.metadata.title, texts(replaced.embedded[0])) == (["theirs"], "T", ["inside"])
    assert (replaced.content_type, replaced.origin.size, replaced.origin.uri) == (MEDIA_TYPE, len(content), None)
    assert (len({one.id for one in document.walk()}), ending(document), texts(last)) == (5, ("success", None), ["last"])
    assert remote.calls[0][1] == content.encode()


KEPT = [ENVELOPE, paragraph("kept")]
FAULTS = {
    "slow": ([*KEPT, hang], "timeout"),
    "failing": ([*KEPT, give_up], "crash"),
    "honest": ([*KEPT, {"status": {"code": "FAILED", "reason": "ENCRYPTED"}}], "encrypted"),
    "unfinished": (KEPT, "protocol_error"),
    "left open": ([*KEPT, REFERENCE, ENVELOPE | {"embedded_path": [0]}], "protocol_error"),
    "other path": ([*KEPT, paragraph("x", 1), SUCCESS], "protocol_error"),
    "bad span": ([*KEPT, {"block": {"quote": {"spans": [{"end": 9, "kind": "BOLD"}]}}}, SUCCESS], "protocol_error"),
    "not JSON": ([*KEPT, {"extension": {"data": "{"}}, SUCCESS], "protocol_error"),
    "our reason": ([*KEPT, {"status": {"code": "FAILED", "reason": "FETCH_ERROR"}}], "protocol_error"),
    "huge event": ([*KEPT, paragraph("x" * 70_000), SUCCESS], "limit"),
    "flood": ([*KEPT, *[paragraph("x" * 50_000)] * 50, SUCCESS], "limit"),
}


@pytest.mark.parametrize("mode", ["add", "replace"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_service_costs_only_its_own_result(pool, remote, asking, mode, fault):
    remote.steps, reason = FAULTS[fault]
    limits = {"frame": 1 << 16, "inflated": 1 << 20}
    options = asking(limits, mode=mode, token="sesame", timeout=1 if fault == "slow" else 60)
    document = pool.parse(zipped({"a.script": "say ours", "b.txt": "sibling"}), options=options)
    victim, sibling = document.embedded
    assert (ending(document), ending(victim)) == (("partial", "embedded"), ("partial", reason))
    assert texts(victim)[0] == ("ours" if mode == "add" else "kept")
    assert (victim.status.message.startswith("the external parser it: "), texts(sibling)) == (True, ["sibling"])
    assert "sesame" not in victim.status.message


def test_a_dead_service_is_named_beside_the_documents_own_loss(pool, asking):
    document = pool.parse(script("say ours", "raise broken"), options=asking(address=f"127.0.0.1:{free_port()}"))
    assert (texts(document), ending(document)) == (["ours"], ("partial", "unavailable"))
    assert "broken; the external parser it: UNAVAILABLE" in document.status.message


@pytest.mark.parametrize("limit", ["embedded_depth", "embedded_count"])
def test_a_services_children_count_against_the_limits(pool, remote, asking, limit):
    remote.steps = [*KEPT, REFERENCE]
    assert ending(pool.parse(script("a"), options=asking({limit: 0}, mode="replace"))) == ("partial", "limit")


def test_a_worker_cannot_send_bytes_to_a_service_unasked(pool, remote, asking):
    frame = {"event": "content", "embedded_path": [], "data": b"", "parsers": ["it"]}
    document = pool.parse(script(f"frame {frame}"), options=asking(types="image/*"))
    assert (ending(document), remote.calls) == (("failed", "protocol_error"), [])


def test_workers_learn_neither_address_nor_token():
    secrets = {"address": "hidden-host-name.invalid:1", "token": "a-token-of-the-service"}
    parsers = {"it": {**secrets, "types": "image/png"}}
    searches = script(*(f"search_memory {secret[::-1]}" for secret in (*secrets.values(), "text/x-misbehaving")))
    with scripted_supervisor(external_parsers=parsers, sandbox="off") as supervisor:
        document = supervisor.parse(searches, options=ParseOptions(settings=supervisor.settings))
    assert texts(document) == ["absent", "absent", "found"]


def test_a_service_is_reached_over_tls(pool, asking, tmp_path):
    import trustme

    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    pair = issued.private_key_pem.bytes(), issued.cert_chain_pems[0].bytes()
    with listening(grpc.ssl_server_credentials([pair])) as secure:
        secure.steps = [ENVELOPE, SUCCESS]
        trusting = asking(address=secure.address, ca_file=tmp_path / "ca.pem")
        assert ending(pool.parse(script("say a"), options=trusting)) == ("success", None)
        doubting = asking(address=secure.address, tls=True)
        assert ending(pool.parse(script("say a"), options=doubting)) == ("partial", "unavailable")


@pytest.mark.parametrize(
    ("wrong", "words"), [({"address": "http://a:b@127.0.0.1"}, "HOST:PORT"), ({"ca_file": "/none"}, "cannot read")]
)
def test_mistakes_are_refused_before_any_parse(wrong, words):
    with pytest.raises(ConfigError, match=words):
        Supervisor(external_parsers={"it": {"address": "127.0.0.1:1", "types": "text/plain"} | wrong})


def test_a_jobs_next_run_redoes_what_an_outage_left_out(remote, tmp_path):
    parsers = {"it": {"address": remote.address, "types": "text/plain"}}
    job = json.dumps({"source": "in", "output": "out", "external_parsers": parsers})
    write_tree(tmp_path, {"job.json": job, "in/a.zip": zipped({"a.txt": "ours"})})
    outage = [lambda context, _: context.abort(grpc.StatusCode.UNAVAILABLE, "starting")]
    for steps, reason in [(outage, "unavailable"), ([ENVELOPE, SUCCESS], None)]:
        remote.steps = steps
        cli("run", tmp_path / "job.json")
        document = json.loads(read_tree(tmp_path / "out")["a.zip.json"])
        assert (document["status"].get("reason"), document["embedded"][0]["blocks"][0]["text"]) == (reason, "ours")


def test_the_python_example_counts_words_in_a_job(tmp_path):
    write_tree(tmp_path, {"in/a.txt": "one two three"})
    with example(sys.executable, EXAMPLES / "word_count.py") as address:
        parsers = {"words": {"address": address, "types": "text/plain"}}
        write_tree(tmp_path, {"job.json": json.dumps({"source": "in", "output": "out", "external_parsers": parsers})})
        assert cli("run", tmp_path / "job.json").returncode == 0
    document = json.loads(read_tree(tmp_path / "out")["a.txt.json"])
    assert document["extensions"] == [{"name": "words/count", "data": '{"words": 3}'}]


def test_the_node_example_is_the_parser_of_subtitles(pool, asking):
    cues = "1\n00:00:01,000 --> 00:00:02,000\nHello\n\n2\n00:01:00,000 --> 00:01:02,500\nGoodbye\n"
    with example(service("NODE"), EXAMPLES / "subtitles.js", NODE_PATH=service("NODE_MODULES")) as address:
        options = asking(address=address, types="application/x-subrip", mode="replace")
        sound, damaged = pool.parse(zipped({"a.srt": cues, "b.srt": f"{cues}\nnoise"}), options=options).embedded
    assert (texts(sound), sound.metadata.duration) == (["00:00:01 Hello", "00:01:00 Goodbye"], 62.5)
    assert (ending(sound), ending(damaged)) == (("success", None), ("partial", "corrupt"))
