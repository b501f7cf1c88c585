"""Reading a shot's sound, in sync with its pictures."""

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
_PRE_ROLL_S = 1  # decoders need pre-roll, and some formats seek imprecisely


class SoundReader:
    """A reader of stereo float32 samples from a shot's start, with silence in any gaps.

    Surround is downmixed and tracks are summed at their own levels, so samples can exceed 1.
    """

    def __init__(self, shot: Shot) -> None:
        self._tracks = [_Track(shot, stream) for stream in shot.source.audio_streams]
        self._position = 0

    def read(self, count: int) -> Array:
        """Return the next samples as (2, count)."""
        samples = np.zeros((2, count), np.float32)
        for track in self._tracks:
            track.add_to(samples, self._position)
        self._position += count
        return samples


class _Track:
    def __init__(self, shot: Shot, stream: int) -> None:
        self._blocks = _positioned_blocks(shot, stream)
        self._pending: tuple[int, Array] | None = None
        self._done = 0  # blocks overlap where the timestamps jump back

    def add_to(self, samples: Array, start: int) -> None:
        """Mix this track into `samples`, a block that begins at sample `start` of the shot."""
        end = start + samples.shape[1]
        while pending := self._pending or next(self._blocks, None):
            position, block = self._pending = pending
            first, last = max(self._done, start, position), min(end, position + block.shape[1])
            if last > first:
                samples[:, first - start : last - start] += block[
                    :, first - position : last - position
                ]
                self._done = last
            if position + block.shape[1] > end:
                break
            self._pending = None


def _positioned_blocks(shot: Shot, stream: int) -> Iterator[tuple[int, Array]]:
    """Yield resampled blocks, each with its position in samples from the shot's start."""
    zero = shot.source.origin + shot.start
    resampler, audio_format, position, gains = None, None, None, None
    for frame in chain(_decode(shot, stream), [None]):
        if frame:
            if audio_format != (
                audio_format := (frame.format.name, frame.layout.name, frame.sample_rate)
            ):
                # Mono stays mono here: upmixing would turn it down by 3 dB.
                layout = "mono" if frame.layout.nb_channels == 1 else "stereo"
                resampler = av.AudioResampler("fltp", layout, SAMPLE_RATE)
                gains = pan_gains(frame.layout)
            if frame.pts is not None and frame.time_base:
                stamped = round((frame.pts * frame.time_base - zero) * SAMPLE_RATE)
                if position is None or (shot.source.keyframes and abs(stamped - position) > _DRIFT):
                    position = stamped
            frame.pts = None
        if position is None:
            position = -round(shot.start * SAMPLE_RATE)
        for converted in resampler.resample(frame) if resampler else ():
            samples = converted.to_ndarray()
            yield position, samples if gains is None else samples * gains
            position += converted.samples


def pan_gains(layout: av.AudioLayout) -> Array | None:
    """Return (2, 1) gains that pan a left-only or right-only track, or None for any other.

    Professional cameras store a stereo pair as two such tracks.
    """
    names = [channel.name for channel in layout.channels]
    if names not in (["FL"], ["FR"]):
        return None
    return np.array([[names == ["FL"]], [names == ["FR"]]], np.float32)


def decode_audio(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Decode an audio stream, skipping invalid packets."""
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
                target = min(source.origin + shot.start - _PRE_ROLL_S, last)
                container.seek(int(target * av.time_base))
            yield from decode_audio(container, stream)
    except av.FFmpegError as error:
        raise MediaError(source.path, f"its sound cannot be decoded ({error.strerror})") from error
