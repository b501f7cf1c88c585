"""The refinement: keeping an edit to a few kinds of transition, as editors do.

A palette is a set of kinds. The one chosen is the likeliest for the footage among those that bring
the edit as near to the style as the style's own members usually are, and no nearer is sought.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from core.common.arrays import Array
from core.recommend.decoding import Classes, embed
from core.recommend.settings import Settings
from core.recommend.target import Target

_SPAN = 7  # transitions, within which repeats are counted
_VARIETY = 0, 0.5, 0.75, 1
_KINDS = 2, 3, 5, 30  # in a palette, at each of those
_USES = 7, 5, 3, 1  # of one kind in a span
_TRIED = 12  # palettes
_MEMBERS, _NEAR_ENOUGH = 400, 0.2  # the share of a style's members that lie further off
_MAX_PALETTES = 2000


@dataclass(frozen=True)
class Evidence:
    """What is known of each join before the refinement."""

    log_odds: Array  # (joins, classes)
    allowed: Array  # (joins, classes): False for a class that is used only if nothing else can be
    pins: Mapping[int, int | None]  # None for a cut
    sure: Mapping[int, int]  # the class that the footage calls for, such as a continued move


def refine_palette(
    evidence: Evidence, settings: Settings, target: Target, class_embeddings: Array
) -> Classes:
    """Return the class at each join, or None at a cut."""
    size, uses = (round(float(np.interp(settings.variety, _VARIETY, x))) for x in (_KINDS, _USES))
    fixed = {**(evidence.sure if settings.variety < 1 else {}), **evidence.pins}
    count = len(evidence.log_odds) - list(fixed.values()).count(None)
    limits = np.full(len(class_embeddings), uses if uses == _SPAN else min(uses, max(1, count - 1)))
    if settings.variety <= Settings.variety:  # a kind may have the share that its style gives it
        limits = np.maximum(limits, np.ceil(min(count, _SPAN) * target.mix - 0.01))
    palettes = _palettes(evidence, fixed, size, settings.search.candidates)
    edits = (_assign(evidence, fixed, palette, limits) for palette in islice(palettes, _TRIED))
    if (style := target.embedding) is None or settings.strength < 1 or not count:
        return next(edits)
    enough = members_cosine(target, class_embeddings, count, size)
    tried: dict[float, Classes] = {}
    for classes in edits:
        total = embed(class_embeddings, classes).sum(0)
        if (cosine := float(total @ style / np.linalg.norm(total))) >= enough - 1e-4:
            return classes
        tried.setdefault(round(cosine, 4), classes)
    return tried[max(tried)]


def members_cosine(target: Target, class_embeddings: Array, count: int, size: int) -> float:
    """Return a cosine to the style that most of its members reach.

    A member is an edit of `count` transitions of up to `size` kinds, drawn from the style's mix.
    """
    assert target.embedding is not None
    random, mix = np.random.default_rng(0), target.mix
    keys = random.exponential(size=(_MEMBERS, len(mix))) / (mix + 1e-12)  # a draw without repeats
    weights = mix * (keys.argsort(1).argsort(1) < size)
    totals = random.multinomial(count, weights / weights.sum(1, keepdims=True)) @ class_embeddings
    cosines = totals @ target.embedding / np.linalg.norm(totals, axis=1)
    return float(np.quantile(cosines, _NEAR_ENOUGH))


def _palettes(
    evidence: Evidence, fixed: Mapping[int, int | None], size: int, candidates: int
) -> Iterator[list[int]]:
    """Yield palettes, the likeliest first. Each holds the classes of the `fixed` joins."""
    free = np.delete(evidence.log_odds, list(fixed), 0)
    odds = np.exp(free - free.max(1, keepdims=True))
    odds /= odds.sum(1, keepdims=True)
    required = sorted({kind for kind in fixed.values() if kind is not None})
    others = [int(k) for k in np.argsort(-odds.sum(0), kind="stable") if k not in required]
    room = max(1, size - len(required))
    while math.comb(candidates, min(room, candidates)) > _MAX_PALETTES:
        candidates -= 1
    choices = [[*required, *each] for each in combinations(others[:candidates], room)]
    yield from sorted(
        choices or [[*required, *others[:room]]],
        key=lambda palette: -np.log(odds[:, palette].sum(1) + 1e-30).sum(),
    )


def _assign(
    evidence: Evidence, fixed: Mapping[int, int | None], palette: Sequence[int], limits: Array
) -> Classes:
    """Give each join its best class that is not overused. The surest joins choose first."""
    joins = [join for join in range(len(evidence.log_odds)) if fixed.get(join, 0) is not None]
    log_odds, allowed = evidence.log_odds[joins], evidence.allowed[joins]
    in_palette = np.isin(range(log_odds.shape[1]), palette)
    kinds = [fixed.get(join) for join in joins]
    ranked = np.sort(np.where(in_palette, log_odds, -1e9), 1)
    for at in np.argsort(ranked[:, -2] - ranked[:, -1], kind="stable").tolist():
        if kinds[at] is None:
            faults = ~allowed[at], ~in_palette, _uses_around(kinds, at, len(limits)) >= limits
            kinds[at] = int(np.lexsort((-log_odds[at], *faults[::-1]))[0])
    chosen = dict(zip(joins, kinds, strict=True))
    return [chosen.get(join) for join in range(len(evidence.log_odds))]


def _uses_around(kinds: Classes, at: int, n_classes: int) -> Array:
    """Count each class in the span around `at` that holds the most of it."""
    most = np.zeros(n_classes, int)
    for start in range(max(0, at - _SPAN + 1), at + 1):
        span = [kind for kind in kinds[start : start + _SPAN] if kind is not None]
        most = np.maximum(most, np.bincount(np.array(span, int), minlength=n_classes))
    return most
