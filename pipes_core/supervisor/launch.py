"""Starts a zygote's interpreter. This module imports little, so a command can do that before its own imports."""

import atexit
import os
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

# Nothing else of the caller's environment reaches a worker.
_PASSED_ON = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "TESSDATA_PREFIX")
_ENVIRONMENT = {"LC_ALL": "C.UTF-8", "TZ": "UTC", "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}
_ENVIRONMENT["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime would report to its maker wherever the sandbox is off
_PROGRAM = (
    "import gc, sys; gc.disable(); sys.path += sys.argv[3:];"  # imports make no garbage, and workers turn it on again
    "from pipes_workers.zygote import main; main(int(sys.argv[1]), sys.argv[2] == 'many')"
)


class Launched(NamedTuple):
    process: "subprocess.Popen[bytes]"
    control: socket.socket


_ahead: list[Launched] = []


def launch_ahead(for_many_files: bool) -> None:
    """Start the interpreter that the next Supervisor will take, so that it boots while this process does."""
    _ahead.append(launch(for_many_files))
    atexit.register(discard_unused)


def discard_unused() -> None:
    while _ahead:
        process, control = _ahead.pop()
        control.close()
        process.kill()
        process.communicate()


def socket_pair() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair()
    ours.setblocking(True)  # whatever the program's `socket.setdefaulttimeout` says
    theirs.setblocking(True)
    return ours, theirs


def launch(for_many_files: bool = False) -> Launched:
    with suppress(IndexError):
        return _ahead.pop()
    specs = filter(None, map(find_spec, ("pipes_core", "pipes_workers")))
    ours = [os.path.dirname(folder) for spec in specs for folder in spec.submodule_search_locations or ()]
    control, theirs = socket_pair()
    with theirs:
        process = subprocess.Popen(
            [
                sys.executable,
                "-I",
                "-S",
                "-X",
                "utf8",
                "-c",
                _PROGRAM,
                str(theirs.fileno()),
                "many" if for_many_files else "any",
                *installation_folders(),
                *ours,
            ],
            env=_ENVIRONMENT | {name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            start_new_session=True,  # Ctrl-C is for the caller to handle
        )
    return Launched(process, control)


def installation_folders() -> list[str]:
    """Those on the import path that hold installed distributions. A checkout or a script's folder is not one."""
    folders = []
    for entry in filter(os.path.isabs, sys.path):
        with suppress(OSError):
            if entry.endswith("-packages") or any(name.endswith(".dist-info") for name in os.listdir(entry)):
                folders.append(entry)
    return folders
