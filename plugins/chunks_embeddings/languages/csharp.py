"""C#."""

from __future__ import annotations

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
from clonegraph.plugins.chunks_embeddings.languages._preprocessor import Preprocessor
from clonegraph.plugins.chunks_embeddings.languages._rules import (
    ancestors,
    child,
    field,
    inside,
    is_only,
    kind,
    word,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_PREPROCESSOR = Preprocessor(rb"""@\$?"(?:[^"]|"")*+"|"(?P<mark>""+)(?s:.*?)(?:"(?P=mark)|\Z)""")
_LAMBDA = r"(?:async\s+|static\s+)*(?:(?:\w+|\([^()]*\))\s*=>|delegate\s*[({])"
_METHODS = """method_declaration constructor_declaration destructor_declaration
    local_function_statement operator_declaration conversion_operator_declaration"""
_TYPES = "class_declaration struct_declaration interface_declaration record_declaration"


def _operator(node: Node) -> Found | None:
    name = field(node, "operator") or field(node, "type")
    return Found(name, borrowed_name=True) if name else None


def _property(node: Node) -> Found | None:
    """A property or indexer with code in it, which `{ get; set; }` has not."""
    accessors = field(node, "accessors")
    has_code = accessors and any(field(it, "body") for it in accessors.named_children)
    name = field(node, "name") or child(node, "this")
    if name and (has_code or child(node, "arrow_expression_clause")):
        return Found(name, borrowed_name=name.type == "this")
    return None


def _bound_lambda(node: Node) -> Found | None:
    declarator = node.parent
    name = field(declarator, "name") if kind(declarator) == "variable_declarator" else None
    if not (declarator and name):
        return None
    declaration = declarator.parent if is_only(declarator) else None
    statement = declaration.parent if declaration else None
    is_alone = kind(statement) in ("local_declaration_statement", "field_declaration")
    return Found(name, extent=statement if is_alone else declarator)


def _name_of(node: Node, names: Names) -> None:
    if node.children[0].type == "identifier" and word(node.children[0]) == "nameof":
        for index in names.tokens(node):  # an attribute's `nameof(a)` is outside the scope of `a`
            names.mentions.append((index, names.stream.texts[index]))


def _anonymous_object(node: Node, names: Names) -> None:
    """`new { a }` has a member `a`, and in `new { a = b }`, `a` is no variable."""
    parts = [it for it in node.children if not it.is_extra]
    for before, name, after in zip(parts, parts[1:], parts[2:], strict=False):
        if name.type == "identifier" and before.type != "=":
            (names.exclude if after.type == "=" else names.keep_within)(name)


def _tuple(node: Node, names: Names) -> None:
    """`(a, b)` has the members `a` and `b`, unless it takes another tuple's type at once."""
    if kind(node.parent) not in ("assignment_expression", "return_statement", "switch_expression"):
        for item in node.named_children:
            if item.child_count == 1 and item.children[0].type == "identifier":
                names.keep_within(item)


def _join(node: Node, names: Names) -> None:
    keyword = child(node, "in")
    if keyword and (name := keyword.prev_named_sibling) and (equals := child(node, "equals")):
        names.bind(name, Visible.AFTER, equals)


def _first_name(node: Node, names: Names) -> None:
    if node.type == "with_initializer" or child(node, ":"):
        names.exclude(node.children[0])


def _pattern_variable(node: Node, names: Names) -> None:
    """It lasts to the end of the block, or of its `case`, or of a statement that is a branch."""
    name = field(node, "name")
    if name is None:
        return
    for inner, outer in ancestors(node):
        if outer.type == "switch_section" or inner.type.endswith(
            ("_statement", "arrow_expression_clause")
        ):
            limit = outer if outer.type == "switch_section" else inner
            is_whole_scope = outer.type == "block"
            names.bind_between(
                name, [(name.start_byte, None if is_whole_scope else limit.end_byte)]
            )
            return


def _event(node: Node, source: bytes) -> Minor | None:
    name = field(node, "name")
    return Minor(word(name), name=name) if name else None


LANGUAGE = Language(
    name="csharp",
    grammar="tree_sitter_c_sharp",
    extensions=".cs .csx",
    comments="comment documentation_comment",
    literals="""string_literal verbatim_string_literal raw_string_literal character_literal
        integer_literal real_literal boolean_literal null_literal interpolation_format_clause""",
    templates="interpolated_string_expression",
    interpolations="interpolation",
    variables="identifier implicit_parameter",
    members="""labeled_statement>identifier attribute.name attribute_argument.name
        tuple_element.name
        object_creation_expression>initializer_expression>assignment_expression.left
        implicit_object_creation_expression>initializer_expression>assignment_expression.left
        assignment_expression>initializer_expression>assignment_expression.left""",
    labels="argument.name",
    accessors=". -> ::",
    types="""predefined_type type_argument_list base_list>identifier variable_declaration.type
        parameter.type method_declaration.returns property_declaration.type cast_expression.type
        object_creation_expression.type foreach_statement.type catch_declaration.type
        declaration_pattern.type declaration_expression.type typeof_expression.type""",
    bodies="""block declaration_list extension_body accessor_list switch_body switch_section
        switch_expression>switch_expression_arm""",
    not_statements="using_directive extern_alias_directive file_scoped_namespace_declaration",
    definitions={
        "method_declaration constructor_declaration destructor_declaration": Definition("method"),
        "operator_declaration conversion_operator_declaration": Definition(
            "method", find=_operator
        ),
        "property_declaration indexer_declaration": Definition("method", "", _property),
        "local_function_statement": Definition("function"),
        "lambda_expression": Definition("function", find=_bound_lambda),
        f"{_TYPES} enum_declaration": Definition("class", ""),
    },
    minor_definitions={
        "lambda_expression anonymous_method_expression": Callbacks(
            "argument_list",
            {
                **dict.fromkeys(
                    ("variable_declarator", "property_declaration", "argument"), "name"
                ),
                "assignment_expression": "left",
            },
        ),
        "event_declaration": _event,
    },
    surroundings=inside("class W {...}", by_start={_LAMBDA: "w = ...;"}),
    scoping=Scoping(
        functions=f"""{_METHODS} lambda_expression anonymous_method_expression indexer_declaration
            delegate_declaration arrow_expression_clause""",
        blocks="""block for_statement foreach_statement while_statement do_statement catch_clause
            using_statement fixed_statement switch_body switch_expression_arm query_expression""",
        classes=_TYPES,
        binders=(
            Binder(
                """parameter.name parameter_list.name lambda_expression>implicit_parameter
                variable_declarator.name catch_declaration.name declaration_expression.name
                parenthesized_variable_designation.name""",
                Visible.ONWARD,
            ),
            Binder("foreach_statement.left", Visible.BODY),
            Binder("from_clause.name let_clause.name", Visible.AFTER),
            Binder("join_into_clause>identifier query_expression>identifier", Visible.ONWARD),
            Binder("local_function_statement.name", Visible.OUTSIDE),
        ),
        unsure="goto_statement>identifier",
        receivers="this",
        implicit_receiver=True,
        overloads=True,
        special={
            "invocation_expression": _name_of,
            "anonymous_object_creation_expression": _anonymous_object,
            "join_clause": _join,
            "tuple_expression": _tuple,
            "with_initializer subpattern": _first_name,
            "declaration_pattern recursive_pattern": _pattern_variable,
        },
    ),
    prepare=_PREPROCESSOR.hide_directives,
    refine=_PREPROCESSOR.add_directives,
)
