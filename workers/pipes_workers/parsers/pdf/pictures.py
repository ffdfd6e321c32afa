"""Draws pages for OCR, and figures as PNG files."""

import struct
from collections.abc import Iterator
from ctypes import c_ulong, create_string_buffer
from functools import partial
from itertools import groupby

from zlib_ng import zlib_ng

from pipes_core.model.blocks import Box, Image
from pipes_core.ocr import Raster
from pipes_core.parsing import Embedded
from pipes_workers.ocr.spotting import MOST_PIXELS, glance_size
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.parsers.pdf.pdfium import Handle, lib

GREY, COLOUR = 1, 3  # bytes for each pixel

_FORMATS = {GREY: 1, COLOUR: 2}  # FPDFBitmap_Gray and FPDFBitmap_BGR in fpdfview.h
_RED_FIRST = 0x10  # FPDF_REVERSE_BYTE_ORDER
_ANNOTATIONS = 0x01  # FPDF_ANNOT
_WHITE = c_ulong(0xFFFFFFFF)
_FIGURE_RESOLUTION = 200  # dots an inch
_FARTHEST = 1 << 30  # pixels, since PDFium takes C ints


def drawn(page: Handle, box: Box, resolution: float, depth: int, with_annotations: bool = False) -> Raster:
    """A part of the page as it is shown."""
    left, top, right, bottom = box
    across, down = max(1.0, right - left), max(1.0, bottom - top)
    width, height = glance_size(across * resolution / 72, down * resolution / 72, MOST_PIXELS)
    page_width, page_height = lib.FPDF_GetPageWidthF(page), lib.FPDF_GetPageHeightF(page)
    area = -left * width / across, -top * height / down, page_width * width / across, page_height * height / down
    pixels = create_string_buffer(depth * width * height)
    bitmap = lib.FPDFBitmap_CreateEx(width, height, _FORMATS[depth], pixels, depth * width)
    lib.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, _WHITE)
    whole = [round(max(-_FARTHEST, min(value, _FARTHEST))) for value in area]
    lib.FPDF_RenderPageBitmap(bitmap, page, *whole, 0, _RED_FIRST * (depth == COLOUR) | _ANNOTATIONS * with_annotations)
    lib.FPDFBitmap_Destroy(bitmap)
    return Raster(pixels.raw, width, height)


def figure_files(document: PdfFile, figures: list[Image]) -> Iterator[Embedded]:
    """A figure may be made of many pictures, shapes and labels, so it is drawn as its page shows it."""
    for number, on_page in groupby(figures, lambda figure: figure.page or 1):
        with document.page(number - 1) as page:
            for count, figure in enumerate(on_page, 1):
                if figure.box:
                    name = f"page-{number}-figure-{count}.png"
                    yield Embedded(
                        partial(_png, page, figure.box),
                        name,
                        "image/png",
                        inline=True,
                        is_preview=True,
                        **figure.location(),
                    )


def _png(page: Handle, box: Box) -> bytes:
    return png_file(drawn(page, box, _FIGURE_RESOLUTION, COLOUR))


def png_file(colours: Raster) -> bytes:
    """Pillow is no part of the base install."""
    pixels, width, height = colours
    stride = COLOUR * width
    rows = b"".join([b"\0" + pixels[start : start + stride] for start in range(0, len(pixels), stride)])
    header = struct.pack(">II5B", width, height, 8, 2, 0, 0, 0)  # eight bits each of red, green and blue
    chunks = b"IHDR" + header, b"IDAT" + zlib_ng.compress(rows), b"IEND"
    framed = [struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib_ng.crc32(chunk)) for chunk in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
