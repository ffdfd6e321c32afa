"""From words to lines, and from lines to rows: the lines that stand side by side."""

import re
from operator import attrgetter

from pipes_workers.parsers.pdf.layout.page import FAINT, LOWERED, MONOSPACED, RAISED, Box, Index, Line, Word

# Symbol fonts put their bullets in the private use area, and Word's second level is a Courier "o".
BULLETS = "•◦▪▫■□●○◆◇❖►▶▸➢➤➔✓✔‣⁃∙·\ue000-\uf8ff"
DOUBTFUL_BULLETS = "-–—*o"
_COUNTER = r"(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})"
_NUMBER = rf"\(?{_COUNTER}\)|{_COUNTER}\.|\[\d{{1,3}}\]|\[[A-Za-z+]{{2,6}}\d\d[a-z]?\]"
_MARKER = re.compile(rf"(?:[{BULLETS}]|[{DOUBTFUL_BULLETS}] (?![-–—*])|(?P<number>{_NUMBER}) ) *(?=[^ ])").match
_LONE_MARKER = re.compile(rf"[{BULLETS}{DOUBTFUL_BULLETS}]|{_NUMBER}").fullmatch

_PROSE_WORDS, _PROSE_LINES = 5, 4
_BASE, _LEFT, _ORDER = range(3)
_KEYS = attrgetter("base"), attrgetter("left"), attrgetter("order")


def marker_of(text: str) -> re.Match[str] | None:
    """What starts a list item."""
    return _MARKER(text) if _may_be_marked(text) else None


def is_marker(text: str) -> bool:
    return _may_be_marked(text) and _LONE_MARKER(text) is not None


def _may_be_marked(text: str) -> bool:
    """Spares most texts a pattern: a counter ends in a stop or a bracket, and a space."""
    if not text[0].isalnum() or text[0] == "o":
        return True
    for index in range(1, len(text)):
        if not (text[index].isdecimal() or text[index] in "ivxIVX"):
            return text[index] in ".)" and (index + 1 == len(text) or text[index + 1] == " ")
    return False


def lines_of(words: list[Word], bounds: Box) -> tuple[list[Line], list[Line]]:
    """Those on the page and those off it, in the order of drawing. A line that lies on top of its like is left out."""
    lines: list[Line] = []
    kept: list[Word] = words[:]
    start = end = 0
    for word in words:
        if end:
            last = kept[end - 1]
            if _is_at(word, last) and word.text == last.text:
                continue
            if not _goes_on(last, word):
                _add_lines(lines, kept[start:end])
                start = end
        kept[end] = word
        end += 1
    if end:
        _add_lines(lines, kept[start:end])
    left, top, right, bottom = bounds
    shown: list[Line] = []
    hidden: list[Line] = []
    seen: dict[int, Line] = {}
    for line in lines:
        first = line.words[0]
        place = int(first.base // 4 * 4096 + first.left // 4)
        other = seen.get(place)
        if other is None or other.text != line.text or not _is_at(first, other.words[0]):
            seen[place] = line
            is_shown = line.right > left and line.left < right and line.bottom > top and line.top < bottom
            (shown if is_shown else hidden).append(line)
    return shown, hidden


def _add_lines(lines: list[Line], run: list[Word]) -> None:
    """Cut words that follow each other on a baseline at their wide gaps."""
    start = 0
    space = -1.0
    for index in range(1, len(run)):
        last, word = run[index - 1], run[index]
        gap = word.left - last.right
        widest = (1.0 if word.style & last.style & MONOSPACED else 0.75) * max(last.size, word.size)
        if gap > widest and not word.angle:
            space = _justified_space(run) if space < 0 else space
            if gap > space * (2.3 if last.text[-1] in ".?!:" else 1.35):
                lines.append(Line(run[start:index], len(lines)))
                start = index
    lines.append(Line(run[start:] if start else run, len(lines)))


def _justified_space(run: list[Word]) -> float:
    """The usual gap between the words, if they are running text; otherwise 0."""
    if len(run) < 3 or len({word.text for word in run if word.text[0].islower()}) < max(3, 0.5 * len(run)):
        return 0.0
    gaps = [run[index].left - run[index - 1].right for index in range(1, len(run)) if run[index].is_spaced]
    gaps.sort()
    return gaps[(len(gaps) - 1) // 2] if gaps else 0.0


def _is_at(word: Word, other: Word) -> bool:
    shift = abs(word.left - other.left)
    return (
        shift < 0.2 * word.size
        and shift < (word.right - word.left) / 3
        and abs(word.base - other.base) < 0.2 * word.size
    )


def _goes_on(last: Word, word: Word) -> bool:
    size = max(last.size, word.size)
    gap = word.left - last.right
    if word.angle != last.angle or ((word.style ^ last.style) & FAINT and size > 2 * min(last.size, word.size)):
        return False
    if word.angle:
        across, along = abs(word.left + word.right - last.left - last.right), abs(word.base - last.base)
        if word.angle % 90 == 0 and (2 * along if word.angle % 180 == 0 else across) > size:
            return False
        return max(gap, last.left - word.right, word.top - last.bottom, last.top - word.bottom) < 0.75 * size
    if gap > 0.75 * size and abs(word.base - last.base) > 0.2 * size:
        return False
    is_stacked = word.size < 0.9 * last.size or not word.is_spaced  # an accent, or a subscript under a superscript
    return abs(word.base - last.base) < 0.62 * size and (-1.0 if is_stacked else -0.5) * size < gap < 3 * size


def rows_of(lines: list[Line]) -> list[list[Line]]:
    """From the top down, and each from left to right."""
    rows: list[list[Line]] = []
    base = size = 0.0
    for line in _sorted(lines, _BASE):
        if not rows or line.base - base > 0.42 * min(size, line.size):
            rows.append([line])
            base, size = line.base, line.size
        else:
            rows[-1].append(line)
    for index in range(len(rows)):
        rows[index] = _sorted(rows[index], _LEFT)
    return rows


def _sorted(lines: list[Line], by: Index) -> list[Line]:
    """Most lines are in order already, and compiled code sees that much sooner than `sorted` does."""
    for index in range(1, len(lines)):
        if _place(lines[index], by) < _place(lines[index - 1], by):
            return sorted(lines, key=_KEYS[by])
    return lines


def _place(line: Line, by: Index) -> float:
    return line.base if by == _BASE else line.left if by == _LEFT else line.order


def close_up(row: list[Line]) -> list[Line]:
    """Join the lines of a row that were drawn apart but touch, and each bullet or number to its item."""
    found: list[Line] = [row[0]]
    for index in range(1, len(row)):
        last, line = found[-1], row[index]
        gap = (line.left - last.right) / line.size
        is_item = len(last.text) <= 11 and _is_item(last, line, gap)
        if gap > -0.3 and (is_item or (gap < 0.5 and 0.5 < line.size / last.size < 2)):
            line.words[0].is_spaced = is_item or gap > 0.12
            extend(last, line)
        else:
            found.append(line)
    return found


def _is_item(label: Line, line: Line, gap: float) -> bool:
    """Whether `label` is the bullet, the number or the key of `line`, which follows it after `gap` ems."""
    if len(label.text) < 4 and label.text[-1].isdecimal() and label.text.isdecimal():  # as of a note
        return gap < 2 and len(line.words) > 4 and line.order == label.order + 1
    if gap > 6 or line.size > 2 * label.size or not is_marker(label.text):
        return False
    if line.text[0].isalpha():
        return gap < 3 or label.text[0] == "[" or not label.text.isascii()
    return gap < 3 and label.text not in DOUBTFUL_BULLETS


def extend(line: Line, more: Line) -> None:
    step = line.read_words[-1].index + 1 - more.read_words[0].index
    if step > 0 and more.order < line.order:  # it was drawn first, but is read later
        for word in more.words:
            word.index += step
    line.words += more.words
    line.order = more.order if len(line.text) <= 4 and abs(more.order - line.order) > 1 else line.order
    line.last_order = more.last_order
    line.is_prose = line.is_prose or more.is_prose
    line.measure()


def mark_scripts(line: Line) -> None:
    """Style the words that are set smaller and above or below the baseline."""
    is_marked = False
    for word in line.words:
        rise = line.base - word.base
        if word.size < 0.9 * line.size and not line.angle and (rise > 0.18 * line.size or rise < -0.07 * line.size):
            if (len(word.text) == 1 and word.text in "•·®™°") or (word is line.words[0] and rise < 0):
                continue
            word.style |= RAISED if rise > 0 else LOWERED
            is_marked = True
    if is_marked:
        words = line.read_words
        if len(words) > 1 and words[0].style & RAISED and not words[1].style & RAISED and len(words[1].text) > 2:
            words[1].is_spaced = True  # the number of a note
        line.measure()


def mark_prose(lines: list[Line]) -> None:
    """Mark each run of long lines that were drawn under one another, and through which a sentence goes on."""
    lines = _sorted(lines, _ORDER)
    start = full = 0
    reads_on = False
    for index in range(1, len(lines) + 1):
        above = lines[index - 1]
        if index < len(lines) and _is_next(above, line := lines[index]):
            starts_row = not _is_long(line) and index + 1 < len(lines) and _is_beside(line, lines[index + 1])
            if _is_long(above) and not starts_row:
                full += 2 if len(above.words) > _PROSE_WORDS + 1 else 1
                reads_on = reads_on or may_read_on(line)
                continue
            if full and _is_long(line):
                continue
        if full >= _PROSE_LINES - 1 and reads_on and not _is_cell(lines, start, index):
            for line in lines[start:index]:
                line.is_prose = True
        start, full, reads_on = index, 0, False


def _is_beside(line: Line, other: Line) -> bool:
    return other.left > line.right and abs(other.base - line.base) < 2 * line.size


def _is_cell(lines: list[Line], start: Index, end: Index) -> bool:
    """Whether these few lines were drawn between two neighbours in a row."""
    return (
        start > 0
        and end < len(lines)
        and end - start < 9
        and _is_beside(lines[start - 1], lines[start])
        and _is_beside(lines[start], lines[end])
    )


def _is_long(line: Line) -> bool:
    return len(line.words) >= _PROSE_WORDS or line.right - line.left > 12 * line.size


def _is_next(above: Line, line: Line) -> bool:
    return 0.8 * line.size < line.base - above.base < 2.4 * line.size and abs(line.left - above.left) < 7 * line.size


def may_read_on(line: Line) -> bool:
    """Whether it starts with a small letter, or with one of a script that has no capitals."""
    return line.text[0].isalpha() and not line.text[0].isupper()
