"""Changes and versions as text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

import click

import clonegraph
from clonegraph.frontend.terminal import counted, place, printable

COLOURS = {
    "moved": "cyan",
    "renamed": "cyan",
    "moved-renamed": "cyan",
    "modified": "yellow",
    "copied": "magenta",
    "added": "green",
    "removed": "red",
}
_UNCHANGED = ("exact", "lexical")
_UNCERTAIN = 0.65  # a lower confidence is shown
_LEAST_RUN = 5
_NAMES_WIDTH = 84
_SHA_DIGITS = 10


def report_lines(report: clonegraph.MoveReport) -> Iterator[str]:
    """Changes by kind. A file or class stands for its functions, but for those that were edited."""
    folded = {change for container in report.containers for change in container.members}
    outline = [*report.containers, *(change for change in report.changes if change not in folded)]
    for kind, colour in COLOURS.items():
        if changes := [change for change in outline if change.change == kind]:
            yield click.style(kind, fg=colour, bold=True)
            yield from _section_lines(changes)
            yield ""
    if report.statements:
        yield click.style("statements outside functions", bold=True)
        yield from _statement_lines(report.statements)
        yield ""
    totals = [_total(report, kind) for kind, count in report.counts.items() if count]
    revisions = printable(f"{report.old.name} to {report.new.name}")
    unread = f" ({counted(len(report.skipped), 'file')} not compared)" if report.skipped else ""
    yield f"Functions from {revisions}: {', '.join(totals) or 'no changes'}{unread}."


def _statement_lines(changes: Iterable[clonegraph.Change]) -> Iterator[str]:
    for files, listed in groupby(changes, lambda change: _arrow(c.path for c in _sides(change))):
        yield f"  {click.style(files, bold=True)}"
        for change in listed:
            block = _latest(change)
            owner = "top level" if block.symbol == "<file>" else printable(block.qualified_name)
            kind = click.style(change.change, fg=COLOURS[change.change])
            lines = counted(block.end_line - block.begin_line + 1, "line")
            yield f"  {block.begin_line:>6}  {owner}: {lines} {kind}{_remarks(change)}"


def _total(report: clonegraph.MoveReport, kind: str) -> str:
    reformatted = sum(c.formatting_only for c in report.changes if c.change == kind)
    total = f"{report.counts[kind]:,} {kind}"
    return f"{total} ({reformatted:,} formatting only)" if reformatted else total


def _section_lines(changes: list[clonegraph.Change]) -> Iterator[str]:
    """One heading for each file, or pair of files, with what changed there beneath it."""
    by_files: dict[str, list[clonegraph.Change]] = {}
    for change in sorted(changes, key=_position):
        by_files.setdefault(_arrow(chunk.path for chunk in _sides(change)), []).append(change)
    for files, listed in by_files.items():
        heading = f"  {click.style(files, bold=True)}"
        if isinstance(whole := listed[0], clonegraph.ContainerChange) and _is_file(whole):
            yield heading + _remarks(whole)
            yield from (_change_line(member, "") for member in whole.members if _stands_out(member))
            yield from _file_lines(listed[1:])
        else:
            yield heading
            yield from _file_lines(listed)


def _file_lines(changes: list[clonegraph.Change]) -> Iterator[str]:
    """Functions that went unchanged from one class or file to another share a line, if many."""
    changes = list(_without_nested(changes))
    alike: dict[tuple[str | None, ...], list[clonegraph.Change]] = {}
    for change in changes:
        if _latest(change).kind != "class" and change.level in _UNCHANGED:
            alike.setdefault(tuple(c.parent_symbol for c in _sides(change)), []).append(change)
    runs = {member: run for run in alike.values() if len(run) >= _LEAST_RUN for member in run}
    for change in changes:
        if change not in runs:
            yield _change_line(change, "")
        elif change is runs[change][0]:
            yield from _run_lines(runs[change])
        if isinstance(change, clonegraph.ContainerChange):
            yield from (_change_line(m, "  ") for m in change.members if _stands_out(m))


def _without_nested(changes: list[clonegraph.Change]) -> Iterator[clonegraph.Change]:
    """A function that came, went or moved unchanged with the one around it needs no line."""
    end = 0
    for change in changes:
        chunk = _latest(change)
        if chunk.end_byte > end or _stands_out(change):
            yield change
        if chunk.kind != "class":
            end = max(end, chunk.end_byte)


def _run_lines(run: list[clonegraph.Change]) -> Iterator[str]:
    first = _latest(run[0])
    owners = _arrow(chunk.parent_symbol or "top level" for chunk in _sides(run[0]))
    remark = click.style(f"({counted(len(run), 'function')}, unchanged)", dim=True)
    yield f"  {first.begin_line:>6}  {owners}  {remark}"
    names = printable(", ".join(dict.fromkeys(_latest(change).symbol for change in run)))
    lines = textwrap.wrap(names, _NAMES_WIDTH, break_long_words=False, break_on_hyphens=False)
    yield from (" " * 12 + line for line in lines)


def _change_line(change: clonegraph.Change, indent: str) -> str:
    latest = _latest(change)
    names = _arrow(chunk.qualified_name for chunk in _sides(change))
    label = "class " if latest.kind == "class" else ""
    return f"  {latest.begin_line:>6}  {indent}{label}{names}{_remarks(change)}"


def _remarks(change: clonegraph.Change) -> str:
    remarks = []
    if isinstance(change, clonegraph.ContainerChange):
        remarks += ["whole file"] if _is_file(change) else []
        remarks += [counted(change.functions, "function")] if change.functions else []
        if change.level and (edited := sum(not _is_unchanged(m) for m in change.members)):
            remarks.append(f"{edited:,} of them changed")
        elif change.level:
            remarks.append("unchanged" if change.functions else _extent(change))
    elif change.level:
        remarks.append(_extent(change))
    if change.confidence < _UNCERTAIN and change.change != "modified":
        remarks.append("uncertain")
    return click.style(f"  ({', '.join(remarks)})", dim=True) if remarks else ""


def _extent(change: clonegraph.Change | clonegraph.Version) -> str:
    if change.formatting_only:
        return "formatting only"
    if change.level == "near":
        return f"{int(100 * (change.score or 0))}% alike"
    return "same logic" if change.level == "canonical" else "unchanged"


def _is_unchanged(change: clonegraph.Change) -> bool:
    if change.level == "canonical" and change.after:  # a constructor takes its class's name
        return (
            change.change == "moved-renamed" and change.after.symbol == change.after.parent_symbol
        )
    return change.level in _UNCHANGED


def _stands_out(member: clonegraph.Change) -> bool:
    return member.level is not None and not _is_unchanged(member)


def _sides(change: clonegraph.Change) -> list[clonegraph.Chunk]:
    return [chunk for chunk in (change.before, change.after) if chunk is not None]


def _latest(change: clonegraph.Change) -> clonegraph.Chunk:
    return _sides(change)[-1]


def _is_file(change: clonegraph.Change) -> bool:
    return _latest(change).kind == "file"


def _position(change: clonegraph.Change) -> tuple[str, int]:
    return _latest(change).path, _latest(change).begin_byte


def _arrow(names: Iterable[str]) -> str:
    return printable(" -> ".join(dict.fromkeys(names)))


def lineage_lines(lineage: clonegraph.Lineage) -> Iterator[str]:
    for version in lineage.versions:
        chunk = version.chunk
        stored = chunk.chunk_idx is not None
        where = printable(chunk.bundle) if stored else (version.commit or "")[:_SHA_DIGITS]
        is_boundary = version is lineage.versions[-1] and not lineage.complete
        label = "oldest known" if is_boundary else version.change
        remarks = [_extent(version)] if version.level else []
        remarks += [f"from {place(version.copied_from)}"] if version.copied_from else []
        remarks += (
            [f"confidence {version.confidence:.2f}"] if version.confidence < _UNCERTAIN else []
        )
        yield "  ".join(
            (
                (version.valid_from or ("undated" if version.commit else "worktree"))[:10].ljust(
                    10
                ),
                where,
                click.style(label.ljust(13), fg=COLOURS[version.change]),
                f"{place(chunk)} {printable(chunk.qualified_name)}",
                click.style(f"({', '.join(remarks)})", dim=True) if remarks else "",
            )
        ).rstrip()
