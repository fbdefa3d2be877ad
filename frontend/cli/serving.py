"""The `serve` command."""

from __future__ import annotations

import click

import clonegraph
from clonegraph.frontend.cli.options import settings_for, store_option


@click.command()
@store_option
def serve(store: clonegraph.Store) -> None:
    """Run the MCP server on standard input and output."""
    from clonegraph.frontend.mcp_server import create_server

    create_server(store, settings_for()).run()
