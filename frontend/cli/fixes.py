"""The `unpatched` and `origin` commands."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import IO, Any

import click

import clonegraph
from clonegraph.frontend.cli.options import format_option, print_json, search_options, store_option
from clonegraph.frontend.reports import fixes
from clonegraph.frontend.terminal import counted, place, printable, progress_bar, warn

_CHANGES_SHOWN = 20


@click.command()
@click.argument("before", required=False)
@click.argument("after", required=False)
@click.option("--repo", metavar="PATH", help="BEFORE and AFTER are revisions of this repository.")
@click.option("--patch", type=click.File("rb"), metavar="FILE", help="The fix is this patch, or -.")
@click.option(
    "--in",
    "paths",
    metavar="PATH",
    multiple=True,
    help="Search this folder, archive or file, with all that it ignores. Repeatable.",
)
@click.option(
    "--bundle",
    "bundles",
    metavar="B",
    multiple=True,
    help="Search this bundle. Repeatable. [default: the latest of each repository]",
)
@click.option("--fail", is_flag=True, help="Exit with 1 if a copy is unpatched.")
@search_options
@store_option
@format_option("text", "json", "markdown", "sarif")
def unpatched(
    before: str | None,
    after: str | None,
    repo: str | None,
    patch: IO[bytes] | None,
    paths: tuple[str, ...],
    bundles: tuple[str, ...],
    fail: bool,
    store: clonegraph.Store,
    output_format: str,
    **flags: Any,
) -> None:
    """Name the copies that still lack a fix.

    BEFORE and AFTER are two files, folders, archives or bundles or, with --repo, git revisions.
    Each copy is unpatched, patched or unknown, with the lines that show it:

    \b
        clonegraph unpatched 1.26.16 1.26.17 --repo urllib3 --in services
        clonegraph unpatched --patch fix.diff --fail
    """
    with progress_bar() as progress:
        report = clonegraph.unpatched(
            store,
            before,
            after,
            repo=repo,
            patch=patch.read() if patch else None,
            paths=paths,
            bundles=bundles,
            settings=_settings(flags),
            progress=progress,
        )
    match output_format:
        case "json":
            print_json(report)
        case "markdown":
            click.echo(fixes.comment(report), nl=False)
        case "sarif":
            click.echo(json.dumps(fixes.sarif_log(report)))
        case _:
            click.echo("\n".join(fixes.text_lines(report)))
    for warning in report.warnings:
        warn(warning)
    if fail and report.counts["unpatched"]:
        click.get_current_context().exit(1)


@click.command()
@click.argument("path")
@search_options
@store_option
@format_option()
def origin(path: str, store: clonegraph.Store, output_format: str, **flags: Any) -> None:
    """Say which stored release each vendored folder is, and what was changed in it.

    PATH is a folder or an archive. Index the releases first:

    \b
        clonegraph index urllib3 --rev 1.26.16 --rev 1.26.17
        clonegraph origin services/billing
    """
    with progress_bar() as progress:
        report = clonegraph.origin(store, path, settings=_settings(flags), progress=progress)
    if output_format == "json":
        print_json(report)
    else:
        click.echo("\n".join(_origin_lines(report)))
    for warning in report.warnings:
        warn(warning)


def _settings(flags: dict[str, Any]) -> clonegraph.Settings:
    """No settings file applies: those tend to exclude the very folders that hold copies."""
    return clonegraph.Settings(
        **{name: value for name, value in flags.items() if value is not None}
    )


def _origin_lines(report: clonegraph.OriginReport) -> Iterator[str]:
    for found in report.origins:
        facts = f"{counted(found.files, 'file')}, {int(100 * found.share)}% the same"
        releases = printable(" or ".join(found.bundles))
        yield f"{click.style(printable(found.path), bold=True)}  {releases}  ({facts})"
        changes = [f"{place(chunk)} {printable(chunk.qualified_name)}" for chunk in found.changed]
        changes += (f"{place(chunk)} statements" for chunk in found.changed_statements)
        yield from (f"  changed  {change}" for change in changes[:_CHANGES_SHOWN])
        if more := len(changes[_CHANGES_SHOWN:]):
            yield f"  and {more:,} more, which --format json lists"
    if not report.origins:
        yield "Nothing here is a copy of a stored repository."
    yield from fixes.skip_lines(report.skipped)
