import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from hashlib import blake2b
from threading import Event
from typing import IO, Any, ClassVar, TypeVar, cast, get_args, get_origin

import msgspec
from msgspec import Struct

from pipes_core.connectors.task import Task
from pipes_core.model.events import DocumentEvent
from pipes_core.settings import Redo, marked_settings
from pipes_core.supervisor.input import Input

C = TypeVar("C", bound="Connector")


class Connector(Struct, kw_only=True, dict=True, forbid_unknown_fields=True):
    """Only the fields travel to other processes, so keep clients and state in cached properties.

    A `location` field takes the address from a job's short form, such as `output: s3://bucket/prefix`.
    """

    def registered_name(self) -> str:
        """The `type` or scheme by which the job chose it. A ledger knows it by this, whatever its class is called."""
        return str(vars(self).get("_registered_name", ""))

    def register_as(self, name: str) -> None:
        vars(self)["_registered_name"] = name

    @staticmethod
    def anchored(location: str, resolve: Callable[[str], str]) -> str:
        """Resolve a path inside a location that is not a `LocalPath` itself, such as a SQLite URL."""
        return location

    def public_settings(self) -> dict[str, Any]:
        """The fields that are not typed `Secret`."""
        fields = msgspec.structs.fields(self)
        return {field.name: getattr(self, field.name) for field in fields if not is_secret(field.type)}

    def identity(self) -> str:
        """What must stay the same for this to be the same source or destination as on an earlier run."""
        return fingerprint(self.public_settings())

    def output_settings(self) -> object:
        """The fields typed `ShapesOutput`, or all if none is. When they change, every file is redone."""
        fields = msgspec.structs.fields(self)
        is_marked = any(Redo.ALL in getattr(field.type, "__metadata__", ()) for field in fields)
        return marked_settings(self, Redo.ALL) if is_marked else self.public_settings()

    def folder(self) -> str | None:
        """The absolute path, or the URL ending in a slash, beneath which it reads or writes files."""
        return None

    def close(self) -> None:
        pass


class TaskIterator(Connector, kw_only=True):
    is_complete: ClassVar[bool] = True
    """Whether a listing holds every entry, so that one which is no longer listed has been deleted."""
    is_queue: ClassVar[bool] = False
    """Whether an entry comes only once, so that the job itself must try one that failed again."""

    def check(self) -> None:
        """Raise ServiceError for a source that plainly is not there, before the job creates anything."""

    def pages(self, skipped_folders: Collection[str] = ()) -> Iterator[Sequence[Task]]:
        """List the source, in pages of up to about a thousand. Raise ServiceError if it cannot be listed at all.

        `skipped_folders` are the job's own folders, which a crawl must not enter.
        """
        raise NotImplementedError

    def changes(self, stop: Event, skipped_folders: Collection[str] = ()) -> Iterator[Sequence[Task] | None]:
        """For a daemon: yield entries as they change, until `stop` is set. None asks for a new listing.

        A daemon waits for the first yield, which may be empty, before it lists: no change then falls between the two.
        """
        return iter(())

    def file_systems(self) -> Mapping[str, str]:
        """After a listing: what is mounted at each folder's key, "" being the source's own.

        The job holds back deletes beneath a folder whose entry has gone or changed since the last listing.
        """
        return {}

    def with_access(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """For a queue: add `access` and `modified` to tasks that the job tries again, since its ledger has neither."""
        return tasks

    def acknowledge(self, tasks: Sequence[Task]) -> None:
        """Called, from any thread, once the ledger has the outcome of each of these."""

    def fetcher(self) -> dict[str, Any] | None:
        """The settings of the fetcher that suits this source. With None, each URI's scheme picks one."""
        return None


class Fetcher(Connector, kw_only=True):
    """Called from several threads at once."""

    requests_in_flight: ClassVar[int] = 1
    """How many fetches for each worker it takes to hide this source's latency."""

    def fetch(self, task: Task) -> Input:
        """Describe the document. Open it in `Input.content`, a function, so that it can be opened again.

        ServiceError stops its source. Any other exception is this document's `fetch_error`.
        """
        raise NotImplementedError

    def locate(self, key: str) -> Task:
        """The task for a key that a server's client sent. Raise PermissionError if it leaves this fetcher's root."""
        raise PermissionError("this fetcher takes no keys")


class Emitter(Connector, kw_only=True):
    """`write`, `attach` and `abort` are called from several threads, and `commit` and `delete` beside them from one.

    A key is never in two calls at once. RejectedError is charged to its document; any other exception stops the job.
    """

    commit_documents: ClassVar[int] = 512
    commit_bytes: ClassVar[int] = 256 << 20
    commit_seconds: ClassVar[float] = 0.5
    """A group is committed when it reaches either size or this age, and at the end."""
    requests_in_flight: ClassVar[int] = 1

    def prepare(self) -> None:
        """Called once for a job, under its lock: create what is missing, and sweep what a killed run left."""

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        """Stage a document. An earlier output of the same key must stay as it is until `commit`.

        Give a message if a limit of the destination left some of it out. The file is then `partial`.
        """
        raise NotImplementedError

    def attach(self, task: Task, name: str, content: IO[bytes]) -> None:
        """Stage the bytes of an embedded document. Only emitters with an `unpack` field are asked to."""
        raise NotImplementedError

    def abort(self, task: Task) -> None:
        """Drop whatever is staged for this task, if anything is."""
        raise NotImplementedError

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        """Make these durable, replacing all earlier output of their keys. Give a message for each key refused."""
        raise NotImplementedError

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> Mapping[str, str] | None:
        """Durably remove what was written for these. What is already gone is no error. Give any refusals, by key."""
        raise NotImplementedError

    def receipts(self, task: Task) -> Mapping[str, str]:
        """For each staged variant, a string that identifies its output. Later tasks bring it back in `written`.

        It is asked for before `commit` and read after it, so a commit that changes the output can update it.
        """
        return dict.fromkeys(self.variants(), "")

    def restrict(self, tasks: Sequence[Task]) -> Collection[str] | None:
        """Called for committed files whose `access` has changed. Give the keys that must be written again for that."""

    def upgrade(self, tasks: Sequence[Task]) -> Collection[str]:
        """The same, called once for files that a release wrote which knew nothing of `access`."""
        self.restrict(tasks)
        return ()

    def own_files(self) -> list[str]:
        """Local files that it writes outside its `folder`, which a crawl must leave out."""
        return []

    def variants(self) -> tuple[str, ...]:
        """Names for the separate outputs that a key gets, such as file suffixes. `delete` is told of past ones too."""
        return ("",)

    def missing(self, tasks: Sequence[Task]) -> Collection[str]:
        """The keys among these committed tasks whose output is gone."""
        return ()


def with_fields_of(mixin: type) -> Callable[[type[C]], type[C]]:
    """Makes fields of a plain base's annotations, since a Struct can inherit fields from only one of its bases."""

    def extended(kind: type[C]) -> type[C]:
        added = [name for name in mixin.__annotations__ if name not in kind.__struct_fields__]
        fields = [(name, mixin.__annotations__[name], getattr(mixin, name, msgspec.NODEFAULT)) for name in added]
        made = msgspec.defstruct(kind.__name__, fields, bases=(kind,), module=kind.__module__, kw_only=True)
        return cast("type[C]", made)

    return extended


def fingerprint(*values: object) -> str:
    # A path need not be valid UTF-8, which only the standard library's JSON can write.
    text = json.dumps(msgspec.to_builtins(values, order="deterministic"))
    return blake2b(text.encode(), digest_size=6).hexdigest()


def is_secret(annotation: Any) -> bool:
    if isinstance(annotation, msgspec.Meta):
        return bool(annotation.extra and annotation.extra.get("secret"))
    return get_origin(annotation) is not None and any(map(is_secret, get_args(annotation)))
