"""AutoTransition's choice: the best match at each join, with no style and no limit on repeats."""

from collections.abc import Sequence

import torch

from core.errors import ModelError
from core.features.extract import Features
from core.model.bundle import Model
from core.model.senses import Inputs
from core.model.transformer import window_start
from core.recommend.search import Choices, shortlist


@torch.no_grad()
def retrieve(model: Model, features: Sequence[Features]) -> Choices:
    if not model.autotransition or not (size := model.manifest.autotransition):
        raise ModelError("this model was built without AutoTransition; train it again to add it")
    inputs, ranked, first = Inputs.of(features, model.device), [], None
    for join in range(len(features) - 1):
        if first != (first := window_start(join, len(features), size.max_clips)):
            scores = model.autotransition(inputs.window(first, size.max_clips))[0].cpu().numpy()
        ranked.append(shortlist(range(scores.shape[1]), scores[join - first]))
    return Choices(tuple(each[0][0] for each in ranked), tuple(ranked))
