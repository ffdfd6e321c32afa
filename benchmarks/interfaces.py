"""Each format to Markdown through each interface, as xberg's time over ours. Above 1 means that we are faster.

The library, the job and xberg are whole processes over a folder, and `parse` is one cold command beside a cold script.
The servers are timed once they listen, under their default isolation: gRPC gets one batch call.
"""

import shutil
import sys
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import serve_grpc, serve_http
from benchmarks.generated import LARGE
from benchmarks.harness import DOCPIPES, PEER, arguments, copy_files, corpus_files, timed, workspace
from benchmarks.serve_shared import CLIENTS_PER_WORKER, serving

_FILES, _COLD_FILES = 600, 5
_SAME_FORMAT = {"htm": "html"}
_LIBRARY = """
import docpipes, pathlib, sys
with docpipes.Supervisor(workers=int(sys.argv[2]), ocr="off") as pool:
    for number, document in enumerate(pool.map(pathlib.Path(sys.argv[1]).glob("*/*"))):
        pathlib.Path(sys.argv[3], f"{number}.md").write_text(document.markdown)
"""


def main() -> None:
    parser = arguments(__doc__, peer=True)
    parser.add_argument("--only", help="file name endings, such as pdf,docx")
    parser.add_argument("--large", action="store_true", help="take generated large files in place of the corpus")
    parser.add_argument("--scale", type=float, default=0.1, help="of the large files; 1 is the size in `large`")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args(namespace=Namespace(isolation=None))
    print(f"{'':6}{'files':>6}{'xberg s':>9}{'job':>7}{'library':>9}{'parse':>7}{'HTTP':>7}{'gRPC':>7}")
    for name, source in large_inputs(options) if options.large else small_inputs(options):
        rounds = [race(source, options) for _ in range(options.rounds)]
        peer, job, library, parse, http, grpc = map(median, zip(*rounds, strict=True))
        count = len(list(source.glob("*/*")))
        print(f"{name:6}{count:6}{peer:9.2f}{job:7.2f}{library:9.2f}{parse:7.2f}{http:7.2f}{grpc:7.2f}", flush=True)


def small_inputs(options: Namespace) -> Iterator[tuple[str, Path]]:
    groups = defaultdict(list)
    for path in corpus_files(options.corpus):
        groups[_SAME_FORMAT.get(path.suffix[1:], path.suffix[1:])].append(path)
    for name in options.only.split(",") if options.only else sorted(groups):
        with workspace() as root:
            yield name, copy_files(groups[name], root / "in", max(1, _FILES // len(groups[name])))


def large_inputs(options: Namespace) -> Iterator[tuple[str, Path]]:
    for name in options.only.split(",") if options.only else LARGE:
        with workspace() as root:
            LARGE[name].write(path := root / f"large.{name}", int(LARGE[name].count * options.scale))
            yield name, copy_files([path], root / "in", options.workers)


def race(source: Path, options: Namespace) -> list[float]:
    """xberg's seconds, and then the ratios."""
    output, workers = source.with_name("out"), options.workers
    files = sorted(source.glob("*/*"))
    cold = files[:_COLD_FILES]

    def whole(*command: object) -> float:
        output.mkdir()
        seconds = timed(list(command))
        shutil.rmtree(output)
        return seconds

    def served(protocol: str, send_all: Callable[[str], None]) -> float:
        with serving(protocol, source, options) as server:
            started = time.perf_counter()
            send_all(server.address)
            return time.perf_counter() - started

    xberg, clients = (options.peer_python, PEER, "xberg-markdown"), CLIENTS_PER_WORKER * workers
    uploads = [(path.name, path.read_bytes()) for path in files]
    peer = whole(*xberg, source, output, workers)
    return [
        peer,
        peer / whole(*DOCPIPES, "run", source, output, "--format=markdown", "--no-ocr", "--workers", workers),
        peer / whole(sys.executable, "-c", _LIBRARY, source, workers, output),
        median(whole(*xberg, path, output, 1) / whole(*DOCPIPES, "parse", "--no-ocr", path) for path in cold),
        peer / served("http", partial(serve_http.send_all, uploads, clients, "/v1/parse?format=markdown")),
        peer / served("grpc", partial(serve_grpc.send_all, source, clients, "FetchAndParseBatch")),
    ]


if __name__ == "__main__":
    main()
