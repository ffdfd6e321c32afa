"""The rules, shading, shapes and pictures that a page draws."""

from pipes_workers.parsers.pdf.content import calls
from pipes_workers.parsers.pdf.layout.page import Drawing, Matrix
from pipes_workers.parsers.pdf.layout.rules import merged
from pipes_workers.parsers.pdf.pdfium import FORM_OBJECT, IMAGE_OBJECT, PATH_OBJECT, TEXT_OBJECT, Address, Handle, Index

_LINE_TO, _CURVE_TO = 0, 1  # FPDF_SEGMENT_*
_THICKEST, _SHORTEST = 4.5, 3.0  # of a rule, in points
_RECTANGLE = 5  # segments
_MOST_SEGMENTS = 2000  # a path with more is a shape
_MOST_OBJECTS = 50_000


def read_drawing(page: Handle, to_frame: Matrix) -> Drawing:
    drawing = Drawing()
    _read(drawing, page.value or 0, to_frame, False)
    drawing.horizontal, drawing.vertical = merged(drawing.horizontal), merged(drawing.vertical)
    return drawing


def objects_of(page: Handle, kind: Index) -> list[Address]:
    """Those in forms too."""
    found: list[Address] = []
    _collect(found, page.value or 0, kind, False)
    return found


def _collect(found: list[Address], holder: Address, wanted: Index, is_form: bool) -> None:
    for index in range(calls.form_object_count(holder) if is_form else calls.page_object_count(holder)):
        item = calls.form_object(holder, index) if is_form else calls.page_object(holder, index)
        kind = calls.kind_of(item)
        if kind == wanted:
            found.append(item)
        elif kind == FORM_OBJECT:
            _collect(found, item, wanted, True)


def _read(drawing: Drawing, holder: Address, matrix: Matrix, is_form: bool) -> None:
    """`holder` is the page or a form on it, and `matrix` leads from its space to the frame."""
    a, b, c, d, e, f = matrix
    count = calls.form_object_count(holder) if is_form else calls.page_object_count(holder)
    for index in range(min(count, _MOST_OBJECTS)):
        item = calls.form_object(holder, index) if is_form else calls.page_object(holder, index)
        kind = calls.kind_of(item)
        if kind == TEXT_OBJECT:
            continue
        if kind == FORM_OBJECT:
            _read(drawing, item, _placed(item, matrix), True)
            continue
        left, bottom, right, top = calls.bounds(item)
        x1, x2 = a * left + c * bottom + e, a * right + c * top + e
        y1, y2 = b * left + d * bottom + f, b * right + d * top + f
        left, top, right, bottom = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
        if not (-1e6 < left <= right < 1e6 and -1e6 < top <= bottom < 1e6):
            continue
        if right - left < _THICKEST or bottom - top < _THICKEST:
            _add_rule(drawing, left, top, right, bottom)
        elif kind == IMAGE_OBJECT:
            drawing.pictures.append((left, top, right, bottom))
        elif kind == PATH_OBJECT and not _read_path(drawing, item, matrix):
            drawing.shapes.append((left, top, right, bottom))


def _read_path(drawing: Drawing, path: Address, matrix: Matrix) -> bool:
    """Add its rules or its filled rectangles, and say whether that is all of it."""
    count = calls.segment_count(path)
    if count > _MOST_SEGMENTS:
        return False
    a, b, c, d, e, f = _placed(path, matrix)
    is_stroked = calls.is_stroked(path)
    red, green, blue, opacity = calls.fill_colour(path)
    is_seen = opacity > 0 and min(red, green, blue) < 254
    is_square = True
    last_x = last_y = left = top = right = bottom = 0.0
    corners = 0
    for index in range(count + 1):
        kind, x, y = calls.segment(path, min(index, count - 1))
        x, y = a * x + c * y + e, b * x + d * y + f
        if index == count or (kind != _LINE_TO and kind != _CURVE_TO):  # a part of the path has ended
            if is_square and not is_stroked and 3 < corners <= _RECTANGLE + 1:
                if right - left < _THICKEST or bottom - top < _THICKEST:
                    _add_rule(drawing, left, top, right, bottom)
                elif is_seen:
                    drawing.fills.append((left, top, right, bottom))
            left, top, right, bottom, corners = x, y, x, y, 0
        elif kind == _CURVE_TO or min(abs(x - last_x), abs(y - last_y)) > 2:
            if not is_stroked:
                return not is_seen
            is_square = False
        elif is_stroked or corners > _RECTANGLE:  # a filled outline with many corners is a frame or a grid
            _add_rule(drawing, min(x, last_x), min(y, last_y), max(x, last_x), max(y, last_y))
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        last_x, last_y = x, y
        corners += 1
    return is_square


def _add_rule(drawing: Drawing, left: float, top: float, right: float, bottom: float) -> None:
    if right - left > max(bottom - top, _SHORTEST):
        drawing.horizontal.append(((top + bottom) / 2, left, right))
    elif bottom - top > _SHORTEST:
        drawing.vertical.append(((left + right) / 2, top, bottom))


def _placed(item: Address, outer: Matrix) -> Matrix:
    """From the object's own space to the frame."""
    a, b, c, d, e, f = calls.matrix(item)
    g, h, i, j, k, m = outer
    return a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + m
