"""Calling torch with arrays."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from core.common.arrays import Array
from core.model.runtime import Step

Function = Callable[..., Sequence[Tensor]]


def on_arrays(function: Function, device: torch.device) -> Step:
    @torch.no_grad()
    def step(*arrays: Array) -> Sequence[Array]:
        tensors = (torch.from_numpy(np.array(each)).to(device) for each in arrays)
        return [each.cpu().numpy() for each in function(*tensors)]

    return step
