"""Compares listed entries with the ledger, to find what is new, changed, unchanged or gone."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from docpipes.job.filters import Filters
from docpipes.job.ledger import Known, Ledger
from docpipes.job.plan import Outcome, Plan, Work
from pipes_core.config import suggestion
from pipes_core.connectors import Problem, Task
from pipes_core.connectors.base import fingerprint
from pipes_core.errors import ConfigError
from pipes_core.model.status import Reason
from pipes_core.supervisor.input import file_path

_RETRIED_UNASKED = frozenset({Reason.FETCH_ERROR, Reason.EMIT_ERROR, Reason.UNAVAILABLE})
_RETRY_CHOICES = frozenset({*Reason, "partial", "failed", "all"})
_FAILURES = frozenset({Problem.UNLISTABLE, Problem.INVALID})
_DELIVERED = frozenset({"success", "partial", "failed"})
_MOST_TRIES_OF_A_MESSAGE = 12  # no listing ever tells that its document is gone for good
_MOST_DELETES_UNASKED, _LARGEST_SHARE_UNASKED = 100, 0.25


@dataclass(frozen=True)
class RunOptions:
    dry_run: bool = False
    retry: frozenset[str] = frozenset()
    """Reasons or outcomes whose files are redone, or `all`."""
    confirm_deletes: bool = False

    def __post_init__(self) -> None:
        for name in self.retry - _RETRY_CHOICES:
            raise ConfigError(f"cannot retry {name!r}; {suggestion(name, _RETRY_CHOICES)}")


@dataclass
class Verdicts:
    added: list[Work] = field(default_factory=list)
    changed: list[Work] = field(default_factory=list)
    removed: list[Work] = field(default_factory=list)
    unchanged: list[Task] = field(default_factory=list)
    changing: list[Task] = field(default_factory=list)
    settled: list[tuple[Task, Outcome]] = field(default_factory=list)
    """Entries that no lane needs to see, such as excluded ones."""


class MassDeletionError(Exception):
    pass


class Triage:
    """For one source. Each page's rows are in the ledger before its verdicts are given."""

    def __init__(self, plan: Plan, index: int, ledger: Ledger, options: RunOptions) -> None:
        self._plan = plan
        self._index = index
        self._prefix = plan.sources[index].prefix
        self.source = fingerprint(plan.identity(plan.sources[index].iterator), self._prefix)
        self._ledger = ledger
        self.options = options
        self._filters = Filters(plan.job)
        self._shaping, rescuing = _fingerprints(plan, ledger.salt)
        self._settings = self._shaping + rescuing
        self._destinations = [f"{plan.identity(emitter)}:" for emitter in plan.emitters.values()]
        pairs = zip(self._destinations, plan.emitters.values(), strict=True)
        self._outputs = {destination + variant for destination, emitter in pairs for variant in emitter.variants()}
        self._listed = 0

    def start_listing(self) -> None:
        self._ledger.start_listing()
        self._listed = 0

    def judge(self, page: Sequence[Task], in_hand: Callable[[str], bool]) -> Verdicts:
        """`in_hand` tells the keys that a lane has or will get, which need not be asked for again."""
        tasks = [replace(task, key=self._prefix + task.key) for task in page] if self._prefix else page
        rows = self._ledger.see([task.key for task in tasks])
        self._listed += len(tasks)
        verdicts, delivered, adopted = Verdicts(), [], []
        for listed, task in zip(page, tasks, strict=True):
            if row := rows.get(task.key):
                task = _with_former_uris(task, row, self.source)
                if row.source != self.source:
                    adopted.append(task.key)
            objection = self._filters.objection(listed)
            if task.problem is Problem.GONE and row and not objection:
                verdicts.removed.append(self._removal(row, task))
            elif task.problem is Problem.CHANGING:
                verdicts.changing += [] if row else [task]
            elif objection or (task.problem and not _was_read_before_archiving(task, row)):
                self._settle(task, row, objection, verdicts)
            elif row is None:
                verdicts.added.append(Work(task, self._index, is_first_try=True))
            elif task.problem:
                verdicts.unchanged.append(task)
            elif not self._is_current(task, row, in_hand):
                verdicts.changed.append(Work(task, self._index, is_first_try=not row.writing))
            elif row.outcome in _DELIVERED:
                delivered.append(task)
            else:
                verdicts.unchanged.append(task)
        missing = {key for e in self._plan.emitters.values() for key in e.missing(delivered)} if delivered else ()
        verdicts.changed += [Work(task, self._index) for task in delivered if task.key in missing]
        verdicts.unchanged += [task for task in delivered if task.key not in missing]
        self._ledger.adopt(self.source, adopted)
        self._enter(verdicts, rows)
        if self._plan.sources[self._index].iterator.is_queue:
            self._ledger.keep(work.task for work in verdicts.added + verdicts.changed)
        return verdicts

    def owed(self) -> list[Task]:
        """A page of a queue's entries that are due for another try, and that this listing has not yet judged."""
        tasks = self._ledger.kept(self.source, _RETRIED_UNASKED, _MOST_TRIES_OF_A_MESSAGE, self.options.retry)
        return [replace(task, key=task.key.removeprefix(self._prefix)) for task in tasks]

    def vanished(self) -> Iterator[list[str]]:
        """After a whole listing: the keys that it no longer holds. Raises MassDeletionError first, if at all."""
        if not self.options.confirm_deletes:
            self._guard()
        for page in self._ledger.unseen(self.source):
            yield [row.key for row in page]

    def remove(self, keys: list[str]) -> Verdicts:
        """The rows are read again, since a daemon may have seen one of these files come back meanwhile."""
        rows = self._ledger.still_unseen(keys)
        self._ledger.forget(row.key for row in rows if not (row.written or row.writing))
        verdicts = Verdicts(removed=[self._removal(row) for row in rows if self._is_removable(row)])
        self._enter(verdicts, {row.key: row for row in rows})
        return verdicts

    def _guard(self) -> None:
        gone = sum(self._is_removable(row) for page in self._ledger.unseen(self.source) for row in page)
        known = self._ledger.count_delivered(self.source) if gone else 0
        if gone and not self._listed:
            why = f"the source is empty, where {known:,} files were before"
        elif gone > max(_MOST_DELETES_UNASKED, known * _LARGEST_SHARE_UNASKED):
            why = f"{gone:,} of {known:,} known files have vanished"
        else:
            return
        raise MassDeletionError(f"{why}, so nothing was deleted; if that is right, run again with --confirm-deletes")

    def _is_current(self, task: Task, row: Known, in_hand: Callable[[str], bool]) -> bool:
        if task.version is None or task.version != row.version or task.uri != row.uri:
            return False
        if row.outcome == "pending":
            return row.reason is None and in_hand(task.key)
        if row.reason in _RETRIED_UNASKED or (row.outcome == "skipped" and row.reason != Reason.EXCLUDED_TYPE):
            return False
        if self.options.retry and not self.options.retry.isdisjoint(("all", row.outcome, row.reason)):
            return False
        return row.settings == self._settings or (row.outcome == "success" and row.settings.startswith(self._shaping))

    def _settle(self, task: Task, row: Known | None, objection: str | None, verdicts: Verdicts) -> None:
        if task.problem and task.problem is not Problem.GONE:
            self._ledger.see_beneath((task.key and task.key.rstrip("/") + "/") or self._prefix)
        code = "failed" if task.problem in _FAILURES and not objection else "skipped"
        outcome = Outcome(task.key, code, "excluded" if objection else task.problem, objection or task.message)
        is_as_before = row and (row.outcome, row.reason, row.message) == (code, outcome.reason, outcome.message)
        if is_as_before and code == "skipped":
            verdicts.unchanged.append(task)
        else:
            verdicts.settled.append((task, outcome))

    def _is_removable(self, row: Known) -> bool:
        """What a glob now leaves out keeps its output, whatever has become of the file."""
        listed = Task(row.key.removeprefix(self._prefix), row.uri)
        return bool(row.written or row.writing) and not self._filters.objection(listed)

    def _removal(self, row: Known, task: Task | None = None) -> Work:
        """Of only what was written to the job's present destinations."""
        outputs = f"{row.written} {row.writing}".split()
        variants = (frozenset(o.removeprefix(d) for o in outputs if o.startswith(d)) for d in self._destinations)
        task = replace(task, version=None) if task else _with_former_uris(Task(row.key, row.uri), row, self.source)
        return Work(task, self._index, tuple(variants))

    def _enter(self, verdicts: Verdicts, rows: dict[str, Known]) -> None:
        all_outputs = " ".join(sorted(self._outputs))

        def writing(task: Task, is_due: bool) -> str:
            if (row := rows.get(task.key)) is None:
                return all_outputs if is_due else ""
            outputs = {*row.writing.split(), *(self._outputs if is_due else ())}
            return " ".join(sorted(outputs.difference(row.written.split())))

        entries = [(w.task, "pending", None, None, writing(w.task, True)) for w in verdicts.added + verdicts.changed]
        self._ledger.enter(
            self.source,
            self._settings,
            [
                *entries,
                *[(task, "pending", task.problem, "it is still being written", "") for task in verdicts.changing],
                *[(w.task, "pending", "gone", None, writing(w.task, False)) for w in verdicts.removed],
                *[(task, o.code, o.reason, o.message, writing(task, False)) for task, o in verdicts.settled],
            ],
        )


def _with_former_uris(task: Task, row: Known, source: str) -> Task:
    """Jobs may share a table, so a key alone does not tell which records are this job's."""
    if task.uri == row.uri and not row.former_uris:
        return task
    uris = set(json.loads(row.former_uris or "[]"))
    # Another source's file of the same key is another document, unless that source has plainly moved here.
    if (row.written or row.writing) and (row.source == source or _is_gone_file(row.uri)):
        uris.add(row.uri)
    return replace(task, former_uris=tuple(sorted(uris - {task.uri})))


def _is_gone_file(uri: str) -> bool:
    return uri.startswith("file://") and not os.path.lexists(file_path(uri))


def _was_read_before_archiving(task: Task, row: Known | None) -> bool:
    return (
        task.problem is Problem.ARCHIVED and row is not None and (row.version, row.outcome) == (task.version, "success")
    )


def _fingerprints(plan: Plan, salt: bytes) -> tuple[str, str]:
    """Of the settings that shape every output, and of those that matter only to a file that lost something."""
    job, limits = plan.job, plan.job.limits
    shaping = fingerprint(
        [(plan.identity(emitter), emitter.output_settings()) for emitter in plan.emitters.values()],
        (job.detect_only, job.include_types, job.exclude_types, job.ocr, job.ocr_options),
        (
            job.parsers,
            job.detectors,
            job.media_types,
            job.media_type_registry,
            plan.parse_settings.for_workers().external_parsers,
        ),
        (limits.embedded_depth, limits.embedded_count, limits.frame),
    )
    # A fast hash of a password would let whoever reads the ledger guess it.
    passwords = "\0".join(sorted(job.passwords)).encode(errors="surrogateescape")
    stretched = passwords and hashlib.scrypt(passwords, salt=salt, n=1 << 14, r=8, p=1)
    time_and_space = (limits.timeout, limits.progress_timeout, limits.memory, limits.inflated, limits.inflation_ratio)
    return shaping, fingerprint(stretched, time_and_space, limits.restarts, job.spooling_strategy)
