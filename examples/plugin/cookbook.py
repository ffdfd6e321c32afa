"""A source and an output. A cookbook is a JSON file of texts by name, and cards are the rows of a SQLite table."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from pipes_core.connectors import Emitter, Fetcher, Task, TaskIterator
from pipes_core.model.document import fold
from pipes_core.model.events import DocumentEvent
from pipes_core.settings import LocalPath
from pipes_core.supervisor.input import Input


class CookbookIterator(TaskIterator, kw_only=True):
    location: LocalPath

    def pages(self, skipped_folders: Collection[str] = ()) -> Iterator[Sequence[Task]]:
        yield [
            Task(name, f"cookbook://{self.location}#{quote(name)}", version=sha256(text.encode()).hexdigest())
            for name, text in json.loads(Path(self.location).read_bytes()).items()
        ]


class CookbookFetcher(Fetcher, kw_only=True):
    def fetch(self, task: Task) -> Input:
        book, _, name = task.uri.removeprefix("cookbook://").rpartition("#")
        name = unquote(name)

        def read() -> bytes:
            return json.loads(Path(book).read_bytes())[name].encode()

        return Input(read)


class CardsEmitter(Emitter, kw_only=True):
    location: LocalPath

    def __post_init__(self) -> None:
        self._staged: dict[str, str] = {}

    def prepare(self) -> None:
        self._execute("CREATE TABLE IF NOT EXISTS cards (key TEXT PRIMARY KEY, markdown TEXT)", [()])

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> None:
        self._staged[task.key] = fold(events).markdown

    def abort(self, task: Task) -> None:
        self._staged.pop(task.key, None)

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        self._execute("REPLACE INTO cards VALUES (?, ?)", [(task.key, self._staged.pop(task.key)) for task in tasks])
        return {}

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> None:
        self._execute("DELETE FROM cards WHERE key = ?", [(task.key,) for task in tasks])

    def _execute(self, statement: str, rows: list[tuple[Any, ...]]) -> None:
        with closing(sqlite3.connect(self.location)) as database, database:
            for row in rows:
                database.execute(statement, row)
