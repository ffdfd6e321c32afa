from pathlib import Path

import psutil

from docpipes import Supervisor
from pipes_core.supervisor.parse import ParseOptions
from pipes_workers.warm_up import SAMPLES
from tests.support import script, scripted_supervisor, texts


def test_a_warm_worker_reads_every_sample_as_a_cold_one_does():
    paths = sorted(Path(SAMPLES).iterdir())
    with Supervisor(workers=1, ocr="off") as cold, Supervisor(workers=1, ocr="off", isolation="per-document") as warm:
        warm.fork_ahead()
        documents = list(map(warm.parse, paths))
        assert documents == list(map(cold.parse, paths))
    assert {document.status.code for document in documents} == {"success"}


def test_warming_runs_no_plugin_and_leaves_no_thread_or_file_open():
    with scripted_supervisor(workers=1) as cold:
        usual = psutil.Process(int(texts(cold.parse(script("pid")))[0])).num_fds()
    parsers = {"text/html": "misbehaving:parse", "text/x-misbehaving": "misbehaving:parse"}
    with scripted_supervisor(workers=1, isolation="per-document", parsers=parsers) as warm:
        warm.fork_ahead()
        with warm.group() as group:
            history, pid = texts(
                warm.parse(script("history", "pid", name="a.script"), options=ParseOptions(group=group))
            )
            worker = psutil.Process(int(pid))
            assert (history, worker.num_fds(), worker.parent().num_threads()) == ("a.script", usual, 1)
            assert any("pdfium" in region.path for region in worker.memory_maps())
