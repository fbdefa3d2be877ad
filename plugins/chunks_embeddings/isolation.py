"""Keeping a syntax error from spreading, by parsing the lines that hold it apart from the rest.

    def draft(x):
        return load(x, [1, 2      <- parsed alone, so the bracket stays open no further

    def total(rows): ...

Indentation divides a text into parts. A part that does not parse, between the first and last lines
of the parts around it, is divided in turn, until the smallest broken ones are left.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.grammar import Grammar, Tree, error_ranges
from clonegraph.plugins.chunks_embeddings.stream import blank

# With more broken parts than this, the text is hardly in the language at all.
_MOST_PARTS = 100
_MAX_DEPTH = 6  # each level parses its text again

# Not blank, and neither a comment nor a label, whose indentation means nothing.
_CODE_LINE = re.compile(
    rb"(?m)^[ \t]*+(?!//|/\*|\*|#(?!\[)|(?:public|private|protected)(?: slots)?:[ \t]*$)(?=\S)"
)
_CONTINUATION = re.compile(
    rb"[])}{]|(?:end|else|elif|elsif|except|finally|catch|rescue|ensure|fi|done|esac|where)\b"
)
_ATTRIBUTE = re.compile(rb"@|#?\[|template\b")
_INDENTED = re.compile(rb"([ \t]*)(\}|end\b)?")
_CLOSERS = ("}", ")", "]", "end")


class _Line(NamedTuple):
    start: int
    code: int  # where its indentation ends

    @property
    def indentation(self) -> int:
        return self.code - self.start


def isolate_errors(grammar: Grammar, tree: Tree) -> Tree | None:
    """The text parsed without its broken parts, and each of those alone, if an error has spread."""
    text = tree.text
    if not _may_have_spread(tree):
        return None
    tag = grammar.language.opening_tag.encode()
    opening = (at := max(text.find(tag), 0), at + len(tag) + bool(tag))
    lines = [_Line(*found.span()) for found in _CODE_LINE.finditer(text, opening[1])]
    search = _Search(grammar, tree)
    spans = list(
        islice(search.broken(lines, len(text), text[slice(*opening)], b"", 0), _MOST_PARTS + 1)
    )
    if not 0 < len(spans) <= _MOST_PARTS:
        return None
    rest = bytearray(text)
    parts = []
    for start, end in spans:
        blank(rest, start, end)
        if grammar.language.indented_blocks:  # a stand-in, so that its block reaches its end
            rest[start:end] = b"(".ljust(end - start - 1) + b")" if end - start > 1 else b"0"
        ranges = [opening, (start, end)] if tag else [(start, end)]
        parts.append((start, end, _parse_only(grammar, text, ranges)))
    return Tree(grammar.root_of(bytes(rest)), tree.shown, bytes(rest), tuple(parts))


def ends_too_late(text: bytes, start: int, end: int) -> bool:
    """Whether code that lacks its closing line has taken a less indented one."""
    first, last = (_INDENTED.match(text, text.rfind(b"\n", 0, at) + 1) for at in (start, end - 1))
    if not (first and last and last[2] and last.end() == end):
        return False
    return len(last[1]) < len(first[1])


def _may_have_spread(tree: Tree) -> bool:
    if any(tree.text.count(pair[:1]) != tree.text.count(pair[1:]) for pair in (b"{}", b"()")):
        return True
    for start, end in error_ranges(tree.root):
        if tree.text.find(b"\n", start, end) >= 0:
            return True
    stack = [tree.root]
    while stack:
        node = stack.pop()
        if node.is_missing and node.type in _CLOSERS:
            return True
        stack += [child for child in node.children if child.has_error]
    return False


def _parse_only(grammar: Grammar, text: bytes, spans: Sequence[tuple[int, int]]) -> Node:
    def point(offset: int) -> tuple[int, int]:
        return text.count(b"\n", 0, offset), offset - text.rfind(b"\n", 0, offset) - 1

    ranges = [tree_sitter.Range(point(start), point(end), start, end) for start, end in spans]
    return grammar.root_of(text, ranges)


class _Search:
    def __init__(self, grammar: Grammar, tree: Tree) -> None:
        self._grammar = grammar
        self._root = tree.root
        self._text = tree.text

    def broken(
        self, lines: Sequence[_Line], end: int, before: bytes, after: bytes, depth: int
    ) -> Iterator[tuple[int, int]]:
        """The smallest broken parts among lines that stand between two texts."""
        text = self._text
        parts = self._parts(lines)
        for part, following in zip(parts, [*parts[1:], None], strict=False):
            start, stop = part[0].start, following[0].start if following else end
            if self._parses(before + text[start:stop] + after):
                continue
            body, footer = self._body(part, stop) if depth < _MAX_DEPTH else ([], stop)
            if body:
                head, tail = before + text[start : body[0].start], text[footer:stop] + after
                if self._parses(head + tail) and (
                    inner := list(self.broken(body, footer, head, tail, depth + 1))
                ):
                    yield from inner
                    continue
            yield part[0].code, start + len(text[start:stop].rstrip())

    def _parses(self, text: bytes) -> bool:
        return not self._grammar.root_of(text + b"\n").has_error

    def _parts(self, lines: Sequence[_Line]) -> list[list[_Line]]:
        parts: list[list[_Line]] = []
        margin, is_open = 0, False
        for line in lines:
            if parts and (line.indentation > margin or self._intact_node_around(line)):
                parts[-1].append(line)
                continue
            goes_on = _CONTINUATION.match(self._text, line.code)
            if parts and (is_open or goes_on):
                parts[-1].append(line)
            else:
                parts.append([line])
                margin = line.indentation
            if not goes_on:
                is_open = _ATTRIBUTE.match(self._text, line.code) is not None
        return parts

    def _intact_node_around(self, line: _Line) -> Node | None:
        """One that began before the line, such as a string, so that the line starts no part."""
        node = self._root.descendant_for_byte_range(line.start - 1, line.code + 1)
        if node is None or node.has_error or ends_too_late(self._text, *node.byte_range):
            return None
        parent = node.parent
        if parent is None or node.kind_id in self._grammar.comments:
            return node
        if parent.has_error and not node.child_count:  # the text of a string that has no end
            return None
        return None if ends_too_late(self._text, *parent.byte_range) else node

    def _body(self, part: list[_Line], end: int) -> tuple[list[_Line], int]:
        """A part's last indented lines, and where the lines that close it start."""
        margin = part[0].indentation
        stop = len(part)
        while stop and part[stop - 1].indentation <= margin:
            stop -= 1
        first = stop
        while first and (
            part[first - 1].indentation > margin
            or (first > 1 and self._is_within_text(part[first - 1]))
        ):
            first -= 1
        if stop < len(part):
            return part[first:stop], part[stop].start
        return (part[first:] if self._grammar.language.indented_blocks else []), end

    def _is_within_text(self, line: _Line) -> bool:
        node = self._intact_node_around(line)
        return node is not None and not node.child_count
