"""A job on a Dask cluster of local processes against the same job alone, and the runner's CPU for each document."""

import filecmp
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from distributed import Client

import docpipes
from benchmarks.harness import DOCPIPES, arguments, copy_files, corpus_files, timed, workspace

_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def loopback_cluster(folder: Path, processes: int, threads: int = 1) -> Iterator[tuple[str, list[int]]]:
    """The scheduler's address, and the process ids of the scheduler and then the workers."""
    meeting = str(folder / "scheduler.json")
    with ExitStack() as stack:

        def start(role: str, *options: str) -> int:
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--scheduler-file", meeting, *options]
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
            process = subprocess.Popen([*command, *_ON_LOOPBACK], stderr=subprocess.DEVNULL, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process.pid

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", str(threads)) for _ in range(processes)]
        with Client(scheduler_file=meeting, timeout=120, set_as_default=False) as client:  # type: ignore[no-untyped-call]
            client.wait_for_workers(processes, 120)
            address = client.scheduler.address
        yield address, [scheduler, *workers]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    files = corpus_files(options.corpus)
    count = len(files) * options.copies
    with workspace() as folder, loopback_cluster(folder, options.workers) as (address, (scheduler, victim, *_)):
        source = copy_files(files, folder / "in", options.copies)

        def job(name: str, setting: str) -> list[object]:
            shutil.rmtree(folder / name, ignore_errors=True)
            (path := folder / f"{name}.yaml").write_text(f"source: {source}\noutput: {name}\nocr: off\n{setting}\n")
            return [*DOCPIPES, "run", path]

        local, remote = f"workers: {options.workers}", f"cluster: {address}"
        rounds = [(timed(job("local", local)), timed(job("dask", remote))) for _ in range(options.rounds)]
        alone, clustered = map(min, zip(*rounds, strict=True))
        print(f"{count} documents on {options.workers} workers, start-up included, best of {options.rounds}")
        print(f"local  {alone:6.2f} s")
        print(f"Dask   {clustered:6.2f} s, {alone / clustered:.0%} of the local speed")
        print(f"outputs are equal: {_are_equal(folder / 'local', folder / 'dask')}")

        watched = {"runner": psutil.Process(), "scheduler": psutil.Process(scheduler)}
        before = {name: sum(process.cpu_times()[:2]) for name, process in watched.items()}
        docpipes.run(source=str(source), output=str(folder / "measured"), cluster=address, ocr="off")
        busy = alone * options.workers / count
        print(f"a worker takes {busy * 1000:.1f} ms a document")
        for name, process in watched.items():
            each = (sum(process.cpu_times()[:2]) - before[name]) / count
            print(
                f"the {name} takes {each * 1000:.3f} ms of CPU: {1 / each:,.0f} a second, or {busy / each:.0f} workers"
            )

        with subprocess.Popen(list(map(str, job("killed", remote))), stdout=subprocess.DEVNULL) as runner:
            while runner.poll() is None and len(list((folder / "killed").glob("*/*.json"))) < count // 2:
                time.sleep(0.1)
            os.kill(victim, signal.SIGKILL)
        print(f"and with a Dask worker killed midway: {_are_equal(folder / 'local', folder / 'killed')}")


def _are_equal(first: Path, second: Path) -> bool:
    names, others = (sorted(str(path.relative_to(top)) for path in top.glob("*/*.json")) for top in (first, second))
    return names == others == filecmp.cmpfiles(first, second, names, shallow=False)[0]


if __name__ == "__main__":
    main()
