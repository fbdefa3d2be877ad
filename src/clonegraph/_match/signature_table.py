"""The near clones of one fragment, in a store or among analyses in memory."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from clonegraph._core.tokens import FAMILIES, FileTokens, TokenSpan
from clonegraph._match.entries import ENTRY, index_row
from clonegraph._match.noise import only_declares
from clonegraph._match.scorer import score_excerpts, stretch
from clonegraph._match.signatures import Numbers, Signatures, fold, plausible, signatures
from clonegraph._store.near_index import damaged, load_strings
from clonegraph._store.store import Snapshot
from clonegraph.model import Fragment

_BATCH = 8192  # signatures at a time, which then stay in the processor's cache


class Similar(NamedTuple):
    analysis_id: int
    ordinal: int
    score: float


def similar(
    view: Snapshot,
    sketch: FileTokens,
    fragment: Fragment,
    threshold: float,
    within: Container[int] | None = None,
) -> list[Similar]:
    """The stored fragments that `score` matches with this one, best first.

    `within` names the analyses to search. The caller leaves out the fragment itself, those that
    enclose it or that it encloses, and those that match at a hash level.
    """
    query = "SELECT analysis_id, entries, folded FROM near_signatures"
    table = view.keep("near signatures", lambda: _Table(view.db.execute(query)))
    return table.search(sketch.excerpt(fragment), threshold, partial(load_strings, view), within)


class MemoryIndex:
    """`similar` over analyses that are not stored. Each has a number of the caller's choosing."""

    def __init__(self, analyses: Iterable[tuple[int, FileTokens, Sequence[Fragment]]]) -> None:
        listed = list(analyses)
        self._strings = {key: (sketch.blinded, sketch.verbatim) for key, sketch, _ in listed}
        self._table = _Table((key, *index_row(sketch, found)) for key, sketch, found in listed)

    def similar(
        self,
        sketch: FileTokens,
        fragment: Fragment,
        threshold: float,
        within: Container[int] | None = None,
    ) -> list[Similar]:
        strings = self._strings.__getitem__
        return self._table.search(sketch.excerpt(fragment), threshold, strings, within)


class _Table:
    """Every fragment's signature, sorted by family and length."""

    def __init__(self, rows: Iterable[tuple[int, bytes, bytes]]) -> None:
        self._keys: list[int] = []
        self._folded: list[bytes] = []
        counts = []
        packed = bytearray()
        for key, entries, folded in rows:
            count, rest = divmod(len(entries), ENTRY.itemsize)
            if rest:
                raise damaged()
            self._keys.append(key)
            self._folded.append(folded)
            counts.append(count)
            packed += entries
        table = np.frombuffer(packed, ENTRY)
        places = table["family"].astype(np.int64) << 32 | table["length"]
        order = places.argsort()
        self._places = places[order]
        self._signatures = Signatures(*(table[name][order] for name in Signatures._fields))
        self._first = table["first"][order]
        sizes = np.array(counts, np.int32)
        self._analysis = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[order]
        self._ordinal = (order - (sizes.cumsum() - sizes)[self._analysis]).astype(np.int32)

    def search(
        self,
        query: TokenSpan,
        threshold: float,
        strings: Callable[[int], tuple[str, str]],
        within: Container[int] | None,
    ) -> list[Similar]:
        if not query.blinded or only_declares(query):
            return []

        @cache  # a much-copied function is scored once
        def score(blinded: str, verbatim: str) -> float | None:
            return score_excerpts(query, TokenSpan(query.family, blinded, verbatim), threshold)

        found = []
        for key, rows in groupby(sorted(self._close(query, threshold, within)), itemgetter(0)):
            blinded, verbatim = strings(key)
            for _, ordinal, first, end in rows:
                if (value := score(blinded[first:end], verbatim[first:end])) is not None:
                    found.append(Similar(key, ordinal, value))
        return sorted(found, key=lambda match: -match.score)

    def _close(
        self, query: TokenSpan, threshold: float, within: Container[int] | None
    ) -> Iterator[tuple[int, int, int, int]]:
        """The analysis, ordinal, first and end token of the fragments that no bound rules out."""
        own = fold(query.blinded)
        for rows, allowed in self._plausible(query, threshold):
            if within is not None:
                keys = map(self._keys.__getitem__, self._analysis[rows].tolist())
                wanted = np.array([key in within for key in keys], bool)
                rows, allowed = rows[wanted], allowed[wanted]
            analyses, first = self._analysis[rows].tolist(), self._first[rows]
            spans = first.tolist(), (first + self._signatures.length[rows]).tolist()
            others = [self._folded[n][a:b] for n, a, b in zip(analyses, *spans, strict=True)]
            edits = cdist([own], others, scorer=Indel.distance)[0]
            for n in np.flatnonzero(edits <= allowed).tolist():
                yield self._keys[analyses[n]], int(self._ordinal[rows[n]]), spans[0][n], spans[1][n]

    def _plausible(self, query: TokenSpan, threshold: float) -> Iterator[tuple[Numbers, Numbers]]:
        own = signatures([query.blinded])
        length, most = len(query.blinded), stretch(query.family, threshold)
        lengths = int(length / most), min(int(length * most) + 1, 1 << 31)
        base = FAMILIES.index(query.family) << 32
        first, end = self._places.searchsorted([base + bound for bound in lengths]).tolist()
        for start in range(first, end, _BATCH):
            others = self._signatures.at(slice(start, min(end, start + _BATCH)))
            rows, allowed = plausible(own, others, query.family, threshold)
            if len(rows):
                yield rows + start, allowed
