"""Layout tokens for code that does not parse, so that no hash joins texts that differ in it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.grammar import Grammar
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, STATEMENT_END, Stream

_OPENING_QUOTE = re.compile(r"""\w{0,3}(["'`])(?:\1\1)?""")


def keep_layout_in_errors(stream: Stream, roots: list[Node], grammar: Grammar) -> None:
    """Where there is no tree to say which layout matters, keep all that may."""
    language = grammar.language
    blocks = language.indented_blocks
    lists = grammar.kinds(blocks and f"{blocks} {language.statement_lists}")
    marks: dict[int, str] = {}
    stack = roots.copy()
    while stack:
        node = stack.pop()
        stack += [child for child in node.children if child.has_error]
        if node.kind_id in lists:
            marks.update(_stray_indentation(stream, node))
        is_quoted = False  # after the start of a string that has no end
        for offset in [*(it.start_byte for it in node.children), node.end_byte] * node.is_error:
            index = bisect_left(stream.starts, offset)
            if 0 < index < len(stream.starts) and LAYOUT not in stream.sorts[index - 1 : index + 1]:
                is_quoted = (
                    is_quoted or _OPENING_QUOTE.fullmatch(stream.texts[index - 1]) is not None
                )
                marks[index] = _layout(
                    stream.gap(index).decode(errors="replace"), is_quoted, language
                )
    stream.splice(
        (index, index, [(stream.starts[index], text, LAYOUT)])
        for index, text in sorted(marks.items())
        if text
    )


def _stray_indentation(stream: Stream, statements: Node) -> Iterator[tuple[int, str]]:
    """An error in a block's header makes its statements siblings of those around it."""
    usual = None
    for statement in statements.named_children:
        index, stop = stream.span(*statement.byte_range)
        line_start = stream.source.rfind(b"\n", 0, statement.start_byte) + 1
        indentation = stream.source[line_start : statement.start_byte]
        if index < stop and not indentation.strip():
            usual = indentation if usual is None else usual
            if indentation != usual:
                yield index, STATEMENT_END + indentation.decode()


def _layout(gap: str, is_quoted: bool, language: Language) -> str:
    if is_quoted and gap.isspace():
        return gap
    if not (language.statement_lists and "\n" in gap):
        return ""
    last_line = gap.rpartition("\n")[2]
    return STATEMENT_END + (last_line if language.indented_blocks and last_line.isspace() else "")
