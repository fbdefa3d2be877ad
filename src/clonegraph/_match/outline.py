"""A chunk as a list of steps, which are simple statements and the headers of blocks.

    for item in cart:        step 0
        if item.price:       step 1, under 0
            add(item)        step 2, under 1
        else:                step 3, under 0
            skip(item)       step 4, under 3

A statement that moves into a block, or gets a new `if` around it, is then still the same step.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from clonegraph._core.alphabet import character
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.tokens import TokenSpan
from clonegraph._match.alignment import Range
from clonegraph._match.brackets import closer
from clonegraph._match.formatting import DEDENT, INDENT, unformatted
from clonegraph.model import Role

_CLOSERS = "".join(character(word, Role.SYNTAX) for word in ("end", "fi", "done", "esac"))
_GUARDS = "".join(character(word, Role.SYNTAX) for word in ("if", "for", "foreach", "while"))
_BLOCK = INDENT + DEDENT
_START, _LAST = rf"[^;,)\]}}{_BLOCK}{_CLOSERS}]", rf"(?<![;,{{{_BLOCK}])"
_AT = character("@", Role.OPERATOR) + character("@", Role.SYNTAX)
# A decorator on a line of its own is a step too.
_HEADER = re.compile(rf"[{_AT}][^;{{{_BLOCK}]+(?=;.)|[^{_BLOCK}]+{_LAST}")
# For what the parser lists as no statement, such as imports and `else`.
_LINE = re.compile(rf"{_START}[^;{_BLOCK}]*{_LAST}")
# For a chunker that lists no statements.
_BETWEEN_BRACES = re.compile(rf"[^;{{}}{_BLOCK}]+")


@dataclass(slots=True)
class Outline:
    """Parallel lists. The ranges count the tokens of `unformatted(chunk).span`."""

    steps: list[Range] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)  # the header above a step, or -1
    ends: dict[int, int] = field(default_factory=dict)  # of the statement that a step begins

    def subtree_end(self, step: int, most: int) -> int:
        """The number of the first step, up to `most`, that is no part of this one's statement."""
        end, after = self.ends.get(step, 0), step + 1
        while after < most and (self.steps[after][0] < end or self.parents[after] >= step):
            after += 1
        return after


def outline(chunk: ChunkRef) -> Outline:
    return unformatted(chunk).span.cached(_outline, chunk)


def _outline(span: TokenSpan, chunk: ChunkRef) -> Outline:
    blinded, found = span.blinded, Outline()
    steps, parents = found.steps, found.parents
    line = _LINE if chunk.file.analysis.tokens.statements else _BETWEEN_BRACES
    # For each open statement: its end, the header that it is under, and its own latest header.
    stack = [[len(blinded), -1, -1]]
    at = 0

    def add_lines(end: int) -> None:
        owner = stack[-1]
        for piece in line.finditer(blinded, at, end):
            is_header = blinded[piece.end() : piece.end() + 1] in ("{", INDENT)
            steps.append(piece.span())
            parents.append(owner[1] if is_header else owner[2])
            if is_header:
                owner[2] = len(steps) - 1

    statements = [*_statements(chunk), (len(blinded), len(blinded))]
    for number, (first, end) in enumerate(statements):
        while len(stack) > 1 and stack[-1][0] <= first:
            if stack[-1][0] > at + 1:
                add_lines(stack[-1][0])
            at = max(at, stack.pop()[0])
        if first > at + 1:
            add_lines(first)
        at = max(at, first)
        if first == end:
            continue
        above = stack[-1][2]
        if header := _HEADER.match(blinded, at, min(end, statements[number + 1][0])):
            found.ends[len(steps)] = end
            at = header.end()
            if blinded[first] in _GUARDS and blinded[at : at + 1] not in ("{", INDENT):
                at = _guard_end(blinded, first, at)
            steps.append((header.start(), at))
            parents.append(above)
        if at < end:
            stack.append([end, above, len(steps) - 1 if header else above])
    return found


def _guard_end(blinded: str, first: int, end: int) -> int:
    """In `if (a) b()`, the condition is a header although no block follows it."""
    return (
        min(end, closer(blinded, first, end) + 1) if blinded[first + 1 : first + 2] == "(" else end
    )


def _statements(chunk: ChunkRef) -> Iterator[Range]:
    """Those that the parser found in it."""
    first, end = chunk.fragment.first_token, chunk.fragment.end_token
    firsts, ends, _ = chunk.file.analysis.tokens.statement_columns(first, end)
    positions = unformatted(chunk).positions
    inside = [at - first for at in firsts], [at - first if at < end else end - first for at in ends]
    return zip(positions(inside[0]), positions(inside[1]), strict=True)
