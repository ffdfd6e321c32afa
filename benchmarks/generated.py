"""Large inputs, written at a given scale without being held in memory."""

import io
import zipfile
import zlib
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

SENTENCE = "The crates from row {} went to the cold store before the rain came."
SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


class Large(NamedTuple):
    write: Callable[[Path, int], None]
    count: int
    unit: str


def write_csv(path: Path, rows: int) -> None:
    with path.open("w") as file:
        file.writelines(
            f'{n},{n * 0.37:.2f},2025-09-{n % 28 + 1:02},"{SENTENCE.format(n)}",end{n}\n' for n in range(rows)
        )


def write_text(path: Path, paragraphs: int) -> None:
    with path.open("w") as file:
        file.writelines(f"{SENTENCE.format(n)}\n" * 5 + f"end{n}\n\n" for n in range(paragraphs))


def write_html(path: Path, paragraphs: int) -> None:
    with path.open("w") as file:
        file.write("<!doctype html><title>Rows</title>")
        file.writelines(f'<p>{SENTENCE.format(n)} <a href="/{n}">end{n}</a></p>' for n in range(paragraphs))


def write_rtf(path: Path, paragraphs: int) -> None:
    body = (f"{SENTENCE.format(n)} {{\\b end{n}}}\\par\n" for n in range(paragraphs))
    with path.open("w") as file:
        file.writelines(chain(["{\\rtf1 "], body, ["}"]))


def write_mbox(path: Path, messages: int) -> None:
    with path.open("w") as file:
        for n in range(messages):
            file.write(f"From a@example.org Wed Oct  1 09:30:00 2025\nFrom: a@example.org\nSubject: Note {n}\n\n")
            file.write(f"{SENTENCE.format(n)}\n{SENTENCE.format(n + 1)}\n\n" * 70 + f"end{n}\n\n")


def write_xlsx(path: Path, rows: int) -> None:
    def row(n: int) -> str:
        cells = (
            f'<c r="A{n + 1}"><v>{n}</v></c><c r="B{n + 1}"><v>{n * 0.37}</v></c><c r="C{n + 1}" t="s"><v>{n}</v></c>'
        )
        return f'<row r="{n + 1}">{cells}</row>'

    strings = (f"<si><t>{SENTENCE.format(n)} end{n}</t></si>" for n in range(rows))
    sheets = '<sheets><sheet name="Rows" sheetId="1" r:id="worksheet"/></sheets>'
    _package(
        path,
        {
            "xl/workbook.xml": (f'<workbook xmlns="{SHEET}" xmlns:r="{RELATION}">', [sheets], "</workbook>"),
            "_rels/.rels": _relationships(officeDocument="xl/workbook.xml"),
            "xl/_rels/workbook.xml.rels": _relationships(
                worksheet="worksheets/sheet1.xml", sharedStrings="sharedStrings.xml"
            ),
            "xl/sharedStrings.xml": (f'<sst xmlns="{SHEET}">', strings, "</sst>"),
            "xl/worksheets/sheet1.xml": (
                f'<worksheet xmlns="{SHEET}"><sheetData>',
                map(row, range(rows)),
                "</sheetData></worksheet>",
            ),
        },
    )


def write_docx(path: Path, paragraphs: int) -> None:
    body = (f"<w:p><w:r><w:t>{SENTENCE.format(n)} end{n}</w:t></w:r></w:p>" for n in range(paragraphs))
    _package(path, {"word/document.xml": (f'<w:document xmlns:w="{WORD}"><w:body>', body, "</w:body></w:document>")})


def write_odt(path: Path, paragraphs: int) -> None:
    start = f'<office:document-content xmlns:office="{ODF}:office:1.0" xmlns:text="{ODF}:text:1.0">'
    body = (f"<text:p>{SENTENCE.format(n)} end{n}</text:p>" for n in range(paragraphs))
    content = (f"{start}<office:body><office:text>", body, "</office:text></office:body></office:document-content>")
    _package(path, {"mimetype": ("application/vnd.oasis.opendocument.text", [], ""), "content.xml": content})


def write_pdf(path: Path, pages: int) -> None:
    def objects():
        yield b"<</Type/Catalog/Pages 2 0 R>>"
        yield b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, b" ".join(b"%d 0 R" % (4 + 2 * n) for n in range(pages)))
        yield b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
        for n in range(pages):
            lines = [*(SENTENCE.format(n * 45 + line) for line in range(45)), f"end{n}"]
            text = zlib.compress(
                f"BT/F 11 Tf 14 TL 72 760 Td {' '.join(f'({line})Tj T*' for line in lines)} ET".encode()
            )
            yield (
                b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
                % (5 + 2 * n)
            )
            yield b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(text), text)

    with path.open("wb") as file:
        file.write(b"%PDF-1.4\n")
        table = [b"0000000000 65535 f \n"]
        for number, body in enumerate(objects(), 1):
            table.append(b"%010d 00000 n \n" % file.tell())
            file.write(b"%d 0 obj\n%s\nendobj\n" % (number, body))
        trailer = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (len(table), file.tell())
        file.write(b"xref\n0 %d\n%s%s" % (len(table), b"".join(table), trailer))


def _relationships(**targets: str) -> tuple:
    lines = [f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{part}"/>' for kind, part in targets.items()]
    return f'<Relationships xmlns="{PACKAGE}/relationships">', lines, "</Relationships>"


def _package(path: Path, parts: dict) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, (start, pieces, end) in parts.items():
            with io.TextIOWrapper(archive.open(name, "w"), "utf-8") as part:
                part.writelines(chain([start], pieces, [end]))


LARGE = {
    "xlsx": Large(write_xlsx, 1_000_000, "rows"),
    "csv": Large(write_csv, 8_800_000, "rows"),
    "mbox": Large(write_mbox, 102_000, "messages"),
    "pdf": Large(write_pdf, 5_000, "pages"),
    "docx": Large(write_docx, 500_000, "paragraphs"),
    "odt": Large(write_odt, 500_000, "paragraphs"),
    "rtf": Large(write_rtf, 500_000, "paragraphs"),
    "html": Large(write_html, 500_000, "paragraphs"),
    "txt": Large(write_text, 1_000_000, "paragraphs"),
}
