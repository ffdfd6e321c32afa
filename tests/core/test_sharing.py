"""A container that several workers share gives the stream that one worker gives."""

import base64
import gzip
import io
import os
import signal
import tarfile
import threading
import zipfile

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from docpipes import Input, ParseOptions
from pipes_core.model.document import fold
from pipes_core.model.events import BlockEvent, StatusEvent
from pipes_core.supervisor import parse as parse_module
from pipes_core.supervisor import sharing as sharing_module
from pipes_core.supervisor.messages import Question, Report
from pipes_core.supervisor.schedule import Schedule
from tests.scans import QUICK_ENGINE, saved, scan_of, turned
from tests.support import FIXTURES, Pipe, ending, eventually, is_gone, script, scripted_supervisor, texts, zipped

NAP = "sleep 0.02"


@pytest.fixture(scope="module", autouse=True)
def share_at_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parse_module, "_SHARE_AFTER", 0.0)
        yield


@pytest.fixture(scope="module")
def alone():
    with scripted_supervisor(limits={"memory": "200MiB"}) as supervisor:
        yield supervisor


@pytest.fixture(scope="module")
def shared():
    with scripted_supervisor(workers=3, limits={"memory": "200MiB"}) as supervisor:
        yield warmed(supervisor)


def warmed(supervisor):
    """With all its workers forked, so that a short test does not end before they are."""
    streams = [supervisor.stream(script("flood")) for _ in range(supervisor.workers)]
    for stream in streams:
        next(stream)
    for stream in streams:
        stream.close()
    eventually(lambda: not supervisor._pool._leases and supervisor._pool.has_idle_slot)
    return supervisor


def members(count=24, **changed):
    """Scripts that take a moment each. `at5="segfault"` adds a line to the sixth."""
    return {
        f"{n}.script": f"say start {n}\n{NAP}\n{changed.get(f'at{n}', '')}\nsay end {n}".encode() for n in range(count)
    }


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def mailbox(files):
    head = b"From a@example.org Wed Oct  1 09:30:00 2025\nFrom: a@example.org\nContent-Transfer-Encoding: base64\n"
    attached = b'Content-Type: application/octet-stream\nContent-Disposition: attachment; filename="%b"\n\n%b\n'
    return b"".join(head + attached % (name.encode(), base64.encodebytes(data)) for name, data in files.items())


def web_archive(files):
    record = b"WARC/1.0\r\nWARC-Type: resource\r\nWARC-Target-URI: file:///%b\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n"
    return b"".join(record % (name.encode(), len(data), data) for name, data in files.items())


CONTAINERS = {
    "zip": zipped,
    "tar": tarred,
    "mbox": mailbox,
    "warc": web_archive,
    "tar.gz": lambda files: gzip.compress(tarred(files), mtime=0),
    "mbox in zip": lambda files: zipped({"first.txt": b"one", "mail.mbox": mailbox(files), "last.txt": b"two"}),
}


def read(supervisor, source, unpack=None, **limits):
    """The events, and how many runs of children came from other workers."""
    changed = replace(supervisor.settings, limits=replace(supervisor.settings.limits, **limits))
    with supervisor.stream(source, options=ParseOptions(settings=changed, unpack=unpack)) as stream:
        events = list(stream)
    for event in events:
        if type(event) is StatusEvent:  # a crash report holds addresses
            event.status = replace(event.status, stderr=event.status.stderr and "some")
    return events, stream.parse.shared_runs


def same_in_both(alone, shared, data, **limits):
    expected, _ = read(alone, data, **limits)
    events, runs = read(shared, data, **limits)
    assert events == expected
    return fold(events), runs


def side_workers(supervisor):
    pool = supervisor._pool
    slots = [slot for slot, lease in pool._leases.copy().items() if type(lease).__name__ == "SideLease"]
    return [worker.pid for slot in slots if (worker := pool._workers.get(slot))]


def read_until_shared(supervisor, stream):
    events = []
    while not side_workers(supervisor):
        events.append(next(stream))
    return events


def read_until_interrupted(stream):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts by ignoring it
    try:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        list(stream)
    finally:
        signal.signal(signal.SIGINT, before)


def all_texts(document):
    return texts(document) + [text for child in document.embedded for text in all_texts(child)]


@pytest.mark.parametrize("kind", CONTAINERS)
def test_other_workers_parse_some_children_and_the_stream_is_the_same(alone, shared, kind):
    document, runs = same_in_both(alone, shared, CONTAINERS[kind](members(32)))
    assert runs
    assert ending(document) == ("success", None)
    assert "end 31" in all_texts(document)


def test_an_outlook_mailbox_gives_the_same_stream(alone, shared):
    document, _ = same_in_both(alone, shared, FIXTURES / "pst" / "letter.pst")
    assert document.embedded


@pytest.mark.parametrize(
    ("misdeed", "reason"),
    [("segfault", "crash"), ("hang", "timeout"), ("hog", "out_of_memory"), ("bad_span", "protocol_error")],
)
def test_a_child_that_kills_its_worker_gets_the_blame_alone(alone, shared, misdeed, reason):
    patience = 1 if misdeed == "hang" else 60
    document, _ = same_in_both(alone, shared, zipped(members(at13=misdeed)), progress_timeout=patience)
    assert document.status.embedded_reasons == {reason: 1}
    assert texts(document.embedded[13]) == ["start 13"]


@pytest.mark.parametrize("fatal", [-1, 20])
@pytest.mark.parametrize("is_nested", [False, True])
def test_other_workers_do_the_slow_part_of_some_pages(alone, shared, fatal, is_nested):
    scan = script(f"pages 30 {fatal}")
    document, runs = same_in_both(
        alone, shared, gzip.compress(zipped({scan.name: scan.content})) if is_nested else scan
    )
    assert runs
    assert all_texts(document)[-1] == ("page 29 follows page 28" if fatal < 0 else "page 19 follows page 18")


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_other_workers_read_some_pages_of_a_scan(kind):
    scan = saved(kind, *(turned(scan_of(), 0.1 * n) for n in range(5)), resolution=150)
    slow = QUICK_ENGINE["ocr_options"] | {"languages": ["slow"]}
    with scripted_supervisor(ocr_options=slow) as one, scripted_supervisor(workers=3, ocr_options=slow) as three:
        document, runs = same_in_both(one, warmed(three), scan)
    assert runs
    assert document.text.count("Recognised") == 5


def test_a_side_workers_death_takes_no_restart(alone, shared):
    data = zipped(members(at9="segfault", at14="segfault", at20="segfault"))
    document, _ = same_in_both(alone, shared, data, restarts=2)
    assert len(document.embedded) == 21


@pytest.mark.parametrize(
    ("kind", "limit"), [("zip", {"embedded_count": 100}), ("tar.gz", {"inflated": 6_000_000, "inflation_ratio": 0})]
)
def test_the_budgets_run_out_at_the_same_child(alone, shared, kind, limit):
    inner = zipped({"nap.script": NAP, "zeros.bin": bytes(70_000)}, zipfile.ZIP_STORED)
    document, runs = same_in_both(alone, shared, CONTAINERS[kind]({f"{n}.zip": inner for n in range(60)}), **limit)
    assert runs
    assert ending(document) == ("partial", "limit")


def test_the_timeout_counts_every_workers_time(shared):
    events, runs = read(shared, zipped({f"{n}.script": "sleep 0.1\nsay done" for n in range(24)}), timeout=1.5)
    assert runs
    assert events[-1].status.reason == "timeout"


def test_the_timeout_blames_the_child_that_never_ends(alone, shared):
    document, _ = same_in_both(alone, shared, zipped(members(at13="dawdle")), timeout=2)
    assert [ending(child) for child in document.embedded[12:]] == [("success", None), ("partial", "timeout")]


def test_unpacking_gets_every_childs_bytes_in_order(shared):
    files, pieces = members(), []
    _, runs = read(shared, zipped(files), unpack=lambda path, data: pieces.append(data))
    assert runs
    assert b"".join(pieces) == b"".join(files.values())


@pytest.mark.parametrize("threshold", ["1KiB", "1MiB"])
def test_a_stream_is_shared_once_it_is_spooled(threshold):
    with scripted_supervisor(workers=2, spooling_strategy={"threshold": threshold}) as supervisor:
        events, runs = read(warmed(supervisor), Input(Pipe(zipped(members()))))
    assert runs
    assert [texts(child) for child in fold(events).embedded] == [[f"start {n}", f"end {n}"] for n in range(24)]


def test_a_child_with_more_frames_than_memory_holds_is_the_same(alone, shared):
    long = b"".join(b"Paragraph %d %b\n\n" % (n, b"word " * 400) for n in range(1000))
    files = members(16) | {"a.txt": long, "b.txt": long, "c.txt": long} | {"last.script": NAP}
    assert same_in_both(alone, shared, zipped(files))[1]


def test_a_waiting_document_gets_a_side_workers_place_even_if_nobody_reads_the_large_one(alone):
    data = zipped(members(40))
    with scripted_supervisor(workers=2) as supervisor, warmed(supervisor).stream(data) as stream:
        events = read_until_shared(supervisor, stream)
        assert texts(supervisor.parse(script("say small"))) == ["small"]
        assert [*events, *stream] == read(alone, data)[0]


def test_a_side_worker_killed_from_outside_costs_nothing(alone, shared):
    data = zipped(members(40))
    with shared.stream(data) as stream:
        events = read_until_shared(shared, stream)
        os.kill(side_workers(shared)[0], signal.SIGKILL)
        assert [*events, *stream] == read(alone, data)[0]


def test_the_main_worker_does_not_wait_out_the_timeout_for_a_silent_side_worker(shared, monkeypatch):
    monkeypatch.setattr(sharing_module, "_LONGEST_AWAITED_SILENCE", 0.2)
    patient = replace(shared.settings, limits=replace(shared.settings.limits, progress_timeout=3000))
    with shared.stream(zipped(members(40)), options=ParseOptions(settings=patient)) as stream:
        events = read_until_shared(shared, stream)
        while not (busy := [side.worker.pid for side in stream.parse._sharing._sides if side.run]):
            events.append(next(stream))
        os.kill(busy[0], signal.SIGSTOP)
        assert ending(document := fold([*events, *stream])) == ("success", None)
    assert [texts(child) for child in document.embedded] == [[f"start {n}", f"end {n}"] for n in range(40)]


def test_a_new_side_worker_goes_back_for_what_is_left_once_the_end_is_known():
    schedule = Schedule(())
    schedule.note_speed(100, 1_000_000)
    schedule.main_turn(Question((), 100))
    last = schedule.side_run(110, 0)
    schedule.finish(last, Report(last.first + 1, children=1, is_last=True))
    assert schedule.is_open
    assert schedule.granted < schedule.side_run(110, 0).first < last.first
    while schedule.side_run(110, 0):
        pass
    assert not schedule.is_open


def test_small_runs_take_less_of_the_room_for_runs_than_large_ones():
    schedule = Schedule(())
    small, large, running = (schedule.side_run(position, 0) for position in (1, 2, 3))
    for run, size in ((small, 100), (large, 2 << 20)):
        run.add(bytes(size))
        schedule.finish(run, Report(run.end, children=1, size=size))
    assert (small.weight, large.weight, running.weight) == (1 / 8, 1, 1)
    schedule.close()


@pytest.mark.parametrize("how", ["close", "cancel", "interrupt"])
def test_side_workers_end_with_the_stream(shared, how):
    stream = shared.stream(zipped(members(400)))
    read_until_shared(shared, stream)
    processes = [psutil.Process(pid) for pid in side_workers(shared)]
    if how == "close":
        stream.close()
    elif how == "cancel":
        stream.cancel()
        assert all(event.embedded_path or type(event) is BlockEvent for event in stream)
    else:
        with pytest.raises(KeyboardInterrupt):
            read_until_interrupted(stream)
        stream.close()
    eventually(lambda: all(map(is_gone, processes)) and not shared._pool._leases)


def test_no_worker_sees_two_documents_under_isolation():
    with scripted_supervisor(workers=3, isolation="per-document") as supervisor:
        data = zipped({f"{n}.script": f"{NAP}\npid" for n in range(32)})
        first, second = (set(all_texts(warmed(supervisor).parse(data))) for _ in range(2))
    assert min(len(first), len(second)) > 1
    assert not first & second


def test_spare_workers_take_no_share():
    with scripted_supervisor(workers=4) as supervisor:
        warmed(supervisor).keep_spare(2)
        assert max(len(side_workers(supervisor)) for _ in supervisor.stream(zipped(members(32)))) == 1


LINES = st.sampled_from(["say text", "note fact", "sleep 0.01", "sleep 0.01", "raise bug"] * 8 + ["exit 3", "bad_span"])
SCRIPTS = st.lists(LINES, max_size=3).map(lambda lines: ("script", "\n".join(["sleep 0.004", *lines]).encode()))
PADDING = st.integers(0, 40_000).map(lambda size: ("bin", bytes(size)))


def packed(children, sizes):
    files = st.lists(children, min_size=sizes[0], max_size=sizes[1])
    return st.tuples(st.sampled_from(sorted(CONTAINERS)), files, st.sampled_from([1, 1, 1, 0.8]))


def built(tree):
    """A file's name ending and its bytes. Some containers are cut short."""
    if len(tree) == 2:
        return tree
    kind, children, kept = tree
    data = CONTAINERS[kind]({f"{n}.{suffix}": content for n, (suffix, content) in enumerate(map(built, children))})
    return "dat", data[: int(len(data) * kept)]


@pytest.mark.filterwarnings("ignore:Do not use the `random` module")  # the pool jitters its workers, on its own thread
def test_any_tree_of_containers_gives_the_same_stream_under_any_limits(alone, shared):
    runs = []

    @settings(max_examples=10)
    @given(
        packed(st.one_of(SCRIPTS, SCRIPTS, PADDING, packed(SCRIPTS | PADDING, (1, 4))), (20, 30)),
        st.sampled_from([1_000_000, 60, 25]),
        st.sampled_from([1 << 28, 600_000, 200_000]),
        st.sampled_from([16, 1]),
    )
    def check(tree, count, inflated, restarts):
        limits = {"embedded_count": count, "inflated": inflated, "inflation_ratio": 0, "restarts": restarts}
        runs.append(same_in_both(alone, shared, built(tree)[1], **limits)[1])

    check()
    assert any(runs)
