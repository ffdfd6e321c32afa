"""A job over very many small files: the runner's memory, and a re-crawl with nothing changed beside `find`."""

from contextlib import nullcontext
from pathlib import Path

from benchmarks.folder import write_tiny_files
from benchmarks.harness import DOCPIPES, MB, arguments, footprint, timed, workspace


def main() -> None:
    parser = arguments(__doc__, corpus=False)
    parser.add_argument("--files", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the files and the first run for the next call")
    options = parser.parse_args()
    with nullcontext(options.keep) if options.keep else workspace() as root:
        command = [*DOCPIPES, "run", root / "in", root / "out", "--format", "text", "--workers", options.workers]
        if not (root / "in").exists():
            write_tiny_files(root / "in", options.files)
            first = footprint(command)
            peak = f"runner's peak {first.root / MB:.0f} MB"
            print(f"first run of {options.files:,} files: {first.seconds:.1f} s, {peak}", flush=True)
        find = min(timed(["find", root / "in", "-printf", r"%s %T@\n"]) for _ in range(2))
        again = footprint(command)
        print(
            f"re-crawl: {again.seconds:.1f} s, {again.seconds / find:.1f}x find's {find:.2f} s;",
            f"peak {again.root / MB:.0f} MB",
        )


if __name__ == "__main__":
    main()
