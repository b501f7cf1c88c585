"""The shipped recogniser and the clean-up.

GESTURES holds utd_mhad.npz, clips/utd_mhad and clips/asl.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import numpy as np

from benchmarks.measure import FFMPEG, PRODUCT, run, table
from core.analysis.gestures.features import body_size
from core.analysis.gestures.find import find_gestures, skeleton_of
from core.analysis.gestures.skeleton import ARMS, FPS, Denoiser, Skeleton, smooth_joints, track
from core.common.arrays import Array
from core.common.cache import Cache
from core.edit.timeline import whole_video
from core.media.probe import probe
from core.media.reader import ShotReader
from core.training.gestures.recordings import project, read_recordings
from core.training.gestures.train import GESTURE_OF, HELD_OUT, TOO_ALIKE

_WALKING, _TALKING = "clip_009.mp4", "clip_011.mp4"


def row(name: str, skeletons: Sequence[Skeleton], wanted: str | None) -> list[object]:
    found = [[gesture.name for gesture in find_gestures(each)] for each in skeletons]
    wrong = Counter(name for names in found for name in names if name != wanted)
    seconds = sum(len(each.joints) for each in skeletons) / FPS
    right = f"{sum(wanted in names for names in found)} of {len(found)}" if wanted else ""
    return [name, round(seconds), right, ", ".join(f"{n} {k}" for k, n in wrong.items()) or 0]


def sensed(file: Path) -> list[list[object]]:
    groups: dict[str | None, list[Skeleton]] = {}
    for each in read_recordings(file):
        if each.person in HELD_OUT and each.action not in TOO_ALIKE:
            joints = np.pad(project(each.xyz)[::2], ((0, 0), (0, 0), (0, 1)), constant_values=1)
            groups.setdefault(GESTURE_OF.get(each.action), []).append(
                Skeleton(0, 1, smooth_joints(joints))
            )
    return [row(f"Kinect, {name or 'other actions'}", each, name) for name, each in groups.items()]


def cleaning(videos: Sequence[Path]) -> None:
    """Against the joints of the same pictures without the noise."""
    random, errors = np.random.default_rng(0), dict[str, list[Array]]()

    def spoiled(rgb: Array) -> Array:
        noisy = (rgb * random.lognormal(-0.3, 0.45)).clip(0, 255).astype(np.uint8)
        chance = random.random(rgb.shape[:2])
        noisy[chance < 0.04], noisy[chance > 0.96] = 0, 255
        return np.asarray(noisy)

    for video in videos:
        shot = whole_video(probe(video, Cache.default()))
        with closing(ShotReader(shot, (480, 360), Fraction(FPS))) as reader:
            clean = [reader.frame(n).to_rgb() for n in range(int(shot.length * FPS))]
        noisy, truth = list(map(spoiled, clean)), track(clean, 0)[..., :2]
        raw, cleaned = track(noisy, 0), track(map(Denoiser(), noisy), 0)
        ways = {"Nothing": raw, "Smoothing and filling": smooth_joints(raw)}
        ways |= {"Flicker and speckle removed": cleaned, "Both": smooth_joints(cleaned)}
        for name, joints in ways.items():
            gaps = np.linalg.norm(joints[:, ARMS, :2] - truth[:, ARMS], axis=-1)
            errors.setdefault(name, []).append(gaps.ravel() / body_size(truth[None])[0])
    shares = {name: np.concatenate(each) for name, each in errors.items()}
    rows = [
        [name, f"{np.mean(e < 0.2):.1%}", f"{np.mean(e > 1):.1%}"] for name, e in shares.items()
    ]
    table(["Clean-up", "Arm joints within a fifth of an upper arm", "Lost"], rows)


def speed(video: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        long, home = Path(name) / "long.mp4", Path(name) / "home"
        run(
            [
                FFMPEG,
                "-stream_loop",
                -1,
                "-i",
                video,
                "-t",
                60,
                "-vf",
                "scale=1280:720,fps=30",
                "-preset",
                "veryfast",
                long,
            ]
        )
        run([*PRODUCT, "gestures", video], home)  # downloads the weights
        wall = run([*PRODUCT, "gestures", long], home).wall_s
    table(["A minute of 720p30", "Times real time"], [[wall, 60 / wall]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gestures", type=Path)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--part", choices=("sensed", "video", "cleaning", "speed"), action="append")
    options = parser.parse_args()
    shots, signs = (
        sorted(options.gestures.glob(p)) for p in ("clips/utd_mhad/*.mp4", "clips/asl/*.mkv")
    )
    heading = "Source", "Seconds", "Found", "False"
    for part in options.part or ("sensed", "video", "cleaning", "speed"):
        if part == "sensed":
            table(heading, sensed(options.gestures / "utd_mhad.npz"))
        elif part == "video":
            groups = {"shoot": shots, "signing": signs}
            groups |= {
                "walking": [options.footage / _WALKING],
                "talking": [options.footage / _TALKING],
            }
            rows = [
                row(
                    f"Video, {name}",
                    list(map(skeleton_of, videos)),
                    name if name == "shoot" else None,
                )
                for name, videos in groups.items()
            ]
            table(heading, rows)
        elif part == "cleaning":
            cleaning([*shots[::2], *signs[::4]])
        else:
            speed(signs[0])


if __name__ == "__main__":
    main()
