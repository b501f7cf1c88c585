"""Handling uploads: clips, music, plans, styles, and finished videos to restyle or learn from."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.analysis.beats import BeatGrid, track_beats
from core.analysis.learn_style import style_from_joins
from core.common.errors import Error, MediaError
from core.common.parallel import Progress, thread_map
from core.edit.plan import Music, Output
from core.edit.timeline import native_fps
from core.media.music import Track
from core.model.styles import LearnedStyle, parse_style
from core.recommend.restyle import split_into_shots
from core.recommend.settings import Settings
from core.recommend.timing import Timing
from demo.edit import DetectedJoins, Edit, Item
from demo.library import Upload, plain_name
from demo.limits import Refusal
from demo.studio import Studio
from demo.visitor import Visitor

_NAME_LENGTH = 24
_MUSIC = ".mp3", ".m4a", ".aac", ".wav", ".flac", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".wma"


class UploadActions:
    """The handler of a visitor's requests that bring files."""

    def __init__(self, studio: Studio, visitor: Visitor) -> None:
        self._studio = studio
        self._visitor = visitor

    def add(self, files: list[Any]) -> None:
        """Add uploads of any kind. Clips go first, so that a plan uploaded with them finds them."""
        visitor, uploads = self._visitor, self._uploads(files)
        documents = [upload for upload in uploads if upload.name.lower().endswith(".json")]
        kept = () if visitor.edit.example else visitor.edit.items
        songs = [u for u in uploads if u.name.lower().endswith(_MUSIC)]
        items, faults = visitor.library.add(
            [u for u in uploads if u not in documents + songs], kept
        )
        visitor.notices += faults
        if items:
            timing = replace(visitor.edit.timing, length_s=None) if kept else Timing()
            visitor.recommend(
                replace(visitor.edit, items=(*kept, *items), example=None, timing=timing)
            )
        tracks = [visitor.library.add_music(song) for song in songs[-1:]]
        for upload in documents:
            try:
                document = visitor.library.read_document(upload)
                if isinstance(document, dict) and "mix" in document:
                    self._use_style(parse_style(document), visitor.edit.found)
                else:
                    self._use_plan(upload, document)
            except Error as error:
                cause = visitor.library.explain(error)
                visitor.notices.append(f"{plain_name(upload.name)}: {cause}")
        for name, track in tracks:
            if not (documents and visitor.edit.timing.track == track):  # as a plan's own
                self._start_beat_tracking(name, track)

    def start_detection(self, files: list[Any], *, to_restyle: bool) -> None:
        """Start detecting a finished video's joins, to restyle it or to learn its style."""
        if not (uploads := self._uploads(files)):
            return
        name, source = self._visitor.library.add_video(uploads[0])

        def find(progress: Progress | None = None) -> DetectedJoins:
            found = DetectedJoins(name, source, tuple(self._studio.find_joins(source, progress)))
            if to_restyle:
                self._shots(found)
            return found

        def finish() -> None:
            self._use_video(find(), to_restyle)

        self._visitor.start_task(name, "Finding its transitions", [source], find, finish)

    def add_music(self, files: list[Any]) -> None:
        """Add the first upload as the edit's music, and start finding its beat."""
        for upload in self._uploads(files)[:1]:
            self._start_beat_tracking(*self._visitor.library.add_music(upload))

    def _start_beat_tracking(self, name: str, track: Track) -> None:
        visitor, studio = self._visitor, self._studio
        if not visitor.edit.items:
            raise Refusal("add your clips first, and then the music")

        def find(progress: Progress | None = None) -> BeatGrid | None:
            return track_beats(track, studio.storage.cache)

        def finish() -> None:
            length_s, beat_grid = visitor.edit.timing.length_s, find()
            timing = Timing(length_s, Music(Path(name)), track, beat_grid)
            visitor.change(studio.planner.with_music(visitor.edit, timing))
            if not beat_grid:
                visitor.notices.append(f"{name}: has no clear beat, so the joins were not moved")

        visitor.start_task(name, "Finding its beat", [track.source], find, finish)

    def _use_video(self, found: DetectedJoins, to_restyle: bool) -> None:
        visitor = self._visitor
        if to_restyle:
            # Its shots meet on its own frames, whatever clips are added later.
            output = Output(fps=native_fps(found.source))
            shots, settings = self._shots(found), visitor.edit.settings
            visitor.recommend(Edit(shots, settings, output=output, found=found))
        elif found.joins:
            words = re.findall(r"\w+", Path(found.name).stem.lower())
            self._use_style(
                style_from_joins(" ".join(["like", *words])[:_NAME_LENGTH], found.joins), found
            )
        else:
            raise MediaError(
                found.source.path, "has no cut or transition, so there is no style to learn"
            )

    def _shots(self, found: DetectedJoins) -> tuple[Item, ...]:
        clips, most = (
            split_into_shots(Path(found.name), found.source, found.joins),
            self._studio.limits.shots,
        )
        if len(clips) > most:
            raise MediaError(
                found.source.path, f"has {len(clips)} shots; the limit here is {most:g}"
            )
        return tuple(thread_map(lambda clip: self._studio.read(clip, found.source), clips))

    def _uploads(self, files: list[Any]) -> list[Upload]:
        visitor, uploads = self._visitor, []
        for file in files:
            match file:
                case {"name": str(name), "ticket": str(ticket)}:
                    uploads.append(Upload(name, ticket))
                case {"name": str(name), "fault": str(fault)}:  # it did not arrive
                    visitor.notices.append(f"{plain_name(name)}: {fault[:200]}")
        if uploads and 2 * visitor.library.size > self._studio.storage.visitor_bytes:
            self._free_space()
        return uploads

    def _free_space(self) -> None:
        """Delete the files that only the undo history still uses."""
        visitor, size = self._visitor, self._visitor.library.size
        edit, busy = visitor.edit, visitor.task.sources if visitor.task else ()
        users = *(item.shot for item in edit.items), edit.found, edit.timing.track
        visitor.library.keep_only([*busy, *(user.source for user in users if user)])
        if visitor.library.size < size:
            visitor.history.clear()
            visitor.notices.append("To make room, the clips that you had removed were deleted.")

    def _use_style(self, style: LearnedStyle, found: DetectedJoins | None) -> None:
        visitor, edit = self._visitor, self._visitor.edit
        settings = Settings(
            visitor.keep_style(style), max(1, edit.settings.strength), edit.settings.variety
        )
        visitor.recommend(replace(edit, settings=settings, found=found))

    def _use_plan(self, upload: Upload, document: object) -> None:
        visitor, before = self._visitor, self._visitor.edit.settings
        plan, items = visitor.library.read_plan(document)
        style = visitor.styles.get(plan.style or "")  # it only records where the plan came from
        edit = Edit(
            tuple(items), Settings(style, before.strength or 1, before.variety), None, plan.output
        )
        if plan.music:  # the plan's own timing stands, so the track's beat is not looked for
            track = visitor.library.track(plan.music.path.name)
            edit = replace(edit, timing=Timing(None, plan.music, track))
        visitor.change(self._studio.planner.adopt(edit, plan))
        assert visitor.edit.timeline
        allowed = visitor.edit.timeline.plan.output
        if any(value not in (None, getattr(allowed, k)) for k, value in vars(plan.output).items()):
            visitor.notices.append(
                f"{plain_name(upload.name)}: its video is past this demo's limits, so it is "
                f"{allowed.width}x{allowed.height} at {float(allowed.fps or 0):.4g} fps here"
            )
