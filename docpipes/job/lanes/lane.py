"""A lane fetches, parses, renders and emits. It holds the credentials, and runs the same wherever it is put."""

from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from docpipes.job.lanes.carriers import Carriers, Take
from docpipes.job.lanes.committer import Committer, Report
from docpipes.job.lanes.fetching import Fetchers
from docpipes.job.plan import Outcome, Plan, Work
from docpipes.job.threads import Threads
from pipes_core.supervisor.supervisor import Supervisor


class LaneLike(Protocol):
    def run(self, take: Take, report: Report, halt: Callable[[], None]) -> None:
        """Work until `take` gives nothing and all is reported. On an error, call `halt`, wind down and raise it.

        Once the job is stopped, work that has not begun may be dropped, and so stays pending.
        """

    def sandbox(self) -> dict[str, str | None]:
        """Raises BootError."""

    def close(self) -> None:
        """Stop at once, if still running."""


class Lane:
    def __init__(self, plan: Plan, workers: int, is_stopped: Callable[[], bool]) -> None:
        self._is_stopped = is_stopped
        self._fetchers = Fetchers(plan)
        self._emitters = list(plan.emitters.values())
        self._supervisor = Supervisor(replace(plan.parse_settings, workers=workers))
        self._is_closed = False

    def sandbox(self) -> dict[str, str | None]:
        return self._supervisor.sandbox()

    def run(self, take: Take, report: Report, halt: Callable[[], None]) -> None:
        threads = Threads("docpipes-lane", halt)
        committer = Committer(self._emitters, report)

        def hand_in(work: Work, outcome: Outcome) -> None:
            if not self._is_closed:  # closing kills workers, which is not their documents' fault
                committer.add(work, outcome)

        committing = threads.spawn(committer.run)
        Carriers(self._fetchers, self._supervisor, self._emitters, hand_in, threads, self._is_stopped).run(take)
        committer.close()
        committing.join()
        threads.raise_first_error()

    def close(self) -> None:
        self._is_closed = True
        self._supervisor.close()
        self._fetchers.close()
        for emitter in self._emitters:
            emitter.close()
