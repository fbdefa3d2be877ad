"""Notes on lines of a checkout: GitHub's workflow commands, and GitLab's Code Quality report."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import clonegraph
from clonegraph.frontend.reports import wording
from clonegraph.frontend.terminal import printable

Severity = Literal["error", "warning", "note"]

_NAMED = 3  # other copies, in one message
_GITHUB_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_GITLAB_SEVERITIES = {"error": "blocker", "warning": "major", "note": "info"}
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Annotation:
    rule: str
    severity: Severity
    message: str  # plain text
    chunk: clonegraph.Chunk
    path: str  # from the checkout's top
    line: int  # in the chunk


def checkout_path(local: str | None) -> str | None:
    """A file from the top of the checkout that the command runs in, as services resolve paths."""
    if local is None:
        return None
    path = Path(os.path.relpath(local, _top_above(os.getcwd())))
    return None if path.parts[0] == os.pardir else path.as_posix()


@cache
def _top_above(folder: str) -> Path:
    here = Path(folder)
    return next((f for f in (here, *here.parents) if os.path.lexists(f / ".git")), here)


def group_severity(group: clonegraph.Group) -> Severity:
    return "warning" if group.category == "source" and not group.routine else "note"


def of_groups(report: clonegraph.CloneReport) -> Iterator[Annotation]:
    """One for each copy, since a service shows only those in the files of a change."""
    for group in report.groups:
        paths = [checkout_path(report.local_path(member)) for member in group.members]
        is_in_checkout = any(paths)
        for member, path in zip(group.members, paths, strict=True):
            if path is not None or not is_in_checkout:
                yield Annotation(
                    rule=f"clone/{group.level}",
                    severity=group_severity(group),
                    message=_message(report, group, member),
                    chunk=member,
                    path=path or member.path,
                    line=member.begin_line,
                )


def _message(
    report: clonegraph.CloneReport, group: clonegraph.Group, member: clonegraph.Member
) -> str:
    others = [other for other in group.members[: _NAMED + 1] if other is not member][:_NAMED]
    places = [wording.where(report, other) for other in others]
    if more := len(group.members) - 1 - len(others):
        places.append(f"and {more:,} more")
    return (
        f"{wording.name(member)} is duplicated at {', '.join(places)}"
        f" ({wording.likeness(group.level, group.score)}, {wording.group_facts(group)})."
    )


def github_lines(annotations: Iterable[Annotation]) -> Iterator[str]:
    for note in annotations:
        properties = {
            "title": f"clonegraph {note.rule}",
            "file": printable(note.path, keep="\r\n"),
            "line": str(note.line),
        }
        listed = ",".join(f"{k}={_escaped(v, _IN_PROPERTY)}" for k, v in properties.items())
        message = _escaped(printable(note.message), _IN_MESSAGE)
        yield f"::{_GITHUB_COMMANDS[note.severity]} {listed}::{message}"


def _escaped(text: str, escapes: dict[str, str]) -> str:
    return text.translate(str.maketrans(escapes))


def gitlab_report(annotations: Iterable[Annotation]) -> str:
    """GitLab keeps one issue for each fingerprint, and calls one new that the target branch lacks.

    So a fingerprint is of what outlasts an edit: the file, the name, and a count of namesakes.
    """
    seen: Counter[tuple[str, ...]] = Counter()
    issues = []
    for note in annotations:
        identity = note.rule.partition("/")[0], note.path, note.chunk.kind, wording.name(note.chunk)
        seen[identity] += 1
        fingerprint = hashlib.sha256(json.dumps([*identity, seen[identity]]).encode()).hexdigest()
        lines = {"begin": note.line, "end": note.chunk.end_line}
        issues.append(
            {
                "type": "issue",
                "check_name": note.rule,
                "description": printable(note.message),
                "categories": ["Duplication"],
                "severity": _GITLAB_SEVERITIES[note.severity],
                "fingerprint": fingerprint,
                "location": {"path": note.path, "lines": lines},
            }
        )
    return json.dumps(issues)
