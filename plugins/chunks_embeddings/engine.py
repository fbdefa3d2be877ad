"""The chunker's work for one language: parse, cut, and add the canonical hashes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from clonegraph.errors import InputError
from clonegraph.model import FileAnalysis, Fragment, NormalForms, SourceText, Tokens
from clonegraph.plugins.chunks_embeddings.canonical import renaming
from clonegraph.plugins.chunks_embeddings.canonical.binding import Resolver
from clonegraph.plugins.chunks_embeddings.grammar import Grammar
from clonegraph.plugins.chunks_embeddings.language import Language, Scoping
from clonegraph.plugins.chunks_embeddings.parsed import Parsed, parse, parse_snippet
from clonegraph.plugins.chunks_embeddings.stream import digest


class Canonicaliser(Protocol):
    """The module that `Language.canonicaliser` names."""

    def canonical_forms(
        self,
        text: SourceText,
        fragments: Sequence[Fragment],
        wanted: Collection[int] | None = None,
    ) -> list[str | None]:
        """The text to hash for each fragment, None where it does not parse or is not wanted."""

    def canonical_keys(self, tokens: Tokens, fragments: Sequence[Fragment]) -> list[str | None]:
        """Cheap keys that are equal wherever the forms are."""


class AnyEngine(Protocol):
    """What the chunker asks of a language, with a grammar or without."""

    def analyze(
        self, text: SourceText, *, defer: bool, snippet: bool, is_region: bool = False
    ) -> FileAnalysis:
        """`defer` is for canonical hashes, and a `snippet` may be out of its file.

        The first fragment of a host's region needs no semantic hashes.
        """

    def lexical_hash(self, text: SourceText) -> str: ...

    def canonical_hashes(
        self, text: SourceText, fragments: Sequence[Fragment]
    ) -> list[str | None]: ...

    def normal_forms(self, text: SourceText, *, snippet: bool) -> list[NormalForms]: ...


class Engine:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._grammar = Grammar(language) if language.grammar else None
        scoping = language.scoping
        self._resolver = Resolver(self._grammar, scoping) if self._grammar and scoping else None
        module = language.canonicaliser
        self._canonicaliser = cast(Canonicaliser, import_module(module)) if module else None

    def analyze(
        self, text: SourceText, *, defer: bool, snippet: bool, is_region: bool = False
    ) -> FileAnalysis:
        parsed = self._parse(text, snippet)
        parsed.cuts[0].is_hashed = not is_region
        analysis = self._analysis(parsed, defer)
        whole, *inner = analysis.fragments
        # An error that only the canonicaliser's parser sees has no definition to show in.
        lacks_form = self._canonicaliser and not (whole.canonical or whole.canonical_key)
        if snippet and lacks_form and whole.token_count and not inner:
            return replace(analysis, fragments=(replace(whole, has_errors=True),))
        return analysis

    def lexical_hash(self, text: SourceText) -> str:
        parsed = self._parse(text, snippet=True)
        return digest(parsed.lexical_form(parsed.cuts[0]))

    def canonical_hashes(self, text: SourceText, fragments: Sequence[Fragment]) -> list[str | None]:
        if self._canonicaliser:
            return _digests(self._canonicaliser.canonical_forms(text, fragments))
        return canonical_hashes_of(self.analyze(text, defer=False, snippet=False), fragments)

    def normal_forms(self, text: SourceText, *, snippet: bool) -> list[NormalForms]:
        parsed = self._parse(text, snippet)
        if self._canonicaliser:
            fragments = parsed.fragments(parsed.tokens().line_starts)
            forms = self._canonicaliser.canonical_forms(text, fragments)
        else:
            forms = self._renamed(parsed)
        return list(map(NormalForms, map(parsed.lexical_form, parsed.cuts), forms))

    def _parse(self, text: SourceText, snippet: bool) -> Parsed:
        return (parse_snippet if snippet else parse)(text, self._language, self._grammar)

    def _analysis(self, parsed: Parsed, defer_canonical: bool) -> FileAnalysis:
        language, tokens = self._language, parsed.tokens()
        if self._canonicaliser:
            fragments = parsed.fragments(tokens.line_starts)
            fragments = _completed(self._canonicaliser, parsed, tokens, fragments, defer_canonical)
        else:
            # Never deferred. Renaming is a sixth of the work, and a report gives the hashes of
            # its members, whose files would be parsed again: often more than half of a project.
            fragments = parsed.fragments(tokens.line_starts, _digests(self._renamed(parsed)))
        missing = 0
        if self._canonicaliser or self._resolver:
            missing = sum(not (it.canonical or it.canonical_key) for it in fragments[1:])
        return FileAnalysis(language.name, tuple(fragments), tokens, language.is_code, missing)

    def _renamed(self, parsed: Parsed) -> list[str | None]:
        if self._resolver:
            is_dialect = parsed.grammar is not self._grammar
            resolver = _dialect_resolver(parsed.grammar) if is_dialect else self._resolver
            return renaming.canonical_forms(parsed, resolver)
        return [None] * len(parsed.cuts)


def canonical_hashes_of(analysis: FileAnalysis, fragments: Sequence[Fragment]) -> list[str | None]:
    """The canonical hashes that these fragments have in a full analysis of their text."""
    known = {(it.kind, it.begin_byte, it.exact): it.canonical for it in analysis.fragments}
    if any((it.kind, it.begin_byte, it.exact) not in known for it in fragments):
        raise InputError("the fragments are not of this text: analyse it again")
    return [known[it.kind, it.begin_byte, it.exact] for it in fragments]


@cache
def _dialect_resolver(grammar: Grammar) -> Resolver:
    return Resolver(grammar, grammar.language.scoping or Scoping())


def _completed(
    canonicaliser: Canonicaliser,
    parsed: Parsed,
    tokens: Tokens,
    fragments: list[Fragment],
    defer: bool,
) -> list[Fragment]:
    if defer:
        name, values = "canonical_key", canonicaliser.canonical_keys(tokens, fragments)
    else:
        name, values = "canonical", _digests(canonicaliser.canonical_forms(parsed.text, fragments))
    # Nobody else holds these fragments yet, and `dataclasses.replace` would double their cost.
    for fragment, value in zip(fragments, values, strict=True):
        object.__setattr__(fragment, name, value)
    return fragments


def _digests(forms: Sequence[str | None]) -> list[str | None]:
    return [None if form is None else digest(form) for form in forms]
