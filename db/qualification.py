"""The qualification round: a test that annotators pass before labelling, if the lead sets one."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection, select, update

from db.consensus import IS_QUALIFICATION_ANSWER
from db.people import Person, change_person
from db.schema import AnyRow, annotators, rulings, videos, votes


class Round(NamedTuple):
    """A person's progress in the qualification round."""

    state: Literal["none", "under way", "passed", "exempt", "failed"]
    total: int
    answers: list[AnyRow]  # with the video's `id`, `given`, `right` and the lead's `note`

    @property
    def n_right(self) -> int:
        return sum(answer.given == answer.right for answer in self.answers)


def read_round(db: Connection, person: Person, pass_percent: int) -> Round:
    """Return a person's progress. `exempt` means that they may label without having passed."""
    mine = (
        (votes.c.video_id == videos.c.id)
        & (votes.c.annotator_id == person.id)
        & IS_QUALIFICATION_ANSWER
    )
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

    def passes(out_of: int) -> bool:
        return bool(found.answers) and 100 * found.n_right >= pass_percent * out_of

    if person.qualified:  # the round may have grown since
        return found._replace(state="passed" if passes(len(found.answers)) else "exempt")
    # A flagged video waits for the lead, and until then is neither right nor wrong.
    waiting = [row.standing == "flagged" for row in rows if not row.kind]
    if all(waiting) and passes(len(rows)):
        return found._replace(state="passed")
    return found._replace(state="under way" if waiting else "failed")


def exempt_voters(db: Connection, video_id: int) -> None:
    """Exempt existing annotators from the round. Call it just before a video joins the round.

    The round's first video exempts everyone who has voted, and a later one those who voted on it.
    """
    in_round = set(db.scalars(select(videos.c.id).where(videos.c.purpose == "qualification")))
    if video_id not in in_round:
        voters = select(votes.c.annotator_id).where(votes.c.current, ~votes.c.in_round)
        voters = voters.filter_by(video_id=video_id) if in_round else voters
        db.execute(update(annotators).where(annotators.c.id.in_(voters)).values(qualified=True))


def retake(db: Connection, person: Person) -> None:
    """Let a person retake the round: withdraw their answers in it, but none of their votes."""
    db.execute(update(votes).filter_by(annotator_id=person.id, in_round=True).values(current=False))
    change_person(db, person, qualified=False)
