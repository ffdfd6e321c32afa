"""One source's rows in the ledger."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from docpipes.delivery.outcome import Code, Outcome
from docpipes.job.ledger.database import DEPARTED_DAYS
from docpipes.job.ledger.ledger import Ledger
from pipes_core.access import UNKNOWN
from pipes_core.connectors import Task


class Known(NamedTuple):
    """What triage needs of a row."""

    key: str
    uri: str
    former_uris: str | None
    version: str | None
    stamp: str | None
    settings: str
    outcome: str
    reason: str | None
    message: str | None
    written: str
    writing: str
    access: str | None
    content_type: str | None
    embedded_reasons: str | None

    @property
    def has_output(self) -> bool:
        return bool(self.written or self.writing)


class Folder(NamedTuple):
    """A source's root, or a folder in it at which something is mounted."""

    file_system: str
    held_of: int | None = None
    """While its deletes are held back: how many files it had before."""


class Entry(NamedTuple):
    """A task as it goes into the ledger."""

    task: Task
    outcome: str
    reason: str | None = None
    message: str | None = None


_KNOWN = f"SELECT {', '.join(Known._fields)} FROM files"
_ROW = "source = :source AND key = :key"
_BENEATH = "source = :source AND key >= :folder AND key < :folder || char(0x10ffff)"
_SEEN = "EXISTS (SELECT * FROM seen WHERE seen.source = files.source AND seen.key = files.key)"
_HAS_OUTPUT = "written || writing != ''"
_NO_FINDINGS = "embedded_reasons = NULL, embedded_problems = NULL, has_text = NULL"
_FILE_NAME = "substr(key, length(rtrim(key, replace(key, '/', ''))) + 1)"


class Rows:
    def __init__(self, ledger: Ledger, source: str) -> None:
        self._ledger = ledger
        self.source = source

    # What a listing has met

    def start_listing(self) -> None:
        for table in ("seen", "left_out"):
            self._ledger.execute(f"DELETE FROM {table} WHERE source = ?", [(self.source,)])
        self._ledger.execute("DELETE FROM departed WHERE updated < ?", [(time.time() - DEPARTED_DAYS * 86_400,)])

    def see(self, keys: Sequence[str]) -> dict[str, Known]:
        """Note that these keys are in the source, and give the rows of those that have one."""
        self._ledger.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", [(self.source, key) for key in keys])
        return self.find_all(keys)

    def see_unchanged(self, tasks: Sequence[Task], settings: str) -> set[str]:
        """Give the keys that still need `see`. The others are now seen, and are successes with nothing changed.

        SQLite compares them, since reading a row out costs more than listing its file.
        """
        listed = {
            t.key: f"{t.uri} {t.version} {t.stamp} {t.access.digest if t.access else ''}" for t in tasks if t.version
        }
        values = {"source": self.source, "listed": msgspec.json.encode(listed).decode(), "settings": settings}
        if "\\u0000" in values["listed"]:
            return {task.key for task in tasks}
        query = """
            SELECT key FROM json_each(:listed) AS listed WHERE NOT EXISTS (
                SELECT * FROM files WHERE source = :source AND key = listed.key AND outcome = 'success'
                    AND settings = :settings AND writing = '' AND reason IS NULL AND former_uris IS NULL
                    AND uri || ' ' || version || ' ' || coalesce(stamp, 'None') || ' ' || access = listed.value
            )
        """
        with self._ledger.transaction() as database:
            database.execute("INSERT OR IGNORE INTO seen SELECT :source, key FROM json_each(:listed)", values)
            others = {key for (key,) in database.execute(query, values)}
        return others.union(task.key for task in tasks if task.problem or not task.version)

    def see_beneath(self, folder: str) -> None:
        """Count all under a folder as present, so that nothing there is deleted."""
        self._change(f"INSERT OR IGNORE INTO seen SELECT source, key FROM files WHERE {_BENEATH}", [{"folder": folder}])

    def leave_out(self, outcomes: Iterable[Outcome]) -> None:
        """These are in the source, but their outputs should go, as if they had vanished."""
        rows = list(map(asdict, outcomes))
        self._change(f"DELETE FROM seen WHERE {_ROW}", rows)
        self._change("REPLACE INTO left_out VALUES (:source, :key, :reason, :message)", rows)

    def unseen(self) -> Iterator[list[Known]]:
        """The rows that the listing did not meet, page by page."""
        query, start = f"{_KNOWN} WHERE source = ? AND key >= ? AND NOT {_SEEN} ORDER BY key LIMIT 1000", ""
        while page := list(map(Known._make, self._ledger.query(query, (self.source, start)))):
            yield page
            start = page[-1].key + "\0"

    def has_unseen(self) -> bool:
        """Both tables are in the order of their keys, so this merges them and looks nothing up."""
        own = "SELECT key FROM {} WHERE source = ?1".format
        return bool(self._ledger.query(f"{own('files')} EXCEPT {own('seen')} ORDER BY key LIMIT 1", [self.source]))

    def count_outputs(self, folder: str, only_unseen: bool = False) -> int:
        return self._count(f"{_BENEATH} AND {_HAS_OUTPUT}" + f" AND NOT {_SEEN}" * only_unseen, folder)

    def count_moved(self, folder: str) -> int:
        """How many unseen files are elsewhere in the source, with the same name and version."""
        present = f"SELECT version, {_FILE_NAME} FROM files WHERE source = :source AND version NOT NULL AND {_SEEN}"
        is_moved = f"version NOT NULL AND (version, {_FILE_NAME}) IN ({present})"
        return self._count(f"{_BENEATH} AND {_HAS_OUTPUT} AND NOT {_SEEN} AND {is_moved}", folder)

    def folders(self) -> dict[str, Folder]:
        rows = self._ledger.query("SELECT key, file_system, held_of FROM folders WHERE source = ?", [self.source])
        return {key: Folder(*facts) for key, *facts in rows}

    def set_folders(self, folders: Mapping[str, Folder]) -> None:
        with self._ledger.transaction() as database:
            database.execute("DELETE FROM folders WHERE source = ?", (self.source,))
            rows = [(self.source, key, *folder) for key, folder in folders.items()]
            database.executemany("INSERT INTO folders VALUES (?, ?, ?, ?)", rows)

    # Work that is due

    def find(self, key: str) -> Known | None:
        rows = self._ledger.query(f"{_KNOWN} WHERE {_ROW}", {"source": self.source, "key": key})
        return Known._make(rows[0]) if rows else None

    def find_all(self, keys: Sequence[str]) -> dict[str, Known]:
        listed = msgspec.json.encode(keys).decode()
        if "\\u0000" in listed:  # SQLite's JSON functions end a string there
            return {row.key: row for row in map(self.find, keys) if row}
        query = f"{_KNOWN} WHERE source = ? AND key IN (SELECT value FROM json_each(?))"
        return {row[0]: Known._make(row) for row in self._ledger.query(query, (self.source, listed))}

    def sample(self, count: int) -> list[Known]:
        query = f"{_KNOWN} WHERE source = ? AND version NOT NULL ORDER BY random() LIMIT ?"
        return list(map(Known._make, self._ledger.query(query, (self.source, count))))

    def sha256(self, key: str) -> str | None:
        ((digest,),) = self._ledger.query(f"SELECT sha256 FROM files WHERE {_ROW}", {"source": self.source, "key": key})
        return digest or None

    def adopt(self, keys: Iterable[str], other: str) -> None:
        """Take over these rows from another source."""
        statement = "UPDATE OR IGNORE files SET source = ? WHERE source = ? AND key = ?"
        self._ledger.execute(statement, [(self.source, other, key) for key in keys])

    def enter(self, entries: Iterable[Entry], settings: str, writing: str = "") -> None:
        """`writing` names the outputs that they are about to get."""
        common = settings, writing, time.time()
        self._ledger.execute(
            f"""
            INSERT INTO files (
                source, key, uri, former_uris, version, stamp, size, outcome, reason, message,
                settings, writing, updated, access
            ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (source, key) DO UPDATE SET
                attempts = CASE WHEN version IS excluded.version THEN attempts ELSE 0 END,
                uri = excluded.uri, version = excluded.version, size = excluded.size, settings = excluded.settings,
                outcome = excluded.outcome, reason = excluded.reason, message = excluded.message,
                writing = CASE writing WHEN '' THEN excluded.writing ELSE merged_outputs(writing, excluded.writing) END,
                updated = excluded.updated, former_uris = excluded.former_uris,
                stamp = excluded.stamp, content_type = NULL, seconds = NULL, {_NO_FINDINGS},
                extra = CASE WHEN version IS excluded.version AND excluded.reason IS NULL THEN extra END
            """,
            [
                (
                    self.source,
                    t.key,
                    t.uri,
                    _json(t.former_uris),
                    t.version,
                    t.stamp,
                    t.size,
                    *end,
                    *common,
                    access_digest(t),
                )
                for t, *end in entries
            ],
        )

    def set_writing(self, keys: Iterable[str], writing: str) -> None:
        """Note the outputs that a lane may write for these before it reports."""
        statement = "UPDATE files SET writing = ? WHERE source = ? AND key = ?"
        self._ledger.execute(statement, [(writing, self.source, key) for key in keys])

    def start_removing(self, keys: Iterable[str]) -> list[Known]:
        """Give the rows of those that are still unseen and have outputs, and forget the unseen ones that have none."""
        rows = [{"key": key, "now": time.time()} for key in keys]
        self._depart(f"NOT {_SEEN} AND NOT {_HAS_OUTPUT}", rows)
        statement = f"""
            UPDATE files SET updated = :now, extra = NULL, {_NO_FINDINGS}, (outcome, reason, message) = (
                SELECT iif(count(*), 'skipped', 'pending'), coalesce(reason, 'gone'), message FROM left_out WHERE {_ROW}
            ) WHERE {_ROW} AND NOT {_SEEN}
        """
        self._change(statement, rows)
        query = f"{_KNOWN} WHERE {_ROW} AND NOT {_SEEN}"
        with self._ledger.transaction() as database:
            return [Known._make(row) for values in rows for row in database.execute(query, self._own(values))]

    def withdraw(self, keys: Iterable[str]) -> None:
        """Nothing was written for these after all."""
        self.set_writing(keys, "")

    # Permissions

    def set_access(self, tasks: Iterable[Task]) -> None:
        rows = [{"key": task.key, "access": access_digest(task)} for task in tasks]
        self._change(f"UPDATE files SET access = :access WHERE {_ROW}", rows)

    def with_readers_beneath(self, folder: str) -> Iterator[list[Known]]:
        condition = f"{_BENEATH} AND key > :after AND {_HAS_OUTPUT} AND access NOT IN ('', :none)"
        values = self._own({"folder": folder, "after": "", "none": UNKNOWN.digest})
        while page := self._ledger.query(f"{_KNOWN} WHERE {condition} ORDER BY key LIMIT 1000", values):
            yield list(map(Known._make, page))
            values["after"] = page[-1][0]

    # A queue's entries, which come only once

    def keep(self, tasks: Iterable[Task]) -> None:
        """Store these tasks, so that they can be tried again when their source does not list them again."""
        rows = [{"key": t.key, "extra": None if t.needs_secret else msgspec.json.encode(t.extra)} for t in tasks]
        self._change(f"UPDATE files SET extra = :extra WHERE {_ROW}", rows)

    def kept(self, unasked: Collection[str], attempts: int, asked: Collection[str]) -> list[Task]:
        """A page of the kept tasks that this listing has not met, and that are pending or have one of these endings."""
        query = f"""
            SELECT key, uri, version, size, extra FROM files INDEXED BY kept
            WHERE extra IS NOT NULL AND source = :source AND NOT {_SEEN} AND (
                outcome = 'pending' AND reason IS NULL
                OR attempts < :attempts AND reason IN (SELECT value FROM json_each(:unasked))
                OR EXISTS (SELECT * FROM json_each(:asked) WHERE value IN ('all', outcome, reason))
            ) LIMIT 1000
        """
        values = {"attempts": attempts, "unasked": _json([*unasked]), "asked": _json([*asked])}
        rows = self._ledger.query(query, self._own(values))
        return [Task(key, uri, version, size, extra=msgspec.json.decode(x)) for key, uri, version, size, x in rows]

    # Results

    def record(self, results: Sequence[tuple[Task, Outcome, str]], settings: str) -> None:
        """Record results. Their committed outputs are recorded even if a newer version of the file is pending."""
        self._ledger.execute(
            """
            UPDATE files SET written = CASE written WHEN '' THEN ?1 ELSE merged_outputs(written, ?1) END,
                access = ?4
            WHERE source = ?2 AND key = ?3
            """,
            [(written, self.source, task.key, access_digest(task)) for task, _, written in results if written],
        )
        now = time.time()
        self._ledger.execute(
            """
            UPDATE files SET outcome = ?1, reason = ?2, message = ?3, content_type = ?4, size = coalesce(?5, size),
                seconds = ?6, attempts = attempts + ?7, sha256 = ?8, embedded_reasons = ?9, stamp = ?10, updated = ?11,
                embedded_problems = ?17, has_text = ?18, settings = ?19,
                extra = CASE WHEN ?1 != 'success' THEN extra END,
                writing = CASE WHEN ?12 THEN '' ELSE writing END,
                former_uris = CASE WHEN ?12 AND uri = ?13 THEN NULL ELSE former_uris END
            WHERE source = ?14 AND key = ?15 AND version IS ?16 AND outcome != 'skipped' AND reason IS NOT 'gone'
                AND (stamp IS ?10 OR outcome != 'pending')
            """,
            [
                (
                    *(o.code, o.reason, o.message, o.content_type, o.size, o.seconds, o.attempts, o.sha256),
                    *(_json(o.embedded_reasons), t.stamp, now, o.is_delivered, t.uri, self.source, t.key, t.version),
                    *(_json(o.embedded_problems), o.has_text, settings),
                )
                for t, o, _ in results
            ],
        )

    def record_unchanged(self, results: Iterable[tuple[Task, Outcome, str | None]]) -> None:
        """Each comes with the settings that its output was found to meet, or None to keep those that it has."""
        statement = f"""
            UPDATE files SET stamp = :stamp, sha256 = :sha256, settings = coalesce(:met, settings), writing = ''
            WHERE {_ROW} AND outcome != 'pending'
        """
        self._change(statement, [{"key": t.key, "stamp": t.stamp, "sha256": o.sha256, "met": s} for t, o, s in results])

    def record_removed(self, outcomes: Sequence[Outcome]) -> None:
        """A row stays if its file is only left out, or has come back since, or if its output could not be deleted."""
        removed = [{"key": outcome.key} for outcome in outcomes if outcome.code is Code.DELETED]
        self._depart("reason = 'gone'", removed)
        self._change(f"UPDATE files SET written = '', writing = '' WHERE {_ROW} AND outcome = 'skipped'", removed)
        statement = f"""
            UPDATE files SET outcome = :code, reason = :reason, message = :message
            WHERE {_ROW} AND (reason = 'gone' OR outcome = 'skipped')
        """
        self._change(statement, [asdict(outcome) for outcome in outcomes if outcome.code is not Code.DELETED])

    def _depart(self, condition: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Delete these rows if they meet the condition, and note when."""
        found = f"FROM files WHERE {_ROW} AND {condition}"
        self._change(f"REPLACE INTO departed SELECT key, source, uri, NULL, {time.time()} {found}", rows)
        self._change(f"DELETE {found}", rows)

    def _count(self, condition: str, folder: str) -> int:
        return int(
            self._ledger.query(f"SELECT count(*) FROM files WHERE {condition}", self._own({"folder": folder}))[0][0]
        )

    def _change(self, statement: str, rows: Iterable[Mapping[str, object]]) -> None:
        self._ledger.execute(statement, list(map(self._own, rows)))

    def _own(self, values: Mapping[str, object]) -> dict[str, object]:
        return {**values, "source": self.source}


def access_digest(task: Task) -> str:
    return task.access.digest if task.access else ""


def _json(value: Collection[object] | None) -> str | None:
    return msgspec.json.encode(value).decode() if value else None
