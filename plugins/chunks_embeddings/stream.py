"""A file's tokens while they are being made, and the text that is hashed for a run of them."""

from __future__ import annotations

import hashlib
import io
from array import array
from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from clonegraph.model import Role

if TYPE_CHECKING:
    from tree_sitter import Node

# A token's sort is one byte, so that `bytes.replace` can apply rules about neighbours.
SYNTAX, OPERATOR, VARIABLE, CALL, MEMBER, TYPE, LITERAL, LAYOUT, NAME = map(int, Role)
ACCESSOR, PARENTHESIS = 9, 10
SHORTHAND = 11  # an identifier that is a key too, so the variable that it names keeps its name
QUOTED = 12  # an identifier in a macro, which may name any variable wherever it is expanded
_ROLES = bytes([*Role, SYNTAX, SYNTAX, VARIABLE, VARIABLE]).ljust(256, b"\0")

# The texts of layout tokens. Outside a literal, no other token is all whitespace.
STATEMENT_END, BLOCK_START, BLOCK_END, SPACE, NO_SPACE = "\n", "\v", "\f", " ", "\t"

START_BYTE, KIND_ID = attrgetter("start_byte"), attrgetter("kind_id")

WHITESPACE = b" \t\n\v\f"
IS_WRITTEN = bytes(byte not in WHITESPACE for byte in range(256))  # a table for `bytes.translate`
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))

# A piece's `kind_id` is its sort, counted from here: above any grammar's, and below ERROR's.
PIECE_KINDS = 65000


class Piece(NamedTuple):
    """A token that is no node, in the shape of one."""

    kind_id: int
    byte_range: tuple[int, int]
    layout: str = ""


def literal_piece(start: int, end: int) -> Piece:
    return piece(start, end, LITERAL)


def piece(start: int, end: int, sort: int) -> Piece:
    return Piece(PIECE_KINDS + sort, (start, end))


def layout_piece(text: str) -> Piece:
    return Piece(PIECE_KINDS + LAYOUT, (0, 0), text)


Token = tuple[int, str, int]  # start, text, sort


@dataclass(slots=True)
class Stream:
    """Parallel sequences, ordered by start. A layout token has no width."""

    source: bytes
    starts: array[int]
    texts: list[str]
    sorts: bytearray
    comments: list[tuple[int, int]] = field(default_factory=list)
    # The nodes that any rule of the language is about, outer before inner.
    nodes: list[Node] = field(default_factory=list)
    # For each argument name, its token's index and that of the name that is called.
    labels: list[tuple[int, int]] = field(default_factory=list)
    # The bytes of each preprocessor line, in order. The parser was not shown them.
    directives: list[tuple[int, int]] = field(default_factory=list)
    # The kind of each of `nodes`, once those are settled.
    kinds: list[int] = field(default_factory=list)

    def nodes_of(self, kinds: Container[int]) -> Iterable[Node]:
        return compress(self.nodes, map(kinds.__contains__, self.kinds)) if kinds else ()

    def nodes_within(self, node: Node) -> list[Node]:
        first, stop = (bisect_left(self.nodes, it, key=START_BYTE) for it in node.byte_range)
        return self.nodes[first:stop]

    def end(self, index: int) -> int:
        width = 0 if self.sorts[index] == LAYOUT else len(self.texts[index].encode())
        return self.starts[index] + width

    def gap(self, index: int) -> bytes:
        """The layout and comments before a token."""
        return self.source[self.end(index - 1) : self.starts[index]]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The indexes of the tokens that start in a range of bytes, less layout at either end."""
        starts, sorts = self.starts, self.sorts
        first = bisect_left(starts, start)
        if first + 1 < len(starts) and starts[first] < end <= starts[first + 1]:  # as a name is
            stop = first + 1
        else:
            stop = bisect_left(starts, end, first)
        while first < stop and sorts[first] == LAYOUT:
            first += 1
        while first < stop and sorts[stop - 1] == LAYOUT:
            stop -= 1
        return first, stop

    def splice(self, edits: Iterable[tuple[int, int, Sequence[Token]]]) -> None:
        """Replace runs of tokens, given in order by first and end index."""
        if not (edits := list(edits)):
            return
        starts = array("I")
        texts: list[str] = []
        sorts = bytearray()
        done = 0
        for first, stop, tokens in (*edits, (len(self.starts), 0, ())):
            starts += self.starts[done:first]
            texts += self.texts[done:first]
            sorts += self.sorts[done:first]
            for start, text, sort in tokens:
                starts.append(start)
                texts.append(text)
                sorts.append(sort)
            done = max(done, stop)
        self.starts, self.texts, self.sorts = starts, texts, sorts

    def roles(self) -> bytearray:
        sorts = self.sorts.replace(bytes([ACCESSOR, QUOTED]), bytes([ACCESSOR, MEMBER]))
        for sort in (VARIABLE, MEMBER, QUOTED):
            sorts = sorts.replace(bytes([sort, PARENTHESIS]), bytes([CALL, PARENTHESIS]))
        return sorts.translate(_ROLES)


def line_starts(source: bytes) -> list[int]:
    starts = list(accumulate(map(len, io.BytesIO(source)), initial=0))
    return starts[:-1] if source and not source.endswith(b"\n") else starts


def blank(text: bytearray, start: int, end: int) -> None:
    """Hide bytes from a parser, keeping the offsets and lines of the rest."""
    text[start:end] = text[start:end].translate(_BLANKS)


def spellings(texts: list[str]) -> list[str]:
    r"""The tokens as they are hashed, between spaces, so that no two sequences spell the same.

    A token's own spaces and backslashes are escaped. Blocks are `\{` and `\}`, which leaves `\1`
    free for a local.
    """
    joined = "\r".join(texts)  # a text has no carriage returns
    escaped = joined.replace("\\", "\\\\").replace(" ", "\\ ")
    marked = escaped.replace(BLOCK_START, "\\{").replace(BLOCK_END, "\\}")
    return texts if len(marked) == len(joined) else marked.split("\r")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
