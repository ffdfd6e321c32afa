"""The PDFium calls that are made for every word and every object. Handles are addresses.

calls.pyx has the same functions for the compiled modules, which call PDFium directly through it.
"""

from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_uint, c_void_p, create_string_buffer
from struct import Struct
from typing import Any

from pipes_workers.parsers.pdf.pdfium import lib

_Four = tuple[float, float, float, float]
_Six = tuple[float, float, float, float, float, float]

_floats = (c_float * 6)()
_numbers = (c_uint * 4)()
_x, _y = c_double(), c_double()
_name, _size = create_string_buffer(256), c_size_t()
_f0, _f1, _f2, _f3 = (byref(_floats, 4 * index) for index in range(4))
_n0, _n1, _n2, _n3 = (byref(_numbers, 4 * index) for index in range(4))
_four, _six = Struct("4f").unpack_from, Struct("6f").unpack_from


def _function(name: str, result: Any = c_int) -> Callable[..., Any]:
    """Only the first argument is declared, since each that is costs a conversion."""
    function = lib[name]
    function.argtypes, function.restype = (c_void_p,), result
    return function


_char_box = _function("FPDFText_GetLooseCharBox")
_char_origin = _function("FPDFText_GetCharOrigin")
_char_matrix = _function("FPDFText_GetMatrix")
_font_name = _function("FPDFFont_GetBaseFontName")
_is_embedded = _function("FPDFFont_GetIsEmbedded")
_font_file = _function("FPDFFont_GetFontData")
_fill_colour = _function("FPDFPageObj_GetFillColor")
_bounds = _function("FPDFPageObj_GetBounds")
_matrix = _function("FPDFPageObj_GetMatrix")
_draw_mode = _function("FPDFPath_GetDrawMode")
_segment = _function("FPDFPath_GetPathSegment", c_void_p)
_segment_kind = _function("FPDFPathSegment_GetType")
_segment_point = _function("FPDFPathSegment_GetPoint")

char_object: Callable[[int, int], int] = _function("FPDFText_GetTextObject", c_void_p)
char_size: Callable[[int, int], float] = _function("FPDFText_GetFontSize", c_double)
char_code: Callable[[int, int], int] = _function("FPDFText_GetUnicode")
is_generated: Callable[[int, int], int] = _function("FPDFText_IsGenerated")
is_unmapped: Callable[[int, int], int] = _function("FPDFText_HasUnicodeMapError")
char_index: Callable[[int, int], int] = _function("FPDFText_GetCharIndexFromTextIndex")
font_of: Callable[[int], int] = _function("FPDFTextObj_GetFont", c_void_p)
font_flags: Callable[[int], int] = _function("FPDFFont_GetFlags")
render_mode: Callable[[int], int] = _function("FPDFTextObj_GetTextRenderMode")
page_object: Callable[[int, int], int] = _function("FPDFPage_GetObject", c_void_p)
form_object: Callable[[int, int], int] = _function("FPDFFormObj_GetObject", c_void_p)
page_object_count: Callable[[int], int] = _function("FPDFPage_CountObjects")
form_object_count: Callable[[int], int] = _function("FPDFFormObj_CountObjects")
kind_of: Callable[[int], int] = _function("FPDFPageObj_GetType")
segment_count: Callable[[int], int] = _function("FPDFPath_CountSegments")


def char_box(text: int, index: int) -> _Four:
    """Left, top, right and bottom. It is as high as its font, and covers the character's advance and its ink."""
    _char_box(text, index, _f0)
    return _four(_floats)


def char_origin(text: int, index: int) -> tuple[float, float]:
    _char_origin(text, index, byref(_x), byref(_y))
    return _x.value, _y.value


def char_matrix(text: int, index: int) -> _Six:
    _char_matrix(text, index, _f0)
    return _six(_floats)


def font_name(font: int) -> bytes:
    return _name.value if 0 < _font_name(font, _name, c_size_t(len(_name))) <= len(_name) else b""


def font_file_size(font: int) -> int:
    """0 if it is not embedded."""
    return _size.value if _is_embedded(font) == 1 and _font_file(font, None, c_size_t(0), byref(_size)) else 0


def fill_colour(item: int) -> tuple[int, int, int, int]:
    if not _fill_colour(item, _n0, _n1, _n2, _n3):
        return 0, 0, 0, 255
    return _numbers[0], _numbers[1], _numbers[2], _numbers[3]


def bounds(item: int) -> _Four:
    """Left, bottom, right and top."""
    _bounds(item, _f0, _f1, _f2, _f3)
    return _four(_floats)


def matrix(item: int) -> _Six:
    _matrix(item, _f0)
    return _six(_floats)


def is_stroked(path: int) -> bool:
    _draw_mode(path, _n0, _n1)
    return bool(_numbers[1])


def segment(path: int, index: int) -> tuple[int, float, float]:
    """Its kind and its end."""
    handle = _segment(path, index)
    _segment_point(handle, _f0, _f1)
    return _segment_kind(handle), _floats[0], _floats[1]
