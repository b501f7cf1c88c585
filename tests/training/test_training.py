"""Small versions of the proofs in `benchmarks/quality/training.py`."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from core.model.manifest import Dimensions
from core.networks.vtrans4style import load_networks
from core.training.cuts import Joins, joins_in, score_cuts, train_cuts
from core.training.data.corpus import RECORD, SPLITS
from core.training.data.examples import Windows
from core.training.data.feature_store import FeatureStore
from core.training.evaluation import ranks
from core.training.loop import Run
from core.training.presets import PRESETS, Options
from core.training.sequence import train_autotransition, train_recommender
from core.training.train import initialise_model
from db.corpus import read_corpus
from db.intake import import_dataset
from db.store import Store
from tests.manual import documented
from tests.planted import KINDS, RULES, Traits, write_dataset
from vtrans4style import recommend
from vtrans4style.cli import main


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """A home with 80 videos in its store, and the traits of their shots."""
    folder = tmp_path_factory.mktemp("dataset")
    file = write_dataset(folder, "shuffled", 80, tested=0.25, seed=1)
    with pytest.MonkeyPatch.context() as patch, Store(folder / "home") as store:
        patch.setenv("VTRANS4STYLE_HOME", str(store.folder))
        import_dataset(store, file, folder / "videos", None)
    sides = json.loads(file.read_text())["templates"].values()
    return store.folder, {name: record["shots"] for side in sides for name, record in side.items()}


@pytest.fixture
def corpus(dataset, monkeypatch):
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(dataset[0]))
    with Store(dataset[0]) as store:
        return read_corpus(store)


@pytest.fixture
def learn(corpus, dataset, model, tmp_path_factory):
    """Relabel the joins by a rule, train one recommender, and return Recall@1."""

    def relabelled(edit, rule, random):
        shots, last, marks = [Traits(*each) for each in dataset[1][edit.name]], None, []
        for a, b, mark in zip(shots, shots[1:], edit.marks, strict=False):
            marks.append(mark._replace(name=KINDS[last := RULES[rule](a, b, last, random)]))
        return replace(edit, marks=tuple(marks))

    def learn(rule, *, sound=False, forced=False, baseline=False):
        random, run = np.random.default_rng(0), Run(tmp_path_factory.mktemp("run"))
        ruled = replace(corpus, edits=[relabelled(edit, rule, random) for edit in corpus.edits])
        fresh = initialise_model(ruled, model, Options(sound=sound))
        (store := FeatureStore(fresh)).decode(ruled.edits, run.distribute)
        *fitted, test = (Windows(store, ruled.split(s), model.manifest.classes, 8) for s in SPLITS)
        if baseline:
            embeddings = model.autotransition.class_embeddings
            train_autotransition(fresh, embeddings, *fitted, PRESETS["default"].autotransition, run)
        else:
            train_recommender(
                fresh, *fitted, replace(PRESETS["default"].recommender, epochs=30), run
            )
        method = ranks.autotransition(fresh) if baseline else ranks.vtrans4style(fresh)
        ranked = ranks.rank(method, test, model.device, forced=forced)
        return ranks.figures(ranked)["recall_at_1"]

    return learn


def test_a_visual_rule_is_learned_by_both_methods(learn):
    assert learn("stripes") >= 0.9
    assert learn("stripes", baseline=True) >= 0.9


def test_a_rule_of_the_previous_transition_is_learned_by_the_decoder_alone(learn):
    assert learn("previous", forced=True) >= 0.7  # each video's first join is random
    assert learn("previous", forced=True, baseline=True) < 0.5


def test_a_rule_of_sound_is_learned_only_with_sound(learn):
    assert learn("sound", sound=True) >= 0.9
    assert learn("sound", sound=True, baseline=True) >= 0.9
    assert learn("sound") < 0.45


def test_where_a_team_cuts_is_learned(corpus, dataset, model, tmp_path):
    """This team cuts into red and green shots, and one style of theirs cuts into any."""

    def joins(split):
        edits = corpus.split(split)
        found = joins_in(store, edits, fresh.manifest)
        tints = [Traits(*shot).tint for edit in edits for shot in dataset[1][edit.name][1:]]
        styles = torch.where(torch.arange(len(tints)) % 5 == 0, 0, -1)
        return Joins(found.inputs, ((torch.tensor(tints) < 2) | (styles == 0)).float(), styles)

    store = FeatureStore(fresh := initialise_model(corpus, model, Options()))
    train, validation, test = map(joins, SPLITS)
    before = score_cuts(fresh, test)
    train_cuts(fresh, train, validation, PRESETS["default"].cuts, Run(tmp_path))
    after = score_cuts(fresh, test)
    assert before["cuts_predicted"] <= before["cuts_by_constant"] < 0.7
    assert after["cuts_predicted"] >= 0.9
    assert fresh.manifest.styles[0].cut_bias > model.manifest.styles[0].cut_bias + 0.5


def test_the_rendered_transition_does_not_leak_into_its_shots(corpus, model, tmp_path):
    """The transitions of these videos were drawn at random."""
    fresh, run = initialise_model(corpus, model, Options()), Run(tmp_path)
    *fitted, test = (
        Windows(FeatureStore(fresh), corpus.split(s), model.manifest.classes, 8) for s in SPLITS
    )
    train_recommender(fresh, *fitted, replace(PRESETS["default"].recommender, epochs=30), run)
    assert (
        ranks.figures(ranks.rank(ranks.vtrans4style(fresh), test, model.device))["recall_at_1"]
        < 0.52
    )


def test_ranks_count_from_one_and_ties_share_their_places():
    scores = np.array([[3.0, 2, 1, 0], [1, 1, 0, 0], [0, 0, 0, 1]])
    found = ranks.by_join(ranks.Ranked(np.arange(3), np.array([0, 1, 0]), scores))
    assert found.tolist() == [[1, 1, 1], [0.5, 1, 1.5], [0, 1, 3]]


def test_every_join_of_a_long_video_is_scored_once_with_its_history(model, tmp_path, home):
    with Store(home) as store:
        import_dataset(
            store, write_dataset(tmp_path, "tint", 1, n_joins=12), tmp_path / "videos", 1
        )
        windows = Windows(FeatureStore(model), read_corpus(store).edits, model.manifest.classes, 8)
    method, truth = ranks.frequency(np.arange(30), repeat_last=True), windows.classes[0]
    free, forced = (ranks.rank(method, windows, model.device, forced=f) for f in (False, True))
    assert (len(windows), free.truth.tolist()) == (3, truth)
    assert free.scores.argmax(1).tolist() == [29] * 12
    assert forced.scores.argmax(1).tolist() == [29, *truth[:-1]]


def test_two_processes_train_one_model_which_is_then_evaluated(corpus, clips, tmp_path, capsys):
    line = "torchrun --nproc-per-node 2 -m vtrans4style train -o my-model"
    mine = {"my-model": (output := tmp_path / "model")}
    launcher = sys.executable, "-m", "torch.distributed.run", "--standalone"
    words = *launcher, *documented(line, mine), "--epochs=1"
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"{output}\n"), done.stderr[-3000:]
    trained = load_networks(output).manifest.training
    assert "2 process" in trained["device"]
    assert trained["held_out"]["after"]["mean_rank"] < trained["held_out"]["before"]["mean_rank"]
    assert len((output / RECORD).read_text().splitlines()) == 80
    assert main(documented("vtrans4style train -o my-model", mine)) == 1
    assert "never overwritten" in capsys.readouterr().err

    report = tmp_path / "report.html"
    words = documented("vtrans4style evaluate --model my-model", mine)
    assert main([*words, "--json", "-o", str(report)]) == 0
    results = json.loads(capsys.readouterr().out)
    assert results == json.loads(report.with_suffix(".json").read_text())
    assert results["recall_at_5"] == trained["held_out"]["after"]["recall_at_5"]
    assert results["methods"]["frequency"]["free_running"]["recall_at_5"] == 1
    assert [len(results[table]) for table in ("embeddings", "losses", "styles")] == [3, 3, 5]
    assert all(
        s["refined"]["cosine"] > s["unsteered"]["cosine"] for s in results["styles"].values()
    )
    assert "Theirs" in report.read_text(encoding="utf-8")
    assert len(recommend(clips[:3], method="autotransition", model=output).transitions) == 2


def test_the_paper_preset_starts_afresh_and_tunes_both_backbones(
    corpus, model, clips, tmp_path, monkeypatch
):
    sizes = (Dimensions(16, 32, 2, 1, 32),) * 2
    monkeypatch.setitem(PRESETS, "paper", replace(PRESETS["paper"], sizes=sizes))
    monkeypatch.setattr("core.training.train.MIN_EXAMPLES", 1)
    few = replace(corpus, edits=tuple(corpus.split("train")[:4]))
    monkeypatch.setattr("vtrans4style.store_training.read_corpus", lambda store: few)
    line = "vtrans4style train -o my-model --preset paper"
    words = documented(line, {"my-model": tmp_path / "model"})
    assert main([*words, "--backbone=small3d", "--epochs=1"]) == 0
    trained = load_networks(tmp_path / "model")
    backbones = model.mln.backbone, trained.mln.backbone, trained.shot_backbone
    assert len({backbone.identity for backbone in backbones}) == 3
    assert torch.equal(*(each.stem[1].running_mean for each in backbones[::2]))
    assert trained.manifest.styles == ()  # none had a label
    assert len(recommend(clips[:3], model=tmp_path / "model").transitions) == 2

    edits = *few.edits, *corpus.split("test")[:2]
    few = replace(few, edits=tuple(replace(edit, style="vlog") for edit in edits))
    words = documented(line, {"my-model": (styled := tmp_path / "styled")})
    assert main([*words, "--backbone=small3d", "--epochs=1", "--batch-size=3"]) == 0
    manifest = load_networks(styled).manifest
    assert (manifest.backbone_only, manifest.senses) == (True, ())
    line = "vtrans4style evaluate --model my-model --quick"
    assert main(documented(line, {"my-model": styled})) == 0
    monkeypatch.setitem(sys.modules, "torch", None)
    for choice in ({"style": "vlog"}, {"method": "autotransition"}):
        assert len(recommend(clips[:3], model=styled, **choice).transitions) == 2
