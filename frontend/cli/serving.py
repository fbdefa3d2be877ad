"""The `serve` and `lsp` commands."""

from __future__ import annotations

import gc
import json
import os
import re
from contextlib import nullcontext

import click

import clonegraph
from clonegraph.errors import InputError, UnavailableError
from clonegraph.frontend.cli.endpoint_options import store_or_endpoint_options
from clonegraph.frontend.cli.options import cache_option, format_option, settings_for, store_option
from clonegraph.frontend.terminal import warn

_TOKEN_VARIABLE = "CLONEGRAPH_TOKEN"
_TOKEN_BYTES = 32


@click.command()
@click.option(
    "--http",
    "port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve HTTP on this port. 0 takes a free one.",
)
@click.option("--host", metavar="ADDRESS", help="Listen here, with --http. [default: 127.0.0.1]")
@click.option("--brief", is_flag=True, help="Short answers, with previews, for coding agents.")
@click.option("--no-index", is_flag=True, help="Never write to the store. --http implies it.")
@format_option()
@cache_option
@store_or_endpoint_options
def serve(
    port: int | None,
    host: str | None,
    brief: bool,
    no_index: bool,
    output_format: str,
    store: clonegraph.Store | clonegraph.Endpoint,
) -> None:
    """Run the MCP server, on standard input and output or over HTTP.

    On standard input it indexes the client's git checkout on first use, and keeps that fresh.

    Over HTTP it answers MCP at /mcp, checks at /bundles/BUNDLE/dedup-check and SPARQL at /sparql.
    Every request needs a bearer token: $CLONEGRAPH_TOKEN, else one that is printed at the start.
    """
    _require_mcp_2()
    if isinstance(store, clonegraph.Store):
        store.watches_files = True
    if port is not None:
        return _serve_http(store, "127.0.0.1" if host is None else host, port, output_format, brief)
    if host is not None:
        raise click.UsageError("--host needs --http PORT")
    from clonegraph.frontend.mcp_server import create_server

    with (
        clonegraph.Indexer(store)
        if isinstance(store, clonegraph.Store) and not no_index
        else nullcontext()
    ) as indexer:
        server = create_server(store, settings_for(), indexer=indexer, brief=brief)
        gc.freeze()  # or each full collection would walk the SDK's objects, during an answer
        server.run()


@click.command()
@click.option("--no-index", is_flag=True, help="Never write to the store.")
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True)  # some clients add it
@cache_option
@store_option
def lsp(no_index: bool, store: clonegraph.Store) -> None:
    """Run the language server, on standard input and output.

    It marks the copies in open buffers, and the twins that lack an edit. It indexes a git checkout
    on first use, and keeps that fresh.
    """
    from clonegraph.frontend import language_server

    store.watches_files = True
    gc.freeze()
    language_server.serve(store, index=not no_index)


def _require_mcp_2() -> None:
    """Installing codebase-mapper's `frontend` extra beside clonegraph downgrades it."""
    from importlib.metadata import version

    if (found := version("mcp")).startswith(("0.", "1.")):
        raise UnavailableError(
            f"serving needs version 2 of the mcp package, and this environment has {found}:"
            " install clonegraph in an environment of its own"
        )


def _serve_http(
    store: clonegraph.Store | clonegraph.Endpoint,
    host: str,
    port: int,
    output_format: str,
    brief: bool,
) -> None:
    import secrets

    given = os.environ.get(_TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", given):
        raise InputError(f"{_TOKEN_VARIABLE} must be printable ASCII with no spaces")
    token, settings = given or secrets.token_urlsafe(_TOKEN_BYTES), settings_for()
    from clonegraph.frontend.mcp_server import http_server

    with http_server.listen(host, port) as listener:
        url = http_server.url_of(listener)
        if not http_server.is_loopback(listener):
            warn("other machines can connect, and nothing is encrypted: put a TLS proxy in front")
        if output_format == "json":
            click.echo(json.dumps({"url": url, "token": None if given else token}))
        else:
            click.echo(f"Serving on {url}, with MCP at {url}/mcp", err=True)
            click.echo(f"Bearer token: {'$' + _TOKEN_VARIABLE if given else token}", err=True)
        http_server.run(store, settings, listener, token, brief=brief)
