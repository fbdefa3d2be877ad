"""Reporting each clone once, at the outermost place that tells it truly."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from clonegraph._core.results import HASH_LEVELS
from clonegraph._core.tokens import FAMILIES, family
from clonegraph._corpus.corpus import Site
from clonegraph._corpus.grouping.clusters import Cluster, cluster_of

# Similar files or classes give way to the copies inside them where those make up this share of
# them, and are one, or are this few while the whole is no close copy.
_TELLING_SHARE = 0.5
_FEW_PARTS = 3
_CLOSE_COPY = 0.95

Parts = list[tuple[Site, Cluster]]


@dataclass(frozen=True, slots=True)
class Finding:
    cluster: Cluster
    distinct: list[Site]  # the sites that would remain once the enclosing findings were merged
    parts: Parts


def outermost(clusters: Sequence[Cluster]) -> Iterator[Finding]:
    """The clusters that tell something that no enclosing one does."""
    clusters_at: defaultdict[Site, list[Cluster]] = defaultdict(list)
    for cluster in clusters:
        for site in cluster.sites:
            clusters_at[site].append(cluster)

    reported_at: defaultdict[Site, list[Cluster]] = defaultdict(list)
    seen = set()
    for cluster, parts in sorted(_unblurred(clusters, clusters_at), key=_outer_first):
        distinct = _distinct_sites(cluster, reported_at)
        definitions = frozenset(site.identity for site in cluster.sites)
        repeats_a_revision = definitions in seen and any(site.file.age for site in cluster.sites)
        if len(distinct) > 1 and not repeats_a_revision:
            seen.add(definitions)
            for site in cluster.sites:
                reported_at[site].append(cluster)
            yield Finding(cluster, distinct, parts)


def _outer_first(item: tuple[Cluster, Parts]) -> tuple[int, ...]:
    sites = item[0].sites
    return (
        max(site.file.age for site in sites),
        -max(site.fragment.token_count for site in sites),
        -FAMILIES.index(family(sites[0].fragment.kind)),
        *(site.number for site in sites),
    )


def _unblurred(
    clusters: Iterable[Cluster], clusters_at: dict[Site, list[Cluster]]
) -> Iterator[tuple[Cluster, Parts]]:
    """Each cluster with its parts, or its hash classes alone where the parts tell more."""
    split = set()
    for cluster in clusters:
        if cluster.weakest.level in HASH_LEVELS:
            yield cluster, []
            continue
        parts = _shared_parts(cluster, clusters_at)
        if not _parts_tell_more(cluster, parts):
            yield cluster, parts
            continue
        for copies in cluster.classes:
            if copies[0] not in split and (alone := cluster_of([copies])) is not None:
                split.add(copies[0])
                yield alone, []


def _shared_parts(cluster: Cluster, clusters_at: dict[Site, list[Cluster]]) -> Parts:
    """The outermost sites in the first member that have a copy in every member."""
    shared = set.intersection(
        *(
            {inner for site in member.descendants() for inner in clusters_at.get(site, ())}
            for member in cluster.sites
        )
    )
    parts = []
    pending = cluster.sites[0].children[::-1] if shared else []
    while pending:
        site = pending.pop()
        inner = next((found for found in clusters_at.get(site, ()) if found in shared), None)
        if inner is None:
            pending += site.children[::-1]
        else:
            parts.append((site, inner))
    return parts


def _parts_tell_more(cluster: Cluster, parts: Parts) -> bool:
    whole = cluster.sites[0].fragment
    covered = sum(site.fragment.token_count for site, _ in parts)
    if family(whole.kind) == "function" or covered < whole.token_count * _TELLING_SHARE:
        return False
    score = cluster.weakest.score
    stronger = any(inner.weakest.score > score for _, inner in parts)
    return len(parts) == 1 or (len(parts) <= _FEW_PARTS and score < _CLOSE_COPY and stronger)


def _distinct_sites(cluster: Cluster, reported_at: dict[Site, list[Cluster]]) -> list[Site]:
    """One of each set of sites that are each other's counterparts in an enclosing finding."""
    merged_into: dict[Site, Site] = {}

    def root(site: Site) -> Site:
        while site in merged_into:
            site = merged_into[site]
        return site

    met: Counter[Site] = Counter()
    counterparts: dict[tuple[Cluster, int], Site] = {}
    for site in sorted(cluster.sites, key=lambda site: site.number):
        for ancestor in site.ancestors():
            for outer in reported_at.get(ancestor, ()):
                other = root(counterparts.setdefault((outer, met[ancestor]), site))
                if other is not (own := root(site)):
                    merged_into[own] = other
            met[ancestor] += 1
    return [site for site in cluster.sites if site not in merged_into]
