"""Stored vectors as a source of candidates."""

from collections.abc import Sequence
from dataclasses import replace

from clonegraph._analysis.embedding_text import MIN_CHARACTERS
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import ChunkRef
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._match.criteria import Criteria
from clonegraph._store.store import Snapshot
from clonegraph._store.stored_vectors import complete_model, describe_gap, vector_index


def embedding_candidates(
    view: Snapshot,
    bundles: Sequence[StoredBundle],
    chunk: ChunkRef,
    criteria: Criteria,
    model_name: str | None,
) -> tuple[Criteria, list[ChunkRef], tuple[str, ...]]:
    """The criteria with the vectors, the functions like a chunk, and any warning.

    The chunk's own bundle must be embedded. Others that are not get a warning.
    """
    model = complete_model(view, [view.bundle(chunk.file.bundle)], model_name)
    index = vector_index(view, bundles, model)
    if not chunk.is_function or chunk.fragment.lexical not in index.vectors:
        reason = f"only functions of at least {MIN_CHARACTERS} characters have vectors"
        return criteria, [], (f"{chunk.qualified_name} was compared up to level near: {reason}",)
    close = index.close_to(index.vectors.packed(chunk.fragment.lexical), criteria.cosine)
    chunks = stored_layer(view, bundles).stored_chunks(key for keys, _ in close for key in keys)
    gap = describe_gap(view, bundles, model)
    warnings = (f"some code was compared only up to level near: {gap}",) if gap else ()
    return replace(criteria, vectors=index.vectors), list(chunks), warnings
