"""Naming and ordering the edits between two chunks."""

import re
from collections.abc import Mapping
from enum import IntEnum
from operator import itemgetter
from typing import Any

from rapidfuzz.distance import Prefix

from clonegraph._core.alphabet import BLINDED
from clonegraph._core.results import Difference
from clonegraph._match.edits import Edits
from clonegraph._match.expressions import OPERATOR_MARK, Hunk
from clonegraph._match.formatting import unformatted_texts
from clonegraph._match.spelling import Spelling, shortened
from clonegraph.model import Role

# Where a token gave way to one of another role, the first of the two in this list names the change.
_KINDS: Mapping[int, Any] = {
    Role.CALL: "call",
    Role.LITERAL: "literal",
    Role.OPERATOR: "operator",
    Role.TYPE: "type",
    Role.MEMBER: "member",
    Role.NAME: "member",
    Role.VARIABLE: "variable",
    Role.SYNTAX: "keyword",
    Role.LAYOUT: "keyword",
}
_PRECEDENCE = {role: rank for rank, role in enumerate(_KINDS)}
_WORD_OPERATORS = frozenset({"not", "and", "or", "is", "in", "==", "!="})
_PLAIN_VALUE = re.compile(r"[\w.+-]+")  # a number, a boolean or null, as against a text
_NAME = BLINDED[Role.NAME]


class _Weight(IntEnum):
    """How surely a difference changes what the code does. The surest come first."""

    LOGIC = 0
    NAME = 1
    TEXT = 2
    DECLARATION = 3
    PROSE = 4
    RENAME = 5


class Comparison:
    def __init__(self, a: Spelling, b: Spelling) -> None:
        self.a, self.b = a, b
        self.old, self.new = a.chunk, b.chunk
        self.edits = Edits(a.chunk, b.chunk)
        self._spans = a.span, b.span

    def differences(self) -> tuple[Difference, ...]:
        hunks = self.edits.hunks or self._hidden_swaps()
        if not hunks:
            return (self._formatting(),)
        a, b = self._spans
        own_names = self._own_names()
        found = []
        swapped = set()
        for hunk in hunks:
            if hunk.kind != "token":
                found.append((self._weight(hunk), self._rewrite(hunk)))
                continue
            i, j = hunk.old[0], hunk.new[0]
            tokens = a.verbatim[i], b.verbatim[j], a.blinded[i], b.blinded[j]
            if (i, j) == own_names:
                if len(hunks) == 1:
                    names = self.a.text(*hunk.old), self.b.text(*hunk.new)
                    found.append((_Weight.RENAME, self._difference("variable", hunk, *names)))
            elif tokens not in swapped:
                weight, difference = self._swap(hunk)
                found.append((weight, difference))
                if difference.kind not in ("literal", "operator"):
                    swapped.add(tokens)
        return tuple(difference for _, difference in sorted(found, key=itemgetter(0)))

    def _own_names(self) -> tuple[int, int] | None:
        if self.old.fragment.kind in ("file", "block"):
            return None
        a, b = self._spans
        return a.blinded.find(_NAME), b.blinded.find(_NAME)

    def _hidden_swaps(self) -> list[Hunk]:
        """Distinct texts can share a hash."""
        texts = zip(unformatted_texts(self.old), unformatted_texts(self.new), strict=True)
        return [Hunk("token", (n, n + 1), (n, n + 1)) for n, (x, y) in enumerate(texts) if x != y]

    def _formatting(self) -> Difference:
        at = Prefix.similarity(self.old.span.verbatim, self.new.span.verbatim)
        return Difference(
            kind="formatting",
            from_="",
            to="",
            line=self.b.original_line(at),
            from_line=self.a.original_line(at),
        )

    def _swap(self, hunk: Hunk) -> tuple[_Weight, Difference]:
        i, j = hunk.old[0], hunk.new[0]
        (before, old_role), (after, new_role) = self.a.token(i), self.b.token(j)
        kind = _KINDS[old_role if _PRECEDENCE[old_role] < _PRECEDENCE[new_role] else new_role]
        weight = _Weight.NAME
        if kind == "operator" or {before, after} <= _WORD_OPERATORS:
            kind, weight = "operator", _Weight.LOGIC
        elif kind == "literal":
            if _PLAIN_VALUE.fullmatch(before) or _PLAIN_VALUE.fullmatch(after):
                weight = _Weight.LOGIC
            else:
                weight = _Weight.PROSE if "\n" in before + after else _Weight.TEXT
        elif kind == "variable" and not before[:1].isupper():  # else a constant or a class
            x, y = self._spans
            old, new = x.verbatim[i], y.verbatim[j]
            is_other_variable = old in y.verbatim and new in x.verbatim
            weight = _Weight.NAME if is_other_variable else _Weight.RENAME
        return weight, self._difference(kind, hunk, before, after)

    def _weight(self, hunk: Hunk) -> _Weight:
        if hunk.kind not in ("statement", "moved"):
            return _Weight.LOGIC
        sides = (self.a, hunk.old), (self.b, hunk.new)
        declares = all(side.only_declares(*part) for side, part in sides if part[0] < part[1])
        return _Weight.DECLARATION if declares else _Weight.LOGIC

    def _rewrite(self, hunk: Hunk) -> Difference:
        before = self.a.text(*hunk.old)
        if hunk.kind == "moved":
            relation, side, step = self.edits.places[hunk]
            place = (self.a, self.b)[side].text(*step).removesuffix(":")
            return self._difference("moved", hunk, before, f"{relation} {place}")
        kind = "operator" if hunk.kind == "expression" and self._adds_operator(hunk) else hunk.kind
        return self._difference(kind, hunk, before, self.b.text(*hunk.new))

    def _adds_operator(self, hunk: Hunk) -> bool:
        """As in `ready -> not ready`, or the reverse."""
        a, b = self._spans
        short, long = sorted((a.blinded[slice(*hunk.old)], b.blinded[slice(*hunk.new)]), key=len)
        return len(long) == len(short) + 1 and (
            OPERATOR_MARK.sub("", short) == OPERATOR_MARK.sub("", long)
        )

    def _difference(self, kind: Any, hunk: Hunk, before: str, after: str) -> Difference:
        before, after = shortened(before, after)
        return Difference(
            kind=kind,
            from_=before,
            to=after,
            line=self.b.line(hunk.new[0]),
            from_line=self.a.line(hunk.old[0]),
        )
