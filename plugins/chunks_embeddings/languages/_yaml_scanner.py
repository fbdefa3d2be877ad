"""YAML's tokens, with marks where its block collections begin and end.

A text that is not YAML, such as a Helm template, gives no clue to what in it is a comment or
layout. Each of its lines is kept as it is.
"""

import re

from clonegraph.plugins.chunks_embeddings.languages._lexing import compiled, lex
from clonegraph.plugins.chunks_embeddings.stream import (
    BLOCK_END,
    BLOCK_START,
    LAYOUT,
    LITERAL,
    MEMBER,
    SPACE,
    STATEMENT_END,
    SYNTAX,
    Token,
)

_FIRST = rb"""(?:[^-\s?:,\[\]{}\#&*!|>'"%@`]|[-?:](?=SAFE))"""
_REST = rb"(?:[^\s:STOP]++|:(?=SAFE)|[ \t]++(?=[^\s\#:STOP]|:SAFE))*+"
_QUOTED = rb"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^']++|'')*+')"""
_PROPERTY = rb"(?:!<[^\s>]*+>|[&!][^\s,\[\]{}]*+)"
_ALIAS = rb"\*[^\s,\[\]{}]++"


def _pattern(template: bytes, stop: bytes = b"") -> re.Pattern[bytes]:
    """`stop` holds the characters that end a plain scalar, as commas do inside brackets."""
    return compiled(template.replace(b"SAFE", rb"[^\sSTOP]").replace(b"STOP", stop))


_FLOW_STOP = rb",\[\]{}"
_GAP = compiled(rb"(?:[ \t\n]++|(?<![^ \t\n])\#[^\n]*+)*+")
_BLOCK_TOKEN = _pattern(
    rb"(?P<marker> (?<![^\n])(?:(?:---|\.\.\.)(?!\S)|%" + _REST + rb") )"
    rb"| (?P<entry> [-?:](?!\S) )"
    rb"| (?P<key> (?:" + _PROPERTY + rb"[ \t]++){0,2}+"
    rb"  (?P<name>" + b"|".join([_QUOTED, _ALIAS, _FIRST + _REST]) + rb") [ \t]*+:(?!\S) )"
    rb"| (?P<property>" + _PROPERTY + rb"(?!\S)) | (?P<alias>" + _ALIAS + rb")"
    rb"| (?P<quoted>" + _QUOTED + rb") | (?P<plain>" + _FIRST + _REST + rb")"
    rb"| (?P<block> [|>](?:[-+][1-9]?|[1-9][-+]?)? (?=[ \t]*+(?:\n|\Z)|[ \t]++\#) )"
    rb"| (?P<flow> \[ | \{(?!\{) )"
)
_FLOW_TOKEN = _pattern(
    rb"""(?P<sign> [\[\]{},] | [?:](?!SAFE) )"""
    rb"| (?P<property>" + _PROPERTY + b"|" + _ALIAS + rb")"
    rb"| (?P<quoted>" + _QUOTED + rb") | (?P<plain>" + _FIRST + _REST + rb")",
    _FLOW_STOP,
)
_NEXT_LINE = (
    rb"[ \t]*+\n(?:[ \t]*+\n)*+ (?!(?:---|\.\.\.)(?!\S)) (?P<margin>[ ]*+) [ \t]*+"
    rb"(?P<text>(?=[^\s\#:STOP]|:SAFE)" + _REST + rb")"
)
_CONTINUATION, _FLOW_CONTINUATION = _pattern(_NEXT_LINE), _pattern(_NEXT_LINE, _FLOW_STOP)
_LINE = compiled(rb"(?!(?:---|\.\.\.)(?!\S)) (?P<margin>[ ]*+) (?P<text>[^\n]*+) \n?")


class _NotYamlError(Exception):
    pass


def scan(source: bytes) -> list[Token]:
    try:
        return _Scanner(source).scan()
    except _NotYamlError:
        return list(lex(rb"(?P<LITERAL>\n*+[^\n]++)", source.rstrip()))


class _Scanner:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._tokens: list[Token] = []
        self._blocks = [(-1, False)]  # each open collection's column, and whether it is a sequence
        self._has_value = False  # the current entry is complete

    def scan(self) -> list[Token]:
        source = self._source
        position, line_start, may_open = 0, 0, True
        while (start := _skip(source, position)) < len(source):
            match = _BLOCK_TOKEN.match(source, start)
            if match is None:
                raise _NotYamlError
            kind = match.lastgroup
            newline = source.rfind(b"\n", max(position - 1, 0), start)
            if newline >= 0:
                line_start, may_open = newline + 1, True
            if kind in ("key", "entry"):
                if not may_open or b"\t" in source[line_start:start]:
                    raise _NotYamlError
                self._entry(match, start - line_start)
                position, may_open = match.end(), kind == "entry"
            elif kind == "marker":
                self._close(start, -1, False)
                self._mark(start, STATEMENT_END)  # an indented `---` is a scalar
                self._add(match, SYNTAX)
                position, may_open, self._has_value = match.end(), False, False
            else:
                if self._has_value or (newline >= 0 and start - line_start <= self._blocks[-1][0]):
                    raise _NotYamlError
                position, may_open = self._value(match), False
                self._has_value = kind != "property"
        self._close(len(source), -1, False)
        return self._tokens

    def _add(self, match: re.Match[bytes], role: int, group: str | int = 0) -> None:
        self._tokens.append((match.start(group), match[group].decode(), role))

    def _mark(self, position: int, layout: str) -> None:
        self._tokens.append((position, layout, LAYOUT))

    def _close(self, position: int, column: int, is_item: bool) -> None:
        # A sequence may stand in the column of its key, and then the next key ends it.
        while self._blocks[-1] > (column, is_item):
            self._blocks.pop()
            self._mark(position, BLOCK_END)
            self._has_value = True

    def _entry(self, match: re.Match[bytes], column: int) -> None:
        start, is_item = match.start(), match[0] == b"-"
        self._close(start, column, is_item)
        if self._blocks[-1] == (column, is_item):
            self._mark(start, STATEMENT_END)
        elif self._has_value:
            raise _NotYamlError
        else:
            self._blocks.append((column, is_item))
            self._mark(start, BLOCK_START)
        self._has_value = False
        if match.lastgroup == "entry":
            self._add(match, SYNTAX)
            return
        if start < match.start("name"):
            self._tokens += lex(rb"(?P<TYPE>\S+)", self._source, start, match.start("name"))
        self._add(match, MEMBER, "name")
        self._tokens.append((match.end() - 1, ":", SYNTAX))

    def _value(self, match: re.Match[bytes]) -> int:
        """Read what starts with this match, and return where it ends."""
        if match.lastgroup == "flow":
            return self._flow(match.start())
        if match.lastgroup == "block":
            return self._block_scalar(match)
        return self._scalar(match, _CONTINUATION, self._blocks[-1][0])

    def _scalar(self, match: re.Match[bytes], continuation: re.Pattern[bytes], column: int) -> int:
        """A scalar's line breaks count, but not the indentation after them."""
        end = match.end()
        if match.lastgroup == "quoted" and b"\n" in match[0]:
            for line in compiled(rb"\n[ \t]*+|[^\n]++").finditer(self._source, *match.span()):
                if line[0].startswith(b"\n"):
                    self._mark(line.start(), SPACE)
                else:
                    self._add(line, LITERAL)
            return end
        self._add(match, LITERAL)
        while match.lastgroup == "plain" and (more := continuation.match(self._source, end)):
            if len(more["margin"]) <= column:
                break
            for _ in range(more[0].count(b"\n")):
                self._mark(more.start("text"), SPACE)
            self._add(more, LITERAL, "text")
            end = more.end()
        return end

    def _flow(self, position: int) -> int:
        source = self._source
        depth, after_json_key = 0, False
        while True:
            position = _skip(source, position)
            if after_json_key and source.startswith(b":", position):  # `{"a":b}` needs no space
                self._tokens.append((position, ":", SYNTAX))
                position = _skip(source, position + 1)
            match = _FLOW_TOKEN.match(source, position)
            if match is None:
                raise _NotYamlError
            if match.lastgroup == "sign":
                self._add(match, SYNTAX)
                position = match.end()
                depth += (match[0] in b"[{") - (match[0] in b"]}")
                if depth == 0:
                    return position
            else:
                position = self._scalar(match, _FLOW_CONTINUATION, -1)
            after_json_key = match.lastgroup == "quoted" or match[0] in (b"]", b"}")

    def _block_scalar(self, header: re.Match[bytes]) -> int:
        """Its lines count exactly, less their common margin. So do last blank ones, after `+`."""
        source, column = self._source, self._blocks[-1][0]
        self._add(header, SYNTAX)
        self._mark(header.end(), BLOCK_START)
        stated = header[0].strip(b"|>+-")
        margin = max(column, 0) + int(stated) if stated else None
        position = source.find(b"\n", header.end()) + 1 or len(source)
        breaks = 0
        while position < len(source) and (line := _LINE.match(source, position)):
            width = len(line["margin"])
            if line["text"] and (width <= column if margin is None else width < margin):
                break
            if line["text"] and margin is None:
                margin = width
            if margin is not None and (text := source[position + margin : line.end("text")]):
                self._tokens += [(position + margin, STATEMENT_END, LAYOUT)] * breaks
                self._tokens.append((position + margin, text.decode(), LITERAL))
                breaks = 0
            breaks += 1
            position = line.end()
        if b"+" in header[0]:
            self._tokens += [(position, STATEMENT_END, LAYOUT)] * breaks
        self._mark(position, BLOCK_END)
        return position


def _skip(source: bytes, position: int) -> int:
    gap = _GAP.match(source, position)
    return gap.end() if gap else position
