from enum import StrEnum

from msgspec import Struct

from pipes_core.model.events import Extra


class Problem(StrEnum):
    """Why a listed entry will not be fetched."""

    UNLISTABLE = "unlistable"
    SPECIAL_FILE = "special_file"
    LINK = "link"
    BROKEN_LINK = "broken_link"
    ARCHIVED = "archived"
    INVALID = "invalid"
    CHANGING = "changing"
    """It is still being written. The iterator will yield it again, and until then a row that it has stays as it is."""
    GONE = "gone"
    """From a source of changes: this key was deleted, and its output should be too."""


class Task(Struct, frozen=True, gc=False):
    """One entry of a source."""

    key: str
    """Unique in its source and valid UTF-8, with `/` between folders. Outputs are named after it."""
    uri: str
    """What a fetcher opens, and what document ids are made from. It must hold no secret."""
    version: str | None = None
    """Any text that changes when the content does. Without one, the entry is parsed on every run."""
    size: int | None = None
    problem: Problem | None = None
    message: str | None = None
    extra: Extra | None = None
    """Added to the document's `extra`."""
    former_uris: tuple[str, ...] = ()
    """Set by the job: where this key was when earlier outputs, which may still exist, were written."""

    @property
    def needs_secret(self) -> bool:
        """Whether it takes more to fetch it than the ledger may hold."""
        return False
