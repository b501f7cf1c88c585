"""Every file goes through the whole renderer, and is judged by what comes out."""

import numpy as np
import pytest

from tests import awkward_media as awkward
from tests.footage import read_frames, read_sound
from vtrans4style import Clip, Error, Plan, render


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    return {folder / name: facts for name, facts in awkward.generate(folder).items()}


def marker_progress(frame):
    columns = np.flatnonzero(frame[frame.shape[0] // 2].min(axis=1) > 200)
    return ((columns.mean() + 0.5) / frame.shape[1] - awkward.MARKER_START) / awkward.MARKER_TRAVEL


def check_reading(path, facts, output):
    fps = render(Plan([Clip(path)]), output).output.fps
    frames, sound = read_frames(output), read_sound(output)
    height, width = frames[0].shape[:2]
    assert (width, height) == pytest.approx((facts["width"], facts["height"]), abs=1)
    assert len(frames) / fps == pytest.approx(facts["duration"] or 3, abs=float(1 / fps))
    for frame in (frames[0], frames[-1]):
        for corner, x in (("top_left", width // 4), ("top_right", 3 * width // 4)):
            colour = frame[height // 4, x].tolist()
            assert colour == pytest.approx(facts[corner]["srgb"], abs=awkward.TOLERANCE)
    if facts["duration"] == awkward.SECONDS:
        for share in (0.25, 0.75):
            assert marker_progress(frames[int(share * len(frames))]) == pytest.approx(
                share, abs=0.06
            )
    if facts.get("interlaced"):
        lines = frames[len(frames) // 2][height // 2 + 2 : height // 2 + 8].astype(int)
        assert np.abs(np.diff(lines, axis=0)).max() < 60
    heard = np.flatnonzero(np.abs(sound) > 0.03) / 48000
    assert bool(heard.size) == facts["has_audio"]
    if heard.size:
        start, end = facts.get("audio_span", (0, facts["duration"]))
        assert (heard[0], heard[-1]) == pytest.approx(
            (start, min(end, facts["duration"])), abs=0.07
        )


def test_every_readable_file_comes_out_right(collection, tmp_path, subtests):
    readable = {path: facts for path, facts in collection.items() if facts["verdict"] == "read"}
    assert len(readable) >= 54
    for path, facts in readable.items():
        with subtests.test(path.name):
            check_reading(path, facts, tmp_path / "out.mp4")


def test_every_broken_file_is_refused_by_name_and_cause(collection, tmp_path):
    broken = {path: facts for path, facts in collection.items() if facts["verdict"] == "refuse"}
    assert len(broken) == 7
    for path, facts in broken.items():
        with pytest.raises(Error, match=f"{path.name}: .*{facts['cause']}"):
            render(Plan([Clip(path)]), tmp_path / "out.mp4")
    assert not list(tmp_path.iterdir())
