"""Indexes each object under the file's key, as Tika's OpenSearch and Elasticsearch emitters do."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from pipes_core.connectors import Task
from pipes_core.connectors.base import with_fields_of
from pipes_core.errors import RejectedError
from pipes_core.model.events import DocumentEvent
from pipes_core.render.tika.keys import as_object
from pipes_core.settings import ShapesOutput
from pipes_emitters.opensearch_bulk import Action, BulkWriter, ClusterSettings, encode_lines
from pipes_emitters.tika.objects import TikaObjectsEmitter

_LONGEST_ID = 512  # bytes; a longer one fails the whole request


@with_fields_of(ClusterSettings)
class TikaOpenSearchEmitter(BulkWriter, TikaObjectsEmitter, kw_only=True):
    """The index and its mapping are the user's own. A file's receipt is its number of objects."""

    upsert: ShapesOutput[bool] = False
    """Merge into a document that the index has, so that fields which others added stay."""
    child_relation: ShapesOutput[str | None] = None
    """The name of the child in the join field `relation_type`. Unset, an embedded document names its `parent`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._counts: dict[str, int] = {}

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        loss = super().write(task, events)
        count = self._counts[task.key] = len(self.objects(task))
        if len(_id(task.key, count - 1).encode()) > _LONGEST_ID:
            raise RejectedError(f"the key is too long for an `_id`, which takes {_LONGEST_ID} bytes")
        return loss

    def abort(self, task: Task) -> None:
        self._counts.pop(task.key, None)
        super().abort(task)

    def receipts(self, task: Task) -> Mapping[str, str]:
        return {"": str(self._counts[task.key])}

    def put(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        refused = self.send((action for task in tasks for action in self._indexing(task)), {})
        stale = (a for task in tasks if task.key not in refused for a in self._deleting(task, self._counts[task.key]))
        return refused | self.send(stale, {})

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> Mapping[str, str]:
        return self.send((action for task in tasks for action in self._deleting(task, 0)), {})

    def _indexing(self, task: Task) -> Iterator[Action]:
        for number, own in enumerate(self.objects(task)):
            fields: dict[str, Any] = as_object(own)
            if self.child_relation:
                fields["relation_type"] = {"name": self.child_relation, "parent": task.key} if number else "container"
            elif number:
                fields["parent"] = task.key
            if self.upsert:
                yield self._action("update", task, number, {"doc": fields, "doc_as_upsert": True})
            else:
                yield self._action("index", task, number, fields)

    def _deleting(self, task: Task, kept: int) -> Iterator[Action]:
        former = int((task.written and task.written.done.get("")) or 1)
        return (self._action("delete", task, number) for number in range(kept, former))

    def _action(self, verb: str, task: Task, number: int, *body: object) -> Action:
        target: dict[str, object] = {"_index": self.cluster.index, "_id": _id(task.key, number)}
        target |= {"routing": task.key} if self.child_relation else {}
        target |= {"retry_on_conflict": 3} if verb == "update" else {}
        return Action(task.key, _id(task.key, number), encode_lines([{verb: target}, *body]))


def _id(key: str, number: int) -> str:
    """Tika's suffix is random. Ours is the same each time, so that a second run adds no copies."""
    return f"{key}-{uuid5(NAMESPACE_URL, f'{number}:{key}')}" if number > 0 else key
