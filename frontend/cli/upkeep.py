"""The commands that list, remove, check and repair what is stored."""

from __future__ import annotations

import click

import clonegraph
from clonegraph.frontend.cli.options import format_option, print_json, store_option
from clonegraph.frontend.terminal import counted, printable, progress_bar, warn


@click.command()
@store_option
@format_option()
def bundles(store: clonegraph.Store, output_format: str) -> None:
    """List the stored bundles."""
    result = clonegraph.list_bundles(store)
    if output_format == "json":
        print_json(result)
    elif not result.bundles:
        where = printable(str(store.directory))
        click.echo(f"No bundles in {where}. Run `clonegraph index PATH`.")
    else:
        rows = [("BUNDLE", "FILES", "CHUNKS", "COMMIT", "INDEXED", "ORIGIN")]
        for b in result.bundles:
            commit = f"{b.commit[:10]} {(b.commit_date or '')[:10]}" if b.commit else "-"
            name, origin = printable(b.name), printable(b.origin or "")
            indexed = f"{b.indexed_at[:16].replace('T', ' ')} UTC" if b.indexed_at else "-"
            rows.append((name, f"{b.files:,}", f"{b.chunks:,}", commit, indexed, origin))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = zip(row, "<>><<<", widths, strict=True)
            click.echo("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


@click.command()
@click.argument("names", metavar="BUNDLE...", nargs=-1, required=True)
@store_option
@format_option()
def remove(names: tuple[str, ...], store: clonegraph.Store, output_format: str) -> None:
    """Delete bundles from the store."""
    with progress_bar() as progress:
        result = clonegraph.remove(store, *names, progress=progress)
    if output_format == "json":
        print_json(result)
    else:
        click.echo(printable(f"Removed {', '.join(result.removed)}."))


@click.command()
@store_option
@format_option()
def verify(store: clonegraph.Store, output_format: str) -> None:
    """Check the whole store against its checksums.

    Exits 1 if anything is damaged.
    """
    result = clonegraph.verify(store)
    if output_format == "json":
        print_json(result)
    else:
        for line in result.problems or ("The store is intact.",):
            click.echo(printable(line))
    if not result.intact:
        raise SystemExit(1)


@click.command()
@click.option("--jobs", "-j", type=int, metavar="N", help="Worker processes. [default: one a core]")
@store_option
@format_option()
def rebuild(jobs: int | None, store: clonegraph.Store, output_format: str) -> None:
    """Rebuild the graph and hashes from the stored sources.

    It mends a damaged graph and brings an older hash scheme up to date. No checkout is needed.
    """
    with progress_bar() as progress:
        settings = clonegraph.Settings(jobs=jobs)
        result = clonegraph.rebuild(store, settings=settings, progress=progress)
    for warning in result.warnings:
        warn(warning)
    if output_format == "json":
        print_json(result)
    else:
        what, sources = counted(len(result.bundles), "bundle"), result.analyzed_files
        click.echo(f"Rebuilt {what} from {counted(sources, 'stored source')}.")


@click.command()
@click.argument("file")
@store_option
@format_option()
def backup(file: str, store: clonegraph.Store, output_format: str) -> None:
    """Copy the store to one file, for `restore`.

    Other commands may run meanwhile. A damaged store never replaces an earlier backup.
    """
    result = clonegraph.backup(store, file)
    if output_format == "json":
        print_json(result)
    else:
        click.echo(printable(f"Backed {counted(len(result.bundles), 'bundle')} up to {file}."))


@click.command()
@click.argument("file")
@click.option("--force", is_flag=True, help="Replace a store that has bundles and no damage.")
@click.option("--jobs", "-j", type=int, metavar="N", help="Worker processes. [default: one a core]")
@store_option
@format_option()
def restore(
    file: str, force: bool, jobs: int | None, store: clonegraph.Store, output_format: str
) -> None:
    """Make the store what a file of `backup` holds.

    It takes about as long as indexing did, and needs no checkout.
    """
    with progress_bar() as progress:
        settings = clonegraph.Settings(jobs=jobs)
        result = clonegraph.restore(store, file, force=force, settings=settings, progress=progress)
    for warning in result.warnings:
        warn(warning)
    if output_format == "json":
        print_json(result)
    else:
        click.echo(printable(f"Restored {counted(len(result.bundles), 'bundle')} from {file}."))
