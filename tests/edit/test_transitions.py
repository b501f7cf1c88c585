"""The contract that every transition keeps."""

from itertools import combinations

import cv2
import numpy as np
import pytest

from core.edit.transitions.catalog import NAMES, TRANSITIONS
from core.media.picture import Picture
from tests.footage import scenery

every = pytest.mark.parametrize("name", NAMES)


def pair(size):
    return [Picture.from_rgb(scenery(seed)).resized(size) for seed in (1, 2)]


def gap(a, b):
    return np.abs(a.to_rgb().astype(int) - b.to_rgb()).mean()


@every
@pytest.mark.parametrize("size", [(320, 180), (180, 320)])
def test_it_leaves_one_clip_and_reaches_the_next_without_a_jump(name, size):
    a, b = pair(size)
    draw = TRANSITIONS[name].draw
    assert gap(draw(a, b, 0), a) < 0.5 and gap(draw(a, b, 1), b) < 0.5
    assert gap(draw(a, b, 0.01), a) < 3 and gap(draw(a, b, 0.99), b) < 3


@every
@pytest.mark.parametrize("size", [(16, 16), (18, 400), (1000, 16), (322, 182)])
def test_it_is_pure_at_any_size(name, size):
    a, b = pair(size)
    for plane in (*a, *b):
        plane.flags.writeable = False
    for progress in (0.03, 0.3, 0.5, 0.8, 0.97):
        first, again = (TRANSITIONS[name].draw(a, b, progress) for _ in range(2))
        for plane, same, given in zip(first, again, a, strict=True):
            assert (plane.shape, plane.dtype) == (given.shape, np.uint8)
            assert np.array_equal(plane, same)


@every
def test_it_looks_alike_at_any_resolution(name):
    for progress in (0.3, 0.6):
        small, large = (
            TRANSITIONS[name].draw(*pair(s), progress) for s in ((384, 216), (1536, 864))
        )
        assert gap(small.resized((96, 54)), large.resized((96, 54))) < 4


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"black_fade"}))
def test_it_shows_no_black_border(name):
    a, b = (picture._replace(y=picture.y // 4 + 150) for picture in pair((320, 180)))
    for progress in np.linspace(0.1, 0.9, 9):
        assert (TRANSITIONS[name].draw(a, b, progress).y < 24).mean() < 0.002


def test_no_two_look_the_same():
    a, b = pair((160, 90))
    drawn = {n: [TRANSITIONS[n].draw(a, b, t) for t in (0.25, 0.45, 0.7)] for n in NAMES}
    for one, other in combinations(NAMES, 2):
        assert max(map(gap, drawn[one], drawn[other])) > 5, (one, other)


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [("left", -1, 0), ("right", 1, 0), ("down", 0, 1), ("pull_in", 1, 1), ("pull_out", -1, -1)],
)
def test_a_move_is_named_for_the_way_the_picture_goes(name, x, y):
    rgb = np.zeros((180, 320, 3), np.uint8)
    cv2.circle(rgb, (220, 140), 6, (255, 255, 255), -1)  # right of and below the middle
    dot = Picture.from_rgb(rgb)
    moments = cv2.moments(np.uint8(TRANSITIONS[name].draw(dot, dot, 0.2).y[90:175, 130:310] > 60))
    moved = moments["m10"] / moments["m00"] - 90, moments["m01"] / moments["m00"] - 50
    assert [np.sign(step) * (abs(step) > 0.3) for step in moved] == [x, y]
