"""Brackets in a string of blinded tokens. A part of a statement may leave some of them open."""

import re

from clonegraph._core.alphabet import character
from clonegraph.model import Role

OPENING, CLOSING = "([{", ")]}"
_BRACKET = re.compile(r"[()\[\]{}]")
# An interpolation opens with a token of its own, and closes with an ordinary bracket.
_INTERPOLATIONS = tuple(
    (character(text, Role.OPERATOR), text[-1]) for text in ("${", "#{", "\\(", "$(")
)


def with_plain_brackets(blinded: str) -> str:
    for opener, bracket in _INTERPOLATIONS:
        blinded = blinded.replace(opener, bracket)
    return blinded


def closer(blinded: str, opener: int, end: int) -> int:
    """Where the bracket at `opener` is closed, or `end` if that is not before it."""
    depth = 0
    for bracket in _BRACKET.finditer(blinded, opener, end):
        depth += 1 if bracket[0] in OPENING else -1
        if not depth:
            return bracket.start()
    return end


def opener(blinded: str, closer: int) -> int:
    """Where the bracket at `closer` was opened, or 0."""
    depth = 0
    for index in range(closer, 0, -1):
        depth += (blinded[index] in CLOSING) - (blinded[index] in OPENING)
        if not depth:
            return index
    return 0


def outer_tokens(blinded: str, first: int, end: int) -> list[int]:
    """The tokens of a range that are in none of its brackets. An opener stands for its pair."""
    outer: list[int] = []
    depth = 0
    for bracket in _BRACKET.finditer(blinded, first, end):
        if bracket[0] in OPENING:
            if not depth:
                outer += range(first, bracket.end())
            depth += 1
        elif depth:
            depth -= 1
            first = bracket.end()
    if not depth:
        outer += range(first, end)
    return outer
