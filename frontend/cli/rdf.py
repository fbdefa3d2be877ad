"""The commands `sparql`, `validate`, `export` and `publish`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, BinaryIO

import click

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli.endpoint_options import endpoint_options, store_or_endpoint_options
from clonegraph.frontend.cli.options import F, format_option, print_json, store_option
from clonegraph.frontend.cli.sparql_text import describe_queries, harmless, table
from clonegraph.frontend.reports.output import opened, require_writable
from clonegraph.frontend.terminal import counted, printable, progress_bar, warn

_EXPORT_FORMATS = {".ttl": "turtle", ".nt": "ntriples", ".jsonld": "jsonld", ".json": "jsonld"}
_VIOLATIONS_SHOWN = 50


def _limit(flag: str, kind: type, text: str) -> Callable[[F], F]:
    return click.option(f"--max-{flag}", flag.replace("-", "_"), type=kind, metavar="N", help=text)


@click.command()
@click.argument("query", required=False)
@click.option("--file", type=click.File("rb"), help="Read the query from a file, or - for stdin.")
@click.option("--named", metavar="NAME", help="Run a shipped query.")
@click.option(
    "--param", metavar="NAME=VALUE", multiple=True, help="Set a parameter of --named. Repeatable."
)
@click.option("--list", "list_", is_flag=True, help="List the shipped queries.")
@click.option("--show", is_flag=True, help="Print the query in place of running it.")
@_limit("rows", int, "Cut the answer after this many rows. [default: 100000]")
@_limit("result-mb", int, "Cut the answer at this size. [default: 32]")
@_limit("seconds", float, "Stop a query that takes longer. [default: 30]")
@_limit("memory-mb", int, "Stop a query that takes more memory. [default: 1024]")
@_limit("query-kb", int, "Refuse a longer query. [default: 256]")
@format_option("text", "json", "csv", "tsv", "xml", "turtle", "ntriples")
@store_or_endpoint_options
def sparql(
    query: str | None,
    file: BinaryIO | None,
    named: str | None,
    param: tuple[str, ...],
    list_: bool,
    show: bool,
    output_format: str,
    store: clonegraph.Store | clonegraph.Endpoint,
    **caps: Any,
) -> None:
    """Query the graph with read-only SPARQL.

    The prefixes cbm, cbmi, cbml2, nif, rdf, rdfs, sh and xsd are declared. Updates and SERVICE are
    refused. An answer that is cut at a limit says so.
    """
    if [query is not None, file is not None, named is not None, list_].count(True) != 1:
        raise click.UsageError("give one of QUERY, --file, --named and --list")
    if param and named is None:
        raise click.UsageError("--param needs --named")
    if list_:
        _list_queries(output_format)
        return
    limits = clonegraph.QueryLimits(**{name: n for name, n in caps.items() if n is not None})
    if named is not None:
        query = _named_query(named, param, store, as_shipped=show and not param)
    elif file is not None or query == "-":
        from clonegraph.model import SourceText

        # Four bytes a character at most, so whatever is cut off here is over the limit anyway.
        query = SourceText((file or sys.stdin.buffer).read(limits.query_kb * 4096 + 8)).text
    assert query is not None
    if show:
        click.echo(printable(query.rstrip(), "\n\t"))
    else:
        _print_answer(clonegraph.sparql(store, query, limits=limits), output_format)
        if isinstance(store, clonegraph.Store) and not clonegraph.list_bundles(store).bundles:
            warn(f"the store {store.directory} is empty: run `clonegraph index PATH` first")
        if isinstance(store, clonegraph.Store):
            for warning in clonegraph.graph_warnings(store):
                warn(warning)


def _list_queries(output_format: str) -> None:
    queries = clonegraph.named_queries().values()
    if output_format == "json":
        click.echo(json.dumps({"queries": [query.to_json() for query in queries]}))
    else:
        click.echo(describe_queries(queries))


def _named_query(
    name: str,
    assignments: tuple[str, ...],
    store: clonegraph.Store | clonegraph.Endpoint,
    *,
    as_shipped: bool,
) -> str:
    queries = clonegraph.named_queries()
    if name not in queries:
        raise InputError(f"there is no named query {name!r}: use one of {', '.join(queries)}")
    if malformed := [text for text in assignments if "=" not in text]:
        raise InputError(f"--param takes NAME=VALUE, not {malformed[0]!r}")
    values = dict(text.split("=", 1) for text in assignments)
    return queries[name].text if as_shipped else queries[name].bind(store, values)


def _print_answer(result: clonegraph.QueryResult, output_format: str) -> None:
    if output_format == "text" and result.form != "graph":
        click.echo(table(result))
    else:
        written = result.serialize("turtle" if output_format == "text" else output_format)
        click.echo(harmless(written.decode(), output_format).encode(), nl=False)
    if result.hint is not None:
        warn(result.hint)
    if result.truncated:
        total = (
            "more than could be counted in time" if result.total is None else f"{result.total:,}"
        )
        warn(
            f"the answer is truncated to {counted(len(result.rows), 'row')} of {total}: raise"
            " --max-rows or --max-result-mb"
        )


@click.command()
@click.argument("target", metavar="[BUNDLE|RDF_FILE]", required=False)
@format_option()
@store_option
def validate(target: str | None, output_format: str, store: clonegraph.Store) -> None:
    """Check a bundle, an RDF file or every bundle with pySHACL.

    The shapes are clonegraph's and those of the installed plugins. Exits 1 if any is broken.
    """
    with progress_bar() as progress:
        result = clonegraph.validate(store, target, progress=progress)
    if output_format == "json":
        print_json(result)
    else:
        for violation in result.violations[:_VIOLATIONS_SHOWN]:
            click.echo(printable(str(violation)))
        if (more := len(result.violations) - _VIOLATIONS_SHOWN) > 0:
            click.echo(f"... and {more:,} more, which --format json lists")
        count = counted(len(result.violations), "violation")
        verdict = "Conforms" if result.conforms else f"Does not conform ({count})"
        checked = printable(", ".join(result.checked))
        click.echo(f"{verdict}: {counted(result.triples, 'triple')} in {checked}")
    if not result.conforms:
        raise SystemExit(1)


@click.command()
@click.argument("bundle", required=False)
@click.option("--output", "-o", metavar="FILE", help="Write here, all or nothing.")
@click.option(
    "--format",
    "syntax",
    type=click.Choice(("turtle", "ntriples", "jsonld", "json")),
    help="json is jsonld. [default: by the extension of FILE, else turtle]",
)
@store_option
def export(
    bundle: str | None, output: str | None, syntax: str | None, store: clonegraph.Store
) -> None:
    """Write a bundle as standalone RDF."""
    syntax = syntax or _EXPORT_FORMATS.get(PurePath(output or "").suffix.lower(), "turtle")
    syntax = "jsonld" if syntax == "json" else syntax
    if output is None or output == "-":
        with opened(None) as stream:
            clonegraph.export(store, bundle, stream.buffer, format=syntax)
        return
    require_writable(output)
    with opened(output) as stream, progress_bar() as progress:
        clonegraph.export(store, bundle, stream.buffer, format=syntax, progress=progress)


@click.command()
@click.argument("bundle")
@endpoint_options(purpose="The server's URL for queries.", required=True)
@click.option(
    "--update-endpoint",
    "update_url",
    metavar="URL",
    help="Its URL for updates. [default: the same, with a final /query turned into /update, or"
    " /statements added to /repositories/NAME]",
)
@click.option(
    "--batch-size", type=int, default=2000, show_default=True, help="Triples in one request."
)
@click.option("--remove", is_flag=True, help="Take the bundle off the server. It needs no store.")
@format_option()
@store_option
def publish(
    bundle: str,
    endpoint: clonegraph.Endpoint,
    batch_size: int,
    remove: bool,
    output_format: str,
    store: clonegraph.Store,
) -> None:
    """Send a bundle to a SPARQL 1.1 server.

    It becomes visible only once it is complete, in place of any earlier version. File versions
    that the server has already are not sent again.
    """
    if remove:
        result = clonegraph.unpublish(endpoint, bundle)
        summary = f"Removed {result.bundle} from {result.endpoint}"
    else:
        with progress_bar() as progress:
            result = clonegraph.publish(
                store, bundle, endpoint, batch_size=batch_size, progress=progress
            )
        summary = (
            f"Published {result.bundle} to {result.endpoint}: {counted(result.files, 'file')},"
            f" {result.sent_files:,} of them sent, in {counted(result.sent_triples, 'triple')}"
        )
    for warning in result.warnings:
        warn(warning)
    if output_format == "json":
        print_json(result)
    else:
        click.echo(printable(summary))
