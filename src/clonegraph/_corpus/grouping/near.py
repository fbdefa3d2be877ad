"""Groups of hash classes that are near clones of each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from clonegraph._analysis.workers import Executor
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.memo import Memo
from clonegraph._core.tokens import FAMILIES
from clonegraph._corpus.grouping.hash_classes import Copies, Variant, variants
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._corpus.grouping.sweeps import swept
from clonegraph._match.criteria import Criteria
from clonegraph._match.linkage import cliques, nested_nodes
from clonegraph._match.noise import LONG_TABLE, has_logic, only_declares
from clonegraph._match.scorer import edit_count, most_edits

# Between larger groups than this, the noise rules are applied to their first members only.
_FULLY_SCORED_PAIRS = 64
# A newcomer to a loose group larger than this is compared with a sample, to stay linear.
_SAMPLE_SIZE = 200


def near_variants(classes: Sequence[Copies], selection: Selection, memo: Memo) -> list[Variant]:
    """Those that can have near clones."""

    def can_match(variant: Variant) -> bool:
        chunk = variant.chunks[0]
        if not chunk.is_function and selection.ungrouped.issuperset(variant.chunks):
            return False
        # The scorer refuses a table anyway, but only after the sweep has paid to compare it.
        is_long_table = chunk.size > LONG_TABLE and memo(_only_declares, chunk)
        return not (is_long_table or _only_wraps(chunk, selection))

    return list(filter(can_match, variants(classes)))


def _only_declares(chunk: ChunkRef) -> bool:
    return only_declares(chunk.span)


def _only_wraps(chunk: ChunkRef, selection: Selection) -> bool:
    """Whether a file is one definition and its imports, however many those are."""
    if chunk.family != "file" or (child := selection.only_children.get(chunk)) is None:
        return False
    start, inner, blinded = chunk.fragment.first_token, child.fragment, chunk.span.blinded
    return not has_logic(blinded[: inner.first_token - start] + blinded[inner.end_token - start :])


class NearGrouping:
    """Making it starts the search for candidates."""

    def __init__(
        self,
        found: Sequence[Variant],
        selection: Selection,
        criteria: Criteria,
        executor: Executor | None,
        jobs: int,
    ) -> None:
        self._criteria = replace(criteria, vectors=None)
        self._families = [[v for v in found if v.chunks[0].family == name] for name in FAMILIES]
        self._chosen = [_representatives(family, selection) for family in self._families]
        spans = ([chunk.span for chunk in chosen.values()] for chosen in self._chosen)
        self._edges = swept(spans, criteria, executor, jobs)

    def groups(self) -> Iterator[list[int]]:
        """Sets of hash classes, of which every two match. It uses the candidates up."""
        for like, chosen in zip(self._families, self._chosen, strict=True):
            numbers = list(chosen)
            nodes = {number: node for node, number in enumerate(numbers)}
            apart = nested_nodes({c: nodes[n] for chunks, n in like if n in nodes for c in chunks})
            test = GroupTest(list(chosen.values()), self._criteria)
            edges = next(self._edges)  # last, as it waits for the sweep
            for clique in cliques(edges, test.matches, test.all_match, apart):
                yield [numbers[node] for node in clique]


def _representatives(like: Sequence[Variant], selection: Selection) -> dict[int, ChunkRef]:
    """One chunk for each class, so that no class is split between groups."""
    chosen: dict[int, ChunkRef] = {}
    for chunks, number in like:
        if not selection.ungrouped.issuperset(chunks):
            chosen.setdefault(number, chunks[0])
    return chosen


@dataclass(slots=True)
class _Extent:
    """How far the first `size` members of a group lie from its first."""

    size: int
    radius: int
    shortest: int


class GroupTest:
    """Whether two groups may be joined, without comparing every two of their members."""

    def __init__(self, chunks: Sequence[ChunkRef], criteria: Criteria) -> None:
        self._chunks = chunks
        self._criteria = criteria
        self._extents: dict[int, _Extent] = {}

    def matches(self, a: int, b: int) -> bool:
        return self._criteria.match_level(self._chunks[a], self._chunks[b]) is not None

    def all_match(self, large: Sequence[int], small: Sequence[int]) -> bool:
        if len(large) * len(small) <= _FULLY_SCORED_PAIRS:
            return all(self.matches(a, b) for a in large for b in small)
        return all(self.matches(large[0], b) and self._is_close_to_all(b, large) for b in small)

    def _is_close_to_all(self, node: int, group: Sequence[int]) -> bool:
        own, extent = self._chunks[node].span.blinded, self._extent(group)
        # Edit distance is a metric, so a tight group of any size takes one comparison.
        farthest = edit_count(own, self._chunks[group[0]].span.blinded) + extent.radius
        if farthest <= most_edits(len(own) + extent.shortest, self._criteria.threshold):
            return True
        step = len(group) // _SAMPLE_SIZE + 1
        return all(self.matches(node, member) for member in group[::-step])

    def _extent(self, group: Sequence[int]) -> _Extent:
        first = self._chunks[group[0]].span.blinded
        extent = self._extents.setdefault(group[0], _Extent(1, 0, len(first)))
        for member in group[extent.size :]:
            blinded = self._chunks[member].span.blinded
            extent.radius = max(extent.radius, edit_count(first, blinded))
            extent.shortest = min(extent.shortest, len(blinded))
        extent.size = len(group)
        return extent
