"""What a visitor can do. A request is a dictionary from the browser, so it is not trusted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from core.errors import Error, ModelError, PlanError, unknown
from core.plan.format import SHAPES
from core.plan.timeline import shot_of
from core.plan.values import Join
from core.recommend.settings import Settings
from core.transitions.catalog import CUT
from demo.edit import Edit, Item
from demo.library import Upload, plain_name
from demo.limits import Refusal
from demo.showcase import Showcase
from demo.studio import Studio
from demo.visitor import Visitor

MAX_JOIN_S = 3
_SHORTEST_CLIP_S = 0.1


class Actions:
    def __init__(self, studio: Studio, showcase: Showcase, visitor: Visitor) -> None:
        self._studio = studio
        self._showcase = showcase
        self._visitor = visitor

    def perform(self, request: object) -> None:
        """A request that fails leaves the edit as it was, and a notice that says why."""
        visitor = self._visitor
        visitor.notices = []
        is_new, visitor.is_new = visitor.is_new, False
        try:
            if is_new and request == {"action": "open"}:
                self._show_example(0)
            else:
                self._dispatch(request)
        except Error as error:
            visitor.tell(error)

    def _dispatch(self, request: object) -> None:
        visitor, edit = self._visitor, self._visitor.edit
        match request:
            case {"action": "open" | "dismiss"}:
                pass
            case {"action": "example", "number": int(number)}:
                self._show_example(number)
            case {"action": "add", "files": list(files)}:
                self._add(files)
            case {"action": "configure", **given}:
                self._configure(given)
            case {"action": "recommend"}:
                self._recommend(edit)
            case {"action": "undo"}:
                visitor.edit = visitor.history.pop() if visitor.history else edit
            case {"action": "clear"}:
                self._recommend(replace(edit, items=()))
            case {"action": "select", "id": str(id)}:
                visitor.selected = id
            case {"action": "move", "id": str(id), "to": int(to)}:
                items = list(edit.items)
                items.insert(min(max(0, to), len(items)), items.pop(self._clip(id)))
                self._recommend(replace(edit, items=tuple(items)))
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
            case _:
                raise Refusal("that could not be understood; check the value and try again")

    def _recommend(self, edit: Edit) -> None:
        self._visitor.change(self._studio.planner.recommend(edit, self._visitor.edit))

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
        items = tuple(library.lend(plain_name(source.path.name), source) for source in sources)
        self._recommend(Edit(items, Settings(example.style), example=example.title))

    def _add(self, files: list[Any]) -> None:
        """Clips go first, so that a plan dropped with them can find them."""
        visitor, uploads = self._visitor, []
        for file in files:
            match file:
                case {"name": str(name), "ticket": str(ticket)}:
                    uploads.append(Upload(name, ticket))
                case {"name": str(name), "fault": str(fault)}:  # it did not arrive
                    visitor.notices.append(f"{plain_name(name)}: {fault[:200]}")
        plans = [upload for upload in uploads if upload.name.lower().endswith(".json")]
        self._add_clips([upload for upload in uploads if upload not in plans])
        for upload in plans:
            try:
                self._load_plan(upload)
            except Error as error:
                cause = visitor.library.explain(error)
                visitor.notices.append(f"{plain_name(upload.name)}: {cause}")

    def _add_clips(self, uploads: list[Upload]) -> None:
        visitor, edit = self._visitor, self._visitor.edit
        if uploads and 2 * visitor.library.size > self._studio.storage.visitor_bytes:
            visitor.history.clear()  # it is all that holds on to removed clips
            visitor.library.keep_only(edit.items)
        kept = () if edit.example else edit.items
        items, faults = visitor.library.add(uploads, kept)
        visitor.notices += faults
        if items:
            self._recommend(replace(edit, items=(*kept, *items), example=None))

    def _load_plan(self, upload: Upload) -> None:
        visitor = self._visitor
        plan, items = visitor.library.load_plan(upload)
        try:
            style = plan.style and self._studio.model.manifest.style(plan.style).name
        except ModelError:
            style = None  # it only records where the transitions came from
        settings = replace(visitor.edit.settings, style=style or None)
        edit = Edit(
            tuple(items), replace(settings, strength=settings.strength or 1), None, plan.output
        )
        visitor.change(self._studio.planner.adopt(edit, plan))
        assert visitor.edit.timeline
        allowed = visitor.edit.timeline.plan.output
        if any(value not in (None, getattr(allowed, k)) for k, value in vars(plan.output).items()):
            visitor.notices.append(
                f"{plain_name(upload.name)}: its video is past this demo's limits, so it is "
                f"{allowed.width}x{allowed.height} at {float(allowed.fps or 0):.4g} fps here"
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
                    raise PlanError(unknown("shape", shape, SHAPES))
                name = self._studio.model.manifest.style(style).name if style else None
                edit, settings = self._visitor.edit, Settings(name, strength, variety)
                if settings != edit.settings:
                    self._recommend(replace(edit, settings=settings, shape=shape or None))
                elif (shape or None) != edit.shape:
                    self._visitor.change(self._studio.planner.reshape(edit, shape or None))
            case _:
                raise Refusal("strength and variety must be numbers")

    def _replace_clip(self, at: int, new: Sequence[Item]) -> None:
        edit = self._visitor.edit
        self._recommend(replace(edit, items=(*edit.items[:at], *new, *edit.items[at + 1 :])))

    def _trim(self, at: int, start: float | None = None, end: float | None = None) -> None:
        """An end that is dragged past the other, or past the file's, stops there."""
        items = self._visitor.edit.items
        item, source = items[at], items[at].shot.source
        first, last = float(item.shot.start), float(item.shot.start + item.shot.length)
        if start is not None:
            first = max(0, min(start, last - _SHORTEST_CLIP_S))
        if end is not None:
            last = max(end, first + _SHORTEST_CLIP_S)
        whole = 0 < source.duration < last + 0.01
        clip = replace(item.clip, start_s=round(first, 3), end_s=None if whole else round(last, 3))
        others = sum(each.shot.length for each in items) - item.shot.length
        self._studio.planner.check(0, float(others + shot_of(clip, source).length))
        self._replace_clip(at, [replace(self._studio.read(clip, source), id=item.id)])

    def _set_join(self, at: int, name: str | None = None, seconds: float | None = None) -> None:
        """A visitor's choice is pinned, so that the next recommendation does not lose it."""
        edit, old = self._visitor.edit, self._visitor.edit.joins[at]
        name = name or old.name
        if seconds is None and old.pinned:
            seconds = old.shortened_from_s or old.duration_s or None
        new = Join(
            name, None if name == CUT else seconds, None, True, old.measured, old.alternatives
        )
        self._visitor.change(edit.with_join(at, new))
