"""The `/make` endpoint for scripts, which takes clips and a style and returns a video and plan."""

import asyncio
from pathlib import Path

import gradio as gr
from gradio.data_classes import FileData
from gradio.events import api
from starlette.concurrency import run_in_threadpool

from core.common.errors import Error
from core.edit.plan_file import plan_json
from core.recommend.settings import Settings
from demo.edit import Edit
from demo.jobs import Job
from demo.library import Library, Upload
from demo.limits import Refusal
from demo.storage import SHOWN
from demo.studio import Studio, select_style


def add_make(studio: Studio) -> None:
    """Add the endpoint to the Blocks that are being built."""

    async def make(files: list[FileData], style: str | None = None) -> tuple[FileData, FileData]:
        """Join videos and photos, in order, in a style. Returns the video and its plan."""
        visit = studio.storage.new_visit()
        library, job = Library(studio, visit), None
        try:
            job = await run_in_threadpool(_start, studio, library, visit, files, style)
            await asyncio.wrap_future(job.future)
            if job.error:
                raise job.error
            video = job.files[0].rename(visit / SHOWN / "video.mp4")
            return _file(video), _file(video.with_name("plan.json"))
        except Error as error:
            raise gr.Error(library.explain(error), print_exception=False) from None
        finally:
            if job:
                job.discard()
            library.keep_only(())
            for upload in _uploads(files):
                studio.storage.discard(upload.ticket)

    api(make, api_name="make", concurrency_limit=int(studio.limits.queue) + 1)


def _start(studio: Studio, library: Library, visit: Path, files: object, style: object) -> Job:
    uploads = _uploads(files)
    if not isinstance(files, list) or len(uploads) < len(files):
        raise Refusal("files must be a list of uploaded files, each given with handle_file")
    if len(files) < 2:
        raise Refusal("a transition needs two clips; give at least two")
    studio.planner.check(len(files), 0)
    settings = Settings(select_style(str(style or ""), studio.styles))
    items, faults = library.add(uploads, ())
    if faults:
        raise Refusal("; ".join(faults))
    timeline = studio.planner.recommend(Edit(tuple(items), settings)).timeline
    assert timeline
    (visit / SHOWN / "plan.json").write_text(plan_json(timeline.plan, str), encoding="utf-8")
    return studio.start_video(None, visit, timeline)


def _uploads(files: object) -> list[Upload]:
    given = [f for f in files if isinstance(f, dict)] if isinstance(files, list) else []
    return [Upload(str(f.get("orig_name") or f["path"]), f["path"]) for f in given if "path" in f]


def _file(path: Path) -> FileData:
    return FileData(path=str(path), orig_name=path.name, size=path.stat().st_size)
