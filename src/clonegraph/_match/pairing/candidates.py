"""Choosing which pairs of functions to weigh, so that the work stays near linear."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import TypeVar

from clonegraph._core.chunks import ChunkRef
from clonegraph._match.formatting import without_quotes
from clonegraph._match.words import Vocabulary

K = TypeVar("K", bound=Hashable)
Pair = tuple[ChunkRef, ChunkRef]
Key = Callable[[ChunkRef], Hashable]

# Old functions and new functions that have something in common, such as a hash.
Bucket = tuple[list[ChunkRef], list[ChunkRef]]

_CONSTRUCTOR = "<constructor>"
_LONGEST_HEADER = 120  # tokens
_MOST_PAIRS = 900  # of one group, before it is split
_MOST_HOLDERS = 60  # a word in more functions than this leads nowhere
_LEADING_WORDS = 16
_BEST_BY_WORDS = 6
_SPLITTERS: tuple[Key, ...] = (
    lambda d: d.full_name,
    lambda d: (stable_name(d), d.container[1], *d.container[0].split("/")[-2:]),
    lambda d: (stable_name(d), d.container[1], d.container[0].rpartition("/")[2]),
    lambda d: (stable_name(d), d.container[1]),
    lambda d: d.container,
    lambda d: stable_name(d),
)


def stable_name(chunk: ChunkRef) -> str:
    """Its symbol, but constructors and destructors keep theirs when their class is renamed."""
    symbol, owner = chunk.fragment.symbol, chunk.fragment.parent_symbol
    if owner and chunk.fragment.kind == "method" and symbol.removeprefix("~") == owner:
        return symbol.removesuffix(owner) + _CONSTRUCTOR
    return without_quotes(symbol)


def parameters(function: ChunkRef) -> tuple[str, ...]:
    """The tokens between its name and the next `)`."""
    header = (text for text, _ in function.tokens(_LONGEST_HEADER))
    named = dropwhile(lambda text: text != function.fragment.symbol, header)
    return tuple(takewhile(lambda text: text != ")", named))[2:]


def grouped(items: Iterable[ChunkRef], key: Callable[[ChunkRef], K]) -> dict[K, list[ChunkRef]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def joined(olds: Iterable[ChunkRef], news: Iterable[ChunkRef], key: Key) -> list[Bucket]:
    """The groups with one key that have members on both sides."""
    arrivals = grouped(news, key)
    return [(group, arrivals[k]) for k, group in grouped(olds, key).items() if k in arrivals]


def hash_groups(olds: Sequence[ChunkRef], news: Sequence[ChunkRef]) -> list[Bucket]:
    """For each hash, the functions that left their names and those that arrived at others."""
    groups = []
    for level in ("lexical", "canonical"):

        def key(d: ChunkRef, level: str = level) -> tuple[str | None, str, str | None, str]:
            f = d.fragment
            return getattr(f, level), d.file.path, f.parent_symbol, f.symbol

        surplus = Counter(map(key, olds))
        surplus.subtract(map(key, news))
        left = [d for d in olds if key(d)[0] and surplus[key(d)] > 0]
        arrived = [d for d in news if surplus[key(d)] < 0]
        groups += joined(left, arrived, lambda d: key(d)[0])
    return groups


def bounded_pairs(
    olds: Sequence[ChunkRef], news: Sequence[ChunkRef], splitters: Sequence[Key] = _SPLITTERS
) -> Iterator[Pair]:
    """Every pair if there are few. Else those that lie in like places, and the rest in order."""
    if len(olds) * len(news) <= _MOST_PAIRS or min(len(olds), len(news)) == 1:
        yield from ((old, new) for old in olds for new in news)
    elif not splitters:
        yield from zip(olds, news, strict=False)
    else:
        split: set[ChunkRef] = set()
        for some_olds, some_news in joined(olds, news, splitters[0]):
            split.update(some_olds, some_news)
            yield from bounded_pairs(some_olds, some_news, splitters[1:])
        rest = [[d for d in side if d not in split] for side in (olds, news)]
        yield from bounded_pairs(rest[0], rest[1], splitters[1:])


def sharing_rare_words(
    olds: Sequence[ChunkRef], news: Sequence[ChunkRef], vocabulary: Vocabulary
) -> Iterator[Pair]:
    """For each old function, the few new ones that share most of its rarest words."""
    holders = defaultdict(list)
    for new in news:
        for word in vocabulary.weights(new):
            holders[word].append(new)
    for old in olds:
        weights = vocabulary.weights(old)
        usable = (word for word in weights if 0 < len(holders.get(word, ())) <= _MOST_HOLDERS)
        shared: dict[ChunkRef, float] = defaultdict(float)
        for word in sorted(usable, key=lambda word: -weights[word])[:_LEADING_WORDS]:
            for new in holders[word]:
                shared[new] += weights[word] * vocabulary.weights(new)[word]
        best = sorted(shared, key=lambda new: -shared[new])[:_BEST_BY_WORDS]
        yield from ((old, new) for new in best)
