"""The canonical form of Python: its syntax tree, without docstrings and with locals numbered."""

import ast
import re
from collections.abc import Collection, Sequence
from functools import cached_property, partial

from clonegraph.model import Fragment, SourceText
from clonegraph.plugins.chunks_embeddings.canonical.python_keys import canonical_keys
from clonegraph.plugins.chunks_embeddings.canonical.python_parsing import undisturbed, with_tree
from clonegraph.plugins.chunks_embeddings.canonical.python_renaming import rename
from clonegraph.plugins.chunks_embeddings.canonical.python_scopes import Template
from clonegraph.plugins.chunks_embeddings.canonical.python_statements import (
    Definition,
    StatementWriter,
)

__all__ = ["canonical_forms", "canonical_keys"]

_HEADER = re.compile(r"([ \t]*)(?:async\s+)?(def|class)\s+(\w+)")
_HEADER_MARGIN = re.compile(r"\n([ \t]*)(?:@|(?:async|def|class)\b)")
_LAMBDA = re.compile(r"lambda\b")

# A definition's name, first line and last line, by which a tree's node and a fragment are paired.
_Extent = tuple[str, int, int]


def canonical_forms(
    text: SourceText, fragments: Sequence[Fragment], wanted: Collection[int] | None = None
) -> list[str | None]:
    """The text to hash for each fragment; None where it is not wanted or does not parse.

    The outermost wanted fragments are parsed, and give the forms of those inside them. What that
    leaves out, say because newer syntax elsewhere stops the parser, is tried alone.
    """
    forms: list[str | None] = [None] * len(fragments)
    source = _Source(text)
    templates: dict[_Extent, Template] = {}
    with undisturbed():
        for index in range(len(fragments)) if wanted is None else sorted(wanted):
            fragment = fragments[index]
            extent = (fragment.symbol, fragment.begin_line, fragment.end_line)
            template = templates.get(extent) or source.parse(fragment, templates)
            if template is not None:
                forms[index] = rename(template, is_member=source.is_member(fragment, template))
    return forms


class _Source:
    def __init__(self, text: SourceText) -> None:
        self._text = text

    def parse(self, fragment: Fragment, found: dict[_Extent, Template]) -> Template | None:
        """The fragment's template. Those of the definitions inside it are added to `found`."""
        if fragment.kind == "file":
            return with_tree(self._text.text, partial(_write_file, found))
        code = self._text.between(fragment.begin_byte, fragment.end_byte)
        if _LAMBDA.match(code):
            return with_tree(f"({code}\n)", _write_lambda)
        # The code keeps its margin, since taking that away would change multi-line strings.
        opening = "if 1:\n" if (margin := self._margin(fragment, code)) else "\n"
        write = partial(_write_alone, found, fragment.begin_line - 2, bool(margin))
        return with_tree(f"{opening}{margin}{code}\n", write)

    def is_member(self, fragment: Fragment, template: Template) -> bool:
        """Whether it stands in a class, or is all of the text and reads as a method cut out."""
        if fragment.kind == "class":
            return fragment.parent_symbol is not None and self._parent_is_class(fragment)
        if fragment.kind == "function" and template.reads_as_method:
            others = self._lines[: fragment.begin_line - 1] + self._lines[fragment.end_line :]
            return all(line.lstrip()[:1] in ("", "#") for line in others)
        return fragment.kind == "method"

    def _parent_is_class(self, fragment: Fragment) -> bool:
        # This reads the text, since the parent need not be among the fragments that were given.
        margin = len(self._margin(fragment, ""))
        for number in range(fragment.begin_line - 2, -1, -1):
            header = _HEADER.match(self._lines[number])
            if header and header[3] == fragment.parent_symbol and len(header[1]) < margin:
                return header[2] == "class"
        return True

    def _margin(self, fragment: Fragment, code: str) -> str:
        # The text of a decorated method, cut out, has lost the margin of its first line only.
        found = _HEADER_MARGIN.search(code) if code.startswith("@") else None
        line = self._lines[fragment.begin_line - 1]
        own = line.removesuffix(line.lstrip(" \t\f")).rpartition("\f")[2]
        return own or (found[1] if found else "")

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.text.split("\n")


def _write_file(found: dict[_Extent, Template], tree: ast.Module) -> Template:
    writer = StatementWriter()
    template = writer.module(tree)
    found.update((_extent(node, 0), inner) for node, inner in writer.definitions)
    return template


def _write_lambda(tree: ast.Module) -> Template | None:
    match tree.body:
        case [ast.Expr(ast.Lambda())]:
            return StatementWriter().module(tree)
    return None


def _write_alone(
    found: dict[_Extent, Template], line_offset: int, is_wrapped: bool, tree: ast.Module
) -> Template | None:
    writer = StatementWriter()
    statements = tree.body
    if is_wrapped and len(statements) == 1 and isinstance(statements[0], ast.If):
        statements = statements[0].body
    match statements:
        case [ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef()]:
            writer.module(ast.Module(statements, []))
            found.update((_extent(node, line_offset), inner) for node, inner in writer.definitions)
            return writer.definitions[-1][1]
        case [ast.Assign([ast.Name(name)], ast.Lambda() as function)]:
            return writer.named_lambda(name, function)
    return None


def _extent(node: Definition, line_offset: int) -> _Extent:
    first = node.decorator_list[0] if node.decorator_list else node
    return node.name, first.lineno + line_offset, (node.end_lineno or 0) + line_offset
