"""PHP."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.language import (
    Binder,
    Definition,
    Found,
    Language,
    Minor,
    Scoping,
    Visible,
)
from clonegraph.plugins.chunks_embeddings.languages._callbacks import Callbacks
from clonegraph.plugins.chunks_embeddings.languages._rules import (
    always,
    child,
    descendants,
    drop_final_line_end,
    field,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    LITERAL,
    SYNTAX,
    VARIABLE,
    Stream,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_REFLECTIVE = ("compact", "extract", "get_defined_vars", "eval", "parse_str")
_FUNCTIONS = "function_definition method_declaration anonymous_function"


def _bound_closure(node: Node) -> Found | None:
    assignment = node.parent
    name = field(assignment, "left") if kind(assignment) == "assignment_expression" else None
    return Found(name, extent=assignment) if name and name.type == "variable_name" else None


def _mend(stream: Stream) -> None:
    if stream.texts and stream.sorts[0] == LITERAL:  # the grammar skips a page's first blanks
        stream.texts[0] = stream.source[: stream.end(0)].decode()
        stream.starts[0] = 0
    _keep_data(stream)
    drop_final_line_end(stream)
    _mend_accessors(stream)


def _keep_data(stream: Stream) -> None:
    """All that follows `__halt_compiler();` is data, however much it looks like code."""
    if b"__halt_compiler" not in stream.source.lower():
        return
    texts = stream.texts
    for index, text in enumerate(texts[:-3]):
        if text.lower() == "__halt_compiler" and texts[index + 1 : index + 4] == ["(", ")", ";"]:
            end = stream.end(index + 3)
            data = stream.source[end:].decode()
            stream.splice([(index + 4, len(texts), [(end, data, LITERAL)] if data.strip() else [])])
            stream.comments = [span for span in stream.comments if span[0] < end]
            stream.nodes = [node for node in stream.nodes if node.end_byte <= end]
            return


def _mend_accessors(stream: Stream) -> None:
    """`$a->$b` and `A::$b()` read the variable `$b`. Only `A::$b` is a member."""
    texts = stream.texts
    for found in re.finditer(re.escape(bytes([ACCESSOR, VARIABLE])), bytes(stream.sorts)):
        index = found.start()
        is_static = texts[index] == "::" and texts[index + 2 : index + 3] != ["("]
        if texts[index + 1].startswith("$") and not is_static:
            stream.sorts[index] = SYNTAX


def _call(node: Node, names: Names) -> None:
    function = (
        word(node.children[0]).lower().lstrip("\\") if node.children[0].child_count < 3 else ""
    )
    if function not in _REFLECTIVE:
        return
    arguments = word(field(node, "arguments"))
    if function == "compact" and re.fullmatch(r"""\((?:[\s,\[\]]|'\w+'|"\w+")*\)""", arguments):
        for name in re.findall(r"\w+", arguments):
            names.keep(f"${name}", node.start_byte)
    else:
        _freeze(node, names)


def _freeze(node: Node, names: Names) -> None:
    names.freeze(node.start_byte)


def _captures(node: Node, names: Names) -> None:
    for name in descendants(node, "variable_name"):
        names.capture(name)


def _surroundings(snippet: str) -> Iterator[tuple[str, str]]:
    yield "<?php\n", ""
    yield "<?php class W {\n", "\n}"
    yield "<?php\n", "\n;"
    if snippet.startswith(("get", "set")):
        yield "<?php class W { public $w {\n", "\n}}"


def _hook(node: Node, source: bytes) -> Minor | None:
    declaration = node.parent.parent if node.parent else None
    name = field(child(declaration, "property_element") or declaration, "name")
    return Minor(f"{word(name)}.{word(child(node, 'name'))}")


LANGUAGE = Language(
    name="php",
    grammar="tree_sitter_php:language_php",
    extensions=".php .phtml",
    interpreters="php",
    literals="string nowdoc integer float boolean null text text_interpolation",
    templates="encapsed_string heredoc shell_command_expression",
    interpolations="variable_name dynamic_variable_name",
    variables="variable_name name",
    labels="argument.name",
    accessors="-> ?-> :: \\",
    types="""named_type primitive_type cast_type base_clause class_interface_clause
        object_creation_expression>name""",
    bodies="""compound_statement colon_block declaration_list enum_declaration_list switch_block
        match_block case_statement>* default_statement>*""",
    not_statements="php_tag namespace_use_declaration",
    imports=r"(?:namespace|declare|(?:require|include)(?:_once)?)\b[^{};]*+;",
    definitions={
        "function_definition": Definition("function"),
        "method_declaration": Definition("method"),
        "anonymous_function arrow_function": Definition("function", find=_bound_closure),
        "class_declaration interface_declaration trait_declaration enum_declaration": Definition(
            "class"
        ),
    },
    minor_definitions={
        "anonymous_function arrow_function": Callbacks(
            "arguments",
            {"assignment_expression": "left", "array_element_initializer": "", "argument": "name"},
        ),
        "property_hook": _hook,
    },
    surroundings=_surroundings,
    scoping=Scoping(
        functions=f"{_FUNCTIONS} property_hook",
        blocks="arrow_function",
        classes="declaration_list enum_declaration_list",
        barriers=f"{_FUNCTIONS} property_hook declaration_list enum_declaration_list",
        binders=(
            Binder("simple_parameter.name variadic_parameter.name", Visible.SCOPE),
            Binder("property_promotion_parameter.name", Visible.SCOPE, keep=always),
        ),
        patterns="by_ref>*",
        never_bound=r"\$(?:this|GLOBALS|_[A-Z]+|http_response_header)",
        bound_by_mention=r"\$\w",
        unsure="global_declaration>*",
        receivers="$this self static",
        special={
            "function_call_expression": _call,
            "anonymous_function_use_clause": _captures,
            """dynamic_variable_name include_expression include_once_expression require_expression
            require_once_expression""": _freeze,
        },
    ),
    opening_tag="<?php",
    refine=_mend,
)
