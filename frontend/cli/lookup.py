"""The `find` and `chunks` commands."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import click

import clonegraph
from clonegraph.frontend.cli.endpoint_options import store_or_endpoint_options
from clonegraph.frontend.cli.options import (
    LEVELS,
    SCOPES,
    cache_option,
    format_option,
    print_json,
    reading_options,
    settings_for,
    threshold_option,
    unused_store_option,
)
from clonegraph.frontend.reports import text, wording
from clonegraph.frontend.terminal import counted, place, printable, progress_bar, warn

_HASH_DIGITS = 10


@click.command()
@click.argument("target")
@click.option(
    "--bundle", metavar="B", help="The target's bundle. [default: the only one, or this folder's]"
)
@click.option("--scope", type=click.Choice(SCOPES), default="bundle", show_default=True)
@click.option("--level", type=click.Choice(LEVELS), default="lexical", show_default=True)
@threshold_option
@click.option(
    "--model",
    metavar="NAME_OR_DIR",
    help="Whose vectors level embedding compares. [default: the bundle's]",
)
@click.option("--limit", type=int, default=50, show_default=True, help="Results on one page.")
@click.option("--offset", type=int, default=0, help="Results to pass over.")
@cache_option
@store_or_endpoint_options
@format_option()
def find(
    target: str, store: clonegraph.Store | clonegraph.Endpoint, output_format: str, **options: Any
) -> None:
    """Find the duplicates of one function, class or file.

    TARGET is PATH:LINE, PATH::SYMBOL, PATH::Class.method, PATH, a chunk_idx or a hash.
    PATH:10-24 is the block of statements on those lines.
    """
    if options["threshold"] is None and options["level"] == "near":
        options["threshold"] = settings_for().threshold
    if options["level"] == "embedding":
        options["model"] = settings_for(model=options["model"]).model
    result = clonegraph.find(store, target, **options)
    for warning in result.warnings:
        warn(warning)
    if output_format == "json":
        print_json(result)
        return
    where = _placer(store, result.chunk.bundle)
    title = click.style(wording.name(result.chunk), bold=True)
    click.echo(f"{title}  {where(result.chunk)}  {counted(result.chunk.tokens, 'token')}")
    for match in result.duplicates:
        click.echo("\n".join(text.match_lines(match, where(match), "  ")))
    click.echo(_tally(result, options))
    least = options["threshold"] if options["level"] == "near" else None
    if least and any(match.score < least for match in result.duplicates):
        click.echo(wording.UNDER_THRESHOLD)
    if result.revisions:
        click.echo("The same definition at other revisions:")
    for match in result.revisions:
        at = printable(f"[{', '.join(match.bundles)}] ") + place(match)
        click.echo("\n".join(text.match_lines(match, at, "  ")))


def _placer(
    store: clonegraph.Store | clonegraph.Endpoint, home: str
) -> Callable[[clonegraph.Chunk], str]:
    """`path:line` as it opens from here, else after its bundle's name."""
    folders = {
        bundle.name: bundle.origin
        for bundle in clonegraph.list_bundles(store).bundles
        if bundle.origin and not bundle.commit
    }

    def where(chunk: clonegraph.Chunk) -> str:
        if chunk.bundle in folders:
            file = os.path.join(folders[chunk.bundle], chunk.path)
            if os.path.isfile(file):
                with suppress(FileNotFoundError):  # the current folder was deleted
                    file = min(os.path.relpath(file), file, key=len)
                other = "" if chunk.bundle == home else f"[{chunk.bundle}] "
                return printable(f"{other}{file}:{chunk.begin_line}")
        return printable(f"[{chunk.bundle}] ") + place(chunk)

    return where


def _tally(result: clonegraph.Duplicates, options: dict[str, Any]) -> str:
    within = "any bundle" if options["scope"] == "global" else printable(result.chunk.bundle)
    if not result.total:
        wider = ["--scope global"] * (options["scope"] == "bundle")
        wider += ["--level near"] * (options["level"] not in ("near", "embedding"))
        hint = f" Try {' or '.join(wider)}." if wider else ""
        level = "near, nor among the vectors compared" if result.warnings else options["level"]
        return f"No duplicates in {within} at level {level}.{hint}"
    end = options["offset"] + len(result.duplicates)
    more = f" --offset {end} shows the next." if end < result.total else ""
    return f"{counted(result.total, 'duplicate')}.{more}"


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--normalized", is_flag=True, help="Add the texts that were hashed.")
@reading_options
@unused_store_option
@format_option()
def chunks(paths: tuple[str, ...], normalized: bool, output_format: str, **flags: Any) -> None:
    """Show the chunks and hashes of files, storing nothing."""
    settings = settings_for(*paths, **flags)
    with progress_bar() as progress:
        report = clonegraph.chunks(
            paths,
            normalized=normalized,
            settings=settings,
            path_settings=partial(settings_for, **flags),
            progress=progress,
        )
    for warning in report.warnings:
        warn(warning)
    if output_format == "json":
        print_json(report)
        return
    for chunk in report.chunks:
        _print_chunk(chunk)
    for skip in report.skipped:
        click.echo(printable(f"{skip.path}  skipped: {skip.reason}"))


def _print_chunk(chunk: clonegraph.Chunk) -> None:
    path = printable(os.path.normpath(os.path.join(chunk.bundle, chunk.path)))
    lexical, canonical = chunk.hashes.lexical, chunk.hashes.canonical or "none"
    facts = (
        f"{counted(chunk.tokens, 'token')}  lexical {lexical[:_HASH_DIGITS]}"
        f"  canonical {canonical[:_HASH_DIGITS]}"
    )
    click.echo(
        f"{click.style(f'{path}:{chunk.begin_line}', fg='cyan')}  {chunk.kind}"
        f" {printable(chunk.qualified_name)}  {click.style(facts, dim=True)}"
    )
    if isinstance(chunk, clonegraph.NormalizedChunk):
        for level, form in chunk.normalized.items():
            if form is not None:
                click.echo(f"  {level}:\n" + textwrap.indent(printable(form, "\n\t"), "    "))
