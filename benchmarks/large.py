"""Very large files to Markdown with default settings, at a tenth of their size and whole: time and peak memory."""

from benchmarks.generated import LARGE
from benchmarks.harness import DOCPIPES, MB, arguments, footprint, workspace


def main() -> None:
    parser = arguments(__doc__, corpus=False)
    parser.add_argument("--only", default=",".join(LARGE))
    for name in parser.parse_args().only.split(","):
        write, whole, unit = LARGE[name]
        for count in (whole // 10, whole):
            with workspace() as root:
                write(path := root / f"large.{name}", count)
                found = footprint([*DOCPIPES, "run", path, root / "out", "--format", "markdown"])
                with (root / "out" / f"{path.name}.md").open("rb") as output:
                    ends = sum(line.count(b"end") for line in output)
                state = "whole" if ends == count else f"ONLY {ends:,}"
                size = path.stat().st_size / MB
                print(
                    f"{name:5}{count:>10,} {unit:11}{size:6.0f} MB {found.seconds:6.1f} s",
                    f"peak {found.largest / MB:4.0f} MB  {state}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
