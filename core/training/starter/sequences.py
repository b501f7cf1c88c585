"""Synthetic edited sequences whose joins are known, for training the detector."""

from fractions import Fraction

import cv2
import numpy as np

from core.analysis.detection.frames import CHANNELS, SIDE, Cues
from core.common.arrays import Array, Size
from core.edit.transitions.catalog import NAMES, TRANSITIONS, progress
from core.edit.transitions.paint import smooth
from core.media.picture import BLACK, WHITE, Picture, even, fill, fitted_size
from core.networks.detector import CUT_ROW, GRADUAL_ROW
from core.training.starter import distractors
from core.training.starter.camera import Grade, crop_along_path, random_size, read_scene
from core.training.starter.distractors import Random, log_uniform
from core.training.starter.footage import Footage
from core.training.starter.synthesis import compressed
from core.training.starter.xfade import EFFECTS, xfade

LENGTH = 192  # frames
_SCENES = 18
# The share of sequences that put deliberate camera moves beside the transitions most like them.
_MOVING_CAMERA_SHARE = 0.4
_MOVING = "left", "right", "down", "pull_in", "pull_out", "cube", "slideleft", "slideup", "zoomin"
_FPS = Fraction(30)

Scene = list[Picture]


def render_sequences(footage: Footage, random: Random, count: int) -> Array:
    """Render records of `cues`, and of `labels` in the rows of the detector's output."""
    scenes = [
        read_scene(source, random, 4, 360, min(source.fps or _FPS, _FPS))
        for source in footage.pick(random, _SCENES)
    ]
    fields = [("cues", "u1", (LENGTH, CHANNELS, SIDE, SIDE)), ("labels", "u1", (2, LENGTH))]
    records = np.zeros(count, fields)
    for index in range(count):
        pictures, labels = _edit(
            scenes, random, moving_camera=random.random() < _MOVING_CAMERA_SHARE
        )
        cues = Cues()
        records[index] = [cues.next(picture) for picture in pictures], labels
    return records


def _edit(
    scenes: list[Scene], random: Random, *, moving_camera: bool
) -> tuple[list[Picture], Array]:
    size = random_size(random, int(random.choice([64, 72, 96])))
    usual, cuts = (
        log_uniform(random, 35 if moving_camera else 8, 70),
        random.choice([0.1, 0.35, 0.8]),
    )
    # Shots of one place, in one light, are the hardest to tell apart.
    grade = _grade(random) if random.random() < 0.4 else None
    scene_pool = random.choice(len(scenes), random.choice([1, 2, len(scenes)], p=(0.1, 0.15, 0.75)))
    pictures: list[Picture] = []
    labels, head, first = np.zeros((2, 8 * LENGTH), np.uint8), 0, int(random.integers(20))
    while len(pictures) - head < first + LENGTH:
        alone = int(np.clip(usual * np.exp(random.normal(0, 0.6)), 4, LENGTH))
        tail = round(log_uniform(random, 4, 80) if random.random() < 0.4 else random.uniform(9, 30))
        tail *= int(random.random() > cuts)
        for _ in range(4):  # a join between shots that look the same cannot be seen
            scene = scenes[random.choice(scene_pool)]
            count, moves = head + alone + tail, moving_camera and random.random() < 0.8
            shot = _shot(scene, scenes, count, size, grade or _grade(random), random, moves=moves)
            if not pictures or cv2.absdiff(pictures[-1].y, shot[head].y).mean() > 6:
                break
        start = len(pictures) - head
        if head:
            shot[:head] = _transition(pictures[start:], shot[:head], random, moving=moving_camera)
            labels[GRADUAL_ROW, start : start + head] = 1
        elif pictures:
            labels[CUT_ROW, start] = 1
        pictures[start:], head = shot, tail
    # A video that was converted to a higher rate repeats frames, also within transitions.
    rate = 1 if random.random() < 0.85 else random.choice([0.5, 0.8, 0.83])
    shown = first + (np.arange(LENGTH) * rate).astype(int)
    labels = labels[:, shown]
    labels[CUT_ROW] *= np.diff(shown, prepend=first) > 0
    return _post_process([pictures[number] for number in shown], random), labels


def _grade(random: Random) -> Grade:
    grade = Grade.random(random)
    dark = Grade(grade.mirrored, 1.5 * grade.gamma, random.uniform(0.25, 0.7), grade.colour / 2)
    return dark if random.random() < 0.15 else grade


def _shot(
    scene: Scene,
    scenes: list[Scene],
    count: int,
    size: Size,
    grade: Grade,
    random: Random,
    *,
    moves: bool,
) -> list[Picture]:
    if random.random() < 0.04:  # a title card
        colour = (
            BLACK
            if random.random() < 0.6
            else (random.uniform(16, 150), *random.normal(128, 15, 2))
        )
        return distractors.add_caption(
            [distractors.flat(size, colour)] * count, random, lasting=True
        )
    held = int(random.choice([1, 2, 3], p=(0.86, 0.1, 0.04)))  # as animation is drawn
    n_new = -(-count // held)
    steps = np.arange(n_new) * random.choice([1, 1, 2, 3, 5]) + random.integers(len(scene))
    turn = max(1, len(scene) - 1)
    places = np.minimum(len(scene) - 1, abs((steps + turn) % (2 * turn) - turn))
    frames = [scene[place] for place in places.tolist()]
    plain = random.random() < (0.35 if len(scene) > 1 else 0.08)
    inner = size if random.random() < 0.92 else fitted_size(random_size(random, 64), size)
    offsets = np.zeros((n_new, 3)) if plain else distractors.camera_path(random, n_new)
    closest, shutter = 0.8 if plain else 0.35, random.choice([0, 0.5, 0.5, 1])
    if moves:
        offsets, closest, plain = (
            distractors.deliberate_path(random, n_new),
            0.8,
            random.random() < 0.7,
        )
    pictures = crop_along_path(
        frames, offsets, inner, grade, random, closest=closest, shutter=shutter
    )
    if not plain:
        for _ in range(random.choice(4, p=(0.4, 0.3, 0.2, 0.1))):
            texture = grade.apply(scenes[random.integers(len(scenes))][0])
            pictures = distractors.add_occluder(pictures, texture, random, 0.7)
    for chance, augment in (
        (0.2, distractors.change_light),
        (0.05, distractors.pull_focus),
        (0.1, distractors.add_caption),
    ):
        if random.random() < chance:
            pictures = augment(pictures, random)
    filled = [fill(picture, size) for picture in pictures]
    return [filled[number // held] for number in range(count)]


def _transition(
    outgoing: list[Picture], incoming: list[Picture], random: Random, *, moving: bool
) -> list[Picture]:
    kind, count = random.random(), len(outgoing)
    along = [progress(number, count) for number in range(count)]
    pairs = list(zip(outgoing, incoming, along, strict=True))
    name = None
    if moving and random.random() < 0.4:
        name = random.choice(_MOVING)
    elif kind < 0.8:
        name = random.choice(NAMES if kind < 0.44 else EFFECTS["train"] if kind < 0.7 else ["fade"])
    if name in TRANSITIONS:
        return [TRANSITIONS[name].draw(*pair) for pair in pairs]
    if name:
        return xfade(name, outgoing, incoming)
    size = outgoing[0].size
    if kind < 0.9:  # a dip, which may rest at the bottom or have only one slope
        blank = distractors.flat(size, BLACK if random.random() < 0.8 else WHITE)
        down, up = np.sort(random.uniform(0.25, 0.75, 2)).tolist()
        down, up = [(down, up), (down, down), (1e-3, 1e-3), (0.999, 0.999)][
            random.choice(4, p=(0.5, 0.3, 0.1, 0.1))
        ]
        shares = np.interp(along, (0, down, up, 1), (0, 1, 1, 0)).astype(np.float32)
        whole = np.ones(size[::-1], np.float32)
        return [
            distractors.overlay(a if t < down else b, blank, whole * s)
            for (a, b, t), s in zip(pairs, shares, strict=True)
        ]
    # A wipe of no particular shape: each place changes when the progress passes its level.
    cells = np.exp(random.uniform(0.7, 3.5, 2)).astype(int).tolist()
    method = int(random.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
    levels = cv2.normalize(
        cv2.resize(random.random(cells, "f4"), size, None, 0, 0, method),
        None,
        0,
        1,
        cv2.NORM_MINMAX,
    )
    soft, ease = log_uniform(random, 0.02, 1), smooth if random.random() < 0.5 else float
    return [
        distractors.overlay(a, b, np.clip((ease(t) * (1 + soft) - levels) / soft, 0, 1))
        for a, b, t in pairs
    ]


def _post_process(pictures: list[Picture], random: Random) -> list[Picture]:
    """Randomly add what covers a whole video: captions, black bars and compression."""
    if random.random() < 0.15:
        pictures = distractors.add_caption(pictures, random, lasting=random.random() < 0.5)
    if random.random() < 0.15:
        size = pictures[0].size
        inner = even(*(np.array(size) * random.permutation([1, random.uniform(0.35, 0.85)])))
        boxed = [distractors.flat(size, BLACK) for _ in pictures]
        for box, picture in zip(boxed, pictures, strict=True):
            box.middle(inner).paste(picture.resized(inner))
        pictures = boxed
    # At this size even mild compression is as harsh as that of a poor upload.
    return pictures if random.random() < 0.4 else compressed(pictures, int(random.integers(8, 25)))
