"""JavaScript, with JSX."""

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
    child,
    field,
    has,
    inside,
    is_only,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import Piece, literal_piece

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
# These leave a value as it is: `(() => {}) as Handler`.
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
# JSX drops the whitespace around a line end, or makes one space of it between words. So two
# tokens in a row stand for one space, and any other whitespace is part of a token.
_JSX_WORD = re.compile(
    rb"(?:\A[ \t]++)?[^ \t\n]++(?:(?! [^ \t])[ \t]++[^ \t\n]++)*+(?:[ \t]++\Z)?|\A[ \t]++\Z"
)
# `require`, an export of another module's names, or a directive such as "use strict".
_IMPORT = (
    r"(?:(?:const|let|var)\s[^=;]*+=\s*)?require\([^()]*\)(?:\.\w+|\([^()]*\))*;?"
    r"""|export\s+(?:type\s+)?(?:\*(?:\s+as\s+\w+)?|\{[^{}]*\})\s*from\b.*|["']use \w+["'];?"""
)


def bound_value(node: Node) -> Found | None:
    """A function or class that a declarator, an assignment, a key or a field gives a name."""
    value = field(node, "value") or field(node, "right")
    while value and value.type in _WRAPPERS:
        value = next((it for it in value.named_children if not it.is_extra), None)
    if kind(value) not in (*_FUNCTIONS, "class"):
        return None
    name = node.named_children[0] if node.type in ("pair", "assignment_expression") else None
    name = name or field(node, "name") or field(node, "property")
    if word(name) == "module.exports" and field(value, "name"):
        return None  # its own name says more
    is_member = kind(name) == "member_expression"
    name = field(name, "property") if is_member else name
    if name is None or name.type.endswith(("pattern", "expression")):
        return None
    is_alone = node.type == "variable_declarator" and is_only(node)
    return Found(
        name,
        extent=node.parent if is_alone else None,
        kind="class" if kind(value) == "class" else "method" if node.type == "pair" else None,
    )


def _named_expression(node: Node) -> Found | None:
    """`function f() {}` as an argument or a default export, where nothing else names it."""
    name = field(node, "name")
    parent = node.parent if name or node.type != "arrow_function" else None
    while parent and parent.type in _WRAPPERS:
        parent = parent.parent
    if parent is None or (parent.type in _BINDING and bound_value(parent)):
        return None
    if name is None and (keyword := child(parent, "default")) and parent.type == "export_statement":
        return Found(keyword, borrowed_name=True)
    return Found(name) if name else None


_BINDING = (
    "variable_declarator",
    "assignment_expression",
    "pair",
    "field_definition",
    "public_field_definition",
)


def _jsx_children(node: Node, source: bytes) -> Sequence[Node | Piece]:
    parts: list[Node | Piece] = []
    position = node.start_byte
    for part in node.children:
        if part.type not in ("jsx_text", "html_character_reference", "comment"):
            for text in _JSX_WORD.finditer(source[position : part.start_byte]):
                parts.append(literal_piece(position + text.start(), position + text.end()))
            parts.append(part)
            position = part.end_byte
    return parts


def _may_leak(function: Node) -> bool:
    """Outside strict mode, a function that is declared in a block is seen after it too."""
    parent = function.parent
    is_block = parent is not None and parent.type == "statement_block"
    return not (parent and is_block and kind(parent.parent) in FUNCTIONS.split())


def _jsx_tag(node: Node, names: Names) -> None:
    """`<a>` is an HTML tag, whatever `a` is bound to."""
    name = field(node, "name")
    if name and name.type == "identifier" and word(name)[:1].islower():
        names.exclude(name)


_CALLBACKS = Callbacks(
    "arguments",
    {
        **dict.fromkeys((*_BINDING, "jsx_attribute"), ""),
        "field_definition": "property",
        "public_field_definition": "name",
    },
)
# `memo`, `React.memo` or `_.once`, which make a function of a function, as `rows.map` does not.
_WRAPPER_NAME = re.compile(r"(?:(?:[A-Z]\w*|_)\.)?[\w$]+")


def _callback(node: Node, source: bytes) -> Minor | None:
    if field(node, "name") or kind(node.parent) == "arrow_function":
        return None  # a chunk already, or the rest of `a => b => c`
    found = _CALLBACKS(node, source)
    declarator = _wrapping_declarator(node) if found and "(" not in found.symbol else None
    name = field(declarator, "name")
    if not (found and declarator and name and word(name) == found.symbol):
        return found
    whole = declarator.parent if is_only(declarator) else declarator
    return Minor(found.symbol, first=whole, last=whole, name=name)


def _wrapping_declarator(value: Node) -> Node | None:
    """That of `const Fee = memo(forwardRef(() => {}))`, given the function."""
    for inner, outer in ancestors(value):
        if outer.type == "variable_declarator":
            return outer if inner != value else None
        if outer.type == "arguments":
            if any(it != inner and it.type in _FUNCTIONS for it in outer.named_children):
                return None
        elif outer.type == "call_expression":
            if not _WRAPPER_NAME.fullmatch(word(field(outer, "function"))):
                return None
        elif outer.type not in _WRAPPERS:
            return None
    return None


FUNCTIONS = (
    f"function_declaration generator_function_declaration method_definition {' '.join(_FUNCTIONS)}"
)

SCOPING = Scoping(
    functions=f"{FUNCTIONS} class_static_block",
    blocks="statement_block for_statement for_in_statement catch_clause switch_body class",
    classes="class_body",
    binders=(
        Binder(
            "formal_parameters>* arrow_function.parameter catch_clause.parameter", Visible.SCOPE
        ),
        Binder("lexical_declaration>variable_declarator", Visible.SCOPE),
        Binder("variable_declaration>variable_declarator", Visible.FUNCTION),
        Binder("for_in_statement.left", Visible.SCOPE, when=has("let", "const")),
        Binder("for_in_statement.left", Visible.FUNCTION, when=has("var")),
        Binder("function_expression.name generator_function.name class.name", Visible.SCOPE),
        Binder("generator_function_declaration.name class_declaration.name", Visible.OUTSIDE),
        Binder("function_declaration.name", Visible.OUTSIDE, keep=_may_leak),
    ),
    patterns="""variable_declarator.name array_pattern>* object_pattern>* pair_pattern.value
        rest_pattern>* assignment_pattern.left object_assignment_pattern.left""",
    never_bound="arguments",
    unsure="export_specifier.name",
    dynamic="eval with",
    receivers="this",
    new_receiver="function_declaration function_expression generator_function method_definition",
    special={"jsx_opening_element jsx_closing_element jsx_self_closing_element": _jsx_tag},
)

DEFINITIONS = {
    "function_declaration generator_function_declaration": Definition("function"),
    "function_expression generator_function": Definition("function", find=_named_expression),
    "method_definition": Definition("method"),
    "class_declaration": Definition("class"),
    "class": Definition("class", find=_named_expression),
    "variable_declarator assignment_expression pair": Definition("function", "", bound_value),
}

LANGUAGE = Language(
    name="javascript",
    grammar="tree_sitter_javascript",
    extensions=".js .jsx .mjs .cjs",
    filenames="jakefile",
    interpreters="node nodejs bun",
    comments="comment html_comment hash_bang_line",
    literals="string number regex true false null undefined",
    templates="template_string",
    interpolations="template_substitution",
    shorthands="shorthand_property_identifier shorthand_property_identifier_pattern",
    members="property_identifier private_property_identifier statement_identifier",
    accessors=". ?.",
    statement_lists="program statement_block class_body switch_case switch_default",
    bodies="statement_block class_body switch_body switch_case.body switch_default.body",
    not_statements="import_statement",
    imports=_IMPORT,
    definitions={**DEFINITIONS, "field_definition": Definition("method", "", bound_value)},
    minor_definitions={
        " ".join(_FUNCTIONS): _callback,
        "class_static_block": lambda *_: Minor("<static>"),
    },
    attributes="decorator",
    surroundings=inside("class W {...}", "({...})"),
    scoping=SCOPING,
    dialect="clonegraph.plugins.chunks_embeddings.languages._flow",
    splitters={"jsx_element": _jsx_children},
)
