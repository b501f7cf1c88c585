"""Encoding the segments that the cache lacks, on every core."""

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

_MOST_HELD = 32  # frames

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's names for them


class Workers:
    """Each takes a run of neighbouring segments, so that its decoders seldom have to seek.

    Several `versions` must differ only in the names of their transitions. They share the decoding.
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
        self._runs: list[deque[Segment]] = []
        self._n_done = 0
        self._stopped = False

    def prepare(self, sound: Soundtrack, progress: Progress) -> None:
        """Put every segment, and the sound, in the cache."""
        in_order = list(chain.from_iterable(zip(*self.segments, strict=True)))
        distinct = {segment.content: segment for segment in in_order}
        missing = [s for s in distinct.values() if not self._cache.touch(self._key(s))]
        total = sum(len(segment.frames) for segment in missing)
        count = min(cores(), MAX_WORKERS, len(missing))
        self._runs = [deque(missing), *(deque() for _ in range(count - 1))][:count]
        with ThreadPoolExecutor(count + 1) as pool:
            try:
                jobs = {pool.submit(self._work, run, cores() // count) for run in self._runs}
                if not sound.is_ready():
                    jobs.add(pool.submit(sound.prepare, self._check))
                while jobs:
                    finished, jobs = wait(jobs, 0.1, FIRST_EXCEPTION)
                    for job in finished:
                        job.result()
                    progress(self._n_done, total)
            except BaseException:
                self._stopped = True
                raise

    def piece(self, segment: Segment) -> Piece:
        """A prepared segment. If it was evicted or damaged since, it is encoded again."""
        if piece := self._cache.load(self._key(segment)):
            return piece
        with closing(self._compositor(cores())) as compositor:
            return self._encode(segment, compositor, cores())

    def _key(self, segment: Segment) -> Key:
        # Segments of two builds of the encoder cannot be joined.
        return _SEGMENT, av.__version__, self._encoding, self._timeline.size, segment.content

    def _compositor(self, threads: int) -> Compositor:
        return Compositor(self._timeline, self._encoding.size, self._cache, threads)

    def _check(self) -> None:
        if self._stopped:
            raise CancelledError

    def _work(self, run: deque[Segment], threads: int) -> None:
        with closing(self._compositor(threads)) as compositor:
            while segment := self._take(run):
                # Near the end, a worker with nothing left to take leaves its cores to this one.
                nearly_over = sum(map(len, self._runs)) < len(self._runs)
                self._encode(segment, compositor, cores() if nearly_over else threads)

    def _take(self, run: deque[Segment]) -> Segment | None:
        """The next of a worker's own run or, once that is empty, half of the longest other."""
        with self._lock:
            if not run:
                longest = max(self._runs, key=_n_frames)
                half = _n_frames(longest) / 2
                while half > 0:
                    run.appendleft(longest.pop())
                    half -= len(run[0].frames)
            return run.popleft() if run else None

    def _encode(self, segment: Segment, compositor: Compositor, threads: int) -> Piece:
        def pictures() -> Iterator[Picture]:
            for frame in segment.frames:
                self._check()
                yield compositor.picture(frame, segment.transitions)
                with self._lock:
                    self._n_done += 1

        shared = len(self.segments) > 1 and segment.transitions
        compositor.keep(segment.frames[:_MOST_HELD] if shared else range(0))
        piece = encode(pictures(), self._encoding, threads)
        self._cache.save(self._key(segment), piece)
        return piece


def _n_frames(run: deque[Segment]) -> int:
    return sum(len(segment.frames) for segment in run)


def tune_allocator() -> None:
    """Keep freed planes for reuse, and hand x264's larger frames straight back.

    Left alone, glibc faults planes in again and again, which doubles some transitions' time, and
    strands the frames of finished encoders, which adds a fifth to the memory.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 2_200_000)  # just above a plane of 1080p
        libc.mallopt(_TRIM_THRESHOLD, 40_000_000)
