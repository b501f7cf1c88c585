import json
import shutil
import tracemalloc

import cv2
import numpy as np
import pytest
from PIL import Image

from core.analysis.detection.detect import DETECTOR_WEIGHTS, open_detector
from core.analysis.detection.frames import Frame, ScoredFrame, score_frames
from core.analysis.detection.spans import find_spans, split_stream
from core.edit.timeline import open_timeline
from core.media.picture import Picture
from core.model.manifest import STARTER
from core.training.presets import Schedule
from core.training.starter.build import DetectorRecipe, build_detector
from tests.awkward_media import ffmpeg
from tests.footage import command, read_frames, scenery, write_video
from tests.manual import documented
from vtrans4style import Error, detect
from vtrans4style.cli import main


def check(found, plan, cache, slack_s):
    timeline = open_timeline(plan, cache)
    assert [each.name for each in found] == [join.name for join in plan.transitions]
    for each, start, overlap in zip(found, timeline.starts[1:], timeline.overlaps, strict=True):
        expected = pytest.approx(
            (start / 30, (start + overlap) / 30), abs=slack_s if overlap else 1e-3
        )
        assert (each.start_s, each.end_s) == expected
        assert 0.5 < each.confidence <= 1


def test_our_own_joins_are_found_and_named(finished, cache):
    check(detect(finished[0]), finished[1], cache, 0.17)


@pytest.mark.parametrize("change", ["fps=60", "pad=iw:ih*1.4:0:-1", "scale=96:54"])
def test_a_converted_copy_reads_the_same(change, finished, cache, tmp_path):
    ffmpeg("-i", finished[0], "-vf", change, "-an", tmp_path / "copy.mkv")
    found = detect(tmp_path / "copy.mkv")
    expected = detect(finished[0])
    assert [each.start_s for each in found] == pytest.approx([e.start_s for e in expected], abs=0.2)
    assert found[2].start_s == pytest.approx(expected[2].start_s, abs=1e-3)


@pytest.mark.parametrize(
    ("effect", "name"), [("fade", "mix"), ("radial", "clock_wipe"), ("wipeleft", "gradient_wipe")]
)
def test_another_renderer_s_effects_get_the_nearest_kind(effect, name, clips, tmp_path):
    graph = f"xfade={effect}:duration=0.6:offset=1.2,format=yuv420p"
    ffmpeg("-i", clips[0], "-i", clips[4], "-filter_complex", graph, tmp_path / "a.mp4")
    [found] = json.loads(command("detect", tmp_path / "a.mp4", "--json").stdout)
    assert found["name"] == name
    assert (found["start_s"], found["end_s"]) == pytest.approx((1.2, 1.8), abs=0.11)


def test_pans_zooms_flashes_and_end_fades_join_nothing(tmp_path):
    picture, frames = scenery(5, (1280, 720)), []
    for number in range(180):
        left = (
            600
            * np.clip((number - 40) / 20, 0, 1) ** 2
            * (3 - 2 * np.clip((number - 40) / 20, 0, 1))
        )
        scale = 0.6 * 1.5 ** np.clip((number - 80) / 15, 0, 1)
        matrix = np.c_[scale * np.eye(2), (160 - scale * (300 + left), 90 - scale * 360)]
        glare = {120: 200, 121: 120, 122: 40}.get(number, 0)
        level = min(1, number / 15, (179 - number) / 15)
        frames.append(
            cv2.convertScaleAbs(cv2.warpAffine(picture, matrix, (320, 180)), None, level, glare)
        )
    assert detect(write_video(tmp_path / "a.mp4", frames)) == []


def test_a_dip_that_rests_on_black_is_one_join(tmp_path):
    first, second = (scenery(seed, (320, 180)) for seed in (1, 2))
    levels = [*[1] * 30, *np.linspace(1, 0, 15), *[0] * 20]
    frames = [*(first * x for x in levels), *(second * x for x in reversed(levels))]
    [found] = detect(write_video(tmp_path / "a.mp4", np.uint8(frames)))
    assert (found.name, found.start_s, found.end_s) == (
        "black_fade",
        pytest.approx(1, abs=0.15),
        pytest.approx(3.3, abs=0.15),
    )


def test_joins_are_the_same_wherever_the_stream_is_divided(finished, tmp_path):
    frames = read_frames(finished[0])
    once = [each.start_s for each in detect(finished[0])]
    thrice = [each.start_s for each in detect(write_video(tmp_path / "a.mp4", frames * 3))]
    length = len(frames) / 30
    expected = [turn * length + start for turn in range(3) for start in (0, *once)][1:]
    assert thrice == pytest.approx(expected, abs=0.07)


def test_memory_does_not_grow_with_length():
    def still(cues):
        return np.zeros((2, cues.shape[1]))

    def peak(count):
        def look(number):
            picture = Picture.from_rgb(np.full((64, 64, 3), 99, np.uint8))
            return Frame(number, number, picture, np.zeros((6, 32, 32), np.uint8))

        tracemalloc.start()
        parts = split_stream(score_frames(map(look, range(count)), still))
        assert sum(map(len, parts)) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(15_000) < 1.2 * peak(1500)


def test_a_cut_inside_a_transition_is_part_of_it():
    look = Frame(0, 0, Picture.from_rgb(scenery(0, (64, 64))), None)
    frames = [
        ScoredFrame(look, float(n in (12, 30)), float(10 <= n < 20 and n != 15)) for n in range(40)
    ]
    assert [span[:2] for span in find_spans(frames)] == [(10, 20), (30, 30)]


def test_what_cannot_be_read_is_named(clips, tmp_path):
    Image.fromarray(scenery(0)).save(tmp_path / "a.jpg")
    with pytest.raises(Error, match=r"a\.jpg: is a photo"):
        detect(tmp_path / "a.jpg")
    assert detect(write_video(tmp_path / "one.mp4", [scenery(0)])) == []
    model = shutil.copytree(STARTER, tmp_path / "model")
    (model / DETECTOR_WEIGHTS).write_text("damaged")
    with pytest.raises(Error, match=f"{DETECTOR_WEIGHTS}: is damaged"):
        detect(clips[0], model=model)


def test_a_model_can_be_given_a_detector_of_its_own(clips, tmp_path, monkeypatch):
    model = shutil.copytree(
        STARTER, tmp_path / "model", ignore=shutil.ignore_patterns(DETECTOR_WEIGHTS)
    )
    assert open_detector(model).identity == open_detector(STARTER).identity
    brief = DetectorRecipe(0, 4, 40, Schedule(1, 2, 1e-3))
    monkeypatch.setattr("core.training.starter.build.DetectorRecipe", lambda: brief)
    mine = {"FOOTAGE": clips[0].parent, "my-model": model}
    assert main(documented("vtrans4style build-detector FOOTAGE -o my-model", mine)) == 0
    assert open_detector(model).identity != open_detector(STARTER).identity
    with pytest.raises(Error, match="never overwritten"):
        build_detector(clips[0].parent, model, DetectorRecipe())
