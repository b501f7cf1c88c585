"""Creating a study's folder of videos, tables and answer key."""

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
from core.common.files import check_new_folder, record_folder, remove_stale_temp_files, write_atomic
from core.common.parallel import Progress, split_progress
from core.common.tables import table_text
from core.edit.plan_file import portable_json
from core.edit.timeline import Timeline, whole_video
from core.media.probe import probe
from core.model.inference import open_model
from core.model.manifest import STARTER, read_manifest
from core.model.styles import find_style
from core.recommend.methods import Method, check_method_names
from core.render.video import render_versions
from core.study.blinded import (
    KEY,
    STUDY_FILE,
    BlindedStudy,
    load_study,
    read_study_file,
    study_json,
)
from core.study.builder import StudyBuilder
from core.study.design import CONDITIONS, load_design
from core.study.footage import as_plan, open_set, reference_material

# One modification time for all videos, so that their order does not reveal the conditions.
_FILE_TIME = 1_000_000_000


def create_study(
    file: Path,
    folder: Path,
    model: Path | None = None,
    progress: Progress | None = None,
    methods: Mapping[str, Method] | None = None,
) -> tuple[BlindedStudy, dict[str, Any]]:
    """Create a study's folder from its design file, and return the blinded study and its key.

    If the folder already holds this study, only the missing files are made and changed wording is
    applied. `methods` are the researcher's own conditions.
    """
    check_method_names(methods := methods or {}, CONDITIONS)
    design, cache, model = load_design(file, methods), Cache.default(), model or STARTER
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
    builder = StudyBuilder(design, open_model(model), cache, sets, styles, references, methods)
    # Each folder gets its own id, and so its own answers.
    study_id = read_study_file(folder, KEY).get("id", "") if resuming else secrets.token_hex(8)
    with at(str(file)):
        study, key = builder.build(study_id)
    if resuming:
        _check_same_study(folder, study, key)
    for subfolder in {Path("key/plans"), *(Path(video).parent for video in study.videos())}:
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
    record_folder("studies", folder)
    if (folder / STUDY_FILE).exists():  # raters may have started, so only remake missing videos
        _render(builder, folder, progress)
        return _update_wording(folder, design.wording)
    write_atomic(folder / KEY, study_json(key))
    _render(builder, folder, progress)
    _write_tables(study, key, folder)
    # This file is written last, since it marks the study as complete.
    write_atomic(folder / STUDY_FILE, study_json(vars(study)))
    return study, key


def identical_notes(key: Mapping[str, Any]) -> list[str]:
    """Return a message for each trial that was left out because its versions are the same."""
    return [
        f"{', '.join(filter(None, (each['set'], each['style'])))}: not shown, "
        f"since {' and '.join(each['conditions'])} came out identical"
        for each in key["identical"]
    ]


def _check_same_study(folder: Path, study: BlindedStudy, key: Mapping[str, Any]) -> None:
    is_same = read_study_file(folder, KEY).get("trials") == key["trials"]
    if is_same and (folder / STUDY_FILE).exists():
        shown = attrgetter("design", "trials", "trials_per_rater")
        is_same = shown(load_study(folder)) == shown(study)
    if not is_same:
        raise OutputError(f"{folder}: holds another study; a study is never overwritten")


def _update_wording(
    folder: Path, wording: Mapping[str, Any]
) -> tuple[BlindedStudy, dict[str, Any]]:
    """Apply wording that has changed in the design file, and keep the old wording in the key."""
    study, key = load_study(folder), read_study_file(folder, KEY)
    changed = {
        name: words
        for name, words in wording.items()
        if words not in (key.get("wording", {}).get(name), getattr(study, name))
    }
    if changed:
        earlier = {name: getattr(study, name) for name in changed}
        earlier["until"] = datetime.now(UTC).isoformat(timespec="seconds")
        key |= {"wording": wording, "earlier_wording": [*key.get("earlier_wording", []), earlier]}
        write_atomic(folder / STUDY_FILE, study_json(vars(study := replace(study, **changed))))
        write_atomic(folder / KEY, study_json(key))
    return study, key


def _render(builder: StudyBuilder, folder: Path, progress: Progress | None) -> None:
    """Write the plans and videos that the folder lacks."""
    batches: list[tuple[Mapping[str, Timeline], bool]] = [(each, False) for each in builder.stimuli]
    batches += [({name: timeline}, True) for name, timeline in builder.extras.items()]
    sizes = [max(each.n_frames for each in batch.values()) for batch, _ in batches]
    for (batch, small), part in zip(batches, split_progress(progress, sizes), strict=True):
        for name, timeline in batch.items():
            if not (file := folder / "key/plans" / f"{Path(name).stem}.json").exists():
                write_atomic(file, portable_json(as_plan(timeline), file))
        versions = {folder / name: timeline for name, timeline in batch.items()}
        if not all(map(Path.exists, versions)):  # all together, so that they are encoded alike
            render_versions(versions, builder.cache, preview=small, progress=part)
    for name, write in builder.others.items():
        if not (folder / name).exists():
            write(folder / name)
    for subfolder in folder.glob("**"):
        remove_stale_temp_files(subfolder)
    for path in folder.glob("*/*.mp4"):
        os.utime(path, (_FILE_TIME, _FILE_TIME))


def _write_tables(study: BlindedStudy, key: Mapping[str, Any], folder: Path) -> None:
    """Write the key and the manifest as CSV.

    The manifest lists each slot's items, until the counterbalancing repeats.
    """
    n_options = len(study.trials[0].options)
    n_references = max(len(trial.references) for trial in study.trials)
    header = ["slot", "position", "trial", *(f"video_{n + 1}" for n in range(n_options))]
    header += [f"reference_{n + 1}" for n in range(n_references)]

    def padded(videos: tuple[str, ...], count: int) -> list[str]:
        return [*videos, *[""] * (count - len(videos))]

    rows = (
        [slot, position, t.id, *padded(shown, n_options), *padded(t.references, n_references)]
        for slot in range(min(study.n_slots, 2000))
        for position, (t, shown) in enumerate(study.items(slot))
    )
    write_atomic(folder / "manifest.csv", table_text(header, rows))
    versions = [each | {"transitions": " ".join(each["transitions"])} for each in key["versions"]]
    table = table_text(list(versions[0]), (list(v.values()) for v in versions))
    write_atomic(folder / "key/key.csv", table)
