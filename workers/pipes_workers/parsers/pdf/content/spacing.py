"""Mends what a writer's way of drawing has done to words: letters that are spaced out, and links over part of one."""

from bisect import bisect_left

from pipes_workers.parsers.pdf.content import calls
from pipes_workers.parsers.pdf.content.textpage import TextPage
from pipes_workers.parsers.pdf.layout.page import LINKED, Box, Word

_FEWEST_LETTERS = 4


def close_up_letters(words: list[Word], page: TextPage) -> None:
    """In a run of single letters with even gaps, only a wider gap or a real space starts a word."""
    start = 0
    for index in range(1, len(words) + 1):
        before = words[index - 1]
        if index < len(words) and len(before.text) <= 3:
            word = words[index]
            is_alike = word.size == before.size and abs(word.base - before.base) < 0.1 * word.size
            if is_alike and len(word.text) <= 3 and 0 < word.left - before.right < 1.5 * word.size:
                continue
        if index - start >= _FEWEST_LETTERS:
            _close_up(words[start:index], page)
        start = index


def _close_up(run: list[Word], page: TextPage) -> None:
    letters = [word.text for word in run if len(word.text) == 1 and word.text.isalpha()]
    if len(letters) < max(_FEWEST_LETTERS, 0.6 * len(run)) or len(set(letters)) < 3:
        return
    gaps = [(run[index].left - run[index - 1].right) / run[index].size for index in range(1, len(run))]
    usual = sorted(gaps)[len(gaps) // 2]
    if usual > (0.6 if "".join(letters).isupper() else 0.27):  # or they are the cells of a table, or variables
        return
    for word, gap in zip(run[1:], gaps, strict=True):
        at = word.index - 1
        if gap < usual + 0.13 and (page.text[at] != " " or calls.is_generated(page.handle, at) == 1):
            word.is_spaced = False


def link(words: list[Word], area: Box, target: str, page: TextPage) -> bool:
    """Make a link of the text in `area`, and say whether there was any."""
    left, top, right, bottom = area
    is_linked = False
    for index in range(len(words) - 1, -1, -1):
        word = words[index]
        if word.right > left and word.left < right and top < (word.top + word.bottom) / 2 < bottom:
            parts = [word]
            if word.left < left - 1 or word.right > right + 1:
                words[index : index + 1] = parts = _cut(word, left, right, page)
            for part in parts:
                if left < (part.left + part.right) / 2 < right:
                    part.link = part.link or target
                    part.style |= LINKED
                    is_linked = True
    return is_linked


def _cut(word: Word, left: float, right: float, page: TextPage) -> list[Word]:
    """Its parts before, between and after two places. It stays whole unless its characters stand in their order."""
    if word.angle or word.link or page.is_mirrored or not page.text.startswith(word.text[:-1], word.index):
        return [word]

    def middle(index: int) -> float:
        box = page.box(index)
        return (box[0] + box[2]) / 2

    indexes = range(word.index, word.index + len(word.text))
    cuts = sorted({0, bisect_left(indexes, left, key=middle), bisect_left(indexes, right, key=middle), len(indexes)})
    edges = [word.left, *[page.box(word.index + cut)[0] for cut in cuts[1:-1]], word.right]
    parts = []
    for number in range(len(cuts) - 1):
        start, text = cuts[number], word.text[cuts[number] : cuts[number + 1]]
        part = Word(text, edges[number], edges[number + 1], word.base, word.size, word.style, word.index + start, False)
        part.is_spaced = word.is_spaced and not number
        parts.append(part)
    return parts
