"""Grouping matches so that every two members of a group match: complete linkage.

With the matches A-B, B-C and C-D, closest first: A and B form a group. C does not match A, so it
cannot join them, and forms a group with D.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet

from clonegraph._core.chunks import ChunkRef

Edge = tuple[int, int]


def cliques(
    edges: Iterable[Edge],
    matches: Callable[[int, int], bool],
    all_match: Callable[[Sequence[int], Sequence[int]], bool],
    apart: Mapping[int, AbstractSet[int]],
) -> list[list[int]]:
    """Join the ends of each edge, closest first, where all of the one side matches the other.

    `all_match` gets the larger side first, and a side only ever grows at its end. A node is never
    put with one that is `apart` from it. A node that fits no group is reported with its closest
    match, which is then in two groups: leaving it out would hide a clone.
    """
    group_of: dict[int, list[int]] = {}
    refused: set[Edge] = set()
    closest: dict[int, int] = {}
    for a, b in edges:
        large, small = group_of.get(a) or [a], group_of.get(b) or [b]
        if large is small:
            continue
        if len(large) < len(small):
            large, small = small, large
        heads = large[0], small[0]
        settled = a in closest and b in closest  # as every member of a group is
        if (settled and heads in refused) or b in apart.get(a, ()) or not matches(a, b):
            continue
        closest.setdefault(a, b)
        closest.setdefault(b, a)
        nested = (
            other == large[0] or group_of.get(other) is large
            for node in small
            for other in apart.get(node, ())
        )
        if heads in refused or any(nested) or not (len(large) == 1 or all_match(large, small)):
            refused.add(heads)
            continue
        large += small
        group_of.update(dict.fromkeys((large[0], *small), large))
    groups = [group for node, group in group_of.items() if group[0] == node]
    return groups + [[other, node] for node, other in closest.items() if node not in group_of]


def nested_nodes(node_of: dict[ChunkRef, int]) -> dict[int, set[int]]:
    """For each node, those with a chunk that encloses one of its own, or the other way round."""
    nested = defaultdict(set)
    for chunk, inner in node_of.items():
        for ancestor in chunk.ancestors():
            if (outer := node_of.get(ancestor)) is not None:
                nested[inner].add(outer)
                nested[outer].add(inner)
    return nested
