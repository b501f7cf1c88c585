"""Renders that run in the background, where they can be watched and stopped."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from core.common.errors import Error
from core.common.parallel import Progress
from demo.limits import Refusal

Work = Callable[[Progress], tuple[Path, ...]]


class Job:
    """`key` says what it makes, so that the same thing is not started twice."""

    def __init__(self, key: object, work: Work, pool: ThreadPoolExecutor) -> None:
        self.key = key
        self.share: float | None = None  # of the work that is done; None while it waits its turn
        self.files: tuple[Path, ...] = ()
        self.error: Error | None = None
        self.cancelled = False
        self.future: Future[None] = pool.submit(self._run, work)

    @property
    def running(self) -> bool:
        return not self.cancelled and not self.future.done()

    def discard(self) -> None:
        """Stop it, and delete its files once it has stopped."""
        self.cancelled = True
        self.future.cancel()
        self.future.add_done_callback(lambda _: self._delete())

    def _delete(self) -> None:
        files, self.files = self.files, ()
        for path in files:
            with suppress(OSError):
                path.unlink()

    def _run(self, work: Work) -> None:
        self.share = 0.0
        try:
            self.files = work(self._progress)
        except CancelledError:
            pass
        except Error as error:
            self.error = error
        except Exception:
            logging.getLogger(__name__).exception("A render failed")
            self.error = Error("the render failed; the cause is in the server's log")

    def _progress(self, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.share = done / total if total else 1.0


class JobQueue:
    """A queue of jobs. Those of a `nicer` lane give way to the ones that people wait for."""

    def __init__(self, workers: int, limit: float, nicer: int = 0) -> None:
        self._pool = ThreadPoolExecutor(workers, initializer=_give_way, initargs=(nicer,))
        self._limit = limit
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    def start(self, key: object, work: Work) -> Job:
        with self._lock:
            self._jobs = [job for job in self._jobs if job.running]
            if len(self._jobs) >= self._limit:
                raise Refusal("the demo's queue is full; try again in a minute")
            self._jobs.append(Job(key, work, self._pool))
            return self._jobs[-1]

    def close(self) -> None:
        for job in self._jobs:
            job.discard()
        self._pool.shutdown()


def _give_way(nicer: int) -> None:
    if sys.platform == "linux":  # only there is it a matter of one thread and those that it starts
        with suppress(OSError):
            os.nice(nicer)
