"""C."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.language import (
    Definition,
    Found,
    Language,
    Scoping,
    Visible,
)
from clonegraph.plugins.chunks_embeddings.languages._macros import (
    end_macro_headers,
    hide_macros,
    macro_function,
)
from clonegraph.plugins.chunks_embeddings.languages._preprocessor import Preprocessor
from clonegraph.plugins.chunks_embeddings.languages._rules import (
    child,
    field,
    inside,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, NO_SPACE, Stream, Token

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names

_PREPROCESSOR = Preprocessor(rb'"(?<=R")(?P<mark>[^\s()\\"]{0,16})\((?s:.*?)(?:\)(?P=mark)"|\Z)')
# Macros whose arguments are members' names, or become strings, however much they look like locals.
_QUOTING_MACRO = re.compile(
    r"(?i:.*(?:offset_?of|container_?of|_entry\w*|string(?:if|iz)\w+))|_*X?STR|CONTAINING_RECORD"
    r"|(?:S?LIST|S?TAILQ|SIMPLEQ|RB|SPLAY)_\w+"
)
_SPLIT_TOKEN = re.compile(
    rb"""\\\n(?:(?<=[\w$.\x80-\xff]\\\n)(?:\\\n)*+(?=[\w$.\x80-\xff"'])"""
    rb"|(?<=[-+*/%&|^<>=!#:]\\\n)(?:\\\n)*+(?=[-+*/&|<>=#:]))"
)


def _mend(stream: Stream) -> None:
    if " " in stream.texts or "\n" in stream.texts:  # the semicolons of `hide_macros`
        stream.splice((i, i + 1, ()) for i, text in enumerate(stream.texts) if text.isspace())
    _PREPROCESSOR.add_directives(stream)
    if b"\\\n" in stream.source:
        stream.splice(_split_tokens(stream))


def _split_tokens(stream: Stream) -> Iterator[tuple[int, int, list[Token]]]:
    """A backslash and a line end may stand inside a token, where they are not a space."""
    for found in _SPLIT_TOKEN.finditer(stream.source):
        index = bisect_left(stream.starts, found.end())
        if index and found.end() in stream.starts[index : index + 1]:
            yield index, index, [(found.end(), NO_SPACE, LAYOUT)]


def declarators(node: Node) -> Iterator[Node]:
    """A declaration's first declarator and those inside it, down to the name."""
    inner = field(node, "declarator")
    while inner:
        yield inner
        inner = inner.child_by_field_name("declarator") or (
            _wrapped(inner) if inner.type.endswith("_declarator") else None
        )


def _wrapped(declarator: Node) -> Node | None:
    inner = (
        it
        for it in declarator.named_children
        if it.type.endswith(("declarator", "identifier", "_name"))
    )
    return next(inner, None)


def signature(node: Node) -> Node | None:
    """The declarator with a function's own parameters: `f(int a)` in `int (*f(int a))(int b)`."""
    found = [it for it in declarators(node) if it.type.endswith("function_declarator")]
    return found[-1] if found else None


def function(node: Node) -> Found | None:
    declarator = signature(node)
    name = field(declarator, "declarator")
    while name and name.type == "parenthesized_declarator":
        name = _wrapped(name)
    # Inside a function, `for_each(a, b) {}` is a macro's loop.
    if name is None or (not field(node, "type") and kind(node.parent) == "compound_statement"):
        return None
    return Found(name, borrowed_name=word(name).isupper() and not field(node, "type"))


def _record(node: Node) -> Found | None:
    """`struct a {}`, or `typedef struct {} a;`."""
    name, parent = field(node, "name"), node.parent
    while kind(name) in ("template_type", "qualified_identifier"):
        name = field(name, "name")
    if name is None and parent and parent.type == "type_definition":
        names = list(declarators(parent))
        return Found(names[-1], extent=parent) if names else None
    return Found(name) if name else None


def _parameters(node: Node, names: Names) -> None:
    """Only a definition's parameters bind: not those of `int (*callback)(int a)`."""
    parameters = field(signature(node) or node, "parameters")
    if parameters is None and node.type == "function_definition":
        names.freeze(node.end_byte - 1)  # a macro before a block that may be anything
        for inner in names.stream.nodes_within(node):
            if inner.type == "declaration":
                names.keep_within(inner)
    for parameter in parameters.named_children if parameters else ():
        names.bind(field(parameter, "declarator") or parameter, Visible.ONWARD, parameter)


def _declaration(node: Node, names: Names) -> None:
    is_extern = word(child(node, "storage_class_specifier")) == "extern"
    is_kept = is_extern or _is_conditional(node, names)
    for declarator in node.children_by_field_name("declarator"):
        for variable in names.bind(declarator, Visible.ONWARD, node):
            variable.is_kept = variable.is_kept or is_kept or _is_prototype(declarator, names)


def _is_conditional(declaration: Node, names: Names) -> bool:
    """Between two directives of its block, it may be left out, and its name mean a global."""
    stream, start = names.stream, declaration.start_byte
    scope, index = names.scope_at(start), bisect_left(stream.starts, start)
    last = names.sorts.rfind(LAYOUT, 0, index)
    if scope.kind == "class" or last < 0 or stream.starts[last] < scope.start:
        return False
    first, stop = stream.span(scope.start, scope.end)
    return (
        first <= last
        and stream.texts[last - 1] != "endif"
        and names.sorts.find(LAYOUT, index, stop) >= 0
    )


def _is_prototype(declarator: Node, names: Names) -> bool:
    """`int g(int)` names a function. `int (*g)(int)` and C++'s `Lock g(mutex)` name a variable."""
    if declarator.type in ("init_declarator", "identifier"):
        return False
    called = declarator if declarator.type == "function_declarator" else signature(declarator)
    if called is None or kind(field(called, "declarator")) == "parenthesized_declarator":
        return False
    parameters = field(called, "parameters")
    if parameters and _passes_local(parameters, names):
        return False
    arguments = [it.children for it in parameters.named_children] if parameters else []
    are_names = all([it.type for it in parts] == ["type_identifier"] for parts in arguments)
    return not (arguments and are_names and word(arguments[0][0])[:1].islower())


def _passes_local(parameters: Node, names: Names) -> bool:
    """In `Table t(Size(n))`, a local `n` stands where a prototype would have a type."""
    texts, starts = names.stream.texts, names.stream.starts
    found = (
        names.look_up(texts[index], starts[index])
        for index in names.tokens(parameters)
        if texts[index - 1] in ("(", ",") and texts[index + 1 : index + 2] in ([")"], [","])
    )
    return any(variable and variable.scope.kind != "class" for variable in found)


def _call(node: Node, names: Names) -> None:
    callee = node.children[0]
    if callee.type == "identifier" and _is_quoting(callee.text or b""):
        names.keep_within(node)


@lru_cache(maxsize=4096)
def _is_quoting(name: bytes) -> bool:
    return _QUOTING_MACRO.fullmatch(name.decode(errors="replace")) is not None


SCOPING = Scoping(
    functions="function_definition",
    blocks="compound_statement for_statement",
    classes="field_declaration_list",
    patterns="""init_declarator.declarator pointer_declarator.declarator array_declarator.declarator
        function_declarator.declarator parenthesized_declarator>* attributed_declarator>*""",
    never_bound="",
    unsure="""enumerator.name gnu_asm_input_operand.symbol gnu_asm_output_operand.symbol
        attribute_specifier>argument_list attribute.name""",
    types_are_variables=True,
    special={
        "function_definition": _parameters,
        "declaration": _declaration,
        "call_expression": _call,
    },
)

LANGUAGE = Language(
    name="c",
    grammar="tree_sitter_c",
    extensions=".c .h",
    literals="string_literal char_literal number_literal true false null",
    members="field_identifier statement_identifier",
    accessors=". ->",
    types="primitive_type",
    line_continuation=True,
    bodies="compound_statement declaration_list field_declaration_list case_statement>*",
    imports=r"#\s*(?:include|import|pragma\s+once).*",
    definitions={
        "function_definition": Definition("function", find=function),
        "struct_specifier union_specifier enum_specifier": Definition("class", find=_record),
    },
    minor_definitions={"function_definition compound_statement": macro_function},
    surroundings=inside("...;"),
    scoping=SCOPING,
    prepare=_PREPROCESSOR.hide_directives,
    repair=hide_macros,
    recover=end_macro_headers,
    errors_are_usual=True,
    refine=_mend,
)
