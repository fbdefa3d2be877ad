"""Giving stored functions their vectors."""

import time
from collections import defaultdict
from collections.abc import Collection

from clonegraph._analysis.embedding import embed_each
from clonegraph._analysis.embedding_models import Model
from clonegraph._analysis.embedding_text import function_text
from clonegraph._core.results import Progress
from clonegraph._store import vector_tables as tables
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph._store.stored_files import stored_files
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
    bundles = [bundle for bundle in view.bundles.values() if bundle.name in names]
    unseen = tables.functions(view.db, (b.id for b in bundles), model.identity, embedded=False)
    ordinals = defaultdict(list)
    for function in {function.lexical: function for function in unseen}.values():
        ordinals[function.analysis_id].append(function.ordinal)
    rows = view.chunks("analysis_id", ordinals, bundles)
    chunks = {row.fragment.lexical: stored_files(view).chunk(row) for row in rows}
    return {lexical: function_text(chunk) for lexical, chunk in chunks.items()}
