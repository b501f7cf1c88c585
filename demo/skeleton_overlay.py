"""Drawing a tracked skeleton over a clip."""

from contextlib import closing
from fractions import Fraction
from pathlib import Path

import cv2

from core.analysis.gestures.skeleton import BONES, FPS, Skeleton
from core.common.parallel import Progress
from core.edit.output_format import limit_short_side
from core.media.picture import Picture
from core.media.reader import ShotReader
from core.media.source import Shot
from core.render.encoder import Encoding
from core.render.previews import write_pictures

_BONE, _JOINT = (70, 255, 190), (255, 255, 255)


def write_overlay(shot: Shot, skeleton: Skeleton, path: Path, progress: Progress) -> None:
    """Write a small video of a shot with its skeleton drawn on it."""
    encoding, count = (
        Encoding(limit_short_side(shot.source.size, 270), Fraction(FPS), "superfast", 25),
        len(skeleton.joints),
    )
    with closing(ShotReader(shot, encoding.size, encoding.fps)) as reader:

        def picture(number: int) -> Picture:
            progress(number, count)
            rgb, joints = reader.frame(number).to_rgb(), skeleton.joints[number]
            places = (joints[:, :2] * len(rgb)).round().astype(int).tolist()
            for a, b in (bone for bone in BONES if joints[bone, 2].min() > 0.5):
                cv2.line(rgb, places[a], places[b], _BONE, 2, cv2.LINE_AA)
                cv2.circle(rgb, places[b], 3, _JOINT, -1, cv2.LINE_AA)
            return Picture.from_rgb(rgb)

        write_pictures(map(picture, range(count)), encoding, path)
