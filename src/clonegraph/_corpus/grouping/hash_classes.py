"""Sets of chunks of which every two match at a hash level.

Equal bytes nearly always give equal tokens, and those an equal canonical form, but not always:

    a.py  method    def walk(node): walk(node.next)     calls some other `walk`
    b.py  function  def walk(node): walk(node.next)     calls itself
    c.py  function  def visit(n): visit(n.next)

a and b match exactly, and b and c canonically, but a and c do not. So b is in two classes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from operator import attrgetter
from typing import NamedTuple

from clonegraph._core.chunks import ChunkRef
from clonegraph._corpus.corpus import Corpus
from clonegraph._match.criteria import Criteria

Copies = list[ChunkRef]  # in order of position


class Variant(NamedTuple):
    """The chunks of a hash class that have the same tokens, so that one stands for them all.

    A class can have several, since docstrings and parentheses count in a score but in no canonical
    hash.
    """

    chunks: Copies
    hash_class: int


def hash_classes(corpus: Corpus, chunks: Sequence[ChunkRef], criteria: Criteria) -> list[Copies]:
    """Each chunk is in at least one class, and no class lies within another.

    `chunks` are in order of position.
    """
    if criteria.level == "exact":
        return _partition(chunks, "exact")
    lexical = _partition(chunks, "lexical")
    others = _partition(_repeated(chunks, "exact"), "exact")
    if "canonical" in criteria.hash_levels:
        keyed = set(_repeated(chunks, "canonical_key"))
        corpus.complete(_colliding(copies for copies in lexical if not keyed.isdisjoint(copies)))
        others += _partition(_repeated(chunks, "canonical"), "canonical")
    wider = [c for c in others if c[1:] and len({chunk.fragment.lexical for chunk in c}) > 1]
    classes = []
    holders: defaultdict[ChunkRef, list[set[ChunkRef]]] = defaultdict(list)
    for copies in (*sorted(wider, key=len, reverse=True), *lexical):
        if copies[0] in holders and any(held.issuperset(copies) for held in holders[copies[0]]):
            continue
        classes.append(copies)
        if len(copies) > 1:
            members = set(copies)
            for chunk in members:
                holders[chunk].append(members)
    order = dict(zip(chunks, count()))
    return sorted(classes, key=lambda copies: order[copies[0]])


def variants(classes: Sequence[Copies]) -> Iterator[Variant]:
    """Those of code."""
    for number, copies in enumerate(classes):
        if len(copies) == 1:  # as nearly all are
            if copies[0].has_span:
                yield Variant(copies, number)
            continue
        by_hashes: defaultdict[tuple[str, str], Copies] = defaultdict(list)
        for chunk in copies:
            if chunk.has_span:
                by_hashes[chunk.fragment.lexical, chunk.fragment.canonical or ""].append(chunk)
        yield from (Variant(chunks, number) for _, chunks in sorted(by_hashes.items()))


def _partition(chunks: Iterable[ChunkRef], level: str) -> list[Copies]:
    classes: defaultdict[tuple[str, str], Copies] = defaultdict(list)
    hash_of = attrgetter(f"fragment.{level}")
    for chunk in chunks:
        if (value := hash_of(chunk)) is not None:
            classes[chunk.family, value].append(chunk)
    return list(classes.values())


def _repeated(chunks: Sequence[ChunkRef], level: str) -> Iterator[ChunkRef]:
    """Those that share this hash with another, as few do."""
    values = list(map(attrgetter(f"fragment.{level}"), chunks))
    shared = {value for value, uses in Counter(values).items() if uses > 1 and value}
    return compress(chunks, map(shared.__contains__, values))


def _colliding(lexical: Iterable[Copies]) -> Iterator[ChunkRef]:
    """The chunks whose deferred canonical hash could equal that of a chunk with other tokens."""
    by_key: defaultdict[tuple[str, str], list[Copies]] = defaultdict(list)
    for copies in lexical:
        for key in {chunk.fragment.canonical_key for chunk in copies}:
            if key is not None:
                by_key[copies[0].family, key].append(copies)
    return (c for sharing in by_key.values() if sharing[1:] for copies in sharing for c in copies)
