"""Rules for code that looks alike without being a copy."""

import re
from collections.abc import Set as AbstractSet
from itertools import accumulate
from typing import Any

from clonegraph._core.alphabet import (
    BLINDED,
    FIRST_NAME,
    STATEMENT,
    character,
    pattern,
)
from clonegraph._core.tokens import TokenSpan, codes
from clonegraph.model import Role


def _characters(words: str) -> str:
    """For a character class. Grammars disagree on whether a word is an operator."""
    roles = Role.SYNTAX, Role.OPERATOR
    return re.escape("".join(character(word, role) for word in words.split() for role in roles))


_CONTROL = _characters(
    "if elif elsif elseif unless guard for foreach while until loop repeat switch match when case"
    " try catch except rescue throw raise assert yield await"
)
_COMPUTATION = _characters(
    "+ / % == != === !== <= >= && || ! and or not in is ^ << ++ -- += -= *= /= %= |= &= ^= ?? //"
)
# These also spell pointers, generics and signs, so they count only between two values.
_AMBIGUOUS = _characters("- * ** < > >> & | ?")
_CALL, _LAYOUT = pattern(Role.CALL), pattern(Role.LAYOUT)
_VALUE = pattern(Role.VARIABLE, Role.LITERAL, Role.MEMBER)
_LOGIC = re.compile(
    rf"[{_CONTROL}{_COMPUTATION}]|[{_CALL}](?<![{_characters('@')}].)"
    rf"|[{_AMBIGUOUS}](?<=[{_VALUE})\]].)(?=[{_VALUE}{_CALL}(])"
)
_BRANCH = re.compile(f"[{_CONTROL}]")
_CONDITION = re.compile(f"[{_characters('if elif elsif elseif unless guard for foreach while')}]")
# What is assigned, up to the statement's end or the body of a function.
_ASSIGNED = re.compile(rf"=(?:[^;{{{_LAYOUT}]++|(?<![){_characters('=> ->')}])\{{)*+")
_LITERAL = ord(BLINDED[Role.LITERAL])
_LAST_BLINDED = ord(max(BLINDED.values()))

# Code with fewer calls, branches and operations than one in this many tokens is mostly data.
_TOKENS_PER_LOGIC = 40
# A small file or class is boilerplate unless its statements with logic come to one of these.
_WORKING_TOKENS = 50
_WORKING_SHARE = 0.35
# Code is repetitive if fewer than this share of its runs of so many tokens are of a new shape.
_VARIETY = 0.5
_RUN = 5
# Two functions with fewer tokens than this between them have few shapes to choose from.
SHORT_PAIR = 60
# Where the shape says little, this share of the names or words must be the same.
AGREEMENT = 0.5
# Below this agreement of names and of words, only a shape this close is more than chance.
_CHANCE_AGREEMENT = 0.3
_BEYOND_CHANCE = 0.92
_FEW_NAMES = 2
# A renamed copy keeps nearly all its other names and its literals, however plain its shape.
_FIXED_AGREEMENT, _LEAST_FIXED_WORDS = 0.75, 3
LONG_TABLE = 20_000  # tokens, from which a function with no logic costs too much to compare


def has_logic(blinded: str) -> bool:
    """Whether there is any call, branch or operation."""
    return _LOGIC.search(blinded) is not None


def logic_weight(blinded: str) -> int:
    """The number of calls and operations, and twice that of branches and loops."""
    return len(_LOGIC.findall(blinded)) + branch_count(blinded)


def branch_count(blinded: str) -> int:
    """The number of conditions, loops and other points of control."""
    return len(_BRANCH.findall(blinded))


def condition_count(blinded: str) -> int:
    """The number of conditions and loops alone."""
    return len(_CONDITION.findall(blinded))


def only_declares(span: TokenSpan) -> bool:
    """True of imports, constant tables and data classes, which have no near clones."""
    if span.family in ("function", "block"):
        may_be_table = span.family == "block" or len(span.blinded) > LONG_TABLE
        return may_be_table and not has_logic(span.blinded)
    return span.cached(_is_all_declarations)


def _is_all_declarations(span: TokenSpan) -> bool:
    # A field's or constant's value may well be a call: `name = Column(String(50))`.
    size = len(span.blinded)
    if _is_mostly_data(_ASSIGNED.sub("", span.blinded), size):
        return True
    working = accumulate(map(len, filter(has_logic, STATEMENT.findall(span.blinded))))
    return not any(tokens >= min(_WORKING_TOKENS, size * _WORKING_SHARE) for tokens in working)


def is_coincidence(a: TokenSpan, b: TokenSpan, similarity: float) -> bool:
    """Whether two spans, this alike when blinded, have only their shape in common."""
    if a.family in ("class", "file"):
        return agreement(a.names, b.names) < AGREEMENT or _word_agreement(a, b) < AGREEMENT
    if a.family == "function" and not (has_logic(a.blinded) and has_logic(b.blinded)):
        return not (_keep_fixed_words(a, b) or _word_agreement(a, b) >= _FIXED_AGREEMENT)
    if len(a.blinded) + len(b.blinded) < SHORT_PAIR and agreement(a.names, b.names) < AGREEMENT:
        return True
    if (words := _word_agreement(a, b)) >= AGREEMENT:
        return False
    return (
        similarity < _BEYOND_CHANCE
        and max(agreement(a.names, b.names), words) < _CHANCE_AGREEMENT
        and len(a.names) + len(b.names) > _FEW_NAMES
    ) or (a.cached(_is_plain) and b.cached(_is_plain) and not _keep_fixed_words(a, b))


def _is_plain(span: TokenSpan) -> bool:
    """Mostly data, or one statement over and over."""
    import numpy as np

    size = len(span.blinded)
    if _is_mostly_data(span.blinded, size):
        return True
    # With all words alike, a run is a number of five digits. Zeros fill the last runs.
    tokens = codes(span.blinded)
    shape = np.append(np.where(_are_words(tokens), 1, tokens), [0] * (_RUN - 1))
    runs = np.sort(np.correlate(shape, FIRST_NAME ** np.arange(_RUN)))
    return bool(1 + np.count_nonzero(runs[1:] != runs[:-1]) < _VARIETY * size)


def _is_mostly_data(blinded: str, size: int) -> bool:
    return len(_LOGIC.findall(blinded)) * _TOKENS_PER_LOGIC < size


def _word_agreement(a: TokenSpan, b: TokenSpan) -> float:
    return agreement(a.cached(_words), b.cached(_words))


def _words(span: TokenSpan) -> frozenset[int]:
    """The distinct identifiers and literals, blinded ones too."""
    return frozenset(codes(span.verbatim).compress(_are_words(codes(span.blinded))).tolist())


def _are_words(blinded: Any) -> Any:
    return (blinded >= FIRST_NAME) | (blinded <= _LAST_BLINDED)


def _keep_fixed_words(a: TokenSpan, b: TokenSpan) -> bool:
    fewer, more = sorted((a.cached(_fixed_words), b.cached(_fixed_words)), key=len)
    return len(fewer & more) >= max(_LEAST_FIXED_WORDS, len(fewer) * _FIXED_AGREEMENT)


def _fixed_words(span: TokenSpan) -> frozenset[int]:
    """The distinct calls, members, types and literals, which a renaming leaves alone."""
    blinded = codes(span.blinded)
    is_fixed = (blinded >= FIRST_NAME) | (blinded == _LITERAL)
    return frozenset(codes(span.verbatim).compress(is_fixed).tolist())


def agreement(a: AbstractSet[object], b: AbstractSet[object]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0
