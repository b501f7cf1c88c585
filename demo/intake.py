"""What a visitor brings: clips, plans, styles, and finished videos to restyle or to learn from."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.errors import Error, MediaError
from core.parallel import Progress, in_threads
from core.plan.timeline import own_rate
from core.plan.values import Output
from core.recommend.settings import Settings
from core.restyle.shots import split
from core.styles.learned import LearnedStyle, learn, parse_style
from demo.edit import Edit, Found, Item
from demo.library import Upload, plain_name
from demo.studio import Studio
from demo.visitor import Reading, Visitor

_NAME_LENGTH = 24


class Intake:
    def __init__(self, studio: Studio, visitor: Visitor) -> None:
        self._studio = studio
        self._visitor = visitor

    def add(self, files: list[Any]) -> None:
        """Clips go first, so that a plan dropped with them can find them."""
        visitor, uploads = self._visitor, self._uploads(files)
        documents = [upload for upload in uploads if upload.name.lower().endswith(".json")]
        kept = () if visitor.edit.example else visitor.edit.items
        items, faults = visitor.library.add([u for u in uploads if u not in documents], kept)
        visitor.notices += faults
        if items:
            visitor.recommend(replace(visitor.edit, items=(*kept, *items), example=None))
        for upload in documents:
            try:
                document = visitor.library.read_document(upload)
                if isinstance(document, dict) and "mix" in document:
                    self._take_style(parse_style(document), visitor.edit.found)
                else:
                    self._take_plan(upload, document)
            except Error as error:
                cause = visitor.library.explain(error)
                visitor.notices.append(f"{plain_name(upload.name)}: {cause}")

    def start_reading(self, files: list[Any], *, to_restyle: bool) -> None:
        """The slow work fills the cache in the background. `finish_reading` then takes it up."""
        visitor, studio = self._visitor, self._studio
        if not (uploads := self._uploads(files)):
            return
        name, source = visitor.library.add_video(uploads[0])

        def work(progress: Progress) -> tuple[()]:
            found = Found(name, source, tuple(studio.find_joins(source, progress)))
            if to_restyle:
                self._shots(found)
            return ()

        job = studio.start_reading(visitor.folder, work)
        if visitor.reading:
            visitor.reading.job.discard()
        visitor.reading = Reading(job, name, source, to_restyle)

    def finish_reading(self) -> None:
        visitor, reading = self._visitor, self._visitor.reading
        if not reading or reading.job.running:
            return
        visitor.reading = None
        if reading.job.error:
            raise reading.job.error
        if reading.job.cancelled:
            return
        found = Found(reading.name, reading.source, tuple(self._studio.find_joins(reading.source)))
        if reading.to_restyle:
            # Its shots meet on its own frames, whatever clips are added later.
            output = Output(fps=own_rate(found.source))
            shots, settings = self._shots(found), visitor.edit.settings
            visitor.recommend(Edit(shots, settings, output=output, found=found))
        elif found.joins:
            words = re.findall(r"\w+", Path(found.name).stem.lower())
            self._take_style(learn(" ".join(["like", *words])[:_NAME_LENGTH], found.joins), found)
        else:
            raise MediaError(
                found.source.path, "has no cut or transition, so there is no style to learn"
            )

    def _shots(self, found: Found) -> tuple[Item, ...]:
        clips, most = split(Path(found.name), found.source, found.joins), self._studio.limits.shots
        if len(clips) > most:
            raise MediaError(
                found.source.path, f"has {len(clips)} shots; the limit here is {most:g}"
            )
        return tuple(in_threads(lambda clip: self._studio.read(clip, found.source), clips))

    def _uploads(self, files: list[Any]) -> list[Upload]:
        visitor, uploads = self._visitor, []
        for file in files:
            match file:
                case {"name": str(name), "ticket": str(ticket)}:
                    uploads.append(Upload(name, ticket))
                case {"name": str(name), "fault": str(fault)}:  # it did not arrive
                    visitor.notices.append(f"{plain_name(name)}: {fault[:200]}")
        if uploads and 2 * visitor.library.size > self._studio.storage.visitor_bytes:
            self._make_room()
        return uploads

    def _make_room(self) -> None:
        """Delete the files that only the history holds on to."""
        visitor, size = self._visitor, self._visitor.library.size
        users = *(item.shot for item in visitor.edit.items), visitor.edit.found, visitor.reading
        visitor.library.keep_only([user.source for user in users if user])
        if visitor.library.size < size:
            visitor.history.clear()
            visitor.notices.append("To make room, the clips that you had removed were deleted.")

    def _take_style(self, style: LearnedStyle, found: Found | None) -> None:
        visitor, edit = self._visitor, self._visitor.edit
        settings = Settings(
            visitor.keep_style(style), max(1, edit.settings.strength), edit.settings.variety
        )
        visitor.recommend(replace(edit, settings=settings, found=found))

    def _take_plan(self, upload: Upload, document: object) -> None:
        visitor, before = self._visitor, self._visitor.edit.settings
        plan, items = visitor.library.read_plan(document)
        style = visitor.styles.get(plan.style or "")  # it only records where the plan came from
        edit = Edit(
            tuple(items), Settings(style, before.strength or 1, before.variety), None, plan.output
        )
        visitor.change(self._studio.planner.adopt(edit, plan))
        assert visitor.edit.timeline
        allowed = visitor.edit.timeline.plan.output
        if any(value not in (None, getattr(allowed, k)) for k, value in vars(plan.output).items()):
            visitor.notices.append(
                f"{plain_name(upload.name)}: its video is past this demo's limits, so it is "
                f"{allowed.width}x{allowed.height} at {float(allowed.fps or 0):.4g} fps here"
            )
