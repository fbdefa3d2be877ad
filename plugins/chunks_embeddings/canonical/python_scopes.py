"""Python's scopes, and text whose names are yet to be resolved against them.

What a name refers to is unknown until its scope has ended, and depends on the chunk: a closure's
variable is local in the outer function and free in the inner one. So each name is first written as
MARK, its scope's tag, the name, MARK, and then filled in once for each chunk that holds it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final, Literal

# Literals are written escaped, so real code never holds this.
MARK: Final = "\0"
_METHOD_DECORATORS: Final = frozenset({"classmethod", "staticmethod", "property"})

# A namespace is a module or a class: its names are attributes, so they count. An annotation scope
# holds type parameters, or the annotations of a class, which may be evaluated after its body.
ScopeKind = Literal["namespace", "function", "comprehension", "annotation"]


class Scope:
    """The names that one block binds, filled in as the block is written."""

    __slots__ = (
        "bound",
        "by_keyword",
        "declared",
        "index",
        "kept",
        "kind",
        "name",
        "parameters",
        "parent",
        "reflection",
        "tag",
    )

    def __init__(self, index: int, kind: ScopeKind, parent: "Scope | None", name: str) -> None:
        self.index = index
        self.tag = chr(index + 1)
        self.kind = kind
        self.parent = parent
        self.name = name  # of its function or class, if it has one
        self.parameters: dict[str, None] = {}
        self.by_keyword: Sequence[str] = ()  # the parameters that a keyword argument can name
        self.bound: dict[str, None] = {}  # by anything but the parameter list, in order
        self.declared: dict[str, str] = {}  # `global` or `nonlocal`
        self.kept: tuple[str, ...] = ()  # bound here, but the spelling has a meaning
        self.reflection: tuple[str, ...] = ()  # `eval` and its kin, with `()` where called

    @property
    def first_parameter(self) -> str | None:
        return next(iter(self.parameters), None)

    def binds(self, name: str) -> bool:
        return name in self.bound or name in self.parameters


@dataclass(frozen=True, slots=True)
class KeywordCall:
    """A call with keyword arguments, by what may identify the function that receives them."""

    keywords: Sequence[str | None]  # None for `**`
    callee: str  # `f`, `x.f`, `.f` for a member of anything else, or empty if it has no name
    passed: Sequence[str]  # likewise its positional arguments, for `partial(f, a=1)`


@dataclass(frozen=True, slots=True)
class Template:
    """A chunk's marked text, with all that is needed to name its variables."""

    text: str
    scopes: Sequence[Scope]  # those that begin inside the chunk, parents first
    calls: Sequence[KeywordCall]
    body: Scope | None = None  # the scope of the function or class; None for a file
    name_at: int = 0  # how many marked names come before the definition's own
    decorators: Sequence[str] = ()  # those that are plain names
    margin: str = "\n"  # what each line begins with, where the chunk stands

    @property
    def reads_as_method(self) -> bool:
        takes_self = self.body is not None and self.body.first_parameter == "self"
        return takes_self or not _METHOD_DECORATORS.isdisjoint(self.decorators)

    def around(self, scope: Scope | None) -> Iterator[Scope]:
        """A scope and those that enclose it, as far as the chunk goes."""
        first = self.scopes[0].index
        while scope is not None and scope.index >= first:
            yield scope
            scope = scope.parent
