"""Python. Its canonical form comes from `ast`, not from these tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from clonegraph.errors import AnalysisError
from clonegraph.plugins.chunks_embeddings.language import Definition, Found, Language
from clonegraph.plugins.chunks_embeddings.languages._callbacks import Callbacks
from clonegraph.plugins.chunks_embeddings.stream import Piece, literal_piece

if TYPE_CHECKING:
    from tree_sitter import Node

# CPython stops at 100 levels. The grammar's scanner overruns a buffer at about 500.
MAX_INDENTATION_DEPTH = 200

_INDENTATION = re.compile(rb"\n([ \t]*)[^\s#]")
_BRACKET_OR_LINE_END = (
    rb"(?s)(\"\"\"|''')(?:\\.|.)*?(?:\1|\Z)|\"(?:\\.|[^\"\\\n])*+\"?|'(?:\\.|[^'\\\n])*+'?"
    rb"|#[^\n]*\n|\\\n|[][(){}\n]"
)
_HEADER = re.compile(r"^([ \t]*)(?:@|def\b|class\b|async\b)", re.MULTILINE)


def _refuse_deep_indentation(source: bytes) -> bytes:
    if b" " * (MAX_INDENTATION_DEPTH // 2) not in source and b"\t" not in source:
        return source
    widths = [len(indent) + 7 * indent.count(b"\t") for indent in _INDENTATION.findall(source)]
    levels = [0]
    for width in widths if len(set(widths)) > MAX_INDENTATION_DEPTH else ():
        while levels and levels[-1] >= width:
            levels.pop()
        levels.append(width)
        if len(levels) > MAX_INDENTATION_DEPTH:
            raise AnalysisError(f"it is indented more than {MAX_INDENTATION_DEPTH} levels deep")
    return source


def _join_bracketed_lines(source: bytes) -> bytes:
    """The grammar ends a block at a line inside brackets that is indented less than it."""
    shown = bytearray(source)
    depth = 0
    for found in re.finditer(_BRACKET_OR_LINE_END, source):
        if found[0] == b"\n" and depth > 0:
            shown[found.start()] = ord(" ")
        elif len(found[0]) == 1:
            depth = max(0, depth + (found[0] in b"([{") - (found[0] in b")]}"))
    return bytes(shown)


def _replacement_field(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """Spaces count in `{x = }`, which prints them, and in `{x:= 5}`, which is no assignment."""
    if any(child.type in ("=", "named_expression") for child in node.children):
        return [literal_piece(*node.byte_range)]
    *parts, brace = node.children
    if parts[-1].type == "format_specifier" and parts[-1].end_byte < brace.start_byte:
        return [*parts, literal_piece(parts[-1].end_byte, brace.start_byte), brace]
    return node.children


def _bound_lambda(node: Node) -> Found | None:
    """`f = lambda: ...` as a statement of its own, with no annotation."""
    name, value = node.child(0), node.child(2)
    is_statement = node.parent is not None and node.parent.type == "expression_statement"
    if name and name.type == "identifier" and value and value.type == "lambda" and is_statement:
        return Found(name)
    return None


def _surroundings(snippet: str) -> Iterator[tuple[str, str]]:
    yield "if 1:\n", ""
    if snippet.startswith("lambda"):
        yield "(", "\n)"
    # A decorated method, cut at its first byte, has lost the indentation of its first line only.
    if header := _HEADER.search(snippet, 1):
        yield f"if 1:\n{header[1]}", ""


_CALLBACKS = Callbacks(
    "argument_list", {"assignment": "left", "keyword_argument": "name", "pair": "key"}
)


LANGUAGE = Language(
    name="python",
    grammar="tree_sitter_python",
    extensions=".py .pyi .pyw .gyp .wsgi",
    filenames="sconstruct sconscript wscript",
    interpreters="python pypy",
    comments="comment line_continuation",
    literals="integer float true false none",
    templates="string format_specifier",
    interpolations="interpolation format_expression",
    labels="keyword_argument.name",
    types="""typed_parameter.type typed_default_parameter.type assignment.type
        function_definition.return_type""",
    statement_lists="module decorated_definition",
    indented_blocks="block",
    line_continuation=True,
    bodies="block",
    not_statements="import_statement import_from_statement future_import_statement",
    # A docstring, and imports under a guard.
    imports=r"""[rRuU]?["'].*["']|if (?:\w+\.)?TYPE_CHECKING:.*|try:\s+(?:from|import) .*""",
    definitions={
        "function_definition": Definition("function"),
        "class_definition": Definition("class"),
        "assignment": Definition("function", body="right", find=_bound_lambda),
    },
    minor_definitions={"lambda": _CALLBACKS},
    wrappers="decorated_definition",
    surroundings=_surroundings,
    canonicaliser="clonegraph.plugins.chunks_embeddings.canonical.python",
    repair=_join_bracketed_lines,
    lexer="clonegraph.plugins.chunks_embeddings.languages._python_lexer",
    prepare=_refuse_deep_indentation,
    splitters={"interpolation format_expression": _replacement_field},
)
