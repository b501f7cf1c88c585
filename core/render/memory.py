"""Suiting the allocator to rendering. It holds for the whole process, so only a command asks."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's names for them


def suit_allocator() -> None:
    """Keep freed planes for reuse, and hand x264's larger frames straight back.

    Left alone, glibc faults planes in again and again, which doubles some transitions' time, and
    strands the frames of finished encoders, which adds a fifth to the memory.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 2_200_000)  # just above a plane of 1080p
        libc.mallopt(_TRIM_THRESHOLD, 40_000_000)
