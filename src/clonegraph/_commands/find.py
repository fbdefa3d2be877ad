"""`find`: where else is this chunk?"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from clonegraph._core.bundles import BundleIdentity, StoredBundle, recency
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import (
    DEFAULT_PAGE,
    HASH_LEVELS,
    LEVELS,
    SCOPES,
    Chunk,
    Level,
    Match,
    Result,
    Scope,
    require_choice,
    require_page,
    require_threshold,
)
from clonegraph._corpus.bundle_layer import BundleLayer
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.current import CurrentLayer, open_current
from clonegraph._corpus.homes import without_other_worktrees
from clonegraph._corpus.matcher import Hit, Matcher
from clonegraph._corpus.targets import Target, resolve
from clonegraph._match.criteria import Criteria
from clonegraph._match.differences import differences
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.hash_index import Place
from clonegraph._store.store import Store, current_snapshot
from clonegraph.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Duplicates(Result):
    """One page of a chunk's duplicates, strongest first, and the chunk at other revisions."""

    chunk: Chunk
    total: int
    duplicates: tuple[Match, ...]
    revisions: tuple[Match, ...]
    warnings: tuple[str, ...] = ()  # what could not be compared, or may be stale


# One version of one chunk, in each bundle that holds it, the one to show first.
_Version = list[Hit]


class _Answer(NamedTuple):
    duplicates: list[_Version]
    revisions: list[_Version]
    warnings: tuple[str, ...]
    unloaded: Sequence[Place]  # further duplicates, in order


def find(
    store: Store | Endpoint,
    target: str | int | Target,
    *,
    bundle: str | None = None,
    scope: Scope = "bundle",
    level: Level = "lexical",
    threshold: float | None = None,
    model: str | None = None,
    limit: int = DEFAULT_PAGE,
    offset: int = 0,
) -> Duplicates:
    """The duplicates of one chunk: `PATH:LINE`, `PATH::SYMBOL`, a `chunk_idx` or a hash.

    `PATH:LINE-LINE` looks up a block.
    At level `embedding`, `model` defaults to the one that the chunk's bundle was embedded with.
    """
    require_choice("scope", scope, SCOPES)
    require_choice("level", level, LEVELS)
    require_page(limit, offset)
    if threshold is not None:
        require_threshold(threshold)
    target = Target.parse(target)
    with open_current(store, target.path) as opened:
        bundles, chunk = _resolved(opened, target, bundle)
        if target.hash is not None:  # what has that hash is wanted, whichever level it is of
            named = next(h.level for h in chunk.hashes(HASH_LEVELS) if h.value == target.hash)
            level = max(level, named, key=LEVELS.index)
        if level not in HASH_LEVELS and isinstance(store, Endpoint):
            levels = ", ".join(HASH_LEVELS)
            raise InputError(f"an endpoint answers {levels}; {level} needs the store")
        searched = bundles.only(chunk.file.bundle)
        if scope == "global":
            searched = _everywhere(bundles, searched.bundles[0])
        criteria = Criteria.of(level, threshold)
        search = partial(_answer, store, searched, chunk, criteria, model)
        # Vectors can be added while the bundles stay as they are.
        is_lasting = level != "embedding"
        answer = searched.remember(("find", chunk, criteria), search) if is_lasting else search()
        found, passed = answer.duplicates, 0
        if answer.unloaded:
            # These come before the page, however the loaded duplicates fall among them.
            passed = max(0, offset - len(found))
            hits = _hits_at(searched, chunk, criteria, answer.unloaded[passed : offset + limit])
            found = _in_order((*found, *([hit] for hit in hits)), chunk)
        return Duplicates(
            chunk=chunk.result(),
            total=len(answer.duplicates) + len(answer.unloaded),
            duplicates=_matches(chunk, found[offset - passed :][:limit]),
            revisions=_matches(chunk, answer.revisions),
            warnings=answer.warnings + searched.warnings,
        )


def _resolved(
    bundles: BundleLayer, target: Target, bundle: str | None
) -> tuple[BundleLayer, ChunkRef]:
    """The chunk, and what to search for it. A function matches only functions."""
    if isinstance(bundles, CurrentLayer) and target.hash is None:
        sooner = bundles.for_functions()
        if (chunk := resolve(sooner, target, bundle)).is_function:
            return sooner, chunk
    return bundles, resolve(bundles, target, bundle)


def _everywhere(bundles: BundleLayer, own: StoredBundle) -> BundleLayer:
    kept = without_other_worktrees(bundles.bundles, own)
    return bundles if len(kept) == len(bundles.bundles) else bundles.only(*(b.name for b in kept))


def _answer(
    store: Store | Endpoint,
    searched: BundleLayer,
    chunk: ChunkRef,
    criteria: Criteria,
    model: str | None,
) -> _Answer:
    unloaded: Sequence[Place] = ()
    proposed: Sequence[ChunkRef] = ()
    warnings: tuple[str, ...] = ()
    if criteria.level == "embedding" and isinstance(store, Store):
        from clonegraph._corpus.embedding import embedding_candidates

        assert isinstance(searched, CurrentLayer)
        with current_snapshot(store) as view:
            criteria, proposed, warnings = embedding_candidates(
                view, searched.stored.bundles, chunk, criteria, model
            )
        proposed = list(searched.corpus.visible(searched.stored, proposed))
        warnings += searched.without_vectors()
    if chunk.family == "block":
        from clonegraph._corpus.blocks import copies_of_block, lookup_warnings

        hits = copies_of_block(searched.corpus, chunk, criteria)
        warnings = lookup_warnings(chunk, criteria)
    elif crowd := _crowd(searched, chunk, criteria):
        hits, unloaded = crowd
    else:
        hits = Matcher(searched.corpus, criteria).matches(chunk, proposed=proposed).hits
    duplicates, revisions = [], []
    for version in _versions([Hit(chunk, "exact", 1.0), *hits], searched.bundles, chunk):
        shown = version[0].chunk
        if shown is chunk:
            revisions += [version[1:]] if version[1:] else []
        elif shown.file.path != chunk.file.path or shown.file is chunk.file:
            duplicates.append(version)
        elif shown.identity == chunk.identity:
            revisions.append(version)
        elif shown.identity not in {c.identity for c in chunk.file.chunks if c.overlaps(chunk)}:
            duplicates.append(version)  # and not what encloses the chunk, at another revision
    return _Answer(duplicates, revisions, warnings, unloaded)


def _crowd(
    searched: BundleLayer, chunk: ChunkRef, criteria: Criteria
) -> tuple[list[Hit], list[Place]] | None:
    """For a chunk with very many copies by hash: the hits that must be loaded, and the others."""
    if not (criteria.level in HASH_LEVELS and isinstance(searched, CurrentLayer) and chunk.size):
        return None
    corpus, stored = searched.corpus, searched.stored
    crowd = stored.crowd(chunk, chunk.hashes(criteria.hash_levels), corpus.hidden_files(stored))
    if crowd is None:
        return None
    changed = Matcher(Corpus(searched.overlays), criteria).matches(chunk).hits
    return changed + _hits_at(searched, chunk, criteria, crowd.doubtful), crowd.certain


def _hits_at(
    searched: BundleLayer, chunk: ChunkRef, criteria: Criteria, places: Sequence[Place]
) -> list[Hit]:
    assert isinstance(searched, CurrentLayer)
    copies = searched.stored.with_hashes_at(chunk.hashes(criteria.hash_levels), places)
    return [
        Hit(copy, *verdict)
        for copy in searched.corpus.visible(searched.stored, copies)
        if (verdict := criteria.compare(chunk, copy))
    ]


def _versions(
    hits: list[Hit], bundles: Collection[BundleIdentity], own: ChunkRef
) -> list[_Version]:
    """One for each match, however many revisions hold it: strongest first, then by position."""
    counts = Counter(bundle.repository for bundle in bundles)
    revised = sorted((b for b in bundles if counts[b.repository] > 1), key=recency, reverse=True)
    preference = {bundle.name: n for n, bundle in enumerate(revised)} | {own.file.bundle: -1}
    found = [[hit] for hit in hits if counts[hit.chunk.file.repository] == 1]
    folded: defaultdict[object, _Version] = defaultdict(list)
    namesakes: Counter[object] = Counter()  # one file may define a name twice, with the same code
    for hit in sorted(
        (hit for hit in hits if counts[hit.chunk.file.repository] > 1),
        key=lambda hit: (preference[hit.chunk.file.bundle], hit.chunk.position),
    ):
        key = hit.chunk.identity, hit.chunk.fragment.lexical
        folded[key, namesakes[key, hit.chunk.file]].append(hit)
        namesakes[key, hit.chunk.file] += 1
    return _in_order((*found, *folded.values()), own)


def _in_order(versions: Iterable[_Version], own: ChunkRef) -> list[_Version]:
    return sorted(
        versions,
        key=lambda v: (v[0].rank, v[0].chunk.file.bundle != own.file.bundle, v[0].chunk.position),
    )


def _matches(chunk: ChunkRef, page: Sequence[_Version]) -> tuple[Match, ...]:
    return tuple(
        Match(
            **shown.chunk.fields(),
            level=shown.level,
            score=shown.score,
            differences=differences(chunk, shown.chunk) if shown.level == "near" else (),
            bundles=tuple(sorted(hit.chunk.file.bundle for hit in (shown, *others))),
        )
        for shown, *others in page
    )
