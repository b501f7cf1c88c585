"""The round that an annotator passes before labelling, if the lead has set one."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection, select, update

from db.people import Person, change_person
from db.schema import AnyRow, annotators, assignments, rulings, videos, votes


class Round(NamedTuple):
    state: Literal["none", "under way", "passed", "failed"]
    total: int
    answers: list[AnyRow]  # with the video's `id`, `given`, `right` and the lead's `note`

    @property
    def n_right(self) -> int:
        return sum(answer.given == answer.right for answer in self.answers)


def read_round(db: Connection, person: Person, pass_percent: int) -> Round:
    mine = (votes.c.video_id == videos.c.id) & (votes.c.annotator_id == person.id) & votes.c.current
    right, given = rulings.c.style_id.label("right"), votes.c.style_id.label("given")
    rows = db.execute(
        select(videos.c.id, videos.c.standing, votes.c.kind, given, right, rulings.c.note)
        .join(rulings, (rulings.c.video_id == videos.c.id) & rulings.c.current)
        .outerjoin(votes, mine)
        .where(videos.c.purpose == "qualification")
    ).all()
    found = Round("none", len(rows), [row for row in rows if row.kind])
    if not rows or person.is_lead:
        return found
    # A flagged video cannot be shown, but it still counts: flagging is no way to pass.
    flagged = [row.standing == "flagged" for row in rows]
    over = all(row.kind or is_flagged for row, is_flagged in zip(rows, flagged, strict=True))
    if person.qualified or (over and 100 * found.n_right >= pass_percent * len(rows)):
        return found._replace(state="passed")
    return found._replace(state="failed" if over and not any(flagged) else "under way")


def exempt_voters(db: Connection, video_id: int) -> None:
    """Call it as a video joins the round. Those already at work are not made to take it."""
    in_round = set(db.scalars(select(videos.c.id).where(videos.c.purpose == "qualification")))
    if video_id not in in_round:
        voters = select(votes.c.annotator_id).where(votes.c.current)
        voters = voters.filter_by(video_id=video_id) if in_round else voters
        db.execute(update(annotators).where(annotators.c.id.in_(voters)).values(qualified=True))


def retake(db: Connection, person: Person) -> None:
    in_round = select(videos.c.id).where(videos.c.purpose == "qualification")
    for table, values in ((votes, {"current": False}), (assignments, {"state": "lapsed"})):
        theirs = table.c.annotator_id == person.id, table.c.video_id.in_(in_round)
        db.execute(update(table).where(*theirs).values(values))
    change_person(db, person, qualified=False)
