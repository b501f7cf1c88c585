from collections import Counter
from itertools import combinations

import pytest

from core.common.cache import Cache
from core.edit.timeline import open_shots
from core.model.features.extract import extract_all_features
from core.model.inference import open_model
from core.model.manifest import STARTER
from core.model.styles import find_style
from core.recommend.joins import recommend_for
from core.recommend.settings import Settings
from core.recommend.trajectory import fit_embedding_map, running_means
from core.training.starter.rules import CONTINUES, OPPOSES
from tests.footage import write_moving
from vtrans4style import Clip, Error, Join, Output, recommend

STYLES = "vlog", "influencer", "nature", "photos", "anime"


def names(plan):
    return [join.name for join in plan.transitions]


@pytest.fixture(scope="module")
def model():
    return open_model(STARTER)


@pytest.fixture(scope="module")
def search(model, tmp_path_factory):
    cache = Cache(tmp_path_factory.mktemp("features"))

    def run(paths, pins=None, style=None, **options):
        settings = Settings(find_style(style, model.manifest), **options)
        clips = [Clip(path) for path in paths]
        shots = open_shots(clips, cache)
        features = extract_all_features(shots, model.extractor, cache)
        return recommend_for(clips, shots, features, model, settings, Output(), pins)

    return run


def cosine(model, chosen, style):
    return running_means(model, chosen)[1][-1] @ model.style_embedding(
        find_style(style, model.manifest)
    )


def test_the_same_input_gives_the_same_plan(clips, monkeypatch, tmp_path):
    first = recommend(clips, "anime")
    assert recommend(clips, " Anime") == first
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(tmp_path))
    assert recommend(clips, "anime") == first


def test_no_strength_is_no_style(clips):
    assert recommend(clips, "anime", strength=0) == recommend(clips)


@pytest.mark.parametrize("move", CONTINUES)
def test_a_shared_move_is_continued_and_no_style_opposes_it(move, search, tmp_path):
    paths = [write_moving(tmp_path / f"{seed}.mp4", seed, move) for seed in (11, 12, 13, 14)]
    assert names(search(paths).timeline.plan) == [CONTINUES[move]] * 3
    for style in STYLES:
        chosen = names(search(paths, style=style, strength=3).timeline.plan)
        assert not set(chosen) & set(OPPOSES.get(move, ()))


@pytest.mark.parametrize("style", STYLES)
def test_steering_and_refining_each_come_closer_to_the_style(style, search, clips, model):
    styled = search(clips, style=style)
    stages = names(search(clips).timeline.plan), styled.decoded, names(styled.timeline.plan)
    plain, steered, refined = (cosine(model, stage, style) for stage in stages)
    assert plain < steered < refined
    assert max(STYLES, key=lambda other: cosine(model, stages[2], other)) == style
    assert len(set(stages[2])) >= 3


def test_styles_differ(search, clips):
    plans = [names(search(clips, style=style).timeline.plan) for style in STYLES]
    for one, other in combinations(plans, 2):
        assert sum(a != b for a, b in zip(one, other, strict=True)) >= 4


@pytest.mark.parametrize(("variety", "most"), [(0.5, 3), (1, 1)])
def test_a_long_edit_stays_styled_and_varied(variety, most, search, clips, model):
    chosen = names(search(clips * 4, style="nature", variety=variety).timeline.plan)
    assert len(chosen) == 31
    assert cosine(model, chosen[-10:], "nature") > 0.6
    assert max(max(Counter(chosen[at : at + 7]).values()) for at in range(25)) <= most


def test_pins_are_kept_and_worked_around(search, clips):
    free = names(search(clips, style="photos").timeline.plan)
    pins = {0: Join("cut"), 4: Join(free[3], 0.3)}
    joins = search(clips, pins, style="photos").timeline.plan.transitions
    assert [at for at, join in enumerate(joins) if join.pinned] == [0, 4]
    assert (joins[0].name, joins[4].name, joins[4].duration_s) == ("cut", free[3], 0.3)
    assert joins[3].name != free[3]


def test_the_choice_heads_its_ranked_alternatives(search, clips):
    for join in search(clips, style="vlog").timeline.plan.transitions:
        scores = [each.score for each in join.alternatives]
        assert join.alternatives[0].name == join.name
        assert scores == sorted(scores, reverse=True)
        assert sum(scores) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "vlgo"}, "nearest is 'vlog'"),
        ({"strength": float("nan")}, "strength"),
        ({"variety": 2}, "variety"),
        ({"size": (641, 360)}, "even"),
        ({"shape": "4:5"}, "unknown shape"),
        ({"model": "nowhere"}, "not a model folder"),
    ],
)
def test_bad_options_are_named(options, message, clips):
    with pytest.raises(Error, match=message):
        recommend(clips, **options)


def test_the_map_keeps_classes_apart_and_places_a_path(model, cache):
    embedding_map = fit_embedding_map(model, cache)
    gaps = ((embedding_map.examples[:, :, None] - embedding_map.classes) ** 2).sum(-1)
    assert (range(30) == gaps.argmin(-1).T).mean() > 0.95
    joins, means = running_means(model, ["cut", "mix", "cube"])
    assert joins == [1, 2]
    assert embedding_map.place(means)[0] == pytest.approx(embedding_map.classes[1], abs=0.01)
    assert (fit_embedding_map(model, cache).styles == embedding_map.styles).all()
