"""The annotation app as a real process, and stores to try it on."""

import secrets
from pathlib import Path

from core.corpus.values import Mark
from db import people
from db.videos import NewVideo, add_video, name_video

PASSWORD = "a long enough password"


def fill(store, count, path="none.mp4"):
    """Videos called v0.mp4 and so on, with the ids 1 and so on."""
    marks = [Mark("mix", 1, 1.5), Mark("cube", 3, 3.6)]
    with store.writing() as db:
        for number in range(count):
            name, digest = f"v{number}.mp4", f"{number * 2654435761 % 2**32:064x}"
            video_id = add_video(db, NewVideo(digest, name, Path(path), 5, marks, "detected"))
            name_video(db, video_id, f"/footage/{name}", "")


def login_token(store, name, **options):
    with store.writing() as db:
        person = people.called(db, name) or people.add_person(db, name, **options)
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
