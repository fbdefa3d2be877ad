"""Copying a store to one file, and making a store of that file again."""

import os
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from clonegraph._commands.upkeep import catalog_problems, rebuild, require_store
from clonegraph._core.results import Progress, Result
from clonegraph._core.settings import Settings
from clonegraph._sources.listing import printable_path
from clonegraph._store import copies
from clonegraph._store.catalog import Catalog
from clonegraph._store.connection import DamagedCatalogError, open_for_reading, store_errors
from clonegraph._store.store import Store, snapshot
from clonegraph._store.writer_lock import writer_lock
from clonegraph.errors import InputError, StoreError


@dataclass(frozen=True, slots=True, kw_only=True)
class Backup(Result):
    file: str
    bundles: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def backup(store: Store, file: str | os.PathLike[str]) -> Backup:
    """Write the store's latest complete state to one file. Readers and writers may carry on.

    An earlier backup there is replaced only by a whole and undamaged one.
    """
    target, shown = Path(os.path.realpath(file)), printable_path(os.fspath(file))
    require_store(store)
    if target.is_relative_to(os.path.realpath(store.directory)):
        raise InputError(f"{shown} is inside the store: a backup belongs elsewhere")
    if target.exists() and not copies.is_catalog(target):
        raise InputError(f"{shown} exists and is not a backup: give another name")
    with snapshot(store) as view:
        if problems := catalog_problems(view):
            raise StoreError(f"nothing was backed up, since {problems[0]}")
        copies.write_copy(view.db, target)
        return Backup(file=shown, bundles=tuple(b.name for b in view.bundles.values()))


def restore(
    store: Store,
    file: str | os.PathLike[str],
    *,
    force: bool = False,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Backup:
    """Make the store what a backup holds. Only `force` replaces an undamaged one with bundles.

    The graph is written afresh beside the store, which stays as it is until that is done.
    """
    source, shown = Path(file), printable_path(os.fspath(file))
    if not copies.is_catalog(source):
        raise InputError(f"{shown} is not a backup: give a file that `clonegraph backup` wrote")
    directory = store.directory
    with store_errors(directory), writer_lock(directory, progress):
        if not force and _has_sound_bundles(directory):
            raise InputError(f"the store {directory} is not damaged: --force replaces its bundles")
        staging = copies.staging_folder(directory)
        try:
            with Store(staging) as staged:
                if problem := _stage(source, staged):
                    raise InputError(f"the backup {shown} is damaged: {problem}")
                rebuilt = rebuild(staged, settings=settings, progress=progress)
            copies.move_in(staging, directory)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return Backup(file=shown, bundles=rebuilt.bundles, warnings=rebuilt.warnings)


def _stage(source: Path, staged: Store) -> str | None:
    """Copy a backup into a new store, and say what is wrong with it, if anything."""
    try:
        with store_errors(staged.directory):
            copies.stage(source, staged.directory)
            with closing(open_for_reading(staged.directory)) as db:
                return next(iter(catalog_problems(Catalog(db))), None)
    except DamagedCatalogError as error:
        return error.cause


def _has_sound_bundles(directory: Path) -> bool:
    try:
        with store_errors(directory), closing(open_for_reading(directory)) as db:
            catalog = Catalog(db)
            return catalog.has_bundles() and not catalog_problems(catalog)
    except DamagedCatalogError:
        return False
