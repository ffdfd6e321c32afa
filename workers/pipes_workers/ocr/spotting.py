"""Tells in a few milliseconds whether a picture shows text, with no library and no engine.

Text is bands of rows that cross many sharp strokes, with calm rows above and below, which line up from one narrow
strip of the picture to the next. A photograph is calm or busy all over, and a logo has few such bands.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pipes_core.ocr import Raster
from pipes_workers.shared.patterns import regex

GLANCE_PIXELS = 750_000
"""With this many pixels, the small print of a whole page still shows as bands."""

MOST_PIXELS = 36_000_000
"""No more are read. This is about an A2 sheet at 300 dots an inch."""
LONGEST_SIDE = 32_000  # Tesseract keeps coordinates in 16 bits

PASSAGE_LETTERS = 80
"""A picture among typed text is not read with fewer."""

_STRIP = 32  # pixels
_CONTRAST = 24  # levels of grey between a stroke and the ground two pixels away
_HALVED = bytes(level // 2 for level in range(256))
_STRIP_OF_ONES = int.from_bytes(b"\1" * _STRIP)
_BAND = regex(rb"[\x02-\xff]{3,}")
_TALLEST_BAND = 30
_WIDEST_GAP = 4  # strips, as between a table's columns
_COARSER = 3
_MANY_LETTERS, _DENSE = 250, 0.04
_FEWEST_STROKES = 30  # a short word, from top to bottom


class Band(NamedTuple):
    """A line of text, or a part of one, in pixels."""

    left: int
    top: int
    right: int
    height: int
    letters: float
    """About how many it has."""


def may_hold_passage(width: float, height: float) -> bool:
    """Whether a picture of so many pixels has room for more than a logo's words."""
    return min(width, height) >= 80 and width * height >= 45_000


def glance_size(width: float, height: float, pixels: int = GLANCE_PIXELS) -> tuple[int, int]:
    scale = min(1, math.sqrt(pixels / (width * height)), LONGEST_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def shows_text(raster: Raster, letters: int = 1) -> bool:
    """Whether it has about so many letters, across or down, small or large."""
    return any(letters_in(bands_of(view)) >= letters for view in _views(raster, 3))


def shows_passage(raster: Raster) -> bool:
    """Whether it is a table or a passage, where a logo or a chart has a few words that are far apart."""
    for view in _views(raster, 2):
        bands = bands_of(view)
        letters, covered = letters_in(bands), sum([band.letters * band.height**2 for band in bands])
        if letters >= _MANY_LETTERS or (letters >= PASSAGE_LETTERS and covered > _DENSE * len(view.pixels)):
            return True
    return False


def _views(raster: Raster, scales: int) -> Iterator[Raster]:
    for _ in range(scales):
        if min(raster.width, raster.height) >= _COARSER:
            yield raster
            yield transposed(raster)
            raster = _coarser(raster)


def is_marked_paper(raster: Raster, strokes: int = _FEWEST_STROKES) -> bool:
    """Whether it is mostly one light colour, with strokes on it. That finds text too short or askew to form bands."""
    sample = sorted(raster.pixels[::97])
    paper = sample[len(sample) // 2]
    is_plain = paper > 100 and paper - sample[len(sample) // 4] < 2 * _CONTRAST
    calm = _stroke_counts(raster)[::_STRIP]
    return is_plain and calm.count(0) > len(calm) / 2 and sum(count for count in calm if count > 1) >= strokes


def letters_in(bands: list[Band]) -> float:
    return sum(band.letters for band in bands)


def transposed(raster: Raster) -> Raster:
    pixels, width, height = raster
    return Raster(b"".join([pixels[x::width] for x in range(width)]), height, width)


def bands_of(raster: Raster) -> list[Band]:
    """The lines of text that run from left to right."""
    counts = _stroke_counts(raster)
    chains: list[list[tuple[int, int, int]]] = []
    ends: dict[int, list[tuple[int, int, int]]] = {}  # by the middle row of its last piece
    for left in range(0, raster.width - _STRIP + 1, _STRIP):
        column = counts[left + _STRIP - 1 :: raster.width]
        for match in _BAND.finditer(column):
            top, bottom = match.span()
            height, middle = bottom - top, (top + bottom) // 2
            if height > _TALLEST_BAND or sum(match[0]) < 2.3 * height:
                continue
            for shift in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5)[: 3 + height]:
                if (chain := ends.get(middle + shift)) and _goes_on(chain[-1], left, height, shift):
                    del ends[middle + shift]
                    break
            else:
                chains.append(chain := [])
            chain.append((left, top, height))
            ends[middle] = chain
    return [_band(chain) for chain in chains if len(chain) >= 3 and _is_on_plain_ground(chain, raster)]


def _stroke_counts(raster: Raster) -> bytes:
    """For each pixel, how many of the strip's width of pixels that end in it are where a stroke ends.

    The picture is one long number, so that a subtraction or a product treats all its bytes at once.
    """
    size = len(raster.pixels)
    ones, levels = _ones(size), int.from_bytes(raster.pixels.translate(_HALVED))
    high_bits = ones << 7
    rises = (levels | high_bits) - (levels >> 16)  # 128 more than each difference, so that no byte borrows
    is_rising = rises & high_bits
    edges = (is_rising & ((rises ^ is_rising) + ones * (127 - _CONTRAST // 2))) >> 7
    return ((edges ^ (edges & (edges >> 8))) * _STRIP_OF_ONES).to_bytes(size + _STRIP - 1)[:size]


@lru_cache(maxsize=1)  # a picture is looked at across and down
def _ones(size: int) -> int:
    return int.from_bytes(b"\1" * size)


def _goes_on(last: tuple[int, int, int], left: int, height: int, shift: int) -> bool:
    gap = (left - last[0]) // _STRIP
    return (gap == 1 or (1 < gap <= _WIDEST_GAP and abs(shift) <= 1)) and last[2] / 1.7 <= height <= last[2] * 1.7


def _is_on_plain_ground(chain: list[tuple[int, int, int]], raster: Raster) -> bool:
    """Leaves and gravel make bands too, by chance. But letters stand out from even rows above and below."""

    def spread(left: int, row: int) -> int:
        start = min(max(0, row), raster.height - 1) * raster.width + left
        levels = raster.pixels[start : start + _STRIP]
        return max(levels) - min(levels)

    plain = 0
    for left, top, height in (chain[0], chain[len(chain) // 2], chain[-1]):
        reach, most = range(1, height + 1, 1 + height // 6), spread(left, top + height // 2) / 4
        above = any(spread(left, top - step) <= most for step in reach)
        plain += above and any(spread(left, top + height - 1 + step) <= most for step in reach)
    return plain >= 2


def _band(chain: list[tuple[int, int, int]]) -> Band:
    height = sorted(piece[2] for piece in chain)[len(chain) // 2]
    return Band(chain[0][0], chain[len(chain) // 2][1], chain[-1][0] + _STRIP, height, len(chain) * _STRIP / height)


def _coarser(raster: Raster) -> Raster:
    pixels, width, height = raster
    rows = [pixels[y * width : (y + 1) * width : _COARSER] for y in range(0, height, _COARSER)]
    return Raster(b"".join(rows), len(rows[0]), len(rows))
