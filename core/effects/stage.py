"""What every effect draws with: a hand's path in pixels, and light that is added to a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.media.picture import RGB_TO_YUV, Array, Picture, Size, even

_SIDE = 540  # light is drawn with at most this short side
_FINE = 4  # bits of a pixel


@dataclass(frozen=True)
class Stage:
    """Times count from the effect's start. Places and `size` are in pixels of the picture."""

    now: float
    peak: float
    end: float
    size: float
    path: Array  # (points, time and xy)

    def hand(self, times: Array | float) -> Array:
        columns = [np.interp(times, self.path[:, 0], self.path[:, axis]) for axis in (1, 2)]
        return np.stack(columns, -1)

    @property
    def after(self) -> float:
        """From 0 at the peak to 1 at the end."""
        return (self.now - self.peak) / (self.end - self.peak)


class Light:
    """Shapes of RGB light, where 1 is enough to turn black to full."""

    def __init__(self, size: Size) -> None:
        self._scale = min(1, _SIDE / min(size))
        width, height = even(size[0] * self._scale, size[1] * self._scale)
        self._sharp = np.zeros((height, width, 3), np.uint8)
        self._soft = np.zeros((height // 2, width // 2, 3), np.float32)

    def line(self, start: Array, end: Array, width: float, colour: Array) -> None:
        thickness = width * self._scale
        ink = (255 * np.minimum(colour, 1) * min(1, thickness)).tolist()
        ends = self._fine(start), self._fine(end)
        cv2.line(self._sharp, *ends, ink, max(1, round(thickness)), cv2.LINE_AA, _FINE)

    def star(self, place: Array, radius: float, turn: float, colour: Array) -> None:
        angles = turn + np.arange(8) * np.pi / 4
        spikes = radius * np.tile((1, 0.2), 4)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        outline = np.array(self._fine(place + spikes), np.int32)
        cv2.fillPoly(
            self._sharp, [outline], (255 * np.minimum(colour, 1)).tolist(), cv2.LINE_AA, _FINE
        )

    def ring(self, place: Array, radius: float, width: float, colour: Array) -> None:
        ink, thickness = (255 * np.minimum(colour, 1)).tolist(), max(1, round(width * self._scale))
        radius = round(radius * self._scale * 2**_FINE)
        cv2.circle(self._sharp, self._fine(place), radius, ink, thickness, cv2.LINE_AA, _FINE)

    def glow(self, place: Array, radius: float, colour: Array) -> None:
        """These add up, so that where many meet they burn white."""
        (x, y), sigma = place * self._scale / 2, max(0.6, radius * self._scale / 4)
        rows, columns = (
            np.arange(max(0, int(middle - 3 * sigma)), min(side, int(middle + 3 * sigma) + 2))
            for middle, side in zip((y, x), self._soft.shape, strict=False)
        )
        if len(rows) and len(columns):
            down, across = (
                np.exp(-(((at - m) / sigma) ** 2) / 2, dtype="f4")
                for at, m in ((rows, y), (columns, x))
            )
            patch = self._soft[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            patch += np.outer(down, across)[..., None] * colour.astype("f4")

    def onto(self, picture: Picture) -> Picture:
        """Light also covers what is behind it a little, or it would be lost on a white wall."""
        sharp = self._sharp.astype(np.float32) / 255
        bloom = cv2.GaussianBlur(cv2.pyrDown(sharp), (0, 0), len(sharp) / 150)
        total = sharp + cv2.resize(self._soft + 1.6 * bloom, sharp.shape[1::-1])
        strength = np.maximum(np.maximum(total[..., 0], total[..., 1]), total[..., 2])
        left, top, width, height = cv2.boundingRect((strength > 0.004).view(np.uint8))
        if not width:
            return picture
        area = np.s_[top : top + height, left : left + width]
        shown, cover = 1 - np.exp(-1.6 * total[area]), 1 - np.exp(-1.5 * strength[area])
        layers = cv2.split(cv2.transform(shown, 255 * RGB_TO_YUV[:, :3]))
        planes = []
        for plane, layer, black in zip(picture, layers, (16, 128, 128), strict=True):
            scale = np.tile(np.divide(plane.shape[::-1], total.shape[1::-1]), 2)
            x0, y0, x1, y1 = (
                (scale * (left, top, left + width, top + height)).round().astype(int).tolist()
            )
            plane = plane.copy()
            if x1 > x0 and y1 > y0:
                light, hidden = (cv2.resize(each, (x1 - x0, y1 - y0)) for each in (layer, cover))
                mixed = black + (plane[y0:y1, x0:x1] - np.float32(black)) * (1 - hidden) + light
                plane[y0:y1, x0:x1] = mixed.clip(16, 235) + 0.5
            planes.append(plane)
        return Picture(*planes)

    def _fine(self, place: Array) -> list[int]:
        fine: list[int] = (
            (place * self._scale * 2**_FINE).clip(-1e6, 1e6).round().astype(int).tolist()
        )
        return fine
