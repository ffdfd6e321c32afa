"""What a parser calls to have a picture read."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PIL import Image

from pipes_core.ocr import Raster
from pipes_core.parsing import Context
from pipes_workers.ocr.engines import loaded_engines
from pipes_workers.ocr.recognition import Scan, recognise
from pipes_workers.shared.pages import slow_result

__all__ = ["Scan", "read_raster"]

_LONGEST_READ_SECONDS = 600
_HEARTBEAT_SECONDS = 0.1


def read_raster(raster: Raster, context: Context) -> Scan:
    """Call `context.begin_ocr` first. Raises OcrUnavailableError."""
    return slow_result(lambda: _read(raster, context), raster.pixels, b"%d" % raster.width)


def _read(raster: Raster, context: Context) -> Scan:
    picture = Image.frombytes("L", (raster.width, raster.height), raster.pixels)
    with _heartbeat(context.progress):
        return recognise(picture, loaded_engines(context))


@contextmanager
def _heartbeat(progress: Callable[[], None]) -> Iterator[None]:
    """An engine reports no progress, so a thread does it instead, until the engine is taken to hang."""
    done = threading.Event()
    deadline = time.monotonic() + _LONGEST_READ_SECONDS

    def beat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS) and time.monotonic() < deadline:
            progress()

    thread = threading.Thread(target=beat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
