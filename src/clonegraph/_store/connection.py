"""Opening the catalog, and naming what goes wrong with a store."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph._store import generations
from clonegraph._store.schema import schema_script
from clonegraph.errors import StoreError

# SQLite's `user_version`. Raise it, with a migration, whenever an older release could misread.
FORMAT = 2
_BUSY_SECONDS = 60
_SMALLEST_DATABASE = 512


class DamagedCatalogError(StoreError):
    def __init__(self, directory: Path, cause: object) -> None:
        self.cause = str(cause)
        super().__init__(
            f"the catalog of the store {directory} is damaged ({cause}): run `clonegraph restore"
            " BACKUP`, or delete the store and index again"
        )


def has_catalog(directory: Path) -> bool:
    """A catalog is made whole, and before any graph. So an empty or lost one is damage."""
    file = directory / CATALOG_NAME
    if not file.exists():
        # The first writer may have made both since the line above.
        if generations.numbers(directory) and not file.exists():
            raise DamagedCatalogError(directory, f"{CATALOG_NAME} is missing")
        return False
    if (size := file.stat().st_size) < _SMALLEST_DATABASE:  # SQLite would take it for a new one
        raise DamagedCatalogError(directory, f"{CATALOG_NAME} has {size} bytes")
    return True


def open_for_reading(directory: Path) -> sqlite3.Connection:
    """The catalog inside a read transaction. A store that was never written reads as empty."""
    file = directory / CATALOG_NAME
    if directory.exists() and not directory.is_dir():
        raise StoreError(f"the store {directory} is not a folder: pass another with --store")
    if has_catalog(directory):
        # Readers of a write-ahead log share a file beside it, which a read-only folder cannot hold.
        immutable = not os.access(directory, os.W_OK) and not Path(f"{file}-wal").exists()
        db = _connect(file.as_uri() + ("?immutable=1" if immutable else "?mode=rw"))
        try:
            db.execute("PRAGMA query_only = ON")
            db.execute("BEGIN")
            _check_format(db, directory)
        except BaseException:
            db.close()
            raise
        return db
    db = _connect("file::memory:")
    db.executescript(schema_script())
    return db


def is_outdated(db: sqlite3.Connection) -> bool:
    return bool(0 < db.execute("PRAGMA user_version").fetchone()[0] < FORMAT)


def open_for_writing(directory: Path) -> sqlite3.Connection:
    """The catalog, made if it is new, inside a write transaction. The caller holds the lock."""
    file = directory / CATALOG_NAME
    if not has_catalog(directory):
        _create(file)
    db = _connect(file.as_uri() + "?mode=rw")
    try:
        _check_format(db, directory)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA cache_size = -32000")
        db.execute("BEGIN IMMEDIATE")
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def store_errors(directory: Path) -> Iterator[None]:
    """Turn a failure of the disk or of SQLite into a message that names the store."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        # Python's own error for a text that is not UTF-8 has no name.
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "not decode" in str(error):
            raise DamagedCatalogError(directory, error) from error
        if name.startswith(("SQLITE_ERROR", "SQLITE_CONSTRAINT")) or not name:
            raise  # a bug in clonegraph
        raise _unusable(directory, error) from error
    except BrokenPipeError:
        raise  # whoever read our output has gone, which is no fault of the store
    except OSError as error:
        raise _unusable(directory, error) from error


def _unusable(directory: Path, error: Exception) -> StoreError:
    return StoreError(
        f"cannot use the store {directory}: {error}. It keeps its last complete state;"
        " check the disk's free space and the folder's permissions"
    )


def _create(file: Path) -> None:
    """Build an empty catalog aside and move it in, so that no reader sees it half made."""
    unfinished = file.with_suffix(".new")
    for leftover in file.parent.glob(f"{unfinished.name}*"):
        leftover.unlink()
    with closing(_connect(unfinished.as_uri())) as db:
        db.execute("PRAGMA auto_vacuum = FULL")
        db.executescript(f"BEGIN; {schema_script()}; PRAGMA user_version = {FORMAT}; COMMIT")
        db.execute("PRAGMA journal_mode = WAL")
    unfinished.replace(file)


def _connect(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_BUSY_SECONDS)


def _check_format(db: sqlite3.Connection, directory: Path) -> None:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise StoreError(
            f"the store {directory} has format {found}, newer than this release's {FORMAT}:"
            " upgrade clonegraph, or pass another --store"
        )
    if found <= 0:
        raise DamagedCatalogError(directory, f"{CATALOG_NAME} is not a catalog of clonegraph")
