"""Drift: a copy that a change edits while its twins stay as they were."""

from collections.abc import Iterator

from clonegraph._commands.check import wording
from clonegraph._commands.check.earlier import is_edited
from clonegraph._commands.check.hints import calls_of
from clonegraph._commands.check.report import brief_differences
from clonegraph._commands.check.results import Drift
from clonegraph._commands.check.verdict import Gate
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import Match
from clonegraph._corpus.matcher import Hit

_LEAST_TWIN_SCORE = 0.9  # looser copies have gone their own ways already


def drift(gate: Gate) -> Iterator[Drift]:
    """Each edited function whose twins stayed as they were, the outermost only."""
    last = None
    for new in gate.subject.candidates:
        old = gate.subject.before(new)
        if old is None or not new.is_function or not gate.is_substantial(old):
            continue
        if gate.is_suppressed(new) or (last is not None and last.encloses(new)):
            continue
        if twins := [hit for hit in gate.hits(old) if _was_left_behind(gate, old, new, hit)]:
            last = new
            yield Drift(
                changed=new.result(),
                twins=tuple(_twin(old, hit) for hit in twins[: gate.subject.most_listed]),
                message=wording.drifted(new, twins[0].chunk, len(twins)),
            )


def _was_left_behind(gate: Gate, old: ChunkRef, new: ChunkRef, hit: Hit) -> bool:
    from rapidfuzz.distance import Indel

    twin = hit.chunk
    if twin.overlaps(new) or gate.is_suppressed(twin):
        return False
    if is_edited(twin, gate.subject.before(twin)):
        return False
    if twin.fragment.symbol in calls_of(new) - calls_of(old):
        return False  # the copies were merged: one now calls the other
    if hit.score < _LEAST_TWIN_SCORE or gate.worth.routine(old, twin):
        return False
    if hit.level != "near":
        return True
    # An edit that brings a near copy closer to its twin is catching up with it.
    before, after, target = (chunk.span.verbatim for chunk in (old, new, twin))
    return bool(Indel.distance(after, target) > Indel.distance(before, target))


def _twin(old: ChunkRef, hit: Hit) -> Match:
    return Match(
        **hit.chunk.fields(),
        level=hit.level,
        score=hit.score,
        differences=brief_differences(old, hit.chunk) if hit.level == "near" else (),
        bundles=(hit.chunk.file.bundle,),
    )
