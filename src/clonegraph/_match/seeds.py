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

_Places = NDArray[np.uint32]


class Anchor(NamedTuple):
    """Tokens of two analyses that start and end with equal seeds."""

    a_number: int
    a_first: int
    b_number: int
    b_first: int
    length: int


class SeedTable:
    """The seeds of some analyses, sorted by hash. Threads may share it.

    A seed's place is its position if the analyses lie end to end, with room between them that no
    anchor can cross. Two seeds then make one number, and a plain sort finds the anchors.
    """

    def __init__(self, rows: Iterable[tuple[int, bytes]]) -> None:
        """A row is an analysis's number and its `seed_row`."""
        listed = [(number, row) for number, row in rows if row]
        seeds = np.frombuffer(b"".join(row for _, row in listed), SEED)
        counts = np.array([len(row) // SEED.itemsize for _, row in listed], np.int64)
        lengths = seeds["position"].take(counts.cumsum() - 1).astype(np.int64) + _SEED_GAP + 1
        self._numbers = np.array([number for number, _ in listed], np.int64)
        self._starts = lengths.cumsum() - lengths
        by_text = seeds["text"].argsort(kind="stable")
        order = by_text.take(_stable_order(seeds["hash"].take(by_text)))
        self._keys = _sort_keys(seeds).take(order)
        self._places = (seeds["position"] + self._starts.astype(np.uint32).repeat(counts))[order]

    def mask(self, numbers: Collection[int]) -> NDArray[np.bool_]:
        """What `anchors_with` takes to search only these analyses."""
        return np.isin(self._numbers, np.fromiter(numbers, np.int64))

    def anchors(self, least_tokens: int) -> list[Anchor]:
        """Those among all the analyses, longest first."""
        starts = np.flatnonzero(np.diff(self._keys >> 16, prepend=-1))
        sizes = np.diff(starts, append=len(self._keys))
        first, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
        rank = np.arange(len(first)) - first
        few = np.flatnonzero((rank > 0) & (size <= _FEW))
        pairs = [(rows - n, rows) for n in range(1, _FEW) for rows in [few[rank[few] >= n]]]
        crowded = np.flatnonzero(size > _FEW)
        pairs += _neighbours(crowded, self._keys, self._places)
        later = crowded[rank[crowded] > 0]
        pairs.append((first[later], later))
        a, b = (self._places.take(np.concatenate(side)) for side in zip(*pairs, strict=True))
        low, high, length = _joined(np.minimum(a, b), np.maximum(a, b))
        return _supported(*self._located(low), *self._located(high), length, least_tokens)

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
        a, b, length = _joined(seeds["position"].repeat(counts), self._places.take(rows))
        wanted = mask[self._rows_at(b)]
        a, b, length = a[wanted], b[wanted], length[wanted]
        return _supported(np.zeros_like(a), a, *self._located(b), length, least_tokens)

    def _located(self, places: Numbers) -> tuple[Numbers, Numbers]:
        """The number of the analysis, and the position in it."""
        rows = self._rows_at(places)
        return self._numbers.take(rows), places - self._starts.take(rows)

    def _rows_at(self, places: Numbers) -> Numbers:
        rows: Numbers = self._starts.searchsorted(places, "right") - 1
        return rows


def seeds_in(row: bytes, ranges: Iterable[tuple[int, int]]) -> NDArray[Any]:
    """The seeds of a row that lie wholly within these ranges of tokens, which are in order."""
    seeds = np.frombuffer(row, SEED)
    bounds = np.array([(first, max(first, end - RUN + 1)) for first, end in ranges], np.int64)
    inside: NDArray[Any] = seeds[bounds.ravel().searchsorted(seeds["position"], "right") % 2 == 1]
    return inside


def near_gained(seeds: NDArray[Any], row: bytes, earlier_row: bytes, reach: int) -> NDArray[Any]:
    """Those of a row's seeds that lie within reach of one that it has more often than before.

    A paste adds to the count of its seeds, so both the copy and its original are among these.
    Seeds that were common already do not count, since they would lead everywhere.
    """
    now, before = np.frombuffer(row, SEED), np.sort(np.frombuffer(earlier_row, SEED)["hash"])
    _, kinds, counts = np.unique(now["hash"], return_inverse=True, return_counts=True)
    had = before.searchsorted(now["hash"], "right") - before.searchsorted(now["hash"])
    gained = now["position"][(counts[kinds] > had) & (had <= _FEW)].astype(np.int64)
    at = seeds["position"].astype(np.int64)
    near: NDArray[Any] = seeds[gained.searchsorted(at - reach) < gained.searchsorted(at + reach)]
    return near


def _sort_keys(seeds: NDArray[Any]) -> Numbers:
    keys: Numbers = seeds["hash"].astype(np.int64) << 16 | seeds["text"]
    return keys


def _stable_order(values: NDArray[Any]) -> Numbers:
    """Of numbers below 2³². A plain sort is several times as fast as `argsort`."""
    packed = values.astype(np.int64) << 31 | np.arange(len(values))
    packed.sort()
    order: Numbers = packed & (1 << 31) - 1
    return order


def _neighbours(rows: Numbers, keys: Numbers, places: _Places) -> Iterator[tuple[Numbers, Numbers]]:
    """Pairs of equal seeds that are followed by most alike, as neighbours in a suffix array are.

    In a suite of tests, every run of a pasted block may be common, and only their sequence rare.
    They are ordered once by the blinded hashes alone, and once with the text.
    """
    by_place = _stable_order(places)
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


def _joined(a: _Places, b: _Places) -> tuple[Numbers, Numbers, Numbers]:
    """The anchors that pairs of equal seeds make: their starts on each side, and their lengths.

    They are in order of the first start, and then of the second.
    """
    pairs = (b.astype(np.int64) - a) << 32 | a
    pairs.sort()
    is_edge = np.ones(len(pairs) + 1, bool)
    is_edge[1:-1] = np.diff(pairs) > _SEED_GAP
    first, last = pairs[is_edge[:-1]], pairs[is_edge[1:]]
    order = _stable_order(first & 0xFFFFFFFF)
    first, last = first.take(order), last.take(order)
    start = first & 0xFFFFFFFF
    return start, start + (first >> 32), last - first + RUN


def _supported(
    a_number: Numbers,
    a_first: Numbers,
    b_number: Numbers,
    b_first: Numbers,
    length: Numbers,
    least_tokens: int,
) -> list[Anchor]:
    """The anchors that could be in a large enough block, with those that follow them."""
    files = a_number << 32 | b_number
    order = _stable_order(b_number)
    files, shift, a_first, length = (
        column.take(order) for column in (files, b_first - a_first, a_first, length)
    )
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
