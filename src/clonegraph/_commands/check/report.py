"""From the checked code and its corpus to the gate's answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from clonegraph._commands.check import wording
from clonegraph._commands.check.blocks import with_blocks
from clonegraph._commands.check.families import families
from clonegraph._commands.check.hints import hints_for, signs_between
from clonegraph._commands.check.results import CheckMatch, CheckReport, Drift, Hint
from clonegraph._commands.check.verdict import Finding, Gate
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import Chunk, Difference
from clonegraph._match.differences import differences

# An answer has to fit an agent's context.
_HINTS = 10
_HINTED = 300  # candidates that are tried for one
_DIFFERENCES = 10
_LONGEST_SIDE = 80

# For each candidate, the stored functions that an embedding model finds like it.
Cosines = Mapping[ChunkRef, Mapping[ChunkRef, float]]


def build_report(
    gate: Gate,
    *,
    bundles: Sequence[str],
    local_path: Callable[[Chunk], str | None],
    drift: Sequence[Drift] = (),
    cosines: Cosines | None = None,
) -> CheckReport:
    findings = list(gate.findings())
    if gate.policy.settings.blocks:
        findings = with_blocks(gate, findings)
    matches = [
        match
        for family in families(findings)
        for finding in family
        for match in _matches(gate, finding, family[0])
    ]
    found = chain(_hints(gate, cosines or {}), _routine_hints(gate))
    hints = tuple(islice(found, _HINTS)) if gate.subject.wants_hints else ()
    notes = gate.notes
    checked_files = {(file.bundle, file.path): file for file in gate.subject.files}
    return CheckReport(
        status="duplicate" if matches else "unchecked" if notes.reason else "clear",
        blocked=any(match.blocks for match in matches),
        threshold=gate.criteria.threshold,
        matches=tuple(sorted(matches, key=lambda match: match.short)),
        hints=hints,
        drift=tuple(drift),
        reason=notes.reason,
        allowed=tuple(gate.allowed),
        checked=len(gate.subject.candidates),
        min_tokens=gate.policy.settings.min_tokens,
        bundles=tuple(bundles),
        skipped=tuple(sorted(notes.skipped, key=lambda skip: skip.path)),
        warnings=tuple(dict.fromkeys(notes.warnings + gate.corpus.warnings)),
        local_path=local_path,
        content=lambda chunk: checked_files[chunk.bundle, chunk.path].read(),
    )


def _matches(gate: Gate, finding: Finding, first: Finding) -> Iterator[CheckMatch]:
    """A further copy in a family lists only its best match, since `first` lists the others."""
    candidate, hits, is_complete = finding
    if finding is not first and gate.is_substantial(candidate) and not gate.subject.in_editor:
        hits, is_complete = hits[:1], True
    most = gate.subject.most_listed
    unlisted = str(len(hits) - most) if is_complete else "many"
    for n, ((other, level, score), named) in enumerate(hits[:most]):
        short = not gate.is_substantial(candidate, other)
        more = None if n or (is_complete and len(hits) <= most) else unlisted
        where = _located(gate, other)
        # The signs of a hint need an index of every call in the project.
        signals = signs_between(gate, candidate, other).signals if gate.subject.wants_hints else ()
        yield CheckMatch(
            **other.fields(),
            level=level,
            score=score,
            differences=brief_differences(candidate, other) if level == "near" else (),
            bundles=(other.file.bundle,),
            candidate=candidate.result(),
            id=str(named),
            matched_on=(level, *signals),
            signature=wording.signature(other),
            blocks=not short and gate.policy.settings.on_duplicate == "block",
            short=short,
            family=str(first.hits[0][1]),
            message=wording.advice(candidate, where, level, named, short=short, more=more),
        )


def brief_differences(a: ChunkRef, b: ChunkRef) -> tuple[Difference, ...]:
    return tuple(
        replace(
            found,
            from_=wording.clipped(found.from_, _LONGEST_SIDE),
            to=wording.clipped(found.to, _LONGEST_SIDE),
        )
        for found in differences(a, b)[:_DIFFERENCES]
    )


def _hints(gate: Gate, cosines: Cosines) -> Iterator[Hint]:
    """Those for new chunks first. In a change, an edited one was named long ago."""
    subject = gate.subject
    for candidate in sorted(subject.candidates, key=subject.earlier.__contains__)[:_HINTED]:
        if subject.only_new and candidate in subject.earlier:
            return
        if candidate in gate.routine or gate.has_copy(candidate):
            continue
        for signs in hints_for(gate, candidate, cosines.get(candidate, {})):
            where = _located(gate, signs.other)
            yield Hint(
                **signs.other.fields(),
                candidate=candidate.result(),
                matched_on=signs.signals,
                signature=wording.signature(signs.other),
                message=wording.suggestion(candidate, where, signs.signals, signs.calls),
            )


def _routine_hints(gate: Gate) -> Iterator[Hint]:
    """One for each original, and none for what lies in another routine match."""
    told = set()
    for candidate, (other, level, _) in gate.routine.items():
        is_told = other in told or not gate.routine.keys().isdisjoint(candidate.ancestors())
        told |= {candidate, other}
        reason = gate.worth.routine(candidate, other)
        if reason and not is_told and gate.is_substantial(candidate, other):
            yield Hint(
                **other.fields(),
                candidate=candidate.result(),
                matched_on=(level,),
                signature=wording.signature(other),
                message=wording.routine_match(candidate, _located(gate, other), level, reason),
                routine=reason,
            )


def _located(gate: Gate, chunk: ChunkRef) -> str:
    is_foreign = chunk.file.bundle in gate.subject.foreign
    return wording.located(chunk, with_bundle=is_foreign)
