"""Running one of FFmpeg's filters over blocks of sound."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain

import av
import av.filter
import numpy as np

from core.media.picture import Array
from core.media.sound import SAMPLE_RATE


def sound_frames(blocks: Iterable[Array]) -> Iterator[av.AudioFrame]:
    """Make frames of float32 (2, samples) blocks, stamped end to end."""
    position = 0
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block, "f4"), "fltp", "stereo")
        frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
        frame.pts, position = position, position + frame.samples
        yield frame


def filtered(blocks: Iterable[Array], name: str, options: str) -> Iterator[av.AudioFrame]:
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
