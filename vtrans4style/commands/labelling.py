"""The store, and the app that labels it."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from core.common.destinations import Destination
from core.common.documents import at
from core.common.errors import Error
from vtrans4style.commands.terminal import bar, tell

if TYPE_CHECKING:
    from db.intake import AddResult
    from db.store import Store

_LISTED = 5  # of a dataset's missing videos, and of its bad records


def annotate(options: Namespace) -> None:
    """run the app in which a team labels the styles of videos"""
    from annotate.server import serve

    serve(options.host, options.port, options.invite)


def data_add(options: Namespace) -> None:
    """add edited videos, finding their transitions"""
    from db.intake import add_videos

    with _store() as store, bar("Adding", "file") as progress:
        tally = add_videos(store, options.clips, options.model, progress, by_name=options.by_name)
    _tell_tally(tally)


def data_import(options: Namespace) -> None:
    """add the AutoTransition dataset, with its own transitions and split"""
    from db.intake import import_dataset

    with _store() as store, bar("Importing", "video") as progress:
        done = import_dataset(store, options.annotations, options.videos, options.subset, progress)
    for fault in (*done.bad_records[:_LISTED], *(f"{p}: missing" for p in done.missing[:_LISTED])):
        tell(f"skipped {fault}")
    _tell_tally(done.tally, f", {len(done.missing)} missing, {len(done.bad_records)} bad records")
    print("Transitions:", ", ".join(f"{count} {kind}" for kind, count in done.marks.items()))


def data_sample(options: Namespace) -> None:
    """fill an empty store with generated videos and labels, to try the other commands on"""
    from db.sample import AUTHOR, add_sample

    with _store() as store, bar("Filming", "video") as progress:
        added = add_sample(store, progress)
    print(f"Videos: {added.labelled} labelled as `{AUTHOR}`, {added.unlabelled} left to label")
    tell("Each video now wants one vote, so that annotators are given the unlabelled ones.")
    tell(added.credit)


def data_rank(options: Namespace) -> None:
    """work out which videos a model is least sure of, for the app to serve first"""
    from vtrans4style.store_training import rank_videos

    with _store() as store:
        print(f"Videos: {rank_videos(store, options.model)} ranked")


def labels_import(options: Namespace) -> None:
    """store the votes in a CSV file, all or none, and list what that changes"""
    from db.label_import import import_labels

    allowed = {"add_styles": options.add_styles, "replace": options.replace}
    with (
        _store() as store,
        store.trying() if options.dry_run else store.writing() as db,
        at(str(options.file)),
    ):
        changes = import_labels(db, options.file, **allowed)
    print(changes.summary)
    for title, lines in changes.sections.items():
        print(f"{title}:", *lines, sep="\n  ")
    if options.dry_run:
        tell("Nothing was stored, since this is a dry run.")


def labels_export(options: Namespace) -> None:
    """write the votes to a CSV file"""
    from core.common.tables import TABLE
    from db.label_export import export_labels

    destination = Destination(options.file, TABLE, force=options.force)
    with _store() as store, store.reading() as db:
        text, count = export_labels(db, full=options.full)
    destination.write(text)
    if options.full:
        tell(f"Rows: {count} written")
    else:
        tell(f"Votes for a style: {count} written (--full adds those for Unsure)")
    print(options.file)


def backup(options: Namespace) -> None:
    """copy the store, styles, gestures, models and studies; people can go on working"""
    from db.backup import back_up

    with _store() as store:
        for message in back_up(store, options.folder):
            tell(message)
    print(options.folder)


def _store() -> Store:
    from db.store import Store

    return Store.default()


def _tell_tally(tally: AddResult, more: str = "") -> None:
    for fault in tally.faults:
        tell(f"skipped {fault}")
    if not tally.added + tally.known:
        raise Error("no video could be read" if tally.faults else "there is no video there")
    counts = f"{tally.added} added, {tally.known} already stored, {len(tally.faults)} unreadable"
    print(f"Videos: {counts}{more}")
