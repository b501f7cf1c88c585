"""Inter-annotator agreement. `votes` is a table with video_id, annotator_id and style_id."""

import math
from collections.abc import Sequence

import krippendorff
import numpy as np
import pandas as pd

from core.common.arrays import Array


def vote_counts(
    votes: pd.DataFrame, style_ids: Sequence[int], counted: Array | int = 1
) -> tuple[Array, Array, Array]:
    """Return the `counted` votes as a (videos, styles) array, and each vote's row and column."""
    rows, distinct = pd.factorize(votes.video_id)
    columns = pd.Index(style_ids).get_indexer(votes.style_id)
    counts = np.zeros((len(distinct), len(style_ids)), int)
    np.add.at(counts, (rows, columns), counted)
    return counts, rows, columns


def krippendorff_alpha(counts: Array) -> float:
    """Return Krippendorff's alpha for nominal data.

    It is NaN until the videos with at least two votes have at least two styles among them.
    """
    paired = counts[counts.sum(1) > 1]
    paired = paired[:, paired.any(0)]
    if paired.shape[1] < 2:
        return math.nan
    return float(krippendorff.alpha(value_counts=paired, level_of_measurement="nominal"))


def agreement_with_others(counts: Array, rows: Array, columns: Array, counted: Array) -> Array:
    """Return the fraction of its video's other counted votes that match each vote, or NaN."""
    others = counts.sum(1)[rows] - counted
    return np.asarray((counts[rows, columns] - counted) / np.where(others, others, np.nan))


def confusion(counts: Array) -> Array:
    """Return the confusion matrix: for a vote (row), the fraction of others per style (column)."""
    weighted = counts / np.maximum(counts.sum(1, keepdims=True) - 1, 1)
    pairs = weighted.T @ counts - np.diag(weighted.sum(0))
    totals = pairs.sum(1, keepdims=True)
    return np.asarray(pairs / np.where(totals > 1e-9, totals, np.nan))
