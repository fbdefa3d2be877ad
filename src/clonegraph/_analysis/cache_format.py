"""Analyses as MessagePack. Unlike a pickle, it can name no code to run."""

from array import array
from codecs import utf_16_le_decode, utf_16_le_encode
from collections import UserList
from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec import DecodeError, Raw, Struct, msgpack

from clonegraph._analysis.analysis import FreshAnalysis
from clonegraph._core.tokens import FileTokens
from clonegraph.model import Fragment

T = TypeVar("T")


class _Tokens(Struct, array_like=True):
    # As UTF-16, since their characters are mostly beyond Latin-1.
    blinded: memoryview
    verbatim: memoryview
    vocabulary: bytes
    word_width: str
    word_ids: memoryview
    roles: bytes
    starts: memoryview
    line_starts: memoryview
    statements: memoryview


class _Analysis(Struct, array_like=True):
    language: str
    fragments: Raw
    missing_canonical: int
    is_code: bool
    tokens: _Tokens | None
    seeds: bytes
    guessed_encoding: str | None
    index: tuple[bytes, bytes]


_ANALYSIS, _FRAGMENTS = msgpack.Decoder(_Analysis), msgpack.Decoder(list[Fragment], strict=False)


def encode(value: object) -> bytes:
    return msgpack.encode(value)


def decode(stored: memoryview | None, expected: type[T]) -> T | None:
    """None if it is not what `encode` wrote of such a value."""
    try:
        return None if stored is None else msgpack.decode(stored, type=expected)
    except DecodeError:
        return None


def encode_analysis(analysis: FreshAnalysis) -> bytes:
    return encode(
        _Analysis(
            analysis.language,
            Raw(encode(analysis.fragments)),
            analysis.missing_canonical,
            analysis.is_code,
            _packed(analysis.tokens) if analysis.has_tokens else None,
            analysis.seeds,
            analysis.guessed_encoding,
            analysis.packed_index(),
        )
    )


def decode_analysis(stored: bytes | memoryview) -> FreshAnalysis | None:
    """None if it is not what `encode_analysis` wrote."""
    try:
        found = _ANALYSIS.decode(stored)
        tokens = _unpacked(found.tokens) if found.tokens else None
    except (DecodeError, ValueError):
        return None
    return FreshAnalysis(
        found.language,
        _Fragments(bytes(found.fragments)),
        found.missing_canonical,
        found.is_code,
        tokens,
        found.seeds,
        found.guessed_encoding,
        found.index,
    )


def _packed(tokens: FileTokens) -> _Tokens:
    return _Tokens(
        memoryview(utf_16_le_encode(tokens.blinded)[0]),
        memoryview(utf_16_le_encode(tokens.verbatim)[0]),
        tokens.vocabulary,
        tokens.word_ids.typecode,
        memoryview(tokens.word_ids),
        tokens.roles,
        memoryview(tokens.starts),
        memoryview(tokens.line_starts),
        memoryview(tokens.statements),
    )


def _unpacked(tokens: _Tokens) -> FileTokens:
    return FileTokens(
        utf_16_le_decode(tokens.blinded)[0],
        utf_16_le_decode(tokens.verbatim)[0],
        tokens.vocabulary,
        _array(tokens.word_ids, tokens.word_width),
        tokens.roles,
        _array(tokens.starts),
        _array(tokens.line_starts),
        _array(tokens.statements),
    )


def _array(content: memoryview, typecode: str = "I") -> "array[int]":
    made = array(typecode)
    made.frombytes(content)
    return made


class _Fragments(UserList[Fragment]):
    """A list that is decoded at its first use. A lookup reads the fragments of few files."""

    def __init__(self, encoded: bytes) -> None:
        self._encoded = encoded

    def __getattr__(self, name: str) -> list[Fragment]:
        if name != "data":
            raise AttributeError(name)
        if not (encoded := self._encoded):  # another thread has just decoded it
            return self.data
        found: list[Fragment] = vars(self).setdefault("data", _FRAGMENTS.decode(encoded))
        self._encoded = b""
        return found

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]

    def __iter__(self) -> Iterator[Fragment]:
        return iter(self.data)
