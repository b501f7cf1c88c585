"""Thread pools and progress reporting. FFmpeg, OpenCV and ONNX Runtime release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import cv2

# Called often with (done, total). It may raise an exception to cancel the work.
Progress = Callable[[int, int], None]

MAX_WORKERS = 4  # each holds decoded frames, so more would cost more memory than they save time


def cores() -> int:
    """Return how many cores this process may use. OpenCV's count respects container quotas."""
    return max(1, min(cv2.getNumberOfCPUs(), os.cpu_count() or 1))


def thread_map[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map over items in a thread pool, in order. An error or interrupt cancels the rest."""
    pool = ThreadPoolExecutor(min(cores(), MAX_WORKERS))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def split_progress(progress: Progress | None, sizes: Sequence[int]) -> list[Progress]:
    """Split a progress callback into one for each subtask, weighted by `sizes`."""

    def part(before: int, size: int) -> Progress:
        def report(done: int, total: int) -> None:
            if progress:
                progress(before + (size * done // total if total else size), sum(sizes))

        return report

    return [part(sum(sizes[:number]), size) for number, size in enumerate(sizes)]


def prefetch[T, R](
    function: Callable[[T], R], items: Iterable[T], depth: int = 4
) -> Generator[R, None, None]:
    """Map over items in order on one background thread, prefetching `depth` results."""
    with ThreadPoolExecutor(1) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
