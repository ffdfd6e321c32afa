"""The process that workers are forked from. It has one thread, and holds no document and no secret."""

import gc
import os
import select
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import NoReturn, cast

from pipes_core.errors import describe
from pipes_core.supervisor.messages import MAXRSS_UNIT, Boot, Booted, Fork, Reap, Reaped, Receiver, send
from pipes_workers.plugins import Plugins
from pipes_workers.sandbox import Sandbox
from pipes_workers.worker import serve

_COMMON_PARSERS = ("pdf", "docx", "pptx", "sheets.xlsx", "sheets.xls", "doc", "ppt", "html", "mail.eml")


def main(control_descriptor: int, for_many_files: bool) -> NoReturn:
    # A service manager signals every process at once. We must outlive that, for the documents in flight.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    control = socket.socket(fileno=control_descriptor)
    with suppress(EOFError, ConnectionError), ExitStack() as stack:
        if for_many_files:
            _import_parsers_while_waiting(control)
        boot, _ = Receiver(Boot).receive(control)
        stack.callback(shutil.rmtree, boot.scratch, ignore_errors=True)
        try:
            zygote = Zygote(control, boot)
        except Exception as error:
            send(control, Booted(error=describe(error)))
        else:
            zygote.run()
    os._exit(0)


def _import_parsers_while_waiting(control: socket.socket) -> None:
    """A command takes longer to read its settings than we take to start."""
    for name in _COMMON_PARSERS:
        if select.select([control], [], [], 0)[0]:
            return
        with suppress(Exception):  # a document that needs this parser will say so
            import_module(f"pipes_workers.parsers.{name}")


class Zygote:
    def __init__(self, control: socket.socket, boot: Boot) -> None:
        sys.path += [path for path in boot.import_paths if path not in sys.path]
        self._control = control
        self._boot = boot
        self._plugins = Plugins(boot)
        self._sandbox = Sandbox(boot)
        self._workers: set[int] = set()
        self._forks = 0
        self._isolates = boot.settings.isolation == "per-document"
        self._after_fork: Callable[[], None] = lambda: None

    def run(self) -> None:
        """Serve until the supervisor closes its end, or dies."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # nobody reads our stderr once we have booted
        orders = Receiver(cast("type[Fork | Reap]", Fork | Reap))
        try:
            send(self._control, Booted(layers=self._sandbox.layers))
            while True:
                order, descriptors = orders.receive(self._control)
                send(self._control, self._reap(order.pid) if isinstance(order, Reap) else self._fork(descriptors))
        finally:
            for pid in self._workers:
                os.kill(pid, signal.SIGKILL)
            for pid in list(self._workers):
                self._reap(pid)

    def _fork(self, descriptors: list[int]) -> int:
        # The first workers import only what they meet, so a short job starts fast. Further ones share every import.
        self._forks += 1
        if self._forks == (2 if self._isolates else 3):
            self._load_everything()
        gc.freeze()
        zygote = os.getpid()
        if not (pid := os.fork()):
            self._become_worker(zygote, *descriptors)
        self._workers.add(pid)
        for descriptor in descriptors:
            os.close(descriptor)
        return pid

    def _load_everything(self) -> None:
        self._plugins.load_everything()
        if self._isolates:  # only then are there enough forks to repay this
            from pipes_workers.warm_up import heap, warm_up

            warm_up(self._boot)
            self._after_fork = heap.use_huge_pages

    def _become_worker(self, zygote: int, control: int, frames: int, stderr: int) -> NoReturn:
        exit_code = 1
        try:
            self._control.close()
            os.dup2(stderr, 1)
            os.dup2(stderr, 2)
            os.close(stderr)
            self._after_fork()
            self._sandbox.enter(zygote)
            serve(socket.socket(fileno=control), frames, self._plugins)
            exit_code = 0
        except SystemExit as request:
            exit_code = request.code if isinstance(request.code, int) else 1
        except BaseException as error:
            sys.excepthook(type(error), error, error.__traceback__)
        finally:
            os._exit(exit_code)

    def _reap(self, pid: int) -> Reaped:
        # Stopping it first tells our own SIGKILL from another's: a process that is already ending does not stop.
        os.kill(pid, signal.SIGSTOP)
        _, status, usage = os.wait4(pid, os.WUNTRACED)
        if was_running := os.WIFSTOPPED(status):
            os.kill(pid, signal.SIGKILL)
            _, status, usage = os.wait4(pid, 0)
        self._workers.remove(pid)
        try:
            os.rmdir(folder := f"{self._boot.scratch}/{pid}")  # most are empty, and this is much quicker
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
        return Reaped(os.waitstatus_to_exitcode(status), usage.ru_maxrss * MAXRSS_UNIT, was_running)
