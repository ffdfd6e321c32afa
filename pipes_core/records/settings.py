"""The `chunks` and `records` sections of a job or of one emitter."""

import os
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from pipes_core.records.fields import ALWAYS_KEPT, FIELDS, IN_EXTRA, REPLACEABLE, RecordKind, check_name
from pipes_core.settings import Count, Section

if TYPE_CHECKING:
    from pipes_core.config import WrittenAt

_CHARACTERS = 2000
_CHARACTERS_PER_TOKEN = 8  # nearly twice what English has, so that the tokens run out first


def _path_if_there(name: str, place: "WrittenAt") -> str:
    return path if name and os.path.exists(path := place.resolve(name)) else name


ModelName = Annotated[str, Meta(extra={"refine": _path_if_there, "unit": "model"})]
"""A path from the job file if something is there, and otherwise a name."""


class ChunkSettings(Section, frozen=True, kw_only=True):
    size: Annotated[int, Meta(ge=20, le=1_000_000)] | None = None
    """The most characters in a chunk, overlap and a repeated table header included: 2,000, or 8 for each token."""
    tokens: Annotated[int, Meta(ge=32, le=100_000)] | None = None
    """The most tokens in a chunk with its `context` and the special tokens. With a local model, what that reads."""
    tokenizer: ModelName | None = None
    """What counts them: a model on the Hugging Face Hub, or a `tokenizer.json`. By default the embedding model's."""
    overlap: Count = 0
    """Characters, at most, that a chunk repeats from the end of the one before it in the same section."""
    format: Literal["text", "markdown"] = "text"
    """Of each chunk's text."""

    def __post_init__(self) -> None:
        if self.overlap > self.characters // 2:
            raise ValueError(f"an overlap of {self.overlap} is more than half the size of {self.characters}")

    @property
    def characters(self) -> int:
        return self.size or (self.tokens * _CHARACTERS_PER_TOKEN if self.tokens else _CHARACTERS)


class RecordSettings(Section, frozen=True, kw_only=True):
    keep: tuple[str, ...] = ()
    """The only fields that a document's record has, beside `id`, `root_id`, `key` and renamed ones."""
    drop: tuple[str, ...] = ()
    """Fields to leave out. Here and in `keep`, `extra.NAME` is one entry of `extra`."""
    rename: dict[str, str] = {}
    """New names by old name. Renaming `extra.NAME` gives that entry a field of its own."""
    constants: dict[str, str] = {}
    """Fields with the same text in every record."""
    merge_embedded: bool = False
    """One record for each file, whose text holds that of its attachments in place."""

    def __post_init__(self) -> None:
        _check_known((*self.keep, *self.drop), [*FIELDS["documents"]])
        _check_known(tuple(self.rename), [*FIELDS["documents"], *FIELDS["chunks"]])
        for name in self.drop:
            if name in ALWAYS_KEPT:
                raise ValueError(f"`{name}` cannot be dropped, since a file's records are found by it")
        for name in (*self.rename.values(), *self.constants):
            check_name(name)
        for kind in FIELDS:
            names = Counter(name.lower() for name in (*map(self.name, self.chosen(kind)), *self.constants))
            if repeated := [name for name, count in names.items() if count > 1]:
                raise ValueError(f"two fields of {kind} would be named `{repeated[0]}`")

    def name(self, field: str) -> str:
        """What a field is called in the output."""
        return self.rename.get(field, field)

    def chosen(self, kind: RecordKind) -> list[str]:
        """The fields that are written, by their own names. A chunk always has its text and its place."""
        kept = {*ALWAYS_KEPT, *self.rename, *(name.partition(".")[0] for name in self.keep)}
        optional = FIELDS["documents"].keys() - ({"text"} if kind == "chunks" else set())
        left_out = optional & {*self.drop, *(optional - kept if self.keep else ())}
        taken = {name.lower() for name in (*self.rename.values(), *self.constants)}
        left_out |= REPLACEABLE & taken - self.rename.keys()
        lifted = [name for name in self.rename if name.startswith(IN_EXTRA)]
        return [name for name in FIELDS[kind] if name not in left_out] + lifted


def _check_known(names: tuple[str, ...], known: list[str]) -> None:
    for name in names:
        if name not in known and not name.startswith(IN_EXTRA):
            from pipes_core.config import suggestion

            raise ValueError(f"{name!r} is not a field; {suggestion(name, known)}")
