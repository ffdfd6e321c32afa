"""What the layout takes and what it works with.

Distances are in points, in a frame where most text runs to the right and y grows downwards. So a page that is
turned or that reads from the right has been turned or mirrored, and `Content.to_shown` leads back.
"""

from collections.abc import Callable

from pipes_core.model.blocks import Block, Role, Row

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Rule = tuple[float, float, float]
"""A straight line: its place across its direction, and its start and end along it."""
Matrix = tuple[float, float, float, float, float, float]
"""As in ISO 32000-1, 8.3.4."""
Index = int
"""Cython lets a .pxd file make a C integer of this, but not of a plain `int`."""

IDENTITY: Matrix = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)
BOLD, ITALIC, STRUCK, RAISED, LOWERED, LINKED, MONOSPACED, UNDERLINED, FAINT, STARTS_CELL = (
    1 << bit for bit in range(10)
)
"""The bits of a style."""

_MOST_COMPARED = 40  # words


def moved(box: Box, matrix: Matrix) -> Box:
    """Exact for quarter turns and mirrors."""
    a, b, c, d, e, f = matrix
    left, top, right, bottom = box
    x1, x2 = a * left + c * top + e, a * right + c * bottom + e
    y1, y2 = b * left + d * top + f, b * right + d * bottom + f
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


class Word:
    """A word, or the part of one that has one style."""

    def __init__(
        self, text: str, left: float, right: float, base: float, size: float, style: int, index: int, is_spaced: bool
    ) -> None:
        self.text = text
        self.left = left
        self.right = right
        self.base = base
        self.top = base - 0.8 * size
        self.bottom = base + 0.2 * size
        self.size = size
        self.style = style
        self.index = index
        """It grows in the order in which words were drawn. Within a line, that is the order of reading."""
        self.is_spaced = is_spaced
        """Whether it starts a word."""
        self.angle = 0
        """In degrees against the frame. If it is not 0, `top` and `bottom` place the word, and `base` is its middle."""
        self.link: str | None = None
        self.confidence = 0.0
        """How sure OCR was of it. A typed word has none."""


class Line:
    """Words on one baseline, with no wide gap between them. It takes its size and baseline from most of its text."""

    def __init__(self, words: list[Word], order: int) -> None:
        self.words = words
        """From left to right."""
        self.order = order
        """Its place in the order of drawing."""
        self.last_order = order
        """That of its last part, if it was put together from several."""
        self.is_prose = False
        """It is one of several long lines that were drawn under one another."""
        self.is_in_figure = False
        self.measure()

    def measure(self) -> None:
        """Call this after `words` has changed."""
        words = self.words
        main = words[0]
        left, top, right, bottom = main.left, main.top, main.right, main.bottom
        everywhere = anywhere = main.style
        index = main.index
        is_even = is_in_order = is_all_spaced = True
        for word in words:
            left, top = word.left if word.left < left else left, word.top if word.top < top else top
            right, bottom = word.right if word.right > right else right, word.bottom if word.bottom > bottom else bottom
            everywhere &= word.style
            anywhere |= word.style
            is_even = is_even and abs(word.size - main.size) < 0.2
            is_in_order = is_in_order and word.index >= index
            is_all_spaced = is_all_spaced and word.is_spaced
            index = word.index
        if not is_even:
            main = _main_word(words)
        self.left, self.top, self.right, self.bottom = left, top, right, bottom
        self.base, self.size, self.angle = main.base, main.size, main.angle
        self.style = everywhere if everywhere == anywhere else _main_style(words)
        self.any_style = anywhere
        self.read_words = words if is_in_order else sorted(words, key=_index)
        """In the order of reading."""
        if len(words) == 1:
            self.text = main.text
        elif is_all_spaced:
            pieces: list[str] = [""] * len(words)  # a list that grows would cost as much as the join
            for at in range(len(words)):
                pieces[at] = self.read_words[at].text
            self.text = " ".join(pieces)
        else:
            pieces = []
            for word in self.read_words:
                if word.is_spaced and pieces:
                    pieces.append(" ")
                pieces.append(word.text)
            self.text = "".join(pieces)


def _index(word: Word) -> int:
    return word.index


def _main_word(words: list[Word]) -> Word:
    """One of the largest size that has a fair share of the letters. Bullets and drop capitals have less."""
    main = words[0]
    for word in words:
        if len(word.text) > len(main.text):
            main = word
    most = _count_letters(words, main.size)
    for index in range(min(len(words), _MOST_COMPARED)):
        word = words[index]
        if word.size != main.size:
            count = _count_letters(words, word.size)
            if count > 4 * most or (word.size > main.size and 4 * count >= most):
                main, most = word, max(most, count)
    return main


def _count_letters(words: list[Word], size: float) -> int:
    count = 0
    for word in words:
        if word.size == size:
            count += len(word.text)
    return count


def _main_style(words: list[Word]) -> int:
    """What all its words share, apart from numbers, signs and note marks."""
    style = -1
    for word in words:
        if style & ~word.style and (len(word.text) > 3 or word.text.isalpha()):
            style &= word.style
    return max(style, 0)


class Passage:
    """What is read in one go: some lines, a table with the lines that it holds, or a figure with none."""

    def __init__(self, lines: list[Line], box: Box | None = None) -> None:
        self.lines = lines
        if box:
            self.left, self.top, self.right, self.bottom = box
        else:
            self.left, self.top, self.right, self.bottom = box_of(lines)
        self.order = lines[0].order if lines else 0
        self.breaks: set[int] | None = None
        """The lines that start after a deliberate line break."""
        self.table: Cells | None = None
        self.role: Role | None = None
        self.level = 0
        """That of a heading."""
        self.is_code = False

    def text(self) -> str:
        return self.lines[0].text if len(self.lines) == 1 else " ".join([line.text for line in self.lines])


def box_of(lines: list[Line]) -> Box:
    first = lines[0]
    left, top, right, bottom = first.left, first.top, first.right, first.bottom
    for line in lines:
        left, top = min(left, line.left), min(top, line.top)
        right, bottom = max(right, line.right), max(bottom, line.bottom)
    return left, top, right, bottom


def all_have(lines: list[Line], style: Index) -> bool:
    for line in lines:
        if not line.style & style:
            return False
    return True


class Cells:
    def __init__(self, rows: list[Row], header_rows: int) -> None:
        self.rows = rows
        self.header_rows = header_rows


class Drawing:
    """All that a page shows besides text. Rules that continue each other are merged, and sorted by their place."""

    def __init__(self) -> None:
        self.horizontal: list[Rule] = []
        self.vertical: list[Rule] = []
        self.fills: list[Box] = []
        """Filled rectangles: shading, or the bars of a chart."""
        self.shapes: list[Box] = []
        """Curves and slanting lines."""
        self.pictures: list[Box] = []


class Content:
    """One page. `words` are in the order in which they were drawn, and those of a line from left to right."""

    def __init__(self, words: list[Word], drawing: Drawing, bounds: Box, to_shown: Matrix = IDENTITY) -> None:
        self.words = words
        self.drawing = drawing
        self.bounds = bounds
        self.to_shown = to_shown
        self.has_ocr = False
        self.declared_tables: Callable[[list[Line], str], tuple[list[Passage], list[Line]]] | None = None
        """If the source marks its tables: given lines and the page's text, those tables and the lines outside them."""


class Page:
    def __init__(self, number: int, bounds: Box, to_shown: Matrix, text: str) -> None:
        self.number = number
        self.bounds = bounds
        self.to_shown = to_shown
        self.text = text
        """All of it, as a dictionary for words that are broken at a line's end."""
        self.passages: list[Passage] = []
        self.overlays: list[Passage] = []
        """Watermarks and line numbers."""
        self.off_page: list[Line] = []
        self.extras: list[Block] = []
        """What follows its text, such as comments."""

    def shown(self, passage: Passage) -> Box:
        return shown_box((passage.left, passage.top, passage.right, passage.bottom), self.to_shown)


def shown_box(box: Box, to_shown: Matrix) -> Box:
    """To a tenth of a point."""
    left, top, right, bottom = moved(box, to_shown)
    return _rounded(left), _rounded(top), _rounded(right), _rounded(bottom)


def _rounded(place: float) -> float:
    return (10 * place + 0.5) // 1 / 10 if -1e9 < place < 1e9 else 0.0
