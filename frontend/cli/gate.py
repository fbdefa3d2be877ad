"""`check` and `allow`: the gate."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

import click

import clonegraph
from clonegraph.frontend.cli.options import (
    LEVELS,
    SCOPES,
    cache_option,
    format_option,
    min_tokens_option,
    print_json,
    store_option,
    threshold_option,
)
from clonegraph.frontend.terminal import printable, progress_bar, warn

_MOST_INPUT = 64 * 1024 * 1024  # far past any `max-file-size`, and keeps an endless pipe finite


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE... | -]")
@click.option("--staged", is_flag=True, help="Check what the next commit adds.")
@click.option("--against", metavar="REV", help="Check what HEAD's commits add to this revision.")
@click.option(
    "--pre-commit", is_flag=True, help="Run as pre-commit's hook, on the files that it names."
)
@click.option("--language", metavar="L", help="The code's language. [default: by its path]")
@click.option(
    "--path", metavar="P", help="Where the code will go, so that it is not its own match."
)
@click.option("--whole-file", is_flag=True, help="The code replaces all that --path holds.")
@click.option("--bundle", metavar="B", help="The bundle to search. [default: this folder's]")
@click.option("--scope", type=click.Choice(SCOPES), help="`global` searches every repository.")
@click.option("--level", type=click.Choice(LEVELS), help="The loosest match. [default: near]")
@min_tokens_option
@threshold_option
@click.option(
    "--on-duplicate",
    type=click.Choice(("warn", "block")),
    help="`block` exits 1 on a duplicate. [default: warn]",
)
@click.option("--strict", is_flag=True, help="Exit 1 if anything could not be checked.")
@format_option("text", "json", "markdown", "sarif", "github", "gitlab")
@cache_option
@store_option
def check(
    files: tuple[str, ...],
    staged: bool,
    against: str | None,
    pre_commit: bool,
    strict: bool,
    output_format: str,
    store: clonegraph.Store,
    **options: Any,
) -> None:
    """Ask whether code exists already, before it is saved, committed or merged.

    Files and standard input are compared with an indexed bundle and its working tree. --staged
    and --against need no index, and report only what the change adds. Nothing is stored.

    \b
    Examples:
      clonegraph check - --path web/cart.py < draft.py
      clonegraph check --staged
      clonegraph check --against origin/main --format sarif
    """
    given = {
        name: value
        for name, value in options.items()
        if value is not None and (value is not False or name == "blocks")
    }
    if sum((bool(files) or pre_commit, staged, against is not None)) != 1:
        raise click.UsageError("give files or -, or else --staged, or else --against REV")
    if pre_commit:
        against, head = (os.environ.get(f"PRE_COMMIT_{end}_REF") or None for end in ("FROM", "TO"))
        given |= {"paths": files or None, "head": head or "HEAD"}
    is_code = files and not pre_commit
    report = _check_code(store, files, given) if is_code else _check_change(store, against, given)
    _print_report(report, output_format)
    if report.blocked or (strict and report.reason is not None):
        raise SystemExit(1)


def _check_code(
    store: clonegraph.Store, files: tuple[str, ...], options: dict[str, Any]
) -> clonegraph.CheckReport:
    if len(files) > 1 and ("-" in files or "path" in options):
        raise click.UsageError("- and --path are for one piece of code: check the others apart")
    if "whole_file" in options and "path" not in options:
        raise click.UsageError("--whole-file needs --path")
    if files != ("-",) and "path" not in options:
        return clonegraph.check_files(store, files, **options)
    if os.path.isabs(options.get("path", "")):
        options["path"] = os.path.realpath(options["path"])
    try:
        if files == ("-",):
            code = sys.stdin.buffer.read(_MOST_INPUT) if sys.stdin else b""
        else:
            with open(files[0], "rb") as file:
                code = file.read(_MOST_INPUT)
    except OSError as error:
        raise click.UsageError(f"cannot read {printable(files[0])}: {error.strerror}") from error
    return clonegraph.check_code(store, code, **options)


def _check_change(
    store: clonegraph.Store, against: str | None, options: dict[str, Any]
) -> clonegraph.CheckReport:
    for name in ("language", "path", "whole_file", "bundle", "scope"):
        if name in options:
            flag = name.replace("_", "-")
            raise click.UsageError(f"a change is compared with its own repository: drop --{flag}")
    with progress_bar() as progress:
        return clonegraph.check_change(store, against=against, progress=progress, **options)


def _print_report(report: clonegraph.CheckReport, output_format: str) -> None:
    for warning in report.warnings:
        warn(warning)
    if report.reason is not None:
        warn(f"not checked: {report.reason}")
    if output_format == "json":
        return print_json(report)
    from clonegraph.frontend.reports import ci_annotations, gate, gate_findings

    if output_format == "sarif":
        click.echo(json.dumps(gate_findings.sarif_log(report)))
    elif output_format == "gitlab":
        click.echo(ci_annotations.gitlab_report(gate_findings.annotations_of(report)))
    elif output_format == "github":
        lines = ci_annotations.github_lines(gate_findings.annotations_of(report))
        click.echo("\n".join((*lines, gate.verdict(report))))
    elif output_format == "markdown":
        click.echo(gate.comment(report), nl=False)
    else:
        click.echo("\n".join(gate.text_lines(report)))


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--reason", metavar="TEXT", required=True, help="Why the copy is needed.")
@click.option("--until", metavar="DATE", help="The last day on which it counts, as 2030-01-31.")
@format_option()
@cache_option
@store_option
def allow(
    ids: tuple[str, ...],
    reason: str,
    until: str | None,
    output_format: str,
    store: clonegraph.Store,
) -> None:
    """Accept a match of `check`, or a group of a report, in clonegraph-allowed.toml.

    The entry says who accepted which clone over what, when and why: commit it with the code. It
    survives moves and edits to comments, and does not cover a further copy.
    """
    with progress_bar() as progress:
        report = clonegraph.allow(store, ids, reason=reason, until=until, progress=progress)
    if output_format == "json":
        return print_json(report)
    for entry in report.allowed:
        click.echo(printable(f"Allowed {entry.clone} over {', '.join(entry.over)}."))
    click.echo(printable(f"Commit {os.path.relpath(report.file)} with the code."))
