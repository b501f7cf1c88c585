"""Windows of joints, (windows, frames, 14, xy), in terms that do not depend on the camera."""

import numpy as np

from core.analysis.gestures.skeleton import ARMS
from core.common.arrays import Array

MIRRORED = [0, 1, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10]  # each joint's other side
ARM_FEATURES = 20

WINDOW = 24


def body_size(windows: Array) -> Array:
    """From the shoulders and upper arms, which show when the picture ends at the waist."""
    upper = np.linalg.norm(windows[..., [3, 6], :] - windows[..., [2, 5], :], axis=-1).max(-1)
    across = np.linalg.norm(windows[..., 2, :] - windows[..., 5, :], axis=-1)
    return np.asarray(0.7 * np.percentile(upper, 75, axis=-1) + 0.3 * across.mean(-1) + 1e-6)


def arms(windows: Array) -> Array:
    """The shoulders, elbows and wrists from the neck, in body sizes: (windows, frames, 6, xy)."""
    return np.asarray(
        (windows[..., ARMS, :] - windows[..., 1:2, :]) / body_size(windows)[:, None, None, None]
    )


def arm_features(windows: Array) -> Array:
    """Those, with the forearms, the line between the wrists, and how far each arm reaches."""
    joints = arms(windows)
    between = joints[..., 2:3, :] - joints[..., 5:6, :]
    forearms = joints[..., [2, 5], :] - joints[..., [1, 4], :]
    flat = np.concatenate([joints, forearms, between], -2).reshape(*joints.shape[:2], -1)
    reach = np.linalg.norm(joints[..., [2, 5], :] - joints[..., [0, 3], :], axis=-1)
    return np.concatenate([flat, reach], -1).astype(np.float32)


def resampled(frames: Array, places: Array) -> Array:
    """The frames at fractional places, of any shape. The ends are held."""
    places = places.clip(0, len(frames) - 1)
    lower = places.astype(int)
    part = (places - lower).reshape(*places.shape, *[1] * (frames.ndim - 1))
    return np.asarray(
        frames[lower] * (1 - part) + frames[np.minimum(lower + 1, len(frames) - 1)] * part
    )


def active_span(joints: Array) -> tuple[int, int]:
    """The frames within which the wrists do nine tenths of their moving."""
    steps = np.linalg.norm(np.diff(arms(joints[None])[0][:, [2, 5]], axis=0), axis=-1).max(-1)
    effort = np.cumsum(steps**2) / (np.sum(steps**2) + 1e-9)
    return int(np.searchsorted(effort, 0.04)), min(
        int(np.searchsorted(effort, 0.96)) + 2, len(joints)
    )
