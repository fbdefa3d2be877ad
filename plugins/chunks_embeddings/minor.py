"""Adding the minor definitions: callbacks, blocks, accessors, initialisers and macros."""

from __future__ import annotations

from collections.abc import Iterator

from clonegraph.plugins.chunks_embeddings.cut import Cut
from clonegraph.plugins.chunks_embeddings.grammar import Grammar
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, NO_SPACE, QUOTED, Stream

# Somewhat under the default `min-tokens`, so that a small edit does not make a chunk vanish.
LEAST_TOKENS = 40
# Each level hashes its text again. Deeper bodies count only in those around them.
MAX_DEPTH = 20
# A body with this share of its parent's tokens is so like the parent that it finds nothing new.
_NEARLY_ALL = 0.8


def with_minor_definitions(grammar: Grammar, stream: Stream, majors: list[Cut]) -> list[Cut]:
    """All definitions, by first byte, outer before inner. `majors` keep their kinds and names."""
    minors = [cut for cut in (*_found(grammar, stream), *_macros(stream)) if _is_big(cut, stream)]
    if not minors:
        return majors
    cuts = sorted([*majors, *minors], key=lambda cut: (cut.start, -cut.end))
    nested: list[Cut] = []
    around: list[Cut] = []
    for index, cut in enumerate(cuts):
        while around and around[-1].end <= cut.start:
            around.pop()
        parent = around[-1] if around else None
        if cut.is_minor:
            is_holder = index + 1 < len(cuts) and cuts[index + 1].start < cut.end
            if len(around) >= MAX_DEPTH or _adds_nothing(cut, parent, is_holder, len(stream.texts)):
                continue
            cut.parent_symbol = parent.symbol if parent else None
            cut.kind = "method" if parent and parent.kind == "class" else "function"
        cut.parent = parent
        around.append(cut)
        nested.append(cut)
    return nested


def _found(grammar: Grammar, stream: Stream) -> Iterator[Cut]:
    rules = grammar.minor_definitions
    for node in stream.nodes_of(rules):
        first, stop = stream.span(*node.byte_range)
        # Naming is the costly part, and a declaration around a body does not double it.
        if stop - first < LEAST_TOKENS // 2:
            continue
        if (found := rules[node.kind_id](node, stream.source)) is None:
            continue
        end = max(node.end_byte, (found.last or node).end_byte)
        first, stop = stream.span((found.first or node).start_byte, end)
        start, end = stream.starts[first], stream.end(stop - 1)
        cut = Cut("function", found.symbol, start, end, first, stop, node, is_minor=True)
        cut.is_vague = found.is_vague
        if found.name and len(name := range(*stream.span(*found.name.byte_range))) == 1:
            cut.name = name[0]
        yield cut


def _macros(stream: Stream) -> Iterator[Cut]:
    """Each `#define` with parameters or statements."""
    texts = stream.texts
    for span in stream.directives:
        first, stop = stream.span(*span)
        if stop - first < LEAST_TOKENS or texts[first + 1] != "define":
            continue
        name, body = first + 2, texts[first + 3 : stop]
        has_parameters = body[0] == NO_SPACE and ")" in body
        if has_parameters or ";" in body:
            end = stream.end(stop - 1)
            cut = Cut("function", texts[name], span[0], end, first, stop, name=name, is_minor=True)
            header = range(name + 1, texts.index(")", name) if has_parameters else 0)
            cut.macro_parameters = tuple(texts[i] for i in header if stream.sorts[i] == QUOTED)
            yield cut


def _is_big(cut: Cut, stream: Stream) -> bool:
    return cut.stop - cut.first - stream.sorts.count(LAYOUT, cut.first, cut.stop) >= LEAST_TOKENS


def _adds_nothing(cut: Cut, parent: Cut | None, is_holder: bool, file_size: int) -> bool:
    size = cut.stop - cut.first
    if parent is None:  # what wraps a whole module, such as `(function () { ... })()`
        return cut.is_vague and is_holder and _NEARLY_ALL * file_size <= size < file_size
    if cut.end > parent.end or (cut.start, cut.end) == (parent.start, parent.end):
        return True
    if parent.kind == "class":
        return False
    # The lambda of `f = () => {}`, where `f` is a chunk.
    is_its_value = not parent.is_minor and cut.symbol.rpartition(".")[2] == parent.symbol
    return is_its_value or (cut.is_vague and size >= _NEARLY_ALL * (parent.stop - parent.first))
