"""All that one chunk matches in a corpus. Indexes propose candidates, and `Criteria` decides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clonegraph._core.chunks import ChunkRef, Hash, by_position
from clonegraph._core.results import LEVELS, Level
from clonegraph._core.tokens import Family
from clonegraph._corpus.corpus import Corpus
from clonegraph._match.criteria import Criteria, Verdict

Filter = Callable[[ChunkRef], bool]


class Hit(NamedTuple):
    chunk: ChunkRef
    level: Level
    score: float

    @property
    def rank(self) -> tuple[int, float]:
        """A sort key that puts the strongest first."""
        return LEVELS.index(self.level), -self.score


class Matches(NamedTuple):
    hits: list[Hit]  # strongest first
    is_complete: bool  # False if the budget left candidates uncompared


@dataclass
class Matcher:
    """For one thread. It caches hash lookups, so that n copies cost one lookup and not n."""

    corpus: Corpus
    criteria: Criteria
    keep: Filter | None = None  # the chunks that can be a match at all
    order: Callable[[ChunkRef], Any] = by_position  # among equal copies
    # The most candidates to compare for each hash level and each layer, counted after filters.
    budget: int | None = None
    _copies: dict[tuple[object, ...], list[ChunkRef]] = field(default_factory=dict, init=False)

    def copies(self, family: Family, *hashes: Hash) -> list[ChunkRef]:
        """The chunks of a family with any of these hashes, in order."""
        if (key := (family, *hashes)) not in self._copies:
            found = (chunk for chunk in self.corpus.with_hashes(hashes) if chunk.family == family)
            self._copies[key] = sorted(filter(self.keep, found), key=self.order)
        return self._copies[key]

    def matches(
        self, chunk: ChunkRef, accept: Filter | None = None, proposed: Iterable[ChunkRef] = ()
    ) -> Matches:
        """`accept` filters for this chunk alone. `proposed` adds candidates, such as a model's."""
        hits: list[Hit] = []
        seen = {chunk}
        is_complete = True
        # A much-copied function is scored once.
        verdicts: dict[tuple[str, str | None], Verdict | None] = {}
        for candidates in self._candidates(chunk, proposed) if chunk.size else ():
            compared = 0
            for other in candidates:
                if other in seen or chunk.overlaps(other) or (accept and not accept(other)):
                    continue
                if compared == self.budget:
                    is_complete = False
                    break
                compared += 1
                seen.add(other)
                key = other.fragment.exact, other.fragment.canonical
                if chunk.hash_level(other):
                    verdict = self.criteria.compare(chunk, other)
                elif (verdict := verdicts.get(key)) is None and key not in verdicts:
                    verdict = verdicts[key] = self.criteria.compare(chunk, other)
                if verdict is not None:
                    hits.append(Hit(other, *verdict))
        self.corpus.complete(hit.chunk for hit in hits)
        return Matches(sorted(hits, key=lambda hit: hit.rank), is_complete)

    def _candidates(
        self, chunk: ChunkRef, proposed: Iterable[ChunkRef]
    ) -> Iterator[Iterable[ChunkRef]]:
        """Each source of candidates has its own budget, so that no crowd hides a closer match."""
        hashes = chunk.hashes(self.criteria.hash_levels)
        if self.budget is None:
            yield self.copies(chunk.family, *hashes)
        else:
            yield from (self.copies(chunk.family, one) for one in hashes)
        if self.criteria.can_score(chunk):
            for found in self.corpus.near_candidates(chunk.span, self.criteria.threshold):
                yield filter(self.keep, found)
            yield filter(self.keep, proposed)
