"""PDFium's C interface, from the library that the pypdfium2 wheel carries.

pypdfium2's own bindings declare some 500 prototypes on import and convert every argument, which triples the cost
of a call. Here nothing is converted: pass a `Handle` or a ctypes object for a pointer, and an int only for a C int.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from ctypes import c_double, c_float, c_ulong, c_void_p, create_string_buffer
from importlib.util import find_spec
from struct import Struct

Address = int
Index = int
"""Cython lets a .pxd file make C integers of these, but not of a plain `int`."""

TEXT_OBJECT, PATH_OBJECT, IMAGE_OBJECT, FORM_OBJECT = 1, 2, 3, 5  # FPDF_PAGEOBJ_* in fpdf_edit.h
INVISIBLE = 3  # the text rendering mode of an OCR layer (ISO 32000-1, 9.3.6)


class Handle(c_void_p):
    """ctypes would turn a plain `c_void_p` result into an int. A null handle is false."""


_RESULT_TYPES = {
    Handle: """FPDF_LoadMemDocument64 FPDF_LoadCustomDocument FPDF_LoadPage FPDFText_LoadPage FPDFText_GetTextObject
        FPDFPage_GetObject FPDFFormObj_GetObject FPDFPage_GetAnnot FPDFAnnot_GetLink
        FPDFLink_GetAction FPDFAnnot_GetFileAttachment FPDFDoc_GetAttachment FPDFDOC_InitFormFillEnvironment
        FPDFBookmark_GetFirstChild FPDFBookmark_GetNextSibling FPDF_StructTree_GetForPage
        FPDF_StructTree_GetChildAtIndex FPDF_StructElement_GetChildAtIndex FPDF_StructElement_GetAttributeAtIndex
        FPDF_StructElement_Attr_GetValue FPDFBitmap_CreateEx FPDFPageObj_GetMark""",
    c_float: "FPDF_GetPageWidthF FPDF_GetPageHeightF",
    c_double: "FPDFText_GetFontSize",
}
_scratch = create_string_buffer(256)
_SCRATCH_SIZE = c_ulong(len(_scratch))


def _load() -> ctypes.PyDLL:
    package = find_spec("pypdfium2_raw")
    if not (package and package.origin):
        raise ModuleNotFoundError("pypdfium2 is not installed", name="pypdfium2")
    name = "libpdfium.dylib" if sys.platform == "darwin" else "libpdfium.so"
    library = ctypes.PyDLL(os.path.join(os.path.dirname(package.origin), name))  # keeps the GIL, which is cheaper
    for result_type, functions in _RESULT_TYPES.items():
        for function in functions.split():
            getattr(library, function).restype = result_type
    library.FPDF_InitLibrary()
    return library


lib = _load()
_get_bounds = lib.FPDFPageObj_GetBounds
_box = (c_float * 4)()
_left, _bottom, _right, _top = (ctypes.byref(_box, 4 * index) for index in range(4))
_four_floats = Struct("4f").unpack_from


def bounds_of(page_object: Handle) -> tuple[float, float, float, float]:
    """Left, bottom, right and top."""
    _get_bounds(page_object, _left, _bottom, _right, _top)
    return _four_floats(_box)


def buffer_of(size: int) -> "ctypes.Array[ctypes.c_char]":
    """At least `size` bytes. ctypes makes a class for each new size, so we keep to a few."""
    return create_string_buffer(1 << size.bit_length())


def read_string(function: Callable[..., int], *arguments: object, encoding: str = "utf-16-le") -> str:
    """Call a function that takes a buffer and its size last, and returns the size that it needs."""
    buffer = _scratch
    size = function(*arguments, buffer, _SCRATCH_SIZE)
    if size > len(buffer):
        buffer = buffer_of(size)
        function(*arguments, buffer, c_ulong(size))
    return buffer.raw[:size].decode(encoding, "replace").replace("\0", "")


def read_stream(function: Callable[..., int], *arguments: object) -> bytes | None:
    """Call a function that takes a buffer, its size and a place for the size that it needs."""
    size = c_ulong()
    if not function(*arguments, None, c_ulong(0), ctypes.byref(size)):
        return None
    if buffer := bytearray(size.value):
        function(*arguments, ctypes.byref(ctypes.c_char.from_buffer(buffer)), size, ctypes.byref(size))
    return bytes(buffer)
