"""Gives a fresh worker's first megabytes of heap in huge pages. One such fault takes the place of 512 small ones."""

import ctypes
import mmap
import platform

from pipes_core.settings import KIB, MIB

_HUGE_PAGE = 2 * MIB
_RESERVED = 4 * _HUGE_PAGE
_SMALLEST_GAP = 4 * KIB
_INHERITED = 256 * KIB  # the block begins in the zygote's own mapping, and no huge page can span two
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # malloc.h

_IS_POSSIBLE = platform.libc_ver()[0] == "glibc" and hasattr(mmap, "MADV_HUGEPAGE")
_libc = ctypes.CDLL(None)
_libc.malloc.restype = _libc.sbrk.restype = ctypes.c_size_t


def prepare_heap() -> None:
    """For the zygote. It fills its heap's gaps, since a worker that used one would first have to copy the page."""
    if _IS_POSSIBLE:
        # A worker that lives long gets to such values by itself.
        _libc.mallopt(_M_MMAP_THRESHOLD, 2 * _RESERVED)
        _libc.mallopt(_M_TRIM_THRESHOLD, 4 * _RESERVED)
        end = _libc.sbrk(0)
        while 0 < _libc.malloc(_SMALLEST_GAP) < end and _libc.sbrk(0) == end:
            pass


def use_huge_pages() -> None:
    """For a new worker. The block is freed untouched, and so becomes the room at the heap's end."""
    if _IS_POSSIBLE and (start := _libc.malloc(_HUGE_PAGE + _RESERVED)):
        boundary = (start + _INHERITED + _HUGE_PAGE) & -_HUGE_PAGE
        _libc.madvise(ctypes.c_void_p(boundary), ctypes.c_size_t(_RESERVED), mmap.MADV_HUGEPAGE)
        _libc.realloc(ctypes.c_void_p(start), ctypes.c_size_t(boundary - start))
