"""Stored functions that a model finds like code that is being checked. They never block."""

from collections.abc import Sequence

from clonegraph._analysis.embedding_models import Model, load_model
from clonegraph._analysis.embedding_text import function_text
from clonegraph._commands.check.verdict import Gate
from clonegraph._core.chunks import ChunkRef
from clonegraph._corpus.stored_layer import StoredLayer
from clonegraph._store.store import Snapshot, resource
from clonegraph._store.stored_vectors import StoredModel, best_model, describe_gap, vector_index
from clonegraph.errors import ClonegraphError, UnavailableError


def embedding_hints(
    view: Snapshot, layers: Sequence[StoredLayer], gate: Gate
) -> dict[ChunkRef, dict[ChunkRef, float]]:
    """For each checked function, the cosines of those like it.

    Whatever is missing gives a warning and no error, and nothing is downloaded.
    """
    bundles = [bundle for layer in layers for bundle in layer.bundles]
    try:
        stored = best_model(view, bundles, gate.policy.settings.model)
        index = vector_index(view, bundles, stored)
        if gap := describe_gap(view, bundles, stored):
            problem = "embedding hints are incomplete" if index.chunks else "no embedding hints"
            gate.notes.warnings.append(f"{problem}: {gap}")
        if not index.chunks:
            return {}
        model = resource(view.store, stored, lambda: _load(stored))
        return {
            candidate: {
                chunk: cosine
                for keys, cosine in index.close_to(model.vector(text), gate.criteria.cosine)
                for layer in layers
                for chunk in gate.corpus.visible(layer, layer.stored_chunks(keys))
            }
            for candidate in gate.subject.candidates
            if (text := function_text(candidate))
        }
    except ClonegraphError as error:
        gate.notes.warnings.append(f"no embedding hints: {error}")
        return {}


def _load(stored: StoredModel) -> Model:
    model = load_model(stored.name, download=False)
    if model.identity != stored.identity:
        raise UnavailableError(
            f"the model {stored.name} has changed since the bundles were embedded: run"
            " `clonegraph index --embed` with it again"
        )
    return model
