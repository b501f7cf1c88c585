"""Background jobs, such as renders, which report progress and can be cancelled."""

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
    """A background job. `key` identifies its result, so that it is not started twice."""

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
        """Cancel the job, and delete its files once it has stopped."""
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
    """A bounded queue of jobs. A higher `niceness` gives its threads a lower CPU priority."""

    def __init__(self, workers: int, limit: float, niceness: int = 0) -> None:
        self._pool = ThreadPoolExecutor(workers, initializer=_lower_priority, initargs=(niceness,))
        self._limit = limit
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    def start(self, key: object, work: Work) -> Job:
        """Queue a job, or raise Refusal if the queue is full."""
        with self._lock:
            self._jobs = [job for job in self._jobs if job.running]
            if len(self._jobs) >= self._limit:
                raise Refusal("the demo's queue is full; try again in a minute")
            self._jobs.append(Job(key, work, self._pool))
            return self._jobs[-1]

    def close(self) -> None:
        """Cancel every job, and wait for the threads to end."""
        for job in self._jobs:
            job.discard()
        self._pool.shutdown()


def _lower_priority(niceness: int) -> None:
    if sys.platform == "linux":  # elsewhere it would affect the whole process
        with suppress(OSError):
            os.nice(niceness)
