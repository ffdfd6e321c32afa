"""DrawingML text (ECMA-376 part 1, 21.1): paragraphs, lists and tables."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from pipes_core.model.blocks import MAX_CELL_SPAN, Block, Cell, ListItem, Paragraph, SpanKind
from pipes_core.parsing import Place, TextBuilder, table_blocks
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.ooxml.equations import equation_text
from pipes_workers.parsers.ooxml.markup import ALTERNATE_CONTENT, A, R, chosen, is_on
from pipes_workers.parsers.ooxml.package import Package
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.numbering import BULLET, Level, ListCounter
from pipes_workers.shared.text.symbol_fonts import symbol_text
from pipes_workers.shared.xml import Element, integer

Bullets = Mapping[int, Level | None]
"""What marks a paragraph at each depth. None is a mark that was switched off."""

DEEPEST = 8

_PARAGRAPH, _PROPERTIES, _RUN, _FIELD, _BREAK, _TEXT = (f"{A}{name}" for name in ("p", "pPr", "r", "fld", "br", "t"))
_LINK, _LATIN_FONT, _SYMBOL_FONT = f"{A}hlinkClick", f"{A}latin", f"{A}sym"
_MATH = "{http://schemas.microsoft.com/office/drawing/2010/main}m"
_NO_BULLET, _NUMBER, _CHARACTER, _PICTURE = (f"{A}bu{name}" for name in ("None", "AutoNum", "Char", "Blip"))
_DEPTH_BY_TAG = {f"{A}lvl{depth + 1}pPr": depth for depth in range(DEEPEST + 1)}
_PLAIN_BULLET = Level(BULLET)
# A numbering scheme (20.1.10.61) names a style and then its punctuation.
_SCHEME = regex(r"(.*?)(ParenBoth|ParenR|Period|Minus|Plain)?")
_SCHEME_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "arabicDb": "decimalFullWidth",
    "circleNumDb": "decimalEnclosedCircle",
    "circleNumWdWhite": "decimalEnclosedCircle",
    "circleNumWdBlack": "decimalEnclosedCircle",
    "ea1Chs": "chineseCounting",
    "ea1Cht": "taiwaneseCounting",
    "hindiNum": "hindiNumbers",
    "thaiNum": "thaiNumbers",
}
_SCHEME_TEMPLATES = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{}-"}


class TextReader:
    """Reads the text bodies of one part."""

    def __init__(self, package: Package, part: str, place: Place) -> None:
        self._package = package
        self._part = part
        self._place = place
        self._builder = TextBuilder()

    def blocks(self, body: Element, inherited: Bullets, link: str | None = None) -> list[Block]:
        """`inherited` holds the bullets that the shape takes from elsewhere, and `link` is that of the whole shape."""
        blocks: list[Block] = []
        bullets, numbers = inherited, None
        for child in body[:]:
            if child.tag != _PARAGRAPH:
                if len(child):
                    bullets = {**bullets, **list_bullets(child)}
                continue
            if not (content := child[:]):
                continue
            self._add_runs(content, self._builder, link)
            text, spans = self._builder.take()
            if not text:
                continue
            depth, level = _list_place(content[0], bullets)
            if not numbers and level and level is not _PLAIN_BULLET:
                numbers = _Numbers()
            marker = numbers.advance(depth, level or _PLAIN_BULLET) if numbers else None
            if level:
                blocks.append(ListItem(text, spans, depth=depth, marker=marker, **self._place))
            else:
                blocks.append(Paragraph(text, spans, **self._place))
        return blocks

    def add_lines(self, body: Element, builder: TextBuilder) -> None:
        """Add all of a body, a line for each paragraph."""
        for paragraph in body[:]:
            if paragraph.tag == _PARAGRAPH and self._add_runs(paragraph[:], builder, None):
                builder.add("\n")

    def table(self, table: Element) -> Iterator[Block]:
        rows = [[self._cell(cell) for cell in row.iterchildren(f"{A}tc")] for row in table.iterchildren(f"{A}tr")]
        has_header = any(is_on(properties.get("firstRow")) for properties in table.iterchildren(f"{A}tblPr"))
        if any(map(any, rows)):
            yield from table_blocks(rows, header_rows=int(has_header), **self._place)

    def link(self, holder: Element) -> str | None:
        for child in holder:
            if child.tag == _LINK:
                return self._package.address(self._part, child.get(f"{R}id"))
        return None

    def _cell(self, cell: Element) -> str | Cell:
        builder = self._builder
        for body in cell[:]:
            self.add_lines(body, builder)
        if not cell.keys() or is_on(cell.get("hMerge")) or is_on(cell.get("vMerge")):
            return builder.take_cell()
        colspan, rowspan = (min(max(integer(cell.get(name)), 1), MAX_CELL_SPAN) for name in ("gridSpan", "rowSpan"))
        return builder.take_cell(colspan, rowspan)

    def _add_runs(self, paragraph: list[Element], builder: TextBuilder, link: str | None) -> bool:
        """Whether there was more than white space."""
        has_text = False
        for child in paragraph:
            tag = child.tag
            if tag in (_RUN, _FIELD):
                styles: Styles = ()
                target, fonts = link, None
                for part in child[:]:
                    if part.tag != _TEXT:
                        styles = styles or run_styles(tuple(part.items()))
                        if len(part) and part.tag != _PROPERTIES:
                            target, fonts = self.link(part) or target, part
                    elif text := part.text:
                        if fonts is not None:
                            text = run_text(text, fonts)
                        builder.add(text, styles, target)
                        has_text = has_text or not text.isspace()
            elif tag == _BREAK:
                builder.add("\n")
            elif tag == _MATH:
                builder.add(text := equation_text(child).strip())
                has_text = has_text or bool(text)
            elif tag == ALTERNATE_CONTENT and len(child):
                has_text = self._add_runs(chosen(child)[:], builder, link) or has_text
        return has_text


class _Numbers:
    """Paragraphs count on for as long as those at their depth are marked alike."""

    def __init__(self) -> None:
        self._counter = ListCounter()
        self._levels: dict[int, Level] = {}

    def advance(self, depth: int, level: Level) -> str | None:
        if self._levels.get(depth) != level:
            self._levels[depth] = level
            self._counter.restart(depth, level.start)
        return self._counter.advance(self._levels, depth)


def _list_place(first: Element, bullets: Bullets) -> tuple[int, Level | None]:
    """A paragraph's depth and its mark, from its first child."""
    if first.tag != _PROPERTIES:
        return 0, bullets.get(0)
    depth = min(max(integer(written), 0), DEEPEST) if (written := first.get("lvl")) else 0
    return depth, _bullet(first, depth).get(depth, bullets.get(depth))


def list_bullets(style: Element) -> dict[int, Level | None]:
    """The bullets that a list style (21.1.2.4.12) sets."""
    bullets: dict[int, Level | None] = {}
    for properties in style:
        if (depth := _DEPTH_BY_TAG.get(str(properties.tag))) is not None:
            bullets |= _bullet(properties, depth)
    return bullets


def _bullet(properties: Element, depth: int) -> dict[int, Level | None]:
    for mark in properties[:]:
        tag = mark.tag
        if tag == _NO_BULLET:
            return {depth: None}
        if tag in (_CHARACTER, _PICTURE):
            return {depth: _PLAIN_BULLET}
        if tag == _NUMBER and (scheme := _SCHEME.fullmatch(mark.get("type", ""))):
            template = _SCHEME_TEMPLATES.get(scheme[2], "{}").format(f"%{depth + 1}")
            return {depth: Level(_SCHEME_STYLES.get(scheme[1], "decimal"), template, integer(mark.get("startAt"), 1))}
    return {}


def run_text(text: str, properties: Element) -> str:
    """A run's text as its fonts show it (21.1.2.3.7, 21.1.2.3.10)."""
    for font in reversed(properties):  # the font for symbols comes last, but takes precedence
        if (tag := font.tag) in (_LATIN_FONT, _SYMBOL_FONT):
            text = symbol_text(text, font.get("typeface"), private_only=tag == _SYMBOL_FONT)
    return text


@lru_cache(maxsize=64)
def run_styles(attributes: tuple[tuple[str, str], ...]) -> Styles:
    about = dict(attributes)
    offset = integer(about.get("baseline", "").rstrip("%"))
    kinds: dict[SpanKind, bool] = {
        "bold": is_on(about.get("b")),
        "italic": is_on(about.get("i")),
        "underline": about.get("u", "none") != "none",
        "strike": about.get("strike", "noStrike") != "noStrike",
        "superscript": offset > 0,
        "subscript": offset < 0,
    }
    return tuple(kind for kind, is_set in kinds.items() if is_set)
