"""Python's tokens by a regular expression, at half the cost of visiting every node.

The tree is asked only for statements, f-strings and a few roles. The tokens are those of the plain
token pass, which the tests compare them with.
"""

import keyword
import re
from collections.abc import Iterator
from itertools import accumulate, compress
from operator import itemgetter

from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.grammar import Grammar
from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    BLOCK_END,
    BLOCK_START,
    LAYOUT,
    LITERAL,
    OPERATOR,
    PARENTHESIS,
    STATEMENT_END,
    SYNTAX,
    VARIABLE,
    Stream,
)
from clonegraph.plugins.chunks_embeddings.tokens import walk

_STRING = "|".join(
    [
        *(rf"{q}{q}{q}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+{q}{q}{q}" for q in "\"'"),
        *(rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}" for q in "\"'"),
    ]
)
_TOKEN = re.compile(
    rf"""([ \t\n\f]*+)(
        [A-Za-z_\x80-\xff][0-9A-Za-z_\x80-\xff]*+(?!["']) | [()\[\]{{}},;]
      | \.(?:\d[\d_]*+(?:[eE][-+]?[\d_]+)?[jJ]? | \.\.(?![. ]*+(?:[\w.]++[ ]++)?import\b))?
      | [rRbBuUfFtT]{{0,2}}(?:{_STRING}) | \#[^\n]*+ | \\\n
      | 0[xXoObB][\da-fA-F_]++[lL]? | \d[\d_]*+(?:\.[\d_]*+)?(?:[eE][-+]?[\d_]+)?[jJlL]?
      | -> | <> | (?:\*\*|//|<<|>>|[-+*/%@&|^<>=!:~])=? | [0-9A-Za-z_\x80-\xff]++ | . | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)

# Sorts that last only while the tokens are being made.
_COMMENT, _F_STRING, _UNKNOWN, _SOFT_KEYWORD, _COMMA, _EQUALS, _COLON, _LAMBDA = range(20, 28)
_SETTLED = bytes([*range(_COMMA), SYNTAX, OPERATOR, SYNTAX, SYNTAX]).ljust(256, b"\0")
_IS_PLAIN = bytes(sort not in (_COMMENT, _F_STRING) for sort in range(256))
_KNOWN = {
    **dict.fromkeys([*keyword.kwlist, *")[]{};"], SYNTAX),
    **dict.fromkeys(["True", "False", "None"], LITERAL),
    **dict.fromkeys(["match", "case", "_"], _SOFT_KEYWORD),
    ".": ACCESSOR,
    "(": PARENTHESIS,
    ",": _COMMA,
    "=": _EQUALS,
    ":": _COLON,
    "lambda": _LAMBDA,
    "\\\n": _COMMENT,
}
# Where an argument's name, an annotation or a bound lambda may start.
_QUESTION = re.compile(
    b"%c(?<=[%c%c]%c)%c|%c[^%c]|%c%c"
    % (VARIABLE, PARENTHESIS, _COMMA, VARIABLE, _EQUALS, _COLON, LAYOUT, _EQUALS, _LAMBDA)
)
_COMPOUND = """function_definition class_definition if_statement elif_clause else_clause
    for_statement while_statement try_statement except_clause finally_clause with_statement
    match_statement case_clause"""


class Lexer:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._compound = grammar.kinds(_COMPOUND)
        self._blocks = grammar.kinds("block")
        self._lists = grammar.kinds("module block decorated_definition")

    def read(self, root: Node, source: bytes) -> Stream | None:
        """The tokens of a text with no errors, or None if it holds what only the tree can tell."""
        characters = source.decode("latin-1")
        parts = _TOKEN.split(characters)
        del parts[::3]  # what is between two matches, which is nothing
        while parts and not parts[-1]:
            del parts[-2:]
        texts = parts[1::2]
        starts = list(accumulate(map(len, parts)))[::2]
        known = {text: _sort(text) for text in set(texts) - _KNOWN.keys()} | _KNOWN
        sorts = bytearray(map(known.__getitem__, texts))
        if _UNKNOWN in sorts:
            return None
        for index in _find(sorts, _SOFT_KEYWORD):
            word = root.descendant_for_byte_range(starts[index], starts[index] + 1)
            sorts[index] = VARIABLE if word and word.is_named else SYNTAX

        stream = self._outline(root, source)
        stream.comments = [(starts[i], starts[i] + len(texts[i])) for i in _find(sorts, _COMMENT)]
        for index in _find(sorts, _F_STRING):
            span = starts[index], starts[index] + len(texts[index])
            string = root.named_descendant_for_byte_range(*span)
            if string is None or string.type != "string" or string.byte_range != span:
                return None  # it holds its own quote, as Python 3.12 allows
            _extend(stream, walk(self._grammar, string, source, characters))
        is_plain = sorts.translate(_IS_PLAIN)
        stream.starts += compress(starts, is_plain)
        stream.texts += compress(texts, is_plain)
        stream.sorts += sorts.translate(None, bytes([_COMMENT, _F_STRING]))
        _order(stream)
        self._ask(root, stream)
        return stream

    def _outline(self, root: Node, source: bytes) -> Stream:
        """The layout tokens, the definitions and the blocks."""
        starts: list[int] = []
        texts: list[str] = []
        nodes = []
        compound, lists, comments = self._compound, self._lists, self._grammar.comments
        stack = [root]
        while stack:
            node = stack.pop()
            kind = node.kind_id
            if kind in compound:
                if kind in self._grammar.definitions:
                    nodes.append(node)
                stack += [
                    it for it in node.children if it.kind_id in compound or it.kind_id in lists
                ]
                continue
            after_statement = False
            for child in node.children:
                inner = child.kind_id
                if inner in comments:
                    continue
                if after_statement and child.is_named:
                    starts.append(child.start_byte)
                    texts.append(STATEMENT_END)
                after_statement = child.is_named
                if inner in compound or inner in lists:
                    stack.append(child)
            if kind in self._blocks:
                nodes.append(node)
                starts += node.byte_range
                texts += BLOCK_START, BLOCK_END
        return Stream(source, starts, texts, bytearray([LAYOUT]) * len(starts), nodes=nodes)

    def _ask(self, root: Node, stream: Stream) -> None:
        """Note the nodes that give tokens the role of a label or a type, or are definitions."""
        starts = stream.starts
        for found in _QUESTION.finditer(stream.sorts):
            index = found.start()
            node = root.descendant_for_byte_range(starts[index], starts[index + 1] + 1)
            if node and node.kind_id not in self._compound:
                stream.nodes.append(node)
        for index in _find(stream.sorts, _LAMBDA):
            word = root.descendant_for_byte_range(starts[index], starts[index] + 1)
            if word and (function := word.parent):
                stream.nodes.append(function)
        stream.sorts = stream.sorts.translate(_SETTLED)
        stream.nodes.sort(key=lambda node: node.start_byte)


def _sort(text: str) -> int:
    first = text[0]
    if first == "#":
        return _COMMENT
    if text[-1] in "\"'":
        if len(text) == 1:
            return _UNKNOWN
        is_formatted = first not in "\"'" and "{" in text and text.lstrip("rR")[0] in "fFtT"
        return _F_STRING if is_formatted else LITERAL
    if first.isidentifier() or first >= "\x80":
        is_name = text.isascii() or text.encode("latin-1").decode().isidentifier()
        return VARIABLE if is_name else _UNKNOWN
    if text.lstrip(".")[:1].isdigit():
        return LITERAL
    return OPERATOR if first in "-+*/%@&|^<>=!:~." else _UNKNOWN


def _find(sorts: bytearray, sort: int) -> Iterator[int]:
    index = -1
    while (index := sorts.find(sort, index + 1)) >= 0:
        yield index


def _extend(stream: Stream, more: Stream) -> None:
    stream.starts += more.starts
    stream.texts += more.texts
    stream.sorts += more.sorts
    stream.nodes += more.nodes


def _order(stream: Stream) -> None:
    """Sort by start. Layout came first, so it stays before a token that starts where it does."""
    if len(stream.starts) > 1:
        in_order = itemgetter(*sorted(range(len(stream.starts)), key=stream.starts.__getitem__))
        stream.starts.sort()
        stream.texts = list(in_order(stream.texts))
        stream.sorts = bytearray(in_order(stream.sorts))
