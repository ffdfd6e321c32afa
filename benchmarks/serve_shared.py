"""What the two server benchmarks share."""

import argparse
import json
import re
import resource
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.harness import DOCPIPES, MB, arguments, timed

MISBEHAVIOURS = {"segfault": "crash", "exit 3": "crash", "hang": "timeout", "bytes ffffffff": "protocol_error"}
MISBEHAVING_SHARE = 0.05
CLIENTS_PER_WORKER = 4
_ROUTINE = re.compile(r'"event":"(request|file|stopped)"')


class Server(NamedTuple):
    process: psutil.Process
    address: str


class Way(NamedTuple):
    send_all: Callable[[str], None]
    """Sends every file to this address."""
    job: Mapping[str, object]
    """The settings under which a job gives the same format."""


def server_options(description: str | None) -> argparse.Namespace:
    parser = arguments(description)
    parser.add_argument("--copies", type=int, default=2, help="passes over the corpus; 0 leaves out throughput")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", help="the endpoints or methods to time")
    parser.add_argument("--isolation", choices=("per-document", "shared"))
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=60, help="of the crowd; 0 leaves it out")
    return parser.parse_args()


@contextmanager
def serving(protocol: str, source: Path, options: argparse.Namespace, **job: object) -> Iterator[Server]:
    job |= {"fetchers": {"in": str(source)}, "workers": options.workers, "isolation": options.isolation}
    job |= {"ocr": "off"}
    (path := source.with_suffix(".json")).write_text(json.dumps(job))
    with subprocess.Popen([*DOCPIPES, "serve", path, f"--{protocol}=0"], stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            if not (line := server.stderr.readline()).startswith("Serving"):
                sys.exit(line)
            yield Server(psutil.Process(server.pid), line.partition("://")[2].strip())
        finally:
            server.terminate()
            sys.stderr.writelines(line for line in server.stderr if not _ROUTINE.search(line))


def compare(protocol: str, source: Path, options: argparse.Namespace, ways: Mapping[str, Way]) -> None:
    """Each way beside a job that writes the same format. Start-up counts on both sides, and clients share the cores."""
    count = sum(path.is_file() for path in source.rglob("*"))
    print(f"{count:,} files, {options.workers} workers, {options.isolation or 'default'} isolation, OCR off")
    print(f"{'':26}files/s   job's   share   CPU s   job's  its own  clients'")
    for name, way in ways.items():
        if not options.only or name in options.only:
            rounds = [_round(protocol, source, options, way) for _ in range(options.rounds)]
            seconds, job_seconds, share, cpu, job_cpu, own, clients = map(median, zip(*rounds, strict=True))
            speeds = f"{count / seconds:7.1f}{count / job_seconds:8.1f}{share:8.2f}"
            print(f"{name:26}{speeds}{cpu:8.2f}{job_cpu:8.2f}{own:9.2f}{clients:10.2f}", flush=True)


def _round(protocol: str, source: Path, options: argparse.Namespace, way: Way) -> tuple[float, ...]:
    """The server's CPU time has its workers' in it, and not its clients'."""
    output, path = source.with_name("out"), source.with_name("job.json")
    job = {"source": str(source), "output": str(output), "workers": options.workers, "ocr": "off", **way.job}
    path.write_text(json.dumps(job))
    before = _cpu_of_children()
    job_seconds = timed([*DOCPIPES, "run", path])
    job_cpu = _cpu_of_children() - before
    shutil.rmtree(output)
    started, before, clients_before = time.perf_counter(), _cpu_of_children(), time.process_time()
    with serving(protocol, source, options) as server:
        way.send_all(server.address)
        seconds, own = time.perf_counter() - started, sum(server.process.cpu_times()[:2])
        time.sleep(0.2)  # a worker that is being replaced as the server stops would go uncounted
    cpu, clients = _cpu_of_children() - before, time.process_time() - clients_before
    return seconds, job_seconds, job_seconds / seconds, cpu, job_cpu, own, clients


def crowd(server: Server, options: argparse.Namespace, client: Callable[[int], Iterator[str]]) -> None:
    """A client yields the outcome of one request after another. A wrong one starts with ERROR."""

    def until_the_end(seed: int) -> Counter[str]:
        outcomes, requests = Counter[str](), client(seed)
        while time.monotonic() < deadline:
            outcomes[next(requests)] += 1
        return outcomes

    memory, deadline = server.process.memory_info().rss, time.monotonic() + options.seconds
    with ThreadPoolExecutor(options.clients) as threads:
        outcomes = sum(threads.map(until_the_end, range(options.clients)), Counter[str]())
    print(f"\n{options.clients} clients for {options.seconds:g} s, {MISBEHAVING_SHARE:.0%} misbehaving documents")
    print(*(f"{count:8,} {name}" for name, count in outcomes.most_common()), sep="\n")
    print(f"server memory: {memory / MB:.0f} MB before, {server.process.memory_info().rss / MB:.0f} MB after")
    if any(name.startswith("ERROR") for name in outcomes):
        sys.exit(1)


def _cpu_of_children() -> float:
    """Of those that have ended, with their own children."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
