"""Recognising the built-in gestures in a tracked skeleton."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import find_objects, label, uniform_filter1d
from scipy.special import softmax

from core.analysis.gestures.features import (
    WINDOW,
    active_span,
    arm_features,
    arms,
    resampled,
)
from core.analysis.gestures.skeleton import WRISTS, Skeleton
from core.common.arrays import Array
from core.model.runtime import Graph
from core.model.weights import read_weights

NONE = "none"
BUILT_IN = "wave", "clap", "throw", "punch", "shoot"

RECOGNISER_WEIGHTS = Path(__file__).parent / "bundled" / "recogniser.safetensors"
_STRIDE = 2  # pictures
_MIN_PEAK, _MIN_INSIDE = 0.9, 0.6
_MIN_MOVE = 0.3  # body sizes
_BATCH = 512


@dataclass(frozen=True)
class Gesture:
    """A gesture that was found in a video.

    Attributes:
        name: "wave", "clap", "throw", "punch", "shoot", or the name of a taught gesture. "shoot" is
            a two-handed throw upward, as at a basket.
        start_s: When it starts, in seconds of the file.
        end_s: When it ends, in seconds of the file.
        confidence: How well the movement matches, from 0 to 1.
    """

    name: str
    start_s: float
    end_s: float
    confidence: float


@cache
def recogniser_graph() -> Graph:
    """Return the iTS-LSTM, from one window of arm features to logits for none and BUILT_IN."""
    return Graph("recognise_gesture", read_weights(RECOGNISER_WEIGHTS, "recogniser", None)[0])


def recognise(skeleton: Skeleton) -> list[Gesture]:
    """Find the built-in gestures with a sliding window. The results may overlap."""
    found = []
    for stretch in skeleton.stretches():
        joints = skeleton.joints[stretch]
        probabilities = uniform_filter1d(_window_probabilities(joints), 3, axis=0)
        for name, each in zip(BUILT_IN, probabilities.T[1:], strict=True):
            for (run,) in find_objects(label(each > _MIN_INSIDE)[0]):
                if (confidence := float(each[run].max())) > _MIN_PEAK:
                    first = max(0, run.start * _STRIDE - WINDOW // 3)
                    moving = active_span(joints[first : run.stop * _STRIDE + WINDOW // 3, :, :2])
                    start, end = (skeleton.time(stretch.start + first + n) for n in moving)
                    found.append(Gesture(name, start, end, round(confidence, 3)))
    return found


def _window_probabilities(joints: Array) -> Array:
    """Return the class probabilities of a window around every `_STRIDE`th frame.

    They are all 0 for a window in which no visible wrist moves.
    """
    middles, probabilities = np.arange(0, len(joints), _STRIDE), []
    for part in np.array_split(middles, -(-len(middles) // _BATCH)):
        windows = resampled(joints, part[:, None] + np.arange(WINDOW) - WINDOW // 2)
        moves = np.ptp(arms(windows[..., :2])[:, :, [2, 5]], axis=1).max(-1) > _MIN_MOVE
        visible = windows[:, :, WRISTS, 2].mean(1) > 0.55
        logits = recogniser_graph().map(arm_features(windows[..., :2]))
        probabilities.append(softmax(logits, 1) * (moves & visible).any(1, keepdims=True))
    return np.concatenate(probabilities)
