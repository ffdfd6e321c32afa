"""What holds at one point of a document. A group starts with a copy, which is dropped at its end."""

from collections.abc import Callable

from msgspec import Struct

from pipes_core.model.blocks import SpanKind
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.rtf.story import Story


class ParagraphFormat(Struct, frozen=True):
    style: int = 0
    outline: int | None = None
    list_override: int = 0
    list_depth: int = 0
    table_depth: int = 0


class OpenField(Struct):
    instruction: Story
    value: str = ""
    """What a form field shows."""


class State(Struct):
    story: Story
    paragraph: ParagraphFormat = ParagraphFormat()
    font: int | None = None
    fallback_size: int = 1
    styles: Styles = ()
    shift: SpanKind | None = None
    """The entry of `styles` that was set by moving the text up or down."""
    deleted: bool = False
    superseded: bool = False
    """The same content is given elsewhere in a better form."""
    link: str | None = None
    field: OpenField | None = None
    """The field that this group is in."""
    on_close: Callable[[], None] | None = None
    """Called when this group ends. Inner groups do not inherit it."""

    @property
    def is_shown(self) -> bool:
        return not (self.deleted or self.superseded)

    def restyle(self, kind: SpanKind, on: bool) -> None:
        if on != (kind in self.styles):
            self.styles = (*self.styles, kind) if on else tuple(other for other in self.styles if other != kind)

    def reset_characters(self) -> None:
        self.font, self.styles, self.shift, self.deleted = None, (), None, False
