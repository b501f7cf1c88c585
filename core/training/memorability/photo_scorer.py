"""Fitting the photo scorer's head to Memoir's scores."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from core.common.arrays import Array
from core.common.documents import at, number
from core.common.tables import read_table
from core.media.picture import resize

# Adults' and adolescents' hit rates, less false alarms. The head learns their mean.
_SCORES = "memorability_w_fa_correction", "memoir_mem_score_yfa"


def read_memoir(folder: Path, side: int) -> tuple[Array, Array]:
    """From a clone of github.com/galmog/Memoir: the photos, made square, and two scores each."""
    photos, scores = [], []
    with at(str(table := folder / "Data" / "memoir_results_w_memcat.csv")):
        for _, row in read_table(table, ["image_file", *_SCORES]):
            with Image.open(folder / "Data" / "memoir_targets" / row["image_file"]) as image:
                photos.append(resize(np.asarray(image.convert("RGB")), (side, side)))
            scores.append([number(row[name]) for name in _SCORES])
    return np.stack(photos), np.array(scores)


def fit_head(groups: list[Array], scores: Array) -> dict[str, Any]:
    """Fit a ridge regression to groups of features, each scaled as a whole to unit deviation.

    The result has Spearman's correlation on held-out photos, in five folds that each pick a ridge.
    """
    scales = np.concatenate([np.full(each.shape[1], each.std(0).mean()) for each in groups])
    features = np.concatenate(groups, 1) / scales
    ridge, target = RidgeCV(np.logspace(0, 5, 16)), scores.mean(1)
    held_out = cross_val_predict(ridge, features, target, cv=KFold(5, shuffle=True, random_state=0))
    truths = {"adults": scores[:, 0], "adolescents": scores[:, 1], "both": target}
    ridge.fit(features, target)
    return {
        "spearman": {k: round(float(spearmanr(held_out, v)[0]), 3) for k, v in truths.items()},
        "bias": round(float(ridge.intercept_), 6),
        "weights": [float(f"{weight:.4g}") for weight in ridge.coef_ / scales],
    }
