"""What a chunker makes of one file."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from operator import attrgetter
from typing import Any, Literal

# A chunker gives no `block`: those are found by comparison, and are not stored.
Kind = Literal["file", "class", "function", "method", "block"]


class Role(IntEnum):
    """What a token does. The near scorer blinds variables, literals and names, and no others."""

    SYNTAX = 0  # keywords and punctuation
    OPERATOR = 1
    VARIABLE = 2  # any identifier with none of the roles below, bound in the chunk or not
    CALL = 3  # the name that is called: `f` in `f(x)` and in `a.f(x)`
    MEMBER = 4  # a field, attribute, key or argument label that is not called
    TYPE = 5
    LITERAL = 6
    LAYOUT = 7  # layout with meaning: a block's start or end, a newline that ends a statement
    NAME = 8  # a function's or class's name, where it is defined


@dataclass(frozen=True, slots=True)
class Tokens:
    """A file's tokens, as parallel sequences. Offsets refer to `SourceText.utf8`."""

    texts: Sequence[str]
    roles: bytes
    starts: Sequence[int]
    line_starts: Sequence[int]
    # What blocks are made of: three numbers for each statement or definition, at any depth, in
    # order of first token and outer before inner. They are its first token, its end token, and
    # the number of its run. A run is a series of adjacent siblings, of which any part may be a
    # block. Whatever must be in no block, such as an import, is left out and ends its run.
    statements: Sequence[int] = ()

    def line(self, index: int) -> int:
        """The line, from 1, on which a token starts."""
        return bisect_right(self.line_starts, self.starts[index])


@dataclass(frozen=True, slots=True)
class Fragment:
    """A chunk as it is cut from a text, before it has a path or a bundle."""

    kind: Kind
    symbol: str
    parent_symbol: str | None
    begin_line: int
    end_line: int
    begin_byte: int  # in the bytes as stored
    end_byte: int
    first_token: int  # the fragment's tokens are `Tokens.texts[first_token:end_token]`
    end_token: int
    token_count: int  # without layout tokens
    exact: str
    lexical: str
    canonical: str | None
    # An inline `clonegraph: ignore` comment covers it.
    ignored: bool = False
    # Its text holds a syntax error, so the tokens are as far as it parses.
    has_errors: bool = False
    # Set in place of `canonical` when that was deferred. Equal canonical hashes imply equal keys.
    canonical_key: str | None = None
    # Set for code that is embedded in a file of another language, such as a page's script.
    language: str | None = None

    def __reduce__(self) -> tuple[type["Fragment"], tuple[Any, ...]]:
        # Workers send tens of thousands, and a frozen dataclass's own pickling is slow.
        return Fragment, _fragment_values(self)


_fragment_values = attrgetter(*(field.name for field in fields(Fragment)))


@dataclass(frozen=True, slots=True)
class FileAnalysis:
    """The fragments of one text, sorted by first byte, outer before inner, the file's first."""

    language: str
    fragments: tuple[Fragment, ...]
    tokens: Tokens
    # False for data formats and plain text, which have no canonical hash and no near clones.
    is_code: bool
    # Definitions in a programming language that were left without a canonical hash.
    missing_canonical: int = 0


@dataclass(frozen=True, slots=True)
class NormalForms:
    """The texts whose SHA-256 are a fragment's two semantic hashes."""

    lexical: str
    canonical: str | None
