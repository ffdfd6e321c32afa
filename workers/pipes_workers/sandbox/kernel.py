"""The few kernel calls that Python does not offer."""

import ctypes
import os
import signal
import struct
from functools import cache

from pipes_workers.sandbox.syscalls import ARCHITECTURES, NUMBERS

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_READ_SEARCH = 2

_libc = ctypes.CDLL(None, use_errno=True)
_CAPABILITY_HEADER = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))


@cache
def architecture() -> tuple[int, int]:
    machine = os.uname().machine
    if machine not in ARCHITECTURES or struct.calcsize("P") != 8:
        raise OSError(0, f"there is no system call table for {machine}")
    return ARCHITECTURES[machine]


def number(name: str) -> int | None:
    return NUMBERS[name][architecture()[0]]


def syscall(call: int | None, *arguments: int | bytes | None) -> int:
    return _checked(_libc.syscall(*[ctypes.c_long(a) if isinstance(a, int) else a for a in (call, *arguments)]))


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def forbid_new_privileges() -> None:
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)


def drop_capabilities(needed_paths: list[str]) -> None:
    """Drop all. Root keeps only the right to read past file modes, and only if it needs it for these existing paths."""
    if os.geteuid() == 0:
        kept = 1 << _CAP_DAC_READ_SEARCH
        if _set_capabilities(0, kept) and not all(os.access(p, os.R_OK, effective_ids=True) for p in needed_paths):
            _set_capabilities(kept, kept)
            return
    if not _set_capabilities(0, 0):
        _checked(-1)


def _set_capabilities(effective: int, permitted: int) -> bool:
    return bool(_libc.capset(_CAPABILITY_HEADER, struct.pack("6I", effective, permitted, 0, 0, 0, 0)) == 0)


def _prctl(option: int, value: int) -> None:
    _checked(_libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
