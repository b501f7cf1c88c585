"""Recommend video transitions in a production style, and render the video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.analysis.detection.detect import Detection, detect
    from core.analysis.gestures.find import gestures, learn_gesture
    from core.analysis.gestures.recogniser import Gesture
    from core.analysis.learn_style import learn_style
    from core.analysis.moments.find import moments
    from core.analysis.moments.scores import Moment
    from core.common.errors import Error
    from core.edit.plan import Clip, Effect, Join, Music, Output, Plan
    from core.edit.plan_file import load_plan, save_plan
    from core.export.editors import export
    from core.export.moviepy_clips import join_moviepy, to_moviepy
    from core.model.features.edges import Measures
    from core.recommend.explain import Explanation, explain
    from core.recommend.loaded_model import EncodedClips, LoadedModel, VideoEmbeddings, load_model
    from core.recommend.methods import JoinContext
    from core.recommend.pipeline import recommend
    from core.recommend.restyle import restyle
    from core.recommend.settings import Steering
    from core.recommend.trajectory import EmbeddingMap, Trajectory
    from core.render.video import render
    from vtrans4style.research import Evaluation, StudyVersion, create_study, evaluate

__version__ = "0.1.0"
__all__ = [
    "Clip",
    "Detection",
    "Effect",
    "EmbeddingMap",
    "EncodedClips",
    "Error",
    "Evaluation",
    "Explanation",
    "Gesture",
    "Join",
    "JoinContext",
    "LoadedModel",
    "Measures",
    "Moment",
    "Music",
    "Output",
    "Plan",
    "Steering",
    "StudyVersion",
    "Trajectory",
    "VideoEmbeddings",
    "create_study",
    "detect",
    "evaluate",
    "explain",
    "export",
    "gestures",
    "join_moviepy",
    "learn_gesture",
    "learn_style",
    "load_model",
    "load_plan",
    "moments",
    "recommend",
    "render",
    "restyle",
    "save_plan",
    "to_moviepy",
]

_EXPORTS_BY_MODULE = {
    "core.analysis.detection.detect": ("Detection", "detect"),
    "core.analysis.gestures.find": ("gestures", "learn_gesture"),
    "core.analysis.gestures.recogniser": ("Gesture",),
    "core.analysis.learn_style": ("learn_style",),
    "core.analysis.moments.find": ("moments",),
    "core.analysis.moments.scores": ("Moment",),
    "core.common.errors": ("Error",),
    "core.edit.plan": ("Clip", "Effect", "Join", "Music", "Output", "Plan"),
    "core.edit.plan_file": ("load_plan", "save_plan"),
    "core.export.editors": ("export",),
    "core.export.moviepy_clips": ("join_moviepy", "to_moviepy"),
    "core.model.features.edges": ("Measures",),
    "core.recommend.explain": ("Explanation", "explain"),
    "core.recommend.loaded_model": ("EncodedClips", "LoadedModel", "VideoEmbeddings", "load_model"),
    "core.recommend.methods": ("JoinContext",),
    "core.recommend.pipeline": ("recommend",),
    "core.recommend.restyle": ("restyle",),
    "core.recommend.settings": ("Steering",),
    "core.recommend.trajectory": ("EmbeddingMap", "Trajectory"),
    "core.render.video": ("render",),
    "vtrans4style.research": ("Evaluation", "StudyVersion", "create_study", "evaluate"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only the libraries that it needs."""
    for module, names in _EXPORTS_BY_MODULE.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
