"""A copy of the store that is whole and consistent, made while people work."""

import shutil
from pathlib import Path

from sqlalchemy import delete, insert, select

from core.files import new_folder
from db.schema import metadata, tokens, videos
from db.store import Store

_ROWS = 10_000  # copied at a time


def back_up(store: Store, folder: Path) -> list[Path]:
    """Make `folder` a home of its own, in SQLite whatever the store is in. Logins are left out.

    Returns the files of videos that were missing from the store's media folder.
    """
    missing = []
    with new_folder(folder, "backup") as scratch, Store(scratch) as copy:
        with store.reading() as source, copy.writing() as target:
            tables = [table for table in metadata.sorted_tables if table is not tokens]
            for table in reversed(tables):
                target.execute(delete(table))
            for table in tables:
                rows = source.execute(select(table).execution_options(yield_per=_ROWS))
                for part in rows.mappings().partitions():
                    target.execute(insert(table), list(map(dict, part)))
            paths = [Path(path) for path in source.scalars(select(videos.c.path))]
        for path in paths:
            if path.is_absolute():
                continue  # a dataset's own file
            try:
                shutil.copyfile(store.media / path, copy.media / path)
            except FileNotFoundError:
                missing.append(store.media / path)
    return missing
