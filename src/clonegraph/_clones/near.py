"""Near matches among hash classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from clonegraph._clones.corpus import Site, Tokenized
from clonegraph._clones.linkage import cliques
from clonegraph._clones.sites import Copies
from clonegraph._near.noise import may_match
from clonegraph._near.scorer import most_edits, score_excerpts
from clonegraph._near.sketch import FAMILIES, Excerpt, family
from clonegraph._near.sweep import close_pairs

# Between larger groups than this, the noise rules are applied to their heads only.
_FULLY_SCORED_PAIRS = 64


@dataclass(frozen=True, slots=True)
class Form:
    """Sites with the same tokens, and the number of their hash class.

    The members of a class can differ in docstrings or parentheses, so each form is scored.
    """

    excerpt: Excerpt
    sites: list[Site]
    hash_class: int


def forms_of(classes: Sequence[Copies], tokens: Tokenized) -> list[Form]:
    """The forms that can have near clones."""
    placed = [(site, n) for n, copies in enumerate(classes) for site in copies if site.file.is_code]
    found: dict[tuple[int, Excerpt], Form] = {}
    for site, number in sorted(placed, key=lambda item: item[0].number):
        if site.listed or family(site.fragment.kind) == "function":
            excerpt = tokens.excerpt(site)
            found.setdefault((number, excerpt), Form(excerpt, [], number)).sites.append(site)
    return [form for form in found.values() if may_match(form.excerpt)]


def near_groups(forms: Sequence[Form], threshold: float, jobs: int) -> Iterator[list[Form]]:
    """Sets of forms of different hash classes, of which every two match."""
    for kind in FAMILIES:
        # One form speaks for each class, so that no class is torn between groups.
        speakers: dict[int, Form] = {}
        node_of: dict[Site, int] = {}
        for form in forms:
            if form.excerpt.family == kind and any(site.listed for site in form.sites):
                speakers.setdefault(form.hash_class, form)
        nodes = list(speakers.values())
        places = {hash_class: node for node, hash_class in enumerate(speakers)}
        for form in forms:
            if form.hash_class in places:
                node_of.update(dict.fromkeys(form.sites, places[form.hash_class]))
        excerpts = [form.excerpt for form in nodes]
        judge = _Judge(excerpts, threshold)
        edges = close_pairs(excerpts, threshold, jobs)
        for clique in cliques(edges, judge.matches, judge.all_match, nested_nodes(node_of)):
            yield [nodes[node] for node in clique]


def nested_nodes(node_of: dict[Site, int]) -> dict[int, set[int]]:
    """For each node, those with a site that encloses one of its own, or the other way round."""
    nested = defaultdict(set)
    for site, inner in node_of.items():
        for ancestor in site.ancestors():
            if (outer := node_of.get(ancestor)) is not None:
                nested[inner].add(outer)
                nested[outer].add(inner)
    return nested


@dataclass(slots=True)
class _Extent:
    """How far the first `size` members of a group lie from its head."""

    size: int
    radius: int
    shortest: int


class _Judge:
    def __init__(self, excerpts: Sequence[Excerpt], threshold: float) -> None:
        self._excerpts = excerpts
        self._threshold = threshold
        self._extents: dict[int, _Extent] = {}

    def matches(self, a: int, b: int) -> bool:
        return score_excerpts(self._excerpts[a], self._excerpts[b], self._threshold) is not None

    def all_match(self, large: Sequence[int], small: Sequence[int]) -> bool:
        if len(large) * len(small) <= _FULLY_SCORED_PAIRS:
            return all(self.matches(a, b) for a in large for b in small)
        return all(self.matches(large[0], b) and self._is_close_to_all(b, large) for b in small)

    def _is_close_to_all(self, node: int, group: Sequence[int]) -> bool:
        own, extent = self._excerpts[node].blinded, self._extent(group)
        # Edit distance is a metric, so a tight group of any size takes one comparison.
        farthest = Indel.distance(own, self._excerpts[group[0]].blinded) + extent.radius
        if farthest <= most_edits(len(own) + extent.shortest, self._threshold):
            return True
        return all(
            Indel.distance(own, other) <= most_edits(len(own) + len(other), self._threshold)
            for other in {self._excerpts[member].blinded for member in group}
        )

    def _extent(self, group: Sequence[int]) -> _Extent:
        head = self._excerpts[group[0]].blinded
        extent = self._extents.setdefault(group[0], _Extent(1, 0, len(head)))
        for member in group[extent.size :]:
            blinded = self._excerpts[member].blinded
            extent.radius = max(extent.radius, Indel.distance(head, blinded))
            extent.shortest = min(extent.shortest, len(blinded))
        extent.size = len(group)
        return extent


def near_pairs(
    forms: Sequence[Form], threshold: float, jobs: int
) -> Iterator[tuple[Form, Form, float]]:
    """Every two functions of different hash classes that match, with their score."""
    functions = [form for form in forms if form.excerpt.family == "function"]
    excerpts = [form.excerpt for form in functions]
    for a, b in close_pairs(excerpts, threshold, jobs, every=True):
        if functions[a].hash_class != functions[b].hash_class:
            value = score_excerpts(excerpts[a], excerpts[b], threshold)
            if value is not None:
                yield functions[a], functions[b], value
