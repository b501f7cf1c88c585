"""Reading a shot's sound, in step with its pictures."""

from collections.abc import Iterator
from itertools import chain

import av
import numpy as np
from av.container import InputContainer

from core.common.arrays import Array
from core.common.errors import MediaError
from core.media.container import open_container
from core.media.source import Shot

SAMPLE_RATE = 48000
_DRIFT = SAMPLE_RATE // 50  # samples; less than this is only the rounding of timestamps
_PRE_ROLL_S = 1  # decoders need a run-up, and some formats seek loosely


class SoundReader:
    """Stereo float32 samples from the shot's start, and silence wherever the file has none.

    Surround is mixed down and tracks are added at their own levels, so samples can pass 1.
    """

    def __init__(self, shot: Shot) -> None:
        self._tracks = [_Track(shot, stream) for stream in shot.source.audio_streams]
        self._position = 0

    def read(self, count: int) -> Array:
        """The next samples, as (2, count)."""
        samples = np.zeros((2, count), np.float32)
        for track in self._tracks:
            track.add_to(samples, self._position)
        self._position += count
        return samples


class _Track:
    def __init__(self, shot: Shot, stream: int) -> None:
        self._blocks = _placed_blocks(shot, stream)
        self._held: tuple[int, Array] | None = None
        self._done = 0  # blocks overlap where the file's clock slips back

    def add_to(self, samples: Array, start: int) -> None:
        end = start + samples.shape[1]
        while held := self._held or next(self._blocks, None):
            place, block = self._held = held
            first, last = max(self._done, start, place), min(end, place + block.shape[1])
            if last > first:
                samples[:, first - start : last - start] += block[:, first - place : last - place]
                self._done = last
            if place + block.shape[1] > end:
                break
            self._held = None


def _placed_blocks(shot: Shot, stream: int) -> Iterator[tuple[int, Array]]:
    """Blocks of samples, each with its place counted from the shot's start."""
    zero = shot.source.origin + shot.start
    resampler, form, place, gains = None, None, None, None
    for frame in chain(_decode(shot, stream), [None]):
        if frame:
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                # Mono stays mono here: upmixing would turn it down by 3 dB.
                layout = "mono" if frame.layout.nb_channels == 1 else "stereo"
                resampler = av.AudioResampler("fltp", layout, SAMPLE_RATE)
                gains = side_gains(frame.layout)
            if frame.pts is not None and frame.time_base:
                stamped = round((frame.pts * frame.time_base - zero) * SAMPLE_RATE)
                if place is None or (shot.source.keyframes and abs(stamped - place) > _DRIFT):
                    place = stamped
            frame.pts = None
        if place is None:
            place = -round(shot.start * SAMPLE_RATE)
        for converted in resampler.resample(frame) if resampler else ():
            samples = converted.to_ndarray()
            yield place, samples if gains is None else samples * gains
            place += converted.samples


def side_gains(layout: av.AudioLayout) -> Array | None:
    """The (2, 1) gains of a track that is one side of a pair, as professional cameras store it."""
    names = [channel.name for channel in layout.channels]
    if names not in (["FL"], ["FR"]):
        return None
    return np.array([[names == ["FL"]], [names == ["FR"]]], np.float32)


def frames_of(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            continue  # recordings often start or stop in mid-packet; players skip it too


def _decode(shot: Shot, index: int) -> Iterator[av.AudioFrame]:
    source = shot.source
    try:
        with open_container(source.path) as container:
            stream = container.streams[index]
            assert isinstance(stream, av.AudioStream)
            if source.keyframes and shot.start > _PRE_ROLL_S:
                # Some formats cannot seek past their last picture, however long the sound is.
                last = source.keyframes[-1] * source.time_base
                aim = min(source.origin + shot.start - _PRE_ROLL_S, last)
                container.seek(int(aim * av.time_base))
            yield from frames_of(container, stream)
    except av.FFmpegError as error:
        raise MediaError(source.path, f"its sound cannot be decoded ({error.strerror})") from error
