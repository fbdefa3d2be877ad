"""The gate's answer for a terminal and for a pull request's comment."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

import click

import clonegraph
from clonegraph.frontend.reports import markdown, text, wording
from clonegraph.frontend.terminal import counted, printable

_SHORT_SHOWN = 3
_FURTHER_SHOWN = 10
_NOTES = 20

Matches = list[clonegraph.CheckMatch]


def verdict(report: clonegraph.CheckReport) -> str:
    """A line that holds none of the users' text."""
    drifted = counted(len(report.drift), "copy has", "copies have")
    return f"{_outcome(report)} {drifted} drifted." if report.drift else _outcome(report)


def _outcome(report: clonegraph.CheckReport) -> str:
    checked = counted(report.checked, "chunk")
    if report.status == "unchecked":
        return "Unchecked: the code may well have duplicates."
    if report.status == "clear":
        return (
            f"Clear: no duplicates in {checked}."
            if report.checked
            else "Clear: nothing new to compare."
        )
    long, short = _by_family(report)
    found = counted(len(long), "duplicate") if long else ""
    brief = f"{counted(len(short), 'short copy', 'short copies')}" if short else ""
    both = " and ".join(filter(None, (found, brief)))
    return f"{'Blocked' if report.blocked else 'Found'}: {both} in {checked}."


def _score_notes(report: clonegraph.CheckReport) -> list[str]:
    under = any(match.score < report.threshold for match in report.matches)
    return [wording.UNDER_THRESHOLD] if under else []


def text_lines(report: clonegraph.CheckReport) -> Iterator[str]:
    """Warnings and the reason for `unchecked` are not among them: those go to standard error."""
    long, short = _by_family(report)
    for matches in (*long, *short[:_SHORT_SHOWN]):
        first = matches[0]
        kind = "short copy" if first.short else "duplicate"
        yield _heading(report, first.candidate, kind, "red" if first.blocks else "yellow")
        own, further = _split(matches)
        for match in own:
            head, *changes = text.match_lines(match, _where(report, match), "  ")
            yield from (head, *_signature_line(match.signature), *changes)
        yield "  " + printable(first.message)
        for match in further[:_FURTHER_SHOWN]:
            name, likeness = (
                wording.name(match.candidate),
                wording.likeness(match.level, match.score),
            )
            yield f"  Also copied to {_where(report, match.candidate)}  {name}  {likeness}"
        if more := len(further[_FURTHER_SHOWN:]):
            yield f"  And to {counted(more, 'more place')}: see --format json."
        if further and not first.short:
            yield f"  Override them all with `{_allow_command(matches)}`."
        yield ""
    if more := len(short[_SHORT_SHOWN:]):
        yield f"And {counted(more, 'more short copy', 'more short copies')}: see --format json.\n"
    for drift in report.drift:
        yield _heading(report, drift.changed, "drift", "magenta")
        for twin in drift.twins:
            yield text.match_lines(twin, _where(report, twin), "  ")[0]
        yield from ("  " + printable(drift.message), "")
    for candidate, hints in groupby(report.hints, lambda hint: hint.candidate):
        yield _heading(report, candidate, "hint", "blue")
        for hint in hints:
            yield from ("  " + printable(hint.message), *_signature_line(hint.signature))
        yield ""
    yield from (printable(f"Allowed: {accepted(entry)}") for entry in report.allowed)
    yield from _score_notes(report)
    if report.skipped:
        yield wording.skip_counts(report.skipped)
    yield click.style(verdict(report), bold=True)


def comment(report: clonegraph.CheckReport) -> str:
    code = markdown.code
    notes = [f"Not checked: {code(report.reason)}"] if report.reason else []
    notes += (f"Warning: {code(warning)}" for warning in report.warnings[:_NOTES])
    notes += (f"Allowed: {code(accepted(entry))}" for entry in report.allowed[:_NOTES])
    if more := len(report.warnings[_NOTES:]) + len(report.allowed[_NOTES:]):
        notes.append(f"And {more:,} more, which `--format json` lists.")
    notes += _score_notes(report)
    if report.skipped:
        notes.append(code(wording.skip_counts(report.skipped)))
    parts = ("## New duplication", f"**{verdict(report)}**", "\n".join(f"- {n}" for n in notes))
    sections = list(_sections(report))

    def foot(shown: int) -> str:
        if shown == len(sections):
            return ""
        return f"_Cut to {shown:,} of {len(sections):,} findings. `--format json` has all._"

    return markdown.comment("\n\n".join(filter(None, parts)), sections, foot)


def _by_family(report: clonegraph.CheckReport) -> tuple[list[Matches], list[Matches]]:
    """The matches of each family of duplicates, and those of each family of short copies."""
    grouped: dict[tuple[str, bool], Matches] = {}
    for matches in by_candidate(report.matches):
        grouped.setdefault((matches[0].family, matches[0].short), []).extend(matches)
    groups = grouped.values()
    return [g for g in groups if not g[0].short], [g for g in groups if g[0].short]


def by_candidate(matches: Iterable[clonegraph.CheckMatch]) -> list[Matches]:
    grouped: dict[clonegraph.Chunk, Matches] = {}
    for match in matches:
        grouped.setdefault(match.candidate, []).append(match)
    return list(grouped.values())


def _split(family: Matches) -> tuple[Matches, Matches]:
    """The matches of its first copy, and the best match of each further copy."""
    own, *further = by_candidate(family)
    return own, [matches[0] for matches in further]


def _allow_command(family: Matches) -> str:
    """An entry for a later copy covers the earlier ones that are equal to it."""
    ids = [matches[0].id for matches in by_candidate(family)]
    by_number = sorted(ids, key=lambda named: int(named.rpartition("-")[2]))
    last = {named.partition("-")[0]: named for named in by_number}
    return f'clonegraph allow {" ".join(last.values())} --reason "..."'


def _where(report: clonegraph.CheckReport, chunk: clonegraph.Chunk) -> str:
    path = report.local_path(chunk) or f"[{chunk.bundle}] {chunk.path}"
    return printable(f"{path}:{chunk.begin_line}")


def _heading(
    report: clonegraph.CheckReport, chunk: clonegraph.Chunk, kind: str, colour: str
) -> str:
    label = click.style(f"{kind}:", fg=colour, bold=True)
    return f"{_where(report, chunk)}: {label} {click.style(wording.name(chunk), bold=True)}"


def _signature_line(signature: str) -> list[str]:
    return ["      " + click.style(printable(signature), dim=True)] if signature else []


def accepted(entry: clonegraph.Allowance) -> str:
    until = f" until {entry.until}" if entry.until else ""
    return f"{entry.clone} over {', '.join(entry.over)}, by {entry.by}{until}: {entry.reason}"


def _sections(report: clonegraph.CheckReport) -> Iterator[str]:
    code = markdown.code
    long, short = _by_family(report)
    for matches in long:
        first = matches[0]
        command = markdown.fenced([_allow_command(matches)], "sh")
        remedy = f"Reuse or extend the existing code, or override with a reason:\n\n{command}"
        yield _section(report, "Duplicate", first.candidate, _family_items(report, matches), remedy)
    for drift in report.drift:
        remedy = "This copy was changed and these were not: make the same change, or merge them."
        yield _section(report, "Drift", drift.changed, _items(report, drift.twins), remedy)
    for matches in short:
        remedy = "Code this short never blocks."
        yield _section(
            report, "Short copy", matches[0].candidate, _family_items(report, matches), remedy
        )
    for candidate, hints in groupby(report.hints, lambda hint: hint.candidate):
        items = (
            f"- {code(_where(report, hint))} {code(hint.signature or wording.name(hint))}:"
            f" {', '.join(hint.matched_on).replace('_', ' ')}"
            + (f", routine ({hint.routine})" if hint.routine else "")
            for hint in hints
        )
        yield _section(report, "Hint", candidate, items, "See whether these do the job already.")


def _section(
    report: clonegraph.CheckReport,
    kind: str,
    chunk: clonegraph.Chunk,
    items: Iterable[str],
    remedy: str,
) -> str:
    name, where = markdown.code(wording.name(chunk)), markdown.code(_where(report, chunk))
    return "\n\n".join((f"### {kind}: {name} at {where}", "\n".join(items), remedy))


def _family_items(report: clonegraph.CheckReport, family: Matches) -> Iterator[str]:
    own, further = _split(family)
    yield from _items(report, own)
    for chunk in (match.candidate for match in further[:_FURTHER_SHOWN]):
        where, name = markdown.code(_where(report, chunk)), markdown.code(wording.name(chunk))
        yield f"- Also copied to {where} {name}"
    if more := len(further[_FURTHER_SHOWN:]):
        yield f"- And to {counted(more, 'more place')}"


def _items(report: clonegraph.CheckReport, matches: Iterable[clonegraph.Match]) -> Iterator[str]:
    code = markdown.code
    for match in matches:
        signature = match.signature if isinstance(match, clonegraph.CheckMatch) else ""
        line = f"- {code(_where(report, match))} {code(signature or wording.name(match))}"
        line += f", {wording.likeness(match.level, match.score)}"
        changes = ", ".join(map(code, wording.changes(match.differences)))
        yield f"{line}: {changes}" if changes else line
