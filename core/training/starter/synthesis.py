"""Generating training examples in batches, in worker processes, and caching them on disk."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import av
import cv2
import numpy as np
from tqdm import tqdm

from core.common.arrays import Array
from core.common.files import atomic_path
from core.common.parallel import cores
from core.edit.transitions.catalog import NAMES, TRANSITIONS, progress
from core.media.colour import planes
from core.media.picture import Picture
from core.model.features.appearance import APPEARANCE_WIDTH, appearance_features
from core.model.features.edges import EDGE_FPS, N_FRAMES, Measures, edge_size, measure, thumbnails
from core.render.encoder import Encoding, encode, packets
from core.training.starter.camera import Grade, film, random_move, random_size, read_scene
from core.training.starter.footage import Footage
from core.training.starter.rules import authored_styles

_SAME_SCENE = 0.35  # of pairs of edges
_SCENES = 16  # decoded for each batch

Maker = Callable[[Footage, np.random.Generator, int], Array]


def render_transitions(
    footage: Footage,
    random: np.random.Generator,
    count: int,
    *,
    side: int,
    heights: tuple[int, ...],
) -> Array:
    """Render records of `frames`, `transition` and `style` (-1 for none).

    Half follow a style's mix and pace, and half go through the classes in turn with no style.
    The footage has nothing to do with the style, so the style head cannot learn it from there.
    """
    scenes = [read_scene(s, random, 1.5, 3 * max(heights)) for s in footage.pick(random, _SCENES)]
    styles = list(authored_styles().items())
    shape = N_FRAMES, side, side, 3
    records = np.zeros(count, [("frames", "u1", shape), ("transition", "i8"), ("style", "i8")])
    for index in range(count):
        style, kind, pace = -1, index // 2 % len(NAMES), random.uniform(0.6, 1.8)
        if index % 2:
            style = index // 2 % len(styles)
            kind, pace = random.choice(len(NAMES), p=styles[style][1]), styles[style][0].pace
        transition = TRANSITIONS[NAMES[kind]]
        fps = int(random.choice([24, 25, 30, 30, 60]))
        n_frames = max(6, round(transition.duration_s * pace * random.uniform(0.7, 1.3) * fps))
        # Sampled evenly, not padded: padding would leak the length.
        shown, order = np.unique(
            np.linspace(0, n_frames - 1, N_FRAMES).round(), return_inverse=True
        )
        size = random_size(random, int(random.choice(heights)))
        sides = (
            film(scenes[i], shown / fps, size, random_move(random), Grade.random(random), random)
            for i in random.choice(len(scenes), 2, replace=False)
        )
        easing = np.exp(random.normal(0, 0.15))
        drawn = [
            transition.draw(a, b, float(progress(number, n_frames) ** easing))
            for a, b, number in zip(*sides, shown, strict=True)
        ]
        frames = thumbnails(compressed(drawn, int(random.integers(16, 33))), side)
        records[index] = frames[order], kind, style
    return records


def render_shots(footage: Footage, random: np.random.Generator, count: int, *, side: int) -> Array:
    """Render records of each shot's `frames` and `measured`, head first and then tail."""
    scenes = [read_scene(source, random, 2, 360) for source in footage.pick(random, 2 * _SCENES)]
    times = np.arange(N_FRAMES) / float(EDGE_FPS)
    frames, measured = [], []
    for _ in range(count):
        scene, grade = scenes[random.integers(len(scenes))], Grade.random(random)
        size, first = edge_size(random_size(random, 144)), random_move(random)
        moves = first, first if random.random() < 0.5 else random_move(random)
        edges = [film(scene, times, size, move, grade, random) for move in moves]
        frames.append([thumbnails(edge, side) for edge in edges])
        measured.append([measure(edge) for edge in edges])
    fields = [("frames", "u1", np.shape(frames[0])), ("measured", "f4", np.shape(measured[0]))]
    return np.array(list(zip(frames, measured, strict=True)), fields)


def render_edge_pairs(footage: Footage, random: np.random.Generator, count: int) -> Array:
    """Return records of two edges' `measured` and `look`, and whether they show the `same_scene`.

    Two shots of one scene are other moments of one file, framed and exposed anew.
    """
    sources = list(dict.fromkeys(footage.pick(random, 2 * _SCENES)))
    scenes = [[read_scene(source, random, 1, 360) for _ in range(2)] for source in sources]
    times = np.arange(N_FRAMES) / float(EDGE_FPS)
    fields = [("measured", "f4", (2, len(Measures._fields))), ("look", "f4", (2, APPEARANCE_WIDTH))]
    records = np.zeros(count, [*fields, ("same_scene", "?")])
    for index in range(count):
        first, second = random.integers(len(scenes), size=2)
        second = first if random.random() < _SAME_SCENE else second
        grade, size = Grade.random(random), edge_size(random_size(random, 144))
        grade = grade if random.random() < 0.5 else Grade()
        exposure = np.exp(random.normal(0, 0.08))
        other = replace(grade, mirrored=random.random() < 0.3, gamma=grade.gamma * exposure)
        move = random_move(random)
        moves = move, move if random.random() < 0.2 else random_move(random)
        sides = (scenes[first][0], moves[0], grade), (scenes[second][1], moves[1], other)
        closest = random.choice([0.95, 0.7, 0.45])
        edges = [film(s, times, size, m, g, random, closest) for s, m, g in sides]
        records[index] = (
            list(map(measure, edges)),
            list(map(appearance_features, edges)),
            first == second,
        )
    return records


def compressed(pictures: list[Picture], crf: int) -> list[Picture]:
    """Encode pictures with H.264 and decode them again, to add compression artefacts."""
    piece = encode(pictures, Encoding(pictures[0].size, Fraction(30), crf=crf), headers=True)
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    return [planes(frame) for packet in [*packets(piece), None] for frame in decoder.decode(packet)]


def synthesise(
    make: Maker,
    footage: Footage,
    count: int,
    folder: Path,
    *,
    seed: int,
    batch: int = 300,
    progress: bool = False,
) -> list[Array]:
    """Generate `count` records as memory-mapped batches, reusing those already in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    sizes = {folder / f"{start}.npy": min(batch, count - start) for start in range(0, count, batch)}
    missing = [(path, size) for path, size in sizes.items() if not path.exists()]
    pool = ProcessPoolExecutor(min(cores(), 16), get_context("spawn"))
    try:
        work = pool.map(partial(_save_batch, make, footage, seed), missing)
        list(tqdm(work, folder.name, len(missing), disable=not progress or not missing))
    finally:
        pool.shutdown(cancel_futures=True)
    return [np.load(path, mmap_mode="r") for path in sizes]


def _save_batch(make: Maker, footage: Footage, seed: int, job: tuple[Path, int]) -> None:
    path, count = job
    cv2.setNumThreads(1)
    random = np.random.default_rng([seed, int(path.stem), *path.parent.name.encode()])
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.save(file, make(footage, random, count))
