"""One source of a running job: it is listed, judged and handed to the backlog, and it can fail alone."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from docpipes.delivery.outcome import Code, Outcome
from docpipes.job.arrivals import Arrivals
from docpipes.job.backlog import Backlog
from docpipes.job.cache.store import Store
from docpipes.job.cache.sweeping import forget
from docpipes.job.ledger.ledger import Ledger
from docpipes.job.observer import Observer
from docpipes.job.plan import Action, Plan, Work
from docpipes.job.summary import Summary
from docpipes.job.triage import RunOptions, Triage, Verdicts
from pipes_core.connectors import Task
from pipes_core.errors import ConfigError, describe


class Listing:
    """Safe from several threads."""

    def __init__(
        self,
        plan: Plan,
        index: int,
        ledger: Ledger,
        options: RunOptions,
        backlog: Backlog,
        summary: Summary,
        observer: Observer,
        bookkeeping: threading.RLock,
    ) -> None:
        self.source = plan.sources[index]
        self.is_running = True
        self.is_down = False
        """The source has failed, and nothing more is taken from it until it is reconnected."""
        self._plan, self._index = plan, index
        self._triage = Triage(plan, index, ledger, options)
        self._arrivals = Arrivals(ledger, self._triage.rows.source, self.source.iterator.is_complete)
        self._forget_parses = partial(forget, Store(plan.state, plan.job.parse_cache), ledger, self._triage.rows.source)
        self._backlog = backlog
        self._summary = summary
        self._observer = observer
        self._bookkeeping = bookkeeping

    def run(self) -> None:
        """List the whole source once."""
        triage, name = self._triage, self.source.name
        self.is_running = True
        try:
            guard = triage.start_listing()
            self._arrivals.start_listing()
            changed = self._summary.changed
            for page in self._pages():
                self.submit(page, is_listed=True)
            for arrivals in self._arrivals.release() if self.goes_on else ():
                self._release(arrivals)
            while self.goes_on and triage.owed():
                # The rows are read again under the lock, since a newer message may have come meanwhile.
                self._act(lambda: triage.judge(triage.owed(), self._backlog.holds))
            if self._plan.deletes_by_type and self._summary.changed > changed:  # only a worker can tell a file's type
                self._backlog.wait_until_done(self._index)
            if not self.goes_on:
                return
            for keys in triage.unwanted(guard):
                self._act(partial(triage.remove, keys))
        finally:
            self.is_running = False
        self._summary.held_deletes[name] = guard.objection
        if not self._backlog.has_work_of(self._index):  # otherwise it is well only once a file has been fetched
            self._summary.failed_sources.pop(name, None)
        triage.options = RunOptions(triage.options.dry_run)  # a daemon retries, confirms and overwrites only once

    def submit(self, page: Sequence[Task], is_listed: bool = False) -> Verdicts:
        return self._act(partial(self._triage.judge, page, self._backlog.holds), is_listed)

    def fail(self, message: str) -> None:
        """Its waiting files stay pending."""
        with self._bookkeeping:
            if not self.is_down:
                self._observer.source_failed(self.source.name, message)
            self.is_down = True
            self._summary.failed_sources[self.source.name] = message
            self.withdraw()

    def reconnect(self) -> None:
        """After a failure. It waits for the work in flight, which a queue must first acknowledge."""
        self._backlog.wait_until_done(self._index)
        self.source.iterator.close()
        self.is_down = False

    def withdraw(self) -> None:
        """Take back the work that waits. No lane has written it, so a file at one of its outputs' names is not ours."""
        self._triage.rows.withdraw(work.task.key for work in self._backlog.drop(self._index) if work.is_first_try)

    def record(self, outcomes: list[Outcome]) -> None:
        """Write what a lane reports to the ledger, and only then tell the source."""
        with self._bookkeeping:
            moves = [(old.task.key, o) for o in outcomes if (old := self._backlog.peek(o.key).moved_from)]
            outcomes = outcomes + [o.removal or replace(o, key=key) for key, o in moves]  # or its lane has died
            parsed = self._triage.record([(self._backlog.peek(outcome.key), outcome) for outcome in outcomes])
            self._arrivals.record((key, outcome.key) for key, outcome in moves)
            self._summary.changed += sum(work.action is not Action.PARSE for work in parsed)  # they were in doubt
            done = self._backlog.finish([outcome.key for outcome in outcomes], self._with_latest_outputs)
            self._count([outcome for outcome in outcomes if outcome.code is not Code.OUTAGE])
            if outage := next((outcome for outcome in outcomes if outcome.code is Code.OUTAGE), None):
                self.fail(outage.message or "")
            elif not self.is_down:
                self._summary.failed_sources.pop(self.source.name, None)
        unfetched = {outcome.key for outcome in outcomes if outcome.code is Code.OUTAGE}
        self._acknowledge([work.task for work in done if work.task.key not in unfetched])

    @property
    def goes_on(self) -> bool:
        return not (self.is_down or self._backlog.is_stopped)

    def _pages(self) -> Iterator[Sequence[Task]]:
        try:
            self.source.iterator.check()  # a source that has gone since the start must not pass for an empty one
            for page in self.source.iterator.pages(self._plan.own_folders) if self.goes_on else ():
                yield page
                if not self.goes_on:
                    return
        except ConfigError:  # a mistake in the job does not pass with time
            raise
        except Exception as error:  # each source's library raises its own kinds
            self.fail(describe(error))

    def _act(self, decide: Callable[[], Verdicts], is_listed: bool = False) -> Verdicts:
        self._backlog.wait_for_room()
        with self._bookkeeping:
            if self.is_down:
                return Verdicts()
            verdicts = decide()
            self._summary.added += len(verdicts.added)
            self._summary.changed += len(verdicts.changed)
            self._summary.unchanged += len(verdicts.unchanged)
            self._observer.planned(verdicts)
            self._count([outcome for _, outcome in verdicts.settled])
            due = self._without_arrivals(verdicts, is_listed)
            if self._triage.options.dry_run:
                self._summary.deleted += len(verdicts.removed)
                self._summary.unchanged += len(verdicts.doubtful)
                return verdicts
            self._forget_parses(work.task.key for work in verdicts.changed if work.is_retry)
            self._backlog.add([*verdicts.removed, *due, *verdicts.doubtful])
        self._acknowledge([*verdicts.unchanged, *(task for task, _ in verdicts.settled)])
        return verdicts

    def _without_arrivals(self, verdicts: Verdicts, is_listed: bool) -> list[Work]:
        """The work to parse, less the files that may have moved here, which wait for the end of a listing."""
        due = verdicts.added + verdicts.changed
        held = self._arrivals.hold_back([work for work in due if not self._backlog.holds(work.task.key)], is_listed)
        self._triage.rows.withdraw(work.task.key for work in held if work.is_first_try)
        verdicts.needs_listing |= bool(held)
        keys = {work.task.key for work in held}
        return [work for work in due if work.task.key not in keys]

    def _release(self, arrivals: list[tuple[Work, str | None]]) -> None:
        """Hand out work that waited. A file that has moved takes the removal of its former output along."""
        triage, backlog = self._triage, self._backlog
        backlog.wait_for_room()
        with self._bookkeeping:
            if not self.goes_on:
                return
            arrivals = [(work, old) for work, old in arrivals if self._is_still_due(work)]
            verdicts = triage.remove([old for _, old in arrivals if old and not backlog.holds(old)])
            removals = {work.task.key: work for work in verdicts.removed}
            triage.rows.see([*removals])  # they are settled, and no business of the guard
            self._observer.planned(verdicts)
            if triage.options.dry_run:
                self._summary.deleted += len(removals)
                return
            first_tries = [work.task.key for work, _ in arrivals if work.is_first_try]
            triage.rows.set_writing(first_tries, triage.destinations.all_outputs)
            backlog.add(replace(work, moved_from=removals.get(old or "")) for work, old in arrivals)

    def _is_still_due(self, work: Work) -> bool:
        """A daemon may have heard of a newer version meanwhile."""
        row = None if self._backlog.holds(work.task.key) else self._triage.rows.find(work.task.key)
        return row is not None and (row.outcome, row.reason, row.version) == ("pending", None, work.task.version)

    def _with_latest_outputs(self, work: Work) -> Work:
        """For work that waited while earlier work on the same key was written."""
        row = self._triage.rows.find(work.task.key)
        return replace(work, written=self._triage.destinations.written(row)) if row else work

    def _count(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self._summary.add(outcome)
        if outcomes := [outcome for outcome in outcomes if outcome.code is not Code.UNCHANGED]:
            self._observer.finished(outcomes)

    def _acknowledge(self, tasks: list[Task]) -> None:
        if prefix := self.source.prefix:
            tasks = [replace(task, key=task.key.removeprefix(prefix)) for task in tasks]
        if tasks:
            self.source.iterator.acknowledge(tasks)
