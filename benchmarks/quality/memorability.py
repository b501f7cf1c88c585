"""The trade between backbones for the photo scorer."""

import argparse
import time
from pathlib import Path

from benchmarks.measure import table
from core.analysis.moments.memorability import ImageEncoder
from core.training.memorability.photo_scorer import fit_head, read_memoir, save_head

_SIGLIP = "google/siglip-base-patch16-224"
_CHOICES = (
    (_SIGLIP, 160),
    (_SIGLIP, 224),
    ("facebook/dinov2-small", 224),
    ("microsoft/resnet-50", 224),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memoir", type=Path, help="a clone of github.com/galmog/Memoir")
    parser.add_argument("--save", type=Path, metavar="DIR", help="also write each fitted head")
    options, rows = parser.parse_args(), []
    for name, side in _CHOICES:
        (photos, scores), encoder = read_memoir(options.memoir, side), ImageEncoder(name)
        start = time.process_time()
        features = encoder(photos)
        cost = round(1000 * (time.process_time() - start) / len(photos))
        head = fit_head(features, scores)
        rows.append([name, side, cost, *(f"{value:.3f}" for value in head["spearman"].values())])
        if options.save:
            save_head(options.save / f"{Path(name).name}-{side}.json", name, side, head)
    table(["Backbone", "Side", "CPU ms a picture", "Adults", "Adolescents", "Their mean"], rows)


if __name__ == "__main__":
    main()
