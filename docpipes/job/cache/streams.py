"""Gives a lane one file's events: replayed if its parse was kept, and otherwise parsed and recorded.

What is recorded is the worker's own bytes. That costs a quick file only a copy, and they pass the same checks again.
"""

from contextlib import suppress
from dataclasses import replace
from tempfile import SpooledTemporaryFile

from docpipes.delivery.outcome import Code, Outcome
from docpipes.job.cache.keys import naming_key, needs_whole_name, settings_key
from docpipes.job.cache.languages import with_languages, without_languages
from docpipes.job.cache.store import Entry, Store, compressed
from docpipes.job.fetchers import content_hash
from docpipes.job.ocr_changes import can_read_scans
from docpipes.job.plan import Work
from pipes_core.errors import describe
from pipes_core.model.events import DocumentEvent
from pipes_core.model.frames import FrameDecoder
from pipes_core.model.status import Reason, Status
from pipes_core.model.views.omitting import without_roles
from pipes_core.settings import MIB, ParseSettings
from pipes_core.supervisor.frame_checker import FrameChecker
from pipes_core.supervisor.input import Input
from pipes_core.supervisor.parse import Batches, ParseOptions, WorkerCrashedError
from pipes_core.supervisor.streams import EventStream
from pipes_core.supervisor.supervisor import Supervisor
from pipes_core.supervisor.transport import Transport

SLOW_SECONDS = 1.0

# These follow from the content and the settings. With any other, a second try may end better.
_LASTING = frozenset(
    {None, Reason.EMPTY, Reason.NO_PARSER, Reason.EMBEDDED, Reason.CORRUPT, Reason.TRUNCATED, Reason.UNSUPPORTED}
    | {Reason.ENCRYPTED}
)
_PIECE = MIB // 4


class ParseOnce:
    """The streamer of one piece of work. Call `settle` with its outcome."""

    def __init__(self, store: Store, supervisor: Supervisor, stand_ins: list[ParseSettings], work: Work, source: Input):
        self._store, self._supervisor, self._source = store, supervisor, source
        self._settings, self._stand_ins = stand_ins[0], stand_ins
        self._size = work.task.size if source.is_repeatable and store.cap else None
        self._may_replay = not work.is_retry
        self._is_unpacked = self._is_replayed = self._has_ocr = False
        self._sha256: str | None = None
        self._recording: _Recording | None = None

    def stream(self, source: Input, /, *, options: ParseOptions) -> EventStream:
        if self._size is None:
            return self._supervisor.stream(source, options=options)
        self._is_unpacked = options.unpack is not None
        # Only a first try can start over, as it must if the entry turns out to be damaged.
        replay = self._find(self._size, options) if options.raise_on_crash and self._may_replay else None
        self._is_replayed = replay is not None
        if replay:
            return EventStream(replay, self._settings.omit)

        def on_ocr() -> None:
            self._has_ocr = True
            if options.on_ocr:
                options.on_ocr()

        self._recording = _Recording(self._store.cap)
        return self._supervisor.stream(source, options=replace(options, on_frames=self._recording.write, on_ocr=on_ocr))

    def settle(self, outcome: Outcome) -> bool:
        """Keep the parse if it was slow or used OCR. Tells whether a kept one was used."""
        frames = self._recording and self._recording.file
        is_costly = self._has_ocr or outcome.seconds >= SLOW_SECONDS
        if frames and is_costly and self._size is not None and self._is_lasting(outcome):
            # A worker's word is not enough, or one document could put its text in the place of another's.
            sha256 = self._sha256 if self._sha256 == outcome.sha256 else content_hash(self._source)
            if sha256 and (sha256, self._size) == (outcome.sha256, outcome.size):
                settings = settings_key(self._settings, sha256, outcome.code is Code.SUCCESS)
                by_name = needs_whole_name(self._settings, outcome.content_type or "")
                naming = naming_key(self._source, self._is_unpacked, by_name)
                frames.seek(0)
                self._store.add(self._size, sha256, settings, naming, outcome.seconds, frames)
        if frames:
            frames.close()
        return self._is_replayed

    def _is_lasting(self, outcome: Outcome) -> bool:
        reasons = {outcome.reason, *(outcome.embedded_reasons or ())}
        if Reason.NEEDS_OCR in reasons and not can_read_scans(self._settings):
            reasons.discard(Reason.NEEDS_OCR)
        return outcome.is_staged and reasons <= _LASTING

    def _find(self, size: int, options: ParseOptions) -> "_Replay | None":
        if not self._store.has_size(size):
            return None
        self._sha256 = sha256 = content_hash(self._source)
        if not sha256 or not (same := [e for e in self._store.entries(size) if e.sha256 == sha256 and e.is_whole]):
            return None
        namings = {naming_key(self._source, self._is_unpacked, by_name) for by_name in (True, False)}
        for then in self._stand_ins:
            keys = {settings_key(then, sha256, is_success) for is_success in (True, False)}
            if entry := next((entry for entry in same if entry.settings in keys and entry.naming in namings), None):
                return _Replay(self._store, entry, self._source, then, self._settings, options)
        return None


class _Recording:
    """It gives up past the cap, or when the disk is full."""

    def __init__(self, cap: int) -> None:
        self.file: SpooledTemporaryFile[bytes] | None = None
        self._left = cap

    def write(self, data: bytes) -> None:
        self._left -= len(data)
        if self._left >= 0:
            self.file = self.file or SpooledTemporaryFile(4 * MIB)  # noqa: SIM115
            try:
                self.file.write(data)
                self.file.flush()
            except OSError:
                self._left = -1
        if self._left < 0 and (file := self.file):
            self.file = None
            with suppress(OSError):
                file.close()

    def __del__(self) -> None:
        """A parse that is dropped or tried again is never settled."""
        if self.file:
            self.file.close()


class _KnownSize(Transport):
    """An input that is never opened. The checker takes its names, and its size for the budgets."""

    def __init__(self, source: Input, size: int) -> None:
        super().__init__(source, 0)
        self._file_size = size


class _Replay:
    """Stands in for a parse. A damaged entry is removed and counts as a crash, after which the file is parsed."""

    seconds = 0.0
    lost_workers = 0

    def __init__(
        self, store: Store, entry: Entry, source: Input, then: ParseSettings, now: ParseSettings, options: ParseOptions
    ) -> None:
        self._store, self._entry = store, entry
        self._had_languages, self._needs_languages = then.detect_language, now.detect_language
        self._decoder = FrameDecoder(now.limits.frame)
        self._checker = FrameChecker(_KnownSize(source, entry.size), now.limits, unpack=options.unpack)

    @property
    def root_status(self) -> Status | None:
        return self._checker.validator.root_status

    def batches(self) -> Batches:
        if self._had_languages == self._needs_languages:
            return self._read()
        changed = (with_languages if self._needs_languages else without_languages)(self._read())
        return without_roles(changed, ())  # which numbers the events again

    def cancel(self) -> None:
        """It waits for nothing."""

    def _read(self) -> Batches:
        try:
            with compressed(self._entry.path, "r") as file:
                while data := file.read(_PIECE):
                    events: list[DocumentEvent] = []
                    if stop := self._checker.accept(self._decoder.feed(data), len(data), events):
                        raise ValueError(stop.status.message)
                    if self._checker.validator.finished and (file.read(1) or self._decoder.mid_frame):
                        raise ValueError("bytes follow the status")  # reading on also verifies the checksum
                    if events:
                        yield events
            if not self._checker.validator.finished:
                raise EOFError("it has no status")
        except Exception as error:  # the decompressor raises its own kind
            self._store.remove([self._entry])
            raise WorkerCrashedError(f"a kept parse is damaged: {describe(error)}") from error
