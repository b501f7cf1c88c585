"""Pose tracking with BlazePose. A detector finds a person, whom the landmarks then follow."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from core.common.arrays import Array
from core.common.errors import ModelError
from core.common.files import home
from core.common.wheels import WheelData

# BlazePose's landmarks for each of `skeleton.JOINTS`. The neck is between the shoulders.
_LANDMARKS = np.array(
    [(0, 0), (11, 12), *((n, n) for n in (12, 14, 16, 11, 13, 15, 24, 26, 28, 23, 25, 27))]
)
_HIPS, _REACH = 33, 34  # two more, which frame the body
_DETECTED, _FOLLOWED = 224, 256  # the sides of the networks' pictures
_MARGIN = 1.25
_LOOK_AROUND = 15  # pictures between searches for someone who matters more
_LARGER = 1.5  # how much larger they must be
_LOOK_AGAIN = 3  # pictures between searches while nobody is there

_WEIGHTS = WheelData(
    "mediapipe==0.10.14",
    {
        "mediapipe/modules/pose_detection/pose_detection.tflite": (
            "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"
        ),
        "mediapipe/modules/pose_landmark/pose_landmark_full.tflite": (
            "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
        ),
    },
)


class Region(NamedTuple):
    """Where a person is, in pixels: between the hips, and above them at the greatest reach."""

    centre: Array
    top: Array

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.top - self.centre))


class _Network:
    def __init__(self, weights: bytes) -> None:
        try:
            from ai_edge_litert.interpreter import Interpreter
        except ImportError as error:
            raise ModelError(
                "gestures need ai-edge-litert, which has no build for this machine"
            ) from error
        self._run: Any = Interpreter(model_content=weights)
        self._run.allocate_tensors()
        self._input = self._run.get_input_details()[0]["index"]
        self._outputs = [each["index"] for each in self._run.get_output_details()[:2]]

    def __call__(self, pixels: Array) -> list[Array]:
        self._run.set_tensor(self._input, pixels[None].astype(np.float32))
        self._run.invoke()
        return [self._run.get_tensor(index)[0] for index in self._outputs]


class PoseTracker:
    """Follows one person: the largest near the middle, until someone far larger appears."""

    def __init__(self) -> None:
        self._detector, self._landmarks = map(_Network, pose_weights())
        self._region: Region | None = None
        self._count = 0
        grids = ((28, 2), (14, 2), (7, 6))  # cells along a side, and anchors in each
        cells = (
            ((np.mgrid[:n, :n][::-1] + 0.5) / n).reshape(2, -1).T.repeat(k, 0) for n, k in grids
        )
        self._anchors = np.concatenate(list(cells))

    def next(self, rgb: Array) -> Array:
        """Return (joints, 3): x and y in pixels, and visibility. All are 0 if nobody is seen."""
        region, self._count = self._region, self._count + 1
        if self._count % (_LOOK_AROUND if region else _LOOK_AGAIN) == 1:
            found = self._detect(rgb)
            if found and not (region and _keeps(region, found)):
                region = found
        joints = self._follow(rgb, region) if region else None
        if joints is None:
            self._count *= not self._region  # someone who was just lost is sought at once
            self._region = None
            return np.zeros((len(_LANDMARKS), 3))
        return joints

    def _detect(self, rgb: Array) -> Region | None:
        size = np.array(rgb.shape[1::-1])
        side, corner = int(size.max()), (size - size.max()) // 2
        square = np.zeros((side, side, 3), np.uint8)
        square[-corner[1] : size[1] - corner[1], -corner[0] : size[0] - corner[0]] = rgb
        small = cv2.resize(square, (_DETECTED, _DETECTED), interpolation=cv2.INTER_AREA)
        boxes, logits = self._detector(small / 127.5 - 1)
        if not (sure := logits[:, 0] > 0).any():
            return None
        boxes, odds = boxes[sure].reshape(-1, 6, 2), expit(logits[sure, 0])
        points = (boxes / _DETECTED + self._anchors[sure, None]) * side + corner
        faces, widths = points[:, 0], boxes[:, 1, 0] / _DETECTED * side
        main = (odds * widths * (1 - 0.6 * abs(faces[:, 0] / size[0] - 0.5))).argmax()
        same = np.linalg.norm(faces - faces[main], axis=1) < widths[main] / 2
        return Region(*np.average(points[same, 2:4], 0, odds[same]))

    def _follow(self, rgb: Array, region: Region) -> Array | None:
        up = (region.top - region.centre) * 2 * _MARGIN / _FOLLOWED
        turn = np.array([[-up[1], -up[0]], [up[0], -up[1]]])  # from the crop to the picture
        origin = region.centre - turn @ np.full(2, _FOLLOWED / 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(rgb, np.c_[turn, origin], (_FOLLOWED,) * 2, None, flags)
        values, present = self._landmarks(crop / np.float32(255))
        marks = values.reshape(-1, 5)
        points = marks[:, :2] @ turn.T + origin
        self._region = followed = Region(points[_HIPS], points[_REACH])
        if present[0] < 0.5 or not 4 < followed.radius < math.inf:
            self._region = region
            return None
        return np.asarray(np.c_[points, expit(marks[:, 3])][_LANDMARKS].mean(1))


def _keeps(current: Region, other: Region) -> bool:
    same = np.linalg.norm(other.top - current.top) < current.radius / 2
    return bool(same or other.radius < _LARGER * current.radius)


def pose_weights() -> list[bytes]:
    """Return the weights of the detector and of the landmarks, downloading them at first use."""
    return [path.read_bytes() for path in _WEIGHTS.fetch(home() / "weights")]
