"""The two videos of the attention check, which say on screen which of them to choose."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from core.media.picture import Picture
from core.render.encoder import Encoding
from core.render.excerpts import write_pictures

SECONDS = 2.5
_SIZE, _FPS = (640, 360), Fraction(10)


def write_card(path: Path, *, wanted: bool) -> None:
    """It begins blank, so that it must be watched."""
    blank = np.full((*_SIZE[::-1], 3), (38, 34, 64), np.uint8)
    card, font = blank.copy(), cv2.FONT_HERSHEY_DUPLEX
    lines = "Attention check:", "choose this video" if wanted else "do NOT choose this one"
    for line, baseline in zip(lines, (150, 230), strict=True):
        left = (_SIZE[0] - cv2.getTextSize(line, font, 1.4, 2)[0][0]) // 2
        cv2.putText(card, line, (left, baseline), font, 1.4, (255, 255, 255), 2, cv2.LINE_AA)
    pictures = [Picture.from_rgb(blank)] * 2 + [Picture.from_rgb(card)] * round(SECONDS * _FPS - 2)
    write_pictures(pictures, Encoding(_SIZE, _FPS), path)
