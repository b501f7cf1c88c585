"""Training the recogniser that is shipped, from recorded skeletons and model-written movements."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor
from torch.nn.functional import cross_entropy

from core.analysis.gestures import skeleton
from core.analysis.gestures.features import (
    ARM_FEATURES,
    MIRRORED,
    WINDOW,
    active_span,
    arm_features,
    resampled,
)
from core.analysis.gestures.recogniser import BUILT_IN, NONE
from core.common.arrays import Array
from core.common.destinations import Destination, Kind
from core.common.errors import InputError
from core.networks.ts_lstm import IntensiveTSLSTM
from core.training.gestures import recordings, synthetic_poses
from core.training.gestures.recordings import Recording, augment, project, read_recordings
from core.training.loop import Run, work_folder
from core.training.presets import Schedule

CLASSES = NONE, *BUILT_IN
HELD_OUT = 5, 6  # UTD-MHAD's people of whom there is video to test on
GESTURE_OF = {"wave": "wave", "clap": "clap", "throw": "throw", "boxing": "punch"}
GESTURE_OF |= {"basketball_shoot": "shoot"}
TOO_ALIKE = "tennis_serve", "pickup_throw", "push", "knock", "catch", "throwBasketball"
_NONE_SHARE = 0.6
_SCHEDULE = Schedule(5, 128, 4e-3)


def build_recogniser(
    files: Sequence[Path],
    output: Path,
    count: int = 50_000,
    *,
    force: bool = False,
    progress: bool = False,
) -> None:
    """Train the recogniser on `count` generated windows, and write its weights to `output`."""
    destination = Destination(output, Kind("recogniser", (".safetensors",)), files, force=force)
    by_gesture: dict[str, list[Recording]] = {name: [] for name in CLASSES}
    for each in (each for file in files for each in read_recordings(file)):
        if each.action not in TOO_ALIKE and each.person not in HELD_OUT:
            by_gesture[GESTURE_OF.get(each.action, NONE)].append(each)
    if missing := [name for name, found in by_gesture.items() if not found]:
        raise InputError(f"the skeletons hold no example of {', '.join(missing)}")
    random = np.random.default_rng(0)
    probabilities = [_NONE_SHARE, *[(1 - _NONE_SHARE) / len(BUILT_IN)] * len(BUILT_IN)]
    labels = random.choice(len(CLASSES), count, p=probabilities)
    windows = np.stack([_example(CLASSES[label], by_gesture, random) for label in labels])
    run = Run(work_folder((files, count)), progress=progress)
    inputs, targets = (
        torch.from_numpy(each).to(run.accelerator.device)
        for each in (arm_features(windows), labels)
    )
    torch.manual_seed(0)
    network = IntensiveTSLSTM(ARM_FEATURES, len(CLASSES)).to(run.accelerator.device)

    def loss(rows: Tensor) -> Tensor:
        return cross_entropy(network(inputs[rows]), targets[rows], label_smoothing=0.02)

    run.fit("gestures", network, _SCHEDULE, (loss, count))
    destination.write(safetensors.torch.save(network.cpu().state_dict()))
    shutil.rmtree(run.folder)


def _example(name: str, recorded: dict[str, list[Recording]], random: np.random.Generator) -> Array:
    if name in synthetic_poses.MOVES and random.random() < 0.55:
        xyz = synthetic_poses.perform(name, random)
    else:
        xyz = _excerpt(recorded[name][int(random.integers(len(recorded[name])))].xyz, name, random)
    projected = augment(
        xyz, random, 130 if name in (NONE, "throw") and random.random() < 0.4 else 50
    )
    if random.random() < 0.5:
        projected = projected[:, MIRRORED] * (-1, 1)
    if random.random() < 0.1:  # from behind, or with its sides mistaken
        projected = projected * (-1, 1)
    # An estimator's joints jitter, the wrists most, and they are smoothed afterwards.
    jitter = random.normal(0, random.uniform(0.0005, 0.005), projected.shape)
    jitter[:, skeleton.WRISTS] *= 1.5
    if name == NONE and random.random() < 0.25:  # a hidden wrist jumps about
        jitter[:, random.choice(skeleton.WRISTS)] += random.normal(0, 0.05, (WINDOW, 2)) * (
            random.random((WINDOW, 1)) < 0.25
        )
    return np.asarray(gaussian_filter1d(projected + jitter, 0.6, 0), np.float32)


def _excerpt(xyz: Array, name: str, random: np.random.Generator) -> Array:
    middle = random.uniform(0, len(xyz))
    if name != NONE:
        middle = (
            np.mean(active_span(project(xyz))) + random.normal(0, 0.2) * recordings.RECORDED_FPS
        )
    step = recordings.RECORDED_FPS / skeleton.FPS * random.lognormal(0, 0.18)
    return resampled(xyz, middle + step * (np.arange(WINDOW) - WINDOW / 2))
