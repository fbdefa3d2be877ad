"""Clone groups for a terminal. The lines hold colours, which `click.echo` drops elsewhere."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import repeat

import click

import clonegraph
from clonegraph.frontend.reports import listing, wording
from clonegraph.frontend.terminal import counted, place

_MEMBERS = 8
_CHANGES, _CHANGES_WIDTH = 4, 72
_MISSING = 2
_CODE_LINES = 40
_WIDEST_ALIGNED = 64
_LEVEL_COLOURS = {
    "exact": "red",
    "lexical": "magenta",
    "canonical": "blue",
    "near": "yellow",
    "embedding": "green",
}
_SIGN_COLOURS = {"-": "red", "+": "green"}


def report_lines(
    report: clonegraph.CloneReport, *, limit: int | None, diff: bool = False
) -> Iterator[str]:
    """The best groups, then the summary. With no limit, nothing in a group is cut either."""
    shown = report.groups[:limit]
    for rank, group in enumerate(shown, 1):
        yield from _group_lines(report, group, rank, in_full=limit is None, diff=diff)
        yield ""
    if len(shown) < report.listable:
        yield f"Showing {len(shown):,} of {report.listable:,} groups: --limit 0 shows all."
    yield click.style(wording.findings(report.summary), bold=True)
    yield from wording.routine_notes(report)
    for line in (wording.criteria(report.summary), *wording.score_notes(report.summary, shown)):
        yield click.style(line, dim=True)
    yield from wording.omissions(report)


def print_top_groups(report: clonegraph.CloneReport, count: int = 5) -> None:
    """The first few groups and what was found, for the end of another command's output."""
    for rank, group in enumerate(report.groups[:count], 1):
        click.echo("\n".join(_group_lines(report, group, rank, members=3)))
    click.echo(click.style(wording.findings(report.summary), bold=True))


def match_lines(match: clonegraph.Match, where: str | None = None, indent: str = "") -> list[str]:
    """`path:line  name  near 0.93`, and under it each difference. `where` must be printable."""
    head = _copy_line(where or place(match), wording.name(match), _likeness(match))
    return [indent + head, *(f"{indent}    {c}" for c in wording.changes(match.differences, 8))]


def _group_lines(
    report: clonegraph.CloneReport,
    group: clonegraph.Group,
    rank: int,
    *,
    members: int = _MEMBERS,
    in_full: bool = False,
    diff: bool = False,
) -> Iterator[str]:
    title = click.style(f"{rank}. {wording.name(group.members[0])}", bold=True)
    yield f"{title}  {_likeness(group)}  {click.style(wording.group_facts(group), dim=True)}"
    if group.parts:
        yield "   " + click.style(": ".join(wording.shared_parts(group)), dim=True)
    shown = group.members if in_full else group.members[:members]
    places = [wording.where(report, member) for member in shown]
    width = max((len(where) for where in places if len(where) <= _WIDEST_ALIGNED), default=0)
    code: Iterable[list[listing.Line]] = listing.listings(report, group) if diff else repeat([])
    for member, where, lines in zip(shown, places, code, strict=False):
        notes = [] if member is shown[0] or group.level == "exact" else [_likeness(member)]
        if member.category not in ("source", group.category):
            notes.append(click.style(member.category, dim=True))
        if member.blame is not None:
            notes.append(wording.arrival(member.blame))
        symbol = "" if member.kind == "file" else wording.name(member)
        yield "   " + _copy_line(where, symbol, *notes, width=width)
        yield from _missing_lines(group, member, in_full)
        yield from _change_lines(member, in_full)
        yield from map(_code_line, listing.capped(lines, None if in_full else _CODE_LINES))
    if more := len(group.members) - len(shown):
        yield "   " + click.style(f"and {counted(more, 'more copy', 'more copies')}", dim=True)
    yield from _related_lines(report, group, None if in_full else members)


def _related_lines(
    report: clonegraph.CloneReport, group: clonegraph.Group, limit: int | None
) -> Iterator[str]:
    for chunk in group.related[:limit]:
        note = click.style("like some of these", dim=True)
        yield "   " + _copy_line(wording.where(report, chunk), wording.name(chunk), note)
    if more := len(group.related) - len(group.related[:limit]):
        yield "   " + click.style(f"and {more:,} more like some of these", dim=True)


def _missing_lines(
    group: clonegraph.Group, member: clonegraph.Member, in_full: bool
) -> Iterator[str]:
    statements = wording.missing(member)
    shown = statements if in_full else statements[:_MISSING]
    for statement in shown:
        yield f"       {click.style(wording.lacks(group), fg='red')}: {statement}"
    if more := len(statements) - len(shown):
        yield f"       and {counted(more, 'more such statement')}"


def _change_lines(member: clonegraph.Member, in_full: bool) -> Iterator[str]:
    differences = wording.other_differences(member)
    if in_full:
        lines = wording.changes(differences, None)
    else:
        lines = ["; ".join(wording.changes(differences, _CHANGES, _CHANGES_WIDTH))]
    return ("       " + click.style(line, dim=True) for line in lines if line)


def _copy_line(where: str, *columns: str, width: int = 0) -> str:
    padded = click.style(where, fg="cyan") + " " * (width - len(where))
    return "  ".join(filter(None, (padded, *columns))).rstrip()


def _likeness(found: clonegraph.Group | clonegraph.Member | clonegraph.Match) -> str:
    return click.style(wording.likeness(found.level, found.score), fg=_LEVEL_COLOURS[found.level])


def _code_line(line: listing.Line) -> str:
    number = click.style(f"{line.number or '':>10}", dim=True)
    code = f" {line.sign} {line.text}".rstrip()
    return number + click.style(code, fg=_SIGN_COLOURS.get(line.sign))
