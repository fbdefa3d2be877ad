"""A chunk while its text is being analysed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from clonegraph.model import Kind


@dataclass(slots=True)
class Cut:
    """A chunk in the parsed text: its bytes, its tokens, and the node that it came from."""

    kind: Kind
    symbol: str
    start: int
    end: int
    first: int
    stop: int
    node: Node | None = None
    name: int | None = None  # the index of the token that is its own name
    parent: Cut | None = None
    parent_symbol: str | None = None
    ignored: bool = False
    has_errors: bool = False
    is_hashed: bool = True  # the whole of a host's region is no chunk
    # See `Language.minor_definitions`. Other chunks' names and hashes never depend on one.
    is_minor: bool = False
    is_vague: bool = False
    macro_parameters: tuple[str, ...] = ()

    def ancestors(self) -> Iterator[Cut]:
        cut = self.parent
        while cut:
            yield cut
            cut = cut.parent

    def major_parent(self) -> Cut | None:
        return next((it for it in self.ancestors() if not it.is_minor), None)
