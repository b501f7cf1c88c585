"""Finding a clip's gestures, and choosing an effect for each."""

import secrets
from dataclasses import replace

from core.analysis.gestures.find import find_gestures
from core.analysis.gestures.skeleton import read_skeleton
from core.common.parallel import Progress, split_progress
from core.edit.plan import EFFECTS
from core.edit.timeline import build_timeline
from core.recommend.gesture_effects import default_effect, effects_for
from demo.edit import GestureAnalysis
from demo.limits import Refusal
from demo.skeleton_overlay import write_overlay
from demo.storage import SHOWN
from demo.studio import Studio
from demo.visitor import Visitor


class GestureActions:
    """The handler of a visitor's requests about gestures."""

    def __init__(self, studio: Studio, visitor: Visitor) -> None:
        self._cache = studio.storage.cache
        self._visitor = visitor

    def find(self, at: int) -> None:
        """Start finding the gestures of the clip at `at`, in the background."""
        visitor, item = self._visitor, self._visitor.edit.items[at]
        shot, video = (
            item.shot.without_holds(),
            visitor.folder / SHOWN / f"{secrets.token_hex(8)}.mp4",
        )

        def work(progress: Progress) -> None:
            tracking, drawing = split_progress(progress, [4, 1])
            if not (skeleton := read_skeleton(shot, self._cache, tracking)).stretches():
                raise Refusal(f"{item.clip.path}: no person was found, so it is unchanged")
            write_overlay(shot, skeleton, video, drawing)

        def finish() -> None:
            skeleton = read_skeleton(shot, self._cache)
            found = tuple(find_gestures(skeleton))
            gesture_analysis = GestureAnalysis(
                skeleton, found, tuple(map(default_effect, found)), video
            )
            if item.id in (ids := [each.id for each in visitor.edit.items]):
                self._apply_effects(ids.index(item.id), gesture_analysis)

        visitor.start_task(str(item.clip.path), "Finding its gestures", [shot.source], work, finish)

    def choose(self, at: int, number: int, name: str) -> None:
        """Set the effect of one of a clip's gestures. An empty `name` removes it."""
        gesture_analysis = self._visitor.edit.items[at].gesture_analysis
        if (
            not gesture_analysis
            or number not in range(len(gesture_analysis.effects))
            or name not in ("", *EFFECTS)
        ):
            raise Refusal("there is no such gesture or effect")
        effects = *gesture_analysis.effects[:number], name, *gesture_analysis.effects[number + 1 :]
        self._apply_effects(at, gesture_analysis._replace(effects=effects))

    def _apply_effects(self, at: int, gesture_analysis: GestureAnalysis) -> None:
        """Put the chosen effects on a clip, keeping the transitions."""
        edit = self._visitor.edit
        assert edit.draft
        pairs = zip(gesture_analysis.gestures, gesture_analysis.effects, strict=True)
        effects = tuple(
            e for g, name in pairs if name for e in effects_for(g, gesture_analysis.skeleton, name)
        )
        item, clips = edit.items[at], list(edit.draft.plan.clips)
        item = replace(
            item, clip=replace(item.clip, effects=effects), gesture_analysis=gesture_analysis
        )
        clips[at] = replace(clips[at], effects=effects)
        draft = build_timeline(replace(edit.draft.plan, clips=tuple(clips)), edit.draft.shots)
        self._visitor.change(replace(edit.with_clip(at, item), draft=draft))
