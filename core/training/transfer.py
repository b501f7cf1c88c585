"""A new model that begins where another left off, and keeps what the new data says nothing of."""

from collections.abc import Mapping
from statistics import median

import torch
from torch.nn.functional import normalize

from core.corpus.values import TRAIN, Corpus
from core.model.bundle import Model
from core.model.manifest import Manifest, Style
from core.model.published import Published
from core.training.presets import PRESETS, Options
from core.transitions.catalog import NAMES, TRANSITIONS

_PRIOR = 5  # transitions that a style's earlier embedding and pace count for
_SLOWEST, _QUICKEST = 2.0, 0.5


def paces(corpus: Corpus) -> dict[str, list[float]]:
    """For each style with examples, each one's length over the usual length of its kind."""
    found: dict[str, list[float]] = {}
    for edit in corpus.edits:
        for mark in edit.marks:
            if edit.side == TRAIN and edit.style and mark.name in NAMES:
                pace = (mark.end_s - mark.start_s) / TRANSITIONS[mark.name].duration_s
                found.setdefault(edit.style, []).append(pace)
    return found


def begin(corpus: Corpus, start: Model, options: Options) -> Model:
    """Its styles are the labelled ones and, unless the preset starts afresh, those of `start`."""
    preset, old = PRESETS[options.preset], start.manifest
    backbone = options.backbone or preset.backbone
    senses = ("look", "sound") if options.sound or "sound" in old.senses else ("look",)
    styles = _styles(() if preset.sizes else old.styles, paces(corpus), corpus.definitions)
    for_shots: str | None
    if preset.sizes:
        assert backbone
        (size, rival), in_mln, for_shots = preset.sizes, backbone, backbone
    else:
        size, rival, in_mln = old.dimensions, old.autotransition or old.dimensions, old.backbone
        for_shots = (backbone or old.shot_backbone) if backbone != old.backbone else None
    manifest = Manifest("", in_mln, size, NAMES, styles, {}, "", senses, for_shots, rival)
    torch.manual_seed(options.seed)
    model = Model(manifest)
    if not preset.sizes:
        _inherit(model, start, same_eyes=for_shots == old.shot_backbone)
    if isinstance(eyes := model.shot_backbone, Published) and (backbone or preset.sizes):
        eyes.load_published(options.weights)
    if preset.sizes and eyes:
        if not isinstance(eyes, Published):
            eyes.load_state_dict(start.mln.backbone.state_dict())
        model.mln.backbone.load_state_dict(eyes.state_dict())
        eyes.for_tuning()
    elif eyes:
        eyes.requires_grad_(False)
    model.mln.backbone.for_tuning()
    return model.eval()


def _styles(
    old: tuple[Style, ...], seen: Mapping[str, list[float]], definitions: Mapping[str, str]
) -> tuple[Style, ...]:
    styles = {style.name: style for style in old}
    for name, each in seen.items():
        known = styles.get(name) or Style(name, definitions.get(name) or "Learned from labels", 1)
        pace = median([*filter(None, each), *[known.pace] * _PRIOR])  # 0 means a length unknown
        styles[name] = Style(name, known.description, round(min(_SLOWEST, max(_QUICKEST, pace)), 2))
    return tuple(styles.values())


@torch.no_grad()
def _inherit(model: Model, start: Model, *, same_eyes: bool) -> None:
    """Copy every weight that means the same. New styles come last, so old rows keep their place."""
    weights = model.state_dict()
    for name, value in start.state_dict().items():
        reads_shots = name.startswith(("shot_backbone.", "encoder.learned.", "encoder.sight."))
        if name.startswith("autotransition.") or (reads_shots and not same_eyes):
            continue
        if name in weights:
            weights[name][tuple(map(slice, value.shape))] = value


@torch.no_grad()
def carry_styles(model: Model, start: Model, corpus: Corpus) -> None:
    """Move each earlier style with the transitions that make it up, and mix in any new labels."""
    counts = {name: len(each) for name, each in paces(corpus).items()}
    classes, styles = start.class_embeddings.cpu(), start.style_embeddings.cpu()
    mixes = styles @ torch.linalg.pinv(classes)
    carried = normalize(styles + mixes @ (model.class_embeddings.cpu() - classes), dim=1)
    for index, style in enumerate(start.manifest.styles):
        learned = counts.get(style.name, 0) * model.style_embeddings[index]
        model.style_embeddings[index] = normalize(
            learned + _PRIOR * carried[index].to(learned), dim=0
        )
