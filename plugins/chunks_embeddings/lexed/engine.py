"""The chunker's work for a language with no grammar: one chunk a file, and lines for blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clonegraph.model import FileAnalysis, Fragment, NormalForms, Role, SourceText, Tokens
from clonegraph.plugins.chunks_embeddings.engine import Engine, canonical_hashes_of
from clonegraph.plugins.chunks_embeddings.languages import css
from clonegraph.plugins.chunks_embeddings.languages._lexing import Lexeme
from clonegraph.plugins.chunks_embeddings.lexed.lexemes import lexemes
from clonegraph.plugins.chunks_embeddings.lexed.lines import line_statements, tokens_of
from clonegraph.plugins.chunks_embeddings.lexed.table import LexedLanguage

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

    def analyze(self, text: SourceText, *, defer: bool, snippet: bool) -> FileAnalysis:
        language = self._language
        hashed = self._hasher.analyze(text, defer=False, snippet=False)
        tokens = hashed.tokens
        # Mere words or lines, as plain text and a template of YAML have, tell no comments.
        if tokens.roles.count(Role.LITERAL) == len(tokens.roles):
            tokens = self._lex(text)
        elif language.name == "yaml":
            tokens = tokens_of(text.utf8, list(_scalars_in_words(tokens)))
        tokens = with_lines(text.utf8, tokens, language.is_code)
        whole = covering(hashed.fragments[0], tokens)
        return FileAnalysis(language.name, (whole,), tokens, language.is_code)

    def lexical_hash(self, text: SourceText) -> str:
        return self._hasher.lexical_hash(text)

    def canonical_hashes(self, text: SourceText, fragments: Sequence[Fragment]) -> list[str | None]:
        return canonical_hashes_of(self.analyze(text, defer=False, snippet=False), fragments)

    def normal_forms(self, text: SourceText, *, snippet: bool) -> list[NormalForms]:
        return self._hasher.normal_forms(text, snippet=False)

    def _lex(self, text: SourceText) -> Tokens:
        if self._language.name in _CSS_DIALECTS:
            return tokens_of(text.utf8, list(css.tokenize_dialect(text)))
        return tokens_of(text.utf8, lexemes(text.text, self._language.lexer))


def _scalars_in_words(tokens: Tokens) -> Iterator[Lexeme]:
    """A scalar may be a whole command, which must weigh more than one token."""
    for start, text, role in zip(tokens.starts, tokens.texts, map(Role, tokens.roles), strict=True):
        if role is not Role.LITERAL:
            yield start, text, role
            continue
        for word in _WORD.findall(text):
            yield start, word, role
            start += len(word.encode())


def with_lines(source: bytes, tokens: Tokens, is_code: bool) -> Tokens:
    roles = tokens.roles if is_code else tokens.roles.translate(_VERBATIM_ROLES)
    return replace(tokens, roles=roles, statements=line_statements(source, tokens))


def covering(whole: Fragment, tokens: Tokens) -> Fragment:
    """A file's chunk with other tokens than those that were hashed."""
    count = len(tokens.roles)
    return replace(whole, end_token=count, token_count=count - tokens.roles.count(Role.LAYOUT))
