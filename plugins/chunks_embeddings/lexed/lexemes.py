"""Tokens from Pygments. Its lexers colour text and cut it anywhere, so the cuts are made even."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from clonegraph.errors import PluginError
from clonegraph.plugins.chunks_embeddings.stream import (
    BLOCK_END,
    BLOCK_START,
    CALL,
    LAYOUT,
    LITERAL,
    MEMBER,
    NAME,
    OPERATOR,
    STATEMENT_END,
    SYNTAX,
    TYPE,
    VARIABLE,
    Token,
)

_PART = re.compile(r"""([$@]?\w+(?:-\w+)*)|[^\w\s()\[\]{},;"']+|\S""")
_SHORT = 40  # a span of up to this many characters is likely to come again
_PUNCTUATION = frozenset("()[]{},;:.")
_ACCESSORS = frozenset({".", "?.", "->", "::"})
_BEFORE_CALLS = frozenset({"return", "call", "new", "if", "then", "else", "do", "in", "await"})
_UNSURE = frozenset({VARIABLE, NAME})
_OPERANDS = frozenset({VARIABLE, CALL, MEMBER, TYPE, LITERAL, NAME})

# The sort of a span of text is a role or one of these.
_COMMENT = -1
_WHOLE = -2  # one literal, whatever it holds
_PLAIN = -3  # the lexer says nothing of use about it

# By the start of a Pygments token type's name. The first that fits applies.
_SORTS: tuple[tuple[tuple[str, ...], int], ...] = (
    (("Comment.PreprocFile",), _WHOLE),
    (("Comment.Preproc", "Operator.Word"), SYNTAX),
    (("Comment", "Literal.String.Doc"), _COMMENT),
    (("Literal.String.Interpol",), _PLAIN),
    (("Literal.String.Symbol", "Name.Builtin.Pseudo"), MEMBER),
    (("Literal.String", "Literal.Number"), _WHOLE),
    (("Keyword.Constant",), LITERAL),
    (("Keyword.Type", "Name.Class", "Name.Exception", "Name.Namespace"), TYPE),
    (("Keyword",), SYNTAX),
    (("Name.Function",), NAME),
    (("Name.Builtin", "Name.Decorator"), CALL),
    (("Name.Attribute", "Name.Constant", "Name.Label", "Name.Property", "Name.Tag"), MEMBER),
    (("Name",), VARIABLE),
    (("Operator",), OPERATOR),
)


def lexemes(text: str, lexer: str) -> list[Token]:
    """A text's tokens without its comments, and layout tokens for its lines and indentation."""
    found: list[Token] = []
    indents = [0]
    is_ascii = text.isascii()
    position = offset = end = 0  # the last token's start, that start in UTF-8, and its end
    for start, word, role in _with_roles(text, _parts(text, lexer)):
        offset = start if is_ascii else offset + len(text[position:start].encode())
        if end < start and found and (newline := text.rfind("\n", end, start)) >= 0:
            for mark in _marks(indents, start - newline - 1):
                found.append((offset, mark, LAYOUT))
        found.append((offset, word, role))
        position, end = start, start + len(word)
    return found


def _marks(indents: list[int], column: int) -> Iterator[str]:
    """The layout before a line. Nothing tells whether it has meaning here, so it is kept."""
    while indents[-1] > column:
        indents.pop()
        yield BLOCK_END
    if indents[-1] < column:
        indents.append(column)
        yield BLOCK_START
    else:
        yield STATEMENT_END


def _with_roles(text: str, parts: list[Token]) -> list[Token]:
    """Few lexers tell calls and members from variables, so a name's neighbours decide."""
    edge = (len(text), "", LAYOUT)
    padded = [edge, *parts, edge]
    for index, (start, word, role) in enumerate(parts):
        if role in _UNSURE:
            parts[index] = start, word, _role_of_name(text, *padded[index : index + 3])
    return parts


def _role_of_name(text: str, before: Token, name: Token, after: Token) -> int:
    start, word, role = name
    end = start + len(word)
    gap_before = text[before[0] + len(before[1]) : start]
    starts_line = "\n" in gap_before
    if role == NAME:  # lexers give a call and a definition the same type
        follows_keyword = before[2] == SYNTAX and before[1][:1].isalpha() and not starts_line
        return role if follows_keyword and before[1].lower() not in _BEFORE_CALLS else CALL
    if after[1] == "(" and after[0] == end:
        return CALL
    is_selected = not gap_before and (
        before[1] in _ACCESSORS or (before[1] == ":" and text[start - 2 : start - 1].isalnum())
    )
    if is_selected or (after[1] == ":" and after[0] == end and text[end + 1 : end + 2].isspace()):
        return MEMBER
    # The first of several operands in a row is applied to the others: `(f a)`, `map f xs`.
    is_first = starts_line or not (before[2] in _OPERANDS or before[1] in (")", "]"))
    if is_first and (after[2] in _OPERANDS or after[1] == "(") and "\n" not in text[end : after[0]]:
        return CALL
    return TYPE if word[0].isupper() and after[1] in _ACCESSORS else role


def _parts(text: str, lexer: str) -> list[Token]:
    """Each literal, word and sign, with its index in the text."""
    parts = []
    for start, end, sort in _spans(text, lexer):
        span = text[start:end]
        if sort == _WHOLE:
            if literal := span.strip("\n"):
                parts.append((text.index(literal[0], start), literal, LITERAL))
        elif sort != _COMMENT and span.strip():
            for offset, word, role in (_cut_once if len(span) <= _SHORT else _cut)(span, sort):
                parts.append((start + offset, word, role))
    return parts


def _cut(span: str, sort: int) -> list[Token]:
    parts = []
    for part in _PART.finditer(span):
        word = part[0]
        if not part[1]:
            role = SYNTAX if word in _PUNCTUATION else OPERATOR
        elif sort != _PLAIN:
            role = sort
        else:
            role = LITERAL if word[0].isdigit() else VARIABLE
        parts.append((part.start(), word, role))
    return parts


_cut_once = lru_cache(maxsize=4096)(_cut)


def _spans(text: str, lexer: str) -> Iterator[tuple[int, int, int]]:
    """The whole text in spans, each of one sort. A lexer's own indexes are not always true."""
    start = position = 0
    current = _PLAIN
    # Many lexers see a line's comment only if the line has an end.
    for _, kind, value in _lexer(lexer).get_tokens_unprocessed(text + "\n"):
        found = position
        if not text.startswith(value, position):
            value = value.removesuffix("\n")
            found = text.find(value, position)
        if found < 0 or not value:
            continue
        sort = _sort(kind)
        if found > position or sort != current or sort >= 0:
            yield start, position, current
            if found > position:
                yield position, found, _PLAIN
            start, current = found, sort
        position = found + len(value)
    yield start, position, current
    yield position, len(text), _PLAIN


@cache
def _sort(kind: object) -> int:
    name = str(kind).removeprefix("Token.")
    return next((sort for starts, sort in _SORTS if name.startswith(starts)), _PLAIN)


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(name)
    except ClassNotFound as error:
        raise PluginError(f"Pygments has no lexer {name!r}: upgrade it") from error
