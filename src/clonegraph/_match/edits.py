"""The edits that turn one chunk into another: first by whole statements, then inside each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import Postfix, Prefix

from clonegraph._core.chunks import ChunkRef
from clonegraph._core.tokens import TokenSpan
from clonegraph._match.alignment import Couple, Range, couples, gaps
from clonegraph._match.expressions import Expressions, Hunk, swaps
from clonegraph._match.formatting import unformatted
from clonegraph._match.outline import Outline, outline

# A statement with more changes than this, besides single tokens, is shown whole if it is short.
_MOST_REWRITES = 2
_SHORT_STATEMENT = 24


class Edits:
    """`hunks` is empty only if the unformatted tokens have the same hashes."""

    def __init__(self, old: ChunkRef, new: ChunkRef) -> None:
        self.hunks: list[Hunk] = []
        # For a moved statement: `into`, `out of` or `after`, the side of that step, and the step.
        self.places: dict[Hunk, tuple[str, int, Range]] = {}
        # Whole statements that only one side has, with nothing in their place.
        self.unmatched: list[Hunk] = []
        a, b = self._spans = unformatted(old).span, unformatted(new).span
        if a.blinded == b.blinded or a.verbatim == b.verbatim:
            self.hunks = swaps(a, (0, len(a.blinded)), b, (0, len(b.blinded)))
            return
        self._outlines = xs, ys = outline(old), outline(new)
        self._expressions = Expressions(a, b)
        coupled = couples(a, xs.steps, b, ys.steps)
        coupled = _mirrored(_slid(b, ys, a, xs, _mirrored(_slid(a, xs, b, ys, coupled))))
        for x, y in coupled:
            (i, i_end), (j, j_end) = steps = xs.steps[x], ys.steps[y]
            if a.verbatim[i:i_end] != b.verbatim[j:j_end]:
                self._edit(*steps)
        for removed, added in gaps(coupled, len(xs.steps), len(ys.steps)):
            self._replace(removed, added)
        self._find_reordered()
        self._find_renested(coupled)
        self.hunks = sorted(self.hunks, key=_place) or [self._around_any_change()]

    def _edit(self, old: Range, new: Range) -> None:
        if not (hunks := self._expressions.changes(old, new)):
            return
        is_short = max(old[1] - old[0], new[1] - new[0]) <= _SHORT_STATEMENT
        rewrites = [hunk for hunk in hunks if hunk.kind != "token"]
        if (is_short and len(rewrites) > _MOST_REWRITES) or ("expression", old, new) in rewrites:
            hunks = [Hunk("statement", old, new)]
        self.hunks += hunks

    def _replace(self, removed: range, added: range) -> None:
        xs, ys = self._outlines
        a, b = self._spans
        old, new = list(_statements(a, xs, removed)), list(_statements(b, ys, added))
        if len(old) == len(new) == 1:
            if len(removed) == len(added) == 1 and a.verbatim[old[0][0]] == b.verbatim[new[0][0]]:
                self._edit(xs.steps[removed.start], ys.steps[added.start])
            else:
                self.hunks.append(Hunk("statement", old[0], new[0]))
            return
        hunks = [Hunk("statement", statement, _before(ys, added.start)) for statement in old]
        hunks += [Hunk("statement", _before(xs, removed.start), statement) for statement in new]
        self.hunks += hunks
        if not (old and new):
            self.unmatched += hunks

    def _find_reordered(self) -> None:
        """A statement that is removed here and added there has moved."""
        a, b = self._spans
        whole = [hunk for hunk in self.hunks if hunk.kind == "statement"]
        removed = {a.verbatim[slice(*h.old)]: h for h in whole if h.new[0] == h.new[1]}
        steps = self._outlines[1].steps
        before = {step[0]: earlier for earlier, step in pairwise(steps)} if removed else {}
        gone = set()
        reached = -1
        for added in (hunk for hunk in whole if hunk.old[0] == hunk.old[1]):
            earlier = before.get(added.new[0])
            if earlier and (source := removed.pop(b.verbatim[slice(*added.new)], None)):
                gone |= {source, added}
                if earlier[1] > reached:  # else it went along with the one before
                    self._move(source.old, added.new, "after", 1, earlier)
                reached = added.new[1]
        if gone:
            self.hunks = [hunk for hunk in self.hunks if hunk not in gone]
            self.unmatched = [hunk for hunk in self.unmatched if hunk not in gone]

    def _find_renested(self, coupled: Sequence[Couple]) -> None:
        """A statement that kept its order, but went into a block that both have, or left one."""
        xs, ys = self._outlines
        partners = {-1: -1, **dict(coupled)}
        taken = set(partners.values())
        previous = None
        for x, y in coupled:
            p, q = xs.parents[x], ys.parents[y]
            # A header that came or went is told as such, and accounts for what is under it.
            is_moved = p in partners and q in taken and partners[p] != q
            if is_moved and (p, q) != previous:
                if q > partners[p]:
                    self._move(xs.steps[x], ys.steps[y], "into", 1, ys.steps[q])
                else:
                    self._move(xs.steps[x], ys.steps[y], "out of", 0, xs.steps[p])
                previous = p, q

    def _move(self, old: Range, new: Range, relation: str, side: int, step: Range) -> None:
        self.hunks.append(hunk := Hunk("moved", old, new))
        self.places[hunk] = relation, side, step

    def _around_any_change(self) -> Hunk:
        """For a change that is in no step, such as braces put around a single statement."""
        a, b = (span.verbatim for span in self._spans)
        same = Prefix.similarity(a, b)
        tail = Postfix.similarity(a[same:], b[same:])
        starts = (first for first, _ in self._outlines[0].steps if first < same)
        first = max(starts, default=0)
        return Hunk("statement", (first, len(a) - tail), (first, len(b) - tail))


def _slid(
    a: TokenSpan, xs: Outline, b: TokenSpan, ys: Outline, coupled: list[Couple]
) -> list[Couple]:
    """Among lookalike blocks, keep a header's partner and its first statement's in one block.

    Else a new `if err != nil { return err }` may seem to be half of one block and half of another.
    """

    def rank(x: int, y: int) -> tuple[bool, bool]:
        old, new = slice(*xs.steps[x]), slice(*ys.steps[y])
        return a.blinded[old] == b.blinded[new], a.verbatim[old] == b.verbatim[new]

    for n in range(1, len(coupled)):
        (p, q), (x, y) = coupled[n - 1], coupled[n]
        if y > q + 1 and xs.parents[x] == p and (header := ys.parents[y]) != q:
            if ys.parents[q + 1] == q and rank(x, q + 1) >= max(rank(x, y), (True, False)):
                coupled[n] = x, q + 1
            elif header > q and rank(p, header) >= max(rank(p, q), (True, False)):
                coupled[n - 1] = p, header
    return coupled


def _mirrored(coupled: list[Couple]) -> list[Couple]:
    return [(y, x) for x, y in coupled]


def _place(hunk: Hunk) -> tuple[int, int]:
    return hunk.new[0], hunk.old[0]


def _statements(span: TokenSpan, found: Outline, steps: range) -> Iterator[Range]:
    """These steps, with a block and what is under it as one."""
    step = steps.start
    while step < steps.stop:
        after = found.subtree_end(step, steps.stop)
        end = found.steps[after - 1][1]
        if found.subtree_end(step, min(after + 1, len(found.steps))) == after:
            end = max(end, found.ends.get(step, 0))
        end -= span.blinded[end - 1] == ";"
        end += span.blinded[end : end + 1] == "{"  # so that a header alone reads `if (a) {…}`
        yield found.steps[step][0], end
        step = after


def _before(found: Outline, step: int) -> Range:
    """The empty range where a step begins, or where the last one ends."""
    if step < len(found.steps):
        return found.steps[step][0], found.steps[step][0]
    end = found.steps[-1][1] - 1 if found.steps else 0
    return end, end
