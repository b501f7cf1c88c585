"""`load_model` gives researchers what the networks compute."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import vtrans4style as v
from core.edit.timeline import open_shots
from core.model.features.extract import Features, extract_all_features
from core.model.inference import open_model, window
from core.model.manifest import STARTER


@pytest.fixture(scope="module")
def loaded():
    return v.load_model()


def test_embeddings_are_named_unit_vectors_that_cannot_be_changed(loaded):
    for names, table in (
        (loaded.classes, loaded.class_embeddings),
        (loaded.styles, loaded.style_embeddings),
    ):
        assert np.linalg.norm(table, axis=1) == pytest.approx([1] * len(names), abs=1e-4)
        with pytest.raises(ValueError, match="read-only"):
            table[0] = 0
    vlog = loaded.style_embeddings[loaded.styles.index("vlog")]
    assert np.array_equal(loaded.style_embedding("Vlog"), vlog)


def test_a_video_s_embeddings_lie_nearest_to_the_transitions_that_were_rendered(loaded, finished):
    video, plan = finished
    rendered = [join.name for join in plan.transitions if join.name != "cut"]
    found = loaded.embed_video(video)
    nearest = (found.embeddings @ loaded.class_embeddings.T).argmax(1)
    assert [loaded.classes[at] for at in nearest] == rendered
    assert [each.name for each in found.detections] == rendered


def test_a_video_without_transitions_has_no_rows(loaded, clips):
    assert loaded.embed_video(clips[0]).embeddings.shape == (0, loaded.class_embeddings.shape[1])


def test_encode_matches_the_torch_encoder_in_every_window(loaded, model, clips, cache):
    chosen = [v.Clip(clips[at % 3]) for at in range(10)]
    encoded = loaded.encode(chosen)
    features = extract_all_features(open_shots(chosen, cache), open_model(STARTER).extractor, cache)
    for first, rows in ((0, slice(0, 4)), (2, slice(5, 10))):
        *parts, padding = map(torch.from_numpy, window(features, first, 8))
        with torch.no_grad():
            expected = model.encoder(Features(*parts), padding.bool())
        for ours, theirs in zip((encoded.h_tfe, encoded.z), expected, strict=True):
            within = theirs[0, rows.start - first : rows.stop - first].numpy()
            assert ours[rows] == pytest.approx(within, abs=1e-3)
    assert len(encoded.z) == 10
    assert len(loaded.encode(clips[0]).z) == 1


def test_a_trajectory_is_the_running_mean_of_the_transitions(loaded):
    joins = [v.Join(name) for name in ("cut", "mix", "cut", "cube")]
    path = loaded.trajectory(v.Plan([v.Clip("unopened.mp4")] * 5, joins, style="nature"))
    mix, cube = (loaded.classes.index(name) for name in ("mix", "cube"))
    total = loaded.class_embeddings[[mix, cube]].sum(0)
    means = np.stack([loaded.class_embeddings[mix], total / np.linalg.norm(total)])
    assert (path.joins, path.styles, path.target) == ((1, 3), loaded.styles, "nature")
    assert path.means == pytest.approx(means, abs=1e-5)
    assert path.cosines == pytest.approx(means @ loaded.style_embeddings.T, abs=1e-5)
    assert path.places[0] == pytest.approx(loaded.embedding_map.classes[mix], abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda loaded: v.load_model("nowhere"), "nowhere"),
        (lambda loaded: loaded.style_embedding("vlgo"), "'vlog'"),
        (lambda loaded: loaded.embed_video("none.mp4"), "none.mp4: no such file"),
        (lambda loaded: loaded.encode([]), "at least one"),
        (lambda loaded: loaded.encode([3]), "clips must be"),
        (lambda loaded: loaded.trajectory("plan.json"), "plan must be a Plan"),
    ],
)
def test_bad_input_is_named(call, message, loaded):
    with pytest.raises(v.Error, match=message):
        call(loaded)


def test_torch_is_not_loaded(clips):
    script = """import sys, vtrans4style as v
v.load_model().encode(sys.argv[1]), v.explain, v.evaluate, v.create_study
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, clips[0]], check=True)
