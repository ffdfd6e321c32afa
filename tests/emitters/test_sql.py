import json
import os
import pickle
import sqlite3
import stat
from contextlib import closing

import pytest

import docpipes
from docpipes import ConfigError, ServiceError
from pipes_core.connectors import Task
from pipes_core.records.settings import ChunkSettings
from pipes_core.testing.emitters import EmitterContract, deliver, sample_events
from pipes_emitters.sql import SqlEmitter
from tests.emitters.conftest import Database
from tests.servers import free_port, service
from tests.support import cli, read_tree, write_tree, zipped


class TestSql(EmitterContract):
    @pytest.fixture
    def emitter(self, database):
        self.database = database
        return SqlEmitter(location=database.url, chunks=ChunkSettings())

    def read(self, emitter):
        return " ".join(self.database.column("SELECT text FROM documents UNION ALL SELECT text FROM chunks"))


def test_the_short_form_fills_a_searchable_table_and_does_not_crawl_it(tmp_path):
    write_tree(tmp_path, {"a.txt": "apple pie", "b.zip": zipped({"inner.txt": "banana split"})})
    for _ in range(2):
        assert cli("run", ".", "sqlite:///docs.db", cwd=tmp_path).returncode == 0
    database = Database(f"sqlite:///{tmp_path}/docs.db")
    assert database.column("SELECT name FROM documents") == ["a.txt", "b.zip", "inner.txt"]
    assert database.search("banana") == ["b.zip"]


def test_a_relative_database_starts_at_the_job_file_and_a_dry_run_makes_none(tmp_path):
    write_tree(tmp_path, {"in/a.txt": "apple", "job.yaml": "source: in\noutput: sqlite:///new/my docs.db\nchunks:\n"})
    docpipes.run(tmp_path / "job.yaml", workers=1)
    assert Database(f"sqlite:///{tmp_path}/new/my docs.db").column("SELECT text FROM chunks") == ["apple"]
    (tmp_path / "new/my docs.db").unlink()
    assert docpipes.run(tmp_path / "job.yaml", dry_run=True).changed == 1
    assert not (tmp_path / "new/my docs.db").exists()


def test_search_follows_edits_and_changed_settings(database, run):
    run(database.url, {"a.txt": "apple pie"}, chunks=True)
    run(database.url, {"a.txt": "cherry cake"}, chunks=True)
    assert (database.search("apple"), database.search("cherry", "chunks")) == ([], ["a.txt"])
    run(database.url, records={"rename": {"text": "body"}, "constants": {"order": "first"}})
    assert database.run('SELECT body, "order" FROM documents') == [("cherry cake\n", "first")]
    assert (database.search("cherry"), database.run("SELECT * FROM chunks")) == (["a.txt"], [])


@pytest.mark.parametrize("table", ["documents", "chunks"])
def test_a_dropped_table_is_refilled(database, run, table):
    run(database.url, {"a.txt": "apple", "empty.txt": ""}, chunks=True)
    assert run(database.url, chunks=True).unchanged == 2
    database.run(f"DROP TABLE {table}")
    run(database.url, chunks=True)
    assert database.search("apple", table) == ["a.txt"]


def test_a_table_that_is_dropped_between_commits_comes_back(database):
    emitter = SqlEmitter(location=database.url)
    emitter.prepare()
    database.run("DROP TABLE documents")
    deliver(emitter, "a", "one")
    emitter.close()
    assert database.search("markedone") == ["a"]


def test_nul_characters_and_long_keys_lose_no_row(database):
    key = "a\0" + "".join(f"{n * 7919:x}" for n in range(3000))
    task = Task(key, "test:///a", extra={"x\0": ["y\0", "\\u0000"]})
    emitter = SqlEmitter(location=database.url)
    emitter.write(task, sample_events(task, "one"))
    assert (emitter.commit([task]), emitter.missing([task])) == ({}, [])
    ((extra,),) = database.run("SELECT CAST(extra AS text) FROM documents")
    assert json.loads(extra) == {"x\ufffd": ["y\ufffd", "\\u0000"]}
    emitter.delete([task], [""])
    emitter.close()
    assert database.run("SELECT id FROM documents") == []


def test_a_text_with_more_words_than_a_tsvector_holds_is_stored_whole(database, run):
    text = " ".join(f"word{n}x" for n in range(150_000))
    assert run(database.url, {"big.txt": text}).success == 1
    assert database.column("SELECT text FROM documents")[0].split() == text.split()
    assert database.search("word7x") == ["big.txt"]


def test_a_rejected_row_is_charged_to_its_file_and_spares_the_others(database, run):
    run(database.url, {"b.txt": "good"})
    if database.is_sqlite:
        refuse = "WHEN new.text LIKE 'bad%' BEGIN SELECT RAISE(ABORT, 'no'); END"
        database.run(f"CREATE TRIGGER picky BEFORE INSERT ON documents {refuse}")
    else:
        database.run("ALTER TABLE documents ADD CHECK (text NOT LIKE 'bad%')")
    summary = run(database.url, {"a.txt": "apple", "b.txt": "bad one", "c.txt": "cherry"})
    assert (summary.success, summary.failed) == (2, 1)
    assert database.column("SELECT text FROM documents") == ["apple\n", "cherry\n", "good\n"]


def test_postgresql_gets_a_large_group_on_several_connections_and_each_file_whole(make_database, monkeypatch):
    monkeypatch.setattr("pipes_emitters.sql.emitter._BYTES_FOR_A_CONNECTION", 1)
    database = make_database("postgresql")
    with closing(SqlEmitter(location=database.url)) as emitter:
        emitter.prepare()
        database.run("ALTER TABLE documents ADD CHECK (key != 'bad')")
        tasks = [Task(key, f"test:///{key}") for key in ("a", "b", "bad", "c")]
        for task in tasks:
            emitter.write(task, sample_events(task, "body", "attached"))
        assert list(emitter.commit(tasks)) == ["bad"]
    by_transaction = database.run("SELECT array_agg(key) FROM documents GROUP BY xmin::text ORDER BY 1")
    assert by_transaction == [([key, key],) for key in "abc"]


def test_a_strangers_tables_are_left_alone(database, run):
    database.run("CREATE TABLE chunks (id text, key text)")
    database.run("INSERT INTO chunks VALUES ('1', 'a.txt')")
    assert run(database.url, {"a.txt": "apple"}).success == 1
    with pytest.raises(ConfigError, match="the table chunks exists and has no column `root_id`"):
        run(database.url, chunks=True)
    assert database.run("SELECT * FROM chunks") == [("1", "a.txt")]


@pytest.mark.parametrize("address", ["hunter2@127.0.0.1:{}", "x@hunter2@127.0.0.1:{}", "hunter2"])
def test_an_unusable_address_stops_the_job_without_showing_the_password(run, address):
    location = f"postgres://me:{address.format(free_port())}/docs"
    with pytest.raises((ServiceError, ConfigError)) as raised:
        run({"location": location, "attempts": 2}, {"a.txt": "apple"})
    assert "hunter2" not in str(raised.value)


def test_a_refused_login_is_not_repeated(make_database, run, monkeypatch):
    monkeypatch.setattr("pipes_core.clients.sql.tries", lambda attempts: iter([False]))
    with pytest.raises(ServiceError, match="authentication failed"):
        run({"location": make_database("postgresql").url, "password": "wrong"})


@pytest.mark.parametrize(("encoding", "failed"), [("LATIN1", 1), ("SQL_ASCII", 0)])
def test_a_text_that_the_databases_encoding_cannot_hold_fails_only_its_file(make_database, run, encoding, failed):
    database = make_database("postgresql", f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    summary = run(database.url, {"a.txt": "café au lait", "b.txt": "日本語の文章"})
    assert (summary.success, summary.failed) == (2 - failed, failed)


def test_a_column_can_change_its_case(database, run):
    for name in ("Body", "body"):
        run(database.url, {"a.txt": "apple"}, records={"rename": {"text": name}})
    assert (database.column("SELECT body FROM documents"), database.search("apple")) == (["apple\n"], ["a.txt"])


def test_credentials_and_tuning_change_neither_identity_nor_output():
    one = SqlEmitter(location="postgres://a:x@127.0.0.1/docs")
    other = SqlEmitter(location="postgresql+psycopg://b:y@127.0.0.1/docs?sslmode=require", attempts=1)
    assert (one.identity(), one.output_settings()) == (other.identity(), other.output_settings())
    assert pickle.loads(pickle.dumps(one)).identity() != SqlEmitter(location=one.location, table="t").identity()


def test_a_query_lists_documents_with_their_columns_and_its_lost_rows_are_deleted(database, tmp_path):
    write_tree(tmp_path, {"in/a.txt": "apple", "in/b.txt": "banana"})
    database.run("CREATE TABLE files (path text, owner text, added date)")
    database.run("INSERT INTO files VALUES ('a.txt', 'ann', '2024-05-01'), ('b.txt', 'bob', NULL), (NULL, 'x', NULL)")
    query = "SELECT * FROM files WHERE owner NOT LIKE '%:none'"
    source = {"location": database.url, "query": query, "base": tmp_path / "in"}

    def run():
        return docpipes.run(source=source, output=str(tmp_path / "out"), workers=1)

    assert ((summary := run()).success, summary.failed) == (2, 1)
    extra = json.loads(read_tree(tmp_path / "out")["a.txt.json"])["extra"]
    assert (extra["owner"], extra["added"]) == (["ann"], ["2024-05-01"])
    database.run("DELETE FROM files WHERE owner != 'ann'")
    assert (run().unchanged, list(read_tree(tmp_path / "out"))) == (1, ["a.txt.json"])
    for source["query"], problem in [("SELECT owner FROM files", "no column called `uri`"), ("SELEC", "syntax")]:
        with pytest.raises((ConfigError, ServiceError), match=problem):
            run()


def test_a_query_that_fails_on_a_value_stops_the_job(make_database, tmp_path):
    source = {"type": "sql", "location": make_database("postgresql").url, "query": "SELECT 1 / 0 AS path"}
    with pytest.raises(ServiceError, match="division by zero"):
        docpipes.run(source=source, output=str(tmp_path), workers=1)


def test_a_pooler_in_transaction_mode_serves_writes_searches_and_queries(make_database, run, tmp_path):
    direct = make_database("postgresql")
    pooled = direct.url.replace(service("POSTGRESQL"), service("PGBOUNCER"))
    for word in ("apple", "cherry"):
        assert run(pooled, {f"{n}.txt": word for n in range(12)}, chunks=True).success == 12
    assert len(Database(pooled).search("cherry")) == 12
    source = {"location": pooled, "query": "SELECT key AS path FROM documents", "base": tmp_path / "in"}
    assert docpipes.run(source=source, output=str(tmp_path / "out"), workers=1).success == 12
    left = """
        SELECT name FROM pg_prepared_statements UNION ALL SELECT name FROM pg_cursors WHERE name != ''
        UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name != 'application_name'
        UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"""
    assert Database(pooled).column(left) == []


def modes(*paths):
    return [stat.S_IMODE(path.stat().st_mode) for path in paths]


@pytest.mark.parametrize(
    ("umask", "settings", "file", "folder"), [(0o022, {}, 0o600, 0o700), (0o077, {"permissions": 0o640}, 0o640, 0o750)]
)
def test_a_new_sqlite_file_is_private_unless_a_setting_opens_it(tmp_path, request, umask, settings, file, folder):
    previous = os.umask(umask)
    request.addfinalizer(lambda: os.umask(previous))
    tmp_path.chmod(0o755)
    path = tmp_path / "new/newer/docs.db"
    emitter = SqlEmitter(location=f"sqlite:///{path}", **settings)
    emitter.prepare()
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("SELECT * FROM documents")
        assert modes(*path.parent.iterdir()) == [file] * 3
    assert modes(path.parent, path.parent.parent, tmp_path) == [folder, folder, 0o755]
    path.unlink()
    deliver(emitter, "a", "one")
    assert modes(path) == [file]
    path.chmod(0o660)
    emitter.prepare()
    assert modes(path) == [0o660]
    assert emitter.output_settings() == SqlEmitter(location=emitter.location).output_settings()


def test_a_moved_file_keeps_its_former_records_only_while_its_new_ones_are_refused(database):
    emitter = SqlEmitter(location=database.url)
    emitter.prepare()
    first, second = deliver(emitter, "a", "one"), deliver(emitter, "b", "two")
    if database.is_sqlite:
        refuse = "WHEN new.uri = 'test:///bad' BEGIN SELECT RAISE(ABORT, 'no'); END"
        database.run(f"CREATE TRIGGER picky BEFORE INSERT ON documents {refuse}")
    else:
        database.run("ALTER TABLE documents ADD CHECK (uri != 'test:///bad')")
    moved = [Task("a", "test:///good", former_uris=(first.uri,)), Task("b", "test:///bad", former_uris=(second.uri,))]
    for task in moved:
        emitter.write(task, sample_events(task, "new"))
    assert list(emitter.commit(moved)) == ["b"]
    assert database.column("SELECT uri FROM documents") == sorted([second.uri, "test:///good"])
    emitter.delete(moved, [""])
    emitter.close()
    assert database.run("SELECT id FROM documents") == []
