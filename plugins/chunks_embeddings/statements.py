"""The statements of a parsed text, of which blocks are made. See `Tokens.statements`."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter

from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.grammar import ERROR, Grammar, Tree
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, Stream

_TERMINATORS = frozenset((";", ",", "&"))
# What one of these follows is a label or a list of parameters: `case 1:`, `{ a -> b }`.
_HEADER_ENDS = frozenset((":", "->", "=>"))
_FOLLOWERS = _TERMINATORS | _HEADER_ENDS

_Statement = tuple[int, int, int]  # first token, end token, run
_Entry = tuple[int, int] | int  # a statement's bytes, or where something divides a run


def find_statements(
    grammar: Grammar, stream: Stream, tree: Tree, first: int, stop: int
) -> Sequence[int]:
    """Those among the tokens from `first` to `stop`, with their indexes counted from `first`."""
    finder = _Finder(grammar, stream, tree)
    roots = [(0, len(stream.source), tree.root), *tree.parts]
    for start, end, root in roots:
        children = [root] if root.is_error else root.named_children
        finder.add_run(root, children, start + (root is not tree.root), end)  # not the part itself
    done = {root.id for _, _, root in roots}
    bodies, slots, by_line = grammar.bodies, grammar.body_slots, grammar.token_trees
    relevant = {*bodies, *slots.by_kind, *by_line, ERROR}
    for node in stream.nodes_of(relevant):
        if node.id in done:
            continue
        kind = node.kind_id
        if kind in bodies:
            finder.add_run(node, node.named_children, *node.byte_range)
        elif kind in slots.by_kind:
            if children := [child for child, _ in slots.of(node)]:
                finder.add_run(node, children, children[0].start_byte, node.end_byte)
        else:
            finder.add_lines(node)
    found = finder.found
    if tree.parts:
        found.sort(key=itemgetter(1), reverse=True)
    found.sort(key=itemgetter(0))  # stable, so the outer stays first
    if first or stop < len(stream.starts):
        found = [(a - first, b - first, run) for a, b, run in found if first <= a and b <= stop]
    return array("I", chain.from_iterable(found))


class _Finder:
    def __init__(self, grammar: Grammar, stream: Stream, tree: Tree) -> None:
        self.found: list[_Statement] = []
        self._grammar = grammar
        self._stream = stream
        self._run = 0
        # Statements that are in no node of the main tree: preprocessor lines and broken parts.
        self._loose = sorted([*stream.directives, *((start, end) for start, end, _ in tree.parts)])
        self._split: set[int] = set()  # the errors whose lines are in a run already
        imports = grammar.language.imports
        self._is_import = re.compile(imports.encode(), re.DOTALL).fullmatch if imports else None
        self._unusual = {*grammar.comments, *grammar.attributes, *grammar.not_statements, ERROR}

    def add_run(self, body: Node, children: list[Node], start: int, end: int) -> None:
        """Add the statements of a body, which has these bytes."""
        if self._loose or body.has_error:
            self._add(self._with_loose(self._ranges(children), start, end))
            return
        unusual = self._unusual
        plain = [it.byte_range for it in children if it.kind_id not in unusual and not it.is_extra]
        self._add(plain if len(plain) == len(children) else self._ranges(children))

    def add_lines(self, node: Node) -> None:
        """Add the lines of a node that has no structure of its own."""
        if node.id not in self._split and self._stream.source.find(b"\n", *node.byte_range) >= 0:
            self._add(self._lines(node.children if node.is_error else node.children[1:-1]))

    def _add(self, ranges: Sequence[_Entry]) -> None:
        """Add ranges of bytes as a run, which an import divides too."""
        stream, found, is_import = self._stream, self.found, self._is_import
        starts, sorts, texts, source = stream.starts, stream.sorts, stream.texts, stream.source
        run, count, stop = self._run + 1, len(starts), 0
        for span in ranges:
            if isinstance(span, int) or (is_import and is_import(source, span[0], span[1])):
                run += 1
                continue
            first = stop  # nearly always, so that one search is enough
            if first < count and starts[first] < span[0]:
                first = bisect_left(starts, span[0], first)
            stop = bisect_left(starts, span[1], first)
            while first < stop and sorts[first] == LAYOUT:
                first += 1
            if first == stop:
                continue
            while sorts[stop - 1] == LAYOUT:
                stop -= 1
            if stop < count and texts[stop] in _FOLLOWERS:
                if texts[stop] in _HEADER_ENDS:
                    continue
                stop += 1
            found.append((first, stop, run))
        self._run = run

    def _ranges(self, children: list[Node]) -> list[_Entry]:
        grammar = self._grammar
        ranges: list[_Entry] = []
        attributes_start = None
        for child in children:
            kind = child.kind_id
            start, end = child.byte_range
            if kind in grammar.comments:
                continue
            if kind == ERROR:
                self._split.add(child.id)
                ranges += self._lines(child.children or [child])
            elif kind in grammar.not_statements:
                ranges.append(start)
            elif child.is_extra and ranges and isinstance(last := ranges[-1], tuple):
                ranges[-1] = (last[0], end)  # the body of a heredoc
            elif kind in grammar.attributes and child is not children[-1]:
                attributes_start = start if attributes_start is None else attributes_start
                continue
            else:
                ranges.append((start if attributes_start is None else attributes_start, end))
            attributes_start = None
        return ranges

    def _lines(self, parts: list[Node]) -> list[_Entry]:
        """A range for each line. A part that did parse stays whole, however many lines it has."""
        lines: list[_Entry] = []
        source, grammar = self._stream.source, self._grammar
        for part in parts:
            start, end = part.byte_range
            if part.kind_id in grammar.comments:
                continue
            if part.kind_id in grammar.not_statements:
                lines.append(start)
            elif (
                lines
                and isinstance(line := lines[-1], tuple)
                and source.find(b"\n", line[1] - 1, start) < 0
            ):
                lines[-1] = (line[0], end)
            else:
                lines.append((start, end))
        return lines

    def _with_loose(self, ranges: list[_Entry], position: int, end: int) -> list[_Entry]:
        if not self._loose_between(position, end):
            return ranges
        merged: list[_Entry] = []
        for span in ranges:
            start, stop = (span, span) if isinstance(span, int) else span
            merged += (*self._loose_between(position, start), span)
            position = stop
        return [*merged, *self._loose_between(position, end)]

    def _loose_between(self, start: int, end: int) -> list[tuple[int, int]]:
        loose = self._loose
        return loose[bisect_left(loose, (start,)) : bisect_left(loose, (end,))]
