"""Has OCR read what a page shows and does not hold, and merges that with the typed text."""

from collections.abc import Iterator

from pipes_core.model.status import Reason
from pipes_core.ocr import OcrUnavailableError
from pipes_core.parsing import Context
from pipes_workers.ocr.engines import ILLEGIBLE, why_no_ocr
from pipes_workers.parsers.pdf.content.unmapped import Lost
from pipes_workers.parsers.pdf.doubts import WHOLE_PAGE, Area, doubtful_areas, size_of
from pipes_workers.parsers.pdf.layout.page import Content, Drawing
from pipes_workers.parsers.pdf.pdfium import Handle
from pipes_workers.parsers.pdf.unread import Spotter, hidden, own_resolution, picture_of, without_words

_LOWEST, _USUAL, _HIGHEST = 150, 220, 300  # dots an inch
_MOST_PIXELS = 12_000_000  # but for a picture that has more: a phone's scan may claim to be a yard high
_NO_FONT = "its font is not in the file, so OCR cannot read it either; save the PDF again with its fonts embedded"


class PageOcr:
    """One for each document."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._spotter = Spotter()
        self._read: dict[int, None] = {}
        self._unread: dict[int, None] = {}
        self._why_unread = ILLEGIBLE

    def completed(self, page: Handle, number: int, content: Content, lost: Lost) -> Content:
        with hidden(lost.misdrawn):
            content = self._with_areas(page, number, content, lost.is_for_ocr)
        if lost.misdrawn:
            self._leave_unread(number, _NO_FONT, is_loss=self._context.settings.ocr != "off")
        return content

    def facts(self) -> Iterator[tuple[str, int]]:
        yield from (("pdf:ocr_pages", number) for number in self._read)
        yield from (("pdf:pages_without_text", number) for number in self._unread)

    def report(self, page_count: int) -> None:
        if self._unread:
            message = f"{len(self._unread)} of {page_count} pages may show text that was not read: {self._why_unread}"
            self._context.report(Reason.NEEDS_OCR, message)

    def _with_areas(self, page: Handle, number: int, content: Content, has_unmapped_text: bool) -> Content:
        mode = self._context.settings.ocr
        with_text = has_unmapped_text or (mode == "force" and bool(content.words))
        for area in [Area(content.bounds, True)] if with_text else doubtful_areas(page, content):
            why = why_no_ocr(self._context)
            is_seen = with_text or (mode != "off" and self._spotter.shows_text(page, content, area))
            try:
                if why and (is_seen or area.is_page or mode == "off"):
                    self._leave_unread(number, why, is_loss=is_seen and mode != "off")
                elif is_seen or (mode == "force" and not why):
                    content = self._with_area(page, number, content, area, with_text)
            except OcrUnavailableError as error:
                self._leave_unread(number, str(error), is_loss=True)
        return content

    def _leave_unread(self, number: int, why: str, is_loss: bool) -> None:
        self._unread[number] = None
        self._why_unread = why
        self._context.lacks_pages |= is_loss

    def _with_area(self, page: Handle, number: int, content: Content, area: Area, with_text: bool) -> Content:
        self._context.begin_ocr()  # first, since a job may put this document off
        from pipes_workers.ocr.reading import read_raster  # these load Pillow
        from pipes_workers.parsers.pdf.scanned import add_scan, add_typed, drop_repeats, scanned_page

        is_whole = size_of(area.box) > WHOLE_PAGE * size_of(content.bounds)
        box = content.bounds if is_whole else area.box
        own = own_resolution(page, content) if is_whole and not with_text else None
        most = max(min(own or 0, _HIGHEST), 72 * (_MOST_PIXELS / size_of(box)) ** 0.5)
        raster = picture_of(page, content, box, min(max(own or _USUAL, _LOWEST), _HIGHEST, most), with_text)
        is_forced = self._context.settings.ocr == "force"
        scan = read_raster(
            without_words(raster, content, box) if with_text and not is_forced else raster, self._context
        )
        if is_forced and with_text and not scan.lines:
            return content  # its own text is better than none
        if scan.is_illegible or (with_text and not scan.lines):
            self._leave_unread(number, ILLEGIBLE, is_loss=is_whole and scan.is_illegible)
        if not scan.lines:
            return content
        points = (size_of(box) / (raster.width * raster.height)) ** 0.5
        if is_forced and with_text:
            content = Content([], Drawing(), content.bounds, content.to_shown)
        if is_whole and sum(len(line.words) for line in scan.lines) > len(content.words):
            typed, content = content, scanned_page(scan, points / scan.scale, points)
            add_typed(content, typed)
        else:
            add_scan(content, scan, box, points)
        drop_repeats(content)
        if any(word.confidence for word in content.words):
            self._read[number] = None
        return content
