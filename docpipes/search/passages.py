"""Searches an output by words and by meaning, and merges the results."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct

from docpipes.job.loading import JobLike, load_plan
from docpipes.search.store import Store
from pipes_core.config import suggestion
from pipes_core.connectors import Emitter
from pipes_core.errors import ConfigError
from pipes_core.records.fields import Record, RecordKind
from pipes_emitters.embeddings import Embeddings

_MOST_TERMS, _MOST_PASSAGES, _CANDIDATES = 64, 1000, 50
_EXCERPT = 500
_WEIGHT_OF_WORDS = 1.2  # a passage with all the words, such as a part number, beats one that is only near in meaning
_QUOTED = re.compile(r'["“”„]([^"“”„]*)["“”„]')
_STEM = 5  # so many letters of a word are taken to show that a text has it in some form


class Passage(Struct, frozen=True, kw_only=True):
    id: str
    key: str
    """Its file."""
    uri: str | None = None
    name: str | None = None
    """Its document, which may be an attachment of that file."""
    title: str | None = None
    role: str | None = None
    headings: Sequence[str] = ()
    pages: Sequence[int] = ()
    sheet: str | None = None
    text: str = ""
    """A chunk or, from an output without chunks, the part of a document around a match."""
    score: float
    """Higher is better. It compares passages within one search only."""


def search(
    job: JobLike,
    question: str,
    *,
    limit: int = 5,
    output: str | None = None,
    by: Literal["words", "meaning"] | None = None,
) -> list[Passage]:
    """The best passages first. `job` is a job file, its settings, or an output's URL, which is searched by words."""
    if not question.strip() or question.encode(errors="replace").decode() != question:
        raise ConfigError("the question is empty, or is not valid UTF-8")
    if not 1 <= limit <= _MOST_PASSAGES:
        raise ConfigError(f"the limit must be from 1 to {_MOST_PASSAGES}")
    is_url = isinstance(job, str) and "://" in job
    plan = load_plan(None, {"output": job}, runnable=False) if is_url else load_plan(job, runnable=False)
    emitter: Any = _chosen(plan.emitters, output)
    with closing(emitter):
        has_chunks = is_url or emitter.chunks or emitter.format == "chunks"
        kind: RecordKind = "chunks" if has_chunks and _store(emitter, "chunks").exists() else "documents"
        if not (store := _store(emitter, kind)).exists():
            raise ConfigError("the output holds no text yet; run the job first")
        model = next((each for each in emitter.enrichers if isinstance(each, Embeddings) and has_chunks), None)
        if by == "meaning" and not model:
            raise ConfigError("a search by meaning needs a job file with `embeddings`")
        most, terms = max(limit, _CANDIDATES) if kind == "chunks" else limit, _terms(question)
        by_meaning = store.by_meaning(model.question_vector(question), most) if model and by != "words" else None
        if by_meaning == []:
            raise ConfigError("the output holds no vectors of this model; run the job first")
        skips_words = by == "meaning" or (by_meaning and not getattr(emitter, "full_text", True))
        by_words = store.by_words(terms, most) if terms and not skips_words else []
    if kind == "documents":
        by_words = [record | {"text": _excerpt(record["text"] or "", terms)} for record in by_words]
        return [_passage(record, 1 / rank) for rank, record in enumerate(by_words, 2)]
    return _merged(by_words, by_meaning or [], terms)[:limit]


def _chosen(emitters: dict[str, Emitter], name: str | None) -> Emitter:
    searchable = {key: each for key, each in emitters.items() if hasattr(each, "table_of") or hasattr(each, "indexes")}
    if not searchable:
        raise ConfigError("only SQL, OpenSearch and Elasticsearch outputs can be searched, and this job has none")
    if name is not None and name not in searchable:
        raise ConfigError(f"{name!r} is not an output that can be searched; {suggestion(name, searchable)}")
    return searchable[name or next(iter(searchable))]


def _store(emitter: Any, kind: RecordKind) -> Store:
    """Imported late, since each kind needs its own extra."""
    if hasattr(emitter, "table_of"):
        from docpipes.search.sql import SqlStore

        return SqlStore(emitter, kind)
    from docpipes.search.index import IndexStore

    return IndexStore(emitter, kind)


def _terms(question: str) -> list[str]:
    """A question's words, and its phrases in quotes. They hold nothing that an engine could take for syntax."""
    terms = []
    for index, part in enumerate(_QUOTED.split(unicodedata.normalize("NFC", question).lower())):
        if index % 2:
            terms.append(" ".join(_words(part)))
            continue
        for word in part.split():
            pieces = _words(word)
            if any(unicodedata.east_asian_width(letter) == "W" or "\u0e00" <= letter <= "\u0eff" for letter in word):
                # Nothing marks off the words of these scripts, and most have two characters or more.
                terms += ["".join(pair) for piece in pieces for pair in (pairwise(piece) if piece[1:] else [piece])]
            else:  # the whole too, since an engine may keep 3.14 or a_b as one word
                whole = re.sub(r"""^\W+|\W+$|["\0]""", "", word)
                terms += [*(piece for piece in pieces if piece[1:]), whole] if pieces[1:] else pieces
    return list(filter(None, dict.fromkeys(terms)))[:_MOST_TERMS]


def _words(text: str) -> list[str]:
    return "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text).split()


def _merged(by_words: list[Record], by_meaning: list[Record], terms: list[str]) -> list[Passage]:
    """By reciprocal rank. A match by words counts only for the share of the question that it has,
    or a passage with nothing but "the" would push a good one down."""
    scores: dict[str, float] = defaultdict(float)
    for rank, record in enumerate(by_meaning, 2):
        scores[record["id"]] += 1 / rank
    for rank, record in enumerate(by_words, 2):
        scores[record["id"]] += _WEIGHT_OF_WORDS * _share(record["text"], terms) / rank
    records = {record["id"]: record for record in by_meaning + by_words}
    return sorted((_passage(records[name], score) for name, score in scores.items()), key=lambda each: -each.score)


def _passage(record: Record, score: float) -> Passage:
    return Passage(**{name: value for name, value in record.items() if value is not None}, score=round(score, 6))


def _share(text: str, terms: list[str]) -> float:
    """The share of the question's letters that the text has, so that long words, which are rarer, count more."""
    text = " ".join(_words(text.lower()))
    return sum(len(term) for term in terms if " ".join(_words(term))[:_STEM] in text) / sum(map(len, terms))


def _excerpt(text: str, terms: list[str]) -> str:
    matches = (re.search(re.escape(term), text, re.IGNORECASE) for term in sorted(terms, key=len, reverse=True))
    match = next(filter(None, matches), None)
    start = max(0, match.start() - _EXCERPT // 4) if match else 0
    return "…" * bool(start) + text[start : start + _EXCERPT].strip() + "…" * (start + _EXCERPT < len(text))
