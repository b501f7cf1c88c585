"""Consistent backups of everything that cannot be regenerated, taken while the app runs."""

import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import get_args

from sqlalchemy import delete, insert, select, update

from core.common.destinations import CHECKSUMS_FOLDER
from core.common.files import PARTIAL, Group, new_folder, recorded_folders
from db.schema import metadata, models, tokens, videos
from db.store import Store

_BATCH_ROWS = 10_000  # copied at a time
_IN_HOME = "styles", "gestures", CHECKSUMS_FOLDER, *get_args(Group)


def back_up(store: Store, folder: Path) -> list[str]:
    """Back up the store and the home folder into `folder`, which can then be used as a home.

    The copy is SQLite, whatever database the store uses. Login tokens are left out, and so are a
    dataset's own files, which the store refers to by absolute path.

    Returns a warning for each video or folder that should be included but was not found.
    """
    home = store.folder.resolve()
    with new_folder(folder, "backup") as scratch, Store(scratch) as copy:
        _copy_tables(store, copy)
        with copy.reading() as db:
            named = {Path(v.path): v.name for v in db.execute(select(*videos.c["path", "name"]))}
            trained = {path: home / path for path in db.scalars(select(models.c.folder))}
        media = {store.media / p: name for p, name in named.items() if not p.is_absolute()}
        for file in filter(Path.exists, media):
            shutil.copyfile(file, copy.media / file.name)
        for name in _IN_HOME:
            if (home / name).is_dir():
                _copy_folder(home / name, scratch / name)
        groups = {group: recorded_folders(group, home) for group in get_args(Group)}
        groups["models"] += trained.values()
        new_paths = {
            g: _copy_folders(folders, home / g, scratch / g) for g, folders in groups.items()
        }
        with copy.writing() as db:
            for path, model in trained.items():
                if place := new_paths["models"].get(model):
                    moved = place.relative_to(scratch).as_posix()
                    db.execute(update(models).filter_by(folder=path).values(folder=moved))
    missing = dict.fromkeys(f for folders in groups.values() for f in folders if not f.exists())
    return [
        *(
            f"{n}: its copy is missing; `data add` it again"
            for p, n in media.items()
            if not p.exists()
        ),
        *(f"{folder}: is no longer there, so it is not in the backup" for folder in missing),
    ]


def _copy_tables(store: Store, copy: Store) -> None:
    tables = [table for table in metadata.sorted_tables if table is not tokens]
    with store.reading() as source, copy.writing() as target:
        for table in reversed(tables):
            target.execute(delete(table))
        for table in tables:
            rows = source.execute(select(table).execution_options(yield_per=_BATCH_ROWS))
            for part in rows.mappings().partitions():
                target.execute(insert(table), list(map(dict, part)))


def _copy_folders(folders: Iterable[Path], copied: Path, target: Path) -> dict[Path, Path]:
    """Copy folders into `target`, and return the new path of each.

    Those under `copied` are already there, and are not copied again.
    """
    new_paths = {}
    for folder in filter(Path.is_dir, dict.fromkeys(folders)):
        if folder.is_relative_to(copied):
            new_paths[folder] = target / folder.relative_to(copied)
            continue
        names = (folder.name + (f"-{n}" if n > 1 else "") for n in count(1))
        new_paths[folder] = next(target / name for name in names if not (target / name).exists())
        _copy_folder(folder, new_paths[folder])
    return new_paths


def _copy_folder(source: Path, target: Path) -> None:
    """Copy a folder without its temporary files, which may include the backup in progress."""
    ignore = shutil.ignore_patterns(f".*{PARTIAL}")
    shutil.copytree(source, target, ignore=ignore, ignore_dangling_symlinks=True)
