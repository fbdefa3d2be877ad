"""Near matches among hash classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from rapidfuzz.distance import Indel

from clonegraph._core.tokens import FAMILIES, TokenSpan, family
from clonegraph._corpus.corpus import Site, Tokenized
from clonegraph._corpus.grouping.extension import Extension, Likeness, Link
from clonegraph._corpus.grouping.selection import Copies
from clonegraph._match.linkage import cliques, nested_nodes
from clonegraph._match.noise import has_logic, only_declares
from clonegraph._match.scorer import is_match, most_edits, score_excerpts, similarity_of_excerpts
from clonegraph._match.sweep import close_pairs, closest_pairs

_LONG = 20_000
# Between larger groups than this, the noise rules are applied to their heads only.
_FULLY_SCORED_PAIRS = 64
# A newcomer to a loose group larger than this is compared with a sample, to stay linear.
_MOST_WITNESSES = 200


@dataclass(frozen=True, slots=True)
class Form:
    """Sites with the same tokens, and the number of their hash class.

    The members of a class can differ in docstrings or parentheses, so each form is scored.
    """

    excerpt: TokenSpan
    sites: list[Site]
    hash_class: int


def near_matches(
    classes: Sequence[Copies], tokens: Tokenized, threshold: float, jobs: int
) -> Extension:
    forms = _forms(classes, tokens)
    excerpts = {site: form.excerpt for form in forms for site in form.sites}

    def compare(a: Site, b: Site) -> Likeness:
        sides = (excerpts.get(site) or tokens.excerpt(site) for site in (a, b))
        return Likeness("near", similarity_of_excerpts(*sides))

    by_family = {kind: [form for form in forms if form.excerpt.family == kind] for kind in FAMILIES}
    joined = [group for like in by_family.values() for group in _groups(like, threshold, jobs)]
    return Extension(joined, compare, partial(_links, by_family["function"], threshold, jobs))


def _forms(classes: Sequence[Copies], tokens: Tokenized) -> list[Form]:
    """Those that can have near clones."""
    forms = []
    for number, copies in enumerate(classes):
        by_text: defaultdict[str, list[Site]] = defaultdict(list)
        for site in copies:
            if site.file.is_code and (site.listed or family(site.fragment.kind) == "function"):
                by_text[site.fragment.lexical].append(site)
        for _, sites in sorted(by_text.items()):
            excerpt = tokens.excerpt(sites[0])
            # The scorer refuses a table anyway, but only after the sweep has paid to compare it.
            is_long_table = len(excerpt.blinded) > _LONG and only_declares(excerpt)
            if not (is_long_table or _only_wraps(sites[0], excerpt)):
                forms.append(Form(excerpt, sites, number))
    return forms


def _only_wraps(site: Site, excerpt: TokenSpan) -> bool:
    """Whether a file is one definition and its imports, however many those are."""
    if excerpt.family != "file" or len(site.children) != 1:
        return False
    start, inner = site.fragment.first_token, site.children[0].fragment
    rest = excerpt.blinded[: inner.first_token - start] + excerpt.blinded[inner.end_token - start :]
    return not has_logic(rest)


def _groups(forms: Sequence[Form], threshold: float, jobs: int) -> list[list[int]]:
    """Sets of hash classes, of which every two match."""
    # One form speaks for each class, so that no class is torn between groups.
    speakers: dict[int, TokenSpan] = {}
    for form in forms:
        if any(site.listed for site in form.sites):
            speakers.setdefault(form.hash_class, form.excerpt)
    numbers, excerpts = list(speakers), list(speakers.values())
    nodes = {number: node for node, number in enumerate(numbers)}
    apart = nested_nodes(
        {site: nodes[f.hash_class] for f in forms if f.hash_class in nodes for site in f.sites}
    )
    judge = _Judge(excerpts, threshold)
    found = cliques(closest_pairs(excerpts, threshold, jobs), judge.matches, judge.all_match, apart)
    return [[numbers[node] for node in clique] for clique in found]


@dataclass(slots=True)
class _Extent:
    """How far the first `size` members of a group lie from its head."""

    size: int
    radius: int
    shortest: int


class _Judge:
    def __init__(self, excerpts: Sequence[TokenSpan], threshold: float) -> None:
        self._excerpts = excerpts
        self._threshold = threshold
        self._extents: dict[int, _Extent] = {}

    def matches(self, a: int, b: int) -> bool:
        return is_match(self._excerpts[a], self._excerpts[b], self._threshold)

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
        step = len(group) // _MOST_WITNESSES + 1
        return all(self.matches(node, member) for member in group[::-step])

    def _extent(self, group: Sequence[int]) -> _Extent:
        head = self._excerpts[group[0]].blinded
        extent = self._extents.setdefault(group[0], _Extent(1, 0, len(head)))
        for member in group[extent.size :]:
            blinded = self._excerpts[member].blinded
            extent.radius = max(extent.radius, Indel.distance(head, blinded))
            extent.shortest = min(extent.shortest, len(blinded))
        extent.size = len(group)
        return extent


def _links(forms: Sequence[Form], threshold: float, jobs: int) -> Iterator[Link]:
    excerpts = [form.excerpt for form in forms]
    for a, b in close_pairs(excerpts, threshold, jobs):
        if forms[a].hash_class != forms[b].hash_class:
            score = score_excerpts(excerpts[a], excerpts[b], threshold)
            if score is not None:
                yield forms[a].sites, forms[b].sites, Likeness("near", score)
