"""What real folders hold, and what can go wrong around a job."""

import json
import os
import sqlite3
import subprocess
import sys

import pytest

import docpipes
from docpipes import BootError, ConfigError, ServiceError
from docpipes.job.ledger.database import MIGRATIONS
from docpipes.job.ledger.ledger import Ledger
from docpipes.job.loading import load_plan
from tests.support import DOCPIPES, cli, read_tree, write_tree, zipped

# Root reads anything, so a job that must meet closed doors runs without that right.
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def unprivileged_run(site):
    return subprocess.run(
        [*WITHOUT_PRIVILEGE, *DOCPIPES, "run", site.job_file()], capture_output=True, check=False
    ).returncode


def test_any_name_gets_an_output_of_its_own(folder):
    raw = [b"caf\xe9", b"caf\xe8", b"caf%E9", b"line\nbreak", b"line_break", b"x" * 255, b"x" * 254, b"a%20b", b"a b"]
    raw += [b"\xff" * 255, b"\xfe/inside", b"doc", b"doc.json/inner", b"-rf", b"..."]
    folder.put({os.fsdecode(name): f"text {index}" for index, name in enumerate(raw)})
    assert folder.run(format="json").success == len(raw)
    documents = [json.loads(text) for text in folder.outputs().values()]
    assert sorted(document["blocks"][0]["text"] for document in documents) == sorted(
        f"text {n}" for n in range(len(raw))
    )
    assert len({document["id"] for document in documents}) == len(raw)
    assert {"a%20b.json", "a b.json", "caf%E9.json", "doc.json"} < set(folder.outputs())
    assert folder.run(format="json").unchanged == len(raw)
    folder.remove(*map(os.fsdecode, raw[1:]))
    folder.run(format="json", confirm_deletes=True)
    assert (len(folder.outputs()), len(list(folder.output.iterdir()))) == (1, 2)


def test_entries_that_are_no_files_have_rows_and_links_are_followed_only_if_asked(folder):
    folder.put({"a.txt": "alpha"})
    os.mkfifo(folder.source / "fifo")
    write_tree(folder.root / "outside", {"secret.txt": "outside"})
    links = {"dangling": "nowhere", "self": "self", "up": ".", "folder": "../outside", "file": "../outside/secret.txt"}
    for name, target in links.items():
        (folder.source / name).symlink_to(target)
    assert (folder.run().exit_status, list(folder.outputs())) == (0, ["a.txt.txt"])
    reasons = {name: folder.ending(name)[1] for name in ("fifo", *links)}
    assert list(reasons.values()) == ["special_file", "broken_link", "broken_link", "link", "link", "link"]
    folder.run(follow_links=True)
    assert sorted(folder.outputs()) == ["a.txt.txt", "file.txt", "folder/secret.txt.txt"]
    assert folder.ending("up") == ("skipped", "broken_link")
    assert folder.ending("folder") is None
    assert folder.run().deleted == 0


def test_what_cannot_be_read_is_recorded_keeps_its_output_and_is_retried_unasked(folder):
    folder.put({"closed/a.txt": "alpha", "b.txt": "beta"})
    folder.run()
    before = folder.outputs()
    folder.put({"b.txt": "changed"})
    for name in ("closed", "b.txt"):
        (folder.source / name).chmod(0)
    assert (unprivileged_run(folder), folder.outputs()) == (1, before)
    assert (folder.ending("closed/"), folder.ending("b.txt")) == (("failed", "unlistable"), ("failed", "fetch_error"))
    for name in ("closed", "b.txt"):
        (folder.source / name).chmod(0o755)
    assert (unprivileged_run(folder), folder.outputs()["b.txt.txt"]) == (0, "changed\n")
    assert folder.totals() == {"total": 2, "success": 2}


def test_an_older_modification_time_counts_as_a_change(folder):
    folder.put({"a.txt": "new"})
    folder.run()
    folder.put({"a.txt": "old"})
    os.utime(folder.source / "a.txt", (1000, 1000))
    assert (folder.run().changed, folder.outputs()) == (1, {"a.txt.txt": "old\n"})


def test_a_refused_output_is_charged_to_its_file_and_retried_unasked(folder):
    folder.put({"a.txt": "alpha", "b.txt": "beta"})
    (folder.output / "a.txt.txt" / "in the way").mkdir(parents=True)
    assert (folder.run().success, folder.ending("a.txt")) == (1, ("failed", "emit_error"))
    (folder.output / "a.txt.txt" / "in the way").rmdir()
    (folder.output / "a.txt.txt").rmdir()
    assert (folder.run().parsed, folder.totals()) == (1, {"total": 2, "success": 2})


def test_a_full_disk_stops_the_job_with_nothing_marked_done_that_is_not(folder):
    folder.put({f"{n}.txt": "word " * 20_000 for n in range(40)})
    folder.output.mkdir()
    folder.state = folder.root / "state"
    mount = f"mount -t tmpfs -o size=1m tmpfs {folder.output}"
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount], check=False).returncode:
        pytest.skip("this system does not let us mount a small file system")
    script = f'{mount} && "$@"; code=$?; ls {folder.output}; exit $code'
    command = ["unshare", "-rm", "sh", "-c", script, "sh", *DOCPIPES, "run", folder.job_file()]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (2, "docpipes: the job stopped: No space left on device\n")
    totals = folder.totals()
    assert (totals.get("success", 0), totals["total"]) == (len(result.stdout.split()), 40)


def test_a_first_death_is_tried_again_in_a_fresh_worker_and_a_second_is_recorded(folder):
    folder.put({"a.script": "say warm"} | {f"b{n}.script": "say whole\nsegfault_if_used" for n in range(3)})
    folder.put({"z.zip": zipped({"bad.script": "say part\nsegfault", "good.script": "say sibling"})})
    folder.run()
    assert {folder.outputs()[f"b{n}.script.txt"] for n in range(3)} == {"whole\n"}
    assert folder.outputs()["z.zip.txt"] == "bad.script\n\npart\n\ngood.script\n\nsibling\n"
    assert (folder.totals()["success"], folder.ending("z.zip"), folder.row("z.zip").attempts) == (
        4,
        ("partial", "embedded"),
        2,
    )


def test_a_second_run_of_the_same_job_is_refused(folder):
    ledger = Ledger(str(folder.state))
    with pytest.raises(ConfigError, match=f"already running, as process {os.getpid()}"):
        folder.run()
    ledger.close()
    assert folder.run().exit_status == 0


def test_a_missing_source_or_a_dry_run_creates_nothing(folder):
    with pytest.raises(ServiceError, match=r"cannot list .*nowhere: No such file"):
        folder.run(source=str(folder.root / "nowhere"))
    folder.put({"a.txt": "alpha"})
    assert (folder.run(dry_run=True).added, folder.output.exists()) == (1, False)


@pytest.mark.parametrize("lanes", [1, 2])
def test_workers_that_cannot_boot_stop_the_job(folder, lanes):
    folder.put({"a.txt": "alpha"})
    with pytest.raises(BootError, match="cannot load misbehaving:absent"):
        folder.run(parsers={"text/plain": "misbehaving:absent"}, workers=2, lanes=lanes)
    assert "success" not in folder.totals()


def test_several_sources_go_to_several_outputs(tmp_path):
    write_tree(tmp_path, {"one/a.txt": "first", "two/a.txt": "second"})
    (tmp_path / "job.yaml").write_text(
        "iterators: {left: one, right: {location: two}}\n"
        "emitters: {plain: text, marked: {location: marked, format: markdown}}\nformat: text\n"
    )
    assert docpipes.run(tmp_path / "job.yaml").success == 2
    assert read_tree(tmp_path / "text") == {"left/a.txt.txt": "first\n", "right/a.txt.txt": "second\n"}
    assert read_tree(tmp_path / "marked") == {"left/a.txt.md": "first\n", "right/a.txt.md": "second\n"}
    assert load_plan(tmp_path / "job.yaml").state == str(tmp_path / ".docpipes" / "job.yaml")


def test_detect_only_gives_type_size_and_hash(folder):
    folder.put({"a.zip": zipped({"bad.script": "segfault"})})
    assert folder.run(detect_only=True, format="json").success == 1
    document = json.loads(folder.outputs()["a.zip.json"])
    assert (document["content_type"], len(document["origin"]["sha256"]), "blocks" in document) == (
        "application/zip",
        64,
        False,
    )


def test_no_password_reaches_the_ledger(folder):
    folder.put({"a.txt": "alpha"})
    folder.run(passwords=["hunter2-secret"])
    assert not any(b"hunter2" in path.read_bytes() for path in folder.output.rglob("*") if path.is_file())


def test_an_older_ledger_is_migrated_and_a_newer_one_is_refused(folder, monkeypatch):
    folder.put({"a.txt": "alpha"})
    folder.run()
    with monkeypatch.context() as later_release:
        later_release.setattr(
            "docpipes.job.ledger.database.MIGRATIONS", (*MIGRATIONS, "ALTER TABLE files ADD COLUMN later")
        )
        assert (folder.totals()["success"], folder.run().unchanged) == (1, 1)
    database = sqlite3.connect(folder.state / "ledger.sqlite3")
    assert database.execute("SELECT key, later FROM files").fetchall() == [("a.txt", None)]
    database.close()
    with pytest.raises(ConfigError, match="newer docpipes"):
        folder.run()


def test_an_empty_source_is_pointed_out(folder):
    assert "Nothing was found" in cli("run", folder.job_file()).stdout
    folder.put({"a.txt": "alpha"})
    assert not any("Nothing was found" in cli("run", folder.job_file()).stdout for _ in ("new", "unchanged"))


def test_deletes_still_reach_an_output_that_was_moved_with_its_ledger(tmp_path):
    write_tree(tmp_path / "old", {"in/a.txt": "alpha", "in/b.txt": "beta"})
    docpipes.run(source=tmp_path / "old" / "in", output=tmp_path / "old" / "out")
    new = (tmp_path / "old").rename(tmp_path / os.fsdecode(b"caf\xe9"))
    (new / "in" / "b.txt").unlink()
    assert (docpipes.run(source=new / "in", output=new / "out").deleted, list(read_tree(new / "out"))) == (
        1,
        ["a.txt.json"],
    )


def test_a_file_that_no_lane_took_never_costs_a_strangers_file_at_its_outputs_name(folder):
    folder.put({"a.txt": "alpha", "b.txt": "beta"})
    folder.put_output("a.txt.txt", "not ours")
    with pytest.raises(BootError):
        folder.run(parsers={"text/plain": "misbehaving:absent"})
    folder.remove("a.txt")
    folder.run()
    assert folder.outputs() == {"a.txt.txt": "not ours", "b.txt.txt": "beta\n"}


def test_a_source_inside_the_output_is_refused(folder):
    with pytest.raises(ConfigError, match="could overwrite"):
        folder.run(output=folder.root)


def test_a_spool_that_cannot_be_written_keeps_the_earlier_output_and_is_retried(folder):
    folder.put({"a.zip": zipped({"inner.zip": zipped({"filler": b"\0" + os.urandom(3 << 20), "a.txt": "alpha"})})})
    job = folder.job_file(spooling_strategy={"threshold": "64kB"})
    assert cli("run", job).returncode == 0
    before = folder.outputs()
    subprocess.run(
        ["sh", "-c", 'ulimit -f 2000; exec "$@"', "sh", *DOCPIPES, "run", job, "--retry", "all"], check=False
    )
    assert (folder.ending("a.zip"), folder.outputs()) == (("failed", "fetch_error"), before)
    assert (cli("run", job).returncode, folder.ending("a.zip")) == (0, ("success", None))


def test_a_reader_that_has_gone_changes_neither_the_job_nor_its_exit_status(folder):
    folder.put({"a.script": "raise broken", "b.script": "sleep 1\nsay late"})
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*DOCPIPES, "run", folder.job_file()], stdout=writing, stderr=writing, check=False)
    os.close(writing)
    assert (result.returncode, folder.totals()) == (1, {"total": 2, "success": 1, "failed": 1})


def test_a_tree_deeper_than_python_recurses(folder):
    subprocess.run(["mkdir", "-p", deep := folder.source.joinpath(*"d" * 330)], check=True)
    (deep / "a.txt").write_text("alpha")
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(300)
    try:
        assert folder.run().success == 1
    finally:
        sys.setrecursionlimit(limit)
        subprocess.run(["rm", "-rf", folder.source, folder.output], check=True)


def test_the_ledger_has_each_files_parse_time_even_if_its_events_came_in_one_batch(folder):
    folder.put({"a.script": "sleep 0.05\nsay late"})
    folder.run()
    assert folder.row("a.script").seconds >= 0.05  # a sleep is a floor, so no machine is too slow or too fast for this
