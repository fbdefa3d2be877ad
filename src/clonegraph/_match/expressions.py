"""The smallest whole expressions that differ between two versions of one statement.

A statement is cut into clauses, those into operands, and those into links such as `.f(x)`. The
contents of brackets are cut into items, which are cut into clauses again. Where the two sides
have one shape the search goes deeper, and where they do not, it names the whole of both.
"""

import re
from functools import cache
from itertools import compress, count, pairwise
from operator import ne
from typing import Literal, NamedTuple

from clonegraph._core.alphabet import BLINDED, character, pattern
from clonegraph._core.tokens import TokenSpan
from clonegraph._match.alignment import Range, couples, gaps
from clonegraph._match.brackets import OPENING, closer, outer_tokens
from clonegraph.model import Role

# Up to this many tokens, an expression that changed its shape is named whole.
_SHORT = 14
_DEEPEST = 40


def _characters(role: Role, texts: str) -> str:
    return re.escape("".join(character(text, role) for text in texts.split()))


_WORDS = "not and or is in instanceof await typeof new as"
_WORD_OPERATORS = _characters(Role.SYNTAX, _WORDS) + _characters(Role.OPERATOR, _WORDS)
_ASSIGNING = _characters(Role.OPERATOR, "+= -= *= /= |= &= := => ?")
_ACCESSORS = "." + "".join(_characters(role, "?. :: ->") for role in (Role.SYNTAX, Role.OPERATOR))
_SELF = _characters(Role.SYNTAX, "this self super")
_CLAUSE_MARK = re.compile(
    rf"(?![{_WORD_OPERATORS}{_ACCESSORS}{_SELF}])"
    rf"[,;:=)\]}}{_ASSIGNING}{pattern(Role.SYNTAX, Role.LAYOUT)}]"
)
OPERATOR_MARK = re.compile(rf"(?![{_ACCESSORS}])[{_WORD_OPERATORS}{pattern(Role.OPERATOR)}]")
_LINK_START = re.compile(f"[{_ACCESSORS}]")
_PUNCTUATION = re.compile(rf"[()\[\]{{}},.;:{pattern(Role.LAYOUT)}]")


class Hunk(NamedTuple):
    """Tokens of one side that the other has others in place of. Either range may be empty."""

    kind: Literal["token", "keyword", "expression", "argument", "statement", "moved"]
    old: Range
    new: Range


class _Outside(NamedTuple):
    """A range, and those of its tokens that are in none of its brackets."""

    whole: Range
    tokens: list[int]
    blinded: str


def swaps(a: TokenSpan, old: Range, b: TokenSpan, new: Range) -> list[Hunk]:
    """For ranges of one length, the tokens that differ."""
    shift = new[0] - old[0]
    differing = compress(count(old[0]), map(ne, a.verbatim[slice(*old)], b.verbatim[slice(*new)]))
    return [Hunk("token", (i, i + 1), (i + shift, i + shift + 1)) for i in differing]


class Expressions:
    def __init__(self, a: TokenSpan, b: TokenSpan) -> None:
        self._a, self._b = a, b

    def changes(self, old: Range, new: Range, depth: int = 0) -> list[Hunk]:
        a, b = self._a, self._b
        if a.verbatim[slice(*old)] == b.verbatim[slice(*new)]:
            return []
        if _have_one_shape(a.blinded[slice(*old)], b.blinded[slice(*new)]):
            return swaps(a, old, b, new)
        if depth > _DEEPEST or old[0] == old[1] or new[0] == new[1]:
            return [Hunk("expression", old, new)]
        x, y = _outside(a, old), _outside(b, new)
        for mark in (_CLAUSE_MARK, OPERATOR_MARK):
            if mark.search(x.blinded) or mark.search(y.blinded):
                xs, ys = _split(x, mark), _split(y, mark)
                if len(xs) == len(ys) == 1:  # a mark has taken an operand's place
                    return [Hunk("expression", old, new)]
                if _marks(a, xs, mark) == _marks(b, ys, mark):
                    return self._pairwise(xs, ys, depth)
                if mark is OPERATOR_MARK and _is_short(old, new):
                    return [Hunk("expression", old, new)]
                return self._around_marks(xs, ys, mark, depth)
        return self._chains(x, y, depth)

    def _pairwise(self, xs: list[Range], ys: list[Range], depth: int) -> list[Hunk]:
        return [hunk for x, y in zip(xs, ys, strict=True) for hunk in self.changes(x, y, depth + 1)]

    def _around_marks(
        self, xs: list[Range], ys: list[Range], mark: re.Pattern[str], depth: int
    ) -> list[Hunk]:
        """A change takes in its neighbours until it is whole: `a -> a or b`, never `-> or b`."""
        a, b = self._a, self._b
        coupled = couples(a, xs, b, ys)

        def loose_ends(i: int, i_end: int, j: int, j_end: int) -> tuple[bool, bool]:
            sides = [(s, r) for s, r in ((a, xs[i:i_end]), (b, ys[j:j_end])) if r]
            return (
                any(mark.match(span.blinded, parts[0][0]) for span, parts in sides),
                any(mark.match(span.blinded, parts[-1][0]) for span, parts in sides),
            )

        hunks = []
        widened: list[tuple[int, int, int, int]] = []
        for gap in gaps(coupled, len(xs), len(ys)):
            i, i_end, j, j_end = gap.old.start, gap.old.stop, gap.new.start, gap.new.stop
            marks = _marks(a, xs[i:i_end], mark), _marks(b, ys[j:j_end], mark)
            if not all(marks) and {*marks[0], *marks[1]} == {"keyword"}:  # such as `static`
                hunks.append(Hunk("keyword", _extent(xs, i, i_end), _extent(ys, j, j_end)))
                continue
            if marks[0] != marks[1] or len(gap.old) > 1:
                left, right = loose_ends(i, i_end, j, j_end)
                is_single = len(gap.old) + len(gap.new) == 1  # such as `not`
                if (right or is_single) and i_end < len(xs) and j_end < len(ys):
                    i_end, j_end, left = i_end + 1, j_end + 1, left and not is_single
                if (left or i == i_end or j == j_end) and i and j:
                    i, j = i - 1, j - 1
            if widened and (i < widened[-1][1] or j < widened[-1][3]):
                i, _, j, _ = widened.pop()
            widened.append((i, i_end, j, j_end))
        for i, i_end, j, j_end in widened:
            if i_end - i == j_end - j == 1:
                hunks += self.changes(xs[i], ys[j], depth + 1)
            else:
                hunks.append(Hunk("expression", _extent(xs, i, i_end), _extent(ys, j, j_end)))
        for x, y in coupled:
            if not any(i <= x < i_end for i, i_end, _, _ in widened):
                hunks += self.changes(xs[x], ys[y], depth + 1)
        return hunks

    def _chains(self, x: _Outside, y: _Outside, depth: int) -> list[Hunk]:
        """Operands such as `a.f(x)[0]`."""
        a, b, old, new = self._a, self._b, x.whole, y.whole
        if _have_one_shape(x.blinded, y.blinded):
            hunks = []
            extents = pairwise((*x.tokens, old[1])), pairwise((*y.tokens, new[1]))
            for token, (i, i_end), (j, j_end) in zip(x.blinded, *extents, strict=True):
                if a.verbatim[i:i_end] == b.verbatim[j:j_end]:
                    continue
                if token in OPENING:
                    is_call = token == "(" and i > old[0]
                    hunks += self._lists(_items(a, i, i_end), _items(b, j, j_end), is_call, depth)
                else:
                    hunks.append(Hunk("token", (i, i_end), (j, j_end)))
            if len(hunks) == 1 or BLINDED[Role.NAME] in x.blinded or not _is_short(old, new):
                return hunks
        xs, ys = _links(x), _links(y)
        if _is_short(old, new) or len(xs) == len(ys) == 1 or not couples(a, xs, b, ys):
            return [Hunk("expression", old, new)]
        return self._lists(xs, ys, False, depth)

    def _lists(self, xs: list[Range], ys: list[Range], is_call: bool, depth: int) -> list[Hunk]:
        """Parts that each make sense alone, and so may be added or removed."""
        kind: Literal["argument", "expression"] = "argument" if is_call else "expression"
        if any(first == end for first, end in (xs[0], ys[0])):
            old_items, new_items = _extent(xs, 0, len(xs)), _extent(ys, 0, len(ys))
            texts = self._a.verbatim[slice(*old_items)], self._b.verbatim[slice(*new_items)]
            return [Hunk(kind, old_items, new_items)] if texts[0] != texts[1] else []
        if len(xs) == len(ys) == 1:
            return self.changes(xs[0], ys[0], depth + 1)
        coupled = couples(self._a, xs, self._b, ys)
        hunks = []
        for old, new in gaps(coupled, len(xs), len(ys)):
            if len(old) == len(new):
                coupled = [*coupled, *zip(old, new, strict=True)]
                continue
            hunk = Hunk(
                kind,
                _extent(xs, old.start, old.stop),
                _extent(ys, new.start, new.stop),
            )
            if hunk.old[0] < hunk.old[1] or hunk.new[0] < hunk.new[1]:
                hunks.append(hunk)
        for x, y in coupled:
            hunks += self.changes(xs[x], ys[y], depth + 1)
        return hunks


def _have_one_shape(old: str, new: str) -> bool:
    """Whether each token stands for the other side's: a name for a name, an operator for one."""
    return old == new or (
        len(old) == len(new) and not any(map(ne, map(_sort, old), map(_sort, new)))
    )


@cache
def _sort(token: str) -> str:
    if _PUNCTUATION.match(token):
        return token
    if token == "=" or OPERATOR_MARK.match(token):
        return "operator"
    return "keyword" if _CLAUSE_MARK.match(token) else "operand"


def _is_short(old: Range, new: Range) -> bool:
    return max(old[1] - old[0], new[1] - new[0]) <= _SHORT


def _outside(span: TokenSpan, whole: Range) -> _Outside:
    tokens = outer_tokens(span.blinded, *whole)
    return _Outside(whole, tokens, "".join(map(span.blinded.__getitem__, tokens)))


def _split(outside: _Outside, mark: re.Pattern[str]) -> list[Range]:
    """Each mark is a part, and so is what lies between two."""
    marks = [outside.tokens[found.start()] for found in mark.finditer(outside.blinded)]
    return list(pairwise(sorted({*outside.whole, *marks, *[at + 1 for at in marks]})))


def _marks(span: TokenSpan, parts: list[Range], mark: re.Pattern[str]) -> list[str]:
    """The sort of each part that is a mark."""
    blinded = span.blinded
    return [_sort(blinded[first]) if mark.match(blinded, first) else "" for first, _ in parts]


def _links(outside: _Outside) -> list[Range]:
    starts = [outside.tokens[found.start()] for found in _LINK_START.finditer(outside.blinded)]
    return list(pairwise(sorted({*outside.whole, *starts})))


def _items(span: TokenSpan, opener: int, end: int) -> list[Range]:
    """What commas divide in brackets. Empty ones have one empty item, which says where they are."""
    blinded = span.blinded
    last = closer(blinded, opener, end)
    commas = [i for i in outer_tokens(blinded, opener + 1, last) if blinded[i] in ",;"]
    return [(before + 1, after) for before, after in pairwise((opener, *commas, last))]


def _extent(parts: list[Range], first: int, end: int) -> Range:
    if first < end:
        return parts[first][0], parts[end - 1][1]
    at = parts[first][0] if first < len(parts) else parts[-1][1]
    return at, at
