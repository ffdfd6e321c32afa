"""Straight lines: merging those that continue each other, and finding those that strike or underline words."""

from pipes_workers.parsers.pdf.layout.page import STRUCK, UNDERLINED, Box, Line, Rule, Word

TOLERANCE = 2.5  # points, within which two rules are one or meet


def merged(rules: list[Rule], gap: float = TOLERANCE) -> list[Rule]:
    """Sorted by their place."""
    if len(rules) < 2:
        return rules[:]
    bundles: dict[float, list[tuple[float, float]]] = {}
    bundle: list[tuple[float, float]] = []
    anchor = float("-inf")
    for place, start, end in sorted(rules):
        if place - anchor > TOLERANCE:
            anchor = place
            bundle = bundles[place] = []
        bundle.append((start, end))
    found: list[Rule] = []
    for place, bundle in bundles.items():
        bundle.sort()
        first, last = bundle[0]
        for start, end in bundle:
            if start > last + gap:
                found.append((place, first, last))
                first = start
            if end > last:
                last = end
        found.append((place, first, last))
    return found


def count_up_to(places: list[float], place: float) -> int:
    """As `bisect.bisect`, which is slow to call from compiled code."""
    low, high = 0, len(places)
    while low < high:
        middle = (low + high) // 2
        if place < places[middle]:
            high = middle
        else:
            low = middle + 1
    return low


def count_before(rules: list[Rule], place: float) -> int:
    """In sorted rules."""
    low, high = 0, len(rules)
    while low < high:
        middle = (low + high) // 2
        other: float = rules[middle][0]
        if other < place:
            low = middle + 1
        else:
            high = middle
    return low


def between(rules: list[Rule], start: float, end: float) -> list[Rule]:
    """Those of sorted rules whose place is in this range."""
    return rules[count_before(rules, start) : count_before(rules, end)]


def within(horizontal: list[Rule], box: Box) -> list[Rule]:
    """Those that reach into the box."""
    left, top, right, bottom = box
    return [rule for rule in between(horizontal, top, bottom) if rule[2] > left and rule[1] < right]


def mark_words(lines: list[Line], horizontal: list[Rule]) -> list[Rule]:
    """Style the words that a rule strikes or underlines, and return the other rules."""
    if not horizontal:
        return horizontal
    used = set()
    for line in lines:
        size = line.size
        for index in range(count_before(horizontal, line.base - 0.5 * size), len(horizontal)):
            y, start, end = rule = horizontal[index]
            if y >= line.base + 0.28 * size:
                break
            style = STRUCK if y < line.base - 0.15 * size else UNDERLINED
            if start < line.left - 0.6 * size or end > line.right + 0.6 * size or line.angle:
                continue
            words: list[Word] = [
                w for w in line.words if min(end, w.right) - max(start, w.left) > 0.6 * (w.right - w.left)
            ]
            if words and words[0].left - start < size and end - words[-1].right < size:
                for word in words:
                    word.style |= style
                line.measure()
                used.add(rule)
    return [rule for rule in horizontal if rule not in used] if used else horizontal
