"""Loading weights that were read without torch into a network."""

from pathlib import Path

import torch
from torch import nn

from core.common.errors import ModelError
from core.model.weights import Weights


def load_arrays(network: nn.Module, weights: Weights, path: Path) -> None:
    """Set all of a network's weights. Raises ModelError, naming `path`, if they do not fit it."""
    try:
        network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
    except RuntimeError as error:
        raise ModelError(f"{path}: is damaged, or holds another kind of network") from error
