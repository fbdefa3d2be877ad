"""The scopes of a parsed text and the variables in them, as ranges of bytes."""

from __future__ import annotations

import re
from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import TYPE_CHECKING, Literal

from clonegraph.errors import AnalysisError
from clonegraph.plugins.chunks_embeddings.language import Scoping, Visible
from clonegraph.plugins.chunks_embeddings.stream import MEMBER, SHORTHAND, VARIABLE, Stream

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.grammar import Slots

# A look-up climbs the scopes, so depth multiplies the work. Each `else if` of Go is one deeper.
MAX_SCOPE_DEPTH = 1000

_START = itemgetter(0)
# Python 3.11 is slow to find a member in its enum, and these are needed for every name.
_AFTER, _BODY = Visible.AFTER, Visible.BODY
_FUNCTION, _ASSIGNED = Visible.FUNCTION, Visible.ASSIGNED
_OUTSIDE = (Visible.OUTSIDE, Visible.OUTSIDE_ONWARD)
_ONWARD = (Visible.ONWARD, Visible.OUTSIDE_ONWARD, Visible.ASSIGNED)


@dataclass(slots=True, eq=False)
class Scope:
    kind: Literal["block", "function", "class"]  # a file is as a class: its names are kept
    node: Node
    start: int
    end: int
    parent: Scope | None = None
    is_barrier: bool = False
    # Something in it reaches variables by name.
    is_frozen: bool = False
    # For each name, where it is visible and what it means there, by start.
    names: dict[str, list[tuple[int, int, Variable]]] = field(default_factory=dict)

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def body_start(self) -> int:
        body = self.node.child_by_field_name("body") or self.node.children[-1]
        is_result = body == self.node.child_by_field_name("result")  # of a Go signature
        return self.end if is_result else body.start_byte


@dataclass(slots=True, eq=False)
class Variable:
    scope: Scope
    is_kept: bool = False
    is_callable: bool = True


class Names:
    """What each identifier of a text means. `Scoping.special` functions are given this."""

    def __init__(
        self, stream: Stream, scoping: Scoping, scopes: Sequence[Scope], patterns: Slots[None]
    ) -> None:
        """`scopes` come by start, outer before inner, the file's first."""
        self.stream = stream
        self.sorts = stream.sorts.copy()
        # By token index.
        self.variables: dict[int, Variable] = {}
        self.bound: set[str] = set()
        self.to_keep: list[tuple[str, int]] = []
        # Names that any chunk holding the token keeps, whatever is in scope there.
        self.mentions: list[tuple[int, str]] = []
        self._patterns = patterns
        self._never_bound = re.compile(scoping.never_bound)
        self._edges, self._scopes = _flatten(scopes)

    def close(self) -> None:
        """Scopes and their variables refer to each other, which would keep the tree in memory."""
        for scope in self._scopes:
            scope.names.clear()

    def scope_at(self, offset: int) -> Scope:
        return self._scopes[bisect_right(self._edges, offset) - 1]

    def look_up(self, name: str, offset: int) -> Variable | None:
        scope: Scope | None = self._scopes[bisect_right(self._edges, offset) - 1]
        while scope:
            if name in scope.names and (sights := scope.names[name]):
                start, end, variable = sights[-1]
                if offset < start:
                    start, end, variable = sights[bisect_right(sights, offset, key=_START) - 1]
                if start <= offset < end:
                    return variable
            scope = None if scope.is_barrier else scope.parent
        return None

    def bind(
        self, pattern: Node, visible: Visible, declaration: Node, *, shadows: bool = False
    ) -> list[Variable]:
        """Bind each name of a pattern, in the scope around it."""
        variables = []
        for index in self._names_in(pattern):
            scope, start = self._place(self.stream.starts[index], visible, declaration)
            if visible is not _ASSIGNED or not self._means_something(index):
                variables.append(self._declare(index, scope, start, scope.end, shadows))
        return variables

    def bind_between(self, pattern: Node, ranges: Sequence[tuple[int, int | None]]) -> None:
        """Bind names in these bytes only. An end of None is that of the scope."""
        for index in self._names_in(pattern):
            scope = self.scope_at(self.stream.starts[index])
            variable = self.variables[index] = Variable(scope)
            self.bound.add(name := self.stream.texts[index])
            for start, end in ranges:
                sight = (start, end or scope.end, variable)
                insort(scope.names.setdefault(name, []), sight, key=_START)

    def bind_by_mention(self, index: int, offset: int) -> Variable | None:
        """The variable that a token would name at an offset, bound in the function if need be."""
        name = self.stream.texts[index]
        if variable := self.look_up(name, offset):
            return variable
        if self._never_bound.fullmatch(name):
            return None
        scope = next(it for it in self.scope_at(offset).outward() if it.kind != "block")
        return self._declare(index, scope, scope.start, scope.end, False)

    def capture(self, name: Node) -> None:
        """Let a variable from outside through the barrier around `name`: PHP's `use ($a)`."""
        scope = self.scope_at(name.start_byte)
        for index in self.tokens(name):
            if variable := self.bind_by_mention(index, scope.start - 1):
                scope.names[self.stream.texts[index]] = [(scope.start, scope.end, variable)]

    def tokens(self, node: Node) -> range:
        return range(*self.stream.span(*node.byte_range))

    def exclude(self, node: Node) -> None:
        """Its identifiers are no variables."""
        for index in self.tokens(node):
            self.sorts[index] = MEMBER

    def keep(self, name: str, offset: int) -> None:
        """The variable that has this name at this offset keeps it."""
        self.to_keep.append((name, offset))

    def keep_within(self, node: Node) -> None:
        for index in self.tokens(node):
            if self.sorts[index] == VARIABLE:
                self.sorts[index] = SHORTHAND

    def freeze(self, offset: int) -> None:
        """Every scope around this offset keeps its names."""
        for scope in self.scope_at(offset).outward():
            if scope.is_frozen:
                break
            scope.is_frozen = True

    def _means_something(self, index: int) -> bool:
        return self.look_up(self.stream.texts[index], self.stream.starts[index]) is not None

    def _names_in(self, pattern: Node) -> list[int]:
        found = []
        patterns, stream = self._patterns, self.stream
        stack = [pattern]
        while stack:
            node = stack.pop()
            if node.kind_id in patterns.by_kind:
                for child, _ in reversed(patterns.of(node)):
                    stack.append(child)
                continue
            index, stop = stream.span(node.start_byte, node.end_byte)
            is_name = stop - index == 1 and self.sorts[index] in (VARIABLE, SHORTHAND)
            if is_name and not self._never_bound.fullmatch(stream.texts[index]):
                found.append(index)
        return found

    def _place(self, offset: int, visible: Visible, declaration: Node) -> tuple[Scope, int]:
        """The scope of a name that stands at an offset, and where it is first visible."""
        scope = self.scope_at(offset)
        if visible is _AFTER:
            return scope, declaration.end_byte
        if visible is _BODY:
            return scope, scope.body_start()
        if visible is _FUNCTION:
            scope = next(it for it in scope.outward() if it.kind != "block")
            return scope, scope.body_start() if scope.parent else 0
        if visible in _OUTSIDE and scope.node == declaration:
            scope = scope.parent or scope
        return scope, offset if visible in _ONWARD else scope.start

    def _declare(self, index: int, scope: Scope, start: int, end: int, shadows: bool) -> Variable:
        name = self.stream.texts[index]
        is_member = scope.kind == "class"
        start = scope.start if is_member and not scope.is_barrier else start
        sights = scope.names.setdefault(name, [])
        same = sights or self._parameter(scope, name)
        if same and not (shadows and same[-1][0] != start):
            variable = same[-1][2]
        else:
            variable = Variable(scope, is_kept=is_member)
        if not sights:
            sights.append((start, end, variable))
        elif start < sights[0][0] or variable is not sights[-1][2]:
            insort(sights, (start, end, variable), key=_START)
        self.variables[index] = variable
        self.bound.add(name)
        return variable

    @staticmethod
    def _parameter(scope: Scope, name: str) -> list[tuple[int, int, Variable]]:
        """A function's body shares its scope: in Go, `n, err := g()` assigns a result `err`."""
        parent = scope.parent
        if scope.kind == "block" and parent and parent.kind == "function":
            return parent.names.get(name, []) if parent.end == scope.end else []
        return []


def _flatten(scopes: Sequence[Scope]) -> tuple[list[int], list[Scope]]:
    """Link each scope to its parent. Gives where the innermost changes, and to what."""
    edges, innermost = [-1], [scopes[0]]
    current, depth = scopes[0], 1
    for scope in (*scopes[1:], None):
        start = scope.start if scope else scopes[0].end
        while current.end <= start and current.parent:
            edges.append(current.end if current.end > edges[-1] else edges[-1])
            current, depth = current.parent, depth - 1
            innermost.append(current)
        if scope:
            scope.parent = current
            current, depth = scope, depth + 1
            edges.append(start)
            innermost.append(scope)
            if depth > MAX_SCOPE_DEPTH:
                raise AnalysisError(f"its scopes are nested more than {MAX_SCOPE_DEPTH} deep")
    return edges, innermost
