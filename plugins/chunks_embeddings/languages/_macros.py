"""Making the commonest uses of macros read as C, for a text that does not parse as it is."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.language import Minor
from clonegraph.plugins.chunks_embeddings.languages._callbacks import shortened
from clonegraph.plugins.chunks_embeddings.languages._rules import field, kind
from clonegraph.plugins.chunks_embeddings.stream import blank

if TYPE_CHECKING:
    from tree_sitter import Node

_QUALIFIER = rb"(?:static|extern|inline|const|volatile|struct|union|enum|class|typedef|virtual)\b"
# Each pattern starts with a plain character, so that a search skips most of a text.
_MACRO_WORDS = (
    # A type as an argument: `container_of(a, struct b, c)`.
    rb",\s*+(struct|union)\s+\w+\s*,",
    # Before a type: `EXPORT int f()`.
    (
        rb"\n[ \t]*+(?:static |extern |)([A-Z_][A-Z0-9_]{2,}+) ++"
        rb"(?=(?!const\b|[A-Z_]+ +\w+ ?\()[a-zA-Z]\w*[ *]+[a-z_]\w*"
        rb"|[a-zA-Z]\w*[ *]+[A-Z]\w*[a-z]|const +\w+[ *]+\w)"
    ),
    # After one: `static DWORD WINAPI f()`.
    (
        rb"\n(?=\w)(?:static |extern |)(?!"
        + _QUALIFIER
        + rb")(?:[a-z]\w*+|[A-Z]++)[ *]++([A-Z_]{4,}) +(?=\w+ ?\()"
    ),
)
# Clang's thread-safety annotations.
_ANNOTATION = (
    rb" ([A-Z_]{0,20}(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED|LOCK_FUNCTION)\([\w ,*]*\))"
)
# `DECLARE(a)` on a line of its own, or `list_for_each(a, b) {`, up to the space that follows.
_MACRO_STATEMENT = (
    rb"\n[ \t]*+(?=\w++ *+\()(?:[A-Z_][A-Z0-9_]++ *+\([^();{}]*+\)(?=\n\s*+(?:[\w}]|\Z))"
    rb"|(?<!\n)(?P<loop>(?i:\w{0,40}for_?each\w{0,40})) ?\((?:[^()\n]|\([^()\n]*\))*+\)"
    rb"(?=[ \n]\s*[{\w]))"
)
_STRING = rb'"(?:[^"\\\n]|\\.)*+"'
_PLAIN = rb"""[^"'(){};/]"""
# `TEST_CASE("a", "[b]")` or `SYSCALL_DEFINE1(close, int, fd)`, before a block.
_MACRO_HEADER = re.compile(
    rb"(?P<macro>[A-Z](?<!\w.)[A-Z0-9_]{2,}+) ?"
    + rb"(?P<arguments>\(\s*+(?P<first>%s|[\w:]*+)" % _STRING
    + rb"(?:%s|%s++|\(%s*+\))*+\))(?=\s*\{)" % (_STRING, _PLAIN, _PLAIN)
)


def macro_function(node: Node, source: bytes) -> Minor | None:
    """A block with a macro for a header. The grammar takes the macro for a type or a statement."""
    if node.type == "function_definition":
        first, macro, body = node, field(node, "type"), field(node, "body")
        if kind(field(node, "declarator")) != "parenthesized_declarator":
            return None
    else:
        body, macro = node, node.prev_named_sibling
        first = macro or node
        if kind(macro) not in ("expression_statement", "call_expression"):
            return None
    header = _MACRO_HEADER.match(source, macro.start_byte) if macro else None
    if not (header and body) or source[header.end() : body.start_byte].strip():
        return None
    title = header["first"].decode()
    # Inside a function, such a macro is a loop, unless it has a title as a test's section does.
    if kind(node.parent) == "compound_statement" and not title.startswith('"'):
        return None
    return Minor(f"{header['macro'].decode()}({shortened(title)})", first=first)


def end_macro_headers(shown: bytes, root: Node) -> bytes:
    """Make a statement of each macro before a block that was not read as a function's header."""
    mended = bytearray(shown)
    for header in _MACRO_HEADER.finditer(shown):
        node = root.descendant_for_byte_range(*header.span())
        if node and (node.is_error or node.type == "call_expression"):
            start, end = header.span("arguments")
            blank(mended, start, end)
            # A name and then strings is an expression, as in `PRIu64 "a"`.
            for string in re.finditer(_STRING, header["arguments"]):
                mended[start + string.start() : start + string.end()] = string[0]
            mended[end - 1] = ord(";")
    return bytes(mended)


def hide_macros(source: bytes) -> bytes:
    """Make the commonest uses of macros read as C."""
    shown = bytearray(source)
    is_annotated = b"GUARDED_BY" in source or b"LOCKS_" in source or b"LOCK_FUNCTION" in source
    for pattern in (*_MACRO_WORDS, _ANNOTATION) if is_annotated else _MACRO_WORDS:
        for found in re.finditer(pattern, source):
            blank(shown, *found.span(1))
    for found in re.finditer(_MACRO_STATEMENT, source):
        # A loop needs the line end before it, which the statement above may have taken.
        if not (found["loop"] and shown[found.start()] == ord(";")):
            shown[found.end()] = ord(";")
    return bytes(shown)
