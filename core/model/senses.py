"""Reading the edges of clips: what both recommenders do first."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from core.features import looks, sound
from core.features.edges import PAN, ZOOM, Measures

_LEAST_MEASURED, _LEAST_SPREAD = 0.5, 0.02


class Inputs(NamedTuple):
    """`Features` of several edits. Each is (edits, clips, head and tail, ...)."""

    measured: Tensor
    learned: Tensor
    look: Tensor
    sound: Tensor


def noticeable(measured: Tensor) -> Tensor:
    """Speeds span orders of magnitude. Each measure is scaled by what a viewer would notice."""
    step = Measures(PAN, PAN, ZOOM, 0.01, 0.25, 0.1, 0.04, 0.04, 0.08)
    usual = Measures(0, 0, 0, 0, 0.45, 0.2, 0, 0, 0.08)
    return torch.asinh((measured - measured.new_tensor(usual)) / measured.new_tensor(step))


class Sight(nn.Module):
    """All that is seen of each edge, to (edits, clips, 2, width).

    Inputs are put on one scale, and training pays for each that it uses. Without that, a few
    hundred joins would be learned by heart.
    """

    def __init__(self, learned_width: int, width: int, *, with_look: bool = True) -> None:
        super().__init__()
        self._with_look = with_look
        count = len(Measures._fields) + looks.WIDTH * with_look
        self.mean = nn.Buffer(torch.zeros(count + learned_width))
        self.spread = nn.Buffer(torch.ones(count + learned_width))
        self.select = nn.Linear(count + learned_width, width)
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(width, width))
        with torch.no_grad():  # a backbone's many features start quieter than the few plain ones
            self.select.weight[:, count:] *= 0.1

    def fit_scale(self, inputs: Inputs, real: Tensor) -> None:
        values = self._values(inputs)[real].flatten(0, 1)
        self.mean.copy_(values.mean(0))
        spread = values.std(0, correction=0)
        # A difference too small to see is not made large: it would be the codec's doing.
        spread[: len(Measures._fields)].clamp_(min=_LEAST_MEASURED)
        self.spread.copy_(spread + _LEAST_SPREAD)

    def cost(self) -> Tensor:
        """The group lasso: it drives all the weights of an unneeded input to zero together."""
        total: Tensor = self.select.weight.norm(dim=0).sum()
        return total

    def forward(self, inputs: Inputs) -> Tensor:
        chosen = self.select(((self._values(inputs) - self.mean) / self.spread).clamp(-6, 6))
        seen: Tensor = chosen + self.mix(chosen)
        return seen

    def _values(self, inputs: Inputs) -> Tensor:
        parts = noticeable(inputs.measured), *[inputs.look] * self._with_look, inputs.learned
        return torch.cat(parts, -1)


class Hearing(nn.Module):
    """Each edge's log-mel, to (edits, clips, 2, width). It stands in for the Harmonic CNN."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(sound.BANDS, 64, 3), nn.GELU(), nn.Conv1d(64, 64, 3, stride=2), nn.GELU()
        )
        self.project = nn.Sequential(nn.LayerNorm(128), nn.Linear(128, width))

    def forward(self, inputs: Inputs) -> Tensor:
        maps = self.layers(4 * inputs.sound.flatten(0, 2) - 1)
        heard: Tensor = self.project(torch.cat([maps.mean(-1), maps.amax(-1)], -1))
        return torch.unflatten(heard, 0, inputs.sound.shape[:3])
