"""One request's use of the supervisor."""

from collections.abc import Callable
from dataclasses import replace

from pipes_core.rpc.waiting import on_waiting
from pipes_core.settings import ParseSettings
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.parse import ParseOptions
from pipes_core.supervisor.streams import EventStream
from pipes_core.supervisor.supervisor import Supervisor


class Turn:
    """It stands in for the supervisor, also in a job's Delivery."""

    def __init__(
        self, supervisor: Supervisor, settings: ParseSettings | None, is_busy: bool, step_aside: Callable[[], object]
    ) -> None:
        """`step_aside` lets the next request have a turn while this one waits for an external parser."""
        self._supervisor = supervisor
        self._settings = settings
        self._is_busy = is_busy
        self._step_aside = step_aside
        self._stream: EventStream | None = None
        self._is_cancelled = False

    def stream(self, source: Input, options: ParseOptions) -> EventStream:
        """As `Supervisor.stream`. While others wait, waking for every event would cost them more than it gains."""
        on_waiting.set(self._step_aside)
        options = replace(options, settings=self._settings, live=options.live and not self._is_busy)
        self._stream = self._supervisor.stream(source, options=options)
        if self._is_cancelled:
            self._stream.cancel()
        return self._stream

    def cancel(self) -> None:
        """Safe from any thread."""
        self._is_cancelled = True
        if self._stream:
            self._stream.cancel()
