"""Cuts a stack of lines into passages: paragraphs, list items, headings to be, and code."""

import re

from pipes_workers.parsers.pdf.layout.columns import is_centred
from pipes_workers.parsers.pdf.layout.lines import DOUBTFUL_BULLETS, marker_of, may_read_on
from pipes_workers.parsers.pdf.layout.page import BOLD, MONOSPACED, Index, Line, Passage, all_have
from pipes_workers.parsers.pdf.layout.scripts import SENTENCE_ENDS, is_unspaced

_CAPTION = re.compile(
    r"(?:fig(?:ure|ura|\.)|table|tableau|tabelle|tabla|abbildung|listing|exhibit|chart|diagram|graph)"
    r"(?: ?[A-Z]{0,2}[-.]?[\dIVX][\d.-]*[a-z]?(?:[.:]| [-–—(|]| (?-i:[A-Z])|$)|: )",
    re.IGNORECASE,
)
_LEADER = re.compile(r"(?:\. ?){4}\s*(\w+)$")
_SHORT_MEASURE = 22  # ems


def is_caption(text: str) -> bool:
    """The first and third letters of its words spare most texts the pattern."""
    return len(text) > 4 and text[0] in "acdefgltACDEFGLT" and text[2] in "abghsABGHSſ" and bool(_CAPTION.match(text))


def passages_of(stack: list[Line], gapped: set[Line], has_code: bool) -> list[Passage]:
    """A line that is `gapped` ends with a line break."""
    if len(stack) == 1:
        return [Passage(stack)]
    if has_code and all_have(stack, MONOSPACED):
        listing = Passage(stack)
        listing.is_code = True
        return [listing]
    size = stack[0].size
    widest_step = _leading(stack) + 0.25 * size
    right = stack[0].right
    for line in stack:
        right = max(right, line.right)
    is_narrow = right - stack[0].left < _SHORT_MEASURE * size and _is_list_of_lines(stack)
    found = []
    start = 0
    breaks: set[int] | None = None
    for index in range(1, len(stack)):
        above, line = stack[index - 1], stack[index]
        text, step = line.text, line.base - above.base
        is_gapped = len(gapped) > 0 and above in gapped
        is_marked = len(text) == 1 or text[1] in ".)" or (text[0] == "o" and text[1] == " ")
        runs_on = text[0].islower() and not is_marked and right - above.right < 8 * size
        if runs_on and step < widest_step + 0.35 * size and not is_gapped:  # a formula may push a line down
            continue
        is_short = _is_short(above, line, right)
        if step > widest_step or _starts_paragraph(line, above, stack[start], is_short):
            found.append(_passage(stack[start:index], breaks))
            start, breaks = index, None
        elif is_narrow or is_gapped or (is_short and not text[0].islower()) or has_leader(above.text, 5):
            breaks = breaks or set()
            breaks.add(index - start)
    found.append(_passage(stack[start:], breaks))
    return found


def has_leader(text: str, longest: Index) -> bool:
    """Whether it ends in a row of dots and a page number of at most `longest` characters."""
    found = _LEADER.search(text[-16:]) if text.count(".", -16) > 3 else None
    return found is not None and len(found[1]) <= longest


def _passage(lines: list[Line], breaks: set[int] | None) -> Passage:
    passage = Passage(lines)
    passage.breaks = breaks
    return passage


def _is_list_of_lines(stack: list[Line]) -> bool:
    """As in an address, no line reads on from the one before."""
    for line in stack[1:]:
        if line.style & BOLD or may_read_on(line):
            return False
    return True


def _is_short(above: Line, line: Line, right: float) -> bool:
    """Whether the first word of `line` would have fitted on the line above."""
    first = line.read_words[0]
    width = line.size if first.text[0] > "\u0dff" and is_unspaced(first.text[0]) else first.right - first.left
    return right - above.right > width + 1.8 * line.size and not is_centred(above, line)


def _starts_paragraph(line: Line, above: Line, opening: Line, is_short: bool) -> bool:
    """Without extra space, a paragraph starts with another weight, a list marker, or a sentence that is set off."""
    text = line.text
    has_ended = above.text[-1] in SENTENCE_ENDS
    if (above.style ^ line.style) & BOLD and not text[0].islower():
        is_title = opening.style & above.style & BOLD and not line.words[0].style & BOLD
        if is_title or is_short or has_ended:
            return True
    indent = (line.left - above.left) / line.size
    if marker := marker_of(text):
        if not marker["number"] and text[0] not in DOUBTFUL_BULLETS:
            return True
        if text[0].isupper():  # or it is an initial in a name
            return has_ended or is_short or indent < -0.5
        return has_ended or is_short or abs(indent) > 0.5 or bool(marker_of(opening.text))
    if not has_ended:
        if is_short and indent < 0.5 and line.left < opening.left + line.size and marker_of(opening.text):
            return True
        return is_short and above is opening and above.style != line.style and text[0].isupper()
    if above is opening:  # its own indent, or a hanging one, tells nothing
        return is_short
    return is_short or (abs(indent) > 0.7 and not is_centred(above, line))


def _leading(stack: list[Line]) -> float:
    """The distance between the lines of one paragraph. Wide spacing counts only if a sentence runs on across it."""
    size = stack[0].size
    least, most = 1e9, 0.0
    for index in range(1, len(stack)):
        step = stack[index].base - stack[index - 1].base
        least, most = min(least, step), max(most, step)
    if most - least > 0.25 * size or least > 1.65 * size:
        running = [
            stack[index].base - stack[index - 1].base
            for index in range(1, len(stack))
            if may_read_on(stack[index]) and (len(stack[index - 1].text) > 30 or least <= 1.65 * size)
        ]
        if running:
            return sorted(running)[(len(running) - 1) // 2]
        if least > (1.9 if size > 13 and len(stack) <= 3 else 1.65) * size:  # a title may be set loosely
            return 1.4 * size
    return least
