"""Functions that a model finds alike, on top of the near matches."""

from collections.abc import Iterator, Sequence

from clonegraph._core.tokens import family
from clonegraph._corpus.corpus import Corpus, Site
from clonegraph._corpus.grouping.extension import Extension, Likeness, Link
from clonegraph._corpus.grouping.selection import Copies
from clonegraph._match.linkage import cliques, nested_nodes
from clonegraph._match.scorer import DEFAULT_THRESHOLD, is_match


def with_embeddings(
    corpus: Corpus, classes: Sequence[Copies], near: Extension, threshold: float
) -> Extension:
    """A near group stays whole, and is joined only to what is close to all of it."""
    by_text: dict[str, list[Site]] = {}
    class_of: dict[str, int] = {}
    for number, copies in enumerate(classes):
        for site in copies:
            if site.file.is_code and family(site.fragment.kind) == "function":
                by_text.setdefault(site.fragment.lexical, []).append(site)
                class_of[site.fragment.lexical] = number
    vectors = corpus.vectors(sites[0] for sites in by_text.values())
    texts = sorted(text for text in by_text if text in vectors)
    close = [
        (texts[a], texts[b], cosine)
        for a, b, cosine in vectors.close_pairs(texts, threshold)
        if class_of[texts[a]] != class_of[texts[b]]
    ]

    # A node is a near group, or a hash class that is in none.
    nodes = [*near.joined, *([number] for number in range(len(classes)))]
    node_of = {number: node for node in reversed(range(len(nodes))) for number in nodes[node]}

    def texts_of(group: Sequence[int]) -> set[str]:
        sites = (site for node in group for number in nodes[node] for site in classes[number])
        return {site.fragment.lexical for site in sites}

    def all_match(ours: Sequence[int], theirs: Sequence[int]) -> bool:
        others = texts_of(theirs)
        return all(
            a in vectors and b in vectors and vectors.cosine(a, b) >= threshold
            for a in texts_of(ours)
            for b in others
        )

    edges = dict.fromkeys((node_of[class_of[a]], node_of[class_of[b]]) for a, b, _ in close)
    apart = nested_nodes({s: node_of[class_of[text]] for text in texts for s in by_text[text]})
    found = cliques(
        ((a, b) for a, b in edges if a != b), lambda a, b: all_match([a], [b]), all_match, apart
    )
    absorbed = {node for group in found for node in group}
    joined = [group for node, group in enumerate(near.joined) if node not in absorbed]
    joined += [sorted({number for node in group for number in nodes[node]}) for group in found]

    def compare(a: Site, b: Site) -> Likeness:
        keys = a.fragment.lexical, b.fragment.lexical
        is_near = is_match(corpus.tokens.excerpt(a), corpus.tokens.excerpt(b), DEFAULT_THRESHOLD)
        if is_near or not all(key in vectors for key in keys):
            return near.compare(a, b)
        return Likeness("embedding", vectors.cosine(*keys))

    def links() -> Iterator[Link]:
        yield from near.links()
        for a, b, cosine in close:
            yield by_text[a], by_text[b], Likeness("embedding", cosine)

    return Extension(joined, compare, links)
