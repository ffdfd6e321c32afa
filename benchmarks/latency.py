"""What one document costs: a warm parse, a cold command, and the wait for a long PDF's first block."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from benchmarks.generated import write_pdf
from benchmarks.harness import DOCPIPES, PEER, arguments, timed, workspace
from docpipes import Document, ParseSettings, Supervisor, fold
from pipes_core.model.events import BlockEvent
from pipes_core.supervisor.boot import plan
from pipes_core.supervisor.messages import Request
from pipes_workers.driver import Driver
from pipes_workers.plugins import Plugins
from tests.support import FIXTURES


def main() -> None:
    peer = arguments(__doc__, corpus=False, peer=True).parse_args().peer_python
    with workspace() as root:
        (tiny := root / "tiny.txt").write_text("The crates are in the cold store.\n")
        with Supervisor(workers=1) as supervisor, ProcessPoolExecutor(1) as pool:
            ours = each(lambda: supervisor.parse(tiny))
            theirs = each(lambda: pool.submit(parse_here, tiny).result())
            print(f"warm parse of a tiny file: {ours * 1e6:.0f} µs; through ProcessPoolExecutor {theirs * 1e6:.0f} µs")
            write_pdf(long := root / "long.pdf", 1000)
            first, whole = first_block(supervisor, long)
            print(f"first block of 1,000 pages: {first * 1000:.0f} ms, {first / whole:.1%} of {whole:.2f} s")
        small = FIXTURES / "structure" / "report.docx"
        commands = [
            [*DOCPIPES, "parse", "--no-ocr", small],
            [peer, PEER, "xberg-markdown", small, root, 1],
        ]
        ours, theirs = map(median, zip(*([timed(command) for command in commands] for _ in range(15)), strict=True))
        print(f"cold parse of a small DOCX: {ours * 1000:.0f} ms, {ours / theirs:.2f}x xberg's {theirs * 1000:.0f} ms")


def each(call) -> float:
    times = []
    for _ in range(5000):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return median(times)


def first_block(supervisor: Supervisor, path: Path) -> tuple[float, float]:
    started = time.perf_counter()
    arrivals = [time.perf_counter() - started for event in supervisor.stream(path) if type(event) is BlockEvent]
    return arrivals[0], time.perf_counter() - started


@cache
def plugins():
    return Plugins(plan(ParseSettings()))


def parse_here(path: Path) -> Document:
    """The same detection, parse and hash, with no sandbox and no validation."""
    frames = []
    channel = SimpleNamespace(send=frames.extend, progress=lambda: None, begin_ocr=lambda: None)
    Driver(plugins(), plugins().settings, Request(path.name), channel).run(os.open(path, os.O_RDONLY))
    return fold(frames)


if __name__ == "__main__":
    main()
