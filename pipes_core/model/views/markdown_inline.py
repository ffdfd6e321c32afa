"""Inline Markdown. Only what GFM would read as markup is escaped, so the result stays readable."""

import re
from collections.abc import Callable
from functools import cache

from pipes_core.model.blocks import Span, SpanKind
from pipes_core.model.views.runs import runs
from pipes_core.model.views.safety import CONTROLS, may_hold, sieve, without_controls
from pipes_core.model.views.unfusing import unfused

# We do not know what follows a piece of text, so one of these at its end is escaped.
_SOMETIMES_MARKUP = {
    "<": re.compile(r"<(?!\s)"),
    "&": re.compile(r"&(?=#?\w*(?:;|\Z))"),
    "_": re.compile(r"_(?:(?<![^\W_]_)|(?![^\W_]))"),
}
_ALWAYS_MARKUP = "\\`*[]~"
_SUSPECT_SIEVE = sieve(_ALWAYS_MARKUP + "".join(_SOMETIMES_MARKUP) + CONTROLS)
_UNSAFE_IN_TARGET = re.compile(r"[\s<>()\\|`\"]|&(?=#?\w+;)")
_USUAL_TARGET = re.compile(r"[-\w/:.#?=%]*", re.ASCII)

_Look = tuple[str, bool]
"""The delimiters that open a piece of text, and whether it is code."""


def escape(text: str) -> str:
    if not may_hold(text, _SUSPECT_SIEVE):
        return text
    text = without_controls(text)
    for character in _ALWAYS_MARKUP:
        if character in text:
            text = text.replace(character, "\\" + character)
    for character, pattern in _SOMETIMES_MARKUP.items():
        if character in text:
            text = pattern.sub(_backslashed, text)
    return text


def marked_up(text: str, spans: tuple[Span, ...]) -> str:
    if not spans:
        return escape(text)
    is_plain = not may_hold(text, _SUSPECT_SIEVE)
    shown, spans = unfused(text if is_plain else without_controls(text), spans)
    escaped = str if is_plain and shown is text else escape
    pieces: list[str] = []
    looks: list[tuple[int, int, _Look]] = []
    open_link = None
    for start, end, styles, link in runs(len(shown), spans):
        look = _look(styles)
        if link != open_link:
            if looks:
                pieces.append(_linked(_styled(shown, looks, escaped), open_link))
            if link and pieces and pieces[-1].endswith("!"):  # it would turn the link into an image
                pieces[-1] = pieces[-1][:-1] + "\\!"
            looks, open_link = [], link
        elif looks and look == looks[-1][2]:
            start = looks.pop()[0]
        looks.append((start, end, look))
    return "".join(pieces) + _linked(_styled(shown, looks, escaped), open_link)


def escape_target(target: str) -> str:
    return target if _USUAL_TARGET.fullmatch(target) else _UNSAFE_IN_TARGET.sub(_percent_encoded, target)


def _linked(label: str, target: str | None) -> str:
    if target and label.isspace():  # a delimiter beside it counts on a bracket or a plain space
        return label if label.isascii() else " "
    return f"[{label}]({escape_target(target)})" if target else label


def _styled(whole: str, looks: list[tuple[int, int, _Look]], escaped: Callable[[str], str]) -> str:
    pieces: list[str] = []
    for start, end, (mark, is_code) in looks:
        text = whole[start:end]
        if not (mark or is_code) or not (core := text.strip()):
            pieces.append(escaped(text))
            continue
        lead, _, trail = text.partition(core)
        before = lead or (pieces[-1][-1] if pieces else " ")
        after = trail or (whole[end] if end < looks[-1][1] else " ")
        if is_code and before != "`" and not _breaks_code_span(core):
            marked = f"`{core}`"
        elif mark and (
            before == after == " " or (_can_flank(before, core[0], mark) and _can_flank(after, core[-1], mark))
        ):
            marked = f"{mark}{escaped(core)}{mark[::-1]}"
        else:
            marked = escaped(core)
        pieces.append(f"{lead}{marked}{trail}")
    return "".join(pieces)


@cache
def _look(styles: frozenset[SpanKind]) -> _Look:
    return "~~" * ("strike" in styles) + "**" * ("bold" in styles) + "*" * ("italic" in styles), "code" in styles


def _breaks_code_span(text: str) -> bool:
    """Escapes do not work inside a code span, and a line start or a table cell would need them."""
    return "`" in text or "\n" in text or "\\|" in text


def _can_flank(outside: str, inside: str, mark: str) -> bool:
    """Whether a delimiter between these characters takes effect (GFM 6.4). If not, it would show."""
    if outside.isspace():
        return outside in " \t\n\xa0"
    if outside in "*~":
        return False
    touches_word = inside.isalnum() and not (mark.startswith("~~") and "*" in mark)
    return touches_word or outside in ".,:;!?()[]\"'-/"


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def _percent_encoded(match: re.Match[str]) -> str:
    return "\\&" if match[0] == "&" else "".join(f"%{byte:02X}" for byte in match[0].encode())
