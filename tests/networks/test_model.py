import json
import shutil
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn.functional import normalize

from core.common.errors import ModelError, OutputError
from core.model.manifest import MANIFEST, STARTER, WEIGHTS, read_manifest
from core.networks.encoder import ClipFeatures
from core.networks.mln import prototype
from core.networks.vtrans4style import VTrans4Style, load_networks, save_model
from core.training.loop import Run
from core.training.losses import NO_LABEL, multitask_loss, triplet_loss
from core.training.presets import Schedule
from core.training.sequence import train_recommender
from core.training.starter.build import Recipe, build_starter
from core.training.starter.rules import SyntheticEdits
from tests.manual import documented
from vtrans4style import recommend
from vtrans4style.cli import main


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def window(inputs, first, count):
    return ClipFeatures(*(part[:, first : first + count] for part in inputs))


def features(model, n_clips):
    shapes = (9,), (model.mln.backbone.width,), (0,), (0, 0)
    return ClipFeatures(*(torch.randn(1, n_clips, 2, *shape) / 10 for shape in shapes))


def test_only_labelled_rows_train_the_style_head():
    classes, styles = torch.randn(3, 30), torch.randn(3, 5, requires_grad=True)
    labels = torch.tensor([0, 1, 2])
    multitask_loss(classes, styles, labels, torch.tensor([4, NO_LABEL, 1])).backward()
    assert styles.grad.abs().sum(1).bool().tolist() == [True, False, True]
    unlabelled = multitask_loss(classes, styles, labels, torch.full((3,), NO_LABEL))
    assert unlabelled == nn.functional.cross_entropy(classes, labels)


def test_the_triplet_loss_favours_the_true_class():
    embeddings, classes = torch.eye(30), torch.tensor([3, 7])
    assert triplet_loss(embeddings[classes], classes, embeddings) == 0
    assert triplet_loss(-embeddings[classes], classes, embeddings) == pytest.approx(1.5)


def test_a_prototype_ignores_an_outlier():
    units = normalize(torch.eye(8)[0] + 0.01 * torch.randn(50, 8), dim=1)
    assert torch.allclose(
        prototype(torch.cat([units, torch.eye(8)[1:2]])), prototype(units), atol=2e-3
    )


def test_the_decoder_cannot_see_later_choices(model):
    _, z = model.encoder(features(model, 6))
    first, second = (model.class_embeddings[None, kinds] for kinds in ([1, 2, 3, 4], [1, 2, 9, 9]))
    same = (model.decoder(z, first) - model.decoder(z, second)).abs().amax(-1)[0] < 1e-5
    assert same.tolist() == [True, True, True, False, False]


def test_padding_changes_nothing(model):
    inputs = features(model, 8)
    history, padding = model.class_embeddings[None, [5, 6]], torch.arange(8)[None] >= 4
    alone = model.decoder(model.encoder(window(inputs, 0, 4))[1], history)
    padded = model.decoder(model.encoder(inputs, padding)[1], history, padding)
    assert torch.allclose(alone, padded, atol=1e-4)
    alone, padded = (
        model.autotransition(window(inputs, 0, 4)),
        model.autotransition(inputs, padding),
    )
    assert torch.allclose(alone, padded[:, :3], atol=1e-4)


def test_a_planted_rule_is_learned(model, tmp_path):
    """The transition depends on whether the incoming shot is bright."""
    fresh = VTrans4Style(model.manifest)
    fresh.class_embeddings.copy_(model.class_embeddings)
    inputs = features(model, 60)
    measured, learned = inputs.measured[0], inputs.learned[0].zero_()
    bright = torch.arange(60) % 2
    measured[:, 0, 4] = 0.2 + 0.5 * bright
    shots = torch.randint(50, (400, 4))
    classes = 11 * bright[shots[:, 1:]]
    edits = SyntheticEdits(
        measured, learned, shots, classes, nn.functional.one_hot(classes, 30).float()
    )
    train_recommender(fresh, edits, None, Schedule(6, 32, 3e-3), Run(tmp_path))
    _, z = fresh.encoder(window(inputs, 52, 4))
    decoded = fresh.decoder(z, fresh.class_embeddings[None, [11, 0]])[0]
    assert (decoded @ fresh.class_embeddings.T).argmax(1).tolist() == [11, 0, 11]


def test_resumed_training_ends_with_the_same_weights(tmp_path):
    inputs, targets = torch.randn(40, 4), torch.randn(40, 1)

    def train(name, stop_at=None):
        torch.manual_seed(1)
        network, calls = nn.Sequential(nn.Dropout(0.2), nn.Linear(4, 1)), []

        def loss(rows):
            calls.append(rows)
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            return (network(inputs[rows]) - targets[rows]).square().mean()

        Run(tmp_path).fit(name, network, Schedule(4, 10, 0.1), (loss, 40))
        return network[1].weight, len(calls)

    with pytest.raises(KeyboardInterrupt):
        train("stopped", stop_at=10)
    (resumed, steps), (whole, _) = train("stopped"), train("whole")
    assert steps == 8
    assert torch.equal(resumed, whole)


def test_training_stops_when_validation_does_not_improve_and_keeps_the_best(tmp_path):
    network, run = nn.Linear(1, 1, bias=False), Run(tmp_path)
    nn.init.zeros_(network.weight)

    def toward(target):
        return lambda rows: (network.weight - target).abs().sum(), 1

    run.fit("stage", network, Schedule(50, 1, 0.1, 0, 2, "constant"), toward(9), toward(0.3))
    assert len(run.curves["stage"]["validation"]) == 5
    assert network.weight.item() == pytest.approx(0.3, abs=1e-3)


def test_a_model_without_the_baseline_says_so(model, clips, tmp_path):
    save_model(VTrans4Style(replace(model.manifest, autotransition=None)), tmp_path)
    with pytest.raises(ModelError, match="without AutoTransition"):
        recommend(clips[:4], method="autotransition", model=tmp_path)


def test_a_saved_model_loads_the_same(model, tmp_path):
    save_model(model, tmp_path)
    again = load_networks(tmp_path)
    assert again.manifest == model.manifest
    assert again.mln.backbone.identity == model.mln.backbone.identity


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "upgrade"),
        ({"weights_sha256": "0"}, "another model"),
        ({"dimensions": {"width": 64}}, "does not describe"),
        ({"backbone": "other"}, "unknown backbone"),
        ({"styles": 3}, "damaged"),
    ],
)
def test_a_mismatched_model_is_refused(change, message, tmp_path):
    shutil.copy(STARTER / WEIGHTS, tmp_path)
    saved = json.loads((STARTER / MANIFEST).read_text())
    (tmp_path / MANIFEST).write_text(json.dumps(saved | change))
    with pytest.raises(ModelError, match=message):
        load_networks(tmp_path)


def test_the_starter_is_small_and_says_what_it_learned_from(model):
    sizes = [path.stat().st_size for path in STARTER.iterdir()]
    assert max(sizes) < 10e6
    assert "not from human editors" in model.manifest.summary
    groups = [g for side in model.manifest.training["footage"].values() for g in side["groups"]]
    assert len(groups) == len(set(groups))


def test_a_starter_is_built_from_any_folder(clips, tmp_path, capsys, monkeypatch):
    footage = tmp_path / "footage"
    shutil.copytree(clips[0].parent, footage)
    (footage / "broken.mp4").write_text("not a video")
    rows = "".join(f"{clip.name};shoot{number // 2}\n" for number, clip in enumerate(clips))
    (footage / "manifest.csv").write_text(f"File;Group\n{rows}")
    brief = Schedule(1, 32, 1e-3)
    recipe = replace(Recipe(0, 60, 10, 12, 40, 20, 200), embedding=brief, recommender=brief)
    monkeypatch.setattr("core.training.starter.build.Recipe", lambda: recipe)
    mine = {"FOOTAGE": footage, "my-model": tmp_path / "model"}
    assert main(documented("vtrans4style build-starter FOOTAGE -o my-model", mine)) == 0
    manifest = read_manifest(tmp_path / "model")
    assert "broken.mp4" in capsys.readouterr().err
    assert [side["files"] for side in manifest.training["footage"].values()] == [4, 2, 2]
    assert len(recommend(clips[:3], "vlog", model=tmp_path / "model").transitions) == 2
    with pytest.raises(OutputError, match="never overwritten"):
        build_starter(footage, tmp_path / "model", recipe)
