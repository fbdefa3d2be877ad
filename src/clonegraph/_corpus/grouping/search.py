"""Matching every selected chunk with every other, as groups or as pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from clonegraph._analysis.deferred import complete_hashes
from clonegraph._analysis.workers import Executor
from clonegraph._core.chunks import ChunkRef, by_position
from clonegraph._core.results import HASH_LEVELS
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.grouping.clusters import Cluster, cluster_of
from clonegraph._corpus.grouping.hash_classes import Copies, Variant, hash_classes
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._match.criteria import Criteria, Verdict

if TYPE_CHECKING:
    from clonegraph._corpus.grouping.near import NearGrouping

MatchedPair = tuple[ChunkRef, ChunkRef, Verdict]
# The chunks that one chunk matches. A verdict of None is worked out for each, from the hashes.
_Partners = dict[ChunkRef, list[tuple[Copies, Verdict | None]]]


@dataclass(frozen=True)
class CloneSearch:
    """Each level imports only the libraries that it needs."""

    corpus: Corpus
    selection: Selection
    criteria: Criteria
    jobs: int

    @cached_property
    def _classes(self) -> list[Copies]:
        return hash_classes(self.corpus, list(self.selection.chunks), self.criteria)

    @cached_property
    def _near_variants(self) -> list[Variant]:
        from clonegraph._corpus.grouping.near import near_variants

        return near_variants(self._classes, self.selection, self.criteria.memo)

    def candidates(self) -> "NearGrouping | None":
        """It returns while workers are still looking for them. `clusters` takes its result."""
        if not self._classes or self.criteria.level in HASH_LEVELS:
            return None
        from clonegraph._corpus.grouping.near import NearGrouping

        return NearGrouping(
            self._near_variants, self.selection, self.criteria, self.corpus.executor, self.jobs
        )

    def clusters(self, candidates: "NearGrouping | None") -> Iterator[Cluster]:
        classes, criteria = self._classes, self.criteria
        # The numbers of the classes that make up each group.
        joined: Iterable[list[int]] = candidates.groups() if candidates else ()
        if criteria.vectors is not None:
            from clonegraph._corpus.grouping.embedding import embedding_groups

            joined = embedding_groups(classes, list(joined), criteria)
        taken: set[int] = set()
        alone = ([n] for n, copies in enumerate(classes) if copies[1:] and n not in taken)
        for group in chain(joined, alone):
            taken.update(group)
            if cluster := cluster_of([classes[n] for n in group], self.selection, criteria):
                yield cluster

    def pairs(self, executor: Executor) -> Iterator[MatchedPair]:
        """Each two functions that match, in order. Only one chunk's pairs are held at a time."""
        partners: _Partners = defaultdict(list)
        current = set()
        for copies in (copies for copies in self._classes if copies[0].is_function):
            latest = self.selection.latest(copies)
            current.update(latest)
            for chunk in latest if latest[1:] else ():
                partners[chunk].append((latest, None))
        for left, right in self._candidate_pairs():
            apart = ((a, b) for a in left for b in right if not a.overlaps(b))
            verdict = self.criteria.compare(*pair) if (pair := next(apart, None)) else None
            if verdict is not None and verdict.level not in HASH_LEVELS:
                for chunks, others in ((left, right), (right, left)):
                    entry = others, verdict
                    for chunk in chunks:
                        partners[chunk].append(entry)
        complete_hashes(partners, executor)
        found = self._ordered_pairs(partners, current)
        return self._in_latest_revisions(found) if self.selection.has_revisions else found

    def _candidate_pairs(self) -> Iterator[tuple[Copies, Copies]]:
        if self.criteria.level not in HASH_LEVELS:
            from clonegraph._match.sweep import close_pairs

            functions = [v.chunks for v in self._near_variants if v.chunks[0].is_function]
            spans = [chunks[0].span for chunks in functions]
            for a, b in close_pairs(spans, self.criteria.threshold, self.jobs):
                yield functions[a], functions[b]
        if self.criteria.vectors is not None:
            from clonegraph._corpus.grouping.embedding import close_variants

            yield from (
                (a.chunks, b.chunks) for a, b in close_variants(self._classes, self.criteria)
            )

    def _ordered_pairs(self, partners: _Partners, current: set[ChunkRef]) -> Iterator[MatchedPair]:
        ordered = sorted(partners.keys() & current, key=by_position)
        rank = {chunk: n for n, chunk in enumerate(ordered)}
        for a in ordered:
            later: dict[ChunkRef, Verdict | None] = {}
            for others, verdict in partners[a]:
                for b in others:
                    if rank.get(b, -1) > rank[a] and not a.overlaps(b):
                        later.setdefault(b, verdict)
            for b in sorted(later, key=rank.__getitem__):
                if verdict := later[b] or self.criteria.compare(a, b):
                    yield a, b, verdict

    def _in_latest_revisions(self, pairs: Iterable[MatchedPair]) -> Iterator[MatchedPair]:
        """Two functions are paired in the latest revisions in which they match, and no others."""
        listed = [
            (
                frozenset((a.identity, b.identity)),
                sorted(map(self.selection.age, (a, b))),
                (a, b, v),
            )
            for a, b, v in pairs
            if a.identity != b.identity or a.file is b.file
        ]
        latest: dict[object, list[int]] = {}
        for functions, ages, _ in listed:
            latest[functions] = min(ages, latest.get(functions, ages))
        return (pair for functions, ages, pair in listed if ages == latest[functions])
