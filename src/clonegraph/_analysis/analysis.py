"""The analysis of one text, which a local worker and a cluster's worker run alike."""

from collections.abc import Iterable, MutableSequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from clonegraph._analysis.guessed_encodings import guess_warnings, guessed_encoding
from clonegraph._core.chunks import File
from clonegraph._core.plugins import chunker
from clonegraph._core.tokens import FileTokens, compact
from clonegraph.model import Fragment

if TYPE_CHECKING:
    from clonegraph._analysis.cache import CacheEntry


@dataclass(frozen=True, slots=True)
class AnalysisJob:
    content: bytes = field(repr=False)
    language: str
    snippet: bool = False  # it may be a bare or indented method
    defer_canonical: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class FreshAnalysis:
    """An `Analysis` in memory."""

    language: str
    fragments: MutableSequence[
        Fragment
    ]  # one is replaced when its deferred canonical hash is computed
    missing_canonical: int
    is_code: bool
    kept_tokens: FileTokens | None
    seeds: bytes = field(repr=False)
    guessed_encoding: str | None = None
    index: tuple[bytes, bytes] | None = field(default=None, repr=False)  # spares the fragments
    cache_entry: "CacheEntry | None" = field(default=None, init=False, repr=False)

    def kept_at(self, entry: "CacheEntry") -> Self:
        """Say where the parts of it that are worked out later are to be kept."""
        object.__setattr__(self, "cache_entry", entry)
        return self

    @property
    def has_tokens(self) -> bool:
        return self.kept_tokens is not None

    @property
    def tokens(self) -> FileTokens:
        assert self.kept_tokens is not None, "prose and plain data have no tokens"
        return self.kept_tokens

    @property
    def strings(self) -> tuple[str, str]:
        return self.tokens.blinded, self.tokens.verbatim

    def verbatim(self) -> str:
        return self.tokens.verbatim

    def fragment(self, ordinal: int) -> Fragment:
        return self.fragments[ordinal]

    def packed_index(self) -> tuple[bytes, bytes]:
        from clonegraph._match.chunk_index import index_rows, packed_index

        return self.index or packed_index(index_rows(self.fragments))

    def signature_row(self) -> tuple[bytes, bytes]:
        from clonegraph._match.signature_rows import signature_row

        entry = self.cache_entry
        row = entry.load("signatures", tuple[bytes, bytes]) if entry else None
        if row is None:
            row = signature_row(self.tokens, self.fragments)
            if entry is not None:
                entry.save("signatures", row)
        return row

    def seed_row(self) -> bytes:
        return self.seeds


class SplicedAnalysis(FreshAnalysis):
    """As a whole parse gives, but for the semantic hashes of the file and of some of its classes.

    Those have no canonical hash, and their exact one for a lexical one. So it serves only a
    question about functions, and must never be stored.
    """

    __slots__ = ()

    def seed_row(self) -> bytes:
        from clonegraph._match.winnowing import seed_row

        return seed_row(self.tokens)


def analyze(job: AnalysisJob) -> FreshAnalysis:
    from clonegraph._match.winnowing import seed_row

    if job.snippet:
        found = chunker().analyze_snippet(job.content, job.language)
    else:
        found = chunker().analyze(job.content, job.language, defer_canonical=job.defer_canonical)
    has_tokens = found.is_code or len(found.tokens.statements) > 0
    tokens = compact(found.tokens, is_code=found.is_code) if has_tokens else None
    return FreshAnalysis(
        found.language,
        list(found.fragments),
        found.missing_canonical,
        found.is_code,
        tokens,
        seed_row(tokens) if tokens else b"",
        guessed_encoding(job.content),
    )


def encoding_warnings(files: Iterable[File]) -> list[str]:
    """For the files that were read just now. Stored ones had theirs when they were indexed."""
    return guess_warnings(
        (file.path, file.analysis.guessed_encoding)
        for file in files
        if isinstance(file.analysis, FreshAnalysis)
    )


def missing_canonical_warning(count: int) -> str:
    return f"definitions with no canonical hash, for a syntax error or newer syntax: {count}"
