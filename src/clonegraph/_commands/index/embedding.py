"""The `embed` option of indexing."""

from collections.abc import Sequence
from dataclasses import replace

from clonegraph._analysis.embedding_models import Model, load_model
from clonegraph._commands.index.indexing import IndexedBundle, IndexReport
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._store.store import Store


def model_if(embed: bool, settings: Settings) -> Model | None:
    """Call it before the store is changed, since the model may be unavailable."""
    return load_model(settings.model) if embed else None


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
