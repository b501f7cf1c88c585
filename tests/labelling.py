"""The annotation app as a real process, and stores to try it on."""

import secrets
import shutil
from pathlib import Path

from core.training.data.corpus import Mark
from db import people
from db.assignments import assign_videos
from db.project import read_settings
from db.videos import NewVideo, add_video, get_video, record_origin
from db.votes import Answer, cast

PASSWORD = "a long enough password"
VLOG, INFLUENCER, NATURE = 1, 2, 3


def fill(store, count, path="none.mp4"):
    """Videos called v0.mp4 and so on, with the ids 1 and so on."""
    marks = [Mark("mix", 1, 1.5), Mark("cube", 3, 3.6)]
    with store.writing() as db:
        for number in range(count):
            name, digest = f"v{number}.mp4", f"{number * 2654435761 % 2**32:064x}"
            video_id = add_video(db, NewVideo(digest, name, Path(path), 5, marks, "detected"))
            record_origin(db, video_id, f"/footage/{name}", "")


def team(db, count=3):
    return [people.add_person(db, f"annotator {n}", is_lead=not n) for n in range(count)]


def vote(db, person, video_id, style=None, kind="style"):
    key = f"{person.id} {video_id} {style} {kind}"
    cast(db, person, get_video(db, video_id), Answer(key, kind, style))
    return key


def offered(db, person, qualifying=False):
    return [
        video.id for video in assign_videos(db, person, read_settings(db), qualifying=qualifying)
    ]


def standing(db, video_id):
    video = get_video(db, video_id)
    return video.standing, video.style_id


def fill_playable(store, count, video):
    fill(store, count, "all.mp4")
    shutil.copy(video, store.media / "all.mp4")


def invitation(store, name, **options):
    """The end of the link at which a new person chooses a password."""
    with store.writing() as db:
        person = people.add_person(db, name, **options)
        return f"join/{people.issue_token(db, people.INVITATION, person)}"


def login_token(store, name, **options):
    with store.writing() as db:
        person = people.person_named(db, name) or people.add_person(db, name, **options)
        return people.issue_token(db, people.LOGIN, person)


class Annotator:
    """Does what the page does, over any client."""

    def __init__(self, client):
        self.client = client
        self.send()

    def send(self, *events):
        response = self.client.post("/desk", json={"events": events})
        self.state = response.raise_for_status().json()
        return self.state

    @property
    def waiting(self):
        return [task["id"] for task in self.state["tasks"]]

    def answer(self, style=None, **fields):
        """Answer the video on screen, and return the event."""
        event = {"key": secrets.token_hex(8), "kind": "style", "style": style}
        event |= {"video": self.waiting[0] if self.waiting else 0} | fields
        self.send(event)
        return event
