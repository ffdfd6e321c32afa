"""The horizontal and vertical lines that a page draws."""

from ctypes import byref, c_float, c_int
from itertools import compress, repeat, starmap
from operator import eq
from struct import Struct

from pipes_workers.parsers.pdf.layout.textpage import TextPage
from pipes_workers.parsers.pdf.pdfium import FORM_OBJECT, PATH_OBJECT, Box, Handle, bounds_of, lib

Rule = tuple[float, float, float]
"""Its place across its direction, and its start and end along it."""
Matrix = tuple[float, ...]

TOLERANCE = 2.5  # points, within which two rules are one or meet

_LINE_TO, _CURVE_TO = 0, 1  # FPDF_SEGMENT_*
_THICKEST = 4.5
_SHORTEST = 3
_RECTANGLE = 5  # segments
_MOST_SEGMENTS = 2000  # a path with more is a drawing
_MOST_OBJECTS = 50_000
_IDENTITY = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)

_floats = (c_float * 6)()
_x, _y = byref(_floats), byref(_floats, 4)
_two_floats = Struct("2f").unpack_from
_is_stroked = c_int()
_draw_mode = byref(c_int()), byref(_is_stroked)


def read_rules(page: Handle, text: TextPage) -> tuple[list[Rule], list[Rule]]:
    """The horizontal ones and the vertical ones, with those that continue each other merged."""
    horizontal, vertical = [], []
    boxes = _strokes(page, lib.FPDFPage_CountObjects(page), _IDENTITY, is_form=False)
    for left, bottom, right, top in boxes if text.is_plain else starmap(text.framed, boxes):
        width, height = right - left, top - bottom
        if height < _THICKEST and width > _SHORTEST and width > height:
            horizontal.append(((bottom + top) / 2, left, right))
        elif width < _THICKEST and height > _SHORTEST:
            vertical.append(((left + right) / 2, bottom, top))
    return _merged(horizontal), _merged(vertical)


def _strokes(holder: Handle, count: int, matrix: Matrix, is_form: bool) -> list[Box]:
    """`holder` is the page or a form on it, and `matrix` leads from its space to the page's."""
    get_object = lib.FPDFFormObj_GetObject if is_form else lib.FPDFPage_GetObject
    items = list(map(get_object, repeat(holder), range(min(count, _MOST_OBJECTS))))
    kinds = list(map(lib.FPDFPageObj_GetType, items))
    boxes: list[Box] = []
    placed: list[Box] = []  # in the page's space already
    for item in compress(items, map(eq, kinds, repeat(PATH_OBJECT))):
        box = left, bottom, right, top = bounds_of(item)
        if right - left < _THICKEST or top - bottom < _THICKEST:
            boxes.append(box)
            continue
        lib.FPDFPath_GetDrawMode(item, *_draw_mode)
        segments = lib.FPDFPath_CountSegments(item)
        if segments == _RECTANGLE and _is_stroked:
            boxes += (left, bottom, right, bottom), (left, top, right, top)
            boxes += (left, bottom, left, top), (right, bottom, right, top)
        elif segments <= _MOST_SEGMENTS and (_is_stroked or segments > _RECTANGLE):  # a filled one is shading
            placed += _edges(item, segments, matrix)
    for item in compress(items, map(eq, kinds, repeat(FORM_OBJECT))) if FORM_OBJECT in kinds else ():
        placed += _strokes(item, lib.FPDFFormObj_CountObjects(item), _placed(item, matrix), is_form=True)
    return placed + ([_moved(box, matrix) for box in boxes] if is_form else boxes)


def _edges(path: Handle, count: int, matrix: Matrix) -> list[Box]:
    """The straight edges of a path that is more than one rule: a cell's frame, or a whole grid."""
    a, b, c, d, e, f = _placed(path, matrix)
    get_kind, get_point = lib.FPDFPathSegment_GetType, lib.FPDFPathSegment_GetPoint
    edges = []
    last_x = last_y = 0.0
    for segment in map(lib.FPDFPath_GetPathSegment, repeat(path), range(count)):
        if (kind := get_kind(segment)) == _CURVE_TO:
            return []
        get_point(segment, _x, _y)
        x, y = _two_floats(_floats)
        x, y = a * x + c * y + e, b * x + d * y + f
        if kind == _LINE_TO:
            left, right = (x, last_x) if x < last_x else (last_x, x)
            edges.append((left, y, right, last_y) if y < last_y else (left, last_y, right, y))
        last_x, last_y = x, y
    return edges


def _placed(item: Handle, outer: Matrix) -> Matrix:
    """From the object's own space to the page's."""
    lib.FPDFPageObj_GetMatrix(item, _floats)
    a, b, c, d, e, f = _floats[:]
    g, h, i, j, k, m = outer
    return a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + m


def _moved(box: Box, matrix: Matrix) -> Box:
    a, b, c, d, e, f = matrix
    left, bottom, right, top = box
    x1, x2 = sorted((a * left + c * bottom + e, a * right + c * top + e))
    y1, y2 = sorted((b * left + d * bottom + f, b * right + d * top + f))
    return x1, y1, x2, y2


def _merged(rules: list[Rule]) -> list[Rule]:
    bundles: dict[float, list[tuple[float, float]]] = {}
    anchor = float("-inf")
    for place, start, end in sorted(rules):
        if place - anchor > TOLERANCE:
            anchor = place
            bundle = bundles[place] = []
        bundle.append((start, end))
    merged: list[Rule] = []
    for place, bundle in bundles.items():
        bundle.sort()
        first, last = bundle[0]
        for start, end in bundle:
            if start > last + TOLERANCE:
                merged.append((place, first, last))
                first = start
            if end > last:
                last = end
        merged.append((place, first, last))
    return merged
