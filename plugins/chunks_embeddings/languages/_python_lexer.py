"""Python's tokens by a regular expression, at half the cost of visiting every node.

The tree is asked only for statements, f-strings and a few roles. The tokens are those of the plain
token pass, which the tests compare them with.
"""

import keyword
import re
from array import array
from collections.abc import Iterator
from itertools import filterfalse
from string import ascii_letters, digits

import numpy as np
from numpy.typing import NDArray
from tree_sitter import Node

from clonegraph.plugins.chunks_embeddings.grammar import Grammar
from clonegraph.plugins.chunks_embeddings.stream import (
    ACCESSOR,
    BLOCK_END,
    BLOCK_START,
    IS_WRITTEN,
    LAYOUT,
    LITERAL,
    OPERATOR,
    PARENTHESIS,
    START_BYTE,
    STATEMENT_END,
    SYNTAX,
    VARIABLE,
    WHITESPACE,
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
    rf"""[ \t\n\v\f]*+(
        [A-Za-z_\x80-\xff][0-9A-Za-z_\x80-\xff]*+(?!["']) | [()\[\]{{}},;]
      | \.(?:\d[\d_]*+(?:[eE][-+]?[\d_]+)?[jJ]? | \.\.(?![. ]*+(?:[\w.]++[ ]++)?import\b))?
      | [rRbBuUfFtT]{{0,2}}(?:{_STRING}) | \#[^\n]*+ | \\\n
      | 0[xXoObB][\da-fA-F_]++[lL]? | \d[\d_]*+(?:\.[\d_]*+)?(?:[eE][-+]?[\d_]+)?[jJlL]?
      | -> | <> | (?:\*\*|//|<<|>>|[-+*/%@&|^<>=!:~])=? | [0-9A-Za-z_\x80-\xff]++ | . | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)

# Sorts that last only while the tokens are being made.
_COMMENT, _PREFIXED, _UNKNOWN, _SOFT_KEYWORD, _COMMA, _EQUALS, _COLON, _LAMBDA = range(20, 28)
_SETTLED = bytes([*range(_COMMA), SYNTAX, OPERATOR, SYNTAX, SYNTAX]).ljust(256, b"\0")
_STARTERS = {
    **dict.fromkeys([*f"{ascii_letters}_".encode(), *range(0x80, 0x100)], VARIABLE),
    **dict.fromkeys(f"{digits}.\"'".encode(), LITERAL),
    **dict.fromkeys(b"-+*/%@&|^<>=!:~", OPERATOR),
    ord("#"): _COMMENT,
}
# The sort of a token by its first byte, unless it is one of the known.
_BY_FIRST_BYTE = np.array([_STARTERS.get(byte, _UNKNOWN) for byte in range(256)], np.uint8)
_KNOWN = {
    **dict.fromkeys([*keyword.kwlist, *")[]{};"], SYNTAX),
    **dict.fromkeys(["True", "False", "None"], LITERAL),
    **dict.fromkeys(["match", "case", "_"], _SOFT_KEYWORD),
    **dict.fromkeys("\"'", _UNKNOWN),
    "...": OPERATOR,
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
    b"%c(?<=[%c%c]%c%c)()" % (_EQUALS, PARENTHESIS, _COMMA, VARIABLE, _EQUALS)
    + b"|%c(?<!%c%c)[^%c]|%c(?=%c)" % (_COLON, LITERAL, _COLON, LAYOUT, _EQUALS, _LAMBDA)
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
        texts = _TOKEN.findall(characters)
        while texts and not texts[-1]:
            texts.pop()
        if not (texts and (source.isascii() or _are_names_valid(texts))):
            return None
        starts, sorts = _starts_and_sorts(texts, source)
        if _UNKNOWN in sorts:
            return None
        for index in _find(sorts, _SOFT_KEYWORD):
            word = root.descendant_for_byte_range(starts[index], starts[index] + 1)
            sorts[index] = VARIABLE if word and word.is_named else SYNTAX

        stream = self._outline(root, source)
        stream.comments = [(starts[i], starts[i] + len(texts[i])) for i in _find(sorts, _COMMENT)]
        for index in _find(sorts, _PREFIXED):
            text = texts[index]
            if "{" not in text or text.lstrip("rR")[0] not in "fFtT":
                sorts[index] = LITERAL
                continue
            span = starts[index], starts[index] + len(text)
            string = root.named_descendant_for_byte_range(*span)
            if string is None or string.type != "string" or string.byte_range != span:
                return None  # it holds its own quote, as Python 3.12 allows
            _extend(stream, walk(self._grammar, string, source, characters))
        _extend(stream, Stream(source, starts, texts, sorts))
        _order(stream)
        self._ask(root, stream)
        return stream

    def _outline(self, root: Node, source: bytes) -> Stream:
        """The layout tokens, the definitions and the blocks."""
        starts = array("I")
        texts: list[str] = []
        nodes = []
        compound, lists, comments = self._compound, self._lists, self._grammar.comments
        holders, noted = compound | lists, self._grammar.noted
        stack = [root]
        while stack:
            node = stack.pop()
            kind = node.kind_id
            if kind in noted:
                nodes.append(node)
            if kind in compound:
                for child in node.children:
                    if child.kind_id in holders:
                        stack.append(child)
                continue
            after_statement = False
            for child in node.children:
                inner = child.kind_id
                if inner in comments:
                    continue
                is_statement = child.is_named
                if after_statement and is_statement:
                    starts.append(child.start_byte)
                    texts.append(STATEMENT_END)
                after_statement = is_statement
                if inner in holders:
                    stack.append(child)
            if kind in self._blocks:
                starts.extend(node.byte_range)
                texts += BLOCK_START, BLOCK_END
        return Stream(source, starts, texts, bytearray([LAYOUT]) * len(starts), nodes=nodes)

    def _ask(self, root: Node, stream: Stream) -> None:
        """Note the nodes that give tokens the role of a label or a type, or are definitions."""
        starts = stream.starts
        for found in _QUESTION.finditer(stream.sorts):
            index = found.start() - (found[1] is not None)  # a label's name
            node = root.descendant_for_byte_range(starts[index], starts[index + 1] + 1)
            if node and node.kind_id not in self._compound:
                stream.nodes.append(node)
        for index in _find(stream.sorts, _LAMBDA):
            word = root.descendant_for_byte_range(starts[index], starts[index] + 1)
            if word and (function := word.parent):
                stream.nodes.append(function)
        stream.sorts = stream.sorts.translate(_SETTLED)
        stream.nodes.sort(key=START_BYTE)


def _are_names_valid(texts: list[str]) -> bool:
    words = (text for text in set(filterfalse(str.isascii, texts)) if text[0] != "#")
    return all(it[-1] in "\"'" or it.encode("latin-1").decode().isidentifier() for it in words)


def _starts_and_sorts(texts: list[str], source: bytes) -> tuple["array[int]", bytearray]:
    """Without their blanks, the tokens and the source are the same bytes, which pairs them up."""
    joined = "\r".join(texts).encode("latin-1").translate(None, WHITESPACE)
    written = np.frombuffer(b"\r%b\r" % joined, np.uint8)
    (edges,) = (written == ord("\r")).nonzero()
    (offsets,) = np.frombuffer(source.translate(IS_WRITTEN), bool).nonzero()
    starts = offsets.take(edges[:-1] - np.arange(len(texts)))
    usual, last = _BY_FIRST_BYTE.take(written.take(edges[:-1] + 1)), written.take(edges[1:] - 1)
    usual[(usual == VARIABLE) & ((last == ord('"')) | (last == ord("'")))] = _PREFIXED
    return _as_array(starts), bytearray(map(_KNOWN.get, texts, usual.tobytes()))


def _as_array(numbers: NDArray[np.integer]) -> "array[int]":
    return array("I", numbers.astype(np.uint32, copy=False).tobytes())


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
    """Sort by start, less comments and whole f-strings.

    Layout came first, so it stays before a token that starts where it does.
    """
    starts, sorts = np.frombuffer(stream.starts, np.uint32), np.frombuffer(stream.sorts, np.uint8)
    order = starts.argsort(kind="stable")
    order = order.compress(((sorts != _COMMENT) & (sorts != _PREFIXED)).take(order))
    stream.starts = _as_array(starts.take(order))
    stream.texts = np.fromiter(stream.texts, object, len(sorts)).take(order).tolist()
    stream.sorts = bytearray(sorts.take(order))
