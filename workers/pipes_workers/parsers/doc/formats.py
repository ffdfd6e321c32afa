"""The format of characters and paragraphs: their own modifiers, applied over the style sheet ([MS-DOC] 2.9.271)."""

import struct
from typing import NamedTuple

from msgspec import Struct

from pipes_core.model.blocks import SpanKind
from pipes_core.parsing import Context
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.doc import sprms
from pipes_workers.parsers.doc.fib import DocFile, Part, counted_string
from pipes_workers.parsers.doc.fonts import Fonts, decoded
from pipes_workers.parsers.doc.sprms import Modifiers, number
from pipes_workers.shared.word.styles import StyleKind, heading_level, style_meaning

_PARAGRAPH_STYLE, _CHARACTER_STYLE = 1, 2  # 2.9.260: stk
_HEADING_STYLES = range(1, 10)  # 2.9.260: sti, which is the same in every language
_BUILT_IN_NAMES = {34: "caption", 62: "title", 84: "block text", 101: "html preformatted"}
_LONGEST_INHERITANCE = 32
_TOGGLES: dict[int, SpanKind] = {
    sprms.BOLD: "bold", sprms.ITALIC: "italic", sprms.STRIKE: "strike", sprms.DOUBLE_STRIKE: "strike",
}  # fmt: skip
_SCRIPTS: dict[int, SpanKind] = {1: "superscript", 2: "subscript"}
_AS_THE_STYLE, _UNLIKE_THE_STYLE = b"\x80", b"\x81"  # 2.9.327
_ON = (b"\x01", _UNLIKE_THE_STYLE)


class CharacterFormat(Struct, frozen=True, gc=False):
    styles: Styles = ()
    is_deleted: bool = False
    encoding: str = ""
    symbol: str = ""
    """What each character of the run stands for, where it was inserted as a symbol."""
    location: int | None = None
    """Of a picture or a form field in the Data stream, or the number of an object's storage."""
    is_data: bool = False
    is_object: bool = False


class ParagraphFormat(Struct, frozen=True, gc=False):
    kind: StyleKind = "plain"
    emphasis: Styles = ()
    """The style's own emphasis. It covers the whole paragraph, so it gives no span."""
    heading_level: int = 0
    list_number: int = 0
    list_level: int = 0
    table_depth: int = 0
    ends_inner_cell: bool = False
    ends_row: bool = False
    is_header_row: bool = False
    row_definition: bytes = b""


class _Style(NamedTuple):
    kind: StyleKind
    paragraph: Modifiers
    character: Modifiers
    emphasis: Styles = ()
    is_title: bool = False


_NO_STYLE = _Style("plain", {}, {})


class Formats:
    def __init__(self, file: DocFile, context: Context) -> None:
        self._file = file
        self._context = context
        self.modifiers = sprms.old_modifiers if file.is_old else sprms.modifiers
        self._definitions: list[bytes] = []
        self._styles: dict[int, _Style] = {}
        self._characters: dict[tuple[tuple[int, bytes], ...], CharacterFormat] = {}
        self._paragraphs: dict[object, ParagraphFormat] = {}
        self._name_offset = 0
        with context.tolerating("styles"):
            self._split(file.part(Part.STYLES))
        self._fonts = Fonts(file, number(self._style(0).character, sprms.FONT), context)

    def character(self, chpx: bytes, changes: Modifiers) -> CharacterFormat:
        """Most lists of modifiers differ only in those that do not matter here."""
        found = self.modifiers(chpx) | changes
        if (key := tuple(found.items())) not in self._characters:
            self._characters[key] = self._character(found)
        return self._characters[key]

    def paragraph(self, papx: bytes, changes: Modifiers) -> ParagraphFormat:
        """2.9.114: `papx` is a style's number, then modifiers."""
        found = self.modifiers(papx[2:])
        if sprms.STORED_ELSEWHERE in found:
            found |= self._stored_elsewhere(number(found, sprms.STORED_ELSEWHERE))
        index = number(changes, sprms.STYLE, int.from_bytes(papx[:2], "little"))
        found = found | changes
        if (key := (index, *found.items())) not in self._paragraphs:
            self._paragraphs[key] = self._paragraph(self._style(index), found)
        return self._paragraphs[key]

    def _paragraph(self, style: _Style, own: Modifiers) -> ParagraphFormat:
        found = style.paragraph | own
        depth = number(found, sprms.TABLE_DEPTH) or min(number(found, sprms.IN_TABLE), 1)
        return ParagraphFormat(
            style.kind,
            style.emphasis,
            1 if style.is_title else heading_level(number(found, sprms.OUTLINE_LEVEL, -1)),
            number(found, sprms.LIST),
            number(found, sprms.LIST_LEVEL),
            depth,
            found.get(sprms.ENDS_INNER_CELL) in _ON,
            found.get(sprms.ENDS_INNER_ROW if depth > 1 else sprms.ENDS_ROW) in _ON,
            found.get(sprms.HEADER_ROW) in _ON,
            found.get(sprms.ROW_DEFINITION, b""),
        )

    def _character(self, found: Modifiers) -> CharacterFormat:
        if sprms.CHARACTER_STYLE in found:
            found = _applied(self._style(number(found, sprms.CHARACTER_STYLE)).character, found)
        return CharacterFormat(
            _emphasis(found),
            found.get(sprms.DELETED) in _ON,
            self._fonts.encoding(number(found, sprms.FONT, -1)),
            self._symbol(found[sprms.SYMBOL]) if sprms.SYMBOL in found else "",
            number(found, sprms.PICTURE_LOCATION) if sprms.PICTURE_LOCATION in found else None,
            found.get(sprms.IS_DATA) in _ON,
            found.get(sprms.IS_OBJECT) in _ON,
        )

    def _symbol(self, operand: bytes) -> str:
        """2.9.47: a font, then a character of one byte in Word 6 and of two since."""
        font, code = int.from_bytes(operand[:2], "little"), operand[2:4].ljust(2, b"\0").decode("utf-16-le", "replace")
        return decoded(code, encoding) if (encoding := self._fonts.encoding(font)) else code

    def _stored_elsewhere(self, offset: int) -> Modifiers:
        """2.9.210: properties too large for a page are in the Data stream."""
        data = self._file.data
        size = int.from_bytes(data[offset : offset + 2], "little")
        self._context.inflated(size)  # any number of paragraphs may point here
        return self.modifiers(data[offset + 2 : offset + 2 + size])

    def _split(self, sheet: bytes) -> None:
        if not sheet:
            return
        header_size, count, self._name_offset = struct.unpack_from("<3H", sheet)
        at = 2 + header_size
        for _ in range(min(count, len(sheet) // 2)):
            start = at + 2
            at = start + int.from_bytes(sheet[at:start], "little")
            self._definitions.append(sheet[start:at])

    def _style(self, index: int, depth: int = 0) -> _Style:
        if index not in self._styles:
            self._styles[index] = _NO_STYLE  # so that a style that is based on itself finds an end
            if index < len(self._definitions) and self._definitions[index] and depth < _LONGEST_INHERITANCE:
                with self._context.tolerating("a style"):
                    self._styles[index] = self._decoded(self._definitions[index], depth)
        return self._styles[index]

    def _decoded(self, definition: bytes, depth: int) -> _Style:
        """2.9.258: an STD is a header, a name, then the paragraph and character properties that its kind has."""
        first, second = struct.unpack_from("<HH", definition)
        identifier, kind, base = first & 0xFFF, second & 0xF, self._style(second >> 4, depth + 1)
        at = self._name_offset
        if self._file.is_old:
            name, at = definition[at + 1 : at + 1 + definition[at]].decode("latin-1"), at + definition[at] + 2
        else:
            name, at = counted_string(definition, at)
            at += 2
        paragraph = base.paragraph
        if kind == _PARAGRAPH_STYLE:
            papx, at = _properties(definition, at)
            paragraph = paragraph | self.modifiers(papx[2:])
            if identifier in _HEADING_STYLES:
                paragraph[sprms.OUTLINE_LEVEL] = bytes([identifier - 1])
        elif kind != _CHARACTER_STYLE:
            return _NO_STYLE
        character = _applied(base.character, self.modifiers(_properties(definition, at)[0]))
        name = _BUILT_IN_NAMES.get(identifier) or name.partition(",")[0].lower()
        return _Style(style_meaning(name)[0], paragraph, character, _emphasis(character), name == "title")


def _properties(definition: bytes, at: int) -> tuple[bytes, int]:
    start = at + at % 2 + 2
    end = start + int.from_bytes(definition[start - 2 : start], "little")
    return definition[start:end], end


def _applied(style: Modifiers, own: Modifiers) -> Modifiers:
    found = style | own
    for code in _TOGGLES.keys() & style.keys() & own.keys():
        if own[code] == _AS_THE_STYLE:
            found[code] = style[code]
        elif own[code] == _UNLIKE_THE_STYLE and style[code] in _ON:
            del found[code]
    return found


def _emphasis(found: Modifiers) -> Styles:
    styles = [kind for code, kind in _TOGGLES.items() if found.get(code) in _ON]
    if number(found, sprms.UNDERLINE):
        styles.append("underline")
    if script := _SCRIPTS.get(number(found, sprms.SCRIPT)):
        styles.append(script)
    return tuple(styles)
