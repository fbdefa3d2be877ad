"""The words of functions, which tell apart those that the scorer's blinding makes look alike."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from clonegraph._core.chunks import ChunkRef
from clonegraph.model import Role

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_WORDY = frozenset({Role.VARIABLE, Role.CALL, Role.MEMBER, Role.TYPE, Role.LITERAL})
_LONGEST_LITERAL = 2000
# A docstring may have more words than the code that it describes.
_WORDS_AT_FULL_WEIGHT = 4


@lru_cache(maxsize=1 << 15)
def split_words(text: str) -> tuple[str, ...]:
    """The words of a name in any casing, or of a literal."""
    return tuple(map(str.lower, _WORD.findall(text[:_LONGEST_LITERAL])))


def name_similarity(a: str, b: str) -> float:
    """From 0, for names that share no more letters than any two do, to 1."""
    from rapidfuzz.distance import Indel

    a_words, b_words = split_words(a), split_words(b)
    if not (a_words and b_words):
        return float(a == b)
    by_words = 2 * len(set(a_words) & set(b_words)) / (len(set(a_words)) + len(set(b_words)))
    by_letters: float = Indel.normalized_similarity("".join(a_words), "".join(b_words))
    return max(by_words, 2 * by_letters - 1)


class Vocabulary:
    """Functions as vectors of their words, each weighted by its rarity among them all."""

    def __init__(self, functions: Iterable[ChunkRef]) -> None:
        # Copies, and the two sides of a function that did not change, are read and counted once.
        distinct = {function.fragment.lexical: function for function in functions}
        counted = {lexical: _words(function) for lexical, function in distinct.items()}
        holders = Counter(word for words in counted.values() for word in words)
        # Among a handful of functions, a word that two share is not thereby common.
        rarity = {word: math.log((len(counted) + 20) / (n + 1)) for word, n in holders.items()}
        self._weights = {}
        for lexical, words in counted.items():
            weights = {word: share * rarity[word] for word, share in words.items()}
            length = math.hypot(*weights.values())
            self._weights[lexical] = {word: weight / length for word, weight in weights.items()}

    def weights(self, function: ChunkRef) -> dict[str, float]:
        return self._weights[function.fragment.lexical]

    def cosine(self, a: ChunkRef, b: ChunkRef) -> float:
        fewer, more = sorted((self.weights(a), self.weights(b)), key=len)
        return sum(weight * more[word] for word, weight in fewer.items() if word in more)


def _words(function: ChunkRef) -> dict[str, float]:
    shares: dict[str, float] = {}
    for text, role in dict.fromkeys(function.tokens()):
        if role in _WORDY and (words := split_words(text)):
            share = min(1.0, math.sqrt(_WORDS_AT_FULL_WEIGHT / len(words)))
            for word in words:
                shares[word] = max(share, shares.get(word, 0.0))
    return shares
