"""Figures that V-Trans4Style's authors published (arXiv:2501.07983), on their own data."""

from typing import Any

from core.evaluate.ranks import METRICS


def _row(first: float, five: float, rank: float) -> dict[str, float]:
    return dict(zip(METRICS, (round(first / 100, 4), round(five / 100, 4), rank), strict=True))


def _cosines(*values: float) -> dict[str, dict[str, float]]:
    methods = "autotransition", "unsteered", "steered", "refined"
    return {name: {"cosine": value} for name, value in zip(methods, values, strict=True)}


PUBLISHED: dict[str, Any] = {
    "source": "V-Trans4Style, Tables 1 to 3: the authors' figures, on AutoTransition++",
    "embeddings": {
        "random": {
            "vtrans4style": _row(18.43, 47.39, 8.19),
            "autotransition": _row(15.24, 42, 9.1),
        },
        "classifier": {
            "vtrans4style": _row(23.24, 56.06, 6.77),
            "autotransition": _row(16.93, 44.58, 8.82),
        },
        "mln": {
            "vtrans4style": _row(22.59, 61.03, 5.9),
            "autotransition": _row(12.12, 36.66, 10.48),
        },
    },
    "losses": {
        "classification": _row(11.63, 69, 11.41),
        "triplet": _row(16.89, 45.79, 8.57),
        "both": _row(22.59, 61.03, 5.9),
    },
    "styles": {
        "vlog": _cosines(-0.007, -0.01, 0.018, 0.188),
        "anime": _cosines(0.0308, -0.035, 0.0194, -0.001),
        "influencer": _cosines(-0.089, -0.022, 0.0102, 0.227),
        "photos": _cosines(-0.05, -0.018, 0.0211, 0.7286),
        "nature": _cosines(-0.025, 0.013, 0.0496, 0.356),
    },
}
