"""Writes records into OpenSearch, or a cluster like it: documents into one index, and chunks into another."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import msgspec

from pipes_core.clients.opensearch import Cluster, RefusedError
from pipes_core.connectors import Task
from pipes_core.connectors.base import with_fields_of
from pipes_core.errors import ConfigError, ServiceError
from pipes_core.records.fields import ALWAYS_KEPT, CHUNK_COUNT, PATH_WORDS, FieldType, Record, RecordKind, Vector
from pipes_core.records.flatten import Claim, all_roots, root_id
from pipes_core.settings import Secret, ShapesOutput
from pipes_emitters.opensearch_bulk import Action, BulkWriter, ClusterSettings, check_index_name, encode_lines
from pipes_emitters.opensearch_vectors import create_index, ensure_vector, field_for
from pipes_emitters.records import RecordEmitter

log = logging.getLogger(__name__)

_PAGE = 5000  # a search gives at most 10,000 hits
# The standard analyzer does not end a word at these, and no analyzer can be added to an open index.
_INSIDE_A_WORD = re.compile(r"[_.,:;'\u2019]")
_DATA_STREAM = "{} names a data stream, in which records cannot be replaced; name an index or an alias"
# Lucene refuses a term of more than 32,766 bytes, and a character takes up to four.
_WORD = {"type": "keyword", "ignore_above": 8191, "fields": {"text": {"type": "text"}}}
_MAPPINGS: dict[FieldType, dict[str, Any]] = {
    "token": {"type": "keyword"},
    "word": _WORD,
    "words": _WORD,
    "text": {"type": "text"},
    "date": {"type": "date", "ignore_malformed": True},
    "integer": {"type": "long"},
    "integers": {"type": "long"},
    "number": {"type": "double"},
    "flag": {"type": "boolean"},
    "json": {"type": "object", "enabled": False},  # stored and not indexed, so its keys never become fields
}


@with_fields_of(ClusterSettings)
class IndexEmitter(BulkWriter, RecordEmitter, kw_only=True):
    """What OpenSearch and Elasticsearch share. A subclass adds its ways of logging in."""

    chunks_index: ShapesOutput[str | None] = None
    """The index of chunks: by default `<index>-chunks`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        index = self.cluster.index
        self.indexes: dict[RecordKind, str] = {"documents": index, "chunks": self.chunks_index or f"{index}-chunks"}
        check_index_name(self.indexes["chunks"])
        if index == self.chunks_index:
            raise ValueError("documents and chunks cannot share an index")
        self._moved: dict[RecordKind, dict[str, str]] = {}
        """The fields that take vectors whose own field is mapped for another length."""
        self._id, self._root, self._key = map(self.records.name, ALWAYS_KEPT)

    def prepare(self) -> None:
        for kind in self.kinds:
            for index, mapping in self._ensure(kind).items():
                # An update indexes `_source` anew, and would lose whatever that leaves out.
                if (paths := self.path_fields(kind)) and not mapping.get("_source"):
                    self._fill(index, PATH_WORDS, paths, _path_words)
            for name, field in self._moved[kind].items():
                log.warning("`%s` of %s has another length, so vectors go into `%s`", name, self.indexes[kind], field)

    def put(self, tasks: Sequence[Task], former: Sequence[Claim]) -> Mapping[str, str]:
        for kind in self.kinds:
            self._ensure(kind)  # a write would bring a dropped index back with a mapping that grows
        written: dict[str, str] = {}
        refused: dict[str, str] = {}
        for kind in self.kinds:
            refused |= self.send(self._index_actions([t for t in tasks if t.key not in refused], kind), written)
        replaced = {root_id(task) for task in tasks if task.key not in refused}
        self._remove({claim for claim in former if claim.key not in refused}, replaced, written)
        return refused

    def delete(self, tasks: Sequence[Task], variants: Collection[str]) -> None:
        self._remove(set(all_roots(tasks)))

    def update(self, changes: Mapping[str, tuple[str, Record]]) -> Collection[str]:
        # An update indexes `_source` anew, and would lose whatever that leaves out.
        if any(mapping.get("_source") for kind in self.kinds for mapping in self._ensure(kind).values()):
            return list(changes)
        by_root = {root: (key, values) for key, (root, values) in changes.items()}

        def updating(hit: dict[str, Any]) -> Action:
            key, values = by_root[hit["fields"][self._root][0]]
            return _if_unchanged("update", hit, {"doc": values})._replace(key=key)

        refused: dict[str, str] = {}
        for index in self.indexes.values():
            query = {"terms": {self._root: [*by_root]}}
            hits = self.hits(index, query, docvalue_fields=[self._root], seq_no_primary_term=True)
            refused |= self.send(map(updating, hits), {})
            self._refresh(index)
        return refused

    def roots_with(self, roots: Collection[str], types: Collection[str], embedded: bool) -> set[str]:
        wanted: list[object] = [{"terms": {self.records.name("content_type"): [*types]}}]
        wanted += [{"bool": {"must_not": {"ids": {"values": [*roots]}}}}] * embedded
        query = {"bool": {"filter": {"terms": {self._root: [*roots]}}, "should": wanted, "minimum_should_match": 1}}
        hits = self.hits(self.indexes["documents"], query, docvalue_fields=[self._root])
        return {hit["fields"][self._root][0] for hit in hits}

    def missing(self, tasks: Sequence[Task]) -> Collection[str]:
        roots = {task.key: root_id(task) for task in tasks}
        found = list(self.hits(self.indexes["documents"], {"ids": {"values": [*roots.values()]}}, _source=CHUNK_COUNT))
        # A root in two indexes behind an alias is not whole: writing it again removes the stale one.
        copies = Counter(hit["_id"] for hit in found)
        counts = {hit["_id"]: hit.get("_source", {}).get(CHUNK_COUNT) for hit in found if copies[hit["_id"]] == 1}
        if "chunks" in self.kinds and (chunked := {root for root, count in counts.items() if count}):
            terms = {"terms": {"field": self._root, "include": [*chunked], "size": len(chunked)}}
            search = {"size": 0, "query": {"terms": {self._root: [*chunked]}}, "aggs": {"roots": terms}}
            reply = self.search(self.indexes["chunks"], search)
            buckets = reply.get("aggregations", {}).get("roots", {}).get("buckets", ())
            for root in chunked - {bucket["key"] for bucket in buckets}:
                del counts[root]
        return [key for key, root in roots.items() if root not in counts]

    def mappings(self, kind: RecordKind) -> dict[str, Any] | None:
        """Those of each index behind the name, or None if there is no such index."""
        reply = self.cluster.request("GET", f"/{self.indexes[kind]}/_mapping", allowed=(404,))
        is_absent = reply is None or reply.get("status") == 404
        return None if is_absent else {index: found["mappings"] for index, found in reply.items()}

    def _ensure(self, kind: RecordKind) -> dict[str, Any]:
        """Creates or completes its `mappings`, and gives them. A field that one has is left as the user mapped it."""
        schema = self.schema(kind)
        vectors = {name: field for name, field in schema.items() if isinstance(field, Vector)}
        wanted = {name: _MAPPINGS[field] for name, field in schema.items() if name not in vectors}
        if self.path_fields(kind):
            wanted[PATH_WORDS] = _MAPPINGS["text"]
        if (mappings := self.mappings(kind)) is None:
            try:
                create_index(self.cluster, self.indexes[kind], {"dynamic": False, "properties": wanted}, bool(vectors))
            except RefusedError as error:
                if "data stream" in str(error):  # a template claims the name
                    raise ConfigError(_DATA_STREAM.format(self.indexes[kind])) from None
                if "resource_already_exists_exception" not in str(error):  # another lane was first
                    raise
            mappings = self.mappings(kind) or {}  # a template may have added to it
        stored = {name: field_for(name, vector.dimensions, mappings.values()) for name, vector in vectors.items()}
        self._moved[kind] = {name: field for name, field in stored.items() if field != name}
        for index, mapping in mappings.items():
            if mapping.get("_data_stream_timestamp", {}).get("enabled"):
                raise ConfigError(_DATA_STREAM.format(self.indexes[kind]))
            if not mapping.get("_source", {}).get("enabled", True):
                raise ConfigError(
                    f"the index {index} has `_source` turned off, so its records cannot be read back; name another"
                )
            fields = mapping.get("properties", {})
            for name in (self._id, self._root, self._key):
                if fields.get(name, wanted[name]).get("type") != "keyword":
                    raise ConfigError(
                        f"the index {index} exists, and its field `{name}` is not a keyword; name another"
                    )
                # Records without it could never be replaced or removed.
                if name not in fields and self.search(index, {"size": 1, "_source": False})["hits"]["hits"]:
                    raise ConfigError(f"the index {index} holds records without the field `{name}`; name another")
            if absent := {name: field for name, field in wanted.items() if name not in fields}:
                self.cluster.request("PUT", f"/{index}/_mapping", {"properties": absent})
            for name, vector in vectors.items():
                ensure_vector(self.cluster, index, stored[name], vector.dimensions, fields.get(stored[name]))
        return mappings

    def _fill(self, index: str, field: str, inputs: list[str], value_of: Callable[[list[Any]], object]) -> None:
        """Give a computed field to our records that lack it. If that is cut short, the next run goes on."""
        lacking = {"bool": {"filter": {"exists": {"field": self._root}}, "must_not": {"exists": {"field": field}}}}
        hits = self.hits(index, lacking, _source=inputs, seq_no_primary_term=True)
        updates = (
            _if_unchanged("update", hit, {"doc": {field: value_of(list(map(hit.get("_source", {}).get, inputs)))}})
            for hit in hits
        )
        if (first := next(updates, None)) is None:
            return
        try:
            refused = self.send(chain([first], updates), {})
        except RefusedError as error:
            if error.status != 403:  # an index that was rolled over is often made read-only
                raise
            refused = {"": str(error)}
        for problem in refused.values():
            log.warning("older records in %s did not get the field %s: %s", index, field, problem)
        self._refresh(index)

    def _index_actions(self, tasks: Sequence[Task], kind: RecordKind) -> Iterator[Action]:
        fields_of, paths = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode, self.path_fields(kind)
        for task in tasks:
            for line in self.staged_lines(task, kind):
                fields = fields_of(line)
                identity = msgspec.json.decode(fields[self._id])
                action = msgspec.json.encode({"index": {"_index": self.indexes[kind], "_id": identity}})
                if moved := self._moved.get(kind):
                    fields = {moved.get(name, name): value for name, value in fields.items()}
                    line = msgspec.json.encode(fields)
                if paths:
                    words = _path_words([msgspec.json.decode(fields[name]) for name in paths])
                    line = msgspec.json.encode(fields | {PATH_WORDS: words})
                yield Action(task.key, identity, b"%b\n%b\n" % (action, line))

    def _remove(
        self, claims: Collection[Claim], replaced: Collection[str] = (), written: Mapping[str, str] = {}
    ) -> None:
        """Remove what is claimed, and what the `replaced` roots have beside the ids just `written`.

        That gives the index of each, since behind an alias that has rolled over an older one may hold the same id.
        """
        roots = [*{*replaced, *(claim.root for claim in claims)}]
        # A user's mapping may change or leave out the indexed key, or leave it out of `_source`.
        source = self._key if claims else False
        wanted = {"docvalue_fields": [self._root, self._key], "_source": source, "seq_no_primary_term": True}

        def is_stale(hit: dict[str, Any]) -> bool:
            (root,), (key,) = hit["fields"][self._root], hit["fields"].get(self._key, [""])
            key = hit.get("_source", {}).get(self._key, key)
            return written.get(hit["_id"]) != hit["_index"] and (root in replaced or (root, key) in claims)

        for index in self.indexes.values():  # also chunks when none are written: an earlier run may have left some
            self._refresh(index)
            stale = [
                _if_unchanged("delete", hit)
                for start in range(0, len(roots), _PAGE)
                for hit in self.hits(index, {"terms": {self._root: roots[start : start + _PAGE]}}, **wanted)
                if is_stale(hit)
            ]
            for message in self.send(stale, {}).values():
                raise ServiceError(f"cannot delete from {index}: {message}")
            if stale:
                self._refresh(index)

    def _refresh(self, index: str) -> None:
        self.cluster.request("POST", f"/{index}/_refresh", query={"ignore_unavailable": "true"})

    def hits(self, index: str, query: object, **wanted: object) -> Iterator[dict[str, Any]]:
        order = [{self._id: {"unmapped_type": "keyword"}}, "_index"]
        search = {"query": query, "size": _PAGE, "sort": order, "_source": False, "track_total_hits": False} | wanted
        while True:
            yield from (hits := self.search(index, search)["hits"]["hits"])
            if len(hits) != search["size"]:
                return
            search["search_after"] = hits[-1]["sort"]

    def search(self, index: str, search: object) -> dict[str, Any]:
        options = {"ignore_unavailable": "true", "allow_partial_search_results": "false"}
        reply: dict[str, Any] = self.cluster.request("POST", f"/{index}/_search", search, options)
        return reply


class OpenSearchEmitter(IndexEmitter, kw_only=True):
    """New records are indexed before stale ones are removed, so a search never misses a file that is being replaced."""

    location: Secret
    """`opensearch://host:9200/index`. It uses TLS except on loopback; `opensearch+http` or `+https` decides."""
    aws_region: str | None = None
    """Sign requests for a domain of Amazon OpenSearch Service in this region, with the usual AWS credentials."""
    aws_profile: str | None = None
    """The profile whose credentials sign them."""

    def _connect(self) -> Cluster:
        cluster = super()._connect()
        if self.aws_region:
            cluster.sign_for_amazon(self.aws_region, self.aws_profile)
        elif self.aws_profile:
            raise ValueError("`aws_profile` needs `aws_region`")
        return cluster


def _path_words(paths: list[str | None]) -> str:
    return _INSIDE_A_WORD.sub(" ", " ".join(filter(None, paths)))


def _if_unchanged(verb: str, hit: dict[str, Any], *body: object) -> Action:
    """An action that fails with 409, and changes nothing, if another lane has written the record since the search."""
    target = {"_index": hit["_index"], "_id": hit["_id"], "routing": hit.get("_routing")}
    unchanged = {"if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}
    return Action("", hit["_id"], encode_lines([{verb: target | unchanged}, *body]))
