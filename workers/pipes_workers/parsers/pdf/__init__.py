"""PDF, page by page through PDFium."""

from collections.abc import Iterator
from contextlib import closing

from pipes_core.model.blocks import Block, Image
from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Facts, Item
from pipes_core.source import Source
from pipes_workers.parsers.pdf.attachments import attachments
from pipes_workers.parsers.pdf.bookmarks import read_bookmarks
from pipes_workers.parsers.pdf.document import PdfFile, RefusedError
from pipes_workers.parsers.pdf.layout.flow import Flow
from pipes_workers.parsers.pdf.layout.running import title_key
from pipes_workers.parsers.pdf.metadata import add_document_xmp, read_facts
from pipes_workers.parsers.pdf.pages import PageReader
from pipes_workers.parsers.pdf.pdfium import lib
from pipes_workers.parsers.pdf.pictures import figure_files
from pipes_workers.parsers.pdf.scan import has_damaged_stream, is_cut_short
from pipes_workers.shared.pages import shared_pages

_DYNAMIC_XFA = 2  # FORMTYPE_XFA_FULL in fpdf_formfill.h
_BOOKMARKS_PER_BATCH = 1000


def parse(source: Source, context: Context) -> Iterator[Item]:
    with closing(open_document(source, context)) as document:
        yield from read_facts(document, context, with_xmp=document.is_small)
        bookmarks = read_bookmarks(document)
        depths = {key: bookmark.depth for bookmark in reversed(bookmarks) if (key := title_key(bookmark.text))}
        flow = Flow(depths)
        pages = PageReader(document, flow, context)
        figures: list[Image] = []
        for blocks in _pages(pages, flow, document, context):
            if context.will_unpack:
                figures += [block for block in blocks if type(block) is Image]
            yield blocks
        if lib.FPDF_GetFormType(document.handle) == _DYNAMIC_XFA:
            from pipes_workers.parsers.pdf.xfa import xfa_blocks  # it imports lxml

            with context.tolerating("XFA"):
                yield xfa_blocks(document, context)
        if len(flow.outline.met_bookmarks) < len(depths):  # otherwise the headings have said it all
            for start in range(0, len(bookmarks), _BOOKMARKS_PER_BATCH):
                yield [*bookmarks[start : start + _BOOKMARKS_PER_BATCH]]
        if has_damaged_stream(document, pages.fonts.programs, context):
            context.report(Reason.CORRUPT, "a compressed stream is damaged, so text may be missing")
        facts = _page_facts(pages, document, context)
        if not document.is_small:  # the first page did not wait for this
            add_document_xmp(facts, document, context)
        yield from facts
        yield from attachments(document, pages.attached_files, context)
        yield from figure_files(document, figures)


def _pages(pages: PageReader, flow: Flow, document: PdfFile, context: Context) -> Iterator[list[Block]]:
    try:
        for number in shared_pages(range(1, document.page_count + 1)):
            context.progress()
            with context.tolerating(f"page {number}"):
                yield pages.read(number)
    except Exception:  # a limit was reached, and what waits for the next page must still be sent
        yield flow.finish()
        raise
    yield flow.finish()


def open_document(source: Source, context: Context) -> PdfFile:
    try:
        document = PdfFile(source, context)
    except RefusedError:
        from pipes_workers.parsers.pdf.salvage import rebuilt

        return PdfFile(Source(rebuilt(source.read_all(), context)), context)
    if not lib.FPDF_DocumentHasValidCrossReferenceTable(document.handle) and is_cut_short(document):
        context.report(Reason.TRUNCATED, "the PDF is cut short")
    return document


def _page_facts(pages: PageReader, document: PdfFile, context: Context) -> Facts:
    facts = Facts()
    for number in range(1, max(pages.sizes, default=0) + 1):
        width, height = pages.sizes.get(number, (0.0, 0.0))
        facts.add("pdf:page_widths", width)
        facts.add("pdf:page_heights", height)
    for target in pages.bare_links:
        facts.add("pdf:links", target)
    for key, number in pages.ocr.facts():
        facts.add(key, number)
    pages.ocr.report(document.page_count)
    return facts
