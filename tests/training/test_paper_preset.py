"""What the paper's recommenders read, and training them on a part of a batch at a time."""

import json
from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import normalize
from torch.nn.utils import parameters_to_vector

from core.common.errors import InputError
from core.model.features.extract import MEL_BANDS, MEL_STEPS
from core.model.inference import read_model
from core.model.manifest import MANIFEST, STARTER, Dimensions, read_manifest
from core.networks.encoder import ClipFeatures
from core.networks.vtrans4style import VTrans4Style, save_model
from core.training.data.corpus import Corpus
from core.training.data.examples import Windows, examples_of
from core.training.data.feature_store import FeatureStore
from core.training.embedding import train_mln
from core.training.loop import Run
from core.training.presets import PRESETS, Options, Schedule
from core.training.sequence import train_recommender
from core.training.train import initialise_model
from db.corpus import read_corpus
from db.intake import import_dataset
from db.store import Store
from tests.planted import write_dataset

PAPER = Options("paper", backbone="small3d")
EMPTY = Corpus((), {})


@pytest.fixture(autouse=True)
def shrunken(monkeypatch):
    sizes = (Dimensions(16, 32, 2, 1, 32, max_clips=5),) * 2
    monkeypatch.setitem(PRESETS, "paper", replace(PRESETS["paper"], sizes=sizes))


@pytest.mark.parametrize("sound", [False, True])
def test_both_recommenders_read_only_the_backbone_and_the_sound_if_asked(model, sound):
    fresh = initialise_model(EMPTY, model, replace(PAPER, sound=sound))
    shapes = (9,), (fresh.clip_backbone.width,), (1,), (MEL_BANDS, MEL_STEPS)
    inputs = ClipFeatures(*(torch.rand(1, 3, 2, *each, requires_grad=True) for each in shapes))
    for output in (fresh.encoder(inputs)[1], fresh.autotransition(inputs)):
        gradients = torch.autograd.grad(output.sum(), inputs, allow_unused=True)
        assert [each is not None for each in gradients] == [False, True, False, sound]

    seen, encoder = [], fresh.encoder
    encoder.hearing = None
    encoder.layers[0].register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    encoder(inputs)
    projected = inputs.learned.flatten(-2) @ encoder.learned.weight.T + encoder.learned.bias
    torch.testing.assert_close(seen[0], projected + encoder.positions[:3])


def test_the_two_kinds_of_encoder_have_different_graphs(tmp_path):
    save_model(VTrans4Style(replace(read_manifest(STARTER), backbone_only=True)), tmp_path)
    ours, papers = (read_model(folder).graphs._asdict() for folder in (STARTER, tmp_path))
    differing = {step for step in ours if ours[step].file_name != papers[step].file_name}
    assert differing == {"encode", "retrieve"}

    saved = json.loads((tmp_path / MANIFEST).read_text())
    del saved["backbone_only"]  # as in a model of an earlier release
    (tmp_path / MANIFEST).write_text(json.dumps(saved))
    assert not read_manifest(tmp_path).backbone_only


def test_training_on_from_a_paper_model_keeps_its_encoder(model):
    start = initialise_model(EMPTY, model, replace(PAPER, seed=1))
    later = initialise_model(EMPTY, start, Options())
    torch.testing.assert_close(later.encoder.state_dict(), start.encoder.state_dict())


def test_a_batch_in_parts_trains_as_the_whole_batch_does(model, home, tmp_path, monkeypatch):
    with Store(home) as store:
        file = write_dataset(tmp_path, "tint", 3, n_joins=6)
        import_dataset(store, file, tmp_path / "videos", None)
        corpus = read_corpus(store)
    # The parts differ in their numbers of labels and of joins, so a mean of means would be wrong.
    edits = [
        replace(edit, split="train", style=style, marks=edit.marks[:count])
        for edit, style, count in zip(corpus.edits, ("vlog", None, "anime"), (6, 1, 3), strict=True)
    ]
    start = initialise_model(replace(corpus, edits=edits), model, PAPER)
    start.class_embeddings.copy_(normalize(torch.randn(30, 16)))
    store, manifest = FeatureStore(start), start.manifest
    examples = examples_of(store, edits, manifest, start.mln.backbone.side)
    # Adam would hide a gradient's scale, and amplify rounding errors where it is zero.
    monkeypatch.setattr(torch.optim, "AdamW", lambda weights, **_: torch.optim.SGD(weights))

    def train(at_once):
        fresh, held = deepcopy(start), []
        run = Run(tmp_path / str(at_once), at_once=at_once)
        for network in (fresh.mln, fresh.encoder.learned):
            network.register_forward_pre_hook(lambda _, given: held.append(len(given[0])))
        windows = Windows(store, edits, manifest.classes, 5, fresh.shot_backbone)
        schedule = Schedule(2, 5, 0.01, shape="constant")
        train_mln(fresh, examples, examples, schedule, run, anchored=True)
        train_recommender(fresh, windows, windows, schedule, run)
        step = parameters_to_vector(map(torch.flatten, fresh.parameters())) - before
        return step, run.curves, max(held)

    before = parameters_to_vector(map(torch.flatten, start.parameters()))
    (whole, curves, most), (parts, their_curves, their_most) = train(None), train(2)
    assert (most, their_most) == (10, 2)
    assert (whole - parts).norm() < 1e-3 * whole.norm()
    torch.testing.assert_close(their_curves, curves, atol=1e-4, rtol=0)


def test_a_batch_size_below_one_is_refused():
    with pytest.raises(InputError, match="--batch-size must be at least 1"):
        Options(batch_size=0)
