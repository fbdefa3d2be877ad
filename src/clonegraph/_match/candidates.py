"""Pairs worth comparing, from an inverted index of token runs.

As in prefix filtering (Chaudhuri, Ganti and Kaushik, 2006), each chunk looks up its rarest runs
only. It stops at a budget and not at a proven bound, which keeps the work linear.

With runs of two tokens, and a budget of one run each:

    A: x = f ( y )        `= f` is in A and B, `= g` only in C, and `( y` in all three.
    B: z = f ( y ) ;      A run that no other chunk has is dropped. So A's rarest run is `= f`,
    C: x = g ( y )        which proposes (A, B), and C's is `x =`, which proposes (A, C).
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clonegraph._core.tokens import codes
from clonegraph._match.signatures import Numbers, blocks, distinct

_RUN = 4
_RUNS_KEPT = 160  # of a longer string, a sample that their hashes choose
_LEAST_SAMPLE = 8  # a smaller sample means that the string has few distinct runs to choose from
_MULTIPLIER = np.uint32(0x9E3779B1)
_BLOCK = 128
_MERGED = 32768  # at a time, which stay in the processor's cache
# Two or three numbers are packed into one, so that a plain sort orders them.
_LOW = (1 << 32) - 1
_MIDDLE = (1 << 10) - 1
_TOP_SHIFT = 42
_OTHER_BITS = 24


class Effort(NamedTuple):
    entries: int  # how many of the index's entries a chunk reads
    reach: int  # how many on either side of its own in one list, so that no crowd takes them all
    partners: int  # how many of the chunks that it met most often it is paired with


class Reads(NamedTuple):
    """The parts of the index that some strings read, string by string."""

    owners: Numbers
    first: Numbers
    sizes: Numbers

    def of(self, chosen: NDArray[np.bool_]) -> "Reads":
        """Those of the chosen strings alone."""
        return Reads(*(column[chosen[self.owners]] for column in self))


class RunIndex:
    """Over strings that are sorted by length, of which a pair's longer is within `stretch`."""

    def __init__(self, strings: Sequence[str], stretch: float) -> None:
        postings = np.concatenate([_runs(strings[part], part.start) for part in blocks(strings)])
        postings.sort()
        repeated = np.zeros(len(postings) + 1, bool)
        repeated[1:-1] = postings[1:] ^ postings[:-1] <= _LOW
        postings = postings[repeated[1:] | repeated[:-1]]
        self._owners = owners = postings.astype(np.int32)

        # For each posting, the part of its list whose lengths could match.
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        shortest = lengths.searchsorted(lengths / stretch)
        longest = lengths.searchsorted(lengths * stretch, "right")
        self._first = _ranks(postings, postings - owners + shortest[owners])
        self._end = _ranks(postings, postings - owners + longest[owners])

        others = (self._end - self._first - 1).clip(max=_MIDDLE).astype(np.int64)
        places = np.flatnonzero(others)
        order = owners[places].astype(np.int64) << _TOP_SHIFT | others[places] << 32 | places
        order.sort()
        cuts = order.searchsorted(np.arange(_BLOCK, len(strings), _BLOCK) << _TOP_SHIFT)
        # The postings of a hundred or so strings each: string by string, the rarest first.
        self.blocks = np.split(order & _LOW, cuts)

    def reads(self, block: Numbers, effort: Effort) -> Reads:
        owners = self._owners[block].astype(np.int64)
        first = np.maximum(self._first[block], block - effort.reach)
        sizes = np.minimum(self._end[block], block + effort.reach + 1) - first
        spent = sizes.cumsum() - sizes
        read = spent - spent[_group_starts(owners)] < effort.entries
        return Reads(owners[read], first[read], sizes[read])

    def sums(self, reads: Iterable[Reads], values: Numbers) -> Numbers:
        """Given a value for each string, the sum of those that each meets. It may wrap around."""
        running = np.append(0, values.take(self._owners).cumsum())
        sums = np.zeros_like(values)
        for owners, first, sizes in reads:
            np.add.at(sums, owners, running.take(first + sizes) - running.take(first))
        return sums

    def partners(self, reads: Reads, effort: Effort) -> Numbers:
        """Each string in the upper half, and one that it met often in the lower."""
        owners, first, sizes = reads
        entries = np.repeat(first - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        # A block's owners differ in their lowest bits, and 32 bits sort twice as fast as 64.
        base = int(owners[0]) if len(owners) else 0
        met = np.repeat((owners - base << _OTHER_BITS).astype(np.int32), sizes)
        met |= self._owners[entries]
        met.sort()
        new = _run_starts(met)
        times = np.diff(new, append=len(met)).clip(max=_MIDDLE)
        pairs = met[new].astype(np.int64)
        own, other = (pairs >> _OTHER_BITS) + base, pairs & (1 << _OTHER_BITS) - 1
        ranked = own << _TOP_SHIFT | (_MIDDLE - times) << 32 | other
        ranked.sort()
        ranks = np.arange(len(ranked)) - _group_starts(ranked >> _TOP_SHIFT)
        best = ranked[ranks <= effort.partners]  # a string also meets itself
        own, other = best >> _TOP_SHIFT, best & _LOW
        partners: Numbers = (own << 32 | other)[own != other]
        return partners


def packed(a: Numbers, b: Numbers) -> Numbers:
    """Pairs of positions, the lower in the upper half."""
    pairs: Numbers = (np.minimum(a, b) << 32 | np.maximum(a, b))[a != b]
    return pairs


def unpacked(pairs: Numbers) -> tuple[Numbers, Numbers]:
    return pairs >> 32, pairs & _LOW


def _ranks(values: Numbers, wanted: Numbers) -> NDArray[np.int32]:
    """`values.searchsorted(wanted)` where both are sorted, so that a stable sort merges them."""
    ranks = np.empty(len(wanted), np.int32)
    for start in range(0, len(wanted), _MERGED):
        part = wanted[start : start + _MERGED]
        low, high = values.searchsorted(part[[0, -1]])
        order = np.concatenate((part, values[low:high])).argsort(kind="stable")
        places = np.flatnonzero(order < len(part))
        ranks[start : start + _MERGED] = places - np.arange(len(part)) + low
    return ranks


def _group_starts(values: Numbers) -> Numbers:
    """For each of these sorted values, where its equals start."""
    starts = _run_starts(values)
    return np.repeat(starts, np.diff(starts, append=len(values)))


def _run_starts(values: NDArray[Any]) -> Numbers:
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def _runs(strings: Sequence[str], first: int) -> Numbers:
    """The distinct postings: a run's hash in the upper half, its string's position in the lower."""
    padding = "\0" * (_RUN - 1)
    tokens = codes(padding.join(("", *strings, ""))).astype(np.uint32)
    count = len(tokens) - len(padding)
    hashes = np.zeros(count, np.uint32)
    for offset in range(_RUN):
        hashes += tokens[offset : offset + count]
        hashes *= _MULTIPLIER
    sizes = [len(string) + len(padding) for string in strings]
    owners = np.repeat(np.arange(first, first + len(strings), dtype=np.int32), sizes)
    limits = np.repeat(
        (_LOW * _RUNS_KEPT // np.array(sizes)).clip(max=_LOW).astype(np.uint32), sizes
    )

    def postings(chosen: NDArray[np.bool_]) -> Numbers:
        at = np.flatnonzero(chosen)
        return distinct((hashes.take(at) >> 1).astype(np.int64) << 32 | owners.take(at))

    sample = postings(hashes <= limits)
    # A long string that repeats one statement may have none of its runs sampled: keep them all.
    counts = np.bincount((sample & _LOW) - first, minlength=len(strings))
    is_repetitive = (counts < _LEAST_SAMPLE) & (np.array(sizes) > _RUNS_KEPT)
    if not is_repetitive.any():
        return sample
    return postings((hashes <= limits) | np.repeat(is_repetitive, sizes))
