"""Finds the parts of a page that may show text which the page does not hold. It draws nothing."""

from collections import Counter
from typing import NamedTuple

from pipes_workers.ocr.spotting import PASSAGE_LETTERS
from pipes_workers.parsers.pdf.content import calls
from pipes_workers.parsers.pdf.content.drawing import objects_of
from pipes_workers.parsers.pdf.layout.page import Box, Content, Word
from pipes_workers.parsers.pdf.pdfium import INVISIBLE, PATH_OBJECT, TEXT_OBJECT, Handle

_SMALLEST_SIDE, _SMALLEST_SHARE = 36, 0.02  # of a picture: in points, and of the page
_MOST_PICTURES = 500
_STAMP_LETTERS = 100
_COVERED = 0.15  # running text covers more than this share of its background, and a stamp or a form's answers less
_SEGMENTS_A_LETTER = 12  # few outlines have less
_BOX_SEGMENTS = 5
WHOLE_PAGE = 0.6


class Area(NamedTuple):
    """`box` is in the frame."""

    box: Box
    is_page: bool
    """It fills the page, and little or nothing is typed there."""


def size_of(box: Box) -> float:
    left, top, right, bottom = box
    return max(0.0, right - left) * max(0.0, bottom - top)


def doubtful_areas(page: Handle, content: Content) -> list[Area]:
    """Where pictures or outlines have room for text."""
    drawing, bounds = content.drawing, content.bounds
    if (content.words and not (drawing.pictures or drawing.shapes)) or not size_of(bounds):
        return []
    boxes = [box for box in _joined_pictures(content) if not _is_background(box, content.words)]
    is_bare = len(content.words) < _STAMP_LETTERS and sum([len(word.text) for word in content.words]) < _STAMP_LETTERS
    if not content.words or (is_bare and drawing.shapes) or _stand_like_letters(drawing.shapes):
        letters = PASSAGE_LETTERS if content.words else 5
        counts = [calls.segment_count(path) for path in objects_of(page, PATH_OBJECT)]
        if sum([count for count in counts if count > _BOX_SEGMENTS]) > letters * _SEGMENTS_A_LETTER:
            boxes = [bounds if is_bare else _around(boxes + drawing.shapes, bounds)]
    if not boxes or (content.words and _has_ocr_layer(page)):
        return []
    if not content.words or (is_bare and sum(map(size_of, boxes)) > WHOLE_PAGE * size_of(bounds)):
        return [Area(bounds, True)]
    return [Area(box, False) for box in boxes]


def _joined_pictures(content: Content) -> list[Box]:
    """Scanners and printer drivers cut a picture into strips or tiles, or lay several over each other."""
    found: list[Box] = []
    pictures = content.drawing.pictures
    for box in pictures if len(pictures) <= _MOST_PICTURES else [_around(pictures, content.bounds)]:
        box = _around([box], content.bounds)
        if _is_large(box, content.bounds) and _is_background(box, content.words):
            continue
        touching = [
            o for o in found if o[0] < box[2] + 1 and box[0] < o[2] + 1 and o[1] < box[3] + 1 and box[1] < o[3] + 1
        ]
        found = [other for other in found if other not in touching] + [_around([box, *touching], content.bounds)]
    return [box for box in found if _is_large(box, content.bounds) or (not content.words and size_of(box))]


def _is_large(box: Box, bounds: Box) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) >= _SMALLEST_SIDE and size_of(box) > _SMALLEST_SHARE * size_of(bounds)


def _around(boxes: list[Box], bounds: Box) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    left, top, right, bottom = bounds
    return max(left, min(lefts)), max(top, min(tops)), min(right, max(rights)), min(bottom, max(bottoms))


def _is_background(box: Box, words: list[Word]) -> bool:
    left, top, right, bottom = box
    covered = 0.0
    for word in words:
        if top <= (word.top + word.bottom) / 2 <= bottom and left <= (word.left + word.right) / 2 <= right:
            covered += 0.0 if word.angle else (word.right - word.left) * word.size
    return covered > _COVERED * size_of(box)


def _stand_like_letters(shapes: list[Box]) -> bool:
    """Many small shapes of several widths on common baselines, or several that are each as flat as a line of text."""
    if len(shapes) < 3:
        return False
    small = [shape for shape in shapes if shape[3] - shape[1] < 40]
    if sum([right - left > max(150, 10 * (bottom - top)) for left, top, right, bottom in small]) >= 3:
        return True
    rows = Counter([round(bottom) for _, _, _, bottom in small])
    lined = [round(right - left, 1) for left, _, right, bottom in small if rows[round(bottom)] >= 8]
    return len(lined) > max(PASSAGE_LETTERS / 3, len(small) / 2) and len(set(lined)) > 5


def _has_ocr_layer(page: Handle) -> bool:
    return INVISIBLE in [calls.render_mode(item) for item in objects_of(page, TEXT_OBJECT)]
