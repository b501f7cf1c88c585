"""The upload and download routes. Gradio's own upload route would share paths between visitors."""

import shutil
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from core.common.errors import Error
from core.edit.plan_file import plan_json
from core.export.editors import EXPORT, export_text
from core.model.styles import LearnedStyle
from demo.limits import Refusal
from demo.request_filter import UPLOAD
from demo.studio import Studio
from demo.visitor import Visitors

DOWNLOADS = ("plan.json", "style.json", *(f"edit{suffix}" for suffix in EXPORT.suffixes))
_FRESH = {"Cache-Control": "no-store"}  # a download keeps its address as the edit changes
_FORM_BYTES = 10_000  # around a file, in a multipart request


def routes(studio: Studio, visitors: Visitors) -> list[Route]:
    """Build the routes for uploading files and downloading results."""
    limits, storage = studio.limits, studio.storage
    most = limits.file_bytes + _FORM_BYTES

    def keep(name: str, file: BinaryIO) -> str:
        with (path := storage.new_upload(name)).open("wb") as kept:
            shutil.copyfileobj(file, kept, 2**20)
        return str(path)

    async def upload(request: Request) -> Response:
        size = int(request.headers.get("content-length", most))
        try:
            with storage.reserve(2 * min(size, most)):  # it is spooled, and then copied
                async with request.form(max_files=limits.clips, max_fields=10) as form:
                    files = [f for f in form.getlist("files") if isinstance(f, UploadFile)]
                    paths = [await run_in_threadpool(keep, f.filename or "", f.file) for f in files]
        except Refusal as refusal:
            return PlainTextResponse(str(refusal), 507)
        return JSONResponse(paths)

    def download(request: Request) -> Response:
        """Serve the video, or a file made on request that uses the visitor's clip names."""
        visitor, name = (
            visitors.with_token(request.path_params["token"]),
            request.path_params["name"],
        )
        if name == "video.mp4" and visitor and (job := visitor.jobs.get("video")) and job.files:
            style = visitor.edit.style
            name = f"{style.name if style else 'edit'}.mp4"
            return FileResponse(job.files[0], headers=_FRESH, filename=name)
        if not visitor or not (timeline := visitor.edit.timeline) or name not in DOWNLOADS:
            return PlainTextResponse("There is no such file.", 404)
        try:
            if name == "plan.json":
                text = plan_json(timeline.plan, str)
            elif name == "style.json":
                if not isinstance(style := visitor.edit.style, LearnedStyle):
                    raise Refusal("Only a learned style is a file.")
                text = style.to_json()
            else:
                text = export_text(timeline, Path(name), lambda path: quote(path.name))
        except Error as error:
            return PlainTextResponse(str(error), 422)
        headers = {"Content-Disposition": f'attachment; filename="{name}"', **_FRESH}
        return Response(text, media_type="application/octet-stream", headers=headers)

    return [
        Route(UPLOAD, upload, methods=["POST"], max_body_size=most),
        Route("/download/{token}/{name}", download),
    ]
