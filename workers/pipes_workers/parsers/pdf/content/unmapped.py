"""Deals with glyphs that the file maps to no characters (ISO 32000-1, 9.10.2). PDFium gives their codes instead."""

import re
from math import hypot

from msgspec import Struct

from pipes_workers.parsers.pdf.content import calls, truetype
from pipes_workers.parsers.pdf.content.fonts import has_stand_in, program_of
from pipes_workers.parsers.pdf.content.textpage import NOTHING, TextPage
from pipes_workers.parsers.pdf.pdfium import INVISIBLE, Handle, lib

_FEWEST_GLYPHS = 4  # fewer different ones are ornaments or ligatures, and no text
_TELLING_LETTERS = 12
_MEASURED = 40
_CONTROLS = re.compile("[\0-\x1f]")


class Lost(Struct):
    """The text of a page that no font explains."""

    is_for_ocr: bool = False
    misdrawn: list[Handle] = []
    """Text objects whose font is missing. Its stand-in numbers its glyphs otherwise, so OCR would read nonsense."""


def mend(page: TextPage, codes: dict[int, dict[int, int]]) -> Lost:
    """Correct `page.text`, given those codes by font and by index."""
    text = list(page.text)
    lost = Lost()
    for font, found in codes.items():
        if _are_characters("".join(map(chr, found.values())), is_named=bool(calls.font_name(font))):
            continue
        characters = _recovered(page, font, found)
        if characters or len(set(found.values())) >= _FEWEST_GLYPHS:
            for index, code in found.items():
                text[index] = characters.get(code, NOTHING)
        if len({code for code in found.values() if code not in characters}) >= _FEWEST_GLYPHS:
            misdrawn = _shown_objects(page, found) if has_stand_in(font) else []
            lost.misdrawn += misdrawn
            lost.is_for_ocr |= not misdrawn
    page.text = "".join(text)
    return lost


def _shown_objects(page: TextPage, codes: dict[int, int]) -> list[Handle]:
    items = map(Handle, {calls.char_object(page.handle, index) for index in codes})
    return [item for item in items if lib.FPDFTextObj_GetTextRenderMode(item) != INVISIBLE]


def _are_characters(codes: str, is_named: bool) -> bool:
    """Many old fonts, such as the nameless bitmap fonts of TeX, use each character's own number as its code."""
    if 10 * len(_CONTROLS.findall(codes)) > len(codes):
        return False
    if 20 * codes.count(" ") > len(codes):
        return True
    letters = [code for code in codes.lower() if "a" <= code <= "z"]
    if len(letters) < _TELLING_LETTERS:
        return not is_named or not codes.strip("0123456789.,-%") or (codes.isascii() and codes[1:].islower())
    return 0.25 < sum(letter in "aeiouy" for letter in letters) / len(letters) < 0.65 or not is_named


def _recovered(page: TextPage, font: int, codes: dict[int, int]) -> dict[int, str]:
    """A code is mostly its glyph's number, which the font's own table explains. The widths show whether it is."""
    program = program_of(font)
    characters = truetype.characters(program)
    if not characters:
        return {}
    known = [(index, code) for index, code in codes.items() if code in characters][:_MEASURED]
    fitting = 0
    for (index, _), advance in zip(known, truetype.advances(program, [code for _, code in known]), strict=True):
        em = abs(calls.char_size(page.handle, index)) * hypot(*calls.char_matrix(page.handle, index)[:2])
        left, _, right, _ = page.box(index)
        fitting += abs(right - left - advance * em) < 0.04 * em
    return characters if fitting > 0.7 * len(known) else {}
