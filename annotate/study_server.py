"""Serving a study. It never reads the key, and has none of the labelling app's routes."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import Connection
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from annotate.hosting import listening, run
from annotate.pages import new_app, page
from core.common.cache import Cache
from core.common.errors import InputError
from core.common.files import note_folder
from core.media.probe import probe
from core.study.blinded import CHECK, FAVOURITE, PRACTICE, BlindedStudy, Item, load_study
from db.schema import AnyRow
from db.store import Store
from db.studies import enrol, find_answer, find_rater, previews_of, store_answer

_USUAL_PORT = 8000
_PROLIFIC = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}"
Seconds = Annotated[float, Field(ge=0, le=10**7)]


class Given(BaseModel):
    position: Annotated[int, Field(ge=0)]
    choice: Annotated[int, Field(ge=0)]
    ratings: list[Annotated[int, Field(ge=1, le=5)]] = []
    seconds: Seconds
    deciding_s: Seconds


class Consent(BaseModel):
    consent: Literal[True]


class Step(BaseModel, extra="forbid"):
    participant: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,100}$")]
    study: str | None = None  # the one that the page was opened for
    preview: bool = False
    events: list[Consent | Given] = []


def serve(folder: Path, host: str, port: int | None) -> None:
    """Run until interrupted."""
    sheet = load_study(folder)
    for video in sorted(sheet.videos()):
        if not (folder / video).is_file():
            raise InputError(f"{folder / video}: is missing; run `study create` again")
    note_folder("studies", folder)  # it may have been moved, or made on another machine
    with Store.default() as store, listening(host, port, _USUAL_PORT) as (listener, address):
        print(f"The study is at {address} (Ctrl-C stops it)", flush=True)
        print(f"On Prolific, add {_PROLIFIC} to its address. To try it, add ?preview", flush=True)
        print(f"The completion code is {sheet.completion_code}", flush=True)
        run(build_app(folder, sheet, store), listener)


def build_app(folder: Path, sheet: BlindedStudy, store: Store) -> FastAPI:
    app = new_app()
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=10_000)
    videos = {Path(video).name: folder / video for video in sheet.videos()}

    minutes = sheet.minutes({name: _seconds(folder / name) for name in sheet.references})

    @app.get("/")
    def first_page(request: Request) -> Response:
        return page(request, "rater", sheet=sheet, minutes=math.ceil(minutes))

    @app.get("/videos/{name}")
    def video_file(name: str) -> Response:
        if name not in videos or not videos[name].is_file():
            raise HTTPException(404)
        return FileResponse(videos[name], media_type="video/mp4")

    @app.post("/step")
    def step(sent: Step) -> dict[str, Any]:
        """The reply is sent only once the events are on disk. One sent again does no harm."""
        if sent.study not in (None, sheet.id):
            raise HTTPException(409, "Another study is at this address now.")
        study, overruled = previews_of(sheet.id) if sent.preview else sheet.id, False
        with store.writing() as db:
            for event in sent.events:
                if isinstance(event, Consent):
                    enrol(db, study, sent.participant)
                elif rater := find_rater(db, study, sent.participant):
                    overruled |= not _take(db, sheet, rater, event)
            rater = find_rater(db, study, sent.participant)
        if not rater:
            return {}
        items = sheet.items(rater.slot)
        if rater.done >= len(items):
            return {"code": sheet.completion_code, "overruled": overruled}
        ahead = [_shown(sheet, item) for item in items[rater.done : rater.done + 2]]
        return {"position": rater.done, "total": len(items), "items": ahead, "overruled": overruled}

    return app


def _take(db: Connection, sheet: BlindedStudy, rater: AnyRow, answer: Given) -> bool:
    """Store an answer to the rater's next item. False if another answer is stored in its place."""
    items = sheet.items(rater.slot)
    if answer.position < rater.done:
        stored = find_answer(db, rater, answer.position)
        return (stored.choice, stored.ratings) == (answer.choice, answer.ratings)
    if answer.position == rater.done < len(items):
        item = items[rater.done]
        count = len(item.shown)
        if answer.choice >= count or len(answer.ratings) != count * _is_rated(sheet, item):
            raise HTTPException(422, "that is not an answer to this item")
        given = answer.model_dump(exclude={"position"})
        store_answer(db, rater, trial=item.trial.id, shown=item.shown, **given)
    return True


def _is_rated(sheet: BlindedStudy, item: Item) -> bool:
    return sheet.design == FAVOURITE and item.trial.id != CHECK


def _shown(sheet: BlindedStudy, item: Item) -> dict[str, Any]:
    return {
        "options": [f"videos/{Path(video).name}" for video in item.shown],
        "references": [f"videos/{Path(video).name}" for video in item.trial.references],
        "question": item.trial.question,
        "rated": _is_rated(sheet, item),
        "practice": item.trial.id == PRACTICE,
    }


def _seconds(video: Path) -> float:
    return float(probe(video, Cache.default()).duration)
