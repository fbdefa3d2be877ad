"""The token pass. Every byte that is neither comment nor layout ends up in exactly one token."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import numpy as np
from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.error_layout import keep_layout_in_errors
from clonegraph.plugins.chunks_embeddings.grammar import (
    BLOCK,
    COMMENT,
    DESCEND,
    LEAF_LIMIT,
    MARK,
    NOTE,
    SPLIT,
    STATEMENTS,
    TEMPLATE,
    Grammar,
    Tree,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    BLOCK_END,
    BLOCK_START,
    CALL,
    IS_WRITTEN,
    KIND_ID,
    LAYOUT,
    LITERAL,
    MEMBER,
    OPERATOR,
    START_BYTE,
    STATEMENT_END,
    SYNTAX,
    TYPE,
    VARIABLE,
    WHITESPACE,
    Piece,
    Stream,
    layout_piece,
    literal_piece,
)

_END, _OPEN, _CLOSE = map(layout_piece, (STATEMENT_END, BLOCK_START, BLOCK_END))
_UNCLAIMED = re.compile(
    rb"\\\n|[\w\x80-\xff]+|[(){}\[\],;]|(?:(?!\\\n)[^\s\w\x80-\xff(){}\[\],;])+"
)
_PUNCTUATION = frozenset("(){}[],;:")


def read_tokens(grammar: Grammar, tree: Tree, source: bytes) -> Stream:
    lexer = None if tree.has_errors else grammar.lexer
    stream = lexer.read(tree.root, source) if lexer else None
    is_walked = stream is None
    stream = stream or _walk_parts(grammar, tree, source)
    if not source.isascii() and stream.texts:
        encoded = "\r".join(stream.texts).encode("latin-1")
        stream.texts = encoded.decode(errors="replace").split("\r")
    if is_walked and not all(stream.texts):  # what the parser made up to recover from an error
        stream.splice((i, i + 1, ()) for i, text in enumerate(stream.texts) if not text)
    if is_walked:
        _claim_gaps(stream, tree.shown, grammar.language.line_continuation)
    if grammar.language.refine:
        grammar.language.refine(stream)
    if tree.has_errors:
        keep_layout_in_errors(stream, [tree.root, *(root for _, _, root in tree.parts)], grammar)
    stream.kinds = list(map(KIND_ID, stream.nodes))
    _sort_identifiers(stream, grammar)
    return stream


def _walk_parts(grammar: Grammar, tree: Tree, source: bytes) -> Stream:
    """The tokens of the main tree, with those of each broken part in place of its stand-in."""
    characters = source.decode("latin-1")
    stream = walk(grammar, tree.root, source, characters)
    edits = []
    for start, end, root in tree.parts:
        part = walk(grammar, root, source, characters)
        starts = [min(at, end) for at in part.starts]  # its last layout is at the text's end
        tokens = [it for it in zip(starts, part.texts, part.sorts, strict=True) if it[0] >= start]
        first, stop = stream.span(start, end)
        if first == stop and grammar.language.statement_lists:
            tokens.insert(0, (start, STATEMENT_END, LAYOUT))
        edits.append((first, stop, tokens))
        stream.comments += part.comments
        stream.nodes += part.nodes
    if edits:
        stream.splice(edits)
        stream.comments.sort()
        stream.nodes.sort(key=START_BYTE)
    return stream


def walk(grammar: Grammar, root: Node, source: bytes, characters: str) -> Stream:
    """The product's hottest loop, so it is one function. It reads from the last token to the first,
    which lets a plain stack do without recursion or iterators.

    `characters` is the source read as Latin-1, so that offsets index it, and so are the texts.
    """
    actions, noted = grammar.actions, grammar.noted
    starts: list[int] = []
    texts: list[str] = []
    sorts: list[int] = []
    comments = []
    nodes = []
    start = len(source)
    stack: list[Any] = [root] if root.child_count else []
    while stack:
        node = stack.pop()
        action = actions[node.kind_id]
        if action < LEAF_LIMIT:
            start, end = node.byte_range
            starts.append(start)
            texts.append(characters[start:end])
            sorts.append(action)
        elif action <= NOTE:
            if children := node.children:
                stack += children
                if action != DESCEND:
                    nodes.append(node)
            else:
                start, end = node.byte_range
                text = characters[start:end]
                starts.append(start)
                texts.append(text)
                sorts.append(TYPE if node.kind_id in grammar.types else _sort_of_leaf(text))
        elif action == MARK:
            starts.append(start)
            texts.append(node.layout)
            sorts.append(LAYOUT)
        elif action == COMMENT:
            comments.append(node.byte_range)
        else:
            if action == TEMPLATE:
                stack += _template_parts(node, grammar)
            elif action == STATEMENTS:
                stack += _statements(node, grammar)
            elif action == BLOCK:
                stack += (_OPEN, *_statements(node, grammar), _CLOSE)
            elif action == SPLIT:
                stack += grammar.splitters[node.kind_id](node, source)
            if node.kind_id in noted:
                nodes.append(node)
    nodes.sort(key=START_BYTE)
    for backwards in (starts, texts, sorts, comments):
        backwards.reverse()
    return Stream(source, array("I", starts), texts, bytearray(sorts), comments, nodes)


def _sort_of_leaf(text: str) -> int:
    return SYNTAX if text[-1:].isalnum() or text in _PUNCTUATION else OPERATOR


def _statements(node: Node, grammar: Grammar) -> list[Node | Piece]:
    """A node's children, with a mark between any two statements that nothing else divides."""
    parts: list[Node | Piece] = []
    after_statement = False
    for child in node.children:
        if child.is_extra or child.kind_id in grammar.comments:
            pass
        elif child.is_named:
            if after_statement:
                parts.append(_END)
            after_statement = True
        elif child.type != "\n":
            after_statement = False
        parts.append(child)
    return parts


def _template_parts(node: Node, grammar: Grammar) -> list[Node | Piece]:
    """A literal's interpolations, and all the text around them, whatever the grammar made of it."""
    parts: list[Node | Piece] = []
    position, end = node.byte_range
    stack = node.children[::-1]
    while stack:
        child = stack.pop()
        if child.kind_id in grammar.interpolations:
            if position < child.start_byte:
                parts.append(literal_piece(position, child.start_byte))
            parts.append(child)
            position = child.end_byte
        elif child.child_count:
            stack += child.children[::-1]
    if position < end:
        parts.append(literal_piece(position, end))
    return parts


def _claim_gaps(stream: Stream, source: bytes, line_continuation: bool) -> None:
    """Make tokens of the text that the grammar left in no leaf."""

    def weight(text: bytes) -> int:
        continuations = text.count(b"\\\n") if line_continuation else 0
        return len(text.translate(None, WHITESPACE)) - continuations

    claimed = [" ".join(stream.texts).encode(), *(source[a:b] for a, b in stream.comments)]
    if weight(b" ".join(claimed)) == weight(source):
        return
    edits = []
    for start, end in _written_gaps(stream, source):
        for gap in _UNCLAIMED.finditer(source, start, end):
            if line_continuation and gap[0] == b"\\\n":
                continue
            text = gap[0].decode(errors="replace").rstrip("\n")
            index = bisect_left(stream.starts, gap.start())
            edits.append((index, index, [(gap.start(), text, _sort_of_leaf(text))]))
    stream.splice(edits)


def _written_gaps(stream: Stream, source: bytes) -> Iterator[tuple[int, int]]:
    """The ranges between tokens and comments that are not all whitespace."""
    widths = np.fromiter(map(len, map(str.encode, stream.texts)), np.int64, len(stream.texts))
    widths[np.frombuffer(stream.sorts, np.uint8) == LAYOUT] = 0
    others = np.array([(0, 0), *stream.comments, (len(source), len(source))])
    starts = np.concatenate((stream.starts, others[:, 0]))
    ends = np.concatenate((stream.starts + widths, others[:, 1]))
    order = starts.argsort(kind="stable")
    firsts, lasts = np.maximum.accumulate(ends[order])[:-1], starts[order][1:]
    written = np.frombuffer(b"\0" + source.translate(IS_WRITTEN), np.uint8).cumsum()
    is_written = written.take(firsts, mode="clip") < written.take(lasts, mode="clip")
    return zip(firsts[is_written].tolist(), lasts[is_written].tolist(), strict=True)


def _sort_identifiers(stream: Stream, grammar: Grammar) -> None:
    """Tell members, labels and types from variables, where the grammar has one kind for them."""
    starts = stream.starts
    sorts = stream.sorts.replace(bytes([ACCESSOR, VARIABLE]), bytes([ACCESSOR, MEMBER]))
    stream.sorts = sorts
    types, slots, labels = grammar.types, grammar.sorted_slots, grammar.labels
    relevant = {*types, *slots.by_kind, *labels.by_kind}
    type_end = 0
    for node in stream.nodes_of(relevant):
        for child, sort in [(node, TYPE)] if node.kind_id in types else slots.of(node):
            start, end = child.byte_range
            first, stop = stream.span(start, end)
            if sort != TYPE:
                if stop - first == 1 and sorts[first] != (OPERATOR if sort == CALL else LITERAL):
                    sorts[first] = sort
            elif not (node is child and end <= type_end):
                whole = node is child and stop - first == 1  # a keyword such as `int`
                sorts[first:stop] = (
                    [TYPE]
                    if whole and sorts[first] == SYNTAX
                    else sorts[first:stop].replace(bytes([VARIABLE]), bytes([TYPE]))
                )
                type_end = end if node is child else type_end
        for child, _ in labels.of(node):
            first, stop = stream.span(*child.byte_range)
            if stream.texts[stop : stop + 1] in ([":"], ["="]):
                sorts[first] = MEMBER
                is_list = stream.source.startswith(b"(", node.start_byte)
                if grammar.language.scoping and (arguments := node if is_list else node.parent):
                    stream.labels.append((first, bisect_left(starts, arguments.start_byte) - 1))
