"""Finding blocks: the seed indexes propose anchors, which are grown, and `Criteria` decides."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product, starmap
from typing import Any

from clonegraph._core.blocks import block_of, chunk_around, token_count
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import HASH_LEVELS
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.matcher import Hit
from clonegraph._match.criteria import Criteria, Verdict, similarity
from clonegraph._match.growth import Code, Range, Stretch, grow, stretches, whole_statements
from clonegraph._match.seeds import near_gained, seeds_in
from clonegraph._match.winnowing import RUN, WINDOW

BlockPair = tuple[ChunkRef, ChunkRef, float]  # with a rough score

# In a function, callbacks count towards a block that has this share of the least size besides.
_OWN_SHARE = 0.3
CLOSE_COPY = 0.95
# About 13,000 tokens. A page or a style sheet that long can repeat itself thousands of times.
_MANY_SEEDS = 2000
SHORTEST_LOOKUP = RUN + WINDOW - 1  # a shorter block may hold no seed


@dataclass
class BlockFinder:
    """For one search, on one thread."""

    criteria: Criteria
    # Whether a match of two chunks is reported, so that no block inside both need be.
    are_reported: Callable[[ChunkRef, ChunkRef], bool] = lambda *_: False
    # Whether two functions are in no group together, although they may match.
    are_apart: Callable[[ChunkRef, ChunkRef], bool] = lambda *_: False
    _functions_match: dict[tuple[ChunkRef, ChunkRef], bool] = field(
        default_factory=dict, init=False
    )

    def pairs(self, a: File, b: File, found: Iterable[Stretch]) -> Iterator[BlockPair]:
        """The blocks that match, of those that were grown."""
        memo = self.criteria.memo
        for a_first, a_end, b_first, b_end, score in found:
            ours, theirs = (a_first, a_end), (b_first, b_end)
            around = chunk_around(a, *ours), chunk_around(b, *theirs)
            if (
                self._stands_alone(around[0], *ours)
                and self._stands_alone(around[1], *theirs)
                and not self._lie_in_clones(*around, score)
            ):
                blocks = block_of(a, *ours, memo), block_of(b, *theirs, memo)
                if self.criteria.match_level(*blocks):
                    yield *blocks, score

    def _stands_alone(self, around: ChunkRef, first: int, end: int) -> bool:
        """Whether a block is large enough beside the chunks in it, which are compared whole."""
        own = size = token_count(around.file, first, end)
        reached = first
        for chunk in around.chunks_within(first, end):
            if chunk.fragment.ignored:
                return False
            if chunk.fragment.first_token >= reached and self.criteria.is_large_enough(chunk):
                own, reached = own - chunk.size, chunk.fragment.end_token
        least = self.criteria.min_block_tokens
        return own >= least or (around.is_function and size >= least and own >= least * _OWN_SHARE)

    def _lie_in_clones(self, a: ChunkRef, b: ChunkRef, score: float) -> bool:
        """Whether a match of these chunks, or of two around them, accounts for their blocks."""
        enclosing = _enclosing_pairs(a, b)
        if any(starmap(self.are_reported, enclosing)):
            return True
        matching = [(x, y) for x, y in enclosing if x.is_function and self._match(x, y)]
        if not (matching and all(starmap(self.are_apart, matching))):
            return bool(matching)
        # Linkage parted the functions, so nothing else would show a paste between them.
        return score < CLOSE_COPY

    def _match(self, a: ChunkRef, b: ChunkRef) -> bool:
        if (a, b) not in self._functions_match:
            self._functions_match[a, b] = self.criteria.match_level(a, b) is not None
        return self._functions_match[a, b]

    def pairs_with(
        self,
        corpus: Corpus,
        file: File,
        ranges: Iterable[Range],
        is_wanted: Callable[[File], bool] = lambda _: True,
        earlier: File | None = None,
    ) -> Iterator[tuple[ChunkRef, ChunkRef, Verdict]]:
        """The blocks of a file that have a copy in a wanted one, seeded from these ranges of it.

        Given its `earlier` version, those that it had then may be left out.
        """
        seeds = seeds_in(row := file.analysis.seed_row(), ranges)
        if earlier is not None and len(seeds) > _MANY_SEEDS:
            reach = 2 * self.criteria.min_block_tokens
            seeds = near_gained(seeds, row, earlier.analysis.seed_row(), reach)
        starts: defaultdict[File, list[tuple[int, int]]] = defaultdict(list)
        for other, anchor in corpus.block_anchors(seeds, self.criteria.min_block_tokens):
            if not is_wanted(other):
                continue
            i, j, length = anchor.a_first, anchor.b_first, anchor.length
            around = chunk_around(file, i, i + length), chunk_around(other, j, j + length)
            if not any(starmap(self.are_reported, _enclosing_pairs(*around))):
                starts[other].append((i, j))
        for other, anchors in starts.items():
            bounds = growth_bounds(self.criteria)
            found = stretches_of(file, other, file is other, tuple(anchors), *bounds)
            for a, b, _ in self.pairs(file, other, found):
                yield a, b, similarity(a, b)


def stretches_of(a: File, b: File, *others: Any) -> list[Stretch]:
    return stretches(Code.of(a.analysis), Code.of(b.analysis), *others)


def growth_bounds(criteria: Criteria) -> tuple[int, float]:
    """The least size and the threshold, as `stretches` takes them."""
    return criteria.min_block_tokens, 1 if criteria.level in HASH_LEVELS else criteria.threshold


def _enclosing_pairs(a: ChunkRef, b: ChunkRef) -> list[tuple[ChunkRef, ChunkRef]]:
    return [(x, y) for x, y in product((a, *a.ancestors()), (b, *b.ancestors())) if x is not y]


def copies_of_block(corpus: Corpus, block: ChunkRef, criteria: Criteria) -> list[Hit]:
    """The blocks that match one as a whole, strongest first. They may be whole chunks' bodies."""
    file, own = block.file, (block.fragment.first_token, block.fragment.end_token)
    hits: dict[ChunkRef, Hit] = {}
    seen: set[tuple[File, int]] = set()
    for other, anchor in corpus.block_anchors(seeds_in(file.analysis.seed_row(), [own]), 0):
        i, j = anchor.a_first, anchor.b_first
        if (other, j - i) in seen or (other is file and own[0] <= j < own[1]):
            continue
        blinded = file.analysis.strings[0], other.analysis.strings[0]
        segments = grow(*blinded, i, j, (own, (0, len(blinded[1]))), gaps=True)
        seen.update((other, b_first - a_first) for a_first, b_first, _ in segments)
        statements = file.analysis.tokens.statements, other.analysis.tokens.statements
        for _, theirs in whole_statements(*statements, segments, (own[1] - own[0]) // 2):
            if verdict := criteria.compare(block, copy := block_of(other, *theirs)):
                hits[copy] = Hit(copy, *verdict)
    return without_overlaps(sorted(hits.values(), key=lambda hit: (hit.rank, hit.chunk.position)))


def lookup_warnings(block: ChunkRef, criteria: Criteria) -> tuple[str, ...]:
    """What `copies_of_block` cannot find."""
    warnings = []
    if len(block.span.blinded) < SHORTEST_LOOKUP:
        warnings.append(f"copies of a block of under {SHORTEST_LOOKUP} tokens may be missed")
    if criteria.level == "canonical":
        warnings.append("a block has no canonical hash: level near finds its renamed copies")
    return tuple(warnings)


def is_in_function(block: ChunkRef) -> bool:
    return block.parent is not None and block.parent.is_function


def without_overlaps(hits: Iterable[Hit]) -> list[Hit]:
    """Of blocks that overlap, the first."""
    kept: defaultdict[File, list[ChunkRef]] = defaultdict(list)
    result = []
    for hit in hits:
        if not any(map(hit.chunk.overlaps, kept[hit.chunk.file])):
            kept[hit.chunk.file].append(hit.chunk)
            result.append(hit)
    return result
