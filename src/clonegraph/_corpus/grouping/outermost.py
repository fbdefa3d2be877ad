"""Reporting each clone once: a copied class is one group, and not one more for each method.

    a.py  class A: f, g        b.py  class B: f, g        c.py  def f

The clusters are {A, B}, {A.f, B.f, f} and {A.g, B.g}. They are taken outermost first. {A, B} is
reported. Merging it would merge A.g with B.g, so their cluster is dropped. It would leave A.f and
the `f` of c.py apart, so that cluster is reported too. Nobody merges a routine cluster, so it
accounts only for the routine ones inside it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from clonegraph._core.chunks import ChunkRef, by_position
from clonegraph._core.results import HASH_LEVELS
from clonegraph._core.tokens import FAMILIES
from clonegraph._corpus.grouping.clusters import Cluster, cluster_of
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._match.criteria import Criteria

# Similar files or classes give way to the copies inside them where those make up this share of
# them, and are one, or are this few while the whole is no close copy.
_PARTS_SHARE = 0.5
_FEW_PARTS = 3
_CLOSE_COPY = 0.95

Parts = list[tuple[ChunkRef, Cluster]]


@dataclass(frozen=True, slots=True)
class Finding:
    cluster: Cluster
    distinct: list[ChunkRef]  # the chunks that would remain once the enclosing findings were merged
    parts: Parts


def outermost(
    clusters: Sequence[Cluster], selection: Selection, criteria: Criteria
) -> Iterator[Finding]:
    """The clusters that no enclosing one accounts for."""
    clusters_at: defaultdict[ChunkRef, list[Cluster]] = defaultdict(list)
    for cluster in clusters:
        for chunk in cluster.members:
            clusters_at[chunk].append(cluster)

    reported_at: defaultdict[ChunkRef, list[Cluster]] = defaultdict(list)
    seen = set()
    refined = _with_parts(clusters, clusters_at, selection, criteria)
    for cluster, parts in sorted(refined, key=lambda item: _outer_first(item[0], selection)):
        distinct = _distinct_members(cluster, reported_at)
        identities = frozenset(chunk.identity for chunk in cluster.members)
        repeats_a_revision = identities in seen and any(
            selection.age(chunk) for chunk in cluster.members
        )
        if len(distinct) > 1 and not repeats_a_revision:
            seen.add(identities)
            for chunk in cluster.members:
                reported_at[chunk].append(cluster)
            yield Finding(cluster, distinct, parts)


def _outer_first(cluster: Cluster, selection: Selection) -> tuple[object, ...]:
    chunks = cluster.members
    return (
        max(selection.age(chunk) for chunk in chunks),
        -max(chunk.size for chunk in chunks),
        -FAMILIES.index(chunks[0].family),
        *(chunk.position for chunk in chunks),
    )


def _with_parts(
    clusters: Iterable[Cluster],
    clusters_at: dict[ChunkRef, list[Cluster]],
    selection: Selection,
    criteria: Criteria,
) -> Iterator[tuple[Cluster, Parts]]:
    """Each cluster with its parts, or its hash classes alone where the parts say more."""
    split = set()
    for cluster in clusters:
        if cluster.level in HASH_LEVELS:
            yield cluster, []
            continue
        parts = _shared_parts(cluster, clusters_at)
        if not _prefer_parts(cluster, parts):
            yield cluster, parts
            continue
        for copies in cluster.classes:
            if (
                copies[0] not in split
                and (alone := cluster_of([copies], selection, criteria)) is not None
            ):
                split.add(copies[0])
                yield alone, []


def _shared_parts(cluster: Cluster, clusters_at: dict[ChunkRef, list[Cluster]]) -> Parts:
    """The outermost chunks in the first member that have a copy in every member."""
    shared = set.intersection(
        *(
            {inner for chunk in member.descendants() for inner in clusters_at.get(chunk, ())}
            for member in cluster.members
        )
    )
    parts = []
    pending = cluster.members[0].children()[::-1] if shared else []
    while pending:
        chunk = pending.pop()
        inner = next((found for found in clusters_at.get(chunk, ()) if found in shared), None)
        if inner is None:
            pending += chunk.children()[::-1]
        else:
            parts.append((chunk, inner))
    return parts


def _prefer_parts(cluster: Cluster, parts: Parts) -> bool:
    whole = cluster.members[0]
    covered = sum(chunk.size for chunk, _ in parts)
    if whole.is_function or covered < whole.size * _PARTS_SHARE:
        return False
    return len(parts) == 1 or (
        len(parts) <= _FEW_PARTS
        and (score := cluster.weakest.score) < _CLOSE_COPY
        and any(inner.weakest.score > score for _, inner in parts)
    )


def _distinct_members(
    cluster: Cluster, reported_at: dict[ChunkRef, list[Cluster]]
) -> list[ChunkRef]:
    """One of each set of chunks that are each other's counterparts in an enclosing finding."""
    merged_into: dict[ChunkRef, ChunkRef] = {}

    def root(chunk: ChunkRef) -> ChunkRef:
        while chunk in merged_into:
            chunk = merged_into[chunk]
        return chunk

    met: Counter[ChunkRef] = Counter()
    counterparts: dict[tuple[Cluster, int], ChunkRef] = {}
    for chunk in sorted(cluster.members, key=by_position):
        for ancestor in chunk.ancestors():
            for outer in reported_at.get(ancestor, ()):
                if outer.routine and not cluster.routine:
                    continue
                other = root(counterparts.setdefault((outer, met[ancestor]), chunk))
                if other is not (own := root(chunk)):
                    merged_into[own] = other
            met[ancestor] += 1
    return [chunk for chunk in cluster.members if chunk not in merged_into]
