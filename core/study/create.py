"""Making a study's folder."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

from core.common.cache import Cache
from core.common.documents import at
from core.common.errors import InputError, OutputError, unknown
from core.common.files import check_new_folder, clear_abandoned, note_folder, write_whole
from core.common.parallel import Progress, in_parts
from core.common.tables import table_text
from core.edit.plan_file import portable_json
from core.edit.timeline import Timeline, whole_video
from core.media.probe import probe
from core.model.inference import open_model
from core.model.manifest import STARTER, read_manifest
from core.model.styles import find_style
from core.render.video import render_versions
from core.study.blinded import KEY, STUDY_FILE, BlindedStudy, load_study, read_part, study_json
from core.study.builder import StudyBuilder
from core.study.design import load_design
from core.study.footage import as_plan, open_set, reference_material

_FILE_TIME = 1_000_000_000  # the same for every video, or the order of making would give it away


def create_study(
    file: Path, folder: Path, model: Path | None = None, progress: Progress | None = None
) -> tuple[BlindedStudy, dict[str, Any]]:
    """The sheet and the key. Given this study's own folder, it makes only what is missing there."""
    design, cache, model = load_design(file), Cache.default(), model or STARTER
    manifest = read_manifest(model)
    if not (resuming := (folder / KEY).exists()):
        check_new_folder(folder, "study")
    with at(str(file)):
        styles = [style for name in design.styles if (style := find_style(name, manifest))]
        for name in design.references.keys() - (names := [style.name for style in styles]):
            raise InputError(f"references: {unknown('style', name, names)}")
        sets = [
            open_set(*each, design, cache) for each in zip(design.names, design.sets, strict=True)
        ]
        if design.reference_clips:
            reference_material(sets[0], sets, design, cache)
    references = {
        name: [whole_video(probe(path, cache)).source for path in paths]
        for name, paths in design.references.items()
        if paths
    }
    builder = StudyBuilder(design, open_model(model), cache, sets, styles, references)
    # Each folder has answers of its own.
    identity = read_part(folder, KEY).get("id", "") if resuming else secrets.token_hex(8)
    with at(str(file)):
        sheet, key = builder.build(identity)
    if resuming:
        _check_same_study(folder, sheet, key)
    for inner in {Path("key/plans"), *(Path(video).parent for video in sheet.videos())}:
        (folder / inner).mkdir(parents=True, exist_ok=True)
    note_folder("studies", folder)
    if (folder / STUDY_FILE).exists():  # raters may be at work, so only lost videos are made again
        _render(builder, folder, progress)
        return _reword(folder, design.wording)
    write_whole(folder / KEY, study_json(key))
    _render(builder, folder, progress)
    _write_tables(sheet, key, folder)
    write_whole(
        folder / STUDY_FILE, study_json(vars(sheet))
    )  # last, since it marks the study as whole
    return sheet, key


def _check_same_study(folder: Path, sheet: BlindedStudy, key: Mapping[str, Any]) -> None:
    is_same = read_part(folder, KEY).get("trials") == key["trials"]
    if is_same and (folder / STUDY_FILE).exists():
        shown = attrgetter("design", "trials", "trials_per_rater")
        is_same = shown(load_study(folder)) == shown(sheet)
    if not is_same:
        raise OutputError(f"{folder}: holds another study; a study is never overwritten")


def _reword(folder: Path, wording: Mapping[str, Any]) -> tuple[BlindedStudy, dict[str, Any]]:
    """Take up the words that have changed in the study's file. The key keeps what they replace."""
    sheet, key = load_study(folder), read_part(folder, KEY)
    changed = {
        name: words
        for name, words in wording.items()
        if words not in (key.get("wording", {}).get(name), getattr(sheet, name))
    }
    if changed:
        earlier = {name: getattr(sheet, name) for name in changed}
        earlier["until"] = datetime.now(UTC).isoformat(timespec="seconds")
        key |= {"wording": wording, "earlier_wording": [*key.get("earlier_wording", []), earlier]}
        write_whole(folder / STUDY_FILE, study_json(vars(sheet := replace(sheet, **changed))))
        write_whole(folder / KEY, study_json(key))
    return sheet, key


def _render(builder: StudyBuilder, folder: Path, progress: Progress | None) -> None:
    batches: list[tuple[Mapping[str, Timeline], bool]] = [(each, False) for each in builder.stimuli]
    batches += [({name: timeline}, True) for name, timeline in builder.extras.items()]
    sizes = [max(each.n_frames for each in batch.values()) for batch, _ in batches]
    for (batch, small), part in zip(batches, in_parts(progress, sizes), strict=True):
        for name, timeline in batch.items():
            if not (file := folder / "key/plans" / f"{Path(name).stem}.json").exists():
                write_whole(file, portable_json(as_plan(timeline), file))
        versions = {folder / name: timeline for name, timeline in batch.items()}
        if not all(map(Path.exists, versions)):  # all together, so that they are encoded alike
            render_versions(versions, builder.cache, preview=small, progress=part)
    for name, write in builder.others.items():
        if not (folder / name).exists():
            write(folder / name)
    for inner in folder.glob("**"):
        clear_abandoned(inner)
    for path in folder.glob("*/*.mp4"):
        os.utime(path, (_FILE_TIME, _FILE_TIME))


def _write_tables(sheet: BlindedStudy, key: Mapping[str, Any], folder: Path) -> None:
    """The manifest has a list of items for each slot, until the counterbalancing repeats."""
    n_options = len(sheet.trials[0].options)
    n_references = max(len(trial.references) for trial in sheet.trials)
    header = ["slot", "position", "trial", *(f"video_{n + 1}" for n in range(n_options))]
    header += [f"reference_{n + 1}" for n in range(n_references)]

    def padded(videos: tuple[str, ...], count: int) -> list[str]:
        return [*videos, *[""] * (count - len(videos))]

    rows = (
        [slot, position, t.id, *padded(shown, n_options), *padded(t.references, n_references)]
        for slot in range(min(sheet.n_slots, 2000))
        for position, (t, shown) in enumerate(sheet.items(slot))
    )
    write_whole(folder / "manifest.csv", table_text(header, rows))
    versions = [each | {"transitions": " ".join(each["transitions"])} for each in key["versions"]]
    table = table_text(list(versions[0]), (list(v.values()) for v in versions))
    write_whole(folder / "key/key.csv", table)
