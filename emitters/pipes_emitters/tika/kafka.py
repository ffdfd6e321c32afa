"""Publishes a message for each object, under the file's key, as Tika's Kafka emitter does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import ClassVar

from msgspec import json

from pipes_core.connectors import Task
from pipes_core.connectors.base import with_fields_of
from pipes_core.errors import RejectedError
from pipes_core.model.events import DocumentEvent
from pipes_core.units import format_size
from pipes_emitters.kafka import OVERHEAD, Message, TopicSettings, TopicWriter
from pipes_emitters.tika.objects import TikaObjectsEmitter

_BY_KEY = -1


@with_fields_of(TopicSettings)
class TikaKafkaEmitter(TopicWriter, TikaObjectsEmitter, kw_only=True):
    # Java's client picks a key's partition by this hash.
    client_defaults: ClassVar = TopicWriter.client_defaults | {"partitioner": "murmur2_random"}

    def write(self, task: Task, events: Iterator[DocumentEvent]) -> str | None:
        loss = super().write(task, events)
        if (largest := max(map(len, self._values(task)), default=0)) + len(task.key) + OVERHEAD > self.max_message:
            raise RejectedError(f"a message of {format_size(largest)} is larger than `max_message` (maxRequestSize)")
        return loss

    def put(self, tasks: Sequence[Task]) -> Mapping[str, str]:
        return self.send(Message(t.key, t.key, value, _BY_KEY) for t in tasks for value in self._values(t))

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> Mapping[str, str]:
        return self.send(Message(task.key, task.key, None, _BY_KEY) for task in tasks)

    def _values(self, task: Task) -> Iterator[bytes]:
        """Tika sends only the first of a key's values, and readers expect no lists."""
        return (json.encode({key: values[0] for key, values in own.items()}) for own in self.objects(task))
