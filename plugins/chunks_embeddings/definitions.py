"""Finding the functions, methods and classes of a parsed text."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from tree_sitter import Node

from clonegraph.errors import AnalysisError
from clonegraph.plugins.chunks_embeddings.cut import Cut
from clonegraph.plugins.chunks_embeddings.grammar import Grammar, Tree
from clonegraph.plugins.chunks_embeddings.language import Definition, Found
from clonegraph.plugins.chunks_embeddings.minor import with_minor_definitions
from clonegraph.plugins.chunks_embeddings.stream import Stream

# Each level hashes its text again, so depth multiplies the work.
MAX_DEFINITION_DEPTH = 100

# A parser that has lost its way takes `if (a) {}` for a method.
STATEMENT_WORDS = ("if", "while", "switch", "with", "for", "function")

# In quotes the marker is only being talked about.
_IGNORE = re.compile(rb"(?<![`'\"])clonegraph:[ \t]*ignore(-file)?(?![\w-])")


def find_definitions(grammar: Grammar, stream: Stream, tree: Tree) -> list[Cut]:
    """The definitions, by first byte, outer before inner."""
    rules = grammar.definitions
    # A node is slow to find its parent or siblings, so it is asked only where that may tell.
    wrappers = {it.id: node for node in stream.nodes_of(grammar.wrappers) for it in node.children}
    attributes = grammar.attributes and grammar.attributes.intersection(stream.kinds)
    cuts = []
    for node in stream.nodes_of(rules):
        rule = rules[node.kind_id]
        if (found := _apply(rule, node)) is None:
            continue
        start, end = _extent(found.extent or node, wrappers, attributes)
        first, stop = stream.span(start, found.last.end_byte if found.last else end)
        name, name_stop = stream.span(*found.name.byte_range)
        if first == stop or name == name_stop:
            continue
        start, end = stream.starts[first], stream.end(stop - 1)
        cut = Cut(
            found.kind or rule.kind, _symbol(stream, found.name), start, end, first, stop, node
        )
        if cut.symbol in STATEMENT_WORDS and _is_beside_error(node, tree):
            continue
        if name_stop - name == 1 and not found.borrowed_name:
            cut.name = name
        if found.owner:
            cut.parent_symbol = _symbol(stream, found.owner)
            cut.kind = "method" if cut.kind == "function" else cut.kind
        cuts.append(cut)
    cuts.sort(key=lambda cut: (cut.start, -cut.end))
    return with_minor_definitions(grammar, stream, _nest(cuts))


def _apply(rule: Definition, node: Node) -> Found | None:
    body = rule.body
    if body and not (node.child_by_field_name(body) or any(c.type == body for c in node.children)):
        return None
    if rule.find:
        return rule.find(node)
    name = node.child_by_field_name("name")
    return Found(name) if name else None


def _is_beside_error(node: Node, tree: Tree) -> bool:
    parent = node.parent or node
    return parent.has_error or any(
        parent.start_byte <= start < parent.end_byte for start, _, _ in tree.parts
    )


def _extent(node: Node, wrappers: dict[int, Node], attributes: frozenset[int]) -> tuple[int, int]:
    while node.id in wrappers:
        node = wrappers[node.id]
    start, end = node.byte_range
    earlier = node.prev_named_sibling if attributes else None
    while earlier and (earlier.kind_id in attributes or earlier.is_extra):
        if not earlier.is_extra:
            start = earlier.start_byte
        earlier = earlier.prev_named_sibling
    return start, end


def _symbol(stream: Stream, name: Node) -> str:
    return " ".join(stream.source[name.start_byte : name.end_byte].decode(errors="replace").split())


def _nest(cuts: list[Cut]) -> list[Cut]:
    nested = []
    around: list[Cut] = []
    for cut in cuts:
        while around and around[-1].end <= cut.start:
            around.pop()
        if around:
            parent = around[-1]
            if (parent.start, parent.end) == (cut.start, cut.end):
                continue
            cut.parent = parent
            cut.parent_symbol = cut.parent_symbol or parent.symbol
            if cut.kind == "function" and parent.kind == "class":
                cut.kind = "method"
        around.append(cut)
        nested.append(cut)
        if len(around) > MAX_DEFINITION_DEPTH:
            raise AnalysisError(f"definitions are nested more than {MAX_DEFINITION_DEPTH} deep")
    return nested


def mark_errors(cuts: list[Cut], errors: list[tuple[int, int]]) -> None:
    """Flag the definitions that hold an error. One that parsed whole inside an error holds none."""
    starts = [start for start, _ in errors]
    for cut in cuts:
        within = bisect_left(starts, cut.start + 1) < bisect_left(starts, cut.end)
        cut.has_errors = within or bool(cut.node and cut.node.has_error)


def mark_ignored(file: Cut, cuts: list[Cut], stream: Stream) -> None:
    """Flag what `clonegraph: ignore` and `clonegraph: ignore-file` comments cover."""
    if b"clonegraph:" not in stream.source:
        return
    between_tokens: dict[int, list[tuple[int, int]]] = {}
    for start, end in stream.comments:
        for marker in _IGNORE.finditer(stream.source, start, end):
            if marker[1]:
                file.ignored = True
            else:
                between_tokens.setdefault(bisect_left(stream.starts, start), []).append(
                    (start, end)
                )
    starts = [cut.start for cut in cuts]
    for comments in between_tokens.values():
        for start, end in {comments[0], comments[-1]}:  # those between cover nothing more
            if cut := _below(stream, start, end, cuts, starts) or _around(
                stream, start, cuts, starts
            ):
                # In a callback, the marker speaks of the function that holds the callback.
                holder = cut.major_parent() if cut.is_minor else None
                (holder if holder and holder.kind != "class" else cut).ignored = True
    for cut in cuts:
        cut.ignored = cut.ignored or (cut.parent or file).ignored


def _below(stream: Stream, start: int, end: int, cuts: list[Cut], starts: list[int]) -> Cut | None:
    """The definition that starts on the first line of code after a comment, with no blank line."""
    source = stream.source
    before, following = stream.span(0, start)[1], stream.span(end, len(source))[0]
    index = bisect_left(starts, end)
    if index == len(cuts):
        return None
    code = stream.starts[following]
    trails_code = before and b"\n" not in source[stream.end(before - 1) : start]
    if trails_code and b"\n" in source[end:code]:
        return None
    if re.search(rb"\n[ \t]*\n", source[end - 1 : code]) or b"\n" in source[code : starts[index]]:
        return None
    return cuts[index]


def _around(stream: Stream, offset: int, cuts: list[Cut], starts: list[int]) -> Cut | None:
    """The innermost definition that holds a comment, or on whose last line it stands."""
    index = bisect_right(starts, offset) - 1
    cut = cuts[index] if index >= 0 else None
    while cut and cut.end <= offset and b"\n" in stream.source[cut.end : offset]:
        if cut.node and offset < cut.node.end_byte:  # a last comment in an indented block
            break
        cut = cut.parent
    return cut
