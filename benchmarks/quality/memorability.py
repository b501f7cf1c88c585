"""The photo scorer against people's scores, beside the same head on plainer features."""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import table
from core.analysis.moments.memorability import PhotoScorer, encode_photos
from core.media.picture import resize
from core.training.memorability.photo_scorer import fit_head, read_memoir


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memoir", type=Path, help="a clone of github.com/galmog/Memoir")
    parser.add_argument("--save", type=Path, metavar="FILE", help="also write the fitted head")
    options = parser.parse_args()
    photos, scores = read_memoir(options.memoir, PhotoScorer.side)
    start = time.process_time()
    groups = encode_photos(photos)
    print(f"{1000 * (time.process_time() - start) / len(photos):.0f} ms of CPU for each photo")
    thumbnails = np.stack([resize(photo, (8, 8)).ravel() for photo in photos]).astype(float)
    heads = {
        "DINOv2-small, five layers (shipped)": fit_head(groups, scores),
        "Its last layer alone": fit_head(groups[-2:], scores),
        "An 8 x 8 thumbnail": fit_head([thumbnails], scores),
    }
    rows = [
        [name, *(f"{r:.3f}" for r in head["spearman"].values())] for name, head in heads.items()
    ]
    table(["Features", "Adults", "Adolescents", "Their mean"], rows)
    if options.save:
        options.save.write_text(json.dumps(next(iter(heads.values()))) + "\n")


if __name__ == "__main__":
    main()
