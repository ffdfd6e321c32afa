"""What every emitter must do. Subclass `EmitterContract` under a name that starts with `Test`:

class TestMyEmitter(EmitterContract):
    @pytest.fixture
    def emitter(self, tmp_path):
        return MyEmitter(location=str(tmp_path))

    def read(self, emitter):
        return ...
"""

import os
import pickle
import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import ClassVar

import pytest

from pipes_core.connectors import Emitter, Task
from pipes_core.model.blocks import EmbeddedReference, Paragraph
from pipes_core.model.document import Document
from pipes_core.model.events import DocumentEvent, EmbeddedPath, Origin, document_id
from pipes_core.model.status import Status, StatusCode
from pipes_core.testing.sources import pickled_copy

_MARKED = re.compile(r"marked([a-z0-9]+)")
_KILLED = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _write_and_die; _write_and_die()"


def sample_task(key: str) -> Task:
    return Task(key, f"test:///{key}", "1")


def sample_events(task: Task, word: str, *attachments: str) -> Iterator[DocumentEvent]:
    """A document of one marked word, with an attachment for each further one."""

    def document(word: str, path: EmbeddedPath, children: list[Document]) -> Document:
        return Document(
            id=document_id(task.uri, path),
            content_type="text/plain",
            origin=Origin(name="attachment") if path else Origin(task.uri, task.key.rpartition("/")[2]),
            blocks=[Paragraph(f"marked{word}"), *[EmbeddedReference(name="attachment") for _ in children]],
            embedded=children,
            status=Status(StatusCode.SUCCESS),
        )

    return document(word, (), [document(child, (n,), []) for n, child in enumerate(attachments)]).events()


def deliver(emitter: Emitter, key: str, word: str, *attachments: str) -> Task:
    emitter.write(task := sample_task(key), sample_events(task, word, *attachments))
    assert not emitter.commit([task])
    return task


class EmitterContract:
    """Give it a fixture `emitter`, whose destination is empty and of this test alone, and a method `read`."""

    notices_missing: ClassVar[bool] = True
    """False for a destination that cannot be asked what it holds, such as a queue."""

    def read(self, emitter: Emitter) -> str:
        """All the text that a reader of the destination takes for current, in any order and any markup."""
        raise NotImplementedError

    @pytest.fixture
    def prepared(self, emitter: Emitter) -> Iterator[Emitter]:
        with closing(emitter):
            emitter.prepare()
            yield emitter

    def words(self, emitter: Emitter) -> Counter[str]:
        return Counter(_MARKED.findall(self.read(emitter)))

    def test_a_document_and_its_attachments_appear_only_with_the_commit(self, prepared: Emitter) -> None:
        prepared.write(task := sample_task("a/mail.eml"), sample_events(task, "body", "one", "two"))
        assert not self.words(prepared)
        assert not prepared.commit([task])
        assert set(self.words(prepared)) == {"body", "one", "two"}

    def test_a_repeated_delivery_leaves_no_duplicate(self, prepared: Emitter) -> None:
        deliver(prepared, "mail.eml", "body", "one")
        first = self.words(prepared)
        with closing(pickled_copy(prepared)) as rerun:
            rerun.prepare()
            deliver(rerun, "mail.eml", "body", "one")
        assert self.words(prepared) == first

    def test_a_rewrite_with_fewer_attachments_leaves_nothing_stale(self, prepared: Emitter) -> None:
        deliver(prepared, "other.eml", "other", "kept")
        deliver(prepared, "mail.eml", "old", "one", "two", "three")
        deliver(prepared, "mail.eml", "new", "four")
        assert set(self.words(prepared)) == {"other", "kept", "new", "four"}

    def test_a_key_whose_uri_changes_leaves_nothing_stale(self, prepared: Emitter) -> None:
        first = deliver(prepared, "mail.eml", "old", "one")
        moved = Task(first.key, "test:///elsewhere", former_uris=(first.uri,))
        prepared.write(moved, sample_events(moved, "new"))
        assert not prepared.commit([moved])
        assert set(self.words(prepared)) == {"new"}
        prepared.delete([Task(first.key, "test:///unread", former_uris=(moved.uri,))], prepared.variants())
        assert not self.words(prepared)

    def test_a_delete_takes_the_attachments_spares_the_rest_and_may_be_repeated(self, prepared: Emitter) -> None:
        deliver(prepared, "mail.eml.old", "other")
        task = deliver(prepared, "mail.eml", "body", "one")
        for _ in range(2):
            prepared.delete([task, sample_task("never written")], prepared.variants())
            assert set(self.words(prepared)) == {"other"}
        deliver(prepared, "mail.eml", "back")
        assert set(self.words(prepared)) == {"other", "back"}

    def test_an_abort_keeps_the_earlier_output_and_allows_another_try(self, prepared: Emitter) -> None:
        prepared.abort(task := deliver(prepared, "mail.eml", "good"))
        prepared.write(task, sample_events(task, "bad", "worse"))
        prepared.abort(task)
        deliver(prepared, "other.eml", "other")
        assert set(self.words(prepared)) == {"good", "other"}
        deliver(prepared, "mail.eml", "again")
        assert set(self.words(prepared)) == {"again", "other"}

    def test_a_kill_before_the_commit_keeps_the_earlier_output(self, prepared: Emitter) -> None:
        task = deliver(prepared, "mail.eml", "good", "one")
        command = [sys.executable, "-c", _KILLED, *sys.path]
        assert subprocess.run(command, input=pickle.dumps((prepared, task)), check=False).returncode == -signal.SIGKILL
        assert set(self.words(prepared)) == {"good", "one"}
        with closing(pickled_copy(prepared)) as rerun:
            rerun.prepare()
            deliver(rerun, "mail.eml", "resumed")
        assert set(self.words(prepared)) == {"resumed"}

    def test_lanes_write_at_once_and_each_from_several_threads(self, prepared: Emitter) -> None:
        def lane(name: str) -> None:
            with closing(pickled_copy(prepared)) as emitter, ThreadPoolExecutor(3) as threads:
                tasks = [sample_task(f"{name}{n}") for n in range(6)]
                list(threads.map(lambda task: emitter.write(task, sample_events(task, task.key)), tasks))
                assert not emitter.commit(tasks)

        with ThreadPoolExecutor(2) as lanes:
            list(lanes.map(lane, "ab"))
        assert set(self.words(prepared)) == {f"{name}{n}" for name in "ab" for n in range(6)}

    def test_keys_that_look_alike_or_like_syntax_stay_apart(self, prepared: Emitter) -> None:
        keys = ["a", "A", "a b", "a%20b", "a*", "../up", 'it\'s "x"; --', "é/日本語"]
        tasks = [deliver(prepared, key, str(n)) for n, key in enumerate(keys)]
        prepared.delete(tasks[::2], prepared.variants())
        assert set(self.words(prepared)) == {str(n) for n in range(1, len(keys), 2)}

    def test_what_is_gone_is_missing_and_what_is_there_is_not(self, prepared: Emitter) -> None:
        kept, gone = deliver(prepared, "kept", "kept"), deliver(prepared, "gone", "gone")
        assert not prepared.missing([kept, gone])
        if self.notices_missing:
            prepared.delete([gone], prepared.variants())
            with closing(pickled_copy(prepared)) as rerun:
                assert list(rerun.missing([kept, gone])) == ["gone"]

    def test_use_changes_neither_identity_nor_output_settings(self, prepared: Emitter) -> None:
        before = prepared.identity(), prepared.output_settings()
        deliver(prepared, "mail.eml", "body")
        for emitter in (prepared, pickled_copy(prepared)):
            assert (emitter.identity(), emitter.output_settings()) == before


def _write_and_die() -> None:
    emitter, task = pickle.load(sys.stdin.buffer)
    emitter.write(task, sample_events(task, "uncommitted"))
    os.kill(os.getpid(), signal.SIGKILL)
