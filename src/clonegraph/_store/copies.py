"""Copies of the catalog. One is a whole backup, since the graph derives from it."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from clonegraph._core.store_layout import CATALOG_NAME, GENERATIONS_NAME
from clonegraph._store import generations
from clonegraph.errors import InputError

_STAGING_NAME = "restoring"
_OUR_TABLES = "SELECT count(*) = 2 FROM sqlite_master WHERE name IN ('bundles', 'sources')"


def is_catalog(file: Path) -> bool:
    """Whether a file is, or was before some damage, a catalog."""
    if not (file.is_file() and os.access(file, os.R_OK)):
        return False
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as db:
            return bool(db.execute(_OUR_TABLES).fetchone()[0])
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname.startswith("SQLITE_CORRUPT")


def write_copy(db: sqlite3.Connection, target: Path) -> None:
    """What a connection's open transaction sees, in place of `target` once it is whole."""
    try:
        with tempfile.TemporaryDirectory(prefix=".clonegraph-", dir=target.parent) as folder:
            draft = Path(folder, CATALOG_NAME)
            with closing(sqlite3.connect(draft)) as copy:
                db.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # one file, with none beside it
            generations.sync(draft)
            draft.replace(target)
    except (OSError, sqlite3.OperationalError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"cannot write {target}: {cause}") from error


def staging_folder(directory: Path) -> Path:
    """An empty folder in the store, for the holder of its writer's lock."""
    staging = directory / _STAGING_NAME
    shutil.rmtree(staging, ignore_errors=True)  # what a killed restore left
    staging.mkdir()
    return staging


def stage(backup: Path, staging: Path) -> None:
    """Make a store of a backup, with no graph. Its generations follow those of the real store."""
    shutil.copyfile(backup, staging / CATALOG_NAME)
    newest = max(generations.numbers(staging.parent), default=0)
    with closing(sqlite3.connect(staging / CATALOG_NAME, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("INSERT OR REPLACE INTO meta VALUES ('generation', ?)", (str(newest),))
        db.execute("DELETE FROM meta WHERE key = 'manifest'")


def move_in(staging: Path, directory: Path) -> None:
    """As in any write, the catalog is the last step. A reader of the old one finishes with it."""
    number = max(generations.numbers(staging))
    (directory / GENERATIONS_NAME).mkdir(exist_ok=True)
    graph = generations.generation_path(directory, number)
    generations.generation_path(staging, number).rename(graph)
    generations.sync(graph.parent)
    for suffix in ("-wal", "-shm"):  # SQLite would apply the old catalog's log to the new one
        (directory / f"{CATALOG_NAME}{suffix}").unlink(missing_ok=True)
    (staging / CATALOG_NAME).replace(directory / CATALOG_NAME)
    generations.sync(directory)
    generations.delete_unused(directory, number)
