"""A trend for a terminal, and as CSV."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from typing import TextIO

import click

import clonegraph
from clonegraph.frontend.reports import wording
from clonegraph.frontend.reports.pairs import inert_cell
from clonegraph.frontend.terminal import counted, printable

_GROUPS, _MEMBERS = 3, 3
_BAR_WIDTH = 16
_CSV_NUMBERS = (
    *("files", "lines", "duplicated_lines", "duplicated_share"),
    *("actionable_lines", "actionable_share", "groups", "routine_groups"),
)


def trend_lines(trend: clonegraph.Trend, *, in_full: bool) -> Iterator[str]:
    """A row for each point, and under it the groups that came and went."""
    width = max(len("Revision"), *(len(printable(point.revision)) for point in trend.points))
    highest = max(point.duplicated_share for point in trend.points) or 1
    titles = f"{'Revision':{width}}  Commit   Date            Lines  Groups  Actionable  Duplicated"
    yield click.style(titles, bold=True)
    for point in trend.points:
        bar = "#" * round(point.duplicated_share / highest * _BAR_WIDTH)
        yield (
            f"{printable(point.revision):{width}}  {point.commit[:7]}  {point.date[:10]}"
            f"  {point.lines:9,}  {point.groups:6,}  {point.actionable_share:10.1%}"
            f"  {point.duplicated_share:10.1%}  {bar}"
        ).rstrip()
        yield from _group_lines("came", point.came, "red", in_full)
        yield from _group_lines("went", point.went, "green", in_full)
    yield click.style(overall(trend), bold=True)
    yield click.style(wording.criteria(trend.points[-1]), dim=True)


def overall(trend: clonegraph.Trend) -> str:
    first, last = trend.points[0], trend.points[-1]
    if first is last:
        return f"{last.duplicated_share:.1%} of the lines are duplicated at this one point."
    came, went = (sum(len(getattr(p, side)) for p in trend.points) for side in ("came", "went"))
    return (
        f"Duplicated lines went from {first.duplicated_share:.1%} to {last.duplicated_share:.1%}"
        f" over {len(trend.points):,} points: {counted(came, 'group')} came and {went:,} went."
    )


def group_name(group: clonegraph.TrendGroup) -> str:
    first = group.members[0]
    name = first.path.rpartition("/")[2] if first.name == "<file>" else first.name
    return printable(f"a block in {name}" if first.kind == "block" else name)


def group_places(group: clonegraph.TrendGroup, limit: int | None) -> str:
    places = [printable(f"{m.path}:{m.begin_line}") for m in group.members[:limit]]
    more = len(group.members) - len(places)
    return ", ".join(places) + (f" and {more:,} more" if more else "")


def _group_lines(
    verb: str, groups: tuple[clonegraph.TrendGroup, ...], colour: str, in_full: bool
) -> Iterator[str]:
    shown = groups if in_full else [group for group in groups if not group.routine][:_GROUPS]
    label = "    " + click.style(verb, fg=colour)
    for group in shown:
        likeness = ", ".join(filter(None, (group.level, group.routine)))
        places = click.style(group_places(group, None if in_full else _MEMBERS), fg="cyan")
        yield f"{label}  {group_name(group)} ({likeness})  {places}"
    if more := len(groups) - len(shown):
        routine = sum(group.routine is not None for group in groups)
        rest = counted(more, "routine group" if routine == more else "more group")
        yield f"{label}  " + click.style(f"{rest} (--all names each)", dim=True)


def write_csv(trend: clonegraph.Trend, stream: TextIO) -> None:
    """A row for each point. The last two columns name the groups, by id and first member."""
    writer = csv.writer(stream, lineterminator="\n")
    counts, names = ("came", "went", "edited"), ("came_groups", "went_groups")
    writer.writerow(("revision", "commit", "date", *_CSV_NUMBERS, *counts, *names))
    for point in trend.points:
        row: list[object] = [inert_cell(point.revision), point.commit, point.date]
        row += (getattr(point, column) for column in _CSV_NUMBERS)
        row += (len(getattr(point, column)) for column in counts)
        for groups in (point.came, point.went):
            row.append("; ".join(f"{group.id} {group_name(group)}" for group in groups))
        writer.writerow(row)
