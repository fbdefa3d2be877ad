"""Which definition of a change continues which earlier one, and which copies have drifted."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby

from clonegraph._commands.check import wording
from clonegraph._commands.check.allowances import fingerprint
from clonegraph._commands.check.corpus import Reader, chunk_of, fields_of
from clonegraph._commands.check.judge import Hit, Judge
from clonegraph._commands.check.report import MATCHES_FOR_EACH, brief_differences
from clonegraph._commands.check.results import Drift
from clonegraph._commands.history import definitions as history
from clonegraph._core.results import Match
from clonegraph._corpus.layers import Definition
from clonegraph._match.pairing.candidates import hash_groups
from clonegraph._match.pairing.functions import pair_functions
from clonegraph._match.scorer import similarity

_LEAST_LIKENESS = 0.6  # of a class or file that was both moved and edited
_MOST_RIVALS = 100
_LEAST_TWIN_SCORE = 0.9  # looser copies have gone their own ways already


def pair(
    reader: Reader, olds: Sequence[Definition], news: Sequence[Definition]
) -> dict[Definition, Definition]:
    """For each new definition, the old one that it continues. Both lists hold whole files."""
    ours: dict[history.Definition, Definition] = {}
    sides: tuple[list[history.Document], list[history.Document]] = [], []
    for side, definitions in zip(sides, (olds, news), strict=True):
        for file, members in groupby(definitions, lambda definition: definition.document):
            listed = list(members)
            fragments = tuple(definition.fragment for definition in listed)
            sketch = reader.sketch(file)
            side.append(history.Document(file.bundle, file.path, file.language, fragments, sketch))
            ours |= zip(side[-1].definitions, listed, strict=True)
    groups = hash_groups(*map(history.functions_of, sides))
    earlier = {ours[link.new]: ours[link.old] for link in pair_functions(*sides, groups)}
    containers = ([d for d in side if not d.is_function and d.size] for side in (olds, news))
    return earlier | _pair_containers(reader, *containers)


def _pair_containers(
    reader: Reader, olds: list[Definition], news: list[Definition]
) -> dict[Definition, Definition]:
    earlier: dict[Definition, Definition] = {}
    keys: tuple[Callable[[Definition], Hashable], ...] = (
        lambda d: (d.document.path, d.fragment.kind, d.fragment.parent_symbol, d.fragment.symbol),
        lambda d: (d.fragment.kind, fingerprint(d.fragment)),
    )
    for key in keys:
        free: dict[Hashable, list[Definition]] = {}
        for old in reversed(olds):
            free.setdefault(key(old), []).append(old)
        earlier |= {new: free[key(new)].pop() for new in news if free.get(key(new))}
        taken = set(earlier.values())
        olds, news = [d for d in olds if d not in taken], [d for d in news if d not in earlier]
    for new in news:
        rivals = [old for old in olds if old.fragment.kind == new.fragment.kind]
        rivals.sort(key=lambda old: abs(old.size - new.size))
        scores = {
            old: similarity(*reader.tokens(old), *reader.tokens(new))
            for old in rivals[:_MOST_RIVALS]
        }
        if scores and scores[best := max(scores, key=scores.__getitem__)] >= _LEAST_LIKENESS:
            earlier[new] = best
            olds.remove(best)
    return earlier


def is_edited(new: Definition, old: Definition | None) -> bool:
    return old is None or fingerprint(old.fragment) != fingerprint(new.fragment)


def drift(judge: Judge) -> Iterator[Drift]:
    """Each edited function whose twins stayed as they were, the outermost only."""
    last = None
    for new in judge.subject.candidates:
        old = judge.subject.before(new)
        if old is None or not new.is_function or not judge.is_substantial(old):
            continue
        if judge.is_suppressed(new) or (last is not None and last.encloses(new)):
            continue
        if twins := [hit for hit in judge.hits(old) if _was_left_behind(judge, old, new, hit)]:
            last = new
            yield Drift(
                changed=chunk_of(new),
                twins=tuple(_twin(judge, old, hit) for hit in twins[:MATCHES_FOR_EACH]),
                message=wording.drifted(new, twins[0].other, len(twins)),
            )


def _was_left_behind(judge: Judge, old: Definition, new: Definition, hit: Hit) -> bool:
    from rapidfuzz.distance import Indel

    twin, reader = hit.other, judge.corpus.reader
    if twin.overlaps(new) or judge.is_suppressed(twin):
        return False
    if is_edited(twin, judge.subject.before(twin)):
        return False
    if twin.fragment.symbol in reader.calls(new) - reader.calls(old):
        return False  # the copies were merged: one now calls the other
    if hit.level != "near":
        return True
    if hit.score < _LEAST_TWIN_SCORE:
        return False
    # An edit that brings a near copy closer to its twin is catching up with it.
    before, after, target = (
        reader.sketch(d.document).excerpt(d.fragment).verbatim for d in (old, new, twin)
    )
    return bool(Indel.distance(after, target) > Indel.distance(before, target))


def _twin(judge: Judge, old: Definition, hit: Hit) -> Match:
    return Match(
        **fields_of(hit.other),
        level=hit.level,
        score=hit.score,
        differences=brief_differences(judge, old, hit.other) if hit.level == "near" else (),
        bundles=(hit.other.document.bundle,),
    )
