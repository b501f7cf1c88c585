import pytest
from hypothesis import settings

from core.cache import Cache
from core.model.manifest import STARTER
from tests.footage import write_moving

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


@pytest.fixture(scope="session")
def model():
    from core.model.bundle import load_model

    return load_model(STARTER)


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Eight clips of 2 s, some still and some moving."""
    folder = tmp_path_factory.mktemp("clips")
    moves = None, "left", "left", None, "in", "right", None, "out"
    return [
        write_moving(folder / f"clip{seed}.mp4", seed, move, sound=f"0.2*sin({seed + 2}*900*t)")
        for seed, move in enumerate(moves)
    ]
