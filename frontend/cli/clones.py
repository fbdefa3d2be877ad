"""`duplicates` and `scan`: clone groups, in every report format."""

from __future__ import annotations

import dataclasses
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TextIO

import click
from click.core import ParameterSource

import clonegraph
from clonegraph.frontend.cli.options import (
    F,
    criteria_options,
    format_option,
    reading_options,
    settings_for,
    store_option,
    unused_store_option,
)
from clonegraph.frontend.terminal import printable, progress_bar, warn

_FORMATS = ("text", "json", "markdown", "sarif", "html", "pairs", "gitlab", "cpd-xml", "github")
_FORMAT_OF_SUFFIX = {
    ".json": "json",
    ".md": "markdown",
    ".sarif": "sarif",
    ".html": "html",
    ".htm": "html",
    ".csv": "pairs",
    ".xml": "cpd-xml",
}
_FOR_READING = ("text", "markdown")
_HOLD_NO_SUMMARY = ("pairs", "gitlab", "cpd-xml", "github")
_DEFAULT_LIMIT = 20


@dataclasses.dataclass(frozen=True, slots=True)
class _Request:
    """How and where to write a report."""

    format: str
    output: str | None
    limit: int | None  # None is no limit
    diff: bool
    routine: bool  # whether routine groups are listed

    @property
    def groups(self) -> int | None:
        """How many groups it needs described."""
        return 0 if self.format == "pairs" else self.limit


def _report_options(command: F) -> F:
    options: tuple[Callable[[F], F], ...] = (
        criteria_options,
        format_option(*_FORMATS),
        click.option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write to this file. Without --format, its suffix decides the format.",
        ),
        click.option(
            "--limit",
            type=click.IntRange(min=0),
            metavar="N",
            help=f"Most groups to show; 0 is all. [default: {_DEFAULT_LIMIT} in text and"
            " markdown, else all]",
        ),
        click.option(
            "--all", "show_all", is_flag=True, help="Also list routine groups, as JSON always does."
        ),
        click.option(
            "--between", is_flag=True, help="Only groups that span repositories, or the PATHs."
        ),
        click.option(
            "--fail-above",
            type=float,
            metavar="PERCENT",
            help="Exit 1 if more of the lines are actionable duplication.",
        ),
        click.option("--diff", is_flag=True, help="Show the code, in text and markdown."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("bundles", nargs=-1, metavar="[BUNDLE]...")
@_report_options
@store_option
def duplicates(
    bundles: tuple[str, ...], between: bool, store: clonegraph.Store, **flags: Any
) -> None:
    """Report the clone groups in and between stored bundles.

    With no BUNDLE, it compares the latest bundle of every repository. Groups are ranked by the
    distinctive logic that merging them would save.

    \b
    Examples:
      clonegraph duplicates shop --diff
      clonegraph duplicates -o clones.html
    """
    request = _take_request(flags)
    settings = settings_for(**flags)
    _warn_of_idle_flags(flags, settings.level)
    with progress_bar() as progress:
        report = clonegraph.duplicates(
            store,
            bundles,
            settings=settings,
            path_settings=partial(settings_for, **flags),
            limit=request.groups,
            routine=request.routine,
            between=between,
            progress=progress,
        )
    _deliver(report, request)
    _fail_if_above(report.summary, settings.fail_above)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@_report_options
@click.option("--blame", is_flag=True, help="Say which commit brought each copy, and when.")
@reading_options
@unused_store_option
def scan(paths: tuple[str, ...], between: bool, blame: bool, **flags: Any) -> None:
    """Report the clone groups in folders or files, storing nothing.

    Groups are ranked by the distinctive logic that merging them would save.

    \b
    Examples:
      clonegraph scan .
      clonegraph scan api web --level canonical -o clones.html
    """
    request = _take_request(flags)
    if blame and request.format not in (*_FOR_READING, "json"):
        raise click.UsageError("--blame shows in text, markdown and json: pass one as --format")
    settings = settings_for(*paths, **flags)
    _warn_of_idle_flags(flags, settings.level)
    with progress_bar() as progress:
        report = clonegraph.scan(
            paths,
            settings=settings,
            path_settings=partial(settings_for, **flags),
            limit=request.groups,
            routine=request.routine,
            blame=blame,
            between=between,
            progress=progress,
        )
    _deliver(report, request)
    _fail_if_above(report.summary, settings.fail_above)


def _take_request(flags: dict[str, Any]) -> _Request:
    """Remove the flags about the report, and refuse what would only fail after the work."""
    from clonegraph.frontend.reports.output import require_writable

    chosen, output, limit, diff = map(flags.pop, ("output_format", "output", "limit", "diff"))
    output = None if output == "-" else output
    if output is not None:
        require_writable(output)
        source = click.get_current_context().get_parameter_source("output_format")
        if source is ParameterSource.DEFAULT:
            chosen = _FORMAT_OF_SUFFIX.get(os.path.splitext(output)[1].lower(), chosen)
    elif chosen == "html" and sys.stdout.isatty():
        raise click.UsageError("a web page needs a file: add -o clones.html")
    if diff and chosen not in (*_FOR_READING, "html"):
        raise click.UsageError(f"--format {chosen} holds no code: drop --diff")
    if limit and chosen == "pairs":
        raise click.UsageError("--format pairs has no groups to count: drop --limit")
    if limit is None and chosen in _FOR_READING:
        limit = _DEFAULT_LIMIT
    return _Request(chosen, output, limit or None, diff, flags.pop("show_all") or chosen == "json")


def _warn_of_idle_flags(flags: dict[str, Any], level: clonegraph.Level) -> None:
    """Else "no clones" would seem to cover what the flag asked for."""
    if flags["model"] is not None and level != "embedding":
        warn(f"--model has no effect at level {level}: add --level embedding")
    if flags["threshold"] is not None and level not in ("near", "embedding"):
        warn(f"--threshold has no effect at level {level}, which needs equal hashes")


def _deliver(report: clonegraph.CloneReport, request: _Request) -> None:
    from clonegraph.frontend.reports import output, wording

    for warning in report.warnings:
        warn(warning)
    with output.opened(request.output) as stream:
        _write(report, request, stream)
    notes = []
    if request.output is not None:
        notes = [wording.findings(report.summary), *wording.omissions(report)]
        notes.append(f"Wrote {printable(request.output)}")
    elif request.format in _HOLD_NO_SUMMARY:
        notes = wording.omissions(report)
        if request.format != "pairs" or not report.summary.files:
            notes.insert(0, wording.findings(report.summary))
    for note in notes:
        click.echo(note, err=True)


def _fail_if_above(summary: clonegraph.Summary, limit: float | None) -> None:
    percent = round(summary.actionable_share * 100, 2)
    if limit is not None and (percent > limit or (limit == 0 and summary.actionable_lines)):
        shown = f"{percent:g}%" if percent else "under 0.01%"
        click.echo(f"Failed: {shown} actionable duplication is above {limit:g}%.", err=True)
        raise SystemExit(1)


def _write(report: clonegraph.CloneReport, request: _Request, stream: TextIO) -> None:
    from clonegraph.frontend.reports import ci_annotations, cpd, markdown, page, pairs, sarif, text

    match request.format:
        case "text":
            for line in text.report_lines(report, limit=request.limit, diff=request.diff):
                click.echo(line, stream)
        case "markdown":
            stream.write(markdown.report_comment(report, limit=request.limit, diff=request.diff))
        case "json":
            print(json.dumps(report.to_json()), file=stream)
        case "sarif":
            print(json.dumps(sarif.report_log(report)), file=stream)
            if len(report.groups) > sarif.MOST_RESULTS:
                warn(f"SARIF lists the top {sarif.MOST_RESULTS:,} groups: GitHub takes no more")
        case "gitlab":
            print(ci_annotations.gitlab_report(ci_annotations.of_groups(report)), file=stream)
        case "github":
            for line in ci_annotations.github_lines(ci_annotations.of_groups(report)):
                print(line, file=stream)
        case "cpd-xml":
            cpd.write_cpd(report, stream)
        case "html":
            page.write_page(report, stream)
        case "pairs":
            pairs.write_pairs(report, stream)
