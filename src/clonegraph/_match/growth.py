"""Growing an anchor into the longest two runs of whole statements that are alike.

    a   start(); x = f(y); g(x);        h(x); done(x); }
    b   if (z) { x = f(y); g(x); log(); h(x); done(x); stop(); }

From the anchor `f(y); g(x)`, equal tokens are taken in both directions. At `log();` the two differ,
but soon agree again for long enough to pay for the gap. That gives two segments. They are cut back
to where a statement starts and ends on both sides: from `x =` to `done(x);`.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import Postfix, Prefix

from clonegraph._core.alphabet import FIRST_NAME
from clonegraph._core.chunks import Analysis
from clonegraph._core.tokens import TokenSpan, codes, statement_columns
from clonegraph._match import scorer

_LONGEST_REACH = 1024
_STEP = 256  # tokens that are compared at a time
_LONGEST_GAP = 64
_RESUME = 7  # equal tokens that end a gap
_GAP_VIEW = _LONGEST_GAP + _RESUME
# A longer gap must be followed by more equal tokens anyway, so not every length need be tried.
# These are the lengths, by where the one side goes on as the other does at once, or -1.
_GAP_TRIES = {
    at: [
        (length, slice(length, length + _RESUME))
        for length in sorted({*range(6), *range(6, _LONGEST_GAP + 1, 5), max(0, at)})
    ]
    for at in range(-1, _GAP_VIEW + 1)
}
# As in BLAST's X-drop, equal tokens gain their weight, the tokens in a gap cost a share of
# theirs, and growth ends when the score has fallen this far below its best. Calls, members and
# types weigh most: without them, any two assignments look alike.
_MOST_DROP = 30
_GAP_SHARE = 0.5
# One added statement is free. Code that only has the same shape differs by replacements.
_SHORT_INSERTION = 24
_TOKEN_WEIGHT = 0.5
_NAME_WEIGHT = 2.5  # on top of that

Range = tuple[int, int]  # first and end token
Segment = tuple[int, int, int]  # tokens that are equal: the first on each side, and their number
Starts = tuple[tuple[int, int], ...]  # the first token of each anchor, on each side
Stretch = tuple[int, int, int, int, float]  # the range on each side, and a rough score
_Side = tuple[str, bytes]  # a file's tokens, and for each whether it is a name


@dataclass(frozen=True, slots=True, eq=False)
class Code:
    """All that growth reads of a file, which is little enough to send to a worker."""

    blinded: str
    verbatim: str
    statements: "array[int]"
    is_code: bool

    @staticmethod
    def of(analysis: Analysis) -> "Code":
        return Code(*analysis.strings, analysis.tokens.statements, analysis.is_code)

    def __reduce__(self) -> tuple[object, ...]:
        # Pickling a string would leave its UTF-8 form behind in it, which more than doubles it.
        strings = self.blinded.encode("utf-16"), self.verbatim.encode("utf-16")
        return _decoded, (*strings, self.statements, self.is_code)

    def span(self, first: int, end: int) -> TokenSpan:
        return _span(self.blinded[first:end], self.verbatim[first:end])


@lru_cache(maxsize=256)  # a block with several copies keeps what the scorer has measured of it
def _span(blinded: str, verbatim: str) -> TokenSpan:
    return TokenSpan("block", blinded, verbatim)


def _decoded(blinded: bytes, verbatim: bytes, statements: "array[int]", is_code: bool) -> Code:
    return Code(blinded.decode("utf-16"), verbatim.decode("utf-16"), statements, is_code)


def stretches(
    a: Code, b: Code, is_one_file: bool, starts: Starts, least_tokens: int, threshold: float
) -> list[Stretch]:
    """The runs of statements that anchors lead to, and that could match. Each is grown once.

    A `threshold` of 1 asks for verbatim copies only.
    """
    grown: defaultdict[int, list[Range]] = defaultdict(list)  # by the distance between the sides
    ways = [((a.blinded, b.blinded), True)] if threshold < 1 else []
    # Growing over changed names can reach code that only has the same shape, and spoil a verbatim
    # copy. So if nothing matches, the verbatim tokens are tried alone.
    ways.append(((a.verbatim, b.verbatim), False))
    found: list[Stretch] = []
    for i, j in starts:
        if (is_one_file and i == j) or any(low <= i < high for low, high in grown[j - i]):
            continue
        within = _apart(a.blinded, i, j) if is_one_file else None
        for sides, gaps in ways:
            segments = grow(*sides, i, j, within, gaps=gaps)
            runs = list(whole_statements(a.statements, b.statements, segments, least_tokens))
            matching = [
                (*ours, *theirs, score)
                for ours, theirs in runs
                if (score := _score(a.span(*ours), b.span(*theirs), threshold, a.is_code))
            ]
            if matching or not runs:
                break
        found += matching
        for first, b_first, length in segments:
            grown[b_first - first].append((first, first + length))
    return found


def _score(a: TokenSpan, b: TokenSpan, threshold: float, is_code: bool) -> float:
    if a.verbatim == b.verbatim:
        return 1
    return scorer.score(a, b) if scorer.is_match(a, b, threshold, noise_rules=is_code) else 0


def _apart(blinded: str, i: int, j: int) -> tuple[Range, Range]:
    """Two blocks of one file must not overlap. The later one takes the equal tokens before it."""
    low, high = sorted((i, j))
    reach = min(high - low, low, _LONGEST_REACH)
    boundary = high - Postfix.similarity(blinded[low - reach : low], blinded[high - reach : high])
    first, second = (0, boundary), (boundary, len(blinded))
    return (first, second) if i < j else (second, first)


def grow(
    a: str, b: str, i: int, j: int, within: tuple[Range, Range] | None, *, gaps: bool
) -> list[Segment]:
    """The segments around the positions `i` of `a` and `j` of `b`, in order.

    Growing backwards is growing forwards in the reversed tokens.
    """
    m, n = len(a), len(b)
    (a_low, a_high), (b_low, b_high) = within or ((0, m), (0, n))
    (a_ahead, a_back), (b_ahead, b_back) = _sides(a), _sides(b)
    before = _forward(a_back, b_back, m - i, n - j, m - a_low, n - b_low, gaps)
    return [
        *[(m - x - length, n - y - length, length) for x, y, length in reversed(before)],
        *_forward(a_ahead, b_ahead, i, j, a_high, b_high, gaps),
    ]


@lru_cache(maxsize=128)  # a large file may be a side of thousands of blocks
def _sides(tokens: str) -> tuple[_Side, _Side]:
    """Forwards and backwards."""
    are_names = (codes(tokens) >= FIRST_NAME).tobytes()
    return (tokens, are_names), (tokens[::-1], are_names[::-1])


def _forward(
    ours: _Side, theirs: _Side, x: int, y: int, a_end: int, b_end: int, gaps: bool
) -> list[Segment]:
    (a, a_names), (b, b_names) = ours, theirs
    segments: list[Segment] = []
    kept = 0
    score = best = 0.0
    while score > best - _MOST_DROP:
        length = step = Prefix.similarity(a[x : x + _STEP], b[y : y + _STEP])
        while step == _STEP and x + length < a_end:
            step = Prefix.similarity(
                a[x + length : x + length + _STEP], b[y + length : y + length + _STEP]
            )
            length += step
        if x + length > a_end or y + length > b_end:
            length = max(0, min(a_end - x, b_end - y))
        if length:
            segments.append((x, y, length))
            weighed = length if length < _STEP else _STEP
            score += weighed * _TOKEN_WEIGHT + a_names.count(1, x, x + weighed) * _NAME_WEIGHT
            if score > best:
                best, kept = score, len(segments)
            x, y = x + length, y + length
        if not gaps:
            break
        a_view = a[x : x + _GAP_VIEW if x + _GAP_VIEW < a_end else a_end]
        b_view = b[y : y + _GAP_VIEW if y + _GAP_VIEW < b_end else b_end]
        if (gap := _shortest_gap(a_view, b_view)) is None:
            break
        a_gap, b_gap = gap
        if (a_gap and b_gap) or a_gap + b_gap > _SHORT_INSERTION:
            names = a_names.count(1, x, x + a_gap) + b_names.count(1, y, y + b_gap)
            score -= ((a_gap + b_gap) * _TOKEN_WEIGHT + names * _NAME_WEIGHT) * _GAP_SHARE
        x, y = x + a_gap, y + b_gap
    return segments[:kept]


def _shortest_gap(a: str, b: str) -> tuple[int, int] | None:
    """How many tokens of each to pass over, after which they agree again."""
    shortest, size = None, _LONGEST_GAP * 3 // 2
    last = len(a) - _RESUME
    for x, resumed in _GAP_TRIES[a.find(b[:_RESUME])]:
        if x > last:
            break
        if a[resumed] in b and (y := b.find(a[resumed])) < size - x:
            while x and y and a[x - 1] == b[y - 1]:
                x, y = x - 1, y - 1
            shortest, size = (x, y), x + y
            last = min(last, size - 1)
    return shortest


def whole_statements(
    a: "array[int]", b: "array[int]", segments: Sequence[Segment], least_tokens: int
) -> Iterator[tuple[Range, Range]]:
    """The longest runs of statements within the segments that correspond, outermost first."""
    if not segments:
        return
    (a_low, b_low, _), (a_last, b_last, last_length) = segments[0], segments[-1]
    a_high, b_high = a_last + last_length, b_last + last_length
    if a_high - a_low < least_tokens:
        return
    b_firsts, b_stops, b_runs = statement_columns(b, b_low, b_high)
    b_ends = set(zip(b_stops, b_runs, strict=True))
    segment_starts = [first for first, _, _ in segments]

    def in_b(position: int) -> int:
        """The counterpart of a token of `a`, or a negative number."""
        a_first, b_first, length = segments[bisect_right(segment_starts, position) - 1]
        return position - a_first + b_first if position < a_first + length else -2

    firsts, ends, runs = statement_columns(a, a_low, a_high)
    n = 0
    too_short: set[tuple[int, int]] = set()  # pairs of runs, whose later parts are shorter still
    while n < len(firsts) and a_high - firsts[n] >= least_tokens:
        first, b_first, found = firsts[n], in_b(firsts[n]), None
        for b_run in b_runs[bisect_left(b_firsts, b_first) : bisect_right(b_firsts, b_first)]:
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
