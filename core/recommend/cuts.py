"""Where a style's plain cuts go. The network only ranks transitions, so this is a rule."""

from collections.abc import Collection, Sequence

import numpy as np

from core.features.extract import Features


def place_cuts(features: Sequence[Features], share: float, pinned: Collection[int]) -> set[int]:
    """`share` of the free joins. Transitions are spread out, each where the look changes most."""
    free = [join for join in range(len(features) - 1) if join not in pinned]
    n_transitions = round((1 - share) * len(free))

    def change(join: int) -> float:
        return features[join].tail.unlikeness(features[join + 1].head)

    parts = np.array_split(free, n_transitions) if n_transitions else []
    return set(free) - {max(part.tolist(), key=change) for part in parts}
