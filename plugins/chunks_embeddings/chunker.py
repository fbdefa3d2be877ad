"""The chunker plugin: tree-sitter chunks, each with its exact, lexical and canonical hash.

Grammars, and the engine itself, are imported on first use, so that detection stays cheap.
"""

from __future__ import annotations

import codecs
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from clonegraph.errors import InputError
from clonegraph.model import FileAnalysis, Fragment, NormalForms, SourceText
from clonegraph.plugins.chunks_embeddings.detection import Detector, installed_languages
from clonegraph.plugins.chunks_embeddings.language import Language

if TYPE_CHECKING:
    from clonegraph.plugins.chunks_embeddings.engine import Engine


class TreeSitterChunker:
    """The built-in `clonegraph.protocols.Chunker`."""

    scheme = "2"

    def __init__(self) -> None:
        self._engines: dict[str, Engine] = {}

    def languages(self) -> Collection[str]:
        return sorted(self._languages)

    def detect(self, path: str, content: bytes) -> str:
        return self._detector.detect(path, content)

    def analyze(
        self, content: bytes, language: str, *, defer_canonical: bool = False
    ) -> FileAnalysis:
        return self._engine(language).analyze(SourceText(content), defer_canonical)

    def analyze_snippet(self, content: bytes, language: str) -> FileAnalysis:
        return self._engine(language).analyze_snippet(SourceText(content))

    def canonical_hashes(
        self, content: bytes, language: str, fragments: Sequence[Fragment]
    ) -> list[str | None]:
        return self._engine(language).canonical_hashes(SourceText(content), fragments)

    def normal_forms(self, content: bytes, language: str) -> list[NormalForms]:
        return self._engine(language).normal_forms(SourceText(content))

    @cached_property
    def _languages(self) -> dict[str, Language]:
        return installed_languages()

    @cached_property
    def _detector(self) -> Detector:
        return Detector(self._languages.values())

    def _engine(self, language: str) -> Engine:
        if language not in self._engines:
            if language not in self._languages:
                known = ", ".join(self.languages())
                raise InputError(f"unknown language {language!r}: use one of {known}")
            from clonegraph.plugins.chunks_embeddings.engine import Engine

            self._engines[language] = Engine(self._languages[language])
        return self._engines[language]


def semantic_hash(chunk_text: str, language: str) -> str:
    """The lexical hash of a chunk's text: the same that the chunk gets in its file.

    >>> semantic_hash("def f(a): return a+1", "python") == semantic_hash(
    ...     "def f(a):  # next\\n    return a + 1", "python"
    ... )
    True
    """
    # The text is decoded already. The mark keeps a coding line in it from being obeyed.
    content = codecs.BOM_UTF8 + chunk_text.removeprefix("\ufeff").encode(errors="surrogatepass")
    return _shared_chunker()._engine(language).lexical_hash(SourceText(content))


_compute_semantic_hash = semantic_hash


@cache
def _shared_chunker() -> TreeSitterChunker:
    return TreeSitterChunker()
