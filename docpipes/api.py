"""The functions of the Python API. They share Supervisors, each of which starts when it is first needed."""

import os
import pickle
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from pipes_core.errors import ConfigError
from pipes_core.model.document import Document
from pipes_core.settings import DOCUMENT_LIMITS, ParseSettings, per_document
from pipes_core.supervisor.input import Input, Parseable
from pipes_core.supervisor.machine import sized
from pipes_core.supervisor.parse import ParseOptions
from pipes_core.supervisor.streams import AsyncEventStream, EventStream
from pipes_core.supervisor.supervisor import Supervisor

if TYPE_CHECKING:
    from docpipes.job.summary import Summary
    from pipes_core.clients.routing import Router

# Workers are forked only when all others are busy. The spares let one thread hold several streams open.
_SPARE_WORKERS = 16
_DEFAULTS = pickle.dumps(ParseSettings())


def parse(source: Parseable, *, name: str | None = None, content_type: str | None = None, **settings: Any) -> Document:
    """Parse a path, bytes, a binary file or an `address`. `name` and `content_type` are hints for detection.

    It takes any setting of a parse by name, such as `passwords=["x"]`, `ocr="off"` or `limits={"timeout": "2m"}`.
    """
    supervisor, options = _supervisor_for(settings)
    return supervisor.parse(source, name=name, content_type=content_type, options=options)


async def aparse(
    source: Parseable, *, name: str | None = None, content_type: str | None = None, **settings: Any
) -> Document:
    """The same for asyncio. Cancelling it frees the worker."""
    supervisor, options = _supervisor_for(settings)
    return await supervisor.aparse(source, name=name, content_type=content_type, options=options)


def stream(
    source: Parseable, *, name: str | None = None, content_type: str | None = None, **settings: Any
) -> EventStream:
    """The same as live events. Use it in a `with` block, which frees the worker if you stop early."""
    supervisor, options = _supervisor_for(settings)
    return supervisor.stream(source, name=name, content_type=content_type, options=options)


def astream(
    source: Parseable, *, name: str | None = None, content_type: str | None = None, **settings: Any
) -> AsyncEventStream:
    """The same for `async with` and `async for`."""
    return AsyncEventStream(stream(source, name=name, content_type=content_type, **settings))


def address(url: str, /, **settings: Any) -> Input:
    """A document at an address that a job takes, such as `s3://bucket/key`, with its fetcher's settings by name.

    A web address is requested at once, for its name and type, and raises OSError if it cannot be had. All content is
    fetched during the parse, where a failure is a `fetch_error`.
    """
    from docpipes.job.fetchers import input_for
    from pipes_iterators.entries import entry_task

    scheme, mark, _ = url.strip().lower().partition("://")
    if not mark or scheme == "file":  # so that an address from a stranger cannot name a file of ours
        raise ConfigError("an address starts with a scheme such as https:// or s3://; give a local file by its path")
    try:
        task = entry_task({"uri": url}, None)
    except ValueError as error:
        raise ConfigError(f"cannot fetch that: {error}") from None
    return input_for(_router(pickle.dumps({scheme: settings})), task)


def run(
    job: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    /,
    *,
    dry_run: bool = False,
    retry: Iterable[str] = (),
    confirm_deletes: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> "Summary":
    """Run a job from a file, from a mapping, or from settings by name, which also override the other two.

    Filters that are given by name only narrow this run, and delete nothing.
    """
    from docpipes.job.loading import load_plan
    from docpipes.job.runner import Runner
    from docpipes.job.triage import RunOptions

    options = RunOptions(dry_run, frozenset([retry] if isinstance(retry, str) else retry), confirm_deletes, overwrite)
    with Runner(load_plan(job, settings), options) as runner:
        return runner.run()


def _supervisor_for(named: dict[str, Any]) -> tuple[Supervisor, ParseOptions]:
    """Calls share workers unless they differ in a setting that is fixed when a worker starts."""
    if not named:
        return _supervisor(_DEFAULTS), ParseOptions()
    from pipes_core.config import configure

    if isinstance(named.get("passwords"), Iterable) and not isinstance(named["passwords"], str):
        named["passwords"] = tuple(named["passwords"])
    asked = configure(ParseSettings, named)
    fixed = _with_document_settings(asked, ParseSettings())
    supervisor = _supervisor(_DEFAULTS if fixed == ParseSettings() else pickle.dumps(fixed))
    return supervisor, ParseOptions(settings=_with_document_settings(supervisor.settings, asked))


def _with_document_settings(settings: ParseSettings, given: ParseSettings) -> ParseSettings:
    limits = replace(settings.limits, **{name: getattr(given.limits, name) for name in DOCUMENT_LIMITS})
    return replace(settings, limits=limits, **{name: getattr(given, name) for name in per_document(ParseSettings)})


# Settings hold dicts, so their pickles are the keys. A supervisor that drops out stops after its last stream.
@lru_cache(maxsize=4)
def _supervisor(pickled: bytes) -> Supervisor:
    settings = sized(given := pickle.loads(pickled))
    spare = 0 if given.workers else _SPARE_WORKERS
    supervisor = Supervisor(replace(settings, workers=(settings.workers or 1) + spare))
    supervisor.keep_spare(spare)
    return supervisor


@lru_cache(maxsize=16)
def _router(pickled_schemes: bytes) -> "Router":
    from pipes_core.clients.routing import Router

    return Router(schemes=pickle.loads(pickled_schemes))
