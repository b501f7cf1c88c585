"""Selecting which of a file's audio tracks to use.

Parts of one recording, such as system sound and a microphone, are mixed. Among alternatives, such
as languages or a surround copy, one is chosen.
"""

from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from core.common.arrays import Array
from core.media.sound import SAMPLE_RATE, SoundReader, pan_gains
from core.media.source import Shot, Source

_SECONDARY_DISPOSITIONS = (
    Disposition.dub
    | Disposition.comment
    | Disposition.karaoke
    | Disposition.hearing_impaired
    | Disposition.visual_impaired
    | Disposition.descriptions
)
_EXCERPT_S, _EXCERPTS = 4, 8  # the length and number of the excerpts that are compared
_MAX_LAG = SAMPLE_RATE // 16  # samples; codecs delay sound by different amounts
_AUDIBLE = 1e-6  # mean square


def readable_tracks(container: InputContainer) -> list[av.AudioStream]:
    """Return the audio tracks that can be decoded, with the main one first."""
    return sorted(
        (track for track in container.streams.audio if track.codec_context is not None),
        key=lambda track: (_is_secondary(track), Disposition.default not in track.disposition),
    )


def with_sound(source: Source, container: InputContainer) -> Source:
    """Return the source with its audio tracks selected, and a warning if any is left out."""
    tracks, all_indices = (
        readable_tracks(container),
        [each.index for each in container.streams.audio],
    )
    parts = _tracks_to_mix(source, tracks) if len(tracks) > 1 else [track.index for track in tracks]
    notes = source.notes
    if all_indices and not parts:
        notes += ("its sound is in a codec that cannot be read, so it is silent here",)
    elif len(parts) < len(all_indices):
        used = " and ".join(
            f"track {all_indices.index(index) + 1}" + (f" ({language})" if language else "")
            for index in parts
            for language in [_language(container.streams[index])]
        )
        notes += (
            f"has {len(all_indices)} sound tracks, with alternatives among them; using {used}",
        )
    return replace(source, audio_streams=tuple(parts), notes=notes)


def _tracks_to_mix(source: Source, tracks: list[av.AudioStream]) -> list[int]:
    """Return the stream indices of the tracks to mix, dropping alternatives and duplicates."""
    excerpts = {t.index: _excerpts(replace(source, audio_streams=(t.index,))) for t in tracks}
    audible = (t for t in tracks if any(np.mean(each**2) > _AUDIBLE for each in excerpts[t.index]))
    main = next(audible, tracks[0])
    parts = [track.index for track in tracks if not _is_alternative(track, main)]
    for index in [t.index for t in tracks[::-1] if pan_gains(t.codec_context.layout) is None]:
        others = [other for other in parts if other != index]
        if any(_is_contained_in(excerpts[index], excerpts[other]) for other in others):
            parts = others
    return parts


def _is_secondary(track: av.AudioStream) -> bool:
    return bool(track.disposition & _SECONDARY_DISPOSITIONS)


def _language(track: av.stream.Stream) -> str:
    return "" if track.language in (None, "und") else "".join(filter(str.isalpha, track.language))


def _is_alternative(track: av.AudioStream, main: av.AudioStream) -> bool:
    """Return whether the metadata marks a track as an alternative to the main one.

    A mono track beside a surround one is taken to be a microphone, and not an alternative.
    """
    if track.index == main.index:
        return False
    fewer, more = sorted(each.codec_context.layout.nb_channels for each in (track, main))
    is_dubbed = len({_language(track), _language(main)} - {""}) > 1
    return is_dubbed or _is_secondary(track) or 2 <= fewer < more


def _excerpts(source: Source) -> list[Array]:
    count = max(1, min(_EXCERPTS, round(source.duration / _EXCERPT_S)))
    starts = (source.duration * Fraction(n, count) for n in range(count))
    readers = (SoundReader(Shot(source, start, Fraction(_EXCERPT_S))) for start in starts)
    return [np.nan_to_num(each.read(_EXCERPT_S * SAMPLE_RATE).mean(0)) for each in readers]


def _is_contained_in(part: list[Array], whole: list[Array]) -> bool:
    """Return whether one track is a copy of another or is already mixed into it."""
    verdicts = []
    for ours, theirs in zip(part, whole, strict=True):
        own, total = float(ours @ ours), float(theirs @ theirs)
        if own > max(_AUDIBLE * len(ours), total / 100):  # fainter sound could correlate by chance
            size = len(ours) + _MAX_LAG
            lags = np.fft.irfft(np.fft.rfft(theirs, size) * np.fft.rfft(ours, size).conj())
            shared = float(np.roll(lags, _MAX_LAG)[: 2 * _MAX_LAG].max())
            verdicts.append(0.8 < shared / own < 1.25 or shared > 0.95 * (own * total) ** 0.5)
    return bool(verdicts) and all(verdicts)
