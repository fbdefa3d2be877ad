"""The `import` command."""

from __future__ import annotations

from typing import Any

import click

import clonegraph
from clonegraph.frontend.cli.indexing import embedding_options, print_indexed
from clonegraph.frontend.cli.options import (
    format_option,
    reading_options,
    settings_for,
    store_option,
)
from clonegraph.frontend.terminal import progress_bar


@click.command("import")
@click.argument("directory", metavar="DIR")
@click.option("--name", metavar="N", help="The repository's name. [default: the folder's]")
@embedding_options
@reading_options
@store_option
@format_option()
def import_bundle(
    directory: str,
    name: str | None,
    embed: bool,
    store: clonegraph.Store,
    output_format: str,
    **flags: Any,
) -> None:
    """Store a codebase-mapper bundle, as `index` would its files.

    DIR holds inventory.ttl and blobs/. Nothing is stored unless every blob is there and intact.
    """
    with progress_bar() as progress:
        report = clonegraph.import_bundle(
            store,
            directory,
            name=name,
            embed=embed or flags["model"] is not None,
            settings=settings_for(**flags),
            progress=progress,
        )
    print_indexed(report, output_format)
