"""AutoTransition's choice: the best match at each join, with no style and no limit on repeats."""

from collections.abc import Sequence

from core.errors import ModelError
from core.features.extract import Features
from core.model.runner import Runner
from core.model.windows import window, window_start
from core.recommend.search import Choices, shortlist


def retrieve(model: Runner, features: Sequence[Features]) -> Choices:
    if not (size := model.manifest.autotransition):
        raise ModelError("this model was built without AutoTransition; train it again to add it")
    ranked, first = [], None
    for join in range(len(features) - 1):
        if first != (first := window_start(join, len(features), size.max_clips)):
            (scores,) = model.steps.retrieve(*window(features, first, size.max_clips))
        ranked.append(shortlist(range(scores.shape[1]), scores[join - first]))
    return Choices(tuple(each[0][0] for each in ranked), tuple(ranked))
