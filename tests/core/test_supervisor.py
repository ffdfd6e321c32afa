import asyncio
import gzip
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import docpipes
from docpipes import BootError, ConfigError, Input, ParseOptions, Supervisor
from pipes_core.model.events import BlockEvent
from tests.plugins.misbehaving import SETTINGS
from tests.support import Pipe, ending, eventually, is_gone, script, scripted_supervisor, texts

THREE = ("say one", "say two", "say three")


@pytest.fixture(scope="module")
def scripted():
    with scripted_supervisor(limits={"progress_timeout": 3, "memory": "300MiB", "inflated": "4MiB"}) as supervisor:
        yield supervisor


def worker_pid(supervisor):
    return int(supervisor.parse(script("pid")).text)


def first_text(stream):
    return next(event.block.text for event in stream if type(event) is BlockEvent)


@pytest.mark.parametrize(
    ("misdeed", "reason"),
    [
        ("hang", "timeout"),
        ("spin", "timeout"),
        ("segfault", "crash"),
        ("exit 0", "crash"),
        ("raise broken", "internal_error"),
        ("hog", "out_of_memory"),
        ("hog_and_abort", "out_of_memory"),
        ("hog_and_blame_the_file", "out_of_memory"),
        ("bad_span", "protocol_error"),
        ("bytes ffffffff", "protocol_error"),
        ("bytes 00000001c1", "protocol_error"),
        ("frame {'event': 'envelope', 'embedded_path': [], 'envelope': {'content_type': 'a/b'}}", "protocol_error"),
        ("frame {'event': 'content', 'embedded_path': [], 'data': b''}", "protocol_error"),
    ],
)
def test_a_misbehaving_parser_keeps_its_blocks_and_spares_the_next_document(scripted, misdeed, reason):
    document = scripted.parse(script(*THREE, misdeed, "say never"))
    assert (ending(document), texts(document)) == (("partial", reason), ["one", "two", "three"])
    following = scripted.parse(script("say fine"))
    assert (ending(following), texts(following)) == (("success", None), ["fine"])


def test_a_failure_before_any_block_is_failed(scripted):
    assert ending(scripted.parse(script("segfault"))) == ("failed", "crash")


def test_a_flood_ends_at_the_inflation_budget(scripted):
    assert ending(scripted.parse(script("flood"))) == ("partial", "limit")


def test_a_crash_report_holds_the_end_of_stderr(scripted):
    status = scripted.parse(script("complain 100000", "segfault")).status
    assert status.message == "the worker was ended by SIGSEGV"
    assert "last words" in status.stderr
    assert "do_segfault" in status.stderr
    assert len(status.stderr) <= 4096


def test_a_worker_that_forges_its_end_cannot_write_into_the_next_document(scripted):
    forged = "frame {'event': 'status', 'embedded_path': [], 'status': {'code': 'success'}}"
    assert texts(scripted.parse(script("say mine", forged, "say stray"))) == ["mine"]
    assert "stray" not in scripted.parse(script("say next")).text


def test_progress_defers_only_the_progress_timeout():
    with scripted_supervisor(limits={"progress_timeout": 2, "timeout": 3}) as supervisor:
        assert supervisor.parse(script("dawdle")).status.message == "the parse took more than 3 s"


def test_only_a_folded_document_has_a_size_cap():
    with Supervisor(workers=1, limits={"document": "1MiB"}) as supervisor:
        text = b"A paragraph of some words.\n\n" * 100_000
        assert ending(supervisor.parse(text)) == ("partial", "limit")
        assert list(supervisor.stream(text))[-1].status.code == "success"


def test_text_longer_than_a_frame_is_split_and_not_cut():
    with scripted_supervisor(limits={"frame": "64KiB"}) as supervisor:
        pieces = texts(supervisor.parse(script("say " + "wörd " * 100_000)))
    assert len(pieces) > 8
    assert "".join(pieces) == "wörd " * 100_000


def test_events_flow_while_the_parser_runs_and_closing_frees_the_worker():
    with scripted_supervisor() as supervisor:
        with supervisor.stream(script("pid", "hang")) as stream:
            pid = int(first_text(stream))
        assert worker_pid(supervisor) != pid
        eventually(lambda: is_gone(pid))


def test_waiting_for_the_consumer_or_the_input_is_not_parse_time():
    class Slow(Pipe):
        def readinto(self, buffer):
            time.sleep(1.5)
            return super().readinto(buffer)

    with Supervisor(workers=1, limits={"timeout": 2.5, "progress_timeout": 1.4}) as supervisor:
        supervisor.parse(b"warm")
        with supervisor.stream(Slow(b"late text")) as stream:
            next(stream)
            time.sleep(2.6)
            assert list(stream)[-1].status.code == "success"


def test_workers_are_reused_until_they_have_grown():
    with scripted_supervisor(limits={"recycle_memory": "150MiB"}) as supervisor:
        first = worker_pid(supervisor)
        assert ending(supervisor.parse(script("leak 10", "say a"))) == ("success", None)
        assert worker_pid(supervisor) == first
        assert ending(supervisor.parse(script("leak 200", "say b"))) == ("success", None)
        assert worker_pid(supervisor) != first


def test_workers_are_replaced_after_a_count_of_documents():
    with scripted_supervisor(limits={"recycle_documents": 3}) as supervisor:
        pids = [worker_pid(supervisor) for _ in range(9)]
    assert pids == [pid for pid in dict.fromkeys(pids) for _ in range(3)]


def test_per_document_isolation_never_reuses_a_worker():
    with scripted_supervisor(isolation="per-document") as supervisor:
        assert [texts(supervisor.parse(script("history", name=f"{n}.script"))) for n in "ab"] == [
            ["a.script"],
            ["b.script"],
        ]


@pytest.mark.parametrize("victim", ["worker", "zygote"])
def test_a_process_killed_while_idle_costs_no_document(victim):
    with scripted_supervisor() as supervisor:
        worker = psutil.Process(worker_pid(supervisor))
        (worker if victim == "worker" else worker.parent()).kill()
        eventually(lambda: is_gone(worker))
        assert texts(supervisor.parse(script("say fine"))) == ["fine"]


def test_a_zygote_killed_during_a_parse_takes_its_worker_along():
    with scripted_supervisor() as supervisor, supervisor.stream(script("pid", "spin")) as stream:
        psutil.Process(int(first_text(stream))).parent().kill()
        assert list(stream)[-1].status.reason == "unavailable"
        assert texts(supervisor.parse(script("say fine"))) == ["fine"]


@pytest.mark.parametrize("also_the_zygote", [False, True])
def test_a_killed_caller_leaves_no_process_and_no_scratch(tmp_path, also_the_zygote):
    program = f"""
import docpipes
for event in docpipes.Supervisor(**{SETTINGS!r}).stream(b"litter\\nspin", name="a.script"):
    print(event.seq, flush=True)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment) as caller:
        assert [caller.stdout.readline() for _ in range(2)] == [b"0\n", b"1\n"]
        zygote, *_ = descendants = psutil.Process(caller.pid).children(recursive=True)
        if also_the_zygote:
            caller.send_signal(signal.SIGSTOP)
            zygote.kill()
        caller.kill()
    eventually(lambda: all(map(is_gone, descendants)))
    if also_the_zygote:
        assert list(tmp_path.iterdir())
        subprocess.run([sys.executable, "-c", "import docpipes; docpipes.parse(b'x')"], env=environment, check=True)
    assert not list(tmp_path.iterdir())


def test_a_dead_workers_scratch_is_removed(scripted):
    litter = texts(scripted.parse(script("litter", "segfault")))[0]
    assert not os.path.exists(litter)


def test_workers_that_cannot_boot_give_one_clear_error(tmp_path):
    (tmp_path / "broken_plugin.py").write_text("import not_installed")
    with Supervisor(plugin_paths=tmp_path, parsers={"text/plain": "broken_plugin:parse"}) as supervisor:
        with pytest.raises(BootError, match=r"cannot load broken_plugin:parse.*not_installed"):
            supervisor.parse(b"text")
    (tmp_path / "fatal_plugin.py").write_text("import os, sys; print('no licence', file=sys.stderr); os._exit(3)")
    with Supervisor(plugin_paths=tmp_path, parsers={"text/plain": "fatal_plugin:parse"}) as supervisor:
        with pytest.raises(BootError, match="no licence"):
            supervisor.parse(b"text")
    with pytest.raises(ConfigError, match="'nowhere' is not installed"):
        Supervisor(parsers={"text/plain": "nowhere:parse"})


def test_the_misbehaving_parser_is_not_active_by_default(supervisor):
    assert texts(supervisor.parse(script("segfault"))) == ["segfault"]


def test_a_callers_mistake_raises(supervisor, tmp_path):
    with pytest.raises(FileNotFoundError):
        supervisor.parse(tmp_path / "missing")
    with pytest.raises(IsADirectoryError):
        supervisor.parse(tmp_path)
    with open(__file__) as text_file, pytest.raises(TypeError, match="binary mode"):
        supervisor.parse(text_file)


def test_a_file_object_gives_its_own_bytes_from_its_own_position(supervisor, tmp_path):
    (tmp_path / "a").write_bytes(b"skip this")
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"inner"))
    with open(tmp_path / "a", "rb") as file, gzip.open(tmp_path / "a.gz") as unzipped:
        file.read(5)
        assert (supervisor.parse(file).text, supervisor.parse(unzipped).text) == ("this\n", "inner\n")
        assert not file.closed


def test_a_document_has_its_origin(tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.txt")).write_bytes(b"text")
    origin = docpipes.parse(path).origin
    assert (origin.uri, origin.name) == (path.as_uri(), "caf%E9.txt")
    assert (origin.size, origin.sha256) == (4, hashlib.sha256(b"text").hexdigest())


@pytest.mark.parametrize("size", [None, 5, 1 << 30])
def test_a_download_that_breaks_or_falls_short_is_a_fetch_error(supervisor, size):
    broken = Pipe(b"some", ConnectionResetError("dropped") if size is None else None)
    assert ending(supervisor.parse(Input(broken, size=size))) == ("failed", "fetch_error")


def test_map_keeps_the_order_and_raises_in_turn(supervisor, tmp_path):
    documents = supervisor.map([*(b"text %d" % n for n in range(50)), tmp_path / "missing"])
    assert [next(documents).text for _ in range(50)] == [f"text {n}\n" for n in range(50)]
    with pytest.raises(FileNotFoundError):
        next(documents)


@pytest.mark.parametrize("isolation", ["shared", "per-document"])
def test_many_threads_share_a_supervisor(isolation):
    with Supervisor(workers=6, isolation=isolation) as supervisor, ThreadPoolExecutor(16) as threads:
        found = list(threads.map(lambda n: supervisor.parse(b"text %d" % n).text, range(100)))
    assert found == [f"text {n}\n" for n in range(100)]


def test_async_streams_share_workers_and_a_cancelled_one_frees_its_own():
    async def read(supervisor, source, started=None):
        async with supervisor.astream(source) as events:
            found = []
            async for event in events:
                found += [event.block.text] if type(event) is BlockEvent else []
                if started:
                    started.set()
            return found

    async def main(supervisor):
        hanging = asyncio.create_task(read(supervisor, script("say a", "hang"), started := asyncio.Event()))
        await started.wait()
        hanging.cancel()
        return await asyncio.gather(*(read(supervisor, script(f"say {n}")) for n in range(60)))

    with scripted_supervisor() as supervisor:
        assert asyncio.run(main(supervisor)) == [[str(n)] for n in range(60)]


def test_a_fork_of_the_caller_gets_its_own_workers_and_leaves_the_originals_alone():
    program = f"""
import os, sys, docpipes
supervisor = docpipes.Supervisor(workers=1, **{SETTINGS!r})
pid = lambda: supervisor.parse(b"pid", name="a.script").text
before = pid()
if not os.fork():
    sys.exit(pid() == before)
assert os.wait()[1] == 0 and pid() == before
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True)


def test_a_push_parser_and_a_parser_with_options_are_plugins():
    parsers = {
        "application/x-pushed": "well_behaved:pushed_xhtml",
        "text/plain": {"type": "well_behaved:Repeater", "times": "2"},
    }
    with scripted_supervisor(parsers=parsers) as supervisor:
        cut = supervisor.parse(
            b"<div><h1>Title</h1><p>Text</p><p", options=ParseOptions(parse_as="application/x-pushed")
        )
        assert (cut.markdown, ending(cut)) == ("# Title\n\nText\n", ("partial", "corrupt"))
        assert texts(supervisor.parse(b"echo ")) == ["echo echo "]


def test_an_earlier_documents_peak_is_not_held_against_a_later_one(scripted):
    assert ending(scripted.parse(script("leak 150", "release", "say done"))) == ("success", None)
    assert ending(scripted.parse(script("raise broken"))) == ("failed", "internal_error")


def test_workers_still_start_after_a_cleaner_has_removed_the_scratch_folder():
    with scripted_supervisor() as supervisor:
        shutil.rmtree(Path(texts(supervisor.parse(script("litter")))[0]).parents[1])
        assert texts(supervisor.parse(script("try scratch"), options=ParseOptions(fresh_worker=True))) == ["allowed"]


def test_a_non_blocking_pipe_is_read_to_its_end(supervisor):
    reading, writing = os.pipe2(os.O_NONBLOCK)
    os.write(writing, b"first ")
    threading.Timer(0.5, lambda: (os.write(writing, b"second"), os.close(writing))).start()
    with open(reading, "rb") as pipe:
        assert supervisor.parse(pipe).text == "first second\n"


def test_a_plugins_lone_value_is_a_list_of_one_and_its_bug_is_located(scripted):
    document = scripted.parse(script("note kept", "raise broken"))
    assert document.extra == {"note": ["kept"]}
    assert re.fullmatch(r"misbehaving, line \d+: ValueError: broken", document.status.message)


def test_the_programs_default_socket_timeout_does_not_reach_workers():
    socket.setdefaulttimeout(0.001)
    try:
        with scripted_supervisor() as supervisor:
            document = supervisor.parse(Input(Pipe(b"word " * 400_000), "long.txt"))
    finally:
        socket.setdefaulttimeout(None)
    assert (ending(document), document.origin.size) == (("success", None), 2_000_000)
