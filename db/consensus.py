"""Label consensus: the only code that turns votes, flags and rulings into a video's label.

A video's `standing` is its labelling status, one of `STANDINGS`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import BindParameter, Connection, bindparam, func, select, update

from db.schema import AnyRow, annotators, assignments, rulings, styles, videos, votes

WITHDRAWN = "flagged", "excluded"  # shown to no annotator, and left out of training
DISPUTED = "flagged", "tied", "unsure", "majority"  # most in need of a ruling first
LABELLED = "agreed", "majority", "one vote", "ruled"
STANDINGS = *LABELLED, "tied", "unsure", "flagged", "excluded", "unlabelled"
_CHUNK = 5000  # ids in one query

_IS_CHOICE = votes.c.kind.in_(("style", "unsure"))
# The votes that count, for labels, the dashboard and the export. Queries that use `IS_COUNTED` must
# join `annotators`.
IS_VOTE = (
    votes.c.current
    & ~votes.c.in_round
    & _IS_CHOICE
    & func.coalesce(votes.c.style_id, 0).not_in(
        select(styles.c.id).where(styles.c.retired).correlate(None)
    )
)
IS_COUNTED = IS_VOTE & annotators.c.counted
IS_QUALIFICATION_ANSWER = (
    votes.c.current & votes.c.in_round & _IS_CHOICE
)  # skips and flags are not answers
OPEN_FLAG = (votes.c.kind == "flag") & ~votes.c.heard  # a later answer does not withdraw it

_IDS: BindParameter[int] = bindparam("ids", expanding=True)
_VOTES = (
    select(*votes.c["video_id", "kind", "style_id", "heard"], IS_COUNTED.label("counts"))
    .join(annotators)
    .where(votes.c.video_id.in_(_IDS), votes.c.current | OPEN_FLAG)
)
_OPEN = (
    select(func.count())
    .where(assignments.c.video_id == videos.c.id, func.lower(assignments.c.state) == "open")
    .scalar_subquery()  # lower() keeps the planner on the index of videos, and off that of states
)
_VIDEOS = (
    select(*videos.c["id", "purpose"], *rulings.c["verdict", "style_id"], _OPEN.label("open"))
    .outerjoin(rulings, (rulings.c.video_id == videos.c.id) & rulings.c.current)
    .where(videos.c.id.in_(_IDS))
)
_UPDATE = update(videos).where(videos.c.id == bindparam("video"))


def update_consensus(db: Connection, video_ids: Iterable[int]) -> None:
    """Recompute the derived columns of these videos. Call it after any change to them."""
    ids = sorted(set(video_ids))
    for start in range(0, len(ids), _CHUNK):
        chunk = {"ids": ids[start : start + _CHUNK]}
        video_votes = defaultdict(list)
        for vote in db.execute(_VOTES, chunk).all():
            video_votes[vote.video_id].append(vote)
        db.execute(
            _UPDATE, [_derive(row, video_votes[row.id]) for row in db.execute(_VIDEOS, chunk).all()]
        )


def _derive(video: AnyRow, video_votes: Sequence[AnyRow]) -> dict[str, Any]:
    """Return a video's derived columns, given its current ruling and its votes."""
    counted = [vote.style_id for vote in video_votes if vote.counts]
    if video.verdict == "exclude":
        standing, style = "excluded", None
    elif any(vote.kind == "flag" and not vote.heard for vote in video_votes):
        standing, style = "flagged", None
    elif video.verdict == "style":
        standing, style = "ruled", video.style_id
    else:
        standing, style = count_votes(counted)
    offered = video.purpose == "ordinary" and standing not in (*WITHDRAWN, "ruled")
    return {
        "video": video.id,
        "standing": standing,
        "style_id": style,
        "n_votes": len(counted),
        "taken": len(counted) + video.open if offered else None,
    }


def count_votes(choices: Sequence[int | None]) -> tuple[str, int | None]:
    """Return the standing and the winning style, if any. A choice of None (unsure) abstains."""
    ranked = Counter(choice for choice in choices if choice is not None).most_common(2)
    if not ranked:
        return "unsure" if choices else "unlabelled", None
    if len(ranked) > 1 and ranked[0][1] == ranked[1][1]:
        return "tied", None
    style, count = ranked[0]
    return "majority" if len(ranked) > 1 else "agreed" if count > 1 else "one vote", style
