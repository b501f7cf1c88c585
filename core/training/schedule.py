"""How long and how fast a network is trained."""

import math
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Schedule:
    epochs: int  # at most
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.05
    patience: int | None = None  # epochs without a better validation loss; the best is then kept
    shape: Literal["cosine", "constant", "steps"] = "cosine"
    sparsity: float = 0  # the price of using an input, over the root of the number of examples
    meant_for: int | None = None  # examples; a larger set gets fewer epochs

    def capped(self, epochs: int | None) -> "Schedule":
        return replace(self, epochs=min(self.epochs, epochs or self.epochs))

    def suited(self, count: int) -> "Schedule":
        if not self.meant_for or count <= self.meant_for:
            return self
        share = (self.meant_for / count) ** 0.4
        epochs = max(min(self.epochs, 3), round(share * self.epochs))
        return replace(
            self, epochs=epochs, patience=self.patience and math.ceil(share * self.patience)
        )

    def rate(self, epoch: float) -> float:
        """The learning rate after this many epochs. `steps` is AutoTransition's."""
        if self.shape == "steps":
            share = min(epoch / 5, 0.1 ** ((math.ceil(epoch) - 1) // 10))
        elif self.shape == "cosine":
            along = epoch / self.epochs
            share = min(20 * along, (1 + math.cos(math.pi * along)) / 2)
        else:
            share = 1
        return self.learning_rate * share
