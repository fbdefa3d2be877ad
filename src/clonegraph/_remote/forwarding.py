"""Passing a user's query on to an endpoint."""

import re

from pyoxigraph import QueryBoolean, QuerySolutions, Store, Triple

from clonegraph._rdf.query_guard import evaluate, split_prologue, syntax_error
from clonegraph._remote.endpoint import Endpoint
from clonegraph._remote.protocol import Client, Solutions
from clonegraph.model import PREFIXES

_DECLARED = re.compile(r"(?i)#[^\r\n]*|<[^>]*>|PREFIX\s*([^\s:]*):")


def forward(endpoint: Endpoint, query: str) -> Solutions | list[Triple] | bool:
    """The server's whole answer."""
    # Some servers run an update that is sent as a query, so only what parses as a query is sent.
    form = evaluate(Store(), query)
    prologue, body = split_prologue(query)
    declared = set(_DECLARED.findall(prologue))
    # All on the first line, so that the server's line numbers are the user's.
    prefixes = "".join(f"PREFIX {p}: <{iri}> " for p, iri in PREFIXES.items() if p not in declared)
    client = Client(endpoint, endpoint.graph)
    if isinstance(form, QueryBoolean):
        return client.ask(prefixes + query)
    if not isinstance(form, QuerySolutions):
        return client.construct(prefixes + query)
    solutions = client.select(prefixes + query)
    # A row cap leaves a well-formed answer, so only a count shows it. A query with FROM cannot
    # stand inside another, and has to rely on the marks that the server sets.
    counting = f"{prefixes}{prologue}\nSELECT (COUNT(*) AS ?rows_in_all) WHERE {{ {{ {body}\n}} }}"
    if syntax_error(counting) is None:
        counts = client.select(counting).rows
        total = int(counts[0][0].value) if counts else None
        if total is None or total > len(solutions.rows):
            raise client.rows_missing(len(solutions.rows), total)
    return solutions
