"""A file's tokens in the compact form that scoring, candidates and differences work on."""

import zlib
from array import array
from bisect import bisect_left
from codecs import utf_16_le_encode
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from clonegraph._core.alphabet import BLINDED, PUNCTUATION, RANGES, VERBATIM, character, names_in
from clonegraph.model import Kind, Role, Tokens

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")

# Like matches like, and a method is like a function.
Family = Literal["function", "class", "file", "block"]
FAMILIES: tuple[Family, ...] = ("function", "class", "file")

_MARKS = frozenset(PUNCTUATION)
_SEPARATOR = "\udcff"  # encodes to a byte that UTF-8 never holds


def family(kind: Kind) -> Family:
    return "function" if kind == "method" else kind


@dataclass(frozen=True, slots=True)
class TokenSpan:
    """All that the scorer sees of a chunk."""

    family: Family
    blinded: str
    verbatim: str
    _cache: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    def cached(self, measure: Callable[..., T], *context: object) -> T:
        """`measure(self, *context)`, worked out once however often the span is compared."""
        if measure not in self._cache:
            self._cache[measure] = measure(self, *context)
        return cast(T, self._cache[measure])

    @property
    def names(self) -> frozenset[str]:
        """The distinct calls, members and types."""
        return self.cached(_names)


def _names(span: TokenSpan) -> frozenset[str]:
    return frozenset(names_in(span.blinded))


@dataclass(frozen=True, slots=True, repr=False)
class FileTokens:
    """`blinded`, `verbatim`, `word_ids`, `roles` and `starts` have one item for each token."""

    blinded: str  # variables, literals and defined names are one character each
    verbatim: str  # a hash of each token's text
    vocabulary: bytes  # the distinct texts, joined: a tenth of the memory of as many strings
    word_ids: "array[int]"
    roles: bytes
    starts: "array[int]"
    line_starts: "array[int]"
    statements: "array[int]"  # as `Tokens.statements`, but none ends in a layout token

    def statement_columns(self, first: int = 0, end: int = 1 << 32) -> "list[array[int]]":
        return statement_columns(self.statements, first, end)

    def texts(self, first: int, end: int) -> list[str]:
        return list(map(_words(self.vocabulary).__getitem__, self.word_ids[first:end]))

    def expanded(self) -> Tokens:
        return Tokens(
            self.texts(0, len(self.roles)),
            self.roles,
            self.starts,
            self.line_starts,
            self.statements,
        )


def codes(characters: str) -> "NDArray[np.uint16]":
    """A string of tokens as an array."""
    import numpy as np

    return np.frombuffer(utf_16_le_encode(characters)[0], "<u2")


def statement_columns(statements: "array[int]", first: int, end: int) -> "list[array[int]]":
    """The first tokens, end tokens and runs of the statements that start in this range."""
    starts = memoryview(statements)[::3]
    low, high = 3 * bisect_left(starts, first), 3 * bisect_left(starts, end)
    return [statements[low + column : high : 3] for column in range(3)]


@lru_cache(maxsize=128)
def _words(vocabulary: bytes) -> list[str]:
    return vocabulary.decode(errors="surrogateescape").split(_SEPARATOR)


def compact(tokens: Tokens, *, is_code: bool = True) -> FileTokens:
    """Nothing is blinded in data, whose names and values are all that it says."""
    import numpy as np

    ids: defaultdict[str, int] = defaultdict(count().__next__)
    word_ids = np.fromiter(map(ids.__getitem__, tokens.texts), np.intp, len(tokens.texts))
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, ids)), np.uint32, len(ids))

    # `alphabet.character`, for every role and word at once. Most files are small, so what counts
    # is the number of NumPy calls.
    sizes, firsts = _ranges(is_code)
    characters = (hashes % sizes + firsts).astype("<u2")
    for mark in ids.keys() & _MARKS:
        characters[:-1, ids[mark]] = _punctuation(mark, is_code)
    roles = np.frombuffer(tokens.roles, np.uint8)
    blinded = characters.take(roles * np.intp(len(ids)) + word_ids)

    width = "H" if len(ids) <= 1 << 16 else "I"
    return FileTokens(
        blinded.tobytes().decode("utf-16-le"),
        characters[-1].take(word_ids).tobytes().decode("utf-16-le"),
        _SEPARATOR.join(ids).encode(errors="surrogateescape"),
        array(width, word_ids.astype(width).tobytes()),
        bytes(tokens.roles),
        array("I", tokens.starts),
        array("I", tokens.line_starts),
        _without_last_layout(array("I", tokens.statements), roles),
    )


@cache
def _ranges(is_code: bool) -> "NDArray[np.uint32]":
    """The size and the start of the range of each role's characters, and then of verbatim ones."""
    import numpy as np

    blinded = {
        role: range(ord(blank), ord(blank) + 1) if is_code else RANGES[Role.MEMBER]
        for role, blank in BLINDED.items()
    }
    ranges = [*map({**RANGES, **blinded}.__getitem__, Role), VERBATIM]
    return np.array([[[len(it)] for it in ranges], [[it.start] for it in ranges]], np.uint32)


@cache
def _punctuation(mark: str, is_code: bool) -> "NDArray[np.uint16]":
    """Its character in each role."""
    import numpy as np

    return np.array([ord(character(mark, role) if is_code else mark) for role in Role], "<u2")


def _without_last_layout(statements: "array[int]", roles: "NDArray[np.uint8]") -> "array[int]":
    """What ends a statement depends on what follows it, so it is no part of a copy."""
    import numpy as np

    rows = np.frombuffer(statements, np.uint32).reshape(-1, 3)
    if Role.LAYOUT not in roles.take(rows[:, 1] - 1).tobytes():
        return statements
    last_written = np.maximum.accumulate((roles != Role.LAYOUT) * np.arange(len(roles)))
    rows[:, 1] = last_written[rows[:, 1] - 1] + 1
    return array("I", rows[rows[:, 0] < rows[:, 1]].tobytes())


def joined(
    pieces: Sequence[tuple[FileTokens, int, int, int]], utf8: bytes, statements: "array[int]"
) -> FileTokens:
    """A text's tokens from those of others: a first and an end token, and how far they moved."""
    import numpy as np

    ids: defaultdict[str, int] = defaultdict(count().__next__)
    new_ids = {
        vocabulary: np.fromiter(map(ids.__getitem__, _words(vocabulary)), np.uint32)
        for vocabulary in dict.fromkeys(piece[0].vocabulary for piece in pieces)
    }
    word_ids = [new_ids[it.vocabulary][np.array(it.word_ids[a:b])] for it, a, b, _ in pieces]
    starts = [np.array(it.starts[a:b], np.int64) + moved for it, a, b, moved in pieces]
    line_starts = np.flatnonzero(np.frombuffer(b"\n" + utf8, np.uint8) == ord("\n"))
    return FileTokens(
        "".join(it.blinded[a:b] for it, a, b, _ in pieces),
        "".join(it.verbatim[a:b] for it, a, b, _ in pieces),
        _SEPARATOR.join(ids).encode(errors="surrogateescape"),
        array("I", np.concatenate(word_ids).tobytes()),
        b"".join(it.roles[a:b] for it, a, b, _ in pieces),
        array("I", np.concatenate(starts).astype(np.uint32).tobytes()),
        array("I", line_starts.astype(np.uint32).tobytes()),
        statements,
    )
