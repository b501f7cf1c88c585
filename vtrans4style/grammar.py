"""Every command and its options."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from core.recommend.settings import MAX_STRENGTH, METHODS, PRESETS, Settings
from core.training import presets
from vtrans4style import __version__
from vtrans4style.commands import editing, labelling, studies, training, watching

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
    """`data_add` becomes `add` in the group `data`, and `learn_style` becomes `learn-style`."""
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
    _add_recommending(make)
    _add_rendering(make)

    recommend = command(editing.recommend)
    _add_recommending(recommend)
    _add_output(recommend, "PLAN.json", "the plan (default: standard output)", required=False)

    render = command(editing.render)
    render.add_argument("plan", type=Path, metavar="PLAN.json")
    _add_rendering(render)

    export = command(editing.export)
    export.add_argument("plan", type=Path, metavar="PLAN.json")
    _add_output(export, "OUT.otio", "ending in .otio, .xml or .edl")

    detect = command(watching.detect)
    detect.add_argument("video", type=Path, metavar="VIDEO")
    detect.add_argument("--json", action="store_true", help="print a list of objects")
    _add_model(detect)

    moments = command(watching.moments)
    moments.add_argument("video", type=Path, metavar="VIDEO")
    moments.add_argument("--json", action="store_true", help="print a list of objects")
    moments.add_argument("--seconds", type=float, default=3, help="of each (default: %(default)s)")
    _add_scorer(moments)
    _add_model(moments)

    restyle = command(editing.restyle)
    restyle.add_argument("video", type=Path, metavar="VIDEO")
    _add_styling(restyle)
    restyle.add_argument(
        "--tight", action="store_true", help="let the shots close up, which shortens the video"
    )
    _add_rendering(restyle)
    for each in (make, restyle):
        each.add_argument("--plan", type=Path, metavar="PLAN.json", help="also save the plan")

    gestures = command(watching.gestures)
    gestures.add_argument("video", type=Path, metavar="VIDEO")
    gestures.add_argument("--json", action="store_true", help="print a list of objects")

    style, gesture = command(watching.learn_style), command(watching.learn_gesture)
    for learn in (style, gesture):
        learn.add_argument("name", metavar="NAME")
        learn.add_argument("clips", nargs="+", type=Path, metavar="VIDEO", help="the examples")
        learn.add_argument("--replace", action="store_true", help="replace one of the same name")
    _add_model(style)

    command(editing.transitions)
    _add_model(command(editing.styles))

    demo = command(editing.demo)
    demo.add_argument("--port", type=_port, help="default: the first free one from 7860")
    demo.add_argument("--no-browser", action="store_true", help="do not open a browser")
    demo.add_argument("--examples", type=Path, metavar="DIR", help="a folder of your own examples")
    _add_model(demo)


def _add_labelling(choices: Any) -> None:
    annotate = _command(choices, labelling.annotate)
    _add_listening(annotate, 7900)
    annotate.add_argument("--invite", metavar="NAME", help="print a link to reset their password")

    data = _group(choices, "data", "put edited videos in the store")
    add = _command(data, labelling.data_add)
    add.add_argument("clips", nargs="+", type=Path, metavar="PATH", help="videos, or folders")
    _add_model(add)
    add = _command(data, labelling.data_import)
    add.add_argument("annotations", type=Path, metavar="ANNOTATION.json")
    add.add_argument(
        "--videos", type=Path, metavar="DIR", required=True, help="a folder for each id"
    )
    add.add_argument(
        "--subset",
        type=_count,
        nargs="?",
        const=6000,
        metavar="N",
        help="only this many videos (default: %(const)s), with the same mix of classes",
    )
    _add_model(_command(data, labelling.data_rank), "the last one trained, or the starter")

    labels = _group(choices, "labels", "move votes between the store and a CSV file")
    load, save = (
        _command(labels, run) for run in (labelling.labels_import, labelling.labels_export)
    )
    for each in (load, save):
        each.add_argument("file", type=Path, metavar="FILE.csv", help="video, annotator, style")
    load.add_argument("--add-styles", action="store_true", help="add any style that is not known")
    save.add_argument("--full", action="store_true", help="also skips, flags, notes and labels")

    _command(choices, labelling.backup).add_argument("folder", type=Path, metavar="DIR")


def _add_training(choices: Any) -> None:
    command = partial(_command, choices)
    train = command(training.train)
    _add_output(train, "DIR", "a new folder for the model")
    add = train.add_argument
    add("--preset", choices=presets.PRESETS, default="default", help="`paper` needs a GPU")
    _add_model(train, "the starter; training begins from it")
    add("--backbone", metavar="NAME", help="small3d, slowfast, x3d, or timm:resnet18.a1_in1k etc.")
    add("--weights", type=Path, metavar="FILE", help="the backbone's, in place of a download")
    add("--sound", action="store_true", help="also learn from the sound at each join")
    add("--epochs", type=_count, metavar="N", help="at most this many in each stage")
    add("--seed", type=int, default=0)

    evaluate = command(training.evaluate)
    _add_model(evaluate)
    _add_output(evaluate, "REPORT.html", "the JSON goes beside it", required=False)
    evaluate.add_argument("--json", action="store_true", help="print the results")
    evaluate.add_argument("--quick", action="store_true", help="skip the tables that need training")

    scorer = command(training.train_scorer)
    _add_output(scorer, "DIR", "a new folder for the scorer")
    pair: Any = {"nargs": 2, "type": Path, "metavar": ("SCORES", "VIDEOS")}
    scorer.add_argument("--train", required=True, help="a file of scores, and a folder", **pair)
    scorer.add_argument("--test", help="another dataset, to see how it generalises", **pair)
    scorer.add_argument(
        "--responses", type=Path, metavar="FILE.csv", help="columns: video, seconds"
    )
    scorer.add_argument("--epochs", type=_count, metavar="N", help="at most this many")

    build = command(training.build_gestures)
    build.add_argument("clips", nargs="+", type=Path, metavar="SKELETONS.npz")
    _add_output(build, "FILE.safetensors", "the recogniser's weights")

    for run, what in (
        (training.build_starter, "a new folder for the model"),
        (training.build_detector, "the folder of a model that has no detector"),
    ):
        build = command(run)
        build.add_argument(
            "footage", type=Path, metavar="FOOTAGE", help="a folder of videos and photos"
        )
        _add_output(build, "DIR", what)


def _add_studies(choices: Any) -> None:
    study = _group(choices, "study", "make, run and report a user study")
    create = _command(study, studies.study_create)
    create.add_argument("file", type=Path, metavar="STUDY.toml")
    _add_output(create, "DIR", "a new folder, or that of an interrupted run")
    _add_model(create)
    serve, report = (_command(study, run) for run in (studies.study_serve, studies.study_report))
    for each in (serve, report):
        each.add_argument("folder", type=Path, metavar="DIR")
    _add_listening(serve, 8000)
    report.add_argument("--json", action="store_true", help="print the results")


def _add_recommending(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("clips", nargs="+", type=Path, metavar="CLIP", help="videos and photos, in order")
    _add_styling(parser)
    add("--preset", choices=PRESETS, default=Settings.preset, help="`paper` steers for 5,000 steps")
    add("--method", choices=METHODS, default=Settings.method, help="AutoTransition takes no style")
    add("--size", type=_size, metavar="WxH", help="such as 1280x720 (default: as the clips)")
    add("--shape", metavar="W:H", help="16:9, 9:16 or 1:1, at the clips' resolution")
    add("--fps", metavar="N", help="such as 30 or 30000/1001 (default: as the clips)")
    add("--length", type=float, metavar="SECONDS", help="keep the best moment of each clip")
    _add_scorer(parser)
    add("--music", type=Path, metavar="FILE", help="lay it under the edit, with joins on its beats")
    add("--mute", action="store_true", help="with music, leave out the clips' own sound")
    add("--gesture-effects", action="store_true", help="add an effect to each gesture")
    add("--gesture-joins", action="store_true", help="let a clip's last gesture set its join")


def _add_scorer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scorer", type=Path, metavar="DIR", help="one from `train-scorer`")


def _add_styling(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--style",
        metavar="NAME",
        help="from `vtrans4style styles`, or a style file (default: not steered)",
    )
    add(
        "--strength",
        type=float,
        default=Settings.strength,
        help=f"how hard the style pulls, from 0 to {MAX_STRENGTH} (default: %(default)s)",
    )
    add(
        "--variety",
        type=float,
        default=Settings.variety,
        help="from 0, any repeat, to 1, none within seven joins (default: %(default)s)",
    )
    _add_model(parser)


def _add_rendering(parser: argparse.ArgumentParser) -> None:
    _add_output(parser, "OUT.mp4", "the video")
    parser.add_argument("--preview", action="store_true", help="quicker, at 360p")
    parser.add_argument("--copy", action="store_true", help="re-encode only around the joins")


def _add_output(
    parser: argparse.ArgumentParser, name: str, what: str, *, required: bool = True
) -> None:
    parser.add_argument("-o", "--output", type=Path, required=required, metavar=name, help=what)


def _add_model(parser: argparse.ArgumentParser, usual: str = "the starter model") -> None:
    parser.add_argument("--model", type=Path, metavar="DIR", help=f"default: {usual}")


def _add_listening(parser: argparse.ArgumentParser, usual: int) -> None:
    parser.add_argument("--port", type=_port, help=f"default: the first free one from {usual}")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")


def _count(text: str) -> int:
    if text.isdecimal() and int(text):
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")


def _size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(\d+)\s*[xX\u00d7]\s*(\d+)\s*", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")


def _port(text: str) -> int:
    if text.isdecimal() and 0 < int(text) < 2**16:
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a port from 1 to 65535, not {text!r}")
