"""The levels of a lookup that no hash answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from clonegraph._commands.find import Hit
from clonegraph._core.results import Chunk, Difference, Level, Scope
from clonegraph._corpus.stored_layer import LocalSource
from clonegraph._match.differences import differences
from clonegraph._match.scorer import DEFAULT_THRESHOLD
from clonegraph._match.signature_table import similar
from clonegraph._store.near_index import load_sketch
from clonegraph._store.store import Snapshot


def similar_hits(
    source: LocalSource, chunk: Chunk, bundle: str | None, level: Level, threshold: float | None
) -> Iterator[Hit]:
    """Near matches, in one bundle or all. They may include the chunk and its hash matches."""
    view, stored = source.view, source.stored(chunk)
    if not stored.file.is_code:
        return
    within = None if bundle is None else _analyses_of(view, bundle)
    sketch = load_sketch(view, stored.file.analysis_id)
    least = DEFAULT_THRESHOLD if threshold is None or level != "near" else threshold
    found = similar(view, sketch, stored.fragment, least, within)
    yield from placed(view, ((s.analysis_id, s.ordinal, s.score) for s in found), "near", bundle)


def with_embedding_hits(
    stricter: list[Hit],
    view: Snapshot,
    chunk: Chunk,
    scope: Scope,
    model: str | None,
    threshold: float | None,
) -> tuple[list[Hit], tuple[str, ...]]:
    """The hits of the stricter levels and those that only a model finds, with any warnings."""
    from clonegraph._corpus.embedding import neighbours

    found = neighbours(view, chunk, scope, model, threshold)
    known = {(hit.chunk.bundle, hit.chunk.chunk_idx) for hit in stricter}
    hits = placed(view, found.scored, "embedding", chunk.bundle if scope == "bundle" else None)
    new = [hit for hit in hits if (hit.chunk.bundle, hit.chunk.chunk_idx) not in known]
    return stricter + new, found.warnings


def placed(
    view: Snapshot, scored: Iterable[tuple[int, int, float]], level: Level, bundle: str | None
) -> Iterator[Hit]:
    """Each place, in one bundle or all, of fragments given by analysis, ordinal and score."""
    scores: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for analysis_id, ordinal, score in scored:
        scores[analysis_id][ordinal] = score
    files = {(view.bundles[f.bundle_id].name, f.path): f for f in view.files_with_analyses(scores)}
    ordinals = {file.digest: list(scores[file.analysis_id]) for file in files.values()}
    for chunk in view.chunks_of_versions(ordinals, None if bundle is None else view.bundle(bundle)):
        file = files[chunk.bundle, chunk.path]
        assert chunk.chunk_idx is not None
        yield Hit(chunk, level, scores[file.analysis_id][chunk.chunk_idx - file.first_idx])


def differences_from(
    source: LocalSource, chunk: Chunk, others: Sequence[Chunk]
) -> dict[Chunk, tuple[Difference, ...]]:
    sketch = cache(partial(load_sketch, source.view))
    a = source.stored(chunk)
    found = {}
    for other in others:
        b = source.stored(other)
        found[other] = differences(
            sketch(a.file.analysis_id), a.fragment, sketch(b.file.analysis_id), b.fragment
        )
    return found


def _analyses_of(view: Snapshot, bundle: str) -> set[int]:
    query = "SELECT analysis_id FROM bundle_files JOIN files ON id = file_id WHERE bundle_id = ?"
    bundle_id = view.bundle(bundle).id
    return view.keep(
        ("analyses", bundle_id), lambda: {n for (n,) in view.db.execute(query, (bundle_id,))}
    )
