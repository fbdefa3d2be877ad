"""Reading a text's tokens and definitions, so that a syntax error costs as few as it can."""

from __future__ import annotations

from typing import NamedTuple

from clonegraph.plugins.chunks_embeddings.cut import Cut
from clonegraph.plugins.chunks_embeddings.definitions import find_definitions, mark_errors
from clonegraph.plugins.chunks_embeddings.grammar import Grammar, Tree, damage, error_ranges
from clonegraph.plugins.chunks_embeddings.isolation import ends_too_late, isolate_errors
from clonegraph.plugins.chunks_embeddings.stream import Stream
from clonegraph.plugins.chunks_embeddings.tokens import read_tokens


class Reading(NamedTuple):
    grammar: Grammar
    tree: Tree
    stream: Stream
    cuts: list[Cut]


def read(grammar: Grammar, source: bytes, *, isolate: bool = True) -> Reading:
    tree = grammar.parse(source)
    if tree.has_errors and (dialect := grammar.dialect):
        other = dialect.parse(source)
        if damage(other.root) < damage(tree.root):
            grammar, tree = dialect, other
    plain = _read(grammar, tree, source)
    if not (isolate and tree.has_errors):
        return plain
    # Code whose brackets balance may be valid, and users may hold the hashes of what it gave.
    count = plain.stream.texts.count
    may_be_valid = all(count(opener) == count(closer) for opener, closer in ("()", "[]", "{}"))
    if may_be_valid and grammar.language.errors_are_usual:
        return plain
    if (isolated := isolate_errors(grammar, tree)) is None:
        return plain
    second = _read(grammar, isolated, source)
    if may_be_valid and not _extents(plain) <= _extents(second):
        return plain
    return max(plain, second, key=_merit)


def _read(grammar: Grammar, tree: Tree, source: bytes) -> Reading:
    stream = read_tokens(grammar, tree, source)
    cuts = find_definitions(grammar, stream, tree)
    if tree.has_errors:
        parts = [(start, end) for start, end, _ in tree.parts]
        mark_errors(cuts, sorted([*error_ranges(tree.root), *parts]))
    return Reading(grammar, tree, stream, cuts)


def _intact(reading: Reading) -> list[Cut]:
    source = reading.stream.source
    return [
        cut
        for cut in reading.cuts
        if not (cut.has_errors or ends_too_late(source, cut.start, cut.end))
    ]


def _extents(reading: Reading) -> set[tuple[int, int]]:
    return {(cut.start, cut.end) for cut in _intact(reading) if not cut.is_minor}


def _merit(reading: Reading) -> tuple[int, int, int]:
    """Intact definitions, all definitions, and how few an open function has swallowed."""
    intact = {id(cut) for cut in _intact(reading)}
    swallowed = sum(
        any(id(it) not in intact and it.kind != "class" for it in cut.ancestors())
        for cut in reading.cuts
    )
    return len(intact), len(reading.cuts), -swallowed
