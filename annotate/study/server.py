"""Serving a study. It never reads the key, and has none of the labelling app's routes."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import Connection
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from annotate.hosting import listening, run
from annotate.pages import new_app, page
from core.errors import InputError
from core.made_folders import note_folder
from core.study.sheet import CHECK, FAVOURITE, PRACTICE, Item, Sheet, load_sheet
from db.store import Store
from db.studies import enrol, find_rater, store_answer

_USUAL_PORT = 8000
Seconds = Annotated[float, Field(ge=0, le=10**7)]


class Given(BaseModel):
    position: int
    choice: Annotated[int, Field(ge=0)]
    ratings: list[Annotated[int, Field(ge=1, le=5)]] = []
    seconds: Seconds
    deciding_s: Seconds


class Step(BaseModel):
    participant: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,100}$")]
    consent: bool = False
    answer: Given | None = None


def serve(folder: Path, host: str, port: int | None) -> None:
    """Run until interrupted."""
    sheet = load_sheet(folder)
    for video in sorted(sheet.videos()):
        if not (folder / video).is_file():
            raise InputError(f"{folder / video}: is missing; run `study create` again")
    note_folder("studies", folder)  # it may have been moved, or made on another machine
    with Store.default() as store, listening(host, port, _USUAL_PORT) as (listener, address):
        print(f"The study is at {address} (Ctrl-C stops it)", flush=True)
        print("On Prolific, add ?PROLIFIC_PID={{%PROLIFIC_PID%}} to its address.", flush=True)
        print(f"The completion code is {sheet.completion_code}", flush=True)
        run(build_app(folder, sheet, store), listener)


def build_app(folder: Path, sheet: Sheet, store: Store) -> FastAPI:
    app = new_app()
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=10_000)
    videos = {Path(video).name: folder / video for video in sheet.videos()}

    @app.get("/")
    def first_page() -> Response:
        return page("rater", sheet=sheet, minutes=_minutes(sheet))

    @app.get("/videos/{name}")
    def video_file(name: str) -> Response:
        if name not in videos:
            raise HTTPException(404)
        return FileResponse(videos[name], media_type="video/mp4")

    @app.post("/step")
    def step(sent: Step) -> dict[str, Any]:
        """An answer to any item but the next is ignored, so one that is sent again does no harm."""
        with store.writing() as db:
            if sent.consent:
                enrol(db, sheet.id, sent.participant)
            if sent.answer:
                _take(db, sheet, sent.participant, sent.answer)
            rater = find_rater(db, sheet.id, sent.participant)
        if not rater:
            return {}
        items = sheet.items(rater.slot)
        if rater.done >= len(items):
            return {"code": sheet.completion_code}
        ahead = [_shown(sheet, item) for item in items[rater.done : rater.done + 2]]
        return {"position": rater.done, "total": len(items), "items": ahead}

    return app


def _take(db: Connection, sheet: Sheet, participant: str, answer: Given) -> None:
    rater = find_rater(db, sheet.id, participant)
    if rater and answer.position == rater.done < len(items := sheet.items(rater.slot)):
        item = items[rater.done]
        count = len(item.shown)
        if answer.choice >= count or len(answer.ratings) != count * _is_rated(sheet, item):
            raise HTTPException(422, "that is not an answer to this item")
        given = answer.model_dump(exclude={"position"})
        store_answer(db, rater, trial=item.trial.id, shown=item.shown, **given)


def _is_rated(sheet: Sheet, item: Item) -> bool:
    return sheet.design == FAVOURITE and item.trial.id != CHECK


def _shown(sheet: Sheet, item: Item) -> dict[str, Any]:
    return {
        "options": [f"videos/{Path(video).name}" for video in item.shown],
        "references": [f"videos/{Path(video).name}" for video in item.trial.references],
        "question": item.trial.question,
        "rated": _is_rated(sheet, item),
        "practice": item.trial.id == PRACTICE,
    }


def _minutes(sheet: Sheet) -> int:
    """Allowing for references, and for making up one's mind."""
    items = sheet.items(0)
    seconds = sum(i.trial.seconds * len(i.shown) + 10 * len(i.trial.references) + 8 for i in items)
    return max(1, round(seconds / 60))
