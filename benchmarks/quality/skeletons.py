"""Cross-subject accuracy on UTD-MHAD, from 2D joints.

With --validate, one of the training people is held out instead, and the test people are not read.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.measure import table
from core.analysis.gestures.features import WINDOW, arm_features, body_size, resampled
from core.common.arrays import Array
from core.networks.ts_lstm import TSLSTM, IntensiveTSLSTM, PlainLSTM
from core.training.gestures.recordings import Recording, augment, project, read_recordings
from core.training.loop import Run
from core.training.presets import Schedule

_COPIES = 60
_SCHEDULE = Schedule(4, 64, 5e-3)
_NETWORKS = {"LSTM": PlainLSTM, "TS-LSTM": TSLSTM, "iTS-LSTM": IntensiveTSLSTM}


def features(windows: Array) -> Tensor:
    """The arms, and for the actions of the whole body, its other joints and its own movement."""
    neck, size = windows[:, :, 1:2], body_size(windows)[:, None, None, None]
    rest = (
        np.concatenate([(windows[:, :, [0, 9, 10, 12, 13]] - neck) / 2, neck - neck[:, :1]], 2)
        / size
    )
    return torch.from_numpy(
        np.dstack([arm_features(windows), rest.reshape(*rest.shape[:2], -1)])
    ).float()


def window(recording: Recording, random: np.random.Generator | None = None) -> Array:
    along, last = np.linspace(0, 1, WINDOW), len(recording.xyz) - 1
    if not random:
        return project(resampled(recording.xyz, along * last))
    along += random.normal(0, 0.05) * np.sin(np.pi * along) + random.normal(0, 0.025) * np.sin(
        2 * np.pi * along
    )
    start, end = random.normal((0, 1), 0.07)
    seen = augment(resampled(recording.xyz, (start + along * (end - start)) * last), random, 30)
    return np.asarray(seen + random.normal(0, 0.003, seen.shape))


def accuracy(
    network: nn.Module, train: tuple[Tensor, Tensor], test: tuple[Tensor, Tensor], seed: int
) -> float:
    def loss(rows: Tensor) -> Tensor:
        return cross_entropy(network(train[0][rows]), train[1][rows], label_smoothing=0.1)

    with tempfile.TemporaryDirectory() as folder:
        Run(Path(folder), seed).fit("skeletons", network, _SCHEDULE, (loss, len(train[1])))
    return float((network(test[0]).argmax(1) == test[1]).float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    recordings = read_recordings(options.file)
    actions = sorted({each.action for each in recordings})
    if options.validate:
        recordings = [r._replace(is_test=r.person == 5) for r in recordings if not r.is_test]
    train, test = ([r for r in recordings if r.is_test == side] for side in (False, True))
    random = np.random.default_rng(0)
    sides = [
        (
            features(np.stack([window(r, chance) for r in side])),
            torch.tensor([actions.index(r.action) for r in side]),
        )
        for side, chance in ((train * _COPIES, random), (test, None))
    ]
    rows = []
    for name, kind in _NETWORKS.items():
        scores = []
        for seed in range(options.seeds):
            torch.manual_seed(seed)
            scores.append(
                accuracy(kind(sides[0][0].shape[-1], len(actions)), sides[0], sides[1], seed)
            )
        rows.append([name, *(f"{f(scores):.1%}" for f in (np.mean, np.min, np.max))])
    table(["Network", "Mean", "Least", "Most"], rows)


if __name__ == "__main__":
    main()
