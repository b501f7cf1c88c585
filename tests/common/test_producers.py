"""A producer whose results change must get a new version, or users would read stale entries.

After raising one, record its results with: RECORD=1 pytest tests/common/test_producers.py
"""

import json
import os
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from core.analysis.gestures.find import skeleton_of
from core.analysis.moments.memorability import PHOTO_BACKBONE
from core.common.cache import Cache
from core.edit.transitions.catalog import NAMES
from core.media.samples import available_photos
from core.model.inference import open_model
from core.model.manifest import STARTER
from core.recommend.trajectory import fit_embedding_map
from core.render.encoder import Encoding
from core.render.previews import write_pictures
from core.training.data.corpus import TRAIN, EditedVideo, Mark
from core.training.data.decoding import unpack
from core.training.data.feature_store import FeatureStore
from core.training.memorability.datasets import read_segments
from tests.footage import read_frames, read_sound, write_clicks, write_moving
from tests.hub import from_hub
from tests.manual import ROOT
from vtrans4style import Clip, Join, Plan, detect, moments, recommend, render

RECORDED = Path(__file__).with_name("producers.json")
# Whose results training makes anew each time, so that they have no fingerprint.
UNREPEATABLE = {"ablations"}


def numbers_in(value):
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in ("path", "digest")]
    if isinstance(value, list):
        return [number for each in value for number in numbers_in(each)]
    return [sum(value.encode()) if isinstance(value, str) else float(value or 0)]


def fingerprint(arrays):
    """Sizes, means and mean magnitudes along each array. Another processor changes them little."""
    if "json" in arrays:
        return numbers_in(json.loads(arrays["json"].item()))
    if "jpeg" in arrays:
        arrays = {"frames": unpack(arrays, 0)}
    found = []
    for array in map(np.ravel, arrays.values()):
        parts = [part for part in np.array_split(array.astype(float), 4) if part.size]
        found += [array.size, *(np.abs(part).mean() for part in parts)]
    return found


@pytest.fixture
def produced(clips, finished, model, pose_home, home, tmp_path, monkeypatch):
    """Each producer's version, and the fingerprints of what it saved during a day's work."""
    from_hub(PHOTO_BACKBONE)
    entries, save = {}, Cache.save

    def spy(cache, key, arrays):
        entries.setdefault(key[0], []).append(arrays)
        save(cache, key, arrays)

    monkeypatch.setattr(Cache, "save", spy)
    monkeypatch.setattr("core.common.parallel.MAX_WORKERS", 1)  # so that entries come in order
    (home / "weights").symlink_to(pose_home / "weights")
    video, cache = finished[0], Cache.default()
    recommend(clips[1:3], music=write_clicks(tmp_path / "clicks.wav", 120, 12))
    detect(video)
    moments(clips[1])
    person = available_photos()["astronaut"].film("in", (320, 320), 15)
    write_pictures(person, Encoding((320, 320), Fraction(15), crf=1), tmp_path / "person.mp4")
    skeleton_of(tmp_path / "person.mp4")
    places = fit_embedding_map(open_model(STARTER), cache)
    FeatureStore(model).features(EditedVideo("a", "a", video, (Mark("cube", 1.4, 2),), TRAIN))
    read_segments(clips[1], cache)
    shots = [Clip(clips[n % 2], 0, 0.5) for n in range(len(NAMES) + 1)]
    shots[0] = Clip(write_moving(tmp_path / "long.mp4", 0, seconds=4))  # its tail is cached
    render(Plan(shots, [Join(name, 0.2) for name in NAMES]), out := tmp_path / "all.mp4")

    # Encoded bytes and t-SNE differ between processors, so these are known by what they show.
    frames = np.stack(read_frames(out))[117::9].astype(float)
    pictures = next(saved for (name, _), saved in entries.items() if name == "picture")
    indirect = {
        "segment": np.stack(
            [part.mean((1, 2, 3)) for part in np.array_split(frames, 3, 2)]
        ).ravel(),
        "picture": np.mean(list(map(fingerprint, pictures)), 0),
        "soundtrack": fingerprint({"sound": 100 * read_sound(out)}),
        "embedding map": [each.size for each in (places.classes, places.styles, places.examples)],
    }
    found = {}
    for (name, version), saved in entries.items():
        numbers = indirect[name] if name in indirect else np.hstack(list(map(fingerprint, saved)))
        found[name] = {"version": version, "fingerprint": [float(f"{n:.4g}") for n in numbers]}
    return found


def test_a_producer_whose_results_change_has_a_new_version(produced):
    recorded = json.loads(RECORDED.read_text())
    for name, now in produced.items():
        if os.environ.get("RECORD") and now["version"] > recorded.get(name, {}).get("version", 0):
            recorded[name] = now
            lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(recorded.items()))
            RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        assert now["version"] == recorded[name]["version"], f"record the results of {name}"
        wanted = pytest.approx(recorded[name]["fingerprint"], rel=0.02, abs=0.01)
        assert now["fingerprint"] == wanted, f"raise the version of {name}"
    source = "".join(path.read_text() for path in ROOT.glob("core/**/*.py"))
    assert set(re.findall(r'= Producer\("(.*?)"', source)) == {*produced, *UNREPEATABLE}
