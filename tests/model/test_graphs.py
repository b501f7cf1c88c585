"""The starter's graphs must be its networks. `python -m core.starter.graphs` traces them again."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from core.model.manifest import STARTER
from core.model.runtime import graph
from core.networks.tensors import on_arrays
from core.training.graphs import examples
from vtrans4style import detect, recommend


def test_each_graph_agrees_with_torch_on_inputs_that_it_was_not_traced_with():
    names = set()
    for name, function, arrays in (*examples(1), *examples(5)):
        wanted = on_arrays(function, torch.device("cpu"))(*arrays)
        for got, right in zip(graph(name)(*arrays), wanted, strict=True):
            np.testing.assert_allclose(got, right, atol=1e-4 * np.abs(right).max(), err_msg=name)
        names.add(name)
    assert names == {path.stem for path in STARTER.glob("*.onnx")}


def test_threads_share_a_graph():
    inputs = [next(a for name, _, a in examples(seed) if name == "pull") for seed in (1, 2)]
    alone = [graph("pull")(*arrays)[0] for arrays in inputs]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda arrays: graph("pull")(*arrays)[0], inputs * 20))
    np.testing.assert_array_equal(together, alone * 20)


def test_a_copy_of_the_starter_runs_in_torch_to_the_same_result(
    clips, finished, tmp_path, monkeypatch
):
    def results(model):
        monkeypatch.setenv("VTRANS4STYLE_HOME", str(tmp_path / str(bool(model))))
        plans = (recommend(clips[:n] * 2, "anime", model=model) for n in (1, 6))
        joins = [(join.name, join.duration_s) for plan in plans for join in plan.transitions]
        return joins, [(j.name, j.start_s, j.end_s) for j in detect(finished[0], model=model)]

    assert results(shutil.copytree(STARTER, tmp_path / "copy")) == results(None)


def test_the_starter_needs_no_torch(clips, finished, tmp_path):
    script = (
        "import sys, vtrans4style as v; sys.modules['torch'] = None\n"
        "v.render(v.recommend(sys.argv[2:], 'vlog'), 'made.mp4')\n"
        "print(len(v.restyle(sys.argv[1], 'anime').transitions))"
    )
    command = sys.executable, "-c", script, finished[0], *clips[:3]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "7\n"
