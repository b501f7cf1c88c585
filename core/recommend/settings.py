"""The settings of a recommendation, and the presets for steering."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.common.errors import InputError, unknown

if TYPE_CHECKING:  # the command line reads this module before it knows that it needs more
    from core.model.styles import AnyStyle

MAX_STRENGTH = 10
VTRANS4STYLE, AUTOTRANSITION = METHODS = "vtrans4style", "autotransition"


@dataclass(frozen=True)
class Preset:
    """The hyperparameters of style steering and refinement."""

    steps: int  # of activation maximisation, for each join
    learning_rate: float
    normalised: bool  # each step has a set length, whatever the gradient's is
    constrained: bool  # the choice must also suit the footage, and vary
    candidates: int = 5  # K, of the refinement


PRESETS = {
    "default": Preset(steps=4, learning_rate=2.5, normalised=True, constrained=True, candidates=8),
    "paper": Preset(steps=5000, learning_rate=0.1, normalised=False, constrained=False),
}


@dataclass(frozen=True)
class Settings:
    """The user's options for a recommendation. Invalid values raise InputError."""

    style: "AnyStyle | None" = None
    strength: float = 1.0  # 0 leaves the model unsteered
    variety: float = 0.5  # 0 allows any repeat; 1 allows none within seven joins
    preset: str = "default"
    method: str = VTRANS4STYLE

    @property
    def steering(self) -> "AnyStyle | None":
        """The style to steer toward, or None if there is none or its strength is 0."""
        return self.style if self.strength else None

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= MAX_STRENGTH:
            raise InputError(f"strength must be from 0 to {MAX_STRENGTH}, not {self.strength:g}")
        if not 0 <= self.variety <= 1:
            raise InputError(f"variety must be from 0 to 1, not {self.variety:g}")
        if self.preset not in PRESETS:
            raise InputError(unknown("preset", self.preset, PRESETS))
        if self.method not in METHODS:
            raise InputError(unknown("method", self.method, METHODS))
        if self.method == AUTOTRANSITION and self.steering:
            raise InputError("AutoTransition cannot be steered; leave out the style")
