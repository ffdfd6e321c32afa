"""A folder to Markdown beside xberg, whole process, with OCR off. A ratio above 1 means that we are faster."""

import shutil
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.harness import DOCPIPES, MB, PEER, arguments, copy_files, corpus_files, footprint, timed, workspace


def main() -> None:
    parser = arguments(__doc__, peer=True)
    parser.add_argument("--peers", default="xberg-markdown", help="of xberg-markdown, xberg and xberg-pdfium")
    parser.add_argument("--tiny", type=int, metavar="N", help="race on N tiny text files in place of the corpus")
    parser.add_argument("--memory", action="store_true", help="give each process tree's peak PSS in place of times")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with workspace() as root:
        if options.tiny:
            write_tiny_files(root / "in", options.tiny)
        else:
            copy_files(corpus_files(options.corpus), root / "in", 3)
        print(race(root, options))


def write_tiny_files(folder: Path, count: int) -> None:
    for n in range(count):
        if n % 1000 == 0:
            (current := folder / str(n // 1000)).mkdir(parents=True)
        (current / f"{n}.txt").write_text(f"Note {n}: the crates from row {n % 97} are in the cold store.\n")


def race(root: Path, options) -> str:
    source, output = root / "in", root / "out"
    commands = {
        "docpipes": [*DOCPIPES, "run", source, output, "--format=markdown", "--no-ocr", "--workers", options.workers]
    }
    commands |= {
        peer: [options.peer_python, PEER, peer, source, output, options.workers] for peer in options.peers.split(",")
    }
    figures = defaultdict(list)
    for _ in range(options.rounds):
        for name, command in commands.items():
            figures[name].append(footprint(command, with_tree=True).tree / MB if options.memory else timed(command))
            shutil.rmtree(output)
    medians = {name: median(values) for name, values in figures.items()}
    unit = "MB" if options.memory else "s"
    return "   ".join(
        f"{name} {value:.2f} {unit} ({value / medians['docpipes']:.2f}x)" for name, value in medians.items()
    )


if __name__ == "__main__":
    main()
