"""What the stories of one document share. Each part is read only once some text needs it."""

from collections import Counter
from functools import cached_property

from pipes_workers.parsers.docx.lists import Lists
from pipes_workers.parsers.docx.styles import StyleSheet
from pipes_workers.parsers.ooxml import Package
from pipes_workers.parsers.ooxml.trimming import SYMBOL_FONT, UNREAD_IN_WORD, UNREAD_IN_WORD_BUT_FONTS, Unread
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.word.marks import note_mark
from pipes_workers.shared.xml import Element

_SYMBOL_FONT = regex(SYMBOL_FONT.encode())


class DocxDocument:
    def __init__(self, package: Package, part: str) -> None:
        self.package = package
        self.part = part
        self.styles = StyleSheet(lambda: self._definitions("styles"))
        self.deleted_references: set[tuple[str, str]] = set()
        """The part and the id of each relationship that a deleted revision uses."""
        self.note_marks: dict[tuple[str, str | None], str] = {}
        self._note_counts: Counter[str] = Counter()

    @cached_property
    def lists(self) -> Lists:
        return Lists(self._definitions("numbering"))

    @cached_property
    def unread(self) -> Unread:
        """What to cut from each part."""
        for part in self.package.related(self.part, "styles"):
            with self.package.context.tolerating(part):
                if part in self.package and _SYMBOL_FONT.search(self.package.archive.read(part)):
                    return UNREAD_IN_WORD_BUT_FONTS
        return UNREAD_IN_WORD

    def note_mark(self, kind: str, identifier: str | None) -> str:
        """Notes are numbered in the order of their references."""
        if (kind, identifier) not in self.note_marks:
            self._note_counts[kind] += 1
            self.note_marks[kind, identifier] = note_mark(self._note_counts[kind], kind)
        return self.note_marks[kind, identifier]

    def _definitions(self, kind: str) -> Element | None:
        package = self.package
        for part in package.related(self.part, kind):
            with package.context.tolerating(part):
                return package.xml(part, self.unread)
        return None
