"""Swift."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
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
    is_text,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    MEMBER,
    SYNTAX,
    Piece,
    blank,
    literal_piece,
    piece,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_FUNCTIONS = "function_declaration init_declaration deinit_declaration subscript_declaration"


def _keyword(node: Node) -> Found | None:
    name = child(node, "init", "deinit", "subscript")
    return Found(name, borrowed_name=True) if name else None


def _type(node: Node) -> Found | None:
    name = field(node, "name")
    return Found(name, borrowed_name=child(node, "extension") is not None) if name else None


def _property(node: Node) -> Found | None:
    """A computed property, or a closure that is bound to a name."""
    name = field(field(node, "name"), "bound_identifier")
    has_code = field(node, "computed_value") or kind(field(node, "value")) == "lambda_literal"
    return Found(name) if name and has_code and not child(node, ",") else None


def _parameter(node: Node, names: Names) -> None:
    """A parameter with one name has it as its argument label too."""
    label = field(node, "external_name")
    if label:
        names.exclude(label)
    if name := field(node, "name"):
        for variable in names.bind(name, Visible.BODY, node):
            variable.is_kept |= label is None


def _clauses(node: Node, names: Names) -> None:
    """The grammar lays `let a = b, case .c(let d) = e` out flat. Each binds after its own value."""
    clause: list[Node] = []
    depth = 0
    for part in (*node.children, None):
        depth += (kind(part) == "(") - (kind(part) == ")")
        if part and (depth or part.type not in (",", "{", "else")):
            clause.append(part)
            continue
        _bind_clause(clause, node, names)
        if kind(part) != ",":
            return
        clause = []


def _bind_clause(clause: list[Node], statement: Node, names: Names) -> None:
    kinds = [part.type for part in clause]
    is_declaration = statement.type == "property_declaration"
    targets = clause[: kinds.index("=")] if "=" in kinds else clause
    for label, colon in pairwise(targets):
        if "case" in kinds and colon.type == ":":
            names.exclude(label)
    for name in _bound_names(targets, is_declaration):
        end = clause[-1].end_byte
        if "=" not in kinds and not is_declaration:  # `if let a` is short for `if let a = a`
            names.keep_within(name)
            names.keep(word(name), statement.start_byte)
        if statement.type == "guard_statement":
            otherwise = child(statement, "else") or statement
            names.bind_between(name, [(end, otherwise.start_byte), (statement.end_byte, None)])
        else:
            names.bind_between(name, [(end, None)])


def _bound_names(parts: Sequence[Node], is_binding: bool) -> Iterator[Node]:
    """The names after a `let` or `var` in a pattern, but for cases' names and labels."""
    stack = [(parts, is_binding)]
    while stack:
        parts, is_binding = stack.pop()
        for part in parts:
            is_binding |= part.type == "value_binding_pattern"
            if part.type == "pattern":
                stack.append((part.children, is_binding))
            elif part.type == "simple_identifier" and is_binding:
                yield part


def _string(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """Text, but for what is between the parentheses of an interpolation."""
    parts: list[Node | Piece] = []
    position, is_code = node.start_byte, False
    for outer in node.children:
        for part in outer.children if outer.type == "raw_str_interpolation" else [outer]:
            if part.type in ("\\(", "raw_str_interpolation_start"):
                parts.append(literal_piece(position, part.end_byte))
                position, is_code = part.end_byte, True
            elif part.type == ")":
                position, is_code = part.start_byte, False
            elif is_code:
                parts.append(part)
                position = part.end_byte
    return [*parts, literal_piece(position, node.end_byte)]


def _labelled_pattern(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """The `a` of `case .b(a: let c)` is a label."""
    parts = node.children
    return [
        piece(*part.byte_range, MEMBER)
        if kind(following) == ":" and part.type == "simple_identifier"
        else part
        for part, following in zip(parts, [*parts[1:], None], strict=True)
    ]


def _case(node: Node, names: Names) -> None:
    pattern = field(node, "item") or field(node, "error") or child(node, "pattern")
    if pattern is None:
        names.keep("error", node.start_byte)  # a bare `catch` binds it
        return
    after = field(node, "collection") or pattern
    for name in _bound_names([pattern], node.type == "for_statement" and not child(node, "case")):
        names.bind(name, Visible.AFTER, after)


def _jump(node: Node, names: Names) -> None:
    if node.children[0].type in ("break", "continue"):
        names.exclude(node)


_CALLBACKS = Callbacks(
    "value_arguments",
    {"property_declaration": "name", "assignment": "target", "value_argument": "name"},
    "call_expression macro_invocation constructor_expression call_suffix constructor_suffix",
)


def _closure(node: Node, source: bytes) -> Minor | None:
    colon = node.prev_sibling
    if colon and colon.type == ":" and kind(node.parent) == "call_suffix":
        return Minor(word(colon.prev_sibling))  # `a { } label: { }`
    return _CALLBACKS(node, source)


def _hide_empty_tuples(shown: bytes, root: Node) -> bytes:
    """The grammar rejects the value in `.success(())`."""
    mended = bytearray(shown)
    for found in re.finditer(rb"(?<=\()\(\)(?=\))", shown):
        if not is_text(root, *found.span()):
            blank(mended, *found.span())
    return bytes(mended)


def _observer(node: Node, source: bytes) -> Minor | None:
    name = field(node.parent.parent if node.parent else None, "name")
    return Minor(f"{word(name)}.{word(child(node, 'didSet', 'willSet'))}")


LANGUAGE = Language(
    name="swift",
    grammar="tree_sitter_swift",
    extensions=".swift",
    interpreters="swift",
    comments="comment multiline_comment shebang_line",
    literals="""integer_literal real_literal hex_literal oct_literal bin_literal boolean_literal
        nil_literal regex_literal""",
    variables="simple_identifier",
    members="""value_argument.name value_argument.reference_specifier tuple_expression.name
        tuple_type_item>simple_identifier call_suffix.name
        enum_type_parameters>simple_identifier""",
    splitters={
        "pattern": _labelled_pattern,
        # `try! a` is not `try !a`.
        "try_operator": lambda node, _: [piece(*node.byte_range, SYNTAX)],
        "line_string_literal multi_line_string_literal raw_string_literal": _string,
    },
    statement_lists="source_file statements class_body enum_class_body protocol_body",
    bodies="statements class_body enum_class_body protocol_body switch_statement>switch_entry",
    not_statements="import_declaration",
    definitions={
        "function_declaration": Definition("function"),
        "init_declaration deinit_declaration": Definition("method", find=_keyword),
        "subscript_declaration": Definition("method", "computed_property", _keyword),
        "property_declaration": Definition("function", "", _property),
        "class_declaration protocol_declaration": Definition("class", find=_type),
    },
    minor_definitions={"lambda_literal": _closure, "didset_clause willset_clause": _observer},
    surroundings=inside("class W {...}", by_start={"(?:did|will)Set": "var w: W {...}"}),
    recover=_hide_empty_tuples,
    scoping=Scoping(
        functions=f"{_FUNCTIONS} protocol_function_declaration lambda_literal computed_setter",
        blocks="statements if_statement while_statement for_statement switch_entry catch_block",
        classes="class_body enum_class_body protocol_body",
        ends_after="if_statement>else",
        binders=(
            Binder("lambda_parameter.name computed_setter>simple_identifier", Visible.ONWARD),
            Binder("function_declaration.name", Visible.OUTSIDE),
        ),
        never_bound="_|self|newValue|oldValue",
        unsure="selector_expression>* directive>* macro_invocation>* attribute>*",
        receivers="self Self",
        implicit_receiver=True,
        overloads=True,
        special={
            "parameter": _parameter,
            "property_declaration if_statement guard_statement while_statement": _clauses,
            "switch_pattern for_statement catch_block": _case,
            "control_transfer_statement": _jump,
        },
    ),
)
