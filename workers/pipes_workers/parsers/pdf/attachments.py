"""Embedded files (ISO 32000-1, 7.11.4): the document's own, a portfolio's, and those pinned to pages."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial

from pipes_core.model.blocks import Box
from pipes_core.model.events import Metadata
from pipes_core.parsing import Context, Embedded
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.parsers.pdf.pdfium import Handle, lib, read_stream, read_string
from pipes_workers.parsers.pdf.scan import count_embedded_files

Pinned = dict[int, list[tuple[int, Box]]]
"""By page number, the index and the place of each annotation that has a file."""
Files = dict[str | None, list[Callable[[], bytes]]]


def attachments(document: PdfFile, pinned: Pinned, context: Context) -> Iterator[Embedded]:
    """PDFium lists only the usual places, and one variant of each file. If the PDF has more, pypdf finds them."""

    @cache
    def all_files() -> Files:
        from pipes_workers.parsers.pdf.salvage import embedded_files

        return embedded_files(document, context)

    def content(attachment: Handle, name: str | None) -> bytes:
        data = read_stream(lib.FPDFAttachment_GetFile, attachment)
        return all_files().get(name, [bytes])[0]() if data is None else data

    names = []
    for attachment, page, box in _listed(document, pinned):
        names.append(name := read_string(lib.FPDFAttachment_GetName, attachment) or None)
        description = read_string(lib.FPDFAttachment_GetDescription, attachment).strip()
        yield Embedded(
            partial(content, attachment, name),
            name,
            read_string(lib.FPDFAttachment_GetSubtype, attachment) or None,
            page=page,
            box=box,
            metadata=Metadata(description=description) if description else None,
        )
    if count_embedded_files(document) > len(names):
        delivered = Counter(names)
        with context.tolerating("embedded files"):
            for name, files in all_files().items():
                yield from (Embedded(file, name) for file in files[delivered[name] :])


def _listed(document: PdfFile, pinned: Pinned) -> Iterator[tuple[Handle, int | None, Box | None]]:
    """Each handle holds until the next is asked for."""
    for index in range(lib.FPDFDoc_GetAttachmentCount(document.handle)):
        if attachment := lib.FPDFDoc_GetAttachment(document.handle, index):
            yield attachment, None, None
    for number, files in pinned.items():
        with document.page(number - 1) as page:
            for index, box in files:
                annotation = lib.FPDFPage_GetAnnot(page, index)
                attachment = lib.FPDFAnnot_GetFileAttachment(annotation)
                lib.FPDFPage_CloseAnnot(annotation)
                if attachment:
                    yield attachment, number, box
