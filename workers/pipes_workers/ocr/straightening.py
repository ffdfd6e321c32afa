"""Makes a picture fit to read: level, evenly lit, and with letters of a size that engines know."""

import math
from array import array
from statistics import median
from typing import cast

from PIL import Image, ImageChops, ImageFilter, ImageOps

from pipes_core.ocr import Raster
from pipes_workers.ocr.spotting import LONGEST_SIDE, MOST_PIXELS, Band, bands_of, letters_in

_LEAST_SKEW = 0.15  # degrees; less moves a line's end by under a third of a small letter
_SLICE = 8  # pixels; the width of the columns that are slid against each other
_SMALL_LETTERS, _LARGE_LETTERS = 14, 26  # pixels; the range for the height of an x
_PATCH = 16  # pixels


def raster_of(picture: Image.Image) -> Raster:
    return Raster(picture.tobytes(), *picture.size)


def evenly_lit(picture: Image.Image) -> Image.Image:
    """Dark on white, without the shadows of a photograph, which would defeat one threshold for the whole page."""
    patches = picture.reduce(min(_PATCH, *picture.size))
    levels = sorted(patches.tobytes())
    darkest, lightest = cast("tuple[int, int]", picture.getextrema())
    if levels[len(levels) // 2] < min(100, (darkest + lightest) / 2) and levels[len(levels) * 9 // 10] < 128:
        return evenly_lit(ImageOps.invert(picture))
    paper = patches.filter(ImageFilter.MaxFilter(5))
    levels = sorted(paper.tobytes())
    if levels[len(levels) // 4] > 240:
        return picture
    floor = levels[-1] // 2  # what is darker than this all over is a figure, or the ground of white letters
    shade = paper.point(lambda level: 255 - max(level, floor)).resize(picture.size, Image.Resampling.BILINEAR)
    return ImageOps.autocontrast(ImageChops.add(picture, shade))


def skew_of(glance: Image.Image) -> float:
    """The degrees to turn it by, against the clock, so that its lines run straight across or straight down."""
    edges = ImageChops.difference(glance, glance.filter(ImageFilter.BoxBlur(2))).convert("F")
    if min(edges.size) < 2 * _SLICE:
        return 0
    across, down = (view.reduce((_SLICE, 1)) for view in (edges, edges.transpose(Image.Transpose.ROTATE_90)))
    coarse = [view.reduce(2) for view in (across, down)]

    def best(views: list[Image.Image], angles: list[float]) -> float:
        return max(angles, key=lambda angle: sum(_sharpness(view, angle) for view in views))

    rough = best(coarse, sorted(range(-45, 45), key=abs))
    view = max(across, down, key=lambda view: _sharpness(view, rough))
    fine = best([view], [rough + step / 8 for step in range(-6, 7)])
    is_better = _sharpness(view, fine) > 1.1 * _sharpness(view, 0)
    return fine if is_better and abs(fine) >= _LEAST_SKEW else 0


def _sharpness(slices: Image.Image, angle: float) -> float:
    """How much each row's sum differs from the next, when the rows are taken at this slope."""
    slope = math.tan(math.radians(angle)) * _SLICE
    slid = slices.transform(slices.size, Image.Transform.AFFINE, (1, 0, 0, slope, 1, -slope * slices.width / 2))
    means = array("f", slid.reduce((slid.width, 1)).tobytes())
    return (slid.width * math.dist(means[1:], means[:-1])) ** 2


def turned(picture: Image.Image, degrees: float) -> Image.Image:
    return picture.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=255) if degrees else picture


def text_bands(glance: Image.Image) -> list[Band]:
    """The horizontal lines of text, in this picture's pixels. Large letters show only in a smaller copy."""
    small = glance.reduce(min(3, *glance.size))
    large = [Band(3 * b.left, 3 * b.top, 3 * b.right, 3 * b.height, b.letters) for b in bands_of(raster_of(small))]
    return max(bands_of(raster_of(glance)), [band for band in large if band.height > 20], key=letters_in)


def reading_scale(picture: Image.Image, letter_heights: list[float]) -> float:
    """Small print is enlarged for accuracy. Only a large picture is shrunk, since it may hold small print too."""
    height = median(letter_heights) if letter_heights else _SMALL_LETTERS
    pixels = picture.width * picture.height
    scale = 1.0
    if height < _SMALL_LETTERS - 2:
        scale = min(3, _SMALL_LETTERS / height * 1.2)
    elif height > _LARGE_LETTERS:
        scale = min(1, max(_LARGE_LETTERS / height, math.sqrt(4_000_000 / pixels)))
    return min(scale, math.sqrt(MOST_PIXELS / pixels), LONGEST_SIDE / max(picture.size))
