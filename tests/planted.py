"""Datasets in AutoTransition's format, whose transitions follow a rule that is known."""

import json
from fractions import Fraction
from typing import NamedTuple

import av
import cv2
import numpy as np

from core.common.parallel import thread_map
from core.edit.transitions.catalog import TRANSITIONS, progress
from core.media.colour import planes
from core.media.picture import Picture
from db.intake import import_dataset
from db.store import Store

SIZE, FPS, RATE = (128, 72), 15, 16000
SHOT, OVERLAP = 9, 6  # frames
KINDS = "heart_1", "blinds", "cube", "clock_wipe"  # the starter's rules favour none of them
_TINTS = (60, -30, -30), (-30, 60, -30), (-30, -30, 60), (35, 35, -70)


class Traits(NamedTuple):
    """Each is from 0 to 3, and they are independent. A rule heeds one; the rest distract."""

    tint: int
    stripes: int  # their angle
    corner: int  # of a white disc
    pitch: int


# From the shots before and after a join, and the index of the previous kind, to the next.
RULES = {
    "tint": lambda a, b, last, random: b.tint,
    "stripes": lambda a, b, last, random: a.stripes,
    "corner": lambda a, b, last, random: b.corner,
    "both": lambda a, b, last, random: 2 * (a.tint == 0 or a.tint == 3) + (b.stripes % 2),
    "previous": lambda a, b, last, random: random.integers(4) if last is None else (last + 1) % 4,
    "sound": lambda a, b, last, random: b.pitch,
    "shuffled": lambda a, b, last, random: random.choice(4, p=(0.4, 0.3, 0.2, 0.1)),
}


def picture(traits, random):
    width, height = SIZE
    clouds = sum(
        weight * cv2.resize(random.random((n, n, 3)) - 0.5, SIZE, interpolation=cv2.INTER_CUBIC)
        for n, weight in ((3, 50), (12, 50))
    )
    y, x = np.mgrid[:height, :width]
    angle = np.pi * traits.stripes / 4 + random.normal(0, 0.08)
    waves = np.sin((x * np.cos(angle) + y * np.sin(angle)) / random.uniform(1.6, 3))
    rgb = clouds + 22 * waves[..., None] + random.uniform(80, 140) + _TINTS[traits.tint]
    rgb = np.clip(rgb, 0, 255).astype(np.uint8)
    place = (0.22 + 0.56 * np.array(divmod(traits.corner, 2)) + random.normal(0, 0.03, 2)) * SIZE
    return cv2.circle(rgb, place.round().astype(int).tolist(), 10, (245, 245, 245), -1)


def write_edit(path, random, rule, kinds=KINDS, n_joins=4):
    """Returns its record as the dataset has it, with its shots' traits added."""
    shots = [Traits(*random.integers(4, size=4).tolist()) for _ in range(n_joins + 1)]
    stills = [Picture.from_rgb(picture(traits, random)) for traits in shots]
    frames, pitches, listed, last = [stills[0]] * SHOT, [shots[0].pitch] * SHOT, [], None
    for at in range(n_joins):
        last = int(rule(shots[at], shots[at + 1], last, random))
        name, start = kinds[last], round(1000 * len(frames) / FPS)
        draw = TRANSITIONS[name].draw
        frames += [draw(*stills[at : at + 2], progress(n, OVERLAP)) for n in range(OVERLAP)]
        end = round(1000 * len(frames) / FPS)
        listed.append({"name": name, "start": start, "end": end, "duration": end - start})
        frames += [stills[at + 1]] * SHOT
        pitches += [shots[at + 1].pitch] * (OVERLAP + SHOT)
    hertz = np.repeat(220 * 2.0 ** np.array(pitches), RATE // FPS) * random.uniform(0.95, 1.05)
    tone = random.uniform(0.1, 0.4) * np.sin(2 * np.pi * np.cumsum(hertz) / RATE)
    _encode(path, frames, tone + random.normal(0, 0.01, len(tone)))
    return {"url": "", "transition": listed, "shots": shots}


def _encode(path, frames, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", FPS, {"preset": "ultrafast", "threads": "1"})
        video.cctx.width, video.cctx.height = SIZE
        audio = file.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="mono")
        canvas = av.VideoFrame(*SIZE, "yuv420p")
        for canvas.pts, frame in enumerate(frames):
            planes(canvas).paste(frame)
            canvas.time_base = Fraction(1, FPS)
            file.mux(video.encode(canvas))
        sound = av.AudioFrame.from_ndarray(np.float32([samples]), "fltp", "mono")
        sound.sample_rate, sound.pts = RATE, 0
        file.mux([*video.encode(), *audio.encode(sound), *audio.encode()])


def write_dataset(folder, rule, count, *, tested=0.2, seed=0, n_joins=4):
    """Returns the annotation file. The videos are under `folder / "videos"`."""

    def write(number):
        name = str(7_000_000_000_000_000_001 + 1000 * number + 10**10 * seed)
        path = folder / "videos" / name / f"{name[-4:]}out_video.mp4"
        random = np.random.default_rng([seed, number])
        return name, write_edit(path, random, RULES[rule], n_joins=n_joins)

    records, split = list(thread_map(write, range(count))), round(count * tested)
    templates = {"train": dict(records[split:]), "test": dict(records[:split])}
    statistic = {"transition": dict.fromkeys(("direct_cut", *TRANSITIONS), 1)}
    path = folder / "annotation.json"
    path.write_text(json.dumps({"templates": templates, "statistic": statistic}))
    return path


def fill_test_split(folder, count=2):
    """Put test videos of the "tint" rule in the default store."""
    with Store.default() as store:
        file = write_dataset(folder, "tint", count, tested=1)
        import_dataset(store, file, folder / "videos", None)
