"""The ablations of the paper's Tables 1 and 2. Each row trains a new recommender."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from core.networks.autotransition import AutoTransition
from core.networks.decoder import Decoder
from core.networks.encoder import Encoder
from core.networks.vtrans4style import VTrans4Style
from core.recommend.settings import AUTOTRANSITION, METHODS, VTRANS4STYLE
from core.training.data.corpus import SPLITS, TRAIN, Corpus
from core.training.data.examples import Windows, examples_of
from core.training.data.feature_store import FeatureStore
from core.training.embedding import MIN_EXAMPLES, classifier_embeddings
from core.training.evaluation import ranks
from core.training.loop import Run
from core.training.presets import PRESETS
from core.training.sequence import LOSSES, train_autotransition, train_recommender


def ablate(model: VTrans4Style, store: FeatureStore, corpus: Corpus, run: Run) -> dict[str, Any]:
    """Train and score a recommender for each kind of embedding and each loss.

    All use the model's own features, which must already be in `store` for the videos of `corpus`.
    """
    manifest, used = model.manifest, model.manifest.training.get("options", {})
    preset, epochs = PRESETS[used.get("preset", "default")], used.get("epochs")
    width, plain = model.clip_backbone.width, manifest.backbone_only
    sizes = {VTRANS4STYLE: manifest.dimensions}
    sizes[AUTOTRANSITION] = manifest.autotransition or manifest.dimensions
    modalities, count = tuple({"look", *manifest.senses}), len(manifest.classes)

    def row(method: str, name: str, embeddings: Tensor, *losses: str) -> dict[str, Any]:
        size, fresh = sizes[method], deepcopy(model)
        stage = replace(run, folder=run.folder / "-".join((name, *losses)), curves={})
        train, validation, test = (
            Windows(store, corpus.split(split), manifest.classes, size.max_clips)
            for split in SPLITS
        )
        torch.manual_seed(run.seed)
        if method == AUTOTRANSITION:
            fresh.autotransition = AutoTransition(
                size, width, count, modalities, backbone_only=plain
            ).to(model.device)
            schedule = preset.autotransition.capped(epochs)
            train_autotransition(fresh, embeddings, train, validation, schedule, stage)
            scorer = ranks.autotransition(fresh)
        else:
            fresh.encoder = Encoder(size, width, modalities, backbone_only=plain)
            fresh.decoder = Decoder(size, count)
            fresh.to(model.device).class_embeddings.copy_(embeddings)
            schedule = preset.recommender.capped(epochs)
            train_recommender(fresh, train, validation, schedule, stage, losses=losses or LOSSES)
            scorer = ranks.vtrans4style(fresh, by_logits=losses == ("classification",))
        return ranks.figures(ranks.rank(scorer, test, model.device))

    side = model.mln.backbone.side
    examples = examples_of(store, corpus.split(TRAIN), manifest, side, MIN_EXAMPLES)
    generator = torch.Generator().manual_seed(run.seed)
    spaces = {
        "random": normalize(torch.randn(model.class_embeddings.shape, generator=generator), dim=1),
        "classifier": classifier_embeddings(model, examples, preset.classifier.capped(epochs), run),
        "mln": model.class_embeddings,
    }
    table = {name: {m: row(m, name, space) for m in METHODS} for name, space in spaces.items()}
    losses = {loss: row(VTRANS4STYLE, "mln", spaces["mln"], loss) for loss in LOSSES}
    return {"embeddings": table, "losses": losses | {"both": table["mln"][VTRANS4STYLE]}}
