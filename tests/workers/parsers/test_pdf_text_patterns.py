"""The layout looks at a few characters before it tries a pattern. That must never change the answer."""

from itertools import product

import pytest

from pipes_workers.parsers.pdf.layout import lines, paragraphs
from pipes_workers.parsers.pdf.tables import columns


def texts(*pieces):
    return ["".join(parts) for count in range(1, 5) for parts in product(pieces, repeat=count)]


MARKERS = texts("1", "٣", "a", "o", "iv", "X", ".", ")", "(", " ", "•", "-", "[12]")
FIGURES = texts("1", "٣", "234", ".", ",", " ", "$", "-", "%", "a", "e", "/")
WORDS = "fig. figure figura table tableau tabelle tabla abbildung listing exhibit chart diagram graph the"
CAPTIONS = [
    spell(word) + ending
    for word in WORDS.split()
    for spell in (str.lower, str.upper, str.title)
    for ending in ("", "1", " 2: Costs", ": Costs", " 3 shows")
]


@pytest.mark.parametrize(
    ("quick", "pattern", "samples"),
    [
        (lines.marker_of, lines._MARKER, MARKERS),
        (lines.is_marker, lines._LONE_MARKER, MARKERS),
        (columns.is_figure, columns._FIGURE, FIGURES),
        (paragraphs.is_caption, paragraphs._CAPTION.match, CAPTIONS),
    ],
    ids=["marker", "lone marker", "figure", "caption"],
)
def test_a_quick_check_agrees_with_its_pattern(quick, pattern, samples):
    expected = [text for text in samples if pattern(text)]
    assert 0 < len(expected) < len(samples)
    assert [text for text in samples if quick(text)] == expected
