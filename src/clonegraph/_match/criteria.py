"""What counts as a match. Every command takes its verdict on two chunks from `Criteria.compare`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from clonegraph._core.chunks import ChunkRef
from clonegraph._core.memo import NO_MEMO, Memo
from clonegraph._core.results import HASH_LEVELS, LEVELS, Level
from clonegraph._core.settings import SMALLEST_BLOCK, Settings
from clonegraph._core.tokens import TokenSpan
from clonegraph._match import scorer
from clonegraph._match.formatting import unformatted

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors

# The lowest at which no pair labelled as unrelated matched: see benchmarks/embeddings.py.
DEFAULT_COSINE = 0.85
# A block has no name and no signature to show that it is one idea, so it must be larger.
_BLOCK_SIZE_FACTOR = 1.4


class Verdict(NamedTuple):
    level: Level
    score: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Criteria:
    """Wherever two commands are meant to differ, the difference is one of these fields."""

    level: Level = "near"  # the loosest that matches
    threshold: float = scorer.DEFAULT_THRESHOLD
    cosine: float = DEFAULT_COSINE
    vectors: "Vectors | None" = None  # by lexical hash, for level `embedding`
    min_tokens: int = 0
    min_block_tokens: int = 0
    short_copies: bool = False  # equal hashes match below `min_tokens` too
    languages: frozenset[str] | None = None  # None is all of them
    mixed_kinds: bool = False  # a function may match a class or a whole file
    noise_rules: bool = True  # code that only has its shape in common does not match
    memo: Memo = NO_MEMO  # it changes no verdict

    @staticmethod
    def of(level: Level, threshold: float | None, **others: Any) -> "Criteria":
        """From what users give: one threshold, which at level `embedding` is the cosine."""
        if threshold is not None:
            others["cosine" if level == "embedding" else "threshold"] = float(threshold)
        return Criteria(level=level, **others)

    @staticmethod
    def from_settings(settings: Settings, **others: Any) -> "Criteria":
        derived = max(SMALLEST_BLOCK, round(settings.min_tokens * _BLOCK_SIZE_FACTOR))
        return Criteria.of(
            settings.level,
            settings.threshold,
            min_tokens=settings.min_tokens,
            min_block_tokens=settings.min_block_tokens or derived,
            **others,
        )

    @property
    def level_threshold(self) -> float:
        """The threshold that users set and see."""
        return self.cosine if self.level == "embedding" else self.threshold

    @property
    def hash_levels(self) -> tuple[Level, ...]:
        return HASH_LEVELS[: LEVELS.index(self.level) + 1]

    def is_large_enough(self, chunk: ChunkRef) -> bool:
        least = self.min_block_tokens if chunk.family == "block" else self.min_tokens
        return chunk.size >= (least or 1)

    def can_score(self, chunk: ChunkRef) -> bool:
        """Whether a chunk can match beyond the hash levels."""
        is_loose = self.level not in HASH_LEVELS
        return is_loose and chunk.has_span and self.is_large_enough(chunk)

    def compare(self, a: ChunkRef, b: ChunkRef) -> Verdict | None:
        """The strictest level at which two chunks match, with its score. It is symmetric."""
        level = self.match_level(a, b)
        if level is None:
            return None
        if level == "near":
            return Verdict(level, self.memo(_score, a, b))
        return Verdict(level, self._cosine(a, b) if level == "embedding" else 1.0)

    def match_level(self, a: ChunkRef, b: ChunkRef) -> Level | None:
        """The first half of `compare`, for a caller that would not use the costly score."""
        if not self._are_comparable(a, b):
            return None
        if (level := a.hash_level(b)) and level in self.hash_levels:
            is_wanted = self.short_copies or (self.is_large_enough(a) and self.is_large_enough(b))
            return level if is_wanted else None
        if not (self.can_score(a) and self.can_score(b)):
            return None
        # The noise rules make up for blinding, and nothing is blinded in data.
        noise_rules = self.noise_rules and a.file.analysis.is_code
        if self.memo(_are_near, a, b, self.threshold, noise_rules):
            return "near"
        return "embedding" if self._cosine(a, b) >= self.cosine else None

    def _are_comparable(self, a: ChunkRef, b: ChunkRef) -> bool:
        if not (a.size and b.size) or (a.file is b.file and a.overlaps(b)):
            return False
        if self.languages is not None and not {a.language, b.language} <= self.languages:
            return False
        return self.mixed_kinds or a.family == b.family

    def _cosine(self, a: ChunkRef, b: ChunkRef) -> float:
        keys = a.fragment.lexical, b.fragment.lexical
        if self.vectors is None or not all(key in self.vectors for key in keys):
            return -1.0
        return self.vectors.cosine(*keys) if self.mixed_kinds or a.is_function else -1.0


_ANYTHING = Criteria(threshold=0, mixed_kinds=True, noise_rules=False)


def similarity(a: ChunkRef, b: ChunkRef, memo: Memo = NO_MEMO) -> Verdict:
    """The level and score of two chunks that belong together, however little they are alike."""
    if (level := _ANYTHING.match_level(a, b)) == "near":
        return Verdict(level, memo(_score, a, b))
    return Verdict(level, 1.0) if level else Verdict("near", 0.0)


def _are_near(a: ChunkRef, b: ChunkRef, threshold: float, noise_rules: bool) -> bool:
    return scorer.is_match(*_one_family(a.span, b.span), threshold, noise_rules=noise_rules)


def _score(a: ChunkRef, b: ChunkRef) -> float:
    return scorer.score(*_one_family(unformatted(a).span, unformatted(b).span))


def _one_family(first: TokenSpan, second: TokenSpan) -> tuple[TokenSpan, TokenSpan]:
    """Chunks of different kinds are both scored as functions."""
    if first.family == second.family:
        return first, second
    return replace(first, family="function"), replace(second, family="function")
