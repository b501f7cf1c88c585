"""User studies."""

import json
from argparse import Namespace

from core.common.errors import InputError
from vtrans4style.commands.terminal import bar, tell


def study_create(options: Namespace) -> None:
    """render the blinded videos of a study"""
    from core.study.create import create_study, identical_notes

    with bar("Rendering", "step") as progress:
        sheet, key = create_study(options.file, options.output, options.model, progress)
    for note in identical_notes(key):
        tell(note)
    if any(about["generated"] for about in key["trials"].values()):
        tell("References were generated, since the file names none for some styles.")
    if "earlier_wording" in key:
        tell("Its wording has changed since it was made; a running `study serve` needs a restart.")
    tell(f"Trials: {len(sheet.trials)}, of which each rater sees {sheet.trials_per_rater}")
    print(options.output)


def study_serve(options: Namespace) -> None:
    """show a study to raters, and store their answers"""
    from annotate.study_server import serve

    serve(options.folder, options.host, options.port)


def study_exclude(options: Namespace) -> None:
    """leave a rater out of a study's report, with a reason; their answers are kept"""
    from db.study_results import exclude, undo_exclusion

    if options.undo:
        participant, reason = undo_exclusion(options.folder, options.participant)
        state = f"still excluded, now by a rule ({reason})" if reason else "no longer excluded"
    elif options.reason.strip():
        participant = exclude(options.folder, options.participant, options.reason)
        state = "excluded"
    else:
        raise InputError("--reason must say why, since the report gives it")
    tell(f"{participant}: is {state}; run `study report`")


def study_report(options: Namespace) -> None:
    """report a study's result, and write out its answers"""
    from db.study_results import report

    results, page = report(options.folder, force=options.force)
    tell("Raters: {included} included, of {began} who began".format(**results["raters"]))
    for row in results["preferences"]:
        low, high = row["interval"]
        name = f"{row['style']}: {row['condition']} against {', '.join(row['against'])}"
        tell(f"{name}: {row['share']:.0%} ({low:.0%} to {high:.0%}), p = {row['p']:.2g}")
    print(json.dumps(results, indent=2) if options.json else page)
