"""What a search needs of a table or an index."""

import heapq
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, Protocol

from pipes_core.records.fields import Record

SHOWN = ("id", "key", "uri", "name", "title", "role", "headings", "pages", "sheet", "text")
VECTORS_AT_ONCE = 1000
SEARCHED_ROLE = "comment"
"""Chunks with any other role, such as menus and running heads, answer no question."""


class Store(Protocol):
    """Records come best first, with the fields of `SHOWN` that it has, by their own names."""

    def exists(self) -> bool: ...

    def by_words(self, terms: Sequence[str], most: int) -> list[Record]:
        """The records with any of these words or phrases."""

    def by_meaning(self, vector: list[float], most: int) -> list[Record]: ...


def nearest(vector: list[float], stored: Iterable[Sequence[Any]], most: int) -> list[str]:
    """The ids with the highest cosine, for a store that cannot compare vectors. It gives each id with its vector."""
    from pipes_core.records.models import from_extra

    numpy = from_extra("numpy")
    best: list[tuple[float, str]] = []
    stored = iter(stored)
    while page := list(islice(stored, VECTORS_AT_ONCE)):
        rows = {name: numpy.frombuffer(row, "<f4") if isinstance(row, bytes) else row for name, row in page}
        if rows := {name: row for name, row in rows.items() if len(row) == len(vector)}:  # others are another model's
            matrix = numpy.array(list(rows.values()), "f4")
            cosines = matrix @ numpy.array(vector, "f4") / numpy.linalg.norm(matrix, axis=1).clip(1e-12)
            best = heapq.nlargest(most, [*best, *zip(cosines.tolist(), rows, strict=True)])
    return [name for _, name in best]


def in_order(ids: list[str], records: Iterable[Record]) -> list[Record]:
    found = {record["id"]: record for record in records}
    return [found[name] for name in ids if name in found]
