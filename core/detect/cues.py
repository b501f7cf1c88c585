"""What the detector sees of each frame: a tiny picture, and how it differs from the one before."""

import cv2
import numpy as np

from core.media.picture import Array, Picture, resize

SIDE = 32
CHANNELS = 6
SQUARE = 2 * SIDE, 2 * SIDE  # the size at which motion is measured


class Cues:
    """Give it a video's pictures in order."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._grid = np.dstack(np.meshgrid(*(np.arange(side, dtype="f4") for side in SQUARE)))
        self._previous: Array | None = None

    def next(self, picture: Picture) -> Array:
        """uint8 (6, SIDE, SIDE): Y, U, V, speed, and the change that motion does not explain.

        That change comes signed around 128, and then as a magnitude. It is small in a shot
        however fast the camera moves, and large in most transitions.
        """
        luma, blue, red = picture.resized(SQUARE)
        luma = np.ascontiguousarray(luma)
        previous, self._previous = luma if self._previous is None else self._previous, luma
        flow = self._flow.calc(luma, previous, None)  # type: ignore[call-overload]
        places = self._grid + flow
        expected = cv2.remap(previous, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        change = cv2.subtract(luma, expected, dtype=cv2.CV_32F)
        small = SIDE, SIDE
        speed = cv2.magnitude(*cv2.split(resize(flow, small)))
        measured = np.stack([
            64 * np.log1p(2 * speed),
            128 + 24 * np.arcsinh(resize(change, small)),
            48 * np.log1p(resize(np.abs(change), small)),
        ])  # fmt: skip
        return np.vstack(
            [[resize(luma, small), blue, red], (measured.clip(0, 255) + 0.5).astype("u1")]
        )
