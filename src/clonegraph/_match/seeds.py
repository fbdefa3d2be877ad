"""Where blocks may be: short runs of tokens that two files share.

Seeds that lie at the same distance from each other in both files are joined into an anchor, from
which a block is grown.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clonegraph._match.signatures import Numbers
from clonegraph._match.winnowing import RUN, SEED

# Among more equal seeds than this, each is paired with its neighbours only, to stay linear.
_FEW = 6
_FOLLOWING = 9  # seeds that decide which are neighbours, with 7 bits of each
_NEIGHBOURS = 32  # on each side, for a lookup
_SEED_GAP = 48  # the most tokens between two seeds of one anchor
_ANCHOR_GAP = 96  # likewise between two anchors that an inserted statement divides
_SEEDED_SHARE = 0.4  # of the least block, that its anchors must span


class Anchor(NamedTuple):
    """Tokens of two analyses that start and end with equal seeds."""

    a_number: int
    a_first: int
    b_number: int
    b_first: int
    length: int


class SeedTable:
    """The seeds of some analyses, sorted by hash. Threads may share it."""

    def __init__(self, rows: Iterable[tuple[int, bytes]]) -> None:
        """A row is an analysis's number and its `seed_row`."""
        listed = list(rows)
        seeds = np.frombuffer(b"".join(row for _, row in listed), SEED)
        counts = [len(row) // SEED.itemsize for _, row in listed]
        numbers = np.repeat(np.array([number for number, _ in listed], np.int32), counts)
        by_text = seeds["text"].argsort(kind="stable")
        order = by_text.take(_stable_order(seeds["hash"].take(by_text)))
        self._keys, self._numbers = _sort_keys(seeds).take(order), numbers.take(order)
        self._positions = seeds["position"].take(order).astype(np.int32)
        self._last_number = int(numbers.max(initial=0))

    def mask(self, numbers: Collection[int]) -> NDArray[np.bool_]:
        """What `anchors_with` takes to search only these analyses."""
        return np.isin(np.arange(self._last_number + 1), np.fromiter(numbers, np.int64))

    def anchors(self, least_tokens: int) -> list[Anchor]:
        """Those among all the analyses, longest first."""
        starts = np.flatnonzero(np.diff(self._keys >> 16, prepend=-1))
        sizes = np.diff(starts, append=len(self._keys))
        first, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
        rank = np.arange(len(first)) - first
        places = self._numbers.astype(np.int64) << 32 | self._positions
        few = np.flatnonzero((rank > 0) & (size <= _FEW))
        pairs = [(rows - n, rows) for n in range(1, _FEW) for rows in [few[rank[few] >= n]]]
        crowded = np.flatnonzero(size > _FEW)
        pairs += _neighbours(crowded, self._keys, places)
        later = crowded[rank[crowded] > 0]
        pairs.append((first[later], later))
        a, b = map(np.concatenate, zip(*pairs, strict=True))
        low, high = np.minimum(places[a], places[b]), np.maximum(places[a], places[b])
        return _anchors(low >> 32, low & 0xFFFFFFFF, high >> 32, high & 0xFFFFFFFF, least_tokens)

    def anchors_with(
        self, mask: NDArray[np.bool_], seeds: NDArray[Any], least_tokens: int
    ) -> list[Anchor]:
        """Those between some seeds, which are the side `a`, and the table. Longest first."""
        keys = _sort_keys(seeds)
        own = self._keys.searchsorted(keys)
        first = np.maximum(self._keys.searchsorted(keys >> 16 << 16), own - _NEIGHBOURS)
        end = np.minimum(self._keys.searchsorted(keys | 0xFFFF, "right"), own + _NEIGHBOURS)
        counts = end - first
        rows = np.repeat(first - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        wanted = mask[self._numbers[rows]]
        a_first, rows = np.repeat(seeds["position"].astype(np.int64), counts)[wanted], rows[wanted]
        b_number, b_first = (
            side[rows].astype(np.int64) for side in (self._numbers, self._positions)
        )
        return _anchors(np.zeros_like(a_first), a_first, b_number, b_first, least_tokens)


def seeds_in(row: bytes, ranges: Iterable[tuple[int, int]]) -> NDArray[Any]:
    """The seeds of a row that lie wholly within these ranges of tokens, which are in order."""
    seeds = np.frombuffer(row, SEED)
    bounds = np.array([(first, max(first, end - RUN + 1)) for first, end in ranges], np.int64)
    inside: NDArray[Any] = seeds[bounds.ravel().searchsorted(seeds["position"], "right") % 2 == 1]
    return inside


def _sort_keys(seeds: NDArray[Any]) -> Numbers:
    keys: Numbers = seeds["hash"].astype(np.int64) << 16 | seeds["text"]
    return keys


def _stable_order(values: NDArray[Any]) -> Numbers:
    """Of numbers below 2³². A plain sort is several times as fast as `argsort`."""
    packed = values.astype(np.int64) << 31 | np.arange(len(values))
    packed.sort()
    order: Numbers = packed & (1 << 31) - 1
    return order


def _neighbours(rows: Numbers, keys: Numbers, places: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """Pairs of equal seeds that are followed by most alike, as neighbours in a suffix array are.

    In a suite of tests, every run of a pasted block may be common, and only their sequence rare.
    They are ordered once by the blinded hashes alone, and once with the text.
    """
    by_place = places.argsort()
    at = np.empty_like(by_place)
    at[by_place] = np.arange(len(by_place))
    at, in_files = at.take(rows), np.append(keys.take(by_place), np.zeros(_FOLLOWING, np.int64))
    for dropped_bits in (16, 0):
        digits = (in_files >> dropped_bits & 0x7F).astype(np.uint8)
        following = np.zeros(len(rows), np.int64)
        for n in range(1, _FOLLOWING + 1):
            following = following << 7 | digits[n:].take(at)
        ordered = rows[np.lexsort((following, keys[rows] >> dropped_bits))]
        are_equal = np.diff(keys[ordered] >> 16) == 0
        yield ordered[:-1][are_equal], ordered[1:][are_equal]


def _anchors(
    a_number: Numbers, a_first: Numbers, b_number: Numbers, b_first: Numbers, least_tokens: int
) -> list[Anchor]:
    """Join pairs of equal seeds, and keep the anchors that could be in a large enough block."""
    if not len(a_first):
        return []
    files, shift = a_number << 32 | b_number, b_first - a_first
    order = np.lexsort((shift << 31 | a_first, files))
    files, shift, a_first = files[order], shift[order], a_first[order]
    is_start = np.ones(len(order), bool)
    is_start[1:] = (np.diff(files) != 0) | (np.diff(shift) != 0) | (np.diff(a_first) > _SEED_GAP)
    starts = np.flatnonzero(is_start)
    length = a_first[np.append(starts[1:], len(order)) - 1] + RUN - a_first[starts]

    order = np.lexsort((a_first[starts], files[starts]))
    starts, length = starts[order], length[order]
    files, shift, a_first = files[starts], shift[starts], a_first[starts]
    support = length.copy()
    for n in (1, 2):
        gap = a_first[n:] - (a_first + length)[:-n]
        b_gap = gap + shift[n:] - shift[:-n]
        follows = (files[n:] == files[:-n]) & (np.minimum(gap, b_gap) > -RUN // 2)
        follows &= np.maximum(gap, b_gap) <= _ANCHOR_GAP
        support[n:] += length[:-n] * follows
        support[:-n] += length[n:] * follows
    kept = np.flatnonzero(support >= least_tokens * _SEEDED_SHARE)
    kept = kept[(-length[kept]).argsort(kind="stable")]
    columns = files >> 32, a_first, files & 0xFFFFFFFF, a_first + shift, length
    return list(map(Anchor, *(column[kept].tolist() for column in columns)))
