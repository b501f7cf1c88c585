"""The transitions that each condition gives a set of clips."""

import numpy as np

from core.cache import Cache
from core.features.extract import extract_all
from core.model.runner import Runner
from core.recommend.recommender import recommend_for
from core.recommend.settings import AUTOTRANSITION, Settings
from core.study.footage import Material
from core.styles.shelf import AnyStyle
from core.transitions.catalog import CUT, NAMES, POPULARITY


def choose(
    condition: str,
    material: Material,
    style: AnyStyle | None,
    model: Runner,
    cache: Cache,
    random: np.random.Generator,
) -> tuple[str, ...]:
    timing, count = material.timing, len(material.timing.overlaps)
    if condition == "person":
        return material.person
    if condition == "cuts":
        return (CUT,) * count
    if condition == "random":  # the starter saw no editor, so it has only AutoTransition's order
        uses = model.manifest.training.get("uses")
        weights = np.array([uses[name] for name in NAMES]) if uses else POPULARITY
        return tuple(random.choice(NAMES, count, p=weights / weights.sum()).tolist())
    settings = Settings(method=condition) if condition == AUTOTRANSITION else Settings(style)
    features = extract_all(timing.shots, model.senses, cache)
    plan = timing.plan
    found = recommend_for(plan.clips, timing.shots, features, model, settings, plan.output)
    refined = tuple(join.name for join in found.timeline.plan.transitions)
    return found.decoded if condition == "steered" else refined
