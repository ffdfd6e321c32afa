"""Takes each page from PDFium to blocks."""

from contextlib import closing
from functools import partial

from pipes_core.model.blocks import Block
from pipes_core.parsing import Context
from pipes_workers.parsers.pdf.annotations import read_annotations
from pipes_workers.parsers.pdf.attachments import Pinned
from pipes_workers.parsers.pdf.content.fonts import Fonts
from pipes_workers.parsers.pdf.content.reader import read_content
from pipes_workers.parsers.pdf.content.spacing import link
from pipes_workers.parsers.pdf.content.tags import TaggedTables
from pipes_workers.parsers.pdf.content.textpage import TextPage
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.parsers.pdf.layout.flow import Flow
from pipes_workers.parsers.pdf.layout.page import moved
from pipes_workers.parsers.pdf.ocr import PageOcr
from pipes_workers.parsers.pdf.pdfium import lib, read_string

_MOST_LINK_TESTS = 4_000_000


class PageReader:
    def __init__(self, document: PdfFile, flow: Flow, context: Context) -> None:
        self.ocr = PageOcr(context)
        self.bare_links: dict[str, None] = {}
        """The targets of links that cover no text."""
        self.attached_files: Pinned = {}
        self.sizes: dict[int, tuple[float, float]] = {}
        self.fonts = Fonts()
        self._document = document
        self._flow = flow
        self._tagged = TaggedTables()
        self._known_fields: set[str] = set()
        # groff parts some words only by spacing a pair of letters, which PDFium takes for no space.
        self._hides_spaces = read_string(lib.FPDF_GetMetaText, document.handle, b"Creator").startswith("groff")

    def read(self, number: int) -> list[Block]:
        """The blocks that this page completes."""
        with self._document.page(number - 1) as page, closing(TextPage(page)) as text:
            annotations = read_annotations(self._document, page, number, text.own_to_shown, self._known_fields)
            self.sizes[number] = text.size
            if annotations.files:
                self.attached_files[number] = annotations.files
            content, lost = read_content(text, self.fonts, self._hides_spaces)
            can_link = len(annotations.links) * (len(content.words) + len(annotations.links)) <= _MOST_LINK_TESTS
            for area, target in annotations.links:
                if not (can_link and link(content.words, moved(area, text.to_frame), target, text)):
                    self.bare_links[target] = None
            if self._document.is_tagged:
                content.declared_tables = partial(self._tagged.find, text)
            content = self.ocr.completed(page, number, content, lost)
            return self._flow.add(content, number, annotations.blocks)
