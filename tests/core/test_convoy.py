from threading import Lock

import pytest

from docpipes import Input, fold
from pipes_core.supervisor.input import as_input
from tests.support import FIXTURES, Pipe, script, scripted_supervisor, texts


@pytest.fixture(scope="module")
def supervisor():
    with scripted_supervisor() as pool:
        yield pool


@pytest.fixture(autouse=True)
def _patience_for_a_busy_machine(monkeypatch):
    monkeypatch.setattr("pipes_core.supervisor.convoy._PATIENCE", 60)


def arrived(supervisor, *sources):
    return {index: texts(fold(arrival.events)) for index, arrival in supervisor.convoy(sources, Lock()).items()}


def test_a_convoy_gives_the_events_of_single_streams(supervisor):
    sources = [
        as_input(path) for kind in ("eml", "csv", "docx") for path in sorted((FIXTURES / kind).glob(f"*.{kind}"))
    ]
    sources += [Input(b"", "empty.txt"), Input(b"noted", "a.txt", "mem://a", extra={"shelf": [3]})]
    alone = [list(supervisor.stream(source)) for source in sources]
    assert [arrival.events for arrival in supervisor.convoy(sources, Lock()).values()] == alone


@pytest.mark.parametrize("fault", ["segfault", "hang", "dawdle", "flood", "bad_span", "bytes 00000001c1"])
def test_a_convoy_ends_before_a_document_that_misbehaves(supervisor, fault, monkeypatch):
    if fault in ("hang", "dawdle"):
        monkeypatch.setattr("pipes_core.supervisor.convoy._PATIENCE", 2)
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


def test_a_convoy_lets_no_document_past_its_budget():
    with scripted_supervisor(limits={"inflated": "100KB", "inflation_ratio": 0}) as pool:
        assert arrived(pool, script("say one"), script(*["say x"] * 20_000)) == {0: ["one"]}


def test_a_convoy_is_a_small_part_of_a_workers_life():
    with scripted_supervisor(limits={"recycle_documents": 50}) as pool:
        assert pool.largest_convoy == 5


def test_documents_that_must_not_share_a_worker_form_no_convoy():
    with scripted_supervisor(isolation="per-document") as pool:
        assert arrived(pool, script("say one"), script("say two")) == {}
