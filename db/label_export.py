"""Exporting votes as CSV with the columns video, annotator and style."""

from sqlalchemy import Connection, Double, case, func, select

from core.common.tables import table_text
from db.consensus import IS_COUNTED
from db.schema import annotators, styles, videos, votes
from db.video_index import VideoIndex

COLUMNS = "video", "annotator", "style"
_FULL = *COLUMNS, "answer", "note", "seconds", "standing", "label", "counted", "purpose"


def export_labels(db: Connection, *, full: bool = False) -> tuple[str, int]:
    """Return CSV text of the counted votes for a style (so not Unsure), and its number of rows.

    With `full`, it lists every video and every current answer, with whether the answer counts.
    """
    final, unanswered = styles.alias("final"), votes.c.id.is_(None)
    purpose = case((unanswered, ""), (votes.c.in_round, "qualification"), else_="labelling")
    # A spreadsheet would translate True and False when it saves the file.
    counted = case((unanswered, ""), (IS_COUNTED, "yes"), else_="no")
    seconds = func.round(votes.c.seconds * 100, type_=Double) / 100
    query = (
        select(*videos.c["id", "name", "digest"], annotators.c.name, styles.c.name)
        .add_columns(*votes.c["kind", "note"], seconds, videos.c.standing, final.c.name)
        .add_columns(counted, purpose)
        .select_from(videos)
        .outerjoin(votes, (votes.c.video_id == videos.c.id) & votes.c.current)
        .outerjoin(annotators)
        .outerjoin(styles, styles.c.id == votes.c.style_id)
        .outerjoin(final, final.c.id == videos.c.style_id)
        .where(*[] if full else [votes.c.kind == "style", IS_COUNTED])
        .order_by(videos.c.name, videos.c.id, annotators.c.folded, votes.c.id)
    )
    header, index = _FULL if full else COLUMNS, VideoIndex(db)
    identifiers = {
        video_id: name if index.is_unique(name, video_id) else digest
        for video_id, name, digest in db.execute(select(*videos.c["id", "name", "digest"]))
    }
    rows = [(identifiers[row[0]], *row[3 : 2 + len(header)]) for row in db.execute(query)]
    return table_text(header, rows), len(rows)
