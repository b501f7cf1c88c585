"""The server for a study's raters. It never reads the key, and has no labelling routes."""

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
from core.common.files import record_folder
from core.media.probe import probe
from core.study.blinded import CHECK, FAVOURITE, PRACTICE, BlindedStudy, Item, load_study
from db.schema import AnyRow
from db.store import Store
from db.studies import enrol, find_answer, find_rater, previews_of, store_answer

_DEFAULT_PORT = 8000
_PROLIFIC = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}"
Seconds = Annotated[float, Field(ge=0, le=10**7)]


class SubmittedAnswer(BaseModel):
    """A rater's answer to the item at `position`, as the page sends it."""

    position: Annotated[int, Field(ge=0)]
    choice: Annotated[int, Field(ge=0)]
    ratings: list[Annotated[int, Field(ge=1, le=5)]] = []
    seconds: Seconds
    deciding_s: Seconds


class Consent(BaseModel):
    """A rater's consent, which enrols them."""

    consent: Literal[True]


class Step(BaseModel, extra="forbid"):
    """The body of a request: who the rater is, and what they have done since the last one."""

    participant: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,100}$")]
    study: str | None = None  # the study that the page was opened for
    preview: bool = False
    events: list[Consent | SubmittedAnswer] = []


def serve(folder: Path, host: str, port: int | None) -> None:
    """Serve the study in `folder` until interrupted."""
    study = load_study(folder)
    for video in sorted(study.videos()):
        if not (folder / video).is_file():
            raise InputError(f"{folder / video}: is missing; run `study create` again")
    record_folder("studies", folder)  # it may have been moved, or made on another machine
    with Store.default() as store, listening(host, port, _DEFAULT_PORT) as (listener, address):
        print(f"The study is at {address} (Ctrl-C stops it)", flush=True)
        print(f"On Prolific, add {_PROLIFIC} to its address. To try it, add ?preview", flush=True)
        print(f"The completion code is {study.completion_code}", flush=True)
        run(build_app(folder, study, store), listener)


def build_app(folder: Path, study: BlindedStudy, store: Store) -> FastAPI:
    """Return the app that shows a study to raters and stores their answers."""
    app = new_app()
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=10_000)
    videos = {Path(video).name: folder / video for video in study.videos()}

    minutes = study.minutes({name: _seconds(folder / name) for name in study.references})

    @app.get("/")
    def first_page(request: Request) -> Response:
        return page(request, "rater", sheet=study, minutes=math.ceil(minutes))

    @app.get("/videos/{name}")
    def video_file(name: str) -> Response:
        if name not in videos or not videos[name].is_file():
            raise HTTPException(404)
        return FileResponse(videos[name], media_type="video/mp4")

    @app.post("/step")
    def step(sent: Step) -> dict[str, Any]:
        """Store the events and return the next items, or the completion code.

        It replies only after the commit, and a repeated event is harmless.
        """
        if sent.study not in (None, study.id):
            raise HTTPException(409, "Another study is at this address now.")
        study_id, overruled = previews_of(study.id) if sent.preview else study.id, False
        with store.writing() as db:
            for event in sent.events:
                if isinstance(event, Consent):
                    enrol(db, study_id, sent.participant)
                elif rater := find_rater(db, study_id, sent.participant):
                    overruled |= not _accept_answer(db, study, rater, event)
            rater = find_rater(db, study_id, sent.participant)
        if not rater:
            return {}
        items = study.items(rater.slot)
        if rater.done >= len(items):
            return {"code": study.completion_code, "overruled": overruled}
        upcoming = [_item_json(study, item) for item in items[rater.done : rater.done + 2]]
        return {
            "position": rater.done,
            "total": len(items),
            "items": upcoming,
            "overruled": overruled,
        }

    return app


def _accept_answer(
    db: Connection, study: BlindedStudy, rater: AnyRow, answer: SubmittedAnswer
) -> bool:
    """Store an answer to the rater's next item. Return False if it conflicts with a stored one."""
    items = study.items(rater.slot)
    if answer.position < rater.done:
        stored = find_answer(db, rater, answer.position)
        return (stored.choice, stored.ratings) == (answer.choice, answer.ratings)
    if answer.position == rater.done < len(items):
        item = items[rater.done]
        count = len(item.shown)
        if answer.choice >= count or len(answer.ratings) != count * _is_rated(study, item):
            raise HTTPException(422, "that is not an answer to this item")
        given = answer.model_dump(exclude={"position"})
        store_answer(db, rater, trial=item.trial.id, shown=item.shown, **given)
    return True


def _is_rated(study: BlindedStudy, item: Item) -> bool:
    return study.design == FAVOURITE and item.trial.id != CHECK


def _item_json(study: BlindedStudy, item: Item) -> dict[str, Any]:
    """Return an item as the page needs it."""
    return {
        "options": [f"videos/{Path(video).name}" for video in item.shown],
        "references": [f"videos/{Path(video).name}" for video in item.trial.references],
        "question": item.trial.question,
        "rated": _is_rated(study, item),
        "practice": item.trial.id == PRACTICE,
    }


def _seconds(video: Path) -> float:
    return float(probe(video, Cache.default()).duration)
