"""Groups of blocks.

Each pair of copies is grown alone, so one stretch of code comes out with slightly different ends
for each partner. Those are first made one block. The blocks are then linked as functions are, and
a group is dropped if others cover all its members.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from clonegraph._core.blocks import block_of
from clonegraph._core.chunks import Analysis, ChunkRef, File, by_position
from clonegraph._core.results import HASH_LEVELS
from clonegraph._corpus.blocks import CLOSE_COPY, BlockFinder, BlockPair, is_in_function
from clonegraph._corpus.grouping.clusters import Cluster, cluster_of
from clonegraph._corpus.grouping.judging import judged
from clonegraph._corpus.grouping.near import GroupTest
from clonegraph._corpus.grouping.outermost import Finding
from clonegraph._corpus.grouping.search import CloneSearch
from clonegraph._corpus.grouping.stretches import Stretches
from clonegraph._match.criteria import Criteria, similarity
from clonegraph._match.linkage import cliques
from clonegraph._match.routine import Judge

_SAME_STRETCH = 0.75  # of the longer block's tokens, that two blocks share
_SCORE_POWER = 4  # a verbatim copy beats a half longer one that scores 0.9
_COVERED = 0.75  # of a block's tokens, that another group has


class BlockSearch:
    """Only the latest revision of each repository is searched for blocks."""

    def __init__(self, search: CloneSearch) -> None:
        self._selection = selection = search.selection
        self._criteria = search.criteria
        self._copies: defaultdict[Analysis, list[File]] = defaultdict(list)
        for file in search.corpus.files:
            if file.chunks[0] in selection.chunks and not selection.age(file.chunks[0]):
                self._copies[file.analysis].append(file)
        self.stretches = Stretches([same[0] for same in self._copies.values()], search.criteria)

    def added_to(self, findings: Sequence[Finding], judge: Judge) -> list[Finding]:
        """The findings among whole chunks, and the blocks that those do not account for."""
        clusters = self._clusters(self._pairs(findings))
        # Equal files are a finding of their own, so merging blocks saves nothing more in them.
        searched = {same[0] for same in self._copies.values()}
        blocks = [
            Finding(cluster, [block for block in cluster.members if block.file in searched], [])
            for cluster in judged(clusters, self._selection, self._criteria, judge)
        ]
        return _outside_blocks(findings, blocks) + [found for found in blocks if found.distinct[1:]]

    def _pairs(self, findings: Sequence[Finding]) -> list[BlockPair]:
        are_grouped = _together(findings)
        # A routine near match may hide a real paste, but equal chunks tell all that is in them.
        telling = (f for f in findings if not f.cluster.routine or f.cluster.level in HASH_LEVELS)
        finder = BlockFinder(
            self._criteria,
            are_reported=_together(telling),
            are_apart=lambda a, b: not are_grouped(a, b),
        )
        return [
            (a, b, score)
            for grown in self.stretches
            for a, b, score in finder.pairs(*grown)
            if not (a.fragment.ignored or b.fragment.ignored)
        ]

    def _clusters(self, pairs: Sequence[BlockPair]) -> Iterator[Cluster]:
        selection, criteria = self._selection, self._criteria
        for group in _uncovered(_linked(pairs, criteria), criteria):
            classes: defaultdict[str, list[ChunkRef]] = defaultdict(list)
            for block in sorted(group, key=by_position):
                for file in self._copies[block.file.analysis]:
                    selection.add_block(copy := block_of(file, *_extent(block), criteria.memo))
                    classes[block.fragment.lexical].append(copy)
            yield from filter(None, [cluster_of(list(classes.values()), selection, criteria)])


def _outside_blocks(findings: Sequence[Finding], blocks: Sequence[Finding]) -> list[Finding]:
    """A callback that was copied with the statements around it is reported once, with them."""
    around: defaultdict[ChunkRef, dict[Cluster, ChunkRef]] = defaultdict(dict)
    for cluster in (found.cluster for found in blocks if not found.cluster.routine):
        for block in cluster.members:
            for inner in block.descendants() if is_in_function(block) else ():
                around[inner][cluster] = block

    def is_inside(members: Sequence[ChunkRef]) -> bool:
        return any(
            len({around[m][cluster] for m in members if cluster in around[m]}) == len(members)
            for cluster in around.get(members[0], ())
        )

    return [found for found in findings if not is_inside(found.cluster.members)]


def _together(findings: Iterable[Finding]) -> Callable[[ChunkRef, ChunkRef], bool]:
    """A test of whether one of these findings has two chunks."""
    holding: defaultdict[ChunkRef, set[int]] = defaultdict(set)
    for number, finding in enumerate(findings):
        for member in finding.cluster.members:
            holding[member].add(number)
    return lambda a, b: a in holding and not holding[a].isdisjoint(holding.get(b, ()))


def _linked(pairs: Sequence[BlockPair], criteria: Criteria) -> list[set[ChunkRef]]:
    same = _same_stretches(block for a, b, _ in pairs for block in (a, b))
    blocks = sorted(set(same.values()), key=by_position)
    numbers = {block: n for n, block in enumerate(blocks)}
    strongest_first = sorted(pairs, key=lambda pair: -pair[0].size * pair[2] ** _SCORE_POWER)
    edges = dict.fromkeys((numbers[same[a]], numbers[same[b]]) for a, b, _ in strongest_first)
    test = GroupTest(blocks, criteria)
    groups = [
        {blocks[n] for n in found} for found in cliques(edges, test.matches, test.all_match, {})
    ]
    # Linkage may part a block from its best match. That pair is then a group of its own.
    best = {same[block]: {a, b} for a, b, _ in reversed(strongest_first) for block in (a, b)}
    return [*sorted(groups, key=_longest_first), *sorted(best.values(), key=_longest_first)]


def _longest_first(group: set[ChunkRef]) -> tuple[object, ...]:
    return -min(block.size for block in group), -len(group), sorted(map(by_position, group))


def _same_stretches(blocks: Iterable[ChunkRef]) -> dict[ChunkRef, ChunkRef]:
    """For each block, the one that stands for it: the commonest of those with nearly its extent."""
    counts = Counter(blocks)
    chosen: defaultdict[ChunkRef | None, list[ChunkRef]] = defaultdict(list)
    same = {}
    for block in sorted(counts, key=lambda block: (-counts[block], -block.size, block.position)):
        alike = (
            other
            for other in chosen[block.parent]
            if _shared(block, other) >= _SAME_STRETCH * max(_length(block), _length(other))
        )
        same[block] = next(alike, block)
        if same[block] is block:
            chosen[block.parent].append(block)
    return same


def _uncovered(groups: Iterable[set[ChunkRef]], criteria: Criteria) -> Iterator[set[ChunkRef]]:
    """Those that the groups before them do not cover."""
    kept: defaultdict[File, list[tuple[int, int, int]]] = defaultdict(list)

    def covering_groups(block: ChunkRef) -> set[int]:
        first, end = _extent(block)
        return {
            n
            for low, high, n in kept[block.file]
            if low < end
            and first < high
            and min(end, high) - max(first, low) >= _COVERED * (end - first)
        }

    for number, group in enumerate(groups):
        covering = list(map(covering_groups, group))
        # A looser group is dropped even if it takes several others to cover it.
        if not (set.intersection(*covering) or (all(covering) and _is_loose(group, criteria))):
            for block in group:
                kept[block.file].append((*_extent(block), number))
            yield group


def _is_loose(group: set[ChunkRef], criteria: Criteria) -> bool:
    first, *others = sorted(group, key=by_position)
    return any(similarity(first, other, criteria.memo).score < CLOSE_COPY for other in others)


def _extent(block: ChunkRef) -> tuple[int, int]:
    return block.fragment.first_token, block.fragment.end_token


def _length(block: ChunkRef) -> int:
    return block.fragment.end_token - block.fragment.first_token


def _shared(a: ChunkRef, b: ChunkRef) -> int:
    """How many tokens two blocks of one file have in common."""
    x, y = a.fragment, b.fragment
    return min(x.end_token, y.end_token) - max(x.first_token, y.first_token)
