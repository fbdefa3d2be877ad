"""Applying a language's scoping rules: which tokens are which variable."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from typing import Literal

from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names, Scope
from clonegraph.plugins.chunks_embeddings.grammar import Grammar, Slots
from clonegraph.plugins.chunks_embeddings.language import Scoping
from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    LITERAL,
    MEMBER,
    QUOTED,
    TYPE,
    VARIABLE,
    Stream,
)

_TAGS = ("struct", "union", "enum", "class")
_NO_USES = frozenset((MEMBER, LITERAL, QUOTED))


class Resolver:
    """A language's `Scoping`, as tables by node kind."""

    def __init__(self, grammar: Grammar, scoping: Scoping) -> None:
        self.scoping = scoping
        kinds: dict[str, Literal["block", "function", "class"]] = {
            scoping.blocks: "block",
            scoping.functions: "function",
            scoping.classes: "class",
        }
        self._scope_kinds = grammar.by_kind(kinds)
        self._barriers = grammar.kinds(scoping.barriers)
        self._ends_after = Slots(grammar, [(scoping.ends_after, None)])
        self._binders = Slots(grammar, [(binder.slots, binder) for binder in scoping.binders])
        self._patterns = Slots(grammar, [(scoping.patterns, None)])
        self._unsure = Slots(grammar, [(scoping.unsure, None)])
        self._special = grammar.by_kind(scoping.special)
        self._ruled = {*self._binders.by_kind, *self._unsure.by_kind, *self._special}

    def resolve(self, stream: Stream, root: Node) -> Names:
        scopes = [Scope("class", root, 0, len(stream.source) + 1), *self._scopes(stream)]
        names = Names(stream, self.scoping, scopes, self._patterns)
        self._apply_rules(names)
        if pattern := self.scoping.bound_by_mention:
            for index in _where(stream.texts, set(filter(re.compile(pattern).match, stream.texts))):
                if names.sorts[index] != MEMBER and names.sorts[index] != LITERAL:
                    names.bind_by_mention(index, stream.starts[index])
        dynamic = {word for word in self.scoping.dynamic.split() if word.encode() in stream.source}
        for index in _where(stream.texts, dynamic):
            if names.sorts[index] not in (MEMBER, LITERAL):
                names.freeze(stream.starts[index])
        self._resolve_uses(names)
        for name, offset in names.to_keep:
            if variable := names.look_up(name, offset):
                variable.is_kept = True
        return names

    def _scopes(self, stream: Stream) -> Iterator[Scope]:
        kinds, shortened = self._scope_kinds, self._ends_after.by_kind
        for node in stream.nodes_of(kinds):
            kind = node.kind_id
            start, end = node.byte_range
            if kind in shortened and (last := self._ends_after.of(node)):
                end = last[0][0].end_byte
            yield Scope(kinds[kind], node, start, end, None, kind in self._barriers)

    def _apply_rules(self, names: Names) -> None:
        binders, unsure, special = self._binders, self._unsure, self._special
        for node in names.stream.nodes_of(self._ruled):
            kind = node.kind_id
            if kind in binders.by_kind:
                for pattern, binder in binders.of(node):
                    if binder.when and not binder.when(node):
                        continue
                    for variable in names.bind(
                        pattern, binder.visible, node, shadows=binder.shadows
                    ):
                        if binder.keep and binder.keep(node):
                            variable.is_kept = True
                        if binder.callable and not binder.callable(node):
                            variable.is_callable = False
            if kind in unsure.by_kind:
                for child, _ in unsure.of(node):
                    names.keep_within(child)
            if kind in special:
                special[kind](node, names)

    def _resolve_uses(self, names: Names) -> None:
        """A token that is not sure to be the variable of its name, or sure not to be, keeps it."""
        texts, starts, sorts = names.stream.texts, names.stream.starts, names.sorts
        scoping, variables = self.scoping, names.variables
        last = len(texts) - 1
        for index in _where(texts, names.bound):
            sort = sorts[index]
            if sort in _NO_USES:
                if sort == QUOTED:
                    names.mentions.append((index, texts[index]))
                continue
            variable = variables.get(index)
            if variable is None:
                following = texts[index + 1] if index < last else ""
                if scoping.calls_are_not_variables and following == "(":
                    continue
                if sort != VARIABLE and (sorts[index - 1] == ACCESSOR or texts[index - 1] in _TAGS):
                    continue
                if sort == TYPE and following == "::":
                    continue  # a namespace, which no variable hides
                if (variable := names.look_up(texts[index], starts[index])) is None:
                    continue
                variables[index] = variable
                if not variable.is_callable and following in ("(", "{"):
                    variable.is_kept = True
            if sort != VARIABLE and not (sort == TYPE and scoping.types_are_variables):
                variable.is_kept = True


def _where(texts: Sequence[str], words: Collection[str]) -> Iterator[int]:
    return compress(range(len(texts) if words else 0), map(words.__contains__, texts))
