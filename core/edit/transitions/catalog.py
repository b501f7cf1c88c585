"""The registry of transitions by name, in the order of AutoTransition's classes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.edit.transitions import light, moves, solids, wipes
from core.media.picture import Picture

CUT = "cut"


@dataclass(frozen=True)
class Transition:
    """A transition's name, drawing function, default duration and description."""

    name: str
    draw: Callable[[Picture, Picture, float], Picture]  # outgoing, incoming, progress in 0..1
    duration_s: float
    description: str


_ALL = (
    Transition("pull_in", moves.pull_in, 0.6, "zooms in through the join"),
    Transition("mix", light.mix, 0.6, "cross-dissolve"),
    Transition("pull_out", moves.pull_out, 0.6, "zooms out through the join"),
    Transition("circle_1", wipes.circle_1, 0.6, "an iris opens"),
    Transition("open", moves.open_, 0.6, "the picture parts from the middle"),
    Transition("windmill", wipes.windmill, 0.6, "pinwheel wipe"),
    Transition("cube", solids.cube, 0.7, "a cube turns to the left"),
    Transition("switch", solids.switch, 0.8, "two panels swap over their reflections"),
    Transition("left", moves.left, 0.5, "whip pan; the picture moves left"),
    Transition("pane", solids.pane, 0.8, "window panes swing round in turn"),
    Transition("circle_2", wipes.circle_2, 0.6, "an iris closes"),
    Transition("right", moves.right, 0.5, "whip pan; the picture moves right"),
    Transition("black_fade", light.black_fade, 0.7, "dips to black"),
    Transition("turn_page", solids.turn_page, 0.8, "a page curls away"),
    Transition("clock_wipe", wipes.clock_wipe, 0.7, "a clock hand sweeps round"),
    Transition("blinds", wipes.blinds, 0.6, "slats open"),
    Transition("heart_1", wipes.heart_1, 0.7, "a glowing heart grows"),
    Transition("squeeze", moves.squeeze, 0.5, "the picture is squeezed to a line"),
    Transition("floodlight", light.floodlight, 0.7, "light blooms over the join"),
    Transition("down", moves.down, 0.5, "whip pan; the picture moves down"),
    Transition("kaleidoscope", light.kaleidoscope, 0.8, "turning mirrors"),
    Transition("memory_1", light.memory_1, 0.8, "sepia flashback with a light leak"),
    Transition("white_flash", light.white_flash, 0.4, "quick flash"),
    Transition("memory_2", light.memory_2, 0.8, "rippling, misty flashback"),
    Transition("blur", light.blur, 0.6, "loses focus and finds it again"),
    Transition("gradient_wipe", wipes.gradient_wipe, 0.8, "a wide, soft wipe, led by highlights"),
    Transition("superimpose", light.superimpose, 0.8, "additive double exposure"),
    Transition("dissolve_1", light.dissolve_1, 0.7, "dissolves through clouds of colour"),
    Transition("star_1", wipes.star_1, 0.7, "a glowing star turns and grows"),
    Transition("blanch", light.blanch, 0.9, "slow, pale wash"),
)
TRANSITIONS = {transition.name: transition for transition in _ALL}
NAMES = tuple(TRANSITIONS)
# AutoTransition lists its classes from most to least used, but gives no counts.
POPULARITY = 1 / (np.arange(len(NAMES)) + 8)


def progress(index: int, n_frames: int) -> float:
    """Return the progress at a frame of a transition, strictly between 0 and 1.

    0 and 1 correspond to the unblended frames on either side.
    """
    return (index + 1) / (n_frames + 1)
