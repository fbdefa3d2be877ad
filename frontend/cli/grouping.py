"""The `group` command."""

from __future__ import annotations

import sys

import click

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli.options import (
    LEVELS,
    format_option,
    print_json,
    settings_for,
    unused_store_option,
)
from clonegraph.frontend.reports import wording
from clonegraph.frontend.terminal import counted, printable, progress_bar, warn

_EXCERPT_WIDTH = 96


@click.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True))
@click.option(
    "--method",
    type=click.Choice(LEVELS),
    help="The loosest match that groups. [default: embedding for prose, near for code]",
)
@click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="Least similarity, from 0 to 1. [default: 0.55 for prose, 0.8 for code]",
)
@click.option("--model", metavar="NAME_OR_DIR", help="The embedding model: a hub name or a folder.")
@unused_store_option
@format_option()
def group(
    file: str,
    method: clonegraph.Level | None,
    threshold: float | None,
    model: str | None,
    output_format: str,
) -> None:
    """Group drafts that say the same thing.

    Reads JSON Lines {"id", "text"} from FILE or standard input. A record with a "language" is
    code. Prose needs the embeddings extra, unless another --method is given.
    """
    if file == "-" and sys.stdin.isatty():
        raise click.UsageError('Pipe in JSON Lines {"id", "text"}, or name a FILE.')
    try:
        with click.open_file(file, "rb") as stream:
            drafts = clonegraph.read_drafts(stream)
    except OSError as error:
        raise InputError(
            f"cannot read {file!r} ({error.strerror}): name a file of JSON Lines, or pipe them in"
        ) from error
    with progress_bar() as progress:
        result = clonegraph.group(
            drafts,
            method=method,
            threshold=threshold,
            settings=settings_for(model=model),
            progress=progress,
        )
    for warning in result.warnings:
        warn(warning)
    if output_format == "json":
        print_json(result)
        return
    texts = {draft.id: draft.text for draft in drafts}
    for found in result.groups:
        _print_group(found, texts[found.representative])
    # Prose and code each have their own.
    criteria = dict.fromkeys(
        f"method {how.method}, threshold {how.threshold:g}" for how in result.groups or (result,)
    )
    click.echo(
        f"{counted(len(drafts), 'draft')} in {counted(len(result.groups), 'group')}"
        f" ({'; '.join(criteria)})."
    )
    if any(g.method == "near" and g.similarity < g.threshold for g in result.groups):
        click.echo(wording.UNDER_THRESHOLD)


def _print_group(found: clonegraph.DraftGroup, text: str) -> None:
    others = ", ".join(str(member) for member in found.members if member != found.representative)
    rest = f"with {others}  similarity {found.similarity:.2f}" if others else "alone"
    click.echo(f"{click.style(printable(str(found.representative)), bold=True)}  {printable(rest)}")
    click.echo(click.style(f"  {printable(_excerpt(text))}", dim=True))


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _EXCERPT_WIDTH else line[: _EXCERPT_WIDTH - 1] + "…"
