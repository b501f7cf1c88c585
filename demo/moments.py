"""Setting an edit's target length, and moving the moment that a clip keeps."""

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


class MomentActions:
    """The handler of a visitor's requests about length and moments."""

    def __init__(self, studio: Studio, visitor: Visitor) -> None:
        self._studio = studio
        self._visitor = visitor

    def set_length(self, seconds: float | None) -> None:
        """Start trimming the clips to their best moments. None restores the whole clips."""
        visitor, shots = self._visitor, [item.shot for item in self._visitor.edit.items]
        if seconds is None or not shots:
            if visitor.task and visitor.task.title == _TITLE:
                visitor.task.job.discard()
            whole = [self._with_trim_range(item, item.scores, None) for item in visitor.edit.items]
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
            self._apply(
                [self._with_trim_range(*each, seconds / len(shots)) for each in chosen], seconds
            )

        sources = [shot.source for shot in shots]
        return visitor.start_task(_TITLE, "Scoring the clips", sources, score, finish)

    def move(self, at: int, start: float) -> None:
        """Move the moment that is kept of the clip at `at`, to begin at `start` seconds."""
        edit = self._visitor.edit
        if not (edit.timeline and edit.timing.length_s and (scores := edit.items[at].scores)):
            raise Refusal("give the edit a length first")
        seconds = float(edit.timeline.shots[at].length)
        moved = self._with_trim_range(
            edit.items[at], scores, scores.around(start + seconds / 2), seconds
        )
        self._visitor.recommend(edit.with_clip(at, moved))

    def _with_trim_range(
        self, item: Item, scores: Scores | None, trim_range: TrimRange | None, seconds: float = 0
    ) -> Item:
        """Set an item's trim range, with that moment's features so the transitions suit it."""
        clip = item.clip
        if trim_range and scores:
            start = trim_range.start(seconds)
            clip = replace(clip, start_s=start, end_s=min(trim_range.last, start + seconds))
        features = self._studio.read(clip, item.shot.source).features
        return replace(item, features=features, scores=scores, trim_range=trim_range)

    def _apply(self, items: list[Item], seconds: float | None) -> None:
        edit = self._visitor.edit
        timing = replace(edit.timing, length_s=seconds)
        self._visitor.recommend(replace(edit, items=tuple(items), timing=timing))
