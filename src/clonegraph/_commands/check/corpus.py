"""The code that one check searches."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from clonegraph._analysis.analysis import CanonicalJob, canonical_hashes
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check.results import Signal
from clonegraph._core.results import Chunk, chunk_fields, hash_level
from clonegraph._core.skips import Failure
from clonegraph._core.tokens import FileTokens, family
from clonegraph._corpus.layers import Definition, Document, Shelf
from clonegraph._store.near_index import load_sketch
from clonegraph._store.store import Snapshot
from clonegraph.model import Fragment, Role

Place = tuple[Document, int]

# A call is uncommon if no more than this many functions make it, or this share of them all.
_FEW_CALLERS = 10
_FEW_CALLERS_SHARE = 0.001


@dataclass
class Reader:
    """The fragments and tokens of documents, for one thread and one state of the store."""

    view: Snapshot | None
    executor: Executor
    _fragments: dict[Place, Fragment] = field(default_factory=dict)
    _sketches: dict[int, FileTokens] = field(default_factory=dict)

    def definitions(self, places: Iterable[Place]) -> list[Definition]:
        """These fragments, with any canonical hashes that were deferred."""
        listed = list(places)
        deferred: defaultdict[Document, list[int]] = defaultdict(list)
        for document, ordinal in listed:
            if (document, ordinal) not in self._fragments:
                fragment = self._fragments[document, ordinal] = self.fragment(document, ordinal)
                if fragment.canonical_key is not None:
                    deferred[document].append(ordinal)
        self._complete({document: sorted(ordinals) for document, ordinals in deferred.items()})
        return [Definition(*place, self._fragments[place]) for place in listed]

    def all_in(self, documents: Iterable[Document]) -> list[Definition]:
        places: list[Place] = []
        for document in documents:
            if isinstance(document.analysis, int):
                fragments = self._stored.fragments(document.analysis)
                self._fragments |= {(document, n): f for n, f in enumerate(fragments)}
            else:
                fragments = document.analysis.fragments
            places += ((document, n) for n in range(len(fragments)))
        return self.definitions(places)

    def fragment(self, document: Document, ordinal: int) -> Fragment:
        """A fragment as it was analysed, perhaps without its canonical hash."""
        if not isinstance(document.analysis, int):
            return document.analysis.fragments[ordinal]
        if (document, ordinal) not in self._fragments:
            self._fragments[document, ordinal] = self._stored.fragment(document.analysis, ordinal)
        return self._fragments[document, ordinal]

    def sketch(self, document: Document) -> FileTokens:
        """The tokens of a document of code."""
        analysis = document.analysis
        if not isinstance(analysis, int):
            assert analysis.sketch is not None, "only code is scored"
            return analysis.sketch
        if analysis not in self._sketches:
            self._sketches[analysis] = load_sketch(self._stored, analysis)
        return self._sketches[analysis]

    def tokens(self, definition: Definition) -> tuple[FileTokens, Fragment]:
        """One side's arguments for the scorer."""
        return self.sketch(definition.document), definition.fragment

    def calls(self, definition: Definition) -> set[str]:
        sketch, first = self.sketch(definition.document), definition.fragment.first_token
        texts = sketch.texts(first, definition.fragment.end_token)
        return {text for n, text in enumerate(texts, first) if sketch.roles[n] == Role.CALL}

    @property
    def _stored(self) -> Snapshot:
        assert self.view is not None, "a stored analysis comes with its store"
        return self.view

    def _complete(self, deferred: dict[Document, list[int]]) -> None:
        def jobs() -> Iterator[CanonicalJob]:
            for document, ordinals in deferred.items():
                assert document.read is not None
                fragments = [self._fragments[document, n] for n in ordinals]
                yield CanonicalJob(document.read(), document.language, fragments)

        results = self.executor.map(canonical_hashes, jobs()) if deferred else ()
        for (document, ordinals), hashes in zip(deferred.items(), results, strict=True):
            if isinstance(hashes, Failure):
                continue  # like code that does not parse, they stay without
            for ordinal, canonical in zip(ordinals, hashes, strict=True):
                place = document, ordinal
                self._fragments[place] = replace(self._fragments[place], canonical=canonical)


@dataclass(frozen=True, slots=True)
class Corpus:
    """Shelves, less what the checked code or the working tree has replaced."""

    reader: Reader
    shelves: Sequence[Shelf]
    hidden: Container[Document | Place] = frozenset()

    def copies(self, fragment: Fragment) -> list[Definition]:
        """The chunks that match at a hash level, the fragment's own among them."""
        places = (
            place
            for shelf in self.shelves
            for place in shelf.placed(shelf.directory.with_hashes_of(fragment))
            if self._is_shown(place)
        )
        return [
            other
            for other in self.reader.definitions(places)
            if family(other.fragment.kind) == family(fragment.kind)
            and hash_level(fragment, other.fragment)
        ]

    def similar(self, definition: Definition, threshold: float) -> Iterator[tuple[Place, float]]:
        """The near matches, best first. Hash matches may be among them."""
        scores = {
            place: found.score
            for shelf in self.shelves
            for found in shelf.similar(self.reader.view, *self.reader.tokens(definition), threshold)
            for place in shelf.placed([(found.analysis_id, found.ordinal)])
        }
        ranked = sorted(scores, key=lambda p: (-scores[p], p[0].bundle, p[0].path, p[1]))
        return ((place, scores[place]) for place in self.comparable(definition, ranked))

    def with_fingerprint(self, fingerprint: str) -> list[Definition]:
        return self.reader.definitions(
            place
            for shelf in self.shelves
            for place in shelf.placed(shelf.directory.with_fingerprint(fingerprint))
        )

    def named_like(self, definition: Definition) -> dict[Place, tuple[Signal, float]]:
        signals = {
            place: (signal, overlap)
            for shelf in self.shelves
            for spots, signal, overlap in shelf.directory.named_like(definition.fragment.symbol)
            for place in shelf.placed(spots)
        }
        return {place: signals[place] for place in self.comparable(definition, signals)}

    def uncommon(self, calls: Iterable[str]) -> set[str]:
        functions = sum(shelf.directory.functions for shelf in self.shelves)
        most = max(_FEW_CALLERS, functions * _FEW_CALLERS_SHARE)
        return {n for n in calls if sum(len(self._callers(s, n)) for s in self.shelves) <= most}

    def calling(
        self, definition: Definition, calls: Collection[str], least: int
    ) -> dict[Place, int]:
        """Functions that seem to make at least so many of these calls, and how many."""
        counts: dict[Place, int] = {}
        for shelf in self.shelves:
            rows = Counter(row for name in calls for row in self._callers(shelf, name).tolist())
            for row, count in rows.items():
                if count >= least:
                    counts |= dict.fromkeys(shelf.placed([shelf.directory.spot(row)]), count)
        return {place: counts[place] for place in self.comparable(definition, counts)}

    def _callers(self, shelf: Shelf, name: str) -> Any:
        return shelf.directory.callers(name, partial(shelf.blinded, self.reader.view))

    def comparable(self, definition: Definition, places: Iterable[Place]) -> Iterator[Place]:
        """Those of a like kind that neither enclose the definition nor lie within it."""
        kind = family(definition.fragment.kind)
        for place in filter(self._is_shown, places):
            other = Definition(*place, self.reader.fragment(*place))
            if family(other.fragment.kind) == kind and not definition.overlaps(other):
                yield place

    def _is_shown(self, place: Place) -> bool:
        return place[0] not in self.hidden and place not in self.hidden


def fields_of(definition: Definition) -> dict[str, Any]:
    """The arguments for a `Chunk` or a subclass."""
    file = definition.document
    index = None if file.first_idx is None else file.first_idx + definition.ordinal
    return chunk_fields(
        definition.fragment,
        bundle=file.bundle,
        chunk_idx=index,
        path=file.path,
        language=file.language,
    )


def chunk_of(definition: Definition) -> Chunk:
    return Chunk(**fields_of(definition))
