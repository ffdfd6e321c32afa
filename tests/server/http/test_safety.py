import gzip
import json
import os
import re
import signal
import socket
import ssl
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from docpipes.server.access import addresses
from docpipes.server.settings import ServerSettings, TlsSettings
from pipes_core.errors import ConfigError
from tests.servers import is_listening
from tests.support import cli, eventually, is_gone

SCRIPT = "/v1/parse?name=a.script&format="
MIB = 1 << 20


def connect(server):
    return closing(HTTPConnection("127.0.0.1", urlsplit(server.url).port, timeout=60))


def ask(server, body=b"say hello", path=SCRIPT + "text", method="POST", **headers):
    with connect(server) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return httpx.Response(response.status, headers=response.getheaders(), content=response.read())


@contextmanager
def begun(server, head):
    """A connection on which this much of a request has been sent."""
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60) as connection:
        connection.sendall(head.replace("\n", "\r\n").encode())
        yield connection


@contextmanager
def streaming(server, script):
    """A live reply whose parse has begun."""
    with connect(server) as connection:
        connection.request("POST", SCRIPT + "events", script)
        with connection.getresponse() as response:
            assert response.status == 200
            yield response


def blocks(response):
    return (event["block"]["text"] for event in map(json.loads, response) if event["event"] == "block")


def is_closed(connection):
    with suppress(ConnectionError):
        while connection.recv(MIB):
            pass
    return True


def spool_sizes(server):
    sizes = []
    for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if re.search(r"/docpipes-\w+ \(deleted\)", os.readlink(descriptor)):
                sizes.append(descriptor.stat().st_size)
    return sizes


@pytest.fixture(scope="module")
def small(serving):
    with serving("http", workers=1, server={"queue": 0, "max_body": "1MiB", "max_reply": "24MiB"}) as server:
        yield server


@pytest.fixture
def idle(small):
    """With one worker and no queue, an answer shows that the last request has let go."""
    eventually(lambda: ask(small).status_code == 200)
    return small


@pytest.fixture(scope="module")
def impatient(serving):
    with serving("http", workers=1, server={"idle_timeout": 1}) as server:
        yield server


@pytest.mark.parametrize("protocol", ["http", "grpc"])
@pytest.mark.parametrize("address", ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "docs.example:1"])
def test_an_address_off_loopback_needs_a_token_mutual_tls_or_the_opt_out(protocol, address):
    one_way = TlsSettings(certificate="c", key="k")
    for unsafe in ({}, {"tls": one_way}):
        with pytest.raises(ConfigError, match="not a loopback address"):
            addresses(ServerSettings(**{protocol: address}, **unsafe))
    for safe in ({"token": "t"}, {"tls": TlsSettings(certificate="c", key="k", client_ca="a")}, {"insecure": True}):
        assert list(addresses(ServerSettings(**{protocol: address}, **safe))) == [protocol]


def test_by_default_both_protocols_listen_on_loopback():
    assert {name: str(address) for name, address in addresses(ServerSettings()).items()} == {
        "http": "127.0.0.1:9998",
        "grpc": "127.0.0.1:50052",
    }


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"token": ""}, "server.token"),
        ({"tls": {"certificate": "missing.pem", "key": "missing.key"}}, "cannot read"),
        ({"tls": {"certificate": "job.json", "key": "job.json"}}, "PEM"),
        ({}, "Address already in use"),
    ],
)
def test_a_server_that_cannot_start_says_why_in_one_line(tmp_path, settings, words):
    (tmp_path / "job.json").write_text(json.dumps({"workers": 1, "server": settings}))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", tmp_path / "job.json", "--http", taken.getsockname()[1])
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert words in result.stderr


def test_a_token_guards_all_but_the_page_and_reaches_no_worker_or_log(serve):
    token = "sesame-0123456789"
    server = serve("http", server={"token": token})
    for wrong in ({}, {"Authorization": "Bearer sesame"}, {"Authorization": token}, {"Authorization": "Bearer é"}):
        assert ask(server, **wrong).headers["www-authenticate"] == "Bearer"
    codes = {path: ask(server, None, path, "GET").status_code for path in ("/", "/healthz", "/version", "/parsers")}
    assert codes == {"/": 200, "/healthz": 200, "/version": 401, "/parsers": 401}
    assert token not in ask(server, "environment", Authorization=f"Bearer {token}").text
    assert ask(server, Authorization=f"Bearer {token}", Host="any.example").text == "hello\n"
    assert token not in server.log.read_text()


def test_mutual_tls_admits_only_clients_that_the_authority_signed(serve, certificates):
    files = {"certificate": "server.pem", "key": "server.key", "client_ca": "ca.pem"}
    server = serve("http", server={"tls": {key: certificates / name for key, name in files.items()}})

    def post(who, **headers):
        context = ssl.create_default_context(cafile=certificates / "ca.pem")
        if who:
            context.load_cert_chain(certificates / f"{who}.pem", certificates / f"{who}.key")
        return httpx.post(f"{server.url}/tika/md", content=b"hi", headers=headers, verify=context, trust_env=False)

    assert post("client").json()["X-TIKA:content"] == "hi\n"
    assert post("client", Origin="https://page.example").status_code == 403
    for who in (None, "stranger"):
        with pytest.raises(httpx.TransportError):
            post(who)


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://["}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Host": "rebound.example:1", "Origin": "http://rebound.example:1"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
    ],
)
def test_a_web_page_from_elsewhere_cannot_use_a_loopback_server(server, headers, code):
    response = ask(server, **headers)
    assert response.status_code == code
    assert "access-control-allow-origin" not in response.headers
    assert "sandbox" in response.headers["content-security-policy"]


def test_with_the_opt_out_programs_may_use_any_name_and_pages_only_the_allowed_ones(serve):
    server = serve("http", server={"insecure": True, "allowed_hosts": ["docs.example"]})
    assert ask(server, Host="tika:9998").status_code == 200
    assert ask(server, Host="docs.example", Origin="https://docs.example").status_code == 200
    assert ask(server, Host="rebound.example", Origin="http://rebound.example").status_code == 403


def test_a_body_is_capped_as_announced_as_sent_and_as_inflated(idle):
    with begun(idle, f"PUT /tika HTTP/1.1\nHost: localhost\nContent-Length: {1 << 40}\n\n") as unsent:
        assert unsent.recv(12) == b"HTTP/1.1 413"
    assert ask(idle, iter([b"x" * MIB, b"x"])).status_code == 413
    assert "server.max_body" in ask(idle, gzip.compress(bytes(MIB + 1)), Content_Encoding="gzip").json()["error"]
    assert ask(idle, gzip.compress(bytes(MIB)), "/v1/detect", Content_Encoding="gzip").json()["size"] == MIB


def test_a_client_that_sends_all_before_it_reads_still_gets_the_refusal(idle):
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{idle.url}/tika", bytes(32 * MIB))


def test_a_full_server_refuses_at_once_and_a_client_that_leaves_frees_its_worker(idle):
    with streaming(idle, "pid\nhang") as busy:
        worker = int(next(blocks(busy)))
        refusals = [ask(idle, path=SCRIPT + name) for name in ("text", "events")]
        assert [(each.status_code, each.headers["retry-after"]) for each in refusals] == [(429, "1")] * 2
        assert ask(idle, None, "/healthz", "GET").status_code == 200
    eventually(lambda: is_gone(worker) and ask(idle).status_code == 200 and not spool_sizes(idle))


def test_a_slow_sender_and_a_slow_reader_hold_no_worker_and_little_memory(idle):
    memory = psutil.Process(idle.process.pid).memory_info().rss
    with (
        begun(idle, "PUT /tika HTTP/1.1\nHost: localhost\nContent-Length: 100\n\nslow"),
        connect(idle) as reader,
    ):
        reader.request("POST", SCRIPT + "events&inflated=11MiB", "flood")
        unread = reader.getresponse()
        eventually(lambda: ask(idle).status_code == 200)
        assert psutil.Process(idle.process.pid).memory_info().rss - memory < 16 * MIB
        lines = unread.read().splitlines()
    assert len(lines) > 1000
    assert json.loads(lines[-1])["status"]["reason"] == "limit"


def test_a_reply_past_its_cap_is_refused_or_visibly_cut_off(idle):
    assert "server.max_reply" in ask(idle, "flood").json()["error"]
    with streaming(idle, "flood") as endless, pytest.raises((IncompleteRead, ConnectionError)):
        endless.read()


def test_uploads_share_a_capped_space_which_they_give_back(serve):
    server = serve("http", server={"max_spool": "100KiB"})
    with begun(server, "PUT /tika HTTP/1.1\nHost: localhost\nContent-Length: 90001\n\n" + "x" * 90_000):
        eventually(lambda: 90_000 in spool_sizes(server))
        assert ask(server, bytes(50_000), "/v1/detect").status_code == 429
    eventually(lambda: ask(server, bytes(50_000), "/v1/detect").status_code == 200)
    assert ask(server, bytes(200_000), "/v1/detect").status_code == 413


def test_a_client_that_goes_silent_is_cut_off_at_any_point(impatient):
    heads = ["", "PUT /tika HTTP/1.1\nHost: loc", "GET /tika HTTP/1.1\nHost: localhost\n\nGET /ti"]
    with ExitStack() as stack:
        silent = [stack.enter_context(begun(impatient, head)) for head in heads]
        mid_body = stack.enter_context(begun(impatient, "PUT /tika HTTP/1.1\nHost: localhost\nContent-Length: 9\n\nx"))
        assert mid_body.recv(12) == b"HTTP/1.1 408"
        assert all(map(is_closed, [*silent, mid_body]))


def test_a_client_that_trickles_is_cut_off(impatient):
    def is_refused():
        try:
            trickle.send(b"x")
        except ConnectionError:
            return True
        return False

    with begun(impatient, "PUT /tika HTTP/1.1\nHost: localhost\nContent-Length: 1000000\n\n") as trickle:
        eventually(is_refused)


def test_a_client_that_stops_reading_is_cut_off_and_its_parse_ends(impatient):
    with streaming(impatient, "pid\nsay " + "x" * (3 * MIB) + "\nhang") as unread:
        worker = int(next(blocks(unread)))
        eventually(lambda: is_gone(worker) and not spool_sizes(impatient))


def test_a_long_parse_is_not_the_client_s_idleness(impatient):
    assert ask(impatient, "sleep 1.2\nsay done").text == "done\n"


def test_connections_are_capped_and_unused_ones_give_way(serve):
    server = serve("http", server={"connections": 1})
    with streaming(server, "hang"):
        assert "server.connections" in ask(server).json()["error"]
        assert httpx.get(f"{server.url}/healthz", trust_env=False).status_code == 200
    with begun(server, ""):
        eventually(lambda: ask(server).status_code == 200, seconds=25)


def test_workers_that_die_fail_no_other_request(server):
    scripts = ["segfault", "say fine", "exit 3", "say fine", "bytes ffffffff", "say fine"] * 6
    with ThreadPoolExecutor(12) as threads:
        codes = [response.status_code for response in threads.map(lambda script: ask(server, script), scripts)]
    assert codes == [422, 200] * 18


def test_sigterm_stops_listening_and_lets_requests_finish(serve):
    server = serve("http")
    with streaming(server, "pid\nhang") as running, begun(server, ""):
        worker = int(next(blocks(running)))
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: not is_listening(urlsplit(server.url).port))
        os.kill(worker, signal.SIGKILL)
        assert json.loads(running.read())["status"]["code"] == "partial"
        assert server.process.wait() == 0


def test_requests_that_outlast_the_drain_are_ended_and_no_worker_is_left(serve):
    server = serve("http", server={"drain_timeout": 0.2})
    uploading = "PUT /tika HTTP/1.1\nHost: localhost\nContent-Length: 9\nExpect: 100-continue\n\n"
    with streaming(server, "hang") as endless, begun(server, uploading) as unfinished:
        assert unfinished.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        workers = server.workers()
        server.process.send_signal(signal.SIGTERM)
        assert unfinished.recv(12) == b"HTTP/1.1 503"
        with pytest.raises((IncompleteRead, ConnectionError)):
            endless.read()
    assert server.process.wait() == 0
    eventually(lambda: all(map(is_gone, workers)))
