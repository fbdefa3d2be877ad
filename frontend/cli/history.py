"""The `moves` and `history` commands."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import click

import clonegraph
from clonegraph.frontend.cli.options import (
    format_option,
    print_json,
    reading_options,
    settings_for,
    store_option,
)
from clonegraph.frontend.terminal import counted, place, printable, progress_bar, warn

_COLOURS = {
    "moved": "cyan",
    "renamed": "cyan",
    "moved-renamed": "cyan",
    "modified": "yellow",
    "copied": "magenta",
    "added": "green",
    "removed": "red",
}
_SKIPS_SHOWN = 10
_SHA_DIGITS = 10


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--repo", metavar="PATH", help="Compare revisions of this git repository or URL.")
@click.option(
    "--change",
    "changes",
    type=click.Choice(tuple(_COLOURS)),
    multiple=True,
    help="Show only this kind of change. Repeatable.",
)
@reading_options
@store_option
@format_option()
def moves(
    old: str,
    new: str,
    repo: str | None,
    changes: tuple[clonegraph.ChangeKind, ...],
    store: clonegraph.Store,
    output_format: str,
    **flags: Any,
) -> None:
    """Say which functions were moved, renamed, modified, copied, added or removed.

    OLD and NEW are stored bundles or, with --repo, git revisions, which need no index:

    \b
        clonegraph moves HEAD~1 HEAD --repo .
        clonegraph moves shop@v1 shop@v2
    """
    settings = _settings(repo, flags)
    with progress_bar() as progress:
        report = clonegraph.moves(
            store, old, new, repo=repo, changes=changes, settings=settings, progress=progress
        )
    if output_format == "json":
        print_json(report)
    else:
        click.echo("\n".join(_report_lines(report)))
    for skip in report.skipped[:_SKIPS_SHOWN]:
        warn(printable(f"{skip.path} was not compared: skipped {skip.reason}"))
    if (more := len(report.skipped) - _SKIPS_SHOWN) > 0:
        warn(f"nor were {counted(more, 'more file')}, which --format json lists")
    for warning in report.warnings:
        warn(warning)


@click.command()
@click.argument("target")
@click.option("--repo", metavar="PATH", help="Follow the log of this git repository or URL.")
@click.option("--rev", "revision", metavar="REV", help="With --repo, start here. [default: HEAD]")
@click.option("--bundle", metavar="B", help="Without --repo, start here. [default: the latest]")
@reading_options
@store_option
@format_option()
def history(
    target: str,
    repo: str | None,
    revision: str | None,
    bundle: str | None,
    store: clonegraph.Store,
    output_format: str,
    **flags: Any,
) -> None:
    """Follow one function back through moves, renames and edits.

    TARGET is PATH:LINE, PATH::SYMBOL or, in a stored bundle, a chunk_idx or a hash. The versions
    come from the stored bundles of its repository or, with --repo, from git's log:

    \b
        clonegraph history web/cart.py::Cart.total --repo .
    """
    start: dict[str, Any] = {"repo": repo, "revision": revision, "bundle": bundle}
    settings = _settings(repo, flags)
    with progress_bar() as progress:
        lineage = clonegraph.history(store, target, **start, settings=settings, progress=progress)
    if output_format == "json":
        print_json(lineage)
    else:
        click.echo("\n".join(_lineage_lines(lineage)))
    for warning in lineage.warnings:
        warn(warning)


def _settings(repo: str | None, flags: dict[str, Any]) -> clonegraph.Settings | None:
    if repo is not None:
        return settings_for(*([repo] if os.path.isdir(repo) else []), **flags)
    for name, value in flags.items():
        if value and name != "jobs":
            flag = "--" + name.replace("_", "-")
            raise click.UsageError(
                f"{flag} needs --repo: bundles are compared as they were indexed"
            )
    return None


def _report_lines(report: clonegraph.MoveReport) -> Iterator[str]:
    """Changes by kind. A file or class stands for its functions, but for those that were edited."""
    folded = {change for container in report.containers for change in container.members}
    outline = [*report.containers, *(change for change in report.changes if change not in folded)]
    for kind, colour in _COLOURS.items():
        if changes := [change for change in outline if change.change == kind]:
            yield click.style(kind, fg=colour, bold=True)
            yield from _section_lines(changes)
            yield ""
    totals = [f"{count:,} {kind}" for kind, count in report.counts.items() if count]
    revisions = printable(f"{report.old.name} to {report.new.name}")
    unread = f" ({counted(len(report.skipped), 'file')} not compared)" if report.skipped else ""
    yield f"Functions from {revisions}: {', '.join(totals) or 'no changes'}{unread}."


def _section_lines(changes: list[clonegraph.Change]) -> Iterator[str]:
    """One heading for each file, or pair of files, with what changed there beneath it."""
    by_files: dict[str, list[clonegraph.Change]] = {}
    for change in sorted(changes, key=lambda c: (_latest(c).path, _latest(c).begin_byte)):
        paths = [chunk.path for chunk in (change.before, change.after) if chunk]
        by_files.setdefault(_arrow(paths), []).append(change)
    for files, listed in by_files.items():
        whole = listed[0] if _latest(listed[0]).kind == "file" else None
        yield f"  {click.style(files, bold=True)}" + (_remarks(whole) if whole else "")
        for change in listed:
            if change is not whole:
                yield _change_line(change, "")
            if isinstance(change, clonegraph.ContainerChange):
                indent = "" if change is whole else "  "
                yield from (_change_line(m, indent) for m in change.members if _stands_out(m))


def _change_line(change: clonegraph.Change, indent: str) -> str:
    latest = _latest(change)
    names = _arrow([chunk.qualified_name for chunk in (change.before, change.after) if chunk])
    label = "class " if latest.kind == "class" else ""
    return f"  {latest.begin_line:>6}  {indent}{label}{names}{_remarks(change)}"


def _remarks(change: clonegraph.Change) -> str:
    remarks = []
    if isinstance(change, clonegraph.ContainerChange):
        remarks += ["whole file"] if _latest(change).kind == "file" else []
        remarks += [counted(change.functions, "function")] if change.functions else []
        if change.level and (edited := sum(not _is_unchanged(m) for m in change.members)):
            remarks.append(f"{edited:,} of them changed")
        elif change.level:
            remarks.append("unchanged" if change.functions else _extent(change))
    elif change.level:
        remarks.append(_extent(change))
    if change.confidence < 0.7 and change.change != "modified":
        remarks.append("uncertain")
    return click.style(f"  ({', '.join(remarks)})", dim=True) if remarks else ""


def _extent(change: clonegraph.Change | clonegraph.Version) -> str:
    if change.level == "near":
        return f"{int(100 * (change.score or 0))}% alike"
    return "same logic" if change.level == "canonical" else "unchanged"


def _is_unchanged(change: clonegraph.Change) -> bool:
    if change.level == "canonical" and change.after:  # a constructor takes its class's name
        return (
            change.change == "moved-renamed" and change.after.symbol == change.after.parent_symbol
        )
    return change.level in ("exact", "lexical")


def _stands_out(member: clonegraph.Change) -> bool:
    return member.level is not None and not _is_unchanged(member)


def _latest(change: clonegraph.Change) -> clonegraph.Chunk:
    chunk = change.after or change.before
    assert chunk is not None
    return chunk


def _arrow(names: list[str]) -> str:
    return printable(" -> ".join(dict.fromkeys(names)))


def _lineage_lines(lineage: clonegraph.Lineage) -> Iterator[str]:
    for version in lineage.versions:
        chunk = version.chunk
        stored = chunk.chunk_idx is not None
        where = printable(chunk.bundle) if stored else (version.commit or "")[:_SHA_DIGITS]
        is_boundary = version is lineage.versions[-1] and not lineage.complete
        label = "oldest known" if is_boundary else version.change
        remarks = [_extent(version)] if version.level else []
        remarks += [f"from {place(version.copied_from)}"] if version.copied_from else []
        remarks += [f"confidence {version.confidence:.2f}"] if version.confidence < 0.9 else []
        yield "  ".join(
            (
                (version.valid_from or "worktree")[:10].ljust(10),
                where,
                click.style(label.ljust(13), fg=_COLOURS[version.change]),
                f"{place(chunk)} {printable(chunk.qualified_name)}",
                click.style(f"({', '.join(remarks)})", dim=True) if remarks else "",
            )
        ).rstrip()
