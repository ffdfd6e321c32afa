"""Decides what each passage is. Pages are sent as they are read, so only the pages so far can inform that."""

import re

from pipes_core.model.blocks import MAX_HEADING_LEVEL
from pipes_workers.parsers.pdf.layout.lines import marker_of
from pipes_workers.parsers.pdf.layout.page import BOLD, ITALIC, LINKED, RAISED, UNDERLINED, Index, Page, Passage
from pipes_workers.parsers.pdf.layout.paragraphs import is_caption
from pipes_workers.parsers.pdf.layout.running import title_key
from pipes_workers.parsers.pdf.layout.typeface import Typeface

_SMALLER, _LARGER = 0.92, 1.14  # than the body text
_LONGEST_HEADING = 200
_COVER_LENGTH = 1000  # characters
_NOTE = re.compile(r"(?:\d{1,3}\.?|[*†‡]{1,3}) ?[^\W\d]\S*(?: \S+ \S|//)")
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[IVX]{1,4}(?=\.)|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.? +(?=[^\W\d])")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4}")
_USUAL_TITLE = re.compile(
    r"(?:table of )?contents|abstract|introduction|references|bibliography|acknowledge?ments?|conclusions?",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(?:\d\d? )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.?(?: \d\d?)?,? \d{4}", re.IGNORECASE
)
_SOURCE = re.compile(r"(?:sources?|notes?)\s?:", re.IGNORECASE)


def body_size_of(page: Page, typeface: Typeface) -> float:
    """A page of prose may be set larger than the tables or notes before it."""
    size = typeface.size
    for passage in page.passages:
        if len(passage.lines) > 3 and passage.lines[0].is_prose and not passage.table:
            size = max(size, passage.lines[0].size if len(passage.lines) > 4 or passage.lines[0].size < 13 else 0)
    return size


def mark_notes(page: Page, body_size: float) -> None:
    """Captions, and footnotes: small numbered text with none of the body beneath it."""
    _, top, _, bottom = page.bounds
    for passage in page.passages:
        if passage.role or passage.table or not passage.lines:
            continue
        first = passage.lines[0]
        if is_caption(first.text):
            passage.role = "caption"
        elif first.size < _SMALLER * body_size and passage.top > top + 0.4 * (bottom - top) and not first.is_in_figure:
            is_numbered = first.read_words[0].style & RAISED or _NOTE.match(first.text)
            if is_numbered and not any([_is_body_under(other, passage, body_size) for other in page.passages]):
                passage.role = "footnote"


def _is_body_under(other: Passage, note: Passage, body_size: float) -> bool:
    if other.top < note.bottom - 2 or other.left > note.right or other.right < note.left or other.role == "footer":
        return False
    return (
        not other.lines or bool(other.table) or (other.lines[0].size >= _SMALLER * body_size and len(other.lines) > 1)
    )


class Outline:
    def __init__(self, bookmark_depths: dict[str, int], typeface: Typeface) -> None:
        self.met_bookmarks: set[str] = set()
        self._bookmark_depths = bookmark_depths
        self._typeface = typeface
        self._open_headings: list[tuple[float, int]] = []

    def mark_headings(self, passages: list[Passage], number: Index, body_size: float) -> None:
        """`passages` are the page's body, in reading order."""
        passages = [passage for passage in passages if len(passage.lines) != 1 or len(passage.lines[0].text) > 1]
        found: dict[int, tuple[float, int | None]] = {}
        for index in range(len(passages)):
            passage = passages[index]
            if 0 < len(passage.lines) <= 4 and not (passage.role or passage.table or passage.is_code):
                following = passages[index + 1] if index + 1 < len(passages) else None
                if rank := self._rank(passage, passages[index - 1] if index else None, following, body_size):
                    found[index] = rank
        weights = {index: weight for index, (weight, _) in found.items()}
        for index, (weight, depth) in found.items():
            if depth is not None or _heads_something(index, weights, passages):
                passages[index].level = self._open(weight, depth)
        if number == 1 and self._typeface.length < _COVER_LENGTH and passages and passages[-1].level:
            del self._open_headings[1:]  # the lines of a cover are no sections

    def _rank(
        self, passage: Passage, before: Passage | None, following: Passage | None, body_size: float
    ) -> tuple[float, int | None] | None:
        """If it looks like a heading, its weight and the depth of its bookmark."""
        first, last = passage.lines[0], passage.lines[-1]
        is_bold = bool(first.style & last.style & BOLD) and not self._typeface.is_bold()
        is_large = first.size >= _LARGER * body_size
        if len(passage.lines) > 2 and not (is_large or is_bold):
            return None
        text = passage.text()
        if len(text) > _LONGEST_HEADING or first.angle:
            return None
        section = _section_number(text)
        depth = None
        is_upper = text.isupper()
        stands_out = is_large or is_bold or is_upper or section is not None
        if self._bookmark_depths and stands_out and (is_large or not text[-1].isdigit()):  # contents have page numbers
            depth = self._bookmark_depths.get(key := title_key(text))
            self.met_bookmarks.update(() if depth is None else (key,))
        if depth is None:
            scale = first.size / body_size
            is_usual = scale > 0.9 and (first.style & BOLD or is_upper) and _USUAL_TITLE.fullmatch(text)
            if not (
                is_usual
                or _stands_out(passage, text, scale, is_bold)
                or _is_set_apart(passage, text, scale, before, following)
            ):
                return None
            if not _reads_as_heading(passage, text, scale):
                return None
        # Of two headings of one size, the bold one, the one in capitals or the one with the shorter number is higher.
        weight = round(2 * first.size) / 2 if is_large else self._typeface.size + 0.1 * is_upper
        return weight + 0.2 * is_bold - (0.01 * section[1].count(".") if section else 0), depth

    def _open(self, weight: float, bookmark_depth: int | None) -> int:
        """A heading stands one level below the nearest heavier one before it."""
        headings = self._open_headings
        level = None
        while headings and headings[-1][0] <= weight:
            closed_weight, closed_level = headings.pop()
            level = closed_level if closed_weight == weight else None
        level = level or (headings[-1][1] + 1 if headings else 1)
        level = min(level if bookmark_depth is None else bookmark_depth + 1, MAX_HEADING_LEVEL)
        headings.append((weight, level))
        return level


def _section_number(text: str) -> re.Match[str] | None:
    return _SECTION_NUMBER.match(text) if text[0].isdecimal() or text.find(".", 0, 5) > 0 else None


def _stands_out(passage: Passage, text: str, scale: float, is_bold: bool) -> bool:
    """By its size or its weight. `scale` is its size over the body's."""
    if scale >= _LARGER:
        return not (text[-1] in ".,;" and len(text) > 60) and (scale > 1.3 or len(text) <= 120)
    is_marked = is_bold and scale > 0.93 and not (passage.breaks and len(passage.lines) > 2)
    is_numbered = scale > 0.75 and text.isupper() and bool(_section_number(text))
    is_phrase = text[-1] not in ",;" and (text[-1] != "." or (len(text) < 60 and text.istitle()))
    return (is_marked or is_numbered) and len(passage.lines) <= 2 and len(text) <= 120 and is_phrase


def _is_set_apart(passage: Passage, text: str, scale: float, before: Passage | None, following: Passage | None) -> bool:
    """A short line in the body's type, with space above it and prose below, needs one more sign."""
    line = passage.lines[0]
    if len(passage.lines) > 1 or scale < 0.95 or len(text) > 80 or text[-1] in ".,;:" or not following:
        return False
    if len(following.lines) < 2 or following.table or following.role or len(following.lines[0].text) < 35:
        return False
    if not 0 < following.top - passage.bottom < 2.5 * line.size or following.lines[0].text[0].islower():
        return False
    if before and 0 <= passage.top - before.bottom < 0.7 * line.size:
        return False
    section = _section_number(text)
    is_styled = line.style & ~following.lines[0].style & (ITALIC | UNDERLINED) and not line.style & LINKED
    return bool(is_styled or (section and section[1]) or text.isupper() or line.size > 1.06 * following.lines[0].size)


def _reads_as_heading(passage: Passage, text: str, scale: float) -> bool:
    """Text that stands out may also be a label, a formula or an entry of a list."""
    first = passage.lines[0]
    if (text[0].islower() and (scale < 1.5 or text[-1] == ".")) or (first.is_in_figure and scale < 1.8):
        return False
    if ((marker := marker_of(text)) and not marker["number"]) or (":" in text and _SOURCE.match(text)):
        return False
    if ("." in text and _CONTENTS_ENTRY.search(text)) or (scale < 1.8 and text[-1].isdigit() and _DATE.fullmatch(text)):
        return False
    last = passage.lines[0].words
    if len(last) > 1 and last[-1].text.isdecimal() and last[-1].left - last[-2].right > 2 * first.size:
        return False
    letters = 0
    for character in text:
        letters += character.isalpha()
    return letters > 1 and letters > 0.4 * len(text) and "=" not in text and "@" not in text and text[0] not in "*(["


def _heads_something(index: int, weights: dict[int, float], passages: list[Passage]) -> bool:
    """A line right above a heavier heading only introduces it, and several alike in a row are a list."""
    weight = weights[index]
    if weights.get(index + 1, 0) > weight + 0.5 and 0 < passages[index + 1].top - passages[index].top < 5 * weight:
        return False
    alike = [weights.get(index + step) == weight for step in (-2, -1, 1, 2)]
    return not ((alike[1] and (alike[0] or alike[2])) or (alike[2] and alike[3]))
