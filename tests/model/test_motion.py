import numpy as np
import pytest

from core.edit.plan import Clip
from core.edit.timeline import open_shots
from core.model.features.edges import measure, read_edges
from core.model.features.joins import Edge
from core.recommend.reasons import describe_join
from tests.footage import scenery, write_moving, write_video


def measures(path, cache):
    return [measure(edge) for edge in read_edges(open_shots([Clip(path)], cache)[0])]


@pytest.mark.parametrize("move", ["left", "right", "up", "down", "in", "out", None])
@pytest.mark.parametrize("size", [(320, 180), (180, 320)])
def test_a_planted_move_is_measured(move, size, tmp_path, cache):
    head, tail = measures(write_moving(tmp_path / "a.mp4", 1, move, size=size), cache)
    assert head.move == tail.move == move
    speed = {"in": head.zoom / 0.1, "left": -head.right / 0.12, "down": head.down / 0.12}
    assert speed.get(move, 1) == pytest.approx(1, abs=0.1)


def test_a_fade_is_not_a_move(tmp_path, cache):
    picture = scenery(2, (320, 180))
    frames = [np.uint8(picture * level) for level in np.linspace(0.3, 1, 30)]
    head, tail = measures(write_video(tmp_path / "a.mp4", frames), cache)
    assert head.move is None
    assert not head.calm
    assert tail.brightness > head.brightness


def test_a_subject_that_crosses_a_still_scene_is_not_a_pan(tmp_path, cache):
    frames = [scenery(3, (320, 180)) for _ in range(30)]
    for number, frame in enumerate(frames):
        frame[60:130, 40 + 4 * number : 130 + 4 * number] = scenery(4, (90, 70))
    assert [edge.move for edge in measures(write_video(tmp_path / "a.mp4", frames), cache)] == [
        None
    ] * 2


def test_notes_say_only_what_is_there(tmp_path, cache):
    left, still = (
        measures(write_moving(tmp_path / f"{m}.mp4", 1, m), cache)[0] for m in ("left", None)
    )

    def notes(*sides):
        return describe_join(*(Edge(np.array(each), np.empty(0), 2, 0) for each in sides))

    assert "both shots pan left" in notes(left, left)
    assert "the first shot ends on a pan left" in notes(left, still)
    assert "both shots are calm" not in notes(left, still)
    assert "the next shot is much darker" in notes(still, still._replace(brightness=0.05))
