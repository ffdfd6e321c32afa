"""A pool outlives a KeyboardInterrupt at any point, and streams that are dropped in reference cycles.

Python runs signal handlers when it enters a function and when a C function returns. A profile hook sees both, so it can
raise at each such point in turn.
"""

import gc
import inspect
import io
import itertools
import sys

import psutil
import pytest

from docpipes import Input, Supervisor
from tests.support import eventually, script, scripted_supervisor, texts

pytestmark = [
    pytest.mark.timeout(120),
    # Python drops an interrupt that lands in a finalizer, and says so.
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning", "ignore::ResourceWarning"),
]


@pytest.fixture(autouse=True)
def forget_dropped_interrupts(monkeypatch):
    """pytest would keep each one, and with it the frames and open files that it passed through."""
    monkeypatch.setattr(sys, "unraisablehook", lambda _: None)


def at_point(point, action, work):
    """Do `work`, with `action` at its nth point. Tells whether it had that many."""
    left = point

    def hook(frame, event, _):
        nonlocal left
        if is_a_point(frame, event) and (left := left - 1) == -1:
            action()

    try:
        sys.setprofile(hook)
        work()
    finally:
        sys.setprofile(None)
    return left < 0


def is_a_point(frame, event):
    # An error from the hook as a generator resumes would skip that generator's `finally`, which no signal does.
    if event != "c_return" and (event != "call" or frame.f_code.co_flags & inspect.CO_GENERATOR):
        return False
    # The model holds nothing that can leak, and the test's own code is not under test.
    return not frame.f_globals.get("__name__", "").startswith(("pipes_core.model", "tests", "pathlib", "enum"))


def interrupts(work):
    """Interrupt `work` at each point in turn, and yield the error, whose traceback keeps every frame alive."""

    def interrupt():
        raise KeyboardInterrupt

    for point in itertools.count():
        try:
            if not at_point(point, interrupt, work):
                assert point > 20
                return
        except KeyboardInterrupt as error:
            yield error


def holdings():
    us = psutil.Process()
    return us.num_fds(), len(us.children(recursive=True)), us.num_threads()


def assert_nothing_leaked(before):
    gc.collect()
    eventually(lambda: all(now <= then for now, then in zip(holdings(), before, strict=True)), 20)


def left_early(supervisor):
    with supervisor.stream(script("say one", "hang")) as stream:
        next(stream)


WORK = {
    "bytes": lambda supervisor: supervisor.parse(b"text"),
    "file": lambda supervisor: supervisor.parse(__file__),
    "stream": lambda supervisor: supervisor.parse(io.BytesIO(b"text")),
    "crash": lambda supervisor: supervisor.parse(script("exit 1")),
    "left early": left_early,
    "map": lambda supervisor: list(supervisor.map([b"one", b"two"])),
}


@pytest.mark.parametrize("work", WORK)
def test_an_interrupt_at_any_point_costs_no_worker_and_leaks_nothing(work):
    with scripted_supervisor() as supervisor:
        supervisor.parse(b"warm")
        before = holdings()
        for error in interrupts(lambda: WORK[work](supervisor)):
            if work == "left early":  # an interrupt on the way into `__exit__` leaves a stream open until dropped
                error.__traceback__ = None
            assert supervisor.parse(b"fine").text == "fine\n"
        error.__traceback__ = error.__context__ = None
        assert_nothing_leaked(before)


def test_an_interrupt_spares_the_documents_of_other_threads():
    with scripted_supervisor(workers=2, isolation="per-document") as supervisor:
        with supervisor.stream(script("pid", "hang")) as other:
            bystander = psutil.Process(int(next(event.block.text for event in other if hasattr(event, "block"))))
            for _ in interrupts(lambda: supervisor.parse(b"text")):
                assert bystander.status() != psutil.STATUS_ZOMBIE


def test_an_interrupt_while_a_supervisor_starts_or_closes_leaks_nothing():
    def start_and_close():
        with Supervisor(settings):
            pass

    with Supervisor(workers=1) as first:
        settings = first.settings
    before = holdings()
    assert all(interrupts(start_and_close))
    assert_nothing_leaked(before)


@pytest.fixture
def no_collector():
    gc.collect()
    gc.freeze()  # so that the many collections of a test are quick
    gc.disable()
    yield
    gc.enable()


class Reader:
    """Its stream refers back to it, through the input."""

    def __init__(self, supervisor):
        self.stream = supervisor.stream(Input(self.content, "a.script"))
        next(self.stream)

    def content(self):
        return b"say one\nhang"


@pytest.mark.usefixtures("no_collector")
def test_a_stream_dropped_in_a_cycle_frees_its_worker_for_one_who_waits():
    with scripted_supervisor() as supervisor:
        Reader(supervisor)
        assert texts(supervisor.parse(script("say fine"))) == ["fine"]


@pytest.mark.usefixtures("no_collector")
def test_a_dropped_stream_may_be_collected_at_any_point_of_another_parse():
    with scripted_supervisor(workers=2) as supervisor:
        list(supervisor.map([script("sleep 0.2")] * 2))
        before = holdings()
        for point in itertools.count():
            Reader(supervisor)
            if not at_point(point, gc.collect, lambda: supervisor.parse(b"text")):
                break
        assert point > 20
        assert_nothing_leaked(before)
