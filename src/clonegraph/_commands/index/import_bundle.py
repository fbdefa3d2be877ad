"""`import`: a bundle made by codebase-mapper."""

import os

from clonegraph._commands.index.embedding import model_if, with_vectors
from clonegraph._commands.index.indexing import BundleSource, IndexReport, index_listings
from clonegraph._core.bundles import BundleIdentity, Commit
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._sources.codebase_mapper import read_bundle
from clonegraph._sources.listing import printable_path
from clonegraph._store.store import Store


def import_bundle(
    store: Store,
    directory: str | os.PathLike[str],
    *,
    name: str | None = None,
    embed: bool = False,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> IndexReport:
    """Store the files of a codebase-mapper bundle as `index` would: all of them, or none.

    `name` defaults to the folder's.
    """
    settings = settings or Settings()
    listing, sha = read_bundle(os.fspath(directory), settings, progress)
    model = model_if(embed, settings)
    default = printable_path(os.path.basename(os.path.abspath(directory)))
    origin = printable_path(os.path.realpath(directory))
    identity = BundleIdentity(
        repository=default if name is None else name,
        origin=origin,
        commit=None if sha is None else Commit(sha, date=None),
    )
    source = BundleSource(identity, listing, name_defaulted=name is None)
    report = index_listings(store, [source], settings, progress=progress)
    return with_vectors(store, report, model, settings, progress)
