"""Giving an edit a length, and moving the moment that a clip keeps."""

from dataclasses import replace

from core.analysis.moments.scores import Scores
from core.common.parallel import Progress, split_progress
from core.edit.timeline import TrimRange
from core.recommend.timing import best_trim_ranges, check_length
from demo.edit import Item
from demo.limits import Refusal
from demo.studio import Studio
from demo.visitor import Visitor

_TITLE = "The best moments"


class Moments:
    def __init__(self, studio: Studio, visitor: Visitor) -> None:
        self._studio = studio
        self._visitor = visitor

    def set_length(self, seconds: float | None) -> None:
        """None goes back to the whole clips."""
        visitor, shots = self._visitor, [item.shot for item in self._visitor.edit.items]
        if seconds is None or not shots:
            if visitor.reading and visitor.reading.title == _TITLE:
                visitor.reading.job.discard()
            whole = [self._with_room(item, item.scores, None) for item in visitor.edit.items]
            return self._apply(whole, None)
        check_length(seconds, len(shots))
        self._studio.planner.check(0, seconds)

        def score(progress: Progress | None = None) -> list[Scores | None]:
            parts = split_progress(progress, [round(10 * shot.length) for shot in shots])
            return list(map(self._studio.score, shots, parts))

        def finish() -> None:
            items, scores = visitor.edit.items, score()
            if [item.shot for item in items] != shots:
                raise Refusal("the clips changed while they were scored; give the length again")
            chosen = zip(items, scores, best_trim_ranges(shots, scores, seconds), strict=True)
            self._apply([self._with_room(*each, seconds / len(shots)) for each in chosen], seconds)

        sources = [shot.source for shot in shots]
        return visitor.read(_TITLE, "Scoring the clips", sources, score, finish)

    def move(self, at: int, start: float) -> None:
        edit = self._visitor.edit
        if not (edit.timeline and edit.tailoring.length_s and (scores := edit.items[at].scores)):
            raise Refusal("give the edit a length first")
        seconds = float(edit.timeline.shots[at].length)
        moved = self._with_room(edit.items[at], scores, scores.around(start + seconds / 2), seconds)
        self._visitor.recommend(edit.with_clip(at, moved))

    def _with_room(
        self, item: Item, scores: Scores | None, room: TrimRange | None, seconds: float = 0
    ) -> Item:
        """Its features are those of the moment, so that the transitions suit what is kept."""
        clip = item.clip
        if room and scores:
            start = room.start(seconds)
            clip = replace(clip, start_s=start, end_s=min(room.last, start + seconds))
        features = self._studio.read(clip, item.shot.source).features
        return replace(item, features=features, scores=scores, room=room)

    def _apply(self, items: list[Item], seconds: float | None) -> None:
        edit = self._visitor.edit
        tailoring = replace(edit.tailoring, length_s=seconds)
        self._visitor.recommend(replace(edit, items=tuple(items), tailoring=tailoring))
