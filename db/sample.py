"""Filling an empty store with generated videos and labels, for trying the other commands."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from core.common.cache import Cache
from core.common.errors import InputError
from core.common.parallel import Progress
from core.media.probe import probe
from core.media.samples import available_photos, photo_credit
from core.render.previews import write_playable
from core.training.data.sample import draw_scripts, render_scripts
from db.assignments import set_state
from db.consensus import update_consensus
from db.people import add_person, person_named
from db.project import change_settings
from db.schema import videos, votes
from db.store import Store
from db.styles import define_style, style_ids_by_name
from db.videos import NewVideo, add_video, record_origin

AUTHOR = "generated sample"  # the name on its votes, of an account with no password
LABELLED, UNLABELLED = 10, 2  # videos of each style; ten are split 7:1:2
_NOTE = "Generated with the video, and not a person's judgement."


class AddedSample(NamedTuple):
    """The numbers of videos added, and the credit that their photos need."""

    labelled: int
    unlabelled: int
    credit: str


def add_sample(store: Store, progress: Progress | None = None) -> AddedSample:
    """Add the generated videos with their marks and labels, all or none.

    One vote is then wanted for each video, or annotators would get the labelled ones first.

    Raises:
        InputError: if the store has any video.
    """
    with store.reading() as db:
        _require_empty(db, store)
    photos = list(available_photos())
    scripts = draw_scripts(photos, LABELLED + UNLABELLED)
    n_labelled = LABELLED * len({script.style for script in scripts})
    made = []
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(Path(scratch, "probes"))
        for number, video in enumerate(render_scripts(scripts, Path(scratch)), 1):
            source, name = probe(video.path, cache), f"generated-sample-{number:02}.mp4"
            path, seconds = Path(f"{source.digest}.mp4"), float(source.duration)
            write_playable(source, store.media / path, cache)
            made.append(NewVideo(source.digest, name, path, seconds, video.marks, "generated"))
            if progress:
                progress(number, len(scripts))
    with store.writing() as db:
        _require_empty(db, store)  # videos may have been added meanwhile
        ids = [add_video(db, new) for new in made]
        for video_id, new in zip(ids, made, strict=True):
            record_origin(db, video_id, new.name, "")
        _add_votes(db, {ids[at]: scripts[at].style for at in range(n_labelled)})
        change_settings(db, votes_wanted=1)
    return AddedSample(n_labelled, len(made) - n_labelled, photo_credit(photos))


def _require_empty(db: Connection, store: Store) -> None:
    if count := db.scalar(select(func.count()).select_from(videos)):
        raise InputError(
            f"{store.name}: already has {count:,} video{'s' * (count > 1)}, and generated ones go "
            "only into an empty store; set VTRANS4STYLE_HOME to a new folder, and unset "
            "VTRANS4STYLE_DATABASE if it is set"
        )


def _add_votes(db: Connection, labels: Mapping[int, str]) -> None:
    """Store a vote by AUTHOR for each video's style, and add any style that the store lacks."""
    author, known = person_named(db, AUTHOR) or add_person(db, AUTHOR), style_ids_by_name(db)
    shared = {"annotator_id": author.id, "kind": "style", "note": _NOTE, "at": time.time()}
    for video_id, style in labels.items():
        style_id = known.get(style) or define_style(db, style, "")
        db.execute(insert(votes).values(video_id=video_id, style_id=style_id, **shared))
        set_state(db, author.id, video_id, "done")
    update_consensus(db, labels)
