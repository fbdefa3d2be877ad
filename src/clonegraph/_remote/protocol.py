"""The SPARQL 1.1 protocol. An incomplete answer is an error."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import pyoxigraph as ox

from clonegraph._remote.endpoint import Endpoint, shown
from clonegraph._remote.transport import Transport, quoted
from clonegraph.errors import UnavailableError

_RESULTS = "application/sparql-results+json"
_STANDARD_KEYS = ("head", "boolean", "results")
_GRAPHS = "application/n-triples, text/turtle;q=0.9"


@dataclass(frozen=True, slots=True)
class Solutions:
    variables: list[ox.Variable]
    rows: list[ox.QuerySolution]

    def __iter__(self) -> Iterator[ox.QuerySolution]:
        return iter(self.rows)


class Client:
    """Queries run with `default_graph` as their default graph, if there is one."""

    def __init__(self, endpoint: Endpoint, default_graph: str | None = None) -> None:
        self._endpoint, self._transport = endpoint, Transport(endpoint)
        self._dataset = {} if default_graph is None else {"default-graph-uri": default_graph}

    def ask(self, query: str) -> bool:
        body = self._query(query, _RESULTS)
        if not isinstance(answer := self._results(body), Solutions):
            return answer
        if answer.variables != [ox.Variable("__ASK_RETVAL")]:  # as Virtuoso 7 answers
            raise self._incomplete(body)
        return any(row[0].value == "1" for row in answer)

    def select(self, query: str) -> Solutions:
        """A row cap leaves a well-formed answer, so the caller checks that no row is missing."""
        body = self._query(query, _RESULTS)
        if not isinstance(answer := self._results(body), Solutions):
            raise self._incomplete(body)
        return answer

    def construct(self, query: str) -> list[ox.Triple]:
        body = self._query(query, _GRAPHS)
        try:
            return [quad.triple for quad in ox.parse(body, ox.RdfFormat.TURTLE)]
        except SyntaxError as error:
            raise self._incomplete(body) from error

    def update(self, operations: str) -> None:
        headers = {"Content-Type": "application/sparql-update", "Accept": "*/*"}
        self._transport.post(str(self._endpoint.update_url), operations.encode(), headers)

    def rows_missing(self, sent: int, total: int | None) -> UnavailableError:
        share = f"{sent:,} rows" if total is None else f"{sent:,} of {total:,} rows"
        return UnavailableError(
            f"the endpoint {shown(self._endpoint.url)} truncated its answer to {share}: raise the"
            " server's row limit (ResultSetMaxRows in Virtuoso), or ask for less"
        )

    def _query(self, query: str, accept: str) -> bytes:
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": accept}
        form = urlencode({"query": query, **self._dataset})
        return self._transport.post(self._endpoint.url, form.encode(), headers)

    def _results(self, body: bytes) -> Solutions | bool:
        try:
            # A server that times out may append its error, and Oxigraph's reader stops before it.
            document = json.loads(body, object_hook=_with_valid_label)
            # QLever adds `meta` after the results, which that reader refuses.
            standard = {key: document[key] for key in _STANDARD_KEYS if key in document}
            results = ox.parse_query_results(json.dumps(standard), ox.QueryResultsFormat.JSON)
            if isinstance(results, ox.QueryBoolean):
                return bool(results)
            return Solutions(results.variables, list(results))
        except (ValueError, TypeError, SyntaxError, RecursionError) as error:
            raise self._incomplete(body) from error

    def _incomplete(self, body: bytes) -> UnavailableError:
        ending = quoted(self._endpoint, body)[-200:]
        return UnavailableError(
            f"the answer of {shown(self._endpoint.url)} is truncated, or is not SPARQL results:"
            " check the URL and the server's time limit. "
            + (f"It ends: {ending}" if ending else "It is empty")
        )


def _with_valid_label(term: dict[str, Any]) -> dict[str, Any]:
    """Results may give a blank node any label, as Virtuoso's `nodeID://b1`. Turtle may not."""
    if term.get("type") == "bnode" and not re.fullmatch(r"\w+", term.get("value", "?"), re.ASCII):
        return {**term, "value": f"x{term.get('value', '').encode().hex()}"}
    return term
