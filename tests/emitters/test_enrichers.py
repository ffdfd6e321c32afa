import json
import struct

import httpx
import pytest

import docpipes
from docpipes import ConfigError, ServiceError
from pipes_core.clients.opensearch import RefusedError
from pipes_core.records.enrichers import Enrichment
from pipes_emitters.opensearch_vectors import ensure_vector
from tests.emitters.conftest import current
from tests.plugins.enriching import Measure
from tests.server.conftest import running
from tests.server.grpc_client import Client, refused, uploading
from tests.server.test_grpc_components import save
from tests.servers import free_port
from tests.sources.conftest import kafka, topic  # noqa: F401
from tests.support import read_tree

MEASURE = "tests.plugins.enriching:Measure"
FILES = {"a.txt": "alpha", "b.txt": "refuse", "c.txt": "pi"}
VECTORS = [("a.txt", [5, 0.5, 0.5]), ("c.txt", [2, 0.5, 0.5])]
ENRICHED = {"chunks": True, "enrichers": [MEASURE]}


def measuring(**options):
    return {"chunks": True, "enrichers": [{"type": MEASURE, **options}]}


def vectors(records):
    return sorted((record["name"], record["vector"]) for record in records)


def test_a_table_gains_the_fields_in_place_and_a_refused_file_keeps_its_rows(run, database):
    settings = {"records": {"rename": {"text": "body"}}}
    run(database.url, FILES, chunks=True, **settings)
    summary = run(database.url, **ENRICHED, **settings)
    assert (summary.success, summary.failed) == (2, 1)
    assert database.run("SELECT key, length FROM documents ORDER BY key") == [
        ("a.txt", 6),
        ("b.txt", None),
        ("c.txt", 3),
    ]
    if database.is_sqlite:
        rows = database.run("SELECT key, vector FROM chunks WHERE length > 0")
        rows = [(key, list(struct.unpack("<3f", blob))) for key, blob in rows]
    else:
        rows = database.run("SELECT key, CAST(vector AS real[]) FROM chunks WHERE length > 0")
    assert sorted(rows) == VECTORS


def test_pgvector_finds_the_nearest_and_another_length_takes_the_columns_place(run, make_database):
    database = make_database("postgresql")
    if not database.run("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        pytest.skip("this PostgreSQL has no pgvector")
    run(database.url, FILES, **ENRICHED)
    assert database.run("SELECT key FROM chunks ORDER BY vector <=> '[4,1,1]' LIMIT 1") == [("c.txt",)]
    assert len(database.run("SELECT 1 FROM pg_indexes WHERE indexdef LIKE '%hnsw%'")) == 1
    database.run("INSERT INTO chunks (id, vector) VALUES ('of another job', '[1,2,3]')")
    assert run(database.url, **measuring(dimensions=4)).success == 2
    lengths = "SELECT vector_dims(vector), vector_dims(_vector_3) FROM chunks ORDER BY 1"
    assert database.run(lengths) == [(4, None), (4, None), (None, 3)]
    run(database.url, **ENRICHED)
    assert database.column("SELECT vector_dims(vector) FROM chunks") == [3, 3, 3]
    run(database.url, **ENRICHED)
    assert not database.run("SELECT 1 FROM information_schema.columns WHERE column_name LIKE '\\_vector%'")
    assert len(database.run("SELECT 1 FROM pg_indexes WHERE indexdef LIKE '%hnsw%'")) == 1


def test_an_index_gains_the_fields_in_place(run, make_index):
    old, new = make_index(), make_index()
    run(old.url, {"a.txt": "alpha", "c.txt": "pi"}, chunks=True)
    for index in (old, new):
        assert run(index.url, FILES, **ENRICHED).failed == 1
        assert vectors(index.records("-chunks")) == VECTORS
        assert index.keys(query={"range": {"length": {"gt": 4}}}) == ["a.txt"]


def test_an_index_without_the_knn_setting_gets_a_field_for_exact_search():
    class WithPlugin(list):
        product = "OpenSearch"

        def request(self, method, path, body):
            if "method" in (field := body["properties"]["vector"]):
                raise RefusedError("Cannot set modelId or method parameters when index.knn setting is false", 400)
            self.append(field)

    ensure_vector(cluster := WithPlugin(), "index", "vector", 3, None)
    assert cluster == [{"type": "knn_vector", "dimension": 3}]
    with pytest.raises(ConfigError, match="holds 3 numbers"):
        ensure_vector(cluster, "index", "vector", 4, cluster[0])


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_shards_hold_vectors_and_a_batch_spans_files(run, tmp_path, kind):
    files = FILES | {"d.txt": "nan", "e.txt": "short"}
    assert run(f"{kind}://{tmp_path}/out", files, **measuring(log=tmp_path / "log")).failed == 3
    assert current(tmp_path / "out", f".{kind}", "SELECT key, vector FROM chunks") == VECTORS
    calls = (tmp_path / "log").read_text().splitlines()
    assert (calls[0], calls[-1]) == ("chunks 5", "documents 2")


def test_kafka_gets_vectors_and_refuses_a_record_that_they_make_too_large(run, topic):  # noqa: F811
    run(topic.url, FILES, **ENRICHED)
    records = [json.loads(message.value()) for message in topic.messages()]
    assert vectors(record for record in records if record["kind"] == "chunk") == VECTORS
    assert run({"location": topic.url, "max_message": "4KiB"}, **measuring(dimensions=2000)).failed == 3


def test_chunk_files_are_enriched_and_remain_the_jobs_own(run, tmp_path):
    out = tmp_path / "out"
    assert run(str(out), FILES, **ENRICHED).failed == 1
    assert vectors(map(json.loads, read_tree(out).values())) == VECTORS
    for path in out.glob("*.jsonl"):  # as a restore from a backup does, so that only the ledger's receipt is left
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content)
    (tmp_path / "in" / "c.txt").unlink()
    run(str(out), {"a.txt": "changed"}, **ENRICHED)
    assert vectors(map(json.loads, read_tree(out).values())) == [("a.txt", [7, 0.5, 0.5])]


def test_chunk_objects_are_enriched(run, make_bucket):
    bucket = make_bucket()
    assert run(bucket.url("out"), FILES, **ENRICHED).failed == 1
    assert vectors(map(json.loads, bucket.read("out/").values())) == VECTORS


def test_a_service_that_is_away_or_a_bug_stops_the_job_and_the_next_run_goes_on(run, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(ServiceError, match="the service is away"):
        run(str(out), {"a.txt": "bug"}, **measuring(service=f"http://127.0.0.1:{free_port()}"))
    with pytest.raises(ServiceError, match=r"enriching, line \d+: KeyError"):
        run(str(out), **ENRICHED)
    assert not read_tree(out)
    assert run(str(out), {"a.txt": "mended"}, **ENRICHED).success == 1


def test_only_a_change_that_shapes_output_redoes_files(run, tmp_path):
    def calls(**settings):
        run(f"jsonl://{tmp_path}/out", {} if (tmp_path / "in").exists() else {"a.txt": "a"}, **settings)
        return len(list((tmp_path / "out" / "chunks").iterdir()))

    assert [calls(**measuring(token="one")), calls(**measuring(token="two"))] == [1, 1]
    assert calls(**measuring(dimensions=2)) == 2
    assert calls(**measuring(dimensions=2), transforms=["tests.plugins.enriching:shout"]) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (measuring(name="text"), "have a field `text` already"),
        (measuring(name="a.b"), "cannot name a field"),
        (measuring(dimension=2), "did you mean dimensions"),
        (ENRICHED | {"records": {"constants": {"length": "x"}}}, "another field that name"),
        ({"enrichers": ["json:loads"]}, "not a subclass"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, tmp_path, settings, message):
    with pytest.raises(ConfigError, match=message):
        run(f"sqlite:///{tmp_path}/out.db", FILES, **settings)


def test_enrichers_that_no_output_would_use_are_refused(run, tmp_path):
    with pytest.raises(ConfigError, match="no output of this job has either"):
        run(str(tmp_path / "out"), FILES, enrichers=[MEASURE])


def test_the_library_enriches_a_streams_chunks():
    with docpipes.stream(b"alpha", name="a.txt") as events:
        assert vectors(Enrichment([Measure()]).chunks(events)) == VECTORS[:1]


def test_both_servers_transform_and_enrich_and_no_client_names_a_module(tmp_path):
    job = ENRICHED | {"output": tmp_path / "out", "server": {"allow_changes": True}}
    with running(tmp_path, ("http", "grpc"), job | {"transforms": ["tests.plugins.enriching:shout"]}) as server:
        reply = httpx.post(f"{server.url}/v1/parse?format=chunks", content=b"alpha", trust_env=False, timeout=60)
        client = Client(server)
        client.ParseAndEmit(uploading("say alpha", destination={"emitter_id": "output", "emit_key": "sent"}))
        with refused("PERMISSION_DENIED", "import path"):
            save(client, "EMITTER", "other", location=tmp_path / "other", enrichers=[MEASURE])
        for model in ({"embeddings": {"model": str(tmp_path)}}, {"chunks": {"tokens": 64, "tokenizer": str(tmp_path)}}):
            with refused("PERMISSION_DENIED", "only a job file may name one"):
                save(client, "EMITTER", "other", location=tmp_path / "other", **model)
    for record in (reply.json(), json.loads(read_tree(tmp_path / "out")["sent.jsonl"])):
        assert (record["text"], record["vector"]) == ("ALPHA", [5, 0.5, 0.5])


def test_http_tells_a_refusal_from_a_failure(tmp_path):
    with running(tmp_path, ("http",), ENRICHED) as server, httpx.Client(trust_env=False, timeout=60) as client:
        replies = [client.post(f"{server.url}/v1/parse?format=chunks", content=text) for text in (b"refuse", b"bug")]
    assert [reply.status_code for reply in replies] == [422, 503]
