from collections import Counter
from itertools import combinations

import pytest
from PIL import Image

from core.common.cache import Cache
from core.edit.timeline import open_shots, open_timeline
from core.edit.transitions.catalog import NAMES
from core.model.features.extract import extract_all_features
from core.model.features.joins import CONTINUES, OPPOSES
from core.model.inference import open_model
from core.model.manifest import STARTER
from core.model.styles import find_style
from core.recommend.joins import recommend_for
from core.recommend.settings import Settings
from core.recommend.target import mix_of
from core.recommend.trajectory import fit_embedding_map, running_means
from tests.footage import ffmpeg, scenery, write_clicks, write_moving, write_video
from vtrans4style import Clip, Error, Join, Output, Steering, recommend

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
        return recommend_for(clips, shots, features, model, settings, Output(), cache, pins)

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
def test_a_style_is_reached_with_a_few_kinds(style, search, clips, model):
    plain, styled = (names(search(clips, style=s, cuts=0).timeline.plan) for s in (None, style))
    assert cosine(model, plain, style) < cosine(model, styled, style)
    assert max(STYLES, key=lambda other: cosine(model, styled, other)) == style
    assert 2 <= len(set(styled)) <= 3


@pytest.mark.parametrize("style", STYLES)
def test_the_paper_s_steering_and_refining_each_come_closer(style, search, clips, model):
    styled = search(clips, style=style, preset=Steering(steps=50, learning_rate=10, candidates=5))
    plain = names(search(clips, preset="paper").timeline.plan)
    stages = plain, styled.decoded, names(styled.timeline.plan)
    plain, steered, refined = (cosine(model, stage, style) for stage in stages)
    assert plain < steered < refined
    assert "cut" not in stages[2]


def test_each_option_of_steering_counts(search, clips):
    def run(**options):
        found = search(clips, style="photos", preset=Steering(**options), cuts=0)
        return found.decoded, tuple(names(found.timeline.plan))

    usual = {"steps": 20, "learning_rate": 10}
    steered, refined = run(**usual)
    assert (
        run(**usual, refine=False)
        == run(**usual, candidates=1)
        == (steered, steered)
        != (steered, refined)
    )
    assert (
        run(**usual, style_weight=0, reconstruction_weight=0)[0]
        == run(steps=1, learning_rate=0)[0]
        != steered
    )
    with pytest.raises(Error, match="candidates"):
        Steering(candidates=0)


def test_styles_differ(search, clips):
    plans = [names(search(clips, style=style, cuts=0).timeline.plan) for style in STYLES]
    for one, other in combinations(plans, 2):
        assert sum(a != b for a, b in zip(one, other, strict=True)) >= 4


@pytest.mark.parametrize(("variety", "most"), [(0.5, 5), (0.75, 3), (1, 1)])
def test_a_long_edit_stays_styled_and_varied(variety, most, search, clips, model):
    chosen = names(search(clips * 4, style="nature", variety=variety, cuts=0).timeline.plan)
    assert len(chosen) == 31
    assert cosine(model, chosen[-10:], "nature") > 0.6
    assert max(max(Counter(chosen[at : at + 7]).values()) for at in range(25)) <= most


def test_pins_are_kept_and_worked_around(search, clips):
    options = {"style": "photos", "variety": 1, "cuts": 1 / 7}
    free = names(search(clips, {0: Join("cut")}, **options).timeline.plan)
    pins = {0: Join("cut"), 4: Join(free[3], 0.3)}
    joins = search(clips, pins, **options).timeline.plan.transitions
    assert [at for at, join in enumerate(joins) if join.pinned] == [0, 4]
    assert (joins[0].name, joins[4].name, joins[4].duration_s) == ("cut", free[3], 0.3)
    assert joins[3].name != free[3]


def test_the_footage_decides_among_a_style_s_transitions(tmp_path):
    dark, bright = (
        write_video(tmp_path / f"{n}.mp4", [scenery(n, (320, 180)) // 3 + level] * 60)
        for n, level in ((1, 0), (2, 150))
    )
    assert names(recommend([bright, dark], "nature", cuts=0)) == ["black_fade"]
    assert names(recommend([dark, bright], "influencer", cuts=0))[0] in (
        "white_flash",
        "floodlight",
    )


def test_encoding_again_or_a_small_trim_changes_nothing_else(clips, tmp_path):
    again = [tmp_path / clip.name for clip in clips]
    for clip, copy in zip(clips, again, strict=True):
        ffmpeg("-i", clip, "-crf", "14", copy)
    for style in STYLES:
        chosen = names(recommend(clips, style))
        assert names(recommend(again, style)) == chosen
        assert names(recommend([Clip(clips[0], 0.1), *clips[1:]], style))[1:] == chosen[1:]


def test_a_blend_or_a_vector_is_a_style(clips, model):
    plan = recommend(clips, " Photos:1, anime", cuts=0)
    assert plan.style == "photos:1,anime:1"
    mixes = model.manifest.training["style_mixes"]
    assert all(set(names(plan)) & set(mixes[style]) for style in ("photos", "anime"))
    assert recommend(clips, "anime:2,vlog:0") == recommend(clips, "anime")
    vector = 3 * model.class_embeddings[[NAMES.index("blinds"), NAMES.index("blur")]].sum(0)
    assert set(names(recommend(clips, vector, cuts=0))) == {"blinds", "blur"}


def test_a_style_s_mix_is_read_from_its_embedding(model):
    for style, embedding in zip(model.manifest.styles, model.style_embeddings, strict=True):
        mix = model.manifest.training["style_mixes"][style.name]
        assert mix_of(embedding, model.class_embeddings) == pytest.approx(
            [mix.get(name, 0) for name in NAMES], abs=0.06
        )


def test_transitions_fill_at_most_a_fifth_of_a_slideshow(tmp_path):
    photos = [tmp_path / f"{seed}.png" for seed in range(8)]
    for seed, path in enumerate(photos):
        Image.fromarray(scenery(seed, (160, 90))).save(path)
    for tempo in (None, 70, 128):
        music = tempo and write_clicks(tmp_path / f"{tempo}.wav", tempo, 30)
        plan = recommend(photos, "photos", cuts=0, music=music)
        timeline = open_timeline(plan, Cache.default())
        assert 0.08 < sum(timeline.overlaps) / timeline.n_frames <= 0.2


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
        ({"cuts": 50}, "share from 0 to 1"),
        ({"style": "vlog:much,nature"}, "'much' is not a weight"),
        ({"style": "vlog:0,nature:0"}, "weight above 0"),
        ({"style": "vlog,natrue"}, "nearest is 'nature'"),
        ({"style": [1.0, 2.0]}, "vector of 64 numbers"),
        ({"style": [0] * 64}, "all 0"),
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
