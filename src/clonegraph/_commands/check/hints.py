"""Weaker signs that a function exists already: its name, and what it calls."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from clonegraph._commands.check.corpus import Place
from clonegraph._commands.check.judge import Judge
from clonegraph._commands.check.results import Signal
from clonegraph._corpus.layers import Definition
from clonegraph._match.names import is_telling, is_test_case, name_signal

LEAST_SHARED_CALLS = 3
_FOR_EACH_CANDIDATE = 3
_WEIGHED = 12  # of those with the strongest signs, since each costs reading its file's tokens
# A method's name that more classes than this have is an interface that they all implement.
_MOST_NAMESAKES = 5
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


class Sign(NamedTuple):
    """What two definitions have in common besides their code."""

    other: Definition
    name: Signal | None
    calls: tuple[str, ...]
    cosine: float | None = None

    @property
    def signals(self) -> tuple[Signal, ...]:
        found: tuple[Signal | None, ...] = (
            self.name,
            "calls" if self.calls else None,
            None if self.cosine is None else "embedding",
        )
        return tuple(signal for signal in found if signal)


def sign_between(judge: Judge, candidate: Definition, other: Definition) -> Sign:
    by_name = name_signal(candidate.fragment.symbol, other.fragment.symbol)
    calls: set[str] = set()
    if candidate.is_function and judge.is_substantial(candidate, other):
        calls = _uncommon_calls(judge, candidate) & judge.corpus.reader.calls(other)
    shared = tuple(sorted(calls)) if len(calls) >= LEAST_SHARED_CALLS else ()
    return Sign(other, by_name[0] if by_name else None, shared)


def hints_for(judge: Judge, candidate: Definition, cosines: Mapping[Place, float]) -> list[Sign]:
    """The few definitions most worth a look, among those that the candidate does not match."""
    if candidate.fragment.kind == "file" or is_test_case(candidate.fragment.symbol):
        return []
    if judge.is_suppressed(candidate) or candidate in judge.functions_around:
        return []
    matched = {hit.other for hit in judge.hits(candidate)}
    places = _strongest_first(judge, candidate, cosines)[:_WEIGHED]

    def signs() -> Iterator[Sign]:
        for place in places:
            (other,) = judge.corpus.reader.definitions([place])
            if (
                other in matched
                or judge.is_suppressed(other)
                or is_test_case(other.fragment.symbol)
            ):
                continue
            if judge.comes_after(candidate, other):
                yield sign_between(judge, candidate, other)._replace(cosine=cosines.get(place))

    return list(islice((sign for sign in signs() if sign.signals), _FOR_EACH_CANDIDATE))


def _strongest_first(
    judge: Judge, candidate: Definition, cosines: Mapping[Place, float]
) -> list[Place]:
    corpus = judge.corpus
    strengths = {place: cosines[place] for place in corpus.comparable(candidate, cosines)}
    for place, overlap in _by_name(judge, candidate).items():
        strengths[place] = strengths.get(place, 0) + overlap
    if candidate.is_function and judge.is_substantial(candidate):
        calls = _uncommon_calls(judge, candidate)
        for place, count in corpus.calling(candidate, calls, LEAST_SHARED_CALLS).items():
            strengths[place] = strengths.get(place, 0) + count / (len(calls) + 1)

    def merit(place: Place) -> tuple[object, ...]:
        document, ordinal = place
        is_source = judge.policy.is_source(document.path)
        is_foreign = document.bundle in judge.subject.foreign
        return not is_source, -strengths[place], is_foreign, document.bundle, document.path, ordinal

    return sorted(strengths, key=merit)


def _by_name(judge: Judge, candidate: Definition) -> dict[Place, float]:
    if not is_telling(candidate.fragment.symbol):
        return {}
    found = judge.corpus.named_like(candidate)
    methods = {place for place in found if judge.corpus.reader.fragment(*place).kind == "method"}
    if sum(found[place][0] == "name" for place in methods) <= _MOST_NAMESAKES:
        methods = set()
    elif candidate.fragment.kind == "method":
        return {}
    return {place: overlap for place, (_, overlap) in found.items() if place not in methods}


def _uncommon_calls(judge: Judge, candidate: Definition) -> set[str]:
    calls = {c for c in judge.corpus.reader.calls(candidate) if c.lower() not in _EVERYDAY_CALLS}
    return judge.corpus.uncommon(calls) if len(calls) >= LEAST_SHARED_CALLS else set()
