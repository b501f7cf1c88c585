"""Camera-independent features of windows of joints, which are (windows, frames, 14, xy)."""

import numpy as np

from core.analysis.gestures.skeleton import ARMS
from core.common.arrays import Array

MIRRORED = [0, 1, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10]  # each joint's other side
ARM_FEATURES = 20

WINDOW = 24


def body_size(windows: Array) -> Array:
    """Estimate body size from the shoulders and upper arms, which show even in a waist-up shot."""
    upper = np.linalg.norm(windows[..., [3, 6], :] - windows[..., [2, 5], :], axis=-1).max(-1)
    across = np.linalg.norm(windows[..., 2, :] - windows[..., 5, :], axis=-1)
    return np.asarray(0.7 * np.percentile(upper, 75, axis=-1) + 0.3 * across.mean(-1) + 1e-6)


def arms(windows: Array) -> Array:
    """Return the shoulders, elbows and wrists relative to the neck, in body sizes.

    The result is (windows, frames, 6, xy).
    """
    return np.asarray(
        (windows[..., ARMS, :] - windows[..., 1:2, :]) / body_size(windows)[:, None, None, None]
    )


def arm_features(windows: Array) -> Array:
    """Return the recogniser's input, as float32 (windows, frames, ARM_FEATURES).

    It holds `arms`, the forearms, the vector between the wrists, and the reach of each arm.
    """
    joints = arms(windows)
    between = joints[..., 2:3, :] - joints[..., 5:6, :]
    forearms = joints[..., [2, 5], :] - joints[..., [1, 4], :]
    flat = np.concatenate([joints, forearms, between], -2).reshape(*joints.shape[:2], -1)
    reach = np.linalg.norm(joints[..., [2, 5], :] - joints[..., [0, 3], :], axis=-1)
    return np.concatenate([flat, reach], -1).astype(np.float32)


def resampled(frames: Array, indices: Array) -> Array:
    """Interpolate frames at fractional indices of any shape, which are clamped to the ends."""
    indices = indices.clip(0, len(frames) - 1)
    lower = indices.astype(int)
    part = (indices - lower).reshape(*indices.shape, *[1] * (frames.ndim - 1))
    return np.asarray(
        frames[lower] * (1 - part) + frames[np.minimum(lower + 1, len(frames) - 1)] * part
    )


def active_span(joints: Array) -> tuple[int, int]:
    """Return the range of frames that holds about nine tenths of the wrists' motion."""
    steps = np.linalg.norm(np.diff(arms(joints[None])[0][:, [2, 5]], axis=0), axis=-1).max(-1)
    energy = np.cumsum(steps**2) / (np.sum(steps**2) + 1e-9)
    return int(np.searchsorted(energy, 0.04)), min(
        int(np.searchsorted(energy, 0.96)) + 2, len(joints)
    )
