"""Reading recorded skeletons, and augmenting them for training."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from core.common.arrays import Array
from core.common.errors import InputError

RECORDED_FPS = 30
_PARENTS = 1, 1, 1, 2, 3, 1, 5, 6, 1, 8, 9, 1, 11, 12
_OUTWARD = 0, *range(2, 14)


class Recording(NamedTuple):
    """One person's recorded performance of one action."""

    xyz: Array  # (frames, 14, 3), in metres from the camera
    action: str
    person: int
    is_test: bool


def read_recordings(path: Path) -> list[Recording]:
    """Read an .npz file with `xyz`, `offsets`, `label`, `classes`, `subject` and `is_test`."""
    try:
        with np.load(path) as saved:
            parts = np.split(saved["xyz"].astype(float), saved["offsets"][1:-1])
            about = saved["classes"][saved["label"]], saved["subject"], saved["is_test"]
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{path}: is not a set of skeletons ({error})") from error
    return list(map(Recording, parts, *(each.tolist() for each in about)))


def project(xyz: Array) -> Array:
    """Project 3D points to 2D with a pinhole camera."""
    return np.asarray(xyz[..., :2] / xyz[..., 2:])


def augment(xyz: Array, random: np.random.Generator, yaw: float) -> Array:
    """Randomise the body's proportions, turn it by up to about `yaw` degrees, and project to 2D."""
    body = xyz.copy()
    for joint in _OUTWARD:  # each bone is a little longer or shorter, and points a little off
        bone = xyz[:, joint] - xyz[:, _PARENTS[joint]]
        slip = random.normal(0, 0.06, 3) * np.linalg.norm(bone, axis=-1, keepdims=True)
        body[:, joint] = body[:, _PARENTS[joint]] + bone * random.lognormal(0, 0.08) + slip
    middle = body[:, 1].mean(0)
    turn = Rotation.from_euler("yxz", random.normal(0, (yaw / 2, 7, 3)), degrees=True).as_matrix()
    moved = (body - middle) @ turn.T * (random.lognormal(0, 0.08), 1, 1)
    return project(moved + middle * (1, 1, random.uniform(0.8, 1.3)))
