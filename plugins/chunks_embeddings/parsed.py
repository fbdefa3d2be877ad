"""One text, parsed and cut, and the fragments that are made of it."""

from __future__ import annotations

import hashlib
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest

from tree_sitter import Node

from clonegraph.model import Fragment, SourceText, Tokens
from clonegraph.plugins.chunks_embeddings.cut import Cut
from clonegraph.plugins.chunks_embeddings.definitions import (
    STATEMENT_WORDS,
    mark_ignored,
)
from clonegraph.plugins.chunks_embeddings.grammar import Grammar, Tree
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.recovery import read
from clonegraph.plugins.chunks_embeddings.statements import find_statements
from clonegraph.plugins.chunks_embeddings.stream import (
    LAYOUT,
    NAME,
    Stream,
    digest,
    line_starts,
    spellings,
)

FILE_SYMBOL = "<file>"
# What a callback or an accessor takes from the variable that is put around a snippet.
_WRAPPER_NAME = re.compile(r"\$?w(?:\.|$)")


@dataclass
class Parsed:
    """Offsets and indexes here count what was put around a snippet. Its output's do not."""

    text: SourceText
    root: Node | None
    stream: Stream
    cuts: list[Cut]  # the file's first
    grammar: Grammar | None  # the language's own, or its dialect's
    tree: Tree | None  # the one that the tokens came from

    @cached_property
    def spellings(self) -> list[str]:
        return spellings(self.stream.texts)

    def tokens(self) -> Tokens:
        file, stream = self.cuts[0], self.stream
        roles = stream.roles()
        for cut in self.cuts:
            if cut.name is not None:
                roles[cut.name] = NAME
        starts = stream.starts[file.first : file.stop]
        statements: Sequence[int] = ()
        if self.grammar and self.tree and self.grammar.language.is_code:
            statements = find_statements(self.grammar, stream, self.tree, file.first, file.stop)
        return Tokens(
            stream.texts[file.first : file.stop],
            bytes(roles[file.first : file.stop]),
            [start - file.start for start in starts] if file.start else starts,
            line_starts(self.text.utf8),
            statements,
        )

    def lexical_form(self, cut: Cut) -> str:
        return " ".join(self.spellings[cut.first : cut.stop])

    def _lexical_hashes(self) -> Iterator[str]:
        """The `digest` of each `lexical_form`, with a token joined once however deep it is."""
        edges = sorted(
            {edge for cut in self.cuts if cut.is_hashed for edge in (cut.first, cut.stop)}
        )
        numbers = {edge: number for number, edge in enumerate(edges)}
        parts = [" ".join(self.spellings[first:stop]) for first, stop in pairwise(edges)]
        for cut in self.cuts:
            if cut.is_hashed:
                yield digest(" ".join(parts[numbers[cut.first] : numbers[cut.stop]]))
            else:
                yield ""

    def fragments(
        self,
        line_starts: Sequence[int],
        canonical: Sequence[str | None] = (),
    ) -> list[Fragment]:
        """The fragments, with as many canonical hashes as are given."""
        text, file = self.text, self.cuts[0]
        fragments = []
        for cut, lexical, canonical_hash in zip_longest(
            self.cuts, self._lexical_hashes(), canonical
        ):
            start, end = cut.start - file.start, cut.end - file.start
            begin_byte = 0 if cut is file else text.stored_offset(start)
            end_byte = len(text.content) if cut is file else text.stored_offset(end)
            layout = self.stream.sorts.count(LAYOUT, cut.first, cut.stop)
            fragment = Fragment(
                cut.kind,
                cut.symbol,
                cut.parent_symbol,
                bisect_right(line_starts, start),
                bisect_right(line_starts, max(start, end - 1)),
                begin_byte,
                end_byte,
                cut.first - file.first,
                cut.stop - file.first,
                cut.stop - cut.first - layout,
                hashlib.sha256(text.content[begin_byte:end_byte]).hexdigest(),
                lexical,
                canonical_hash,
                cut.ignored,
                cut.has_errors,
            )
            fragments.append(fragment)
        return fragments


def parse(
    text: SourceText, language: Language, grammar: Grammar | None, before: str = "", after: str = ""
) -> Parsed:
    """Parse a text, between two others that leave no chunk and no token."""
    source = before.encode() + text.utf8 + after.encode()
    start = len(before.encode())
    end = start + len(text.utf8)
    tree = None
    root: Node | None
    if grammar and not language.tokenize:
        # Lines of a snippet that has been put inside something say nothing by their indentation.
        grammar, tree, stream, cuts = read(grammar, source, isolate=not before)
        root, has_errors = tree.root, tree.has_errors
        first, stop = stream.span(start, end)
    else:
        root = grammar.parse(source).root if grammar else None
        stream = _supplied_tokens(
            language.tokenize(text, root) if language.tokenize else (), source
        )
        first, stop, cuts, has_errors = 0, len(stream.texts), [], bool(root and root.has_error)
    file = Cut("file", FILE_SYMBOL, start, end, first, stop, has_errors=has_errors)
    if before:
        cuts = _within(file, cuts)
    mark_ignored(file, cuts, stream)
    return Parsed(text, root, stream, [file, *cuts], grammar, tree)


def _supplied_tokens(tokens: Iterable[tuple[int, str, int]] | Stream, source: bytes) -> Stream:
    if isinstance(tokens, Stream):
        return tokens
    starts, texts, roles = list(zip(*tokens, strict=True)) or ((), (), ())
    return Stream(source, array("I", starts), list(texts), bytearray(roles))


def _within(file: Cut, cuts: list[Cut]) -> list[Cut]:
    for cut in reversed(cuts):
        owner = cut.parent if cut.is_minor else cut.major_parent()
        if owner and owner.start < file.start and cut.parent_symbol == owner.symbol:
            cut.parent_symbol = None
        if cut.parent and cut.parent.start < file.start:
            cut.parent = None
        if cut.is_minor and cut.first == file.first and (named := _WRAPPER_NAME.match(cut.symbol)):
            cut.symbol = cut.symbol[named.end() :] or "<anonymous>"
    for cut in cuts:
        if cut.is_minor and cut.parent:
            cut.parent_symbol = cut.parent.symbol
    return [cut for cut in cuts if file.start <= cut.start and cut.end <= file.end]


def parse_snippet(text: SourceText, language: Language, grammar: Grammar | None) -> Parsed:
    """The best reading of code that may be out of its file: as it is, or inside a class, say."""
    plain = parse(text, language, grammar)
    if not (grammar and language.surroundings) or _is_one_definition(plain):
        return plain
    readings = [plain]
    for before, after in language.surroundings(text.text):
        reading = parse(text, language, grammar, before, after)
        # Inside a JavaScript class, the statement `if (a) {}` would be a method.
        if not any(cut.symbol in STATEMENT_WORDS for cut in reading.cuts[1:2]):
            if _is_one_definition(reading):
                return reading
            readings.append(reading)
    return max(readings, key=_merit)


def _is_one_definition(reading: Parsed) -> bool:
    file, *cuts = reading.cuts
    spans = [(cut.first, cut.stop) for cut in cuts[:1]]
    return not file.has_errors and spans == [(file.first, file.stop)]


def _merit(reading: Parsed) -> tuple[bool, int, int]:
    file, *cuts = reading.cuts
    tokens = file.stop - file.first - reading.stream.sorts.count(LAYOUT, file.first, file.stop)
    # PHP without its opening tag is one token of text, which parses but says nothing.
    return tokens > 1, not file.has_errors, len(cuts)
