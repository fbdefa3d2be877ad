"""What the sandbox runs to answer one query."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyoxigraph as ox

from clonegraph._core import posix
from clonegraph._rdf.query_guard import evaluate
from clonegraph._rdf.query_result import Form, QueryLimits, QueryResult, Row
from clonegraph._rdf.terms import STRING
from clonegraph._remote.endpoint import Endpoint
from clonegraph.errors import InputError, StoreError

_SECONDS_TO_COUNT = 3
_TRIPLE = ("subject", "predicate", "object")


@dataclass(frozen=True, slots=True)
class Request:
    source: str | Endpoint | None  # a generation's folder, a server, or None for an empty store
    query: str
    limits: QueryLimits
    offset: int


def answer(request: Request) -> Iterator[QueryResult | int]:
    """The page and then, if it is truncated, the number of all rows."""
    posix.limit_memory(request.limits.memory_mb)
    posix.limit_wall_time(request.limits.seconds)
    try:
        yield from _page_and_total(request)
    except OSError as error:
        raise StoreError(str(error)) from error
    except RuntimeError as error:
        if "corruption" in str(error).lower():
            raise StoreError(str(error)) from error
        raise InputError(f"the query failed: {error}") from error


def _page_and_total(request: Request) -> Iterator[QueryResult | int]:
    results = _start(request)
    if isinstance(results, ox.QueryBoolean | bool):
        yield QueryResult(form="ask", boolean=bool(results))
        return
    form: Form = "select" if hasattr(results, "variables") else "graph"
    variables = tuple(v.value for v in results.variables) if form == "select" else _TRIPLE
    remaining = iter(results) if form == "select" else _distinct(results)
    seen = sum(1 for _ in islice(remaining, request.offset))
    rows, truncated = _page(remaining, variables, request)
    seen += len(rows) + truncated
    time_left = posix.limit_wall_time(0)
    total = None if truncated else seen
    yield QueryResult(form=form, variables=variables, rows=rows, total=total, truncated=truncated)
    if truncated:
        posix.limit_wall_time(min(time_left + 0.001, _SECONDS_TO_COUNT))
        yield seen + sum(1 for _ in remaining)


def _start(request: Request) -> Any:
    if isinstance(request.source, Endpoint):
        from clonegraph._remote.forwarding import forward

        return forward(request.source, request.query)
    store = ox.Store() if request.source is None else ox.Store.read_only(request.source)
    return evaluate(store, request.query)


def _distinct(triples: Iterable[ox.Triple]) -> Iterator[ox.Triple]:
    """A graph is a set, but the engine may give a triple once for each solution."""
    seen = set()
    for triple in triples:
        if triple not in seen:
            seen.add(triple)
            yield triple


def _page(
    remaining: Iterator[Any], variables: tuple[str, ...], request: Request
) -> tuple[tuple[Row, ...], bool]:
    """The rows that fit the limits, and whether one more was found."""
    rows: list[Row] = []
    room = request.limits.result_mb << 20
    for terms in remaining:
        row = {name: _json(t) for name, t in zip(variables, terms, strict=True) if t is not None}
        room -= sum(len(str(term["value"])) for term in row.values())
        if room < 0 and not rows:
            raise InputError(
                f"one row is over the limit of {request.limits.result_mb} MB on an answer: select"
                " less, or raise --max-result-mb"
            )
        if room < 0 or len(rows) == request.limits.rows:
            return tuple(rows), True
        rows.append(row)
    return tuple(rows), False


def _json(term: Any) -> dict[str, Any]:
    if isinstance(term, ox.Literal):
        written = {"type": "literal", "value": term.value}
        if term.language is not None:
            written["xml:lang"] = term.language
        elif (datatype := term.datatype.value) != STRING:
            written["datatype"] = sys.intern(datatype)
        if term.direction is not None:
            written["its:dir"] = term.direction.value
        return written
    if isinstance(term, ox.Triple):
        return {"type": "triple", "value": dict(zip(_TRIPLE, map(_json, term), strict=True))}
    return {"type": "uri" if isinstance(term, ox.NamedNode) else "bnode", "value": term.value}
