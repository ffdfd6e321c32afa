"""What the stories of one document share. Each part is read only once some text needs it."""

from collections import Counter
from functools import cached_property

from pipes_workers.parsers.docx.lists import Lists
from pipes_workers.parsers.docx.names import UNREAD
from pipes_workers.parsers.docx.styles import StyleSheet
from pipes_workers.readers.ooxml import Package
from pipes_workers.readers.word.notes import note_mark
from pipes_workers.readers.xml import Element


class WordDocument:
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
                return package.xml(part, UNREAD)
        return None
