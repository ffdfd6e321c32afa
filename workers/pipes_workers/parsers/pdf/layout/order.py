"""Reading order: down the page, and column by column where it has columns. Failing both, the order of drawing."""

from operator import attrgetter

from pipes_workers.parsers.pdf.layout.page import Index, Passage

_DEEPEST = 12
_MOST_COMPARED = 250
_left, _top, _order = attrgetter("left"), attrgetter("top"), attrgetter("order")


def in_reading_order(passages: list[Passage], depth: Index = 0) -> list[Passage]:
    if len(passages) < 2:
        return passages
    if depth < _DEEPEST:
        parts = _columns(passages) or _sections(passages)
        if len(parts) > 1:
            return [passage for part in parts for passage in in_reading_order(part, depth + 1)]
    return _as_drawn(passages)


def _groups(passages: list[Passage], is_across: bool) -> list[list[Passage]]:
    """Those between the gaps that run from top to bottom if `is_across`, or else from side to side."""
    groups: list[list[Passage]] = []
    reach = -1e9
    for index in range(1, len(passages)):
        passage, before = passages[index], passages[index - 1]
        if passage.left < before.left if is_across else passage.top < before.top:
            passages = sorted(passages, key=_left if is_across else _top)
            break
    for passage in passages:
        if (passage.left if is_across else passage.top) > reach - 1:
            groups.append([passage])
        else:
            groups[-1].append(passage)
        reach = max(reach, passage.right if is_across else passage.bottom)
    return groups


def _sides(passages: list[Passage]) -> list[list[Passage]]:
    return _groups(passages, True)


def _columns(passages: list[Passage]) -> list[list[Passage]]:
    """What stands left of the first gutter and what stands right of it, or nothing."""
    sides = _sides(passages)
    for at in range(1, min(len(sides), _DEEPEST)):
        left = [passage for side in sides[:at] for passage in side]
        right = [passage for side in sides[at:] for passage in side]
        top, bottom = max(_highest(left), _highest(right)), min(_lowest(left), _lowest(right))
        if (top < bottom) + (_has_prose(left) and _has_prose(right)) + _is_drawn_first(left, right) >= 2:
            return [left, right]
    return []


def _highest(passages: list[Passage]) -> float:
    top = passages[0].top
    for passage in passages:
        top = min(top, passage.top)
    return top


def _lowest(passages: list[Passage]) -> float:
    bottom = passages[0].bottom
    for passage in passages:
        bottom = max(bottom, passage.bottom)
    return bottom


def _has_prose(passages: list[Passage]) -> bool:
    for passage in passages:
        if len(passage.lines) > 1 and len(passage.lines[0].text) > 15 and not passage.lines[0].angle:
            return True
    return False


def _is_drawn_first(left: list[Passage], right: list[Passage]) -> bool:
    before, after = [p.order for p in left if p.lines], [p.order for p in right if p.lines]
    return not before or not after or max(before) < min(after)


def _sections(passages: list[Passage]) -> list[list[Passage]]:
    """The groups between the gaps that run from side to side, but not where columns go on across such a gap."""
    bands = _groups(passages, False)
    sections: list[list[Passage]] = []
    start = 0
    while start < len(bands):
        section, end = bands[start][:], start + 1
        while end < len(bands) and len(section) < _MOST_COMPARED and _goes_on(section, bands[end]):
            section += bands[end]
            end += 1
        if end > start + 1 and len(section) < len(passages) and _columns(section):
            sections.append(section)
        else:
            sections += bands[start:end]
        start = end
    return sections


def _goes_on(section: list[Passage], band: list[Passage]) -> bool:
    """Columns start side by side, and end at what crosses their gutter or follows a deep gap."""
    if len(section) < 2:
        return len(band) > 1 and band[0].top - section[0].bottom < 30 and _starts_column(section[0], band)
    if len(_sides(section)) < 2 or len(_sides(section + band)) < 2:
        return False
    return band[0].top - _lowest(section) < 45 or len(_sides(band)) > 1


def _starts_column(passage: Passage, band: list[Passage]) -> bool:
    """One column may start higher than the others. That matters only if it is not the first."""
    sides = _sides([passage, *band])
    return len(sides) > 1 and passage not in sides[0] and passage.order > min([other.order for other in sides[0]])


def _as_drawn(passages: list[Passage]) -> list[Passage]:
    """But each comes after all that stands above it, and after prose to its left."""
    waiting: list[Passage] = sorted(passages, key=_order, reverse=True)
    if len(passages) > _MOST_COMPARED:
        return waiting[::-1]
    ordered: list[Passage] = []
    while waiting:
        path = [waiting.pop()]
        while path:
            index = _first_before(path[-1], waiting)
            if index < 0:
                ordered.append(path.pop())
            else:
                path.append(waiting.pop(index))
    return ordered


def _first_before(passage: Passage, waiting: list[Passage]) -> int:
    for index in range(len(waiting) - 1, -1, -1):
        other = waiting[index]
        if other.bottom <= passage.top + 2:
            if other.left < passage.right and other.right > passage.left:
                return index
        elif (
            other.right <= passage.left and other.top < passage.bottom and _has_prose([other]) and _has_prose([passage])
        ):
            return index
    return -1
