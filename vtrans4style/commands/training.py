"""The commands that train and evaluate models."""

import json
from argparse import Namespace
from dataclasses import fields

import vtrans4style
from core.model.manifest import Manifest
from core.training.presets import Options, score_rows
from vtrans4style.commands.terminal import tell


def train(options: Namespace) -> None:
    """train a model on the videos and labels in the store"""
    from db.store import Store
    from vtrans4style.store_training import train

    options.start = options.model
    chosen = Options(**{field.name: getattr(options, field.name) for field in fields(Options)})
    with Store.default() as store:
        manifest, lost = train(store, options.output, chosen)
    if manifest:
        tell(f"{manifest.summary} Its styles: {', '.join(s.name for s in manifest.styles)}.")
        for name in lost:
            tell(
                f"It lacks {name}: no training video with that label has a transition. Label more."
            )
        _report_scores(manifest)
        print(options.output)


def evaluate(options: Namespace) -> None:
    """score a model on the store's test videos, and write a report"""
    given = {name: getattr(options, name) for name in ("model", "quick", "force")}
    evaluation = vtrans4style.evaluate(options.output, verbose=True, **given)
    results, report = evaluation.results, evaluation.report
    if not report:  # one of several processes, of which the first reports
        return
    if options.json:
        print(json.dumps(results, indent=2))
        tell(f"The report is {report}")
        return
    tell(f"Free-running, on {results['joins']:,} joins of {results['videos']:,} test videos:")
    tell(f"{'':16}{'Recall@1':>10}{'Recall@5':>10}{'mean rank':>11}")
    for name, runs in results["methods"].items():
        first, five, rank, _ = runs["free_running"].values()
        tell(f"{name:16}{first:10.1%}{five:10.1%}{rank:11.2f}")
    print(report)


def train_scorer(options: Namespace) -> None:
    """train a scorer of moments on videos with memorability scores"""
    from core.common.files import check_new_folder
    from core.training.memorability.datasets import read_responses, read_scores

    check_new_folder(options.output, "scorer")
    train, test = read_scores(*options.train), read_scores(*options.test) if options.test else []
    responses = read_responses(options.responses) if options.responses else {}

    from core.training.memorability.video_scorer import train_setups

    table = train_setups(train, test, responses, options.output, options.epochs, progress=True)
    tell(f"{'Spearman':16}{'validation':>12}{'within':>9}{'across':>9}")
    for name, row in table.items():
        tell(f"{name:16}   " + "".join(f"{value:9.3f}" for value in row.values()))
    print(options.output)


def build_starter(options: Namespace) -> None:
    """train a starter model on a folder of footage"""
    from core.training.starter.build import Recipe, build_starter

    manifest = build_starter(
        options.footage, options.output, Recipe(), start=options.model, progress=True
    )
    for split, scores in manifest.training["mln"].items():
        tell(f"{split}: {scores['recall_at_1']:.1%} of {scores['examples']} transitions named")
    print(options.output)


def build_detector(options: Namespace) -> None:
    """train a detector of transitions on a folder of footage, and add it to a model"""
    from core.training.starter.build import DetectorRecipe, build_detector

    build_detector(options.footage, options.output, DetectorRecipe(), progress=True)
    print(options.output)


def build_gestures(options: Namespace) -> None:
    """train the recogniser of gestures on recorded skeletons"""
    from core.training.gestures.train import build_recogniser

    build_recogniser(options.clips, options.output, force=options.force, progress=True)
    print(options.output)


def _report_scores(manifest: Manifest) -> None:
    scores = manifest.training["held_out"]
    if not (after := scores["after"]):
        tell("There are no scores, since no video with a transition is held out for testing.")
        return
    tell(f"On {after['joins']:,} joins of {after['videos']:,} held-out videos:")
    tell(" " * 18 + "".join(f"{name:>10}" for name in scores))
    for label, cells in score_rows(scores):
        tell(f"{label:18}" + "".join(f"{cell:>10}" for cell in cells))
