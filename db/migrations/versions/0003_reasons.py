"""Add qualification flags on answers, rater exclusions, retired styles and searchable names."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_UPLOADED = re.compile(r"[/\\]vtrans4style-[0-9a-f]{16}-")  # in the server's scratch folder


def upgrade() -> None:
    for table, name in (("styles", "retired"), ("assignments", "in_round"), ("votes", "in_round")):
        op.add_column(
            table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    for table, name in (("names", "searched"), ("raters", "excluded")):
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.add_column("styles", sa.Column("merged_into", sa.Integer()))
    op.drop_index("one_vote", "votes")
    current = sa.text("current")
    op.create_index(
        "one_vote",
        "votes",
        ["video_id", "annotator_id", "in_round"],
        unique=True,
        sqlite_where=current,
        postgresql_where=current,
    )
    _mark_qualification_answers()
    _recount()
    _tidy_names()


def _rows(query: str) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query)))


def _change(statement: str, values: list[dict[str, Any]]) -> None:
    if values:
        op.get_bind().execute(sa.text(statement), values)


def _mark_qualification_answers() -> None:
    """Infer from timestamps which answers were given in the qualification round.

    A video joined the round at one of its style rulings, but which one was not recorded. An answer
    before the first is a vote, and one after the last is a qualification answer. Between them, it
    is a qualification answer if its author had not yet voted. Imported answers are votes.
    """
    ruled: dict[int, list[float]] = defaultdict(list)
    for video, at in _rows(
        "SELECT r.video_id, r.at FROM rulings r JOIN videos v ON v.id = r.video_id "
        "WHERE v.purpose = 'qualification' AND r.verdict = 'style' ORDER BY r.at"
    ):
        ruled[video].append(at)
    answers = _rows("SELECT * FROM votes ORDER BY at, id") if ruled else []
    voted: dict[int, set[int]] = defaultdict(set)
    tests, last_votes = [], {}
    for answer in answers:
        times, person = ruled.get(answer.video_id), answer.annotator_id
        if times and answer.key and answer.at > times[-1 if voted[person] else 0]:
            tests.append(answer)
        else:
            voted[person].add(answer.video_id)
            if times:
                last_votes[person, answer.video_id] = answer
    _change("UPDATE votes SET in_round = true WHERE id = :id", [{"id": a.id} for a in tests])
    pairs = [{"video": a.video_id, "person": a.annotator_id} for a in tests]
    _change(
        "UPDATE assignments SET in_round = true WHERE video_id = :video AND annotator_id = :person",
        pairs,
    )
    op.execute(
        "UPDATE assignments SET in_round = true WHERE state != 'done' "
        "AND video_id IN (SELECT id FROM videos WHERE purpose = 'qualification')"
    )
    # A retake withdrew real votes too. Those who had voted were exempt unless they were sent back.
    sent_back = {answer.annotator_id for answer in tests}
    sent_back |= {row.id for row in _rows("SELECT id FROM annotators WHERE NOT qualified")}
    withdrawn = [
        {"id": vote.id}
        for (person, _), vote in last_votes.items()
        if not vote.current and person in sent_back and len(voted[person]) > 1
    ]
    _change("UPDATE votes SET current = true WHERE id = :id", withdrawn)


def _recount() -> None:
    """Recompute the vote counts and standings that this revision changes."""
    counted = (
        "SELECT count(*) FROM votes o JOIN annotators a ON a.id = o.annotator_id "
        "WHERE o.video_id = videos.id AND o.current AND NOT o.in_round AND a.counted AND o.kind IN"
    )
    op.execute(
        f"UPDATE videos SET n_votes = ({counted} ('style', 'unsure')) "
        "WHERE purpose = 'qualification'"
    )
    op.execute(
        f"UPDATE videos SET standing = 'one vote' "
        f"WHERE standing = 'agreed' AND ({counted} ('style')) = 1"
    )


def _tidy_names() -> None:
    """Fill in the searchable names, and remove the temporary folder from uploads' names."""
    rows, names = _rows("SELECT video_id, origin, stamp FROM names"), {}
    for video, origin, stamp in rows:
        name = re.split(r"[/\\]", origin)[-1]
        letters = unicodedata.normalize("NFKD", name.casefold())
        searched = "".join(letter for letter in letters if not unicodedata.combining(letter))
        kept = name if _UPLOADED.search(origin) else origin
        names[video, kept] = {"video": video, "origin": kept, "stamp": stamp, "searched": searched}
    op.execute("DELETE FROM names")
    _change(
        "INSERT INTO names (video_id, origin, stamp, searched) "
        "VALUES (:video, :origin, :stamp, :searched)",
        list(names.values()),
    )
