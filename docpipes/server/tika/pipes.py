"""Fetches, parses and emits one of Tika's tuples, and tells the result by Tika's name for it."""

from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from docpipes.delivery.outcome import Code, Outcome
from docpipes.delivery.staging import SourceDownError
from docpipes.job.fetchers import input_for
from docpipes.server.refusals import OverloadedError
from docpipes.server.request_parser import RequestParser
from docpipes.server.service import Service
from docpipes.server.tika.requests import RequestSettings
from pipes_core.clients.tika import FetchEmitTuple, keyed_task
from pipes_core.connectors import Fetcher, Written
from pipes_core.errors import ConfigError, RejectedError, ServiceError, describe
from pipes_core.model.events import DocumentEvent, StatusEvent
from pipes_core.model.status import Reason, Status, StatusCode, one_line
from pipes_core.render.tika.keys import TikaMetadata
from pipes_core.render.tika.records import decoded
from pipes_core.render.tika.task import ShapedTask, writer_for
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.parse import ParseOptions
from pipes_core.supervisor.pool import WorkerGroup

if TYPE_CHECKING:  # that package imports this module
    from docpipes.server.grpc.emitting import SharedEmitter

_STATUSES: dict[str | None, str] = {
    Reason.FETCH_ERROR: "FETCH_EXCEPTION",
    Reason.EMIT_ERROR: "EMIT_EXCEPTION",
    Reason.TIMEOUT: "TIMEOUT",
    Reason.OUT_OF_MEMORY: "OOM",
    Reason.CRASH: "UNSPECIFIED_CRASH",
    Reason.PROTOCOL_ERROR: "UNSPECIFIED_CRASH",
    Reason.EXCLUDED_TYPE: "EMPTY_OUTPUT",
}


class Result(NamedTuple):
    status: str
    message: str | None = None
    fields: TikaMetadata = {}
    """Without an emitter: the root's object, whose content holds that of embedded documents."""
    may_pass: bool = False
    """The fault is the server's or a service's, so the same tuple may succeed later."""


def missing_component(service: Service, asked: FetchEmitTuple) -> Result | None:
    if asked.fetcher not in service.components.fetchers.held:
        return Result("FETCHER_NOT_FOUND", f"there is no fetcher named {asked.fetcher[:100]!r}")
    if asked.emitter is not None and asked.emitter not in service.components.emitters.held:
        return Result("EMITTER_NOT_FOUND", f"there is no emitter named {asked.emitter[:100]!r}")
    return None


async def process(
    service: Service,
    asked: FetchEmitTuple,
    settings: RequestSettings,
    fetcher: Fetcher | None = None,
    batch: WorkerGroup | None = None,
) -> Result:
    """`fetcher` stands in for the one that the tuple names."""
    if missing := missing_component(service, asked):
        return missing
    held = service.components.fetchers[asked.fetcher]
    shared = None if asked.emitter is None else service.components.emitters[asked.emitter].shared
    work = partial(_run, fetcher or held.connector, shared, asked, settings)
    try:
        return await service.run_queued(work, settings.parse, (held, shared), batch)
    except OverloadedError as error:
        return Result("CLIENT_UNAVAILABLE_WITHIN_MS", str(error), may_pass=True)


def _run(
    fetcher: Fetcher,
    shared: "SharedEmitter | None",
    asked: FetchEmitTuple,
    settings: RequestSettings,
    parser: RequestParser,
) -> Result:
    try:
        located = keyed_task(fetcher, asked.fetch_key, asked.emit_key, asked.extra)
        source = input_for(fetcher, located)
    except Exception as error:  # each fetcher's library raises its own kinds
        return Result("FETCH_EXCEPTION", one_line(describe(error)), may_pass=isinstance(error, ServiceError))
    # With nothing written before, a file that someone else left at the output's name is not replaced unasked.
    task = ShapedTask(located.key, located.uri, extra=located.extra, written=Written(), tika=settings.tika)
    if shared is None:
        return _parsed(task, source, settings, parser)
    try:
        outcome = shared.deliver(task, source, parser, _is_sound if asked.skips_failure else None)
    except SourceDownError as error:
        return Result("FETCH_EXCEPTION", one_line(describe(error)), may_pass=True)
    except (ServiceError, ConfigError, RejectedError, OSError) as error:
        return Result("EMIT_EXCEPTION", one_line(describe(error)), may_pass=not isinstance(error, RejectedError))
    if outcome.code is Code.SKIPPED and outcome.reason != Reason.EXCLUDED_TYPE:  # such as an archived object
        return Result("FETCH_EXCEPTION", outcome.message)
    with_exception = "EMIT_SUCCESS_PARSE_EXCEPTION" if outcome.is_staged else "PARSE_EXCEPTION_NO_EMIT"
    return _result(outcome, "EMIT_SUCCESS", with_exception)


def _parsed(task: ShapedTask, source: Input, settings: RequestSettings, parser: RequestParser) -> Result:
    with parser.stream(source, ParseOptions(in_memory=True, live=False)) as stream:
        events: list[DocumentEvent] = list(chain.from_iterable(stream.batches()))
    last = events[-1]
    assert isinstance(last, StatusEvent)
    result = _result(last.status, "PARSE_SUCCESS", "PARSE_SUCCESS_WITH_EXCEPTION")
    if last.status.reason is Reason.FETCH_ERROR:
        return result
    objects = decoded(b"[%b]" % b"".join(writer_for(task, settings.tika).one(iter(events))))
    return result._replace(fields=objects[0] if objects else {})


def _result(ending: Outcome | Status, success: str, with_exception: str) -> Result:
    if ending.code == StatusCode.PARTIAL and ending.reason == Reason.TIMEOUT:
        status = "PARTIAL_TIMEOUT"
    else:
        status = _STATUSES.get(ending.reason, success if ending.code == StatusCode.SUCCESS else with_exception)
    return Result(status, None if status == success else f"{ending.reason}: {ending.message}")


def _is_sound(outcome: Outcome) -> bool:
    """A loss in an embedded document, or at a limit, is no parse exception of the root."""
    return outcome.code is Code.SUCCESS or outcome.reason in (Reason.EMBEDDED, Reason.LIMIT)
