from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from pipes_core.media_types.known import ALIASES, FAMILIES
from pipes_core.model.events import UNKNOWN_TYPE


def base_type(media_type: str) -> str:
    """`Text/HTML; charset=utf-8` gives `text/html`."""
    return media_type.partition(";")[0].strip().lower()


class MediaTypeRegistry:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._aliases: dict[str, str] = {}
        self._by_extension: dict[str, str] = {}
        self._lineages: dict[str, list[str]] = {}

    def add(
        self, media_type: str, parent: str = UNKNOWN_TYPE, extensions: Iterable[str] = (), aliases: Iterable[str] = ()
    ) -> None:
        media_type, parent = self.canonical(media_type), self.canonical(parent)
        if self.is_a(parent, media_type):
            raise ValueError(f"{media_type} cannot descend from itself")
        self._parents[media_type] = parent
        self._lineages.clear()
        self._aliases |= dict.fromkeys(map(base_type, aliases), media_type)
        self._by_extension |= {extension.lower().lstrip("*."): media_type for extension in extensions}

    def __iter__(self) -> Iterator[str]:
        return iter(self._parents)

    def aliases(self, media_type: str) -> list[str]:
        return [alias for alias, name in self._aliases.items() if name == media_type]

    def extension(self, media_type: str) -> str | None:
        """The usual file name ending, without its dot."""
        return next((ending for ending, name in self._by_extension.items() if name == media_type), None)

    def canonical(self, media_type: str) -> str:
        name = media_type if media_type in self._parents else base_type(media_type)
        return self._aliases.get(name, name)

    def lineage(self, media_type: str) -> list[str]:
        """The type and then its ancestors, ending in application/octet-stream."""
        if known := self._lineages.get(media_type):
            return known.copy()
        names = [self.canonical(media_type)]
        while names[-1] != UNKNOWN_TYPE:
            parent = self._parents.get(names[-1]) or _implied_parent(names[-1])
            names.append(UNKNOWN_TYPE if parent in names else parent)
        if media_type in self._parents:  # documents can make up any number of others
            self._lineages[media_type] = names.copy()
        return names

    def is_a(self, media_type: str, ancestor: str) -> bool:
        """Whether the type is `ancestor` or a specialisation of it."""
        return self.canonical(ancestor) in self.lineage(media_type)

    def matches(self, media_type: str, patterns: Iterable[str]) -> bool:
        """Whether a pattern names the type or an ancestor of it, or matches it with `*`."""
        return any(
            fnmatchcase(media_type, pattern.lower()) if "*" in pattern else self.is_a(media_type, pattern)
            for pattern in patterns
        )

    def for_name(self, name: str) -> str | None:
        """The type that a file name suggests, by its longest known ending."""
        stem, dot, ending = name.rpartition("/")[2].lower().rpartition(".")
        longer = self._by_extension.get(f"{stem.rpartition('.')[2]}.{ending}") if "." in stem else None
        return longer or (self._by_extension.get(ending) if dot else None)


def _implied_parent(media_type: str) -> str:
    """RFC 6839 suffixes, and RFC 2046's rule that unknown text is plain text."""
    _, plus, suffix = media_type.rpartition("+")
    if plus and suffix in ("xml", "json", "zip", "gzip"):
        return f"application/{suffix}"
    return "text/plain" if media_type.startswith("text/") else UNKNOWN_TYPE


def default_registry() -> MediaTypeRegistry:
    """A new registry of the types that we know, for the caller to keep or extend."""
    registry = MediaTypeRegistry()
    for parent, children in FAMILIES.items():
        for media_type, extensions in children.items():
            registry.add(media_type, parent, extensions.split(), ALIASES.get(media_type, ()))
    return registry
