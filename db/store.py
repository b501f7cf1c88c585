"""Opening and upgrading the database, and its read and write transactions."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, create_engine, event, inspect, make_url, text, update
from sqlalchemy.exc import ArgumentError, DBAPIError

from core.common.errors import StoreError
from core.common.files import as_output_error, home
from db.media_folder import prepare_media
from db.schema import settings

FILE = "store.sqlite3"
MIGRATIONS = Path(__file__).parent / "migrations"
_WAIT_S = 60  # for another process to finish writing


def revisions() -> list[str]:
    """Return the migrations' revisions, oldest first. Each file name starts with its revision."""
    return sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


class Store:
    """The database and its media folder. It is thread-safe, and commits are durable."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        """Create or upgrade the database if need be. Raises StoreError if it cannot be used."""
        self.folder = folder.absolute()
        self.media = self.folder / "media"
        self._write_lock = threading.Lock()  # fairer than SQLite's busy timeout, which polls
        with as_output_error(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        try:
            address = make_url(url or URL.create("sqlite", database=str(self.folder / FILE)))
            self._engine = create_engine(address, pool_size=20, max_overflow=40)
        except (ArgumentError, ValueError) as error:
            raise StoreError("VTRANS4STYLE_DATABASE is not a database URL") from error
        except ImportError as error:
            raise StoreError(f"this database needs its driver: install {error.name}") from error
        self._is_sqlite = address.get_backend_name() == "sqlite"
        self.name = str(address.database if self._is_sqlite else address)  # with no password
        if self._is_sqlite:
            event.listen(self._engine, "connect", _set_up_sqlite)
            if not url and not (file := self.folder / FILE).exists():
                file.touch(0o600)
        try:
            self._upgrade()
            prepare_media(self.media)
        except BaseException:
            self.close()
            raise

    @classmethod
    def default(cls) -> Self:
        """Open the store in the home folder, using VTRANS4STYLE_DATABASE if it is set."""
        return cls(home(), os.environ.get("VTRANS4STYLE_DATABASE"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Yield a connection to a consistent snapshot, which blocks no writer."""
        with self._connection() as db:
            if self._is_sqlite:
                db.exec_driver_sql("BEGIN")
            else:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Yield a connection in a transaction that commits if the block succeeds.

        Writers are serialised on every database, so what one reads stays true until it commits.
        """
        with self.trying() as db:
            yield db
            db.commit()

    @contextmanager
    def trying(self) -> Iterator[Connection]:
        """Yield a write transaction that is rolled back unless committed, for dry runs."""
        with self._write_lock, self._connection() as db:
            if self._is_sqlite:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            db.execute(update(settings).values(revision=settings.c.revision + 1))
            yield db

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(f"{self.name}: {cause}") from error

    def _upgrade(self) -> None:
        with self.reading() as db:
            tables, found = inspect(db).get_table_names(), None
            if "alembic_version" in tables:
                found = db.scalar(text("SELECT version_num FROM alembic_version"))
        if found == revisions()[-1]:
            return
        if found and found not in revisions():
            raise StoreError(
                f"{self.name}: was written by a newer release (revision {found}); "
                "upgrade vtrans4style to use it"
            )
        if tables and not found:
            raise StoreError(f"{self.name}: holds another program's tables; use an empty database")
        with self._connection() as db:
            if self._is_sqlite:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")
                db.exec_driver_sql("BEGIN IMMEDIATE")
            migrate(db, "head")
            db.commit()


def migrate(db: Connection, revision: str) -> None:
    """Upgrade the database to a revision, in the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN would leave out reads and DDL
    for pragma in (f"busy_timeout = {1000 * _WAIT_S}", "foreign_keys = ON", "synchronous = FULL"):
        connection.execute(f"PRAGMA {pragma}")
