"""The chunker's work for a language with no grammar: one chunk a file, and lines for blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clonegraph.model import FileAnalysis, Fragment, NormalForms, Role, SourceText, Tokens
from clonegraph.plugins.chunks_embeddings.engine import Engine, canonical_hashes_of
from clonegraph.plugins.chunks_embeddings.languages import css
from clonegraph.plugins.chunks_embeddings.lexed.lexemes import lexemes
from clonegraph.plugins.chunks_embeddings.lexed.lines import line_statements, tokens_of
from clonegraph.plugins.chunks_embeddings.lexed.table import LexedLanguage
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, LITERAL, Token

# They get the tokens of CSS, so that a rule matches between the three.
_CSS_DIALECTS = frozenset({"less", "scss"})
# A word keeps the spaces after it, so that no two scalars give the same words.
_WORD = re.compile(r"\s*[^\s,=]+\s*|.\s*", re.DOTALL)
# Only code has variables.
_VERBATIM_ROLES = bytes.maketrans(
    bytes([Role.VARIABLE, Role.NAME]), bytes([Role.MEMBER, Role.MEMBER])
)


class LexedEngine:
    """The file's hashes are those of `hasher`, so that none depends on a version of Pygments."""

    def __init__(self, language: LexedLanguage, hasher: Engine) -> None:
        self._language = language
        self._hasher = hasher

    def analyze(
        self, text: SourceText, *, defer: bool, snippet: bool, is_region: bool = False
    ) -> FileAnalysis:
        language = self._language
        hashed = self._hasher.analyze(text, defer=False, snippet=False, is_region=is_region)
        tokens = hashed.tokens
        # Mere words or lines, as plain text and a template of YAML have, tell no comments.
        if tokens.roles.count(LITERAL) == len(tokens.roles):
            tokens = tokens_of(self._lex(text), tokens.line_starts)
        elif language.name == "yaml":
            tokens = tokens_of(list(_scalars_in_words(tokens)), tokens.line_starts)
        tokens = with_lines(text.utf8, tokens, language.is_code)
        whole = covering(hashed.fragments[0], tokens)
        return FileAnalysis(language.name, (whole,), tokens, language.is_code)

    def lexical_hash(self, text: SourceText) -> str:
        return self._hasher.lexical_hash(text)

    def canonical_hashes(self, text: SourceText, fragments: Sequence[Fragment]) -> list[str | None]:
        return canonical_hashes_of(self.analyze(text, defer=False, snippet=False), fragments)

    def normal_forms(self, text: SourceText, *, snippet: bool) -> list[NormalForms]:
        return self._hasher.normal_forms(text, snippet=False)

    def _lex(self, text: SourceText) -> Sequence[Token]:
        if self._language.name in _CSS_DIALECTS:
            return list(css.tokenize_dialect(text))
        return lexemes(text.text, self._language.lexer)


def _scalars_in_words(tokens: Tokens) -> Iterator[Token]:
    """A scalar may be a whole command, which must weigh more than one token."""
    for start, text, role in zip(tokens.starts, tokens.texts, tokens.roles, strict=True):
        if role != LITERAL:
            yield start, text, role
            continue
        for word in _WORD.findall(text):
            yield start, word, role
            start += len(word.encode())


def with_lines(source: bytes, tokens: Tokens, is_code: bool) -> Tokens:
    roles = tokens.roles if is_code else tokens.roles.translate(_VERBATIM_ROLES)
    return Tokens(
        tokens.texts, roles, tokens.starts, tokens.line_starts, line_statements(source, tokens)
    )


def covering(whole: Fragment, tokens: Tokens) -> Fragment:
    """A file's chunk with other tokens than those that were hashed."""
    count = len(tokens.roles)
    return replace(whole, end_token=count, token_count=count - tokens.roles.count(LAYOUT))
