"""Keeping a CPU run's memory both quick to reuse and bounded."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_process() -> None:
    """Set this whole process up for speed on a CPU, as the command line does for its own.

    The library never calls this for its host. Call it before the first model runs.
    """
    # oneDNN keeps a kernel for each shape, and by default goes on growing to 1,024 of them.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "128")
    if _GLIBC:  # or it hands back, after every step, pages that the next must fault in again
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**25)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**30)


def release_freed_memory() -> None:
    """Hand those pages back between phases, or one phase's gaps add to the next one's peak."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
