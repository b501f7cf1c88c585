"""The one training loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from core.files import replacing


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.05


def fit(
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    n_examples: int,
    schedule: Schedule,
    checkpoint: Path,
    *,
    seed: int,
    progress: bool = False,
) -> list[float]:
    """Minimise `loss`, a function of example indices, and return each epoch's mean.

    The checkpoint is written after every epoch. A run that resumes from it ends with the same
    weights as one that was never stopped.
    """
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay)
    curve: list[float] = []
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        curve = saved["curve"]
    per_epoch = math.ceil(n_examples / schedule.batch_size)
    total, step = per_epoch * schedule.epochs, per_epoch * len(curve)
    network.train()
    with tqdm(desc=checkpoint.stem, total=total, initial=step, disable=not progress) as bar:
        for epoch in range(len(curve), schedule.epochs):
            torch.manual_seed(seed * 1000 + epoch)
            losses = []
            for rows in torch.randperm(n_examples).tensor_split(per_epoch):
                step += 1
                warm_up, decay = 20 * step / total, (1 + math.cos(math.pi * step / total)) / 2
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(warm_up, decay)
                optimiser.zero_grad()
                value = loss(rows)
                torch.autograd.backward(value)
                nn.utils.clip_grad_norm_(network.parameters(), 2.0)
                optimiser.step()
                losses.append(value.item())
                bar.update()
            curve.append(round(sum(losses) / len(losses), 4))
            bar.set_postfix(loss=curve[-1])
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(checkpoint) as scratch:
                torch.save({**state, "curve": curve}, scratch)
    network.eval()
    return curve
