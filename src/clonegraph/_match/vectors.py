"""Vectors of one model, and the cosines between them.

A vector is one signed byte for each dimension. Products of such small integers are exact, so a
cosine is the same in a lookup and in a sweep, and on any processor.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from clonegraph._match.scorer import HIGHEST_SCORE
from clonegraph.errors import InputError, PluginError

_DIGITS = 4
_BLOCK_CELLS = 2_000_000
_MOST_PAIRS = 5_000_000


def pack(vector: Sequence[float]) -> bytes:
    values = np.asarray(vector, np.float64)
    largest = np.abs(values).max(initial=0)
    if not 0 < largest < np.inf:
        raise PluginError("the model gave a vector with no direction: pass another --model")
    packed: bytes = np.rint(values * (127 / largest)).astype(np.int8).tobytes()
    return packed


class Vectors:
    """Packed vectors by key, which for functions is the lexical hash."""

    def __init__(self, packed: Mapping[str, bytes]) -> None:
        self._keys = list(packed)
        self._rows = {key: row for row, key in enumerate(self._keys)}
        self._matrix = _matrix(list(packed.values()))
        self._norms = _norms(self._matrix)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def packed(self, key: str) -> bytes:
        packed: bytes = self._matrix[self._rows[key]].astype(np.int8).tobytes()
        return packed

    def cosine(self, a: str, b: str) -> float:
        i, j = self._rows[a], self._rows[b]
        product = self._matrix[i] @ self._matrix[j]
        return _score(_cosines(product, self._norms[i] * self._norms[j]))

    def close_to(self, packed: bytes, threshold: float) -> list[tuple[str, float]]:
        """The keys of the vectors that are this close to one, closest first."""
        if not self._keys:
            return []
        query = _matrix([packed])
        cosines = _cosines(self._matrix @ query[0], self._norms * _norms(query))
        close = [(self._keys[n], _score(cosines[n])) for n in np.flatnonzero(cosines >= threshold)]
        return sorted(close, key=lambda item: (-item[1], item[0]))

    def close_pairs(
        self, keys: Sequence[str], threshold: float
    ) -> Iterator[tuple[int, int, float]]:
        """Every two positions in `keys` whose vectors are this close, closest first."""
        positions = [position for position, key in enumerate(keys) if key in self]
        if len(positions) < 2:
            return iter(())
        rows = [self._rows[keys[position]] for position in positions]
        first, second, cosines = _sweep(self._matrix[rows], self._norms[rows], threshold)
        return (
            (positions[first[n]], positions[second[n]], _score(cosines[n]))
            for n in np.argsort(-cosines, kind="stable")
        )


def _sweep(
    matrix: NDArray[np.float32], norms: NDArray[np.float64], threshold: float
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """All pairs, a block at a time: that costs a small part of what embedding them did."""
    found, count = [], 0
    step = max(1, _BLOCK_CELLS // len(matrix))
    for start in range(0, len(matrix), step):
        block, rest = slice(start, start + step), slice(start, None)
        cosines = _cosines(matrix[block] @ matrix[rest].T, np.outer(norms[block], norms[rest]))
        rows, columns = np.nonzero(np.triu(cosines >= threshold, 1))
        found.append((rows + start, columns + start, cosines[rows, columns]))
        if (count := count + len(rows)) > _MOST_PAIRS:
            raise InputError(
                f"over {_MOST_PAIRS:,} pairs have a cosine of {threshold:g}: raise --threshold"
            )
    first, second, cosines = map(np.concatenate, zip(*found, strict=True))
    return first, second, cosines


def _matrix(packed: Sequence[bytes]) -> NDArray[np.float32]:
    shape = len(packed), len(packed[0]) if packed else 0
    return np.frombuffer(b"".join(packed), np.int8).reshape(shape).astype(np.float32)


def _norms(matrix: NDArray[np.float32]) -> NDArray[np.float64]:
    norms: NDArray[np.float64] = np.sqrt(np.einsum("ij,ij->i", matrix, matrix), dtype=np.float64)
    return norms


def _cosines(products: NDArray[np.float32], norms: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.round(products / norms, _DIGITS)


def _score(cosine: np.float64 | NDArray[np.float64]) -> float:
    return min(HIGHEST_SCORE, float(cosine))
