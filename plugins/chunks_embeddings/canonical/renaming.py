"""The canonical form of a language with `Scoping` rules: its tokens, with the locals numbered."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence

from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.canonical.binding import Resolver
from clonegraph.plugins.chunks_embeddings.canonical.own_name import is_inside, is_word, own_name
from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names, Variable
from clonegraph.plugins.chunks_embeddings.definitions import Cut
from clonegraph.plugins.chunks_embeddings.parsed import Parsed
from clonegraph.plugins.chunks_embeddings.stream import digest, placeholder, spell


def canonical_forms(
    parsed: Parsed, resolver: Resolver, wanted: Collection[int] | None = None
) -> list[str | None]:
    """The text to hash for each chunk, None where it has a syntax error or is not wanted."""
    cuts = parsed.cuts
    chosen = [
        i for i, cut in enumerate(cuts) if (wanted is None or i in wanted) and not cut.has_errors
    ]
    forms: list[str | None] = [None] * len(cuts)
    if chosen and parsed.root:
        nodes = _relevant_nodes(parsed.stream.nodes, [cuts[index] for index in chosen])
        renamer = _Renamer(resolver.resolve(parsed.stream, parsed.root, nodes), resolver, cuts)
        for index in chosen:
            forms[index] = renamer.form(cuts[index])
    return forms


def canonical_keys(parsed: Parsed) -> list[str | None]:
    """Hashes of the tokens with every word blinded, so equal wherever the forms are."""
    texts = parsed.stream.texts
    blinded = {text: "" if is_word(text) else text for text in set(texts)}
    shapes = list(map(blinded.__getitem__, texts))
    return [
        None if cut.has_errors else digest("\r".join(shapes[cut.first : cut.stop]))
        for cut in parsed.cuts
    ]


def _relevant_nodes(nodes: list[Node], cuts: Sequence[Cut]) -> list[Node]:
    """The nodes in the outermost functions around these chunks. No others can bind their locals."""
    if cuts[0].kind == "file":
        return nodes
    starts = [node.start_byte for node in nodes]
    relevant: list[Node] = []
    done = 0
    for cut in sorted(map(_outermost, cuts), key=lambda cut: cut.start):
        stop = bisect_left(starts, cut.end)
        relevant += nodes[max(done, bisect_left(starts, cut.start)) : stop]
        done = max(done, stop)
    return relevant


def _outermost(cut: Cut) -> Cut:
    outermost, parent = cut, cut.parent
    while parent:
        outermost = outermost if parent.kind == "class" else parent
        parent = parent.parent
    return outermost


class _Renamer:
    def __init__(self, names: Names, resolver: Resolver, cuts: Sequence[Cut]) -> None:
        self._names = names
        self._scoping = resolver.scoping
        self._texts = names.stream.texts
        self._uses = sorted(
            index
            for index, variable in names.variables.items()
            if not (variable.is_kept or variable.scope.is_frozen) and is_word(self._texts[index])
        )
        self._mentions = sorted(names.mentions)
        self._labels = sorted(names.stream.labels)
        self._defined = {cut.name for cut in cuts if cut.name is not None}
        self._defined_in_order = sorted(self._defined)

    def form(self, cut: Cut) -> str:
        first, variables = cut.first, self._names.variables
        texts = self._texts[first : cut.stop]
        kept = self._kept_names(cut)
        own = self._own_name(cut, kept)
        spellings: dict[Variable, str | None] = {}
        if cut.name in variables:
            spellings[variables[cut.name]] = None
        count = 0
        for index in self._uses[bisect_left(self._uses, first) : bisect_left(self._uses, cut.stop)]:
            variable = variables[index]
            if variable not in spellings:
                is_local = is_inside(variable.scope, cut) and texts[index - first] not in kept
                count += is_local
                spellings[variable] = placeholder(count) if is_local else None
            if spelling := spellings[variable]:
                texts[index - first] = spelling
        for index in own:
            texts[index - first] = placeholder(0)
        return spell(texts)

    def _own_name(self, cut: Cut, kept: Collection[str]) -> list[int]:
        if cut.name is None or self._texts[cut.name] in kept:
            return []
        return own_name(cut, self._names, self._scoping, self._defined)

    def _kept_names(self, cut: Cut) -> set[str]:
        """Names that a macro mentions, and argument names in calls of the chunk's own functions."""
        texts = self._texts
        mentions, labels, defined = self._mentions, self._labels, self._defined_in_order
        first, stop = (cut.first,), (cut.stop,)
        kept = {
            name for _, name in mentions[bisect_left(mentions, first) : bisect_left(mentions, stop)]
        }
        if labels := labels[bisect_left(labels, first) : bisect_left(labels, stop)]:
            inside = defined[bisect_left(defined, cut.first) : bisect_right(defined, cut.stop - 1)]
            callees = {"this", *(texts[index] for index in inside)}
            named = [texts[label] for label, callee in labels if texts[callee] in callees]
            kept.update(named, (f"${name}" for name in named))  # PHP's `f(a: 1)` names `$a`
        return kept
