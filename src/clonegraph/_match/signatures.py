"""Fixed-size summaries of chunks, which rule out most pairs without a look at their tokens."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clonegraph._core.alphabet import FIRST_NAME, PUNCTUATION
from clonegraph._core.tokens import Family, codes
from clonegraph._match.noise import AGREEMENT, SHORT_PAIR
from clonegraph._match.scorer import CREDITED_AGREEMENT, CREDITED_NAMES, FULL_CREDIT, ramp

Numbers = NDArray[np.int64]

BUCKETS = 32
SLOTS = 64
# What the estimate of shared names is raised by, in standard errors.
_MARGIN = 2.5
_NO_RANK = 1 << 16
_ROUNDING_SLACK = 1e-3
_BLOCK_TOKENS = 65536


class Signatures(NamedTuple):
    """A row of each array for each chunk."""

    length: NDArray[np.int32]
    names: NDArray[np.uint16]  # how many distinct ones
    histogram: NDArray[np.uint8]  # of the folded tokens; a count stops at 255
    # One-permutation MinHash (Li, Owen and Zhang, 2012) of the names. 0 is an empty slot.
    slots: NDArray[np.uint8]

    def at(self, rows: slice | Numbers) -> "Signatures":
        # `take` copies whole rows several times as fast as indexing does.
        columns: list[Any] = [c[rows] if isinstance(rows, slice) else c.take(rows, 0) for c in self]
        return Signatures(*columns)


def _fold_table() -> NDArray[np.uint8]:
    """Blinded tokens and punctuation, the commonest, keep a byte and a bucket to themselves."""
    own = [1, 2, *map(ord, PUNCTUATION)]
    shared = np.flatnonzero(np.arange(256) % BUCKETS >= len(own)).astype(np.uint8)
    table = shared[np.arange(1 << 16) % len(shared)]
    table[own] = range(len(own))
    return table


_FOLD = _fold_table()


def fold(blinded: str) -> bytes:
    """A byte a token. Equal tokens stay equal, so the edit distance can only shrink."""
    return _FOLD.take(codes(blinded)).tobytes()


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Sorts in place. `np.unique` hashes, which is several times slower."""
    values.sort()
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return values[first]


def blocks(strings: Sequence[str]) -> Iterator[slice]:
    """At least one. Arrays over a block's tokens stay small, and in the processor's cache."""
    first = tokens = 0
    for end, string in enumerate(strings):
        if tokens >= _BLOCK_TOKENS:
            yield slice(first, end)
            first, tokens = end, 0
        tokens += len(string)
    yield slice(first, len(strings))


def signatures(strings: Sequence[str]) -> Signatures:
    """One for each blinded string."""
    found = [_signatures(strings[block]) for block in blocks(strings)]
    return Signatures(*map(np.concatenate, zip(*found, strict=True)))


def _signatures(strings: Sequence[str]) -> Signatures:
    count = len(strings)
    length = np.fromiter(map(len, strings), np.int32, count)
    tokens = codes("".join(strings))
    owners = np.repeat(np.arange(count), length)
    cells = owners * BUCKETS + (_FOLD.take(tokens) & BUCKETS - 1)
    histogram = np.bincount(cells, minlength=count * BUCKETS).clip(max=255)

    named = np.flatnonzero(tokens >= FIRST_NAME)
    owners, names = np.divmod(distinct(owners[named] << 16 | tokens[named]), 1 << 16)
    # A name is a hash already, but its range tells its role: multiplying mixes the ranges.
    ranks = names * 40503 & 0xFFFF
    least = np.full(count * SLOTS, _NO_RANK)
    np.minimum.at(least, owners * SLOTS + names % SLOTS, ranks)
    return Signatures(
        length,
        np.bincount(owners, minlength=count).astype(np.uint16),
        histogram.astype(np.uint8).reshape(count, BUCKETS),
        np.where(least == _NO_RANK, 0, least % 255 + 1).astype(np.uint8).reshape(count, SLOTS),
    )


def plausible(
    a: Signatures, b: Signatures, family: Family, threshold: float
) -> tuple[Numbers, Numbers]:
    """The rows in which `a` could match `b`, and the most edits with which each could.

    `a` may have one row for all. The histograms give a true bound on the edits, and shared names
    are estimated, generously.
    """
    apart = np.maximum(a.histogram, b.histogram) - np.minimum(a.histogram, b.histogram)
    fewest = np.einsum("ij->i", apart, dtype=np.uint16)
    allowed = (a.length + b.length) * (1 - threshold) + _ROUNDING_SLACK
    most_credit = FULL_CREDIT if family == "function" else 0
    rows = np.flatnonzero(fewest * (1 - most_credit) <= allowed)
    a, b, allowed = a.at(rows) if len(a.length) > 1 else a, b.at(rows), allowed[rows]

    names = a.names.astype(np.float32) + b.names
    shared = np.minimum(_shared_names(a.slots, b.slots, names), np.minimum(a.names, b.names))
    if family == "function":
        agreement = 2 * shared / names.clip(min=1)
        evidence = np.minimum(ramp(shared, CREDITED_NAMES), ramp(agreement, CREDITED_AGREEMENT))
        allowed /= 1 - FULL_CREDIT * evidence.clip(0, 1)
    names_decide = (a.length + b.length < SHORT_PAIR) | (family != "function")
    allowed[names_decide & (2 * shared < AGREEMENT * names)] = -1
    kept = np.maximum(fewest[rows], abs(a.length - b.length)) <= allowed
    return rows[kept], allowed[kept].astype(np.int64)


def _shared_names(a: NDArray[np.uint8], b: NDArray[np.uint8], names: NDArray[Any]) -> Any:
    filled = _bits((a | b) != 0)
    used = np.bitwise_count(filled).astype(np.float32).clip(min=1)
    same = np.bitwise_count(_bits(a == b) & filled)
    # The slots are a sample of all the names, and the whole of them if no two share a slot.
    unsampled = (1 - used / (names - same).clip(min=1)).clip(min=0)
    jaccard = same / used + _MARGIN * np.sqrt(0.25 * unsampled / used)
    return names * jaccard / (1 + jaccard) + _ROUNDING_SLACK


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Each row's 64 flags as one number."""
    return np.packbits(flags.reshape(-1)).view(np.uint64)
