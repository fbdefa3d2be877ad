"""Lining up the parts of two pieces of code: their statements, arguments or operands."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from clonegraph._core.tokens import TokenSpan

# Less alike than this, one part took another's place and is not an edit of it.
_SAME_PART = 0.6
# How many parts ahead an edited one is looked for, which keeps a rewritten file linear.
_LOOKAHEAD = 8
_MOST_CELLS = 100_000_000

Range = tuple[int, int]  # the first token and the end
Couple = tuple[int, int]  # the number of a part on each side


class Gap(NamedTuple):
    """The numbers of the parts between two couples. Either side may be empty."""

    old: range
    new: range


def couples(a: TokenSpan, old: Sequence[Range], b: TokenSpan, new: Sequence[Range]) -> list[Couple]:
    """The parts that correspond: equal ones, then those equal if blinded, then edited ones."""
    texts = _cut(a.verbatim, old), _cut(b.verbatim, new)
    found = _equal(*texts)
    if not (unequal := _two_sided(found, old, new)):
        return found
    blinded = _cut(a.blinded, old), _cut(b.blinded, new)
    for gap in unequal:
        xs, ys = gap
        inner = _equal(blinded[0][xs.start : xs.stop], blinded[1][ys.start : ys.stop])
        found += [(xs.start + x, ys.start + y) for x, y in inner]
    # Equal texts tell which of several lookalikes is new, but after a rename they mislead.
    found = max(sorted(found), _equal(*blinded), key=len)
    for gap in _two_sided(found, old, new):
        found += _edited(blinded, texts, gap)
    return sorted(found)


def gaps(coupled: Sequence[Couple], old_count: int, new_count: int) -> Iterator[Gap]:
    i = j = 0
    for x, y in (*coupled, (old_count, new_count)):
        if i < x or j < y:
            yield Gap(range(i, x), range(j, y))
        i, j = x + 1, y + 1


def _two_sided(coupled: Sequence[Couple], old: Sequence[Range], new: Sequence[Range]) -> list[Gap]:
    return [gap for gap in gaps(coupled, len(old), len(new)) if gap.old and gap.new]


def _cut(string: str, parts: Sequence[Range]) -> list[str]:
    return [string[first:end] for first, end in parts]


def _equal(old: Sequence[str], new: Sequence[str]) -> list[Couple]:
    if len(old) == len(new) == 1:
        return [(0, 0)] if old == new else []
    # Indel finds the most equal parts, but in quadratic memory.
    metric = Indel if len(old) * len(new) <= _MOST_CELLS else Levenshtein
    return [
        couple
        for tag, x, x_end, y, y_end in metric.opcodes(old, new).as_list()
        if tag == "equal"
        for couple in zip(range(x, x_end), range(y, y_end), strict=True)
    ]


def _edited(
    blinded: tuple[list[str], list[str]], texts: tuple[list[str], list[str]], gap: Gap
) -> Iterator[Couple]:
    """Parts of which each is the other's closest."""
    alike = Indel.normalized_similarity

    def similarity(x: int, y: int) -> float:
        return (alike(blinded[0][x], blinded[1][y]) + alike(texts[0][x], texts[1][y])) / 2

    left = gap.new
    for x in gap.old:
        if not left:
            return
        scores = [similarity(x, y) for y in left[:_LOOKAHEAD]]
        best = max(scores)
        y = left[scores.index(best)]
        rivals = range(x + 1, min(x + _LOOKAHEAD, gap.old.stop))
        if best >= _SAME_PART and all(similarity(rival, y) <= best for rival in rivals):
            yield x, y
            left = range(y + 1, left.stop)
