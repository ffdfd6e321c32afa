"""The base of emitters that store rows or messages. It flattens and stages; a subclass stores and deletes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TypeVar

import msgspec

from pipes_core.connectors import Task
from pipes_core.errors import ConfigError, RejectedError
from pipes_core.model.events import DocumentEvent
from pipes_core.records.enrichers import EnricherSpec
from pipes_core.records.facts import file_facts
from pipes_core.records.fields import FILE_FIELDS, MAIL_FIELDS, MAIL_TYPES, PATH_FIELDS, FieldType, Record, RecordKind
from pipes_core.records.flatten import Claim, Flattener, former_roots, root_id
from pipes_core.records.settings import ChunkSettings, RecordSettings
from pipes_core.render import Format
from pipes_core.settings import ShapesOutput
from pipes_emitters.enriching import EnrichingEmitter
from pipes_emitters.staging import Staged, Staging

T = TypeVar("T")

_encode = msgspec.json.encode


class RecordEmitter(EnrichingEmitter, kw_only=True):
    format: ShapesOutput[Format] = "text"
    """`markdown` makes `text` Markdown, and `chunks` leaves it to the chunks alone. Any other gives plain text."""
    chunks: ShapesOutput[ChunkSettings | None] = None
    """Also write a record for each chunk."""
    page_marks: ShapesOutput[bool] = False
    """In Markdown, mark where pages and slides begin."""
    records: ShapesOutput[RecordSettings] = RecordSettings()
    """Which fields are written, and under what names."""
    enrichers: tuple[EnricherSpec, ...] = ()
    """Plugins that add fields to the records."""

    def __post_init__(self) -> None:
        self._staged: dict[str, dict[RecordKind, Staged]] = {}
        self._staging = Staging()

    @cached_property
    def _flattener(self) -> Flattener:
        chunks = self._enrichment.fit_chunks(self.chunks) if self.chunks or self.format == "chunks" else None
        return Flattener(self.format, chunks, self.records, self.page_marks)

    @property
    def kinds(self) -> tuple[RecordKind, ...]:
        """What is written. Chunks come first, so that a stored root record means that the rest is stored too."""
        return self._flattener.kinds

    def schema(self, kind: RecordKind) -> dict[str, FieldType]:
        own, added = self._flattener.schema(kind), self._enrichment.schema(kind)
        if repeated := {name.lower() for name in own} & {name.lower() for name in added}:
            raise ConfigError(f"an enricher adds `{min(repeated)}`, and `records` gives another field that name")
        return own | added

    def path_fields(self, kind: RecordKind) -> list[str]:
        """Those of `PATH_FIELDS` that are written, by their names in the output."""
        chosen = self.records.chosen(kind) if kind == "documents" else ()
        return [self.records.name(field) for field in PATH_FIELDS if field in chosen]

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        def stage(kind: RecordKind, record: Record) -> None:
            # Enrichers read fields by their own names, so with them the shaping waits for the commit.
            staged[kind].write(_encode(record if self.enrichers else self._flattener.shaped(kind, record)) + b"\n")

        staged = {kind: self._staging.start() for kind in self.kinds}
        loss = self._flattener.flatten(task, events, stage)
        for records in staged.values():
            records.finish()
        self._staged[task.key] = staged
        if not self.enrichers:
            self.check_staged(task)
        return loss

    def check_staged(self, task: Task) -> None:
        """Raise RejectedError if the destination cannot take this file's `staged_lines`, which are now final."""

    def abort(self, task: Task) -> None:
        self._staged.pop(task.key, None)

    def commit(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        try:
            # Keys that name the same URI have the same ids, so the last stands for them all.
            last = {root_id(task): task for task in tasks}
            refused = self._enrich(list(last.values())) if self.enrichers else {}
            accepted = [task for task in tasks if last[root_id(task)].key not in refused] if refused else tasks
            if accepted:
                refused |= self.put([t for t in last.values() if t.key not in refused], former_roots(accepted))
            problems = {t.key: refused.get(last[root_id(t)].key) for t in tasks}
            return {key: problem for key, problem in problems.items() if problem}
        finally:
            for task in tasks:
                self.abort(task)

    def put(self, tasks: Sequence[Task], former: Sequence[Claim]) -> Mapping[str, str]:
        """Durably replace all records with these files' root ids by their `staged_lines`, and remove `former`.

        Give a message for each key refused, and leave its former records.
        """
        raise NotImplementedError

    def restrict(self, tasks: Sequence[Task]) -> Collection[str]:
        if self._stored(FILE_FIELDS).keys() <= {"file_modified"}:
            return ()
        return self.update({task.key: (root_id(task), self._file_values(task)) for task in tasks})

    def upgrade(self, tasks: Sequence[Task]) -> Collection[str]:
        """Only a parse tells what was inline in a file, or the fields of a mail. All else is added in place."""
        if type(self).update is RecordEmitter.update:  # writing everything again is the user's choice to make
            return ()
        inline, has_mail = self._stored(["inline"]), bool(self._stored(MAIL_FIELDS))
        roots = {root_id(task) for task in tasks}
        parsed = self.roots_with(roots, MAIL_TYPES if has_mail else (), embedded=bool(inline) or has_mail)
        plain = dict.fromkeys(inline.values(), False)
        changes = {t.key: (root_id(t), self._file_values(t) | ({} if root_id(t) in parsed else plain)) for t in tasks}
        refused = self.update({key: change for key, change in changes.items() if change[1]})
        return [task.key for task in tasks if root_id(task) in parsed or task.key in refused]

    def update(self, changes: Mapping[str, tuple[str, Record]]) -> Collection[str]:
        """By key: a root id, and values to set on all its documents and chunks. Give the keys that were not changed."""
        return list(changes)

    def roots_with(self, roots: Collection[str], types: Collection[str], embedded: bool) -> set[str]:
        """For one that can `update`: those that have a document of one of these types or, if asked, an embedded one."""
        raise NotImplementedError

    def _stored(self, fields: Iterable[str]) -> dict[str, str]:
        """The name in the output of each of these that is written."""
        return {field: self.records.name(field) for field in fields if field in self._chosen}

    @cached_property
    def _chosen(self) -> list[str]:
        return self.records.chosen("documents")

    def _file_values(self, task: Task) -> Record:
        facts = file_facts(task)
        return {name: facts[field] for field, name in self._stored(facts).items()}

    def staged_size(self, task: Task) -> int:
        return sum(staged.size for staged in self._staged[task.key].values())

    def staged_lines(self, task: Task, kind: RecordKind) -> Iterator[bytes]:
        """Each record as a JSON object, without a newline. The root's is the last of the documents."""
        return (line[:-1] for line in self._staged[task.key][kind].open())

    def _enrich(self, tasks: Sequence[Task]) -> dict[str, str]:
        """Replace these files' staged records by enriched ones. Gives a message for each key refused."""

        def shape(kind: RecordKind, added: Iterable[str], record: Record) -> Record:
            return self._flattener.shaped(kind, record) | {name: record[name] for name in added}

        refused: dict[str, str] = {}
        for kind in self.kinds:
            added = [name for name in self.schema(kind) if name in self._enrichment.schema(kind)]
            lines = {task.key: self._staged[task.key][kind] for task in tasks}
            for key, staged in self.enriched(kind, lines, refused, partial(shape, kind, added)).items():
                self._staged[key][kind] = staged
        for task in tasks:
            try:
                if task.key not in refused:
                    self.check_staged(task)
            except RejectedError as error:
                refused[task.key] = str(error)
        return refused


def batches(items: Iterable[T], size_of: Callable[[T], int], most_bytes: int) -> Iterator[list[T]]:
    """An item that is larger than the limit goes alone."""
    batch: list[T] = []
    size = 0
    for item in items:
        if batch and size + size_of(item) > most_bytes:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += size_of(item)
    if batch:
        yield batch
