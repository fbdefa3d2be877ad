"""Clusters that tell of the same duplication as another.

A function that fits no cluster is paired with a member of one. And a block may be little more, or
little less, than a function that is in a cluster already.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from clonegraph._core.chunks import ChunkRef, File
from clonegraph._corpus.grouping.clusters import Cluster

_HELD_SHARE = 0.4  # of a block's tokens, that lie in a member of the other cluster


def overlaps(clusters: Sequence[Cluster]) -> Iterator[tuple[int, int, list[ChunkRef]]]:
    """The number of each such cluster, that of the other, and the one member or none that it adds.

    Among equals, the earlier cluster is the one that stays.
    """

    def seniority(n: int) -> tuple[bool, int]:
        is_block = clusters[n].members[0].family == "block"
        return is_block, 0 if is_block else -len(clusters[n].classes)

    holders: defaultdict[ChunkRef, list[int]] = defaultdict(list)
    in_file: defaultdict[File, list[tuple[ChunkRef, int]]] = defaultdict(list)

    def holding(chunk: ChunkRef) -> list[int]:
        if chunk.family != "block":
            return holders[chunk]
        return sorted({n for other, n in in_file[chunk.file] if _holds(other, chunk)})

    for n in sorted(range(len(clusters)), key=seniority):
        held = {chunk: holding(chunk) for chunk in clusters[n].members}
        if best := Counter(host for hosts in held.values() for host in hosts).most_common(1):
            ((host, count),) = best
            others = [chunk for chunk, hosts in held.items() if host not in hosts]
            # A block with one end in a cluster is other code, which that cluster does not show.
            if len(others) <= 1 and (count > 1 or clusters[n].members[0].family != "block"):
                yield n, host, others
                for chunk in others:
                    in_file[chunk.file].append((chunk, host))
                continue
        for chunk in held:
            holders[chunk].append(n)
            in_file[chunk.file].append((chunk, n))


def _holds(other: ChunkRef, block: ChunkRef) -> bool:
    """Twins inside a copied class or file are a duplication of their own."""
    a, b = other.fragment, block.fragment
    shared = min(a.end_token, b.end_token) - max(a.first_token, b.first_token)
    is_whole = other.family in ("class", "file")
    return not is_whole and shared >= _HELD_SHARE * (b.end_token - b.first_token)
