"""The order in which people read the shapes of a slide, whatever order they are stacked in.

The rules:
- A slide is read in bands from the top, and a band from the left, or from the right in Arabic and Hebrew.
- Bands that share a gutter are columns, each read to its end. Narrow labels beside their texts are rows instead.
- A group is one shape. A shape with no text, or no known place, stays behind the one that it is stacked on.
- Headers and footers come last.
"""

import unicodedata
from collections.abc import Callable, Iterable

from msgspec import Struct

from pipes_core.model.blocks import Image, TableRows, TextBlock
from pipes_core.parsing import Piece

# Boxes are larger than their text, and often overlap a little. This much of each side does not count.
_MARGIN_ACROSS, _MARGIN_DOWN = 0.1, 0.2
_WIDEST_LABEL = 0.6  # as a share of the text beside it
_DEEPEST = 16
_MOST_COLUMNS = 64  # more are a diagram, and would make the search for gutters quadratic
_LETTERS_SAMPLED = 20


class Box(Struct, frozen=True, gc=False):
    left: float
    top: float
    width: float
    height: float

    def turned(self, degrees: float) -> "Box":
        """About its centre, to the nearest quarter turn."""
        if not 45 <= degrees % 180 < 135:
            return self
        shift = (self.width - self.height) / 2
        return Box(self.left + shift, self.top - shift, self.height, self.width)


Shape = tuple[Box | None, list[Piece]]
_Range = tuple[float, float]


class _Placed:
    """A shape, and the part of its box that counts."""

    __slots__ = ("bottom", "left", "pieces", "right", "top")

    def __init__(self, box: Box, pieces: list[Piece]) -> None:
        self.left, self.right = box.left + box.width * _MARGIN_ACROSS, box.left + box.width * (1 - _MARGIN_ACROSS)
        self.top, self.bottom = box.top + box.height * _MARGIN_DOWN, box.top + box.height * (1 - _MARGIN_DOWN)
        self.pieces = list(pieces)


def in_reading_order(shapes: Iterable[Shape]) -> list[Piece]:
    """`shapes` come from the back to the front."""
    first: list[Piece] = []
    last: list[Piece] = []
    placed: list[_Placed] = []
    for box, pieces in shapes:
        text = _first_text(pieces)
        if text and text.role in ("header", "footer"):
            last += pieces
        elif text and box:
            placed.append(_Placed(box, pieces))
        else:
            (placed[-1].pieces if placed else first).extend(pieces)
    if len(placed) > 1 and _is_right_to_left(placed):
        for shape in placed:
            shape.left, shape.right = -shape.right, -shape.left
    return first + [piece for shape in _ordered(placed, 0) for piece in shape.pieces] + last


def _first_text(pieces: list[Piece]) -> TextBlock | TableRows | None:
    for piece in pieces:
        if isinstance(piece, (TextBlock, TableRows)) and type(piece) is not Image:
            return piece
    return None


def _is_right_to_left(shapes: list[_Placed]) -> bool:
    sample = "".join([p.text[:_LETTERS_SAMPLED] for shape in shapes for p in shape.pieces if isinstance(p, TextBlock)])
    if sample.isascii() or {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, set(sample))):
        return False
    directions = list(map(unicodedata.bidirectional, sample))
    return directions.count("R") + directions.count("AL") > directions.count("L")


def _ordered(shapes: list[_Placed], depth: int) -> list[_Placed]:
    if len(shapes) < 2:
        return shapes
    if depth == _DEEPEST:
        return sorted(shapes, key=_corner)
    parts = bands = _split(shapes, _down)
    if 1 < len(bands) < len(shapes):
        parts = _sections(bands)
    if len(parts) == 1:
        columns = _split(shapes, _across)
        parts = bands if len(columns) == 1 or _are_labelled_rows(bands, columns) else columns
    if len(parts) == 1:  # they overlap, as when small boxes lie on a large one, so the rest are ordered without it
        largest = max(shapes, key=_area)
        others = _ordered([shape for shape in shapes if shape is not largest], depth + 1)
        index, corner = 0, _corner(largest)
        while index < len(others) and _corner(others[index]) < corner:
            index += 1
        others.insert(index, largest)
        return others
    return [shape for part in parts for shape in _ordered(part, depth + 1)]


def _across(shape: _Placed) -> _Range:
    return shape.left, shape.right


def _down(shape: _Placed) -> _Range:
    return shape.top, shape.bottom


def _corner(shape: _Placed) -> tuple[float, float]:
    return _top(shape), round(shape.left - (shape.right - shape.left) * _MARGIN_ACROSS / (1 - 2 * _MARGIN_ACROSS), 3)


def _area(shape: _Placed) -> float:
    return (shape.right - shape.left) * (shape.bottom - shape.top)


def _top(shape: _Placed) -> float:
    """The box's own edge, where its text starts."""
    return round(shape.top - (shape.bottom - shape.top) * _MARGIN_DOWN / (1 - 2 * _MARGIN_DOWN), 3)


def _split(shapes: list[_Placed], extent: Callable[[_Placed], _Range]) -> list[list[_Placed]]:
    """Cut at each gap that no shape crosses."""
    parts: list[list[_Placed]] = []
    reach = 0.0
    for shape in sorted(shapes, key=extent):
        start, end = extent(shape)
        if not parts or start > reach:
            parts.append([shape])
            reach = end
        else:
            parts[-1].append(shape)
            reach = max(reach, end)
    return parts


def _covered(ranges: list[_Range]) -> list[_Range]:
    covered: list[_Range] = []
    for start, end in sorted(ranges):
        if covered and start <= covered[-1][1]:
            covered[-1] = covered[-1][0], max(covered[-1][1], end)
        else:
            covered.append((start, end))
    return covered


def _sections(bands: list[list[_Placed]]) -> list[list[_Placed]]:
    """Join each band of several columns with those below it that keep to its gutters."""
    sections: list[list[_Placed]] = []
    columns: list[_Range] = []
    own_columns = [_covered([_across(shape) for shape in band]) for band in bands]
    for index, (band, own) in enumerate(zip(bands, own_columns, strict=True)):
        shared = _covered(columns + own) if 1 < len(columns) <= _MOST_COLUMNS else []
        opens_next = (  # a subheading over the columns below is nearer to those
            len(own) == 1
            and 0 < index < len(bands) - 1
            and len(own_columns[index + 1]) > 1
            and _gap(band, bands[index + 1]) < _gap(bands[index - 1], band)
        )
        if len(shared) > 1 and not opens_next:
            sections[-1] += band
            columns = shared
        else:
            sections.append(list(band))
            columns = own
    return sections


def _gap(above: list[_Placed], below: list[_Placed]) -> float:
    return min(map(_top, below)) - max([shape.bottom + shape.top - _top(shape) for shape in above])


def _are_labelled_rows(bands: list[list[_Placed]], columns: list[list[_Placed]]) -> bool:
    """Whether each band has one narrow shape in the first column, and more beside it."""
    labels, *others = [max([shape.right - shape.left for shape in column]) for column in columns]
    is_aligned = 1 < len(bands) == len(columns[0]) and min(map(len, bands)) > 1
    return is_aligned and labels < _WIDEST_LABEL * max(others)
