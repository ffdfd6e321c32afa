"""Fields of vectors in OpenSearch and Elasticsearch: the best kind that the cluster and the index allow.

We try and fall back, since listing a cluster's plugins takes a permission that a writer seldom has.
"""

from collections.abc import Iterable
from typing import Any

from pipes_core.clients.opensearch import Cluster, RefusedError
from pipes_core.errors import ConfigError

_APPROXIMATE = {"method": {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}}
_ONLY_STORED = {"type": "float", "index": False, "doc_values": False}
_DENSE = {"type": "dense_vector", "index": True, "similarity": "cosine"}  # the defaults only from Elasticsearch 8.11
# How a cluster says that it lacks the k-NN plugin, or that the index was created without `index.knn`.
_NO_KNN = ("index.knn", "No handler for type [knn_vector]")


def create_index(cluster: Cluster, index: str, mappings: dict[str, Any], has_vectors: bool) -> None:
    """OpenSearch's approximate search needs `index.knn`, which cannot be set on an open index."""
    plain, is_knn = {"mappings": mappings}, has_vectors and cluster.product == "OpenSearch"
    _put_first_accepted(cluster, f"/{index}", [plain | {"settings": {"index.knn": True}}] * is_knn + [plain])


def field_for(name: str, dimensions: int, mappings: Iterable[dict[str, Any]]) -> str:
    """A field's length cannot change, and an index may hold more than this job can write again, so it is kept."""
    fields = [mapping.get("properties", {}).get(name, {}) for mapping in mappings]
    return name if all(_length(field) in (None, dimensions) for field in fields) else f"{name}_{dimensions}"


def ensure_vector(cluster: Cluster, index: str, name: str, dimensions: int, mapped: dict[str, Any] | None) -> None:
    if mapped is None:
        exact = {"type": "knn_vector", "dimension": dimensions}
        is_elastic = cluster.product == "Elasticsearch"
        fields = [_DENSE | {"dims": dimensions}] if is_elastic else [exact | _APPROXIMATE, exact, _ONLY_STORED]
        _put_first_accepted(cluster, f"/{index}/_mapping", [{"properties": {name: field}} for field in fields])
    elif _length(mapped) not in (None, dimensions):
        raise ConfigError(
            f"the field `{name}` of the index {index} holds {_length(mapped)} numbers, "
            f"and the enricher gives {dimensions}; name another index"
        )


def _length(field: dict[str, Any]) -> int | None:
    return int(field.get("dimension") or field.get("dims") or 0) or None


def _put_first_accepted(cluster: Cluster, path: str, bodies: list[Any]) -> None:
    for body in bodies:
        try:
            cluster.request("PUT", path, body)
            return
        except RefusedError as error:
            if body is bodies[-1] or not any(sign in str(error) for sign in _NO_KNN):
                raise
