"""The text inside a paragraph (6): spans, links, fields and white space."""

from collections.abc import Callable

from pipes_core.parsing import TextBuilder
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.odf.names import DRAW, FIELD, HREF, OFFICE, PRESENTATION, TEXT, TEXT_STYLE
from pipes_workers.parsers.odf.styles import StyleSheet, TextStyle
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.symbol_fonts import symbol_text
from pipes_workers.shared.word.marks import check_box
from pipes_workers.shared.xml import Element, integer

PAGE_FIELDS = (f"{TEXT}page-number", f"{TEXT}page-count", f"{TEXT}sheet-name")

_SPAN, _LINK, _SPACES, _RUBY_TEXT = (f"{TEXT}{name}" for name in ("span", "a", "s", "ruby-text"))
_CHARACTERS = {f"{TEXT}tab": "\t", f"{TEXT}line-break": "\n"}
_REMARKS = (f"{OFFICE}annotation", f"{TEXT}note")
_UNSEEN = frozenset({f"{TEXT}number", f"{TEXT}script", f"{TEXT}execute-macro", f"{PRESENTATION}date-time"})
_FORM_FIELD = f"{FIELD}fieldmark"
_IS_CHECKED = f"*[@{FIELD}name='Checkbox_Checked'][@{FIELD}value='true']"
_MOST_SPACES = 256
_WHITE_SPACE = regex(r"[ \t\r\n]+")


def collapsed(text: str) -> str:
    """6.1.2: a run of white space in the XML is one space."""
    return _WHITE_SPACE.sub(" ", text) if "\n" in text or "  " in text or "\t" in text else text


class RunReader:
    def __init__(self, styles: StyleSheet, anchor: Callable[[Element], str], *, on_every_page: bool) -> None:
        """`anchor` takes a note, comment or shape, and gives the text that stands for it in the line."""
        self._styles = styles
        self._anchor = anchor
        # In a header or on a master page, the stored value of a page field is that of one page at most.
        self._unseen = _UNSEEN.union(PAGE_FIELDS) if on_every_page else _UNSEEN

    def add(
        self, element: Element, builder: TextBuilder, emphasis: Styles, font: str | None, link: str | None = None
    ) -> None:
        if text := element.text:
            builder.add(collapsed(symbol_text(text, font) if font else text), emphasis, link)
        for child in element[:]:
            tag = child.tag
            if tag == _SPAN:
                look = self._styles.look("text", child.get(TEXT_STYLE))
                self.add(
                    child, builder, _emphasis(look, emphasis, link), font if look.font is None else look.font, link
                )
            elif tag == _SPACES:
                builder.add(" " * min(integer(child.get(f"{TEXT}c"), 1), _MOST_SPACES), emphasis, link)
            elif tag in _CHARACTERS:
                builder.add(_CHARACTERS[tag], emphasis, link)
            elif tag == _LINK:
                self.add(child, builder, emphasis, font, child.get(HREF))
            elif not isinstance(tag, str) or tag in self._unseen:
                pass
            elif tag in _REMARKS or tag.startswith(DRAW):
                builder.add(self._anchor(child), emphasis, link)
            elif tag == _FORM_FIELD and child.get(f"{FIELD}type", "").endswith("FORMCHECKBOX"):
                builder.add(check_box(child.find(_IS_CHECKED) is not None), emphasis, link)
            elif tag == _RUBY_TEXT:
                builder.add(f"({child.text or ''})", emphasis, link)
            elif child.get(f"{TEXT}is-hidden") != "true":  # a field holds its result as text
                self.add(child, builder, emphasis, font, link)
            if text := child.tail:
                builder.add(collapsed(symbol_text(text, font) if font else text), emphasis, link)


def _emphasis(look: TextStyle, outer: Styles, link: str | None) -> Styles:
    if not (outer or link):
        return look.emphasis
    cancelled = (*look.cancels, "underline") if link else look.cancels  # that only shows the link
    return tuple(kind for kind in dict.fromkeys(outer + look.emphasis) if kind not in cancelled)
