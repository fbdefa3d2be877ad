"""The chunker's work for a file that holds code of other languages.

Each region is analysed as a text of its own, so that a function gets the hashes that it has in a
plain file. Its tokens and chunks are then moved to their places in the host.
"""

import hashlib
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from clonegraph.model import FileAnalysis, Fragment, NormalForms, Role, SourceText, Tokens
from clonegraph.plugins.chunks_embeddings.embedded import markdown, notebook, pages
from clonegraph.plugins.chunks_embeddings.embedded.region import Region
from clonegraph.plugins.chunks_embeddings.engine import (
    AnyEngine,
    Engine,
    canonical_hashes_of,
)
from clonegraph.plugins.chunks_embeddings.lexed.engine import covering, with_lines
from clonegraph.plugins.chunks_embeddings.lexed.lexemes import lexemes
from clonegraph.plugins.chunks_embeddings.lexed.lines import tokens_of
from clonegraph.plugins.chunks_embeddings.lexed.table import LexedLanguage


@dataclass(frozen=True, slots=True)
class Host:
    # Given the text and the tokens that were hashed, the regions in order.
    regions: Callable[[SourceText, Tokens], Iterable[Region]]
    # An error in its code is a fault. A page may hold a server's template, and a fence a `...`.
    is_strict: bool = False
    # Its code is out of context, and the file as a whole matches only by its hashes.
    is_prose: bool = False


HOSTS = {
    "vue": Host(lambda text, _: pages.page_regions(text), is_strict=True),
    "svelte": Host(lambda text, _: pages.page_regions(text), is_strict=True),
    "astro": Host(lambda text, _: pages.astro_regions(text), is_strict=True),
    "html": Host(lambda text, _: pages.page_regions(text)),
    "markdown": Host(lambda text, _: markdown.fences(text), is_prose=True),
    "jupyter": Host(notebook.cells),
}
# The host counts as code, so a template's or a style's values need a role that is not blinded.
_UNBLINDED = bytes.maketrans(bytes([Role.LITERAL]), bytes([Role.MEMBER]))
_SHORT = 80  # markup of up to this many bytes is likely to come again, as a script's tags do


@dataclass(frozen=True, slots=True)
class _Part:
    region: Region
    engine: AnyEngine
    text: SourceText
    analysis: FileAnalysis
    kept: list[int]  # the ordinals of the fragments that become the host's


class HostEngine:
    def __init__(
        self, language: LexedLanguage, hasher: Engine, engine_of: Callable[[str], AnyEngine | None]
    ) -> None:
        """`engine_of` gives the engine for a region's label, if that names a language."""
        self._name, self._host = language.name, HOSTS[language.name]
        self._hasher, self._engine_of = hasher, lru_cache(maxsize=256)(engine_of)
        self._lexer = language.lexer

    def analyze(
        self, text: SourceText, *, defer: bool, snippet: bool, is_region: bool = False
    ) -> FileAnalysis:
        host = self._host
        hashed = self._hasher.analyze(text, defer=False, snippet=False, is_region=is_region)
        whole, line_starts = hashed.fragments[0], hashed.tokens.line_starts
        try:
            parts = list(self._parts(text, hashed.tokens, defer))
            files = (file for part in parts for file in part.analysis.fragments[:1])
            has_errors = host.is_strict and any(file.has_errors for file in files)
        except notebook.NotNotebookError:
            parts, has_errors = [], bool(hashed.tokens.texts)
        tokens = _joined(parts, line_starts)
        # Scored by its fences alone, a page of prose would be a near copy of unlike pages.
        whole = replace(whole, end_token=0) if host.is_prose else covering(whole, tokens)
        fragments = [replace(whole, has_errors=has_errors)]
        first = 0
        for part in parts:
            fragments += (_placed(part, n, first, text, line_starts) for n in part.kept)
            first += len(part.analysis.tokens.roles)
        missing = sum(part.analysis.missing_canonical for part in parts) if host.is_strict else 0
        is_code = bool(tokens.roles) or not host.is_prose
        return FileAnalysis(self._name, tuple(fragments), tokens, is_code, missing)

    def lexical_hash(self, text: SourceText) -> str:
        return self._hasher.lexical_hash(text)

    def canonical_hashes(self, text: SourceText, fragments: Sequence[Fragment]) -> list[str | None]:
        return canonical_hashes_of(self.analyze(text, defer=False, snippet=False), fragments)

    def normal_forms(self, text: SourceText, *, snippet: bool) -> list[NormalForms]:
        forms = self._hasher.normal_forms(text, snippet=False)
        hashed = self._hasher.analyze(text, defer=False, snippet=False)
        try:
            parts = list(self._parts(text, hashed.tokens, False))
        except notebook.NotNotebookError:
            return forms
        for part in (part for part in parts if part.kept):
            inner = part.engine.normal_forms(part.text, snippet=self._host.is_prose)
            forms += (inner[ordinal] for ordinal in part.kept)
        return forms

    def _parts(self, text: SourceText, hashed: Tokens, defer: bool) -> Iterator[_Part]:
        host = self._host
        for region in host.regions(text, hashed):
            if not region.code.strip():
                continue
            if region.label == pages.MARKUP:
                yield from self._markup(region)
                continue
            engine = self._engine_of(region.label)
            if engine is None or engine is self:
                continue
            code = SourceText(region.code)
            analysis = engine.analyze(code, defer=defer, snippet=host.is_prose, is_region=True)
            if analysis.is_code or analysis.tokens.statements:
                # A broken example is no chunk. Its lines are still compared as blocks.
                inner = enumerate(analysis.fragments[1:], 1)
                kept = [n for n, it in inner if host.is_strict or not it.has_errors]
                yield _Part(region, engine, code, analysis, kept)

    def _markup(self, region: Region) -> Iterator[_Part]:
        """It has no chunks, and so needs no hashes."""
        read = _read_markup_once if len(region.code) <= _SHORT else _read_markup
        code, tokens = read(region.code, self._lexer)
        if tokens.statements:
            yield _Part(region, self, code, FileAnalysis(self._name, (), tokens, False), [])


def _read_markup(markup: bytes, lexer: str) -> tuple[SourceText, Tokens]:
    code = SourceText(markup)
    return code, with_lines(code.utf8, tokens_of(lexemes(code.text, lexer), ()), is_code=False)


_read_markup_once = lru_cache(maxsize=256)(_read_markup)


def _joined(parts: Sequence[_Part], line_starts: Sequence[int]) -> Tokens:
    texts: list[str] = []
    starts: list[int] = []
    roles = bytearray()
    statements: list[int] = []
    runs = 0
    for part in parts:
        tokens, first = part.analysis.tokens, len(texts)
        numbers = iter(tokens.statements)
        for start, stop, run in zip(numbers, numbers, numbers, strict=True):
            statements += first + start, first + stop, runs + run
        runs += max(tokens.statements[2::3], default=0) + 1
        texts += tokens.texts
        starts += part.region.host_starts(tokens.starts)
        roles += tokens.roles if part.analysis.is_code else tokens.roles.translate(_UNBLINDED)
    return Tokens(texts, bytes(roles), starts, line_starts, array("I", statements))


def _placed(
    part: _Part, ordinal: int, first: int, host: SourceText, line_starts: Sequence[int]
) -> Fragment:
    """A region's fragment as one of the host, in which the region's tokens start at `first`."""
    fragment = part.analysis.fragments[ordinal]
    start = part.region.host_start(part.text.utf8_offset(fragment.begin_byte))
    end = part.region.host_end(part.text.utf8_offset(fragment.end_byte))
    begin_byte, end_byte = host.stored_offset(start), host.stored_offset(end)
    return replace(
        fragment,
        language=fragment.language or part.analysis.language,
        begin_line=bisect_right(line_starts, start),
        end_line=bisect_right(line_starts, end - 1),
        begin_byte=begin_byte,
        end_byte=end_byte,
        first_token=first + fragment.first_token,
        end_token=first + fragment.end_token,
        exact=hashlib.sha256(host.content[begin_byte:end_byte]).hexdigest(),
    )
