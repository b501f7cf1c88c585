"""The settings of a recommendation, and the presets for steering."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.common.arguments import check_fields
from core.common.errors import InputError, unknown

if TYPE_CHECKING:  # the command line reads this module before it knows that it needs more
    from core.model.styles import AnyStyle

MAX_STRENGTH = 10
_MAX_CANDIDATES = 30
VTRANS4STYLE, AUTOTRANSITION = METHODS = "vtrans4style", "autotransition"


@dataclass(frozen=True)
class Steering:
    """How a style is imposed on the network's predictions.

    Attributes:
        steps: Gradient steps on z for each join. With any, the search is the paper's: activation
            maximisation, and then a refinement that maximises the cosine to the style. With 0, the
            predictions are reweighted by the style's mix, and the refinement chooses a few kinds.
        learning_rate: Of each step.
        style_weight: Of the style loss in Eq. 10. It is multiplied by the strength.
        reconstruction_weight: Of the reconstruction loss in Eq. 10.
        candidates: K, the classes that the refinement chooses among: for each join in the paper's
            search, and for the whole edit in the other.
        refine: Whether to refine at all.
    """

    steps: int = 0
    learning_rate: float = 0.1
    style_weight: float = 1
    reconstruction_weight: float = 1
    candidates: int = 8
    refine: bool = True

    def __post_init__(self) -> None:
        check_fields(self)
        for name in ("steps", "learning_rate", "style_weight", "reconstruction_weight"):
            if getattr(self, name) < 0:
                raise InputError(f"{name} must not be negative")
        if not 1 <= self.candidates <= _MAX_CANDIDATES:
            raise InputError(f"candidates must be from 1 to {_MAX_CANDIDATES}")


PRESETS = {"default": Steering(), "paper": Steering(steps=5000, candidates=5)}


@dataclass(frozen=True)
class Settings:
    """The user's options for a recommendation. Invalid values raise InputError."""

    style: "AnyStyle | None" = None
    strength: float = 1.0  # 0 leaves the model unsteered
    variety: float = 0.5  # 0 keeps to the fewest kinds; 1 allows no repeat in seven transitions
    preset: str | Steering = "default"
    method: str = VTRANS4STYLE
    cuts: float | None = None  # the share of joins; None leaves it to the style and the footage

    @property
    def search(self) -> Steering:
        return PRESETS[self.preset] if isinstance(self.preset, str) else self.preset

    @property
    def steering(self) -> "AnyStyle | None":
        """The style to steer toward, or None if there is none or its strength is 0."""
        return self.style if self.strength else None

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= MAX_STRENGTH:
            raise InputError(f"strength must be from 0 to {MAX_STRENGTH}, not {self.strength:g}")
        if not 0 <= self.variety <= 1:
            raise InputError(f"variety must be from 0 to 1, not {self.variety:g}")
        if self.cuts is not None and not 0 <= self.cuts <= 1:
            raise InputError(f"cuts must be a share from 0 to 1, not {self.cuts:g}")
        if isinstance(self.preset, str) and self.preset not in PRESETS:
            raise InputError(unknown("preset", self.preset, PRESETS))
        if self.method not in METHODS:
            raise InputError(unknown("method", self.method, METHODS))
        if self.method == AUTOTRANSITION and self.steering:
            raise InputError("AutoTransition cannot be steered; leave out the style")
