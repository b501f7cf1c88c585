"""Decoding everything that training needs from an edited video in one pass."""

from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from itertools import pairwise

import cv2
import numpy as np

from core.analysis.speech import speech_at_edges
from core.common.arrays import Array
from core.edit.timeline import native_fps, whole_video
from core.edit.transitions.catalog import CUT
from core.media.picture import Picture
from core.media.reader import ShotReader
from core.media.source import Shot, Source
from core.model.features.edges import EDGE_FPS, N_FRAMES, edge_size, edges_of, thumbnails
from core.model.features.extract import edge_spectrograms, measure_edges
from core.training.data.corpus import EditedVideo, Mark

_BRIEF_S, _WIDENING_S = 0.05, 0.1  # as AutoTransition widens a transition of no real length
_MARGIN = 2  # frames beside a transition that may still show it
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)

Arrays = dict[str, Array]


def decode_edit(edit: EditedVideo, source: Source, mark_side: int, edge_side: int) -> list[Arrays]:
    """Return the frames of a video's marks, the frames of its shots' edges, and their measures."""
    fps, marks, edges, measured, looks = native_fps(source), {}, {}, [], []
    shots = shot_frames(edit, source)
    spans = [(frames, False, n) for n, frames in enumerate(shots)]
    spans += [(_frames(mark, fps), True, n) for n, mark in enumerate(edit.marks)]
    size = edge_size(source.size, max(mark_side, edge_side))
    with closing(ShotReader(whole_video(source), size, fps)) as reader:
        for frames, is_mark, number in sorted(spans, key=lambda span: span[0].start):
            if is_mark:  # sampled evenly, not padded: padding would leak the length
                places = np.linspace(frames.start, max(frames, default=frames.start), N_FRAMES)
                pictures = [reader.frame(place) for place in places.round().astype(int).tolist()]
                marks[number] = _compressed(thumbnails(pictures, mark_side))
                continue

            def frame(index: int, first: int = frames.start) -> Picture:
                return reader.frame(first + round(index * fps / EDGE_FPS))

            measures, look, pixels = measure_edges(edges_of(len(frames) / fps, frame), edge_side)
            measured.append(measures)
            looks.append(look)
            edges[number] = _compressed(pixels)
    features = {"measured": np.stack(measured), "look": np.stack(looks)}
    return [_joined(marks), _joined(edges), features | {"shown": np.array(list(map(bool, shots)))}]


def shot_spectrograms(edit: EditedVideo, source: Source) -> Arrays:
    """Return the spectrograms of every shot's head and tail, under the key "sound"."""
    fps = native_fps(source)
    shots = (Shot(source, each.start / fps, len(each) / fps) for each in shot_frames(edit, source))
    return {"sound": np.stack(list(map(edge_spectrograms, shots))).astype(np.float16)}


def shot_context(edit: EditedVideo, source: Source) -> Arrays:
    """Return each shot's `seconds`, and the probability of `speech` at its head and its tail.

    A shot lasts from the middle of one join to that of the next, as it would between cuts.
    """
    fps, middles = native_fps(source), [(join.start_s + join.end_s) / 2 for join in edit.joins]
    shots = (Shot(source, each.start / fps, len(each) / fps) for each in shot_frames(edit, source))
    speech = [speech_at_edges(shot) if shot.length else (0, 0) for shot in shots]
    return {"seconds": np.diff([0, *middles, float(source.duration)]), "speech": np.array(speech)}


def shot_frames(edit: EditedVideo, source: Source) -> list[range]:
    """Return each shot's range of frames that show no transition. A range may be empty."""
    fps, joins = native_fps(source), edit.joins
    count = round(source.duration * fps)
    opening = [mark for mark in edit.marks if not joins or mark.start_s < joins[0].start_s]
    first = max((_frames_with_margin(mark, fps).stop for mark in opening), default=0)
    excluded = [
        range(first),
        *(_frames_with_margin(join, fps) for join in joins),
        range(count, count),
    ]
    return [range(min(a.stop, count), min(b.start, count)) for a, b in pairwise(excluded)]


def unpack(saved: Arrays, number: int) -> Array:
    """Decode one packed clip: (16, side, side, RGB) for a mark, or 32 frames for a shot's edges."""
    start, end = saved["ends"][number : number + 2]
    strip = cv2.imdecode(saved["jpeg"][start:end], cv2.IMREAD_COLOR_RGB)
    assert strip is not None
    return strip.reshape(-1, strip.shape[1], *strip.shape[1:])


def _frames(mark: Mark, fps: Fraction) -> range:
    brief = mark.name != CUT and mark.end_s - mark.start_s < _BRIEF_S
    start, end = mark.start_s - _WIDENING_S * brief, mark.end_s + _WIDENING_S * brief
    return range(max(0, round(start * fps)), round(end * fps))


def _frames_with_margin(mark: Mark, fps: Fraction) -> range:
    frames = _frames(mark, fps)
    margin = _MARGIN if frames else 1
    return range(frames.start - margin, frames.stop + margin)


def pack(clips: Sequence[Array]) -> Arrays:
    """Compress each clip's frames into one tall JPEG, at about a tenth of the size."""
    return _joined(dict(enumerate(map(_compressed, clips))))


def _compressed(frames: Array) -> Array:
    strip = cv2.cvtColor(frames.reshape(-1, *frames.shape[-2:]), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", strip, _JPEG)[1].ravel()


def _joined(images: dict[int, Array]) -> Arrays:
    parts = [np.empty(0, np.uint8), *(images[number] for number in sorted(images))]
    return {"jpeg": np.concatenate(parts), "ends": np.cumsum(list(map(len, parts)))}
