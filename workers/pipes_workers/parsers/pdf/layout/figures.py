"""Finds figures: pictures, and the places where shapes and bars crowd together."""

from pipes_workers.parsers.pdf.layout.page import Box, Drawing, Index, Line
from pipes_workers.parsers.pdf.layout.paragraphs import is_caption
from pipes_workers.parsers.pdf.layout.running import MARGIN

_SMALLEST = 40  # points a side; anything less is an icon or an ornament
_NEAR = 14
_FEWEST_SHAPES = 4
_MOST_FIGURES, _MOST_FILLS, _MOST_SHAPES = 200, 400, 5000

_Cluster = tuple[Box, int]
"""With its weight, in shapes."""


def find_figures(drawing: Drawing, lines: list[Line], bounds: Box) -> list[Box]:
    """What lies behind running text is a background."""
    if not (drawing.pictures or drawing.shapes or drawing.fills):
        return []
    left, top, right, bottom = bounds
    bars = [box for box in drawing.fills[:_MOST_FILLS] if not _holds_text(box, lines)]
    clusters: list[_Cluster] = []
    large: list[Box] = []
    for boxes, weight in ((drawing.pictures, _FEWEST_SHAPES), (drawing.shapes, 1), (bars, 1)):
        for box in boxes[:_MOST_SHAPES]:
            width, height = box[2] - box[0], box[3] - box[1]
            is_curve = False
            if width > 2 * _SMALLEST and height > _SMALLEST:
                if _holds_prose(box, lines) or (lines and width * height > 0.8 * (right - left) * (bottom - top)):
                    continue
                is_curve = boxes is drawing.shapes and not _holds_text(box, lines)
                large += [box] if boxes is drawing.pictures else []
            if len(clusters) < _MOST_FIGURES and (width < 0.9 * (right - left) or height > _SMALLEST):
                _add(clusters, box, _FEWEST_SHAPES if is_curve else weight)
    figures = []
    for box, weight in clusters:
        if weight >= _FEWEST_SHAPES and _holds_prose(box, lines):  # pictures in two columns have run together
            figures += [one for one in large if box[0] <= one[0] <= box[2] and box[1] <= one[1] <= box[3]]
        elif weight >= _FEWEST_SHAPES:
            figures.append(box)
    shown = [(max(x1, left), max(y1, top), min(x2, right), min(y2, bottom)) for x1, y1, x2, y2 in figures]
    shown = [box for box in shown[:_MOST_FIGURES] if min(box[2] - box[0], box[3] - box[1]) >= _SMALLEST]
    margin = MARGIN * (bottom - top)  # where logos stand
    return [box for box in shown if box[3] > top + margin and box[1] < bottom - margin]


def _add(clusters: list[_Cluster], box: Box, weight: Index) -> None:
    left, top, right, bottom = box
    index = len(clusters) - 1
    while index >= 0:
        (x1, y1, x2, y2), known = clusters[index]
        if x1 - _NEAR < right and left < x2 + _NEAR and y1 - _NEAR < bottom and top < y2 + _NEAR:
            left, top, right, bottom = min(left, x1), min(top, y1), max(right, x2), max(bottom, y2)
            weight += known
            del clusters[index]
        index -= 1
    clusters.append(((left, top, right, bottom), weight))


def _holds_text(box: Box, lines: list[Line]) -> bool:
    """More than the figure that labels a bar."""
    left, top, right, bottom = box
    for line in lines:
        is_inside = top < line.base - 2 < bottom and line.left < right and line.right > left
        if is_inside and (len(line.text) > 6 or line.text[0].isalpha()):
            return True
    return False


def _holds_prose(box: Box, lines: list[Line]) -> bool:
    left, top, right, bottom = box
    count = 0
    for line in lines:
        if len(line.text) > 40 and top < line.base < bottom and left - 2 < line.left and line.right < right + 2:
            count += 1
    return count > 2


def with_labels(figure: Box, lines: list[Line]) -> Box:
    """Mark the lines in a figure and the short ones along its sides and its foot, and widen its box to hold those."""
    left, top, right, bottom = x1, y1, x2, y2 = figure
    for line in lines:
        if line.is_prose or not top < line.base < bottom + 1.5 * line.size:
            continue
        reach = 1.5 * line.size if len(line.words) <= 2 and not is_caption(line.text) else 0.0
        if line.base < bottom + reach and line.right > left - reach and line.left < right + reach:
            line.is_in_figure = True
            if reach:
                x1, x2, y2 = min(x1, line.left), max(x2, line.right), max(y2, line.bottom)
    return x1, y1, x2, y2
