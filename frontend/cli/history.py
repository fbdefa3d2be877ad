"""The `moves` and `history` commands."""

from __future__ import annotations

import os
from typing import Any

import click

import clonegraph
from clonegraph.frontend.cli.history_text import COLOURS, lineage_lines, report_lines
from clonegraph.frontend.cli.options import (
    format_option,
    print_json,
    reading_options,
    settings_for,
    store_option,
)
from clonegraph.frontend.terminal import counted, printable, progress_bar, warn

_SKIPS_SHOWN = 5


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--repo", metavar="PATH", help="Compare revisions of this git repository or URL.")
@click.option(
    "--change",
    "changes",
    type=click.Choice(tuple(COLOURS)),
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
        click.echo("\n".join(report_lines(report)))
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
        click.echo("\n".join(lineage_lines(lineage)))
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
