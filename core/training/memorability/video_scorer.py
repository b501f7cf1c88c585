"""Training a memorability scorer on videos, in the paper's five set-ups.

The baseline uses one segment of each video. The other four add a second segment for one kind of
hard video.
"""

import hashlib
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor

from core.common.errors import InputError, MediaError
from core.common.files import new_folder, record_folder
from core.networks.vivit import ViViT, save_scorer
from core.training.data.frame_store import feature_cache
from core.training.graphs import save_graphs
from core.training.loop import Loss, Run, work_folder
from core.training.memorability.datasets import TRAITS, ScoredVideo, read_segments
from core.training.presets import Schedule

_SCHEDULE = Schedule(30, 16, 1e-3, patience=8, meant_for=500)
_REACTION_S = 0.5  # from seeing a moment to responding
_FEWEST = 20

Picks = Sequence[tuple[ScoredVideo, int]]  # videos, each with the index of a segment


def train_setups(
    scored: Sequence[ScoredVideo],
    other: Sequence[ScoredVideo],
    responses: Mapping[str, Sequence[float]],
    output: Path,
    epochs: int | None = None,
    *,
    progress: bool = False,
) -> dict[str, dict[str, float]]:
    """Train all five set-ups, and save the one that is best on validation.

    Returns:
        Each set-up's Spearman correlation on the validation split, on the dataset's test split
        ("within"), and on the `other` dataset ("across").
    """
    trainer = _Trainer(Run(work_folder((scored, responses, epochs)), progress=progress), epochs)
    scored, other = trainer.readable(scored), trainer.readable(other)
    if len(scored) < _FEWEST:
        raise InputError(f"only {len(scored)} of the videos can be read; {_FEWEST} are needed")
    shuffled = sorted(scored, key=lambda video: hashlib.sha256(video.path.name.encode()).digest())
    splits = {"validation": shuffled[::10], "within": shuffled[1::5], "across": other}
    train = [video for n, video in enumerate(shuffled) if n % 10 and n % 5 != 1]

    ranked = trainer.rank_segments([*train, *splits["validation"]], train, responses)
    first, validation = (
        [(v, ranked[v][0]) for v in split] for split in (train, splits["validation"])
    )
    scores = np.array([video.score for video in train])
    traits = np.array([trainer.read(video.path).traits for video in train]).T
    ease = {"gt score": abs(scores - scores.mean()), **dict(zip(TRAITS, traits, strict=True))}
    networks = {"baseline": trainer.fit("baseline", first, validation)}
    for name, values in ease.items():
        hard = (train[at] for at in np.argsort(values)[: len(train) // 4].tolist())
        second = [(video, segment) for video in hard for segment in ranked[video][1:2]]
        networks[f"+ {name}"] = trainer.fit(name, [*first, *second], validation)
    table = {
        name: {
            split: trainer.spearman(network, videos) for split, videos in splits.items() if videos
        }
        for name, network in networks.items()
    }
    best = max(table, key=lambda name: table[name]["validation"])
    if trainer.run.accelerator.is_main_process:
        with new_folder(output, "scorer") as scratch:
            notes = {"kept": best, "spearman": table, "videos": len(train)}
            save_scorer(networks[best], scratch, notes | {"curves": trainer.run.curves})
            save_graphs(scratch)
        record_folder("scorers", output)
        shutil.rmtree(trainer.run.folder)
    return table


class _Trainer:
    def __init__(self, run: Run, epochs: int | None) -> None:
        self.run = run
        self.read = lru_cache(256)(partial(read_segments, cache=feature_cache()))
        self._schedule = _SCHEDULE.capped(epochs)

    def readable(self, videos: Sequence[ScoredVideo]) -> list[ScoredVideo]:
        def can_read(video: ScoredVideo) -> bool:
            try:
                return bool(self.read(video.path))
            except MediaError:
                return False

        self.run.distribute("decoding", can_read, videos)
        kept = list(filter(can_read, videos))
        if len(kept) < len(videos):
            print(f"{len(videos) - len(kept)} videos are missing or unreadable", file=sys.stderr)
        return kept

    def rank_segments(
        self,
        videos: Sequence[ScoredVideo],
        train: Sequence[ScoredVideo],
        responses: Mapping[str, Sequence[float]],
    ) -> dict[ScoredVideo, list[int]]:
        """Rank each video's segments by how many viewers recognised the video during them.

        For a video with no response times, a first model that saw every segment ranks them.
        """
        ranked, selector = {}, None
        for video in videos:
            frames, middles, _ = self.read(video.path)
            if times := responses.get(video.path.name):
                nearest = abs(np.subtract.outer(np.array(times) - _REACTION_S, middles)).argmin(1)
                merit = np.bincount(nearest, minlength=len(middles))
            else:
                selector = selector or self.fit("selection", self._every(train), [], epochs=0.3)
                merit = selector.score(frames)
            ranked[video] = np.argsort(-merit, kind="stable").tolist()
        return ranked

    def fit(self, name: str, train: Picks, validation: Picks, epochs: float = 1) -> ViViT:
        """Train a new scorer. `epochs` is a fraction of the usual number."""
        torch.manual_seed(self.run.seed)
        network, scores = ViViT(), torch.tensor([video.score for video, _ in train])
        network.scale.copy_(torch.stack([scores.mean(), scores.std() + 1e-6]))
        network.to(self.run.accelerator.device)

        def on(picks: Picks) -> tuple[Loss, int]:
            def loss(rows: Tensor) -> Tensor:
                chosen = [picks[row] for row in rows.tolist()]
                frames = np.stack([self.read(video.path).frames[at] for video, at in chosen])
                found: Tensor = network(torch.from_numpy(frames))
                errors = found - found.new_tensor([video.score for video, _ in chosen])
                return (errors / network.scale[1]).square().mean()

            return loss, len(picks)

        schedule = replace(self._schedule, epochs=max(1, round(epochs * self._schedule.epochs)))
        self.run.fit(name, network, schedule, on(train), on(validation))
        return network

    def spearman(self, network: ViViT, videos: Sequence[ScoredVideo]) -> float:
        """Return the rank correlation with the true scores, scoring a video by its best segment."""
        found = [network.score(self.read(video.path).frames).max() for video in videos]
        return round(float(np.nan_to_num(spearmanr(found, [v.score for v in videos])[0])), 4)

    def _every(self, videos: Sequence[ScoredVideo]) -> Picks:
        return [(v, at) for v in videos for at in range(len(self.read(v.path).middles))]
