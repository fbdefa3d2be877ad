"""Clusters that tell of the same duplication as another.

A function that fits no cluster is paired with a member of one. And a block may be little more, or
little less, than a function that is in a cluster already, as may a function around a callback.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from clonegraph._core.chunks import ChunkRef, File
from clonegraph._corpus.grouping.clusters import Cluster

_HELD_SHARE = 0.4  # of a chunk's tokens, that lie in a member of the other cluster
_SHOWN_SHARE = 0.75  # with less there, the chunk is listed beside that member


def overlaps(clusters: Sequence[Cluster]) -> Iterator[tuple[int, int, list[ChunkRef]]]:
    """The number of each such cluster, that of the other, and the members that the other lacks.

    A member that reaches well beyond the other's is lacking too. At most one member is in no
    cluster at all. Among equals, the earlier cluster stays.
    """

    def seniority(n: int) -> tuple[bool, int]:
        is_block = clusters[n].members[0].family == "block"
        return is_block, 0 if is_block else -len(clusters[n].members)

    holders: defaultdict[ChunkRef, list[int]] = defaultdict(list)
    in_file: defaultdict[File, list[tuple[ChunkRef, int]]] = defaultdict(list)
    twins_in: dict[int, tuple[set[ChunkRef], int]] = {}

    def holding(chunk: ChunkRef) -> list[int]:
        if _is_whole(chunk):
            return holders[chunk]
        return sorted({n for other, n in in_file[chunk.file] if _holds(other, chunk)})

    def around(chunk: ChunkRef, host: int, share: float) -> set[ChunkRef]:
        listed = (other for other, n in in_file[chunk.file] if n == host)
        return {other for other in listed if other is chunk or _holds(other, chunk, share)}

    def homes_of(chunks: Iterable[ChunkRef], host: int) -> set[ChunkRef]:
        return {other for chunk in chunks for other in around(chunk, host, _HELD_SHARE)}

    for n in sorted(range(len(clusters)), key=seniority):
        held = {chunk: holding(chunk) for chunk in clusters[n].members}
        if best := Counter(host for hosts in held.values() for host in hosts).most_common(1):
            ((host, count),) = best
            others = [chunk for chunk, hosts in held.items() if host not in hosts]
            # With one end in or around a member, it is code that the cluster does not show.
            is_paired = len(others) <= 1 and any(host in holders[chunk] for chunk in held)
            is_repeated = count > 1 and sum(not hosts for hosts in held.values()) <= 1
            if is_repeated and not is_paired and len(homes := homes_of(held, host)) == 1:
                # Twins inside one member are news, but not again in that member's copies.
                home, first = twins_in.setdefault(host, (homes, n))
                is_repeated, host = home != homes, first
            if is_paired or is_repeated:
                yield n, host, [c for c in held if not around(c, host, _SHOWN_SHARE)]
                for chunk in others:
                    in_file[chunk.file].append((chunk, host))
                continue
        for chunk in held:
            holders[chunk].append(n)
            in_file[chunk.file].append((chunk, n))


def _is_whole(chunk: ChunkRef) -> bool:
    return chunk.family in ("class", "file")


def _holds(other: ChunkRef, chunk: ChunkRef, share: float = _HELD_SHARE) -> bool:
    """Twins inside a copied class or file are a duplication of their own."""
    a, b = other.fragment, chunk.fragment
    shared = min(a.end_token, b.end_token) - max(a.first_token, b.first_token)
    return not _is_whole(other) and shared >= share * (b.end_token - b.first_token)
