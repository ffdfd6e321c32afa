"""Caches results that are costly to compute from a file's text, such as vectors, until that text changes."""

import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from pipes_core import permissions
from pipes_core.errors import ServiceError

CACHE_FILE = "vectors.db"
_BUSY_SECONDS = 600
_TABLES = """
    PRAGMA secure_delete = ON;  -- a vector gives much of its text away, so a deleted one must not stay in a free page
    CREATE TABLE IF NOT EXISTS results (key TEXT, hash BLOB, used INTEGER, value BLOB, PRIMARY KEY (key, hash));
    CREATE INDEX IF NOT EXISTS results_by_hash ON results (hash);
"""


class ResultCache:
    """Values by a hash of their input. Each belongs to the files that have used it. Lanes share the database."""

    def __init__(self, folder: str | None) -> None:
        """Without a folder it is SQLite's own temporary file, which ends with this object."""
        self._path = os.path.join(folder, CACHE_FILE) if folder else ""
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._pruned_at = time.time_ns()

    def find(self, hashes: Iterable[bytes]) -> dict[bytes, bytes]:
        with self._transaction() as database:
            query = "SELECT hash, value FROM results WHERE hash = ? LIMIT 1"
            return dict(row for wanted in hashes for row in database.execute(query, [wanted]).fetchall())

    def keep(self, entries: Iterable[tuple[str, bytes, bytes]]) -> None:
        """Each is a file's key, a hash and a value. Give those that were found too, or `prune` drops them."""
        statement = (
            "INSERT INTO results (used, key, hash, value) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET used = ?1"
        )
        now = time.time_ns()
        with self._transaction() as database:
            database.executemany(statement, [(now, *entry) for entry in entries])

    def prune(self, written: Collection[str], gone: Collection[str]) -> None:
        """After each commit: files just `written` keep only what they used since the last, and the `gone` nothing."""
        since, self._pruned_at = self._pruned_at, time.time_ns()
        if (written or gone) and (self._connection or os.path.exists(self._path)):
            with self._transaction() as database:
                unused = "DELETE FROM results WHERE key = ? AND used NOT BETWEEN ? AND ?"
                database.executemany(unused, [(key, since, self._pruned_at) for key in written])
                database.executemany("DELETE FROM results WHERE key = ?", [(key,) for key in gone])

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                if not self._connection:
                    if self._path:
                        permissions.create(self._path, None)
                    self._connection = sqlite3.connect(self._path, _BUSY_SECONDS, check_same_thread=False)
                    self._connection.executescript(_TABLES)
                with self._connection:
                    yield self._connection
        except sqlite3.Error as error:
            raise ServiceError(f"cannot use the cache {self._path}: {error}; it is safe to delete") from error
