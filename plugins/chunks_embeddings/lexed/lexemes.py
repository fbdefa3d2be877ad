"""Tokens from Pygments. Its lexers colour text and cut it anywhere, so the cuts are made even."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import Any

from clonegraph.errors import PluginError
from clonegraph.model import Role
from clonegraph.plugins.chunks_embeddings.languages._lexing import Lexeme
from clonegraph.plugins.chunks_embeddings.stream import BLOCK_END, BLOCK_START, STATEMENT_END

_PART = re.compile(r"""([$@]?\w+(?:-\w+)*)|[^\w\s()\[\]{},;"']+|\S""")
_PUNCTUATION = frozenset("()[]{},;:.")
_ACCESSORS = frozenset({".", "?.", "->", "::"})
_BEFORE_CALLS = frozenset({"return", "call", "new", "if", "then", "else", "do", "in", "await"})
_OPERANDS = frozenset({Role.VARIABLE, Role.CALL, Role.MEMBER, Role.TYPE, Role.LITERAL, Role.NAME})


class _Sort(Enum):
    COMMENT = auto()
    LITERAL = auto()  # one token, whatever it holds
    PLAIN = auto()  # the lexer says nothing of use about it


# By the start of a Pygments token type's name. The first that fits applies.
_SORTS: tuple[tuple[tuple[str, ...], _Sort | Role], ...] = (
    (("Comment.PreprocFile",), _Sort.LITERAL),
    (("Comment.Preproc", "Operator.Word"), Role.SYNTAX),
    (("Comment", "Literal.String.Doc"), _Sort.COMMENT),
    (("Literal.String.Interpol",), _Sort.PLAIN),
    (("Literal.String.Symbol", "Name.Builtin.Pseudo"), Role.MEMBER),
    (("Literal.String", "Literal.Number"), _Sort.LITERAL),
    (("Keyword.Constant",), Role.LITERAL),
    (("Keyword.Type", "Name.Class", "Name.Exception", "Name.Namespace"), Role.TYPE),
    (("Keyword",), Role.SYNTAX),
    (("Name.Function",), Role.NAME),
    (("Name.Builtin", "Name.Decorator"), Role.CALL),
    (("Name.Attribute", "Name.Constant", "Name.Label", "Name.Property", "Name.Tag"), Role.MEMBER),
    (("Name",), Role.VARIABLE),
    (("Operator",), Role.OPERATOR),
)


def lexemes(text: str, lexer: str) -> list[Lexeme]:
    """A text's tokens without its comments, and layout tokens for its lines and indentation."""
    found: list[Lexeme] = []
    indents = [0]
    position = offset = end = 0  # the last token's start, that start in UTF-8, and its end
    for start, word, role in _with_roles(text, list(_parts(text, lexer))):
        offset += len(text[position:start].encode())
        if found and (newline := text.rfind("\n", end, start)) >= 0:
            found += [(offset, mark, Role.LAYOUT) for mark in _marks(indents, start - newline - 1)]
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


def _with_roles(text: str, parts: list[Lexeme]) -> Iterator[Lexeme]:
    """Few lexers tell calls and members from variables, so a name's neighbours decide."""
    edge = (len(text), "", Role.LAYOUT)
    for before, (start, word, role), after in zip(
        [edge, *parts], parts, [*parts[1:], edge], strict=False
    ):
        if role is Role.VARIABLE or role is Role.NAME:
            role = _role_of_name(text, before, (start, word, role), after)
        yield start, word, role


def _role_of_name(text: str, before: Lexeme, name: Lexeme, after: Lexeme) -> Role:
    start, word, role = name
    end = start + len(word)
    gap_before = text[before[0] + len(before[1]) : start]
    starts_line = "\n" in gap_before
    if role is Role.NAME:  # lexers give a call and a definition the same type
        follows_keyword = before[2] is Role.SYNTAX and before[1][:1].isalpha() and not starts_line
        return role if follows_keyword and before[1].lower() not in _BEFORE_CALLS else Role.CALL
    if after[1] == "(" and after[0] == end:
        return Role.CALL
    is_selected = not gap_before and (
        before[1] in _ACCESSORS or (before[1] == ":" and text[start - 2 : start - 1].isalnum())
    )
    if is_selected or (after[1] == ":" and after[0] == end and text[end + 1 : end + 2].isspace()):
        return Role.MEMBER
    # The first of several operands in a row is applied to the others: `(f a)`, `map f xs`.
    is_first = starts_line or not (before[2] in _OPERANDS or before[1] in (")", "]"))
    if is_first and (after[2] in _OPERANDS or after[1] == "(") and "\n" not in text[end : after[0]]:
        return Role.CALL
    return Role.TYPE if word[0].isupper() and after[1] in _ACCESSORS else role


def _parts(text: str, lexer: str) -> Iterator[Lexeme]:
    """Each literal, word and sign, with its index in the text."""
    for start, end, sort in _spans(text, lexer):
        if sort is _Sort.LITERAL:
            if literal := text[start:end].strip("\n"):
                yield text.index(literal[0], start), literal, Role.LITERAL
        elif sort is not _Sort.COMMENT:
            for part in _PART.finditer(text, start, end):
                word = part[0]
                if not part[1]:
                    role = Role.SYNTAX if word in _PUNCTUATION else Role.OPERATOR
                elif isinstance(sort, Role):
                    role = sort
                else:
                    role = Role.LITERAL if word[0].isdigit() else Role.VARIABLE
                yield part.start(), word, role


def _spans(text: str, lexer: str) -> Iterator[tuple[int, int, _Sort | Role]]:
    """The whole text in spans, each of one sort. A lexer's own indexes are not always true."""
    start = position = 0
    current: _Sort | Role = _Sort.PLAIN
    # Many lexers see a line's comment only if the line has an end.
    for _, kind, value in _lexer(lexer).get_tokens_unprocessed(text + "\n"):
        if not text.startswith(value, position):
            value = value.removesuffix("\n")
        if (found := text.find(value, position)) < 0 or not value:
            continue
        sort = _sort(kind)
        if found > position or sort is not current or isinstance(sort, Role):
            yield start, position, current
            if found > position:
                yield position, found, _Sort.PLAIN
            start, current = found, sort
        position = found + len(value)
    yield start, position, current
    yield position, len(text), _Sort.PLAIN


@cache
def _sort(kind: object) -> _Sort | Role:
    name = str(kind).removeprefix("Token.")
    return next((sort for starts, sort in _SORTS if name.startswith(starts)), _Sort.PLAIN)


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(name)
    except ClassNotFound as error:
        raise PluginError(f"Pygments has no lexer {name!r}: upgrade it") from error
