"""The gate's answer as findings on lines, for code scanning services and CI annotations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import clonegraph
from clonegraph.frontend.reports import sarif
from clonegraph.frontend.reports.ci_annotations import Annotation, Severity, checkout_path
from clonegraph.frontend.reports.gate import accepted, by_candidate

_RULES = (
    (
        "gate/duplicate",
        "New code that duplicates existing code",
        "Reuse or extend the existing code, or accept the copy with `clonegraph allow`.",
    ),
    (
        "gate/drift",
        "A copy that was changed while its twins were not",
        "Make the same change in the twins, or merge the copies.",
    ),
    ("gate/hint", "New code that may exist already", "See whether the existing code does the job."),
)


class _Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    chunk: clonegraph.Chunk
    others: Sequence[clonegraph.Chunk]
    fingerprint: str
    properties: Mapping[str, object] | None = None


def sarif_log(report: clonegraph.CheckReport) -> sarif.Json:
    reasons = [f"Not checked: {report.reason}"] if report.reason else []
    allowed = (f"Allowed: {accepted(entry)}" for entry in report.allowed)
    return sarif.log(
        [sarif.rule(*rule) for rule in _RULES],
        (_result(report, finding) for finding in _findings(report)),
        warnings=(*reasons, *report.warnings, *allowed),
        skipped=report.skipped,
        properties={"status": report.status, "blocked": report.blocked},
    )


def annotations_of(report: clonegraph.CheckReport) -> Iterator[Annotation]:
    for rule, severity, message, chunk, *_ in _findings(report):
        yield Annotation(
            rule=rule,
            severity=severity,
            message=message,
            chunk=chunk,
            path=checkout_path(_local_path(report, chunk)) or chunk.path,
            line=report.changed_line(chunk),
        )


def _findings(report: clonegraph.CheckReport) -> Iterator[_Finding]:
    for matches in by_candidate(report.matches):
        first = matches[0]
        severity: Severity = "error" if first.blocks else "note" if first.short else "warning"
        facts = {"level": first.level, "score": first.score}
        yield _Finding(
            "gate/duplicate", severity, first.message, first.candidate, matches, first.id, facts
        )
    for drift in report.drift:
        pair = _pair_id(drift.changed, drift.twins[0])
        yield _Finding("gate/drift", "warning", drift.message, drift.changed, drift.twins, pair)
    for hint in report.hints:
        pair = _pair_id(hint.candidate, hint)
        yield _Finding("gate/hint", "note", hint.message, hint.candidate, [hint], pair)


def _pair_id(a: clonegraph.Chunk, b: clonegraph.Chunk) -> str:
    return f"{a.hashes.lexical[:12]}-{b.hashes.lexical[:12]}"


def _result(report: clonegraph.CheckReport, finding: _Finding) -> sarif.Json:
    at, *related = (
        sarif.checkout_location(chunk, _local_path(report, chunk), several=len(report.bundles) > 1)
        for chunk in (finding.chunk, *finding.others)
    )
    return sarif.result(
        finding.rule,
        sarif.escaped(finding.message),
        at,
        related,
        fingerprint=finding.fingerprint,
        level=finding.severity,
        properties=finding.properties,
        line=report.changed_line(finding.chunk),
        content=report.content(finding.chunk),
    )


def _local_path(report: clonegraph.CheckReport, chunk: clonegraph.Chunk) -> str | None:
    """None for a change, whose own paths are from the checkout's top already."""
    return report.local_path(chunk) if report.bundles else None
