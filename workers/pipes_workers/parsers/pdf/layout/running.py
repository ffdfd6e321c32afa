"""Finds running heads, running feet and page numbers."""

import re

from pipes_workers.parsers.pdf.layout.page import BOLD, Page, Passage
from pipes_workers.parsers.pdf.layout.paragraphs import is_caption

MARGIN = 0.12  # of the page's height
_OUTER_MARGIN, _WIDEST_MARGIN = 0.085, 0.2
_LONGEST = 320  # characters
_REMEMBERED = 1000
_PAGE_NUMBER = re.compile(r"\W*(?:page\s*)?(?:\d{1,4}|[ivxlc]{1,6})(?:\s*(?:of|/)\s*\d+)?\W*", re.IGNORECASE)
_is_page_number = re.compile(r"\d{1,4}|[ivxlc]{2,6}|[IVXLC]{2,6}").fullmatch

Key = tuple[str, int]


def title_key(text: str) -> str:
    """The same title may differ in case, spacing and numbering."""
    return "".join([letter for letter in text if letter.isalnum() and not letter.isdecimal()]).casefold()


class RunningText:
    """Text in a margin is running if it is a page number, if it recurs in its place, or if it stands well apart."""

    def __init__(self) -> None:
        self._pages: dict[Key, set[int]] = {}
        """The first two pages that have each text."""

    def note(self, page: Page, body_size: float) -> list[tuple[Passage, Key]]:
        """Remember and return what stands in the page's margins."""
        _, top, _, bottom = page.bounds
        if len(self._pages) > _REMEMBERED:
            self._pages.clear()
        found = []
        for passage in page.passages:
            depth = min(passage.bottom - top, bottom - passage.top) / max(1.0, bottom - top)
            if depth > _WIDEST_MARGIN or passage.table or not passage.lines:
                continue
            first = passage.lines[0]
            is_plain = first.size <= 1.14 * body_size and not first.style & BOLD
            if depth > MARGIN and not (is_plain and len(passage.lines) == 1 and _is_outermost(passage, page)):
                continue
            text = passage.text()
            if len(text) <= _LONGEST:
                # Numbered headings that open successive pages differ in their digits only, as running heads do.
                key = title_key(text) if is_plain else text, int(passage.top - top + 2) // 4
                if len(pages := self._pages.setdefault(key, set())) < 2:
                    pages.add(page.number)
                found.append((passage, key))
        return found

    def mark(self, page: Page, candidates: list[tuple[Passage, Key]], body_size: float) -> bool:
        """Give them their roles, and say whether any is left that a later page may still show to be running."""
        _, top, _, bottom = page.bounds
        is_open = False
        passage: Passage
        for passage, key in candidates:
            first = passage.lines[0]
            is_high = passage.top < (top + bottom) / 2
            is_chapter_number = first.size > 1.3 * body_size and first.text.isdecimal()
            if passage.role or is_chapter_number:
                continue
            is_repeated = len(self._pages.get(key, ())) > 1
            if is_repeated or _is_number(passage) or _stands_apart(passage, page, is_high, body_size):
                passage.role = "header" if is_high else "footer"
            elif len(passage.lines) <= 3 and 0.5 * first.size < _clearance(passage, page, is_high) < 1e6:
                is_open = True
        return is_open


def _is_number(passage: Passage) -> bool:
    first = passage.lines[0]
    return len(passage.lines) == 1 and not first.is_in_figure and _PAGE_NUMBER.fullmatch(first.text) is not None


def _is_outermost(passage: Passage, page: Page) -> bool:
    return _clearance(passage, page, passage.top < (page.bounds[1] + page.bounds[3]) / 2) > passage.lines[0].size


def _stands_apart(passage: Passage, page: Page, is_high: bool, body_size: float) -> bool:
    """One line at the very edge, which is no title and no note."""
    _, top, _, bottom = page.bounds
    line = passage.lines[0]
    depth = (passage.bottom - top if is_high else bottom - passage.top) / (bottom - top)
    if len(passage.lines) > 1 or line.angle or is_caption(line.text) or line.text[-1] in ".:,;":
        return False
    clearance = _clearance(passage, page, is_high) / line.size
    if clearance > 1e6 or depth > MARGIN:
        return False
    words = line.read_words
    is_split = any([line.words[at].left - line.words[at - 1].right > 2 * line.size for at in range(1, len(words))])
    if is_split:
        return clearance > 0.7 and (depth < _OUTER_MARGIN or line.size <= 1.05 * body_size)
    is_small = line.size < 0.97 * body_size
    if is_small and len(words) > 1 and (_is_page_number(words[0].text) or _is_page_number(words[-1].text)):
        return clearance > (0.5 if depth < _OUTER_MARGIN else 1.5)
    is_modest = is_small or (line.size <= 1.02 * body_size and not (is_high or line.style & BOLD))
    return depth < _OUTER_MARGIN and clearance > 1.2 and is_modest


def _clearance(passage: Passage, page: Page, is_high: bool) -> float:
    """The distance to the rest of the page, or -1 if text of the page lies further out."""
    middle = (passage.top + passage.bottom) / 2
    least = 1e9
    for other in page.passages:
        if other.lines and not other.role and not other.top < middle < other.bottom:
            gap = other.top - passage.bottom if is_high else passage.top - other.bottom
            least = min(least, gap)
    return max(least, -1.0)
