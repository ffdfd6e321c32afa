"""Compares listed entries with the ledger, to find what is new, changed, unchanged or gone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from docpipes.delivery.outcome import Code, Outcome
from docpipes.job.access import AccessUpdates, Listed
from docpipes.job.deletes import DeleteGuard
from docpipes.job.destinations import Destinations
from docpipes.job.filters import Filters
from docpipes.job.fingerprints import Fingerprints
from docpipes.job.ledger.ledger import Ledger
from docpipes.job.ledger.rows import Entry, Known, access_digest
from docpipes.job.moves import FormerSources
from docpipes.job.ocr_changes import action_for
from docpipes.job.plan import Action, Plan, Work
from pipes_core.access import UNKNOWN
from pipes_core.config import suggestion
from pipes_core.connectors import Problem, Task
from pipes_core.errors import ConfigError
from pipes_core.model.status import Reason

_RETRIED_UNASKED = frozenset({Reason.FETCH_ERROR, Reason.EMIT_ERROR, Reason.UNAVAILABLE})
_RETRY_CHOICES = frozenset({*Reason, "partial", "failed", "all"})
_FAILURES = frozenset({Problem.UNLISTABLE, Problem.INVALID})
# What now stands at this key is no document, so an output that it has is stale. Other problems may pass.
_NO_DOCUMENTS = frozenset({Problem.LINK, Problem.BROKEN_LINK, Problem.SPECIAL_FILE})
_DELIVERED = frozenset({"success", "partial", "failed"})
_NOT_PARSED = (Code.UNCHANGED, Code.OUTAGE)
_MOST_TRIES_OF_A_MESSAGE = 12  # no listing ever tells that its document is gone for good


@dataclass(frozen=True)
class RunOptions:
    dry_run: bool = False
    retry: frozenset[str] = frozenset()
    """Reasons or outcomes whose files are redone, or `all`."""
    confirm_deletes: bool = False
    overwrite: bool = False
    """Replace and delete whatever stands at an output's name, even if this job did not write it."""

    def __post_init__(self) -> None:
        for name in self.retry - _RETRY_CHOICES:
            raise ConfigError(f"cannot retry {name!r}; {suggestion(name, _RETRY_CHOICES)}")


@dataclass
class Verdicts:
    added: list[Work] = field(default_factory=list)
    changed: list[Work] = field(default_factory=list)
    doubtful: list[Work] = field(default_factory=list)
    """Files of the same version but with another stamp, to compare by hash, or ones that OCR may concern."""
    removed: list[Work] = field(default_factory=list)
    unchanged: list[Task] = field(default_factory=list)
    settled: list[tuple[Task, Outcome]] = field(default_factory=list)
    """Entries that no lane needs to see, such as excluded ones."""
    needs_listing: bool = False
    """An output should be deleted, which only a whole listing may decide."""


class Triage:
    """For one source. Each page's rows are in the ledger before its verdicts are given."""

    def __init__(self, plan: Plan, index: int, ledger: Ledger, options: RunOptions) -> None:
        self._plan = plan
        self._index = index
        self._iterator, self._prefix = plan.sources[index].iterator, plan.sources[index].prefix
        self._former_sources = FormerSources(ledger, plan)
        self.rows = self._former_sources.rows_of(plan.sources[index])
        self.options = options
        self.destinations = Destinations(plan)
        self._filters, self._narrowing = Filters(plan.job), Filters(plan.narrowing)
        self._settings = Fingerprints(plan, ledger.salt)
        self._access = AccessUpdates(plan, self.rows, self.destinations, options.dry_run)
        self._listed = 0

    def start_listing(self) -> DeleteGuard:
        self.rows.start_listing()
        self._listed = 0
        return DeleteGuard(self.rows, self.options.confirm_deletes)

    def judge(self, page: Sequence[Task], in_hand: Callable[[str], bool]) -> Verdicts:
        """`in_hand` tells the keys that a lane has or will get, which need not be asked for again."""
        if self._iterator.is_complete:  # what vanished while it was listed is judged with all that is not listed
            page = [task for task in page if task.problem is not Problem.GONE]
        tasks = [replace(task, key=self._prefix + task.key) for task in page] if self._prefix else page
        self._former_sources.hand_over(tasks, self.rows)
        self._listed += len(tasks)
        keys = (
            {task.key for task in tasks}
            if self.options.retry
            else self.rows.see_unchanged(tasks, self._settings.for_rows)
        )
        if is_filtered := bool(self._filters or self._narrowing):
            keys.update(
                self._prefix + t.key for t in page if self._filters.objection(t) or self._narrowing.objection(t)
            )
        rows = self.rows.see(list(keys)) if keys else {}
        verdicts, entries, delivered, other_access = Verdicts(), list[Entry](), [], list[Listed]()
        for listed, task in zip(page, tasks, strict=True):
            if task.key not in keys:
                delivered.append(task)
                continue
            if row := rows.get(task.key):
                if task.uri != row.uri or row.former_uris:
                    task = _with_former_uris(task, row)
                if row.access != access_digest(task) and row.has_output and not in_hand(task.key):
                    other_access.append((task, row))
            if task.problem or (is_filtered and (self._filters.objection(listed) or self._narrowing.objection(listed))):
                entries += self._settle(listed, task, row, verdicts)
                if task.problem is Problem.UNLISTABLE:
                    self._access.withhold_beneath(_folder(listed, task), in_hand)
            elif row is None:
                verdicts.added.append(self._work(task, None))
            elif not self._is_current(task, row, in_hand):
                verdicts.changed.append(self._work(task, row))
            elif row.outcome in _DELIVERED:
                delivered.append(task)
            elif row.outcome == "skipped" and row.stamp not in (task.stamp, None):
                verdicts.changed.append(self._work(task, row))
            else:
                verdicts.unchanged.append(task)
                if row.outcome == "skipped" and row.has_output:
                    self._leave_out_by_type([Outcome(task.key, Code.SKIPPED, row.reason, row.message)])
        self._check_delivered(delivered, rows, verdicts)
        updated = self._update_access(other_access, verdicts) if other_access else []
        for row in self._under_former_keys(page):
            entries.append(self._remove_now(Task(row.key, row.uri), row, verdicts))
        due = [work.task for work in verdicts.added + verdicts.changed]
        self.rows.enter(entries, self._settings.for_rows)
        pending = [Entry(task, "pending") for task in due]
        self.rows.enter(pending, self._settings.for_rows, self.destinations.all_outputs)
        self.rows.set_writing([work.task.key for work in verdicts.doubtful], self.destinations.all_outputs)
        self.rows.set_access(updated)
        if self._iterator.is_queue:
            self.rows.keep(due)
        return verdicts

    def owed(self) -> list[Task]:
        """A page of a queue's entries that are due for another try, and that this listing has not yet judged."""
        tasks = self.rows.kept(_RETRIED_UNASKED, _MOST_TRIES_OF_A_MESSAGE, self.options.retry)
        return [replace(t, key=t.key.removeprefix(self._prefix)) for t in self._iterator.with_access(tasks)]

    def record(self, results: Sequence[tuple[Work, Outcome]]) -> list[Work]:
        """Write what a lane reports to the ledger. Gives the work that was parsed."""
        rows, settings = self.rows, self._settings.for_rows
        parsed = [(w, o) for w, o in results if w.action is not Action.REMOVE and o.code not in _NOT_PARSED]
        rows.record([(w.task, o, self.destinations.as_text(o.receipts)) for w, o in parsed], settings)
        unchanged = [(w, o) for w, o in results if o.code is Code.UNCHANGED]
        rows.record_unchanged((w.task, o, settings if w.action is Action.EXAMINE else None) for w, o in unchanged)
        rows.record_removed([o for w, o in results if w.action is Action.REMOVE])
        rows.withdraw(o.key for w, o in results if w.is_first_try and o.left_nothing)
        self._leave_out_by_type([o for w, o in parsed if o.reason == Reason.EXCLUDED_TYPE and w.has_output])
        return [work for work, _ in parsed]

    def unwanted(self, guard: DeleteGuard) -> Iterator[list[str]]:
        """After a whole listing: the keys that have vanished or are left out, but for those that the guard holds."""
        if not self._plan.job.deletes:
            return
        mounted = {folder and self._prefix + folder: kind for folder, kind in self._iterator.file_systems().items()}
        if not self.rows.has_unseen():  # the usual case, which is worth sparing the passes below
            guard.remember(mounted)
            return
        guard.check_file_systems(mounted)
        if self._narrowing or not self._iterator.is_complete:
            for page in self.rows.unseen():
                self.rows.see([row.key for row in page if self._is_spared(row)])
        guard.check_numbers(is_empty=self._iterator.is_complete and not self._listed)
        guard.remember(mounted)
        for page in self.rows.unseen():
            yield [row.key for row in page]

    def remove(self, keys: list[str]) -> Verdicts:
        """The rows are read again, since a daemon may have seen one of these files come back meanwhile."""
        rows = self.rows.start_removing(keys)
        return Verdicts(removed=[self._work(_with_former_uris(Task(r.key, r.uri), r), r, Action.REMOVE) for r in rows])

    def _leave_out_by_type(self, outcomes: Sequence[Outcome]) -> None:
        if self._plan.deletes_by_type:
            self.rows.leave_out(outcomes)

    def _work(self, task: Task, row: Known | None, action: Action = Action.PARSE) -> Work:
        written = self.destinations.written(row) if row else self.destinations.nothing
        work = Work(task, self._index, action, written, self.options.overwrite, not (row and row.writing))
        is_retry = self.options.retry and self.options.retry & {"all", row and row.outcome, row and row.reason}
        return replace(work, is_retry=True) if is_retry else work

    def _is_current(self, task: Task, row: Known, in_hand: Callable[[str], bool]) -> bool:
        if task.version is None or task.version != row.version or task.uri != row.uri:
            return False
        if row.outcome == "pending":
            return row.reason is None and in_hand(task.key) and task.stamp == row.stamp
        if row.reason in _RETRIED_UNASKED or (row.outcome == "skipped" and row.reason != Reason.EXCLUDED_TYPE):
            return False
        if self.options.retry and not self.options.retry.isdisjoint(("all", row.outcome, row.reason)):
            return False
        if row.writing and row.outcome in _DELIVERED and not in_hand(task.key):  # killed while it was compared
            return False
        if row.settings.startswith(self._settings.both):
            return True
        return row.outcome == "success" and row.settings.startswith(self._settings.shaping)

    def _check_delivered(self, tasks: list[Task], rows: dict[str, Known], verdicts: Verdicts) -> None:
        missing = {key for emitter in self._plan.emitters.values() for key in emitter.missing(tasks)} if tasks else ()
        for task in tasks:
            row = rows.get(task.key)  # there is none for a file that SQLite found unchanged
            for_ocr = action_for(row, row.settings.partition("/")[2], self._settings.ocr) if row else None
            if task.key in missing or for_ocr is Action.PARSE:
                verdicts.changed.append(self._work(task, row or self.rows.find(task.key)))
            elif for_ocr:
                verdicts.doubtful.append(replace(self._work(task, row, for_ocr), sha256=self.rows.sha256(task.key)))
            elif row is None or task.stamp in (row.stamp, None):
                verdicts.unchanged.append(task)
            # A row from before stamps were kept has no hash either, and is believed.
            elif (sha256 := self.rows.sha256(task.key)) or row.stamp is None:
                verdicts.doubtful.append(replace(self._work(task, row, Action.COMPARE), sha256=sha256))
            else:
                verdicts.changed.append(self._work(task, row))

    def _update_access(self, files: list[Listed], verdicts: Verdicts) -> list[Task]:
        """Gives the tasks whose outputs now have their permissions, or will be written again to get them."""
        changed = {work.task.key for work in verdicts.changed}
        same = {task.key: (task, row) for task, row in files if task.key not in changed and _is_in_output(task, row)}
        self._access.withhold([r for t, r in files if t.key not in same and r.access not in (None, "", UNKNOWN.digest)])
        again = self._access.apply(list(same.values()))
        # One that is only left out of this run is not parsed, and so is tried again in the next.
        due = again & {t.key for t in (*verdicts.unchanged, *(w.task for w in verdicts.doubtful)) if not t.problem}
        verdicts.unchanged = [task for task in verdicts.unchanged if task.key not in due]
        verdicts.doubtful = [work for work in verdicts.doubtful if work.task.key not in due]
        verdicts.changed += [self._work(task, row) for key, (task, row) in same.items() if key in due]
        return [task for key, (task, _) in same.items() if key in due or key not in again]

    def _settle(self, listed: Task, task: Task, row: Known | None, verdicts: Verdicts) -> list[Entry]:
        """For an entry that will not be parsed. Gives its new row, if it gets one."""
        objection, narrowed = self._filters.objection(listed), self._narrowing.objection(listed)
        if task.problem not in (None, Problem.GONE, *_NO_DOCUMENTS) and not self._filters.excludes(listed.key):
            self.rows.see_beneath(_folder(listed, task))
        if task.problem is Problem.CHANGING:
            return [] if row else [Entry(task, "pending", task.problem, "it is still being written")]
        why = objection or narrowed
        code = Code.FAILED if task.problem in _FAILURES and not why else Code.SKIPPED
        outcome = Outcome(task.key, code, "excluded" if why else task.problem, why or task.message)
        is_stale = objection or task.problem in (Problem.GONE, *_NO_DOCUMENTS)
        if (
            row
            and (row.has_output or task.problem is Problem.GONE)
            and is_stale
            and not narrowed
            and self._plan.job.deletes
        ):
            if not self._iterator.is_complete:  # no listing will tell of it again
                return [self._remove_now(replace(task, version=None), row, verdicts)]
            self.rows.leave_out([outcome])  # the row stands until the guard has agreed
            verdicts.settled.append((task, outcome))
            verdicts.needs_listing = True
            return []
        is_as_before = row and (row.outcome, row.reason, row.message) == (code, outcome.reason, outcome.message)
        if (is_as_before and code == "skipped") or (not why and _was_read_before_archiving(task, row)):
            verdicts.unchanged.append(task)
            return []
        verdicts.settled.append((task, outcome))
        return [] if row and narrowed else [Entry(task, code, outcome.reason, outcome.message)]

    def _remove_now(self, task: Task, row: Known, verdicts: Verdicts) -> Entry:
        verdicts.removed.append(self._work(task, row, Action.REMOVE))
        return Entry(task, "pending", "gone")

    def _under_former_keys(self, page: Sequence[Task]) -> list[Known]:
        """The rows that an earlier release made for these entries under other keys."""
        keys = {key for task in page if (key := task.former_key)}
        rows = self.rows.see([self._prefix + key for key in keys - {task.key for task in page}]) if keys else {}
        # A row with another URI is an entry that was given this key by its user.
        return [row for key, row in rows.items() if self._prefix + row.uri.partition("://")[2] == key]

    def _is_spared(self, row: Known) -> bool:
        """Whether an unseen row keeps its output: this run does not cover it, or its source lists only changes."""
        listed = Task(row.key.removeprefix(self._prefix), row.uri)
        if self._narrowing.objection(listed):
            return True
        return not (self._iterator.is_complete or (row.has_output and self._filters.objection(listed)))


def _folder(listed: Task, task: Task) -> str:
    return listed.key and task.key.rstrip("/") + "/"


def _is_in_output(task: Task, row: Known) -> bool:
    is_same = task.version is not None and (task.version, task.uri) == (row.version, row.uri)
    return is_same and row.outcome in _DELIVERED and row.reason not in _RETRIED_UNASKED


def _with_former_uris(task: Task, row: Known) -> Task:
    """Jobs may share a table, so a key alone does not tell which records are this job's."""
    uris = {*json.loads(row.former_uris or "[]"), *[row.uri] * row.has_output}
    return replace(task, former_uris=tuple(sorted(uris - {task.uri})))


def _was_read_before_archiving(task: Task, row: Known | None) -> bool:
    return (
        task.problem is Problem.ARCHIVED and row is not None and (row.version, row.outcome) == (task.version, "success")
    )
