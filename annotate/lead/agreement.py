"""How well annotators agree. `votes` is a table with video_id, annotator_id and style_id."""

import math
from collections.abc import Sequence

import krippendorff
import numpy as np
import pandas as pd

from core.common.arrays import Array


def tally(
    votes: pd.DataFrame, style_ids: Sequence[int], counted: Array | int = 1
) -> tuple[Array, Array, Array]:
    """The `counted` votes as (videos, styles), and each vote's row and column there."""
    rows, distinct = pd.factorize(votes.video_id)
    columns = pd.Index(style_ids).get_indexer(votes.style_id)
    counts = np.zeros((len(distinct), len(style_ids)), int)
    np.add.at(counts, (rows, columns), counted)
    return counts, rows, columns


def alpha(counts: Array) -> float:
    """Krippendorff's, for nominal data. NaN until videos with two votes hold two styles."""
    paired = counts[counts.sum(1) > 1]
    paired = paired[:, paired.any(0)]
    if paired.shape[1] < 2:
        return math.nan
    return float(krippendorff.alpha(value_counts=paired, level_of_measurement="nominal"))


def with_others(counts: Array, rows: Array, columns: Array, counted: Array) -> Array:
    """For each vote, the share of the video's other counted votes that match it, or NaN if none."""
    others = counts.sum(1)[rows] - counted
    return np.asarray((counts[rows, columns] - counted) / np.where(others, others, np.nan))


def confusion(counts: Array) -> Array:
    """Given one person's style (row), the share of others who chose each style (column)."""
    weighted = counts / np.maximum(counts.sum(1, keepdims=True) - 1, 1)
    pairs = weighted.T @ counts - np.diag(weighted.sum(0))
    totals = pairs.sum(1, keepdims=True)
    return np.asarray(pairs / np.where(totals > 1e-9, totals, np.nan))
