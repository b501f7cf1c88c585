"""The store as training data."""

import time
from collections import Counter
from pathlib import Path

from sqlalchemy import Connection, bindparam, insert, select, update

from core.model.manifest import MANIFEST
from core.training.data.corpus import TEST, TRAIN, VALIDATION, Corpus, EditedVideo, Mark
from db.consensus import WITHDRAWN
from db.schema import models, videos
from db.store import Store
from db.styles import list_styles
from db.videos import FALSE, transitions_of

NOT_TEST = "not test"  # a dataset's training side, of which some will be kept for validation
# Each style's videos are dealt in this order, so that its first go to training.
_DEAL = TRAIN, TRAIN, TRAIN, VALIDATION, TEST, TRAIN, TRAIN, TRAIN, TEST, TRAIN
_DEAL_UNTESTED = *_DEAL[:4], *[TRAIN] * 6


def read_corpus(store: Store, *, deal: bool = True) -> Corpus:
    """Every video but the flagged and excluded. Those with no side yet are dealt one, for good."""
    if deal:
        with store.writing() as db:
            _assign_splits(db)
    with store.reading() as db:
        styles, marks = {style.id: style for style in list_styles(db)}, transitions_of(db)
        rows = db.execute(select(videos).order_by(videos.c.digest)).all()
    edits = tuple(
        EditedVideo(
            row.digest,
            row.name,
            store.media / row.path,
            tuple(Mark(m.name, m.start_s, m.end_s) for m in marks[row.id] if m.name != FALSE),
            row.side,
            styles[row.style_id].name if row.style_id else None,
            row.standing,
        )
        for row in rows
        if row.standing not in WITHDRAWN
    )
    definitions = {style.name: style.definition for style in styles.values()}
    return Corpus(edits, definitions, withdrawn=len(rows) - len(edits))


def _assign_splits(db: Connection) -> None:
    rows = db.execute(select(*videos.c["id", "side", "style_id"]).order_by(videos.c.digest)).all()
    dealt = Counter(row.style_id for row in rows if row.side not in (None, NOT_TEST))
    sides = []
    for row in rows:
        if row.side in (None, NOT_TEST):
            order = _DEAL if row.side is None else _DEAL_UNTESTED
            sides.append({"video": row.id, "side": order[dealt[row.style_id] % len(order)]})
            dealt[row.style_id] += 1
    if sides:
        db.execute(update(videos).where(videos.c.id == bindparam("video")), sides)


def record_model(db: Connection, folder: Path, home: Path) -> None:
    """Note a trained model. One in `home` gets a relative path, so that the home can be moved."""
    folder, home = folder.resolve(), home.resolve()
    path = folder.relative_to(home) if folder.is_relative_to(home) else folder
    db.execute(insert(models).values(folder=str(path), at=time.time()))


def trained_models(db: Connection, home: Path) -> list[Path]:
    """The folders that are still there, newest first."""
    paths = db.scalars(select(models.c.folder).order_by(models.c.id.desc()))
    folders = dict.fromkeys(home / path for path in paths)
    return [folder for folder in folders if (folder / MANIFEST).is_file()]
