"""Level `embedding` of a lookup."""

from dataclasses import dataclass

from clonegraph._analysis.embedding_text import MIN_CHARACTERS
from clonegraph._core.results import Chunk, Scope
from clonegraph._core.tokens import family
from clonegraph._match.vectors import DEFAULT_COSINE
from clonegraph._store.store import Snapshot
from clonegraph._store.stored_vectors import complete_model, describe_gap, searchable


@dataclass(frozen=True, slots=True)
class Neighbours:
    scored: list[tuple[int, int, float]]  # analysis, ordinal and cosine
    warnings: tuple[str, ...]


def neighbours(
    view: Snapshot, chunk: Chunk, scope: Scope, typed: str | None, threshold: float | None
) -> Neighbours:
    """The functions like a chunk. Its own bundle must be embedded; others get a warning."""
    home = view.bundle(chunk.bundle)
    model = complete_model(view, [home], typed)
    bundles = [home] if scope == "bundle" else list(view.bundles.values())
    found = searchable(view, bundles, model)
    if family(chunk.kind) != "function" or chunk.hashes.lexical not in found.vectors:
        reason = f"only functions of at least {MIN_CHARACTERS} characters have vectors"
        return Neighbours([], (f"{chunk.qualified_name} was compared up to level near: {reason}",))
    vector = found.vectors.packed(chunk.hashes.lexical)
    gap = describe_gap(view, bundles, model)
    return Neighbours(
        found.close_to(vector, DEFAULT_COSINE if threshold is None else threshold),
        () if gap is None else (f"some code was compared only up to level near: {gap}",),
    )
