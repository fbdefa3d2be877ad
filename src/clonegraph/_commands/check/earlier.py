"""Which earlier chunk each checked chunk continues, and so replaces."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from itertools import islice

from clonegraph._commands.check.allowances import fingerprint
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._match.criteria import similarity
from clonegraph._match.pairing.functions import pair_functions

_LEAST_SIMILARITY = 0.6  # of a class or file that was both moved and edited
_MOST_RIVALS = 50  # that are scored as one chunk's earlier version


def is_edited(new: ChunkRef, old: ChunkRef | None) -> bool:
    return old is None or fingerprint(old.fragment) != fingerprint(new.fragment)


def is_judged_itself(chunk: ChunkRef, continued: Container[ChunkRef]) -> bool:
    """A file or class with older functions in it is judged by its functions."""
    inside = chunk.descendants()
    return chunk.is_function or not any(c.is_function and c in continued for c in inside)


def in_change(before: Sequence[File], after: Sequence[File]) -> dict[ChunkRef, ChunkRef]:
    """For the files of a git change, in which code may have moved and been renamed."""
    links = pair_functions(before, after, overloads_by_parameters=False)
    olds, news = (
        [c for file in side for c in file.chunks if c.size and not c.is_function]
        for side in (before, after)
    )
    return {link.new: link.old for link in links} | _pair_containers(olds, news)


def _pair_containers(olds: list[ChunkRef], news: list[ChunkRef]) -> dict[ChunkRef, ChunkRef]:
    """Classes and files: by name, then by hash, then by similarity."""
    earlier: dict[ChunkRef, ChunkRef] = {}
    keys: tuple[Callable[[ChunkRef], Hashable], ...] = (
        lambda chunk: (chunk.family, chunk.identity),
        lambda chunk: (chunk.family, fingerprint(chunk.fragment)),
    )
    for key in keys:
        free: dict[Hashable, list[ChunkRef]] = {}
        for old in reversed(olds):
            free.setdefault(key(old), []).append(old)
        earlier |= {new: free[key(new)].pop() for new in news if free.get(key(new))}
        taken = set(earlier.values())
        olds, news = [c for c in olds if c not in taken], [c for c in news if c not in earlier]
    olds.sort(key=lambda old: old.size)
    for new in news:
        middle = bisect_left(olds, new.size, key=lambda old: old.size)
        rivals = olds[max(0, middle - _MOST_RIVALS) : middle + _MOST_RIVALS]
        scores = {old: similarity(old, new).score for old in rivals if old.family == new.family}
        if scores and scores[best := max(scores, key=scores.__getitem__)] >= _LEAST_SIMILARITY:
            earlier[new] = best
            olds.remove(best)
    return earlier


def in_file(old_file: File, new_file: File) -> dict[ChunkRef, ChunkRef]:
    """For code that goes into an existing file, where it replaces the chunks of the same names."""
    namesakes: defaultdict[tuple[str, str], list[ChunkRef]] = defaultdict(list)
    for old in old_file.chunks:
        namesakes[old.family, old.fragment.symbol].append(old)
    earlier: dict[ChunkRef, ChunkRef] = {}
    for unchanged_only in (True, False):
        for new in (new for new in new_file.chunks if new not in earlier):
            free = namesakes[new.family, new.fragment.symbol]
            if rivals := list(islice(_rivals(new, free, unchanged_only), _MOST_RIVALS)):
                earlier[new] = _closest(new, rivals) if rivals[1:] else rivals[0]
                free.remove(earlier[new])
    return earlier


def _rivals(new: ChunkRef, olds: Sequence[ChunkRef], unchanged_only: bool) -> Iterator[ChunkRef]:
    owner = new.fragment.parent_symbol
    if unchanged_only:
        return (old for old in olds if owner == old.fragment.parent_symbol and old.hash_level(new))
    # A bare method does not name its class.
    return (old for old in olds if owner in (None, old.fragment.parent_symbol))


def _closest(new: ChunkRef, rivals: Sequence[ChunkRef]) -> ChunkRef:
    owner = new.fragment.parent_symbol
    return max(
        rivals, key=lambda old: (similarity(old, new).score, old.fragment.parent_symbol == owner)
    )
