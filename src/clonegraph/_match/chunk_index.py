"""Finding chunks by hash, by name and by what they call."""

import hashlib
import json
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clonegraph._core.alphabet import RANGES, character
from clonegraph._core.chunks import Analysis, Hash
from clonegraph._core.results import HASH_LEVELS
from clonegraph._match.names import NameIndex, NameSignal
from clonegraph.model import Fragment, Role

# An analysis's number, and a chunk's ordinal in that analysis.
ChunkKey = tuple[int, int]

PREFIX_BYTES = 6  # of a hash. The caller compares the whole hashes.

# Hashes are padded to numbers, which compare many times faster than strings.
_ENTRY = struct.Struct("<i?ii8s8s8s")
_COLUMNS = np.dtype(
    [
        *(("ordinal", "<i4"), ("is_function", "?"), ("first", "<i4"), ("end", "<i4")),
        *((level, "<u8") for level in HASH_LEVELS),
    ]
)


def index_rows(fragments: Iterable[Fragment]) -> Iterator[tuple[Any, ...]]:
    """One for each fragment that has tokens. A deferred canonical hash is listed under its key."""
    for ordinal, f in enumerate(fragments):
        if f.token_count:
            yield (
                *(ordinal, f.kind in ("function", "method"), f.first_token, f.end_token, f.symbol),
                *(_prefix(f.exact), _prefix(f.lexical)),
                _key(f.canonical_key) if f.canonical_key else _prefix(f.canonical or f.lexical),
            )


def packed_index(rows: Iterable[Sequence[Any]]) -> tuple[bytes, bytes]:
    """The rows of one analysis, and apart from them their symbols, which few searches need."""
    listed = list(rows)
    entries = b"".join([_ENTRY.pack(*row[:4], *row[5:]) for row in listed])
    return entries, json.dumps([row[4] for row in listed]).encode()


class ChunkIndex:
    """Columns with one item for each chunk of some analyses. Threads may share it."""

    def __init__(self, analyses: Sequence[Analysis]) -> None:
        self._analyses = analyses
        packed = [analysis.packed_index() for analysis in analyses]
        table = np.frombuffer(b"".join(entries for entries, _ in packed), _COLUMNS)
        counts = [len(entries) // _ENTRY.size for entries, _ in packed]
        self._numbers = np.repeat(np.arange(len(packed)), counts)
        self._ordinals, self._firsts, self._ends = table["ordinal"], table["first"], table["end"]
        self._functions = np.flatnonzero(table["is_function"])
        self._symbols = [symbols for _, symbols in packed]
        self._hashes = {level: table[level].copy() for level in HASH_LEVELS}

    @property
    def functions(self) -> int:
        return len(self._functions)

    def with_hashes(self, hashes: Iterable[Hash]) -> list[ChunkKey]:
        """The chunks that have any of these hashes or their prefixes, and perhaps a few others."""
        found = np.zeros(len(self._numbers), bool)
        for level, value, key in hashes:
            for prefix in (_prefix(value), *([_key(key)] if key else [])):
                found |= self._hashes[level] == np.uint64(int.from_bytes(prefix, "little"))
        return self._keys(np.flatnonzero(found))

    def named_like(self, name: str) -> Iterator[tuple[list[ChunkKey], NameSignal, float]]:
        """For each name that is like this one, the chunks that have it, and how alike it is."""
        index, numbers, column = self._names
        for other, signal, overlap in index.like(name):
            yield self._keys(np.flatnonzero(column == numbers[other])), signal, overlap

    def count_callers(self, name: str) -> int:
        return len(self._callers(name))

    def calling(self, names: Iterable[str], least: int) -> dict[ChunkKey, int]:
        """The functions that seem to call at least so many of these names, and how many."""
        counts = Counter(row for name in names for row in self._callers(name).tolist())
        rows = [row for row, count in counts.items() if count >= least]
        return dict(
            zip(self._keys(np.array(rows, np.int64)), map(counts.__getitem__, rows), strict=True)
        )

    def _callers(self, name: str) -> NDArray[np.int64]:
        """The rows of the functions that call a name, or another with the same character."""
        codes, rows = self._calls
        code = np.uint16(ord(character(name, Role.CALL)))
        return rows[codes.searchsorted(code) : codes.searchsorted(code, "right")]

    def _keys(self, rows: NDArray[Any]) -> list[ChunkKey]:
        return list(zip(self._numbers[rows].tolist(), self._ordinals[rows].tolist(), strict=True))

    @cached_property
    def _names(self) -> tuple[NameIndex, dict[str, int], NDArray[np.int32]]:
        """The distinct names, a number for each, and those numbers as a column."""
        symbols = [symbol for packed in self._symbols for symbol in json.loads(packed)]
        numbers = {symbol: row for row, symbol in enumerate(symbols)}
        column = np.fromiter(map(numbers.__getitem__, symbols), np.int32)
        return NameIndex(numbers), numbers, column

    @cached_property
    def _calls(self) -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
        """Each distinct pair of a call's character and its function's row, in that order."""
        calls = RANGES[Role.CALL]
        pairs = [np.empty(0, np.int64)]
        for number, group in groupby(self._functions.tolist(), self._numbers.tolist().__getitem__):
            rows = np.fromiter(group, np.int64)
            codes = np.frombuffer(self._analyses[number].strings[0].encode("utf-16-le"), "<u2")
            positions = np.flatnonzero((codes >= calls.start) & (codes < calls.stop))
            firsts = positions.searchsorted(self._firsts[rows])
            counts = positions.searchsorted(self._ends[rows]) - firsts
            taken = np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
            pairs.append(codes[positions[taken]].astype(np.int64) << 32 | np.repeat(rows, counts))
        ordered = np.sort(np.concatenate(pairs))
        distinct = ordered[np.diff(ordered, prepend=-1) != 0]
        return (distinct >> 32).astype(np.uint16), distinct & 0xFFFFFFFF


def _prefix(digest: str) -> bytes:
    return bytes.fromhex(digest[: 2 * PREFIX_BYTES])


def _key(canonical_key: str) -> bytes:
    return hashlib.sha256(canonical_key.encode()).digest()[:PREFIX_BYTES]
