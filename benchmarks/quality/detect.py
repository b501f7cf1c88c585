"""Judge `detect` beside TransNetV2 and PySceneDetect, on footage and effects that it never saw."""

import argparse
import json
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import vtrans4style
from benchmarks.detect_peers import PEERS, peer_command
from benchmarks.measure import run, table
from benchmarks.quality.edits import Truth, write_edit
from core.edit.transitions.catalog import CUT, NAMES
from core.training.starter.build import open_footage
from core.training.starter.xfade import EFFECTS

OURS = "vtrans4style"
_SLACK_S = 0.09  # two frames
_JOINS = 15  # in a video

Span = tuple[float, float]


def peer_spans(peer: str, video: Path, work: Path) -> list[Span]:
    """Kept in `work`, since they take minutes and do not change."""
    if not (saved := work / f"{video.stem}.{peer}.json").exists():
        run(peer_command(peer, video, saved))
    return [(start, end) for start, end in json.loads(saved.read_text())]


def match(truths: Sequence[Truth], spans: Sequence[Span]) -> list[int | None]:
    """For each true join, the first finding that touches it. A finding counts once."""
    matched: list[int | None] = []
    for truth in truths:
        touching = (
            number
            for number, (start, end) in enumerate(spans)
            if start <= truth.end_s + _SLACK_S and end >= truth.start_s - _SLACK_S
        )
        matched.append(next((number for number in touching if number not in matched), None))
    return matched


def make_edits(footage: Path, side: str, work: Path) -> dict[Path, list[Truth]]:
    sources = open_footage(footage)[side].sources
    if sum(source.kind == "video" for source in sources) >= _JOINS:
        sources = tuple(source for source in sources if source.kind == "video")
    effects = EFFECTS[side] * 12
    names = np.random.default_rng(0).permutation([*NAMES * 2, *effects[:48], *[CUT] * 42]).tolist()
    edits = {}
    for number, first in enumerate(range(0, len(names), _JOINS)):
        video, saved = work / f"{side}{number}.mp4", work / f"{side}{number}.json"
        if not saved.exists():
            saved.write_text(
                json.dumps(write_edit(video, sources, names[first : first + _JOINS], number))
            )
        edits[video] = [Truth(*fields) for fields in json.loads(saved.read_text())]
    return edits


def report_errors(
    edits: dict[Path, list[Truth]], work: Path, model: Path | None, peers: list[str]
) -> None:
    def family(name: str) -> str:
        return "cuts" if name == CUT else "of our kinds" if name in NAMES else "unseen effects"

    counts = {detector: Counter[str]() for detector in (OURS, *peers)}
    slips, named = [], Counter[tuple[str, str]]()
    for video, truths in edits.items():
        ours = vtrans4style.detect(video, model=model)
        for detector, count in counts.items():
            is_ours = detector == OURS
            spans = (
                [(d.start_s, d.end_s) for d in ours]
                if is_ours
                else peer_spans(detector, video, work)
            )
            matched = match(truths, spans)
            count["False"] += len(spans) - sum(number is not None for number in matched)
            for truth, number in zip(truths, matched, strict=True):
                count[family(truth.name)] += number is None
                if is_ours and number is not None:
                    named[truth.name, ours[number].name] += 1
                    if truth.name != CUT:
                        slips += [abs(a - b) for a, b in zip(truth[1:], spans[number], strict=True)]
    totals = Counter(family(truth.name) for truths in edits.values() for truth in truths)
    kinds = sorted(totals)
    heading = ["Detector", *(f"Missed, {totals[kind]} {kind}" for kind in kinds), "False", "Errors"]
    table(
        heading,
        ([name, *(c[k] for k in (*kinds, "False")), c.total()] for name, c in counts.items()),
    )
    print(f"\nEnds are off by {30 * statistics.median(slips):.1f} frames of 1/30 s at the median.")
    right = sum(named[name, name] for name in NAMES)
    print(f"Named rightly: {right} of {totals['of our kinds']} of our kinds,", end=" ")
    print(f"{named[CUT, CUT]} of {totals['cuts']} cuts.")
    print(
        "Otherwise:",
        ", ".join(f"{a} as {b} ({n})" for (a, b), n in sorted(named.items()) if a != b),
    )


def report_disagreements(folder: Path, work: Path, model: Path | None, peers: list[str]) -> None:
    """Real edits have no labels, so this lists what each found for someone to look at."""
    for video in sorted(folder.iterdir()):
        print(f"\n{video.name}")
        ours = vtrans4style.detect(video, model=model)
        found = [(each.start_s, each.end_s, each.name) for each in ours]
        found += [(*span, peer) for peer in peers for span in peer_spans(peer, video, work)]
        reach = -1.0
        for start, end, label in sorted(found):
            print("\n " * (start > reach + _SLACK_S), f"{label} {start:.2f}-{end:.2f}", end="")
            reach = max(reach, end)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="the folder that the detector was built from")
    parser.add_argument("work", type=Path, help="a folder for the edits and the peers' findings")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--side", choices=("test", "validation"), default="test")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--real", type=Path, metavar="DIR", help="list the joins of these videos")
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    if options.real:
        report_disagreements(options.real, options.work, options.model, options.peers)
    else:
        edits = make_edits(options.footage, options.side, options.work)
        report_errors(edits, options.work, options.model, options.peers)


if __name__ == "__main__":
    main()
