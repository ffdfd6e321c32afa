"""A job touches only the records that it wrote, whoever else writes to its table, index or shards."""

import shutil
from contextlib import closing

import pytest

import docpipes
from docpipes.status.queries import JobStatus
from pipes_core.records import flatten
from tests.emitters.conftest import Database, current
from tests.support import cli, write_tree


class Shared:
    def __init__(self, root, location, read):
        self.root, self.location, self._read = root, location, read

    def run(self, job, source):
        source = f"manifest://{self.root / source}" if source.endswith(".csv") else str(self.root / source)
        return docpipes.run(source=source, output=self.location, state=self.root / job, chunks=True, workers=1)

    def held(self):
        documents, chunks = (sorted((k, text.strip()) for k, text in self._read(t)) for t in ("documents", "chunks"))
        assert documents == chunks
        return documents


@pytest.fixture(params=["sqlite", "postgresql", "opensearch", "jsonl"])
def shared(request, tmp_path, make_database, make_index):
    if request.param == "jsonl":
        out = tmp_path / "out"
        return Shared(
            tmp_path, f"jsonl://{out}", lambda table: current(out, ".jsonl", f"SELECT key, text FROM {table}")
        )
    if request.param == "opensearch":
        index, suffixes = make_index(), {"documents": "", "chunks": "-chunks"}
        return Shared(tmp_path, index.url, lambda t: [(r["key"], r["text"]) for r in index.records(suffixes[t])])
    database = make_database(request.param)
    return Shared(tmp_path, database.url, lambda table: database.run(f"SELECT key, text FROM {table}"))


def test_jobs_with_the_same_keys_keep_their_own_through_moves_deletes_and_a_lost_ledger(shared, tmp_path):
    write_tree(tmp_path, {"a/README": "apple", "a/more": "pear", "b/README": "banana"})
    shared.run("one", "a")
    shared.run("two", "b")
    (tmp_path / "a").rename(tmp_path / "moved")
    shared.run("one", "moved")
    shutil.rmtree(tmp_path / "one")
    shared.run("one", "moved")
    assert shared.held() == [("README", "apple"), ("README", "banana"), ("more", "pear")]
    (tmp_path / "moved/README").unlink()
    assert (shared.run("one", "moved").deleted, shared.run("two", "b").unchanged) == (1, 1)
    assert shared.held() == [("README", "banana"), ("more", "pear")]


def test_a_second_source_under_one_ledger_does_not_replace_the_firsts_records(shared, tmp_path):
    write_tree(tmp_path, {"a/README": "apple", "b/README": "banana"})
    shared.run("job", "a")
    shared.run("job", "b")
    assert shared.held() == [("README", "apple"), ("README", "banana")]


def test_former_uris_are_remembered_until_their_records_are_gone_and_no_longer(shared, tmp_path):
    def run(job, path):
        write_tree(tmp_path, {f"{job}.csv": f"key,path\nk,{path}\n"})
        return shared.run(job, f"{job}.csv")

    write_tree(tmp_path, {"a": "apple", "b": "banana"})
    run("one", "a")
    assert (run("one", "absent").failed, shared.held()) == (1, [("k", "apple")])
    assert (run("one", "b").success, shared.held()) == (1, [("k", "banana")])
    run("two", "a")
    write_tree(tmp_path, {"b": "blueberry"})
    assert (run("one", "b").success, shared.held()) == (1, [("k", "apple"), ("k", "blueberry")])


def test_a_uri_has_one_set_of_records_whatever_its_keys(shared, tmp_path):
    write_tree(tmp_path, {"a": "apple", "list.csv": "key,path\nold,a\n"})
    shared.run("job", "list.csv")
    write_tree(tmp_path, {"list.csv": "key,path\nnew,a\n"})
    assert (shared.run("job", "list.csv").deleted, shared.held()) == (1, [("new", "apple")])
    write_tree(tmp_path, {"list.csv": "key,path\nnew,a\nsecond,a\nthird,a\n"})
    assert (shared.run("job", "list.csv").success, len(shared.held())) == (2, 1)
    assert shared.run("job", "list.csv").unchanged == 3


def test_a_folder_that_is_moved_with_its_database_gets_no_duplicates(tmp_path):
    write_tree(tmp_path, {"here/docs/a.txt": "apple", "here/docs/b.txt": "banana"})
    cli("run", "docs", "sqlite:///docs.db", cwd=tmp_path / "here")
    there = (tmp_path / "here").rename(tmp_path / "there")
    (there / "docs/b.txt").unlink()
    cli("run", "docs", "sqlite:///docs.db", cwd=there)
    assert Database(f"sqlite:///{there}/docs.db").column("SELECT uri FROM documents") == [f"file://{there}/docs/a.txt"]


def test_a_text_that_is_cut_keeps_its_row_and_shows_in_the_ledger(make_database, run, tmp_path, monkeypatch):
    monkeypatch.setattr(flatten, "_LONGEST_TEXT", 9)
    database = make_database("sqlite")
    summary = run(database.url, {"long.txt": "more than nine", "short.txt": "few"})
    assert (summary.success, summary.partial, run(database.url).unchanged) == (1, 1, 2)
    assert database.run("SELECT text, status FROM documents WHERE key = 'long.txt'") == [("more than", "partial")]
    with closing(JobStatus(tmp_path / "state")) as status:
        assert "stored only up to" in status.find("long.txt").message
