"""The ledger opens in every release, on any file system, and says what to do when it cannot."""

import fcntl
import json
import os
import shutil
import sqlite3
import stat
import tarfile
from contextlib import closing
from pathlib import Path

import pyarrow.parquet
import pytest

import docpipes
from docpipes.job.ledger.database import LEDGER_FILE
from docpipes.status.queries import JobStatus
from pipes_emitters.files import FilesEmitter
from pipes_iterators.directory import DirectoryIterator
from tests.support import cli, read_tree, with_own_mounts, write_tree

ORCHARD = Path("/tmp/orchard")
AS_WRITTEN = {"limits": {"memory": "1GiB"}, "workers": 1}


@pytest.fixture
def released():
    """What release 0.1.0 wrote, in the place where it did: see released/write.sh."""
    lock = os.open(ORCHARD.parent, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    shutil.rmtree(ORCHARD, ignore_errors=True)
    with tarfile.open(Path(__file__).parent / "released" / "0.1.0.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(ORCHARD)
    yield ORCHARD
    shutil.rmtree(ORCHARD)
    os.close(lock)


def rows(state):
    with closing(sqlite3.connect(state / LEDGER_FILE)) as database:
        columns = "key, uri, version, size, outcome, reason, message, content_type, attempts, seconds, updated"
        return database.execute(f"SELECT {columns} FROM files ORDER BY key").fetchall()


def records(folder):
    """The current ones of each output, by id."""
    with closing(sqlite3.connect(folder / "index.db")) as database:
        found = [dict(database.execute("SELECT id, text FROM documents"))]
    lines = [json.loads(line) for shard in sorted(folder.glob("lines/documents/*")) for line in shard.open()]
    columns = [
        row
        for shard in sorted(folder.glob("columns/documents/*"))
        for row in pyarrow.parquet.read_table(shard).to_pylist()
    ]
    for log in (lines, columns):
        deleted = {record["root_id"] for record in log if record["deleted"]}
        found.append({record["id"]: record["text"] for record in log if record["root_id"] not in deleted})
    return found


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_ledger_and_its_files_open_whole_and_nothing_is_redone(released, version):
    def run():
        return docpipes.run(source=released / "documents", output=released / "json", unpack=True, **AS_WRITTEN)

    state = released / "json" / ".docpipes"
    if version == 1:
        with closing(sqlite3.connect(state / LEDGER_FILE)) as database:
            database.executescript("DROP INDEX kept; ALTER TABLE files DROP COLUMN extra; PRAGMA user_version = 1")
    before, outputs = rows(state), read_tree(released / "json")
    with closing(JobStatus(state)) as status:
        assert (status.count()["success"], status.count()["failed"]) == (8, 1)
    assert ((summary := run()).parsed, summary.unchanged, summary.deleted) == (0, 9, 0)
    assert (rows(state), read_tree(released / "json")) == (before, outputs)
    assert stat.S_IMODE((state / LEDGER_FILE).stat().st_mode) == 0o600
    (released / "documents" / "report.pdf").chmod(0o600)
    (released / "documents" / "season.zip").unlink()
    (released / "documents" / "rows.csv").write_text("tree,apples\nold oak,0\n")
    assert ((summary := run()).exit_status, summary.parsed, summary.deleted) == (0, 1, 1)
    assert read_tree(released / "json").keys() == {name for name in outputs if not name.startswith("season")}


def test_a_transform_redoes_the_files_of_a_released_ledger(released):
    settings = AS_WRITTEN | {"unpack": True, "transforms": ["tests.plugins.enriching:shout"]}
    assert docpipes.run(source=released / "documents", output=released / "json", **settings).parsed == 9


def test_a_released_database_and_shards_open_whole_and_gain_the_new_fields(released):
    before = records(released)
    assert before[0] == before[1] == before[2]
    assert ((summary := docpipes.run(released / "index.yaml", **AS_WRITTEN)).parsed, summary.unchanged) == (2, 7)
    assert (records(released), docpipes.run(released / "index.yaml", **AS_WRITTEN).parsed) == (before, 0)
    with closing(sqlite3.connect(released / "index.db")) as database:
        for table in ("documents", "chunks"):
            facts = database.execute(f"SELECT DISTINCT file_modified, readers, inline NOT NULL FROM {table}")
            assert facts.fetchall() == [("2026-09-30T12:00:00Z", '["everyone"]', 1)]
        assert database.execute("SELECT key FROM documents WHERE sender NOT NULL ORDER BY key").fetchall() == [
            ("figures.eml",),
            ("season.zip",),
        ]
    (released / "documents" / "plan.html").unlink()
    assert docpipes.run(released / "index.yaml", **AS_WRITTEN).deleted == 1
    assert [len(found) for found in records(released)] == [len(before[0]) - 1] * 3


def test_renaming_a_connectors_class_changes_nothing(folder):
    folder.put({"a.txt": "alpha", "b.txt": "beta"})
    folder.run()
    folder.remove("a.txt")
    names = {kind: kind.__name__ for kind in (FilesEmitter, DirectoryIterator)}
    try:
        for kind in names:
            kind.__name__ = "Renamed"
        assert ((summary := folder.run()).parsed, summary.deleted, list(folder.outputs())) == (0, 1, ["b.txt.txt"])
    finally:
        for kind, name in names.items():
            kind.__name__ = name


@pytest.mark.parametrize(
    ("setting", "redone"),
    [({"limits": {"embedded_depth": 3}}, 1), ({"limits": {"embedded_depth": 32}}, 0), ({"isolation": "shared"}, 0)],
)
def test_only_a_setting_that_shapes_the_output_redoes_a_file(folder, setting, redone):
    folder.put({"a.txt": "alpha"})
    folder.run()
    assert folder.run(**setting).parsed == redone


@pytest.mark.parametrize("damage", ["header", "rows"])
@pytest.mark.parametrize("command", [["run"], ["run", "--dry-run"], ["status"], ["status", "--problems"]], ids=" ".join)
def test_a_damaged_ledger_gives_the_way_to_recover(folder, command, damage):
    folder.put({"a.txt": "alpha"})
    folder.run()
    ledger = folder.state / LEDGER_FILE
    kept = ledger.read_bytes()[: 0 if damage == "header" else 4096]
    ledger.write_bytes(kept.ljust(ledger.stat().st_size, b"\xa5"))
    result = cli(*command, folder.job_file())
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert f"the ledger is damaged: move {ledger}* away" in result.stderr
    if command == ["run"]:  # the advice is the same for every command
        ledger.unlink()
        assert folder.run().success == 1


def test_a_ledger_on_a_file_system_that_may_be_shared_keeps_no_write_ahead_log(tmp_path):
    write_tree(tmp_path, {"in/a.txt": "alpha", "out/.keep": ""})
    # ramfs stands in for NFS and SMB: what counts is that it is not among those known to be local.
    script = "mount -t ramfs ramfs out; docpipes run in out && docpipes status out && cp -r out/.docpipes copy"
    assert "1 files. The last run ended" in with_own_mounts(script, tmp_path).stdout
    with closing(sqlite3.connect(tmp_path / "copy" / LEDGER_FILE)) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
