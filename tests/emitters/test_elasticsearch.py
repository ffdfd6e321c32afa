"""No Elasticsearch runs here: OpenSearch answers, behind a proxy that holds each request against Elastic's client."""

import inspect
import json
from base64 import b64encode
from contextlib import closing
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import certifi
import pytest

from docpipes import ConfigError, ServiceError
from pipes_core.records.fields import Vector
from pipes_core.records.settings import ChunkSettings
from pipes_core.testing.emitters import EmitterContract, deliver
from pipes_emitters.elasticsearch import ElasticsearchEmitter
from tests.emitters.test_enrichers import FILES, VECTORS, measuring, vectors
from tests.emitters.test_opensearch import found, older_index
from tests.proxy import Proxy
from tests.servers import free_port

KEY = ("the-id", "the_secret")
ENCODED = b64encode(":".join(KEY).encode()).decode()
JSON = {"Content-Type": "application/json"}


def check_fields(properties):
    from elasticsearch.dsl import Field  # Elastic's client is slow to import, and without a server nothing needs it

    for field in properties.values():
        known = inspect.signature(Field.get_dsl_class(field["type"]).__init__).parameters
        assert field.keys() - {"type"} <= known.keys()
        check_fields(field.get("fields", {}))


def check_bulk(lines):
    from elasticsearch.helpers import expand_action

    while lines:
        ((verb, target),) = (line := lines.pop(0)).items()
        source = {} if verb == "delete" else {"_source": lines.pop(0)}
        assert expand_action({"_op_type": verb, **target, **source})[0] == line


def check_request(client, handler, body):
    """The client's methods take only the parameters that Elasticsearch's specification lists."""
    from elasticsearch._sync.client._base import BaseClient

    url = urlsplit(handler.path)
    query = dict(parse_qsl(url.query))
    index, _, action = url.path[1:].partition("/")
    sent = [json.loads(line) for line in body.splitlines()]
    if index == "_bulk":
        check_bulk(list(sent))
        method, arguments = client.bulk, {"operations": sent}
    else:
        sent = sent[0] if sent else {}
        check_fields(sent.get("mappings", sent).get("properties", {}))
        method = {
            ("PUT", ""): client.indices.create,
            ("GET", "_mapping"): client.indices.get_mapping,
            ("PUT", "_mapping"): client.indices.put_mapping,
            ("POST", "_refresh"): client.indices.refresh,
            ("POST", "_search"): client.search,
        }[handler.command, action]
        arguments = {"index": index} | {name.lstrip("_"): value for name, value in sent.items()}
    with mock.patch.object(BaseClient, "_perform_request") as perform:
        method(**arguments, **query)
    (_, path), theirs = perform.call_args
    assert (path, theirs["params"], theirs["body"] or {}) == (url.path, query, sent)
    assert not body or handler.headers["content-type"] == theirs["headers"]["content-type"]


class Elastic(Proxy):
    """It keeps vector fields itself, since OpenSearch has no `dense_vector`."""

    def __init__(self, index):
        from elasticsearch import Elasticsearch

        super().__init__(index.server, inspect=self.answer)
        self.index, self.client = index, Elasticsearch(self.url, api_key=KEY)
        self.vectors, self.faults, self.bodies = {}, [], []
        self.output = {"location": index.at(self.url).replace("opensearch", "elasticsearch"), "api_key": ENCODED}

    def answer(self, handler, body):
        if handler.headers["authorization"] != self.client._headers["authorization"]:
            return 401, JSON, b'{"error": {"type": "security_exception", "reason": "unable to authenticate"}}'
        try:
            check_request(self.client, handler, body)
        except Exception as error:
            self.faults.append((handler.path, error))
        self.bodies.append(body)
        name = handler.path.split("/")[1]
        if b'"dense_vector"' in body:
            self.vectors.setdefault(name, {}).update(json.loads(body)["properties"])
            return 200, JSON, b'{"acknowledged": true}'
        if handler.command == "GET" and name in self.vectors:
            reply = self.index.call("GET", name.removeprefix(self.index.name) + "/_mapping")
            reply[name]["mappings"]["properties"] |= self.vectors[name]
            return 200, JSON, json.dumps(reply).encode()
        return None


@pytest.fixture
def elastic(index):
    with Elastic(index) as proxy:
        yield proxy
    assert proxy.faults == []


class TestElasticsearch(EmitterContract):
    @pytest.fixture
    def emitter(self, elastic):
        self.index = elastic.index
        return ElasticsearchEmitter(**elastic.output, chunks=ChunkSettings())

    def read(self, emitter):
        return " ".join(record["text"] for record in self.index.records("*"))


def test_vectors_are_dense_vectors_and_another_length_gets_its_own_field(elastic, index, run):
    run(elastic.output, FILES, **measuring())
    assert vectors(index.records("-chunks")) == VECTORS
    field = {"type": "dense_vector", "dims": 3, "index": True, "similarity": "cosine"}
    assert elastic.vectors[f"{index.name}-chunks"] == {"vector": field}
    assert not any(b"knn" in body for body in elastic.bodies)
    run(elastic.output, **measuring(dimensions=4))
    assert elastic.vectors[f"{index.name}-chunks"]["vector_4"] == field | {"dims": 4}
    assert [len(record["vector_4"]) for record in index.records("-chunks")] == [4, 4]


def test_a_null_vector_is_left_out(elastic, index):
    class NullVector(ElasticsearchEmitter):
        def schema(self, kind):
            return super().schema(kind) | {"description": Vector(3)}

    with closing(NullVector(**elastic.output)) as emitter:
        deliver(emitter, "a", "word")
    (record,) = index.records()
    assert ("description" in record, record["created"]) == (False, None)


def test_older_records_are_updated_and_a_deleted_file_goes(elastic, index, run, tmp_path):
    record = older_index(index)
    run(elastic.output, {"a.txt": "cherry", "b.txt": "plum"}, chunks=True)
    (tmp_path / "in/a.txt").unlink()
    assert run(elastic.output, chunks=True).unchanged == 1
    assert (found(index, "salaries"), index.keys("-chunks")) == ([record["key"]], ["b.txt"])


@pytest.mark.parametrize("key", [f"{ENCODED}\n", ":".join(KEY), f"ApiKey {ENCODED}"])
def test_a_key_is_taken_as_people_copy_it(elastic, key):
    with closing(ElasticsearchEmitter(**elastic.output | {"api_key": key})) as emitter:
        deliver(emitter, "a", "word")
    assert elastic.index.keys() == ["a"]


@pytest.mark.parametrize(
    ("login", "message"),
    [
        ({"api_key": "hunter2"}, "Elasticsearch at .* answers 401 security_exception"),
        ({"api_key": "hunter2\nmore"}, "takes the `encoded` value"),
        ({"api_key": "hunter2", "username": "me"}, "either `api_key` or"),
    ],
)
def test_a_wrong_key_stops_the_job_and_is_not_shown(elastic, run, login, message):
    with pytest.raises((ServiceError, ConfigError), match=message) as raised:
        run(elastic.output | login)
    assert "hunter2" not in str(raised.value)


def test_loopback_uses_tls_when_there_are_certificates(run):

    output = {"location": f"elasticsearch://127.0.0.1:{free_port()}/docs", "attempts": 1}
    for settings, protocol in (({}, "HTTP:"), ({"ca_file": certifi.where()}, "HTTPS:")):
        with pytest.raises(ServiceError, match=f"cannot reach Elasticsearch .* over {protocol}"):
            run(output | settings)
