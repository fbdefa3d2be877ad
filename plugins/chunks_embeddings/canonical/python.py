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

_MARGIN = re.compile(r"[ \t\f]*")
_HEADER_MARGIN = re.compile(r"\n([ \t]*)(?:@|(?:async|def|class)\b)")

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
    source = _Source(text, fragments)
    templates: dict[_Extent, Template] = {}
    with undisturbed():
        for index in range(len(fragments)) if wanted is None else sorted(wanted):
            fragment = fragments[index]
            extent = (fragment.symbol, fragment.begin_line, fragment.end_line)
            template = templates.get(extent) or source.parse(fragment, templates)
            if template is not None:
                forms[index] = rename(template, is_member=source.is_member(index, template))
    return forms


class _Source:
    def __init__(self, text: SourceText, fragments: Sequence[Fragment]) -> None:
        self._text = text
        self._fragments = fragments

    def parse(self, fragment: Fragment, found: dict[_Extent, Template]) -> Template | None:
        """The fragment's template. Those of the definitions inside it are added to `found`."""
        if fragment.kind == "file":
            return with_tree(self._text.text, partial(_write_file, found))
        code = self._text.between(fragment.begin_byte, fragment.end_byte)
        # The code keeps its margin, since taking that away would change multi-line strings.
        opening = "if 1:\n" if (margin := self._margin(fragment, code)) else "\n"
        write = partial(_write_alone, found, fragment.begin_line - 2, bool(margin))
        return with_tree(f"{opening}{margin}{code}\n", write)

    def is_member(self, index: int, template: Template) -> bool:
        """Whether it stands in a class, or is all of the text and reads as a method cut out."""
        fragment = self._fragments[index]
        if fragment.kind == "class":
            return index in self._inner_classes
        if fragment.kind != "function" or template.body is None:
            return fragment.kind == "method"
        whole = self._fragments[0]
        is_alone = whole.kind == "file" and whole.token_count == fragment.token_count
        return is_alone and template.reads_as_method

    def _margin(self, fragment: Fragment, code: str) -> str:
        # The text of a decorated method, cut out, has lost the margin of its first line only.
        found = _HEADER_MARGIN.search(code) if code.startswith("@") else None
        own = _MARGIN.findall(self._lines[fragment.begin_line - 1])[0]
        return str(own or (found[1] if found else "")).rpartition("\f")[2]

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.text.split("\n")

    @cached_property
    def _inner_classes(self) -> set[int]:
        inner = set()
        enclosing: list[Fragment] = []
        for index, fragment in enumerate(self._fragments):
            while enclosing and enclosing[-1].end_byte <= fragment.begin_byte:
                enclosing.pop()
            if enclosing and enclosing[-1].kind == "class":
                inner.add(index)
            enclosing.append(fragment)
        return inner


def _write_file(found: dict[_Extent, Template], tree: ast.Module) -> Template:
    writer = StatementWriter()
    template = writer.module(tree)
    found.update((_extent(node, 0), inner) for node, inner in writer.definitions)
    return template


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
