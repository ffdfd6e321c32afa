"""Keeps a job running through reloads and outages."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from docpipes.daemon.endpoints import Endpoints
from docpipes.daemon.monitor import Monitor
from docpipes.daemon.schedule import Schedule, retry_pauses, wait
from docpipes.job.listing import Listing
from docpipes.job.plan import Plan
from docpipes.job.runner import Runner
from docpipes.job.triage import RunOptions
from docpipes.monitoring.log import log
from pipes_core.errors import BootError, DocpipesError, describe


class Daemon:
    """`stop` and `reload` are called from signal handlers, so they only set a flag."""

    def __init__(self, load_plan: Callable[[], Plan], options: RunOptions, listen: str | None = None) -> None:
        self._load_plan = load_plan
        self._options = options
        self._listen = listen
        self._monitor = Monitor()
        self._wants_stop = self._wants_reload = self._has_booted = False
        self._pauses = retry_pauses()

    def stop(self) -> None:
        self._wants_stop = True

    def reload(self) -> None:
        self._wants_reload = True

    def run(self) -> int:
        """An error before the job first starts is raised. After that, the daemon turns unhealthy and tries again."""
        self._plan = self._load_plan()
        with ExitStack() as stack:
            if address := self._listen or self._plan.job.watch.listen:
                endpoints = stack.enter_context(closing(Endpoints(address, self._monitor)))
                log("info", "listening", url=endpoints.url)
            while not self._wants_stop:
                try:
                    self._run_plan()
                except DocpipesError as error:
                    if not self._monitor.has_started or (isinstance(error, BootError) and not self._has_booted):
                        raise
                    self._monitor.failed(describe(error), pause := next(self._pauses))
                    wait(pause, lambda: self._wants_stop or self._reloaded())
        log("info", "stopped")
        return 0

    def _run_plan(self) -> None:
        with Runner(self._plan, self._options, self._monitor) as runner:
            self._monitor.started(runner)
            schedules = {listing: Schedule(runner, listing, self._listed) for listing in runner.listings}
            try:
                runner.run(partial(self._check_signals, runner), lambda listing: schedules[listing].run())
            finally:
                for schedule in schedules.values():
                    schedule.stop()
                self._has_booted = self._has_booted or bool(runner.summary.sandbox)
                if runner.summary.parsed:
                    self._pauses = retry_pauses()

    def _listed(self, runner: Runner, listing: Listing, seconds: float) -> None:
        self._options = RunOptions()  # --retry, --confirm-deletes and --overwrite apply only once
        self._monitor.listed(runner, listing.source.name, seconds)

    def _check_signals(self, runner: Runner) -> None:
        if self._wants_stop or self._reloaded():
            runner.stop()

    def _reloaded(self) -> bool:
        if not self._wants_reload:
            return False
        self._wants_reload = False
        try:
            plan = self._load_plan()
            for source in plan.sources:
                if source not in self._plan.sources:  # an unchanged source that is down does not block a reload
                    source.iterator.check()
        except DocpipesError as error:
            log("error", "reload_refused", message=describe(error))
            return False
        self._plan = plan
        log("info", "reloading")
        return True
