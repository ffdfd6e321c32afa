"""Removes a kept parse with the last file that has its content."""

import json
import time
from collections.abc import Iterable

from docpipes.job.cache.store import Entry, Store
from docpipes.job.ledger.ledger import Ledger

# A sweep reads every row. This rest keeps a daemon's sweeps to a twentieth of the time.
_REST_PER_SECOND_SWEPT = 19
_SHORTEST_REST = 1.0

# A file that waits for a lane has no hash yet, and may be the one that moved.
_IS_UNSETTLED = "(outcome = 'pending' OR writing != '' AND outcome != 'failed')"
_CONTENTS = f"""
    SELECT DISTINCT size, iif({_IS_UNSETTLED}, NULL, sha256) FROM files
    WHERE size IN (SELECT value FROM json_each(?)) AND outcome != 'skipped' AND reason IS NOT 'gone'
        AND ({_IS_UNSETTLED} OR sha256 IN (SELECT value FROM json_each(?)))
"""


class Sweeper:
    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._store, self._ledger = store, ledger
        self._swept_at_change = -1
        self._rest_until = time.monotonic() + _SHORTEST_REST

    def sweep_if_due(self) -> None:
        if (started := time.monotonic()) > self._rest_until and self._ledger.changes != self._swept_at_change:
            self._swept_at_change = self._ledger.changes
            self.sweep(is_idle=False)
            now = time.monotonic()
            self._rest_until = now + max(_SHORTEST_REST, (now - started) * _REST_PER_SECOND_SWEPT)

    def sweep(self, is_idle: bool = True) -> None:
        """`is_idle` says that no lane is writing."""
        self._store.sweep(self._present, is_idle)

    def _present(self, entries: list[Entry]) -> set[tuple[int, str | None]]:
        sizes, hashes = json.dumps([entry.size for entry in entries]), json.dumps([entry.sha256 for entry in entries])
        return set(self._ledger.query(_CONTENTS, [sizes, hashes]))


def forget(store: Store, ledger: Ledger, source: str, keys: Iterable[str]) -> None:
    """For files that are retried. If the run is cut short, the next must not find their old parses."""
    for key in keys:
        for size, sha256 in ledger.query("SELECT size, sha256 FROM files WHERE source = ? AND key = ?", (source, key)):
            store.forget(size, sha256)
