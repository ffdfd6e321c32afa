"""Reads a text: one string, and tables that say which styles and attachments start at which character."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise

from pipes_core.model.blocks import Paragraph
from pipes_core.parsing import Piece
from pipes_workers.parsers.iwork.blocks import ParagraphStyle, TextParagraphs, placed, with_prefix
from pipes_workers.parsers.iwork.iwa.objects import Objects
from pipes_workers.parsers.iwork.iwa.protobuf import Message
from pipes_workers.parsers.iwork.iwa.schema import BASE, Comment, Kind, Text
from pipes_workers.parsers.iwork.iwa.styles import TextStyles
from pipes_workers.shared.patterns import regex

# Sections, pages and columns end with controls of their own.
_PARAGRAPH = regex("[^\n\r\x04\x05\x0c\u2029]+")
_BEYOND_16_BITS = regex("[\U00010000-\U0010ffff]")
_SHOWN = dict.fromkeys([*range(9), *range(14, 32), 0xFFFC]) | {0x2028: "\n", 0x0B: "\n"}


class _Runs:
    """One table of a text: a value for each position at which it changes."""

    def __init__(self, storage: Message, field: int, *, has_numbers: bool = False, fills_gaps: bool = False) -> None:
        self.changes: dict[int, int] = {}
        for entry in storage.message(field).messages(Text.ENTRIES):
            value = entry.number(Text.VALUE) if has_numbers else entry.reference(Text.VALUE)
            if value or not fills_gaps:
                self.changes[entry.number(Text.START)] = value
        self._starts = sorted(self.changes)

    def at(self, position: int) -> int:
        index = bisect_right(self._starts, position)
        return self.changes[self._starts[index - 1]] if index else 0


class Texts:
    """Each text and each comment is given once, however many objects refer to it."""

    def __init__(self, objects: Objects, drawable: Callable[[int], Iterator[Piece]]) -> None:
        self._objects = objects
        self._drawable = drawable
        self._styles = TextStyles(objects)
        self._footnote_count = 0

    def pieces(self, identifier: int, *, has_headings: bool = False) -> Iterator[Piece]:
        if not self._objects.was_read(identifier):
            with self._objects.context.tolerating("a text"):
                yield from self.read(self._objects[identifier], has_headings=has_headings)

    def comments(self, identifier: int) -> Iterator[Piece]:
        """A comment, and the replies to it."""
        waiting = [identifier]
        while waiting:
            if not self._objects.was_read(identifier := waiting.pop()):
                comment = self._objects[identifier]
                author = self._objects[comment.reference(Comment.AUTHOR)].text(Comment.AUTHOR_NAME)
                if text := comment.text(Comment.TEXT).strip():
                    yield Paragraph(f"{author}: {text}" if author else text, role="comment")
                waiting += reversed(comment.references(Comment.REPLIES))

    def read(self, storage: Message, *, has_headings: bool) -> Iterator[Piece]:
        text = _BEYOND_16_BITS.sub(lambda found: _surrogates(found[0]), "".join(storage.texts(Text.STRING)))
        paragraph_styles = _Runs(storage, Text.PARAGRAPH_STYLES, fills_gaps=True)
        list_styles = _Runs(storage, Text.LIST_STYLES, fills_gaps=True)
        depths, restarts = (_Runs(storage, field, has_numbers=True) for field in (Text.DEPTHS, Text.RESTARTS))
        inline = (Text.CHARACTER_STYLES, Text.FIELDS, Text.DELETIONS, Text.RUBY, Text.ATTACHMENTS, Text.FOOTNOTES)
        runs = {field: _Runs(storage, field) for field in inline}
        highlights = _highlights(storage)
        # An attachment or a note takes one character.
        points = [*runs[Text.ATTACHMENTS].changes, *runs[Text.FOOTNOTES].changes]
        edges = sorted({point + 1 for point in points}.union(*(table.changes for table in runs.values())))
        builder = TextParagraphs()
        for found in _PARAGRAPH.finditer(text):
            self._objects.context.progress()
            start, end = found.span()
            after: list[Iterator[Piece]] = []
            for first, last in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]):
                if not runs[Text.DELETIONS].at(first):
                    self._add_run(text[first:last], first, runs, builder, after)
            labels, depth = self._styles.labels(list_styles.at(start)), depths.at(start)
            level = self._styles.heading_level(paragraph_styles.at(start)) if has_headings else 0
            label = labels[min(depth, len(labels) - 1)] if labels else None
            yield from builder.take(ParagraphStyle(level, label, depth, restarts.changes.get(start, 0)))
            for pieces in after:
                yield from pieces
            while highlights and highlights[-1][0] <= end:
                yield from self._highlighted(highlights.pop()[1])
        for _, highlight in reversed(highlights):
            yield from self._highlighted(highlight)

    def _add_run(
        self, units: str, start: int, runs: dict[int, _Runs], builder: TextParagraphs, after: list[Iterator[Piece]]
    ) -> None:
        objects = self._objects
        text = units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").translate(_SHOWN)
        field = runs[Text.FIELDS].at(start)
        link = objects[field].text(Text.ADDRESS) if objects.kind(field) == Kind.LINK else None
        builder.text.add(text, self._styles.emphasis(runs[Text.CHARACTER_STYLES].at(start)), link or None)
        if (ruby := runs[Text.RUBY].at(start)) and runs[Text.RUBY].at(start + len(units)) != ruby:
            builder.text.add(f"({objects[ruby].text(Text.RUBY_TEXT)})")
        if note_identifier := runs[Text.FOOTNOTES].changes.get(start):
            note = objects[note_identifier]
            self._footnote_count += not note.text(Text.FOOTNOTE_MARK)
            mark = f"[{note.text(Text.FOOTNOTE_MARK) or self._footnote_count}]"
            builder.text.add(mark)
            after.append(placed(with_prefix(mark, self.pieces(note.reference(Text.FOOTNOTE_TEXT))), role="footnote"))
        if identifier := runs[Text.ATTACHMENTS].changes.get(start):
            kind, attachment = objects.kind(identifier), objects[identifier]
            if kind in (Kind.ATTACHED_DRAWABLE, Kind.ATTACHED_CONTENTS):
                holder = attachment.message(BASE) if kind == Kind.ATTACHED_CONTENTS else attachment
                after.append(self._drawable(holder.reference(Text.ATTACHED)))

    def _highlighted(self, identifier: int) -> Iterator[Piece]:
        return self.comments(self._objects[identifier].reference(Text.HIGHLIGHT_COMMENT))


def sections(storage: Message) -> list[int]:
    return list(_Runs(storage, Text.SECTIONS).changes.values())


def _highlights(storage: Message) -> list[tuple[int, int]]:
    """Where each starts, and its identifier. The last comes first."""
    found = list(_Runs(storage, Text.HIGHLIGHTS).changes.items())
    for entry in storage.message(Text.OVERLAPPING_HIGHLIGHTS).messages(Text.ENTRIES):
        found.append((entry.message(Text.START).number(Text.START), entry.reference(Text.VALUE)))
    return sorted(found, reverse=True)


def _surrogates(character: str) -> str:
    """Positions count UTF-16 units."""
    high, low = divmod(ord(character) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
