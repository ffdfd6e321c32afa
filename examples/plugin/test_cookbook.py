"""With this package installed: `pytest examples/plugin`."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from cookbook import CardsEmitter, CookbookIterator

from pipes_core.testing.emitters import EmitterContract
from pipes_core.testing.sources import IteratorContract


class TestCookbook(IteratorContract):
    """It also fetches each entry that is listed."""

    @pytest.fixture
    def iterator(self, tmp_path):
        (tmp_path / "book.json").write_text("{}")
        return CookbookIterator(location=str(tmp_path / "book.json"))

    def put(self, iterator, name, content):
        book = Path(iterator.location)
        book.write_text(json.dumps(json.loads(book.read_text()) | {name: content.decode()}))

    def remove(self, iterator, name):
        book = Path(iterator.location)
        book.write_text(json.dumps({key: text for key, text in json.loads(book.read_text()).items() if key != name}))


class TestCards(EmitterContract):
    notices_missing = False

    @pytest.fixture
    def emitter(self, tmp_path):
        return CardsEmitter(location=str(tmp_path / "cards.db"))

    def read(self, emitter):
        with closing(sqlite3.connect(emitter.location)) as database:
            return " ".join(markdown for (markdown,) in database.execute("SELECT markdown FROM cards"))
