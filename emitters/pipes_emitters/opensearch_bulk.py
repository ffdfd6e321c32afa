"""Sends actions to OpenSearch or Elasticsearch in bulk requests, and tells which files were refused."""

import re
from collections.abc import Iterable
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Meta, json

from pipes_core.clients.backoff import tries
from pipes_core.clients.opensearch import BUSY, Cluster, RefusedError, explained
from pipes_core.connectors import Emitter
from pipes_core.connectors.base import fingerprint
from pipes_core.settings import MIB, LocalPath, Secret
from pipes_emitters.records import batches

encode_lines = json.Encoder().encode_lines
_BULK = 5 * MIB
_ITEM_FIELDS = "items.*.status,items.*.error,items.*._index"
# What OpenSearch allows in an index's name, less what would need escaping in a path.
_INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,239}")


class Action(NamedTuple):
    key: str
    id: str
    lines: bytes


class ClusterSettings:
    location: Secret
    """The URL of the index."""
    username: str | None = None
    """For basic authentication, in place of one in the URL."""
    password: Secret | None = None
    """In place of one in the URL."""
    ca_file: LocalPath | None = None
    """Certificates to trust in place of the usual ones."""
    attempts: Annotated[int, Meta(ge=1)] = 6
    """Tries while the cluster is away or busy, with exponential backoff between them."""


class BulkWriter(ClusterSettings, Emitter, kw_only=True):
    """A subclass is decorated `with_fields_of(ClusterSettings)`."""

    commit_seconds: ClassVar[float] = 1.0  # a commit may refresh the index, and this is OpenSearch's own pace

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[misc]
        self.cluster = self._connect()
        check_index_name(self.cluster.index)

    def _connect(self) -> Cluster:
        return Cluster(self.location, self.username, self.password, self.ca_file, self.attempts)

    def identity(self) -> str:
        return fingerprint(self.cluster.name, self.cluster.index)

    def close(self) -> None:
        super().close()
        self.cluster.close()

    def send(self, actions: Iterable[Action], written: dict[str, str]) -> dict[str, str]:
        """Gives a message for each key that is refused, and notes in `written` the index that took each id."""
        refused: dict[str, str] = {}
        for batch in batches(actions, lambda action: len(action.lines), _BULK):
            refused |= self._send_or_split(batch, written)
        return refused

    def _send_or_split(self, batch: list[Action], written: dict[str, str]) -> dict[str, str]:
        try:
            return self._bulk(batch, written)
        except RefusedError as error:
            size = len(batch[0].lines)
            if error.status == 413 and len(batch) > 1:
                middle = len(batch) // 2
                return self._send_or_split(batch[:middle], written) | self._send_or_split(batch[middle:], written)
            # A node that lacks the memory for one record says 429 every time, which must not stop every run.
            if error.status == 413 or (error.status == 429 and size > _BULK):
                return {batch[0].key: f"a record of {size:,} bytes is too large ({error}); use the format `chunks`"}
            raise

    def _bulk(self, batch: list[Action], written: dict[str, str]) -> dict[str, str]:
        """Checks each item's status, since the request itself is answered with 200 even if items fail."""
        refused: dict[str, str] = {}
        for is_last in tries(self.attempts):
            body = b"".join([action.lines for action in batch])
            reply = self.cluster.request("POST", "/_bulk", body, {"filter_path": _ITEM_FIELDS})
            again = []
            for action, item in zip(batch, reply["items"], strict=True):
                (result,) = item.values()
                if "error" not in result:
                    written[action.id] = result["_index"]
                    continue
                if "index" not in item and result["status"] in (404, 409):  # changed or gone since it was found
                    continue
                status = result["status"]
                message = f"{self.cluster.product} answers {status} {explained(result['error'])}"
                # An ingest pipeline that fails on a record says 500.
                if status in (400, 500) and result["error"].get("type") != "index_closed_exception":
                    refused[action.key] = message
                elif status in BUSY and not is_last:
                    again.append(action)
                else:
                    raise RefusedError(message, status)
            if not (batch := again):
                break
        return refused


def check_index_name(name: str) -> None:
    if not _INDEX_NAME.fullmatch(name):
        raise ValueError("the name of an index takes only lower-case letters and digits, and after those . _ -")
