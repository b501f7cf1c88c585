"""Using every core. FFmpeg, OpenCV and ONNX Runtime release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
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


def in_parts(progress: Progress | None, sizes: Sequence[int]) -> list[Progress]:
    """One for each part of some work, which together tell `progress` of the whole."""

    def part(before: int, size: int) -> Progress:
        def tell(done: int, total: int) -> None:
            if progress:
                progress(before + (size * done // total if total else size), sum(sizes))

        return tell

    return [part(sum(sizes[:number]), size) for number, size in enumerate(sizes)]


def ahead(
    function: Callable[[T], R], items: Iterable[T], depth: int = 4
) -> Generator[R, None, None]:
    """Like `map`, in order on one other thread, which stays a few items ahead."""
    with ThreadPoolExecutor(1) as pool:
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > depth:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
