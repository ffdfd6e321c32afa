"""What the styles of paragraphs, lists and characters mean for the text. Each inherits from its parent."""

from collections.abc import Iterator
from functools import cache

from pipes_core.model.blocks import SpanKind
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.iwork.blocks import ListLabel, heading_level
from pipes_workers.parsers.iwork.iwa.objects import Objects
from pipes_workers.parsers.iwork.iwa.protobuf import Message
from pipes_workers.parsers.iwork.iwa.schema import BASE, Style

_MOST_ANCESTORS = 16
_OUTLINE_LEVELS = 9
_NO_LABEL, _NUMBERED = 0, 3
# ListStyleArchive.NumberType: each of these comes as "1.", "(1)" and "1)". Other scripts are written in decimal.
_NUMBER_STYLES = ("decimal", "upperRoman", "lowerRoman", "upperLetter", "lowerLetter", "japaneseCounting")
_PUNCTUATION = (("", "."), ("(", ")"), ("", ")"))
_SWITCHES: dict[int, SpanKind] = {
    Style.BOLD: "bold",
    Style.ITALIC: "italic",
    Style.UNDERLINE: "underline",
    Style.STRIKE: "strike",
}
_SCRIPTS: dict[int, Styles] = {1: ("superscript",), 2: ("subscript",)}


class TextStyles:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self.heading_level = cache(self._heading_level)
        self.labels = cache(self._labels)
        self.emphasis = cache(self._emphasis)

    def _heading_level(self, identifier: int) -> int:
        """A built-in style's identifier is in English, whatever the language of its name."""
        for style in self._lineage(identifier):
            base = style.message(BASE)
            if level := heading_level(base.text(Style.NAME)) or heading_level(base.text(Style.IDENTIFIER)):
                return level
            if Style.OUTLINE_LEVEL in (properties := style.message(Style.PARAGRAPH)):
                level = properties.number(Style.OUTLINE_LEVEL)  # from 0, and with every bit set for body text
                return level + 1 if level < _OUTLINE_LEVELS else 0
            if Style.NAME in base:
                break
        return 0

    def _labels(self, identifier: int) -> list[ListLabel | None]:
        """A list style's label for each depth."""
        lineage = list(self._lineage(identifier))
        kinds, numbers, tiered = (
            dict(enumerate(_first_with(field, lineage).numbers(field)))
            for field in (Style.LABEL_KINDS, Style.NUMBER_KINDS, Style.TIERED)
        )

        def label(depth: int, kind: int) -> ListLabel | None:
            if kind != _NUMBERED:
                return None if kind == _NO_LABEL else ListLabel()
            style, punctuation = divmod(numbers.get(depth, 0), len(_PUNCTUATION))
            name = _NUMBER_STYLES[style] if style < len(_NUMBER_STYLES) else "decimal"
            return ListLabel(name, *_PUNCTUATION[punctuation], is_tiered=bool(tiered.get(depth)))

        return [label(depth, kind) for depth, kind in kinds.items()]

    def _emphasis(self, identifier: int) -> Styles:
        lineage = [style.message(Style.CHARACTER) for style in self._lineage(identifier)]
        script = _SCRIPTS.get(_first_with(Style.SCRIPT, lineage).number(Style.SCRIPT), ())
        return (*(kind for field, kind in _SWITCHES.items() if _first_with(field, lineage).number(field)), *script)

    def _lineage(self, identifier: int) -> Iterator[Message]:
        for _ in range(_MOST_ANCESTORS):
            if not identifier:
                return
            yield (style := self._objects[identifier])
            identifier = style.message(BASE).reference(Style.PARENT)


def _first_with(field: int, lineage: list[Message]) -> Message:
    return next((style for style in lineage if field in style), Message())
