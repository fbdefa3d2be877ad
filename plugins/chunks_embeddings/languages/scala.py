"""Scala 2 and 3."""

from __future__ import annotations

import re
from collections.abc import Sequence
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
    field,
    inside,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    BLOCK_END,
    BLOCK_START,
    STATEMENT_END,
    Piece,
    layout_piece,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_CLOSING = (
    "compilation_unit",
    "block",
    "indented_block",
    "template_body",
    "with_template_body",
    "enum_body",
    "case_block",
    "indented_cases",
    "arguments",
    "function_definition",
)
_BRANCHING = re.compile(r"\b(?:if|try)\b")
_CLASSES = "class_definition object_definition trait_definition enum_definition"


def _named(node: Node) -> Found | None:
    name = field(node, "name")
    return Found(name, borrowed_name=word(name) == "this") if name else None


def _bound_lambda(node: Node) -> Found | None:
    name = field(node, "pattern")
    is_function = kind(field(node, "value")) == "lambda_expression"
    return Found(name) if name and name.type == "identifier" and is_function else None


def _indented(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """One statement is the same on the next line, unless what follows could be a part of it."""
    statements = [it for it in node.children if it.is_named and not it.is_extra]
    around = (it for _, it in ancestors(node) if it.type in _CLOSING or it.end_byte > node.end_byte)
    outer = kind(next(around, None))
    is_closed, is_branch = outer in _CLOSING, outer in ("if_expression", "try_expression")
    if len(statements) == 1 and (is_closed or (is_branch and not _BRANCHING.search(word(node)))):
        return node.children
    parts: list[Node | Piece] = [layout_piece(BLOCK_START)]
    later = {it.id for it in statements[1:]}
    for part in node.children:
        parts += [layout_piece(STATEMENT_END), part] if part.id in later else [part]
    return [*parts, layout_piece(BLOCK_END)]


def _enumerator(node: Node, names: Names) -> None:
    """`a <- b if a > 0`: the guard sees `a`, and `b` does not."""
    parts = [it for it in node.named_children if not it.is_extra]
    if len(parts) > 1:
        names.bind(parts[0], Visible.AFTER, parts[1])


def _stable_identifier(node: Node, names: Names) -> None:
    """The pattern `` `a` `` compares with the variable `a`."""
    if pattern := field(node, "pattern"):
        for name in re.findall(r"`(\w+)`", word(pattern)):
            names.keep(name, node.start_byte)


def _postfix(node: Node, names: Names) -> None:
    names.keep_within(node.children[-1])


_CALLBACKS = Callbacks(
    "arguments",
    {"val_definition": "pattern", "var_definition": "pattern", "assignment_expression": "left"},
    "call_expression infix_expression",
)
_CALLS = ("call_expression", "infix_expression", "arguments")


def _block(node: Node, source: bytes) -> Minor | None:
    """One that is passed to a method, unlike the body of an `if` or a `def`."""
    return _CALLBACKS(node, source) if kind(node.parent) in _CALLS else None


def _lambda(node: Node, source: bytes) -> Minor | None:
    """In `a.map { b => c }` the block is the chunk."""
    block = node.parent if kind(node.prev_sibling) == "{" else None
    is_all_of_block = block is not None and kind(block.parent) in _CALLS
    return None if is_all_of_block else _CALLBACKS(node, source)


def _value(node: Node, source: bytes) -> Minor | None:
    """A member that a block computes, such as a `lazy val`."""
    name = field(node, "pattern") or field(node, "name")
    value = kind(field(node, "value") or field(node, "body"))
    is_member = kind(node.parent) not in ("block", "indented_block", "case_clause")
    has_code = value == "case_block" or (is_member and value in ("block", "indented_block"))
    return Minor(word(name), name=name) if kind(name) == "identifier" and has_code else None


LANGUAGE = Language(
    name="scala",
    grammar="tree_sitter_scala",
    extensions=".scala .sc .sbt",
    interpreters="scala",
    comments="comment block_comment",
    literals="""string character_literal integer_literal floating_point_literal boolean_literal
        null_literal xml_text xml_string""",
    templates="interpolated_string",
    interpolations="interpolation",
    members="interpolated_string_expression.interpolator",
    calls="infix_expression.operator",
    labels="arguments>assignment_expression.left",
    statement_lists="""compilation_unit block case_clause case_block enumerators""",
    indented_blocks="indented_cases template_body enum_body with_template_body",
    bodies="""block indented_block template_body with_template_body enum_body case_block
        indented_cases case_clause.body enumerators extension_definition.body""",
    not_statements="import_declaration export_declaration",
    imports=r"package [\w.]+",
    definitions={
        "function_definition": Definition("function", find=_named),
        "val_definition": Definition("function", "", _bound_lambda),
        _CLASSES: Definition("class", ""),
    },
    minor_definitions={
        "block case_block colon_argument": _block,
        "lambda_expression": _lambda,
        "val_definition var_definition given_definition": _value,
    },
    surroundings=inside("object W {...}", by_start={"[{]": "val w = w..."}),
    splitters={"indented_block": _indented},
    scoping=Scoping(
        functions="""function_definition function_declaration lambda_expression colon_argument
            extension_definition""",
        blocks="block indented_block case_clause for_expression",
        classes=f"{_CLASSES} given_definition template_body with_template_body",
        binders=(
            Binder("parameter.name", Visible.AFTER),
            Binder("lambda_expression.parameters colon_argument.lambda_start", Visible.ONWARD),
            Binder(
                "val_definition.pattern var_definition.pattern case_clause.pattern", Visible.SCOPE
            ),
            Binder("function_definition.name", Visible.OUTSIDE),
        ),
        patterns="""bindings>* binding.name identifiers>* tuple_pattern>* case_class_pattern.pattern
            typed_pattern.pattern capture_pattern.name capture_pattern.pattern infix_pattern.left
            infix_pattern.right repeat_pattern.pattern""",
        never_bound="_|this|[A-Z`].*",
        unsure="import_declaration.path import_declaration>*",
        receivers="this",
        implicit_receiver=True,
        overloads=True,
        special={
            "enumerator": _enumerator,
            "case_clause": _stable_identifier,
            "postfix_expression": _postfix,
        },
    ),
)
