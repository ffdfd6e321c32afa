"""The inside of a paragraph (17.3.2, 17.3.3): runs, and all that may wrap them."""

import re
from collections.abc import Callable, Iterable

from pipes_core.parsing import TextBuilder
from pipes_workers.parsers.docx.document import DocxDocument
from pipes_workers.parsers.docx.fields import Fields
from pipes_workers.parsers.docx.names import (
    DELETED,
    EQUATIONS,
    ID,
    MOVED_AWAY,
    OFF,
    PARAGRAPH,
    PARAGRAPH_PROPERTIES,
    RUN,
    RUN_PROPERTIES,
    TABLE,
    TEXT,
)
from pipes_workers.parsers.docx.styles import PLAIN
from pipes_workers.parsers.ooxml.equations import equation_text
from pipes_workers.parsers.ooxml.markup import ALTERNATE_CONTENT, R, W, chosen
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.symbol_fonts import symbol_text
from pipes_workers.shared.word.fields import anchored, hyperlink
from pipes_workers.shared.word.styles import in_link
from pipes_workers.shared.xml import Element

_HYPERLINK, _SIMPLE_FIELD = f"{W}hyperlink", f"{W}fldSimple"
_FIELD_CHARACTER, _INSTRUCTION, _RUBY, _SYMBOL = f"{W}fldChar", f"{W}instrText", f"{W}ruby", f"{W}sym"
_SYMBOL_EXTENSION = "{http://schemas.microsoft.com/office/word/2015/wordml/symex}"
_EMOJI = f"{_SYMBOL_EXTENSION}symEx"
_LEFT_OUT = frozenset({PARAGRAPH_PROPERTIES, f"{W}sdtPr", f"{W}sdtEndPr"})
_ANCHORED = frozenset({f"{W}drawing", f"{W}pict", f"{W}object", PARAGRAPH, TABLE})
_CHARACTER_CODE = regex(r"0*+(?!d[89a-f]..$)[0-9a-f]{2,5}", re.IGNORECASE)  # any but a surrogate
_NOTE_KINDS = {f"{W}footnoteReference": "footnotes", f"{W}endnoteReference": "endnotes"}
_CHARACTERS = {f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}


class RunReader:
    """Reads the runs of one story. `anchor` takes what stands in a paragraph without being part of its text."""

    def __init__(self, document: DocxDocument, part: str, anchor: Callable[[Element, TextBuilder], None]) -> None:
        self._document = document
        self._part = part
        self._anchor = anchor
        self._fields = Fields()
        self.inherited = PLAIN.runs
        """What the style of the paragraph that is being read gives to its runs."""

    def add(self, container: Iterable[Element], builder: TextBuilder, link: str | None = None) -> None:
        for child in container:
            tag = child.tag
            if tag == RUN:
                self._add_run(child, builder, link)
            elif tag in _LEFT_OUT or not len(child):
                continue
            elif tag in (DELETED, MOVED_AWAY):
                self.discard(child)
            elif tag == _HYPERLINK:
                address = self._document.package.address(self._part, child.get(f"{R}id"))
                self.add(child, builder, anchored(address, child.get(f"{W}anchor")) or link)
            elif tag == _SIMPLE_FIELD:
                self.add(child, builder, hyperlink(child.get(f"{W}instr", "")) or link)
            elif tag in EQUATIONS:
                builder.add(equation_text(child))
            elif tag in _ANCHORED:
                self._anchor(child, builder)
            else:
                self.add(chosen(child) if tag == ALTERNATE_CONTENT else child, builder, link)

    def discard(self, deleted: Element) -> None:
        """Note the pictures and objects of a deleted revision, which the package still holds."""
        for element in deleted.iter("{*}blip", "{*}imagedata", "{*}OLEObject"):
            self._document.deleted_references.add((self._part, element.get(f"{R}embed") or element.get(f"{R}id", "")))

    def _add_run(self, run: Element, builder: TextBuilder, link: str | None) -> None:
        styles, font = self.inherited
        for child in run[:]:
            tag = child.tag
            if tag == RUN_PROPERTIES:
                styles, font = self._document.styles.emphasis(child, self.inherited)
            elif text := child.text if tag == TEXT else self._special(child, builder, link):
                if font and tag == TEXT:
                    text = symbol_text(text, font)
                target = link or self._fields.link
                builder.add(text, in_link(styles) if target else styles, target)

    def _special(self, element: Element, builder: TextBuilder, link: str | None) -> str | None:
        """The text that a run's child stands for, if it is not plain text."""
        tag = element.tag
        if tag in _CHARACTERS:
            return _CHARACTERS[tag]
        if tag == _FIELD_CHARACTER:
            return self._fields.mark(element)
        if tag == _SYMBOL and _CHARACTER_CODE.fullmatch(code := element.get(f"{W}char", "")):
            return symbol_text(chr(int(code, 16)), element.get(f"{W}font"))
        if tag == _EMOJI and _CHARACTER_CODE.fullmatch(code := element.get(f"{_SYMBOL_EXTENSION}char", "")):
            return chr(int(code, 16))
        if tag == _INSTRUCTION:
            self._fields.instruct(element.text or "")
        elif tag in _NOTE_KINDS and element.get(f"{W}customMarkFollows", "off") in OFF:  # else it takes no number
            builder.add(self._document.note_mark(_NOTE_KINDS[tag], element.get(ID)))
        elif tag in _ANCHORED:
            self._anchor(element, builder)
        elif tag == _RUBY:
            for base in element.iterchildren(f"{W}rubyBase"):
                self.add(base, builder, link)
            reading = "".join([text.text or "" for text in element.iterfind(f"{W}rt//{TEXT}")])
            return reading and f"({reading})"
        elif tag == RUN:
            self._add_run(element, builder, link)
        elif tag == ALTERNATE_CONTENT and len(element):
            self._add_run(chosen(element), builder, link)
        return None
