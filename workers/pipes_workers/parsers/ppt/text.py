"""The text of one shape ([MS-PPT] 2.9.76), as paragraphs with their links, emphasis and list markers."""

from collections.abc import Mapping

from pipes_core.model.blocks import Span
from pipes_core.parsing import TextBuilder
from pipes_workers.containers.ole.escher import Record
from pipes_workers.containers.ole.utf16 import positioned_text
from pipes_workers.parsers.ppt import records as kinds
from pipes_workers.parsers.ppt.deck import Deck
from pipes_workers.parsers.ppt.styles import NUMBERING_CYCLE, CharacterRun, numberings, text_runs
from pipes_workers.shared.text.numbering import Level, ListCounter
from pipes_workers.shared.text.symbol_fonts import symbol_text

# 2.13.33: TextTypeEnum.
TITLE, BODY, NOTES, OTHER, CENTER_BODY, CENTER_TITLE, HALF_BODY, QUARTER_BODY = 0, 1, 2, 4, 5, 6, 7, 8

_FIELDS = frozenset({
    kinds.SLIDE_NUMBER_FIELD, kinds.DATE_FIELD, kinds.GENERIC_DATE_FIELD, kinds.RTF_DATE_FIELD, kinds.HEADER_FIELD,
    kinds.FOOTER_FIELD,
})  # fmt: skip
_FIELD = "*"  # 2.9.47: stands in the text where a field does
_BULLET = Level()

Line = tuple[str, tuple[Span, ...], int, str | None]
"""A paragraph's text, spans, depth and marker. The marker is None for a bullet, and "" outside a list."""


class ShapeText:
    """A TextHeaderAtom and the records that follow it."""

    def __init__(self, records: list[Record], deck: Deck, style_9: Record | None) -> None:
        self.kind = OTHER
        self._characters = ""
        self._style = b""
        self._style_9 = style_9
        self._symbol_fonts = deck.symbol_fonts
        self._fields: dict[int, int] = {}
        self._links: list[tuple[int, int, str]] = []
        self._read(records, deck.links)

    def _read(self, records: list[Record], links: Mapping[int, str]) -> None:
        target = None
        for record in records:
            kind = record.kind
            if kind == kinds.TEXT_HEADER:
                self.kind = record.number()
            elif kind == kinds.TEXT_BYTES:
                self._characters = record.body.decode("latin-1")
            elif kind == kinds.TEXT_CHARS:
                self._characters = positioned_text(record.body)
            elif kind == kinds.TEXT_STYLE:
                self._style = record.body
            elif kind == kinds.ACTION:
                target = link_target(record, links)
            elif kind == kinds.ACTION_RANGE and target:
                self._links.append((record.number(), record.number(4), target))
            elif kind in _FIELDS:
                self._fields[record.number()] = kind

    @property
    def is_shown(self) -> bool:
        """False for no text, or a bare slide number, which every block already has."""
        return bool(self._characters) and (self._characters != _FIELD or self._fields != {0: kinds.SLIDE_NUMBER_FIELD})

    def lines(self, bullets: Mapping[int, bool], fields: Mapping[int, str], link: str | None = None) -> list[Line]:
        """`bullets` is what the master gives each depth, `fields` what each type of field shows, `link` the shape's."""
        text = self._characters.replace("\v", "\n")
        paragraphs, characters = text_runs(self._style, len(text))
        styles, is_uniform, has_symbols = characters[0].styles, not (link or self._links or self._fields), False
        for run in characters[:-1]:
            is_uniform = is_uniform and run.styles == styles
            has_symbols = has_symbols or run.font in self._symbol_fonts or run.symbol_font in self._symbol_fonts
        if has_symbols:
            text = self._with_symbols(text, characters)
        built = None if is_uniform else self._with_spans(text, characters, fields, link)
        numbers = _ListNumbers(levels) if self._style_9 and any(levels := numberings(self._style_9)) else None
        lines = []
        start = paragraph = character = 0
        for index, raw in enumerate(text.split("\r")):
            if built:
                shown, spans = built[index]
            else:
                shown = raw.replace("\0", "").strip()
                spans = tuple([Span(0, len(shown), kind) for kind in styles]) if styles else ()
            if shown:
                while paragraphs[paragraph].end <= start:
                    paragraph += 1
                depth, has_bullet = paragraphs[paragraph].depth, paragraphs[paragraph].has_bullet
                marker = None if (bullets.get(depth) if has_bullet is None else has_bullet) else ""
                if numbers:
                    while characters[character].end <= start:
                        character += 1
                    marker = numbers.next(depth, characters[character].numbering if marker is None else None)
                lines.append((shown, spans, depth, marker))
            start += len(raw) + 1
        return lines

    def _with_symbols(self, text: str, runs: list[CharacterRun]) -> str:
        fonts, pieces, start = self._symbol_fonts, [], 0
        for run in runs:
            piece = symbol_text(text[start : run.end], fonts.get(run.symbol_font), private_only=True)
            pieces.append(piece if start in self._fields else symbol_text(piece, fonts.get(run.font)))
            start = run.end
        return "".join(pieces)

    def _with_spans(
        self, text: str, runs: list[CharacterRun], fields: Mapping[int, str], shape_link: str | None
    ) -> list[tuple[str, tuple[Span, ...]]]:
        """Each paragraph's text and spans, from the stretches within which nothing changes."""
        cuts = {run.end for run in runs}
        for at in self._fields:
            cuts.update((at, at + 1))
        for first, last, _ in self._links:
            cuts.update((first, last))
        links = sorted(self._links, reverse=True)
        builder, built, start, index = TextBuilder(), [], 0, 0
        for end in [*sorted([cut for cut in cuts if 0 < cut < len(text)]), len(text)]:
            while runs[index].end <= start:
                index += 1
            while links and links[-1][1] <= start:
                links.pop()
            link = links[-1][2] if links and links[-1][0] <= start else shape_link
            *whole, rest = text[start:end].replace("\0", "").split("\r")
            for piece in whole:
                builder.add(piece, runs[index].styles, link)
                built.append(builder.take())
            if start in self._fields and rest == _FIELD:
                rest = fields.get(self._fields[start], "")
            builder.add(rest, runs[index].styles, link)
            start = end
        built.append(builder.take())
        return built


class _ListNumbers:
    """Numbers go on while paragraphs at one depth are numbered alike."""

    def __init__(self, numberings: list[Level | None]) -> None:
        self._numberings = dict(enumerate(numberings))
        self._levels: dict[int, Level] = {}
        self._counter = ListCounter()

    def next(self, depth: int, numbering: int | None) -> str | None:
        level = _BULLET
        # Some writers return to an earlier entry, which reads as if the four-bit index had wrapped around.
        if numbering is not None and (
            own := self._numberings.get(numbering, self._numberings.get(numbering % NUMBERING_CYCLE))
        ):
            level = own._replace(template=own.template.format(f"%{depth + 1}"))
        if self._levels.get(depth) != level:
            self._levels[depth] = level
            self._counter.restart(depth, level.start)
        marker = self._counter.advance(self._levels, depth)
        return "" if numbering is None else marker


def link_target(action: Record | None, links: Mapping[int, str]) -> str | None:
    """2.6.10: the address that a click leads to."""
    atom = action and action.child(kinds.ACTION_ATOM)
    return links.get(atom.number(4)) if atom else None
