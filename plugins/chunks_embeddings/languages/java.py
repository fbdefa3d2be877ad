"""Java."""

from __future__ import annotations

import re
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

_ESCAPE = re.compile(rb"\\(?:\\|(u+000[aAdD]))")
_JUMPS = ("return_statement", "throw_statement", "continue_statement", "break_statement")


def _decode_line_ends(source: bytes) -> bytes:
    r"""Java reads `\u000a` before all else, so it ends a line comment."""
    if b"u000" not in source:
        return source
    return _ESCAPE.sub(lambda found: b"\n".ljust(len(found[0])) if found[1] else found[0], source)


def _bound_lambda(node: Node) -> Found | None:
    declarator = node.parent
    name = field(declarator, "name") if kind(declarator) == "variable_declarator" else None
    if not (declarator and name):
        return None
    return Found(name, extent=declarator.parent if is_only(declarator) else declarator)


def _pattern_variable(node: Node, names: Names) -> None:
    """`a instanceof T t` binds `t` only where the test is known to have passed."""
    name = field(node, "name") or (None if field(node, "left") else node.named_children[-1])
    if name is None or name.type != "identifier":
        return
    if (found := _whole_test(node)) is None:
        return
    test, parent, passed = found
    end = test.end_byte
    branch = field(parent, "consequence") if test == field(parent, "condition") else None
    if parent.type == "switch_label" and parent.parent:
        end = parent.parent.end_byte
    elif passed and (branch := branch or field(parent, "body")):
        end = branch.end_byte
    elif branch and _jumps(branch) and not field(parent, "alternative"):
        names.bind_between(name, [(name.start_byte, end), (parent.end_byte, None)])
        return
    names.bind_between(name, [(name.start_byte, end)])


def _whole_test(pattern: Node) -> tuple[Node, Node, bool] | None:
    """The largest expression that implies a match, its parent, and the value with which it does."""
    outcome = True
    for test, parent in ancestors(pattern):
        if parent.type == "unary_expression":
            outcome = not outcome
        elif not (
            parent.type.startswith(("record_pattern", "pattern", "instanceof", "parenthesized"))
            or kind(field(parent, "operator")) == ("&&" if outcome else "||")
        ):
            return test, parent, outcome
    return None


def _jumps(statement: Node) -> bool:
    inner = [it for it in statement.named_children if not it.is_extra]
    return (inner[-1] if statement.type == "block" and inner else statement).type in _JUMPS


def _case_label(node: Node, names: Names) -> None:
    """`case A` may name an enum's constant, whatever local is called `A`."""
    if constant := child(node, "identifier"):
        names.keep(word(constant), constant.start_byte)


def _initializer(block: Node, source: bytes) -> Minor | None:
    is_member = kind(block.parent) in ("class_body", "enum_body_declarations")
    return Minor("<initializer>") if is_member else None


LANGUAGE = Language(
    name="java",
    grammar="tree_sitter_java",
    extensions=".java",
    comments="line_comment block_comment",
    literals="""string_literal character_literal decimal_integer_literal hex_integer_literal
        octal_integer_literal binary_integer_literal decimal_floating_point_literal
        hex_floating_point_literal true false null_literal""",
    members="""element_value_pair.key labeled_statement>identifier break_statement>identifier
        continue_statement>identifier annotation.name marker_annotation.name""",
    accessors=". ::",
    types="integral_type floating_point_type boolean_type void_type",
    bodies="""block constructor_body class_body interface_body enum_body_declarations
        annotation_type_body switch_block switch_block_statement_group""",
    not_statements="import_declaration package_declaration module_declaration",
    definitions={
        "method_declaration constructor_declaration compact_constructor_declaration": Definition(
            "method"
        ),
        """class_declaration interface_declaration enum_declaration record_declaration
        annotation_type_declaration""": Definition("class"),
        "lambda_expression": Definition("function", find=_bound_lambda),
    },
    minor_definitions={
        "lambda_expression": Callbacks(
            "argument_list", {"variable_declarator": "name", "assignment_expression": "left"}
        ),
        "static_initializer": lambda *_: Minor("<static>"),
        "block": _initializer,
    },
    surroundings=inside("class W {...}", by_start={r"(?:\w+|\([^()]*\))\s*->": "w = ...;"}),
    prepare=_decode_line_ends,
    scoping=Scoping(
        functions="""method_declaration constructor_declaration compact_constructor_declaration
            lambda_expression""",
        blocks="""block constructor_body for_statement enhanced_for_statement catch_clause
            switch_block try_with_resources_statement""",
        classes="class_body interface_body enum_body annotation_type_body record_declaration",
        binders=(
            Binder(
                """formal_parameter.name spread_parameter>variable_declarator resource.name
                catch_formal_parameter.name lambda_expression.parameters
                local_variable_declaration.declarator""",
                Visible.ONWARD,
            ),
            Binder(
                "field_declaration.declarator constant_declaration.declarator enum_constant.name",
                Visible.SCOPE,
            ),
            Binder("enhanced_for_statement.name", Visible.BODY),
        ),
        patterns="variable_declarator.name inferred_parameters>*",
        ends_after="try_with_resources_statement.body",
        receivers="this",
        implicit_receiver=True,
        overloads=True,
        calls_are_not_variables=True,
        special={
            "instanceof_expression type_pattern record_pattern_component": _pattern_variable,
            "switch_label": _case_label,
        },
    ),
)
