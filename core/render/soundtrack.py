"""Mixing and encoding a timeline's sound: crossfades, looped and ducked music, and a limiter.

The sound is mixed as a stream, and encoded in one pass so that it has no audible seams.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, count, islice
from typing import Any

import av
import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.edit.timeline import Timeline
from core.media.music import Track
from core.media.sound import SAMPLE_RATE, SoundReader
from core.media.sound_filter import filtered, sound_frames
from core.render.encoder import Piece, pack, unpack

_SOUNDTRACK = Producer("soundtrack", 1)

CODEC = "aac"
_BLOCK = SAMPLE_RATE  # samples mixed at a time
_DECLICK = SAMPLE_RATE // 200  # samples faded at a cut
# Look-ahead and a slow release avoid distorting the waveform. Times are in ms.
_LIMITER = "limit=0.95:attack=10:release=300:level=0:latency=1"
_PIECE_PACKETS = 2000  # packets in a cache entry: about 43 s

_FADE_S, _FADE_SHARE = 2, 0.25  # the music's fade-out, and its largest fraction of a video
_HOP = SAMPLE_RATE // 50
# The music is ducked from 0 dB to `_DUCK_DB` as the clips rise from quiet to loud.
_QUIET_DB, _LOUD_DB, _DUCK_DB = -42, -28, -12
_ATTACK_S, _RELEASE_S = 0.04, 0.5


def mix(timeline: Timeline) -> Iterator[Array]:
    """Return the mix as float32 (2, samples) blocks. Only peaks that would clip are limited."""
    blocks: Iterator[Array] = map(np.nan_to_num, _clips_sound(timeline))
    if timeline.track and timeline.music:
        count = round(timeline.n_frames * SAMPLE_RATE / timeline.fps)
        own = map(np.zeros_like, blocks) if timeline.music[1] else blocks
        blocks = _add_music(own, timeline.track, count)
    return (frame.to_ndarray() for frame in filtered(blocks, "alimiter", _LIMITER))


def _clips_sound(timeline: Timeline) -> Iterator[Array]:
    """Yield the clips' sound, with an equal-power crossfade at each transition."""

    def sample(frame: int) -> int:  # from the video's start, so that rounding never adds up
        return round(frame * SAMPLE_RATE / timeline.fps)

    outgoing: SoundReader | None = None
    for number, shot in enumerate(timeline.shots):
        first, (head, tail) = timeline.starts[number], timeline.edges(number)
        last = first + timeline.lengths[number]
        start, alone, shared, end = map(sample, (first, first + head, last - tail, last))
        continues_previous = timeline.continues_previous(number)
        if (
            continues_previous and outgoing
        ):  # both sides have the same sound, so there is nothing to fade
            reader, alone = outgoing, start
        else:
            reader = SoundReader(shot)
        for at in range(start, alone, _BLOCK):
            assert outgoing
            size = min(_BLOCK, alone - at)
            angle = (np.arange(size, dtype="f4") + (at - start + 0.5)) * (
                np.pi / 2 / (alone - start)
            )
            yield outgoing.read(size) * np.cos(angle) + reader.read(size) * np.sin(angle)
        for at in range(alone, shared, _BLOCK):
            block = reader.read(min(_BLOCK, shared - at))
            places = np.arange(at, at + block.shape[1])
            if not (head or continues_previous) and at < start + _DECLICK:
                block *= np.minimum(1, (places - start) / _DECLICK)
            if (
                not (tail or timeline.continues_previous(number + 1))
                and places[-1] > end - _DECLICK
            ):
                block *= np.minimum(1, (end - places) / _DECLICK)
            yield block
        outgoing = reader


def _add_music(blocks: Iterable[Array], track: Track, count: int) -> Iterator[Array]:
    """Mix looped music under (2, samples) blocks, ducking it and fading it out at the end.

    `count` is the total number of samples in `blocks`.
    """
    loop, ducking, position = _Loop(track), _Ducking(), 0
    fade = min(_FADE_S * SAMPLE_RATE, _FADE_SHARE * count)
    for block in blocks:
        left = count - position - np.arange(block.shape[1])
        position += block.shape[1]
        gain = (
            track.gain * ducking.gains(block) * np.sin(np.pi / 2 * np.minimum(1, left / fade)) ** 2
        )
        yield block + gain * loop.read(block.shape[1])


class _Loop:
    """A reader that repeats a track forever, fading out each repeat briefly to avoid a click."""

    def __init__(self, track: Track) -> None:
        self._track = track
        self._left = 0

    def read(self, count: int) -> Array:
        parts = []
        while count:
            if not self._left:
                self._reader, self._left = self._track.reader(), self._track.n_samples
            size = min(count, self._left)
            to_end = self._left - np.arange(size)
            parts.append(np.nan_to_num(self._reader.read(size)) * np.minimum(1, to_end / _DECLICK))
            count, self._left = count - size, self._left - size
        return np.concatenate(parts, axis=1)


class _Ducking:
    """An envelope follower that turns the music down while the clips are loud."""

    def __init__(self) -> None:
        self._decibels = 0.0

    def gains(self, block: Array) -> Array:
        """Return the music's linear gain at each sample of the next block of the clips' sound."""
        ends, levels = [0], [self._decibels]
        for part in np.array_split(block, -(-block.shape[1] // _HOP), axis=1):
            level_db = 10 * math.log10(float(np.mean(part**2)) + 1e-12)
            target_db = float(np.interp(level_db, (_QUIET_DB, _LOUD_DB), (0, _DUCK_DB)))
            lag = SAMPLE_RATE * (_ATTACK_S if target_db < self._decibels else _RELEASE_S)
            self._decibels = target_db + (self._decibels - target_db) * math.exp(
                -part.shape[1] / lag
            )
            ends.append(ends[-1] + part.shape[1])
            levels.append(self._decibels)
        return np.asarray(10 ** (np.interp(np.arange(ends[-1]), ends, levels) / 20))


def configure(codec: av.AudioCodecContext) -> None:
    """Apply the output's AAC settings to an encoder."""
    codec.sample_rate, codec.layout, codec.format = SAMPLE_RATE, "stereo", "fltp"
    codec.time_base = Fraction(1, SAMPLE_RATE)
    codec.bit_rate = 192_000
    # Intensity stereo is for low rates. At this one it only adds 7 dB of error.
    codec.options = {"aac_coder": "fast", "aac_is": "0"}


class Soundtrack:
    """A timeline's encoded sound, stored in the cache in pieces."""

    def __init__(self, timeline: Timeline, cache: Cache) -> None:
        self._timeline = timeline
        self._cache = cache
        audio_keys = [bool(s.source.audio_streams) and (s.key, s.start) for s in timeline.shots]
        self._key = (
            _SOUNDTRACK,
            av.__version__,  # packets of two encoders cannot be joined
            audio_keys,
            timeline.fps,
            timeline.lengths,
            timeline.overlaps,
            timeline.music,
        )

    def is_ready(self) -> bool:
        """Return whether the whole soundtrack has been encoded into the cache."""
        return self._cache.touch((*self._key, "complete"))

    def prepare(self, check: Callable[[], None]) -> None:
        """Encode into the cache, calling `check` often so that it can raise to cancel."""
        for number, piece in enumerate(self._encode(check)):
            self._cache.save((*self._key, number), piece)
        self._cache.save((*self._key, "complete"), {})

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """Yield the encoded packets, encoding again from any piece that the cache has lost."""
        fresh = None
        for number in count():
            piece = None if fresh else self._cache.load((*self._key, number))
            if piece is None:  # evicted or damaged; encoding gives the same packets again
                fresh = fresh or islice(self._encode(lambda: None), number, None)
                piece = next(fresh)
            yield from unpack(piece)
            if len(piece["table"]) < _PIECE_PACKETS:
                return

    def _encode(self, check: Callable[[], None]) -> Iterator[Piece]:
        """Yield pieces of `_PIECE_PACKETS` packets. The last is always shorter."""
        codec = av.CodecContext.create(CODEC, "w")
        assert isinstance(codec, av.AudioCodecContext)
        configure(codec)
        packets: list[av.Packet[Any]] = []
        for frame in chain(sound_frames(mix(self._timeline)), [None]):
            check()
            packets += codec.encode(frame)
            if len(packets) >= _PIECE_PACKETS:
                yield pack(packets[:_PIECE_PACKETS])
                del packets[:_PIECE_PACKETS]
        yield pack(packets)
