import numpy as np
import pytest

from core.analysis.detection.detect import Detection
from core.analysis.detection.naming import name_transition
from core.analysis.learn_style import style_from_joins
from core.edit.transitions.catalog import NAMES
from core.media.picture import Picture
from core.media.probe import probe
from core.recommend.restyle import split_into_shots
from tests.footage import scenery

FIRST, SECOND = (scenery(seed, (64, 64)).astype(float) for seed in (1, 2))
STEPS = np.linspace(0, 1, 9)


def guess(name, probability):
    probabilities = np.full(len(NAMES) + 1, (1 - probability) / len(NAMES))
    probabilities[NAMES.index(name)] = probability
    return probabilities


def shown(frames, tint=1):
    """Tinted, and in a letterbox."""
    boxed = np.pad(np.array(frames) * tint, ((0, 0), (24, 24), (0, 0), (0, 0)))
    return [Picture.from_rgb(np.uint8(frame)) for frame in boxed]


@pytest.mark.parametrize("tint", [1, 0.3, (0.1, 0.9, 0.4)])
def test_dissolves_and_dips_are_known_by_their_pictures(tint):
    dissolve = shown([FIRST + t * (SECOND - FIRST) for t in STEPS], tint)
    assert name_transition(dissolve, guess("blur", 0.7), 1).name == "mix"
    assert name_transition(dissolve, guess("gradient_wipe", 0.99), 1).name == "gradient_wipe"
    dip_then_cut = shown([*(FIRST * (1 - t) for t in STEPS), SECOND], tint)
    assert name_transition(dip_then_cut, guess("kaleidoscope", 0.97), 1).name == "black_fade"


@pytest.mark.parametrize(("probability", "name"), [(0.6, "left"), (0.3, "other")])
def test_a_movement_is_no_dissolve(probability, name):
    pan = shown([np.roll(FIRST, 5 * step, 1) for step in range(9)])
    assert name_transition(pan, guess("left", probability), 1) == (name, "left")


def test_an_unknown_effect_does_not_teach_its_nearest_kind():
    style = style_from_joins("mine", [Detection("other", 1, 1.5, 1, "kaleidoscope")])
    assert [usage.name for usage in style.mix] == ["mix"]


def test_restyling_keeps_the_pictures_of_a_doubtful_finding(clips, cache):
    found = [Detection("left", 0.1, 1.4, 0.93, "left"), Detection("cut", 1.5, 1.5, 0.6, "cut")]
    shots = split_into_shots(clips[0], probe(clips[0], cache), found)
    assert [(shot.start_s, shot.end_s) for shot in shots] == [(0, 1.5), (1.5, 2)]
