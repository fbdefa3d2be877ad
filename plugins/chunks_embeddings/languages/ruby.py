"""Ruby."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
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
    always,
    descendants,
    drop_final_line_end,
    field,
    inside,
    kind,
    word,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    SPACE,
    Piece,
    layout_piece,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names


def _method(node: Node) -> Found | None:
    name = field(node, "name")
    return Found(name, last=_last_heredoc(node)) if name else None


def _last_heredoc(node: Node) -> Node | None:
    """The body of a heredoc that starts on a definition's last line comes after the definition."""
    parts = (
        [it.type for it in descendants(node, "heredoc_beginning", "heredoc_body")]
        if b"<<" in (node.text or b"")
        else []
    )
    missing = parts.count("heredoc_beginning") - parts.count("heredoc_body")
    last, following = None, node
    while missing > 0 and (after := _after(following)):
        following = after
        if after.type == "heredoc_body":
            last, missing = after, missing - 1
    return last


def _after(node: Node | None) -> Node | None:
    while node and not node.next_sibling:
        node = node.parent
    return node.next_sibling if node else None


def _class(node: Node) -> Found | None:
    name = field(node, "name")
    return Found(field(name, "name") or name) if name else None


def _bound_lambda(node: Node) -> Found | None:
    """`f = ->(a) {}`, `f = lambda {}` or `f = proc {}`."""
    name, value = field(node, "left"), field(node, "right")
    is_block = field(value, "block") and word(field(value, "method")) in ("lambda", "proc")
    if name and name.type in ("identifier", "constant") and (is_block or kind(value) == "lambda"):
        return Found(name)
    return None


def _arguments(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """`g [1]` passes an array, and `g[1]` does not."""
    has_parentheses = node.children[0].type == "("
    return node.children if has_parentheses else [layout_piece(SPACE), *node.children]


def _key(node: Node, names: Names) -> None:
    """`g(a:)` reads the variable `a`, and `in {a:}` assigns it."""
    if not field(node, "value"):
        names.keep(word(field(node, "key")), node.start_byte)


def _named_groups(node: Node, names: Names) -> None:
    """`/(?<a>.)/ =~ b` assigns the variable `a`."""
    for name in re.findall(r"\(\?<(\w+)>", word(node)):
        names.mentions.append((names.tokens(node)[0], name))


def _inherited(method: Node, names: Names) -> None:
    """`super` calls the inherited method of this one's name, so that name counts."""
    tokens = names.tokens(method)
    if "super" in names.stream.texts[tokens.start : tokens.stop]:
        names.mentions.append((tokens.start, word(field(method, "name"))))


_CALLBACKS = Callbacks(
    "argument_list", {"assignment": "left", "operator_assignment": "left", "pair": "key"}, "call"
)


def _block(node: Node, source: bytes) -> Minor | None:
    found = None if kind(node.parent) == "lambda" else _CALLBACKS(node, source)
    return replace(found, last=_last_heredoc(node)) if found else None


_BODIES = "method singleton_method"
_CLASSES = "class module singleton_class"

LANGUAGE = Language(
    name="ruby",
    grammar="tree_sitter_ruby",
    extensions=".rb .rake .gemspec .ru .rbw .podspec",
    filenames="rakefile gemfile guardfile vagrantfile podfile brewfile capfile fastfile",
    interpreters="ruby jruby",
    literals="""integer float rational complex character simple_symbol true false nil uninterpreted
        heredoc_beginning""",
    templates="string regex subshell delimited_symbol bare_string bare_symbol heredoc_body",
    interpolations="interpolation",
    members="""instance_variable class_variable global_variable hash_key_symbol method.name
        singleton_method.name setter.name alias.name alias.alias undef>identifier""",
    accessors=". &. ::",
    calls="call.method",
    types="constant",
    statement_lists="""program block_body parenthesized_statements begin else ensure interpolation
        begin_block end_block string_array symbol_array""",
    indented_blocks="body_statement then do",
    line_continuation=True,
    bodies="""body_statement block_body begin then else ensure do begin_block end_block case>*
        case_match.clauses case_match.else""",
    imports=r"(?:require|require_relative|load|autoload)[ (][^\n]*",
    definitions={
        _BODIES: Definition("function", "", _method),
        "class module": Definition("class", "", _class),
        "assignment": Definition("function", "", _bound_lambda),
    },
    minor_definitions={"block do_block lambda": _block},
    surroundings=inside(by_start={r"do\b|\{": "w = w ..."}),
    scoping=Scoping(
        functions=_BODIES,
        blocks="block do_block lambda",
        classes=_CLASSES,
        barriers=f"{_BODIES} {_CLASSES}",
        binders=(
            Binder(
                """method_parameters>* lambda_parameters>* block_parameters>*
                block_parameters.locals""",
                Visible.ONWARD,
            ),
            Binder("keyword_parameter.name", Visible.ONWARD, keep=always),
            Binder(
                """assignment.left operator_assignment.left for.pattern exception_variable>*
                in_clause.pattern match_pattern.pattern test_pattern.pattern""",
                Visible.ASSIGNED,
            ),
        ),
        patterns="""optional_parameter.name splat_parameter.name hash_splat_parameter.name
            block_parameter.name destructured_parameter>* left_assignment_list>* rest_assignment>*
            destructured_left_assignment>* array_pattern>* find_pattern>* hash_pattern>*
            keyword_pattern.value as_pattern.name as_pattern.value parenthesized_pattern>*""",
        dynamic="binding eval instance_eval class_eval module_eval local_variables",
        receivers="self",
        implicit_receiver=True,
        calls_are_not_variables=True,
        special={"pair keyword_pattern": _key, "regex": _named_groups, _BODIES: _inherited},
    ),
    refine=drop_final_line_end,
    splitters={"argument_list": _arguments},
)
