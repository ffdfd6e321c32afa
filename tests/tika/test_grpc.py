"""The service `tika.Tika`, called by field numbers alone, so that a slip in our own .proto cannot hide."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from docpipes.tika.reading import job_of
from tests.server.conftest import running, served
from tests.support import write_tree
from tests.tika.conftest import Pipeline

ALLOWED = {"allowPerRequestConfig": True, "allowComponentManagement": True}
LOGIN = {"authScheme": "basic", "userName": "u", "password": "p", "httpHeaders": ["X-Key: k"], "userAgent": "ours"}
WITH_LOGIN = {"fetchers": {"web": {"http-fetcher": LOGIN}}}


def encoded(fields):
    """Texts and small numbers, by their field numbers."""
    data = b""
    for number, value in fields.items():
        if isinstance(value, int):
            data += bytes([number << 3, value])
        else:
            text = (value if isinstance(value, str) else json.dumps(value, default=str)).encode()
            data += bytes([number << 3 | 2, len(text) & 0x7F | 0x80, len(text) >> 7]) + text
    return data


class Reply:
    def __init__(self, data):
        self.fields = [(field.field_number, field.data) for field in UnknownFieldSet(Empty.FromString(data))]

    def __getitem__(self, number):
        return next(
            (data if isinstance(data, int) else data.decode() for own, data in self.fields if own == number), None
        )

    def all(self, number):
        return [Reply(data) for own, data in self.fields if own == number]

    def map(self, number):
        return {entry[1]: entry[2] for entry in self.all(number)}


class Client:
    def __init__(self, channel, pipeline):
        self.channel, self.pipeline = channel, pipeline

    def __call__(self, method, fields):
        return self.channel.unary_unary(f"/tika.Tika/{method}", encoded, Reply)(fields, timeout=60)

    def refusal(self, method, fields):
        with pytest.raises(grpc.RpcError) as error:
            self(method, fields)
        return error.value.code().name


def client_of(folder, **sections):
    pipeline = Pipeline(folder)
    with served(pipeline.write(**sections), "grpc") as server, grpc.insecure_channel(server.grpc) as channel:
        yield Client(channel, pipeline)


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    yield from client_of(tmp_path_factory.mktemp("closed"))


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    yield from client_of(tmp_path_factory.mktemp("opened"), grpc=ALLOWED)


def test_a_reply_has_the_roots_metadata_and_all_the_text(closed):
    reply = closed("FetchAndParse", {1: "from", 2: "sub/bundle.zip"})
    assert (reply[1], reply[3], reply[4]) == ("sub/bundle.zip", "PARSE_SUCCESS", None)
    assert reply.map(2)["Content-Type"] == "application/zip"
    assert reply.map(2)["tk:content"].split() == "one.txt first words deep.zip two.html second words".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({2: "bad.pdf"}, "PARSE_SUCCESS_WITH_EXCEPTION"),
        ({2: "absent"}, "FETCH_EXCEPTION"),
        ({2: "../tika-config.json"}, "FETCH_EXCEPTION"),
        ({1: "other"}, "FETCHER_NOT_FOUND"),
        ({4: "other"}, "EMITTER_NOT_FOUND"),
    ],
)
def test_a_problem_has_tikas_status(closed, fields, status):
    write_tree(closed.pipeline.source, {"bad.pdf": b"%PDF-1.4\nnothing"})
    reply = closed("FetchAndParse", {1: "from", 2: "page.html"} | fields)
    assert reply[3] == status
    assert reply[4]


def test_an_emitter_gets_the_result(closed):
    assert closed("FetchAndParse", {1: "from", 2: "page.html", 4: "to"})[3] == "EMIT_SUCCESS"
    assert closed.pipeline.objects("page.html.json")[0]["dc:title"] == "Plan"


def test_streams_answer_in_order(closed):
    keys = ["sub/bundle.zip", "absent", "page.html"] * 4
    each = closed.channel.stream_stream("/tika.Tika/FetchAndParseBiDirectionalStreaming", encoded, Reply)
    assert [reply[1] for reply in each(iter([{1: "from", 2: key} for key in keys]), timeout=60)] == keys
    one = closed.channel.unary_stream("/tika.Tika/FetchAndParseServerSideStreaming", encoded, Reply)
    assert [reply[3] for reply in one({1: "from", 2: "page.html"}, timeout=60)] == ["PARSE_SUCCESS"]


def test_both_capabilities_are_off_by_default(closed):
    calls = [("FetchAndParse", {1: "from", 2: "page.html", number: {}}) for number in (3, 5)]
    calls += [(name, {1: "x"}) for name in ("SaveFetcher", "DeleteFetcher", "SavePipesIterator", "DeletePipesIterator")]
    assert {closed.refusal(*call) for call in calls} == {"PERMISSION_DENIED"}
    (listed,) = closed("ListFetchers", {}).all(1)
    assert (listed[1], listed[2], listed.map(3)) == ("from", "file-system-fetcher", {})


@pytest.mark.parametrize(
    ("sections", "status", "logins"),
    [({}, "FETCH_EXCEPTION", []), ({"server": {"allowPipes": True}}, "PARSE_SUCCESS", ["Basic dTpw"])],
)
def test_a_client_reaches_a_private_address_only_if_the_fetchers_were_opened(tmp_path, sections, status, logins):
    received = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"private")

    (path := tmp_path / "tika-config.json").write_text(json.dumps(WITH_LOGIN | sections))
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        with served(path, "grpc") as server, grpc.insecure_channel(server.grpc) as channel:
            reply = Client(channel, None)("FetchAndParse", {1: "web", 2: f"http://127.0.0.1:{site.server_port}/"})
        site.shutdown()
    assert (reply[3], received) == (status, logins)


def test_a_login_is_not_sent_to_whichever_host_a_client_names(caplog):
    fetcher = job_of("c.json", WITH_LOGIN, for_server=True)["fetchers"]["web"]
    assert fetcher["any_host"] == {"headers": {"User-Agent": "ours"}}
    assert "fetchers.web: its login and headers are not sent" in caplog.text


def test_a_request_may_have_its_own_configuration(opened):
    context = {
        "basic-content-handler-factory": {"type": "MARKDOWN"},
        "timeout-limits": {"progressTimeoutMillis": 10**9},
    }
    assert opened("FetchAndParse", {1: "from", 2: "page.html", 5: context}).map(2)["tk:content"].startswith("# Goals")
    opened("FetchAndParse", {1: "from", 2: "page.html", 4: "to", 5: context})
    assert opened.pipeline.objects("page.html.json")[0]["tk:content"].startswith("# Goals")
    assert "fs:modified" in opened(
        "FetchAndParse", {1: "from", 2: "page.html", 3: {"extractFileSystemMetadata": True}}
    ).map(2)
    for context in ("[", {"spooling-strategy": {"strategy": "os:system"}}, {"made-up-parser": {}}):
        assert opened.refusal("FetchAndParse", {1: "from", 2: "page.html", 5: context}) == "INVALID_ARGUMENT"


def test_fetchers_are_saved_read_and_deleted(opened):
    folder = str(opened.pipeline.source / "sub")
    assert opened("SaveFetcher", {1: "sub", 2: "file-system-fetcher", 3: {"basePath": folder}})[1] == "sub"
    opened("SaveFetcher", {1: "web", 2: "http-fetcher", 3: {"userName": "u", "password": "p", "maxRedirects": 2}})
    assert opened("FetchAndParse", {1: "sub", 2: "bundle.zip"})[3] == "PARSE_SUCCESS"
    assert opened("GetFetcher", {1: "from"}).map(3) == {"basePath": str(opened.pipeline.source)}
    assert opened("GetFetcher", {1: "web"}).map(3) == {"userName": "u", "maxRedirects": "2"}
    assert [own[1] for own in opened("ListFetchers", {1: 2, 2: 2}).all(1)] == ["web"]
    assert [opened("DeleteFetcher", {1: "sub"})[1] for _ in range(2)] == [1, None]
    assert opened.refusal("GetFetcher", {1: "sub"}) == "NOT_FOUND"
    assert opened.refusal("SaveFetcher", {1: "x", 2: "solr-fetcher"}) == "INVALID_ARGUMENT"
    schema = json.loads(opened("GetFetcherConfigJsonSchema", {1: "s3-fetcher"})[1])
    assert (schema["required"], "secretKey" in schema["properties"]) == (["bucket"], True)


def test_iterators_are_saved_read_and_deleted(opened):
    config = {"basePath": "/data", "fetcherId": "from"}
    assert opened("SavePipesIterator", {1: "all", 2: "file-system-pipes-iterator", 3: config})[1]
    reply = opened("GetPipesIterator", {1: "all"})
    assert (reply[1], reply[2], json.loads(reply[3])) == ("all", "file-system-pipes-iterator", config)
    opened("DeletePipesIterator", {1: "all"})
    assert opened.refusal("GetPipesIterator", {1: "all"}) == "NOT_FOUND"


def test_a_worker_that_is_lost_has_tikas_status(tmp_path):
    scripts = {"a.script": "hang", "b.script": "say hello\nhang", "c.script": "exit 3"}
    job = {"fetchers": {"f": str(write_tree(tmp_path / "in", scripts))}, "limits": {"progress_timeout": 1}}
    with running(tmp_path, ["grpc"], job) as server, grpc.insecure_channel(server.grpc) as channel:
        replies = [Client(channel, None)("FetchAndParse", {1: "f", 2: name}) for name in scripts]
    assert [reply[3] for reply in replies] == ["TIMEOUT", "PARTIAL_TIMEOUT", "UNSPECIFIED_CRASH"]
    assert replies[1].map(2)["tk:content"] == "hello\n"
