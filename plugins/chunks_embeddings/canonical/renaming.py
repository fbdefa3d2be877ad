"""The canonical form of a language with `Scoping` rules: its tokens, with the locals numbered."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from contextlib import closing

from clonegraph.plugins.chunks_embeddings.canonical.binding import Resolver
from clonegraph.plugins.chunks_embeddings.canonical.own_name import is_inside, is_word, own_name
from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names, Variable
from clonegraph.plugins.chunks_embeddings.cut import Cut
from clonegraph.plugins.chunks_embeddings.parsed import Parsed


def canonical_forms(parsed: Parsed, resolver: Resolver) -> list[str | None]:
    """The text to hash for each chunk, None where it has a syntax error."""
    cuts = parsed.cuts
    wanted = [cut.is_hashed and not cut.has_errors for cut in cuts]
    if parsed.root is None or not any(wanted):
        return [None] * len(cuts)
    with closing(resolver.resolve(parsed.stream, parsed.root)) as names:
        renamer = _Renamer(names, resolver, parsed)
        return [renamer.form(cut) if ok else None for cut, ok in zip(cuts, wanted, strict=True)]


class _Renamer:
    def __init__(self, names: Names, resolver: Resolver, parsed: Parsed) -> None:
        self._names = names
        self._scoping = resolver.scoping
        self._texts = texts = names.stream.texts
        self._spellings = parsed.spellings
        self._uses = sorted(
            index
            for index, variable in names.variables.items()
            if not (variable.is_kept or variable.scope.is_frozen)
            and (texts[index].isidentifier() or is_word(texts[index]))
        )
        self._mentions = sorted(names.mentions)
        self._labels = sorted(names.stream.labels)
        self._defined = {
            cut.name for cut in parsed.cuts if cut.name is not None and not cut.is_minor
        }
        self._defined_in_order = sorted(self._defined)

    def form(self, cut: Cut) -> str:
        first, variables = cut.first, self._names.variables
        texts = self._spellings[first : cut.stop]
        kept = self._kept_names(cut)
        own = self._own_name(cut, kept)
        numbers: dict[Variable, str] = {}  # empty for one that keeps its name
        if cut.name in variables:
            numbers[variables[cut.name]] = ""
        count = 0
        for index in self._uses[bisect_left(self._uses, first) : bisect_left(self._uses, cut.stop)]:
            variable = variables[index]
            if variable not in numbers:
                is_local = is_inside(variable.scope, cut) and self._texts[index] not in kept
                count += is_local
                numbers[variable] = f"\\{count}" if is_local else ""
            if number := numbers[variable]:
                texts[index - first] = number
        if cut.macro_parameters:
            parameters = {name: f"\\{n}" for n, name in enumerate(cut.macro_parameters, 1)}
            body = slice(first + 3, cut.stop)
            texts[3:] = map(parameters.get, self._texts[body], self._spellings[body])
        for index in own:
            texts[index - first] = "\\0"
        return " ".join(texts)

    def _own_name(self, cut: Cut, kept: Collection[str]) -> list[int]:
        if cut.name is None or self._texts[cut.name] in kept:
            return []
        return own_name(cut, self._names, self._scoping, self._defined)

    def _kept_names(self, cut: Cut) -> set[str]:
        """Names that a macro mentions, and argument names in calls of the chunk's own functions."""
        if not (self._mentions or self._labels):
            return set()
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
