"""The graphs must be the networks. `python -m core.training.graphs` traces them again."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from core.analysis.moments.memorability import PHOTO_BACKBONE
from core.common.errors import Error, ModelError
from core.model.inference import open_model
from core.model.manifest import STARTER, read_manifest
from core.model.runtime import GRAPHS, SHIPPED_GRAPHS
from core.networks.vtrans4style import VTrans4Style, save_model
from core.training.graphs import save_graphs, shipped_steps, steps_in
from tests.hub import from_hub
from vtrans4style import detect, recommend


def check_against_torch(step):
    with torch.no_grad():
        wanted = step.function(*map(torch.tensor, step.inputs))
    wanted = [each.numpy() for each in ([wanted] if torch.is_tensor(wanted) else wanted)]
    for got, right in zip(step.graph(*step.inputs), wanted, strict=True):
        tolerance = max(1e-5, 1e-4 * np.abs(right).max())
        np.testing.assert_allclose(got, right, atol=tolerance, err_msg=step.graph.file_name)


def save_variant(folder, **changes):
    save_model(VTrans4Style(replace(read_manifest(STARTER), **changes)), folder)
    return folder


@pytest.fixture
def unusual(tmp_path, monkeypatch):
    """Saved without graphs. Only its AutoTransition is unlike the starter's."""
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(tmp_path / "home"))
    size = replace(read_manifest(STARTER).autotransition, heads=2)
    return save_variant(tmp_path / "model", autotransition=size)


def test_each_shipped_graph_agrees_with_torch_on_inputs_that_it_was_not_traced_with():
    from_hub(PHOTO_BACKBONE)
    names = set()
    for step in (*shipped_steps(1), *steps_in(STARTER, 5)):
        check_against_torch(step)
        names.add(step.graph.file_name)
    assert names == {path.name for path in SHIPPED_GRAPHS.iterdir()}


def test_threads_share_a_graph():
    steps = [next(s for s in steps_in(STARTER, seed) if s.takes_gradient) for seed in (1, 2)]
    graph = steps[0].graph
    alone = [graph(*step.inputs)[0] for step in steps]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda step: graph(*step.inputs)[0], steps * 20))
    np.testing.assert_array_equal(together, alone * 20)


def test_a_copy_of_the_starter_gives_the_same_result_under_any_name(
    clips, finished, tmp_path, monkeypatch
):
    def results(model):
        monkeypatch.setenv("VTRANS4STYLE_HOME", str(tmp_path / str(bool(model))))
        plans = (recommend(clips[:n] * 2, "anime", model=model) for n in (1, 6))
        joins = [(join.name, join.duration_s) for plan in plans for join in plan.transitions]
        return joins, [(j.name, j.start_s, j.end_s) for j in detect(finished[0], model=model)]

    assert results(shutil.copytree(STARTER, tmp_path / "模型 é")) == results(None)


def test_a_model_of_another_architecture_is_converted_once(unusual, capsys, monkeypatch):
    before = sorted(unusual.iterdir())
    open_model(unusual)
    assert "Converting" in capsys.readouterr().err
    assert sorted(unusual.iterdir()) == before
    for step in steps_in(unusual, 1):
        check_against_torch(step)

    save_graphs(unusual)  # with graphs of its own, it opens anywhere
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(unusual.parent / "elsewhere"))
    graph = open_model(unusual).graphs.retrieve
    assert (graph.find().parent, capsys.readouterr().err) == (unusual / GRAPHS, "")
    graph.find().write_bytes(b"not a graph")
    with pytest.raises(ModelError, match=r"retrieve-\w+.onnx: is damaged"):
        graph()


def test_converting_without_torch_says_what_to_install(unusual, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(Error, match=r'-m pip install "vtrans4style\[train\]"'):
        open_model(unusual)


def test_only_training_needs_torch(clips, finished, tmp_path):
    from_hub(PHOTO_BACKBONE)
    trained = save_variant(tmp_path / "trained", senses=("look", "sound"))
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "import vtrans4style as v; from vtrans4style.cli import main\n"
        "model, video, *clips = sys.argv[1:]\n"
        "v.render(v.recommend(clips, 'vlog', length_s=4), 'made.mp4')\n"
        "v.recommend(clips, model=model)\n"
        "assert len(v.restyle(video, 'anime').transitions) == 7\n"
        "assert [main(['data', *rest]) for rest in (['add', video], ['rank'])] == [0, 0]\n"
        "sys.exit(main(['train', '-o', 'new']))"
    )
    command = sys.executable, "-c", script, trained, finished[0], *clips[:3]
    done = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
    assert done.returncode == 1
    assert done.stderr.endswith(f'{sys.executable} -m pip install "vtrans4style[train]"\n')
