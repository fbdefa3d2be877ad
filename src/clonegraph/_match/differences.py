"""What changed between two near clones, in words that a reader can act on."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import Difference
from clonegraph.model import Role

# Where a token gave way to one of another role, the first of the two in this list names the change.
_KINDS: Mapping[int, Any] = {
    Role.CALL: "call",
    Role.LITERAL: "literal",
    Role.OPERATOR: "operator",
    Role.TYPE: "type",
    Role.MEMBER: "member",
    Role.NAME: "member",
    Role.SYNTAX: "statement",
    Role.LAYOUT: "statement",
    Role.VARIABLE: "variable",
}
_PRECEDENCE = tuple(_KINDS)
_RENAMED = frozenset({"variable", "member", "type", "call"})
_WORD_OPERATORS = frozenset({"not", "and", "or", "is", "in", "==", "!="})
_LONGEST_TEXT = 160
_CONTEXT = 20
_LAYOUT = int(Role.LAYOUT)  # an enumeration's attributes are slow to read


def differences(old: ChunkRef, new: ChunkRef) -> tuple[Difference, ...]:
    """What `new` has in place of what `old` has, in the order of the code.

    Renamed variables and texts of several lines come last. A name that is replaced again and again
    is listed once, and the chunks' own names only if nothing else differs.
    """
    from clonegraph._match.alignment import Hunk, hunks, is_swap

    a, b = _Side(old), _Side(new)
    changes = hunks(old.span, new.span)
    if not changes:  # distinct texts can share a character
        pairs = enumerate(zip(a.texts, b.texts, strict=True))
        changes = [Hunk(n, n + 1, n, n + 1) for n, (x, y) in pairs if x != y]
    found = []
    renamed = set()
    for change in changes:
        i, i_end, j, j_end = change
        roles = a.roles[i:i_end] + b.roles[j:j_end]
        kind = "statement"
        if is_swap(change):
            if (a.texts[i], b.texts[j], roles) in renamed:
                continue
            if (i, j) == (a.own_name, b.own_name):
                if len(changes) > 1:
                    continue
                kind = "variable"
            else:
                kind = _KINDS[min(roles, key=_PRECEDENCE.index)]
            if kind in _RENAMED:
                renamed.add((a.texts[i], b.texts[j], roles))
        words = {*a.texts[i:i_end], *b.texts[j:j_end]}
        if set(roles) == {Role.OPERATOR} or words <= _WORD_OPERATORS:
            kind = "operator"
        found.append(_difference(kind, a, (i, i_end), b, (j, j_end)))
    return tuple(sorted(found, key=_is_minor))


def _is_minor(difference: Difference) -> bool:
    is_prose = difference.kind == "literal" and "\n" in difference.from_ + difference.to
    return is_prose or difference.kind == "variable"


def _difference(
    kind: Any, a: "_Side", old: tuple[int, int], b: "_Side", new: tuple[int, int]
) -> Difference:
    before, after = a.spell(*old), b.spell(*new)
    if before == after and _LAYOUT in a.roles[slice(*old)] + b.roles[slice(*new)]:
        before, after = a.blocks(*old), b.blocks(*new)
    if max(len(before), len(after)) > _LONGEST_TEXT:
        from rapidfuzz.distance import Prefix

        skip = max(0, Prefix.similarity(before, after) - _CONTEXT)
        before, after = _shorten(before, skip), _shorten(after, skip)
    return Difference(
        kind=kind,
        from_=before,
        to=after,
        line=b.line(new[0]),
        from_line=a.line(old[0]),
    )


def _shorten(text: str, skip: int) -> str:
    end = skip + _LONGEST_TEXT
    return "…" * (skip > 0) + text[skip:end] + "…" * (end < len(text))


class _Side:
    """A chunk's tokens, counted from its first."""

    def __init__(self, chunk: ChunkRef) -> None:
        tokens, fragment = chunk.file.analysis.tokens, chunk.fragment
        first, end = fragment.first_token, fragment.end_token
        self.texts = tokens.texts(first, end)
        self.roles = tokens.roles[first:end]
        self._starts = tokens.starts[first:end]
        self._line_starts = tokens.line_starts
        self._end_line = fragment.end_line
        self.own_name = -1 if fragment.kind == "file" else self.roles.find(Role.NAME)

    def line(self, index: int) -> int:
        if index >= len(self._starts):
            return self._end_line
        return bisect_right(self._line_starts, self._starts[index])

    def spell(self, first: int, end: int) -> str:
        """The tokens on one line, with a space wherever the file has any gap or comment."""
        if end - first == 1 and self.roles[first] != _LAYOUT:
            return self.texts[first]
        part = slice(first, min(end, first + 2 * _LONGEST_TEXT))
        spelled, gap, reached = "", " ", 0
        for text, role, start in zip(
            self.texts[part], self.roles[part], self._starts[part], strict=True
        ):
            if role != _LAYOUT:
                spelled += gap + text if spelled and reached < start else text
                gap, reached = " ", start + len(text.encode())
            elif text == "\n" and not spelled.endswith(("{", "}", ";")):
                gap = "; "
        return spelled

    def blocks(self, first: int, end: int) -> str:
        """For a change of layout alone, which has no text."""
        marks = self.texts[first:end]
        names = {"\v": "<indent>", "\f": "<dedent>", "\n": "<newline>", " ": "<space>", "\t": ""}
        if "\v" in marks or "\f" in marks:
            marks = [mark for mark in marks if mark != "\n"]
        return " ".join(names.get(mark, mark) for mark in marks)
