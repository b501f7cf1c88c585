"""A trained model's held-out scores, as the command line and the lead's console show them."""

from collections.abc import Iterator, Mapping

_LABELS = {
    "recall_at_1": "Recall@1",
    "recall_at_5": "Recall@5",
    "mean_rank": "mean rank",
    "transitions_named": "transitions named",
    "styles_named": "styles named",
}


def score_rows(scores: Mapping[str, Mapping[str, float]]) -> Iterator[tuple[str, list[str]]]:
    """Each measure's label, and its value for each of the models that were compared."""
    for key, label in _LABELS.items():
        form = ".2f" if key == "mean_rank" else ".1%"
        if key in scores["after"]:
            yield (
                label,
                [format(each[key], form) if key in each else "" for each in scores.values()],
            )
