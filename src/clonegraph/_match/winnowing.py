"""A file's seeds: hashes of short runs of its tokens.

Winnowing (Schleimer, Wilkerson and Aiken, 2003) hashes every run of `RUN` blinded tokens, and keeps
the least hash of each `WINDOW` consecutive ones as a seed. With a window of 3:

    hashes   7 2 9 5 8 6 1        seeds   2, 5, 1

Two files that share `RUN + WINDOW - 1` tokens are then sure to share a seed.
"""

import numpy as np
from numpy.typing import NDArray

from clonegraph._core.tokens import FileTokens, codes

RUN = 16
WINDOW = 12
# `text` is a hash of the same tokens unblinded. It puts verbatim copies next to each other.
SEED = np.dtype([("hash", "<u4"), ("text", "<u2"), ("position", "<u4")])

_MULTIPLIER, _SHIFT = np.array(0x9E3779B1, np.uint32), np.array(15, np.uint32)
_TABLE_PERIOD = 48  # a run that recurs within this many tokens is part of a table


def seed_row(tokens: FileTokens) -> bytes:
    """A file's seeds in order of position, packed as the store keeps them."""
    if not tokens.statements or len(tokens.blinded) < RUN:
        return b""
    both = _run_hashes(tokens.blinded + tokens.verbatim)  # one pass, since most files are small
    positions = _least_of_windows(both[: len(tokens.blinded) - RUN + 1])
    hashes, texts = both.take(positions), both[len(tokens.blinded) :].take(positions)
    if len(in_tables := _recurring(hashes, positions)):
        # The rows of a table all have one shape, so only their text can tell a copy.
        hashes[in_tables] = texts[in_tables]
        in_tables = _recurring(hashes, positions)
    seeds = np.empty(len(positions), SEED)
    seeds["hash"], seeds["text"], seeds["position"] = hashes, texts >> 16, positions
    return (np.delete(seeds, in_tables) if len(in_tables) else seeds).tobytes()


def _run_hashes(string: str) -> NDArray[np.uint32]:
    """Each step doubles the length of the runs that are hashed."""
    hashes, length = codes(string).astype(np.uint32), 1
    while length < RUN:
        hashes = hashes[:-length] * _MULTIPLIER + hashes[length:]
        hashes ^= hashes >> _SHIFT
        hashes *= _MULTIPLIER
        length *= 2
    return hashes


def _least_of_windows(hashes: NDArray[np.uint32]) -> NDArray[np.int64]:
    """The distinct positions of each window's first least hash. Each step widens the windows."""
    least = hashes.astype(np.int64) << 31 | np.arange(len(hashes))
    width, window = 1, min(WINDOW, len(hashes))
    while step := min(width, window - width):
        least = np.minimum(least[:-step], least[step:])
        width += step
    is_new = np.empty(len(least), bool)
    is_new[0], is_new[1:] = True, least[1:] != least[:-1]
    positions: NDArray[np.int64] = least.compress(is_new) & (1 << 31) - 1
    return positions


def _recurring(hashes: NDArray[np.uint32], positions: NDArray[np.int64]) -> NDArray[np.int64]:
    """The indexes of the seeds that have an equal one close by."""
    keys = hashes.astype(np.uint64) << 32 | positions.view(np.uint64)
    keys.sort()
    close: NDArray[np.int64] = (keys[1:] - keys[:-1] <= _TABLE_PERIOD).nonzero()[0]
    if not len(close):
        return close
    places: NDArray[np.uint32] = keys.take(np.concatenate((close, close + 1))).astype(np.uint32)
    return positions.searchsorted(places)
