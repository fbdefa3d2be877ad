"""From the checked code and its corpus to the gate's answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from clonegraph._commands.check import wording
from clonegraph._commands.check.corpus import Place, chunk_of, fields_of
from clonegraph._commands.check.hints import hints_for, sign_between
from clonegraph._commands.check.judge import MOST_HITS, Finding, Judge
from clonegraph._commands.check.results import CheckMatch, CheckReport, Drift, Hint
from clonegraph._core.results import Chunk, Difference
from clonegraph._corpus.layers import Definition
from clonegraph._match.differences import differences

# An answer has to fit an agent's context.
MATCHES_FOR_EACH = 3
_HINTS = 10
_HINTED = 300  # candidates that are tried for one
_DIFFERENCES = 10
_LONGEST_SIDE = 80

# For each candidate, the stored functions that an embedding model finds like it.
Cosines = Mapping[Definition, Mapping[Place, float]]


def build_report(
    judge: Judge,
    *,
    bundles: Sequence[str],
    local_path: Callable[[Chunk], str | None],
    drift: Sequence[Drift] = (),
    cosines: Cosines | None = None,
) -> CheckReport:
    matches = [match for finding in judge.findings() for match in _matches(judge, finding)]
    hints = tuple(islice(_hints(judge, cosines or {}), _HINTS))
    notes = judge.notes
    return CheckReport(
        status="duplicate" if matches else "unchecked" if notes.reason else "clear",
        blocked=any(match.blocks for match in matches),
        threshold=judge.policy.threshold,
        matches=tuple(sorted(matches, key=lambda match: match.short)),
        hints=hints,
        drift=tuple(drift),
        reason=notes.reason,
        allowed=tuple(judge.allowed),
        checked=len(judge.subject.candidates),
        min_tokens=judge.policy.settings.min_tokens,
        bundles=tuple(bundles),
        skipped=tuple(sorted(notes.skipped, key=lambda skip: skip.path)),
        warnings=tuple(dict.fromkeys(notes.warnings)),
        local_path=local_path,
    )


def _matches(judge: Judge, finding: Finding) -> Iterator[CheckMatch]:
    candidate, hits = finding
    is_complete = len(judge.hits(candidate)) < MOST_HITS
    unlisted = str(len(hits) - MATCHES_FOR_EACH) if is_complete else "many"
    for n, ((other, level, score), named) in enumerate(hits[:MATCHES_FOR_EACH]):
        short = not judge.is_substantial(candidate, other)
        more = None if n or len(hits) <= MATCHES_FOR_EACH else unlisted
        where = _located(judge, other)
        yield CheckMatch(
            **fields_of(other),
            level=level,
            score=score,
            differences=brief_differences(judge, candidate, other) if level == "near" else (),
            bundles=(other.document.bundle,),
            candidate=chunk_of(candidate),
            id=str(named),
            matched_on=(level, *sign_between(judge, candidate, other).signals),
            signature=_signature(judge, other),
            blocks=not short and judge.policy.settings.on_duplicate == "block",
            short=short,
            message=wording.advice(candidate, where, level, named, short=short, more=more),
        )


def brief_differences(judge: Judge, a: Definition, b: Definition) -> tuple[Difference, ...]:
    tokens = judge.corpus.reader.tokens
    return tuple(
        replace(
            found,
            from_=wording.clipped(found.from_, _LONGEST_SIDE),
            to=wording.clipped(found.to, _LONGEST_SIDE),
        )
        for found in differences(*tokens(a), *tokens(b))[:_DIFFERENCES]
    )


def _hints(judge: Judge, cosines: Cosines) -> Iterator[Hint]:
    """Those for new definitions first. In a change, an edited one was named long ago."""
    subject = judge.subject
    for candidate in sorted(subject.candidates, key=subject.earlier.__contains__)[:_HINTED]:
        if subject.only_new and candidate in subject.earlier:
            return
        if judge.has_copy(candidate):
            continue
        for sign in hints_for(judge, candidate, cosines.get(candidate, {})):
            where = _located(judge, sign.other)
            yield Hint(
                **fields_of(sign.other),
                candidate=chunk_of(candidate),
                matched_on=sign.signals,
                signature=_signature(judge, sign.other),
                message=wording.suggestion(candidate, where, sign.signals, sign.calls),
            )


def _located(judge: Judge, definition: Definition) -> str:
    is_foreign = definition.document.bundle in judge.subject.foreign
    return wording.located(definition, with_bundle=is_foreign)


def _signature(judge: Judge, definition: Definition) -> str:
    if definition.fragment.kind == "file":
        return ""
    return wording.signature(*judge.corpus.reader.tokens(definition))
