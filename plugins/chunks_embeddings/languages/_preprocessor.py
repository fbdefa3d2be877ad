"""Preprocessor lines: hidden from the parser, which misreads them, and lexed here."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    LAYOUT,
    LITERAL,
    NO_SPACE,
    OPERATOR,
    PARENTHESIS,
    QUOTED,
    STATEMENT_END,
    SYNTAX,
    Stream,
    Token,
    blank,
)

_COMMENT = rb"//(?:[^\n\\]++|\\\n?)*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)"
_STRING = rb'"(?:[^"\\\n]++|\\(?s:.))*+"?|' + rb"'(?:\\.|[^'\\\n]){1,16}'"
_NUMBER = rb"\.?\d(?:[eEpP][-+]|'\w|[\w.])*"
_OPERATOR = rb"\.\.\.|<=>|->\*?|::|##|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?"
_DIRECTIVE = re.compile(rb"#\s*(\w*)")
_HEADER = re.compile(rb"(#)[ \t]*(include|import|include_next)[ \t]*(<[^>\n]*>)")
_BRANCH_ENDS = (b"else", b"elif", b"elifdef", b"elifndef", b"endif")
# `class API Name {` would be read as a function called Name.
_EXPORT_MACRO = rb"\s++([A-Z][A-Z0-9_]{2,})\s+(?!final\b)\w+\s*(?:final\s*)?(?:\{|:(?!:))"
# Apart, since a pattern that starts with one word is much quicker to find.
_EXPORT_MACROS = [re.compile(word + _EXPORT_MACRO) for word in (b"class", b"struct")]
_SORTS = {"literal": LITERAL, "word": QUOTED, "punctuation": SYNTAX, "operator": OPERATOR}
# So that the near scorer blinds a macro's variables, and not its keywords, calls and members.
_KEYWORDS = """break case char const continue default do double else float for goto if int long
    return short sizeof static struct switch unsigned void while"""
_MACRO_SORTS = {"(": PARENTHESIS, ".": ACCESSOR, "->": ACCESSOR} | dict.fromkeys(
    _KEYWORDS.split(), SYNTAX
)

Span = tuple[int, int]


class Preprocessor:
    def __init__(self, raw_string: bytes) -> None:
        """`raw_string` is a regular expression for the literals that may span lines."""
        self._raw_string = raw_string
        self._hidden = lru_cache(maxsize=1)(self._find_hidden)  # asked before and after a parse

    def hide_directives(self, source: bytes) -> bytes:
        shown = bytearray(source)
        for start, end in self._hidden(source):
            blank(shown, start, end)
        return bytes(shown)

    def add_directives(self, stream: Stream) -> None:
        edits = []
        for start, end in self._hidden(stream.source):
            index = bisect_left(stream.starts, start)
            edits.append((index, index, list(self._lex(stream, start, end))))
            if stream.source.startswith(b"#", start):
                stream.directives.append((start, end))
        stream.splice(edits)
        stream.comments.sort()

    @cached_property
    def _landmark(self) -> re.Pattern[bytes]:
        directive = rb"""#(?:[^\n\\/"']++|\\\n|%s|%s|[^\n])*+""" % (_COMMENT, _STRING)
        return re.compile(b"|".join([_COMMENT, self._raw_string, _STRING, directive]))

    @cached_property
    def _token(self) -> re.Pattern[bytes]:
        return re.compile(
            rb"\s*+(?:(?P<punctuation>[(){}\[\],;])|(?P<comment>\\\n|%s)" % _COMMENT
            + rb"|(?P<literal>(?:u8|[uUL$])?R?(?:%s|%s)|%s)" % (self._raw_string, _STRING, _NUMBER)
            + rb"|(?P<word>[\w$\x80-\xff]+)|(?P<operator>%s|\S)|\Z)" % _OPERATOR
        )

    def _find_hidden(self, source: bytes) -> list[Span]:
        """The directives, and what else would make the parser lose its way."""
        directives = []
        code = bytearray(source)
        comment_end = 0
        for found in self._landmark.finditer(source):
            start, end = found.span()
            code[start:end] = b" " * (end - start)
            if source[start] == ord("/"):
                comment_end = end
            elif source[start] == ord("#") and _starts_line(source, start, comment_end):
                directives.append((start, end))
        branches = list(_partial_branches(source, code, directives))
        for start, end in branches:
            blank(code, start, end)
        macros = [found.span(1) for pattern in _EXPORT_MACROS for found in pattern.finditer(code)]
        return sorted([*directives, *branches, *macros])

    def _lex(self, stream: Stream, start: int, end: int) -> Iterator[Token]:
        source = stream.source
        directive = _directive(source, start)
        count, position = 0, start
        if header := _HEADER.match(source, start, end):
            for part, sort in ((1, SYNTAX), (2, SYNTAX), (3, LITERAL)):
                yield header.start(part), header[part].decode(), sort
            count, position = 3, header.end()
        for found in self._token.finditer(source, position, end):
            group = found.lastgroup
            if group == "comment":
                stream.comments.append(found.span(group))
            elif group:
                offset, text = found.start(group), found[group].decode()
                # `#define F(x)` takes an argument, and `#define F (x)` does not.
                opens_list = count == 3 and (directive, text) == (b"define", "(")
                if opens_list and not source[position:offset].replace(b"\\\n", b""):
                    yield offset, NO_SPACE, LAYOUT
                if group == "literal" and text.startswith(("$", "@$")):
                    yield from _interpolated(offset, found[group])
                elif directive == b"define" and count > 2 and text in _MACRO_SORTS:
                    yield offset, text, _MACRO_SORTS[text]
                else:
                    yield offset, text, SYNTAX if count < 2 and directive else _SORTS[group]
                count, position = count + 1, found.end()
        if source.startswith(b"#", start):
            yield end, STATEMENT_END, LAYOUT


def _interpolated(offset: int, literal: bytes) -> Iterator[Token]:
    """Any word of a C# string with code in it may be a variable."""
    for piece in re.finditer(rb"([\w\x80-\xff]+)|[^\w\x80-\xff]+", literal):
        yield offset + piece.start(), piece[0].decode(), QUOTED if piece[1] else LITERAL


def _starts_line(source: bytes, offset: int, comment_end: int) -> bool:
    while offset and source[offset - 1] in b" \t\f":
        offset -= 1
    return offset in (0, comment_end) or source[offset - 1] == ord("\n")


def _partial_branches(source: bytes, code: bytearray, directives: list[Span]) -> Iterator[Span]:
    """Each `#else` branch that starts or ends something, as the branch before it has done."""
    for (start, end), (following, _) in pairwise(directives):
        if _directive(source, start)[:2] == b"el" and _directive(source, following) in _BRANCH_ENDS:
            branch = code[end:following].strip()
            is_header = branch.endswith((b")", b">")) or branch[-1:].isalnum()
            if (
                is_header
                or branch.startswith((b";", b"="))
                or any(branch.count(a) != branch.count(b) for a, b in (b"{}", b"()"))
            ):
                yield end, following


def _directive(source: bytes, start: int) -> bytes:
    found = _DIRECTIVE.match(source, start)
    return found[1] if found else b""
