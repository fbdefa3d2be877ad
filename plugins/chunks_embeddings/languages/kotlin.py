"""Kotlin."""

from __future__ import annotations

import re
from bisect import bisect_left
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
from clonegraph.plugins.chunks_embeddings.languages._kotlin_repairs import hide_newer_syntax
from clonegraph.plugins.chunks_embeddings.languages._rules import (
    child,
    field,
    has,
    inside,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    LAYOUT,
    LITERAL,
    QUOTED,
    STATEMENT_END,
    SYNTAX,
    VARIABLE,
    Piece,
    Stream,
    Token,
    literal_piece,
    piece,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_TEMPLATE_NAME = re.compile(rb"\\.|\$([A-Za-z_\x80-\xff][\w\x80-\xff]*|`[^`\n]+`)")
_RAW_TEMPLATE_NAME = re.compile(_TEMPLATE_NAME.pattern.removeprefix(rb"\\.|"))
# The grammar joins a line that starts with one of these to the line before. Kotlin does not.
_STARTS_STATEMENT = frozenset(("+", "-", "++", "--", "(", "[", "::"))
_ENDS_OPERAND = frozenset((")", "]", "}", "!!", "++", "--", "this", "class"))
_SPACED_BRACE = re.compile(rb'''""".*?"""|"(?:\\.|[^"\\\n])*"|//[^\n]*| \}''', re.DOTALL)
_LONE_MODIFIER = re.compile(
    rb"(?m)^(@[^\n]*\n)((?!enum |fun )[a-z]+)(?= (?:class|fun|interface|object) )"
)
_CLASSES = "class_declaration object_declaration companion_object"


def _string(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """The grammar takes `$a` for text."""
    if source[node.start_byte - 1 : node.start_byte] == b"$":
        # In `$$"$a $$b"`, a word may be text or a variable, so it keeps its name.
        words = re.compile(rb"([\w\x80-\xff]+)|[^\w\x80-\xff]+").finditer(source, *node.byte_range)
        return [piece(*it.span(), QUOTED if it[1] else LITERAL) for it in words]
    pattern = _TEMPLATE_NAME if node.type == "string_literal" else _RAW_TEMPLATE_NAME
    parts: list[Node | Piece] = []
    position = node.start_byte
    blocks = [it for it in node.children if it.type == "interpolation" and child(it, "${")]
    for block in (*blocks, None):
        end = block.start_byte if block else node.end_byte
        for name in pattern.finditer(source, position, end):
            if name[1]:
                parts += literal_piece(position, name.start(1)), piece(*name.span(1), VARIABLE)
                position = name.end()
        parts.append(literal_piece(position, end))
        if block:
            parts.append(block)
            position = block.end_byte
    return parts


def _break_before_braces(source: bytes) -> bytes:
    """The grammar wants a line end after a class's last member."""
    return _SPACED_BRACE.sub(lambda found: b"\n}" if found[0] == b" }" else found[0], source)


def _hide_modifiers(source: bytes) -> bytes:
    """The grammar may read `@A(b) actual class C` as an expression with the operator `class`."""
    return _LONE_MODIFIER.sub(lambda found: found[1] + b" " * len(found[2]), source)


def _restore_modifiers(stream: Stream) -> None:
    edits = []
    for found in _LONE_MODIFIER.finditer(stream.source):
        index = bisect_left(stream.starts, found.start(2))
        # In a comment or a string, the keyword after it is no token.
        if found.end(2) + 1 in stream.starts[index : index + 1]:
            stop = index + (stream.sorts[index] == LAYOUT)
            edits.append((index, stop, [(found.start(2), found[2].decode(), SYNTAX)]))
    stream.splice(edits)


def _mend(stream: Stream) -> None:
    if " " in stream.texts:  # the commas of `hide_newer_syntax`
        spaces = [i for i, text in enumerate(stream.texts) if text == " "]
        stream.splice((i, i + 1, ()) for i in spaces if stream.sorts[i] == SYNTAX)
    _restore_modifiers(stream)
    texts, sorts = stream.texts, stream.sorts
    brackets = ["{"]
    head_end = -1  # a line end after `if (a)` or `@A(b)` ends nothing
    edits: list[tuple[int, int, list[Token]]] = []
    for index, text in enumerate(texts):
        if index - 1 == head_end:
            if sorts[index] == LAYOUT:
                edits.append((index, index + 1, []))
        elif text in _STARTS_STATEMENT and brackets[-1] == "{" and _follows_line(stream, index):
            edits.append((index, index, [(stream.starts[index], STATEMENT_END, LAYOUT)]))
        if sorts[index] == VARIABLE:
            sorts[index] = LITERAL if text in ("true", "false", "null") else VARIABLE
        elif text in ("(", "[", "{", "${"):
            is_head = texts[index - 1] in ("if", "for") or texts[max(index - 2, 0)] == "@"
            brackets.append("head" if text == "(" and is_head else text)
        elif text in (")", "]", "}") and len(brackets) > 1 and brackets.pop() == "head":
            head_end = index
    stream.splice(edits)


def _follows_line(stream: Stream, index: int) -> bool:
    """Whether a token starts a line, after one that could end an expression."""
    sort, text = stream.sorts[index - 1], stream.texts[index - 1]
    is_operand = sort in (VARIABLE, LITERAL) or text in _ENDS_OPERAND
    return is_operand and b"\n" in stream.gap(index)


def _keyword(node: Node) -> Found | None:
    name = field(node, "name")
    keyword = child(node, "constructor", "companion")
    return Found(name or keyword, borrowed_name=not name) if keyword else None


def _bound_lambda(node: Node) -> Found | None:
    name = child(child(node, "variable_declaration"), "identifier")
    return Found(name) if name and child(node, "lambda_literal", "anonymous_function") else None


def _is_delegated(declaration: Node) -> bool:
    """`val a by map` reads the key `a`: a delegate is told the name. These two ignore it."""
    delegate = child(declaration, "property_delegate")
    return delegate is not None and not re.match(r"by\s+(?:lazy|remember)\b", word(delegate))


def _generic_call(arguments: Node, names: Names) -> None:
    """A variable takes no type arguments, so `a<T>()` calls a function."""
    if (callee := arguments.prev_named_sibling) and callee.type == "identifier":
        names.keep(word(callee), callee.start_byte)


def _is_function(node: Node) -> bool:
    declared = child(node, "variable_declaration") or node
    return "->" in word(declared) or has("lambda_literal", "anonymous_function")(node)


def _reference(node: Node, names: Names) -> None:
    """`::a` may be a local function."""
    names.keep(word(node.children[-1]), node.start_byte)


def _loop_condition(node: Node, names: Names) -> None:
    """`do { val a = g() } while (a)` sees the block's variables."""
    block, condition = child(node, "block"), field(node, "condition")
    for index in names.tokens(condition) if block and condition else ():
        names.keep(names.stream.texts[index], block.end_byte - 1 if block else 0)


def _infix(node: Node, names: Names) -> None:
    names.exclude([it for it in node.named_children if not it.is_extra][1])


def _jump(node: Node, names: Names) -> None:
    """The grammar reads `continue@a` as a label before the variable `a`."""
    if word(node.children[0]) in ("continue@", "break@"):
        names.exclude(node)


def _subject(node: Node, names: Names) -> None:
    if declared := child(node, "variable_declaration"):
        names.bind(declared, Visible.AFTER, node)


def _accessor(node: Node, source: bytes) -> Minor | None:
    name = child(child(node.parent, "variable_declaration"), "identifier")
    return Minor(f"{word(name)}.{node.type[:3]}") if name else None


LANGUAGE = Language(
    name="kotlin",
    grammar="tree_sitter_kotlin",
    extensions=".kt .kts",
    interpreters="kotlin",
    comments="line_comment block_comment shebang",
    literals="number_literal float_literal character_literal",
    members="return_expression.label this_expression>identifier super_expression>identifier",
    labels="value_argument>identifier",
    accessors=". ?. ::",
    types="user_type",
    statement_lists="source_file block class_body enum_class_body lambda_literal",
    bodies="block class_body enum_class_body lambda_literal when_expression>when_entry",
    not_statements="import package_header file_annotation enum_entry",
    definitions={
        "function_declaration": Definition("function", "function_body"),
        "secondary_constructor": Definition("method", "block", _keyword),
        "property_declaration": Definition("function", "", _bound_lambda),
        "class_declaration object_declaration": Definition("class", ""),
        "companion_object": Definition("class", "class_body", _keyword),
    },
    minor_definitions={
        "lambda_literal anonymous_function": Callbacks(
            "value_arguments",
            {
                "property_declaration": "variable_declaration",
                "assignment": "",
                "value_argument": "",
            },
            "call_expression infix_expression",
        ),
        "getter setter": _accessor,
        "anonymous_initializer": lambda *_: Minor("init"),
    },
    # At the top of a file, the grammar may read `@A(b)` as an expression of its own.
    attributes="annotated_expression",
    surroundings=inside("...", "class W {...}", by_start={r"[gs]et\(": "var w: W\n..."}),
    scoping=Scoping(
        functions="""function_declaration anonymous_function secondary_constructor lambda_literal
            setter function_type""",
        blocks="block for_statement catch_block when_expression",
        classes=f"{_CLASSES} class_body",
        binders=(
            Binder(
                """parameter>identifier property_declaration>variable_declaration
                property_declaration>multi_variable_declaration""",
                Visible.AFTER,
                keep=_is_delegated,
                callable=_is_function,
            ),
            Binder(
                "lambda_parameters>* setter>identifier catch_block>identifier",
                Visible.ONWARD,
                callable=_is_function,
            ),
            Binder(
                "for_statement>variable_declaration for_statement>multi_variable_declaration",
                Visible.BODY,
            ),
            Binder("function_declaration.name", Visible.OUTSIDE_ONWARD),
        ),
        patterns="variable_declaration>identifier multi_variable_declaration>*",
        never_bound="_|it|field",
        receivers="this",
        implicit_receiver=True,
        overloads=True,
        special={
            "infix_expression": _infix,
            "labeled_expression": _jump,
            "when_subject": _subject,
            "type_arguments": _generic_call,
            "callable_reference": _reference,
            "do_while_statement": _loop_condition,
        },
    ),
    splitters={"string_literal multiline_string_literal": _string},
    prepare=_hide_modifiers,
    repair=_break_before_braces,
    recover=hide_newer_syntax,
    refine=_mend,
)
