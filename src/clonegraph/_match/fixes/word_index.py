"""Finding where some words occur close together, whatever code is around them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from clonegraph._core.alphabet import verbatim

_CODES = 1 << 16
_LEAST_SHARE = 0.3
_SURE_SHARE = 0.6
_MOST_DOUBTFUL = 40  # windows under the sure share. Common words alone fill any number of them.


class Window(NamedTuple):
    text: int  # a position in the index's texts
    first: int
    end: int


class WordIndex:
    """Over the `verbatim` strings of some files."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._codes = np.frombuffer("".join(texts).encode("utf-16-le"), "<u2")
        self._starts = np.cumsum([0, *map(len, texts)])
        self._counts = np.bincount(self._codes, minlength=_CODES)

    def weights(self, words: Collection[str]) -> dict[str, float]:
        """Each word's character, with its share of them all. A rarer word has a larger one."""
        characters = sorted(set(verbatim(*words)))
        counts = self._counts[[ord(character) for character in characters]]
        # Among a few files, a word that each of them has is not thereby common.
        rarity = np.log((len(self._codes) + 100_000) / (counts + 10)) ** 2 * (counts > 0)
        return dict(zip(characters, (rarity / (rarity.sum() or 1)).tolist(), strict=True))

    def windows(self, weights: dict[str, float], length: int) -> list[Window]:
        """Ranges in which a stretch of that length may hold many of the words. None overlap."""
        table = np.zeros(_CODES)
        table[[ord(character) for character in weights]] = list(weights.values())
        positions = np.flatnonzero((table > 0)[self._codes])
        owners = self._starts.searchsorted(positions, "right") - 1
        # A word counts in its own cell and in the one before, so each cell stands for two.
        cells = owners << 24 | (positions - self._starts[owners]) // length + 1
        found = np.unique(
            np.concatenate((cells, cells - 1)) << 16 | np.tile(self._codes[positions], 2)
        )
        distinct, inverse = np.unique(found >> 16, return_inverse=True)
        shares = np.bincount(inverse, table[found & _CODES - 1])
        doubtful = np.flatnonzero((shares >= _LEAST_SHARE) & (shares < _SURE_SHARE))
        best = doubtful[np.argsort(-shares[doubtful], kind="stable")[:_MOST_DOUBTFUL]]
        windows: list[Window] = []
        for cell in np.sort(np.concatenate((distinct[shares >= _SURE_SHARE], distinct[best]))):
            text, start = int(cell >> 24), (int(cell & (1 << 24) - 1) - 1) * length
            size = int(self._starts[text + 1] - self._starts[text])
            first, end = max(0, start - length // 2), min(size, start + length * 5 // 2)
            if windows and windows[-1].text == text and windows[-1].end >= first:
                first = windows.pop().first
            windows.append(Window(text, first, end))
        return windows
