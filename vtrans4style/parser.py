"""The argument parser: every command, and the options that only it has."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from core.training import presets
from vtrans4style import __version__, options
from vtrans4style.commands import analysis, editing, labelling, studies, training

Run = Callable[[argparse.Namespace], None]


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vtrans4style",
        description="Recommend video transitions in a production style, and render the video.",
        epilog="Example: vtrans4style make a.mp4 b.mov c.jpg --style vlog -o trip.mp4",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    _add_editing(choices)
    _add_labelling(choices)
    _add_training(choices)
    _add_studies(choices)
    return parser


def _command(choices: Any, run: Run) -> argparse.ArgumentParser:
    """Add a subcommand that takes its name and help from the function `run`.

    `data_add` becomes `add` in the group `data`, and `learn_style` becomes `learn-style`.
    """
    name = run.__name__.removeprefix(f"{choices.dest}_").replace("_", "-")
    parser: argparse.ArgumentParser = choices.add_parser(
        name, help=run.__doc__, description=run.__doc__
    )
    parser.set_defaults(run=run)
    return parser


def _group(choices: Any, name: str, about: str) -> Any:
    parser = choices.add_parser(name, help=about, description=about)
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True, dest=name)


def _add_editing(choices: Any) -> None:
    command = partial(_command, choices)
    make = command(editing.make)
    options.add_recommending(make)
    options.add_rendering(make)

    recommend = command(editing.recommend)
    options.add_recommending(recommend)
    options.add_output(
        recommend, "PLAN.json", "the plan (default: standard output)", required=False
    )
    options.add_force(recommend)

    render = command(editing.render)
    render.add_argument("plan", type=Path, metavar="PLAN.json")
    options.add_rendering(render)

    export = command(editing.export)
    export.add_argument("plan", type=Path, metavar="PLAN.json")
    options.add_output(export, "OUT.otio", "ending in .otio, .xml or .edl")
    options.add_force(export)

    explain = command(analysis.explain)
    explain.add_argument("plan", type=Path, metavar="PLAN.json")
    options.add_output(explain, "OUT.html", "the page; --json can do without", required=False)
    explain.add_argument("--json", action="store_true", help="print the page's data")
    options.add_model(explain)
    options.add_force(explain)

    detect = command(analysis.detect)
    detect.add_argument("video", type=Path, metavar="VIDEO")
    detect.add_argument("--json", action="store_true", help="print a list of objects")
    options.add_model(detect)

    moments = command(analysis.moments)
    moments.add_argument("video", type=Path, metavar="VIDEO")
    moments.add_argument("--json", action="store_true", help="print a list of objects")
    moments.add_argument("--seconds", type=float, default=3, help="of each (default: %(default)s)")
    options.add_scorer(moments)
    options.add_model(moments)

    restyle = command(editing.restyle)
    restyle.add_argument("video", type=Path, metavar="VIDEO")
    options.add_styling(restyle)
    restyle.add_argument(
        "--tight", action="store_true", help="let the shots close up, which shortens the video"
    )
    options.add_rendering(restyle)
    for each in (make, restyle):
        each.add_argument("--plan", type=Path, metavar="PLAN.json", help="also save the plan")

    gestures = command(analysis.gestures)
    gestures.add_argument("video", type=Path, metavar="VIDEO")
    gestures.add_argument("--json", action="store_true", help="print a list of objects")

    style, gesture = command(analysis.learn_style), command(analysis.learn_gesture)
    for learn in (style, gesture):
        learn.add_argument("name", metavar="NAME")
        learn.add_argument("clips", nargs="+", type=Path, metavar="VIDEO", help="the examples")
        learn.add_argument(
            "--replace", "--force", action="store_true", help="replace one of the same name"
        )
    options.add_model(style)

    command(editing.transitions)
    options.add_model(command(editing.styles))

    demo = command(editing.demo)
    demo.add_argument(
        "--port", type=options.read_port, help="default: the first free one from 7860"
    )
    demo.add_argument("--no-browser", action="store_true", help="do not open a browser")
    demo.add_argument("--examples", type=Path, metavar="DIR", help="a folder of your own examples")
    options.add_model(demo)


def _add_labelling(choices: Any) -> None:
    annotate = _command(choices, labelling.annotate)
    options.add_listening(annotate, 7900)
    annotate.add_argument("--invite", metavar="NAME", help="print a link to reset their password")

    data = _group(choices, "data", "put edited videos in the store")
    add = _command(data, labelling.data_add)
    add.add_argument("clips", nargs="+", type=Path, metavar="PATH", help="videos, or folders")
    add.add_argument("--by-name", action="store_true", help="record no folders, as for uploads")
    options.add_model(add)
    add = _command(data, labelling.data_import)
    add.add_argument("annotations", type=Path, metavar="ANNOTATION.json")
    add.add_argument(
        "--videos", type=Path, metavar="DIR", required=True, help="a folder for each id"
    )
    add.add_argument(
        "--subset",
        type=options.read_count,
        nargs="?",
        const=6000,
        metavar="N",
        help="only this many videos (default: %(const)s), with the same mix of classes",
    )
    _command(data, labelling.data_sample)
    options.add_model(_command(data, labelling.data_rank), "the last one trained, or the starter")

    labels = _group(choices, "labels", "move votes between the store and a CSV file")
    load, save = (
        _command(labels, run) for run in (labelling.labels_import, labelling.labels_export)
    )
    for each in (load, save):
        each.add_argument("file", type=Path, metavar="FILE.csv", help="video, annotator, style")
    load.add_argument("--add-styles", action="store_true", help="add any style that is not known")
    load.add_argument(
        "--replace", action="store_true", help="also store votes that had been replaced"
    )
    load.add_argument("--dry-run", action="store_true", help="only list what would change")
    save.add_argument(
        "--full", action="store_true", help="also Unsure, skips, flags, notes and labels"
    )
    options.add_force(save)

    _command(choices, labelling.backup).add_argument("folder", type=Path, metavar="DIR")


def _add_training(choices: Any) -> None:
    command = partial(_command, choices)
    train = command(training.train)
    options.add_output(train, "DIR", "a new folder for the model")
    add = train.add_argument
    add("--preset", choices=presets.PRESETS, default="default", help="`paper` needs a GPU")
    options.add_model(train, "the starter; training begins from it")
    add("--backbone", metavar="NAME", help="small3d, slowfast, x3d, xclip, or timm:MODEL")
    add("--weights", type=Path, metavar="FILE", help="the backbone's, in place of a download")
    add("--sound", action="store_true", help="also learn from the sound at each join")
    add("--epochs", type=options.read_count, metavar="N", help="at most this many in each stage")
    add(
        "--batch-size",
        type=options.read_count,
        metavar="N",
        help="examples held in memory at once; their gradients add up to the preset's batch",
    )
    add("--seed", type=int, default=0)

    evaluate = command(training.evaluate)
    options.add_model(evaluate)
    options.add_output(evaluate, "REPORT.html", "the JSON goes beside it", required=False)
    options.add_force(evaluate)
    evaluate.add_argument("--json", action="store_true", help="print the results")
    evaluate.add_argument("--quick", action="store_true", help="skip the tables that need training")

    scorer = command(training.train_scorer)
    options.add_output(scorer, "DIR", "a new folder for the scorer")
    pair: Any = {"nargs": 2, "type": Path, "metavar": ("SCORES", "VIDEOS")}
    scorer.add_argument("--train", required=True, help="a file of scores, and a folder", **pair)
    scorer.add_argument("--test", help="another dataset, to see how it generalises", **pair)
    scorer.add_argument(
        "--responses", type=Path, metavar="FILE.csv", help="columns: video, seconds"
    )
    scorer.add_argument("--epochs", type=options.read_count, metavar="N", help="at most this many")

    build = command(training.build_gestures)
    build.add_argument("clips", nargs="+", type=Path, metavar="SKELETONS.npz")
    options.add_output(build, "FILE.safetensors", "the recogniser's weights")
    options.add_force(build)

    for run, what in (
        (training.build_starter, "a new folder for the model"),
        (training.build_detector, "the folder of a model that has no detector"),
    ):
        build = command(run)
        if run is training.build_starter:
            build.add_argument(
                "--model", type=Path, metavar="DIR", help="keep this model's MLN and detector"
            )
        build.add_argument(
            "footage", type=Path, metavar="FOOTAGE", help="a folder of videos and photos"
        )
        options.add_output(build, "DIR", what)


def _add_studies(choices: Any) -> None:
    study = _group(choices, "study", "make, run and report a user study")
    create = _command(study, studies.study_create)
    create.add_argument("file", type=Path, metavar="STUDY.toml")
    options.add_output(create, "DIR", "a new folder, or this study's own")
    options.add_model(create)
    serve, exclude, report = (
        _command(study, run)
        for run in (studies.study_serve, studies.study_exclude, studies.study_report)
    )
    for each in (serve, exclude, report):
        each.add_argument("folder", type=Path, metavar="DIR")
    exclude.add_argument(
        "participant", metavar="PARTICIPANT", help="an id in the report, or a unique start of one"
    )
    either = exclude.add_mutually_exclusive_group(required=True)
    either.add_argument("--reason", metavar="TEXT", help="the report gives it")
    either.add_argument("--undo", action="store_true", help="take an exclusion back")
    options.add_listening(serve, 8000)
    report.add_argument("--json", action="store_true", help="print the results")
    options.add_force(report)
