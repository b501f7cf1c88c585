"""Scoring a video's frames as a stream."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from core.detect.cues import SQUARE, Cues
from core.features.edges import edge_size
from core.media.picture import Array, Picture
from core.media.reader import ShotReader
from core.media.source import Shot
from core.model.graphs import Step
from core.parallel import Progress, cores

_FASTEST = 36  # frames a second that the detector is shown; it learned at about 30
_CHUNK, _CONTEXT = 256, 64  # frames scored at a time, and frames seen on either side of those


class Watcher(Protocol):
    @property
    def side(self) -> int: ...  # the least that the pictures' short side should be
    def see(self, picture: Picture) -> None: ...


class Look(NamedTuple):
    number: int  # of the frame in the video
    jump: int  # the frame, since the look before, that differs most from the one before it
    picture: Picture
    cues: Array


class Scored(NamedTuple):
    look: Look
    cut: float  # the probability of one since the look before
    gradual: float  # the probability that it is part of a transition


def looks(
    shot: Shot, fps: Fraction, progress: Progress | None, watcher: Watcher | None = None
) -> Iterator[Look]:
    """Every frame or, of a fast video, every second one. A `watcher` is shown them all."""
    count, step = max(1, round(shot.length * fps)), -(-fps // _FASTEST)
    cues, previous, changes = Cues(), None, {}
    size = edge_size(shot.source.size, watcher.side if watcher else 0)
    with closing(ShotReader(shot, size, fps, threads=cores(), rough=True)) as reader:
        for number in range(count):
            if watcher:
                watcher.see(reader.frame(number))
            picture = reader.frame(number).resized(SQUARE)
            changes[number] = cv2.norm(picture.y, (previous or picture).y, cv2.NORM_L1)
            if number % step == 0:
                yield Look(
                    number, max(changes, key=changes.__getitem__), picture, cues.next(picture)
                )
                changes.clear()
            previous = picture
            if progress:
                progress(number + 1, count)


def score(stream: Iterable[Look], scorer: Step) -> Iterator[Scored]:
    """Holds only one chunk, whatever the video's length."""
    stream = iter(stream)
    held: list[Look] = []
    done = 0  # of those held
    while True:
        wanted = done + _CHUNK + _CONTEXT
        held += islice(stream, wanted - len(held))
        if len(held) == done:
            return
        end = done + _CHUNK if len(held) == wanted else len(held)
        odds = scorer(np.stack([look.cues for look in held])[None])
        yield from map(Scored, held[done:end], *(each[done:end].tolist() for each in odds))
        done = min(end, _CONTEXT)
        del held[: end - done]
