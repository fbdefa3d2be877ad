"""Python's operators and their precedence, and the dispatch on classes of node."""

import ast
from collections.abc import Callable, Mapping
from typing import Any, Final

# An expression is put in parentheses where its place binds more tightly than it does.
(
    NAMED, TUPLE, YIELD, TEST, OR, AND, NOT, COMPARE, BIT_OR,
    BIT_XOR, BIT_AND, SHIFT, SUM, TERM, FACTOR, POWER, AWAIT, ATOM,
) = range(18)  # fmt: skip

BINARY: Final[Mapping[type, tuple[str, int]]] = {
    ast.Add: ("+", SUM),
    ast.Sub: ("-", SUM),
    ast.Mult: ("*", TERM),
    ast.MatMult: ("@", TERM),
    ast.Div: ("/", TERM),
    ast.FloorDiv: ("//", TERM),
    ast.Mod: ("%", TERM),
    ast.LShift: ("<<", SHIFT),
    ast.RShift: (">>", SHIFT),
    ast.BitOr: ("|", BIT_OR),
    ast.BitXor: ("^", BIT_XOR),
    ast.BitAnd: ("&", BIT_AND),
    ast.Pow: ("**", POWER),
}
UNARY: Final[Mapping[type, tuple[str, int]]] = {
    ast.Not: ("not ", NOT),
    ast.Invert: ("~", FACTOR),
    ast.UAdd: ("+", FACTOR),
    ast.USub: ("-", FACTOR),
}
COMPARISONS: Final[Mapping[type, str]] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


class UnknownSyntaxError(Exception):
    """A node of a newer Python. It gets no hash, rather than one that ignores part of it."""


class Dispatch(dict[type, Callable[..., Any]]):
    """The method that writes each class of node: `_write_Call` for `ast.Call`."""

    def __init__(self, writer: type) -> None:
        self._writer = writer

    def __missing__(self, node_class: type) -> Callable[..., Any]:
        name = f"_write_{node_class.__name__}"
        if not hasattr(self._writer, name):
            raise UnknownSyntaxError(node_class.__name__)
        self[node_class] = getattr(self._writer, name)
        return self[node_class]
