"""Deciding which of the checked code's matches are findings."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from clonegraph._commands.check import wording
from clonegraph._commands.check.allowances import CloneId, fingerprint
from clonegraph._commands.check.corpus import Corpus, Place
from clonegraph._commands.check.policy import Entry, Policy
from clonegraph._commands.check.results import Allowance
from clonegraph._commands.check.subject import Notes, Subject, is_broken
from clonegraph._core.results import LEVELS, Level, Progress, hash_level
from clonegraph._core.tokens import family
from clonegraph._corpus.layers import Definition, Document
from clonegraph._match.scorer import score, similarity

# Of hash matches, and of near ones, for one chunk. It keeps a thousand copies from a million pairs.
MOST_HITS = 50


class Hit(NamedTuple):
    other: Definition
    level: Level
    score: float


class Finding(NamedTuple):
    candidate: Definition
    hits: list[tuple[Hit, CloneId]]  # best first


@dataclass
class Judge:
    corpus: Corpus
    subject: Subject
    policy: Policy
    notes: Notes
    progress: Progress | None = None
    allowed: dict[Allowance, None] = field(default_factory=dict)
    _classes: dict[tuple[str, str], list[Definition]] = field(default_factory=dict)
    _hits: dict[Definition, list[Hit]] = field(default_factory=dict)

    def findings(self) -> Iterator[Finding]:
        for done, candidate in enumerate(self.subject.candidates):
            if self.progress is not None:
                self.progress("Comparing", done, len(self.subject.candidates))
            if not self._is_outranked(candidate):
                hits = [hit for hit in self.hits(candidate) if self._is_news(candidate, hit)]
                if named := self._unaccepted(candidate, self._unsuppressed(candidate, hits)):
                    yield Finding(candidate, named)

    def hits(self, definition: Definition) -> list[Hit]:
        """Everything that a definition matches, best first, whether or not it is a finding."""
        if definition not in self._hits:
            ranked = sorted(self._search(definition), key=lambda hit: self._merit(definition, hit))
            self._hits[definition] = list(_without_overlaps(ranked))
        return self._hits[definition]

    def is_substantial(self, *definitions: Definition) -> bool:
        return all(definition.size >= self.policy.min_tokens for definition in definitions)

    def has_copy(self, definition: Definition) -> bool:
        """Whether it matches something, and neither is short."""
        return self.is_substantial(definition) and any(
            self.is_substantial(hit.other) for hit in self.hits(definition)
        )

    def is_suppressed(self, definition: Definition) -> bool:
        return not self._is_in_play(definition) or (
            definition.fragment.ignored and self.policy.trusts_new_comments
        )

    def comes_after(self, candidate: Definition, other: Definition) -> bool:
        """Of two checked chunks, only the newer is said to duplicate the other."""
        return other not in self._ranks or self._ranks[other] < self._ranks[candidate]

    def _search(self, definition: Definition) -> Iterator[Hit]:
        copies = (other for other in self._copies(definition) if not definition.overlaps(other))
        taken = list(islice(copies, MOST_HITS))
        loosest = LEVELS.index(self.policy.settings.level)
        for other in taken:
            level = hash_level(definition.fragment, other.fragment)
            if level and LEVELS.index(level) <= loosest:
                yield Hit(other, level, 1.0)
        if self.policy.finds_near and self._can_be_scored(definition) and len(taken) < MOST_HITS:
            yield from self._near(definition, set(taken))

    def _near(self, definition: Definition, copies: set[Definition]) -> Iterator[Hit]:
        reader = self.corpus.reader

        def is_wanted(found: tuple[Place, float]) -> bool:
            other = Definition(*found[0], reader.fragment(*found[0]))
            return other not in copies and self.is_substantial(other) and self._is_in_play(other)

        similar = self.corpus.similar(definition, self.policy.threshold)
        scores = dict(islice(filter(is_wanted, similar), MOST_HITS))
        for other, value in zip(reader.definitions(scores), scores.values(), strict=True):
            yield Hit(other, "near", value)

    def _copies(self, definition: Definition) -> list[Definition]:
        """The chunks with its hash, its own too: those that were there before, then the newer."""
        fragment = definition.fragment
        key = family(fragment.kind), fragment.canonical or fragment.lexical
        if key not in self._classes:
            found = filter(self._is_in_play, self.corpus.copies(fragment))
            self._classes[key] = sorted(found, key=self._seniority)
        return self._classes[key]

    def _seniority(self, definition: Definition) -> tuple[Any, ...]:
        return (
            self._ranks.get(definition, (-1, definition.document.bundle in self.subject.foreign)),
            not self.policy.is_source(definition.document.path),
            definition.position,
        )

    def _can_be_scored(self, definition: Definition) -> bool:
        analysis = definition.document.analysis
        is_code = isinstance(analysis, int) or analysis.is_code
        return is_code and self.is_substantial(definition) and not is_broken(definition)

    def _merit(self, definition: Definition, hit: Hit) -> tuple[object, ...]:
        other = hit.other
        return (
            not self.is_substantial(other),
            not self.policy.is_source(other.document.path),
            -hit.score,
            other.document.bundle in self.subject.foreign,
            other in self._ranks,
            LEVELS.index(hit.level),
            other.fragment.symbol != definition.fragment.symbol,
            other.position,
        )

    @cached_property
    def _ranks(self) -> dict[Definition, tuple[float, int]]:
        """For each candidate, how much of it is new, and then its position."""
        ranks = {}
        for n, candidate in enumerate(sorted(self.subject.candidates, key=self._unlike_entries)):
            before = self.subject.before(candidate)
            if before is None:
                ranks[candidate] = 2.0, n
            elif hash_level(before.fragment, candidate.fragment):
                ranks[candidate] = 0.0, n
            else:
                tokens = self.corpus.reader.tokens
                is_scored = self._can_be_scored(candidate) and before.is_function
                kept = similarity(*tokens(before), *tokens(candidate)) if is_scored else 0.0
                ranks[candidate] = 1 - kept, n
        return ranks

    def _unlike_entries(self, candidate: Definition) -> tuple[bool, bool]:
        """Of equal copies, the one that an entry names is the one that it accepts."""
        entries = self.policy.entries_for(fingerprint(candidate.fragment))
        named = [entry.allowance.clone for _, entry in entries]
        symbol = candidate.fragment.symbol
        has_name = any(place.endswith((f"::{symbol}", f".{symbol}")) for place in named)
        return wording.target(candidate) not in named, not has_name

    @cached_property
    def _by_document(self) -> dict[Document, list[Definition]]:
        grouped: dict[Document, list[Definition]] = {}
        for candidate in self.subject.candidates:
            grouped.setdefault(candidate.document, []).append(candidate)
        return grouped

    def _inside(self, outer: Definition) -> Iterator[Definition]:
        siblings = self._by_document[outer.document]
        for n in range(bisect_right(siblings, outer.ordinal, key=_ordinal), len(siblings)):
            if not outer.encloses(siblings[n]):
                return
            yield siblings[n]

    def _is_outranked(self, candidate: Definition) -> bool:
        """A file or class is a finding only where the definitions in it do not tell the story."""
        if candidate.is_function or not (inner := list(self._inside(candidate))):
            return False
        if candidate.size - max(definition.size for definition in inner) < self.policy.min_tokens:
            return True
        return any(d.fragment.ignored or self.has_copy(d) for d in inner)

    def _is_news(self, candidate: Definition, hit: Hit) -> bool:
        if not self.comes_after(candidate, hit.other):
            return False
        if self.subject.only_new and self._were_copies(candidate, hit.other):
            return False
        return not any(
            around.other.encloses(hit.other) and self.is_substantial(outer, around.other)
            for outer in self.functions_around.get(candidate, ())
            for around in self.hits(outer)
        )

    @cached_property
    def functions_around(self) -> dict[Definition, list[Definition]]:
        around: dict[Definition, list[Definition]] = {}
        for outer in self.subject.candidates:
            for inner in self._inside(outer) if outer.is_function else ():
                around.setdefault(inner, []).append(outer)
        return around

    def _were_copies(self, a: Definition, b: Definition) -> bool:
        old_a, old_b = self.subject.before(a), self.subject.before(b)
        if old_a is None or old_b is None or old_a == old_b:
            return False
        # Two stubs were equal, but filling both with one body is what makes them copies.
        for old, new in ((old_a, a), (old_b, b)):
            if not self.is_substantial(old) and old.size * 2 < new.size:
                return False
        if hash_level(old_a.fragment, old_b.fragment):
            return True
        tokens = self.corpus.reader.tokens
        return score(*tokens(old_a), *tokens(old_b), self.policy.threshold) is not None

    def _is_in_play(self, definition: Definition) -> bool:
        """Whether neither a path rule covers it, nor an ignore comment that it had before."""
        if self.policy.suppresses_path(definition.document.path):
            return False
        before = self.subject.before(definition) if definition.fragment.ignored else None
        return before is None or not before.fragment.ignored

    def _unsuppressed(self, candidate: Definition, hits: list[Hit]) -> list[Hit]:
        if not self._is_in_play(candidate):
            return []
        commented = [h for h in hits if candidate.fragment.ignored or h.other.fragment.ignored]
        if commented and self.is_substantial(candidate):
            trusted = self.policy.trusts_new_comments
            self.notes.warnings.append(wording.new_comment(candidate, commented[0].other, trusted))
        if self.policy.trusts_new_comments:
            return [hit for hit in hits if hit not in commented]
        return hits

    def _unaccepted(self, candidate: Definition, hits: list[Hit]) -> list[tuple[Hit, CloneId]]:
        if not hits:
            return []
        own = fingerprint(candidate.fragment)
        number = self._copy_number(candidate)
        if self._accepts(candidate, self.policy.entries_for(own), number):
            return []
        return [
            (hit, CloneId(own, fingerprint(hit.other.fragment), number))
            for hit in hits
            if not self._is_accepted_copy_of(hit.other, own)
        ]

    def _is_accepted_copy_of(self, other: Definition, original: str) -> bool:
        """Checking an original must not report the copy of it that was accepted."""
        theirs = fingerprint(other.fragment)
        entries = [] if theirs == original else self.policy.entries_for(theirs, original)
        return bool(entries) and self._accepts(other, entries, self._copy_number(other))

    def _copy_number(self, definition: Definition) -> int:
        """Its number among the project's chunks with its fingerprint: a further copy has more."""
        copies = self._copies(definition)
        existing = bisect_left(copies, ((-1, True),), key=self._seniority)
        checked = bisect_left(copies, ((0, 0),), key=self._seniority)
        if definition not in self._ranks:
            return existing + len(copies) - checked
        older = bisect_left(copies, (self._ranks[definition],), key=self._seniority) - checked
        return existing + older + 1

    def _accepts(self, clone: Definition, entries: list[tuple[CloneId, Entry]], copy: int) -> bool:
        objections = []
        for named, (allowance, objection) in entries:
            if objection is None and copy > named.copies:
                objection = f"this is copy {copy}, and it accepts {named.copies}"
            if objection is None:
                self.allowed[allowance] = None
                return True
            objections.append(wording.void_entry(allowance, clone, objection))
        self.notes.warnings += objections[-1:]
        return False


def _without_overlaps(hits: list[Hit]) -> Iterator[Hit]:
    """A function that only wraps another is much like it, and the better match says it all."""
    kept: dict[Document, list[Definition]] = {}
    for hit in hits:
        neighbours = kept.setdefault(hit.other.document, [])
        if hit.level != "near" or not any(map(hit.other.overlaps, neighbours)):
            neighbours.append(hit.other)
            yield hit


def _ordinal(definition: Definition) -> int:
    return definition.ordinal
