"""Stored functions that a model finds like code that is being checked. They never block."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from clonegraph._analysis.embedding_models import Model, load_model
from clonegraph._analysis.embedding_text import function_text
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.tokens import FileTokens
from clonegraph._match.vectors import DEFAULT_COSINE
from clonegraph._store.store import Snapshot, resource
from clonegraph._store.stored_vectors import StoredModel, best_model, describe_gap, searchable
from clonegraph.errors import ClonegraphError, UnavailableError
from clonegraph.model import Fragment


@dataclass(frozen=True, slots=True)
class Hints:
    # For each fragment, the analysis, ordinal and cosine of each function like it, closest first.
    matches: list[list[tuple[int, int, float]]]
    note: str | None  # what could not be compared, and the remedy


def embedding_hints(
    view: Snapshot,
    bundles: Collection[StoredBundle],
    functions: Sequence[tuple[FileTokens, Fragment]],
    model: str | None = None,
    threshold: float | None = None,
) -> Hints:
    """Whatever is missing gives a note and no error, and nothing is downloaded."""
    least = DEFAULT_COSINE if threshold is None else threshold
    try:
        stored = best_model(view, bundles, model)
        found = searchable(view, bundles, stored)
        gap = describe_gap(view, bundles, stored)
        if not found.places:
            return Hints([[] for _ in functions], gap and f"no embedding hints: {gap}")
        loaded = resource(view.store, stored, lambda: _load(stored))
        texts = [function_text(sketch, fragment) for sketch, fragment in functions]
        matches = [found.close_to(loaded.vector(text), least) if text else [] for text in texts]
    except ClonegraphError as error:
        return Hints([[] for _ in functions], f"no embedding hints: {error}")
    return Hints(matches, gap and f"embedding hints are incomplete: {gap}")


def _load(stored: StoredModel) -> Model:
    model = load_model(stored.name, download=False)
    if model.identity != stored.identity:
        raise UnavailableError(
            f"the model {stored.name} has changed since the bundles were embedded: run"
            " `clonegraph index --embed` with it again"
        )
    return model
