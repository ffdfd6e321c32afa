"""What HTTP and gRPC share: the plan, one Supervisor, and the rules for letting a request in."""

import asyncio
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar
from weakref import WeakValueDictionary

from msgspec.structs import replace

from docpipes.job.plan import Plan
from docpipes.server.access import check_token, tls_context
from docpipes.server.monitor import ServerMonitor
from docpipes.server.pace import Pace
from docpipes.server.refusals import DrainingError, ForbiddenError, OverloadedError
from docpipes.server.request_parser import RequestParser
from docpipes.server.spool import DiskBuffer, DiskQuota, Upload
from pipes_core.config import configure, simplified, suggestion
from pipes_core.errors import ConfigError
from pipes_core.records.enrichers import Enrichment
from pipes_core.settings import DOCUMENT_LIMITS, Limits, ParseSettings
from pipes_core.supervisor.batching import BatchQueue
from pipes_core.supervisor.keeper import start_thread
from pipes_core.supervisor.pool import WorkerGroup
from pipes_core.supervisor.supervisor import Supervisor

if TYPE_CHECKING:
    from docpipes.server.grpc.components import Components

T = TypeVar("T")

# More requests run than there are workers, so that fetching and rendering overlap with parsing.
_RUNNING_PER_WORKER = 3
_QUEUED_BY_A_BATCH_PER_WORKER = 7


class Service:
    """Its methods are called on the event loop, and raise a RefusalError or, for a bad argument, a ConfigError."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.settings = plan.job.server
        self.tls = tls_context(self.settings.tls) if self.settings.tls else None
        self.supervisor = Supervisor(replace(plan.parse_settings, isolation=plan.job.isolation or "per-document"))
        self.enrichment = Enrichment(plan.job.enrichers)
        self.space = DiskQuota(self.settings.max_spool)
        workers = self.supervisor.workers
        self.batch_window = workers + min(_QUEUED_BY_A_BATCH_PER_WORKER * workers, self.settings.queue // 2)
        """How many documents one batch call may have under way. It leaves half of the queue to other calls."""
        self.draining = asyncio.Event()
        """Set on SIGTERM. Each protocol then gives its requests `settings.drain_timeout` to finish."""
        self._gates: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._threads = ThreadPoolExecutor(workers + self.settings.queue, "docpipes-request")
        self._small_documents = BatchQueue()
        self._admitted = 0
        self.monitor = ServerMonitor(lambda: self._admitted, workers, lambda: not self.problem)

    @cached_property
    def components(self) -> "Components":
        from docpipes.server.grpc.components import Components

        return Components(self.plan)

    @property
    def has_queue(self) -> bool:
        """Whether any request is waiting for a worker."""
        return self._admitted > self.supervisor.workers

    @property
    def problem(self) -> str | None:
        """Why a new request would be refused, if it would."""
        if self.draining.is_set():
            return "the server is shutting down"
        return "the queue is full" if self._is_full else None

    @property
    def _is_full(self) -> bool:
        return self._admitted >= self.supervisor.workers + self.settings.queue

    def authenticate(self, authorization: str | None) -> None:
        check_token(self.settings, authorization)

    def require_changes_allowed(self) -> None:
        if not self.settings.allow_changes:
            raise ForbiddenError("saving and deleting components is off; `server.allow_changes` turns it on")

    def pace(self) -> Pace:
        return Pace(self.settings)

    def upload(self) -> Upload:
        """Refused before its first byte if it could not be parsed now. It takes no place in the queue."""
        if self.draining.is_set():
            raise DrainingError("the server is shutting down")
        self._require_room()
        return Upload(self.space, self.settings.max_body)

    def reply_spool(self) -> DiskBuffer:
        """Safe from any thread."""
        return DiskBuffer(self.space, self.settings.max_reply)

    async def run_queued(
        self,
        work: Callable[[RequestParser], T],
        settings: ParseSettings | None,
        uses: Hashable = None,
        batch: WorkerGroup | None = None,
    ) -> T:
        """Queue, first come, first served, and then run `work` on a thread. Cancelling this frees the worker.

        `uses` names its fetcher and emitter. Each has a queue of its own, so that a stalled service holds up no others.
        """
        self._require_room()
        self._admitted += 1
        try:
            gate = self._gates.setdefault(uses, asyncio.Semaphore(_RUNNING_PER_WORKER * self.supervisor.workers))
            await gate.acquire()
            with ExitStack() as held:
                held.callback(gate.release)
                # The next request may start while this one only waits for a batch or an external parser.
                on_waiting = partial(asyncio.get_running_loop().call_soon_threadsafe, held.close)
                parser = RequestParser(
                    self.supervisor, settings, self.has_queue, on_waiting, batch, self._small_documents
                )
                working = asyncio.wrap_future(self._threads.submit(work, parser))
                try:
                    await asyncio.wait([working])
                except asyncio.CancelledError:
                    parser.cancel()
                    # Its place and its spools are in use until the thread has ended.
                    await asyncio.gather(working, return_exceptions=True)
                    raise
                finally:
                    for stream in parser.streams:
                        self.monitor.parsed(stream)
                return working.result()
        finally:
            self._admitted -= 1

    def batch(self) -> AbstractContextManager[WorkerGroup | None]:
        """For `run_queued`, so that one call's documents share workers. None if the job file forbids that."""
        return nullcontext() if self.plan.job.isolation == "per-document" else self.supervisor.group()

    def parse_settings(
        self,
        limits: Mapping[str, Any] = {},
        passwords: Sequence[str] = (),
        ocr: str | None = None,
        detect_only: bool = False,
        omit: Sequence[str] = (),
    ) -> ParseSettings | None:
        """For `run_queued`: the server's own as one request changes them, or None if it does not."""
        if not (limits or passwords or ocr or detect_only or omit):
            return None
        own = self.supervisor.settings
        return replace(
            own,
            limits=_lowered(own.limits, limits),
            passwords=(*passwords, *own.passwords),
            ocr=configure(ParseSettings, {"ocr": ocr}).ocr if ocr else own.ocr,
            detect_only=detect_only or own.detect_only,
            omit=own.omit + configure(ParseSettings, {"omit": list(omit)}).omit if omit else own.omit,
        )

    def _require_room(self) -> None:
        if self._is_full:
            raise OverloadedError(f"every worker is busy and the queue of {self.settings.queue} is full (server.queue)")

    def __enter__(self) -> Self:
        self.supervisor.sandbox()  # workers that cannot start stop the server, before it listens
        self.supervisor.fork_ahead()
        start_thread(partial(self.supervisor.read_many, self._small_documents.take))
        return self

    def __exit__(self, *_: object) -> None:
        self._small_documents.put(None)
        self._threads.shutdown(wait=False)
        self.supervisor.close()
        if "components" in vars(self):
            self.components.close()
        self.enrichment.close()


def _lowered(own: Limits, asked: Mapping[str, Any]) -> Limits:
    names = {simplified(name): name for name in DOCUMENT_LIMITS}
    for key, value in asked.items():
        if (name := names.get(simplified(key))) is None:
            raise ConfigError(f"{key!r} is not a limit that a request can set; {suggestion(key, DOCUMENT_LIMITS)}")
        if (lower := getattr(configure(Limits, {name: value}), name)) > getattr(own, name):
            raise ConfigError(f"{name}: a request may lower this limit, but not raise it past {getattr(own, name):,}")
        own = replace(own, **{name: lower})
    return own
