"""Searches a table of SQLite or PostgreSQL."""

import json
import os
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection, func

from docpipes.search.store import SEARCHED_ROLE, SHOWN, VECTORS_AT_ONCE, in_order, nearest
from pipes_core.errors import ConfigError
from pipes_core.records.fields import FIELDS, Record, RecordKind
from pipes_emitters.embeddings import VECTOR
from pipes_emitters.sql import SqlEmitter, tables
from pipes_emitters.sql.words import WORDS


class SqlStore:
    def __init__(self, emitter: SqlEmitter, kind: RecordKind) -> None:
        self._database, self._name = emitter.table_of(kind)
        self._names = {field: emitter.records.name(field) for field in SHOWN if field in FIELDS[kind]}

    def exists(self) -> bool:
        is_there = not self._database.path or os.path.exists(self._database.path)  # to connect would create it
        return is_there and self._names["text"] in self._table.c

    def by_words(self, terms: Sequence[str], most: int) -> list[Record]:
        if WORDS not in self._table.c:
            raise ConfigError(f"the table {self._name} has no search by words; run the job with `full_text` on")
        find = self._sqlite_words if self._database.dialect == "sqlite" else self._postgresql_words
        return self._database.transact("search", partial(find, terms, most))

    def by_meaning(self, vector: list[float], most: int) -> list[Record]:
        if VECTOR not in self._table.c:
            return []
        return self._database.transact("search", partial(self._nearest, vector, most))

    @cached_property
    def _table(self) -> sql.TableClause:
        """With the columns that it has, which an earlier release or `records` may have made fewer."""
        found = self._database.transact(
            "read", partial(tables.existing_columns, table=sql.Table(self._name, sql.MetaData()))
        )
        lists = (self._names.get("headings"), self._names.get("pages"))
        columns = [sql.column(name, sql.JSON) if name in lists else sql.column(name) for name in found]
        return sql.table(self._name, *columns)

    def _select(self, *columns: Any) -> sql.Select[Any]:
        have = self._table.c
        query = sql.select(*columns or [have[name].label(field) for field, name in self._names.items() if name in have])
        role = have.get(self._names.get("role", ""))
        return query if role is None else query.where(role.is_(None) | (role == SEARCHED_ROLE))

    def _sqlite_words(self, terms: Sequence[str], most: int, connection: Connection) -> list[Record]:
        view = sql.table(f"{self._name}_matching", sql.column("rowid"), sql.column("rank"), sql.column("query"))
        asked = json.dumps(" OR ".join(f'"{term}"' for term in terms), ensure_ascii=False)
        query = self._select().join(view, view.c.rowid == self._table.c.rowid).where(view.c.query == asked)
        return _records(connection, query.order_by(view.c.rank, *_ties(query)).limit(most))

    def _postgresql_words(self, terms: Sequence[str], most: int, connection: Connection) -> list[Record]:
        # Its ranking does not know which words are common, so stop words would bring in every row.
        telling = [term for term in terms if " " in term or connection.scalar(func.length(func.to_tsvector(term)))]
        asked = " or ".join(f'"{term}"' if " " in term or term == "or" else term for term in telling or terms)
        matching: sql.Function[str] = sql.Function(sql.quoted_name(f"{self._name}_matching", True), asked)
        rank = func.ts_rank(self._table.c.search, func.websearch_to_tsquery(asked))
        identity = self._table.c[self._names["id"]]
        query = self._select().where(identity.in_(sql.select(matching)))
        return _records(connection, query.order_by(rank.desc(), *_ties(query)).limit(most))

    def _nearest(self, vector: list[float], most: int, connection: Connection) -> list[Record]:
        stored, identity = self._table.c[VECTOR], self._table.c[self._names["id"]]
        if self._database.dialect == "postgresql":
            column_type, schema = connection.exec_driver_sql(
                "SELECT format_type(atttypid, atttypmod), typnamespace::regnamespace::text FROM pg_attribute"
                " JOIN pg_type ON pg_type.oid = atttypid"
                f""" WHERE attrelid = '"{self._name}"'::regclass AND attname = '{VECTOR}'"""
            ).one()
            if "vector(" in column_type:
                if not column_type.endswith(f"({len(vector)})"):
                    return []
                # The index gives only 40 rows unless told, and the filter by role comes after it.
                connection.exec_driver_sql("SET LOCAL hnsw.ef_search = 1000")
                distance = sql.text(f"{VECTOR} OPERATOR({schema}.<=>) CAST(:asked AS {schema}.vector)")
                query = self._select().where(stored.is_not(None)).order_by(distance.bindparams(asked=str(vector)))
                return _records(connection, query.limit(most))
        every = self._select(identity, stored).where(stored.is_not(None)).execution_options(yield_per=VECTORS_AT_ONCE)
        ids = nearest(vector, connection.execute(every), most)
        return in_order(ids, _records(connection, self._select().where(identity.in_(ids))))


def _records(connection: Connection, query: sql.Select[Any]) -> list[Record]:
    return [dict(row) for row in connection.execute(query).mappings()]


def _ties(query: Any) -> list[Any]:
    """Equal matches come in the order of their files' keys, and not of the moment at which each was written."""
    return [query.selected_columns[name] for name in ("key", "id")]
