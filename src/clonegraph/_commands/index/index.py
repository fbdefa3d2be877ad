"""`index`: a folder's working tree, or revisions of a git repository."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from clonegraph._analysis.workers import Executor, Workers
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._store.store import Store

if TYPE_CHECKING:
    from clonegraph._commands.index.indexing import IndexReport


def index(
    store: Store,
    path_or_url: str | os.PathLike[str],
    *,
    name: str | None = None,
    revisions: Sequence[str] = (),
    scheduler: str | None = None,
    embed: bool = False,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> IndexReport:
    """Store a folder as the bundle `name`, or each git revision as `name@revision`.

    A URL or a bare repository has no working tree, so with no revision it gives its `HEAD` as
    `name`. Only file versions that are new to the store are analysed: here, or on the Dask
    cluster whose scheduler has the address `scheduler`. With `embed`, functions then get their
    vectors from `settings.model`.
    """
    settings = settings or Settings()
    revisions = [revisions] if isinstance(revisions, str) else revisions
    with executor_for(settings, scheduler) as executor:
        # A short run is mostly imports, so these wait until the first worker has begun its own.
        from clonegraph._commands.index.embedding import model_if, with_vectors
        from clonegraph._commands.index.indexing import index_listings
        from clonegraph._commands.index.origins import bundle_sources

        model = model_if(embed, settings)
        with bundle_sources(os.fspath(path_or_url), name, revisions, settings) as sources:
            report = index_listings(store, sources, settings, progress=progress, executor=executor)
    return with_vectors(store, report, model, settings, progress)


def executor_for(settings: Settings, scheduler: str | None) -> AbstractContextManager[Executor]:
    if scheduler is None:
        chunker().languages()  # before the fork, as this process needs them too
        return Workers(settings.jobs, settings.max_parse_seconds).started(is_needed=False)
    from clonegraph._analysis.dask_cluster import cluster

    return cluster(scheduler, settings.max_parse_seconds)
