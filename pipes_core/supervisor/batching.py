"""Reads many streams on a few threads, and parses small documents in batches.

Waking two processes costs more than a tiny parse, so a batch goes to one worker in one message. The rules:

1. A thread's batch doubles while its documents are small and quick, and halves when they are not.
2. Only a document that its worker ends properly and soon counts. A crash, a violation, a delay or OCR ends the batch.
3. A stream that the batch did not finish is as good as new, and parses when it is read. So `Parse` alone keeps the
   time limits, restarts workers and tells which document was at fault.
4. That wastes work, and larger documents are more often slow. So the size that counts as small falls each time.
"""

import os
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

from pipes_core.model.events import DocumentEvent, StatusEvent
from pipes_core.model.frames import Frame, FrameDecoder
from pipes_core.model.status import Reason
from pipes_core.settings import KIB, MIB
from pipes_core.supervisor.input import Input, file_path
from pipes_core.supervisor.parse import Parse
from pipes_core.supervisor.pool import WorkerPool
from pipes_core.supervisor.streams import EventStream
from pipes_core.supervisor.transport import FetchError
from pipes_core.supervisor.worker import Worker

BATCH_BYTES = 2 * MIB
"""Only smaller documents are batched, and a batch is full once its documents add up to this."""
ALWAYS_SMALL = 256 * KIB
_QUICK_SECONDS = 0.05
_LONGEST_SECONDS = 0.5
_MOST_HELD = 8 * MIB


class BatchItem(NamedTuple):
    stream: EventStream
    read: Callable[[], object]
    """Reads the stream. It must not raise, nor wait for a worker if the stream `is_parsed`."""
    size: int | None
    """None keeps it out of batches, as for a remote object: a batch's inputs are opened one after another."""


TakeItems = Callable[[int], list[BatchItem] | None]
"""Waits for up to so many items, and gives None when there will be no more. It must not raise."""


class Batcher:
    """The documents of a batch come from one `take`, and have the same settings and the same WorkerGroup."""

    def __init__(self, pool: WorkerPool, largest: int, threads: int) -> None:
        self._pool = pool
        self._largest = largest
        self._threads = threads
        self._small_below = BATCH_BYTES
        self._spare_threads = threading.Semaphore(threads)
        # Threads that all make short system calls spend most of their time passing the interpreter around.
        self._one_at_a_time = threading.Lock()

    def run(self, take: TakeItems) -> None:
        for thread in [_started(self._read_all, take) for _ in range(self._threads)]:
            thread.join()

    def _read_all(self, take: TakeItems) -> None:
        most = 1
        while (items := take(most)) is not None:
            started = time.monotonic()
            small = {parse: item.size or 0 for item in items if (parse := _if_small(item, self._small_below))}
            if len(small) > 1:
                first = next(iter(small))
                alike = [parse for parse in small if parse.group is first.group and parse.settings == first.settings]
                with suppress(Exception):  # a stream that parses by itself meets the same error, and can raise it
                    self._parse_together(alike)
                if size := next((small[parse] for parse in alike if parse.batched_events is None), 0):
                    self._small_below = min(self._small_below, max(size // 2, ALWAYS_SMALL))
            self._read(items)
            is_quick = len(small) == len(items) and time.monotonic() - started < _QUICK_SECONDS
            most = max(1, min(2 * len(items), self._largest) if is_quick else len(items) // 2)

    def _read(self, items: list[BatchItem]) -> None:
        unparsed = [item for item in items if not item.stream.is_parsed]
        if parsed := [item for item in items if item.stream.is_parsed]:
            with self._one_at_a_time:
                for item in parsed:
                    item.read()
        # Any of the others may be slow, so each gets a thread; but few at a time, since each holds descriptors.
        threads = []
        for item in unparsed[:-1]:
            self._spare_threads.acquire()
            threads.append(_started(self._read_on_spare_thread, item))
        if unparsed:
            unparsed[-1].read()
        for thread in threads:
            thread.join()

    def _read_on_spare_thread(self, item: BatchItem) -> None:
        try:
            item.read()
        finally:
            self._spare_threads.release()

    def _parse_together(self, parses: list[Parse]) -> None:
        lease = threading.Lock()
        try:
            with lease:
                worker = self._pool.lend(lease, group=parses[0].group)
                with self._one_at_a_time:
                    if sent := {parse: file for parse in parses if (file := _descriptor(parse)) is not None}:
                        worker.start([parse.request(in_batch=True) for parse in sent], [*sent.values()], live=False)
                started = time.monotonic()
                finished = list(_receive(worker, [*sent])) if sent else []
                seconds = time.monotonic() - started
                if len(finished) == len(sent) and not worker.is_worn(seconds):
                    self._pool.give_back(worker)
            for parse, events in zip(sent, finished, strict=False):
                if not _has_changed(events[-1]):
                    parse.batched_events, parse.seconds = events, seconds / len(finished)
        finally:
            self._pool.reclaim(lease)
            with self._one_at_a_time:
                for parse in parses:
                    parse.leave_batch()


class BatchQueue(SimpleQueue[BatchItem | None]):
    """For a caller that has its documents one at a time. Put None after the last."""

    def take(self, most: int) -> list[BatchItem] | None:
        items: list[BatchItem] = []
        room = BATCH_BYTES
        with suppress(Empty):
            while len(items) < most and room > 0:
                if (item := self.get(block=not items)) is None:
                    self.put(None)  # for the other threads
                    break
                items.append(item)
                room -= BATCH_BYTES if item.size is None else item.size
        return items or None

    def wait_for_batch(self, stream: EventStream, source: Input, on_waiting: Callable[[], object]) -> None:
        """For a caller that reads the stream itself, once a batch has parsed it or has left it to parse alone."""
        may_read, closed = threading.Event(), threading.Event()

        def hand_back() -> None:
            may_read.set()
            if not stream.is_parsed:
                closed.wait(_QUICK_SECONDS)  # to learn whether it was quick

        if _if_small(item := BatchItem(stream, hand_back, local_size(source)), BATCH_BYTES):
            stream.on_close = closed.set
            self.put(item)
            on_waiting()
            may_read.wait()


def local_size(source: Input) -> int | None:
    """The size of bytes or of a regular local file."""
    if isinstance(source.content, bytes):
        return len(source.content)
    with suppress(OSError, ValueError):
        if source.uri and source.uri.startswith("file:///"):
            found = os.stat(file_path(source.uri))
            return found.st_size if stat.S_ISREG(found.st_mode) else None
    return None


def _started(function: Callable[..., None], argument: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=(argument,), name="docpipes-reader", daemon=True)
    thread.start()
    return thread


def _if_small(item: BatchItem, below: int) -> Parse | None:
    parse = item.stream.parse
    is_small = item.size is not None and item.size < below
    return parse if is_small and isinstance(parse, Parse) and parse.can_be_batched else None


def _descriptor(parse: Parse) -> int | None:
    try:
        return parse.transport.prepare()
    except FetchError:
        return None


def _has_changed(last: DocumentEvent) -> bool:
    """Such a file is left to parse by itself: its reader may try again, and must not do so under our lock."""
    return type(last) is StatusEvent and last.status.reason is Reason.FETCH_ERROR


def _receive(worker: Worker, parses: list[Parse]) -> Iterator[list[DocumentEvent]]:
    """Each document's events, up to the first that fails or is late."""
    limits = parses[0].settings.limits
    deadline = time.monotonic() + min(_LONGEST_SECONDS, limits.timeout, limits.progress_timeout)
    # Bytes are counted for the whole batch, which must therefore fit in the budget of any one document.
    decoder, room = FrameDecoder(limits.frame), min(_MOST_HELD, limits.inflated, limits.document)
    frames: Iterator[Frame] = iter(())
    for parse in parses:
        events: list[DocumentEvent] = []
        is_last = parse is parses[-1]  # then the checker must see whatever follows its status
        while not (stop := parse.checker.accept(frames if is_last else _one_document(frames), 0, events)):
            if parse.checker.validator.finished:
                break
            if parse.checker.ocr_pages:
                return
            if room < 0 or (left := deadline - time.monotonic()) < 0 or (data := worker.receive(left)) == b"":
                return
            frames, room = decoder.feed(data or b""), room - len(data or b"")
        if stop or parse.checker.ocr_pages or (is_last and decoder.mid_frame):
            return
        yield events


def _one_document(frames: Iterator[Frame]) -> Iterator[Frame]:
    for frame in frames:
        yield frame
        if type(frame) is StatusEvent and not frame.embedded_path:
            return
