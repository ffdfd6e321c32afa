"""The document's outline (ISO 32000-1, 12.3.3)."""

from pipes_core.model.blocks import MAX_LIST_DEPTH, ListItem
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.parsers.pdf.pdfium import lib, read_string


def read_bookmarks(document: PdfFile) -> list[ListItem]:
    bookmarks = []
    seen = set()
    waiting = [(lib.FPDFBookmark_GetFirstChild(document.handle, None), 0)]
    while waiting:
        bookmark, depth = waiting.pop()
        if bookmark and bookmark.value not in seen:
            seen.add(bookmark.value)
            if title := " ".join(read_string(lib.FPDFBookmark_GetTitle, bookmark).split()):
                bookmarks.append(ListItem(title, depth=min(depth, MAX_LIST_DEPTH)))
            waiting.append((lib.FPDFBookmark_GetNextSibling(document.handle, bookmark), depth))
            waiting.append((lib.FPDFBookmark_GetFirstChild(document.handle, bookmark), depth + 1))
    return bookmarks
