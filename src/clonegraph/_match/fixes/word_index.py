"""Finding where some words occur close together, whatever code is around them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from clonegraph._core.alphabet import verbatim

_CODES = 1 << 16
_PART = 1 << 17  # tokens at a time, since NumPy first copies them at four times the size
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
        self._parts = np.split(self._codes, range(_PART, len(self._codes), _PART))
        self._counts = np.zeros(_CODES, np.int64)
        for part in self._parts:
            self._counts += np.bincount(part, minlength=_CODES)

    def weights(self, words: Collection[str]) -> dict[str, float]:
        """Each word's character, with its share of them all. A rarer word has a larger one."""
        characters = sorted(set(verbatim(*words)))
        counts = self._counts[[ord(character) for character in characters]]
        # Among a few files, a word that each of them has is not thereby common.
        rarity = np.log((len(self._codes) + 100_000) / (counts + 10)) ** 2 * (counts > 0)
        return dict(zip(characters, (rarity / (rarity.sum() or 1)).tolist(), strict=True))

    def windows(self, weights: dict[str, float], length: int) -> list[Window]:
        """Ranges in which a stretch of that length may hold many of the words. None overlap."""
        # Each text is cut into cells of that length, with an empty one in front.
        sizes = np.diff(self._starts)
        first_cells = np.concatenate(([0], np.cumsum(sizes // length + 2)))
        is_wanted = np.zeros(_CODES, bool)
        is_wanted[[ord(character) for character in weights]] = True
        positions = np.flatnonzero(np.concatenate([is_wanted.take(part) for part in self._parts]))
        counts = np.diff(positions.searchsorted(self._starts))
        cells = (positions - self._starts[:-1].repeat(counts)) // length + 1
        cells += first_cells[:-1].repeat(counts)
        cells = cells[self._codes[positions].argsort(kind="stable")]
        shares, reached = np.zeros(first_cells[-1]), 0
        for character in sorted(weights):
            own = cells[reached : reached + self._counts[ord(character)]]
            reached += len(own)
            # A word counts once in its own cell and in the one before, so each stands for two.
            shares[np.concatenate((own, own - 1))] += weights[character]
        doubtful = np.flatnonzero((shares >= _LEAST_SHARE) & (shares < _SURE_SHARE))
        best = doubtful[np.argsort(-shares[doubtful], kind="stable")[:_MOST_DOUBTFUL]]
        windows: list[Window] = []
        for cell in np.sort(np.concatenate((np.flatnonzero(shares >= _SURE_SHARE), best))):
            text = int(first_cells.searchsorted(cell, "right")) - 1
            start, size = int(cell - first_cells[text] - 1) * length, int(sizes[text])
            first, end = max(0, start - length // 2), min(size, start + length * 5 // 2)
            if windows and windows[-1].text == text and windows[-1].end >= first:
                first = windows.pop().first
            windows.append(Window(text, first, end))
        return windows
