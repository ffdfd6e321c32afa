"""Draws the doubtful areas of a page, to see whether they show text."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_uint, c_ulong, create_string_buffer

from zlib_ng import zlib_ng

from pipes_core.ocr import Raster
from pipes_workers.ocr.spotting import (
    GLANCE_PIXELS,
    PASSAGE_LETTERS,
    is_marked_paper,
    may_hold_passage,
    shows_passage,
    shows_text,
)
from pipes_workers.parsers.pdf.content.drawing import objects_of
from pipes_workers.parsers.pdf.doubts import WHOLE_PAGE, Area, size_of
from pipes_workers.parsers.pdf.layout.page import Box, Content, moved
from pipes_workers.parsers.pdf.pdfium import IMAGE_OBJECT, TEXT_OBJECT, Handle, lib
from pipes_workers.parsers.pdf.pictures import GREY, drawn

_STAMPED_LETTERS, _STAMPED_STROKES = 20, 5000
_GLANCE_RESOLUTION = 110  # dots an inch


class Spotter:
    """Looks at areas. It remembers pictures without text, since a template repeats them on every page."""

    def __init__(self) -> None:
        self._without_text: set[object] = set()

    def shows_text(self, page: Handle, content: Content, area: Area) -> bool:
        pictures = _objects(page, IMAGE_OBJECT)
        is_outlined = len(content.drawing.shapes) > 20 or not pictures
        if not (
            area.is_page or is_outlined or len(pictures) > 9 or any(may_hold_passage(*pixels_of(p)) for p in pictures)
        ):
            return False
        key = None if is_outlined or area.is_page else (area, *map(_checksum, pictures))
        if key in self._without_text:
            return False
        resolution = min(_GLANCE_RESOLUTION, 72 * (GLANCE_PIXELS / size_of(area.box)) ** 0.5)
        raster = without_words(picture_of(page, content, area.box, resolution), content, area.box)
        if size_of(area.box) <= WHOLE_PAGE * size_of(content.bounds):
            found = shows_passage(raster)
        elif content.words:
            letters = _STAMPED_LETTERS if area.is_page else PASSAGE_LETTERS
            found = shows_text(raster, letters) or is_marked_paper(raster, _STAMPED_STROKES)
        else:
            found = shows_text(raster) or is_marked_paper(raster)
        if key and not found:
            self._without_text.add(key)
        return found


def picture_of(page: Handle, content: Content, box: Box, resolution: float, with_text: bool = False) -> Raster:
    """Without its typed text, the page shows what a stamp hides."""
    with hidden([] if with_text else _objects(page, TEXT_OBJECT)):
        return drawn(page, moved(box, content.to_shown), resolution, GREY)


def without_words(raster: Raster, content: Content, box: Box) -> Raster:
    """With the places of typed words painted over, each in the colour at its corner."""
    left, top, right, bottom = moved(box, content.to_shown)
    _, width, height = raster
    across, down = width / (right - left), height / (bottom - top)
    pixels = bytearray(raster.pixels)
    for word in content.words:
        x1, y1, x2, y2 = moved((word.left - 1, word.top - 1, word.right + 1, word.bottom + 1), content.to_shown)
        start, end = max(0, int((x1 - left) * across)), min(width, int((x2 - left) * across) + 1)
        rows = range(max(0, int((y1 - top) * down)), min(height, int((y2 - top) * down) + 1))
        if start < end and rows and not word.angle % 90:
            paint = raster.pixels[rows[0] * width + start : rows[0] * width + start + 1] * (end - start)
            for row in rows:
                pixels[row * width + start : row * width + end] = paint
    return Raster(bytes(pixels), width, height)


def own_resolution(page: Handle, content: Content) -> float | None:
    """The dots to the inch of the page's largest picture."""
    sizes = [width * height for width, height in map(pixels_of, _objects(page, IMAGE_OBJECT))]
    boxes = content.drawing.pictures
    return 72 * (max(sizes) / max(map(size_of, boxes))) ** 0.5 if sizes and boxes else None


def pixels_of(picture: Handle) -> tuple[int, int]:
    width, height = c_uint(), c_uint()
    lib.FPDFImageObj_GetImagePixelSize(picture, byref(width), byref(height))
    return width.value, height.value


def _checksum(picture: Handle) -> int:
    size = lib.FPDFImageObj_GetImageDataRaw(picture, None, c_ulong(0))
    data = create_string_buffer(size)
    lib.FPDFImageObj_GetImageDataRaw(picture, data, c_ulong(size))
    return zlib_ng.crc32(data)


def _objects(page: Handle, kind: int) -> list[Handle]:
    return list(map(Handle, objects_of(page, kind)))


@contextmanager
def hidden(items: list[Handle]) -> Iterator[None]:
    for item in items:
        lib.FPDFPageObj_SetIsActive(item, 0)
    try:
        yield
    finally:
        for item in items:
            lib.FPDFPageObj_SetIsActive(item, 1)
