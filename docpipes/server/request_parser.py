"""One request's use of the supervisor."""

from collections.abc import Callable
from dataclasses import replace

from pipes_core.settings import ParseSettings
from pipes_core.supervisor.batching import BatchQueue
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.parse import ParseOptions
from pipes_core.supervisor.pool import WorkerGroup
from pipes_core.supervisor.streams import EventStream
from pipes_core.supervisor.supervisor import Supervisor


class RequestParser:
    """Starts streams with the request's own settings, and lets another thread cancel them."""

    def __init__(
        self,
        supervisor: Supervisor,
        settings: ParseSettings | None,
        is_busy: bool,
        on_waiting: Callable[[], object],
        group: WorkerGroup | None,
        small_documents: BatchQueue,
    ) -> None:
        self._supervisor = supervisor
        self._settings = settings
        self._is_busy = is_busy
        self._on_waiting = on_waiting
        self._group = group
        self._small_documents = small_documents
        self.streams: list[EventStream] = []
        self._is_cancelled = False

    def stream(self, source: Input, options: ParseOptions) -> EventStream:
        """As `Supervisor.stream`. While others wait, waking for every event would cost them more than it gains."""
        live = options.live and not self._is_busy
        options = replace(options, settings=self._settings, live=live, on_waiting=self._on_waiting, group=self._group)
        self.streams.append(stream := self._supervisor.stream(source, options=options))
        if self._is_cancelled:
            stream.cancel()
        elif self._group:
            self._small_documents.wait_for_batch(stream, source, self._on_waiting)
        return stream

    def cancel(self) -> None:
        """Safe from any thread."""
        self._is_cancelled = True
        for stream in self.streams:
            stream.cancel()
