"""Processing sound: FFmpeg's audio filters, and mel spectrograms."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import chain

import av
import av.filter
import numpy as np

from core.common.arrays import Array
from core.media.sound import SAMPLE_RATE


def sound_frames(blocks: Iterable[Array]) -> Iterator[av.AudioFrame]:
    """Convert float32 (2, samples) blocks to audio frames with consecutive timestamps."""
    position = 0
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block, "f4"), "fltp", "stereo")
        frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
        frame.pts, position = position, position + frame.samples
        yield frame


def filtered(blocks: Iterable[Array], name: str, options: str) -> Iterator[av.AudioFrame]:
    """Run float32 (2, samples) blocks through the named FFmpeg audio filter."""
    graph = av.filter.Graph()
    form = f"sample_fmt=fltp:channel_layout=stereo:sample_rate={SAMPLE_RATE}"
    graph.link_nodes(
        source := graph.add("abuffer", form),
        graph.add(name, options),
        graph.add("aformat", "sample_fmts=fltp"),
        sink := graph.add("abuffersink"),
    ).configure()
    for frame in chain(sound_frames(blocks), [None]):
        source.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while isinstance(result := sink.pull(), av.AudioFrame):
                yield result


def mel_power(
    samples: Array, rate: int, window: int, hop: int, bands: int, hertz: tuple[int, int]
) -> Array:
    """Return a mel power spectrogram as (bands, steps), where a full-scale tone is about 1.

    `window` and `hop` are in samples, and `hertz` is the frequency range.
    """
    frames = np.lib.stride_tricks.sliding_window_view(samples, window)[::hop]
    power = np.abs(np.fft.rfft(frames * np.hanning(window)) * 4 / window) ** 2
    return np.asarray(_mel_filterbank(rate, window, bands, hertz) @ power.T)


@cache
def _mel_filterbank(rate: int, window: int, bands: int, hertz: tuple[int, int]) -> Array:
    ends = np.log1p(np.array(hertz) / 700)
    corners = 700 * np.expm1(np.linspace(ends[0], ends[1], bands + 2))
    bins = np.fft.rfftfreq(window, 1 / rate)
    return np.stack([np.interp(bins, corners[at : at + 3], (0, 1, 0)) for at in range(bands)])
