"""Searches an index of OpenSearch or Elasticsearch."""

from collections.abc import Sequence
from functools import partial

from docpipes.search.store import SEARCHED_ROLE, SHOWN, VECTORS_AT_ONCE, in_order, nearest
from pipes_core.records.fields import FIELDS, Record, RecordKind
from pipes_emitters.embeddings import VECTOR
from pipes_emitters.opensearch import IndexEmitter
from pipes_emitters.opensearch_vectors import field_for


class IndexStore:
    def __init__(self, emitter: IndexEmitter, kind: RecordKind) -> None:
        self._hits = partial(emitter.hits, emitter.indexes[kind])
        self._search = partial(emitter.search, emitter.indexes[kind])
        self._mappings = (emitter.mappings(kind) or {}).values()
        self._names = {field: emitter.records.name(field) for field in SHOWN if field in FIELDS[kind]}
        role = emitter.records.name("role")
        has_no_role = {"bool": {"must_not": {"exists": {"field": role}}}}
        self._filter = {"bool": {"should": [has_no_role, {"term": {role: SEARCHED_ROLE}}]}}

    def exists(self) -> bool:
        return any(self._names["text"] in mapping.get("properties", {}) for mapping in self._mappings)

    def by_words(self, terms: Sequence[str], most: int) -> list[Record]:
        phrases = [{"match_phrase": {self._names["text"]: term}} for term in terms]
        return self._records(self._filtered({"bool": {"should": phrases}}), most)

    def by_meaning(self, vector: list[float], most: int) -> list[Record]:
        name = field_for(VECTOR, len(vector), self._mappings)
        field = next((found for mapping in self._mappings if (found := mapping["properties"].get(name))), None)
        if field is None:
            return []
        has_vector = self._filtered({"exists": {"field": name}})
        if field.get("method", {}).get("engine") in ("lucene", "faiss"):  # the engines that filter while they search
            return self._records({"knn": {name: {"vector": vector, "k": most, "filter": self._filter}}}, most)
        if field["type"] == "knn_vector":
            asked = {"field": name, "query_value": vector, "space_type": "cosinesimil"}
            script = {"source": "knn_score", "lang": "knn", "params": asked}
            return self._records({"script_score": {"query": has_vector, "script": script}}, most)
        if field["type"] == "dense_vector":
            script = {"source": f"cosineSimilarity(params.asked, '{name}') + 1.0", "params": {"asked": vector}}
            return self._records({"script_score": {"query": has_vector, "script": script}}, most)
        hits = self._hits(self._filter, size=VECTORS_AT_ONCE, _source=[name])
        ids = nearest(vector, ((hit["_id"], hit.get("_source", {}).get(name) or []) for hit in hits), most)
        return in_order(ids, self._records({"ids": {"values": ids}}, most))

    def _filtered(self, query: object) -> object:
        return {"bool": {"must": query, "filter": self._filter}}

    def _records(self, query: object, most: int) -> list[Record]:
        hits = self._search({"query": query, "size": most, "_source": list(self._names.values())})["hits"]["hits"]
        return [{field: hit["_source"].get(name) for field, name in self._names.items()} for hit in hits]
