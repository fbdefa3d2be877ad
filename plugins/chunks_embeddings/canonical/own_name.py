"""The tokens of a chunk that are its own name: its definition and its recursive calls."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names, Scope
from clonegraph.plugins.chunks_embeddings.cut import Cut
from clonegraph.plugins.chunks_embeddings.language import Scoping
from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    CALL,
    MEMBER,
    QUOTED,
    SHORTHAND,
    TYPE,
    VARIABLE,
)

# Looking around a call stops after this many tokens, so that nested calls take linear time.
_LONGEST_LIST = 300
_BRANCHES = frozenset(
    (
        "if",
        "?",
        "?.",
        "?:",
        "??",
        "&&",
        "||",
        "case",
        "when",
        "guard",
        "for",
        "foreach",
        "while",
        "catch",
        "->",
        "=>",
        "in",
    )
)


def is_word(text: str) -> bool:
    """Whether a token could be renamed. An operator's name never is."""
    return text[0].isalpha() or text[0] in "_$#`@" or not text[0].isascii()


def is_inside(scope: Scope, cut: Cut) -> bool:
    return cut.start <= scope.start and (
        scope.end <= cut.end or (cut.node is not None and scope.end <= cut.node.end_byte)
    )


def own_name(cut: Cut, names: Names, scoping: Scoping, defined: Collection[int]) -> list[int]:
    """Their indexes, none if the name must stay. `defined` holds those of all chunks' names."""
    texts, sorts = names.stream.texts, names.sorts
    if cut.name is None or not is_word(texts[cut.name]):
        return []
    own = names.variables.get(cut.name)
    others = []
    for index in _occurrences(texts, cut, cut.name):
        variable = names.variables.get(index)
        if variable is None or variable is own or not is_inside(variable.scope, cut):
            others.append(index)
    if any(sorts[index] in (SHORTHAND, QUOTED) for index in others):
        return []
    if cut.kind == "class":
        uses = [index for index in others if _names_class(index, names, defined, scoping)]
    elif any(index in defined for index in others):  # a nested namesake may be the one called
        uses = []
    else:
        uses = [index for index in others if _is_recursion(index, cut, cut.name, names, scoping)]
    return [cut.name, *uses]


def _occurrences(texts: list[str], cut: Cut, name: int) -> Iterator[int]:
    index = cut.first - 1
    with suppress(ValueError):
        while True:
            index = texts.index(texts[name], index + 1, cut.stop)
            if index != name:
                yield index


def _names_class(index: int, names: Names, defined: Collection[int], scoping: Scoping) -> bool:
    if index in defined:  # a constructor
        return scoping.overloads
    return names.sorts[index] in (VARIABLE, TYPE) and names.sorts[index - 1] != ACCESSOR


def _is_recursion(index: int, cut: Cut, name: int, names: Names, scoping: Scoping) -> bool:
    texts, sorts = names.stream.texts, names.sorts
    is_member = cut.kind == "method" or sorts[name] == MEMBER
    is_called = texts[index + 1 : index + 2] == ["("]
    if sorts[index - 1] == ACCESSOR:
        is_own = is_member or scoping.implicit_receiver
        is_own = is_own and is_called and _is_receiver(index - 2, cut, name, names, scoping)
    else:
        is_own = sorts[index] in (VARIABLE, CALL) and (scoping.implicit_receiver or not is_member)
    if is_own and scoping.overloads:
        return is_called and not _is_overload(texts, cut, name, index)
    return is_own


def _is_overload(texts: Sequence[str], cut: Cut, name: int, call: int) -> bool:
    """Whether a call of the chunk's own name must be of another function with that name."""
    head = texts[name : name + _LONGEST_LIST]
    parameters = _items(head[head.index("(") :], "<") if "(" in head else None
    arguments = _items(texts[call + 1 : call + _LONGEST_LIST], "")
    if parameters is None or arguments is None or len(parameters) != len(arguments):
        return True
    labels = {item[0] for item in arguments if item[1:2] == [":"]}
    if not labels <= {text.removeprefix("$") for item in parameters for text in item}:
        return True
    # Recursion needs a way out, so `f(String s) { f(new File(s)); }` converts for an overload.
    converts = any("(" in item for item in arguments)
    return converts and _BRANCHES.isdisjoint(texts[max(cut.first, call - _LONGEST_LIST) : call])


def _is_receiver(index: int, cut: Cut, name: int, names: Names, scoping: Scoping) -> bool:
    if index < cut.first or names.sorts[index - 1] == ACCESSOR:
        return False
    variable = names.variables.get(index)
    if variable and is_inside(variable.scope, cut):  # Go's receiver is declared before the name
        return any(names.variables.get(before) is variable for before in range(cut.first, name))
    if names.stream.texts[index] not in scoping.receivers.split():
        return False
    around = names.scope_at(names.stream.starts[index]).outward()
    inner = list(takewhile(lambda scope: is_inside(scope, cut), around))[:-1]
    return not any(
        it.kind == "class" or it.node.type in scoping.new_receiver.split() for it in inner
    )


def _items(texts: Sequence[str], angle: str) -> list[list[str]] | None:
    """What commas divide between the first token, a parenthesis, and its partner."""
    items: list[list[str]] = [[]]
    depth = 1
    for text in texts[1:]:
        depth += text in ("(", "[", "{", angle)
        depth -= text in (")", "]", "}") or (text == ">" and bool(angle))
        if not depth:
            return [item for item in items if item not in ([], ["void"])]
        if text == "," and depth == 1:
            items.append([])
        else:
            items[-1].append(text)
    return None
