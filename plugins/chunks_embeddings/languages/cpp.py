"""C++: C's rules, and those for classes, templates and lambdas."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.language import (
    Binder,
    Definition,
    Found,
    Visible,
)
from clonegraph.plugins.chunks_embeddings.languages import c
from clonegraph.plugins.chunks_embeddings.languages._callbacks import Callbacks
from clonegraph.plugins.chunks_embeddings.languages._rules import (
    field,
    inside,
    is_only,
    kind,
)

if TYPE_CHECKING:
    from tree_sitter import Node


_NOT_CODE = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)|\"[^\"\n]*\"", re.DOTALL)
_ONLY_CPP = re.compile(
    rb"\w::[~\w]|\btemplate\s*<|\b(?:class|namespace)\s+\w[\w \t]{0,100}+\s*[{:;]|\bnamespace\s*\{"
    rb"|\b(?:public|private|protected)\s*:|#\s*include\s*<[a-z_]+>"
)


def _is_cpp_header(extension: str, content: bytes) -> bool:
    if extension != ".h":
        return False
    text = content.replace(b"\0", b"").replace(b"\r", b"\n")  # UTF-16, and any line ends
    hints = (b"::", b"template", b"class", b"namespace", b"public", b"private", b"include")
    return any(hint in text for hint in hints) and bool(_ONLY_CPP.search(_NOT_CODE.sub(b"", text)))


def _function(node: Node) -> Found | None:
    declarator = field(node, "declarator")
    while kind(declarator) == "qualified_identifier":
        declarator = field(declarator, "name")
    if declarator and declarator.type == "operator_cast":
        return Found(field(declarator, "type") or declarator, kind="method", borrowed_name=True)
    if (found := c.function(node)) is None:
        return None
    name, owner = found.name, None
    while name.type in ("qualified_identifier", "template_function"):
        owner = field(name, "scope") or owner
        name = field(name, "name") or name.children[-1]
    owner = field(owner, "name") or owner
    return Found(name, owner=owner, borrowed_name=found.borrowed_name)


def _bound_lambda(node: Node) -> Found | None:
    declarator = node.parent
    name = field(declarator, "declarator") if kind(declarator) == "init_declarator" else None
    if not (declarator and name and name.type == "identifier"):
        return None
    return Found(name, extent=declarator.parent if is_only(declarator) else declarator)


_C = c.LANGUAGE
_RECORDS = "struct_specifier union_specifier enum_specifier"

LANGUAGE = replace(
    _C,
    name="cpp",
    grammar="tree_sitter_cpp",
    extensions=".cpp .cc .cxx .c++ .hpp .hh .hxx .h++ .ipp .tpp .inl .cppm .ixx",
    claims=_is_cpp_header,
    literals=f"{_C.literals} raw_string_literal user_defined_literal",
    accessors=". -> ::",
    types="primitive_type namespace_identifier",
    not_statements="using_declaration namespace_alias_definition",
    definitions={
        "function_definition": Definition("function", find=_function),
        "lambda_expression": Definition("function", find=_bound_lambda),
        f"{_RECORDS} class_specifier": _C.definitions[_RECORDS],
    },
    minor_definitions={
        **_C.minor_definitions,
        "lambda_expression": Callbacks(
            "argument_list",
            {
                "init_declarator": "declarator",
                "field_declaration": "declarator",
                "assignment_expression": "left",
                "initializer_pair": "",
            },
        ),
    },
    wrappers="template_declaration",
    surroundings=inside("...;", "struct W {...};"),
    scoping=replace(
        c.SCOPING,
        functions="function_definition lambda_expression",
        blocks=f"""{c.SCOPING.blocks} for_range_loop if_statement while_statement switch_statement
            catch_clause""",
        classes="field_declaration_list declaration_list",
        binders=(
            Binder("for_range_loop.declarator", Visible.BODY),
            Binder("lambda_capture_initializer.left", Visible.BODY),
        ),
        patterns=f"""{c.SCOPING.patterns} reference_declarator>* variadic_declarator>*
            structured_binding_declarator>*""",
        receivers="this",
        implicit_receiver=True,
        overloads=True,
        special={
            **c.SCOPING.special,
            "lambda_expression catch_clause": c.SCOPING.special["function_definition"],
        },
    ),
)
