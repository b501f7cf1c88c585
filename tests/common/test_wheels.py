import os
import subprocess
import sys

import pytest

from core.common.errors import DownloadError
from core.common.wheels import WheelData

NO_INDEX = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""}


def test_a_failed_download_shows_what_pip_said(tmp_path, monkeypatch):
    for name, value in NO_INDEX.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(DownloadError, match=r"(?s)put its a.bin in .*No matching distribution"):
        WheelData("mediapipe==0.0.1", {"data/a.bin": ""}).fetch(tmp_path)


def test_without_a_network_there_is_still_an_example_and_a_practice_trial(tmp_path):
    script = """
from pathlib import Path
from core.common.cache import Cache
from core.model.manifest import STARTER, read_manifest
from core.study.design import ClipSet, Design
from core.study.footage import practice_material
from demo.examples import built_in_examples
design = Design((ClipSet((Path("a.mp4"), Path("b.mp4"))),), styles=("vlog",))
print([len(each.paths()) for each in built_in_examples(read_manifest(STARTER), Path())])
print([len(each.timing.shots) for each in practice_material(design, Cache.default())])
"""
    environment = os.environ | NO_INDEX | {"XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=environment,
        cwd=tmp_path,
        text=True,
        capture_output=True,
    )
    assert done.stdout == "[3]\n[2, 2]\n"
    assert "Only two sample photos" in done.stderr
