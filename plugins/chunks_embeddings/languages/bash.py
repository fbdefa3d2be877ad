"""Bash. Its variables are dynamically scoped, so only a function's own name is renamed."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.language import (
    Definition,
    Language,
    Scoping,
)
from clonegraph.plugins.chunks_embeddings.stream import (
    LAYOUT,
    LITERAL,
    NO_SPACE,
    SPACE,
    STATEMENT_END,
    SYNTAX,
    Piece,
    Stream,
    Token,
    literal_piece,
    piece,
)

if TYPE_CHECKING:
    from tree_sitter import Node


_SEPARATORS = (";", ";;", ";&", ";;&", "&", "&&", "|", "||", "|&")
_OPENERS = ("(", "$(", "<(", ">(")
_REDIRECTIONS = ("<", ">", ">>", "<<", "<<-", "<<<", ">&", "<&", "&>", "&>>", ">|")
# These end a word, so the spaces beside them mean nothing.
_DELIMITERS = {*_SEPARATORS, *_REDIRECTIONS, "(", ")"}
# A command cannot end with these, so a line end after them ends nothing.
_UNFINISHED = {
    *_SEPARATORS,
    *_OPENERS,
    "{",
    "if",
    "then",
    "elif",
    "else",
    "while",
    "until",
    "do",
    "in",
}
_DESCRIPTOR = re.compile(rb"(?<![^\s;&|(])(?:\d+|\{\w+\})\Z")
_CONTINUED_WORD = re.compile(rb"[^\s;&|()<>]\\\n\Z")
_ASSIGNED_KEY = re.compile(rb"\[[^\[\]\n]*+\](?=\+?=)")


def _heredoc(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """One token, with the whitespace that the grammar skips at the start of the body."""
    parts: list[Node | Piece] = []
    for part in node.children:
        if part.type in ("heredoc_body", "heredoc_end"):
            line_end = source.find(b"\n", parts[-1].byte_range[1], part.end_byte)
            start = min(line_end + 1, part.start_byte) if line_end >= 0 else part.start_byte
            return [*parts, literal_piece(start, node.end_byte)]
        parts.append(part)
    return parts


def _substitution(node: Node, source: bytes) -> Sequence[Node | Piece]:
    """Inside a string, the grammar gives the spaces before `$(` to that token."""
    opening, *rest = node.children
    start, end = opening.byte_range
    mark = end - len(source[start:end].lstrip())
    return [literal_piece(start, mark), piece(mark, end, SYNTAX), *rest]


def _add_layout(stream: Stream) -> None:
    """Mark where a command ends, and where two tokens are one word."""
    _restore_words(stream)
    texts, sorts = stream.texts, stream.sorts
    keys = _inside_keys(stream)
    edits: list[tuple[int, int, list[Token]]] = []
    contexts = [""]
    for index in range(1, len(texts)):
        before, after = ("" if sorts[i] == LITERAL else texts[i] for i in (index - 1, index))
        gap = stream.gap(index).replace(b"\\\n", b"")
        if before in (*_OPENERS, "((", "$((", "[["):
            is_array = before == "(" and texts[index - 2] in ("=", "+=")
            contexts.append("array" if is_array else contexts[-1] if before == "(" else before)
        elif before in (")", "))", "]]") and len(contexts) > 1:
            contexts.pop()
        if after in _REDIRECTIONS and "((" not in contexts[-1] and _is_descriptor(stream, index):
            edits.append((index, index, [(stream.starts[index], NO_SPACE, LAYOUT)]))
        elif index in keys and gap not in (b"", b" "):
            edits.append((index, index, [(stream.starts[index], SPACE + gap.decode(), LAYOUT)]))
        elif mark := _mark(before, gap, after, contexts[-1], texts[index - 2]):
            edits.append((index, index, [(stream.starts[index], mark, LAYOUT)]))
    stream.splice(edits)


def _restore_words(stream: Stream) -> None:
    """A `#` that continues a word starts no comment, and one in backquotes ends with them."""
    source = stream.source
    words = [
        (start, end)
        for start, end in stream.comments
        if _CONTINUED_WORD.search(source, max(0, start - 3), start)
        or (source.count(b"`", start, end) % 2 and _is_backquoted(stream, start))
    ]
    if words:
        stream.comments = sorted({*stream.comments} - {*words})
        tokens = [(start, source[start:end].decode(), LITERAL) for start, end in words]
        stream.splice((at := bisect_left(stream.starts, it[0]), at, [it]) for it in tokens)


def _is_backquoted(stream: Stream, offset: int) -> bool:
    line_start = stream.source.rfind(b"\n", 0, offset) + 1
    return stream.source.count(b"`", line_start, offset) % 2 == 1


def _inside_keys(stream: Stream) -> set[int]:
    """The tokens after the `[` of `a[b  c]=1`, where spaces may be part of an array's key."""
    return {
        index
        for key in _ASSIGNED_KEY.finditer(stream.source)
        for index in range(*stream.span(key.start() + 1, key.end()))
    }


def _is_descriptor(stream: Stream, index: int) -> bool:
    """`2>a` is not `2 >a`, nor `{fd}>a` `{fd} >a`."""
    offset = stream.starts[index]
    return _DESCRIPTOR.search(stream.source, max(0, offset - 80), offset) is not None


def _mark(before: str, gap: bytes, after: str, context: str, earlier: str) -> str | None:
    if context in ("((", "$(("):
        return None
    if b"\n" in gap:
        is_header = (earlier, before) == ("(", ")") or earlier == "function"
        goes_on = (
            before in _UNFINISHED or after in (")", ";;") or (is_header and after in ("{", "("))
        )
        return None if goes_on or context in ("array", "[[") else STATEMENT_END
    if gap or before in _OPENERS:
        return None
    if after in _DELIMITERS:  # but `a=(b)` is not `a= (b)`
        return NO_SPACE if before in ("=", "+=") and after == "(" else None
    return None if before in _DELIMITERS - {")"} else NO_SPACE


LANGUAGE = Language(
    name="bash",
    grammar="tree_sitter_bash",
    extensions=".sh .bash .ksh .ebuild",
    filenames=".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile pkgbuild",
    interpreters="sh bash dash ash ksh",
    literals="""word number raw_string ansi_c_string translated_string regex extglob_pattern
        brace_expression""",
    templates="string expansion",
    interpolations="variable_name command_substitution",
    variables="variable_name special_variable_name",
    accessors="",
    calls="command_name>word",
    line_continuation=True,
    bodies="""compound_statement do_group subshell if_statement>* elif_clause else_clause
        case_statement>case_item case_item>*""",
    not_statements="elif_clause else_clause",
    imports=r"(?:source|\.) [^\n]*",
    definitions={"function_definition": Definition("function")},
    scoping=Scoping(),
    splitters={
        "heredoc_redirect": _heredoc,
        "command_substitution": _substitution,
    },
    refine=_add_layout,
)
