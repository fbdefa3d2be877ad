"""The options that name a SPARQL server."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any, cast

import click

import clonegraph
from clonegraph.frontend.cli.options import F, store_option

_SETTINGS = (
    click.option(
        "--endpoint-graph",
        "graph",
        metavar="IRI",
        help="The server's named graph that holds the bundles. [default: its default graph]",
    ),
    click.option(
        "--endpoint-user",
        "user",
        metavar="NAME",
        help="Log in, with the password in $CLONEGRAPH_ENDPOINT_PASSWORD. For a bearer token, set"
        " $CLONEGRAPH_ENDPOINT_TOKEN instead.",
    ),
    click.option(
        "--endpoint-timeout",
        "timeout",
        type=float,
        metavar="S",
        help="Give up on a server that is silent for this long. [default: 600]",
    ),
)


def endpoint_options(*, purpose: str, required: bool = False) -> Callable[[F], F]:
    """`--endpoint` and its settings, passed as `endpoint: clonegraph.Endpoint | None`."""

    def decorate(command: F) -> F:
        @functools.wraps(command)
        def with_endpoint(*, endpoint: str | None, **arguments: Any) -> Any:
            names = ("graph", "user", "timeout", "update_url")
            given = {n: value for n in names if (value := arguments.pop(n, None)) is not None}
            if endpoint is None:
                if given:
                    raise click.UsageError("the --endpoint-... options need --endpoint URL")
                return command(endpoint=None, **arguments)
            password = os.environ.get("CLONEGRAPH_ENDPOINT_PASSWORD")
            token = os.environ.get("CLONEGRAPH_ENDPOINT_TOKEN", "").strip() or None
            server = clonegraph.Endpoint(endpoint, password=password, token=token, **given)
            return command(endpoint=server, **arguments)

        url = click.option("--endpoint", metavar="URL", required=required, help=purpose)
        decorated: Any = with_endpoint
        for option in reversed((url, *_SETTINGS)):
            decorated = option(decorated)
        return cast(F, decorated)

    return decorate


def store_or_endpoint_options(command: F) -> F:
    """`--store`, or `--endpoint` in its place, passed as `store: Store | Endpoint`."""

    @functools.wraps(command)
    def with_either(*, store: Any, endpoint: Any, **arguments: Any) -> Any:
        return command(store=endpoint or store, **arguments)

    purpose = "Answer from this SPARQL 1.1 server, in place of the store."
    return cast(F, store_option(endpoint_options(purpose=purpose)(with_either)))
