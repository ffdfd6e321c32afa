"""Cuts a text with overlapping spans into runs that each have one look."""

from collections.abc import Sequence
from typing import get_args

from pipes_core.model.blocks import Span, SpanKind
from pipes_core.model.views.safety import safe_target

Run = tuple[int, int, frozenset[SpanKind], str | None]
"""Its start, its end, its styles and its link."""

_PLAIN: frozenset[SpanKind] = frozenset()
_ALONE = {kind: frozenset({kind}) for kind in get_args(SpanKind)} | {"link": _PLAIN}


def runs(length: int, spans: Sequence[Span]) -> list[Run]:
    found: list[Run] = []
    position = 0
    for span in spans:
        if span.start < position:
            return _overlapping_runs(length, spans)
        if position < span.start:
            found.append((position, span.start, _PLAIN, None))
        position = span.end
        found.append(
            (span.start, position, _ALONE[span.kind], safe_target(span.target) if span.kind == "link" else None)
        )
    if position < length:
        found.append((position, length, _PLAIN, None))
    return found


def _overlapping_runs(length: int, spans: Sequence[Span]) -> list[Run]:
    edges = [(span.start, 1, index) for index, span in enumerate(spans)]
    edges += [(span.end, -1, index) for index, span in enumerate(spans)]
    styles: dict[SpanKind, int] = {}
    links: dict[int, str | None] = {}
    found: list[Run] = []
    position = 0
    for offset, step, index in sorted(edges):
        if position < offset:
            innermost_link = links[next(reversed(links))] if links else None
            found.append((position, offset, frozenset(styles), innermost_link))
            position = offset
        span = spans[index]
        if span.kind != "link":
            if count := styles.pop(span.kind, 0) + step:
                styles[span.kind] = count
        elif step > 0:
            links[index] = safe_target(span.target)
        else:
            del links[index]
    if position < length:
        found.append((position, length, _PLAIN, None))
    return found
