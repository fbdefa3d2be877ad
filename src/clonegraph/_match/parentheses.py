"""The parentheses of JavaScript that change nothing, which formatters add and remove at will."""

import re
from collections.abc import Iterator, Sequence

from clonegraph._core.alphabet import pattern
from clonegraph._match.brackets import closer, outer_tokens
from clonegraph.model import Role

# From the loosest binding to the tightest.
_LEVELS = (
    ", ;",
    "= += -= *= /= %= **= <<= >>= >>>= &= |= ^= &&= ||= ??= => ? : ... yield",
    "|| ??",
    "&&",
    "|",
    "^",
    "&",
    "== != === !==",
    "< > <= >= in instanceof as satisfies",
    "<< >> >>>",
    "+ -",
    "* / %",
    "**",
    "! ~ ++ -- typeof keyof void delete await",
    "new ?.",
)
_PRECEDENCE = {text: level for level, texts in enumerate(_LEVELS) for text in texts.split()}
_ASSIGNMENT, _POWER, _OPERAND = _PRECEDENCE["="], _PRECEDENCE["**"], len(_LEVELS)
_BEFORE_EXPRESSION = frozenset({*"([{,;:\n", "${", "return", "throw", "case", "of", "default"})
_AFTER_EXPRESSION = frozenset({*")]},;:\n", ""})
# Compiled on first use: wide classes of characters cost milliseconds.
_NOT_A_CALL = rf"(?<=[(\[{{,;:={pattern(Role.SYNTAX, Role.OPERATOR, Role.LAYOUT)}])\("


def redundant_parentheses(blinded: str, texts: Sequence[str]) -> Iterator[int]:
    for found in re.finditer(_NOT_A_CALL, blinded):
        first = found.start()
        before = texts[first - 1]
        if before not in _BEFORE_EXPRESSION and before not in _PRECEDENCE:
            continue  # those of `if`, `function` and the like
        last = closer(blinded, first, len(blinded))
        if not first + 1 < last < len(blinded):
            continue
        after = texts[last + 1] if last + 1 < len(texts) else ""
        if after == "=>" or (before, texts[first + 1]) == ("=>", "{"):
            continue
        inside = _precedence(blinded, texts, first + 1, last - (texts[last - 1] == ","))
        if inside >= max(_least_after(before), _least_before(after)):
            yield from (first, last)


def _precedence(blinded: str, texts: Sequence[str], first: int, end: int) -> int:
    if texts[first] == "<" and texts[end - 1] in (">", "/>"):  # a JSX element
        return _OPERAND
    outer = {texts[at] for at in outer_tokens(blinded, first, end)}
    if ":" in outer and "?" not in outer:  # parameters with types
        return 0
    return min((_PRECEDENCE.get(text, _OPERAND) for text in outer), default=0)


def _least_after(token: str) -> int:
    """How tightly an expression must bind to need no parentheses after this token."""
    if token in _BEFORE_EXPRESSION or _PRECEDENCE[token] == _ASSIGNMENT:
        return _ASSIGNMENT
    return _OPERAND + 1 if token == "new" else _PRECEDENCE[token] + 1


def _least_before(token: str) -> int:
    if token in _AFTER_EXPRESSION:
        return _ASSIGNMENT
    level = _PRECEDENCE.get(token, _OPERAND)
    return level + (level in (_ASSIGNMENT, _POWER))  # these group from the right
