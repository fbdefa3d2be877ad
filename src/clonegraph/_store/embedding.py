"""Giving stored functions their vectors."""

import time
from collections.abc import Collection
from functools import lru_cache, partial

from clonegraph._analysis.embedding import embed_each
from clonegraph._analysis.embedding_models import Model
from clonegraph._analysis.embedding_text import function_text
from clonegraph._core.results import Progress
from clonegraph._store import vector_tables as tables
from clonegraph._store.near_index import load_sketch
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph._store.writer import writing

# The most work that a killed run loses. The store is locked only while it is saved.
_SAVE_SECONDS = 5


def embed_bundles(
    store: Store, names: Collection[str], model: Model, progress: Progress | None, jobs: int | None
) -> int:
    """Embed what these bundles hold that the model has not seen. Returns how many that was."""
    with snapshot(store) as view:
        unseen = _unseen_texts(view, names, model)
        known = tables.models(view.db).get(model.name) == model.identity
    texts = {lexical: text for lexical, text in unseen.items() if text is not None}
    pending: dict[str, bytes | None] = dict.fromkeys(unseen.keys() - texts.keys())

    def save() -> None:
        with writing(store, progress) as writer:
            tables.save(writer.db, model.name, model.identity, pending)
        pending.clear()

    saved_at = time.monotonic()
    try:
        for lexical, vector in embed_each(model, texts, progress, jobs):
            pending[lexical] = vector
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                save()
                saved_at = time.monotonic()
    finally:
        if pending or not known:
            save()
    return len(texts)


def _unseen_texts(view: Snapshot, names: Collection[str], model: Model) -> dict[str, str | None]:
    ids = [bundle.id for bundle in view.bundles.values() if bundle.name in names]
    sketch = lru_cache(1)(partial(load_sketch, view))
    texts: dict[str, str | None] = {}
    for analysis_id, ordinal, lexical, _ in tables.functions(
        view.db, ids, model.identity, embedded=False
    ):
        if lexical not in texts:
            texts[lexical] = function_text(sketch(analysis_id), view.fragment(analysis_id, ordinal))
    return texts
