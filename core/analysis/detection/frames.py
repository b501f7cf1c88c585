"""Computing the detector's input for each frame, and scoring the frames as a stream."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from core.common.arrays import Array
from core.common.parallel import Progress, cores
from core.media.picture import Picture, resize
from core.media.reader import ShotReader
from core.media.source import Shot
from core.model.features.edges import edge_size
from core.model.runtime import Graph

SIDE = 32
CHANNELS = 6
SQUARE = 2 * SIDE, 2 * SIDE  # the size at which motion is measured

_MAX_FPS = 36  # frames a second that the detector is shown; it learned at about 30
_CHUNK, _CONTEXT = 256, 64  # frames scored at a time, and frames seen on either side of those


class Cues:
    """A builder of the detector's input channels. It needs a video's pictures in order."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._grid = np.dstack(np.meshgrid(*(np.arange(side, dtype="f4") for side in SQUARE)))
        self._previous: Array | None = None

    def next(self, picture: Picture) -> Array:
        """Return uint8 (6, SIDE, SIDE): Y, U, V, optical flow speed, and the motion residual.

        The residual is the change that motion does not explain. It comes signed around 128, and
        then as a magnitude. It is small within a shot however fast the camera moves, and large in
        most transitions.
        """
        luma, blue, red = picture.resized(SQUARE)
        luma = np.ascontiguousarray(luma)
        previous, self._previous = luma if self._previous is None else self._previous, luma
        flow = self._flow.calc(luma, previous, None)  # type: ignore[call-overload]
        places = self._grid + flow
        expected = cv2.remap(previous, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        change = cv2.subtract(luma, expected, dtype=cv2.CV_32F)
        small = SIDE, SIDE
        speed = cv2.magnitude(*cv2.split(resize(flow, small)))
        measured = np.stack([
            64 * np.log1p(2 * speed),
            128 + 24 * np.arcsinh(resize(change, small)),
            48 * np.log1p(resize(np.abs(change), small)),
        ])  # fmt: skip
        return np.vstack(
            [[resize(luma, small), blue, red], (measured.clip(0, 255) + 0.5).astype("u1")]
        )


class FrameObserver(Protocol):
    """A consumer of the decoded frames, which saves decoding a video twice."""

    @property
    def side(self) -> int: ...  # the least that the pictures' short side should be
    def observe(self, picture: Picture) -> None: ...


class Frame(NamedTuple):
    """A frame that was sampled for the detector."""

    number: int  # of the frame in the video
    jump: int  # the frame since the previous sample that differs most from its predecessor
    picture: Picture
    cues: Array


class ScoredFrame(NamedTuple):
    """A sampled frame with the detector's probabilities."""

    sample: Frame
    cut: float  # the probability of a cut since the previous sample
    gradual: float  # the probability that it is part of a transition


def read_frames(
    shot: Shot, fps: Fraction, progress: Progress | None, observer: FrameObserver | None = None
) -> Iterator[Frame]:
    """Yield the detector's input for every frame, skipping frames above 36 a second.

    A `observer` is given every frame, including those that are skipped.
    """
    count, step = max(1, round(shot.length * fps)), -(-fps // _MAX_FPS)
    cues, previous, changes = Cues(), None, {}
    size = edge_size(shot.source.size, observer.side if observer else 0)
    with closing(ShotReader(shot, size, fps, threads=cores(), rough=True)) as reader:
        for number in range(count):
            if observer:
                observer.observe(reader.frame(number))
            picture = reader.frame(number).resized(SQUARE)
            changes[number] = cv2.norm(picture.y, (previous or picture).y, cv2.NORM_L1)
            if number % step == 0:
                yield Frame(
                    number, max(changes, key=changes.__getitem__), picture, cues.next(picture)
                )
                changes.clear()
            previous = picture
            if progress:
                progress(number + 1, count)


def score_frames(stream: Iterable[Frame], scorer: Graph) -> Iterator[ScoredFrame]:
    """Score a stream of frames, keeping only one chunk in memory however long the video is."""
    stream = iter(stream)
    buffer: list[Frame] = []
    done = 0  # frames in the buffer that have been scored
    while True:
        wanted = done + _CHUNK + _CONTEXT
        buffer += islice(stream, wanted - len(buffer))
        if len(buffer) == done:
            return
        end = done + _CHUNK if len(buffer) == wanted else len(buffer)
        probabilities = scorer(np.stack([sample.cues for sample in buffer])[None])
        yield from map(
            ScoredFrame, buffer[done:end], *(each[done:end].tolist() for each in probabilities)
        )
        done = min(end, _CONTEXT)
        del buffer[: end - done]
