"""Reads again the words that an engine was unsure of, and the ink that it passed over.

Doubts come from poor print, and from letters that the engine's languages lack. What Tesseract passes over is mostly
a digit alone in a table's cell, or a page number.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from PIL import Image, ImageDraw, ImageOps

from pipes_core.ocr import OcrEngine, OcrWord
from pipes_workers.ocr.rules import PixelBox
from pipes_workers.ocr.straightening import raster_of
from pipes_workers.shared.patterns import regex

Line = list[OcrWord]

SURE = 0.7
LEGIBLE = 0.55
"""The confidence below which a line is gibberish."""

_SURE_NUMBER, _SURE_OF_ACCENTS, _SURE_ENOUGH = 0.955, 0.96, 0.85
_SAMPLE_WORDS = 8
_LETTERS, _ACCENTED = regex(r"[^\W\d_]{3}"), regex("[À-ÖØ-öø-ɏ]")
_MOST_MISSED = 300
_MARGIN = 2  # pixels of paper around a piece
_IS_INK = bytes(255 * (level < 170) for level in range(256))
_INKED = regex(rb"\x01+")
_MOST_CUTS = 6


def confidence_of(words: Sequence[OcrWord]) -> float:
    return sum(word.confidence * len(word.text) for word in words) / max(1, sum(len(word.text) for word in words))


def reread(lines: list[Line], picture: Image.Image, engines: Sequence[OcrEngine], letter_height: float) -> list[Line]:
    """The second engine reads again. If there is only one it tries again, since a word alone is often read better."""
    engine = engines[:2][-1]
    lacks_accents = len(engines) > 1 and _lacks_accents(lines, picture, engine)
    found = []
    for line in lines:
        found.append(checked := list[OcrWord]())
        for is_unsure, run in [(True, line)] if lacks_accents else _runs(line):
            other = _read_piece(picture, _box_around(run, line, picture), engine) if is_unsure else []
            checked += other if confidence_of(other) > max(min(confidence_of(run), _SURE_ENOUGH), LEGIBLE) else run
    missed = [_read_piece(picture, box, engine) for box in _missed(lines, picture, letter_height)]
    return found + [line for line in missed if confidence_of(line) >= SURE]


def _lacks_accents(lines: list[Line], picture: Image.Image, other: OcrEngine) -> bool:
    """Whether the other engine finds, in a sample, an accented letter that the first has found nowhere.

    Then every line is read again: the first is often sure of a word without its accent, or with one that it knows.
    """
    known = {letter for line in lines for word in line for letter in word.text}
    words = [(word, line) for line in lines for word in line if _LETTERS.search(word.text)]
    words.sort(key=lambda each: each[0].confidence)
    unsure = [each for each in words[:_SAMPLE_WORDS] if each[0].confidence < _SURE_OF_ACCENTS]
    accented = [each for each in words[len(unsure) :] if _ACCENTED.search(each[0].text)]
    return any(
        found.confidence > _SURE_ENOUGH and _LETTERS.search(found.text) and set(_ACCENTED.findall(found.text)) - known
        for word, line in unsure + accented[:_SAMPLE_WORDS]
        for found in _read_piece(picture, _box_around([word], line, picture), other)
    )


def _read_piece(picture: Image.Image, box: PixelBox, engine: OcrEngine) -> Line:
    if not _may_be_letters(picture, box):
        return []
    left, top, right, bottom = box
    x, y = left - _MARGIN, top - _MARGIN
    words = engine.read_line(raster_of(ImageOps.expand(picture.crop(box), _MARGIN, 255)))
    return [
        OcrWord(text, max(left, x + x1), max(top, y + y1), min(right, x + x2), min(bottom, y + y2), confidence)
        for text, x1, y1, x2, y2, confidence in words
    ]


def _runs(line: Line) -> list[tuple[bool, Line]]:
    """In a poor line, a word that seems sure is so by chance."""
    is_poor = confidence_of(line) < LEGIBLE + 0.1
    return [(is_unsure, list(run)) for is_unsure, run in groupby(line, lambda word: is_poor or _is_doubtful(word))]


def _is_doubtful(word: OcrWord) -> bool:
    """No dictionary checks a number, and a lost decimal point hardly lowers its confidence."""
    is_number = 2 * sum(map(str.isdigit, word.text)) >= len(word.text)
    return word.confidence < (_SURE_NUMBER if is_number else SURE)


def _box_around(run: Line, line: Line, picture: Image.Image) -> PixelBox:
    tops, bottoms = sorted(word.top for word in line), sorted(word.bottom for word in line)
    top, bottom = tops[len(line) // 5], bottoms[-1 - len(line) // 5]  # one word's box may take in the next line
    left, right = min(word.left for word in run), max(word.right for word in run)
    return _padded((int(left), int(top), int(right), int(bottom)), picture)


def may_be_text(line: Line, picture: Image.Image) -> bool:
    return _may_be_letters(picture, _box_around(line, line, picture))


def _may_be_letters(picture: Image.Image, box: PixelBox) -> bool:
    """A piece of a photograph or a chart is too full or too empty, or its ink runs on above or below it."""
    if box[2] <= box[0] or box[3] <= box[1]:
        return False
    ink = picture.crop(box).tobytes().translate(_IS_INK)
    width = box[2] - box[0]
    edge = max(ink[:width].count(255), ink[-width:].count(255))
    return 0.04 < ink.count(255) / len(ink) < 0.45 and edge < 0.1 * width


def _padded(box: PixelBox, picture: Image.Image) -> PixelBox:
    left, top, right, bottom = box
    return max(0, left - 3), max(0, top - 3), min(picture.width, right + 4), min(picture.height, bottom + 4)


def _missed(lines: list[Line], picture: Image.Image, letter_height: float) -> list[PixelBox]:
    """Patches of ink outside all words, as high as a line of text. Very many of them are dirt or a drawing."""
    ink = picture.point(list(_IS_INK))
    draw, reach = ImageDraw.Draw(ink), 0.45 * letter_height
    for word in (word for line in lines for word in line):
        draw.rectangle((word.left - reach, word.top - 4, word.right + reach, word.bottom + 4), fill=0)
    patches = [
        (left, top, right, bottom)
        for left, top, right, bottom in _patches(ink, (0, 0, *ink.size), round(letter_height), _MOST_CUTS)
        if 0.7 * letter_height < bottom - top < 4 * letter_height and right - left > 0.25 * letter_height
    ]
    return [_padded(patch, picture) for patch in patches] if len(patches) <= _MOST_MISSED else []


def _patches(ink: Image.Image, box: PixelBox, gap: int, cuts: int) -> Iterator[PixelBox]:
    """Cuts a box at its blank rows, or else at its wide blank columns, and each part likewise."""
    left, top, _, _ = box
    columns, rows = map(bytes, ink.crop(box).getprojection())
    bands = [run.span() for run in _INKED.finditer(rows)]
    spans = [run.span() for run in _INKED.finditer(columns)]
    if len(bands) > 1:
        parts = [(box[0], top + start, box[2], top + end) for start, end in bands]
    else:
        starts = [start for index, (start, _) in enumerate(spans) if not index or start - spans[index - 1][1] > gap]
        ends = [end for index, (_, end) in enumerate(spans, 1) if index == len(spans) or spans[index][0] - end > gap]
        parts = [(left + a, top + bands[0][0], left + b, top + bands[0][1]) for a, b in zip(starts, ends, strict=True)]
    if len(parts) == 1:
        yield parts[0]
    elif cuts:
        for part in parts:
            if part[3] - part[1] > 0.7 * gap:
                yield from _patches(ink, part, gap, cuts - 1)
