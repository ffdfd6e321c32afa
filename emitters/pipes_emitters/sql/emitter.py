import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import sqlalchemy as sql
from msgspec import Meta
from sqlalchemy import Connection, Table

from pipes_core.clients.sql import Database, anchored
from pipes_core.connectors import Task
from pipes_core.connectors.base import fingerprint
from pipes_core.errors import RejectedError
from pipes_core.records.fields import ALWAYS_KEPT, CHUNK_COUNT, FIELDS, FieldType, Record, RecordKind, Vector
from pipes_core.records.flatten import Claim, all_roots, root_id
from pipes_core.settings import MIB, Permissions, Secret, ShapesOutput
from pipes_emitters.records import RecordEmitter, batches
from pipes_emitters.sql import postgresql, sqlite, tables, vectors
from pipes_emitters.sql.words import WORDS, Searched

T = TypeVar("T")

_INSERTED_AT_ONCE = 8 * MIB
_MOST_CONNECTIONS, _BYTES_FOR_A_CONNECTION = 4, MIB
_KEYS_AT_ONCE = 500
_TABLE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,47}")
_ESCAPED_NUL = re.compile(rb"(\\\\)|\\u0000")
_SCHEMA_LOCK = int.from_bytes(b"docpipes")
_SEARCHES = {"sqlite": sqlite.set_up_search, "postgresql": postgresql.set_up_search}


class SqlEmitter(RecordEmitter, kw_only=True):
    """A file is written in one transaction, so a reader sees all of its old rows or all of its new ones."""

    location: Secret
    """A SQLAlchemy URL, such as sqlite:///docs.db or postgresql://user@host/database."""
    password: Secret | None = None
    """In place of one in the URL."""
    table: ShapesOutput[str] = "documents"
    """The table of documents."""
    chunks_table: ShapesOutput[str | None] = None
    """The table of chunks: `chunks` beside `documents`, and otherwise `<table>_chunks`."""
    full_text: bool = True
    """Set up full-text search, on SQLite and PostgreSQL."""
    attempts: Annotated[int, Meta(ge=1)] = 6
    """Tries while the server is away, with exponential backoff between them."""
    permissions: Permissions | None = None
    """The mode of a SQLite file that the job creates. Unset, only its owner can read it."""

    anchored = staticmethod(anchored)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._database = Database(self.location, self.password, self.attempts)
        chunks_table = self.chunks_table or ("chunks" if self.table == "documents" else f"{self.table}_chunks")
        self._names: dict[RecordKind, str] = {"documents": self.table, "chunks": chunks_table}
        for name in self._names.values():
            if not _TABLE_NAME.fullmatch(name):
                raise ValueError(
                    f"{name!r} cannot name a table: start with a letter, use up to 48 letters, digits and _"
                )
        if self.table.lower() == chunks_table.lower():
            raise ValueError("documents and chunks cannot share a table")
        self._id, self._root, self._key = self._required = [self.records.name(field) for field in ALWAYS_KEPT]

    @cached_property
    def _tables(self) -> dict[RecordKind, Table]:
        owners, dialect = (self._key, self._root), self._database.dialect
        added: dict[str, FieldType] = {WORDS: "text"} if self._writes_words else {}
        return {
            kind: tables.define(self._names[kind], self.schema(kind) | added, self._id, owners, dialect)
            for kind in FIELDS
        }

    @property
    def _writes_words(self) -> bool:
        return self.full_text and self._database.dialect == "sqlite"  # PostgreSQL computes its own

    def _searched(self, kind: RecordKind) -> Searched:
        texts = [name for name, field in self.schema(kind).items() if field == "text"]
        return Searched(self._names[kind], self._id, texts, self.path_fields(kind))

    def table_of(self, kind: RecordKind) -> tuple[Database, str]:
        return self._database, self._names[kind]

    def identity(self) -> str:
        if (path := self._database.path) and Path(path).is_relative_to(Path.cwd()):
            # It names a ledger in the working folder, which must still be found when that folder has been moved.
            return fingerprint(os.path.relpath(path), self.table)
        return self._database.identity(self.table)

    def own_files(self) -> list[str]:
        """What a crawl must leave out."""
        path = self._database.path
        return [path + ending for ending in ("", "-wal", "-shm", "-journal")] if path else []

    def prepare(self) -> None:
        self._transact("set up", self._set_up)

    def put(self, tasks: Sequence[Task], former: Sequence[Claim]) -> Mapping[str, str]:
        if len(self._transact("read", self._present).keys() & self.kinds) < len(self.kinds):
            self.prepare()  # dropped while a daemon runs
        # Another key may now have a former root, so those are removed in the same transaction as all are written.
        if former or len(parts := self._parts(tasks)) == 1:
            return self._put(tasks, former)
        with ThreadPoolExecutor(len(parts), "docpipes-sql") as threads:
            return {key: message for refused in threads.map(self._put, parts) for key, message in refused.items()}

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> None:
        self._transact("delete from", partial(self._remove, all_roots(tasks)))

    def update(self, changes: Mapping[str, tuple[str, Record]]) -> Collection[str]:
        self._transact("write to", partial(self._update, changes.values()))
        return ()

    def roots_with(self, roots: Collection[str], types: Collection[str], embedded: bool) -> set[str]:
        columns = self._tables["documents"].c
        root, kind = columns[self._root], columns.get(self.records.name("content_type"))
        wanted = [root != columns[self._id]] * embedded + ([] if kind is None else [kind.in_(types)])
        query = sql.select(root).distinct().where(root.in_(roots), sql.or_(sql.false(), *wanted))
        return self._transact("read", lambda connection: set(connection.scalars(query)))

    def missing(self, tasks: Sequence[Task]) -> Collection[str]:
        path = self._database.path
        roots = list(map(root_id, tasks))
        is_there = not path or os.path.exists(path)  # a dry run must not create the file
        whole = self._database.transact("read", partial(self._whole, roots)) if is_there else set()
        return [task.key for task, root in zip(tasks, roots, strict=True) if root not in whole]

    def close(self) -> None:
        super().close()
        self._database.close()

    def _transact(self, doing: str, work: Callable[[Connection], T]) -> T:
        if path := self._database.path:  # each time, since it may be deleted while a daemon runs
            sqlite.create_file(path, self.permissions)
        return self._database.transact(doing, work)

    def _set_up(self, connection: Connection) -> None:
        # Lanes may get here at the same time.
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # readers and the job do not block each other
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        elif connection.dialect.name == "postgresql":
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
        for kind in self.kinds:
            tables.ensure(connection, self._tables[kind], self._required)
            for name, field in self.schema(kind).items():
                if isinstance(field, Vector) and connection.dialect.name == "postgresql":
                    vectors.use_pgvector(connection, self._names[kind], name, field.dimensions)
            if self.full_text and (set_up_search := _SEARCHES.get(connection.dialect.name)):
                set_up_search(connection, self._searched(kind))

    def _present(self, connection: Connection) -> dict[RecordKind, Table]:
        """Our tables that exist, even if this run writes no chunks. One without our columns is someone else's."""
        return {
            kind: table
            for kind, table in self._tables.items()
            if tables.existing_columns(connection, table).issuperset(self._required)
        }

    def _parts(self, tasks: Sequence[Task]) -> list[list[Task]]:
        """Of about one size. PostgreSQL indexes text more slowly than we parse it, on one core for each connection."""
        sizes = {task.key: self.staged_size(task) for task in tasks}
        most = min(_MOST_CONNECTIONS, len(tasks), sum(sizes.values()) // _BYTES_FOR_A_CONNECTION)
        if most < 2 or self._database.dialect != "postgresql":
            return [list(tasks)]
        parts: list[list[Task]] = [[] for _ in range(most)]
        totals = [0] * most
        for task in sorted(tasks, key=lambda task: -sizes[task.key]):
            smallest = totals.index(min(totals))
            parts[smallest].append(task)
            totals[smallest] += sizes[task.key]
        return parts

    def _put(self, tasks: Sequence[Task], former: Sequence[Claim] = ()) -> Mapping[str, str]:
        try:
            self._transact("write to", partial(self._replace, tasks, former))
            return {}
        except RejectedError:
            refused = self._replace_what_is_accepted(tasks)
            self._transact("delete from", partial(self._remove, [c for c in former if c.key not in refused]))
            return refused

    def _replace_what_is_accepted(self, tasks: Sequence[Task]) -> dict[str, str]:
        try:
            self._transact("write to", partial(self._replace, tasks, ()))
        except RejectedError as error:
            if len(tasks) == 1:
                return {tasks[0].key: str(error)}
            middle = len(tasks) // 2
            return self._replace_what_is_accepted(tasks[:middle]) | self._replace_what_is_accepted(tasks[middle:])
        return {}

    def _remove(self, claims: Sequence[Claim], connection: Connection) -> None:
        for table in self._present(connection).values() if claims else ():
            root, key = table.c[self._root], table.c[self._key]
            for some in _pages(claims):
                pairs = [(claim.root, claim.key.replace("\0", "\ufffd")) for claim in some]
                by_index = root.in_([claim.root for claim in some])
                connection.execute(table.delete().where(by_index, sql.tuple_(root, key).in_(pairs)))

    def _update(self, changes: Iterable[tuple[str, Record]], connection: Connection) -> None:
        for table in self._present(connection).values():
            # A table of chunks that this job no longer fills has not been given new columns.
            columns = tables.existing_columns(connection, table)
            alike = defaultdict(list)
            for root, values in changes:
                if found := {name: value for name, value in values.items() if name in columns}:
                    alike[tuple(found)].append(found | {"_root": root})
            for rows in alike.values():
                connection.execute(table.update().where(table.c[self._root] == sql.bindparam("_root")), rows)

    def _replace(self, tasks: Sequence[Task], former: Sequence[Claim], connection: Connection) -> None:
        if connection.dialect.name == "postgresql":
            postgresql.compress_quickly(connection)
        self._remove(former, connection)
        for table in self._present(connection).values():
            for roots in _pages(list(map(root_id, tasks))):
                connection.execute(table.delete().where(table.c[self._root].in_(roots)))
        for kind in reversed(self.kinds):
            lines = chain.from_iterable(self.staged_lines(task, kind) for task in tasks)
            insert: sql.Insert = self._tables[kind].insert()
            if connection.dialect.name == "sqlite" and connection.dialect.insert_returning:
                # FTS5 flushes after each statement. With RETURNING, SQLAlchemy puts many rows in one.
                insert = insert.returning(insert.table.c[self._id])
            searched = self._searched(kind).columns
            for batch in batches(lines, len, _INSERTED_AT_ONCE):
                rows = list(map(_row, batch))
                for row in rows if self._writes_words else ():
                    row[WORDS] = sqlite.spaced(*(row[column] for column in searched))
                connection.execute(insert, rows)

    def _whole(self, ids: list[str], connection: Connection) -> set[str]:
        """The root ids whose documents are stored, with their chunks if they had any."""
        if not self._present(connection).keys() >= set(self.kinds):
            return set()
        documents, chunks = self._tables["documents"].c, self._tables["chunks"].c
        roots = sql.select(documents[self._id]).where(documents[self._id].in_(ids))
        if "chunks" in self.kinds and CHUNK_COUNT in tables.existing_columns(connection, self._tables["documents"]):
            has_chunks = sql.exists().where(chunks[self._root] == documents[self._root])
            roots = roots.where((documents[CHUNK_COUNT] == 0) | has_chunks)
        return set(connection.scalars(roots))


def _pages(values: Sequence[T]) -> list[Sequence[T]]:
    return [values[start : start + _KEYS_AT_ONCE] for start in range(0, len(values), _KEYS_AT_ONCE)]


def _row(line: bytes) -> Record:
    """PostgreSQL cannot store NUL, in text or in JSON, and SQLite's functions stop at it."""
    if b"\\u0000" in line:
        line = _ESCAPED_NUL.sub(lambda match: match[1] or b"\\ufffd", line)
    row: Record = msgspec.json.decode(line)
    return row
