"""SARIF 2.1.0, for code scanning services and editors."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import quote

import clonegraph
from clonegraph.frontend.reports import wording
from clonegraph.frontend.reports.ci_annotations import checkout_path, group_severity
from clonegraph.frontend.reports.line_hashes import LineHashes
from clonegraph.frontend.terminal import printable

Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_RELATED = 100  # GitHub keeps as many, and refuses a whole file with over 1,000 in one result
_LINKED = 5
MOST_RESULTS = 25_000  # GitHub refuses a run with more
_REMEDY = (
    "Keep one copy and use it from the other places, passing what differs as arguments. If the"
    " copies are meant to stay apart, add a `clonegraph: ignore` comment."
)
_LEVELS = {
    "exact": "Code that is byte for byte the same as other code",
    "lexical": "Code that is the same as other code but for comments and layout",
    "canonical": "Code that is the same as other code but for the names of its locals",
    "near": "Code that differs from other code by small edits",
    "embedding": "Code that a model finds like other code",
}


def escaped(text: str) -> str:
    """Text for a message, in which brackets would make a link and braces a placeholder."""
    return re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text)))


def link(text: str, index: int) -> str:
    """A link, in a message, to the related location at this index."""
    return f"[{escaped(text)}]({index + 1})"


def rule(
    identifier: str, description: str, remedy: str, tags: Sequence[str] = ("maintainability",)
) -> Json:
    return {
        "id": identifier,
        "shortDescription": {"text": description},
        "fullDescription": {"text": f"{description}."},
        "help": {"text": remedy},
        "properties": {"tags": [*tags, "duplicate-code"]},
    }


def location(chunk: clonegraph.Chunk, path: str | None = None, base: str | None = None) -> Json:
    """Where a chunk is: at `path` if given, under the root that `base` names if given."""
    artifact = _artifact(path or chunk.path) | ({"uriBaseId": base} if base else {})
    region = {"startLine": chunk.begin_line, "endLine": chunk.end_line}
    return {
        "physicalLocation": {"artifactLocation": artifact, "region": region},
        "message": {"text": escaped(wording.name(chunk))},
    }


def result(
    rule_id: str,
    message: str,
    at: Json,
    related: Iterable[Json],
    *,
    fingerprint: str,
    level: str = "warning",
    properties: Mapping[str, Any] | None = None,
    line: int | None = None,
    content: bytes | None = None,
) -> Json:
    """A finding. Users' text in the message must have been through `escaped` or `link`.

    It is placed on one `line` of `at`, by default the first, since a pull request shows an alert
    only if all its lines are in the diff. `content` is that of its file.
    """
    place = at["physicalLocation"]
    line = line or place["region"]["startLine"]
    regions = {"region": {"startLine": line, "endLine": line}}
    if regions["region"] != place["region"]:
        regions["contextRegion"] = place["region"]
    fingerprints = {"clonegraph/v1": fingerprint}
    if content:
        fingerprints["primaryLocationLineHash"] = _line_hashes(content).at(line)
    return {
        "ruleId": rule_id,
        "level": level,
        "message": {"text": message},
        "locations": [at | {"physicalLocation": place | regions}],
        "relatedLocations": [{"id": number, **other} for number, other in enumerate(related, 1)],
        "partialFingerprints": fingerprints,
        "properties": dict(properties or {}),
    }


_line_hashes = lru_cache(maxsize=64)(LineHashes)


def log(
    rules: Sequence[Json],
    results: Iterable[Json],
    *,
    warnings: Iterable[str] = (),
    skipped: Iterable[clonegraph.Skip] = (),
    properties: Mapping[str, Any] | None = None,
) -> Json:
    """A whole document of one run, which succeeded: GitHub refuses one that says it did not."""
    kept = list(islice(results, MOST_RESULTS + 1))
    if kept[MOST_RESULTS:]:
        warnings = (*warnings, f"Only the first {MOST_RESULTS:,} results are listed.")
    notes: list[Json] = [{"level": "warning", "message": {"text": escaped(w)}} for w in warnings]
    notes += (
        {
            "level": "note",
            "message": {"text": escaped(f"Skipped: {skip.reason}")},
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(skip.path)}}],
        }
        for skip in skipped
    )
    driver = {"name": "clonegraph", "version": clonegraph.__version__, "rules": list(rules)}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": kept[:MOST_RESULTS],
        "properties": dict(properties or {}),
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def report_log(report: clonegraph.CloneReport) -> Json:
    """One result for each group, at its first copy, with the others as related locations."""
    return log(
        [rule(f"clone/{level}", description, _REMEDY) for level, description in _LEVELS.items()],
        (_group_result(report, group) for group in report.groups),
        warnings=report.warnings,
        skipped=report.skipped,
        properties={"summary": report.summary.to_json()},
    )


def _group_result(report: clonegraph.CloneReport, group: clonegraph.Group) -> Json:
    first, *others = group.members[: _RELATED + 1]
    copies = [_described(report, member, index) for index, member in enumerate(others[:_LINKED])]
    if more := len(group.members) - 1 - len(copies):
        copies.append(f"and {more:,} more")
    return result(
        f"clone/{group.level}",
        f"{escaped(wording.name(first))} is duplicated ({wording.group_facts(group)}):"
        f" {'; '.join(copies)}.",
        _member_location(report, first),
        (_member_location(report, member) for member in others),
        fingerprint=group.id,
        level=group_severity(group),
        content=report.content(first),
        properties={
            "score": group.score,
            "category": group.category,
            "copies": len(group.members),
            "savedTokens": group.saved_tokens,
            "savedLines": group.saved_lines,
        },
    )


def _described(report: clonegraph.CloneReport, member: clonegraph.Member, index: int) -> str:
    facts = (wording.likeness(member.level, member.score), *wording.changes(member.differences))
    return f"{link(wording.where(report, member), index)}, {escaped(', '.join(facts))}"


def _member_location(report: clonegraph.CloneReport, member: clonegraph.Member) -> Json:
    several = len(report.summary.bundles) > 1
    return checkout_location(member, report.local_path(member), several=several)


def checkout_location(chunk: clonegraph.Chunk, local: str | None, *, several: bool) -> Json:
    if (path := checkout_path(local)) is not None:
        return location(chunk, path)
    return location(chunk, base=chunk.bundle if several else None)


def _artifact(path: str) -> Json:
    return {"uri": quote(path, errors="surrogateescape")}
