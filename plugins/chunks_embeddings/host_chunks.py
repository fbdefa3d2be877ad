"""Giving codebase-mapper's chunks the hashes that the same definitions get here.

The host cuts a little differently: `export` is inside its chunks, and Rust's attributes outside.
So a file is analysed whole, as `index` does, and each chunk is matched to its definition.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cache

from clonegraph.errors import AnalysisError
from clonegraph.model import FileAnalysis, Fragment, Role, SourceText
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker, semantic_hash

# A chunk's lexical and canonical hash.
Hashes = tuple[str, str | None]

_AROUND_DEFINITIONS = frozenset({"export", "default", "declare", "const", "let", "var", ";", ","})


@dataclass(frozen=True, slots=True)
class HostChunk:
    kind: str
    symbol: str
    begin_byte: int
    end_byte: int


@dataclass(frozen=True, slots=True)
class HostFile:
    path: str
    content: bytes = field(repr=False)
    chunks: list[HostChunk]


_chunker = cache(TreeSitterChunker)


def hash_chunks(file: HostFile) -> list[Hashes]:
    """What is no chunk here, such as a JSON key, gets the lexical hash of its own text."""
    chunker = _chunker()
    analysis = chunker.analyze(file.content, chunker.detect(file.path, file.content))
    text = SourceText(file.content)
    hashes: list[Hashes] = []
    for chunk in file.chunks:
        if not 0 <= chunk.begin_byte <= chunk.end_byte <= len(file.content):
            raise AnalysisError(f"the chunk {chunk.symbol!r} lies outside the file")
        if (same := _counterpart(chunk, analysis, text)) is not None:
            hashes.append((same.lexical, same.canonical))
        else:
            own = text.between(chunk.begin_byte, chunk.end_byte)
            hashes.append((semantic_hash(own, analysis.language), None))
    return hashes


def _counterpart(chunk: HostChunk, analysis: FileAnalysis, text: SourceText) -> Fragment | None:
    whole, *definitions = analysis.fragments
    if chunk.kind == "file" and (chunk.begin_byte, chunk.end_byte) == (0, len(text.content)):
        return whole
    tokens = analysis.tokens
    first, end = (
        bisect_left(tokens.starts, text.utf8_offset(offset))
        for offset in (chunk.begin_byte, chunk.end_byte)
    )

    def adds_nothing(fragment: Fragment) -> bool:
        around = (*range(first, fragment.first_token), *range(fragment.end_token, end))
        return all(
            tokens.roles[n] == Role.LAYOUT or tokens.texts[n] in _AROUND_DEFINITIONS for n in around
        )

    def is_same(fragment: Fragment) -> bool:
        if _last_word(fragment.symbol) == _last_word(chunk.symbol):
            return (fragment.kind == "class") == (chunk.kind == "class")
        # Operators, `impl` blocks and default exports are named differently.
        return (
            first <= fragment.first_token and fragment.end_token <= end and adds_nothing(fragment)
        )

    overlapping = (f for f in definitions if f.first_token < end and first < f.end_token)
    return min(
        filter(is_same, overlapping),
        key=lambda fragment: abs(fragment.first_token - first) + abs(fragment.end_token - end),
        default=None,
    )


def _last_word(symbol: str) -> str:
    return re.split(r"::|[.#]", symbol)[-1]
