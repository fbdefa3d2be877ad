"""Finding fragments by hash, by name and by what they call, in a store and in memory alike."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clonegraph._commands.check.results import Signal
from clonegraph._core.alphabet import RANGES, character
from clonegraph._match.names import NameIndex
from clonegraph._store.catalog import Catalog
from clonegraph.model import Fragment, Role

# An analysis's number and a fragment's ordinal in it.
Spot = tuple[int, int]

_PREFIX = 6  # bytes of a hash, as in a fingerprint. The caller compares the whole hashes.
_STORED_ROWS = f"""
    SELECT analysis_id, ordinal, kind IN ('function', 'method'), first_token, end_token, symbol,
           substr(lexical, 1, {_PREFIX}), substr(coalesce(canonical, lexical), 1, {_PREFIX})
    FROM fragments WHERE analysis_id IN (SELECT value FROM json_each(?)) AND token_count > 0
    ORDER BY analysis_id, ordinal
"""


class Directory:
    """Columns with one item for each fragment that has tokens. Threads may share it."""

    def __init__(self, rows: Sequence[Sequence[Any]]) -> None:
        *numbers, symbols, lexical, canonical = [*zip(*rows, strict=True)] or [()] * 8
        self._keys, self._ordinals, is_function, self._firsts, self._ends = (
            np.array(column, np.int64) for column in numbers
        )
        self._functions = np.flatnonzero(is_function)
        self._symbols: Sequence[str] = symbols
        self._hashes = _numbers(lexical), _numbers(canonical)
        self._calls: tuple[NDArray[np.uint16], NDArray[np.int64]] | None = None

    @staticmethod
    def of_stored(catalog: Catalog, analysis_ids: Collection[int]) -> "Directory":
        return Directory(
            catalog.db.execute(_STORED_ROWS, (json.dumps([*analysis_ids]),)).fetchall()
        )

    @staticmethod
    def of_analyses(analyses: Iterable[tuple[int, Sequence[Fragment]]]) -> "Directory":
        """A fragment with a deferred canonical hash is listed under its key."""
        return Directory(
            [
                (
                    *(key, ordinal, f.kind in ("function", "method"), f.first_token, f.end_token),
                    *(f.symbol, _prefix(f.lexical), _key(f) or _prefix(f.canonical or f.lexical)),
                )
                for key, fragments in analyses
                for ordinal, f in enumerate(fragments)
                if f.token_count
            ]
        )

    @property
    def functions(self) -> int:
        return len(self._functions)

    def with_hashes_of(self, fragment: Fragment) -> list[Spot]:
        """Every fragment that matches at a hash level, and perhaps a few that do not."""
        lexical, canonical = self._hashes
        found = lexical == _numbers([_prefix(fragment.lexical)])
        for value in (fragment.canonical and _prefix(fragment.canonical), _key(fragment)):
            if value:
                found |= canonical == _numbers([value])
        return self._spots(np.flatnonzero(found))

    def with_fingerprint(self, fingerprint: str) -> list[Spot]:
        return self._spots(np.flatnonzero(self._hashes[1] == _numbers([_prefix(fingerprint)])))

    def named_like(self, name: str) -> Iterator[tuple[list[Spot], Signal, float]]:
        """For each name that gives a signal with this one, the fragments that have it."""
        index, numbers, column = self._names
        for other, signal, overlap in index.like(name):
            yield self._spots(np.flatnonzero(column == numbers[other])), signal, overlap

    def callers(self, name: str, blinded: Callable[[int], str]) -> NDArray[np.int64]:
        """The rows of the functions that call a name, or one with the same character."""
        if self._calls is None:
            self._calls = self._index_calls(blinded)
        codes, rows = self._calls
        code = np.uint16(ord(character(name, Role.CALL)))
        return rows[codes.searchsorted(code) : codes.searchsorted(code, "right")]

    def spot(self, row: int) -> Spot:
        return int(self._keys[row]), int(self._ordinals[row])

    def _spots(self, rows: NDArray[Any]) -> list[Spot]:
        return list(zip(self._keys[rows].tolist(), self._ordinals[rows].tolist(), strict=True))

    @cached_property
    def _names(self) -> tuple[NameIndex, dict[str, int], NDArray[np.int32]]:
        """The distinct names, a number for each, and those numbers as a column."""
        numbers = {symbol: row for row, symbol in enumerate(self._symbols)}
        column = np.fromiter(map(numbers.__getitem__, self._symbols), np.int32)
        return NameIndex(numbers), numbers, column

    def _index_calls(
        self, blinded: Callable[[int], str]
    ) -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
        """Each distinct pair of a call's character and its function's row, in that order."""
        calls = RANGES[Role.CALL]
        pairs = [np.empty(0, np.int64)]
        keys = self._keys.tolist()
        for key, group in groupby(self._functions.tolist(), keys.__getitem__):
            rows = np.fromiter(group, np.int64)
            codes = np.frombuffer(blinded(key).encode("utf-16-le"), "<u2")
            positions = np.flatnonzero((codes >= calls.start) & (codes < calls.stop))
            firsts = positions.searchsorted(self._firsts[rows])
            counts = positions.searchsorted(self._ends[rows]) - firsts
            taken = np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
            pairs.append(codes[positions[taken]].astype(np.int64) << 32 | np.repeat(rows, counts))
        ordered = np.sort(np.concatenate(pairs))
        distinct = ordered[np.diff(ordered, prepend=-1) != 0]
        return (distinct >> 32).astype(np.uint16), distinct & 0xFFFFFFFF


def _numbers(prefixes: Sequence[bytes]) -> NDArray[np.uint64]:
    """Numbers compare many times faster than strings."""
    return np.array(prefixes, "S8").view(np.uint64)


def _prefix(digest: str) -> bytes:
    return bytes.fromhex(digest[: 2 * _PREFIX])


def _key(fragment: Fragment) -> bytes | None:
    if fragment.canonical_key is None:
        return None
    return hashlib.sha256(fragment.canonical_key.encode()).digest()[:_PREFIX]
