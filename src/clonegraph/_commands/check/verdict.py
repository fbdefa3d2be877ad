"""Which matches of the checked code are findings.

A change adds `total2` and `total3`, both copies of the stored `total`, and edits `f` and `g`:

    total2 matches total, total3    total3 is newer and reports that match itself: total remains
    total3 matches total, total2    both remain, unless an entry of the allow file accepts total3
    f matches g                     no finding, if they were copies before the change too

So each match passes these filters in turn: is the other chunk older, is the duplication new, is
it not inside a larger match, is it more than routine, and is it neither ignored nor allowed.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from typing import NamedTuple

from clonegraph._commands.check import wording
from clonegraph._commands.check.allowances import CloneId, fingerprint
from clonegraph._commands.check.policy import Entry, Policy
from clonegraph._commands.check.results import Allowance
from clonegraph._commands.check.subject import Notes, Subject
from clonegraph._commands.check.worth import Worth
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import HASH_LEVELS, Progress
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.matcher import Hit, Matcher, Matches
from clonegraph._match.criteria import Criteria, similarity

# The checked chunks share this many comparisons, so that n copies do not cost n² of them.
_COMPARISONS = 20_000
_LEAST_BUDGET = 16


class Finding(NamedTuple):
    candidate: ChunkRef
    hits: list[tuple[Hit, CloneId]]  # best first
    is_complete: bool


class _Origin(IntEnum):
    """Where a chunk is from, oldest first."""

    PROJECT = 0
    OTHER_REPOSITORY = 1
    CHECKED = 2


@dataclass
class Gate:
    corpus: Corpus
    criteria: Criteria
    subject: Subject
    policy: Policy
    notes: Notes
    progress: Progress | None = None
    allowed: dict[Allowance, None] = field(default_factory=dict)
    # For a candidate that has only routine matches, the best of them.
    routine: dict[ChunkRef, Hit] = field(default_factory=dict)
    _matches: dict[ChunkRef, Matches] = field(default_factory=dict)

    def findings(self) -> Iterator[Finding]:
        unfinished = []
        for done, candidate in enumerate(self.subject.candidates):
            if self.progress is not None:
                self.progress("Comparing", done, len(self.subject.candidates))
            if self._is_reported_by_members(candidate) or not self.is_searched(candidate):
                continue
            hits, is_complete = self._older_matches(candidate)
            hits = [hit for hit in hits if self._is_new_duplicate(candidate, hit)]
            if finding := self.finding(candidate, hits, is_complete=is_complete):
                yield finding
            elif not (
                (hits and candidate not in self.routine)
                or is_complete
                or self.is_suppressed(candidate)
            ):
                unfinished.append(candidate)
        if unfinished:
            self.notes.unchecked.append(wording.too_many_matches(unfinished))

    def finding(self, candidate: ChunkRef, hits: list[Hit], *, is_complete: bool) -> Finding | None:
        """What remains of new duplicates without the routine, the ignored and the allowed ones."""
        hits = self._unignored(candidate, self._without_routine(candidate, hits))
        entries = self.policy.entries_for(fingerprint(candidate.fragment))
        if (
            not hits
            or self._accepts(candidate, entries, partial(self._copy_number, candidate, hits))
            or self._is_in_accepted(candidate)
        ):
            return None
        hits = [hit for hit in hits if not self._is_in_accepted(hit.chunk, candidate)]
        named = self._with_ids(candidate, hits)
        return Finding(candidate, named, is_complete) if named else None

    @cached_property
    def worth(self) -> Worth:
        return Worth(self.corpus, self.subject, self.policy)

    def _without_routine(self, candidate: ChunkRef, hits: list[Hit]) -> list[Hit]:
        kept = [hit for hit in hits if self.worth.counts(candidate, hit.chunk)]
        if hits and not kept and not (candidate.fragment.ignored or hits[0].chunk.fragment.ignored):
            self.routine[candidate] = hits[0]
        return kept

    @cached_property
    def _matcher(self) -> Matcher:
        budget = max(_LEAST_BUDGET, _COMPARISONS // max(1, len(self.subject.candidates)))
        return Matcher(self.corpus, self.criteria, self.is_searched, self._seniority, budget)

    def hits(self, chunk: ChunkRef) -> list[Hit]:
        """What a chunk matches, best first, whether or not that is a finding."""
        if chunk not in self._matches:
            self._matches[chunk] = self._best_first(chunk, self._matcher.matches(chunk))
        return self._matches[chunk].hits

    def _older_matches(self, candidate: ChunkRef) -> Matches:
        is_older = partial(self.is_newer, candidate)
        hits = [hit for hit in self.hits(candidate) if is_older(hit.chunk)]
        if self._matches[candidate].is_complete:
            return Matches(hits, True)
        # Newer copies may have used up the budget, so search again without them.
        return self._best_first(candidate, self._matcher.matches(candidate, is_older))

    def _best_first(self, chunk: ChunkRef, found: Matches) -> Matches:
        ranked = sorted(found.hits, key=partial(self.merit, chunk))
        return found._replace(hits=list(_without_overlaps(ranked)))

    def merit(self, chunk: ChunkRef, hit: Hit) -> tuple[object, ...]:
        """A sort key that puts the best of a chunk's matches first."""
        other = hit.chunk
        return (
            not self.is_substantial(other),  # a short match never blocks
            hit.rank,
            not self.policy.is_source(other.file),
            other.file.bundle in self.subject.foreign,
            other in self._novelty,
            other.fragment.symbol != chunk.fragment.symbol,
            other.position,
        )

    def is_substantial(self, *chunks: ChunkRef) -> bool:
        return all(map(self.criteria.is_large_enough, chunks))

    def has_copy(self, chunk: ChunkRef) -> bool:
        """Whether it has a match that is neither short nor routine."""
        return any(self._is_strong(chunk, hit.chunk) for hit in self.hits(chunk))

    def _is_strong(self, chunk: ChunkRef, other: ChunkRef) -> bool:
        return self.is_substantial(chunk, other) and self.worth.counts(chunk, other)

    def is_suppressed(self, chunk: ChunkRef) -> bool:
        return not self.is_searched(chunk) or (
            chunk.fragment.ignored and self.policy.trusts_new_comments
        )

    def is_searched(self, chunk: ChunkRef) -> bool:
        """Whether neither a path rule covers it, nor an ignore comment that it had before."""
        if self.policy.suppresses(chunk.file.path):
            return False
        before = (
            self.subject.before(chunk.file.chunks[chunk.ordinal])
            if chunk.fragment.ignored
            else None
        )
        return before is None or not before.fragment.ignored

    def is_newer(self, candidate: ChunkRef, other: ChunkRef) -> bool:
        """Of two checked chunks, only the newer is said to duplicate the other."""
        return other not in self._novelty or self._novelty[other] < self._novelty[candidate]

    @cached_property
    def _novelty(self) -> dict[ChunkRef, tuple[float, int]]:
        """For each candidate, how much of it is new, and then its position."""
        novelty = {}
        for n, candidate in enumerate(sorted(self.subject.candidates, key=self._unlike_entries)):
            before = self.subject.before(candidate)
            if before is None:
                novelty[candidate] = 2.0, n
            elif before.is_function or before.hash_level(candidate):
                novelty[candidate] = 1 - similarity(before, candidate).score, n
            else:
                novelty[candidate] = 1.0, n
        return novelty

    def _unlike_entries(self, candidate: ChunkRef) -> tuple[bool, bool]:
        """Of equal copies, the one that an entry names is the one that it accepts."""
        entries = self.policy.entries_for(fingerprint(candidate.fragment))
        named = [entry.allowance.clone for _, entry in entries]
        symbol = candidate.fragment.symbol
        has_name = any(target.endswith((f"::{symbol}", f".{symbol}")) for target in named)
        return wording.target(candidate) not in named, not has_name

    def _seniority(self, chunk: ChunkRef) -> tuple[object, ...]:
        """Orders equal copies: those that were there before, then the checked ones by novelty."""
        if chunk in self._novelty:
            return _Origin.CHECKED, self._novelty[chunk]
        is_foreign = chunk.file.bundle in self.subject.foreign
        origin = _Origin.OTHER_REPOSITORY if is_foreign else _Origin.PROJECT
        return origin, not self.policy.is_source(chunk.file), chunk.position

    def _is_reported_by_members(self, candidate: ChunkRef) -> bool:
        """A file or class is a finding only if the chunks in it do not account for the match."""
        inner = (
            []
            if candidate.is_function
            else [c for c in candidate.descendants() if c in self._novelty]
        )
        if not inner:
            return False
        if candidate.size - max(chunk.size for chunk in inner) < max(1, self.criteria.min_tokens):
            return True
        return any(chunk.fragment.ignored or self.has_copy(chunk) for chunk in inner)

    def functions_around(self, candidate: ChunkRef) -> list[ChunkRef]:
        return [c for c in candidate.ancestors() if c.is_function and c in self._novelty]

    def _is_new_duplicate(self, candidate: ChunkRef, hit: Hit) -> bool:
        if self.subject.only_new and self._were_copies(candidate, hit.chunk):
            return False
        return not any(
            around.chunk.encloses(hit.chunk) and self._is_strong(outer, around.chunk)
            for outer in self.functions_around(candidate)
            for around in self.hits(outer)
        )

    @cached_property
    def _at_any_size(self) -> Criteria:
        return replace(self.criteria, level="near", min_tokens=0)

    def _were_copies(self, a: ChunkRef, b: ChunkRef) -> bool:
        old_a, old_b = self.subject.before(a), self.subject.before(b)
        if old_a is None or old_b is None:
            return False
        # Two stubs were equal, but filling both with one body is what makes them copies.
        for old, new in ((old_a, a), (old_b, b)):
            if not self.is_substantial(old) and old.size * 2 < new.size:
                return False
        return self._at_any_size.match_level(old_a, old_b) is not None

    def _unignored(self, candidate: ChunkRef, hits: list[Hit]) -> list[Hit]:
        commented = [h for h in hits if candidate.fragment.ignored or h.chunk.fragment.ignored]
        trusted = self.policy.trusts_new_comments
        if commented and self.is_substantial(candidate):
            self.notes.warnings.append(wording.new_comment(candidate, commented[0].chunk, trusted))
        return [hit for hit in hits if hit not in commented] if trusted else hits

    def _with_ids(self, candidate: ChunkRef, hits: list[Hit]) -> list[tuple[Hit, CloneId]]:
        """Checking an original must not report the copy of it that was accepted."""
        own, number, named = fingerprint(candidate.fragment), self._copy_number(candidate, hits), []
        is_block = candidate.family == "block"
        for hit in hits:
            theirs = fingerprint(hit.chunk.fragment)
            entries = (
                [] if theirs == own else self.policy.entries_for(theirs, None if is_block else own)
            )
            if not self._accepts(hit.chunk, entries, partial(self._copy_number, hit.chunk, [])):
                # No index lists blocks, so an id names the chunk around the original.
                over = (
                    fingerprint(hit.chunk.file.chunks[hit.chunk.ordinal].fragment)
                    if is_block
                    else theirs
                )
                named.append((hit, CloneId(own, over, number)))
        return named

    def _is_in_accepted(self, chunk: ChunkRef, original: ChunkRef | None = None) -> bool:
        """Whether an entry accepts what encloses it, over anything or what encloses `original`."""
        if not self.policy.has_entries:
            return False
        originals = list(original.ancestors()) if original else []
        self.corpus.complete([*chunk.ancestors(), *originals])
        overs = [fingerprint(outer.fragment) for outer in originals] if original else [None]
        for outer in chunk.ancestors():
            own = fingerprint(outer.fragment)
            entries = [
                e for over in overs if over != own for e in self.policy.entries_for(own, over)
            ]
            if self._accepts(outer, entries, partial(self._copy_number, outer, [])):
                return True
        return False

    def _copy_number(self, chunk: ChunkRef, older: list[Hit]) -> int:
        """Its number among the project's chunks with its fingerprint: a further copy has more."""
        if chunk.family == "block":
            return 1 + sum(hit.level in HASH_LEVELS for hit in older)
        copies = self._matcher.copies(chunk.family, chunk.hashes(HASH_LEVELS)[-1])
        before = partial(bisect_left, copies, key=self._seniority)
        existing, first_checked = before((_Origin.OTHER_REPOSITORY,)), before((_Origin.CHECKED,))
        if chunk not in self._novelty:
            return existing + len(copies) - first_checked
        return existing + before(self._seniority(chunk)) - first_checked + 1

    def _accepts(
        self, clone: ChunkRef, entries: list[tuple[CloneId, Entry]], copy_number: Callable[[], int]
    ) -> bool:
        objections = []
        for named, (allowance, objection) in entries:
            if objection is None and (copy := copy_number()) > named.copies:
                objection = f"this is copy {copy}, and it accepts {named.copies}"
            if objection is None:
                self.allowed[allowance] = None
                return True
            objections.append(wording.void_entry(allowance, clone, objection))
        self.notes.warnings += objections[-1:]
        return False


def _without_overlaps(hits: list[Hit]) -> Iterator[Hit]:
    """A function that only wraps another is much like it, and the better match says it all."""
    kept: set[ChunkRef] = set()
    around_kept: set[ChunkRef] = set()
    for hit in hits:
        around = list(hit.chunk.ancestors())
        if hit.level != "near" or (hit.chunk not in around_kept and kept.isdisjoint(around)):
            kept.add(hit.chunk)
            around_kept.update(around)
            yield hit
