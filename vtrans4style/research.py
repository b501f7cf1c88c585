"""The public `evaluate` and `create_study`, which also take a researcher's own methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.common.arguments import public
from core.common.extras import require_training
from core.common.parallel import Progress
from core.media.source import LOG
from core.recommend.methods import Method


@dataclass(frozen=True)
class Evaluation:
    """The outcome of `evaluate`.

    Attributes:
        results: The figures, with the keys of the report's JSON file.
        report: The HTML report. Under `torchrun`, it is None in every process but the main one.
    """

    results: dict[str, Any]
    report: Path | None


@dataclass(frozen=True)
class StudyVersion:
    """One condition's edit of one set of clips, which raters see under a meaningless name.

    Attributes:
        video: The rendered file.
        set: The name of the set of clips.
        style: The style that the condition was given, or None if it takes none.
        condition: The name of the condition or method.
        transitions: The name at each join.
    """

    video: Path
    set: str
    style: str | None
    condition: str
    transitions: tuple[str, ...]


@public
def evaluate(
    output: str | Path | None = None,
    *,
    methods: Mapping[str, Method] | None = None,
    model: str | Path | None = None,
    quick: bool = False,
    force: bool = False,
    verbose: bool = False,
) -> Evaluation:
    """Score a model and your own methods on the store's test videos, and write a report.

    This needs the `train` extra.

    Args:
        output: The report, whose name ends in .html. Its JSON is written beside it. Defaults to a
            file in `reports/` in the home folder.
        methods: Functions to score beside the built-in methods, by name. Each takes a
            `JoinContext`, and returns a transition's name or a dict of scores by name.
        model: The folder of a trained model. Defaults to the starter model.
        quick: Skip the paper's Tables 1 and 2, which need training.
        force: Replace the report even if it is not an earlier, unchanged one.
        verbose: Show progress bars on standard error.

    Raises:
        Error: if the store has no test video, the model or `output` cannot be used, or a method
            returns something else.
    """
    require_training("evaluate")

    from db.store import Store
    from vtrans4style import store_training

    with Store.default() as store:
        results, report = store_training.evaluate(
            store,
            Path(model) if model else None,
            Path(output) if output else None,
            methods=methods or {},
            quick=quick,
            force=force,
            progress=verbose,
        )
    return Evaluation(results, report)


@public
def create_study(
    path: str | Path,
    output: str | Path,
    *,
    methods: Mapping[str, Method] | None = None,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> list[StudyVersion]:
    """Render the blinded videos of a user study, in which your own methods can be conditions.

    A trial whose versions are identical is left out, with a warning.

    Args:
        path: The study's TOML file.
        output: A new folder, or this study's own in order to finish or repair it.
        methods: Functions by name, each of which the file lists under `conditions`. Each takes a
            `JoinContext`, and returns a transition's name or a dict of scores by name.
        model: The folder of a trained model. Defaults to the starter model.
        progress: Called with the amount of rendering done and the total.

    Returns:
        The answer key: what each video shows.

    Raises:
        Error: if the file, a clip, the model or `output` cannot be used, or a method returns
            something else.
    """
    from core.study import create

    folder = Path(output)
    _, key = create.create_study(
        Path(path), folder, Path(model) if model else None, progress, methods
    )
    for note in create.identical_notes(key):
        LOG.warning(note)
    return [
        StudyVersion(
            folder / each["video"],
            each["set"],
            each["style"],
            each["condition"],
            tuple(each["transitions"]),
        )
        for each in key["versions"]
    ]
