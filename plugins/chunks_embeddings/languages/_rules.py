"""Small parts that several languages' rules are made of."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.stream import Stream

_LONGEST_CLIMB = 24


def child(node: Node | None, *kinds: str) -> Node | None:
    """The first child of one of these kinds."""
    for it in node.children if node else ():
        if it.type in kinds:
            return it
    return None


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def kind(node: Node | None) -> str:
    return node.type if node else ""


def word(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def has(*kinds: str) -> Callable[[Node], bool]:
    return lambda node: child(node, *kinds) is not None


def always(_: Node) -> bool:
    return True


def inside(
    *templates: str, by_start: Mapping[str, str] | None = None
) -> Callable[[str], Iterable[tuple[str, str]]]:
    """Surroundings for snippets, each written with `...` where the snippet goes.

    Each of `by_start` is only for the snippets whose start matches a regular expression.
    """

    def surroundings(snippet: str) -> Iterator[tuple[str, str]]:
        for start, template in by_start.items() if by_start else ():
            if re.match(start, snippet.lstrip()):
                before, _, after = template.partition("...")
                yield before, f"\n{after}\n"
        for before, _, after in (template.partition("...") for template in templates):
            yield f"{before}\n", f"\n{after}\n"

    return surroundings


def is_only(node: Node) -> bool:
    """Whether a declarator is the only one of its declaration."""
    before, after = node.prev_sibling, node.next_sibling
    while before and before.is_extra:
        before = before.prev_sibling
    while after and after.is_extra:
        after = after.next_sibling
    return "," not in (kind(before), kind(after))


def descendants(node: Node, *kinds: str) -> Iterator[Node]:
    """The outermost nodes of these kinds in a node, in order."""
    stack = node.children[::-1]
    while stack:
        node = stack.pop()
        if node.type in kinds:
            yield node
        else:
            stack += node.children[::-1]


def ancestors(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each node from this one up, with its parent. It stops early, as each step costs the depth."""
    for _ in range(_LONGEST_CLIMB):
        if (parent := node.parent) is None:
            return
        yield node, parent
        node = parent


def is_text(root: Node, start: int, end: int) -> bool:
    """Whether these bytes are in a string or a comment, which a repair must leave alone."""
    node = root.descendant_for_byte_range(start, end)
    return any(name in kind(node) for name in ("string", "comment", "text", "regex"))


def drop_final_line_end(stream: Stream) -> None:
    """Where a file may end in raw text, a final newline is still no difference."""
    if stream.texts and len(stream.texts[-1]) > 1:
        stream.texts[-1] = stream.texts[-1].removesuffix("\n")
