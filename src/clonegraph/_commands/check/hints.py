"""Weaker signs that a function exists already: its name, what it calls, and its embedding."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from clonegraph._commands.check.results import Signal
from clonegraph._commands.check.verdict import Gate
from clonegraph._core.chunks import ChunkRef
from clonegraph._corpus.corpus import Corpus
from clonegraph._match.chunk_index import ChunkIndex, ChunkKey
from clonegraph._match.names import is_distinctive, is_test_case, name_signal
from clonegraph.model import Role

T = TypeVar("T")

_LEAST_SHARED_CALLS = 3
_FOR_EACH_CANDIDATE = 3
_EXAMINED = 12  # of those with the strongest signs, since each costs reading its file's tokens
# A method's name that more classes than this have is an interface that they all implement.
_MOST_NAMESAKES = 5
# A call is uncommon if no more than this many functions make it, or this share of them all.
_FEW_CALLERS = 10
_FEW_CALLERS_SHARE = 0.001
# Common in any project, however few functions of a small one make them.
_EVERYDAY_CALLS_TEXT = """
    len print range str int float bool list dict set tuple isinstance enumerate zip sorted
    reversed min max sum abs any all map filter reduce open type repr super getattr hasattr
    append extend add get put push pop items keys values entries join split strip trim format
    lower upper replace startswith endswith contains includes size length isempty equals
    tostring foreach log println printf sprintf errorf error valueerror typeerror exception new
    make free malloc sizeof clone unwrap iter into_iter collect to_string some ok err each
    require
"""
_EVERYDAY_CALLS = frozenset(_EVERYDAY_CALLS_TEXT.split())


class Signs(NamedTuple):
    """What two chunks have in common besides their code."""

    other: ChunkRef
    signals: tuple[Signal, ...]
    calls: tuple[str, ...]


def calls_of(chunk: ChunkRef) -> set[str]:
    return {text for text, role in chunk.tokens() if role == Role.CALL}


def signs_between(
    gate: Gate, candidate: ChunkRef, other: ChunkRef, *, embeds_alike: bool = False
) -> Signs:
    if candidate.family == "block":
        return Signs(other, (), ())
    by_name = name_signal(candidate.fragment.symbol, other.fragment.symbol)
    signals: list[Signal] = [by_name[0]] if by_name else []
    calls: set[str] = set()
    if candidate.is_function and gate.is_substantial(candidate, other):
        calls = _uncommon(gate.corpus, calls_of(candidate) & calls_of(other))
    if len(calls) >= _LEAST_SHARED_CALLS:
        signals.append("calls")
    if embeds_alike:
        signals.append("embedding")
    return Signs(other, tuple(signals), tuple(sorted(calls)))


def hints_for(gate: Gate, candidate: ChunkRef, cosines: Mapping[ChunkRef, float]) -> list[Signs]:
    """The few chunks most worth a look, among those that the candidate does not match."""
    if candidate.family == "file" or is_test_case(candidate.fragment.symbol):
        return []
    if gate.is_suppressed(candidate) or gate.functions_around(candidate):
        return []
    matched = {hit.chunk for hit in gate.hits(candidate)}
    others = _strongest_first(gate, candidate, cosines)[:_EXAMINED]
    gate.corpus.complete(others)
    signs = (
        signs_between(gate, candidate, other, embeds_alike=other in cosines)
        for other in others
        if not (
            other in matched or gate.is_suppressed(other) or is_test_case(other.fragment.symbol)
        )
        and gate.is_newer(candidate, other)
    )
    return list(islice((found for found in signs if found.signals), _FOR_EACH_CANDIDATE))


def _strongest_first(
    gate: Gate, candidate: ChunkRef, cosines: Mapping[ChunkRef, float]
) -> list[ChunkRef]:
    strengths = defaultdict(float, cosines)
    for chunk, overlap in _by_name(gate.corpus, candidate).items():
        strengths[chunk] += overlap
    if candidate.is_function and gate.is_substantial(candidate):
        calls = _uncommon(gate.corpus, calls_of(candidate))
        counts = _search(
            gate.corpus, candidate, lambda i: i.calling(calls, _LEAST_SHARED_CALLS).items()
        )
        for chunk, count in counts.items():
            strengths[chunk] += count / (len(calls) + 1)

    def merit(chunk: ChunkRef) -> tuple[object, ...]:
        is_foreign = chunk.file.bundle in gate.subject.foreign
        return not gate.policy.is_source(chunk.file), -strengths[chunk], is_foreign, chunk.position

    return sorted(strengths, key=merit)


def _by_name(corpus: Corpus, candidate: ChunkRef) -> dict[ChunkRef, float]:
    name = candidate.fragment.symbol
    if not is_distinctive(name):
        return {}
    found = _search(
        corpus,
        candidate,
        lambda index: ((key, (s, n)) for keys, s, n in index.named_like(name) for key in keys),
    )
    methods = {chunk for chunk in found if chunk.fragment.kind == "method"}
    if sum(found[chunk][0] == "name" for chunk in methods) <= _MOST_NAMESAKES:
        methods = set()
    elif candidate.fragment.kind == "method":
        return {}
    return {chunk: overlap for chunk, (_, overlap) in found.items() if chunk not in methods}


def _search(
    corpus: Corpus, candidate: ChunkRef, ask: Callable[[ChunkIndex], Iterable[tuple[ChunkKey, T]]]
) -> dict[ChunkRef, T]:
    """What each layer's index says of the visible chunks that are of the candidate's kind."""
    return {
        chunk: value
        for layer in corpus.layers
        for key, value in ask(layer.index)
        for chunk in corpus.visible(layer, layer.indexed([key]))
        if chunk.family == candidate.family and not chunk.overlaps(candidate)
    }


def _uncommon(corpus: Corpus, calls: set[str]) -> set[str]:
    calls = {name for name in calls if name.lower() not in _EVERYDAY_CALLS}
    if len(calls) < _LEAST_SHARED_CALLS:
        return set()
    indexes = [layer.index for layer in corpus.layers]
    most = max(_FEW_CALLERS, sum(index.functions for index in indexes) * _FEW_CALLERS_SHARE)
    return {name for name in calls if sum(index.count_callers(name) for index in indexes) <= most}
