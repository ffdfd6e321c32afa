"""Corrects letters that PDFium gives otherwise than the page shows them."""

from collections.abc import Iterator
from unicodedata import normalize

from pipes_workers.parsers.pdf.content import calls
from pipes_workers.parsers.pdf.content.fonts import Font
from pipes_workers.parsers.pdf.content.textpage import NOTHING, TextPage
from pipes_workers.parsers.pdf.layout.page import Word

_MARKS = {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"} | {
    accent: normalize("NFKD", accent)[1] for accent in "´¨˜¯˘˙˚˝¸˛"
}
"""The combining mark for each accent that is a glyph of its own."""


def place_accents(page: TextPage) -> None:
    """TeX draws é as an accent and an e in one place. Put that letter in `page.text`."""
    text = page.text
    changes: dict[int, str] = {}
    for accent in filter(text.__contains__, _MARKS):
        index = -1
        while (index := text.find(accent, index + 1)) >= 0:
            for other in _places_of_letter(page, index):
                letter = changes.get(other) or text[other : other + 1].replace("ı", "i")
                composed = normalize("NFC", letter + _MARKS[accent])
                if letter.isalpha() and len(composed) == 1 and _lies_on(page, index, other):
                    changes[index], changes[other] = NOTHING, composed
                    break
    if changes:
        characters = list(text)
        for index, character in changes.items():
            characters[index] = character
        page.text = "".join(characters)


def _places_of_letter(page: TextPage, accent: int) -> Iterator[int]:
    """It is next to its accent. But one that is raised over a capital is an object of its own, which PDFium may sort
    behind the object that the capital starts."""
    yield _neighbour(page, accent, 1)
    yield (index := _neighbour(page, accent, -1))
    item = calls.char_object(page.handle, index)
    if item and item != calls.char_object(page.handle, accent):
        while calls.char_object(page.handle, before := _neighbour(page, index, -1)) == item:
            index = before
        yield index


def _neighbour(page: TextPage, index: int, step: int) -> int:
    """Past the spaces and line breaks that PDFium made up."""
    index += step
    while calls.is_generated(page.handle, index) == 1:
        index += step
    return index


def _lies_on(page: TextPage, accent: int, letter: int) -> bool:
    left, top, right, bottom = page.box(letter)
    x1, y1, x2, y2 = page.box(accent)
    return abs(x1 + x2 - left - right) < 0.7 * (right - left) and top < (y1 + y2) / 2 < bottom


def follow_glyph_names(words: list[Word], page: TextPage, fonts: dict[int, Font]) -> None:
    """PDFium takes the codes of a TrueType font with no encoding for Mac OS Roman, so that "files" may be "Öles".

    It does not say when it has. That shows when it gives a character for which the font has no glyph.
    """
    by_font: dict[int, list[Word]] = {address: [] for address, font in fonts.items() if font.renamed}
    for word in words if by_font else ():
        if not word.text.isascii():
            by_font.get(calls.font_of(calls.char_object(page.handle, word.index)), []).append(word)
    for address, own in by_font.items():
        renamed = fonts[address].renamed
        impossible = renamed.keys() - renamed.values()
        if any(not impossible.isdisjoint(word.text) for word in own):
            table = str.maketrans(renamed)
            for word in own:
                word.text = word.text.translate(table)
