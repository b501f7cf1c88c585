"""The few scores by which one model is compared with another."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from core.corpus.examples import examples_of
from core.corpus.library import Library
from core.corpus.values import TEST, Corpus, Edit
from core.corpus.windows import Windows
from core.evaluate.ranks import figures, rank, vtrans4style
from core.model.bundle import Model
from core.training.embedding import predict, score_embeddings
from core.training.loop import Run


def held_out_scores(model: Model, corpus: Corpus, run: Run) -> dict[str, Any]:
    """Empty if the corpus has no test video with a transition."""
    library, manifest = Library(model), model.manifest
    edits = library.decode(corpus.side(TEST), run)
    windows = Windows(library, edits, manifest.classes, manifest.dimensions.max_clips)
    if not windows:
        return {}
    library.describe(edits, run)
    ranked = rank(vtrans4style(model), windows, model.device)
    examples = examples_of(library, edits, manifest, model.mln.backbone.side)
    scores = {"videos": len(edits), "joins": len(ranked.truth), **figures(ranked)}
    scores["transitions_named"] = score_embeddings(model, examples)["recall_at_1"]
    if named := name_styles(model, library, edits):
        scores["styles_named"] = round(sum(a == b for a, b in named) / len(named), 4)
    return scores


def name_styles(model: Model, library: Library, edits: Sequence[Edit]) -> list[tuple[str, str]]:
    """The label of each video that has one, and the model's style that is nearest to it."""
    names = [style.name for style in model.manifest.styles]
    cosines = ((e.style, style_cosines(model, library, e)) for e in edits if e.style and names)
    return [(style, names[int(each.argmax())]) for style, each in cosines if each is not None]


def style_cosines(model: Model, library: Library, edit: Edit) -> Tensor | None:
    """From the mean of a video's transitions, as they look, to each style. None if it has none."""
    examples = examples_of(library, [edit], model.manifest, model.mln.backbone.side)
    if not examples:
        return None
    units = predict(model, examples, torch.arange(len(examples)))[1]
    return model.style_embeddings.cpu() @ normalize(units.sum(0), dim=0)


def doubts(model: Model, edits: Sequence[Edit], run: Run) -> dict[str, float]:
    """By digest: 1 less the gap between the two nearest styles.

    A video with no transition gets 0, since its label would teach the model nothing.
    """
    library, found = Library(model), {}
    for edit in library.decode(edits, run):
        found[edit.digest] = 0.0
        if (cosines := style_cosines(model, library, edit)) is not None:
            *_, second, first = sorted([-1, -1, *cosines.tolist()])
            found[edit.digest] = max(0, 1 - (first - second))
    return found
