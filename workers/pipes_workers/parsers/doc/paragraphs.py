"""Reads a story's characters as paragraphs ([MS-DOC] 2.4.2). Control characters mark all that is not text."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from pipes_workers.parsers.doc import fields
from pipes_workers.parsers.doc.fonts import decoded
from pipes_workers.parsers.doc.formats import CharacterFormat, ParagraphFormat
from pipes_workers.parsers.doc.text import NOTE_MARK, PICTURE, SHAPE, DocText
from pipes_workers.shared.word.decoded import ParagraphBuilder, WordParagraph
from pipes_workers.shared.word.styles import in_link

_CELL_MARK, _PAGE_BREAK = "\x07", "\x0c"
_STANDS_FOR = {"\n": "\n", "\v": "\n", _PAGE_BREAK: "\n", "\x0e": "\n", "\x1e": "-"}


class StoredParagraph(Struct, gc=False):
    content: WordParagraph
    format: ParagraphFormat
    ends_cell: bool
    is_deleted: bool
    anchors: Sequence[int]
    """The positions of its pictures, shapes and objects."""


def is_plain_row(paragraphs: list[StoredParagraph]) -> bool:
    """Whether each of a row's cells is one paragraph of text alone, as most are. The last paragraph only ends it."""
    for paragraph in paragraphs:
        form = paragraph.format
        if not paragraph.ends_cell or form.table_depth != 1:
            return False
        if form.list_number or paragraph.anchors or paragraph.is_deleted:
            return False
    return len(paragraphs) > 1 and paragraphs[-1].format.ends_row and not paragraphs[-1].content.text


class Paragraphs:
    """An iterator that goes from one control character to the next."""

    def __init__(self, text: DocText, story: range) -> None:
        self._text = text
        self._characters = text.characters
        self._controls = text.controls
        self._position = story.start
        self._stop = min(story.stop, len(text.characters))
        self._run_ends, self._run_formats = text.runs.ends, text.runs.formats
        self._paragraph_ends, self._paragraph_formats = text.paragraph_runs.ends, text.paragraph_runs.formats
        self._run = bisect_right(self._run_ends, story.start)
        self._paragraph = bisect_right(self._paragraph_ends, story.start)
        self._builder = ParagraphBuilder()
        self._link: str | None = None
        self._outer_links: dict[int, str | None] = {}  # by the end of the field that has taken their place

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> StoredParagraph:
        if self._position < self._stop:
            at = self._next_control()
            paragraph = self._plain(at) or self._built(at)
            if paragraph:
                return paragraph
        raise StopIteration

    def _plain(self, at: int) -> StoredParagraph | None:
        """The paragraph that ends `at`, if it is one run without emphasis. Most are, and need no builder."""
        start = self._position
        if at == self._stop or self._characters[at] not in "\r\x07":
            return None
        own = self._character_format(start)
        if own.is_deleted or (
            at > start and (at >= self._run_ends[self._run] or self._link or own.styles or own.symbol)
        ):
            return None
        form = self._paragraph_format(at)
        if form.kind == "code":
            return None
        text = self._characters[start:at]
        if text and own.encoding:
            text = decoded(text, own.encoding)
        self._position = at + 1
        content = WordParagraph(text.strip(), (), form.kind, form.heading_level, "", form.list_level)
        return StoredParagraph(content, form, self._characters[at] == _CELL_MARK or form.ends_inner_cell, False, ())

    def _built(self, at: int) -> StoredParagraph | None:
        """Any paragraph, whose first control character is `at`. None if the story ends without one."""
        anchors: list[int] = []
        while True:
            self._add_text(at)
            if at == self._stop:
                break
            character, own, self._position = self._characters[at], self._character_format(at), at + 1
            if character in "\r\x07" or (character == _PAGE_BREAK and self._text.ends_paragraph(at)):
                form = self._paragraph_format(at)
                ends_cell = character == _CELL_MARK or form.ends_inner_cell
                if not own.is_deleted or ends_cell or form.ends_row:  # else the paragraph goes on in the next
                    return StoredParagraph(self._content(form), form, ends_cell, own.is_deleted, anchors)
            else:
                self._add_control(at, own, anchors)
            at = self._next_control()
        if not (self._builder or anchors):
            return None
        form = self._text.paragraph_runs.at(self._stop - 1)
        return StoredParagraph(self._content(form), form, False, False, anchors)

    def _add_text(self, stop: int) -> None:
        """Add the text before a control character, run by run."""
        while self._position < stop:
            own = self._character_format(self._position)
            start, self._position = self._position, min(self._run_ends[self._run], stop)
            if own.is_deleted:
                continue
            text = self._characters[start : self._position]
            if own.symbol:
                text = own.symbol * len(text)
            elif own.encoding:
                text = decoded(text, own.encoding)
            self._builder.add(text, in_link(own.styles) if self._link else own.styles, self._link)

    def _add_control(self, at: int, own: CharacterFormat, anchors: list[int]) -> None:
        text, character = self._text, self._characters[at]
        if character == fields.BEGIN and (field := text.fields.get(at)) and field.end < self._stop:
            self._position = field.separator + 1
            if text.runs.at(field.separator).is_object:
                anchors.append(field.separator)
            if not own.is_deleted and (address := text.open_field(self._builder, at, field, self._link)):
                self._outer_links[field.end], self._link = self._link, address
        elif character in (PICTURE, SHAPE):
            anchors.append(at)
        elif at in self._outer_links:
            self._link = self._outer_links.pop(at)
        elif not own.is_deleted and (shown := _STANDS_FOR.get(character) or text.note_marks.get(at)):
            self._builder.add(shown, () if character == NOTE_MARK else own.styles, self._link)

    def _content(self, form: ParagraphFormat) -> WordParagraph:
        content = self._builder.paragraph(form.kind, form.heading_level, "", form.list_level)
        if form.emphasis and content.spans:
            content.spans = tuple([span for span in content.spans if span.kind not in form.emphasis])
        return content

    def _next_control(self) -> int:
        """The position of the next control character, or else the story's end."""
        at = self._controls.find("\0", self._position, self._stop)
        return self._stop if at < 0 else at

    def _character_format(self, position: int) -> CharacterFormat:
        """Positions only grow, so the search goes on from the last run."""
        while self._run_ends[self._run] <= position:
            self._run += 1
        return self._run_formats[self._run]

    def _paragraph_format(self, position: int) -> ParagraphFormat:
        while self._paragraph_ends[self._paragraph] <= position:
            self._paragraph += 1
        return self._paragraph_formats[self._paragraph]
