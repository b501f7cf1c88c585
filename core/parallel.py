"""Using every core. FFmpeg, OpenCV and torch release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

T = TypeVar("T")
R = TypeVar("R")

# Told often of the work done and the work in all. It may raise to stop the work.
Progress = Callable[[int, int], None]

MAX_WORKERS = 4  # each holds decoded frames, so more would cost more memory than they save time


def cores() -> int:
    """How many this process may use. OpenCV's count heeds a container's CPU quota."""
    return max(1, min(cv2.getNumberOfCPUs(), os.cpu_count() or 1))


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`. After an error or an interruption, no further item is started."""
    pool = ThreadPoolExecutor(min(cores(), MAX_WORKERS))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
