"""Lining up two chunks statement by statement, and then token by token.

Aligning tokens alone would scatter an inserted statement over its neighbours' brackets and dots.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from clonegraph._core.alphabet import STATEMENT
from clonegraph._core.tokens import TokenSpan

# Less alike than this, one statement took another's place and is not an edit of it.
_SAME_STATEMENT = 0.5
# How many statements ahead an edited one is looked for, which keeps a rewritten file linear.
_LOOKAHEAD = 8
# A statement with more changes than this, besides single tokens, is shown whole.
_MOST_REWRITES = 2
_NESTING = {"(": 1, "[": 1, ")": -1, "]": -1}
_MOST_CELLS = 100_000_000

_Span = tuple[int, int]
_Couple = tuple[int, int]


class Hunk(NamedTuple):
    """Tokens of `a` that `b` has others in place of. Either side may be empty."""

    a_first: int
    a_end: int
    b_first: int
    b_end: int


def hunks(a: TokenSpan, b: TokenSpan) -> list[Hunk]:
    """In order. There is at least one unless the tokens are the same."""
    if a.blinded == b.blinded:
        return list(_swaps(a.verbatim, b.verbatim, 0, len(a.verbatim), 0))
    old = [found.span() for found in STATEMENT.finditer(a.blinded)]
    new = [found.span() for found in STATEMENT.finditer(b.blinded)]
    edits: list[Hunk] = []
    replaced: list[Hunk] = []
    regrouped: list[Hunk] = []
    i = j = a_done = b_done = 0
    old.append((len(a.blinded),) * 2)
    new.append((len(b.blinded),) * 2)
    for x, y in (*_couples(a, old[:-1], b, new[:-1]), (len(old) - 1, len(new) - 1)):
        (a_first, a_end), (b_first, b_end) = old[x], new[y]
        if i < x or j < y:
            replaced.append(Hunk(*_extent(old, i, x), *_extent(new, j, y)))
        elif a.blinded[a_done:a_first] != b.blinded[b_done:b_first]:
            regrouped.append(Hunk(a_done, a_first, b_done, b_first))
        if a.verbatim[a_first:a_end] != b.verbatim[b_first:b_end]:
            edits += _edits(a, b, Hunk(a_first, a_end, b_first, b_end))
        i, j, a_done, b_done = x + 1, y + 1, a_end, b_end
    # A block that came or went with its `if` is told by the `if`.
    return sorted(edits + (replaced or regrouped))


def _extent(statements: Sequence[_Span], first: int, end: int) -> _Span:
    start = statements[first][0]
    return start, statements[end - 1][1] if first < end else start


def _couples(a: TokenSpan, old: list[_Span], b: TokenSpan, new: list[_Span]) -> Iterator[_Couple]:
    """The statements that correspond: equal ones, then those equal if blinded, then edited ones."""
    blinded = _cut(a.blinded, old), _cut(b.blinded, new)
    anchors = _equal(*blinded)
    # Equal texts tell which of several lookalikes is new, but after a rename they mislead.
    by_text = []
    for gap, anchor in _gaps(_equal(_cut(a.verbatim, old), _cut(b.verbatim, new)), old, new):
        if gap is not None:
            inner = _equal(blinded[0][gap.a_first : gap.a_end], blinded[1][gap.b_first : gap.b_end])
            by_text += [(gap.a_first + x, gap.b_first + y) for x, y in inner]
        by_text += anchor
    for gap, anchor in _gaps(by_text if len(by_text) >= len(anchors) else anchors, old, new):
        if gap is not None:
            yield from _edited(*blinded, gap)
        yield from anchor


def _cut(string: str, statements: Sequence[_Span]) -> list[str]:
    return [string[first:end] for first, end in statements]


def _equal(old: Sequence[str], new: Sequence[str]) -> list[_Couple]:
    # Indel finds the most equal statements, but in quadratic memory.
    metric = Indel if len(old) * len(new) <= _MOST_CELLS else Levenshtein
    blocks = metric.opcodes(old, new)
    return [
        couple
        for tag, x, x_end, y, y_end in blocks.as_list()
        if tag == "equal"
        for couple in zip(range(x, x_end), range(y, y_end), strict=True)
    ]


def _gaps(
    couples: list[_Couple], old: Sequence[_Span], new: Sequence[_Span]
) -> Iterator[tuple[Hunk | None, list[_Couple]]]:
    """In turn: statements left over on both sides, if any, and the couples that follow them."""
    gap = None
    i = j = start = 0
    for index, (x, y) in enumerate((*couples, (len(old), len(new)))):
        if i < x and j < y:
            yield gap, couples[start:index]
            gap, start = Hunk(i, x, j, y), index
        i, j = x + 1, y + 1
    yield gap, couples[start:]


def _edited(old: Sequence[str], new: Sequence[str], gap: Hunk) -> Iterator[_Couple]:
    def closest(text: str, others: Sequence[str], first: int, end: int) -> tuple[float, int]:
        ahead = range(first, min(end, first + _LOOKAHEAD))
        similarity, at = max((Indel.normalized_similarity(text, others[n]), -n) for n in ahead)
        return similarity, -at

    j = gap.b_first
    for x in range(gap.a_first, gap.a_end):
        if j == gap.b_end:
            return
        similarity, y = closest(old[x], new, j, gap.b_end)
        if similarity >= _SAME_STATEMENT and closest(new[y], old, x, gap.a_end)[1] == x:
            yield x, y
            j = y + 1


def _edits(a: TokenSpan, b: TokenSpan, statement: Hunk) -> Iterator[Hunk]:
    """The changes inside one statement."""
    i, i_end, j, j_end = statement
    if a.blinded[i:i_end] == b.blinded[j:j_end]:
        yield from _swaps(a.verbatim, b.verbatim, i, i_end, j)
        return
    # Taking equal ends off first tells which of several arguments is the new one.
    while i < i_end and j < j_end and a.verbatim[i] == b.verbatim[j]:
        i, j = i + 1, j + 1
    while i < i_end and j < j_end and a.verbatim[i_end - 1] == b.verbatim[j_end - 1]:
        i_end, j_end = i_end - 1, j_end - 1
    changes = _blinded_changes(a.blinded[i:i_end], b.blinded[j:j_end], i, j)
    rewrites = [change for change in changes if not is_swap(change)]
    if len(rewrites) > _MOST_REWRITES or not all(_is_whole(a, b, hunk) for hunk in rewrites):
        yield statement
        return
    for change in changes:
        yield from _swaps(a.verbatim, b.verbatim, i, change.a_first, j)
        yield change
        i, j = change.a_end, change.b_end
    yield from _swaps(a.verbatim, b.verbatim, i, i_end, j)


def _blinded_changes(old: str, new: str, i: int, j: int) -> list[Hunk]:
    changes: list[Hunk] = []
    for tag, x, x_end, y, y_end in Levenshtein.opcodes(old, new).as_list():
        if tag != "equal":
            change = Hunk(i + x, i + x_end, j + y, j + y_end)
            if changes and _are_one_change(changes[-1], change):
                change = Hunk(
                    changes[-1].a_first, change.a_end, changes.pop().b_first, change.b_end
                )
            changes.append(change)
    return changes


def _are_one_change(earlier: Hunk, later: Hunk) -> bool:
    """A token or two that survive amid a rewritten expression are chance."""
    between = later.a_first - earlier.a_end
    return between == 0 or (between <= 2 and not (is_swap(earlier) or is_swap(later)))


def _is_whole(a: TokenSpan, b: TokenSpan, hunk: Hunk) -> bool:
    """Half a bracketed expression tells a reader nothing."""
    for side in (a.blinded[hunk.a_first : hunk.a_end], b.blinded[hunk.b_first : hunk.b_end]):
        depths = list(accumulate((_NESTING.get(token, 0) for token in side), initial=0))
        if min(depths) < 0 or depths[-1]:
            return False
    return True


def is_swap(hunk: Hunk) -> bool:
    return hunk.a_end - hunk.a_first == hunk.b_end - hunk.b_first == 1


def _swaps(old: str, new: str, first: int, end: int, new_first: int) -> Iterator[Hunk]:
    shift = new_first - first
    for i in range(first, end):
        if old[i] != new[i + shift]:
            yield Hunk(i, i + 1, i + shift, i + shift + 1)
