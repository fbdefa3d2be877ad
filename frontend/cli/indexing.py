"""The `index` command."""

from __future__ import annotations

import dataclasses
import os
import sys
from typing import Any

import click

import clonegraph
from clonegraph.frontend.cli.linking import link_summary, run_link
from clonegraph.frontend.cli.options import (
    F,
    format_option,
    print_json,
    reading_options,
    settings_for,
    store_option,
)
from clonegraph.frontend.reports import text, wording
from clonegraph.frontend.terminal import counted, printable, progress_bar, warn

# Past this size the near sweep would hold up the prompt, so the preview keeps to the hashes.
_PREVIEW_NEAR_LINES = 200_000
_PREVIEW_GROUPS = 5
_SKIPS_NAMED = 10
_ROUTINE_SKIPS = ("binary", "generated", "minified", "symbolic link", "submodule")


def embedding_options(command: F) -> F:
    """`--embed`, and `--model` for `settings_for`."""
    embed = click.option(
        "--embed", is_flag=True, help="Also store functions' vectors, for level embedding."
    )
    model = click.option(
        "--model",
        metavar="NAME_OR_DIR",
        help="Embed with this hub model or folder. [default: all-MiniLM-L6-v2]",
    )
    return embed(model(command))


@click.command()
@click.argument("place", metavar="PATH_OR_URL", required=False)
@click.option("--name", metavar="N", help="The repository's name. [default: the folder's]")
@click.option(
    "--rev",
    "revisions",
    metavar="REV",
    multiple=True,
    help="Store this git revision as N@REV, not the working tree. Repeatable.",
)
@click.option(
    "--from",
    "list_file",
    metavar="LIST",
    help="Index each path or URL in this file, one a line. A name may follow a tab.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Analyse on this Dask cluster.")
@click.option(
    "--link", is_flag=True, help="Then write their clone groups and changes, as `link` does."
)
@embedding_options
@reading_options
@store_option
@format_option()
def index(
    place: str | None,
    name: str | None,
    revisions: tuple[str, ...],
    list_file: str | None,
    scheduler: str | None,
    link: bool,
    embed: bool,
    store: clonegraph.Store,
    output_format: str,
    **flags: Any,
) -> None:
    """Store a folder, or git revisions, as bundles.

    Indexing a name again replaces that bundle, and analyses only the files that changed.
    """
    if (place is None) == (list_file is None):
        raise click.UsageError("Give a PATH_OR_URL, such as `.`, or else --from LIST.")
    if list_file is not None and name is not None:
        raise click.UsageError("With --from, give names in the list, each after a tab.")

    def settings_at(path: str) -> clonegraph.Settings:
        return settings_for(path if os.path.isdir(path) else ".", **flags)

    shared: dict[str, Any] = {"revisions": revisions, "scheduler": scheduler}
    shared["embed"] = embed or flags["model"] is not None
    report: clonegraph.IndexReport | clonegraph.ListReport
    with progress_bar() as progress:
        if place is None:
            assert list_file is not None
            report = clonegraph.index_list(
                store, list_file, settings=settings_at, progress=progress, **shared
            )
        else:
            report = clonegraph.index(
                store, place, name=name, settings=settings_at(place), progress=progress, **shared
            )
    if link and report.bundles:
        _link_indexed(store, report, output_format, flags["jobs"])
    else:
        print_indexed(report, output_format)
    if not isinstance(report, clonegraph.IndexReport):
        _exit_on_failures(report)
    elif output_format == "text" and sys.stdout.isatty():
        _preview_clones(store, report, settings_at(place or "."))


def _link_indexed(
    store: clonegraph.Store,
    report: clonegraph.IndexReport | clonegraph.ListReport,
    output_format: str,
    jobs: int | None,
) -> None:
    linked = run_link(store, tuple(bundle.bundle for bundle in report.bundles), {"jobs": jobs})
    print_indexed(report, output_format, link=linked)
    if output_format == "text":
        click.echo(link_summary(linked))


def print_indexed(
    report: clonegraph.IndexReport | clonegraph.ListReport,
    output_format: str,
    **more: clonegraph.Result,
) -> None:
    if output_format == "json":
        print_json(report, **more)
    for bundle in report.bundles:
        if output_format == "text":
            _print_bundle(bundle)
        for warning in bundle.warnings:
            warn(warning if len(report.bundles) == 1 else f"{bundle.bundle}: {warning}")
    if output_format == "text" and report.embedded is not None:
        click.echo(f"Embedded {counted(report.embedded, 'new function')}.")


def _print_bundle(bundle: clonegraph.IndexedBundle) -> None:
    click.echo(
        f"Indexed {click.style(printable(bundle.bundle), bold=True)}:"
        f" {counted(bundle.files, 'file')} ({bundle.analyzed_files:,} analysed),"
        f" {counted(bundle.lines, 'line')}, {counted(bundle.chunks, 'chunk')}."
    )
    if bundle.files_with_errors:
        files = counted(bundle.files_with_errors, "file")
        click.echo(f"Indexed {files} with syntax errors as far as the parser could.")
    if bundle.skipped:
        click.echo(f"{wording.skip_counts(bundle.skipped)} --format json lists each.")
        unusual = [skip for skip in bundle.skipped if skip.kind not in _ROUTINE_SKIPS]
        for skip in unusual[:_SKIPS_NAMED]:
            click.echo(printable(f"  {skip.path}: {skip.reason}"))


def _exit_on_failures(report: clonegraph.ListReport) -> None:
    for failure in report.failed:
        warn(f"line {failure.line}, {failure.source}, was not indexed: {failure.reason}")
    if report.failed:
        raise SystemExit(2)


def _preview_clones(
    store: clonegraph.Store, report: clonegraph.IndexReport, settings: clonegraph.Settings
) -> None:
    if not report.files:
        return
    if settings.level == "embedding" or (
        settings.level == "near" and report.lines > _PREVIEW_NEAR_LINES
    ):
        settings = dataclasses.replace(settings, level="canonical")
    with progress_bar() as progress:
        clones = clonegraph.duplicates(
            store,
            [report.bundle],
            settings=settings,
            limit=_PREVIEW_GROUPS,
            routine=False,
            progress=progress,
        )
    click.echo()
    text.print_top_groups(clones, _PREVIEW_GROUPS)
    hint = f"{wording.criteria(clones.summary)} `clonegraph duplicates` gives the full report."
    click.echo(click.style(hint, dim=True))
