"""The annotator's labelling page and its API.

One request stores what the annotator did and returns their next videos. No response reveals a
file's name, another person's vote, the model's prediction, or which videos are gold.
"""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from annotate.access import CurrentStore, CurrentUser
from annotate.pages import page
from core.common.errors import InputError
from db import votes
from db.assignments import assign_videos, assigned_video
from db.consensus import WITHDRAWN
from db.overview import count_left
from db.people import Person, change_person
from db.project import MAX_TEXT, read_settings
from db.qualification import read_round
from db.styles import list_styles
from db.videos import CORRECTIONS, correct_transition, get_video, transitions_of

router = APIRouter()
_UNDOABLE = 10  # answers that can still be undone after a reload
_LONGEST_S = 600  # a longer time on one video is taken to include a break
Id = Annotated[int, Field(ge=0, lt=2**31)]
Key = Annotated[str, Field(pattern=r"^[\w-]{8,64}$")]


class Event(BaseModel):
    """One action on the page: an answer, an undo or a correction to a transition."""

    key: Key  # an undo carries the key of the answer to withdraw
    kind: votes.Kind | Literal["undo", "correct"]
    video: Id
    style: Id | None = None
    note: str = ""
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    mark: Id = 0
    name: str = ""


class Events(BaseModel):
    """A batch of actions, as the body of a request."""

    person: int | None = None  # the person whom the page was opened for
    events: Annotated[list[Event], Field(max_length=100)] = []


@router.get("/")
def desk_page(request: Request, person: CurrentUser) -> Response:
    return page(request, "desk", person=person, corrections=CORRECTIONS, max_note=MAX_TEXT)


@router.post("/desk")
def submit_events(store: CurrentStore, person: CurrentUser, sent: Events) -> Response:
    """Store the events and return the page's new state. It replies only after the commit."""
    if sent.person not in (None, person.id):
        raise HTTPException(401, "Someone else has logged in since this page was opened.")
    refused, again = [], []
    with store.writing() as db:
        for event in sent.events:
            try:
                if not _apply(db, person, event):
                    again.append(event.video)
            except InputError as error:
                refused.append(str(error))
        state = _state(db, person)
    return JSONResponse(state | {"refused": refused, "again": again})


@router.get("/changes")
def changes(store: CurrentStore, person: CurrentUser) -> dict[str, Any]:
    """Return the videos to hide and the styles to offer. Pages poll this every few seconds."""
    with store.reading() as db:
        return {"withdrawn": votes.withdrawn_from(db, person), "styles": _styles(db)}


@router.get("/videos/{video_id}")
def video_file(
    store: CurrentStore, person: CurrentUser, video_id: Annotated[int, Path(lt=2**31)]
) -> Response:
    """Serve a video to a lead, or to an annotator who was assigned it and may still see it."""
    with store.reading() as db:
        video = get_video(db, video_id) if person.is_lead else assigned_video(db, person, video_id)
    hidden = not video or (video.standing in WITHDRAWN and not person.is_lead)
    if hidden or not video or not (path := store.media / video.path).is_file():
        raise HTTPException(404)
    return FileResponse(
        path, media_type="video/mp4", headers={"Cache-Control": "private, no-cache"}
    )


def _apply(db: Connection, person: Person, event: Event) -> bool:
    """Apply one event. Return False if it is a vote for a retired style, and must be given again.

    All checks precede any change, so a rejected event changes nothing.
    """
    if not (video := assigned_video(db, person, event.video)):
        raise InputError("that video was not assigned to you")
    if event.kind == "undo":
        votes.undo(db, person, video, event.key)
    elif event.kind == "correct":
        if video.in_round:
            raise InputError("transitions cannot be corrected in the qualification round")
        correct_transition(db, event.key, person.id, video.id, event.mark, event.name)
    else:
        seconds = min(event.seconds, _LONGEST_S)
        answer = votes.Answer(event.key, event.kind, event.style, event.note, seconds)
        return votes.cast(db, person, video, answer)
    return True


def _styles(db: Connection) -> list[dict[str, Any]]:
    return [style._asdict() for style in list_styles(db)]


def _state(db: Connection, person: Person) -> dict[str, Any]:
    """Assign videos to the person, and return everything that the page shows."""
    settings = read_settings(db)
    qualification = read_round(db, person, settings.pass_percent)
    if qualification.state == "passed" and not person.qualified:
        change_person(db, person, qualified=True)
    qualifying = qualification.state in ("under way", "failed")
    waiting = assign_videos(db, person, settings, qualifying=qualifying)
    hidden = votes.withdrawn_from(db, person)
    answered = [video for video in votes.latest(db, person, _UNDOABLE) if video.id not in hidden]
    marks = transitions_of(db, [video.id for video in (*waiting, *answered)])

    def task(video: Any) -> dict[str, Any]:
        listed = [
            {"id": m.id, "name": m.name, "start": m.start_s, "end": m.end_s}
            for m in marks[video.id]
        ]
        return {"id": video.id, "seconds": video.duration_s, "marks": listed}

    return {
        "styles": _styles(db),
        "tasks": list(map(task, waiting)),
        "answered": [{"key": v.key, "note": v.note, "task": task(v)} for v in answered],
        "withdrawn": hidden,
        "done": votes.count_answers(db, person),
        "left": count_left(db, person, settings),
        "round": {
            "state": qualification.state,
            "total": qualification.total,
            "right": qualification.n_right,
            "passPercent": settings.pass_percent,
            "feedback": {a.id: {"right": a.right, "note": a.note} for a in qualification.answers},
        },
    }
