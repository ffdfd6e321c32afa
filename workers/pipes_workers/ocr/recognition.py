"""Takes a picture to its words: finds which way is up, has an engine read it, and leaves out gibberish."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from PIL import Image, ImageOps

from pipes_core.ocr import OcrEngine
from pipes_workers.ocr.measuring import TextLine, measured
from pipes_workers.ocr.rereading import LEGIBLE, SURE, Line, confidence_of, may_be_text, reread
from pipes_workers.ocr.rules import PixelBox, take_rules
from pipes_workers.ocr.spotting import Band, glance_size, letters_in
from pipes_workers.ocr.straightening import evenly_lit, raster_of, reading_scale, skew_of, text_bands, turned

_UPRIGHT = 0.8  # a sample that is read so surely is the right way up
_LONG_LINE, _FEWEST_ILLEGIBLE = 20, 50  # letters; a signature or a logo gives fewer
_SAMPLE_LINES, _SAMPLE_LETTERS = 3, 20
_GARBLED_SHARE = 0.02  # of the words; fewer are names or formulas


class Scan(NamedTuple):
    """A picture that has been read. Places are in pixels of the picture as it was turned and scaled for that."""

    lines: list[TextLine]
    across: list[PixelBox]
    down: list[PixelBox]
    size: tuple[int, int]
    degrees: float
    """How far the original was turned against the clock, about its middle."""
    scale: float
    original: tuple[int, int]
    is_illegible: bool
    """Much of what looks like text was not read, or was left out as gibberish."""


def recognise(picture: Image.Image, engines: Sequence[OcrEngine]) -> Scan:
    """The first engine reads, and the second, if there is one, reads again what the first was unsure of."""
    original, picture = picture.size, evenly_lit(picture)
    glance = picture.resize(glance_size(*picture.size), Image.Resampling.BOX)
    enlarged = picture.width / glance.width
    skew = skew_of(glance)
    picture = turned(picture, skew)
    quarter, engines, bands = _way_up(picture, turned(glance, skew), engines)
    picture = turned(picture, quarter)
    heights = [band.height * enlarged for band in bands]
    scale = reading_scale(picture, heights)
    picture = ImageOps.scale(picture, scale)
    across, down = take_rules(picture, median(heights) * scale) if heights else ([], [])
    lines = [part for line in engines[0].read(raster_of(picture)) for part in _split_at_gaps(line)]
    if lines:
        usual_height = median(word.bottom - word.top for line in lines for word in line)
        lines = reread(lines, picture, engines, median(heights) * scale if heights else 0.7 * usual_height)
    lines = [line for line in lines if _is_plainly_text(line) or may_be_text(line, picture)]
    kept = [legible for line in lines if (legible := _legible(line))]
    garbled = _garbled(kept, engines)
    kept = [line for line in kept if line not in garbled]
    in_rows = [band for band in bands if _letters_in_row(band, bands) >= _LONG_LINE]  # a short row may be no text
    passed_over = [band for band in in_rows if not _is_read(band, kept, enlarged * scale, picture.size, quarter >= 180)]
    unread = max(_letters(lines) - _letters(kept), letters_in(passed_over))
    if unread >= max(_LONG_LINE, _letters(kept) / 2):  # then what is only fairly sure is so by chance
        kept = [line for line in kept if confidence_of(line) >= _UPRIGHT and _letters([line]) > 3]
    is_much_unread = unread >= max(_FEWEST_ILLEGIBLE, _letters(kept) / 3) or (unread >= _LONG_LINE and not kept)
    is_illegible = is_much_unread or bool(garbled)
    return Scan(measured(kept, picture), across, down, picture.size, skew + quarter, scale, original, is_illegible)


def _garbled(lines: list[Line], engines: Sequence[OcrEngine]) -> list[Line]:
    """Lines in a language of which an engine knows only some letters. It skips the others, and is sure of the rest."""
    signs = [sign for engine in engines if (sign := getattr(engine, "half_known", None))]
    found = [line for line in lines for word in line if any(sign.search(word.text) for sign in signs)]
    return found if len(found) >= max(2, _GARBLED_SHARE * sum(map(len, lines))) else []


def _letters_in_row(band: Band, bands: list[Band]) -> float:
    """A line in a script with joined letters falls into many short bands."""
    return letters_in([other for other in bands if abs(other.top - band.top) < band.height / 2])


def _is_read(band: Band, lines: list[Line], enlarged: float, size: tuple[int, int], is_flipped: bool) -> bool:
    """An engine may find nothing at all in a script that it does not know."""
    left, right, middle = band.left * enlarged, band.right * enlarged, (band.top + band.height / 2) * enlarged
    if is_flipped:
        left, right, middle = size[0] - right, size[0] - left, size[1] - middle
    level = [word for line in lines if line[0].top - 8 < middle < line[0].bottom + 8 for word in line]
    found = sum(len(word.text) for word in level if left < word.right and word.left < right)
    return found > band.letters / 5


def _letters(lines: list[Line]) -> int:
    return sum(letter.isalnum() for line in lines for word in line for letter in word.text)


def _way_up(
    picture: Image.Image, glance: Image.Image, engines: Sequence[OcrEngine]
) -> tuple[int, Sequence[OcrEngine], list[Band]]:
    """The quarter turn at which samples read best, the engines with that reader first, and the bands of text."""
    bands = {quarter: text_bands(turned(glance, quarter)) for quarter in (0, 90)}
    likely = sorted(bands, key=lambda quarter: -letters_in(bands[quarter]))
    if letters_in(bands[likely[1]]) < letters_in(bands[likely[0]]) / 3:
        del likely[1]
    samples = {
        quarter: _samples(turned(picture, quarter), turned(glance, quarter), bands[quarter]) for quarter in likely
    }
    best = (0.0, 0, 0)
    for index, engine in enumerate(engines[:2]):
        if best[0] >= LEGIBLE + 0.05:  # the first engine knows the script, and the second is slower
            break
        for quarter in (axis + half for axis in likely for half in (0, 180)):
            pieces = [raster_of(turned(piece, quarter // 180 * 180)) for piece in samples[quarter % 180]]
            is_sparse = letters_in(bands[quarter % 180]) < _SAMPLE_LETTERS  # a band may then be no line
            lines = (
                engine.read(raster_of(turned(glance, quarter))) if is_sparse else list(map(engine.read_line, pieces))
            )
            words = [word for line in lines for word in line]
            in_words = sum(len(word.text) for word in words if len(word.text) > 2)  # lone letters read every way up
            confidence = confidence_of(words) * min(1, in_words / (4 if is_sparse else 12))
            if confidence >= _UPRIGHT:
                return quarter, engines[index:], bands[quarter % 180]
            best = max(best, (confidence + 0.1 * (quarter == 0), -index, quarter))
    return best[2], engines[-best[1] :], bands[best[2] % 180]


def _samples(picture: Image.Image, glance: Image.Image, bands: list[Band]) -> list[Image.Image]:
    """The start of a few long lines."""
    enlarged = picture.width / glance.width
    pieces = []
    for band in sorted(bands, key=lambda band: -band.letters)[: 3 * _SAMPLE_LINES : 3]:
        right = min(band.right + band.height, band.left + _SAMPLE_LETTERS * band.height, glance.width)
        top, bottom = max(0, band.top - 0.6 * band.height), min(glance.height, band.top + 1.5 * band.height)
        left = max(0, band.left - band.height)
        piece = picture.crop((enlarged * left, enlarged * top, enlarged * right, enlarged * bottom))
        pieces.append(ImageOps.scale(piece, reading_scale(piece, [band.height * enlarged])))
    return pieces


def _split_at_gaps(line: Line) -> Iterator[Line]:
    """An engine may run a line on through the next column or cell."""
    height = median(word.bottom - word.top for word in line)
    start = 0
    for index in range(1, len(line)):
        if max(line[index].left - line[index - 1].right, line[index - 1].left - line[index].right) > 2 * height:
            yield line[start:index]
            start = index
    yield line[start:]


def _is_plainly_text(line: Line) -> bool:
    """An engine finds short words in the details of a photograph, and is at times fairly sure of them."""
    return confidence_of(line) > (SURE if _letters([line]) > 8 else 0.9)


def _legible(line: Line) -> Line:
    """A doubtful word in a good line stays, since it is mostly right. Specks at the line's ends do not."""
    sure = [index for index, word in enumerate(line) if word.confidence >= LEGIBLE or len(word.text) > 3]
    line = line[sure[0] : sure[-1] + 1] if sure else []
    is_pattern = len(line) > 5 and len({letter for word in line for letter in word.text} - set("Il|1i")) == 0  # bars
    return line if not is_pattern and confidence_of(line) >= (LEGIBLE if _letters([line]) > 2 else SURE) else []
