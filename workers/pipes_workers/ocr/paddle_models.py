"""Runs PaddleOCR's two models on ONNX Runtime: one finds the lines of text, and one reads each of them."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions
from PIL import Image

from pipes_core.ocr import OcrWord, Raster
from pipes_workers.ocr.spotting import glance_size
from pipes_workers.shared.patterns import regex

_FINDER_STEP = 32  # both sides of its input are multiples of this
_FINDER_SHRINKS = 2.2  # at this size, letters of the height that engines are given are still found
_FINDER_PIXELS = 150_000, 3_000_000  # it shrinks nothing below the first, and everything to the second
_IS_TEXT, _IS_LINE = 0.3, 0.5  # the chances that a pixel and that a patch need, as in PaddleOCR
_GROWTH = 1.5  # the finder marks a line's core, which is smaller than the line by a margin in this proportion
_READER_HEIGHT, _READER_STEP = 48, 8  # pixels; it names one letter, or none, for each step
_NARROWED = 0.75  # its time grows with the width, and letters this narrow are still read
_BLANK = regex(rb"\x01+")
_SURE = 0.85
_HOPELESS = 0.4
_WIDEST_PIECE = 4000  # pixels; memory grows with the square of this


class _Line(NamedTuple):
    """A rectangle by its middle, its size, and its slope in radians."""

    x: float
    y: float
    length: float
    height: float
    angle: float

    def point(self, along: float, across: float) -> tuple[float, float]:
        """Both are shares, from the line's start and from its top."""
        along, across = (along - 0.5) * self.length, (across - 0.5) * self.height
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + along * cos - across * sin, self.y + along * sin + across * cos


def read_lines(raster: Raster, finder: str, reader: str) -> list[list[OcrWord]]:
    picture = Image.frombytes("L", (raster.width, raster.height), raster.pixels)
    lines = []
    for line in _find_lines(picture, finder):
        words = _read_line(picture, line, reader, _NARROWED)
        if _HOPELESS < _confidence(words) < _SURE:
            words = max(words, _read_line(picture, line, reader, 1.1), key=_confidence)
        if _confidence(words) < _SURE and abs(line.angle) > 1:  # an upright label may run either way
            words = max(
                words, _read_line(picture, line._replace(angle=line.angle + math.pi), reader, 1), key=_confidence
            )
        if words:
            lines.append(words)
    return lines


def read_one_line(raster: Raster, reader: str) -> list[OcrWord]:
    pixels, width, height = raster
    line = _Line(width / 2, height / 2, width + height / 4, 1.1 * height, 0)
    return _read_line(Image.frombytes("L", (width, height), pixels), line, reader, 0.9)


def _confidence(words: list[OcrWord]) -> float:
    return sum(word.confidence for word in words) / len(words) if words else 0


@cache
def _model(path: str) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # there is a worker for each core
    options.enable_mem_pattern = False  # it would keep a plan for every size of input
    options.log_severity_level = 4
    return InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def _alphabet(reader: str) -> list[str]:
    """The first entry stands for no letter."""
    return ["", *_model(reader).get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(path: str, picture: Image.Image) -> NDArray[np.float32]:
    levels = np.asarray(picture, np.float32) / 127.5 - 1
    chances: NDArray[np.float32] = _model(path).run(None, {"x": np.repeat(levels[None, None], 3, axis=1)})[0][0]
    return chances


def _find_lines(picture: Image.Image, finder: str) -> Iterator[_Line]:
    least, most = _FINDER_PIXELS
    size = glance_size(*picture.size, min(most, max(least, int(picture.width * picture.height / _FINDER_SHRINKS**2))))
    width, height = (math.ceil(side / _FINDER_STEP) * _FINDER_STEP for side in size)
    chances = _run(finder, picture.resize((width, height), Image.Resampling.BILINEAR))[0]
    across, down = picture.width / width, picture.height / height
    for rows, columns in _patches(chances > _IS_TEXT):
        if len(rows) > 5 and chances[rows, columns].mean() >= _IS_LINE:
            yield _fitted_line((columns + 0.5) * across, (rows + 0.5) * down, down)


def _patches(mask: NDArray[np.bool_]) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """The rows and columns of each group of pixels that touch, found by joining runs to those in the row above."""
    rows, columns = np.nonzero(np.diff(mask, prepend=False, append=False))
    runs = list(zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True))
    parents = list(range(len(runs)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_above = 0
    for index, (row, start, end) in enumerate(runs):
        while (runs[first_above][0], runs[first_above][2]) < (row - 1, start):
            first_above += 1
        above = first_above
        while runs[above][0] == row - 1 and runs[above][1] <= end:
            parents[root(above)] = root(index)
            above += 1
    groups: dict[int, list[tuple[int, int, int]]] = {}
    for index, run in enumerate(runs):
        groups.setdefault(root(index), []).append(run)
    for group in groups.values():
        yield (
            np.concatenate([np.full(end - start, row) for row, start, end in group]),
            np.concatenate([np.arange(start, end) for _, start, end in group]),
        )


def _fitted_line(xs: NDArray[np.floating], ys: NDArray[np.floating], pixel: float) -> _Line:
    """The rectangle along the points' main axis. A short patch has no clear axis, and is taken as level."""
    x, y = float(xs.mean()), float(ys.mean())
    xs, ys = xs - x, ys - y
    short, long = sorted((np.ptp(xs), np.ptp(ys)))
    is_long = long > 3 * short or len(xs) * pixel**2 < long * short / 2  # one that slants fills little of its box
    angle = 0.5 * math.atan2(2 * (xs * ys).mean(), (xs * xs - ys * ys).mean()) if is_long else 0
    cos, sin = math.cos(angle), math.sin(angle)
    along, across = xs * cos + ys * sin, ys * cos - xs * sin
    length, height = float(np.ptp(along)) + pixel, math.sqrt(12 * across.var() + pixel**2)
    margin, middle = _GROWTH * length * height / (length + height), float(along.max() + along.min()) / 2
    return _Line(x + middle * cos, y + middle * sin, length + margin, height + margin, angle)


def _word_ends(words: list[list[int]], strip: Image.Image) -> list[tuple[int, int]]:
    """A step places a letter only roughly, so each word ends at the widest blank between it and the next."""
    core = np.asarray(strip)[_READER_HEIGHT // 5 : -_READER_HEIGHT // 5].astype(np.int16)
    contrast = np.abs(core - np.median(core)).max(axis=0)
    is_blank = (contrast < contrast.max() / 3).tobytes()
    middles = [(step + 0.5) * _READER_STEP for word in words for step in (word[0], word[-1])]
    bounds = [0, *map(int, middles), strip.width]
    edges: list[int] = []
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        blanks = [blank.span() for blank in _BLANK.finditer(is_blank, start, end)]
        middle = 0 if not start else end if end == strip.width else (start + end) // 2
        edges += max(blanks, key=lambda span: span[1] - span[0], default=(middle, middle))
    return list(zip(edges[1:-1:2], edges[2::2], strict=True))


def _read_line(picture: Image.Image, line: _Line, reader: str, narrowed: float) -> list[OcrWord]:
    corners = (*line.point(0, 0), *line.point(0, 1), *line.point(1, 1), *line.point(1, 0))
    size = math.ceil(line.length), math.ceil(line.height)
    strip = picture.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR, fillcolor=255)
    steps = max(4, round(narrowed * _READER_HEIGHT * line.length / line.height / _READER_STEP))
    strip = strip.resize((steps * _READER_STEP, _READER_HEIGHT), Image.Resampling.BICUBIC)
    best: list[int] = []
    confidences: list[float] = []
    for start in range(0, strip.width, _WIDEST_PIECE):
        chances = _run(reader, strip.crop((start, 0, min(strip.width, start + _WIDEST_PIECE), _READER_HEIGHT)))
        best += chances.argmax(1).tolist()
        confidences += chances.max(1).tolist()
    alphabet = _alphabet(reader)
    words: list[list[int]] = [[]]
    for step, letter in enumerate(best):
        if alphabet[letter].isspace():
            words.append([])
        elif letter and not (step and letter == best[step - 1]):  # a wide letter is named on several steps
            words[-1].append(step)
    words = list(filter(None, words))
    found = []
    for word, ends in zip(words, _word_ends(words, strip), strict=True):
        xs, ys = zip(*(line.point(end / strip.width, across) for end in ends for across in (0, 1)), strict=True)
        text = "".join(alphabet[best[step]] for step in word)
        doubts = sorted(confidences[step] for step in word)[: 1 + len(word) // 8]  # Chinese has no spaces to end a word
        found.append(OcrWord(text, min(xs), min(ys), max(xs), max(ys), sum(doubts) / len(doubts)))
    return found
