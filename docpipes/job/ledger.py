"""The ledger: one SQLite row for every entry that a job has seen."""

import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from docpipes.job.lock import lock_job
from docpipes.job.plan import Outcome
from pipes_core.connectors import Task
from pipes_core.errors import ConfigError, ServiceError

LEDGER_FILE = "ledger.sqlite3"

# Step n takes a ledger from version n to n + 1. A step that has been released is never edited.
MIGRATIONS = (
    """
    CREATE TABLE files (
        key TEXT PRIMARY KEY,
        source TEXT NOT NULL,       -- the identity of the iterator that listed it
        uri TEXT NOT NULL,
        former_uris TEXT,           -- a JSON array of those that outputs may still hold records of
        version TEXT,
        size INTEGER,
        settings TEXT NOT NULL,     -- fingerprints of the settings that it was, or will be, parsed with
        outcome TEXT NOT NULL,      -- pending, success, partial, failed or skipped
        reason TEXT,
        message TEXT,
        content_type TEXT,
        attempts INTEGER NOT NULL DEFAULT 0,
        seconds REAL,
        updated REAL NOT NULL,      -- Unix time
        written TEXT NOT NULL DEFAULT '',  -- outputs that exist: "<emitter identity>:<variant>", between spaces
        writing TEXT NOT NULL DEFAULT ''   -- outputs that may exist, since a run was killed while this was pending
    ) WITHOUT ROWID;
    CREATE TABLE runs (id INTEGER PRIMARY KEY, started REAL NOT NULL, finished REAL, error TEXT, salt BLOB NOT NULL);
    """,
    # A queue's entry that can be tried again from its row has its `extra` here, as JSON, until it succeeds.
    "ALTER TABLE files ADD COLUMN extra BLOB; CREATE INDEX kept ON files (source) WHERE extra IS NOT NULL",
)


class Known(NamedTuple):
    """What triage needs of a row."""

    key: str
    source: str
    uri: str
    former_uris: str | None
    version: str | None
    settings: str
    outcome: str
    reason: str | None
    message: str | None
    written: str
    writing: str


_KNOWN = ", ".join(Known._fields)


def connect(state: str, read_only: bool = False) -> sqlite3.Connection:
    path = Path(state, LEDGER_FILE).absolute()
    if read_only and not path.exists():
        raise ConfigError(f"no job has run here: there is no {path}")
    mode = "ro" if read_only else "rwc"
    if read_only and not os.access(state, os.W_OK) and not os.path.exists(f"{path}-wal"):
        mode += "&immutable=1"  # no job is running, and SQLite would want to create its log even to read
    try:
        database = sqlite3.connect(f"{path.as_uri()}?mode={mode}", timeout=30, uri=True, check_same_thread=False)
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise ConfigError(f"{path} was written by a newer docpipes (ledger version {version}); upgrade")
        if read_only and version < len(MIGRATIONS):  # a reader leaves the file as it is, and migrates a copy
            database.backup(copy := sqlite3.connect("", check_same_thread=False))
            database.close()
            database = copy
        elif not read_only:
            # A power cut may lose the last rows. Their files are then redone, so no sync is spent on them.
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        _migrate(database, version)
    except sqlite3.Error as error:
        raise ServiceError(f"cannot open {path}: {error}") from error
    return database


def _migrate(database: sqlite3.Connection, version: int) -> None:
    for number, step in enumerate(MIGRATIONS[version:], version + 1):
        database.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT")


class Ledger:
    """Safe from several threads. A dry run gets a private copy, so that it can take the same steps as a real one."""

    def __init__(self, state: str, dry_run: bool = False) -> None:
        self._mutex = threading.Lock()
        self._lock = None if dry_run else lock_job(state)
        try:
            self._database = _private_copy(state) if dry_run else connect(state)
            with self._transaction() as database:
                database.execute("CREATE TEMP TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID")
                first = database.execute("SELECT salt FROM runs LIMIT 1").fetchone()
                self.salt: bytes = first[0] if first else os.urandom(16)
                started = database.execute("INSERT INTO runs (started, salt) VALUES (?, ?)", (time.time(), self.salt))
                self._run = started.lastrowid
        except BaseException:
            self._unlock()
            raise

    def start_listing(self) -> None:
        self._execute("DELETE FROM seen", [()])

    def see(self, keys: Sequence[str]) -> dict[str, Known]:
        """Note that these keys are in the source, and give the rows of those that have one."""
        listed = msgspec.json.encode(keys).decode()
        with self._transaction() as database:
            if "\\u0000" in listed:  # SQLite's JSON functions end a string there
                database.executemany("INSERT OR IGNORE INTO seen VALUES (?)", zip(keys))
                rows = [
                    r for key in keys for r in database.execute(f"SELECT {_KNOWN} FROM files WHERE key = ?", (key,))
                ]
            else:
                database.execute("INSERT OR IGNORE INTO seen SELECT value FROM json_each(?)", (listed,))
                query = f"SELECT {_KNOWN} FROM files WHERE key IN (SELECT value FROM json_each(?))"
                rows = database.execute(query, (listed,)).fetchall()
        return {row[0]: Known._make(row) for row in rows}

    def see_beneath(self, prefix: str) -> None:
        """Count all under a folder as present, since it could not be looked into."""
        statement = "INSERT OR IGNORE INTO seen SELECT key FROM files WHERE key >= ? AND key < ?"
        self._execute(statement, [(prefix, prefix + "\U0010ffff")])

    def unseen(self, source: str) -> Iterator[list[Known]]:
        """The rows of a source that the listing did not meet, page by page."""
        query = f"SELECT {_KNOWN} FROM files WHERE key >= ? AND source = ? AND key NOT IN seen ORDER BY key LIMIT 1000"
        start = ""
        while True:
            with self._transaction() as database:
                page = list(map(Known._make, database.execute(query, (start, source))))
            if not page:
                return
            yield page
            start = page[-1].key + "\0"

    def still_unseen(self, keys: Iterable[str]) -> list[Known]:
        query = f"SELECT {_KNOWN} FROM files WHERE key = ? AND key NOT IN seen"
        with self._transaction() as database:
            return [Known._make(row) for key in keys for row in database.execute(query, (key,))]

    def keep(self, tasks: Iterable[Task]) -> None:
        """Note what it takes to try these again without their source."""
        rows = [(None if task.needs_secret else msgspec.json.encode(task.extra), task.key) for task in tasks]
        self._execute("UPDATE files SET extra = ? WHERE key = ?", rows)

    def kept(self, source: str, unasked: Collection[str], attempts: int, asked: Collection[str]) -> list[Task]:
        """A page of the kept tasks that this listing has not met, and that are pending or have one of these endings."""
        query = """
            SELECT key, uri, version, size, extra FROM files
            WHERE extra IS NOT NULL AND source = :source AND key NOT IN seen AND (
                outcome = 'pending' AND reason IS NULL
                OR attempts < :attempts AND reason IN (SELECT value FROM json_each(:unasked))
                OR EXISTS (SELECT * FROM json_each(:asked) WHERE value IN ('all', outcome, reason))
            ) LIMIT 1000
        """
        values = {"source": source, "attempts": attempts, "unasked": _array([*unasked]), "asked": _array([*asked])}
        with self._transaction() as database:
            rows = database.execute(query, values).fetchall()
        return [Task(key, uri, version, size, extra=msgspec.json.decode(x)) for key, uri, version, size, x in rows]

    def count_delivered(self, source: str) -> int:
        with self._transaction() as database:
            query = "SELECT count(*) FROM files WHERE source = ? AND written || writing != ''"
            return int(database.execute(query, (source,)).fetchone()[0])

    def enter(
        self, source: str, settings: str, entries: Iterable[tuple[Task, str, str | None, str | None, str]]
    ) -> None:
        """Write each task with its outcome, reason, message and the outputs that it is about to get."""
        now = time.time()
        self._execute(
            """
            INSERT INTO files
                (key, source, uri, former_uris, version, size, settings, outcome, reason, message, writing, updated)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET
                attempts = CASE WHEN version IS excluded.version THEN attempts ELSE 0 END,
                source = excluded.source, uri = excluded.uri, version = excluded.version, size = excluded.size,
                settings = excluded.settings, outcome = excluded.outcome, reason = excluded.reason,
                message = excluded.message, writing = excluded.writing, updated = excluded.updated,
                former_uris = excluded.former_uris, content_type = NULL, seconds = NULL,
                extra = CASE WHEN version IS excluded.version AND excluded.reason IS NULL THEN extra END
            """,
            [
                (t.key, source, t.uri, _array(t.former_uris), t.version, t.size, settings, *rest, now)
                for t, *rest in entries
            ],
        )

    def adopt(self, source: str, keys: Iterable[str]) -> None:
        self._execute("UPDATE files SET source = ? WHERE key = ?", [(source, key) for key in keys])

    def record(self, results: Iterable[tuple[Outcome, str | None]]) -> None:
        """Write each outcome, unless its row has since moved on to another version, or been left out."""
        now = time.time()
        self._execute(
            """
            UPDATE files SET outcome = :code, reason = :reason, message = :message, content_type = :content_type,
                size = coalesce(:size, size), seconds = :seconds, attempts = attempts + :attempts, updated = :now,
                written = CASE WHEN :is_written THEN trim(written || ' ' || writing) ELSE written END, writing = '',
                extra = CASE WHEN :code != 'success' THEN extra END,
                former_uris = CASE WHEN uri = :moved_to THEN NULL ELSE former_uris END
            WHERE key = :key AND version IS :version AND outcome != 'skipped' AND reason IS NOT 'gone'
            """,
            [{**asdict(outcome), "version": version, "now": now} for outcome, version in results],
        )

    def withdraw(self, keys: Iterable[str]) -> None:
        """No lane took these, so whatever stands at their outputs' names is not ours."""
        self._execute("UPDATE files SET writing = '' WHERE key = ? AND outcome = 'pending'", list(zip(keys)))

    def forget(self, keys: Iterable[str]) -> None:
        self._execute("DELETE FROM files WHERE key = ?", list(zip(keys)))

    def forget_strays(self, sources: Sequence[str]) -> None:
        """Drop the rows of sources that the job no longer has, unless they stand for an output."""
        others = f"source NOT IN ({', '.join('?' * len(sources))})"
        self._execute(f"DELETE FROM files WHERE {others} AND written || writing = ''", [sources])

    def forget_removed(self, keys: Iterable[str]) -> None:
        """Their outputs are gone. A row stays if its file has come back since."""
        self._execute("DELETE FROM files WHERE key = ? AND outcome = 'pending' AND reason = 'gone'", list(zip(keys)))

    def close(self, error: str | None = None) -> None:
        try:
            self._execute("UPDATE runs SET finished = ?, error = ? WHERE id = ?", [(time.time(), error, self._run)])
        finally:
            with self._mutex:
                self._database.close()
            self._unlock()

    def _unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _execute(self, statement: str, rows: Sequence[Sequence[Any] | dict[str, Any]]) -> None:
        if rows:
            with self._transaction() as database:
                database.executemany(statement, rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._mutex, self._database:
                yield self._database
        except sqlite3.Error as error:
            raise ServiceError(f"cannot write the ledger: {error}") from error


def _array(texts: Sequence[str]) -> str | None:
    return msgspec.json.encode(texts).decode() if texts else None


def _private_copy(state: str) -> sqlite3.Connection:
    copy = sqlite3.connect("", check_same_thread=False)
    if os.path.exists(os.path.join(state, LEDGER_FILE)):
        original = connect(state, read_only=True)
        original.backup(copy)
        original.close()
    else:
        _migrate(copy, 0)
    return copy
