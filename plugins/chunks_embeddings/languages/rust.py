"""Rust."""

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
    child,
    field,
    inside,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    LITERAL,
    MEMBER,
    SHORTHAND,
    VARIABLE,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

# Macros that take plain expressions. Any other may make a key or a string of a name.
_EXPRESSION_MACROS = re.compile(
    r"(?:e?print|write)(?:ln)?|format(?:_args)?|(?:debug_)?assert(?:_eq|_ne)?|vec|try|panic|todo"
    r"|unreachable|unimplemented|matches|anyhow|bail|ensure"
)
# These do after a leading format string. Before it, a bare name is a field's.
_LOGGING_MACROS = ("trace", "debug", "info", "warn", "error")
_ITEM = re.compile(rb"(?m)^[ \t]*(?:[a-z()]+ )*?(?:fn|static(?: ref)?) (\w+)")
_PLACEHOLDER = re.compile(r"\{\s*(\w+)|(\w+)\$")


def _function(node: Node) -> Found | None:
    name = field(node, "name")
    takes_self = child(field(node, "parameters"), "self_parameter")
    return Found(name, kind="method" if takes_self else None) if name else None


def _implementation(node: Node) -> Found | None:
    name = field(node, "type")
    while inner := field(name, "type") or field(name, "name"):
        name = inner
    return Found(name, borrowed_name=True) if name else None


def _bound_closure(node: Node) -> Found | None:
    name = field(node.parent, "pattern") if kind(node.parent) == "let_declaration" else None
    return Found(name, extent=node.parent) if name and name.type == "identifier" else None


def _macro(node: Node, names: Names) -> None:
    """A macro's arguments are bare tokens, so their neighbours must say what they are."""
    texts, sorts = names.stream.texts, names.sorts
    tokens = names.tokens(node)
    name = word(field(node, "macro")).removeprefix("log::").removeprefix("tracing::")
    is_plain = _EXPRESSION_MACROS.fullmatch(name) is not None or (
        name in _LOGGING_MACROS and word(child(node, "token_tree"))[1:].lstrip().startswith('"')
    )
    for index in tokens[1:-1]:
        text, following = texts[index], texts[index + 1]
        if sorts[index] == LITERAL:
            for found in _PLACEHOLDER.finditer(text):
                names.keep(found[1] or found[2], node.start_byte)
        elif text == "{":  # a struct's shorthand fields, perhaps
            is_plain = False
        elif sorts[index] != VARIABLE:
            continue
        elif following in ("!", "::") or texts[index - 1] in ("'", "as"):
            is_plain &= following != "!" or _EXPRESSION_MACROS.fullmatch(text) is not None
            sorts[index] = MEMBER
        elif following in (":", "="):
            sorts[index] = SHORTHAND
    if not is_plain:
        names.keep_within(node)


def _attribute(node: Node, names: Names) -> None:
    """`#[instrument(skip(a))]` speaks of a parameter from outside its scope."""
    if arguments := field(node, "arguments"):
        for index in names.tokens(arguments):
            names.mentions.append((index, names.stream.texts[index]))
    statement = (
        node.parent.next_named_sibling if word(node).startswith("cfg") and node.parent else None
    )
    if kind(statement) == "let_declaration" and (pattern := field(statement, "pattern")):
        names.keep_within(pattern)  # where it is left out, its name means something else


_CALLBACKS = Callbacks(
    "arguments",
    {
        "let_declaration": "pattern",
        "assignment_expression": "left",
        "field_initializer": "field",
        **dict.fromkeys(("const_item", "static_item"), "name"),
    },
)


def _async_block(node: Node, source: bytes) -> Minor | None:
    return None if kind(node.parent) == "closure_expression" else _CALLBACKS(node, source)


def _item(node: Node, source: bytes) -> Minor | None:
    """A `macro_rules!`, or a constant that a block computes."""
    name = field(node, "name")
    has_code = node.type == "macro_definition" or kind(field(node, "value")) == "block"
    return Minor(word(name), name=name) if name and has_code else None


def _macro_of_items(node: Node, source: bytes) -> Minor | None:
    """`proptest! { fn a() {} }` or `lazy_static! { static ref A: T = {...}; }`."""
    if kind(node.parent) not in ("source_file", "declaration_list"):
        return None
    item = _ITEM.search(source, *node.byte_range)
    return Minor(f"{word(field(node, 'macro'))}!({item[1].decode()})") if item else None


LANGUAGE = Language(
    name="rust",
    grammar="tree_sitter_rust",
    extensions=".rs",
    comments="line_comment block_comment shebang",
    literals="""string_literal raw_string_literal char_literal integer_literal float_literal
        boolean_literal""",
    shorthands="shorthand_field_identifier",
    members="""macro_invocation.macro field_identifier label>identifier lifetime>identifier
        scoped_identifier.path scoped_type_identifier.path attribute>identifier""",
    accessors=". ::",
    types="primitive_type",
    bodies="block declaration_list field_declaration_list match_block macro_definition>macro_rule",
    not_statements="use_declaration extern_crate_declaration label",
    imports=r"(?:#\[[^\n]*\]\s*)*+(?:pub(?:\([\w :]*\))? )?mod \w+;",
    token_trees="token_tree token_repetition",
    definitions={
        "function_item": Definition("function", find=_function),
        "closure_expression": Definition("function", find=_bound_closure),
        "struct_item enum_item union_item trait_item": Definition("class"),
        "impl_item": Definition("class", find=_implementation),
    },
    minor_definitions={
        "closure_expression": _CALLBACKS,
        "async_block": _async_block,
        "macro_definition const_item static_item": _item,
        "macro_invocation": _macro_of_items,
    },
    attributes="attribute_item",
    surroundings=inside(by_start={r"\||move\b|async\s*(?:move\b|[{|])": "w = ...;"}),
    scoping=Scoping(
        functions="function_item function_signature_item function_type closure_expression",
        blocks="block match_arm if_expression while_expression for_expression",
        classes="declaration_list",
        ends_after="if_expression.consequence",
        binders=(
            Binder("parameter.pattern closure_parameters>*", Visible.ONWARD),
            Binder("let_declaration.pattern let_condition.pattern", Visible.AFTER, shadows=True),
            Binder("match_arm.pattern", Visible.SCOPE),
            Binder("for_expression.pattern", Visible.BODY),
            Binder("function_item.name", Visible.OUTSIDE),
        ),
        patterns="""match_pattern>* tuple_pattern>* tuple_struct_pattern>* struct_pattern>*
            field_pattern.name field_pattern.pattern slice_pattern>* or_pattern>* ref_pattern>*
            mut_pattern>* reference_pattern>* captured_pattern>*""",
        never_bound="[A-Z].*",
        unsure="shorthand_field_initializer>* use_declaration.argument macro_rule.right",
        receivers="self Self",
        special={"macro_invocation": _macro, "attribute": _attribute},
    ),
)
