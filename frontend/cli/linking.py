"""The `link` command."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

import clonegraph
from clonegraph.frontend.cli.options import (
    criteria_options,
    format_option,
    print_json,
    settings_for,
    store_option,
)
from clonegraph.frontend.terminal import counted, progress_bar, warn


@click.command()
@click.argument("bundles", nargs=-1, metavar="[BUNDLE]...")
@criteria_options
@store_option
@format_option()
def link(
    bundles: tuple[str, ...], store: clonegraph.Store, output_format: str, **flags: Any
) -> None:
    """Write clone groups and changes into the graph, for SPARQL.

    They are the groups within each bundle, those between the latest bundles of different
    repositories, and the changes between successive revisions. With no BUNDLE, it links all that
    is stored. Only what is missing, or was found with other settings, is computed.
    """
    report = run_link(store, bundles, flags)
    if output_format == "json":
        print_json(report)
    else:
        click.echo(link_summary(report))


def run_link(
    store: clonegraph.Store, bundles: tuple[str, ...], flags: dict[str, Any]
) -> clonegraph.LinkReport:
    with progress_bar() as progress:
        report = clonegraph.link(
            store,
            bundles,
            settings=settings_for(**flags),
            path_settings=partial(settings_for, **flags),
            progress=progress,
        )
    for warning in report.warnings:
        warn(warning)
    return report


def link_summary(report: clonegraph.LinkReport) -> str:
    return (
        f"Linked {counted(len(report.bundles), 'bundle')}: {counted(report.groups, 'clone group')}"
        f" within them, {report.groups_between:,} between repositories and"
        f" {counted(report.changes, 'change')} ({counted(report.compared, 'comparison')} made,"
        f" {report.up_to_date:,} up to date)."
    )
