"""Bringing a store of an older format up to date, for whichever command opens it first."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from clonegraph._analysis.workers import Workers
from clonegraph._core.plugins import graph_contributors
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph._store.catalog import Catalog
from clonegraph._store.connection import FORMAT, is_outdated, open_for_reading, store_errors
from clonegraph._store.rehash import missing_languages, rehash
from clonegraph._store.store import Store, resource
from clonegraph._store.writer import transaction
from clonegraph._store.writer_lock import writer_lock

# Any call may be the one that upgrades, so its warnings belong to no result.
_log = logging.getLogger("clonegraph")


def upgrade(directory: Path, progress: Progress | None) -> None:
    """Upgrade in one transaction. The caller holds the writer's lock."""
    settings = Settings()
    with transaction(directory, progress) as writer:
        warnings = [
            f"no installed plugin provides the language {language}: install it again and run"
            " `clonegraph rebuild` to get its chunks back"
            for language in missing_languages(writer)
        ]
        warnings += [
            f"the plugin {name!r} is not installed: install it again and run `clonegraph rebuild`"
            " to get its triples back"
            for name in sorted(set(writer.meta("contributors", ())) - set(graph_contributors()))
        ]
        with Workers(settings.jobs, settings.max_parse_seconds) as workers:
            warnings += rehash(writer, workers, progress).warnings
        writer.db.execute(f"PRAGMA user_version = {FORMAT}")
    for warning in warnings:
        _log.warning(warning)


def upgrade_if_outdated(directory: Path, progress: Progress | None) -> None:
    """The caller holds the writer's lock."""
    with closing(open_for_reading(directory)) as db:
        outdated = is_outdated(db)
    if outdated:
        _log.warning(
            "upgrading the store %s to format %d, which takes about as long as indexing it did",
            *(directory, FORMAT),
        )
        upgrade(directory, progress)


def upgraded(store: Store) -> Store:
    """For a reader: the store once it is upgraded or, if it is read-only, an upgraded copy."""
    directory = store.directory
    with store_errors(directory):
        if all(os.access(path, os.W_OK) for path in (directory, directory / CATALOG_NAME)):
            with writer_lock(directory, None):
                upgrade_if_outdated(directory, None)
            return store
        with closing(open_for_reading(directory)) as db:
            key = "upgraded copy", Catalog(db).meta("state")
            return resource(store, key, lambda: _TemporaryCopy(directory, db))


class _TemporaryCopy(Store):
    """Only the catalog is copied, since the upgrade writes the graph afresh."""

    def __init__(self, original: Path, db: sqlite3.Connection) -> None:
        _log.warning(
            "the store %s is read-only and has an older format, so a temporary copy is upgraded"
            " for each run: open it once with write access to save that time",
            original,
        )
        self._folder = TemporaryDirectory(prefix="clonegraph-store-")
        super().__init__(self._folder.name)
        with store_errors(self.directory):
            with closing(sqlite3.connect(self.directory / CATALOG_NAME)) as copy:
                db.backup(copy)
            upgrade(self.directory, None)

    def close(self) -> None:
        super().close()
        self._folder.cleanup()
