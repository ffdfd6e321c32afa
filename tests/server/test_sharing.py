"""One large container is shared among a server's idle workers, and the client gets what one worker gives."""

import re

import httpx
import pytest

from pipes_core.rpc.convert import document_from_proto
from pipes_core.rpc.generated import pipes_pb2 as pb
from tests.server.grpc_client import Client, fetching, folded
from tests.support import eventually, scripted_supervisor, write_tree, zipped

ARCHIVE = zipped({f"{n}.script": f"say child {n}.\npid\nsleep 0.02\n{'exit 3' * (n == 21)}" for n in range(24)})
PROCESS_ID = re.compile(r"^\d+$", re.MULTILINE)


@pytest.fixture(scope="module")
def server(serving, tmp_path_factory):
    files = write_tree(tmp_path_factory.mktemp("sharing"), {"large.zip": ARCHIVE})
    with serving("http", "grpc", workers=3, fetchers={"files": files}) as running:
        yield running


@pytest.fixture(scope="module")
def alone():
    with scripted_supervisor() as supervisor:
        return supervisor.parse(ARCHIVE).markdown


def by_http(server):
    return httpx.post(f"{server.url}/v1/parse?format=markdown", content=ARCHIVE, timeout=60, trust_env=False).text


def by_grpc_upload(server):
    return document_from_proto(Client(server).Parse(iter([pb.ParseRequest(data=ARCHIVE)]))).markdown


def by_grpc_events(server):
    return folded(Client(server).FetchAndParseEvents(fetching("large.zip"))).markdown


@pytest.mark.parametrize("parsed", [by_http, by_grpc_upload, by_grpc_events])
def test_several_workers_give_the_text_of_one(server, alone, parsed):
    def is_shared():
        markdown = parsed(server)
        assert PROCESS_ID.sub("", markdown) == PROCESS_ID.sub("", alone)
        return len(set(PROCESS_ID.findall(markdown)[:21])) > 1  # the crash brings another worker in any case

    eventually(is_shared)  # on a busy machine, the first may end before other workers have started
