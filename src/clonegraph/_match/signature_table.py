"""Candidates for the near clones of one chunk, from the signatures of all the others."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from clonegraph._core.tokens import FAMILIES, TokenSpan
from clonegraph._match.chunk_index import ChunkKey
from clonegraph._match.noise import only_declares
from clonegraph._match.scorer import stretch
from clonegraph._match.signature_rows import ENTRY
from clonegraph._match.signatures import Signatures, fold, plausible, signatures

_BATCH = 8192  # signatures at a time, which then stay in the processor's cache
# So many on each side of the query's own length come first: a search that stops early, in a crowd
# of copies, then reads no others.
_NEAREST = 128


class SignatureTable:
    """Every chunk's signature, sorted by family and length. Threads may share it."""

    def __init__(self, rows: Iterable[tuple[int, bytes, bytes]]) -> None:
        """A row is an analysis's number and its `signature_row`."""
        self._keys: list[int] = []
        self._folded: list[bytes] = []
        counts = []
        packed = bytearray()
        for key, entries, folded in rows:
            self._keys.append(key)
            self._folded.append(folded)
            counts.append(len(entries) // ENTRY.itemsize)
            packed += entries
        table = np.frombuffer(packed, ENTRY)
        sort_keys = table["family"].astype(np.int64) << 32 | table["length"]
        order = sort_keys.argsort(kind="stable")
        self._sort_keys = sort_keys[order]
        self._signatures = Signatures(*(table[name][order] for name in Signatures._fields))
        self._first = table["first"][order]
        sizes = np.array(counts, np.int32)
        self._analysis = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[order]
        self._ordinal = (order - (sizes.cumsum() - sizes)[self._analysis]).astype(np.int32)

    def mask(self, keys: Collection[int]) -> NDArray[np.bool_]:
        """What `candidates` takes to search only the analyses with these numbers."""
        return np.isin(self._keys, np.fromiter(keys, np.int64, len(keys)))

    def candidates(
        self, mask: NDArray[np.bool_], query: TokenSpan, threshold: float
    ) -> Iterator[ChunkKey]:
        """The chunks that no bound rules out, roughly closest first."""
        if not query.blinded or only_declares(query):
            return
        own_signature, own_tokens = signatures([query.blinded]), fold(query.blinded)
        for batch in self._batches(query, threshold):
            if not (wanted := mask[self._analysis[batch]]).any():
                continue
            others = self._signatures.at(batch)
            rows, allowed = plausible(own_signature, others, query.family, threshold)
            rows, allowed = rows[wanted[rows]] + batch.start, allowed[wanted[rows]]
            if not len(rows):
                continue
            analyses, first = self._analysis[rows].tolist(), self._first[rows]
            bounds = first.tolist(), (first + self._signatures.length[rows]).tolist()
            tokens = [self._folded[n][a:b] for n, a, b in zip(analyses, *bounds, strict=True)]
            most = int(allowed.max())  # which lets long strings be compared along a band only
            edits = cdist([own_tokens], tokens, scorer=Indel.distance, score_cutoff=most)[0]
            close = np.flatnonzero(edits <= allowed)
            for n in close[edits[close].argsort(kind="stable")].tolist():
                yield self._keys[analyses[n]], int(self._ordinal[rows[n]])

    def _batches(self, query: TokenSpan, threshold: float) -> Iterator[slice]:
        """The rows of the query's family whose length could match."""
        length, most = len(query.blinded), stretch(query.family, threshold)
        lengths = int(length / most), length, min(int(length * most) + 1, 1 << 31)
        base = FAMILIES.index(query.family) << 32
        first, own, end = self._sort_keys.searchsorted([base + n for n in lengths]).tolist()
        low, high = max(first, own - _NEAREST), min(end, own + _NEAREST)
        for start, stop in ((low, high), (high, end), (first, low)):
            yield from (slice(n, min(stop, n + _BATCH)) for n in range(start, stop, _BATCH))
