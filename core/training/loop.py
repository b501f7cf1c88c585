"""The training loop of every network. Under `torchrun`, Accelerate distributes its work."""

import hashlib
import math
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from tqdm import tqdm

from core.common.files import atomic_path, home
from core.common.parallel import thread_map
from core.training.presets import Schedule

_ABANDONED_S = 14 * 86400

Loss = Callable[[Tensor], Tensor]  # of the examples at these indices
Curves = dict[str, list[float]]  # of the loss by epoch, in `train` and in `validation`


@dataclass(frozen=True)
class DivisibleLoss:
    """A loss that can be computed a part of a batch at a time, to save memory.

    `share(rows, batch)` returns what `rows` add to the loss of the whole `batch`. The mean of the
    parts' own losses would not do, since they hold unequal numbers of joins and of labels.
    """

    share: Callable[[Tensor, Tensor], Tensor]

    def __call__(self, rows: Tensor, batch: Tensor | None = None) -> Tensor:
        return self.share(rows, rows if batch is None else batch)


def work_folder(inputs: object) -> Path:
    """Return the checkpoint folder for these inputs, and delete abandoned ones.

    The same inputs give the same folder, so that an interrupted run can resume.
    """
    root = home() / "training"
    wanted = root / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    for folder in root.glob("*"):
        with suppress(OSError):  # another process may be doing the same
            if folder != wanted and folder.stat().st_mtime < time.time() - _ABANDONED_S:
                shutil.rmtree(folder)
    return wanted


class _Objective(nn.Module):
    """A loss wrapped as a module, since gradients are synchronised only through `forward`."""

    def __init__(self, network: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.network = network
        self.forward = loss


@dataclass(frozen=True)
class Run:
    """A training run of several stages. Checkpoints in `folder` let it resume after a stop."""

    folder: Path
    seed: int = 0
    progress: bool = False
    curves: dict[str, Curves] = field(default_factory=dict)
    at_once: int | None = None  # the most examples that a DivisibleLoss is given

    @cached_property
    def accelerator(self) -> Accelerator:
        from accelerate import DistributedDataParallelKwargs

        unused = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
        return Accelerator(cpu=not torch.cuda.is_available(), kwargs_handlers=[unused])

    def distribute[T](self, label: str, work: Callable[[T], object], items: Sequence[T]) -> None:
        """Do `work`, which leaves its results on disk, once for each item across all processes."""
        mine = items[self.accelerator.process_index :: self.accelerator.num_processes]
        with self._bar(label, len(mine)) as bar:
            for _ in thread_map(work, mine):
                bar.update()
        self.accelerator.wait_for_everyone()

    def fit(
        self,
        stage: str,
        network: nn.Module,
        schedule: Schedule,
        train: tuple[Loss, int],
        validation: tuple[Loss, int] | None = None,
    ) -> None:
        """Minimise a loss, given with its number of examples.

        A run that resumes ends with the same weights as one that was never stopped.
        """
        accelerator, (loss, count), checkpoint = (
            self.accelerator,
            train,
            self.folder / f"{stage}.pt",
        )
        schedule = schedule.scaled_for(count)
        trainable = [each for each in network.parameters() if each.requires_grad]
        optimiser = torch.optim.AdamW(trainable, weight_decay=schedule.weight_decay, fused=True)
        curves: Curves = {"train": [], "validation": []}
        best = None
        if checkpoint.exists():
            saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
            network.load_state_dict(saved["network"])
            optimiser.load_state_dict(saved["optimiser"])
            curves, best = saved["curves"], saved["best"]
        objective, stepper = accelerator.prepare(_Objective(network, loss), optimiser)
        steps, done = math.ceil(count / schedule.batch_size), len(curves["train"])
        with self._bar(stage, steps * schedule.epochs, steps * done) as bar:
            for epoch in range(done, schedule.epochs):
                if _has_stalled(curves["validation"], schedule.patience):
                    break
                torch.manual_seed(self.seed * 1000 + epoch)
                network.train()
                total = 0.0
                for step, rows in enumerate(torch.randperm(count).tensor_split(steps), 1):
                    optimiser.param_groups[0]["lr"] = schedule.rate(epoch + step / steps)
                    stepper.zero_grad()
                    total += self._backward(objective, self._calls(loss, self._part(rows))) / steps
                    accelerator.clip_grad_norm_(trainable, 2.0)
                    stepper.step()
                    bar.update()
                network.eval()
                curves["train"].append(self._mean(total))
                if validation and validation[1]:
                    score = self._score(*validation, 4 * schedule.batch_size)
                    if schedule.patience and score < min(curves["validation"], default=math.inf):
                        best = deepcopy(network.state_dict())
                    curves["validation"].append(score)
                bar.set_postfix({name: each[-1] for name, each in curves.items() if each}, False)
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                self._save(checkpoint, state | {"curves": curves, "best": best})
        if best:
            network.load_state_dict(best)
        network.eval()
        accelerator.free_memory()
        self.curves[stage] = curves

    def _part(self, rows: Tensor) -> Tensor:
        """Return this process's part of a batch. It is never empty, since all must take a step."""
        return rows[self.accelerator.process_index % len(rows) :: self.accelerator.num_processes]

    def _calls(self, loss: Loss, batch: Tensor) -> list[tuple[Tensor, ...]]:
        """Return the arguments of the calls of `loss` whose results add up to a batch's loss."""
        if self.at_once and isinstance(loss, DivisibleLoss):
            return [(rows, batch) for rows in torch.split(batch, self.at_once)]
        return [(batch,)]

    def _backward(self, objective: nn.Module, calls: Sequence[tuple[Tensor, ...]]) -> float:
        """Accumulate the gradients of these calls, and return the sum of their losses."""
        total = 0.0
        for number, arguments in enumerate(calls, 1):
            # Processes may make unequal numbers of calls, so they synchronise only on the last.
            with self.accelerator.no_sync(objective) if number < len(calls) else nullcontext():
                self.accelerator.backward(value := objective(*arguments))
            total += value.item()
        return total

    def _mean(self, value: float) -> float:
        """Average a value over the processes, so that they all stop at the same epoch."""
        shared = self.accelerator.reduce(
            torch.tensor(value, device=self.accelerator.device), "mean"
        )
        return round(float(shared), 5)

    @torch.no_grad()
    def _score(self, loss: Loss, count: int, batch_size: int) -> float:
        batches = torch.split(self._part(torch.arange(count)), batch_size)
        total = sum(
            loss(*arguments).item() * len(batch)
            for batch in batches
            for arguments in self._calls(loss, batch)
        )
        return self._mean(total / sum(map(len, batches)))

    def _save(self, checkpoint: Path, state: dict[str, Any]) -> None:
        if self.accelerator.is_main_process:
            self.folder.mkdir(parents=True, exist_ok=True)
            with atomic_path(checkpoint) as scratch:
                torch.save(state, scratch)

    def _bar(self, label: str, total: int, done: int = 0) -> "tqdm[Any]":
        shown = self.progress and self.accelerator.is_main_process and done < total
        return tqdm(desc=label, total=total, initial=done, disable=not shown, mininterval=1)


def _has_stalled(losses: list[float], patience: int | None) -> bool:
    return bool(losses and patience and len(losses) - losses.index(min(losses)) > patience)
