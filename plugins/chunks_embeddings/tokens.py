"""The token pass. Every byte that is neither comment nor layout ends up in exactly one token."""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import Any

from tree_sitter import Node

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
)
from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    BLOCK_END,
    BLOCK_START,
    CALL,
    LAYOUT,
    LITERAL,
    MEMBER,
    OPERATOR,
    STATEMENT_END,
    SYNTAX,
    TYPE,
    VARIABLE,
    Piece,
    Stream,
    Token,
    layout_piece,
    literal_piece,
)

_END, _OPEN, _CLOSE = map(layout_piece, (STATEMENT_END, BLOCK_START, BLOCK_END))
_WHITESPACE = b" \t\n\v\f"
_UNCLAIMED = re.compile(rb"\S+")
_UNCLAIMED_WITH_CONTINUATION = re.compile(rb"(?:(?!\\\n)\S)+")
_PUNCTUATION = frozenset("(){}[],;:")


def read_tokens(grammar: Grammar, root: Node, source: bytes, shown: bytes) -> Stream:
    stream = _walk(grammar, root, source)
    if not source.isascii():
        encoded = "\r".join(stream.texts).encode("latin-1")
        stream.texts = encoded.decode(errors="replace").split("\r") if stream.texts else []
    if "" in stream.texts:  # what the parser made up to recover from an error
        stream.splice((i, i + 1, ()) for i, text in enumerate(stream.texts) if not text)
    _claim_gaps(stream, shown, grammar.language.line_continuation)
    if root.has_error and grammar.language.statement_lists:
        _keep_line_ends_in_errors(stream, root)
    if grammar.language.refine:
        grammar.language.refine(stream)
    _sort_identifiers(stream, grammar)
    return stream


def _walk(grammar: Grammar, root: Node, source: bytes) -> Stream:
    """The product's hottest loop, so it is one function. It reads from the last token to the first,
    which lets a plain stack do without recursion or iterators."""
    characters = source.decode("latin-1")  # one for each byte, so that offsets index it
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
                stack += _statements(node)
            elif action == BLOCK:
                stack += (_OPEN, *_statements(node), _CLOSE)
            elif action == SPLIT:
                stack += grammar.splitters[node.kind_id](node, source)
            if node.kind_id in noted:
                nodes.append(node)
    nodes.sort(key=lambda node: node.start_byte)
    return Stream(source, starts[::-1], texts[::-1], bytearray(sorts[::-1]), comments[::-1], nodes)


def _sort_of_leaf(text: str) -> int:
    return SYNTAX if text[-1:].isalnum() or text in _PUNCTUATION else OPERATOR


def _statements(node: Node) -> list[Node | Piece]:
    """A node's children, with a mark between any two statements that nothing else divides."""
    parts: list[Node | Piece] = []
    after_statement = False
    for child in node.children:
        if child.is_extra:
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
        return len(text.translate(None, _WHITESPACE)) - continuations

    claimed = [" ".join(stream.texts).encode(), *(source[a:b] for a, b in stream.comments)]
    if weight(b" ".join(claimed)) == weight(source):
        return
    pattern = _UNCLAIMED_WITH_CONTINUATION if line_continuation else _UNCLAIMED
    spans = [(start, stream.end(index)) for index, start in enumerate(stream.starts)]
    edits = []
    position = 0
    for start, end in sorted([*spans, *stream.comments, (len(source), len(source))]):
        if position < start:
            for gap in pattern.finditer(source, position, start):
                text = gap[0].decode(errors="replace")
                index = bisect_left(stream.starts, gap.start())
                edits.append((index, index, [(gap.start(), text, _sort_of_leaf(text))]))
        position = max(position, end)
    stream.splice(edits)


def error_ranges(root: Node) -> list[tuple[int, int]]:
    """The outermost ERROR and MISSING nodes' bytes, in order."""
    ranges = []
    stack = [root] if root.has_error else []
    while stack:
        node = stack.pop()
        faulty = [] if node.is_error else [child for child in node.children if child.has_error]
        if faulty:
            stack += faulty[::-1]
        else:
            ranges.append(node.byte_range)
    return ranges


def _keep_line_ends_in_errors(stream: Stream, root: Node) -> None:
    """Where there is no tree to say which line ends matter, they all do."""
    edits: list[tuple[int, int, list[Token]]] = []
    for start, end in error_ranges(root):
        first, stop = stream.span(start, end)
        for index in range(max(first, 1), min(stop + 1, len(stream.starts))):
            offset = stream.starts[index]
            is_new = not edits or edits[-1][0] < index
            is_bare = LAYOUT not in stream.sorts[index - 1 : index + 1]
            if is_new and is_bare and b"\n" in stream.source[stream.end(index - 1) : offset]:
                edits.append((index, index, [(offset, STATEMENT_END, LAYOUT)]))
    stream.splice(edits)


def _sort_identifiers(stream: Stream, grammar: Grammar) -> None:
    """Tell members, labels and types from variables, where the grammar has one kind for them."""
    starts = stream.starts
    sorts = stream.sorts.replace(bytes([ACCESSOR, VARIABLE]), bytes([ACCESSOR, MEMBER]))
    stream.sorts = sorts
    types, slots, labels = grammar.types, grammar.sorted_slots, grammar.labels
    relevant = {*types, *slots.by_kind, *labels.by_kind}
    type_end = 0
    for node in [node for node in stream.nodes if node.kind_id in relevant]:
        for child, sort in [(node, TYPE)] if node.kind_id in types else slots.of(node):
            start, end = child.byte_range
            first, stop = stream.span(start, end)
            if sort != TYPE:
                if stop - first == 1 and (sort == CALL or sorts[first] != LITERAL):
                    sorts[first] = sort
            elif not (node is child and end <= type_end):
                sorts[first:stop] = sorts[first:stop].replace(bytes([VARIABLE]), bytes([TYPE]))
                type_end = end if node is child else type_end
        for child, _ in labels.of(node):
            first, stop = stream.span(*child.byte_range)
            if stream.texts[stop : stop + 1] in ([":"], ["="]):
                sorts[first] = MEMBER
                is_list = stream.source.startswith(b"(", node.start_byte)
                if grammar.language.scoping and (arguments := node if is_list else node.parent):
                    stream.labels.append((first, bisect_left(starts, arguments.start_byte) - 1))
