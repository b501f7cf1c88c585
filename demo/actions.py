"""Handling a visitor's requests. A request is a dictionary from the browser, and is not trusted."""

from collections.abc import Sequence
from dataclasses import replace

from core.common.errors import Error, InputError, unknown
from core.edit.output_format import SHAPES
from core.edit.plan import Join
from core.edit.timeline import shot_of
from core.edit.transitions.catalog import CUT
from core.recommend.settings import Settings
from core.recommend.timing import Timing
from demo.edit import Edit, Item
from demo.gestures import GestureActions
from demo.library import plain_name
from demo.limits import Refusal
from demo.moments import MomentActions
from demo.showcase import Showcase
from demo.studio import Studio, select_style
from demo.uploads import UploadActions
from demo.visitor import Visitor

MAX_JOIN_S = 3
_SHORTEST_CLIP_S = 0.1


class Actions:
    """The handler of one visitor's requests."""

    def __init__(self, studio: Studio, showcase: Showcase, visitor: Visitor) -> None:
        self._studio = studio
        self._showcase = showcase
        self._visitor = visitor
        self._upload_actions = UploadActions(studio, visitor)
        self._moment_actions = MomentActions(studio, visitor)
        self._gesture_actions = GestureActions(studio, visitor)

    def perform(self, request: object) -> None:
        """Carry out a request. If it fails, leave the edit unchanged and tell the visitor why."""
        visitor = self._visitor
        visitor.notices = []
        is_new, visitor.is_new = visitor.is_new, False
        try:
            if is_new and request == {"action": "open"}:
                self._show_example(0)
            else:
                self._dispatch(request)
        except Error as error:
            visitor.notify(error)

    def finish_background_work(self) -> None:
        """Apply the result of a finished background task, or show its error."""
        try:
            self._visitor.finish_task()
        except Error as error:
            self._visitor.notify(error)

    def _dispatch(self, request: object) -> None:
        visitor, edit = self._visitor, self._visitor.edit
        match request:
            case {"action": "open" | "dismiss"}:
                pass
            case {"action": "example", "number": int(number)}:
                self._show_example(number)
            case {"action": "add", "files": list(files)}:
                self._upload_actions.add(files)
            case {"action": "restyle" | "imitate" as purpose, "files": list(files)}:
                self._upload_actions.start_detection(files, to_restyle=purpose == "restyle")
            case {"action": "music", "files": list(files)}:
                self._upload_actions.add_music(files)
            case {"action": "mute"} if music := edit.timing.music:
                music = replace(music, mute_clips=not music.mute_clips)
                visitor.change(replace(edit, timing=replace(edit.timing, music=music)))
            case {"action": "silence"}:
                visitor.change(self._studio.planner.with_music(edit, Timing(edit.timing.length_s)))
            case {"action": "length", "length_s": None | int() | float() as seconds}:
                self._moment_actions.set_length(seconds)
            case {"action": "moment", "id": str(id), "start_s": int() | float() as start}:
                self._moment_actions.move(self._clip(id), start)
            case {"action": "gestures", "id": str(id)}:
                self._gesture_actions.find(self._clip(id))
            case {"action": "effect", "id": str(id), "gesture": int(number), "name": str(name)}:
                self._gesture_actions.choose(self._clip(id), number, name)
            case {"action": "configure", **given}:
                self._configure(given)
            case {"action": "recommend"}:
                self._visitor.recommend(edit)
            case {"action": "undo"}:
                visitor.edit = visitor.history.pop() if visitor.history else edit
            case {"action": "clear"}:
                self._visitor.recommend(replace(edit, items=(), found=None))
            case {"action": "select", "id": str(id)}:
                visitor.selected = id
            case {"action": "move", "id": str(id), "to": int(to)}:
                items = list(edit.items)
                items.insert(min(max(0, to), len(items)), items.pop(self._clip(id)))
                self._visitor.recommend(replace(edit, items=tuple(items)))
            case {"action": "remove", "id": str(id)}:
                self._replace_clip(self._clip(id), ())
            case {"action": "trim", "id": str(id), "start_s": int() | float() as start}:
                self._trim(self._clip(id), start=start)
            case {"action": "trim", "id": str(id), "end_s": int() | float() as end}:
                self._trim(self._clip(id), end=end)
            case {"action": "swap", "id": str(id), "name": str(name)}:
                self._set_join(self._join(id), name=name)
            case {"action": "stretch", "id": str(id), "duration_s": int() | float() as seconds}:
                self._set_join(self._join(id), seconds=min(MAX_JOIN_S, seconds))
            case {"action": "pin", "id": str(id)}:
                join = edit.joins[at := self._join(id)]
                visitor.change(edit.with_join(at, replace(join, pinned=not join.pinned)))
            case {"action": "preview"}:
                visitor.start_preview()
            case {"action": "render"}:
                visitor.start_video()
            case {"action": "cancel", "kind": "preview" | "video" as kind}:
                if job := visitor.jobs.get(kind):
                    job.discard()
            case {"action": "cancel", "kind": "task"}:
                if visitor.task:
                    visitor.task.job.discard()
            case _:
                raise Refusal("that could not be understood; check the value and try again")

    def _clip(self, id: str) -> int:
        return self._find(id, [item.id for item in self._visitor.edit.items])

    def _join(self, id: str) -> int:
        return self._find(id, self._visitor.edit.join_ids)

    def _find(self, id: str, ids: list[str]) -> int:
        if id in ids:
            return ids.index(id)
        minutes = self._studio.limits.keep_minutes
        raise Refusal(
            "that clip is no longer in the edit"
            if self._visitor.edit.items
            else f"your clips are gone: files are deleted after {minutes:g} idle minutes"
        )

    def _show_example(self, number: int) -> None:
        if not 0 <= number < len(self._showcase.examples):
            raise Refusal("there is no such example")
        example, library = self._showcase.examples[number], self._visitor.library
        sources = self._showcase.opened(number).sources
        items = tuple(
            library.add_example(plain_name(source.path.name), source) for source in sources
        )
        self._visitor.recommend(
            Edit(
                items, Settings(self._visitor.styles[example.style.lower()]), example=example.title
            )
        )

    def _configure(self, given: dict[object, object]) -> None:
        match given:
            case {
                "style": str(style),
                "shape": str(shape),
                "strength": int() | float() as strength,
                "variety": int() | float() as variety,
            }:
                if shape and shape not in SHAPES:
                    raise InputError(unknown("shape", shape, SHAPES))
                chosen = select_style(style, self._visitor.styles)
                edit, settings = self._visitor.edit, Settings(chosen, strength, variety)
                if settings != edit.settings:
                    self._visitor.recommend(replace(edit, settings=settings, shape=shape or None))
                elif (shape or None) != edit.shape:
                    self._visitor.change(self._studio.planner.reshape(edit, shape or None))
            case _:
                raise Refusal("strength and variety must be numbers")

    def _replace_clip(self, at: int, new: Sequence[Item]) -> None:
        """Replace a clip, and drop the target length, which was divided among the old clips."""
        edit = self._visitor.edit.with_clip(at, *new)
        self._visitor.recommend(replace(edit, timing=replace(edit.timing, length_s=None)))

    def _trim(self, at: int, start: float | None = None, end: float | None = None) -> None:
        """Move a clip's start or end, stopping at its other end and at its last picture."""
        items = self._visitor.edit.items
        item, source, clip = items[at], items[at].shot.source, items[at].clip
        shown = item.shot.without_holds()
        if start is not None:
            latest = float(shown.start + shown.length) - _SHORTEST_CLIP_S
            clip = replace(
                clip, start_s=max(clip.picture_start_s or 0, round(min(start, latest), 3))
            )
        if end is not None:
            end = round(max(end, float(shown.start) + _SHORTEST_CLIP_S), 3)
            past = 0 < source.duration < end + 0.01
            last = clip.picture_end_s
            clip = replace(clip, end_s=min(end, last) if last else None if past else end)
        others = sum(each.shot.length for each in items) - item.shot.length
        self._studio.planner.check(0, float(others + shot_of(clip, source).length))
        trimmed = replace(
            self._studio.read(clip, source), id=item.id, gesture_analysis=item.gesture_analysis
        )
        self._replace_clip(at, [trimmed])

    def _set_join(self, at: int, name: str | None = None, seconds: float | None = None) -> None:
        """Change a join and pin it, so that the next recommendation keeps the visitor's choice."""
        edit, old = self._visitor.edit, self._visitor.edit.joins[at]
        name = name or old.name
        if seconds is None and old.pinned:
            seconds = old.shortened_from_s or old.duration_s or None
        new = Join(
            name, None if name == CUT else seconds, None, True, old.measured, old.alternatives
        )
        self._visitor.change(edit.with_join(at, new))
