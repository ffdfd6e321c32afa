"""Finds the straight lines in a level picture. Tables need them, and engines misread them as letters."""

from PIL import Image, ImageDraw

from pipes_workers.shared.patterns import regex

PixelBox = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_STEP = 8  # pixels; along a rule, so many are averaged into one
_IS_DARK = bytes(level < 190 for level in range(256))
_IS_BLACK = bytes(level < 128 for level in range(256))
_RUN = regex(rb"\x01{4,}")


def take_rules(picture: Image.Image, letter_height: float) -> tuple[list[PixelBox], list[PixelBox]]:
    """The horizontal rules and the vertical ones. They are painted out of the picture."""
    if min(picture.size) < 4 * _STEP:
        return [], []
    across = _strokes(picture.reduce((_STEP, 1)), 5 * letter_height, letter_height)
    sideways = picture.reduce((1, _STEP)).transpose(Image.Transpose.TRANSPOSE)
    down = [(b, a, d, c) for a, b, c, d in _strokes(sideways, 4 * letter_height, letter_height)]
    across = [stroke for stroke in across if _stands_alone(picture, stroke, 0, 1)]
    down = [stroke for stroke in down if _stands_alone(picture, stroke, 1, 0)]
    draw = ImageDraw.Draw(picture)
    for left, top, right, bottom in across + down:
        draw.rectangle((left - 1, top - 1, right, bottom), fill=255)
    return across, down


def _strokes(averaged: Image.Image, shortest: float, letter_height: float) -> list[PixelBox]:
    """Long runs of dark pixels, with those in the rows beneath, where together they are thin."""
    dark, width = averaged.tobytes().translate(_IS_DARK), averaged.width
    strokes: list[list[int]] = []
    growing: list[list[int]] = []
    for row in range(averaged.height):
        above, growing = growing, []
        for run in _RUN.finditer(dark, row * width, (row + 1) * width):
            left, right = (_STEP * (place - row * width) for place in run.span())
            if right - left >= shortest:
                stroke = next((other for other in above if other[0] < right and left < other[2]), None)
                if stroke is None:
                    strokes.append(stroke := [left, row, right, row])
                stroke[:] = min(left, stroke[0]), stroke[1], max(right, stroke[2]), row + 1
                growing.append(stroke)
    thickest = max(4, 0.45 * letter_height)
    return [(left, top, right, bottom) for left, top, right, bottom in strokes if bottom - top <= thickest]


def _stands_alone(picture: Image.Image, stroke: PixelBox, across: int, down: int) -> bool:
    """The feet of a line's letters have gaps, and the bar that joins those of Arabic or Hindi has ink beside it."""
    left, top, right, bottom = stroke
    piece = picture.crop(stroke)
    inked = Image.frombytes("L", piece.size, piece.tobytes().translate(_IS_DARK)).getprojection()[across][_STEP:-_STEP]
    if sum(inked) < 0.96 * len(inked):
        return False
    before = (left - 3 * across, top - 3 * down, left - 2 if across else right, top - 2 if down else bottom)
    after = (right + 2 if across else left, bottom + 2 if down else top, right + 3 * across, bottom + 3 * down)
    for box in (before, after):
        is_inside = min(box) >= 0 and box[2] <= picture.width and box[3] <= picture.height
        beside = picture.crop(box).tobytes() if is_inside else b""
        if beside.translate(_IS_BLACK).count(1) > 0.15 * len(beside):
            return False
    return True
