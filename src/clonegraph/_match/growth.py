"""Growing an anchor into the longest two runs of whole statements that are alike.

    a   start(); x = f(y); g(x);        h(x); done(x); }
    b   if (z) { x = f(y); g(x); log(); h(x); done(x); stop(); }

From the anchor `f(y); g(x)`, equal tokens are taken in both directions. At `log();` the two differ,
but soon agree again for long enough to pay for the gap. That gives two segments. They are cut back
to where a statement starts and ends on both sides: from `x =` to `done(x);`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from clonegraph._core.alphabet import NAMING_ROLES, pattern
from clonegraph._core.tokens import FileTokens

_STEP = 256  # tokens that are compared at a time
_LONGEST_GAP = 64
_RESUME = 7  # equal tokens that end a gap
# A longer gap must be followed by more equal tokens anyway, so not every length need be tried.
_GAP_TRIES = (*range(6), *range(6, _LONGEST_GAP + 1, 5))
# As in BLAST's X-drop, equal tokens gain their weight, the tokens in a gap cost a share of
# theirs, and growth ends when the score has fallen this far below its best. Calls, members and
# types weigh most: without them, any two assignments look alike.
_MOST_DROP = 30
_GAP_SHARE = 0.5
# One added statement is free. Code that only has the same shape differs by replacements.
_SHORT_INSERTION = 24
_TOKEN_WEIGHT = 0.5
_NAME_WEIGHT = 2.5  # on top of that
_NAME = re.compile(f"[{pattern(*NAMING_ROLES)}]")

Range = tuple[int, int]  # first and end token


class Segment(NamedTuple):
    """Tokens that are equal on both sides."""

    a_first: int
    b_first: int
    length: int


def grow(
    a: str, b: str, i: int, j: int, within: tuple[Range, Range], *, gaps: bool
) -> list[Segment]:
    """The segments around the positions `i` of `a` and `j` of `b`, in order."""
    (a_low, a_high), (b_low, b_high) = within
    after = _forward(_Side(a, i, a_high - i, 1), _Side(b, j, b_high - j, 1), gaps)
    before = _forward(_Side(a, i, i - a_low, -1), _Side(b, j, j - b_low, -1), gaps)
    return [
        *(Segment(i - x - length, j - y - length, length) for x, y, length in reversed(before)),
        *(Segment(i + x, j + y, length) for x, y, length in after),
    ]


class _Side(NamedTuple):
    """A string as it reads from an origin, forwards or backwards, without copying all of it."""

    string: str
    origin: int
    size: int
    direction: int

    def part(self, first: int, length: int) -> str:
        end = min(first + length, self.size)
        if self.direction > 0:
            return self.string[self.origin + first : self.origin + end]
        return self.string[self.origin - end : self.origin - first][::-1] if first < end else ""


def _forward(a: _Side, b: _Side, gaps: bool) -> list[Segment]:
    segments: list[Segment] = []
    x = y = kept = 0
    score = best = 0.0
    while score > best - _MOST_DROP:
        ours, theirs = a.part(x, _STEP), b.part(y, _STEP)
        length = step = Prefix.similarity(ours, theirs)
        score += _weight(ours[:step])
        while step == _STEP:
            step = Prefix.similarity(a.part(x + length, _STEP), b.part(y + length, _STEP))
            length += step
        if length:
            segments.append(Segment(x, y, length))
        if score > best:
            best, kept = score, len(segments)
        x, y = x + length, y + length
        ours, theirs = a.part(x, _LONGEST_GAP + _RESUME), b.part(y, _LONGEST_GAP + _RESUME)
        if not gaps or (gap := _shortest_gap(ours, theirs)) is None:
            break
        x, y = x + gap[0], y + gap[1]
        if all(gap) or max(gap) > _SHORT_INSERTION:
            score -= _weight(ours[: gap[0]] + theirs[: gap[1]]) * _GAP_SHARE
    return segments[:kept]


def _weight(tokens: str) -> float:
    return len(tokens) * _TOKEN_WEIGHT + len(_NAME.findall(tokens)) * _NAME_WEIGHT


def _shortest_gap(a: str, b: str) -> tuple[int, int] | None:
    """How many tokens of each to pass over, after which they agree again."""
    shortest, size = None, _LONGEST_GAP * 3 // 2
    for x in sorted((*_GAP_TRIES, max(0, a.find(b[:_RESUME])))):
        if x >= size or x + _RESUME > len(a):
            break
        if 0 <= (y := b.find(a[x : x + _RESUME])) < size - x:
            while x and y and a[x - 1] == b[y - 1]:
                x, y = x - 1, y - 1
            shortest, size = (x, y), x + y
    return shortest


def whole_statements(
    a: FileTokens, b: FileTokens, segments: Sequence[Segment], least_tokens: int
) -> Iterator[tuple[Range, Range]]:
    """The longest runs of statements within the segments that correspond, outermost first."""
    (a_low, b_low, _), last = segments[0], segments[-1]
    a_high, b_high = last.a_first + last.length, last.b_first + last.length
    b_statements = list(zip(*b.statement_columns(b_low, b_high), strict=True))
    b_ends = {(end, run) for _, end, run in b_statements}
    b_runs: dict[int, list[int]] = {}
    for first, _, run in b_statements:
        b_runs.setdefault(first, []).append(run)
    segment_starts = [segment.a_first for segment in segments]

    def in_b(position: int) -> int:
        """The counterpart of a token of `a`, or a negative number."""
        a_first, b_first, length = segments[bisect_right(segment_starts, position) - 1]
        return position - a_first + b_first if position < a_first + length else -2

    firsts, ends, runs = a.statement_columns(a_low, a_high)
    n = 0
    too_short: set[tuple[int, int]] = set()  # pairs of runs, whose later parts are shorter still
    while n < len(firsts) and a_high - firsts[n] >= least_tokens:
        first, b_first, found = firsts[n], in_b(firsts[n]), None
        for b_run in b_runs.get(b_first, ()):
            sibling = len(firsts) if (runs[n], b_run) in too_short else n
            while sibling < len(firsts) and runs[sibling] == runs[n] and ends[sibling] <= a_high:
                end = ends[sibling]
                if end - first >= least_tokens and (in_b(end - 1) + 1, b_run) in b_ends:
                    found = (first, end), (b_first, in_b(end - 1) + 1)
                sibling = bisect_left(firsts, end, sibling + 1)
            if found:
                break
            too_short.add((runs[n], b_run))
        if found:
            yield found
        n = bisect_left(firsts, found[0][1]) if found else n + 1
