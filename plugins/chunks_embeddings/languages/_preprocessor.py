"""The C preprocessor's lines: hidden from the parser, which misreads them, and lexed here."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.stream import (
    LAYOUT,
    LITERAL,
    NO_SPACE,
    OPERATOR,
    QUOTED,
    STATEMENT_END,
    SYNTAX,
    Stream,
    Token,
)

if TYPE_CHECKING:
    pass

_COMMENT = rb"//(?:\\\n|[^\n])*|/\*(?s:.*?)(?:\*/|\Z)"
_STRING = rb"""(?:"(?:\\(?s:.)|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_RAW_STRING = rb""""(?<=R")(?P<mark>[^\s()\\"]{0,16})\((?s:.*?)(?:\)(?P=mark)"|\Z)"""
_LANDMARK = re.compile(
    _COMMENT
    + b"|"
    + _RAW_STRING
    + b"|"
    + _STRING
    + rb"|#(?:[^\n\\/\"']++|\\\n|"
    + _COMMENT
    + b"|"
    + _STRING
    + rb"|[^\n])*+"
)
_TOKEN = re.compile(
    rb"\\\n|(?P<comment>"
    + _COMMENT
    + rb")"
    + rb"|(?P<literal>(?:u8|[uUL])?(?:R"
    + _RAW_STRING
    + b"|"
    + _STRING
    + rb")"
    + rb"|\.?\d(?:[eEpP][-+]|'\w|[\w.])*)"
    + rb"|(?P<word>[\w$\x80-\xff]+)"
    + rb"|\.\.\.|<=>|->\*?|::|##|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S"
)
_DIRECTIVE = re.compile(rb"#\s*(\w*)")
_HEADER = re.compile(rb"(#)[ \t]*(include|import|include_next)[ \t]*(<[^>\n]*>)")
# `class API Name {` would be read as a function called Name.
_EXPORT_MACRO = re.compile(
    rb"(?:class|struct)\s+([A-Z][A-Z0-9_]{2,})\s+(?!final\b)\w+\s*(?:final\s*)?(?:\{|:(?!:))"
)
_BLANKS = bytes(byte if byte == 10 else 32 for byte in range(256))


def hide_directives(source: bytes) -> bytes:
    shown = bytearray(source)
    for start, end in _hidden(source):
        shown[start:end] = source[start:end].translate(_BLANKS)
    return bytes(shown)


def add_directives(stream: Stream) -> None:
    edits = []
    for start, end in _hidden(stream.source):
        index = bisect_left(stream.starts, start)
        edits.append((index, index, list(_lex(stream, start, end))))
    stream.splice(edits)
    stream.comments.sort()


@lru_cache(maxsize=1)  # it is asked before and after each parse
def _hidden(source: bytes) -> list[tuple[int, int]]:
    """The directives, and what else would make the parser lose its way."""
    directives = []
    code = bytearray(source)
    comment = (0, 0)
    for found in _LANDMARK.finditer(source):
        start, end = found.span()
        code[start:end] = b" " * (end - start)
        if source[start] == ord("#") and _starts_line(source, start, comment):
            directives.append((start, end))
        comment = (start, end) if source[start] == ord("/") else comment
    branches = _unbalanced_branches(source, code, directives)
    for start, end in branches:
        code[start:end] = b" " * (end - start)
    macros = [found.span(1) for found in _EXPORT_MACRO.finditer(code)]
    return sorted([*directives, *branches, *macros])


def _starts_line(source: bytes, offset: int, comment: tuple[int, int]) -> bool:
    while offset and source[offset - 1] in b" \t\f":
        offset -= 1
    return offset in (0, comment[1]) or source[offset - 1] == ord("\n")


def _unbalanced_branches(
    source: bytes, code: bytearray, directives: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Each `#else` branch that opens or closes a bracket, as the branch before it has done."""
    branches = []
    for (start, end), (following, _) in pairwise(directives):
        if _directive(source, start).startswith(b"el") and _directive(source, following) in _ENDS:
            branch = code[end:following]
            if any(branch.count(left) != branch.count(right) for left, right in (b"{}", b"()")):
                branches.append((end, following))
    return branches


_ENDS = (b"else", b"elif", b"elifdef", b"elifndef", b"endif")


def _directive(source: bytes, start: int) -> bytes:
    found = _DIRECTIVE.match(source, start)
    return found[1] if found else b""


def _lex(stream: Stream, start: int, end: int) -> Iterator[Token]:
    source = stream.source
    directive = _directive(source, start)
    count, position = 0, start
    if header := _HEADER.match(source, start, end):
        for group, sort in ((1, SYNTAX), (2, SYNTAX), (3, LITERAL)):
            yield header.start(group), header[group].decode(), sort
        count, position = 3, header.end()
    for found in _TOKEN.finditer(source, position, end):
        text = found[0].decode()
        if found["comment"]:
            stream.comments.append(found.span())
        elif text != "\\\n":
            # `#define F(x)` takes an argument, and `#define F (x)` does not.
            if (directive, count, text) == (b"define", 3, "(") and position == found.start():
                yield position, NO_SPACE, LAYOUT
            is_keyword = directive and count < 2
            yield found.start(), text, SYNTAX if is_keyword else _sort(found, text)
            count, position = count + 1, found.end()
    if source.startswith(b"#", start):
        yield end, STATEMENT_END, LAYOUT


def _sort(found: re.Match[bytes], text: str) -> int:
    if found["literal"] or found["word"]:
        return LITERAL if found["literal"] else QUOTED
    return SYNTAX if text in "(){}[],;" else OPERATOR
