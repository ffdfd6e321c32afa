"""What a style (17.7) means: a kind of paragraph, a place in a list, or emphasis."""

from collections.abc import Callable, Container, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from pipes_core.model.blocks import SpanKind
from pipes_core.model.views.unfusing import FUSING
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.docx.names import OFF, PARAGRAPH_PROPERTIES, RUN_PROPERTIES, VALUE, values
from pipes_workers.parsers.ooxml.markup import W
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.symbol_fonts import symbol_font
from pipes_workers.shared.word.styles import StyleKind, heading_level, style_meaning
from pipes_workers.shared.xml import Element, integer

_ID, _STYLE, _OUTLINE_LEVEL, _NUMBERING = f"{W}styleId", f"{W}pStyle", f"{W}outlineLvl", f"{W}numPr"
_LIST_NAME = regex(r"list(?:bullet|number)([2-5])")
_EMPHASIS: dict[str, SpanKind] = {
    f"{W}b": "bold",
    f"{W}i": "italic",
    f"{W}u": "underline",
    f"{W}strike": "strike",
    f"{W}dstrike": "strike",
}
_CHARACTER_STYLE, _ALIGNMENT = f"{W}rStyle", f"{W}vertAlign"
_ALIGNMENTS: tuple[SpanKind, ...] = ("superscript", "subscript")
_FONTS, _POSITION = f"{W}rFonts", f"{W}position"
_OF_RUNS = frozenset({*_EMPHASIS, _CHARACTER_STYLE, _ALIGNMENT, _FONTS, _POSITION})
_LEAST_SHIFT = 4  # in half points (17.3.2.24); less only adjusts a line


class RunStyle(NamedTuple):
    styles: Styles = ()
    font: str | None = None
    """A font of symbols, or "" for any other. None leaves that to the paragraph's style."""


_PLAIN_RUN = RunStyle()


class ParagraphStyle(NamedTuple):
    """The properties of a paragraph that bear on its meaning."""

    kind: StyleKind = "plain"
    heading_level: int = 0
    list_id: str | None = None
    list_level: int | None = None
    list_style: str | None = None
    """The style that put the paragraph in its list. A level of the list may name it."""
    indent: int = 0
    """Styles such as "List Bullet 2" are lists of their own that only look nested."""
    runs: RunStyle = _PLAIN_RUN
    """What the style gives to the text. Bold, italic and underline cover the whole paragraph, so they give no span."""


PLAIN = ParagraphStyle()


class _Style(NamedTuple):
    identifier: str
    name: str
    base: str | None
    parts: dict[object, Element]


class StyleSheet:
    def __init__(self, load: Callable[[], Element | None]) -> None:
        self._load = load
        self._paragraph_styles: dict[str | None, ParagraphStyle] = {}
        self._emphases: dict[str | None, RunStyle] = {}

    def paragraph(
        self, properties: Element, form: ParagraphStyle = PLAIN, style_id: str | None = None
    ) -> ParagraphStyle:
        """`form`, as changed by a paragraph's properties or by those of the style `style_id`."""
        for child in properties[:]:
            tag = child.tag
            if tag == _STYLE and style_id is None:
                form = self._paragraph_style(child.get(VALUE))
            elif tag == _NUMBERING:
                numbering = values(child)
                level = integer(numbering["ilvl"]) if "ilvl" in numbering else form.list_level
                list_id = numbering.get("numId", form.list_id)
                style = style_id or form.list_style
                form = ParagraphStyle(form.kind, form.heading_level, list_id, level, style, form.indent, form.runs)
            elif tag == _OUTLINE_LEVEL:
                form = form._replace(heading_level=heading_level(integer(child.get(VALUE), -1)))
        return form

    def emphasis(self, properties: Element, form: RunStyle, *, is_style: bool = False) -> RunStyle:
        """`form`, as changed by a run's properties."""
        for child in properties[:]:
            if (tag := child.tag) not in _OF_RUNS:
                continue
            if tag == _FONTS:
                form = _with_font(form, child)
            elif tag != _CHARACTER_STYLE:
                form = _changed(form, tag, child.get(VALUE))
            elif not is_style:
                styles, font = self._character_style(child.get(VALUE))
                form = RunStyle(tuple(sorted({*form.styles, *styles})), form.font if font is None else font)
        return form

    @cached_property
    def _styles(self) -> dict[str | None, Element]:
        root = self._load()
        return {} if root is None else {style.get(_ID): style for style in root.iterchildren(f"{W}style")}

    def _paragraph_style(self, style_id: str | None) -> ParagraphStyle:
        if style_id not in self._paragraph_styles:
            for style in self._lineage(style_id, self._paragraph_styles):
                form = self._paragraph_styles.get(style.base, PLAIN)
                if (properties := style.parts.get(PARAGRAPH_PROPERTIES)) is not None:
                    form = self.paragraph(properties, form, style.identifier)
                if (properties := style.parts.get(RUN_PROPERTIES)) is not None:
                    styles, font = self.emphasis(properties, form.runs, is_style=True)
                    form = form._replace(runs=RunStyle(tuple(kind for kind in styles if kind in FUSING), font))
                self._paragraph_styles[style.identifier] = _named(form, style.name)
        return self._paragraph_styles.get(style_id, PLAIN)

    def _character_style(self, style_id: str | None) -> RunStyle:
        if style_id not in self._emphases:
            for style in self._lineage(style_id, self._emphases):
                form = self._emphases.get(style.base, _PLAIN_RUN)
                if (properties := style.parts.get(RUN_PROPERTIES)) is not None:
                    form = self.emphasis(properties, form, is_style=True)
                is_code = style_meaning(style.name)[0] == "code"
                self._emphases[style.identifier] = RunStyle(("code",)) if is_code else form
        return self._emphases.get(style_id, _PLAIN_RUN)

    def _lineage(self, style_id: str | None, known: Container[str | None]) -> Iterator[_Style]:
        """A style after those that it is based on, as far as they are not `known`. A lost one is named by its id."""
        line: dict[str, _Style] = {}
        while style_id and style_id not in known and style_id not in line:
            parts: dict[object, Element] = {child.tag: child for child in self._styles.get(style_id, ())}
            name, base = (parts[tag].get(VALUE) if tag in parts else None for tag in (f"{W}name", f"{W}basedOn"))
            line[style_id] = _Style(style_id, (name or style_id).lower().replace(" ", ""), base, parts)
            style_id = base
        return reversed(line.values())


def _named(form: ParagraphStyle, name: str) -> ParagraphStyle:
    kind, level = style_meaning(name)
    if level:
        return form._replace(kind="plain", heading_level=level)
    if name in ("subtitle", "tocheading"):
        return form._replace(heading_level=0)
    if nested := _LIST_NAME.fullmatch(name):
        return form._replace(indent=int(nested[1]) - 1)
    return form if kind == "plain" else form._replace(kind=kind)


def _with_font(form: RunStyle, fonts: Element) -> RunStyle:
    """17.3.2.26: a font of the theme outranks a named one."""
    name = fonts.get(f"{W}asciiTheme") or fonts.get(f"{W}ascii") or fonts.get(f"{W}hAnsi")
    return RunStyle(form.styles, symbol_font(name) or "") if name else form


@lru_cache(maxsize=256)
def _changed(form: RunStyle, tag: str, value: str | None) -> RunStyle:
    if tag == _POSITION:
        if abs(shift := integer(value)) < _LEAST_SHIFT:
            return form
        tag, value = _ALIGNMENT, "superscript" if shift > 0 else "subscript"
    if tag == _ALIGNMENT:
        affected, added = _ALIGNMENTS, [kind for kind in _ALIGNMENTS if kind == value]
    else:
        affected, added = (_EMPHASIS[tag],), [] if value in OFF else [_EMPHASIS[tag]]
        if tag == f"{W}dstrike" and not added:  # this leaves a single line in place
            return form
    return RunStyle(tuple(sorted([*(kind for kind in form.styles if kind not in affected), *added])), form.font)
