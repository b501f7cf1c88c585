import json
import os

import pytest
from hypothesis import settings
from sqlalchemy import create_engine, text

from core.common.cache import Cache
from core.model.manifest import STARTER
from core.study.create import create_study
from db.store import Store
from tests.footage import write_moving
from tests.labelling import fill
from tests.programs import postgresql
from tests.serving import chromium
from vtrans4style import Clip, Join, Plan, render

os.environ["OMP_NUM_THREADS"] = "1"  # for torch, since the tests already run in two processes
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(folder))
    return folder


@pytest.fixture
def cache():
    return Cache.default()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def study(clips, tmp_path_factory):
    """The folder of a study with a practice item, one trial and an attention check."""
    folder = tmp_path_factory.mktemp("study")
    names = json.dumps([str(clip) for clip in clips[:2]])
    (folder / "study.toml").write_text(
        f'conditions = ["cuts", "random"]\n[[sets]]\nclips = {names}'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VTRANS4STYLE_HOME", str(folder / "home"))
        create_study(folder / "study.toml", folder / "out")
    return folder / "out"


@pytest.fixture(scope="session")
def postgresql_url():
    with postgresql() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Of an empty database of each kind. SQLite needs none."""
    if request.param == "sqlite":
        return None
    with (engine := create_engine(url := request.getfixturevalue("postgresql_url"))).begin() as db:
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    engine.dispose()
    return url


@pytest.fixture
def store(database_url, home):
    with Store(home, database_url) as store:
        fill(store, 12)
        yield store


@pytest.fixture
def db(store):
    with store.writing() as db:
        yield db


@pytest.fixture(scope="session")
def model():
    from core.networks.vtrans4style import load_networks

    return load_networks(STARTER)


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Eight clips of 2 s, some still and some moving."""
    folder = tmp_path_factory.mktemp("clips")
    moves = None, "left", "left", None, "in", "right", None, "out"
    return [
        write_moving(folder / f"clip{seed}.mp4", seed, move, sound=f"0.2*sin({seed + 2}*900*t)")
        for seed, move in enumerate(moves)
    ]


@pytest.fixture(scope="session")
def finished(clips, tmp_path_factory):
    """A video of the eight clips, and the plan that it was rendered from."""
    folder = tmp_path_factory.mktemp("finished")
    names = "cube", "mix", "cut", "circle_1", "cube", "black_fade", "mix"
    plan = Plan([Clip(clip) for clip in clips], [Join(name, 0.6) for name in names])
    return folder / "holiday.mp4", render(
        plan, folder / "holiday.mp4", cache=Cache(folder / "cache")
    )


@pytest.fixture(scope="session")
def pose_home(tmp_path_factory):
    """A home into which the pose estimator's weights have been downloaded."""
    from core.analysis.gestures.blazepose import pose_weights

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VTRANS4STYLE_HOME", str(folder := tmp_path_factory.mktemp("pose")))
        pose_weights()
    return folder
