"""The texts, tables, charts and pictures within any element."""

from collections.abc import Iterator
from itertools import groupby

from pipes_core.parsing import Context, Piece
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.iwork.blocks import ParagraphStyle, TextParagraphs, placed, with_prefix
from pipes_workers.parsers.iwork.package import IworkPackage
from pipes_workers.parsers.iwork.xml.elements import SF, SFA, ElementIndex
from pipes_workers.parsers.iwork.xml.tables import Tables
from pipes_workers.shared.xml import Element, integer, local_name

_NOT_CONTENT = {"stylesheet", "style", "geometry", "path", "wrap", "thumbnails", "guides", "footnotes", "filtered"}
_FOLLOWED = {"attachment-ref", "unfiltered-ref", "data-ref", "tabular-model-ref"}
_BREAKS = {"tab": "\t", "lnbr": "\n", "crbr": "\n", "br": "\n", "intratopicbr": "\n", "pgbr": "\n", "contbr": "\n"}
_PAGE_NUMBERS = {"page-number", "page-count", "toc-pagenum"}


class ContentReader:
    """Yields each element once, which also stops circular references."""

    def __init__(self, root: Element, package: IworkPackage, context: Context) -> None:
        self.index = ElementIndex(root)
        self._package, self._context = package, context
        self._tables = Tables(self.index, self.pieces, context)
        self._yielded: set[Element] = set()
        self._footnote_count = 0
        self._comments: dict[str, list[Element]] = {}
        for comment in root.iter(f"{SF}annotation"):
            self._comments.setdefault(comment.get(f"{SF}target", ""), []).append(comment)

    def pieces(self, element: Element) -> Iterator[Piece]:
        name = local_name(element)
        if name in _FOLLOWED:
            name = local_name(element := self.index.target(element))
        if name in _NOT_CONTENT or element in self._yielded:
            return
        self._yielded.add(element)
        self._context.progress()
        if name == "tabular-model":
            yield from self._tables.table(element)
        elif name == "chart-info":
            yield from self._tables.chart(element)
        elif name == "data":
            yield from self._package.media_file(element.get(f"{SF}path", ""))
        else:
            # A text comes before its attachments, so that each of those is given where it is anchored.
            for body in element.iterchildren(f"{SF}text-body"):
                self._yielded.add(body)
                yield from self._text(body, has_headings=element.get(f"{SF}kind") == "body")
            for child in element:
                is_comment = name in ("sticky-note", "annotation")
                yield from placed(self.pieces(child), role="comment") if is_comment else self.pieces(child)

    def footnotes(self, root: Element) -> Iterator[Piece]:
        """All notes are one text, in which each starts with its mark."""
        count = 0

        def note_number(paragraph: Element) -> int:
            nonlocal count
            count += paragraph.find(f".//{SF}footnote-mark") is not None
            return count

        for number, note in groupby(root.iterfind(f"{SF}text-storage/{SF}footnotes//{SF}p"), note_number):
            paragraphs = TextParagraphs()
            pieces = (piece for p in note for piece in self._paragraph(p, paragraphs, has_headings=False))
            yield from placed(with_prefix(f"[{number}]" if number else "", pieces), role="footnote")

    def _text(self, body: Element, *, has_headings: bool) -> Iterator[Piece]:
        paragraphs = TextParagraphs()
        for paragraph in body.iter(f"{SF}p"):
            yield from self._paragraph(paragraph, paragraphs, has_headings=has_headings)

    def _paragraph(self, paragraph: Element, paragraphs: TextParagraphs, *, has_headings: bool) -> Iterator[Piece]:
        if paragraph in self._yielded:
            return
        self._yielded.add(paragraph)
        following: list[Element] = []
        self._add_inline(paragraph, paragraphs, following, (), None)
        style = paragraph.get(f"{SF}style", "")
        labels, level = self.index.labels(style), max(integer(paragraph.get(f"{SF}list-level")), 0)
        label = labels[min(level, len(labels) - 1)] if labels else None
        depth = level - (level > 0 and bool(labels) and labels[0] is None)  # Keynote's bullets start at level 1
        restart = int(paragraph.get(f"{SF}restart-list") == "true")
        yield from paragraphs.take(
            ParagraphStyle(self.index.heading_level(style) if has_headings else 0, label, depth, restart)
        )
        for element in following:
            yield from self.pieces(element)

    def _add_inline(
        self,
        parent: Element,
        paragraphs: TextParagraphs,
        following: list[Element],
        styles: Styles,
        link: str | None,
    ) -> None:
        add = paragraphs.text.add
        add(parent.text or "", styles, link)
        for child in parent:
            name = local_name(child)
            if name in _BREAKS:
                add(_BREAKS[name], styles, link)
            elif name == "footnote":
                self._footnote_count += 1
                add(f"[{self._footnote_count}]")
            elif name in ("attachment", "attachment-ref"):
                following.append(child)
            elif name not in _PAGE_NUMBERS:
                following += self._comments.pop(child.get(f"{SFA}ID", "no ID"), ())
                inner = self.index.emphasis(child.get(f"{SF}style", "")) if name == "span" else styles
                self._add_inline(child, paragraphs, following, inner, child.get("href", link))
            add(child.tail or "", styles, link)
