"""Statistical analysis of a study's answers.

The unit of analysis is the rater, since one person's answers are not independent.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from core.study.blinded import CHECK, BlindedStudy

ALL = "(all)"  # no style can have this name
_MIN_TIME_FRACTION = 0.9  # raters who take less than this fraction of the playing time are excluded


class Answer(NamedTuple):
    """A rater's answer to one item. `choice` indexes `shown`, the videos in screen order."""

    trial: str
    shown: Sequence[str]
    choice: int
    ratings: Sequence[int]
    seconds: float
    deciding_s: float
    at: float


class Rater(NamedTuple):
    """A participant, with their counterbalancing slot and their answers in order."""

    participant: str
    slot: int
    at: float  # when they consented
    answers: Sequence[Answer]
    excluded: str = ""  # the researcher's reason


def exclusion_reason(rater: Rater, study: BlindedStudy, key: Mapping[str, Any]) -> str:
    """Return why a rater is excluded, or "" if they are not. No rule uses their preferences."""
    items = study.items(rater.slot)
    failed = sum(a.trial == CHECK and a.shown[a.choice] != key["check"] for a in rater.answers)
    if rater.excluded:
        return f"excluded by the researcher: {rater.excluded}"
    if failed and study.n_checks > 1:
        return f"failed {failed} of {study.n_checks} attention checks"
    if failed:
        return "failed the attention check"
    if len(rater.answers) < len(items):
        return "did not finish"
    running = sum(item.trial.seconds * len(item.shown) for item in items)
    if rater.answers[-1].at - rater.at < _MIN_TIME_FRACTION * running:
        return "finished sooner than the videos can be played"
    return ""


def analyse(raters: Sequence[Rater], study: BlindedStudy, key: Mapping[str, Any]) -> dict[str, Any]:
    """Return a study's preferences, ratings, position bias and exclusions, ready for JSON.

    Each preference has a p-value, and a q-value adjusted for the false discovery rate.
    """
    reasons = {rater.participant: exclusion_reason(rater, study, key) for rater in raters}
    kept = [rater for rater in raters if not reasons[rater.participant]]
    chosen: dict[Any, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    rated: dict[Any, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    firsts, times = defaultdict(list), []
    for rater in kept:
        for answer in (each for each in rater.answers if each.trial in key["trials"]):
            trial = key["trials"][answer.trial]
            group = tuple(trial["options"].values())
            conditions = [trial["options"][video] for video in answer.shown]
            for style in filter(None, (trial["style"], ALL)):
                for place, condition in enumerate(conditions):
                    chosen[style, group, condition][rater.participant].append(
                        place == answer.choice
                    )
                for condition, rating in zip(conditions, answer.ratings, strict=False):
                    rated[style, condition][rater.participant].append(rating)
            firsts[rater.participant].append(answer.choice == 0)
            times.append(answer.deciding_s)

    def order(cell: tuple[Any, ...]) -> tuple[Any, ...]:
        return cell[0] == ALL, *cell[:-1], key["conditions"].index(cell[-1])

    preferences = [
        {"style": style, "condition": condition, "against": [c for c in group if c != condition]}
        | choice_rate(chosen[style, group, condition].values(), 1 / len(group))
        for style, group, condition in sorted(chosen, key=order)
        if len(group) > 2 or condition == group[0]  # the second of a pair is redundant
    ]
    for pooled in (False, True):
        if family := [row for row in preferences if (row["style"] == ALL) == pooled]:
            adjusted = stats.false_discovery_control([row["p"] for row in family])
            for row, q in zip(family, adjusted.tolist(), strict=True):
                row["q"] = q
    return {
        "study": study.id,
        "design": study.design,
        "raters": {"began": len(raters), "included": len(kept)},
        "preferences": preferences,
        "ratings": [
            {"style": style, "condition": condition} | _rating(rated[style, condition].values())
            for style, condition in sorted(rated, key=order)
        ],
        "first_place": choice_rate(firsts.values(), 1 / len(study.trials[0].options))
        if kept
        else None,
        "median_deciding_s": float(np.median(times)) if times else None,
        "participants": [rater.participant for rater in kept],
        "exclusions": [{"participant": who, "reason": why} for who, why in reasons.items() if why],
    }


def choice_rate(by_rater: Iterable[Sequence[float]], chance: float) -> dict[str, Any]:
    """Return the mean of the raters' choice rates, with a 95% interval and a test of `chance`.

    If every rater's rate is 0 or 1, this uses Wilson's interval and the exact binomial test. If all
    have the same rate between those, it uses the bound of `unanimous_interval`. Otherwise it uses
    Student's t.
    """
    answers = list(by_rater)
    means = np.array([np.mean(each) for each in answers])
    if np.isin(means, (0, 1)).all():
        test = stats.binomtest(int(means.sum()), len(means), chance)
        (low, high), p = test.proportion_ci(method="wilson"), test.pvalue
    elif np.ptp(means) < 1e-9:
        low, high = unanimous_interval(value := means[0], len(means), 0, 1)
        p = min(1, 2 * min(chance / value, (1 - chance) / (1 - value)) ** len(means))
    else:
        test = stats.ttest_1samp(means, chance)
        (low, high), p = test.confidence_interval(), test.pvalue
    return {
        "share": float(means.mean()),
        "interval": [float(max(0, low)), float(min(1, high))],
        "chance": chance,
        "p": float(p),
        "raters": len(answers),
        "answers": sum(map(len, answers)),
    }


def unanimous_interval(
    value: float, n_raters: int, lowest: float, highest: float
) -> tuple[float, float]:
    """Return a 95% interval for the mean of a bounded scale when all raters gave one value.

    Student's t interval would have zero width. By the exact binomial bound, at least 0.025^(1/n) of
    the population would give this value, and the interval lets the rest be at either end of the
    scale.
    """
    others = 1 - 0.025 ** (1 / n_raters)
    return value - others * (value - lowest), value + others * (highest - value)


def _rating(by_rater: Iterable[Sequence[float]]) -> dict[str, Any]:
    """Return the mean of the raters' mean ratings (1 to 5), with a 95% interval."""
    means = np.array([np.mean(each) for each in by_rater])
    bounds = (
        stats.ttest_1samp(means, 3).confidence_interval()
        if np.ptp(means) > 1e-9
        else unanimous_interval(means[0], len(means), 1, 5)
    )
    interval = np.clip(bounds, 1, 5).astype(float).tolist()
    return {"mean": float(means.mean()), "interval": interval, "raters": len(means)}
