"""Where else is this chunk?"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import BundleIdentity
from clonegraph._core.results import (
    DEFAULT_PAGE,
    HASH_LEVELS,
    LEVELS,
    SCOPES,
    Chunk,
    Difference,
    Level,
    Match,
    Result,
    Scope,
    field_values,
    hash_level,
    require_choice,
    require_page,
    require_threshold,
)
from clonegraph._core.tokens import family
from clonegraph._corpus.stored_layer import ChunkSource, LocalSource, open_source
from clonegraph._corpus.targets import Target, encloses, resolve
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.store import Store
from clonegraph.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Duplicates(Result):
    """One page of a chunk's duplicates, strictest first, and the same definition elsewhen."""

    chunk: Chunk
    total: int
    duplicates: tuple[Match, ...]
    revisions: tuple[Match, ...]
    warnings: tuple[str, ...] = ()  # what could not be compared at the level asked for


class Hit(NamedTuple):
    chunk: Chunk
    level: Level
    score: float


# One version of one definition, in each bundle that holds it, the one to show first.
_Entry = list[Hit]


@dataclass(frozen=True)
class _Ranking:
    """Every match of some hashes. Any chunk with those hashes can page through it."""

    entries: list[_Entry]
    warnings: tuple[str, ...] = ()

    @cached_property
    def positions_by_path(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, entry in enumerate(self.entries):
            positions[entry[0].chunk.path].append(position)
        return dict(positions)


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

    At level `embedding`, `model` defaults to the one that the chunk's bundle was embedded with.
    """
    require_choice("scope", scope, SCOPES)
    require_choice("level", level, LEVELS)
    require_page(limit, offset)
    if threshold is not None:
        require_threshold(threshold)
    target = Target.parse(target)
    with open_source(store) as source:
        chunk = resolve(source, target, bundle)
        if target.hash is not None:  # what has that hash is wanted, whichever level it is of
            named = next(at for at in HASH_LEVELS if getattr(chunk.hashes, at) == target.hash)
            level = max(level, named, key=LEVELS.index)
        asker = chunk.chunk_idx if level not in HASH_LEVELS else None
        how = scope, level, threshold, model
        ranking = source.remember(
            ("find", chunk.hashes, family(chunk.kind), chunk.bundle, asker, how),
            lambda: _ranking(source, chunk, *how),
        )
        own, revisions = _own_entries(chunk, ranking, source.bundles)
        start = offset
        for position in sorted(own):
            start += position <= start
        window = enumerate(ranking.entries[start : start + limit + len(own)], start)
        page = [entry for position, entry in window if position not in own][:limit]
        return Duplicates(
            chunk=chunk,
            total=len(ranking.entries) - len(own),
            duplicates=_matches(source, chunk, page),
            revisions=_matches(source, chunk, revisions),
            warnings=ranking.warnings,
        )


def _ranking(
    source: ChunkSource,
    chunk: Chunk,
    scope: Scope,
    level: Level,
    threshold: float | None,
    model: str | None,
) -> _Ranking:
    hits = _hits(source, chunk, scope, level, threshold)
    if level != "embedding":
        return _Ranking(_rank(hits, source.bundles, chunk))
    from clonegraph._corpus.matcher import with_embedding_hits

    assert isinstance(source, LocalSource)
    hits, warnings = with_embedding_hits(hits, source.view, chunk, scope, model, threshold)
    return _Ranking(_rank(hits, source.bundles, chunk), warnings)


def _hits(
    source: ChunkSource, chunk: Chunk, scope: Scope, level: Level, threshold: float | None
) -> list[Hit]:
    if level not in HASH_LEVELS and not isinstance(source, LocalSource):
        raise InputError(f"an endpoint answers {', '.join(HASH_LEVELS)}; {level} needs the store")
    if not chunk.tokens:
        return []
    within = chunk.bundle if scope == "bundle" else None
    levels = HASH_LEVELS[: LEVELS.index(level) + 1]
    hashes = [(at, value) for at in levels if (value := getattr(chunk.hashes, at)) is not None]
    alike = family(chunk.kind)
    hits = {
        (other.bundle, other.chunk_idx): Hit(other, at, 1.0)
        for other in source.with_hashes(hashes, within)
        if other.tokens and family(other.kind) == alike
        if (at := hash_level(chunk.hashes, other.hashes)) is not None
    }
    if level not in HASH_LEVELS:
        from clonegraph._corpus.matcher import similar_hits

        assert isinstance(source, LocalSource)
        for hit in similar_hits(source, chunk, within, level, threshold):
            hits.setdefault((hit.chunk.bundle, hit.chunk.chunk_idx), hit)
    return list(hits.values())


def _rank(hits: list[Hit], bundles: Collection[BundleIdentity], asker: Chunk) -> list[_Entry]:
    """Strictest first, then the asker's own bundle, then by bundle and place."""

    def order(entry: _Entry) -> tuple[int, float, bool, str, int | None]:
        chunk, level, score = entry[0]
        elsewhere = chunk.bundle != asker.bundle
        return LEVELS.index(level), -score, elsewhere, chunk.bundle, chunk.chunk_idx

    return sorted(_folded(hits, bundles, asker), key=order)


def _folded(hits: list[Hit], bundles: Collection[BundleIdentity], asker: Chunk) -> list[_Entry]:
    """One entry for a match, however many revisions hold it."""
    revisions = Counter(bundle.repository for bundle in bundles)
    revised = [bundle for bundle in bundles if revisions[bundle.repository] > 1]
    repositories = {bundle.name: bundle.repository for bundle in revised}
    newest_first = sorted(revised, key=naming.recency, reverse=True)
    preference = {bundle.name: n for n, bundle in enumerate(newest_first)} | {asker.bundle: -1}
    versions: dict[object, _Entry] = defaultdict(list)
    earlier: Counter[object] = Counter()  # one file may define a name twice, with the same code
    for hit in sorted(
        (hit for hit in hits if hit.chunk.bundle in repositories),
        key=lambda hit: (preference[hit.chunk.bundle], hit.chunk.chunk_idx),
    ):
        c = hit.chunk
        version = repositories[c.bundle], c.path, c.parent_symbol, c.symbol, c.hashes.lexical
        versions[version, earlier[version, c.bundle]].append(hit)
        earlier[version, c.bundle] += 1
    return [[hit] for hit in hits if hit.chunk.bundle not in repositories] + [*versions.values()]


def _own_entries(
    chunk: Chunk, ranking: _Ranking, bundles: Collection[BundleIdentity]
) -> tuple[set[int], list[_Entry]]:
    """Where the chunk's own file has entries that are no duplicates, and its other revisions."""
    repository = naming.named(bundles, chunk.bundle).repository
    kin = {bundle.name for bundle in bundles if bundle.repository == repository}
    own, revisions = set(), []
    for position in ranking.positions_by_path.get(chunk.path, ()):
        entry = ranking.entries[position]
        shown = entry[0].chunk
        if shown.bundle not in kin:
            continue
        if shown.bundle != chunk.bundle:
            if (shown.parent_symbol, shown.symbol) == (chunk.parent_symbol, chunk.symbol):
                own.add(position)
                revisions.append(entry)
        elif encloses(shown, chunk) or encloses(chunk, shown):
            own.add(position)
            if shown.chunk_idx == chunk.chunk_idx and len(entry) > 1:
                revisions.append(entry[1:])
    return own, revisions


def _matches(source: ChunkSource, chunk: Chunk, page: Sequence[_Entry]) -> tuple[Match, ...]:
    changes: dict[Chunk, tuple[Difference, ...]] = {}
    if near := [hits[0].chunk for hits in page if hits[0].level == "near"]:
        from clonegraph._corpus.matcher import differences_from

        assert isinstance(source, LocalSource)
        changes = differences_from(source, chunk, near)
    return tuple(
        Match(
            **field_values(hits[0].chunk),
            level=hits[0].level,
            score=hits[0].score,
            differences=changes.get(hits[0].chunk, ()) if changes else (),
            bundles=tuple(sorted(hit.chunk.bundle for hit in hits)),
        )
        for hits in page
    )
