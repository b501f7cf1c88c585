"""Turning gestures into effects on the hands, and into transitions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks

from core.analysis.gestures.features import body_size
from core.analysis.gestures.find import find_gestures
from core.analysis.gestures.recogniser import Gesture
from core.analysis.gestures.skeleton import FPS, WRISTS, Skeleton, read_skeleton
from core.common.arrays import Array
from core.common.cache import Cache
from core.common.parallel import Progress, split_progress
from core.edit.plan import Clip, Effect, Join
from core.media.source import Shot

_DEFAULT_EFFECTS = {
    "wave": "sparkles",
    "throw": "fireball",
    "shoot": "fireball",
    "punch": "shockwave",
}
_JOINS = {"clap": "white_flash", "punch": "pull_in", "shoot": "floodlight", "wave": "blur"}
_AT_END_S, _AROUND_S = 0.8, 2
_PALM = 0.25  # forearms beyond the wrist
_ELBOWS = [3, 6]
_AFTER_S = 0.8  # for what is thrown or spreads out


class GestureClip(NamedTuple):
    """A clip with its gestures' effects, and the join that its last gesture suggests."""

    clip: Clip
    join: Join | None  # after it


def apply_gestures(
    clips: Sequence[Clip],
    shots: Sequence[Shot],
    untrimmed: Sequence[Shot],
    cache: Cache,
    progress: Progress | None,
) -> list[GestureClip]:
    """Find each clip's gestures and add their effects. A clip with no person is unchanged."""
    results, parts = [], split_progress(progress, [round(10 * shot.length) for shot in shots])
    for clip, shot, whole, part in zip(clips, shots, untrimmed, parts, strict=True):
        join, end = None, shot.start + shot.length
        if shot.source.kind != "photo":
            first = max(whole.start, shot.start - _AROUND_S)  # a trim may fall within a move
            last = min(whole.start + whole.length, end + _AROUND_S)
            skeleton = read_skeleton(Shot(shot.source, first, last - first), cache, part)
            found = [each for each in find_gestures(skeleton) if each.start_s < end]
            effects = (effect for each in found for effect in effects_for(each, skeleton))
            shown = (each for each in effects if each.start_s < end and each.end_s > shot.start)
            clip = replace(clip, effects=(*clip.effects, *shown))
            join = join_for(found, skeleton, float(end))
        results.append(GestureClip(clip, join))
    return results


def default_effect(gesture: Gesture) -> str:
    """Return the name of the default effect for a gesture."""
    return _DEFAULT_EFFECTS.get(gesture.name, "burst")


def effects_for(gesture: Gesture, skeleton: Skeleton, name: str | None = None) -> list[Effect]:
    """Place the effect called `name`, or else the default one, on a gesture's hands.

    A burst or a shockwave is repeated on each clap or punch. Any other effect appears once.
    """
    name = name or default_effect(gesture)
    first, end = (
        round((time - skeleton.start_s) * FPS) for time in (gesture.start_s, gesture.end_s)
    )
    joints = skeleton.joints[first : max(end, first + 2)]
    size = float(body_size(joints[None, :, :, :2])[0])
    hands = joints[:, WRISTS, :2] + _PALM * (joints[:, WRISTS, :2] - joints[:, _ELBOWS, :2])
    travel = np.linalg.norm(np.diff(hands, axis=0), axis=-1).sum(0) * joints[:, WRISTS, 2].mean(0)
    path = hands.mean(1) if gesture.name in ("clap", "shoot") else hands[:, travel.argmax()]

    def effect(path: Array, pictures: range, peak: int) -> Effect:
        times = [skeleton.time(first + picture) for picture in pictures]
        places = (path[pictures.start : pictures.stop] / (skeleton.aspect, 1)).round(3).tolist()
        points = tuple((time, x, y) for time, (x, y) in zip(times, places, strict=True))
        last, top = round(times[-1] + _AFTER_S, 3), skeleton.time(first + peak)
        return Effect(
            name, times[0], last, top, round(min(2, max(0.02, size)), 3), gesture.name, points
        )

    if name == "sparkles":
        paths = hands.swapaxes(0, 1)[travel > 0.7 * travel.max()]
        return [effect(each, range(len(joints)), len(joints) - 1) for each in paths]
    impacts = _impacts(gesture.name, hands / size, joints[:, 1, :2] / size, path / size)
    if name == "fireball":
        return [effect(path, range(impacts[0][0] + 1), impacts[0][0])]
    return [
        effect(path if hand is None else hands[:, hand], range(at, at + 1), at)
        for at, hand in impacts
    ]


def _impacts(gesture: str, hands: Array, neck: Array, path: Array) -> list[tuple[int, int | None]]:
    """Return the pictures of impact or release, each with the hand if only one is involved."""
    if gesture == "clap":
        apart = np.linalg.norm(hands[:, 0] - hands[:, 1], axis=-1)
        meetings = find_peaks(-np.r_[apart, apart.max()], -0.9, prominence=0.15, distance=3)[0]
        return [(at, None) for at in meetings.tolist() or [int(apart.argmin())]]
    if gesture == "punch":
        offsets = hands - neck[:, None]
        reach = np.linalg.norm(offsets, axis=-1) * (offsets[..., 1] < 0.8)  # not a hand that drops
        rising = reach.max(1) - np.percentile(reach.max(1), 20)
        blows = find_peaks(rising, 0.5 * rising.max(), prominence=0.2, distance=4)[0]
        return [(at, int(reach[at].argmax())) for at in blows.tolist() or [int(rising.argmax())]]
    top, speeds = int(path[:, 1].argmin()), np.linalg.norm(np.diff(path, axis=0), axis=-1)
    if gesture == "shoot":  # it leaves the hands just before their highest point
        return [(int((path[:, 1] < path[top, 1] + 0.15).argmax()), None)]
    if gesture == "throw":  # and the hand soon after its highest
        return [(top + int(np.r_[0, speeds[top : top + 4]].argmax()), None)]
    return [(1 + int(speeds.argmax()), None)]


def join_for(found: Sequence[Gesture], skeleton: Skeleton, end_s: float) -> Join | None:
    """Return the transition that continues a gesture at the end of a clip, if there is one."""
    if not found or (last := found[-1]).end_s < end_s - _AT_END_S:
        return None
    name = _JOINS.get(last.name)
    if not name:
        path = effects_for(last, skeleton, "fireball")[0].path[-3:]
        name = "left" if path[-1][1] < path[0][1] else "right"
    return Join(name, pinned=True)
