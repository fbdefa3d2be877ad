"""Go."""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.language import (
    Binder,
    Definition,
    Found,
    Language,
    Scoping,
    Visible,
)
from clonegraph.plugins.chunks_embeddings.languages._callbacks import Callbacks
from clonegraph.plugins.chunks_embeddings.languages._rules import (
    descendants,
    field,
    has,
    inside,
    is_only,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, STATEMENT_END, Stream

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_JUMPS = ("return", "break", "continue")


def _method(node: Node) -> Found | None:
    name, receiver = field(node, "name"), field(node, "receiver")
    owner = next(descendants(receiver, "type_identifier"), None) if receiver else None
    return Found(name, owner=owner) if name else None


def _type(node: Node) -> Found | None:
    name, declaration = field(node, "name"), node.parent
    if name is None or kind(field(node, "type")) not in ("struct_type", "interface_type"):
        return None
    return Found(name, extent=None if _is_group(declaration) else declaration)


def _is_group(declaration: Node | None) -> bool:
    return declaration is None or any(kind(declaration.child(i)) == "(" for i in (0, 1))


def _bound_literal(node: Node) -> Found | None:
    """`f := func() {}`, `f = func() {}` or `var f = func() {}`."""
    values = node.parent
    statement = values.parent if values and values.type == "expression_list" else None
    targets = field(statement, "left")
    name = (
        targets.children[-1] if targets and targets.child_count == 1 else field(statement, "name")
    )
    if not (statement and name and name.type == "identifier" and is_only(node)):
        return None
    is_declared = statement.type == "var_spec" and not _is_group(statement.parent)
    return Found(name, extent=statement.parent if is_declared else statement)


def _keys(node: Node, names: Names) -> None:
    """A key is a field or a value, and only a type that is spelled out says which."""
    literal_type = kind(field(node.parent, "type"))
    if literal_type in ("map_type", "slice_type", "array_type", "implicit_length_array_type"):
        return
    for element in node.children:
        key = field(element, "key")
        if key and key.child_count == 1 and key.children[0].type == "identifier":
            is_field = literal_type == "struct_type" or word(key) == word(field(element, "value"))
            (names.exclude if is_field else names.keep_within)(key)


def _type_switch(node: Node, names: Names) -> None:
    alias, value = field(node, "alias"), field(node, "value")
    if alias and value:
        names.bind(alias, Visible.AFTER, value)


def _end_at_comments(stream: Stream) -> None:
    """A comment with a line end in it is one: after `return`, it ends the statement."""
    edits = {}
    for start, end in stream.comments:
        if b"\n" in stream.source[start:end]:
            index = bisect_left(stream.starts, start)
            if 0 < index < len(stream.texts) and stream.texts[index - 1] in _JUMPS:
                is_marked = stream.texts[index] in (STATEMENT_END, "}", "case", "default")
                edits[index] = [] if is_marked else [(stream.starts[index], STATEMENT_END, LAYOUT)]
    stream.splice((index, index, tokens) for index, tokens in edits.items())


LANGUAGE = Language(
    name="go",
    grammar="tree_sitter_go",
    extensions=".go",
    literals="""interpreted_string_literal raw_string_literal rune_literal int_literal float_literal
        imaginary_literal true false nil""",
    members="field_identifier label_name",
    types="package_identifier",
    statement_lists="""source_file statement_list field_declaration_list interface_type
        const_declaration var_spec_list type_declaration import_spec_list""",
    bodies="""statement_list field_declaration_list interface_type expression_switch_statement>*
        type_switch_statement>* select_statement>*""",
    not_statements="import_declaration package_clause",
    definitions={
        "function_declaration": Definition("function"),
        "method_declaration": Definition("method", find=_method),
        "func_literal": Definition("function", find=_bound_literal),
        "type_spec": Definition("class", "", _type),
    },
    minor_definitions={
        "func_literal": Callbacks(
            "argument_list",
            dict.fromkeys(
                ("keyed_element", "var_spec", "short_var_declaration", "assignment_statement"), ""
            ),
        )
    },
    surroundings=inside("...", "type (...)", "var (...)"),
    refine=_end_at_comments,
    scoping=Scoping(
        functions="function_declaration method_declaration func_literal function_type method_elem",
        blocks="""block if_statement for_statement expression_switch_statement type_switch_statement
            expression_case type_case default_case communication_case""",
        binders=(
            Binder("parameter_declaration.name variadic_parameter_declaration.name", Visible.BODY),
            Binder("short_var_declaration.left var_spec.name const_spec.name", Visible.AFTER),
            Binder("range_clause.left receive_statement.left", Visible.AFTER, when=has(":=")),
        ),
        patterns="expression_list>*",
        types_are_variables=True,
        special={"literal_value": _keys, "type_switch_statement": _type_switch},
    ),
)
