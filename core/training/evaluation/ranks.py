"""Ranking the true transitions under each method, and computing recall and mean rank."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor

from core.common.arrays import Array
from core.networks.vtrans4style import VTrans4Style
from core.training.data.examples import Windows
from core.training.losses import NO_LABEL
from core.training.sequence import Batch

_BATCH = 128
_RESAMPLES = 1000
METRICS = "recall_at_1", "recall_at_5", "mean_rank"

# From a batch, to the scores of the classes at a join given the classes before it.
Method = Callable[[Batch], Callable[[Tensor], Tensor]]


class Ranked(NamedTuple):
    """A method's scores, with a row for each scored join."""

    videos: Array
    truth: Array
    scores: Array  # (joins, classes), larger being better


def vtrans4style(model: VTrans4Style, *, by_logits: bool = False) -> Method:
    """Return the method that scores classes by similarity to h_decode, or by the logits."""

    def read(batch: Batch) -> Callable[[Tensor], Tensor]:
        z = model.encoder(batch.inputs, batch.padding)[1]

        def step(history: Tensor) -> Tensor:
            decoded = model.decoder(z, model.embed(history), batch.padding)[:, -1]
            scores: Tensor = decoded @ model.class_embeddings.T
            return model.decoder.to_logits(decoded) if by_logits else scores

        return step

    return read


def autotransition(model: VTrans4Style) -> Method:
    """Return the method that scores classes with AutoTransition, which ignores the history."""

    def read(batch: Batch) -> Callable[[Tensor], Tensor]:
        assert model.autotransition
        scores: Tensor = model.autotransition(batch.inputs, batch.padding)
        return lambda history: scores[:, history.shape[1]]

    return read


def frequency(counts: Array, *, repeat_last: bool = False) -> Method:
    """Return the baseline that ranks classes by their frequency in training.

    With `repeat_last`, the most recent transition comes first.
    """

    def step(history: Tensor) -> Tensor:
        scores = torch.tensor(counts / max(1, counts.sum())).repeat(len(history), 1)
        for row, earlier in enumerate(history.tolist() if repeat_last else ()):
            for kind in [kind for kind in earlier if kind != NO_LABEL][-1:]:
                scores[row, kind] += 2
        return scores.to(history.device)

    return lambda batch: step


@torch.no_grad()
def rank(method: Method, windows: Windows, device: torch.device, *, forced: bool = False) -> Ranked:
    """Score the classes at every labelled join.

    The method is given its own earlier choices (free running), or the true ones if `forced`
    (teacher forcing).
    """
    chosen = [list(classes) for classes in windows.classes]
    found = []
    for rows in _in_order(windows):
        batch, places = windows.batch(rows, device), [windows.windows[row] for row in rows.tolist()]
        history, step = batch.classes.clone(), method(batch)
        for row, (video, first, new_from) in enumerate(places):
            history[row, :new_from] = history.new_tensor(chosen[video][first : first + new_from])
        for join in range(history.shape[1]):
            scores = step(history[:, :join]).cpu().numpy()
            for row in batch.scored[:, join].nonzero()[:, 0].tolist():
                video, first, _ = places[row]
                found.append((video, windows.classes[video][first + join], scores[row]))
                if not forced:
                    history[row, join] = chosen[video][first + join] = int(scores[row].argmax())
    return Ranked(*map(np.array, zip(*found, strict=True)))


def _in_order(windows: Windows) -> Iterator[Tensor]:
    """Yield batches in which a video's earlier windows come before its later ones."""

    def first(row: int) -> int:
        return windows.windows[row].first

    for _, rows in groupby(sorted(range(len(windows)), key=first), first):
        yield from torch.split(torch.tensor(list(rows)), _BATCH)


def by_join(ranked: Ranked) -> Array:
    """Return the METRICS of each join. Ranks count from 1, and tied classes share their places."""
    rows = np.arange(len(ranked.truth)), ranked.truth
    best, worst = (rankdata(-ranked.scores, way, axis=1)[rows] for way in ("min", "max"))
    recalls = (((k - best + 1) / (worst - best + 1)).clip(0, 1) for k in (1, 5))
    return np.stack([*recalls, (best + worst) / 2], 1)


def figures(ranked: Ranked) -> dict[str, Any]:
    """Return the METRICS, with 95% bootstrap intervals from resampling whole videos."""
    values, videos = by_join(ranked), np.unique(ranked.videos, return_inverse=True)[1]
    sums = np.stack([np.bincount(videos, column) for column in (*values.T, None)], 1)
    random = np.random.default_rng(0)
    draws = np.stack([random.choice(sums, len(sums)).sum(0) for _ in range(_RESAMPLES)])
    bounds = np.percentile(draws[:, :-1] / draws[:, -1:], (2.5, 97.5), axis=0).T.round(4).tolist()
    means = dict(zip(METRICS, values.mean(0).round(4).tolist(), strict=True))
    return means | {"intervals": dict(zip(METRICS, bounds, strict=True))}
