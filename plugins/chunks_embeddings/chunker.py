"""The chunker plugin: tree-sitter chunks, each with its exact, lexical and canonical hash.

Grammars, and the engine itself, are imported on first use, so that detection stays cheap.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from clonegraph.errors import InputError
from clonegraph.model import FileAnalysis, Fragment, NormalForms, SourceText
from clonegraph.plugins.chunks_embeddings.detection import FALLBACK, Detector, installed_languages
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.lexed.table import (
    HASHED_AS,
    LexedLanguage,
    lexed_languages,
)
from clonegraph.plugins.chunks_embeddings.markers import without_ignored

if TYPE_CHECKING:
    from clonegraph.plugins.chunks_embeddings.engine import AnyEngine


class TreeSitterChunker:
    """The built-in `clonegraph.protocols.Chunker`."""

    scheme = "2"

    def __init__(self) -> None:
        self._engines: dict[str, AnyEngine] = {}

    def languages(self) -> Collection[str]:
        return sorted({*self._languages, *self._lexed})

    def detect(self, path: str, content: bytes) -> str:
        return self._detector.detect(path, content)

    def analyze(
        self, content: bytes, language: str, *, defer_canonical: bool = False
    ) -> FileAnalysis:
        return self._analyze(content, language, defer=defer_canonical, snippet=False)

    def analyze_snippet(self, content: bytes, language: str) -> FileAnalysis:
        return self._analyze(content, language, defer=False, snippet=True)

    def canonical_hashes(
        self, content: bytes, language: str, fragments: Sequence[Fragment]
    ) -> list[str | None]:
        return self._engine(language).canonical_hashes(SourceText(content), fragments)

    def normal_forms(self, content: bytes, language: str) -> list[NormalForms]:
        return self._engine(language).normal_forms(SourceText(content), snippet=False)

    def _analyze(
        self, content: bytes, language: str, *, defer: bool, snippet: bool
    ) -> FileAnalysis:
        engine, text = self._engine(language), SourceText(content)
        return without_ignored(engine.analyze(text, defer=defer, snippet=snippet), text.utf8)

    @cached_property
    def _languages(self) -> dict[str, Language]:
        return installed_languages()

    @cached_property
    def _lexed(self) -> dict[str, LexedLanguage]:
        """Less those whose name a plugin has."""
        return {
            it.name: it
            for it in lexed_languages()
            if it.name not in self._languages or HASHED_AS.get(it.name) == it.name
        }

    @cached_property
    def _detector(self) -> Detector:
        return Detector(self._languages.values(), lexed_languages())

    def _engine(self, language: str) -> AnyEngine:
        if language not in self._engines:
            self._engines[language] = self._new_engine(language)
        return self._engines[language]

    def _new_engine(self, name: str) -> AnyEngine:
        from clonegraph.plugins.chunks_embeddings.embedded.engine import HOSTS, HostEngine
        from clonegraph.plugins.chunks_embeddings.engine import Engine
        from clonegraph.plugins.chunks_embeddings.lexed.engine import LexedEngine

        languages = self._languages
        if name in self._lexed:
            hasher = Engine(languages[HASHED_AS.get(name, FALLBACK)])
            if name in HOSTS:
                return HostEngine(self._lexed[name], hasher, self._engine_of_label)
            return LexedEngine(self._lexed[name], hasher)
        if name in languages:
            return Engine(languages[name])
        raise InputError(
            f"unknown language {name!r}: use one of {', '.join(sorted(languages))}, or of the"
            " languages with no grammar, such as lua"
        )

    def _engine_of_label(self, label: str) -> AnyEngine | None:
        language = self._detector.named(label)
        return None if language == FALLBACK else self._engine(language)


def semantic_hash(chunk_text: str, language: str) -> str:
    """The lexical hash of a chunk's text: the same that the chunk gets in its file.

    >>> semantic_hash("def f(a): return a+1", "python") == semantic_hash(
    ...     "def f(a):  # next\\n    return a + 1", "python"
    ... )
    True
    """
    text = SourceText(chunk_text.encode(errors="backslashreplace"))
    return _shared_chunker()._engine(language).lexical_hash(text)


_compute_semantic_hash = semantic_hash


@cache
def _shared_chunker() -> TreeSitterChunker:
    return TreeSitterChunker()
