"""Takes one root document, and all that it embeds, through detection and parsing."""

import os
import resource
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from pipes_core.model.blocks import BaseBlock, EmbeddedReference
from pipes_core.model.events import (
    BlockEvent,
    EmbeddedPath,
    Envelope,
    EnvelopeEvent,
    Extension,
    ExtensionEvent,
    Extra,
    ExtraEvent,
    Metadata,
    MetadataEvent,
    StatusEvent,
)
from pipes_core.model.frames import Content, Frame
from pipes_core.model.status import (
    HARMLESS_REASONS,
    Reason,
    SpoolCounters,
    Status,
    StatusCode,
    one_line,
    printable_lines,
)
from pipes_core.parse_errors import LimitError, is_out_of_memory, reason_for
from pipes_core.parsing import Context, Embedded, Item
from pipes_core.parsing.context import Budget
from pipes_core.settings import ParseSettings, Wanted
from pipes_core.source import Source
from pipes_core.supervisor.messages import (
    MAXRSS_UNIT,
    NEAR_MEMORY_CAP,
    OUT_OF_MEMORY_EXIT,
    ROOT_SPOOL,
    Drawing,
    Request,
)
from pipes_workers.channel import Channel
from pipes_workers.detect.unreadable import report_if_unrecognisable
from pipes_workers.plugins import Plugins
from pipes_workers.shared.pages import page_turns
from pipes_workers.shared.text.charset import current_context
from pipes_workers.transforms import transformed
from pipes_workers.turns import MainTurns, SideTurns, Walk

_LONGEST_NAME = 4096
_WRONG_PASSWORD = "the password is wrong"
_CONTENT_PIECE = 60_000  # fits the smallest frame limit
_UNUSED: dict[Wanted, tuple[type, ...]] = {"text": (Metadata, dict), "chunks": (dict,), "everything": ()}


class Driver:
    """Detects and parses one root and its embedded documents, and sends their frames.

    If an embedded document killed the last worker, the containers around it are parsed again, and nothing is sent
    until that document is passed. This works because parsers and transforms yield the same items every time.
    """

    def __init__(self, plugins: Plugins, settings: ParseSettings, request: Request, channel: Channel) -> None:
        self._plugins = plugins
        self._settings = settings
        self._request = request
        self._channel = channel
        self._resume_after = request.resume_after
        self._embedded_count = 0
        # A transform may make any use of metadata.
        self._wanted: Wanted = "everything" if plugins.settings.transforms else request.wanted
        self._turns: MainTurns | SideTurns | None = None

    def run(self, descriptor: int) -> None:
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        content = descriptor if is_file else open(descriptor, "rb", buffering=0)  # noqa: SIM115
        root = self._source(content, self._request.name, self._request.declared_type, ROOT_SPOOL)
        self._budget = Budget(lambda: self._settings.limits.inflation_budget(root.size_so_far))
        self._turns = self._new_turns()
        page_turns.set(self._turns.pages if self._turns else None)
        self._document(root, (), self._context())

    def _new_turns(self) -> MainTurns | SideTurns | None:
        request = self._request
        if request.share_after is None and not request.side:
            return None
        walk = Walk(self._channel, lambda: self._embedded_count, lambda: self._resume_after is not None, self._skip)
        if request.side and request.resume_after:
            return SideTurns(walk, request.resume_after[:-1], of_pages=request.side == "pages")
        return MainTurns(walk, request.share_after or 0)

    def _skip(self, last: EmbeddedPath, embedded: int) -> None:
        self._resume_after = last
        self._embedded_count += embedded

    def _document(self, source: Source, path: EmbeddedPath, context: Context, about: Embedded | None = None) -> None:
        digest, is_replaced = None, False
        with source:
            with self._contained(context):
                if self._request.unpack and about and self._resume_after is None:
                    source.may_spool = not self._plugins.spooling.is_binding
                    self._send_content(source, path)
                if self._request.parse_as and not path:
                    context.media_type = context.media_types.canonical(self._request.parse_as)
                else:
                    self._detect(source, context)
                if self._settings.external_parsers and self._resume_after is None:
                    is_replaced = self._hand_over(source, path, context)
            self._send([EnvelopeEvent(Envelope(context.media_type), embedded_path=path)])
            if not path and self._is_excluded(context):
                message = f"the type {context.media_type} is left out"
                self._send([StatusEvent(Status(StatusCode.SUCCESS, Reason.EXCLUDED_TYPE, message), embedded_path=path)])
                return
            if (drawing := self._request.drawing) and drawing.embedded_path == path:
                self._draw(source, drawing, context)
            elif context.will_parse and not is_replaced and (not drawing or drawing.embedded_path[: len(path)] == path):
                with self._contained(context):
                    self._parse(source, path, context)
                    if context.reason is Reason.NO_PARSER:
                        report_if_unrecognisable(source, context, self._plugins.parser_for)
            if self._turns:
                self._turns.leave(path)
            self._resume_after = None
            with self._contained(context):
                for facts in (context.extra, about and about.metadata, about and about.extra):
                    if facts and not isinstance(facts, _UNUSED[self._wanted]):
                        self._send(_frames(facts, path))
            if self._wanted == "everything" or not path or source.size is None:  # a stream's end may show damage
                with self._contained(context):
                    digest = source.digest()
        self._send([StatusEvent(_status(source, context, digest), embedded_path=path)])

    def _detect(self, source: Source, context: Context) -> None:
        for detector in self._plugins.detectors:
            found = detector(source, context)
            if found and (found := context.media_types.canonical(found)) != context.media_type:
                context.media_type = found
                self._apply_spooling(source, context)
        self._apply_spooling(source, context)

    def _is_excluded(self, context: Context) -> bool:
        included, excluded = self._settings.include_types, self._settings.exclude_types
        matches = context.media_types.matches
        return bool(included and not matches(context.media_type, included)) or matches(context.media_type, excluded)

    def _apply_spooling(self, source: Source, context: Context) -> None:
        if source.is_stream and not source.has_file:
            strategy = self._plugins.spooling
            hints = {"name": source.name, "declared_type": source.declared_type}
            metadata: Extra = {key: [value] for key, value in hints.items() if value}
            wanted = strategy.should_spool(source, metadata | context.extra, context.media_type)
            source.may_spool = wanted or not strategy.is_binding
            if wanted:
                source.spool()

    def _parse(self, source: Source, path: EmbeddedPath, context: Context) -> None:
        if source.size == 0:
            context.report(Reason.EMPTY, "the file has no bytes")
            return
        parser = self._plugins.parser_for(context.media_type)
        if parser is None:
            context.report(Reason.NO_PARSER, f"no parser reads {context.media_type}")
            return
        children, has_blocks, unused = 0, False, _UNUSED[self._wanted]
        items = parser(source, context)
        if transforms := self._plugins.transforms_for(context.settings):
            items = transformed(items, transforms, context)
        if self._turns:
            items = self._turns.through(items, parser, source, path, context)
        for item in items:
            if isinstance(item, Embedded):
                self._child(item, (*path, children))
                children += 1
                has_blocks = True
                if self._budget.exhausted:
                    raise self._budget.exhausted
            elif item and not isinstance(item, unused):
                self._send(_frames(item, path))
                has_blocks = has_blocks or isinstance(item, list | BaseBlock)
        if not has_blocks and not context.media_type.startswith(("image/", "audio/", "video/")):
            context.report(Reason.EMPTY, "the document holds no text")

    def _draw(self, source: Source, drawing: Drawing, context: Context) -> None:
        with self._contained(context):
            from pipes_workers.parsers.pdf.preview import page_picture

            for piece in page_picture(source, context, drawing.page):
                self._send(_frames(piece, drawing.embedded_path))

    def _child(self, item: Embedded, path: EmbeddedPath) -> None:
        limits = self._settings.limits
        self._embedded_count += 1
        if self._embedded_count > limits.embedded_count:
            self._budget.exhausted = LimitError(f"the document embeds more than {limits.embedded_count:,} others")
            raise self._budget.exhausted
        if self._resume_after == path:
            self._resume_after = None
            return
        if self._resume_after is not None and self._resume_after[: len(path)] != path:
            self._channel.progress()
            return
        name = item.name and item.name[:_LONGEST_NAME]
        reference = EmbeddedReference(name, item.inline, **item.location())
        self._send([BlockEvent(reference, embedded_path=path[:-1])])
        context, source = self._context(), None
        context.placement = "preview" if item.is_preview else "inline" if item.inline else "attached"
        with self._contained(context):
            if len(path) > limits.embedded_depth:
                raise LimitError(f"documents nest more than {limits.embedded_depth} deep")
            content = item.content() if callable(item.content) else item.content
            if isinstance(content, bytes):
                context.inflated(len(content))
            source = self._source(
                content if isinstance(content, bytes) else context.metered(content), name, item.declared_type
            )
        if source:
            self._document(source, path, context, item)
        else:
            envelope = EnvelopeEvent(Envelope(context.media_type), embedded_path=path)
            self._send([envelope, StatusEvent(_ending(context), embedded_path=path)])

    def _hand_over(self, source: Source, path: EmbeddedPath, context: Context) -> bool:
        """Give the bytes to the external parsers that want them, and tell whether one takes the place of ours."""
        if not context.will_parse or not source.peek(1) or (not path and self._is_excluded(context)):
            return False
        wanting = [
            (name, parser.mode)
            for name, parser in self._settings.external_parsers.items()
            if context.media_types.matches(context.media_type, parser.types)
        ]
        replacing = [name for name, mode in wanting if mode == "replace"][:1]
        if wanting:
            self._send_content(source, path, (*replacing, *(name for name, mode in wanting if mode == "add")))
        return bool(replacing)

    def _send_content(self, source: Source, path: EmbeddedPath, parsers: tuple[str, ...] = ()) -> None:
        reader = source.open()
        for piece in iter(lambda: reader.read(_CONTENT_PIECE), b""):
            self._send([Content(piece, parsers, embedded_path=path)])
        self._send([Content(b"", parsers, embedded_path=path)])

    def _send(self, frames: list[Frame]) -> None:
        if self._resume_after is None:
            self._channel.send(frames)
        else:
            self._channel.progress()

    def _source(
        self, content: int | bytes | IO[bytes], name: str | None, declared_type: str | None, spool_name: str = "spool-"
    ) -> Source:
        return Source(
            content,
            name=name,
            declared_type=declared_type,
            settings=self._settings.spooling_strategy,
            spool_name=spool_name,
            progress=self._channel.progress,
        )

    def _context(self) -> Context:
        return Context(
            settings=self._settings,
            media_types=self._plugins.media_types,
            budget=self._budget,
            progress=self._channel.progress,
            will_parse=not self._settings.detect_only,
            will_unpack=self._request.unpack,
            wanted=self._wanted,
            ocr_engines=self._plugins.ocr_engines,
            begin_ocr=self._channel.begin_ocr,
        )

    @contextmanager
    def _contained(self, context: Context) -> Iterator[None]:
        """Report an exception as this document's failure. If memory ran out, the worker is unreliable and exits."""
        outer = current_context.set(context)
        try:
            yield
        except SystemExit:
            raise
        except BaseException as error:  # a panic in Rust is not an Exception
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT
            near_cap = peak > (self._plugins.settings.limits.memory or sys.maxsize) * NEAR_MEMORY_CAP
            if is_out_of_memory(error) or (near_cap and reason_for(error) in (Reason.CORRUPT, Reason.INTERNAL_ERROR)):
                os._exit(OUT_OF_MEMORY_EXIT)
            context.report_error(error)
        finally:
            current_context.reset(outer)


def _frames(item: Item, path: EmbeddedPath) -> list[Frame]:
    if isinstance(item, list):
        return [BlockEvent(block, embedded_path=path) for block in item]
    if isinstance(item, Metadata):
        return [MetadataEvent(item, embedded_path=path)]
    if isinstance(item, dict):
        extra = {key: values if isinstance(values, list | tuple) else [values] for key, values in item.items()}
        return [ExtraEvent(extra, embedded_path=path)]
    if isinstance(item, Extension):
        return [ExtensionEvent(item, embedded_path=path)]
    if isinstance(item, BaseBlock):
        return [BlockEvent(item, embedded_path=path)]
    raise TypeError(f"a parser yielded {type(item).__name__}, which is no block, metadata or embedded document")


def _status(source: Source, context: Context, digest: str | None) -> Status:
    if source.error:  # a failed read outranks whatever error it caused in the parser
        context.reason = None
        context.report_error(source.error)
    return _ending(context, source.size if digest else None, digest, source.counters())


def _ending(
    context: Context, size: int | None = None, digest: str | None = None, spool: SpoolCounters | None = None
) -> Status:
    is_loss = context.reason not in HARMLESS_REASONS or (context.reason is Reason.NEEDS_OCR and context.lacks_pages)
    code = StatusCode.FAILED if is_loss else StatusCode.SUCCESS
    message = context.message and one_line(context.message)
    traceback = context.traceback and printable_lines(context.traceback)
    is_locked = context.reason is Reason.ENCRYPTED and not context.is_protected
    if is_locked and context.settings.passwords and not (message or "").startswith(_WRONG_PASSWORD):
        message = f"{_WRONG_PASSWORD}: none of those given opens the file"
    return Status(code, context.reason, message, size, digest, spool, traceback=traceback, needs_password=is_locked)
