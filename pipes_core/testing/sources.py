"""What every iterator and fetcher must do. Subclass a contract under a name that starts with `Test`:

class TestMyIterator(IteratorContract):
    @pytest.fixture
    def iterator(self, tmp_path):
        return MyIterator(location=str(tmp_path))

    def put(self, iterator, name, content): ...

    def remove(self, iterator, name): ...
"""

import pickle
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import ClassVar, TypeVar

import pytest
from msgspec.structs import replace

from pipes_core.config import configure
from pipes_core.connectors import Fetcher, Task, TaskIterator
from pipes_core.errors import ServiceError
from pipes_core.registry import find_plugin
from pipes_core.supervisor.input import Input

T = TypeVar("T")

AWKWARD_NAMES = ("a b.txt", "a%20b.txt", "a+b.txt", "a&b=c.txt", "what?.txt", "#1.txt", "it's, é/日本語.txt")


def read_input(source: Input) -> bytes:
    """As the supervisor reads it: in pieces, and expecting the size that it was told."""
    content = source.content() if callable(source.content) else source.content
    if not isinstance(content, bytes):
        with closing(content) as stream:
            content = b"".join(iter(lambda: stream.read(1 << 18), b""))
    assert source.size in (None, len(content))
    return content


class IteratorContract:
    """Give it a fixture `iterator`, whose source is empty and of this test alone, and `put` and `remove`."""

    keeps_entries: ClassVar[bool] = True
    """False for a queue, whose listing holds only what has not been acknowledged."""

    def put(self, iterator: TaskIterator, name: str, content: bytes) -> None:
        """Add or replace a document, so that it is listed under a key that ends in this name."""
        raise NotImplementedError

    def remove(self, iterator: TaskIterator, name: str) -> None:
        raise NotImplementedError

    def listed(self, iterator: TaskIterator) -> dict[str, tuple[Task, bytes]]:
        """List and fetch as a new run would, and acknowledge nothing."""
        found = {}
        with closing(pickled_copy(iterator)) as fresh, closing(_fetcher_for(fresh)) as fetcher:
            fresh.check()
            for page in fresh.pages():
                assert len({task.key for task in page}) == len(page), "a key is twice in one page"
                for task in page:
                    assert task.problem is None
                    assert task.key.encode()
                    found[task.key] = task, read_input(fetcher.fetch(pickled_copy(task)))
        return found

    def test_each_entry_has_a_key_of_its_own_and_leads_to_its_content(self, iterator: TaskIterator) -> None:
        files = {name: name.encode() for name in (*AWKWARD_NAMES, "deep/er/file.txt")} | {"empty.txt": b""}
        for name, content in files.items():
            self.put(iterator, name, content)
        found = self.listed(iterator)
        assert len(found) == len({task.uri for task, _ in found.values()}) == len(files)
        assert all(_content_of(found, name) == content for name, content in files.items())
        assert all(task.size in (None, len(content)) for task, content in found.values())

    def test_a_version_changes_with_the_content_and_with_nothing_else(self, iterator: TaskIterator) -> None:
        self.put(iterator, "edited.txt", b"before")
        self.put(iterator, "kept.txt", b"kept")
        (edited, _), (kept, _) = (entry for _, entry in sorted(self.listed(iterator).items()))
        self.put(iterator, "edited.txt", b"afterwards")
        found = self.listed(iterator)
        assert (found[edited.key][0].uri, found[edited.key][1]) == (edited.uri, b"afterwards")
        assert edited.version is None or found[edited.key][0].version != edited.version
        assert (found[kept.key][0].uri, found[kept.key][0].version) == (kept.uri, kept.version)

    def test_a_removed_entry_is_no_longer_listed(self, iterator: TaskIterator) -> None:
        if not self.keeps_entries:
            assert not iterator.is_complete, "every document of an earlier run would be taken for deleted"
            return
        self.put(iterator, "removed.txt", b"removed")
        self.put(iterator, "kept.txt", b"kept")
        self.remove(iterator, "removed.txt")
        assert [content for _, content in self.listed(iterator).values()] == [b"kept"]
        self.remove(iterator, "kept.txt")
        assert not self.listed(iterator)

    def test_its_identity_outlasts_a_change_to_the_source(self, iterator: TaskIterator) -> None:
        identity = iterator.identity()
        self.put(iterator, "new.txt", b"new")
        with closing(iterator), closing(pickled_copy(iterator)) as rerun:
            assert iterator.identity() == rerun.identity() == identity


class FetcherContract:
    """Give it a fixture `fetcher`, which has a root that is of this test alone, and `put` and `remove`."""

    def put(self, fetcher: Fetcher, name: str, content: bytes) -> Task:
        """Store a document beneath the root, and give a task for it."""
        raise NotImplementedError

    def remove(self, fetcher: Fetcher, name: str) -> None:
        raise NotImplementedError

    @pytest.fixture
    def in_a_lane(self, fetcher: Fetcher) -> Iterator[Fetcher]:
        with closing(fetcher), closing(pickled_copy(fetcher)) as copy:
            yield copy

    @pytest.mark.parametrize("size", [0, 1000, (8 << 20) + 1000])
    def test_the_content_comes_whole_each_time_it_is_opened(self, in_a_lane: Fetcher, size: int) -> None:
        content = random.Random(size).randbytes(size)
        source = in_a_lane.fetch(self.put(in_a_lane, "file.bin", content))
        assert [read_input(source) == content for _ in range(2)] == [True, True]

    def test_the_input_has_the_uri_name_and_metadata_of_its_task(self, in_a_lane: Fetcher) -> None:
        task = replace(self.put(in_a_lane, "folder/a report.txt", b"text"), extra={"owner": ["Ann"]})
        source = in_a_lane.fetch(task)
        assert (source.uri, source.name, source.extra) == (task.uri, "a report.txt", task.extra)
        assert read_input(source) == b"text"

    def test_names_that_look_alike_stay_apart_on_several_threads(self, in_a_lane: Fetcher) -> None:
        tasks = [self.put(in_a_lane, name, name.encode()) for name in AWKWARD_NAMES]
        with ThreadPoolExecutor(4) as threads:
            assert tuple(threads.map(lambda task: read_input(in_a_lane.fetch(task)).decode(), tasks)) == AWKWARD_NAMES

    def test_a_document_that_has_vanished_does_not_stop_the_job(self, in_a_lane: Fetcher) -> None:
        task = self.put(in_a_lane, "gone.txt", b"text")
        self.remove(in_a_lane, "gone.txt")
        with pytest.raises(Exception, match=r"\w") as raised:
            read_input(in_a_lane.fetch(task))
        assert not isinstance(raised.value, ServiceError | AssertionError)

    def test_a_key_from_a_client_cannot_leave_the_root(self, in_a_lane: Fetcher) -> None:
        for key in ("../outside.txt", "a/../../outside.txt", "/outside.txt"):
            with pytest.raises(PermissionError):
                in_a_lane.locate(key)
        self.put(in_a_lane, "in side/a%20b.txt", b"inside")
        with suppress(PermissionError):  # a fetcher need not take keys at all
            assert read_input(in_a_lane.fetch(in_a_lane.locate("in side/a%20b.txt"))) == b"inside"


def _fetcher_for(iterator: TaskIterator) -> Fetcher:
    plugin = find_plugin("fetchers", iterator.fetcher() or "pipes_core.clients.routing:Router")
    fetcher: Fetcher = configure(plugin.registration.load(), plugin.options)
    return fetcher


def _content_of(found: dict[str, tuple[Task, bytes]], name: str) -> bytes:
    (content,) = (content for key, (_, content) in found.items() if f"/{key}".endswith(f"/{name}"))
    return content


def pickled_copy(value: T) -> T:
    """As another process gets it."""
    copy: T = pickle.loads(pickle.dumps(value))
    return copy
