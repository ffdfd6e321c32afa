"""The layers of the sandbox: which of them work on this system, and how a worker enters them."""

import mmap
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress

import msgspec

from pipes_core.errors import BootError, describe
from pipes_core.supervisor.messages import MEMORY_RLIMIT, Boot
from pipes_workers.sandbox import kernel, landlock, seccomp

_SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/dev/urandom"),
    *("/usr/share/fonts", "/usr/local/share/fonts", "/usr/share/X11/fonts", "/usr/share/zoneinfo"),
    *("/usr/share/tesseract-ocr", "/usr/share/tessdata", "/usr/share/tesseract", "/etc/mime.types"),
)
_OPEN_FILES = 1024


class Sandbox:
    """Created in the zygote, which finds out in a throwaway fork which layers work here."""

    def __init__(self, boot: Boot) -> None:
        settings = boot.settings
        self._scratch = boot.scratch
        self._memory = settings.limits.memory or resource.RLIM_INFINITY
        self._code = [path for path in (*_interpreter_paths(), *boot.readable_paths) if os.path.exists(path)]
        ocr_data = filter(None, (settings.ocr_options.data, os.environ.get("TESSDATA_PREFIX")))
        self._readable = [path for path in (*self._code, *_SYSTEM_PATHS, *ocr_data) if os.path.exists(path)]
        # In this order: no-new-privileges lets the last two be set up, and seccomp forbids setting up anything.
        self._steps: dict[str, Callable[[], None]] = {
            "rlimits": self._limit_resources,
            MEMORY_RLIMIT: self._check_memory_rlimit,
            "no-new-privileges": kernel.forbid_new_privileges,
            "capabilities": lambda: kernel.drop_capabilities(self._code),
            "landlock": lambda: landlock.restrict(self._readable, (tempfile.gettempdir(), os.devnull)),
            "seccomp": seccomp.install,
        }
        self.layers: dict[str, str | None] = dict.fromkeys(self._steps)
        if settings.sandbox == "off" or sys.platform != "linux":
            why = "`sandbox` is off" if settings.sandbox == "off" else "it needs Linux"
            self.layers = dict.fromkeys(self._steps, why) | {"rlimits": None, MEMORY_RLIMIT: None}
        self.layers |= self._probe()
        if settings.sandbox == "required" and (missing := [f"{k} ({v})" for k, v in self.layers.items() if v]):
            raise BootError(f"`sandbox: required`, but this system lacks {', '.join(missing)}")

    def enter(self, zygote: int) -> None:
        """Called in a new worker. A layer that passed the probe and fails now ends the worker."""
        if sys.platform == "linux":
            kernel.die_with_parent()
            with suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
                score.write(b"1000")  # when the machine runs short, the kernel should take a worker
        if os.getppid() != zygote:
            os._exit(0)
        folder = os.path.join(self._scratch, str(os.getpid()))
        os.mkdir(folder, 0o700)
        os.chdir(folder)
        tempfile.tempdir = os.environ["TMPDIR"] = folder
        for name, step in self._steps.items():
            if self.layers[name] is None and name != MEMORY_RLIMIT:  # that step only checks what `rlimits` did
                step()

    def _probe(self) -> dict[str, str]:
        with suppress(OSError):
            seccomp.shared_rules()  # once, for all forks
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            try:
                tempfile.tempdir = self._scratch
                for name, step in self._steps.items():
                    if self.layers[name] is None:
                        os.write(writing, msgspec.json.encode({name: _failure(step)}) + b"\n")
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading, "rb") as report:
            tried = {name: why for line in report for name, why in msgspec.json.decode(line).items()}
        os.waitpid(pid, 0)
        untried = {name: "trying it ended the process" for name, why in self.layers.items() if not why}
        return untried | tried

    def _limit_resources(self) -> None:
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: _OPEN_FILES}
        if sys.platform == "linux":  # elsewhere RLIMIT_DATA misses mmap, and the supervisor's watch must do
            limits[resource.RLIMIT_DATA] = self._memory
        for kind, wanted in limits.items():
            _, ceiling = resource.getrlimit(kind)
            limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
            resource.setrlimit(kind, (limit, limit))

    def _check_memory_rlimit(self) -> None:
        """gVisor accepts RLIMIT_DATA, but applies it to `brk` alone. An untouched map takes no memory."""
        try:
            mmap.mmap(-1, self._memory + mmap.PAGESIZE, mmap.MAP_PRIVATE).close()
        except OSError:
            return
        raise OSError(0, "this kernel lets a process map memory past RLIMIT_DATA")


def _failure(step: Callable[[], None]) -> str | None:
    try:
        step()
    except OSError as error:
        return describe(error)
    return None


def _interpreter_paths() -> list[str]:
    """The standard library, and the shared libraries that its modules and our dependencies load."""
    search_path = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    library_folders = [path for path in search_path if os.path.basename(path.rstrip("/")).startswith("lib")]
    return [os.path.dirname(os.__file__), os.path.join(sys.base_exec_prefix, sys.platlibdir), *library_folders]
