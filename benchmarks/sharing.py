"""One large document to Markdown, on one worker and on several: wall time, and the CPU time of each part.

The CPU times hold on a busy machine too. They give the bounds, since the supervisor's process works on one core, and
the document's own worker walks the whole container, or draws and lays out every page of a scan.
"""

import base64
import hashlib
import quopri
import random
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.generated import LARGE, write_pdf
from benchmarks.harness import MB, arguments, corpus_files, workspace
from docpipes import ParseOptions, Supervisor
from pipes_core.render import output_format

_MANY = 32
_MAILBOX_BYTES = 1000 * MB
_SCAN_PAGES, _SCAN_DOTS = 100, 200
_SEPARATOR = b"From a@example.org Wed Oct  1 09:30:00 2025\n"
_ATTACHED_ONE_IN = 10
_WORDS = "the crates from row went to cold store before rain came and we will weigh them on Monday if you agree"
_CASES = {
    "zip": "the corpus's files",
    "mbox": "plain notes of 70 paragraphs",
    "mail": "messages in text and HTML, a tenth of them with one of the corpus's files attached",
    "emls": "the corpus's own messages, which are short, over and over",
    "scan": "typed A4 pages in a PDF of pictures",
}


class Measured(NamedTuple):
    wall: float
    supervisor: float
    workers: float
    digest: str


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is mailboxes of 1 GB and a scan of 100 pages")
    parser.add_argument("--only", default="zip,mbox,mail,scan", help="; ".join(map(": ".join, _CASES.items())))
    parser.add_argument("--also", type=Path, action="append", default=[], help="a file of your own, read with OCR")
    parser.add_argument("--rounds", type=int, default=1, help="alternating; each figure is their median")
    given = parser.parse_args()
    for name in filter(None, given.only.split(",")):
        with workspace() as root:
            path = _written(root / f"large.{name}", given.corpus, given.scale)
            _compare(path, given.workers, "auto" if name == "scan" else "off", given.rounds)
    for path in given.also:
        _compare(path, given.workers, "auto", given.rounds)


def _compare(path: Path, workers: int, ocr: str, rounds: int) -> None:
    runs = [_measure(path, number, ocr) for number in (1, workers) * rounds]
    one, several = _median(runs[::2]), _median(runs[1::2])
    state = "the same" if len({run.digest for run in runs}) == 1 else "DIFFERENT"
    print(f"{path.name}, {path.stat().st_size / MB:.0f} MB: {one.wall / several.wall:.2f} times as fast, {state}")
    for number, found in ((1, one), (workers, several)):
        cpu = f"supervisor {found.supervisor:.2f} s, workers {found.workers:.2f} s"
        print(f"  on {number}: {found.wall:.1f} s; CPU: {cpu}")
    alone, in_all = max(one.workers, one.supervisor), several.workers + several.supervisor
    print(f"  bound on {workers} cores: {workers * alone / in_all:.2f} times by all CPU time")
    each = max(0.0, several.workers - one.workers) / (workers - 1)
    print(
        f"  bounds on {_MANY} workers: {alone / several.supervisor:.1f} times by the supervisor,",
        f"{alone / (one.workers / _MANY + each):.1f} by the {each:.2f} s that each further worker adds",
        flush=True,
    )


def _median(runs: list[Measured]) -> Measured:
    return Measured(*map(median, zip(*(run[:-1] for run in runs), strict=True)), runs[0].digest)


def _written(path: Path, corpus: Path, scale: float) -> Path:
    name = path.suffix[1:]
    if name == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for index, file in enumerate(corpus_files(corpus)):
                archive.write(file, f"{index}-{file.name}")
    elif name == "scan":
        _write_scan(path, max(2, round(_SCAN_PAGES * scale)))
    elif name == "mbox":
        LARGE[name].write(path, int(LARGE[name].count * scale))
    else:
        messages = {"mail": _made_messages, "emls": _corpus_messages}[name](corpus)
        with path.open("wb") as mailbox:
            while mailbox.tell() < scale * _MAILBOX_BYTES:
                mailbox.write(_SEPARATOR + next(messages).replace(b"\nFrom ", b"\n>From ") + b"\n\n")
    return path


def _write_scan(path: Path, pages: int) -> None:
    import pypdfium2

    write_pdf(typed := path.with_name("typed.pdf"), pages)
    for index, page in enumerate(pypdfium2.PdfDocument(typed)):
        picture = page.render(_SCAN_DOTS / 72, grayscale=True).to_pil()
        picture.save(path, "PDF", resolution=_SCAN_DOTS, append=index > 0)


def _corpus_messages(corpus: Path) -> Iterator[bytes]:
    messages = [file.read_bytes() for file in sorted(corpus.rglob("*.eml"))]
    while messages:
        yield from messages


def _made_messages(corpus: Path) -> Iterator[bytes]:
    """As a mail program sends them: relayed, with a quoted-printable body in two forms that quotes an earlier one."""
    chance, files, words = random.Random(0), corpus_files(corpus), _WORDS.split()

    def sentences() -> str:
        return " ".join(chance.choices(words, k=chance.randint(5, 80))).capitalize() + "."

    for number in count():
        new, quoted = ([sentences() for _ in range(chance.randint(1, most))] for most in (6, 12))
        text = "\n\n".join([*new, *(f"> {paragraph}" for paragraph in quoted)])
        html = "<html><body>{}<p><b>Ann Example</b><br>{}</p><blockquote>{}</blockquote></body></html>".format(
            "".join(f'<p style="margin:0"><span style="font-size:11pt">{paragraph}</span></p>' for paragraph in new),
            '<a href="https://example.org/">example.org</a>',
            "".join(f"<div>{paragraph}</div><div><br></div>" for paragraph in quoted),
        )
        body = _multipart("alternative", _text_part("plain", text), _text_part("html", html))
        if number % _ATTACHED_ONE_IN == 0:
            file = chance.choice(files)
            head = (
                "Content-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n"
                f'Content-Disposition: attachment; filename="{file.name}"\n\n'
            )
            body = _multipart("mixed", body, head.encode() + base64.encodebytes(file.read_bytes()))
        date = "Wed, 1 Oct 2025 09:30:00 +0200"
        relays = "".join(f"Received: from mx{n}.example.org by mx{n + 1}.example.org;\n\t{date}\n" for n in range(4))
        head = (
            f"{relays}From: Ann Example <ann@example.org>\nTo: Bo <bo@example.org>, Cy <cy@example.org>\nDate: {date}\n"
            f"Subject: Re: Row {number}\nMessage-ID: <{number}@example.org>\nMIME-Version: 1.0\n"
        )
        yield head.encode() + body


def _text_part(kind: str, text: str) -> bytes:
    head = f"Content-Type: text/{kind}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    return head.encode() + quopri.encodestring(text.encode())


def _multipart(kind: str, *parts: bytes) -> bytes:
    head, line = f"Content-Type: multipart/{kind}; boundary={kind}\n".encode(), f"\n--{kind}".encode()
    return head + b"".join(line + b"\n" + part for part in parts) + line + b"--\n"


def _measure(path: Path, workers: int, ocr: str) -> Measured:
    markdown = output_format("markdown")
    with Supervisor(workers=workers, ocr=ocr) as supervisor:
        for _ in range(3):  # the zygote imports every parser before its third fork
            supervisor.parse(b"Warm up.", options=ParseOptions(fresh_worker=True))
        digest, others = hashlib.sha256(), _children_seconds()
        started, own = time.perf_counter(), time.process_time()
        with supervisor.stream(path, options=ParseOptions(live=False, wanted=markdown.wanted)) as stream:
            for piece in markdown.encode(iter(stream)):
                digest.update(piece)
        wall, own = time.perf_counter() - started, time.process_time() - own
        time.sleep(0.5)  # for the workers that are being reaped
        return Measured(wall, own, _children_seconds() - others, digest.hexdigest())


def _children_seconds() -> float:
    """With those of the workers that the zygote has reaped."""
    seconds = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
    return seconds


if __name__ == "__main__":
    main()
