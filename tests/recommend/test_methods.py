"""A researcher's function as a method, in `evaluate` and in studies."""

import json
from dataclasses import replace

import numpy as np
import pytest

import vtrans4style as v
from core.recommend.methods import ask_method
from db.corpus import read_corpus
from tests.planted import KINDS, fill_test_split

GREY = v.Measures(*[0.0] * len(v.Measures._fields))
JOIN = v.JoinContext(v.Clip("a.mp4"), v.Clip("b.mp4"), GREY, GREY, ("mix",), 3, None)


@pytest.mark.parametrize(
    ("result", "choice"),
    [("cut", "cut"), ({"mix": -1, "cube": np.float32(2)}, "cube"), ({"open": 1, "mix": 1}, "open")],
)
def test_a_name_or_the_first_of_the_highest_scores_is_chosen(result, choice):
    assert ask_method("mine", lambda join: result, JOIN)[0] == choice


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "must return a transition's name or a dict of scores, not None"),
        ({}, "must return"),
        (np.zeros(30), "must return"),
        ("cubes", "'cube'"),
        ({3: 1}, "'3'"),
        ({"mix": float("nan")}, "the score of mix must be a number, not nan"),
        ({"mix": "high"}, "the score of mix must be a number"),
    ],
)
def test_a_bad_result_names_the_method_and_the_join(result, message):
    with pytest.raises(v.Error, match=rf"^the method mine, at join 2 \(.*a.mp4\): .*{message}"):
        ask_method("mine", lambda join: result, JOIN)


def test_a_method_s_own_exception_is_passed_on_with_the_join():
    with pytest.raises(ZeroDivisionError, match="Raised by the method mine, at join 2"):
        ask_method("mine", lambda join: 1 / 0, JOIN)


def test_evaluate_scores_methods_at_the_model_s_joins_and_maps_them(tmp_path, monkeypatch):
    def labelled(store):
        corpus = read_corpus(store)
        return replace(corpus, edits=(replace(corpus.edits[0], style="vlog"), *corpus.edits[1:]))

    def by_tint(join):
        """Apply the planted rule, which reads the tint of the next shot."""
        angles = np.arctan2((0.47, -0.4, -0.07, 0.09), (-0.17, -0.33, 0.5, -0.5))  # of their chroma
        scores = np.cos(np.arctan2(join.head.red, join.head.blue) - angles)
        return dict(zip(KINDS, scores, strict=True))

    def constant(join):
        asked.append(join)
        return "mix"

    fill_test_split(tmp_path)
    monkeypatch.setattr("vtrans4style.store_training.read_corpus", labelled)
    with pytest.raises(v.Error, match="frequency is built in"):
        v.evaluate(methods={"frequency": constant})
    asked, methods = [], {"tint": by_tint, "constant": constant}
    found = v.evaluate(tmp_path / "report.html", methods=methods, quick=True)
    scores = {name: ways["free_running"] for name, ways in found.results["methods"].items()}
    assert scores["tint"]["recall_at_1"] == 1
    assert scores["constant"]["mean_rank"] == 16  # ranks 2 to 30 are shared
    assert len(asked) == 2 * found.results["joins"] == 16
    free, forced = asked[3], asked[8 + 3]
    assert (free.earlier, free.n_joins, free.style) == (("mix",) * 3, 4, "vlog")
    assert len(forced.earlier) == 3 and set(forced.earlier) <= set(KINDS)
    assert free.after.start_s - free.before.end_s >= 0.4  # the transition is left out
    page = found.report.read_text(encoding="utf-8")
    for name in ("test-transitions-by-class", "test-transitions-by-style"):
        assert f'"format": "svg", "filename": "{name}"' in page


@pytest.fixture
def design(clips, tmp_path):
    names = json.dumps([str(clip) for clip in clips[:3]])
    text = f'conditions = ["mine", "cuts"]\n[[sets]]\nclips = {names}'
    (tmp_path / "study.toml").write_text(text)
    return tmp_path / "study.toml"


def test_a_method_is_a_condition_of_a_study(design, tmp_path):
    def follow_pans(join):
        return "left" if max(join.tail.right, join.head.right) < -0.02 else "mix"

    versions = v.create_study(design, tmp_path / "out", methods={"mine": follow_pans})
    chosen = {each.condition: each.transitions for each in versions}
    assert chosen == {"mine": ("mix", "left"), "cuts": ("cut", "cut")}
    assert all(each.video.is_file() for each in versions)
    assert "mine" not in (tmp_path / "out/study.json").read_text()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "conditions: .*'mine'"),
        (["mine", "other"], "must list the method other"),
        (["mine", "cuts"], "cuts is built in"),
        (["Mine"], "write 'Mine' as 'mine'"),
        (["mine"], "the method mine, at join 1 .* not None"),
    ],
)
def test_a_study_with_a_bad_method_is_refused_before_it_is_written(names, message, design):
    methods = dict.fromkeys(names, lambda join: None)
    with pytest.raises(v.Error, match=message):
        v.create_study(design, design.parent / "out", methods=methods)
    assert not (design.parent / "out").exists()
