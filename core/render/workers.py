"""Encoding uncached segments in parallel."""

import ctypes
import platform
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import chain

import av

from core.common.cache import Cache, Key, Producer
from core.common.parallel import MAX_WORKERS, Progress, cores
from core.edit.timeline import Timeline
from core.media.picture import Picture
from core.render.compositor import Compositor
from core.render.encoder import Encoding, Piece, encode
from core.render.segments import Segment, divide
from core.render.soundtrack import Soundtrack

_SEGMENT = Producer("segment", 1)

_MAX_KEPT_FRAMES = 32  # decoded frames kept for other versions to reuse

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's mallopt parameter numbers


class Workers:
    """A work-stealing pool of threads that encode segments.

    Each thread takes consecutive segments, so that its decoders seldom have to seek. Several
    `versions` must differ only in the names of their transitions. They share the decoding.
    """

    def __init__(
        self,
        versions: Sequence[Timeline],
        encoding: Encoding,
        cache: Cache,
        copied: Sequence[range],
    ) -> None:
        self.segments = [divide(each, copied) for each in versions]
        self._timeline = versions[0]
        self._encoding = encoding
        self._cache = cache
        self._lock = threading.Lock()
        self._queues: list[deque[Segment]] = []
        self._n_done = 0
        self._stopped = False

    def prepare(self, sound: Soundtrack, progress: Progress) -> None:
        """Encode every segment, and the sound, that is not yet in the cache."""
        in_order = list(chain.from_iterable(zip(*self.segments, strict=True)))
        distinct = {segment.content: segment for segment in in_order}
        missing = [s for s in distinct.values() if not self._cache.touch(self._key(s))]
        total = sum(len(segment.frames) for segment in missing)
        count = min(cores(), MAX_WORKERS, len(missing))
        self._queues = [deque(missing), *(deque() for _ in range(count - 1))][:count]
        with ThreadPoolExecutor(count + 1) as pool:
            try:
                jobs = {pool.submit(self._work, queue, cores() // count) for queue in self._queues}
                if not sound.is_ready():
                    jobs.add(pool.submit(sound.prepare, self._raise_if_stopped))
                while jobs:
                    finished, jobs = wait(jobs, 0.1, FIRST_EXCEPTION)
                    for job in finished:
                        job.result()
                    progress(self._n_done, total)
            except BaseException:
                self._stopped = True
                raise

    def piece(self, segment: Segment) -> Piece:
        """Return an encoded segment, encoding it again if it was evicted or damaged."""
        if piece := self._cache.load(self._key(segment)):
            return piece
        with closing(self._compositor(cores())) as compositor:
            return self._encode(segment, compositor, cores())

    def _key(self, segment: Segment) -> Key:
        # Segments of two builds of the encoder cannot be joined.
        return _SEGMENT, av.__version__, self._encoding, self._timeline.size, segment.content

    def _compositor(self, threads: int) -> Compositor:
        return Compositor(self._timeline, self._encoding.size, self._cache, threads)

    def _raise_if_stopped(self) -> None:
        if self._stopped:
            raise CancelledError

    def _work(self, queue: deque[Segment], threads: int) -> None:
        with closing(self._compositor(threads)) as compositor:
            while segment := self._take(queue):
                # Near the end, some workers are idle, so this one can use all the cores.
                nearly_over = sum(map(len, self._queues)) < len(self._queues)
                self._encode(segment, compositor, cores() if nearly_over else threads)

    def _take(self, queue: deque[Segment]) -> Segment | None:
        """Pop a worker's next segment. If its queue is empty, first steal half of the longest."""
        with self._lock:
            if not queue:
                longest = max(self._queues, key=_n_frames)
                half = _n_frames(longest) / 2
                while half > 0:
                    queue.appendleft(longest.pop())
                    half -= len(queue[0].frames)
            return queue.popleft() if queue else None

    def _encode(self, segment: Segment, compositor: Compositor, threads: int) -> Piece:
        def pictures() -> Iterator[Picture]:
            for frame in segment.frames:
                self._raise_if_stopped()
                yield compositor.picture(frame, segment.transitions)
                with self._lock:
                    self._n_done += 1

        shared = len(self.segments) > 1 and segment.transitions
        compositor.keep(segment.frames[:_MAX_KEPT_FRAMES] if shared else range(0))
        piece = encode(pictures(), self._encoding, threads)
        self._cache.save(self._key(segment), piece)
        return piece


def _n_frames(queue: deque[Segment]) -> int:
    return sum(len(segment.frames) for segment in queue)


def tune_allocator() -> None:
    """Tune glibc's malloc to reuse freed planes and release x264's larger frames at once.

    By default, glibc page-faults planes in repeatedly, which doubles some transitions' time, and
    retains the frames of finished encoders, which adds a fifth to the memory use.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 2_200_000)  # just above a plane of 1080p
        libc.mallopt(_TRIM_THRESHOLD, 40_000_000)
