"""The `trend` command."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, TextIO

import click
from click.core import ParameterSource

import clonegraph
from clonegraph.frontend.cli.options import (
    criteria_options,
    format_option,
    reading_options,
    settings_for,
    unused_store_option,
)
from clonegraph.frontend.reports.output import opened, require_writable
from clonegraph.frontend.terminal import printable, progress_bar, warn

_FORMAT_OF_SUFFIX = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}


@click.command()
@click.option(
    "--repo", default=".", metavar="PATH_OR_URL", help="A git repository. [default: this folder]"
)
@click.option(
    "--rev",
    "revisions",
    metavar="REV",
    multiple=True,
    help="A point to measure. Repeatable. With --every, the revision at which history ends.",
)
@click.option(
    "--every",
    type=click.Choice(("month", "week", "tag")),
    help="The last commit of each month or week, or each tag. [default: month, without --rev]",
)
@click.option("--last", type=click.IntRange(min=1), metavar="N", help="Only the newest N points.")
@criteria_options
@format_option("text", "json", "csv", "html")
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    help="Write to this file. Without --format, its suffix decides the format.",
)
@click.option("--all", "in_full", is_flag=True, help="In text, name every group, routine ones too.")
@reading_options
@unused_store_option
def trend(
    repo: str,
    revisions: tuple[str, ...],
    every: Any,
    last: int | None,
    output_format: str,
    output: str | None,
    in_full: bool,
    **flags: Any,
) -> None:
    """Show duplication over a repository's history, storing nothing.

    Each point is what `scan` would report at that commit, with the groups that came and went.

    \b
    Examples:
      clonegraph trend --last 24
      clonegraph trend --every tag -o trend.html
    """
    output = None if output == "-" else output
    if output is not None:
        require_writable(output)
        source = click.get_current_context().get_parameter_source("output_format")
        if source is ParameterSource.DEFAULT:
            output_format = _FORMAT_OF_SUFFIX.get(os.path.splitext(output)[1].lower(), "text")
    elif output_format == "html" and sys.stdout.isatty():
        raise click.UsageError("a web page needs a file: add -o trend.html")
    settings = settings_for(repo if os.path.isdir(repo) else ".", **flags)
    with progress_bar() as progress:
        result = clonegraph.trend(
            repo, revisions, every=every, last=last, settings=settings, progress=progress
        )
    for warning in result.warnings:
        warn(warning)
    with opened(output) as stream:
        _write(result, output_format, in_full, stream)
    if output is not None:
        click.echo(f"Wrote {printable(output)}", err=True)


def _write(result: clonegraph.Trend, output_format: str, in_full: bool, stream: TextIO) -> None:
    from clonegraph.frontend.reports import trend_page, trend_text

    match output_format:
        case "text":
            for line in trend_text.trend_lines(result, in_full=in_full):
                click.echo(line, stream)
        case "json":
            print(json.dumps(result.to_json()), file=stream)
        case "csv":
            trend_text.write_csv(result, stream)
        case "html":
            trend_page.write_page(result, stream)
