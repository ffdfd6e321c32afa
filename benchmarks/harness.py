"""What the benchmarks share: inputs, timing, and watching a process tree."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

DOCPIPES = [sys.executable, "-m", "docpipes"]
PEER = Path(__file__).with_name("peer.py")
MB = 1_000_000


def arguments(description: str | None, corpus: bool = True, peer: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if corpus:
        parser.add_argument("corpus", type=Path, help="a folder of documents; a bench.txt in it lists those to use")
    if peer:
        parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has xberg and pypdfium2")
    parser.add_argument("--workers", type=int, default=2)
    return parser


def corpus_files(corpus: Path) -> list[Path]:
    if (listing := corpus / "bench.txt").exists():
        return [corpus / line for line in listing.read_text("utf-8").splitlines()]
    return sorted(path for path in corpus.rglob("*") if path.is_file())


def copy_files(files: list[Path], folder: Path, copies: int = 1) -> Path:
    for copy in range(copies):
        (folder / str(copy)).mkdir(parents=True)
        for index, path in enumerate(files):
            shutil.copyfile(path, folder / str(copy) / f"{index}-{path.name}")
    return folder


@contextmanager
def workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="docpipes-benchmark-") as folder:
        yield Path(folder)


def timed(command: list[object]) -> float:
    """Wall seconds of a whole process. Exit status 1 only says that some document was damaged."""
    os.sync()
    started = time.perf_counter()
    result = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - started
    if result.returncode not in (0, 1):
        sys.exit(f"{command} ended with {result.returncode}: {result.stderr[-500:].decode(errors='replace')}")
    return seconds


@dataclass
class Footprint:
    seconds: float = 0.0
    root: int = 0
    """The peak resident bytes of the process that was started."""
    largest: int = 0
    """The same, of the largest process in its tree."""
    tree: int = 0
    """The peak of the tree's proportional set size."""
    done: threading.Event = field(default_factory=threading.Event)


def footprint(command: list[object], with_tree: bool = False) -> Footprint:
    """Run a command and sample its memory. The peaks of single processes are the kernel's own."""
    found = Footprint()
    others = set(psutil.Process().children())

    def sample() -> None:
        while not found.done.wait(0.05):
            for root in set(psutil.Process().children()) - others:
                with suppress(psutil.Error, OSError, StopIteration):
                    tree = [root, *root.children(recursive=True)]
                    found.root = max(found.root, _peak(root))
                    found.largest = max(found.largest, *map(_peak, tree))
                    found.tree = max(found.tree, sum(p.memory_full_info().pss for p in tree) if with_tree else 0)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        found.seconds = timed(command)
    finally:
        found.done.set()
        sampler.join()
    return found


def _peak(process: psutil.Process) -> int:
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
