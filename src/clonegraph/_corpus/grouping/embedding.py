"""Groups of functions that a model finds alike, built on top of the near groups."""

from collections.abc import Iterator, Sequence

from clonegraph._corpus.grouping.hash_classes import Copies, Variant, variants
from clonegraph._match.criteria import Criteria
from clonegraph._match.linkage import cliques, nested_nodes


def close_variants(
    classes: Sequence[Copies], criteria: Criteria
) -> Iterator[tuple[Variant, Variant]]:
    """The pairs whose vectors are close, closest first."""
    assert criteria.vectors is not None
    functions = [variant for variant in variants(classes) if variant.chunks[0].is_function]
    functions.sort(key=lambda variant: variant.chunks[0].fragment.lexical)
    keys = [variant.chunks[0].fragment.lexical for variant in functions]
    for a, b, _ in criteria.vectors.close_pairs(keys, criteria.cosine):
        yield functions[a], functions[b]


def embedding_groups(
    classes: Sequence[Copies], near_groups: list[list[int]], criteria: Criteria
) -> list[list[int]]:
    """A near group stays whole, and is joined only to what matches all of it."""
    # A node is a near group, or a hash class that is in none.
    nodes = [*near_groups, *([number] for number in range(len(classes)))]
    node_of = {number: node for node in reversed(range(len(nodes))) for number in nodes[node]}

    def all_match(*sides: Sequence[int]) -> bool:
        ours, theirs = (
            [v.chunks[0] for v in variants([classes[n] for node in side for n in nodes[node]])]
            for side in sides
        )
        return all(criteria.match_level(a, b) for a in ours for b in theirs)

    close = close_variants(classes, criteria)
    edges = dict.fromkeys((node_of[a.hash_class], node_of[b.hash_class]) for a, b in close)
    apart = nested_nodes({c: node_of[n] for n, copies in enumerate(classes) for c in copies})
    found = cliques(
        ((a, b) for a, b in edges if a != b), lambda a, b: all_match([a], [b]), all_match, apart
    )
    absorbed = {node for group in found for node in group}
    kept = [group for node, group in enumerate(near_groups) if node not in absorbed]
    return kept + [sorted({n for node in group for n in nodes[node]}) for group in found]
