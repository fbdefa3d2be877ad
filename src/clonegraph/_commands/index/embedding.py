"""The `embed` option of indexing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from clonegraph._commands.index.indexing import IndexedBundle, IndexReport
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._store.store import Store

if TYPE_CHECKING:
    from clonegraph._analysis.embedding_models import Model


def model_if(embed: bool, settings: Settings) -> Model | None:
    """Call it before the store is changed, since the model may be unavailable."""
    if not embed:
        return None
    from clonegraph._analysis.embedding_models import load_model

    return load_model(settings.model)


def with_vectors(
    store: Store,
    report: IndexReport,
    model: Model | None,
    settings: Settings,
    progress: Progress | None,
) -> IndexReport:
    return replace(report, embedded=embed_stored(store, report.bundles, model, settings, progress))


def embed_stored(
    store: Store,
    bundles: Sequence[IndexedBundle],
    model: Model | None,
    settings: Settings,
    progress: Progress | None,
) -> int | None:
    if model is None:
        return None
    from clonegraph._store.embedding import embed_bundles

    names = {bundle.bundle for bundle in bundles}
    return embed_bundles(store, names, model, progress, settings.jobs) if names else 0
