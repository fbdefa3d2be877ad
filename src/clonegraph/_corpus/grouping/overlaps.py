"""Clusters that tell of the same duplication as another.

A function that fits no cluster is paired with a member of one. And a block may be little more, or
little less, than a function that is in a cluster already, as may a function around a callback.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from clonegraph._core.chunks import ChunkRef, File
from clonegraph._corpus.grouping.clusters import Cluster

_HELD_SHARE = 0.4  # of a chunk's tokens, that lie in a member of the other cluster


def overlaps(clusters: Sequence[Cluster]) -> Iterator[tuple[int, int, list[ChunkRef]]]:
    """The number of each such cluster, that of the other, and the members that the other lacks.

    At most one of those is in no cluster at all. Among equals, the earlier cluster stays.
    """

    def seniority(n: int) -> tuple[bool, int]:
        is_block = clusters[n].members[0].family == "block"
        return is_block, 0 if is_block else -len(clusters[n].members)

    holders: defaultdict[ChunkRef, list[int]] = defaultdict(list)
    in_file: defaultdict[File, list[tuple[ChunkRef, int]]] = defaultdict(list)

    def holding(chunk: ChunkRef) -> list[int]:
        if _is_whole(chunk):
            return holders[chunk]
        return sorted({n for other, n in in_file[chunk.file] if _holds(other, chunk)})

    for n in sorted(range(len(clusters)), key=seniority):
        held = {chunk: holding(chunk) for chunk in clusters[n].members}
        if best := Counter(host for hosts in held.values() for host in hosts).most_common(1):
            ((host, count),) = best
            others = [chunk for chunk, hosts in held.items() if host not in hosts]
            # With one end in or around a member, it is code that the cluster does not show.
            is_paired = len(others) <= 1 and any(host in holders[chunk] for chunk in held)
            if is_paired or (count > 1 and sum(not hosts for hosts in held.values()) <= 1):
                yield n, host, others
                for chunk in others:
                    in_file[chunk.file].append((chunk, host))
                continue
        for chunk in held:
            holders[chunk].append(n)
            in_file[chunk.file].append((chunk, n))


def _is_whole(chunk: ChunkRef) -> bool:
    return chunk.family in ("class", "file")


def _holds(other: ChunkRef, chunk: ChunkRef) -> bool:
    """Twins inside a copied class or file are a duplication of their own."""
    a, b = other.fragment, chunk.fragment
    shared = min(a.end_token, b.end_token) - max(a.first_token, b.first_token)
    return not _is_whole(other) and shared >= _HELD_SHARE * (b.end_token - b.first_token)
