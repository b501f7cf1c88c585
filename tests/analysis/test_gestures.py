import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from core.analysis.gestures.blazepose import pose_weights
from core.analysis.gestures.features import WINDOW
from core.analysis.gestures.find import find_gestures, skeleton_of
from core.analysis.gestures.recogniser import RECOGNISER_WEIGHTS
from core.analysis.gestures.skeleton import Denoiser, Skeleton, smooth_joints
from core.common.errors import DownloadError, Error
from core.edit.effects import draw_effect
from core.edit.plan import EFFECTS
from core.edit.timeline import open_timeline
from core.media.picture import Picture
from core.media.samples import available_photos
from core.networks.ts_lstm import TSLSTM, IntensiveTSLSTM, PlainLSTM
from core.recommend.gesture_effects import effects_for, join_for
from core.render.segments import divide
from core.training.gestures import synthetic_poses
from core.training.gestures.recordings import project
from core.training.gestures.train import GESTURE_OF, build_recogniser
from tests.footage import read_frames, scenery, write_numbered, write_video
from tests.manual import documented
from vtrans4style import (
    Clip,
    Effect,
    Join,
    Output,
    Plan,
    learn_gesture,
    load_plan,
    recommend,
    render,
    save_plan,
)
from vtrans4style.cli import main


@pytest.fixture
def weights(home, pose_home):
    shutil.copytree(pose_home / "weights", home / "weights")
    return home / "weights"


def acted(xyz, rest=15):
    """A skeleton that stands still, makes a move, and stands still again."""
    xyz[:, [8, 11]] = xyz[:, 1:2] + np.array([0, 0.5, 0])
    joints = np.pad(project(xyz) + 0.5, ((rest, rest), (0, 0), (0, 0)), "edge")
    return Skeleton(0, 1, np.dstack([joints, np.ones(joints.shape[:2])]))


def test_the_main_person_is_followed_from_the_waist_up_through_noise(weights, tmp_path):
    """A smaller twin stands aside."""
    photo, random = (
        np.asarray(Image.open(available_photos()["astronaut"].path).convert("RGB")),
        np.random.default_rng(0),
    )
    frames = []
    for number in range(30):
        frame = np.full((360, 640, 3), 120, np.uint8)
        frame[:, 100 + 4 * number : 460 + 4 * number] = cv2.resize(photo, (360, 360))
        frame[240:, :120] = cv2.resize(photo, (120, 120))
        frame = (frame * random.uniform(0.6, 1)).astype(np.uint8)
        frame[random.random(frame.shape[:2]) < 0.02] = 255
        frames.append(frame)
    skeleton = skeleton_of(video := write_video(tmp_path / "person.mp4", frames))
    assert skeleton.stretches() == [slice(0, 15)]
    nose = 360 * skeleton.joints[:, 0, :2] - np.c_[100 + 8 * np.arange(15), np.zeros(15)]
    assert np.abs(nose - (157, 90)).max() < 14
    with pytest.raises(Error, match="no clear move"):
        learn_gesture("still", [video])


def test_a_clip_with_no_person_is_left_unchanged_with_a_message(weights, clips, capsys, tmp_path):
    mine = {"a.mp4": clips[0], "b.mov": clips[1], "magic.mp4": tmp_path / "magic.mp4"}
    assert main(documented("vtrans4style gestures a.mp4 --json", mine)) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out), "No person was found" in err) == ([], True)
    line = (
        "vtrans4style make a.mp4 b.mov --gesture-effects --gesture-joins "
        "-o magic.mp4 --plan plan.json"
    )
    assert main(documented(line, mine | {"plan.json": (plan := tmp_path / "plan.json")})) == 0
    assert load_plan(plan) == recommend(clips[:2])


def test_altered_weights_are_refused(weights):
    next(weights.iterdir()).write_bytes(b"other")
    with pytest.raises(DownloadError, match="checksum"):
        pose_weights()


def test_cleaning_removes_specks_and_flicker_and_fills_a_short_gap():
    clean, picture = Denoiser(), scenery(0)
    clean(picture)
    (noisy := (0.7 * picture).astype(np.uint8))[::7, ::7] = 255
    assert np.abs(clean(noisy) - picture.astype(float)).mean() < 10
    joints = np.ones((40, 14, 3))
    joints[..., 0] = np.arange(40)[:, None]
    joints[5:9] = joints[15:35] = 0
    mended = smooth_joints(joints)
    assert mended[3:11, 4, 0] == pytest.approx(range(3, 11))
    assert not mended[15:35].any()


@pytest.mark.parametrize("kind", [IntensiveTSLSTM, TSLSTM, PlainLSTM])
def test_each_network_tells_a_move_from_its_reverse(kind):
    torch.manual_seed(0)
    rising = torch.linspace(-1, 1, WINDOW)[None, :, None] + 0.3 * torch.randn(16, WINDOW, 2)
    windows, labels = torch.cat([rising, rising.flip(1)]), torch.arange(32) // 16
    optimiser = torch.optim.Adam((network := kind(2, 2)).parameters(), 0.01)
    for _ in range(10):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(windows[::2]), labels[::2]).backward()
        optimiser.step()
    assert torch.equal(network(windows[1::2]).argmax(1), labels[1::2])


@pytest.mark.parametrize("name", list(synthetic_poses.MOVES))
def test_the_shipped_recogniser_names_moves_and_stages_each(name):
    random, named = np.random.default_rng(99), []
    for skeleton in (acted(synthetic_poses.perform(name, random)) for _ in range(20)):
        found = find_gestures(skeleton)
        named.append([gesture.name for gesture in found] or ["none"])
        for gesture, effect in ((gesture, effect) for gesture in found for effect in EFFECTS):
            assert all(
                e.start_s <= e.peak_s <= gesture.end_s
                for e in effects_for(gesture, skeleton, effect)
            )
            assert join_for([gesture], skeleton, gesture.end_s).pinned
            assert not join_for([gesture], skeleton, gesture.end_s + 2)
    assert named.count([name]) >= 15


def test_a_burst_comes_on_each_clap():
    xyz = synthetic_poses.perform("clap", np.random.default_rng(0))
    xyz[:, 4, 0] = -0.03 - 0.2 * np.abs(np.sin(np.pi * (np.arange(WINDOW) - 4) / 8))
    xyz[:, 4, 1], xyz[:, 7] = 0, xyz[:, 4] * (-1, 0, 1)
    (clap,) = find_gestures(skeleton := acted(xyz, 0))
    effects = effects_for(clap, skeleton)
    assert [round(15 * effect.peak_s) for effect in effects] == [4, 12, 20]
    assert effects[0].path[0][1:] == pytest.approx((0.5, 0.5), abs=0.03)


def circle(count, side, way=1):
    xyz = np.repeat(synthetic_poses.perform("none", np.random.default_rng(3))[:1], count, 0)
    xyz[:, 5:8] = xyz[:, 2:5] = xyz[:, 1:2] + np.array(
        [(-0.18, 0, 0), (-0.2, 0.28, 0), (-0.2, 0.5, 0)]
    )
    turn = way * np.linspace(0, 2 * np.pi, count)
    xyz[:, 4, :2] += 0.25 * np.c_[np.sin(turn), np.cos(turn) - 1]
    xyz[:, 5:8, 0] *= -1
    return acted(xyz if side else xyz[:, [0, 1, 5, 6, 7, 2, 3, 4, *range(8, 14)]] * (-1, 1, 1))


def test_a_taught_gesture_is_found_in_the_other_hand_and_nothing_else_is(
    home, tmp_path, monkeypatch, capsys
):
    """No picture that a test can draw has a pose, so the joints are planted."""
    joints = circle(20, True).joints * (100, 100, 1)
    monkeypatch.setattr("core.analysis.gestures.skeleton.track", lambda *_: joints)
    video = str(write_numbered(tmp_path / "loop.mp4", 0, len(joints), 15))
    line = "vtrans4style learn-gesture salute one.mp4 two.mp4 three.mp4"
    mine = dict.fromkeys(("one.mp4", "two.mp4", "three.mp4"), video)
    assert main(documented(line, mine | {"salute": "Loop"})) == 0
    assert capsys.readouterr().out == f"{home / 'gestures' / 'loop.json'}\n"
    assert [main(["learn-gesture", "loop", video, *more]) for more in ([], ["--replace"])] == [1, 0]
    (found,) = find_gestures(circle(26, False))
    assert (found.name, found.start_s) == ("loop", pytest.approx(1, abs=0.2))
    assert "loop" not in [each.name for each in find_gestures(circle(20, True, way=-1))]


def test_a_built_recogniser_has_the_shape_of_the_one_that_is_shipped(tmp_path):
    actions, random = [*GESTURE_OF, "walk"], np.random.default_rng(0)
    numbers = np.arange(len(actions))
    np.savez(
        skeletons := tmp_path / "skeletons.npz",
        xyz=np.concatenate([synthetic_poses.perform("wave", random) for _ in actions]),
        offsets=WINDOW * np.arange(len(actions) + 1),
        label=numbers,
        classes=actions,
        subject=0 * numbers,
        is_test=numbers < 0,
    )
    build_recogniser([skeletons], built := tmp_path / "built.safetensors", 16)
    ours, shipped = (
        {k: v.shape for k, v in load_file(f).items()} for f in (built, RECOGNISER_WEIGHTS)
    )
    assert ours == shipped


@pytest.mark.parametrize("name", EFFECTS)
def test_an_effect_is_drawn_at_its_place_in_a_picture_of_another_shape(name):
    grey = Picture.from_rgb(np.full((180, 320, 3), 60, np.uint8))
    effect = Effect(name, 1, 2, 1.3, 0.06, path=[(1, 0.1, 0.3)])
    change = np.abs(draw_effect(grey, effect, 1.32, (100, 180)).y - grey.y.astype(float))
    rows, columns = np.indices(change.shape)
    assert change.max() > 80
    assert [np.average(at, weights=change) for at in (columns, rows)] == pytest.approx(
        [120, 54], abs=7
    )
    for outside in ((1, -9, 0.5), (1, 0, 1)):
        assert (
            draw_effect(grey, replace(effect, path=[outside]), 1.99, (320, 180)).size == grey.size
        )


def test_an_effect_is_saved_in_the_plan_and_changes_only_its_own_segment(tmp_path, cache):
    clip = Clip(write_numbered(tmp_path / "a.mp4", 0, 240), 1)
    plain = Plan([clip, clip], [Join("mix")], None, Output())
    effect = Effect("burst", 3, 3.5, gesture="clap", path=[(3, 0.2, 0.5)])
    save_plan(
        plan := replace(plain, clips=[replace(clip, effects=[effect]), clip]),
        tmp_path / "plan.json",
    )
    assert load_plan(tmp_path / "plan.json") == plan
    before, after = (divide(open_timeline(each, cache)) for each in (plain, plan))
    assert [a.frames for a, b in zip(before, after, strict=True) if a != b] == [range(30, 180)]
    for name, each in (("plain", plain), ("with", plan)):
        render(each, tmp_path / f"{name}.mp4")
    a, b = (np.array(read_frames(tmp_path / f"{name}.mp4"), float) for name in ("plain", "with"))
    changed = np.flatnonzero(np.abs(a - b).max((1, 2, 3)) > 50)
    assert (changed[0], changed[-1] < 75) == (60, True)
