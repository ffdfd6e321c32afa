from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

import pytest

from docpipes import Input, ParseOptions, fold
from pipes_core.supervisor.batching import Batcher, BatchItem, BatchQueue
from pipes_core.supervisor.input import as_input
from tests.support import FIXTURES, Pipe, script, scripted_supervisor, texts


@pytest.fixture(scope="module")
def supervisor():
    with scripted_supervisor() as pool:
        yield pool


@pytest.fixture(autouse=True)
def _patience_for_a_busy_machine(monkeypatch):
    monkeypatch.setattr("pipes_core.supervisor.batching._LONGEST_SECONDS", 60)


def batched(supervisor, *sources):
    """Each stream after one batch of them all."""
    return together(supervisor, [supervisor.stream(source) for source in sources])


def together(supervisor, streams):
    batches = iter([[BatchItem(stream, lambda: None, 1) for stream in streams]])
    supervisor.read_many(lambda _: next(batches, None))
    return streams


def arrived(supervisor, *sources):
    return {
        index: texts(fold(stream)) for index, stream in enumerate(batched(supervisor, *sources)) if stream.is_parsed
    }


def test_a_batch_gives_the_events_of_single_streams(supervisor):
    sources = [
        as_input(path) for kind in ("eml", "csv", "docx") for path in sorted((FIXTURES / kind).glob(f"*.{kind}"))
    ]
    sources += [Input(b"", "empty.txt"), Input(b"noted", "a.txt", "mem://a", extra={"shelf": [3]})]
    alone = [list(supervisor.stream(source)) for source in sources]
    assert [stream.is_parsed and list(stream) for stream in batched(supervisor, *sources)] == alone


@pytest.mark.parametrize("fault", ["segfault", "hang", "dawdle", "flood", "bad_span", "bytes 00000001c1"])
def test_a_batch_ends_before_a_document_that_misbehaves(supervisor, fault, monkeypatch):
    if fault in ("hang", "dawdle"):
        monkeypatch.setattr("pipes_core.supervisor.batching._LONGEST_SECONDS", 2)
    supervisor.parse(script("say warm"))
    assert arrived(supervisor, script("say one"), script("say two", fault), script("say three")) == {0: ["one"]}
    assert texts(supervisor.parse(script("history", name="next.script"))) == ["next.script"]


def test_a_worker_that_talks_past_the_last_status_is_replaced(supervisor):
    supervisor.parse(script("say warm"))
    early = "frame {'event': 'status', 'embedded_path': [], 'status': {'code': 'success'}}"
    assert arrived(supervisor, script(early, "say more"), script("say two")) == {0: []}
    assert texts(supervisor.parse(script("history", name="next.script"))) == ["next.script"]


def test_what_cannot_be_opened_or_read_twice_is_left_untouched(supervisor, tmp_path):
    supervisor.parse(script("say warm"))
    once = Input(Pipe(b"say once"), "once.script", size=8)
    missing = Input(lambda: open(tmp_path / "missing", "rb"))  # noqa: SIM115
    assert arrived(supervisor, missing, once, script("say there")) == {2: ["there"]}
    assert texts(supervisor.parse(once)) == ["once"]


def test_a_batch_lets_no_document_past_its_budget():
    with scripted_supervisor(limits={"inflated": "100KB", "inflation_ratio": 0}) as pool:
        assert arrived(pool, script("say one"), script(*["say x"] * 20_000)) == {0: ["one"]}


def test_a_batch_is_a_small_part_of_a_workers_life():
    with scripted_supervisor(limits={"recycle_documents": 50}) as pool:
        assert pool.largest_batch == 5


def test_documents_that_must_not_share_a_worker_form_no_batch():
    with scripted_supervisor(isolation="per-document") as pool:
        streams = batched(pool, *(script("history", name=f"{n}.script") for n in range(3)))
        assert [texts(fold(stream)) for stream in streams] == [[f"{n}.script"] for n in range(3)]


def test_a_batch_holds_one_groups_documents_and_its_worker_stays_with_that_group():
    def stream(name, group):
        return pool.stream(script("history", name=f"{name}.script"), options=ParseOptions(group=group))

    with scripted_supervisor(isolation="per-document") as pool, pool.group() as a, pool.group() as b:
        streams = together(pool, [stream("a1", a), stream("b1", b), stream("alone", None), stream("a2", a)])
        assert [stream.is_parsed for stream in streams] == [True, False, False, True]
        assert texts(fold(stream("a3", a))) == ["a1.script a2.script a3.script"]
        assert [texts(fold(stream)) for stream in streams[1:3]] == [["b1.script"], ["alone.script"]]


def test_callers_that_read_their_own_streams_get_them_back_from_batches(supervisor, monkeypatch):
    def read(number):
        with supervisor.stream(source := script(f"say {number}")) as stream:
            queue.wait_for_batch(stream, source, queued.release)
            return stream.is_parsed, texts(fold(stream))

    monkeypatch.setattr("pipes_core.supervisor.batching._QUICK_SECONDS", 60)
    queue, queued = BatchQueue(), Semaphore(0)
    with ThreadPoolExecutor(20) as threads:
        results = threads.map(read, range(20))
        assert all(queued.acquire(timeout=60) for _ in range(20))
        queue.put(None)
        supervisor.read_many(queue.take)
        were_batched, found = zip(*results, strict=True)
    assert (any(were_batched), list(found)) == (True, [[str(number)] for number in range(20)])


def test_what_a_batch_did_not_finish_is_parsed_when_read_and_only_the_culprit_is_blamed(supervisor):
    streams = batched(supervisor, script("say one"), script("say two", "segfault"), script("say three"))
    found = [(texts(document), document.status.reason) for document in map(fold, streams)]
    assert found == [(["one"], None), (["two"], "crash"), (["three"], None)]


def test_a_file_that_changes_during_its_batch_is_read_again(supervisor, tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    writes_as_it_opens = Input(lambda: path.write_text("longer") and b"other", "b.txt")
    streams = batched(supervisor, path, writes_as_it_opens)
    assert [(stream.is_parsed, fold(stream).text) for stream in streams] == [(False, "longer\n"), (True, "other\n")]


def test_after_a_batch_is_wasted_documents_of_that_size_go_alone(supervisor):
    def items(size, *steps):
        return [BatchItem(supervisor.stream(script(step)), lambda: None, size) for step in steps]

    batches = [
        items(1 << 20, "say one", "segfault"),
        items(1 << 20, "say a", "say b"),
        items(1 << 18, "say c", "say d"),
    ]
    queue = iter(batches)
    Batcher(supervisor._pool, largest=2, threads=1).run(lambda _: next(queue, None))
    assert [[item.stream.is_parsed for item in batch] for batch in batches] == [[True, False], [False] * 2, [True] * 2]


@pytest.mark.parametrize(("size", "largest"), [(5, 64), (None, 1), (2 << 20, 1)])
def test_batches_grow_only_for_small_local_documents(supervisor, monkeypatch, size, largest):
    monkeypatch.setattr("pipes_core.supervisor.batching._QUICK_SECONDS", 60)
    queue, asked, found = BatchQueue(), [], []
    for stream in (supervisor.stream(b"small") for _ in range(300)):
        queue.put(BatchItem(stream, lambda stream=stream: found.append(fold(stream).text), size))
    queue.put(None)
    supervisor.read_many(lambda most: asked.append(most) or queue.take(most))
    assert (max(asked), found) == (largest, ["small\n"] * 300)
