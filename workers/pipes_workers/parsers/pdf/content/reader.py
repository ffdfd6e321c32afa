"""Gathers what one page shows."""

from pipes_workers.parsers.pdf.content.drawing import read_drawing
from pipes_workers.parsers.pdf.content.fonts import Fonts
from pipes_workers.parsers.pdf.content.shaped import is_shaped, read_shaped
from pipes_workers.parsers.pdf.content.spacing import close_up_letters
from pipes_workers.parsers.pdf.content.spelling import follow_glyph_names, place_accents
from pipes_workers.parsers.pdf.content.textpage import TextPage
from pipes_workers.parsers.pdf.content.unmapped import Lost, mend
from pipes_workers.parsers.pdf.content.words import WordReader
from pipes_workers.parsers.pdf.layout.page import Content


def read_content(page: TextPage, fonts: Fonts, hides_spaces: bool) -> tuple[Content, Lost]:
    place_accents(page)
    reader = WordReader(page, fonts, hides_spaces)
    reader.read(0, len(page.text))
    text = page.text
    lost = mend(page, reader.unmapped) if reader.unmapped else Lost()
    if page.text != text or (page.may_be_shaped and is_shaped(text)):
        reader = WordReader(page, fonts, hides_spaces)
        read_shaped(page, reader)
    words = reader.finish()
    follow_glyph_names(words, page, reader.fonts)
    close_up_letters(words, page)
    return Content(words, read_drawing(page.page, page.to_frame), page.bounds, page.to_shown), lost
