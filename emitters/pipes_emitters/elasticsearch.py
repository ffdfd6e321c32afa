"""Writes records into Elasticsearch 8 or 9.

It takes the same requests as OpenSearch, apart from vectors. They go through OpenSearch's client, since each of
Elastic's own asks for the API of one major version.
"""

import re
from base64 import b64encode
from collections.abc import Iterator

import msgspec

from pipes_core.clients.opensearch import Cluster
from pipes_core.connectors import Task
from pipes_core.records.fields import RecordKind, Vector
from pipes_core.settings import Secret
from pipes_emitters.opensearch import IndexEmitter
from pipes_emitters.opensearch_bulk import ClusterSettings

_API_KEY = re.compile(r"[!-~]+")
_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class ElasticsearchEmitter(IndexEmitter, kw_only=True):
    """Writes into Elasticsearch 8 or 9 as the `opensearch` output does, with vectors as `dense_vector`."""

    location: Secret
    """`elasticsearch://host:9200/index`. It uses TLS except on loopback without a `ca_file`; `elasticsearch+http` or
    `+https` decides."""
    api_key: Secret | None = None
    """In place of a user and a password: the `encoded` value that Elasticsearch gave, or `ID:KEY`."""

    def _connect(self) -> Cluster:
        return elastic_cluster(self, self.api_key)

    def staged_lines(self, task: Task, kind: RecordKind) -> Iterator[bytes]:
        """Leaves out vectors that are null, which early releases of version 8 refuse."""
        vectors = [name for name, field in self.schema(kind).items() if isinstance(field, Vector)]
        for line in super().staged_lines(task, kind):
            fields = _fields_of(line) if vectors else {}
            empty = {name for name in vectors if name in fields and bytes(fields[name]) == b"null"}
            yield msgspec.json.encode({n: v for n, v in fields.items() if n not in empty}) if empty else line


def elastic_cluster(given: ClusterSettings, api_key: str | None) -> Cluster:
    # A new Elasticsearch speaks only TLS, on loopback too, with a certificate authority of its own.
    location = given.location
    if given.ca_file:
        location = location.replace("elasticsearch://", "elasticsearch+https://", 1)
    cluster = Cluster(location, given.username, given.password, given.ca_file, given.attempts, "Elasticsearch")
    if api_key is not None:
        if not _API_KEY.fullmatch(key := api_key.strip().removeprefix("ApiKey ")):
            raise ValueError("`api_key` takes the `encoded` value of a key, or `ID:KEY`")
        encoded = b64encode(key.encode()).decode() if ":" in key else key
        cluster.authorize("api_key", lambda: lambda *_: {"authorization": f"ApiKey {encoded}"})
    return cluster
