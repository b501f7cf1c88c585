"""Recommend video transitions in a production style, and render the video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.detect.entry import detect
    from core.detect.findings import Detection
    from core.errors import Error
    from core.export.editors import export
    from core.export.moviepy_clips import join_moviepy, to_moviepy
    from core.plan.document import load_plan, save_plan
    from core.plan.values import Clip, Join, Output, Plan
    from core.recommend.entry import recommend
    from core.render.video import render
    from core.restyle.entry import restyle
    from core.styles.entry import learn_style

__version__ = "0.1.0"
__all__ = [
    "Clip",
    "Detection",
    "Error",
    "Join",
    "Output",
    "Plan",
    "detect",
    "export",
    "join_moviepy",
    "learn_style",
    "load_plan",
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
    "core.plan.document": ("load_plan", "save_plan"),
    "core.plan.values": ("Clip", "Join", "Output", "Plan"),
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
