import subprocess
import sys

from tests.manual import ROOT, documented


def test_the_speed_benchmark_prints_a_ratio_to_its_peer(clips, tmp_path):
    mine = {"FOOTAGE": clips[0].parent, "WORK": tmp_path}
    words = documented("python -m benchmarks.speed FOOTAGE WORK", mine)
    command = sys.executable, *words, "--parts=studies", "--only=360p"
    last = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-1]
    assert last.startswith("| `study create` | **")
