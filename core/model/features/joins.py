"""What the two edges at a join have in common, and how they differ."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from core.common.arrays import Array
from core.model.features.appearance import APPEARANCE_PARTS, APPEARANCE_WIDTH
from core.model.features.edges import Measures

# The transition that continues each camera move, and those that go against it.
CONTINUES = {"left": "left", "right": "right", "down": "down", "in": "pull_in", "out": "pull_out"}
OPPOSES = {
    "left": ("right",),
    "right": ("left", "cube"),
    "up": ("down",),
    "in": ("pull_out",),
    "out": ("pull_in",),
}

N_COMPARISONS = len(APPEARANCE_PARTS) + 11
CUT_INPUT_WIDTH = N_COMPARISONS + 2 * (len(Measures._fields) + APPEARANCE_WIDTH)


class JoinCues(NamedTuple):
    """How a join differs from a usual one. Each is from -2 to 2, and about 1 when it is clear."""

    light: float  # these four describe both edges
    vivid: float
    contrast: float
    busy: float
    alike: float
    warm: float  # of the incoming edge
    brightens: float  # these three compare the incoming edge with the outgoing
    gains_colour: float
    gains_contrast: float

    @classmethod
    def of(cls, tail: Measures, head: Measures) -> "JoinCues":
        saturations = tail.saturation + 0.02, head.saturation + 0.02
        raw = cls(
            light=((tail.brightness + head.brightness) / 2 - 0.42) / 0.13,
            vivid=math.log(sum(saturations) / 0.155) / 0.4,
            contrast=((tail.contrast + head.contrast) / 2 - 0.2) / 0.05,
            busy=math.log((tail.activity + head.activity + 0.015) / 0.045) / 0.6,
            alike=-math.log((tail.appearance_distance(head) + 0.05) / 0.4) / 0.5,
            warm=(head.red - head.blue - 0.03) / 0.08,
            brightens=(head.brightness - tail.brightness) / 0.18,
            gains_colour=math.log(saturations[1] / saturations[0]) / 0.7,
            gains_contrast=(head.contrast - tail.contrast) / 0.08,
        )
        return cls._make(2 * math.tanh(each / 2) for each in raw)


class Edge(NamedTuple):
    """One side of a join, as the cut classifier reads it."""

    measured: Array
    look: Array
    shot_s: float  # the length of its shot
    speech: float  # the probability that someone is speaking


def edge_pairs(
    measured: Iterable[Array],
    looks: Iterable[Array],
    seconds: Iterable[float],
    speech: Iterable[Sequence[float]],
) -> list[tuple[Edge, Edge]]:
    """Return the outgoing and the incoming edge at each join, given these for each shot.

    All but `seconds` hold the head's value and then the tail's.
    """
    shots = zip(measured, looks, seconds, speech, strict=True)
    edges = (
        [Edge(m[end], look[end], s, heard[end]) for end in (0, 1)] for m, look, s, heard in shots
    )
    return [(before[1], after[0]) for before, after in pairwise(edges)]


def shared_speed(tail: Measures, head: Measures) -> float:
    """Return the speed of a move that both edges make, where 1 is just enough to be seen."""
    speeds = tail.speeds(), head.speeds()
    return max(0, *(min(each[move] for each in speeds) for move in CONTINUES))


def cut_inputs(joins: Sequence[tuple[Edge, Edge]]) -> Array:
    """Return float32 (joins, CUT_INPUT_WIDTH): the comparisons, and then both edges as they are."""
    rows = [
        np.concatenate([_compare(tail, head), tail.measured, tail.look, head.measured, head.look])
        for tail, head in joins
    ]
    return np.array(rows, np.float32).reshape(-1, CUT_INPUT_WIDTH)


def _compare(tail: Edge, head: Edge) -> Array:
    """Return N_COMPARISONS values, each with a spread of about 1."""
    a, b = (Measures(*edge.measured.tolist()) for edge in (tail, head))
    parts = np.split(tail.look - head.look, np.cumsum(list(APPEARANCE_PARTS.values()))[:-1])
    distances = [float(np.linalg.norm(part)) for part in parts]
    distances += [abs(a.brightness - b.brightness), abs(a.contrast - b.contrast)]
    distances += [math.hypot(a.blue - b.blue, a.red - b.red), abs(a.saturation - b.saturation)]
    distances += [a.saturation + b.saturation, a.activity + b.activity]  # distances from none
    lengths = np.log(np.clip(sorted([tail.shot_s, head.shot_s]), 0.2, 10)) - 1
    speech = 2 * np.array([tail.speech, head.speech])
    return np.hstack(
        [np.log(np.add(distances, 0.02)) + 2, lengths, speech, math.asinh(shared_speed(a, b))]
    )
