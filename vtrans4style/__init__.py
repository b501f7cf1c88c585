"""Recommend video transitions in a production style, and render the video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.detect.entry import detect
    from core.detect.findings import Detection
    from core.errors import Error
    from core.export.editors import export
    from core.export.moviepy_clips import join_moviepy, to_moviepy
    from core.gestures.entry import gestures, learn_gesture
    from core.gestures.findings import Gesture
    from core.moments.entry import moments
    from core.moments.scores import Moment
    from core.plan.document import load_plan, save_plan
    from core.plan.effects import Effect
    from core.plan.values import Clip, Join, Music, Output, Plan
    from core.recommend.entry import recommend
    from core.render.video import render
    from core.restyle.entry import restyle
    from core.styles.entry import learn_style

__version__ = "0.1.0"
__all__ = [
    "Clip",
    "Detection",
    "Effect",
    "Error",
    "Gesture",
    "Join",
    "Moment",
    "Music",
    "Output",
    "Plan",
    "detect",
    "export",
    "gestures",
    "join_moviepy",
    "learn_gesture",
    "learn_style",
    "load_plan",
    "moments",
    "recommend",
    "render",
    "restyle",
    "save_plan",
    "to_moviepy",
]

_HOMES = {
    "core.detect.entry": ("detect",),
    "core.detect.findings": ("Detection",),
    "core.errors": ("Error",),
    "core.export.editors": ("export",),
    "core.export.moviepy_clips": ("join_moviepy", "to_moviepy"),
    "core.gestures.entry": ("gestures", "learn_gesture"),
    "core.gestures.findings": ("Gesture",),
    "core.plan.effects": ("Effect",),
    "core.moments.entry": ("moments",),
    "core.moments.scores": ("Moment",),
    "core.plan.document": ("load_plan", "save_plan"),
    "core.plan.values": ("Clip", "Join", "Music", "Output", "Plan"),
    "core.recommend.entry": ("recommend",),
    "core.render.video": ("render",),
    "core.restyle.entry": ("restyle",),
    "core.styles.entry": ("learn_style",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only the libraries that it needs."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
