"""Finding blocks: the seed indexes propose anchors, which are grown, and `Criteria` decides."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product, starmap

from rapidfuzz.distance import Postfix

from clonegraph._core.blocks import block_of, chunk_around, token_count
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import HASH_LEVELS
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.matcher import Hit
from clonegraph._match.criteria import Criteria, Verdict, similarity
from clonegraph._match.growth import Range, Segment, grow, whole_statements
from clonegraph._match.seeds import RUN, WINDOW, Anchor, seeds_in

BlockPair = tuple[ChunkRef, ChunkRef, Verdict]

# In a function, callbacks count towards a block that has this share of the least size besides.
_OWN_SHARE = 0.3
_LONGEST_REACH = 1024
CLOSE_COPY = 0.95
SHORTEST_LOOKUP = RUN + WINDOW - 1  # a shorter block may hold no seed


@dataclass
class BlockFinder:
    """For one search, on one thread. It grows each stretch of two files once."""

    criteria: Criteria
    # Whether a match of two chunks is reported, so that no block inside both need be.
    are_reported: Callable[[ChunkRef, ChunkRef], bool] = lambda *_: False
    # Whether two functions are in no group together, although they may match.
    are_apart: Callable[[ChunkRef, ChunkRef], bool] = lambda *_: False
    _grown: defaultdict[tuple[File, File, int], list[Range]] = field(
        default_factory=lambda: defaultdict(list), init=False
    )
    _functions_match: dict[tuple[ChunkRef, ChunkRef], bool] = field(
        default_factory=dict, init=False
    )

    def pairs(self, a: File, b: File, anchor: Anchor) -> Iterator[BlockPair]:
        """The matching blocks that an anchor leads to, unless an earlier anchor led there."""
        i, j, length = anchor.a_first, anchor.b_first, anchor.length
        if (a is b and i == j) or any(low <= i < high for low, high in self._grown[a, b, j - i]):
            return
        around = chunk_around(a, i, i + length), chunk_around(b, j, j + length)
        if any(starmap(self.are_reported, _enclosing_pairs(*around))):
            return
        within = self.criteria.memo(_limits, a, b, i, j)
        # Growing over changed names can reach code that only has the same shape, and spoil a
        # verbatim copy. So if nothing matches, the verbatim tokens are tried alone.
        for is_blinded in (False,) if self.criteria.level in HASH_LEVELS else (True, False):
            ours, theirs = (file.analysis.strings[0 if is_blinded else 1] for file in (a, b))
            segments = self.criteria.memo(grow, ours, theirs, i, j, within, gaps=is_blinded)
            candidates = list(self._candidates(a, b, segments))
            found = [(x, y, v) for x, y in candidates if (v := self.criteria.compare(x, y))]
            if found or not (candidates and is_blinded):
                for first, b_first, size in segments:
                    self._grown[a, b, b_first - first].append((first, first + size))
                yield from found
                return

    def _candidates(
        self, a: File, b: File, segments: Sequence[Segment]
    ) -> Iterator[tuple[ChunkRef, ChunkRef]]:
        least = self.criteria.min_block_tokens
        if not segments or segments[-1].a_first + segments[-1].length - segments[0].a_first < least:
            return
        for ours, theirs in whole_statements(a.analysis.tokens, b.analysis.tokens, segments, least):
            around = chunk_around(a, *ours), chunk_around(b, *theirs)
            is_wanted = self._stands_alone(around[0], *ours) and self._stands_alone(
                around[1], *theirs
            )
            if is_wanted and not self._lie_in_clones(*around, ours, theirs):
                yield block_of(a, *ours), block_of(b, *theirs)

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

    def _lie_in_clones(self, a: ChunkRef, b: ChunkRef, ours: Range, theirs: Range) -> bool:
        """Whether a match of these chunks, or of two around them, accounts for their blocks."""
        enclosing = _enclosing_pairs(a, b)
        if any(starmap(self.are_reported, enclosing)):
            return True
        matching = [(x, y) for x, y in enclosing if x.is_function and self._match(x, y)]
        if not (matching and all(starmap(self.are_apart, matching))):
            return bool(matching)
        # Linkage parted the functions, so nothing else would show a paste between them.
        return similarity(block_of(a.file, *ours), block_of(b.file, *theirs)).score < CLOSE_COPY

    def _match(self, a: ChunkRef, b: ChunkRef) -> bool:
        if (a, b) not in self._functions_match:
            self._functions_match[a, b] = self.criteria.match_level(a, b) is not None
        return self._functions_match[a, b]

    def pairs_with(
        self, corpus: Corpus, file: File, ranges: Iterable[Range]
    ) -> Iterator[BlockPair]:
        """The blocks of a file that have a copy in the corpus, seeded from these ranges of it."""
        seeds = seeds_in(file.analysis.seed_row(), ranges)
        for other, anchor in corpus.block_anchors(seeds, self.criteria.min_block_tokens):
            yield from self.pairs(file, other, anchor)


def _enclosing_pairs(a: ChunkRef, b: ChunkRef) -> list[tuple[ChunkRef, ChunkRef]]:
    return [(x, y) for x, y in product((a, *a.ancestors()), (b, *b.ancestors())) if x is not y]


def _limits(a: File, b: File, i: int, j: int) -> tuple[Range, Range]:
    """Two blocks of one file must not overlap. The later one takes the equal tokens before it."""
    a_size, b_size = (len(file.analysis.strings[0]) for file in (a, b))
    if a is not b:
        return (0, a_size), (0, b_size)
    low, high = sorted((i, j))
    blinded, reach = a.analysis.strings[0], min(high - low, low, _LONGEST_REACH)
    boundary = high - Postfix.similarity(blinded[low - reach : low], blinded[high - reach : high])
    first, second = (0, boundary), (boundary, a_size)
    return (first, second) if i < j else (second, first)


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
        seen.update((other, segment.b_first - segment.a_first) for segment in segments)
        tokens = file.analysis.tokens, other.analysis.tokens
        least = (own[1] - own[0]) // 2
        for _, theirs in whole_statements(*tokens, segments, least) if segments else ():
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
