"""A slow parse is done once, gives the same results again, and leaves the disk with its file."""

import gzip
import json
import os
import shutil
import zipfile

import pytest

from docpipes.job.cache.store import compressed
from pipes_core.model.events import Envelope, EnvelopeEvent
from pipes_core.model.frames import encode_frame
from tests.scans import WORDS, saved, scan_of, with_picture
from tests.servers import service
from tests.support import read_tree, zipped
from tests.workers.test_language import TEXTS

PLAIN = {"parsers": {}, "media_types": {}}


@pytest.fixture
def all_slow(monkeypatch):
    monkeypatch.setattr("docpipes.job.cache.streams.SLOW_SECONDS", 0)
    monkeypatch.setattr("pipes_core.supervisor.batching._if_small", lambda *_: None)


def kept(site):
    return sorted(site.state.glob("parses/*/*"))


@pytest.mark.parametrize("lanes", [1, 2])
def test_renaming_a_folder_of_slow_files_redoes_no_parse(folder, lanes):
    """Each says the process that parsed it."""
    folder.put({"old/a.script": "sleep 1.05\npid", "old/b.script": "pid\nsleep 1.05", "old/quick.script": "say hi"})
    folder.run(workers=2, lanes=lanes, permissions="644")
    before = folder.outputs()
    (folder.source / "old").rename(folder.source / "new")
    summary = folder.run(workers=2, lanes=lanes)
    assert (summary.exit_status, summary.reused) == (0, 2)
    assert folder.outputs() == {name.replace("old", "new"): text for name, text in before.items()}
    assert [path.stat().st_mode & 0o777 for path in kept(folder)] == [0o600] * 2


def test_scans_are_read_once_whatever_their_folder_output_or_rights(folder):
    service("TESSERACT")
    scans = {"a.png": saved("PNG", scan_of()), "b.pdf": with_picture(scan_of(), pages=3)}
    folder.put({f"old/{name}": content for name, content in scans.items()})
    settings = PLAIN | {"workers": 2, "ocr_options": {"engine": "tesseract"}}
    assert folder.run(**settings).ocr_pages == 4
    before = folder.outputs()
    assert before["old/b.pdf.txt"].split() == WORDS * 3

    def counts(**changed):
        summary = folder.run(**settings, **changed)
        return summary.parsed, summary.reused, summary.ocr_pages

    (folder.source / "old").rename(folder.source / "new")
    assert counts() == (2, 2, 0)
    assert folder.outputs() == {name.replace("old", "new"): text for name, text in before.items()}
    shards = f"jsonl://{folder.root}/shards"
    assert counts(output=shards) == counts(output=shards, chunks={"size": 100}) == (2, 2, 0)
    (folder.source / "new").chmod(0o710)
    assert counts(output=shards, chunks={"size": 100}) == (2, 2, 0)


def test_a_parse_is_kept_for_the_ocr_engines_that_were_installed(folder, all_slow, monkeypatch):
    folder.put({"a.txt": "text"})
    for modified, engines, reused in ((1, ["one"], 0), (2, ["one"], 1), (3, ["one", "two"], 0)):
        monkeypatch.setattr("docpipes.job.ocr_changes.installed_engines", lambda *_, engines=engines: engines)
        os.utime(folder.source / "a.txt", (modified, modified))
        summary = folder.run()
        assert (summary.parsed, summary.reused) == (1, reused)


@pytest.mark.parametrize(("first", "other", "reuses"), [(False, "json", 1), (True, "events", 1), (False, "events", 0)])
def test_languages_are_added_to_a_kept_parse_and_dropped_from_it(folder, all_slow, first, other, reuses):
    folder.put({"a.zip": zipped({"short.txt": TEXTS["de"], "long.txt": f"{TEXTS['fr']}\n\n" * 60, "none.txt": "12"})})
    outputs = {name: {"location": str(folder.root / name), "format": name} for name in (other, "chunks")}
    settings = PLAIN | {"output": None, "emitters": outputs}

    def run(language, **changed):
        reused = folder.run(detect_language=language, **settings, **changed).reused
        return reused, *(read_tree(folder.root / name) for name in outputs)

    run(first)
    reused, *replayed = run(not first)
    assert (reused, run(not first, retry="all")) == (reuses, (0, *replayed))
    (chunks,) = replayed[1].values()
    assert {json.loads(line).get("language") for line in chunks.splitlines()} == {None, *["de", "fr"] * (not first)}


@pytest.mark.parametrize("unpack", [False, True])
def test_results_are_the_same_under_any_name(folder, all_slow, unpack):
    folder.put({"a.txt": "x,y\n1,2\n", "a.txt.gz": gzip.compress(b"packed")})
    with zipfile.ZipFile(folder.source / "a.zip", "w") as archive:
        archive.writestr("inner.txt", "inside")
    settings = PLAIN | {"unpack": unpack}
    folder.run(**settings)
    for old, new in (("a.txt", "b.txt"), ("a.txt", "b.csv"), ("a.txt.gz", "b.txt.gz"), ("a.zip", "b 2.0.zip")):
        shutil.copy(folder.source / old, folder.source / new)
    os.utime(folder.source / "a.txt", (1, 1))
    assert folder.run(format="json", **settings).reused == 5
    folder.state = folder.root / "other"
    folder.run(format="json", output=str(folder.root / "fresh"), parse_cache=0, **settings)
    fresh = read_tree(folder.root / "fresh")
    assert fresh.items() <= folder.outputs().items()
    assert (len(fresh) > 7, kept(folder)) == (unpack, [])


def test_a_parse_goes_with_the_last_file_that_has_its_content(folder, all_slow):
    folder.put({"a.txt": "one", "b.txt": "one", "c.txt": "two", "d.txt": "six", "e.txt": "ten"})
    folder.run_job(**PLAIN)
    folder.remove("a.txt")
    folder.run_job(**PLAIN)
    assert len(kept(folder)) == 4
    before = set(kept(folder))
    folder.remove("b.txt")
    folder.put({"c.txt": "new"})
    folder.run_job(exclude="d.txt", **PLAIN)
    assert (len(kept(folder)), len(before & set(kept(folder)))) == (2, 1)
    folder.run_job(exclude="d.txt", parse_cache=0, **PLAIN)
    assert kept(folder) == []


def test_retries_other_settings_and_passing_losses_parse_afresh(folder, all_slow):
    folder.put({"a.script": "pid", "b.script": "say some\nraise oops"})
    folder.run()
    assert len(kept(folder)) == 1
    assert folder.run(retry="all").reused == 0
    assert folder.run(format="markdown", limits={"timeout": 99}).reused == 1
    assert folder.run(charset="koi8-r").reused == 0
    assert len(kept(folder)) == 1


@pytest.mark.parametrize("damage", ["cut", "against the contract"])
def test_a_damaged_entry_is_parsed_again(folder, all_slow, damage):
    folder.put({"a.script": "say right"})
    folder.run(format="json")
    (entry,) = kept(folder)
    if damage == "cut":
        entry.write_bytes(entry.read_bytes()[:-2])
    else:
        with compressed(str(entry), "w") as file:
            file.write(encode_frame(EnvelopeEvent(Envelope("text/plain"), embedded_path=())) * 2)
    summary = folder.run()
    assert (summary.success, summary.reused, folder.outputs()["a.script.txt"]) == (1, 0, "right\n")


def test_roles_are_left_out_of_a_kept_parse_too(folder, all_slow):
    folder.put({"a.html": "<html><nav><a href=/>Menu</a></nav><main><p>The story itself.</p></main>"})
    folder.run()
    assert "Menu" in folder.outputs()["a.html.txt"]
    assert (folder.run(omit="navigation").reused, folder.outputs()) == (1, {"a.html.txt": "The story itself.\n"})


def test_the_cache_stays_under_its_cap(folder, all_slow):
    folder.put({f"{n}.txt": os.urandom(1000).hex() for n in range(8)})
    folder.run(parse_cache=5000)
    assert 0 < sum(path.stat().st_size for path in kept(folder)) <= 5000
