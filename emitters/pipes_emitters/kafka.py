"""Publishes records to a Kafka topic."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar, NamedTuple
from zlib import crc32

import msgspec
from confluent_kafka import KafkaError, KafkaException, Producer
from msgspec import Meta

from pipes_core.clients.kafka import ClientOptions, Topic
from pipes_core.connectors import Emitter, Task
from pipes_core.connectors.base import fingerprint, with_fields_of
from pipes_core.errors import RejectedError, ServiceError
from pipes_core.records.flatten import Claim, all_roots
from pipes_core.settings import KIB, MIB, Seconds
from pipes_core.units import format_size
from pipes_emitters.records import RecordEmitter

# For a message's key, the fields that are added here, and Kafka's own framing.
OVERHEAD = 512
_OF_ONE_MESSAGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.INVALID_RECORD)


class Message(NamedTuple):
    file: str
    """The key of the file that it belongs to."""
    key: str
    value: bytes | None
    partition: int


class TopicSettings:
    location: str
    """`kafka://HOST:PORT/TOPIC`, with commas between brokers."""
    options: ClientOptions = {}
    """librdkafka's properties, such as `security.protocol` and `sasl.password`."""
    max_message: Annotated[int, Meta(ge=4 * KIB, le=1_000_000_000, extra={"unit": "bytes"})] = 1_000_000
    """A file with a larger record is refused. Keep it within the topic's `max.message.bytes`."""
    timeout: Seconds = 60.0
    """How long the brokers may be out of reach before the job stops."""


class TopicWriter(TopicSettings, Emitter, kw_only=True):
    """Sends messages. A subclass is decorated `with_fields_of(TopicSettings)`."""

    client_defaults: ClassVar[dict[str, str]] = {"compression.type": "lz4"}

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[misc]
        self._topic = Topic(self.location)

    @cached_property
    def _producer(self) -> Producer:
        usual = self.client_defaults | {"queue.buffering.max.kbytes": max(64 * MIB, 2 * self.max_message) // KIB}
        required = {
            "enable.idempotence": True,  # which means acks=all, and no reordering by retries
            "message.max.bytes": self.max_message,
            "message.timeout.ms": max(100, int(self.timeout * 1000)),
        }
        return self._topic.connect(Producer, usual | self.options, required)

    @cached_property
    def _partitions(self) -> list[int]:
        return self._topic.partitions(self._producer, self.timeout)

    def identity(self) -> str:
        return fingerprint("kafka", sorted(self._topic.brokers.split(",")), self._topic.name)

    def prepare(self) -> None:
        self._partitions  # noqa: B018

    def close(self) -> None:
        super().close()
        self.__dict__.pop("_partitions", None)
        if (producer := self.__dict__.pop("_producer", None)) is not None:
            producer.purge(blocking=False)
            producer.flush(0)

    def send(self, messages: Iterable[Message]) -> dict[str, str]:
        """Wait for the brokers to have each file's messages, and give the files of which they refused one."""
        errors: dict[str, Any] = {}
        producer = self._producer

        def note(key: str, error: Any, _: object) -> None:
            if error and (key not in errors or error.code() not in _OF_ONE_MESSAGE):
                errors[key] = error

        def check() -> None:
            for error in errors.values():
                if error.code() not in _OF_ONE_MESSAGE:
                    raise self._topic.failure(error)

        try:
            for key, message_key, value, partition in messages:
                send = partial(producer.produce, self._topic.name, value, message_key, partition)
                try:
                    send(on_delivery=partial(note, key))
                except BufferError:
                    producer.flush()
                    check()
                    send(on_delivery=partial(note, key))
            producer.flush()
        except KafkaException as error:
            raise self._topic.failure(error.args[0]) from None
        check()
        return {key: error.str() for key, error in errors.items()}


@with_fields_of(TopicSettings)
class KafkaEmitter(TopicWriter, RecordEmitter, kw_only=True):
    """A file's records share a partition and a `revision`. Its root's record comes last, and makes them current."""

    def check_staged(self, task: Task) -> None:
        largest = max(len(line) for kind in self.kinds for line in self.staged_lines(task, kind))
        if largest + OVERHEAD > self.max_message:
            self.abort(task)
            raise RejectedError(
                f"a record of {format_size(largest)} is too large; use `format: chunks`, or raise `max_message`"
            )

    def put(self, tasks: Sequence[Task], former: Sequence[Claim]) -> Mapping[str, str]:
        revision = _revision()
        roots: dict[str, bytes] = {}

        def all_but_roots() -> Iterator[tuple[str, bytes]]:
            for task in tasks:
                for value in self._values(task, revision):
                    if task.key in roots:
                        yield task.key, roots[task.key]
                    roots[task.key] = value

        refused = self._publish(all_but_roots())
        refused |= self._publish((key, value) for key, value in roots.items() if key not in refused)
        self._retract([claim for claim in former if claim.key not in refused])
        return refused

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> None:
        self._retract(all_roots(tasks))

    def _retract(self, claims: Sequence[Claim]) -> None:
        def tombstone(root: str, key: str) -> bytes:
            fields = {self.records.name(name): v for name, v in {"id": root, "root_id": root, "key": key}.items()}
            return msgspec.json.encode({"kind": "document", "revision": _revision(), "deleted": True, **fields})

        for key, refusal in self._publish((claim.key, tombstone(*claim)) for claim in claims).items():
            raise ServiceError(f"cannot publish the deletion of {key} to {self._topic.name}: {refusal}")

    def _values(self, task: Task, revision: int) -> Iterator[bytes]:
        for kind in self.kinds:
            added = f'{{"kind":"{kind.removesuffix("s")}","revision":{revision},"deleted":false,'.encode()
            for line in self.staged_lines(task, kind):
                yield added + line[1:]

    def _publish(self, messages: Iterable[tuple[str, bytes]]) -> dict[str, str]:
        identified = msgspec.defstruct("Identified", [("id", str), ("root_id", str)], rename=self.records.name)
        decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(identified)

        def placed(file: str, value: bytes) -> Message:
            ids = decoder.decode(value)
            return Message(file, ids.id, value, self._partitions[crc32(ids.root_id.encode()) % len(self._partitions)])

        return self.send(placed(*message) for message in messages)


def _revision() -> int:
    """Microseconds, which a reader that takes JSON's numbers for doubles still gets exactly."""
    return time.time_ns() // 1000
